"""A pose bone's rotation channels, in any rotation mode, as quaternions."""

import re
from dataclasses import dataclass

import numpy as np
from bpy.types import PoseBone

from ...motion import rotations as rot
from ...motion.rotations import Array
from ..sampling import turns
from . import eulers

BONE_CHANNEL = re.compile(r"^(pose\.bones\[.*\])\.(location|rotation_(?!mode)\w+|scale)$")


def rotation_property(bone: PoseBone) -> str:
    named = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return named.get(bone.rotation_mode, "rotation_euler")


def to_quaternions(bone: PoseBone, values: Array) -> Array:
    if bone.rotation_mode == "QUATERNION":
        return rot.unit(values)
    if bone.rotation_mode == "AXIS_ANGLE":
        return rot.about_axis(rot.unit(values[:, 1:]), values[:, 0])
    return eulers.to_quaternions(values, bone.rotation_mode)


def from_quaternions(bone: PoseBone, turn: Array, near: Array | None = None) -> Array:
    """Euler angles stay close to `near`, so that an edit's curves look like the old ones."""
    if bone.rotation_mode == "QUATERNION":
        return rot.continuous(turn)
    if bone.rotation_mode == "AXIS_ANGLE":
        turn = rot.continuous(turn)
        angle = 2 * np.arctan2(rot.norm(turn[:, 1:]), turn[:, 0])
        return np.column_stack([angle, rot.unit(turn[:, 1:])])
    return eulers.from_quaternions(turn, bone.rotation_mode, near)


@dataclass(frozen=True, eq=False)
class Channels:
    """One bone's values over some frames, and its matrices as they were evaluated."""

    location: Array
    rotation: Array  # in the bone's own mode
    scale: Array
    matrices: Array

    @staticmethod
    def read(bone: PoseBone) -> list[float]:
        return [*bone.location, *bone.scale, *getattr(bone, rotation_property(bone))]

    @staticmethod
    def of(rows: list[list[float]], matrices: Array) -> "Channels":
        location, scale, rotation = np.hsplit(np.array(rows), [3, 6])
        return Channels(location, rotation, scale, matrices)

    def moved(self, bone: PoseBone, shift: Array) -> Array:
        """The location that moves the bone by `shift`, in the matrices' space."""
        own = rot.to_matrix(to_quaternions(bone, self.rotation)) * self.scale[:, None]
        way = np.broadcast_to(shift, self.location.shape)[..., None]
        step = (own @ np.linalg.pinv(self.matrices[:, :3, :3]) @ way)[..., 0]
        if not bone.bone.use_local_location:
            step = step @ np.array(bone.bone.matrix).T
        return self.location + step

    def turned(self, bone: PoseBone, turn: Array) -> Array:
        """The rotation that turns the bone by the quaternion `turn`, in the matrices' space."""
        world = turns(self.matrices)
        local = rot.multiply(rot.inverse(world), rot.multiply(turn, world))
        local = np.where(local[:, :1] < 0, -local, local)
        return from_quaternions(
            bone, rot.multiply(to_quaternions(bone, self.rotation), local), self.rotation
        )
