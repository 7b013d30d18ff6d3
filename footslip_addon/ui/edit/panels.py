"""The sidebar's panels for edits and matches."""

from bpy.types import Context

from ...stimuli.soccer.settings import GENERATED
from ..widgets import Tab, button, fields, paragraph


class FOOTSLIP_PT_edit(Tab):
    bl_label = "Edit"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, state = self.layout, context.scene.footslip
        layout.grid_flow(row_major=True, columns=3, even_columns=True, align=True).prop(
            state, "edit", expand=True
        )
        group = getattr(state, state.edit)
        fields(layout, group, *type(group).__annotations__)
        if state.edit == "offset":
            layout.operator("footslip.key_pose", icon="KEY_HLT")
        row = layout.row(align=True)
        button(row, state.edit, group, icon="ACTION")
        row.operator("footslip.fit_range", icon="PREVIEW_RANGE")
        if state.edit_note:
            paragraph(layout.box(), context, state.edit_note)


class FOOTSLIP_PT_match(Tab):
    bl_label = "Match"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, state = self.layout, context.scene.footslip
        fields(layout, state.match, "detail", "start", "view")
        button(layout, "match", state.match, icon="IMPORT")
        fields(layout, state.match, "teams", "seed")
        button(layout, "match", state.match, text="Generate Match").filepath = GENERATED
        if state.match_note:
            paragraph(layout.box(), context, state.match_note)
