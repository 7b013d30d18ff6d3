"""World-space changes to one joint, written into a copy of the clip that `pose` is of."""

from . import rotations as rot
from .clip import Clip, Pose
from .rotations import Array


def move_joint(out: Clip, pose: Pose, joint: int, shift: Array) -> None:
    parent = pose.rotation(out.skeleton.parents[joint])
    out.translations[:, joint] += rot.unrotate(parent, shift)


def turn_joint(out: Clip, pose: Pose, joint: int, rotvec: Array) -> None:
    parent = pose.rotation(out.skeleton.parents[joint])
    turn = rot.from_rotvec(rot.unrotate(parent, rotvec))
    out.rotations[:, joint] = rot.multiply(turn, out.rotations[:, joint])
