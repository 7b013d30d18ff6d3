"""What the operators that clean share: their inputs, and keeping one cleaned action."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from bpy.types import Action, Context, Object

from ...errors import FootslipError
from ...scene import compat
from ...scene.rig.action_copy import ActionCopy, PlaybackState
from ...scene.rig.actions import layers, versions
from ...scene.rig.ground_mesh import mesh_surface
from ...scene.rig.keyed import Rig
from ...scene.rig.keying.layer import Layer, SameLayer, is_replaceable
from ...scene.rig.motion_sources import strips
from ...slip.clean.settings import CleanInputs
from ...slip.clean.strength import ALL_FEET
from ...slip.contacts.arms import HANDS
from ...slip.contacts.gait import Gait
from . import before_after, step_list, user_contacts


def ground_of(context: Context, obj: Object, name: str = "") -> Object | None:
    """The named mesh, or else the panel's."""
    if name and name not in context.scene.objects:
        raise FootslipError(f"the scene has no object named {name}")
    return context.scene.objects[name] if name else obj.footslip.ground_mesh


def clean_inputs(
    context: Context, rig: Rig, gait: Gait, strength: float, ground: Object | None
) -> CleanInputs:
    obj, surface = rig.object, mesh_surface(ground, context, rig, gait) if ground else None
    names = [*(leg.name for leg in gait.legs), *HANDS]
    feet = [foot for foot in user_contacts.foot_strengths(obj) if foot.foot in names]
    feet = [replace(foot, strength=foot.strength * strength) for foot in feet]
    frames, marked = rig.frames_of(gait), user_contacts.ranges(obj)
    # The clip may have been trimmed since a range was marked.
    ranges = [r for r in marked if r.last >= frames[0] and r.first <= frames[-1]]
    if odd := [r.foot for r in ranges if r.foot.strip().lower() not in (*names, ALL_FEET, "")]:
        raise FootslipError(f"a range under Clean > Strength names an unknown foot: {odd[0]}")
    return CleanInputs(frames, feet + ranges, surface)


@contextmanager
def without_last_layer(obj: Object) -> Iterator[None]:
    """Play what the last layer was made over, so that a new one replaces it and does not add to it.

    If nothing new is playing afterwards, that layer plays again.
    """
    layer, is_last = obj.footslip.after, before_after.side_showing(obj) == "after"
    if not (is_last and is_replaceable(layer, obj)) or layers.is_outdated(layer, obj):
        yield
        return
    influence = obj.animation_data.action_influence
    before_after.switch(obj)
    try:
        yield
    finally:
        if before_after.side_showing(obj) == "before":
            before_after.switch(obj)
            obj.animation_data.action_influence = influence


def record_clean(copy: ActionCopy, rig: Rig, gait: Gait, adjusted: bool = False) -> None:
    """As `record_edit`, but the copy replaces any earlier cleanup of the same original.

    `adjusted` is for work on single steps, which a new cleanup of the original must not discard.
    """
    obj, state, source = rig.object, rig.object.footslip, copy.before
    if isinstance(copy, SameLayer):
        _record_same_layer(copy, rig, gait)
        return
    earlier = state.way_back if source and state.after == source else ""
    last = state.after if state.before == source else None
    before_after.record_edit(copy, rig, gait)
    if isinstance(copy, Layer):
        copy.take_place_of(last)
        names_changed(obj)
        return
    blended = PlaybackState.from_text(state.way_back)
    baked = bool(strips(obj)) or (blended.influence, blended.blend) != (1.0, "REPLACE")
    record = versions.adopt(copy, baked or not source, adjusted)
    if record.original != source:
        compare_with(obj, record.original, earlier)
    names_changed(obj)


def _record_same_layer(copy: SameLayer, rig: Rig, gait: Gait) -> None:
    """Before and After goes on switching to what the layer was made over."""
    obj, state = rig.object, rig.object.footslip
    was_after, base, way_back = state.after == copy.before, state.before, state.way_back
    before_after.record_edit(copy, rig, gait)
    copy.take_place_of(copy.before)
    if was_after:
        compare_with(obj, base, way_back)
    names_changed(obj)


def compare_with(obj: Object, original: Action | None, way_back: str = "") -> None:
    """Make the action that is playing the After side, and this the Before."""
    state, playing = obj.footslip, compat.action_of(obj)
    back = PlaybackState.from_text(way_back) if way_back else PlaybackState(compat.slot_of(obj))
    back.pose = before_after.added_channels(obj, step_list.action_name(playing))
    state.before, state.after, state.way_back, state.other_of = (
        original,
        playing,
        back.as_text(),
        "",
    )


def names_changed(obj: Object) -> None:
    """Call after actions were renamed or removed."""
    obj.footslip.last_played = step_list.playing_name(obj)
    user_contacts.forget_removed(obj)
