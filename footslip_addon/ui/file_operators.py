"""Import, export and the generated motions."""

from pathlib import Path

from bpy import props
from bpy.types import Context, Event, FileHandler, Menu, OperatorFileListElement
from bpy_extras import io_utils

from ..errors import FootslipError, errors_in
from ..formats.capture import Capture
from ..formats.load import generated_capture, load_capture
from ..formats.settings import ImportSettings
from ..motion.generate.hop import HopSettings, generate_hop
from ..motion.generate.walk import WalkSettings, generate_walk
from ..notes import with_notes
from ..scene.rig.import_export import export_bvh, import_capture
from ..scene.rig.keyed import FIRST_FRAME
from .base import FootslipOperator, RigOperator, active_armature, chosen_path, set_legs
from .properties import HIDDEN, with_settings
from .slip import preview


def _add_capture(context: Context, capture: Capture, name: str, settings: ImportSettings) -> str:
    obj, notes = import_capture(context, capture, name)
    obj.footslip.source = capture.summary()
    set_legs(obj, settings)
    if settings.first_frame >= 0:
        obj.animation_data.action[FIRST_FRAME] = settings.first_frame
    return with_notes(f"{name}: {capture.summary()}.", [*capture.notes, *notes])


@with_settings(ImportSettings)
class FOOTSLIP_OT_import_bvh(FootslipOperator):
    """Import motion capture at its true size and speed, with Z up"""

    bl_idname = "footslip.import_bvh"
    bl_label = "Import BVH"

    filepath: props.StringProperty(subtype="FILE_PATH", options=HIDDEN)
    directory: props.StringProperty(subtype="DIR_PATH", options=HIDDEN)
    files: props.CollectionProperty(type=OperatorFileListElement, options=HIDDEN)
    filter_glob: props.StringProperty(default="*.bvh", options=HIDDEN)

    def invoke(self, context: Context, _: Event) -> set[str]:
        return self.browse(context, bool(self.filepath or self.files))  # set by a drop

    def run(self, context: Context) -> str:
        settings = ImportSettings.from_attributes(self)
        paths = [str(Path(self.directory, file.name)) for file in self.files if file.name]
        captures, errors = {}, []
        for path in map(chosen_path, paths or [self.filepath]):
            try:
                captures[path] = load_capture(path, settings)
            except FootslipError as error:
                errors.append(str(error))
        if not captures:
            raise FootslipError("\n".join(errors))
        self.warn(errors)
        return "\n".join(_add_capture(context, c, p.stem, settings) for p, c in captures.items())


@with_settings(WalkSettings)
class FOOTSLIP_OT_load_sample(FootslipOperator):
    """Add a generated walk that has no slip"""

    bl_idname = "footslip.load_sample"
    bl_label = "Load Sample"

    def run(self, context: Context) -> str:
        capture = generated_capture(generate_walk(WalkSettings.from_attributes(self)), "Walk")
        return _add_capture(context, capture, "Walk", ImportSettings())


@with_settings(HopSettings)
class FOOTSLIP_OT_load_hop(FootslipOperator):
    """Add a generated hop on one foot, for showing how cloth moves"""

    bl_idname = "footslip.load_hop"
    bl_label = "Load Hop"

    def run(self, context: Context) -> str:
        capture = generated_capture(generate_hop(HopSettings.from_attributes(self)), "Hop")
        return _add_capture(context, capture, "Hop", ImportSettings())


class FOOTSLIP_OT_export_bvh(RigOperator, io_utils.ExportHelper):
    """Save the active armature's action as BVH. An imported one keeps its joints and units"""

    bl_idname = "footslip.export_bvh"
    bl_label = "Export BVH"
    bl_options = {"REGISTER"}
    filename_ext = ".bvh"

    filter_glob: props.StringProperty(default="*.bvh", options=HIDDEN)

    def run(self, context: Context) -> str:
        obj, path = active_armature(context), chosen_path(self.filepath)
        assert obj
        if preview.is_showing(obj):
            self.warn(["The exported file includes the slip that Inject is previewing."])
        context.view_layer.update()
        with errors_in(obj.name):
            self.warn(export_bvh(obj, context.scene, path))
        return f"Exported {path}"


class FOOTSLIP_FH_bvh(FileHandler):
    bl_label = "BVH with Footslip"
    bl_import_operator = FOOTSLIP_OT_import_bvh.bl_idname
    bl_file_extensions = ".bvh"

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return bool(context.area) and context.area.type in ("VIEW_3D", "OUTLINER")


def import_entry(menu: Menu, _: Context) -> None:
    menu.layout.operator(FOOTSLIP_OT_import_bvh.bl_idname, text="BVH with Footslip (.bvh)")


def export_entry(menu: Menu, _: Context) -> None:
    menu.layout.operator(FOOTSLIP_OT_export_bvh.bl_idname, text="BVH with Footslip (.bvh)")
