"""The sidebar's Retarget panel, and its bone map."""

from typing import Any

from bpy.types import Context, UILayout, UIList

from ...edit.retarget.bone_map import TABLES
from ..base import active_armature
from ..messages import draw_message
from ..widgets import ClosedPanel, button, fields, paragraph
from . import map_list
from .operators import FOOTSLIP_OT_retarget, likely_sources

RESULT_LINES = 4

_MARKS = {map_list.FOUND: "", map_list.GUESSED: "? ", map_list.SET: "• "}  # icons are too wide
_ROLE_WIDTH = 0.3  # of the list


def _role_label(role: str) -> str:
    return role.replace("left_", "L ").replace("right_", "R ").replace("_", " ").title()


def _cell(row: Any, side: str) -> str:
    return _MARKS[map_list.state_of(row, side)] + str(getattr(row, side)).rpartition(":")[2]


def _draw_columns(layout: UILayout, role: str, bones: list[str]) -> None:
    split = layout.split(factor=_ROLE_WIDTH, align=True)
    split.label(text=role, translate=False)
    cells = split.row(align=True)
    for text in bones:
        cells.label(text=text, translate=False)


def _draw_bones(layout: UILayout, context: Context, state: Any) -> None:
    """The chosen row's two bones, each with a search among its armature's."""
    row, source = (
        state.bone_map[state.active_role],
        context.scene.objects.get(state.bone_map_source),
    )
    column = fields(layout, row)
    for side, obj in zip(TABLES, (source, state.id_data), strict=True):
        if obj and obj.type == "ARMATURE":
            column.prop_search(row, side, obj.data, "bones")
        else:
            column.prop(row, side)


def _source_name(context: Context) -> str:
    """Of the armature that the buttons would take, or ""."""
    if name := context.scene.footslip.retarget.source:
        return str(name)
    return str(found[0].name) if len(found := likely_sources(context)) == 1 else ""


class FOOTSLIP_UL_bone_map(UIList):
    def draw_item(
        self,
        _context: Context,
        layout: UILayout,
        _state: Any,
        row: Any,
        _icon: int,
        _owner: Any,
        _name: str,
    ) -> None:
        _draw_columns(layout, _role_label(row.name), [_cell(row, side) for side in TABLES])

    def filter_items(self, _: Context, state: Any, _name: str) -> tuple[list[int], list[int]]:
        typed = self.filter_name.lower()
        texts = (f"{_role_label(r.name)} {r.name} {r.source} {r.target}" for r in state.bone_map)
        return [self.bitflag_filter_item * (typed in text.lower()) for text in texts], []


class FOOTSLIP_PT_retarget(ClosedPanel):
    bl_label = "Retarget"

    def draw(self, context: Context) -> None:
        layout, state, obj = self.layout, context.scene.footslip, active_armature(context)
        column = fields(layout, state.retarget)
        hint = _source_name(context) or "An armature that moves"
        column.prop(state.retarget, "source", icon="ARMATURE_DATA", placeholder=hint)
        column.prop(state.retarget, "clean")
        layout.prop(state.retarget, "arm_space")
        row = layout.row(align=True)
        button(row, "retarget", state.retarget, icon="MOD_ARMATURE")
        row.operator("footslip.fit_range", icon="PREVIEW_RANGE")
        note = state.retarget_note if obj and obj.footslip.bone_map else ""
        advice = f"Puts the source's motion on {obj.name}." if obj else ""
        text = FOOTSLIP_OT_retarget.why_not(context) or note or advice
        draw_message(layout.box().column(align=True), context, text, RESULT_LINES)


class FOOTSLIP_PT_bone_map(ClosedPanel):
    bl_label = "Bone Map"
    bl_parent_id = "FOOTSLIP_PT_retarget"

    def draw(self, context: Context) -> None:
        layout, obj = self.layout, active_armature(context)
        typed, row = context.scene.footslip.retarget.source, layout.row(align=True)
        row.operator("footslip.find_bones", icon="VIEWZOOM").source = typed
        row.operator("footslip.load_map", text="", icon="FILEBROWSER").source = typed
        row.operator("footslip.save_map", text="", icon="FILE_TICK")
        row.operator_menu_enum(
            "footslip.reset_map", "side", text="", icon="LOOP_BACK"
        ).source = typed
        if not obj or not obj.footslip.bone_map:
            return
        state = obj.footslip
        _draw_columns(layout, "Role", [state.bone_map_source or "Source", obj.name])
        layout.template_list(
            "FOOTSLIP_UL_bone_map", "", state, "bone_map", state, "active_role", rows=8
        )
        if 0 <= state.active_role < len(state.bone_map):
            _draw_bones(layout, context, state)
        paragraph(layout, context, f"{map_list.summary(obj)}.\n? is a guess, and • was set by you.")
        if (name := _source_name(context)) and name != state.bone_map_source:
            paragraph(layout, context, f"Press Find Bones to list those of {name}.")
