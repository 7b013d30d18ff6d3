"""A scene's viewing contexts: the published ones, and the measured ones that it stores."""

import json
from functools import cache
from typing import Any

from bpy.types import Context, Scene

from ...slip.measure.thresholds import PUBLISHED, ViewingContext
from ...slip.measure.user_thresholds import context_from, entry_of
from ..properties import redraw, stamp

DEFAULT = "grid"
FIRST_NUMBER = 1000  # of a measured context in the chooser; those below are for published ones

Item = tuple[str, str, str, int]


def measured(scene: Scene) -> list[ViewingContext]:
    return [_parsed(row.entry, row.study) for row in scene.footslip.contexts]


def chosen(scene: Scene) -> ViewingContext:
    key = scene.footslip.viewing
    if key in PUBLISHED:
        return PUBLISHED[key]
    return next((each for each in measured(scene) if each.key == key), PUBLISHED[DEFAULT])


def items(state: Any, _: Context | None) -> list[Item]:
    """The chooser's. A .blend stores the choice's number, so a context keeps its own for good."""
    own = ((row.number, _parsed(row.entry, row.study)) for row in state.contexts)
    return [_item(*each) for each in (*enumerate(PUBLISHED.values()), *own)]


@cache  # Blender points into these strings without owning them, so they must never be freed
def _item(number: int, context: ViewingContext) -> Item:
    label = f"Measured: {context.name}"
    if not context.measured:
        label = context.name.replace("-", " ").title()
    return context.key, label, context.source, number


@cache
def _parsed(entry: str, study: str) -> ViewingContext:
    return context_from(json.loads(entry), study)


def store(scene: Scene, context: ViewingContext) -> None:
    """In place of any that has its name."""
    rows, keys = scene.footslip.contexts, [each.key for each in measured(scene)]
    if context.key in keys:
        row = rows[keys.index(context.key)]
    else:
        number = max((each.number + 1 for each in rows), default=FIRST_NUMBER)
        row = rows.add()
        row.number = number
    row.entry, row.study = json.dumps(entry_of(context)), context.study
    stamp(scene.footslip)
    redraw()


def remove(scene: Scene, context: ViewingContext) -> None:
    if scene.footslip.viewing == context.key:
        scene.footslip.viewing = DEFAULT
    scene.footslip.contexts.remove(measured(scene).index(context))
    redraw()
