"""Show an injection while its sliders move, in a scratch action that is thrown away afterwards."""

import bpy
from bpy.types import Context, Object, Scene

from ..errors import FootslipError
from ..feet.inject import InjectSettings, inject
from ..scene import compat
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
    state.preview = rig.write(result.clip, "preview")
    state.preview_of.use_fake_user = kept  # the pointer keeps it in the file meanwhile
    state.preview_note = "\n".join(map(str, result.amounts))


def discard(obj: Object) -> None:
    """Go back to the action that the preview was made from."""
    state = obj.footslip
    if is_showing(obj):
        compat.assign_action(obj, state.preview_of)
        scratch, state.preview, state.preview_of = state.preview, None, None
        if not scratch.users:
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
