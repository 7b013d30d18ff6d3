"""An armature that only its action moves, read as a `Clip` and written back from one."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
from bpy.types import Armature, Object, PoseBone, Scene

from ...errors import FootslipError
from ...formats.bvh.convert import to_skeleton
from ...formats.bvh.file import BvhJoint, hierarchy_text
from ...formats.bvh.reader import parse_hierarchy
from ...formats.interpret import rest_frames
from ...formats.nodes import SAME_PLACE, SAME_TURN
from ...formats.space import Space
from ...motion import rotations as rot
from ...motion.clip import Clip, Pose, Skeleton, from_world
from ...motion.rotations import Array
from ...notes import Note
from ...slip.clean.carry import Carry
from ...slip.contacts.arms import HANDS
from ...slip.contacts.detect import Span
from ...slip.contacts.gait import Gait, detect_gait
from ...slip.contacts.legs import Legs, leg_length, pelvis
from .. import compat, keys
from ..sampling import bone_matrices, bone_rotations, sampler
from . import channels
from .action_copy import ActionCopy
from .keying.correction import LAYERED, Correction, Keying, unchanged_frames
from .keying.layer import Layer, SameLayer
from .motion_sources import Timing, find_timing

ORIGIN = "footslip_origin"  # on an imported armature: its `BvhOrigin`, as JSON
ORIGIN_VERSION = 1
FIRST_FRAME = "footslip_first_frame"  # on an action whose rest-pose rows the user counted

Tree = dict[str, str | None]  # bone -> parent


@dataclass(frozen=True)
class BvhOrigin:
    """What an imported armature remembers of its file, so as to be exported in the same form."""

    joints: list[BvhJoint]
    bones: list[str]  # each joint's bone; Blender shortens long names and numbers repeated ones
    frame_time: float
    space: Space

    def store(self, armature: Armature) -> None:
        stored = {
            "version": ORIGIN_VERSION,
            "hierarchy": hierarchy_text(self.joints),
            "bones": self.bones,
            "frame_time": self.frame_time,
            "space": asdict(self.space),
        }
        armature[ORIGIN] = json.dumps(stored)


def load_origin(armature: Armature) -> BvhOrigin | None:
    """None if the armature came from elsewhere, or its bones were renamed or rearranged."""
    stored = json.loads(armature.get(ORIGIN, "{}"))
    if stored.get("version") != ORIGIN_VERSION:
        return None
    joints, bones = parse_hierarchy(stored["hierarchy"]), stored["bones"]
    parents = [bones[joint.parent] if joint.parent >= 0 else None for joint in joints]
    actual = {bone.name: bone.parent and bone.parent.name for bone in armature.bones}
    if actual != dict(zip(bones, parents, strict=True)):
        return None
    return BvhOrigin(joints, bones, stored["frame_time"], Space(**stored["space"]))


@dataclass(frozen=True, eq=False)
class WriteResult:
    action_copy: ActionCopy
    clip: Clip  # as the rig now plays it
    notes: tuple[Note, ...] = ()  # one for each foot that the rig kept from its goal
    remarks: tuple[Note, ...] = ()  # what else the user should know of the new action


class Rig:
    """Clips are in the world's axes and in metres, or with `local` in the armature's own space.

    `space` and `matrix`, both (4, 4), map the world and the armature's space to the clip's.
    `bases` are the bones' rest rotations there, as (bones, 4) quaternions.
    """

    def __init__(
        self, obj: Object, scene: Scene, local: bool = False, tree: Tree | None = None
    ) -> None:
        self.object, self.scene = obj, scene
        self.origin, tree = load_origin(obj.data), tree or depth_first(obj)
        if self.origin and len(self.origin.bones) != len(tree):
            self.origin = None
        names = self.origin.bones if self.origin else list(tree)
        self.bones: list[PoseBone] = [obj.pose.bones[name] for name in names]

        placed, self.space = np.array(obj.matrix_world), np.eye(4)
        self.space[:3, :3] = _even_scale(placed[:3, :3]) * scene.unit_settings.scale_length
        self.matrix = np.eye(4) if local else self.space @ placed
        self.scale = float(np.cbrt(np.linalg.det(self.matrix[:3, :3])))
        rest = self.matrix @ np.array([bone.bone.matrix_local for bone in self.bones])
        self.bases = rot.from_matrix(rest[:, :3, :3] / self.scale)

        index = {name: joint for joint, name in enumerate(names)}
        parents = tuple(index.get(tree[name] or "", -1) for name in names)
        heads = np.vstack([rest[:, :3, 3], np.zeros(3)])
        fixed = frozenset(j for j, bone in enumerate(self.bones) if bone.bone.use_connect)
        if self.origin:
            own = self.origin.space.skeleton_to_world(to_skeleton(self.origin.joints))
            tips = own.tips @ self.matrix[:3, :3].T
            fixed |= own.fixed  # so that an export needs no more channels than the file had
        else:
            lengths = [0 if j in parents else b.bone.length for j, b in enumerate(self.bones)]
            tips = rest[:, :3, 1] * np.array(lengths)[:, None]
        offsets = heads[:-1] - heads[list(parents)]
        self.skeleton = Skeleton(tuple(names), parents, offsets, tips, fixed)

    def space_at(self, frame: float) -> Array:
        """`space` on a scene frame. It changes only on a ground that moves."""
        return self.space

    def placement(self, ground: Object) -> Array:
        """(4, 4): from an evaluated ground mesh's own space to the clip's."""
        return self.space @ np.array(ground.matrix_world)

    def check_even(self) -> None:
        """Refuse an armature whose clip differs from the world by more than its unit."""
        if not np.allclose(self.space[:3, :3] / self.space[2, 2], np.eye(3), atol=1e-3):
            raise FootslipError("the armature is mirrored or unevenly scaled; apply its scale")

    def check_interpolated(self) -> None:
        if self.timing.blocked:
            raise FootslipError("the keys are held poses, as in blocking; interpolate them first")

    @cached_property
    def timing(self) -> Timing:
        return find_timing(self.object, self.scene, captured=bool(self.origin))

    @property
    def frames(self) -> Array:
        """The scene frame of each of the clip's rows."""
        return self.timing.frames

    @property
    def fps(self) -> float:
        return self.timing.fps(keys.scene_fps(self.scene))

    @cached_property
    def clip(self) -> Clip:
        return self.sample(self.frames)

    def sample(self, frames: Array | None) -> Clip:
        """The motion on these scene frames, or with None the pose that the bones have now."""
        rotations, translations = [], []
        for joint, bone in enumerate(self.bones):
            values = channels.read_keyed(bone, channels.rotation_property(bone), frames)
            rotations.append(rot.rebase(channels.to_quaternions(bone, values), self.bases[joint]))
            scale = 0 if bone.bone.use_connect else self.scale  # a connected bone cannot move
            move = channels.read_keyed(bone, "location", frames) * scale
            translations.append(self.skeleton.offsets[joint] + rot.rotate(self.bases[joint], move))
        return Clip(self.skeleton, np.stack(rotations, 1), np.stack(translations, 1), self.fps)

    def gait(self, legs: Legs, contacts: list[tuple[str, float, float]] | None = None) -> Gait:
        """The motion that follows any rest pose; it is the last rows of `clip`.

        `contacts` are the user's own: a foot's name, and its first and last frames down.
        """
        action = compat.action_of(self.object)
        first = action.get(FIRST_FRAME) if action else None
        if first is None or first >= len(self.clip):
            first = rest_frames(self.clip, leg_length(legs), pelvis(self.skeleton, legs))
        if contacts is None:
            return detect_gait(self.clip[first:], legs)
        frames, slack = self.frames[first:], keys.scene_fps(self.scene) / self.fps / 4

        def spans(names: Sequence[str]) -> list[Span]:
            return [
                (
                    names.index(foot),
                    int((frames < a - slack).sum()),
                    int((frames < b + slack).sum()),
                )
                for foot, a, b in contacts
                if foot in names
            ]

        gait = detect_gait(self.clip[first:], legs, spans([leg.name for leg in legs]))
        return gait.with_hand_spans(spans(HANDS) or None)

    def frames_of(self, gait: Gait) -> Array:
        """The scene frame of each of the gait's rows."""
        return self.frames[len(self.frames) - len(gait.clip) :]

    def can_stretch(self, legs: Legs) -> bool:
        """Whether the legs can be lengthened by the locations of their lower bones.

        A connected bone ignores its location, and one that this action does not key would keep
        its last stretch when the action is played again.
        """
        lower = [self.bones[j] for x in legs for j in self.skeleton.chain(x.hip, x.ankle)[1:]]
        keyed = {curve.data_path for curve in compat.fcurves(self.object)}
        return all(not b.bone.use_connect and b.path_from_id("location") in keyed for b in lower)

    def write(
        self,
        gait: Gait,
        motion: Clip,
        suffix: str,
        carry: Carry | None = None,
        keying: Keying = "sparse",
    ) -> WriteResult:
        """Play a copy of the action in which `motion` takes the place of the gait's own.

        `carry` is the part of the change for a control rig's root and IK targets. Frames on which
        the motion is the same keep the values that they had.
        """
        edited = self.clip.ending_with(motion)
        values, kept = self._channel_values(edited, self.clip), unchanged_frames(self.clip, edited)
        arms = carry.arms if carry else ()
        change = Correction(
            self.object, self.timing, gait, arms, values, kept, Pose(edited), self.matrix
        )
        if keying in LAYERED:
            return self._write_layer(change, change.old_values(), suffix, keying)
        with ActionCopy(self.object, suffix).rolled_back_on_error() as action_copy:
            played = change.key(lambda: self.sample(self.frames), dense=keying == "dense")
        return WriteResult(action_copy, played[-len(motion) :] if played else motion)

    def draft(self, gait: Gait, motion: Clip, suffix: str) -> WriteResult:
        """As `write`, quickly: with a key on every frame, and no check of what the rig plays."""
        return self.write(gait, motion, suffix, keying="dense")

    def _write_layer(
        self, change: Correction, old: dict[str, Array], suffix: str, keying: Keying
    ) -> WriteResult:
        fitted = change.hand_keyed()
        layer = (Layer if keying == "layer" else SameLayer)(self.object, suffix)
        with layer.rolled_back_on_error():
            played = layer.key(change, old, fitted, self.scene, lambda: self.evaluate([])[0].clip)
        return WriteResult(layer, played[-len(change.gait.clip) :])

    def evaluate(
        self, controls: list[str], frames: Array | None = None
    ) -> tuple[Pose, dict[str, channels.Channels]]:
        """The pose, and the channels of the named bones, on these frames or else the rig's."""
        obj, frames = self.object, self.frames if frames is None else frames
        rows = [obj.pose.bones.find(name) for name in (*self.skeleton.names, *controls)]
        reader = channels.ChannelReader(obj, controls)
        matrices = np.empty((len(frames), len(rows), 3, 4))
        with sampler(self.scene, obj) as sampled:
            for row, frame in zip(matrices, frames, strict=True):
                evaluated = obj.evaluated_get(sampled.at(frame))
                row[:] = self.space_at(frame)[:3] @ bone_matrices(evaluated)[rows]
                reader.add_frame(evaluated)
        return Pose(self._clip_of(matrices)), reader.channels(matrices[:, len(self.bones) :])

    def _clip_of(self, matrices: Array) -> Clip:
        """From (frames, bones, 3 or 4, 4) matrices, of which the first are the joints'."""
        own = matrices[:, : len(self.bones)]
        world = rot.between(self.bases, bone_rotations(own))
        return from_world(self.skeleton, own[..., :3, 3], world, self.fps)

    def key(self, clip: Clip, frames: Array, style: keys.KeyStyle = keys.PLAIN) -> None:
        """Key the whole clip, on every frame."""
        for path, values in self._channel_values(clip).items():
            bone, _ = channels.of_path(self.object, path)
            rows = slice(1 if bone.parent and np.abs(values - values[0]).max() < 1e-9 else None)
            keys.write_keys(self.object, path, frames[rows], values[rows], bone.name, style)
        self.object.update_tag()

    def _channel_values(self, clip: Clip, original: Clip | None = None) -> dict[str, Array]:
        """By path, for the joints whose motion differs from `original`, or else for all."""
        found = {}
        for joint, bone in enumerate(self.bones):
            rotation, translation = clip.rotations[:, joint], clip.translations[:, joint]
            back, name = rot.inverse(self.bases[joint]), channels.rotation_property(bone)
            turned = moved = True
            if original:
                turned = rot.angle_between(rotation, original.rotations[:, joint]).max() > SAME_TURN
                moved = np.abs(translation - original.translations[:, joint]).max() > SAME_PLACE
            if turned:
                own = channels.from_quaternions(bone, rot.rebase(rotation, back))
                found[bone.path_from_id(name)] = own
            if moved:
                move = rot.rotate(back, translation - self.skeleton.offsets[joint]) / self.scale
                found[bone.path_from_id("location")] = move
        return found


def depth_first(obj: Object, parents: Tree | None = None) -> Tree:
    """The armature's own tree, or else `parents`, with each bone after its parent."""
    if parents is None:
        parents = {bone.name: bone.parent and bone.parent.name for bone in obj.data.bones}
    children = defaultdict(list)
    for name, parent in parents.items():
        children[parent].append(name)
    tree, pending = {}, children[None][::-1]
    while pending:
        name = pending.pop()
        tree[name] = parents[name]
        pending.extend(reversed(children[name]))
    if not tree:
        raise FootslipError("the armature has no bones")
    return tree


def _even_scale(matrix: Array) -> Array:
    """The map that takes any mirroring and uneven scale out of an object's 3×3 matrix.

    A foot that stands still on one side of it stands still on the other.
    """
    outer, sizes, _ = np.linalg.svd(matrix)
    if sizes[-1] < 1e-3 * sizes[0] or not sizes[0]:
        raise FootslipError("the object is scaled flat; give it a scale above 0 on every axis")
    evening = outer @ np.diag(np.cbrt(sizes.prod()) / sizes) @ outer.T
    return np.diag([np.sign(np.linalg.det(matrix)), 1, 1]) @ evening
