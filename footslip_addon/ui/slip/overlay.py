"""Footprints and slide trails in the viewport, with their legend."""

from collections import Counter
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...slip.contacts.arms import HANDS
from ...slip.measure.thresholds import UNJUDGED, VISIBILITIES, ViewingContext
from . import contexts, drawing, step_list
from .drawing import Shapes

OCCLUDED_OPACITY = 0.45  # behind a foot, or under a floor that is a little high
LONGEST_NAME = 44  # characters of a context's name in the legend

# The analysis that was last drawn -> its triangles, and how many steps each level has.
drawn: dict[tuple[int, ViewingContext], tuple[Any, Counter[str]]] = {}


def step_shapes(obj: Object, viewing: ViewingContext) -> Shapes:
    shapes = Shapes()
    for step in obj.footslip.steps:
        footprint, slide = (np.reshape(values, (-1, 3)) for values in (step.footprint, step.trail))
        level = step_list.visibility(step, viewing)
        shapes.step(footprint, slide, level, obj.footslip.size, hand=step.foot in HANDS)
    return shapes


def _shown() -> tuple[Any, Counter[str]] | None:
    context, obj = bpy.context, drawing.analyzed_armature()
    state = context.scene.footslip
    wanted = state.show_overlay and context.space_data.overlay.show_overlays
    if not (wanted and obj and obj.footslip.steps):
        return None
    viewing = contexts.chosen(context.scene)
    if (key := (obj.footslip.revision, viewing)) not in drawn:
        drawn.clear()
        counts = Counter(step_list.visibility(step, viewing).key for step in obj.footslip.steps)
        shapes = step_shapes(obj, viewing)
        drawn[key] = (drawing.batch(shapes), drawing.batch(shapes, OCCLUDED_OPACITY)), counts
    return drawn[key]


def draw_steps() -> None:
    if shown := _shown():
        visible, occluded = shown[0]
        drawing.paint(visible, "LESS_EQUAL")
        drawing.paint(occluded, "GREATER")


def _short_name(viewing: ViewingContext) -> str:
    """A long name is cut in the middle, since a study's contexts differ at their ends."""
    name, half = viewing.name, LONGEST_NAME // 2
    if not viewing.measured:
        return name.replace("-", " ")
    if len(name) > LONGEST_NAME:
        name = f"{name[:half]}…{name[-half:]}"
    return f"{name} (measured)"


def draw_legend() -> None:
    if not (shown := _shown()):
        return
    counts, unit = shown[1], 20 * drawing.ui_scale()
    levels = [each for each in VISIBILITIES.values() if each is not UNJUDGED or counts[each.key]]
    name = _short_name(contexts.chosen(bpy.context.scene))
    lines = [f"Slip, viewed on: {name}", *(f"{x.label}: {counts[x.key]}" for x in levels)]
    regions = {region.type: region for region in bpy.context.area.regions}
    redo_panel = max(regions["HUD"].height if "HUD" in regions else 0, 1.5 * unit)
    left, top = regions["TOOLS"].width + unit / 2, redo_panel + unit * (len(lines) + 1.5)
    shapes, width = Shapes(), max(map(drawing.width_of, lines)) + 3 * unit
    shapes.box(left, top - unit * (len(lines) + 0.4), left + width, top, (0.1, 0.1, 0.1, 0.85))
    for row, level in enumerate(levels, 1):
        heel = np.array([left + 0.7 * unit, top - unit * (row + 0.65), 0])
        shapes.footprint(heel, np.array([unit, 0, 0]), level, unit / 14)
    drawing.paint(drawing.batch(shapes))
    for row, line in enumerate(lines):
        drawing.write(line, left + unit * (2.5 if row else 0.4), top - unit * (row + 0.85))
