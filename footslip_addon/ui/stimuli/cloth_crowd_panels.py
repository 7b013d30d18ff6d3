"""The sidebar's panels for cloth, impostors and crowds."""

from bpy.types import Context, UILayout

from ...stimuli.cloth.fabric import NO_GARMENT
from ...stimuli.crowd.settings import CROWD_OPTIONS
from .. import background
from ..base import active_armature
from ..widgets import SidebarPanel, button, fields, paragraph
from .cloth_crowd_operators import is_mannequin


def _is_mannequin(context: Context) -> bool:
    obj = active_armature(context)
    return not obj or is_mannequin(obj, context.scene)


def _draw_outcome(layout: UILayout, context: Context, panel: str) -> None:
    note = getattr(context.scene.footslip, f"{panel}_note")
    if not background.draw_progress(layout, context, panel) and note:
        paragraph(layout.box(), context, note)


class FOOTSLIP_PT_cloth(SidebarPanel):
    bl_label = "Cloth"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, group, obj = self.layout, context.scene.footslip.sweep, active_armature(context)
        if _is_mannequin(context):
            fields(layout, group, "garment")
        if obj:
            column = fields(layout, obj.footslip, "garment")
            if garment := obj.footslip.garment:
                column.prop_search(obj.footslip, "pin_group", garment, "vertex_groups")
        fields(layout, group, "detail", "levels")
        button(layout, "add_cloth_sweep", group, icon="MOD_CLOTH")
        _draw_outcome(layout, context, "cloth")


class FOOTSLIP_PT_cloth_details(SidebarPanel):
    bl_label = "Details"
    bl_parent_id = "FOOTSLIP_PT_cloth"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        group = context.scene.footslip.sweep
        fields(self.layout, group, "bending", "stretch", "shear", "mass")
        if _is_mannequin(context):
            fields(self.layout, group, "garment_colour", "clear_arms")


class FOOTSLIP_PT_figures(SidebarPanel):
    bl_label = "Impostors and Crowds"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        state, obj = context.scene.footslip, active_armature(context)
        has_garment = bool(obj and obj.footslip.garment)
        if _is_mannequin(context):
            fields(self.layout, state.cloth, "garment")
            has_garment = state.cloth.garment != NO_GARMENT
        if has_garment:
            fields(self.layout, state.cloth, "level", "levels")
        fields(self.layout, state.impostor, "views", "frames", "texels")
        row = self.layout.row(align=True)
        button(row, "add_impostor", state.impostor, state.cloth, icon="IMAGE_PLANE")
        button(row, "export_impostor", state.impostor, state.cloth, text="", icon="EXPORT")
        _draw_outcome(self.layout, context, "impostor")


class FOOTSLIP_PT_crowd(SidebarPanel):
    bl_label = "Crowd"
    bl_parent_id = "FOOTSLIP_PT_figures"

    def draw(self, context: Context) -> None:
        layout, state = self.layout, context.scene.footslip
        fields(layout, state.crowd, "count", "system", "seed", "stage", "camera")
        fields(layout, state.crowd, *CROWD_OPTIONS.get(state.crowd.camera, ()), "vary_colour")
        button(layout, "add_crowd", state.crowd, state.impostor, state.cloth, icon="COMMUNITY")
        _draw_outcome(layout, context, "crowd")
