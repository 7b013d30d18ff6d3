"""The sidebar's Motion, Edit, Shot, Match and Render panels. The rest are in the subfolders."""

from bpy.types import Context

from ..stimuli.settings import CAMERA_OPTIONS
from ..stimuli.soccer.settings import GENERATED
from . import background
from .base import active_armature, why_no_rig
from .widgets import ClosedPanel, SidebarPanel, button, fields, paragraph


class FOOTSLIP_PT_motion(SidebarPanel):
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


class FOOTSLIP_PT_source(ClosedPanel):
    bl_label = "Source and Legs"
    bl_parent_id = "FOOTSLIP_PT_motion"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(active_armature(context))

    def draw(self, context: Context) -> None:
        obj = active_armature(context)
        assert obj
        paragraph(self.layout, context, obj.footslip.source)
        fields(self.layout, obj.footslip, "left_leg", "right_leg", "more_legs")
        paragraph(self.layout, context, obj.footslip.found_legs)


class FOOTSLIP_PT_edit(ClosedPanel):
    bl_label = "Edit"

    def draw(self, context: Context) -> None:
        layout, state = self.layout, context.scene.footslip
        grid = layout.grid_flow(row_major=True, columns=3, even_columns=True, align=True)
        grid.prop(state, "edit", expand=True)
        group = getattr(state, state.edit)
        fields(layout, group, *type(group).__annotations__)
        if state.edit == "offset":
            layout.operator("footslip.key_pose", icon="KEY_HLT")
        row = layout.row(align=True)
        button(row, state.edit, group, icon="ACTION")
        row.operator("footslip.fit_range", icon="PREVIEW_RANGE")
        if state.edit_note:
            paragraph(layout.box(), context, state.edit_note)


class FOOTSLIP_PT_shot(ClosedPanel):
    bl_label = "Shot"

    def draw(self, context: Context) -> None:
        state = context.scene.footslip
        operators = {"character": "add_mannequin", "stage": "add_stage", "camera": "add_camera"}
        for name, operator in operators.items():
            row = self.layout.row(align=True)
            row.prop(getattr(state, name), name, text="")
            button(row, operator, getattr(state, name))


class FOOTSLIP_PT_shot_details(ClosedPanel):
    bl_label = "Details"
    bl_parent_id = "FOOTSLIP_PT_shot"

    def draw(self, context: Context) -> None:
        state = context.scene.footslip
        fields(self.layout, state.character, "colour")
        move_options = CAMERA_OPTIONS.get(state.camera.camera, ())
        fields(self.layout, state.camera, *move_options, "swing", "tilt", "distance", "fit")


class FOOTSLIP_PT_match(ClosedPanel):
    bl_label = "Match"

    def draw(self, context: Context) -> None:
        layout, state = self.layout, context.scene.footslip
        fields(layout, state.match, "detail", "start", "view")
        button(layout, "match", state.match, icon="IMPORT")
        fields(layout, state.match, "teams", "seed")
        button(layout, "match", state.match, text="Generate Match").filepath = GENERATED
        if state.match_note:
            paragraph(layout.box(), context, state.match_note)


class FOOTSLIP_PT_render(ClosedPanel):
    bl_label = "Render"

    def draw(self, context: Context) -> None:
        layout, group = self.layout, context.scene.footslip.render
        fields(layout, group, "engine", "size", "fps", "seconds", "samples", "device")
        button(layout, "render", group, icon="RENDER_ANIMATION")
        background.draw_progress(layout, context, "render")
