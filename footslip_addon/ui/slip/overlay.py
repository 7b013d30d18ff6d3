"""Footprints and slide trails in the viewport, with their legend."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import bpy
import gpu
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...slip.contacts.arms import HANDS
from ...slip.measure.thresholds import UNJUDGED, VISIBILITIES, ViewingContext, Visibility
from . import contexts, drawing, step_list
from .drawing import Shapes

OCCLUDED_OPACITY = 0.45  # behind a foot, or under a floor that is a little high
LONGEST_NAME = 44  # characters of a context's name in the legend
HAND = replace(UNJUDGED, key="hand", label="Hands, not judged")


@dataclass(frozen=True, eq=False)
class Drawn:
    counts: Counter[str]  # how many steps each level has
    batches: dict[bool, tuple[Any, Any]]  # visible and occluded, by whether they ride a deck
    to_deck: Matrix  # from the world, as it was when they were made


drawn: dict[tuple[object, ...], Drawn] = {}  # only the analysis that was last drawn


def _level(step: Any, viewing: ViewingContext) -> Visibility:
    return HAND if step.foot in HANDS else step_list.visibility(step, viewing)


def step_shapes(obj: Object, viewing: ViewingContext, steps: list[Any] | None = None) -> Shapes:
    shapes = Shapes()
    for step in obj.footslip.steps if steps is None else steps:
        level, size = _level(step, viewing), obj.footslip.size
        shapes.step(*step_list.where_now(obj, step), level, size, hand=level is HAND)
    return shapes


def _made(obj: Object, viewing: ViewingContext) -> Drawn:
    steps, deck, batches = obj.footslip.steps, obj.footslip.ground_mesh, {}
    for riding in (False, True):
        if own := [step for step in steps if step_list.rides(obj, step) == riding]:
            shapes = step_shapes(obj, viewing, own)
            batches[riding] = drawing.batch(shapes), drawing.batch(shapes, OCCLUDED_OPACITY)
    counts = Counter(_level(step, viewing).key for step in steps)
    return Drawn(counts, batches, deck.matrix_world.inverted_safe() if deck else Matrix())


def _shown() -> tuple[Object, Drawn] | None:
    context, obj = bpy.context, drawing.analyzed_armature()
    state = context.scene.footslip
    wanted = state.show_overlay and context.space_data.overlay.show_overlays
    if not (wanted and obj and obj.footslip.steps):
        return None
    viewing, deck = contexts.chosen(context.scene), obj.footslip.ground_mesh
    if (key := (obj.footslip.revision, viewing, deck and deck.name)) not in drawn:
        drawn.clear()
        drawn[key] = _made(obj, viewing)
    return obj, drawn[key]


def draw_steps() -> None:
    if not (shown := _shown()):
        return
    obj, made = shown
    for riding, (visible, occluded) in made.batches.items():
        with gpu.matrix.push_pop():
            if riding:
                gpu.matrix.multiply_matrix(obj.footslip.ground_mesh.matrix_world @ made.to_deck)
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
    counts, unit = shown[1].counts, 20 * drawing.ui_scale()
    levels = [
        x for x in (*VISIBILITIES.values(), HAND) if x not in (UNJUDGED, HAND) or counts[x.key]
    ]
    name = _short_name(contexts.chosen(bpy.context.scene))
    lines = [f"Slip, viewed on: {name}", *(f"{x.label}: {counts[x.key]}" for x in levels)]
    regions = {region.type: region for region in bpy.context.area.regions}
    redo_panel = max(regions["HUD"].height if "HUD" in regions else 0, 1.5 * unit)
    left, top = regions["TOOLS"].width + unit / 2, redo_panel + unit * (len(lines) + 1.5)
    shapes, width = Shapes(), max(map(drawing.width_of, lines)) + 3 * unit
    shapes.box(left, top - unit * (len(lines) + 0.4), left + width, top, (0.1, 0.1, 0.1, 0.85))
    for row, level in enumerate(levels, 1):
        heel = np.array([left + 0.7 * unit, top - unit * (row + 0.65), 0])
        length = unit * (0.7 if level is HAND else 1)  # its fingers reach farther
        shapes.footprint(heel, np.array([length, 0, 0]), level, unit / 14, level is HAND)
    drawing.paint(drawing.batch(shapes))
    for row, line in enumerate(lines):
        drawing.write(line, left + unit * (2.5 if row else 0.4), top - unit * (row + 0.85))
