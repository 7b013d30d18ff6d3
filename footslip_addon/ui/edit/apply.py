"""Gather an edit's sources from the scene, and put its result there."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Context, Object

from ...edit.result import EditInput, EditResult
from ...errors import FootslipError, errors_in
from ...motion import signals
from ...motion.rotations import Array
from ...options import Settings, option
from ...scene import compat, keys
from ...scene.rig import timing
from ...scene.rig.action_copy import PlaybackState, play
from ...scene.rig.baked_copy import add_baked_copy
from ...scene.rig.curve_route import route_of
from ...scene.rig.evaluated import EvaluatedRig
from ...scene.rig.keyed import FIRST_FRAME, Rig
from ...scene.rig.open import open_rig
from ...slip.contacts.gait import Gait
from ...slip.contacts.legs import LegSettings
from ..base import read_rig
from ..slip import step_list, user_contacts
from ..slip.activate_action import activate_action


@dataclass(frozen=True)
class OtherSettings(Settings):
    other: str = option(
        "",
        "Second Clip",
        "Another armature, or another action of this one. For a blend or a join, "
        "empty takes the other armature that is selected",
    )


@dataclass(frozen=True)
class CurveSettings(Settings):
    curve: str = option("", "Curve", "The curve to follow. Empty takes Path, or a selected curve")


def _selected(context: Context, kind: str, beside: Object) -> str:
    found = [obj for obj in context.selected_objects if obj.type == kind and obj != beside]
    if len(found) > 1:
        raise FootslipError(f"{len(found)} other {kind.lower()}s are selected; choose one")
    return str(found[0].name) if found else ""


def sources_of(operator: Any, context: Context, rig: Rig, gait: Gait, fewest: int) -> EditInput:
    obj, frames, route = rig.object, rig.frames_of(gait), None
    gaits, names = [gait], [obj.name]
    other = getattr(operator, "other", "") or (fewest > 1 and _selected(context, "ARMATURE", obj))
    if other:
        with errors_in(other):
            gaits, names = [gait, _other_gait(context, obj, other)], [obj.name, other]
    if hasattr(operator, "curve"):
        name = operator.curve or ("" if operator.path.strip() else _selected(context, "CURVE", obj))
        if (curve := context.scene.objects.get(name)) and curve.type == "CURVE":
            route, notes = route_of(curve, rig, frames[0])
            operator.warn(notes)
        elif name or not operator.path.strip():
            raise FootslipError(
                f"the scene has no curve named {name}" if name else "choose a curve"
            )
    return EditInput(gaits, names, frames, route)


def _other_gait(context: Context, own: Object, name: str) -> Gait:
    obj = context.scene.objects.get(name)
    if obj and obj.type == "ARMATURE" and (obj != own or name not in bpy.data.actions):
        return _gait(obj, context, user_contacts.contacts(obj))
    if not (action := bpy.data.actions.get(name)):
        raise FootslipError("there is no armature or action of this name")
    return _gait_of_action(own, action, context)


def _gait(obj: Object, context: Context, contacts: list[user_contacts.Contact] | None) -> Gait:
    if not timing.has_motion(obj):
        raise FootslipError("it has no keyframes for these bones")
    rig, legs = open_rig(obj, context.scene, LegSettings.from_attributes(obj.footslip))
    return rig.gait(legs, contacts)


def _gait_of_action(own: Object, action: Action, context: Context) -> Gait:
    """It is played on a copy, so the user's pose stays as it is."""
    copy = own.copy()
    try:
        play(copy, action, PlaybackState())
        copy.animation_data.use_nla = False
        return _gait(copy, context, user_contacts.contacts(copy))
    finally:
        bpy.data.objects.remove(copy)


def deliver(
    context: Context, rig: Rig, gait: Gait, result: EditResult, name: str
) -> tuple[str, list[str]]:
    """Play the result from the frame on which the source began. Returns its name, and notes."""
    obj, frames = rig.object, rig.frames_of(gait)
    clip = result.after_rest(rig.clip[: len(rig.clip) - len(gait.clip)])
    rest, contacts = len(clip) - len(result.clip), user_contacts.contacts(obj)
    if not result.same_timing:
        frames = frames[0] + result.clip.times * keys.scene_fps(rig.scene)
    step = keys.scene_fps(rig.scene) / clip.fps
    whole, notes = np.append(frames[0] + step * np.arange(-rest, 0), frames), []
    # Blender can repeat keys that end in their first pose, unless each lap turns.
    lap, meant = result.gait.loop, name == "loop" or rig.timing.style.repeating
    style = keys.Style(bool(meant and lap and lap.period == len(clip) - 1 and not lap.yaw))

    if result.turns is not None or isinstance(rig, EvaluatedRig):
        own = add_baked_copy(context, rig, clip, whole, style, f"{obj.name} {name}")
        for option_name in LegSettings.options():
            setattr(own.footslip, option_name, getattr(obj.footslip, option_name))
        why = "has another rest pose" if result.turns is not None else "only its own keys move"
        notes.append(f"The result is on a new armature, {own.name}, which {why}.")
    else:
        take = (
            rig.write(gait, result.clip, name).take
            if result.same_timing
            else rig.rewrite(clip, whole, style, name)
        )
        activate_action(take, rig, gait, result.same_timing)
        own = obj
        bones = set(timing.bone_curves(obj))
        others = (curve for curve in compat.fcurves(obj) if curve not in bones)
        if not result.same_timing and any(len(curve.keyframe_points) > 1 for curve in others):
            notes.append("The action's curves that move no bone keep their old timing.")
    action = compat.action_of(own)
    assert action
    action[FIRST_FRAME] = rest
    if contacts is not None and (own != obj or not result.same_timing):
        user_contacts.set_contacts(own, _contacts(result, frames))
    step_list.store_analysis(*read_rig(context))
    if frames[-1] > keys.playback_range(rig.scene)[1] + 0.5:
        notes.append(f"It plays to frame {frames[-1]:.0f}, past the scene's end; see Fit Range.")
    return action.name, notes


def _contacts(result: EditResult, frames: Array) -> list[user_contacts.Contact]:
    return [
        (leg.name, frames[start], frames[stop - 1])
        for leg, down in zip(result.gait.legs, result.down.T, strict=True)
        for start, stop in signals.runs(down)
    ]
