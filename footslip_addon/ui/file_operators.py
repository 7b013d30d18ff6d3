"""Export, and the generated motions."""

from bpy import props
from bpy.types import Context, Menu
from bpy_extras import io_utils

from ..errors import errors_in
from ..formats.load import generated_capture
from ..formats.settings import ImportSettings
from ..motion.generate.hop import HopSettings, generate_hop
from ..motion.generate.walk import WalkSettings, generate_walk
from ..scene.rig.import_export import export_bvh
from .base import FootslipOperator, RigOperator, active_armature, chosen_path
from .import_operator import add_captures
from .properties import HIDDEN, with_settings
from .slip import preview


@with_settings(WalkSettings)
class FOOTSLIP_OT_load_sample(FootslipOperator):
    """Add a generated walk that has no slip"""

    bl_idname = "footslip.load_sample"
    bl_label = "Load Sample"

    def run(self, context: Context) -> str:
        capture = generated_capture(generate_walk(WalkSettings.from_attributes(self)), "Walk")
        return add_captures(context, [capture], "Walk", ImportSettings())


@with_settings(HopSettings)
class FOOTSLIP_OT_load_hop(FootslipOperator):
    """Add a generated hop on one foot, for showing how cloth moves"""

    bl_idname = "footslip.load_hop"
    bl_label = "Load Hop"

    def run(self, context: Context) -> str:
        capture = generated_capture(generate_hop(HopSettings.from_attributes(self)), "Hop")
        return add_captures(context, [capture], "Hop", ImportSettings())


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


def export_entry(menu: Menu, _: Context) -> None:
    menu.layout.operator(FOOTSLIP_OT_export_bvh.bl_idname, text="BVH with Footslip (.bvh)")
