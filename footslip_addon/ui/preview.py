"""Show an injection while its sliders move, in a scratch action that is thrown away afterwards."""

import hashlib
import json

import bpy
from bpy.types import Context, Object, Scene

from ..errors import FootslipError
from ..feet.inject import InjectSettings, inject
from ..scene import compat, keys
from .analysis import store_analysis
from .base import active_armature, read_rig, why_no_rig


def is_showing(obj: Object) -> bool:
    state, animation = obj.footslip, obj.animation_data
    return bool(state.preview and state.preview_of and animation) and (
        animation.action == state.preview
    )


def refresh(context: Context) -> None:
    if why_no_rig(context):
        return
    obj, settings = (
        active_armature(context),
        InjectSettings.taken_from(context.scene.footslip.inject),
    )
    assert obj
    discard(obj)
    if settings == InjectSettings():
        return
    state = obj.footslip
    try:
        rig, gait = read_rig(context)
        result = inject(gait, settings, rig.can_stretch(gait.legs))
    except FootslipError as error:
        state.preview_note = error.cause
        return
    state.preview_of, kept = rig.action, rig.action.use_fake_user
    keyed = _keyed(obj)
    state.preview = rig.write(result.clip, "preview")
    added = {(path, i): obj.path_resolve(path)[i] for path, i in _keyed(obj) - keyed}
    state.preview_pose, state.preview_digest = json.dumps([*added.items()]), _digest(obj)
    state.preview_of.use_fake_user = kept  # the pointer keeps it in the file meanwhile
    state.preview_note = "\n".join(map(str, result.amounts))
    store_analysis(obj, result.gait, rig.frames_of(gait))


def _keyed(obj: Object) -> set[tuple[str, int]]:
    return {(curve.data_path, curve.array_index) for curve in compat.fcurves(obj)}


def _digest(obj: Object) -> str:
    points = (keys.key_points(curve).tobytes() for curve in compat.fcurves(obj))
    return hashlib.sha256(b"".join(points)).hexdigest()


def discard(obj: Object) -> None:
    """Go back to the action that the preview was made from. Keys set by hand stay in the file."""
    state = obj.footslip
    if is_showing(obj):
        scratch, edited = state.preview, _digest(obj) != state.preview_digest
        compat.assign_action(obj, state.preview_of)
        for (path, index), value in json.loads(state.preview_pose):
            obj.path_resolve(path)[index] = value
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
    for name in InjectSettings.options():
        scene.footslip.inject.property_unset(name)
