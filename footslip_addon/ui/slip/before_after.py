"""An edit and the action that it was made from: record the pair, and switch between them."""

from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Action, Object, Scene, UILayout

from ...scene import compat
from ...scene.rig.action_copy import ActionCopy, PlaybackState, keyed_channels, play, restore_pose
from ...scene.rig.actions.layers import is_layer, is_outdated, switch_layers
from ...scene.rig.keyed import Rig
from ...scene.rig.motion_sources import strips
from ...slip.contacts.gait import Gait
from . import preview, renamed_bones, step_list, user_contacts


def record_action(copy: ActionCopy, same_timing: bool) -> None:
    """Note what the new action keys. Contacts and ranges carry over only with `same_timing`."""
    obj = copy.object
    if same_timing:
        user_contacts.share(obj, copy.before, copy.after)
    else:
        user_contacts.record_of(obj, create=True)
        user_contacts.record_for(obj, copy.before, create=bool(copy.before))
    pose = copy.original_state().pose + added_channels(obj, step_list.action_name(copy.before))
    _action_entry(obj, copy.after.name).way_back = PlaybackState(pose=pose).as_text()
    obj.footslip.last_played = copy.after.name
    renamed_bones.note_names(obj)
    preview.keep(obj)


def record_edit(copy: ActionCopy, rig: Rig, before: Gait, same_timing: bool = True) -> None:
    """As `record_action`, and make the copy the After side."""
    obj, state, original = rig.object, rig.object.footslip, copy.original_state()
    record_action(copy, same_timing)
    preview.reset_sliders(rig.scene)
    step_list.store_analysis(rig, before)
    state.before, state.after, state.way_back = copy.before, copy.after, original.as_text()
    state.other_analysis = step_list.as_json(obj)
    state.other_of = step_list.action_name(copy.before)


def side_showing(obj: Object) -> str | None:
    """Whether "before" or "after" is playing. None if neither is, or one was deleted."""
    state, action = obj.footslip, compat.action_of(obj)
    if not state.after or not (state.before or PlaybackState.from_text(state.way_back).bare):
        return None
    return "after" if action == state.after else "before" if action == state.before else None


def switch(obj: Object) -> bool:
    """Play the other side. Returns whether its steps were stored, and so need no analysis."""
    state, side = obj.footslip, side_showing(obj)
    current, analysis = step_list.is_current(obj), step_list.as_json(obj)
    original = PlaybackState.from_text(state.way_back)
    if side == "after":
        play(obj, state.before, original)
    else:
        play(obj, state.after, PlaybackState(original.slot))
    if restored := current and state.other_of == step_list.playing_name(obj):
        step_list.restore(obj, state.other_analysis)
    if current:
        state.other_analysis = analysis
        state.other_of = step_list.action_name(state.after if side == "after" else state.before)
    return bool(restored)


def draw_layer_influence(layout: UILayout, obj: Object) -> None:
    """The slider of a fix that plays as a layer. Nothing is drawn if there is none."""
    if (action := compat.action_of(obj)) and is_layer(action):
        text = "Outdated Layer" if is_outdated(action, obj) else "Layer Influence"
        layout.prop(obj.animation_data, "action_influence", text=text, slider=True)


@persistent
def restore_unkeyed_channels(scene: Scene, _: Any = None) -> None:
    """Put back what only an edit keyed, when the user picks another action.

    Blender leaves a channel where the last action put it. After root motion was added to a rig
    whose other actions do not key the root, each of those would otherwise play metres away.
    """
    for obj in (obj for obj in scene.objects if obj.type == "ARMATURE" and not obj.library):
        if (last := obj.footslip.last_played) and last != (name := step_list.playing_name(obj)):
            obj.footslip.last_played = name
            _follow_layers(obj, bpy.data.actions.get(last))
            restore_added(obj, added_channels(obj, last))


def restore_added(obj: Object, pose: list[tuple[str, int, float]]) -> None:
    keyed = keyed_channels(obj)
    restore_pose(obj, [each for each in pose if tuple(each[:2]) not in keyed])


def _follow_layers(obj: Object, last: Action | None) -> None:
    """An action that takes a layer's place plays on its own, unless the layer was pushed down."""
    if not (animation := obj.animation_data):
        return
    action, state = animation.action, obj.footslip
    pushed_down = any(strip.action == last for strip in strips(obj))
    if is_layer(last) and not pushed_down:
        back = PlaybackState.from_text(state.way_back if action == state.before else "")
        animation.action_blend_type, animation.action_influence = back.blend, back.influence
    if is_layer(action) or not pushed_down:
        switch_layers(obj, last)


def _action_entry(obj: Object, name: str) -> Any:
    entries = (each for record in obj.footslip.guides for each in record.actions)
    return next((each for each in entries if each.action and each.action.name == name), None)


def added_channels(obj: Object, name: str) -> list[tuple[str, int, float]]:
    """The channels that edits added to the named action, with the values that they had before."""
    entry = _action_entry(obj, name)
    return PlaybackState.from_text(entry.way_back).pose if entry else []
