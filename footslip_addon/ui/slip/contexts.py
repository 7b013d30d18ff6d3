"""A scene's viewing contexts: the published ones, and measured ones that the user loads into it."""

import json
from functools import cache
from typing import Any

from bpy import props
from bpy.types import Context, Event, Scene

from ...errors import FootslipError
from ...slip.measure.thresholds import PUBLISHED, ViewingContext
from ...slip.measure.user_thresholds import context_from, entry_of, read_contexts
from ...words import counted
from ..base import FootslipOperator, chosen_path
from ..properties import HIDDEN, redraw, stamp
from ..study import preview

DEFAULT = "grid"
FIRST_NUMBER = 1000  # of a measured context in the menu; lower ones are for published contexts

Item = tuple[str, str, str, int]


def measured(scene: Scene) -> list[ViewingContext]:
    return [_parsed(row.entry, row.study) for row in scene.footslip.contexts]


def chosen(scene: Scene) -> ViewingContext:
    key = scene.footslip.viewing
    if key in PUBLISHED:
        return PUBLISHED[key]
    return next((each for each in measured(scene) if each.key == key), PUBLISHED[DEFAULT])


def enum_items(state: Any, _: Context | None) -> list[Item]:
    """The choices of Viewed On. A .blend stores the choice's number, so numbers never change."""
    own = ((row.number, _parsed(row.entry, row.study)) for row in state.contexts)
    return [_item(*each) for each in (*enumerate(PUBLISHED.values()), *own)]


@cache  # Blender points into these strings without owning them, so they must never be freed
def _item(number: int, context: ViewingContext) -> Item:
    name = context.name
    label = f"Measured: {name}" if context.measured else name.replace("-", " ").title()
    return context.key, label, context.source, number


@cache
def _parsed(entry: str, study: str) -> ViewingContext:
    return context_from(json.loads(entry), study)


def store(scene: Scene, context: ViewingContext) -> None:
    """Keep a measured context in the scene, in place of any with the same name."""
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


class FOOTSLIP_OT_load_context(FootslipOperator):
    """Add the thresholds that your own study measured, from its results.json or its set's folder"""

    bl_idname = "footslip.load_context"
    bl_label = "Load Thresholds"

    filepath: props.StringProperty(subtype="FILE_PATH", options=HIDDEN)
    filter_glob: props.StringProperty(default="*.json", options=HIDDEN)

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        if context.scene.library:
            return "The scene is linked from another file, so it cannot store thresholds"
        return "Close the study's preview first" if context.scene == preview.find_scene() else None

    def invoke(self, context: Context, _: Event) -> set[str]:
        # Blender would fill in the .blend's name, and then no folder could be picked.
        return self.browse(context, self.properties.is_property_set("filepath"), "")

    def run(self, context: Context) -> str:
        scene, loaded = context.scene, read_contexts(chosen_path(self.filepath))
        study, keys, before = loaded[0].study, [c.key for c in loaded], measured(scene)
        for each in loaded:
            store(scene, each)
        if scene.footslip.viewing not in keys:
            scene.footslip.viewing = keys[0]
        for old in before:
            if old.study == study and old.key not in keys:
                remove(scene, old)
                self.warn([f'"{old.name}" is no longer among the results, and was removed'])
        updated = sum(old.key in keys for old in before)
        return f"{study}: {counted(len(keys) - updated, 'context')} added, {updated} updated"


class FOOTSLIP_OT_remove_context(FootslipOperator):
    """Remove these measured thresholds from the scene. The published ones always stay"""

    bl_idname = "footslip.remove_context"
    bl_label = "Remove Thresholds"

    name: props.StringProperty(description="If empty, the one under Viewed On", options=HIDDEN)

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return None if context.scene.footslip.contexts else "No measured thresholds are loaded"

    def run(self, context: Context) -> str:
        own, wanted = measured(context.scene), self.name or context.scene.footslip.viewing
        known = {each.key: each for each in own}
        if self.name:
            known |= {each.name: each for each in own}
        if wanted not in known:
            raise FootslipError(f'"{wanted}" is not one of the scene\'s measured contexts')
        remove(context.scene, known[wanted])
        return f'Removed "{known[wanted].name}"'
