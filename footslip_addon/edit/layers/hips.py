"""The hips' own movement, apart from the travel and the heading that they carry.

Moves are (frames, 3) metres in the root path's axes: ahead, left and up.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...motion.transforms import move_joint
from ...slip.contacts.gait import Gait
from ...slip.contacts.legs import pelvis
from ...slip.contacts.support import Posture
from ..move_foot import eased_up_to
from ..root_path import RootPath, root_path_of
from .body_parts import top_joint
from .limits import QUICKEST, low_passed, shortened

TRAVEL_SMOOTHING = 0.5  # seconds; the hips' quicker movement over the ground is sway
MOST_SWAY = 0.15  # leg lengths that may be added to a standing figure's
HALVING_SPEED = 0.7  # leg lengths a second that halve that, since a quick turn passes for sway
LOWEST = 0.35  # leg lengths over the ankles, to which the hips may be lowered
SETTLING = 0.4  # seconds over which the change to the hips fades, before they rest on something


@dataclass(frozen=True, eq=False)
class Hips:
    gait: Gait
    path: RootPath
    joints: list[int]  # from the one that shifts the body, down to the pelvis

    @classmethod
    def of(cls, gait: Gait, joints: list[int] | None = None) -> "Hips":
        skeleton, top = gait.clip.skeleton, top_joint(gait)
        own = joints or skeleton.chain(top, pelvis(skeleton, gait.legs))
        return cls(gait, root_path_of(gait), own)

    def rotations(self) -> Array:
        """(frames, joints, 4) of the whole skeleton. The hips' are relative to the path."""
        out = self.gait.clip.rotations.copy()
        for joint in self.joints:
            out[:, joint] = self.path.to_local(self.gait.pose, joint)[1]
        return out

    def places(self) -> Array:
        """The sway about a smooth path, and the height."""
        sway = self.path.places
        for _ in range(2):  # once leaves a part of any bend or change of speed
            sway = sway - signals.trend(sway, TRAVEL_SMOOTHING * self.gait.clip.fps)[0]
        height = self.gait.pose.position(self.joints[-1])[:, 2:]
        return rot.unrotate(self.path.turns, sway) + height * rot.UP

    def changed(self, turns: Array, moves: Array, chosen: set[int]) -> Clip:
        """With (frames, joints, 3) rotation vectors added to the `chosen` joints' `rotations`.

        The hips are moved too, if they are chosen, except where the figure sits or lies.
        """
        gait, limbs = self.gait, sorted(chosen.difference(self.joints))
        out = gait.clip.copy()
        limbs = [joint for joint in limbs if turns[:, joint].any()]
        own = np.asfortranarray(out.rotations.take(limbs, axis=1))
        out.rotations[:, limbs] = rot.multiply(rot.from_rotvec(turns[:, limbs]), own)
        if chosen.isdisjoint(self.joints):
            return out
        upright = gait.contacts.postures == Posture.UPRIGHT
        share = signals.inside(upright, SETTLING * out.fps)[:, None]
        # Planted legs would turn any jitter of the hips into a far larger one of the knees.
        moves = low_passed(moves, out.fps, QUICKEST)
        for joint in (joint for joint in self.joints if joint in chosen):
            steady = low_passed(turns[:, joint], out.fps, QUICKEST)
            turn = rot.from_rotvec(share * rot.rotate(self.path.turns, steady))
            parent = Pose(out).rotation(out.skeleton.parents[joint])
            world = rot.multiply(turn, gait.pose.rotation(joint))
            out.rotations[:, joint] = rot.multiply(rot.inverse(parent), world)
        pose, end = Pose(out), self.joints[-1]
        goal = gait.pose.position(end) + share * rot.rotate(self.path.turns, self._limited(moves))
        move_joint(out, pose, self.joints[0], goal - pose.position(end))
        return out

    def _limited(self, moves: Array) -> Array:
        gait = self.gait
        heights = gait.pose.positions(j for leg in gait.legs for j in (leg.hip, leg.ankle))[..., 2]
        height = heights[:, ::2].mean(axis=1) - heights[:, 1::2].min(axis=1)
        rise = -eased_up_to(-moves[:, 2], np.maximum(height - LOWEST * gait.leg_length, 0))
        speed = signals.rough_blur(rot.norm(gait.contacts.body_velocity), gait.clip.fps / 2)
        most = MOST_SWAY * gait.leg_length / (1 + speed / (HALVING_SPEED * gait.leg_length))
        sway = shortened(rot.horizontal(moves), most)
        return sway + rise[:, None] * rot.UP


def played_on(gait: Gait, seconds: float) -> tuple[Gait, slice]:
    """A loop with whole laps added for at least this long at each end, and where it lies in that.

    Any other motion is left as it is.
    """
    if not (loop := gait.loop):
        return gait, slice(None)
    loop = replace(loop, margin=loop.period * int(np.ceil(seconds * gait.clip.fps / loop.period)))
    return replace(gait, loop=loop).unrolled(), loop.middle
