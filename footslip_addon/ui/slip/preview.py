"""Show an injection while its sliders move, in a scratch action that is thrown away afterwards."""

import hashlib
from contextlib import suppress

import bpy
from bpy.types import Context, Object, Scene

from ...errors import FootslipError
from ...scene import compat, keys
from ...scene.rig.action_copy import PlaybackState, play
from ...scene.rig.evaluated import EvaluatedRig
from ...scene.rig.keyed import Rig
from ...scene.rig.motion_sources import find_timing, is_plain
from ...slip.contacts.gait import Gait
from ...slip.inject import InjectSettings, inject
from ..base import active_armature, read_rig, why_no_rig
from . import reading_cache
from .renamed_bones import note_names
from .step_list import store_analysis

QUIET = 0.4  # seconds without a redraw of the sliders, after which the armature is read ahead
MOST_READ_AHEAD = 200_000  # frames × bones, which take about a second


def is_showing(obj: Object) -> bool:
    state = obj.footslip
    if not state.preview or compat.action_of(obj) != state.preview:
        return False
    return bool(state.preview_of or PlaybackState.from_text(state.preview_way_back).bare)


def refresh(context: Context) -> None:
    """Preview the sliders' present values on the active armature."""
    if why_no_rig(context) or not (obj := active_armature(context)):
        return
    settings = InjectSettings.from_attributes(context.scene.footslip.inject)
    reading = reading_cache.take(context)
    discard(obj)
    if reading and not reading_cache.fits(reading, obj, context.scene):
        reading = None
    try:
        if settings != InjectSettings():
            reading = reading or reading_cache.reading_of(*read_rig(context))
            _show(reading.rig, reading.gait, settings)
    except FootslipError as error:
        obj.footslip.preview_note = error.cause
    if reading:
        reading_cache.keep(context, reading)


def read_ahead_soon(obj: Object) -> None:
    """Call when the sliders are drawn, so that the first move need not wait for the reading."""
    stop_reading_ahead()
    if obj.session_uid not in reading_cache.read_ahead:
        bpy.app.timers.register(read_ahead, first_interval=QUIET)


def stop_reading_ahead() -> None:
    if bpy.app.timers.is_registered(read_ahead):
        bpy.app.timers.unregister(read_ahead)


def read_ahead() -> None:
    """Unless the user is in the middle of something, or it would hold up the interface for long."""
    context = bpy.context
    windows = context.window_manager.windows
    if any(each.modal_operators or each.screen.is_animation_playing for each in windows):
        return
    if why_no_rig(context) or not (obj := active_armature(context)) or is_showing(obj):
        return
    reading = reading_cache.take(context)
    if reading and not reading_cache.fits(reading, obj, context.scene):
        reading = None
    with suppress(FootslipError):  # a slider will say what is wrong
        frames = find_timing(obj, context.scene, captured=False).frames
        if not is_plain(obj) and len(frames) * len(obj.pose.bones) <= MOST_READ_AHEAD:
            reading = reading or reading_cache.reading_of(*read_rig(context))
            if isinstance(reading.rig, EvaluatedRig):
                reading.rig.prepare_drafts(reading.gait)
    if reading:
        reading_cache.keep(context, reading)
    reading_cache.read_ahead[:] = [obj.session_uid]


def _show(rig: Rig, gait: Gait, settings: InjectSettings) -> None:
    obj, state, result = rig.object, rig.object.footslip, inject(gait, settings)
    written = rig.draft(gait, result.clip, "preview")
    copy = written.action_copy
    note_names(obj)
    state.preview, state.preview_of = copy.after, copy.before
    state.preview_way_back, state.preview_digest = copy.original_state().as_text(), _digest(obj)
    if copy.before:
        copy.before.use_fake_user = copy.had_fake_user  # the pointer keeps it in the file meanwhile
    state.preview_note = "\n".join(map(str, [*result.amounts, *written.notes]))
    store_analysis(rig, result.gait.with_clip(written.clip))


def _digest(obj: Object) -> str:
    points = (keys.key_points(curve).tobytes() for curve in compat.fcurves(obj))
    return hashlib.sha256(b"".join(points)).hexdigest()


def discard(obj: Object) -> None:
    """Go back to the action that the preview was made from. Keys set by hand stay in the file."""
    state = obj.footslip
    if is_showing(obj):
        scratch, edited = state.preview, _digest(obj) != state.preview_digest
        play(obj, state.preview_of, PlaybackState.from_text(state.preview_way_back))
        state.preview, state.preview_of = None, None
        if edited:
            scratch.name, scratch.use_fake_user = f"{scratch.name} edited", True
        elif not scratch.users:
            bpy.data.actions.remove(scratch)
    keep(obj)


def keep(obj: Object) -> None:
    """Stop previewing, and leave every action in the file."""
    state = obj.footslip
    if state.preview_of:
        state.preview_of.use_fake_user = True
    state.preview, state.preview_of, state.preview_note = None, None, ""


def reset_sliders(scene: Scene) -> None:
    """The armatures share the sliders, so every preview ends."""
    for obj in filter(is_showing, scene.objects):
        discard(obj)
    for name in InjectSettings.options():
        scene.footslip.inject.property_unset(name)
