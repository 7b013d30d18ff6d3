"""An armature and its action, read as a `Clip` and written back from one."""

import re
from functools import cached_property

import numpy as np
from bpy.types import Action, Object, PoseBone, Scene

from ..errors import FootslipError
from ..feet.gait import Gait, read_gait
from ..feet.legs import Legs, LegSettings, find_legs, leg_length, pelvis
from ..motion import rotations as rot
from ..motion.bvh_clip import SAME_PLACE, SAME_TURN, to_skeleton
from ..motion.clip import Clip, Skeleton
from ..motion.opening import rest_frames
from ..motion.rotations import Array
from . import compat, eulers, keys
from .obstacles import check_plain
from .origin import load_origin

FIRST_FRAME = "footslip_first_frame"  # on an action whose rest-pose rows the user counted

_BONE_CHANNEL = re.compile(r"^pose\.bones\[.*\]\.(location|rotation_\w+)$")


class Rig:
    """Works in the world's axes and in metres, or with `local` in the armature's own."""

    def __init__(self, obj: Object, scene: Scene, local: bool = False) -> None:
        self.object, self.scene = obj, scene
        self.origin = load_origin(obj.data)
        names = self.origin.bones if self.origin else _depth_first(obj)
        self.bones: list[PoseBone] = [obj.pose.bones[name] for name in names]

        self.matrix = np.eye(4)  # from the armature's space to the clip's
        if not local:
            self.matrix[:3] = np.array(obj.matrix_world)[:3] * scene.unit_settings.scale_length
        self.scale = float(np.cbrt(np.linalg.det(self.matrix[:3, :3])))
        if self.scale <= 0 or np.ptp(np.linalg.svd(self.matrix[:3, :3])[1]) > 1e-3 * self.scale:
            raise FootslipError("the object is mirrored or unevenly scaled; apply its scale first")
        rest = self.matrix @ np.array([bone.bone.matrix_local for bone in self.bones])
        self.bases = rot.from_matrix(rest[:, :3, :3] / self.scale)

        index = {name: joint for joint, name in enumerate(names)}
        parents = tuple(index[bone.parent.name] if bone.parent else -1 for bone in self.bones)
        heads = np.vstack([rest[:, :3, 3], np.zeros(3)])
        if self.origin:
            tips = to_skeleton(self.origin.joints, self.origin.space).tips @ self.matrix[:3, :3].T
        else:
            lengths = [bone.bone.length * (not bone.children) for bone in self.bones]
            tips = rest[:, :3, 1] * np.array(lengths)[:, None]
        self.skeleton = Skeleton(tuple(names), parents, heads[:-1] - heads[list(parents)], tips)

    @property
    def action(self) -> Action:
        return self.object.animation_data.action

    @cached_property
    def frames(self) -> Array:
        """The scene frame of each row: a capture's own keys, or else every whole frame."""
        curves = (c for c in compat.fcurves(self.object) if _BONE_CHANNEL.search(c.data_path))
        keyed = [times for curve in curves if len(times := keys.key_points(curve)[:, 0])]
        if not keyed:
            raise FootslipError("the action has no keyframes on bones")
        return keys.key_grid(keyed, keys.scene_fps(self.scene))

    @cached_property
    def clip(self) -> Clip:
        rotations, translations = [], []
        for joint, bone in enumerate(self.bones):
            turn = _to_quaternions(bone, self._read(bone, _rotation_property(bone)))
            rotations.append(rot.rebase(turn, self.bases[joint]))
            move = self._read(bone, "location") * self.scale * (not bone.bone.use_connect)
            translations.append(self.skeleton.offsets[joint] + rot.rotate(self.bases[joint], move))
        step = np.diff(self.frames).mean() if len(self.frames) > 1 else 1.0
        fps = round(keys.scene_fps(self.scene) / step, 3)
        return Clip(self.skeleton, np.stack(rotations, axis=1), np.stack(translations, axis=1), fps)

    def gait(self, settings: LegSettings) -> Gait:
        """The motion that follows any rest pose; it is the last rows of `clip`."""
        legs = find_legs(self.clip, settings)
        ends = [joint for leg in legs for joint in (leg.ankle, leg.ball) if joint is not None]
        moving = sorted({joint for end in ends for joint in self.skeleton.lineage(end)})
        check_plain(self.object, [self.bones[joint] for joint in moving])
        first = self.action.get(FIRST_FRAME)
        if first is None or first >= len(self.clip):
            first = rest_frames(self.clip, leg_length(legs), pelvis(self.skeleton, legs))
        return read_gait(self.clip[first:], legs)

    def frames_of(self, gait: Gait) -> Array:
        return self.frames[len(self.frames) - len(gait.clip) :]

    def can_stretch(self, legs: Legs) -> bool:
        """A bone's location lengthens the one above it, but a connected bone ignores it.

        And if this action did not key it, it would keep its last stretch when played again.
        """
        lower = [self.bones[j] for x in legs for j in self.skeleton.chain(x.hip, x.ankle)[1:]]
        keyed = {curve.data_path for curve in compat.fcurves(self.object)}
        return all(not b.bone.use_connect and b.path_from_id("location") in keyed for b in lower)

    def write(self, motion: Clip, suffix: str) -> Action:
        """Play a copy of the action that ends with `motion`. The original is kept in the file."""
        edited, source = self.clip.ending_with(motion), self.action
        source.use_fake_user = True
        action = source.copy()
        action.name, action.use_fake_user = f"{source.name} {suffix}", False
        compat.assign_action(self.object, action)
        self.key(edited, self.frames, unlike=self.clip)
        return action

    def key(self, clip: Clip, frames: Array, unlike: Clip | None = None) -> None:
        """Key the joints whose motion differs from `unlike`, or else the whole clip."""
        for joint, bone in enumerate(self.bones):
            turn, place = clip.rotations[:, joint], clip.translations[:, joint]
            back, root = rot.inverse(self.bases[joint]), bone.parent is None
            if not unlike or rot.angle_between(turn, unlike.rotations[:, joint]).max() > SAME_TURN:
                values = _from_quaternions(bone, rot.rebase(turn, back))
                self._write(bone, _rotation_property(bone), frames, values, sparse=not root)
            if not unlike or np.abs(place - unlike.translations[:, joint]).max() > SAME_PLACE:
                move = rot.rotate(back, place - self.skeleton.offsets[joint]) / self.scale
                self._write(bone, "location", frames, move, sparse=not root)
        self.object.update_tag()

    def _read(self, bone: PoseBone, name: str) -> Array:
        values = np.tile(np.array(getattr(bone, name), float), (len(self.frames), 1))
        curves, path = compat.fcurves(self.object), bone.path_from_id(name)
        for index in range(values.shape[1]):
            curve = curves.find(path, index=index)
            if curve and not curve.mute and not curve.is_empty:
                values[:, index] = keys.read_curve(curve, self.frames)
        return values

    def _write(self, bone: PoseBone, name: str, frames: Array, values: Array, sparse: bool) -> None:
        count = 1 if sparse and np.abs(values - values[0]).max() < 1e-9 else len(frames)
        keys.write_keys(
            self.object, bone.path_from_id(name), frames[:count], values[:count], bone.name
        )


def _depth_first(obj: Object) -> list[str]:
    names, pending = [], [bone for bone in obj.data.bones if not bone.parent][::-1]
    while pending:
        names.append((bone := pending.pop()).name)
        pending.extend(reversed(bone.children[:]))
    if not names:
        raise FootslipError("the armature has no bones")
    return names


def _rotation_property(bone: PoseBone) -> str:
    named = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return named.get(bone.rotation_mode, "rotation_euler")


def _to_quaternions(bone: PoseBone, values: Array) -> Array:
    if bone.rotation_mode == "QUATERNION":
        return rot.unit(values)
    if bone.rotation_mode == "AXIS_ANGLE":
        return rot.about_axis(rot.unit(values[:, 1:]), values[:, 0])
    return eulers.to_quaternions(values, bone.rotation_mode)


def _from_quaternions(bone: PoseBone, turn: Array) -> Array:
    if bone.rotation_mode == "QUATERNION":
        return rot.continuous(turn)
    if bone.rotation_mode == "AXIS_ANGLE":
        rotvec = rot.to_rotvec(turn)
        return np.column_stack([rot.norm(rotvec), rot.unit(rotvec)])
    return eulers.from_quaternions(turn, bone.rotation_mode)
