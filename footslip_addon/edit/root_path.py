"""A motion as a root path over the ground and the poses on it, so that either can be changed.

Places are (frames, 3) in metres, and turns are (frames, 4) rotations.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..motion import rotations as rot
from ..motion import signals
from ..motion.clip import Clip, Pose
from ..motion.resampling import sampled
from ..motion.rotations import Array
from ..slip.clean.cleanup import clean
from ..slip.clean.settings import CleanSettings
from ..slip.contacts.foot import BALL, leftward
from ..slip.contacts.gait import WALKING, Gait
from ..slip.contacts.ground import find_ground
from ..slip.contacts.legs import pelvis, travel_joint

HEADING_SMOOTHING = 0.3  # seconds; the hips' quicker turning is part of the pose
GROUNDING_TIME = 0.1  # seconds over which the body rises or sinks to keep its feet on the ground
SWING = np.radians(5)
LEAST_TRAVEL = 0.7  # leg lengths; hips that keep within this are going nowhere
ASKEW = np.radians(25)  # hips that face this near the way that they go are taken to go ahead


def transform_joint(clip: Clip, base: int, turn: Array, shift: Array) -> Clip:
    """With joint `base` turned about the origin and then moved, perhaps differently each frame."""
    pose = Pose(clip)
    place = rot.rotate(turn, pose.position(base)) + shift
    return place_joint(clip, base, place, rot.multiply(turn, pose.rotation(base)))


def place_joint(clip: Clip, base: int, place: Array, turn: Array) -> Clip:
    out, pose, parent = clip.copy(), Pose(clip), clip.skeleton.parents[base]
    back = rot.inverse(pose.rotation(parent))
    out.translations[:, base] = rot.rotate(back, place - pose.position(parent))
    out.rotations[:, base] = rot.multiply(back, turn)
    return out


def travel_joint_of(gait: Gait) -> int:
    return travel_joint(gait.clip, gait.legs)


def levelled(gait: Gait, like: Gait | None = None) -> Gait:
    """Without the tilt of its capture's floor, and standing as high as `like` does."""
    ground, lift = find_ground(gait), 0.0
    if like:
        lift = standing_height(like) - standing_height(gait)
    turn = rot.IDENTITY if gait.loop else rot.inverse(ground.turn)
    shift = ground.origin - rot.rotate(turn, ground.origin) + lift * rot.UP
    clip = transform_joint(gait.clip, travel_joint_of(gait), turn, shift)
    return replace(gait.with_clip(clip), loop=gait.loop)


def standing_height(gait: Gait) -> float:
    ground = find_ground(gait)
    return float(ground.origin[2] + ground.standing[:, BALL].mean())


def travels(gait: Gait) -> bool:
    hips = rot.horizontal(gait.pose.position(pelvis(gait.clip.skeleton, gait.legs)))
    return bool(rot.norm(np.ptp(hips, axis=0)) > LEAST_TRAVEL * gait.leg_length)


def with_root_motion(gait: Gait) -> Gait:
    """A walk on the spot, given the travel that its steps show."""
    return clean(gait, CleanSettings(method="root")).gait if gait.on_the_spot else gait


@dataclass(frozen=True, eq=False)
class RootPath:
    places: Array  # (frames, 3), under the hips
    yaws: Array  # (frames,), unwrapped

    @property
    def turns(self) -> Array:
        return rot.about_axis(rot.UP, self.yaws)

    @property
    def moves(self) -> Array:
        """(frames − 1, 4): each frame's move in the path's own axes, and its turn."""
        steps = rot.unrotate(self.turns[:-1], np.diff(self.places, axis=0))
        return np.column_stack([steps, np.diff(self.yaws)])

    def at(self, rows: Array, strides: Array | float = 1.0) -> "RootPath":
        return RootPath(sampled(self.places, rows, strides), sampled(self.yaws, rows, strides))

    def with_moves(self, moves: Array) -> "RootPath":
        """From the same start, by these moves."""
        yaws = self.yaws[0] + np.append(0, moves[:, 3].cumsum())
        steps = rot.rotate(rot.about_axis(rot.UP, yaws[:-1]), moves[:, :3])
        return RootPath(np.vstack([self.places[0], steps]).cumsum(axis=0), yaws)

    def to_local(self, pose: Pose, joint: int) -> tuple[Array, Array]:
        """A joint's places and rotations relative to the path."""
        back = rot.inverse(self.turns)
        place = rot.rotate(back, pose.position(joint) - self.places)
        return place, rot.multiply(back, pose.rotation(joint))

    def to_world(self, clip: Clip, base: int, place: Array, turn: Array) -> Clip:
        """The clip on this path, with `base` where `to_local` values put it."""
        world = self.places + rot.rotate(self.turns, place), rot.multiply(self.turns, turn)
        return place_joint(clip, base, *world)


def root_path_of(gait: Gait) -> RootPath:
    """It faces as the hips do, or the way that they mostly go if that is nearly the same."""
    left, width = leftward(gait.pose, gait.legs), HEADING_SMOOTHING * gait.clip.fps
    facing = np.unwrap(np.arctan2(-left[:, 0], left[:, 1]))
    yaws = signals.blur(facing, width)
    # At the ends a mean lags behind a turn, and a fitted line takes the hips' swing for one.
    lag = signals.trend(facing, width)[0] - yaws
    yaws = yaws + lag * (1 - signals.ease_out(np.abs(lag) / SWING - 1))
    places = rot.horizontal(gait.pose.position(pelvis(gait.clip.skeleton, gait.legs)))
    going = rot.unrotate(rot.about_axis(rot.UP, yaws[1:]), np.diff(places, axis=0))
    x, y, _ = going[rot.norm(gait.contacts.body_velocity[1:]) > WALKING * gait.leg_length].sum(
        axis=0
    )
    askew = np.arctan2(y, x) if x > LEAST_TRAVEL * gait.leg_length else 0.0
    return RootPath(places, yaws + askew if abs(askew) < ASKEW else yaws)
