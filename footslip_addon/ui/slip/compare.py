"""Switch between an edit and the action that it was made from."""

from bpy.types import Object

from ...scene import compat
from ...scene.rig.action_copy import ActionCopy, PlaybackState, play
from . import step_list


def remember(take: ActionCopy, analysis_before: str) -> None:
    state = take.object.footslip
    state.before, state.after = take.before, take.after
    state.way_back, state.other_analysis = take.way_back().as_text(), analysis_before
    state.other_of = step_list.name_of(take.before)


def showing(obj: Object) -> str | None:
    """Which of the two is playing, if both are still there."""
    state, action = obj.footslip, compat.action_of(obj)
    if not state.after or not (state.before or PlaybackState.from_text(state.way_back).bare):
        return None
    return "after" if action == state.after else "before" if action == state.before else None


def switch(obj: Object) -> bool:
    """Returns whether the other side's steps were at hand."""
    state, side = obj.footslip, showing(obj)
    current, here = step_list.is_current(obj), step_list.saved(obj)
    way_back = PlaybackState.from_text(state.way_back)
    if side == "after":
        play(obj, state.before, way_back)
    else:
        play(obj, state.after, PlaybackState(way_back.slot))
    if restored := current and state.other_of == step_list.playing(obj):
        step_list.restore(obj, state.other_analysis)
    if current:
        state.other_analysis = here
        state.other_of = step_list.name_of(state.after if side == "after" else state.before)
    return bool(restored)
