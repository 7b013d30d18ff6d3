"""Make, open and save a study."""

from pathlib import Path

from bpy import props
from bpy.types import Context, Event, FileHandler

from ...files import check_output
from ...study.plan.plan import failed_entries
from ...study.run.batch import failure_lines
from ...study.spec.writer import presets, write_preset
from ...words import counted
from ..base import FootslipOperator, chosen_path
from ..properties import HIDDEN
from . import preview, preview_scene
from .operators import MOST_REPORTED
from .preview import open_studies
from .save import save_study

_SPELLED = {"mcdonnell": "McDonnell", "prazak": "Pražák", "lod": "LOD"}


def _title(preset: str) -> str:
    return " ".join(_SPELLED.get(word, word.title()) for word in preset.split("-"))


class _Path:
    filepath: props.StringProperty(subtype="FILE_PATH", options=HIDDEN)
    filter_glob: props.StringProperty(default="*.toml", options=HIDDEN)


class _Overwrite:
    check_existing: props.BoolProperty(default=True, options={"HIDDEN"})
    force: props.BoolProperty(description="Replace a file of this name", options=HIDDEN)


class StudyFileOperator(FootslipOperator, _Path):
    """Asks for a .toml, unless it has one."""

    bl_options = {"REGISTER"}
    _browsed = False

    def invoke(self, context: Context, _: Event) -> set[str]:
        if self.properties.is_property_set("filepath"):
            return self.execute(context)
        self._browsed = True
        self.filepath = "study.toml" if hasattr(self, "force") else ""
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def new_path(self) -> Path:
        """The file browser shows in red that a file will be replaced."""
        typed = chosen_path(self.filepath)
        path = typed if typed.suffix.lower() == ".toml" else typed.with_name(f"{typed.name}.toml")
        check_output(path, self.force or (self._browsed and path == typed))
        return path

    def open(self, context: Context, path: Path) -> str:
        other = not open_studies or open_studies[0].plan.study.path != path
        plan = preview.open_study(path)
        if other:
            context.window_manager.footslip_set = ""
        self.warn([*plan.notes, *failure_lines(failed_entries(plan.entries))[:MOST_REPORTED]])
        return f"{path}: {counted(len(plan.entries), 'clip')}"


class FOOTSLIP_OT_open_study(StudyFileOperator):
    """Read a study file, to preview and render its clips"""

    bl_idname = "footslip.open_study"
    bl_label = "Open Study"

    def run(self, context: Context) -> str:
        return self.open(context, chosen_path(self.filepath))


class FOOTSLIP_OT_new_study(StudyFileOperator, _Overwrite):
    """Write a commented study file from a preset, and open it"""

    bl_idname = "footslip.new_study"
    bl_label = "New Study"
    preset: props.EnumProperty(
        name="Preset",
        description="What to start from",
        items=[(name, _title(name), "") for name in sorted(presets(), key=lambda n: n != "quick")],
        default="quick",
    )

    def run(self, context: Context) -> str:
        write_preset(self.preset, path := self.new_path())
        return self.open(context, path)


class FOOTSLIP_OT_save_study(StudyFileOperator, _Overwrite):
    """Save the Inject, Shot and Render settings as a study, with the active armature's motion"""

    bl_idname = "footslip.save_study"
    bl_label = "Save as Study"
    clean: props.BoolProperty(
        name="Clean After Injecting",
        description="Also save the Clean panel's settings, so that the clips show its result",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return "Close the preview first" if context.scene == preview_scene.find() else None

    def run(self, context: Context) -> str:
        self.warn(save_study(context, path := self.new_path(), self.clean))
        return self.open(context, path)


class FOOTSLIP_FH_study(FileHandler):
    bl_label = "Footslip Study"
    bl_import_operator = FOOTSLIP_OT_open_study.bl_idname
    bl_file_extensions = ".toml"

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return bool(context.area) and context.area.type == "VIEW_3D"
