"""A result in a box whose height never changes, so that the buttons below it stay put."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bpy import props
from bpy.types import Context, Event, Operator, UILayout

from .units import in_scene_units
from .widgets import LINE, text_lines, wrapped

POPUP_WIDTH = 420  # pixels at a UI scale of 1


@dataclass(frozen=True)
class Line:
    text: str
    icon: str = "NONE"
    doubt: int | None = None  # the one that a click goes to


def _doubt_lines(context: Context, doubts: Sequence[str]) -> list[Line]:
    return [
        Line(text, "BLANK1" if number else "QUESTION", index)
        for index, doubt in enumerate(doubts)
        for number, text in enumerate(wrapped(context, doubt, margin=84))
    ]


def _flat_button(layout: UILayout, operator: str, text: str, icon: str) -> Any:
    row = layout.row(align=True)
    row.alignment = "LEFT"
    return row.operator(operator, text=text, icon=icon, emboss=False, translate=False)


def draw_message(
    box: UILayout, context: Context, text: str, height: int, doubts: Sequence[str] = ()
) -> None:
    """Fill `height` lines of an aligned column. Doubts come first, and leave two for the text."""
    text, *doubts = (in_scene_units(context.scene, each) for each in (text, *doubts))
    first, last = _doubt_lines(context, doubts), [Line(each) for each in wrapped(context, text)]
    is_cut = len(first) + len(last) > height
    if is_cut:
        first = first[: max(height - 1 - min(len(last), 2), 1)]
        last = last[: height - 1 - len(first)]
    column = box.column(align=True)
    column.scale_y = LINE
    for line in first:
        _flat_button(column, "footslip.go_to_doubt", line.text, line.icon).index = line.doubt
    for line in last:
        column.label(text=line.text, translate=False)
    if is_cut:
        more = _flat_button(column, FOOTSLIP_OT_show_message.bl_idname, "Read All", "TEXT")
        more.text = "\n".join([*doubts, text])
    for _ in range(height - len(first) - len(last) - is_cut):
        column.label(text="")


class FOOTSLIP_OT_show_message(Operator):
    """Show the whole message"""

    bl_idname = "footslip.show_message"
    bl_label = "Read All"
    bl_options = {"INTERNAL"}

    text: props.StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: Context, _: Event) -> set[str]:
        return set(context.window_manager.invoke_popup(self, width=POPUP_WIDTH))

    def draw(self, _: Context) -> None:
        column = self.layout.column(align=True)
        for line in text_lines(self.text, POPUP_WIDTH - 20):
            column.label(text=line, translate=False)

    def execute(self, _: Context) -> set[str]:
        return {"FINISHED"}
