"""Every difference between the Blender versions that Footslip supports."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Action, AnimData, Context, Material, NlaStrip, NodeTree, Scene, World
from bpy_extras import anim_utils

_HAS_SLOTS = bpy.app.version >= (4, 4, 0)
_BLENDER_5 = bpy.app.version >= (5, 0, 0)

EEVEE = "BLENDER_EEVEE" if _BLENDER_5 else "BLENDER_EEVEE_NEXT"
OPENS_ASCII_FBX = _BLENDER_5
TURNS_VIDEOS = bpy.app.version >= (4, 4, 0)  # upright, as their metadata asks
# For a property that holds a path, which may then begin with //.
RELATIVE_PATH = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5, 0) else set()


def action_of(owner: ID) -> Action | None:
    return owner.animation_data.action if owner.animation_data else None


def slot_of(owner: ID) -> str | None:
    return slot_played(owner.animation_data)


def slot_played(player: AnimData | NlaStrip | None) -> str | None:
    slot = player.action_slot if _HAS_SLOTS and player else None
    return str(slot.identifier) if slot else None


def players(owner: ID) -> list[AnimData | NlaStrip]:
    """Whatever can hold an action: the owner's animation data, and its strips, muted or not."""
    if not (animation := getattr(owner, "animation_data", None)):
        return []
    found = [strip for track in animation.nla_tracks for strip in track.strips]
    for strip in found:  # which grows by the strips of each meta strip
        found.extend(strip.strips)
    return [animation, *found]


def swap_action(player: AnimData | NlaStrip, action: Action) -> None:
    """For a copy of its action, through the same slot."""
    slot, player.action = slot_played(player), action
    if slot:
        player.action_slot = next((s for s in action.slots if s.identifier == slot), None)


def curves_by_slot(action: Action) -> list[tuple[str | None, Any]]:
    if not _HAS_SLOTS:
        return [(None, action.fcurves)]
    bags = (
        (slot, anim_utils.action_get_channelbag_for_slot(action, slot)) for slot in action.slots
    )
    return [(slot.identifier, bag.fcurves) for slot, bag in bags if bag]


def filter_gltf_actions(gathered: Any, keep: Callable[[Action], bool]) -> None:
    """`gathered` is what the glTF exporter gives its `gather_actions_hook`."""
    if hasattr(gathered, "blender_actions"):
        gathered.blender_actions = list(filter(keep, gathered.blender_actions))
        return
    for key, own in list(gathered.actions.items()):
        if not keep((own[0] if isinstance(own, list) else own).action):
            del gathered.actions[key]


def assign_action(owner: ID, action: Action | None, slot: str | None = None) -> None:
    """Play an action through the named slot, or else one named like the present slot."""
    slot, animation = slot or slot_of(owner), owner.animation_data_create()
    animation.action = action
    if _HAS_SLOTS and action:
        if not action.slots:
            action.slots.new(owner.id_type, owner.name)
            action.layers.new("Layer").strips.new(type="KEYFRAME").channelbags.new(action.slots[0])
        named = (candidate for candidate in action.slots if candidate.identifier == slot)
        animation.action_slot = next(named, action.slots[0])


def assign_slot(strip: NlaStrip, slot: str | None) -> None:
    if _HAS_SLOTS and slot:
        strip.action_slot = next(each for each in strip.action.slots if each.identifier == slot)


def _channels(player: AnimData | NlaStrip | None) -> Any:
    if not player or not player.action:
        return None
    if not _HAS_SLOTS:
        return player.action
    slot = player.action_slot
    return slot and anim_utils.action_get_channelbag_for_slot(player.action, slot)


def played_by(player: AnimData | NlaStrip | None) -> Any:
    channels = _channels(player)
    return channels.fcurves if channels else ()


def fcurves(owner: ID) -> Any:
    """The curves that the owner's action plays."""
    return played_by(owner.animation_data)


def new_fcurve(owner: ID, path: str, index: int, group: str) -> Any:
    channels = _channels(owner.animation_data)
    curve = channels.fcurves.new(path, index=index)
    if group:
        curve.group = channels.groups.get(group) or channels.groups.new(group)
    return curve


def node_tree(owner: Material | World) -> NodeTree:
    """The owner's shader nodes, emptied."""
    if not _BLENDER_5:
        owner.use_nodes = True
    owner.node_tree.nodes.clear()
    return owner.node_tree


def has_nodes(material: Material) -> bool:
    return bool(material.node_tree and (_BLENDER_5 or material.use_nodes))


def write_library(file: Path, blocks: set[ID]) -> None:
    """Save these data-blocks. Blender 5 would crash on view layers that are out of date."""
    for layer in (layer for b in blocks if isinstance(b, Scene) for layer in b.view_layers):
        layer.update()
    bpy.data.libraries.write(str(file), blocks, path_remap="ABSOLUTE")


def switch_scene(context: Context, scene: Scene) -> None:
    """Show the scene in the context's window, if there is one.

    In Blender 4, once any script has read `bpy.context.layer_collection` or `tool_settings`,
    `bpy.context.window` counts as part of that scene, and setting its properties writes into the
    scene even after it is freed. The window manager's own list gives the window safely.
    """
    for window in context.window_manager.windows:
        if window == context.window:
            window.scene = scene


def settle_context() -> None:
    """Call before the glTF add-on, which sets `bpy.context.window.scene`: see `switch_scene`."""
    _ = bpy.context.tool_settings  # makes the window count as part of a scene that still exists


def set_file_format(scene: Scene, file_format: str) -> None:
    settings = scene.render.image_settings
    if _BLENDER_5:
        settings.media_type = "VIDEO" if file_format == "FFMPEG" else "IMAGE"
    settings.file_format = file_format


def strips(scene: Scene) -> Any:
    editor = scene.sequence_editor_create()
    return editor.strips if _HAS_SLOTS else editor.sequences


def new_text_strip(scene: Scene, channel: int, frames: int) -> Any:
    """Text that lasts from frame 1, centred on its location."""
    span = {"length": frames} if _BLENDER_5 else {"frame_end": frames + 1}
    return strips(scene).new_effect("Label", "TEXT", channel, frame_start=1, **span)
