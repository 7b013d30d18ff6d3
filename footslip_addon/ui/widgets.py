"""What the panels are built from."""

import re
import textwrap
from typing import Any

from bpy.types import Context, Panel, UILayout

CHARACTER_WIDTH = 6.1  # pixels, on average, at a UI scale of 1
LINE = 0.8  # a line of text, in button heights

_BEFORE_A_UNIT = re.compile(r"(?<=\d) (?=(mm|cm|m|in|ft)\b)")


def wrapped(context: Context, text: str, margin: int = 52) -> list[str]:
    """In lines that fit the region's width less `margin` pixels. Blender's labels do not wrap."""
    return text_lines(text, context.region.width / context.preferences.system.ui_scale - margin)


def text_lines(text: str, pixels: float) -> list[str]:
    width = max(int(pixels / CHARACTER_WIDTH), 12)
    parts = _BEFORE_A_UNIT.sub("\N{NO-BREAK SPACE}", text).splitlines()
    return [line for part in parts for line in textwrap.wrap(part, width)]


def paragraph(layout: UILayout, context: Context, text: str) -> None:
    column = layout.column(align=True)
    column.scale_y = LINE
    for line in wrapped(context, text):
        column.label(text=line, translate=False)


def button(layout: UILayout, operator: str, *groups: Any, **look: str) -> Any:
    """A button that hands the panel's settings to its operator, for the redo panel to adjust."""
    call = layout.operator(f"footslip.{operator}", **look)
    for group in groups:
        for name in type(group).__annotations__:
            setattr(call, name, getattr(group, name))
    return call


def fields(layout: UILayout, group: Any, *names: str, slider: bool = False) -> UILayout:
    column = layout.column(align=slider)
    column.use_property_split, column.use_property_decorate = not slider, False
    for name in names:
        column.prop(group, name, slider=slider)
    return column


class SidebarPanel(Panel):
    """Its tab comes from its place in `registry.TABS`."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"


class ClosedPanel(SidebarPanel):
    bl_options = {"DEFAULT_CLOSED"}
