"""The Footslip tab of the 3D viewport's sidebar."""

from bpy.types import Context

from ..stimuli.settings import MOVES
from . import background
from .base import active_armature, why_no_rig
from .edit import panels
from .slip import clean_panels, preview
from .slip import panels as slip_panels
from .stimuli import cloth_crowd_panels
from .study import panels as study_panels
from .widgets import Tab, button, fields, paragraph


class FOOTSLIP_PT_motion(Tab):
    bl_label = "Motion"

    def draw(self, context: Context) -> None:
        row = self.layout.row(align=True)
        row.operator("footslip.import_bvh", icon="IMPORT")
        row.operator("footslip.export_bvh", icon="EXPORT")
        row = self.layout.row(align=True)
        row.operator("footslip.load_sample", icon="ARMATURE_DATA")
        row.operator("footslip.load_hop")
        obj = active_armature(context)
        if obj and obj.animation_data:
            self.layout.prop(obj.animation_data, "action", text="")
        if reason := why_no_rig(context):
            paragraph(self.layout, context, reason)


class FOOTSLIP_PT_source(Tab):
    bl_label = "Source and Legs"
    bl_parent_id = "FOOTSLIP_PT_motion"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(active_armature(context))

    def draw(self, context: Context) -> None:
        obj = active_armature(context)
        assert obj
        paragraph(self.layout, context, obj.footslip.source)
        fields(self.layout, obj.footslip, "left_leg", "right_leg", "more_legs")
        paragraph(self.layout, context, obj.footslip.found_legs)


class FOOTSLIP_PT_inject(Tab):
    bl_label = "Inject"

    def draw(self, context: Context) -> None:
        layout, group, obj = self.layout, context.scene.footslip.inject, active_armature(context)
        fields(layout, group, "speed", "front", "side", "turn", "pop", slider=True)
        layout.prop(group, "clean_first")
        if obj and obj.footslip.preview_note:
            title = "Previewing\n" * preview.is_showing(obj)
            paragraph(layout.box(), context, title + obj.footslip.preview_note)
        row = layout.row(align=True)
        button(row, "inject", group, icon="FORCE_WIND")
        row.operator("footslip.discard_preview", icon="LOOP_BACK")


class FOOTSLIP_PT_shot(Tab):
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
            button(row, f"add_{operator}", getattr(state, name))


class FOOTSLIP_PT_shot_details(Tab):
    bl_label = "Details"
    bl_parent_id = "FOOTSLIP_PT_shot"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        state = context.scene.footslip
        fields(self.layout, state.character, "colour")
        own = MOVES.get(state.camera.camera, ())
        fields(self.layout, state.camera, *own, "swing", "tilt", "distance", "fit")


class FOOTSLIP_PT_render(Tab):
    bl_label = "Render"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, group = self.layout, context.scene.footslip.render
        fields(layout, group, "engine", "size", "fps", "seconds", "samples", "device")
        button(layout, "render", group, icon="RENDER_ANIMATION")
        background.draw_progress(layout, context, "render")


CLASSES = (
    FOOTSLIP_PT_motion,
    FOOTSLIP_PT_source,
    *slip_panels.CLASSES,
    *clean_panels.CLASSES,
    panels.FOOTSLIP_PT_edit,
    FOOTSLIP_PT_inject,
    FOOTSLIP_PT_shot,
    FOOTSLIP_PT_shot_details,
    *cloth_crowd_panels.CLASSES,
    panels.FOOTSLIP_PT_match,
    FOOTSLIP_PT_render,
    *study_panels.CLASSES,
)
