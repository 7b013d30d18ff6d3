"""The part of a cleanup that moves the whole body, which on a control rig includes IK targets."""

from dataclasses import dataclass

import numpy as np

from ...motion import rotations as rot
from ...motion.clip import Clip, Skeleton
from ...motion.glitches import filled
from ...motion.rotations import Array
from ..contacts.gait import Gait
from ..contacts.legs import Legs, pelvis
from .result import CleanResult

LEAST_TILT = 1e-3  # radians


@dataclass(frozen=True, eq=False)
class Carry:
    """Glitches are filled in, and then all is turned about the world's origin and shifted."""

    glitches: Array  # (frames,): where the body as a whole jumps away and back
    turns: Array  # (frames, 4)
    shifts: Array  # (frames, 3) metres
    arms: Legs = ()  # whose hands must be placed as the feet are

    @staticmethod
    def still(frames: int) -> "Carry":
        return Carry(
            np.zeros(frames, bool), np.tile(rot.IDENTITY, (frames, 1)), np.zeros((frames, 3))
        )

    @property
    def moves(self) -> bool:
        return bool(self.glitches.any() or self.turns[:, 1:].any() or self.shifts.any())

    def padded(self, frames: int) -> "Carry":
        """With rest-pose rows in front, which stay as they are."""
        rest = frames - len(self.shifts)
        return Carry(
            np.pad(self.glitches, (rest, 0)),
            np.vstack([np.tile(rot.IDENTITY, (rest, 1)), self.turns]),
            np.pad(self.shifts, ((rest, 0), (0, 0))),
            self.arms,
        )

    def after(self, first: "Carry") -> "Carry":
        turns = rot.multiply(self.turns, first.turns)
        shifts = rot.rotate(self.turns, first.shifts) + self.shifts
        return Carry(self.glitches | first.glitches, turns, shifts, self.arms)

    def applied(self, places: Array, rotations: Array, fps: float) -> tuple[Array, Array]:
        """To the (frames, bones, 3) positions and (frames, bones, 4) rotations of loose bones."""
        count, none = places.shape[1], np.zeros_like(places[0])
        loose = Skeleton(tuple(map(str, range(count))), (-1,) * count, none, none)
        clip = filled(Clip(loose, rotations, places, fps), np.tile(self.glitches[:, None], count))
        turns, shifts = self.turns[:, None], self.shifts[:, None]
        return rot.rotate(turns, clip.translations) + shifts, rot.multiply(turns, clip.rotations)


def find_carry(gait: Gait, result: CleanResult) -> Carry:
    """Of a cleanup of `gait`. Its tilt is read from the pelvis, before the legs were steadied."""
    joint, hip = pelvis(gait.clip.skeleton, gait.legs), gait.legs[0].hip
    mended = any(note.code == "glitches_mended" for note in result.notes)
    glitches = gait.glitches[:, gait.clip.skeleton.lineage(joint)].any(axis=1) & mended
    turns = rot.between(gait.pose.rotation(joint), result.given.pose.rotation(joint))
    turn, shifts = rot.IDENTITY, result.travel
    if rot.norm(tilt := np.median(rot.to_rotvec(turns), axis=0)) > LEAST_TILT:
        turn = rot.from_rotvec(tilt)
        turned = rot.rotate(turn, gait.pose.position(hip)) + result.travel + result.hips
        shifts = shifts + np.median(result.gait.pose.position(hip) - turned, axis=0)
    return Carry(glitches, np.tile(turn, (len(shifts), 1)), shifts, result.arms)
