"""The study tab's panels, but for the Study panel itself."""

from typing import Any

from bpy.types import Context, UILayout

from ...stimuli.cloth.fabric import NO_GARMENT
from ...stimuli.crowd.settings import CROWD_OPTIONS
from ...stimuli.settings import CAMERA_OPTIONS
from ...stimuli.soccer.settings import GENERATED
from .. import background
from ..base import active_armature
from ..slip import preview
from ..widgets import ClosedPanel, SidebarPanel, button, fields, paragraph
from .cloth_crowd_operators import is_mannequin


class FOOTSLIP_PT_inject(SidebarPanel):
    bl_label = "Inject"

    def draw(self, context: Context) -> None:
        layout, group, obj = self.layout, context.scene.footslip.inject, active_armature(context)
        row = layout.row(align=True)
        row.operator("footslip.load_sample", icon="ARMATURE_DATA")
        row.operator("footslip.load_hop")
        fields(layout, group, "speed", "front", "side", "turn", "pop", slider=True)
        layout.prop(group, "clean_first")
        row = layout.row(align=True)
        button(row, "inject", group, icon="FORCE_WIND")
        row.operator("footslip.discard_preview", icon="LOOP_BACK")
        if obj:
            preview.read_ahead_soon(obj)
        if obj and obj.footslip.preview_note:
            title = "Previewing\n" if preview.is_showing(obj) else ""
            paragraph(layout.box(), context, title + obj.footslip.preview_note)


class FOOTSLIP_PT_shot(ClosedPanel):
    bl_label = "Shot"

    def draw(self, context: Context) -> None:
        layout, state = self.layout, context.scene.footslip
        _draw_choice(layout, state.character, "character", "add_mannequin")
        call = _draw_choice(layout, state.stage, "stage", "add_stage", not state.stage_file)
        call.file = state.stage_file
        layout.prop(state, "stage_file", text="", placeholder="Or a .blend, .hdr or .exr")
        _draw_choice(layout, state.camera, "camera", "add_camera")


def _draw_choice(layout: UILayout, group: Any, name: str, operator: str, used: bool = True) -> Any:
    """A list, and the button that adds what is chosen in it."""
    row = layout.row(align=True)
    choice = row.row(align=True)
    choice.active = used
    choice.prop(group, name, text="")
    return button(row, operator, group)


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
        _draw_outcome(layout, context, "match")


class FOOTSLIP_PT_render(ClosedPanel):
    bl_label = "Render"

    def draw(self, context: Context) -> None:
        layout, group = self.layout, context.scene.footslip.render
        fields(layout, group, "engine", "size", "fps", "seconds", "samples", "device", "quick")
        button(layout, "render", group, icon="RENDER_ANIMATION")
        background.draw_progress(layout, context, "render")


def _is_mannequin(context: Context) -> bool:
    obj = active_armature(context)
    return not obj or is_mannequin(obj, context.scene)


def _draw_outcome(layout: UILayout, context: Context, panel: str) -> None:
    """Draw the progress of the panel's job, or else the note on what it last made."""
    note = getattr(context.scene.footslip, f"{panel}_note")
    if not background.draw_progress(layout, context, panel) and note:
        paragraph(layout.box(), context, note)


class FOOTSLIP_PT_cloth(ClosedPanel):
    bl_label = "Cloth"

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


class FOOTSLIP_PT_cloth_details(ClosedPanel):
    bl_label = "Details"
    bl_parent_id = "FOOTSLIP_PT_cloth"

    def draw(self, context: Context) -> None:
        group = context.scene.footslip.sweep
        fields(self.layout, group, "bending", "stretch", "shear", "mass")
        if _is_mannequin(context):
            fields(self.layout, group, "garment_colour", "clear_arms")


class FOOTSLIP_PT_figures(ClosedPanel):
    bl_label = "Impostors and Crowds"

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
        fields(layout, state.crowd, *CROWD_OPTIONS.get(state.crowd.camera, ()))
        fields(layout, state.crowd, "vary_colour", "tops")
        button(layout, "add_crowd", state.crowd, state.impostor, state.cloth, icon="COMMUNITY")
        _draw_outcome(layout, context, "crowd")
