"""An operator for each edit, with Take Pose and Fit Range."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object

from ..edit.catalogue import EDITS, Edit
from ..edit.result import EditInput, EditResult
from ..edit.routes import Route
from ..errors import FootslipError, errors_in
from ..motion import signals
from ..motion.rotations import Array
from ..notes import with_notes
from ..options import Settings, option
from ..scene.rig.action_copy import PlaybackState, play
from ..scene.rig.edit import curve_route, with_current_pose, write_edit
from ..scene.rig.evaluated import open_rig
from ..scene.rig.keyed import Rig
from ..scene.rig.motion_sources import has_motion
from ..slip.contacts.gait import Gait
from ..slip.contacts.legs import LegSettings
from .base import RigOperator, active_armature, read_armature, read_rig, set_legs
from .properties import with_settings
from .slip import before_after, step_list, user_contacts


@dataclass(frozen=True)
class SecondClipSettings(Settings):
    other: str = option(
        "",
        "Second Clip",
        "Another armature, or another action of this one. If empty, Blend, Join and Add "
        "take the other selected armature",
    )


@dataclass(frozen=True)
class CurveSettings(Settings):
    curve: str = option("", "Curve", "The curve to follow. If empty: Path, or the selected curve")


class EditOperator(RigOperator):
    def run(self, context: Context) -> str:
        edit = EDITS[name := self.bl_idname.rpartition("_")[2]]
        rig, gait = read_rig(context, in_world=True)
        settings = edit.settings.from_attributes(self)
        rig.check_interpolated()
        result = edit.run(self._input(context, rig, gait, edit), settings)
        has_own_contacts = user_contacts.contacts(rig.object) is not None
        written = write_edit(context, rig, gait, result, name)
        if written.action_copy:
            before_after.record_edit(written.action_copy, rig, gait, result.same_timing)
        else:
            set_legs(written.object, rig.object.footslip)
        if has_own_contacts and not (written.action_copy and result.same_timing):
            user_contacts.set_contacts(written.object, _contacts(result, written.frames))
        step_list.store_analysis(*read_rig(context))
        summary = f"{step_list.playing_name(written.object)}: {result.summary()}."
        context.scene.footslip.edit_note = with_notes(summary, result.notes + written.notes)
        return str(context.scene.footslip.edit_note)

    def _input(self, context: Context, rig: Rig, gait: Gait, edit: Edit) -> EditInput:
        obj, frames = rig.object, rig.frames_of(gait)
        gaits, names, other = [gait], [obj.name], getattr(self, "other", "")
        if edit.clips[0] > 1 and not other:
            other = _selected_name(context, "ARMATURE", obj)
        if other:
            with errors_in(other):
                second = _second_gait(context, obj, other, edit.second_at_rest)
            gaits, names = [gait, second], [obj.name, other]
        route = self._route(context, rig, frames[0]) if hasattr(self, "curve") else None
        return EditInput(gaits, names, frames, route)

    def _route(self, context: Context, rig: Rig, first_frame: float) -> Route | None:
        """None if the path is typed in."""
        if self.path.strip() and not self.curve:
            return None
        if not (name := self.curve or _selected_name(context, "CURVE", rig.object)):
            raise FootslipError("choose a curve, or type a path")
        if not (curve := context.scene.objects.get(name)) or curve.type != "CURVE":
            raise FootslipError(f"the scene has no curve named {name}")
        route, notes = curve_route(curve, rig, first_frame)
        self.warn(notes)
        return route


def _selected_name(context: Context, kind: str, besides: Object) -> str:
    found = [obj for obj in context.selected_objects if obj.type == kind and obj != besides]
    if len(found) > 1:
        raise FootslipError(f"{len(found)} other {kind.lower()}s are selected; choose one")
    return str(found[0].name) if found else ""


def _second_gait(context: Context, own: Object, name: str, at_rest: bool) -> Gait:
    obj = context.scene.objects.get(name)
    if obj and obj.type == "ARMATURE" and (obj != own or name not in bpy.data.actions):
        if at_rest and not has_motion(obj):
            settings = LegSettings.from_attributes(obj.footslip)
            rig, legs = open_rig(obj, context.scene, settings, rest=True)
            return rig.gait(legs, None)
        return _gait(context, obj)
    if not (action := bpy.data.actions.get(name)):
        raise FootslipError("there is no armature or action of this name")
    copy = own.copy()  # so that the user's pose stays as it is
    try:
        play(copy, action, PlaybackState())
        copy.animation_data.use_nla = False
        return _gait(context, copy, own)
    finally:
        bpy.data.objects.remove(copy)


def _gait(context: Context, obj: Object, original: Object | None = None) -> Gait:
    if not has_motion(obj):
        raise FootslipError("it has no keyframes for these bones")
    return read_armature(obj, context.scene, original=original)[1]


def _contacts(result: EditResult, frames: Array) -> list[user_contacts.Contact]:
    return [
        (leg.name, frames[start], frames[stop - 1])
        for leg, down in zip(result.gait.legs, result.down.T, strict=True)
        for start, stop in signals.runs(down)
    ]


def _clip_names(_: Any, context: Context, _text: str) -> Iterator[str]:
    own = active_armature(context)
    yield from (obj.name for obj in context.scene.objects if obj.type == "ARMATURE" and obj != own)
    yield from (action.name for action in bpy.data.actions)


def _curve_names(_: Any, context: Context, _text: str) -> Iterator[str]:
    return (obj.name for obj in context.scene.objects if obj.type == "CURVE")


def with_edit_options(name: str, cls: type, **shared: Any) -> type:
    """Give an operator or a property group all of this edit's options, in the order to draw."""
    if EDITS[name].clips[1] > 1:
        with_settings(SecondClipSettings, search=_clip_names, **shared)(cls)
    if name == "follow":
        with_settings(CurveSettings, search=_curve_names, **shared)(cls)
    with_settings(EDITS[name].settings, **shared)(cls)
    cls.__annotations__["clean"] = cls.__annotations__.pop("clean")  # which moves it to the end
    return cls


def _operator(name: str) -> type:
    about = f"{EDITS[name].about}, in a new action with planted feet"
    own = {"bl_idname": f"footslip.{name}", "bl_label": name.title(), "__doc__": about}
    return with_edit_options(name, type(f"FOOTSLIP_OT_{name}", (EditOperator,), own))


class FOOTSLIP_OT_key_pose(RigOperator):
    """Pose some bones without keyframing them, then add that pose to Offset's keys"""

    bl_idname = "footslip.key_pose"
    bl_label = "Take Pose"

    def run(self, context: Context) -> str:
        group = context.scene.footslip.offset
        group.keys = with_current_pose(group.keys, *read_rig(context, in_world=True))
        return f"Took the pose on frame {context.scene.frame_current}"


class FOOTSLIP_OT_fit_range(RigOperator):
    """Set the scene's frame range to the active armature's motion"""

    bl_idname = "footslip.fit_range"
    bl_label = "Fit Range"

    def run(self, context: Context) -> str:
        (rig, gait), scene = read_rig(context, in_world=True), context.scene
        frames = rig.frames_of(gait)[: gait.loop.period if gait.loop else None]
        first, last = int(np.ceil(frames[0] - 1e-3)), int(frames[-1] + 1e-3)
        scene.frame_start, scene.frame_end, scene.use_preview_range = first, last, False
        return f"The scene plays frames {scene.frame_start} to {scene.frame_end}"


CLASSES = (*map(_operator, EDITS), FOOTSLIP_OT_key_pose, FOOTSLIP_OT_fit_range)
