"""What the panels are built from."""

import textwrap
from typing import Any

from bpy.types import Context, Panel, UILayout

CHARACTER_WIDTH = 6.1  # pixels, on average, at a UI scale of 1


def wrapped(context: Context, text: str, margin: int = 52) -> list[str]:
    """In lines that fit the region's width less `margin` pixels. Blender's labels do not wrap."""
    pixels = context.region.width / context.preferences.system.ui_scale - margin
    width = max(int(pixels / CHARACTER_WIDTH), 12)
    return [line for part in text.splitlines() for line in textwrap.wrap(part, width)]


def paragraph(layout: UILayout, context: Context, text: str) -> None:
    column = layout.column(align=True)
    column.scale_y = 0.8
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
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Footslip"


class ClosedPanel(SidebarPanel):
    bl_options = {"DEFAULT_CLOSED"}
