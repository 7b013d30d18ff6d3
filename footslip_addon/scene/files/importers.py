"""Bring a file into an empty Blender, and find its takes under the names that the file gave."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from ...formats.gltf.skeletons import END
from ...notes import Note
from ...slip.contacts.legs import LegSettings
from ...words import short_list
from .. import compat, keys
from ..rig.motion_sources import is_constrained, with_ancestors
from .blend_io import failing_as
from .deform_rig import editing, replace_control_rig
from .open_blend import OpenBlend, deforms_a_mesh
from .takes import Part, Take, TakePlayer, animated_owners, used_parts

IMPORT_FPS = 30  # for glTF, which has times and no rate
_FAILED = "Blender cannot import it: {}"


@dataclass(frozen=True, eq=False)
class Imported:
    takes: list[Take]
    player: TakePlayer
    has_rate: bool  # whether the scene's rate is the file's
    spans: list[tuple[float, float]] = field(default_factory=list)  # frames, if not the keys' own
    lost: list[str] = field(default_factory=list)  # what no other format will keep
    notes: list[Note] = field(default_factory=list)


@contextmanager
def replaced(module: str, name: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    """Have an add-on call `wrapper` in place of one of its functions, which is passed first."""
    owner = import_module(module)
    original = getattr(owner, name)
    setattr(owner, name, lambda *arguments: wrapper(original, *arguments))
    try:
        yield
    finally:
        setattr(owner, name, original)


def from_gltf(path: Path) -> Imported:
    """The importer makes an NLA track, named for the animation, on all that it moves."""
    bpy.ops.wm.read_homefile(use_empty=True)
    keys.set_scene_fps(bpy.context.scene, IMPORT_FPS)

    def keep_default_pose(*_: object) -> None:
        for owner in animated_owners():
            owner.animation_data.action = None

    bpy.app.handlers.depsgraph_update_pre.append(keep_default_pose)  # until the next file is read
    compat.settle_context()
    with failing_as(_FAILED):
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    bpy.context.view_layer.update()
    bpy.app.handlers.depsgraph_update_pre.remove(keep_default_pose)
    for obj in [obj for obj in bpy.data.objects if obj.type == "ARMATURE"]:
        _ends_to_tails(obj)
    takes: dict[str, Take] = {}
    for owner in sorted(animated_owners(), key=lambda each: -len(used_parts(each))):
        for name, part in used_parts(owner)[::-1]:
            takes.setdefault(name, Take(name, {})).parts[owner] = part
    found = list(takes.values())
    return Imported(found, TakePlayer(found, to_rest=False), has_rate=False)


def _ends_to_tails(obj: Object) -> None:
    """Footslip marks the tip of a last bone with a node, which must not become a leaf bone."""
    ends = [
        each
        for each in obj.children
        if each.type == "EMPTY" and each.name == each.parent_bone + END
        if not (
            each.children or each.animation_data or len(obj.data.bones[each.parent_bone].children)
        )
    ]
    if ends:
        with editing(obj) as bones:
            for end in ends:
                bone = bones[end.parent_bone]  # from whose tail the end is placed
                bone.length = max(bone.length + end.location.y, bone.length / 100)
        bpy.data.batch_remove(ends)


def from_fbx(path: Path) -> Imported:
    """The importer's action names are cut short and ambiguous, so it gets one take at a time."""
    bpy.ops.wm.read_homefile(use_empty=True)
    takes, layered = [], []

    def one_by_one(read: Callable[..., None], *arguments: Any) -> None:
        for key, stack in arguments[2].items():
            read(*arguments[:2], {key: stack}, *arguments[3:])
            (element, _), layers = stack
            name = element.props[1].partition(b"\0")[0].decode(errors="replace")
            playing = [
                o for o in animated_owners() if any(not c.is_empty for c in compat.fcurves(o))
            ]
            if playing:
                takes.append(Take(name, {o: Part.of(o.animation_data) for o in playing}))
            if sum(bool(items) for _, items in layers.values()) > 1:
                layered.append(name)
            for owner in animated_owners():
                owner.animation_data.action = None

    with (
        replaced("io_scene_fbx.import_fbx", "blen_read_animations", one_by_one),
        failing_as(_FAILED),
    ):
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    for obj in (obj for obj in bpy.data.objects if obj.type == "ARMATURE"):
        _disconnect(obj)
    lost = [f"the upper layers of props and shapes in {short_list(layered)}"] if layered else []
    return Imported(takes, TakePlayer(takes, to_rest=False), has_rate=True, lost=lost)


def _disconnect(obj: Object) -> None:
    """The importer connects bones that touch, and a connected bone ignores its location keys."""
    with editing(obj) as bones:
        for bone in bones:
            bone.use_connect = False


def from_blend(path: Path) -> Imported:
    """The armature's scene, less the shapes that its controls are drawn with."""
    blend = OpenBlend(str(path), LegSettings())
    compat.switch_scene(bpy.context, blend.scene)
    for obj in with_ancestors(blend.object):
        if obj.name not in blend.scene.collection.objects:
            blend.scene.collection.objects.link(obj)  # its own collection may be switched off
    takes, spans = [], []
    for take in (take for take in blend.takes if take.parts):
        blend.play(take)
        frames = blend.timing().frames
        spans.append((float(frames[0]), float(frames[-1])))
        copies = {owner: Part(p.action.copy(), p.slot) for owner, p in take.parts.items()}
        takes.append(Take(take.name, copies))  # takes may share an action, and each is retimed
    blend.play(None)
    poses = (obj.pose.bones for obj in bpy.data.objects if obj.pose)
    shapes = {bone.custom_shape for bones in poses for bone in bones} - {None}
    played = {owner for take in takes for owner in take.parts}
    bpy.data.batch_remove([s for s in shapes - played if not (s.children or s.modifiers)])

    lost = []
    if others := [each for each in animated_owners() if each not in played and used_parts(each)]:
        lost.append(f"the animation of {short_list([each.name for each in others])}")
    for owner in others:
        owner.animation_data.use_tweak_mode = owner.animation_data.use_nla = False
        owner.animation_data.action = None
    if not blend.nodes:
        lost += ["constraints and drivers, which are baked into keys", *_drop_controls(blend)]
    if len(bpy.data.scenes) > 1:
        lost.append(f"any scene but {blend.scene.name}")
    return Imported(takes, blend.player, True, spans, lost, blend.doubts)


def _drop_controls(blend: OpenBlend) -> Iterator[str]:
    """Leave one plain skeleton where the armature has control bones, and say what goes."""
    obj, skeleton = blend.object, blend.rig(blend.takes[0], blend.every_bone).skeleton
    blend.play(None)
    controls = [bone.name for bone in obj.data.bones if bone.name not in skeleton.names]
    if (
        not controls
        or not any(map(is_constrained, obj.pose.bones))
        or obj.override_library
        or obj.library
    ):
        return
    armatures = [each for each in bpy.context.scene.objects if each.type == "ARMATURE"]
    spare = [a for a in armatures if a != obj and not (a.children or deforms_a_mesh(a))]
    replace_control_rig(obj, skeleton)
    yield f"bones that do not deform, such as {controls[0]}, and the stretching of those that do"
    if spare:
        yield f"the armature {short_list([each.name for each in spare])}, which moves no mesh"
    for each in spare:
        for collection in each.users_collection:
            collection.objects.unlink(each)
