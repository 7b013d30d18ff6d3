"""Make or open a study, or save the sidebar's settings and the active armature's motion as one."""

import glob
import re
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from bpy import props
from bpy.types import Context, Event, FileHandler, Object, Scene

from ...errors import FootslipError, errors_in
from ...files import atomic
from ...render.engine_choice import choose_engine
from ...scene import keys
from ...scene.character.save_character import is_as_written, own_meshes, write_character
from ...scene.rig.import_export import export_bvh
from ...scene.rig.motion_sources import is_plain
from ...slip.contacts.legs import LegSettings
from ...study.plan.given_contacts import contacts_text
from ...study.plan.plan import failed_entries
from ...study.run.batch import failure_lines
from ...study.run.folder import MANIFEST
from ...study.spec.compare.listing import files_of
from ...study.spec.compare.section import COMPARE, Method
from ...study.spec.compare.template import way_to, write_comparison
from ...study.spec.defaults import injects
from ...study.spec.settings import GENERATED, SECTIONS, Value
from ...study.spec.shots import shot_of
from ...study.spec.writer import presets, study_text, write_preset
from ...words import counted
from ..base import (
    FootslipOperator,
    Overwrite,
    TomlPath,
    active_armature,
    chosen_path,
    read_rig,
    why_no_rig,
)
from ..slip import preview as inject_preview
from ..slip import user_contacts
from ..stimuli.operators import chosen_stage
from . import preview
from .operators import MOST_REPORTED
from .preview import open_studies

_CHARACTER = "-character.blend"
_SPELLED = {"mcdonnell": "McDonnell", "prazak": "Pražák", "lod": "LOD"}

# Written though they are at their defaults, since they are what people change first.
_ALWAYS = ("character", "stage", "camera", "engine", "size", "fps", "seconds", "quick")


def _title(preset: str) -> str:
    return " ".join(_SPELLED.get(word, word.title()) for word in preset.split("-"))


class StudyFileOperator(FootslipOperator, TomlPath):
    """Asks for a .toml, unless it has one."""

    bl_options = {"REGISTER"}

    def invoke(self, context: Context, _: Event) -> set[str]:
        name = "study.toml" if hasattr(self, "force") else ""
        return self.browse(context, self.properties.is_property_set("filepath"), name)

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


class FOOTSLIP_OT_new_study(StudyFileOperator, Overwrite):
    """Write a commented study file from a preset, and open it"""

    bl_idname = "footslip.new_study"
    bl_label = "New Study"
    preset: props.EnumProperty(
        name="Preset",
        description="What to start from",
        items=[
            *((name, _title(name), "") for name in sorted(presets(), key=lambda n: n != "quick")),
            (COMPARE, "Compare Methods", "Save it beside one folder of clips for each method"),
        ],
        default="quick",
    )

    def run(self, context: Context) -> str:
        path = self.new_path()
        if self.preset == COMPARE:
            write_comparison(_methods_in(path.parent), path)
        else:
            write_preset(self.preset, path)
        return self.open(context, path)


def _methods_in(home: Path) -> list[Path]:
    """Its folders of motion or of videos. A rendered set is not one."""
    with errors_in(home):
        inner = (each for each in sorted(home.glob("[!.]*")) if not (each / MANIFEST).exists())
        if len(found := [each for each in inner if files_of(Method("", each, "*", {}))]) < 2:
            raise FootslipError(
                f"it has {counted(len(found), 'folder')} of motion or videos; save the study "
                "beside two or more, one for each method"
            )
    return found


class FOOTSLIP_OT_save_study(StudyFileOperator, Overwrite):
    """Save the Inject, Shot and Render settings as a study, with the active character"""

    bl_idname = "footslip.save_study"
    bl_label = "Save as Study"
    clean: props.BoolProperty(
        name="Clean After Injecting",
        description="Also save the Clean panel's settings, so that the clips show its result",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return "Close the preview first" if context.scene == preview.find_scene() else None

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


def save_study(context: Context, path: Path, clean: bool) -> list[str]:
    """Write the study file, its motion and any meshes. Returns notes on what it cannot hold."""
    state = context.scene.footslip
    values: dict[str, Value] = {}
    for section in ("inject", "clean", "character", "stage", "camera", "render"):
        if clean or section != "clean":
            values |= _values(section, getattr(state, section))
    values["render.engine"] = choose_engine(state.render.engine)[0]
    if state.stage_file:
        values["stage.stage"] = way_to(chosen_stage(state.stage_file), path.parent)
    shot_of(values)  # refuses what a study cannot have, such as an odd width
    obj, motion = active_armature(context), {"motion.file": GENERATED}
    if obj or any(each.type == "ARMATURE" for each in context.scene.objects):
        if reason := why_no_rig(context):
            raise FootslipError(f"the study needs a motion. {reason}")
        motion, played = _save_motion(context, obj, path)
        lengths = filter(None, [float(values["render.seconds"]), played])
        values["render.seconds"] = min(lengths, default=0.0)
        if meshes := own_meshes(obj, context.scene):
            values["character.character"] = _save_character(obj, meshes, context.scene, path).name
            values.pop("character.colour", None)
    with atomic(path) as draft:
        draft.write_text(study_text(path.stem, motion | values), encoding="utf-8")
    notes = _left_out(obj, clean) if obj else []
    if obj and injects(values) and not values.get("inject.clean_first"):
        notes.append(f"The study removes {obj.name}'s own slip first; see inject.clean_first.")
    return notes


def _left_out(obj: Object, clean: bool) -> list[str]:
    strengths = user_contacts.ranges(obj) or user_contacts.foot_strengths(obj)
    kept = {
        "strengths by foot or range": clean and strengths,
        "ground mesh": clean and obj.footslip.ground_mesh,
    }
    return [f"The study does not have {obj.name}'s {name}." for name in kept if kept[name]]


def _values(section: str, group: Any) -> dict[str, Value]:
    options = SECTIONS[section].options()
    own = {name: getattr(group, name) for name in options if name in type(group).__annotations__}
    # Blender keeps single precision, in which 0.85 is 0.8500000238.
    own = {name: float(f"{v:.6g}") if isinstance(v, float) else v for name, v in own.items()}
    kept = (name for name in own if own[name] != options[name].default or name in _ALWAYS)
    return {f"{section}.{name}": own[name] for name in kept}


def _save_motion(context: Context, obj: Object, study: Path) -> tuple[dict[str, Any], float]:
    """Export the motion beside the study, without the injection that is being previewed.

    Returns its keys, and the seconds that the scene plays of it, or 0 if it plays to the end.
    """
    previewing = inject_preview.is_showing(obj)
    if previewing:
        inject_preview.discard(obj)
    try:
        rig, gait = read_rig(context, in_world=True)
        with errors_in(obj.name):
            file = _saved_beside(study, ".bvh", partial(export_bvh, obj, context.scene))
        frames = rig.frames_of(gait)
    finally:
        if previewing:
            inject_preview.refresh(context)

    values: dict[str, Any] = {"file": file.name, "first_frame": len(rig.frames) - len(frames)}
    if gait.spans is not None:
        values["contacts"] = contacts_text(gait, values["first_frame"])
    legs = LegSettings.from_attributes(obj.footslip).changed()
    if rig.origin:
        space, scale = rig.origin.space, rig.scale if is_plain(obj) else 1.0
        units, floor = (f"{value * scale:.6g}" for value in (space.metres_per_unit, space.floor))
        values |= legs | {"units": units, "up": space.up, "floor": floor}
    else:  # as a new file is written, which has no spaces in its names
        values |= {name: re.sub(r"(?<=[^\s,;])\s+(?=[^\s,;])", "_", v) for name, v in legs.items()}
        values |= {"units": "cm", "up": "Y"}
    start, end = np.clip(keys.playback_range(context.scene), frames[0], frames[-1])
    fps = keys.scene_fps(context.scene)
    if end > start > frames[0]:
        values["start"] = round(float(start - frames[0]) / fps, 6)
    played = round(float(end - start) / fps, 6) if start < end <= frames[-1] - 1 else 0
    return {f"motion.{name}": value for name, value in values.items()}, played


def _save_character(obj: Object, meshes: list[Object], scene: Scene, study: Path) -> Path:
    """Blender never writes the same bytes twice, so the study's earlier copy is replaced."""
    write = partial(write_character, obj, meshes, scene)
    with errors_in(obj.name):
        if not (file := _earlier_character(study)):
            return _saved_beside(study, _CHARACTER, write)
        with atomic(file) as draft:
            write(draft)
    return file


def _earlier_character(study: Path) -> Path | None:
    """One that was saved for this study, unless it was edited since or another study names it."""
    texts = {each: each.read_bytes() for each in study.parent.glob("*.toml") if each.is_file()}
    for file in study.parent.glob(f"{glob.escape(study.stem)}*{_CHARACTER}"):
        users = [each for each, text in texts.items() if file.name.encode() in text]
        if users == [study] and is_as_written(file):
            return file
    return None


def _saved_beside(study: Path, ending: str, write: Callable[[Path], object]) -> Path:
    """Write a file under a free name, or find one that has the same contents already."""
    with tempfile.TemporaryDirectory() as folder:
        write(draft := Path(folder, f"draft{ending}"))
        data = draft.read_bytes()
    stems = (f"{study.stem}-{number}" if number > 1 else study.stem for number in count(1))
    files = (study.with_name(f"{stem}{ending}") for stem in stems)
    with errors_in(study):
        file = next(each for each in files if not each.exists() or each.read_bytes() == data)
    if not file.exists():
        with atomic(file) as draft:
            draft.write_bytes(data)
    return file
