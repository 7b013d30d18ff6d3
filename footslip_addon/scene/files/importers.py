"""Bring a file into an empty Blender, and find its takes under the names that the file gave."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from ...notes import Note
from ...slip.contacts.legs import LegSettings
from ...words import short_list
from .. import compat, keys
from ..rig.motion_sources import with_ancestors
from .blend_io import failing_as
from .open_blend import OpenBlend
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
    with failing_as(_FAILED):
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    bpy.context.view_layer.update()
    bpy.app.handlers.depsgraph_update_pre.remove(keep_default_pose)
    takes: dict[str, Take] = {}
    for owner in sorted(animated_owners(), key=lambda each: -len(used_parts(each))):
        for name, part in used_parts(owner)[::-1]:
            takes.setdefault(name, Take(name, {})).parts[owner] = part
    found = list(takes.values())
    return Imported(found, TakePlayer(found, to_rest=False), has_rate=False)


def from_fbx(path: Path) -> Imported:
    """The importer's action names are cut short and ambiguous, so it gets one take at a time."""
    bpy.ops.wm.read_homefile(use_empty=True)
    takes, layered = [], []

    def one_by_one(read: Callable[..., None], *arguments: Any) -> None:
        for key, stack in arguments[2].items():
            read(*arguments[:2], {key: stack}, *arguments[3:])
            (element, _), layers = stack
            name = element.props[1].partition(b"\0")[0].decode(errors="replace")
            playing = [owner for owner in animated_owners() if compat.fcurves(owner)]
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
    lost = [f"the upper animation layers of {short_list(layered)}"] if layered else []
    return Imported(takes, TakePlayer(takes, to_rest=False), has_rate=True, lost=lost)


def _disconnect(obj: Object) -> None:
    """The importer connects bones that touch, and a connected bone ignores its location keys."""
    bpy.context.view_layer.objects.active = obj
    obj.hide_viewport = False
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in obj.data.edit_bones:
        bone.use_connect = False
    bpy.ops.object.mode_set(mode="OBJECT")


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
        lost.append("constraints and drivers, which are baked into keys")
    if len(bpy.data.scenes) > 1:
        lost.append(f"any scene but {blend.scene.name}")
    return Imported(takes, blend.player, True, spans, lost, blend.doubts)
