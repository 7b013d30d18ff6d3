"""Load and remove measured viewing contexts."""

from bpy import props
from bpy.types import Context, Event

from ...errors import FootslipError
from ...slip.measure.user_thresholds import read_contexts
from ...words import counted
from ..base import FootslipOperator, chosen_path
from ..properties import HIDDEN, declare
from ..study import preview_scene
from . import contexts


class FOOTSLIP_OT_load_context(FootslipOperator):
    """Add the thresholds that your own study measured, from its results.json or its set's folder"""

    bl_idname = "footslip.load_context"
    bl_label = "Load Thresholds"

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        if context.scene.library:
            return "The scene is linked, so it cannot keep them"
        return "Close the preview first" if context.scene == preview_scene.find() else None

    def invoke(self, context: Context, _: Event) -> set[str]:
        if self.properties.is_property_set("filepath"):
            return self.execute(context)
        self.filepath = ""  # or the .blend's name is filled in, and no folder can be picked
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> str:
        scene, loaded = context.scene, read_contexts(chosen_path(self.filepath))
        study, keys, before = loaded[0].study, [c.key for c in loaded], contexts.measured(scene)
        for each in loaded:
            contexts.store(scene, each)
        if scene.footslip.viewing not in keys:
            scene.footslip.viewing = keys[0]
        for old in before:
            if old.study == study and old.key not in keys:
                contexts.remove(scene, old)
                self.warn([f'"{old.name}" is no longer among the results, and was removed'])
        updated = sum(old.key in keys for old in before)
        return f"{study}: {counted(len(keys) - updated, 'context')} added, {updated} updated"


class FOOTSLIP_OT_remove_context(FootslipOperator):
    """Remove a measured viewing context from this scene. The published ones stay"""

    bl_idname = "footslip.remove_context"
    bl_label = "Remove Thresholds"

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return None if context.scene.footslip.contexts else "No measured context is loaded"

    def run(self, context: Context) -> str:
        own, wanted = contexts.measured(context.scene), self.name or context.scene.footslip.viewing
        known = {each.key: each for each in own}
        if self.name:
            known |= {each.name: each for each in own}
        if wanted not in known:
            raise FootslipError(f'"{wanted}" is not one of the scene\'s measured contexts')
        contexts.remove(context.scene, known[wanted])
        return f'Removed "{known[wanted].name}"'


declare(
    FOOTSLIP_OT_load_context,
    filepath=props.StringProperty(subtype="FILE_PATH", options=HIDDEN),
    filter_glob=props.StringProperty(default="*.json", options=HIDDEN),
)
declare(
    FOOTSLIP_OT_remove_context,
    name=props.StringProperty(description="Its name. Empty takes the chosen one", options=HIDDEN),
)

CLASSES = (FOOTSLIP_OT_load_context, FOOTSLIP_OT_remove_context)
