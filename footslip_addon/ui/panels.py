"""The Footslip tab of the 3D viewport's sidebar."""

import textwrap
from typing import Any

from bpy.types import Context, Panel, UILayout, UIList

from ..feet.thresholds import CONTEXTS, describe
from . import preview, render_operators
from .base import active_armature, why_no_rig

CHARACTER_WIDTH = 6.1  # pixels, on average, at a UI scale of 1


def _paragraph(layout: UILayout, context: Context, text: str) -> None:
    """Labels do not wrap by themselves."""
    pixels = context.region.width / context.preferences.system.ui_scale - 52
    column = layout.column(align=True)
    column.scale_y = 0.8
    for part in text.splitlines():
        for line in textwrap.wrap(part, max(int(pixels / CHARACTER_WIDTH), 12)):
            column.label(text=line, translate=False)


def _button(layout: UILayout, operator: str, group: Any, **look: str) -> None:
    """A button that hands the panel's settings to its operator, for the redo panel to adjust."""
    call = layout.operator(f"footslip.{operator}", **look)
    for name in type(group).__annotations__:
        setattr(call, name, getattr(group, name))


def _fields(layout: UILayout, group: Any, *names: str, slider: bool = False) -> None:
    column = layout.column(align=slider)
    column.use_property_split, column.use_property_decorate = not slider, False
    for name in names:
        column.prop(group, name, slider=slider)


class _Tab(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Footslip"


class FOOTSLIP_PT_motion(_Tab):
    bl_label = "Motion"

    def draw(self, context: Context) -> None:
        row = self.layout.row(align=True)
        row.operator("footslip.import_bvh", icon="IMPORT")
        row.operator("footslip.export_bvh", icon="EXPORT")
        self.layout.operator("footslip.load_sample", icon="ARMATURE_DATA")
        obj = active_armature(context)
        if obj and obj.animation_data:
            self.layout.prop(obj.animation_data, "action", text="")
        if reason := why_no_rig(context):
            _paragraph(self.layout, context, reason)


class FOOTSLIP_PT_source(_Tab):
    bl_label = "Source and Legs"
    bl_parent_id = "FOOTSLIP_PT_motion"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(active_armature(context))

    def draw(self, context: Context) -> None:
        obj = active_armature(context)
        assert obj
        _paragraph(self.layout, context, obj.footslip.source)
        _fields(self.layout, obj.footslip, "left_leg", "right_leg")
        _paragraph(self.layout, context, obj.footslip.found_legs)


class FOOTSLIP_UL_steps(UIList):
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        _data: Any,
        step: Any,
        _icon: int,
        _owner: Any,
        _name: str,
    ) -> None:
        seen = context.scene.footslip.viewing in step.noticeable.split()
        split = layout.split(factor=0.3)
        split.label(
            text=f"{step.foot[0].upper()} {step.start}", icon="HIDE_OFF" if seen else "BLANK1"
        )
        split = split.split(factor=0.4)
        amount = split.row()
        amount.alignment = "RIGHT"
        amount.label(text=f"{step.slip_per_step_mm:.1f} mm")
        split.label(text="" if step.direction == "none" else step.direction)


class FOOTSLIP_PT_slip(_Tab):
    bl_label = "Slip"

    def draw(self, context: Context) -> None:
        layout, obj = self.layout, active_armature(context)
        layout.operator("footslip.analyze", icon="VIEWZOOM")
        if (
            not obj
            or why_no_rig(context)
            or obj.footslip.analyzed != obj.animation_data.action.name
        ):
            return
        state, viewing = obj.footslip, context.scene.footslip.viewing
        _paragraph(layout, context, state.summary)
        layout.template_list("FOOTSLIP_UL_steps", "", state, "steps", state, "active_step", rows=4)
        _fields(layout, context.scene.footslip, "viewing")
        seen = sum(viewing in step.noticeable.split() for step in state.steps)
        layout.label(text=f"{seen} of {len(state.steps)} steps noticeable", icon="HIDE_OFF")


class FOOTSLIP_PT_thresholds(_Tab):
    bl_label = "Thresholds"
    bl_parent_id = "FOOTSLIP_PT_slip"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        viewing = context.scene.footslip.viewing
        _paragraph(self.layout, context, f"{CONTEXTS[viewing]}. Per step, on straight walks.")
        _paragraph(self.layout.box(), context, "\n".join(describe(viewing)))


class FOOTSLIP_PT_clean(_Tab):
    bl_label = "Clean"

    def draw(self, context: Context) -> None:
        group = context.scene.footslip.clean
        self.layout.row().prop(group, "method", expand=True)
        _button(self.layout, "clean", group, icon="SNAP_ON")


class FOOTSLIP_PT_clean_tuning(_Tab):
    bl_label = "Tuning"
    bl_parent_id = "FOOTSLIP_PT_clean"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        for name in ("stretch", "fade", "root_smoothing", "max_slide"):
            column.prop(context.scene.footslip.clean, name)


class FOOTSLIP_PT_inject(_Tab):
    bl_label = "Inject"

    def draw(self, context: Context) -> None:
        layout, group, obj = self.layout, context.scene.footslip.inject, active_armature(context)
        _fields(layout, group, "speed", "front", "side", "turn", "pop", slider=True)
        layout.prop(group, "clean_first")
        if obj and obj.footslip.preview_note:
            title = "Previewing\n" * preview.is_showing(obj)
            _paragraph(layout.box(), context, title + obj.footslip.preview_note)
        row = layout.row(align=True)
        _button(row, "inject", group, icon="FORCE_WIND")
        row.operator("footslip.discard_preview", icon="LOOP_BACK")


class FOOTSLIP_PT_shot(_Tab):
    bl_label = "Shot"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        state = context.scene.footslip
        for name, operator in (
            ("character", "mannequin"),
            ("stage", "stage"),
            ("camera", "camera"),
        ):
            row = self.layout.row(align=True)
            row.prop(getattr(state, name), name, text="")
            _button(row, f"add_{operator}", getattr(state, name))
        if state.camera.camera == "dolly":
            self.layout.row().prop(state.camera, "dolly", expand=True)


class FOOTSLIP_PT_render(_Tab):
    bl_label = "Render"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, group = self.layout, context.scene.footslip.render
        _fields(layout, group, "engine", "size", "fps", "seconds", "samples")
        _button(layout, "render", group, icon="RENDER_ANIMATION")
        for job in render_operators.running:
            progress = job.progress()
            _paragraph(layout, context, job.engine_note)
            row = layout.row(align=True)
            row.progress(factor=progress.done / max(progress.total, 1), text=str(progress))
            row.operator("footslip.cancel_render", text="", icon="X")


CLASSES = (
    FOOTSLIP_UL_steps,
    FOOTSLIP_PT_motion,
    FOOTSLIP_PT_source,
    FOOTSLIP_PT_slip,
    FOOTSLIP_PT_thresholds,
    FOOTSLIP_PT_clean,
    FOOTSLIP_PT_clean_tuning,
    FOOTSLIP_PT_inject,
    FOOTSLIP_PT_shot,
    FOOTSLIP_PT_render,
)
