"""An operator for each edit, and their helpers."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Context

from ...edit.catalogue import EDITS
from ...errors import FootslipError
from ...options import Settings
from ..base import RigOperator, active_armature, read_rig
from ..properties import declare, with_settings
from . import apply, pose_keys


def _clips(_: Any, context: Context, _text: str) -> Iterator[str]:
    own = active_armature(context)
    yield from (obj.name for obj in context.scene.objects if obj.type == "ARMATURE" and obj != own)
    yield from (action.name for action in bpy.data.actions)


def _curves(_: Any, context: Context, _text: str) -> Iterator[str]:
    return (obj.name for obj in context.scene.objects if obj.type == "CURVE")


def with_edit(name: str, cls: type, **shared: Any) -> type:
    """Give an operator or a property group all that this edit takes, in the order to draw it."""
    edit = EDITS[name]
    extras: list[tuple[type[Settings], Any]] = [(apply.OtherSettings, _clips)] * (edit.clips[1] > 1)
    extras += [(apply.CurveSettings, _curves)] * (name == "follow")
    for kind, search in extras:
        with_settings(kind, search=search, **shared)(cls)
    with_settings(edit.settings, **shared)(cls)
    declare(cls, clean=cls.__annotations__.pop("clean"))
    return cls


class EditOperator(RigOperator):
    def run(self, context: Context) -> str:
        edit = EDITS[name := self.bl_idname.rpartition("_")[2]]
        rig, gait = read_rig(context)
        settings = edit.settings.from_attributes(self)
        if rig.timing.blocked:
            raise FootslipError("the keys are held poses, as in blocking; interpolate them first")
        result = edit.run(apply.sources_of(self, context, rig, gait, edit.clips[0]), settings)
        made, notes = apply.deliver(context, rig, gait, result, name)
        outcome = " ".join([f"{made}: {result.summary()}.", *map(str, result.notes), *notes])
        context.scene.footslip.edit_note = outcome
        return outcome


def _operator(name: str) -> type:
    about = f"{EDITS[name].about}, in a new action with planted feet"
    own = {"bl_idname": f"footslip.{name}", "bl_label": name.title(), "__doc__": about}
    return with_edit(name, type(f"FOOTSLIP_OT_{name}", (EditOperator,), own))


class FOOTSLIP_OT_key_pose(RigOperator):
    """Add how the bones are posed now, without keyframes, to the keys of Offset"""

    bl_idname = "footslip.key_pose"
    bl_label = "Take Pose"

    def run(self, context: Context) -> str:
        group = context.scene.footslip.offset
        group.keys = pose_keys.with_pose(group.keys, *read_rig(context))
        return f"Took the pose on frame {context.scene.frame_current}"


class FOOTSLIP_OT_fit_range(RigOperator):
    """Set the scene's frame range to the active armature's motion"""

    bl_idname = "footslip.fit_range"
    bl_label = "Fit Range"

    def run(self, context: Context) -> str:
        (rig, gait), scene = read_rig(context), context.scene
        frames = rig.frames_of(gait)[: gait.loop.period if gait.loop else None]
        first, last = int(np.ceil(frames[0] - 1e-3)), int(frames[-1] + 1e-3)
        scene.frame_start, scene.frame_end, scene.use_preview_range = first, last, False
        return f"The scene plays frames {scene.frame_start} to {scene.frame_end}"


CLASSES = (*map(_operator, EDITS), FOOTSLIP_OT_key_pose, FOOTSLIP_OT_fit_range)
