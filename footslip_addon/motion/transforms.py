"""Move and turn a clip or one joint, in the world's axes, in metres and radians.

A `shift` or `rotvec` is (3,) or (frames, 3). A joint's change is written into `out`, which is a
copy of the clip that `pose` is of.
"""

from . import layout
from . import rotations as rot
from .clip import Clip, Pose
from .rotations import Array


def transform_clip(clip: Clip, turn: Array, shift: Array) -> Clip:
    """The whole clip, turned about the origin by a (4,) rotation and then moved by (3,)."""
    out, roots = clip.copy(), clip.skeleton.roots
    out.rotations[:, roots] = rot.multiply(turn, clip.rotations[:, roots])
    out.translations[:, roots] = rot.rotate(turn, clip.translations[:, roots]) + shift
    return out


def move_joint(out: Clip, pose: Pose, joint: int, shift: Array) -> None:
    parent = pose.rotation(out.skeleton.parents[joint])
    out.translations[:, joint] += rot.unrotate(parent, shift)


def turn_joint(out: Clip, pose: Pose, joint: int, rotvec: Array) -> None:
    parent = pose.rotation(out.skeleton.parents[joint])
    turn = rot.from_rotvec(rot.unrotate(parent, rotvec))
    out.rotations[:, joint] = rot.multiply(turn, layout.packed(out.rotations[:, joint]))
