"""A pose bone's channels as arrays, in any mode. Quaternions are (frames, 4), W first."""

import re
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, PoseBone
from bpy.utils import escape_identifier, unescape_identifier

from ...motion import rotations as rot
from ...motion.rotations import Array
from .. import compat, keys
from ..sampling import bone_rotations
from . import eulers

BONE_CHANNEL = re.compile(r"^(pose\.bones\[.*\])\.(location|rotation_(?!mode)\w+|scale)$")
_ON_BONE = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')
_AT_REST = {
    "location": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}


def bone_name(path: str) -> str:
    """Of the bone that a property's path leads through, or "" if there is none."""
    return unescape_identifier(found[1]) if (found := _ON_BONE.match(path)) else ""


def renamed_path(path: str, names: dict[str, str]) -> str:
    """With its bone's new name, if `names` has one."""
    if not (found := _ON_BONE.match(path)) or (old := bone_name(path)) not in names:
        return path
    return f'pose.bones["{escape_identifier(names[old])}"]{path[found.end() :]}'


def of_path(obj: Object, path: str) -> tuple[PoseBone, str]:
    """The bone and the property that a channel's path names."""
    return obj.pose.bones[bone_name(path)], path.rpartition(".")[2]


def rest_values(bone: PoseBone) -> dict[str, Array]:
    """The value at rest of the bone's location, rotation and scale, by property."""
    names = ("location", rotation_property(bone), "scale")
    return {name: np.array(_AT_REST[name], float) for name in names}


def rotation_property(bone: PoseBone) -> str:
    named = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return named.get(bone.rotation_mode, "rotation_euler")


def read_keyed(bone: PoseBone, name: str, frames: Array | None) -> Array:
    """(frames, components) of a bone's or an object's property. With None, its value now."""
    values = np.array([getattr(bone, name)], float)
    if frames is None:
        return values
    values = np.tile(values, (len(frames), 1))
    curves, path = compat.fcurves(bone.id_data), bone.path_from_id(name)
    for index in range(values.shape[1]):
        curve = curves.find(path, index=index) if curves else None
        if curve and keys.is_playing(curve):
            values[:, index] = keys.read_curve(curve, frames)
    return values


def to_quaternions(bone: PoseBone, values: Array) -> Array:
    if bone.rotation_mode == "QUATERNION":
        return rot.unit(values)
    if bone.rotation_mode == "AXIS_ANGLE":
        return rot.about_axis(rot.unit(values[:, 1:]), values[:, 0])
    return eulers.to_quaternions(values, bone.rotation_mode)


def from_quaternions(bone: PoseBone, rotation: Array, near: Array | None = None) -> Array:
    """Euler angles stay close to `near`, so that an edit's curves look like the old ones."""
    if bone.rotation_mode == "QUATERNION":
        return rot.continuous(rotation)
    if bone.rotation_mode == "AXIS_ANGLE":
        rotation = rot.continuous(rotation)
        angle = 2 * np.arctan2(rot.norm(rotation[:, 1:]), rotation[:, 0])
        return np.column_stack([angle, rot.unit(rotation[:, 1:])])
    return eulers.from_quaternions(rotation, bone.rotation_mode, near)


def like(bone: PoseBone, values: Array, old: Array) -> Array:
    """The same rotations, in the numbers that are nearest to the `old` ones on each frame.

    Quaternions and axes take their sign and length, which between keys is not 1.
    """
    rotation, before = to_quaternions(bone, values), to_quaternions(bone, old)
    if bone.rotation_mode not in ("QUATERNION", "AXIS_ANGLE"):
        return from_quaternions(bone, rotation, old)
    # A change that grows past half a turn has no nearest sign, and must not jump.
    change = rot.continuous(rot.between(before, rotation))
    change *= np.sign(change[np.abs(change[:, 0]).argmax(), 0])
    rotation = rot.multiply(change, before)
    if bone.rotation_mode == "QUATERNION":
        return rotation * rot.norm(old)[:, None]
    sign = np.where(rot.dot(rotation[:, 1:], old[:, 1:]) < 0, -1, 1)
    angle = 2 * np.arctan2(sign * rot.norm(rotation[:, 1:]), rotation[:, 0])
    angle += 2 * np.pi * np.round((old[:, 0] - angle) / (2 * np.pi))
    axis = rot.unit(rotation[:, 1:]) * (sign * rot.norm(old[:, 1:]))[:, None]
    return np.column_stack(
        [angle, np.where(rot.norm(rotation[:, 1:])[:, None] > 1e-7, axis, old[:, 1:])]
    )


@dataclass(frozen=True, eq=False)
class Channels:
    """One bone's values over some frames, and its matrices as they were evaluated."""

    location: Array  # (frames, 3)
    rotation: Array  # (frames, 3 or 4), in the bone's own mode
    scale: Array  # (frames, 3)
    matrices: Array  # (frames, 3 or 4, 4), in the clip's space

    @staticmethod
    def of(bone: PoseBone, matrix: Array) -> "Channels":
        """As they are now, as one frame."""
        names = ("location", rotation_property(bone), "scale")
        location, rotation, scale = (np.array([getattr(bone, name)]) for name in names)
        return Channels(location, rotation, scale, matrix[None])

    def repeated(self, frames: int) -> "Channels":
        """Of one frame."""
        parts = (self.location, self.rotation, self.scale, self.matrices)
        return Channels(*(np.broadcast_to(each, (frames, *each.shape[1:])) for each in parts))

    def moved(self, bone: PoseBone, shift: Array) -> Array:
        """The location that moves the bone by `shift`: (3,) or (frames, 3), in the clip's space."""
        basis = rot.to_matrix(to_quaternions(bone, self.rotation)) * self.scale[:, None]
        shifts = np.broadcast_to(shift, self.location.shape)[..., None]
        step = (basis @ np.linalg.pinv(self.matrices[:, :3, :3]) @ shifts)[..., 0]
        if not bone.bone.use_local_location:
            step = step @ np.array(bone.bone.matrix).T
        return self.location + step

    def turned(self, bone: PoseBone, rotation: Array) -> Array:
        """The channel values that turn the bone by these quaternions, in the clip's space."""
        world = bone_rotations(self.matrices)
        local = rot.multiply(rot.inverse(world), rot.multiply(rotation, world))
        local = np.where(local[:, :1] < 0, -local, local)
        return from_quaternions(
            bone, rot.multiply(to_quaternions(bone, self.rotation), local), self.rotation
        )


class ChannelReader:
    """Gathers the channels of some bones, frame by frame."""

    def __init__(self, obj: Object, names: list[str]) -> None:
        self._bones = [obj.pose.bones[name] for name in names]
        self._rows = [obj.pose.bones.find(name) for name in names]
        used = {name for bone in self._bones for name in rest_values(bone)}
        self._values: dict[str, list[Array]] = {name: [] for name in used}

    def add_frame(self, evaluated: Object) -> None:
        for name, frames in self._values.items():
            values = np.empty((len(evaluated.pose.bones), len(_AT_REST[name])), np.float32)
            evaluated.pose.bones.foreach_get(name, values.ravel())
            frames.append(values[self._rows])

    def channels(self, matrices: Array) -> dict[str, Channels]:
        """`matrices` are (frames, bones, 3 or 4, 4)."""
        values, found = {name: np.array(own, float) for name, own in self._values.items()}, {}
        for k, bone in enumerate(self._bones):
            location, rotation, scale = (values[name][:, k] for name in rest_values(bone))
            found[bone.name] = Channels(location, rotation, scale, matrices[:, k])
        return found
