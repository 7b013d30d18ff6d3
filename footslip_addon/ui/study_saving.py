"""The sidebar's settings and the active armature's motion, saved as a study."""

from itertools import count
from pathlib import Path
from typing import Any

from bpy.types import Context, Object

from ..errors import FootslipError, about
from ..feet.legs import LegSettings
from ..files import atomic
from ..render.settings import RenderSettings
from ..scene import compat
from ..scene.bvh_io import export_bvh
from ..scene.origin import load_origin
from ..scene.rig import FIRST_FRAME
from ..study.settings import GENERATED, SECTIONS, Value, shot_of
from ..study.writer import study_text
from . import preview
from .base import active_armature, why_no_rig

# Written though they are at their defaults, since they are what people change first.
_ALWAYS = ("character", "stage", "camera", "engine", "size", "fps", "seconds")


def save_study(context: Context, path: Path, clean: bool) -> None:
    state = context.scene.footslip
    values: dict[str, Value] = {}
    for section in ("inject", *["clean"] * clean, "character", "stage", "camera", "render"):
        values |= _values(section, getattr(state, section))
    values["render.engine"] = RenderSettings.taken_from(state.render).chosen_engine()[0]
    shot_of(values)  # refuses what a study cannot have, such as an odd width
    obj, motion = active_armature(context), {"motion.file": GENERATED}
    if obj and (reason := why_no_rig(context)):
        raise FootslipError(f"{obj.name} cannot be saved with the study: {reason}")
    if obj:
        motion = _save_motion(context, obj, path)
    with atomic(path) as draft:
        draft.write_text(study_text(path.stem, motion | values), encoding="utf-8")


def _values(section: str, group: Any) -> dict[str, Value]:
    options = SECTIONS[section].options()
    own = {name: getattr(group, name) for name in options if name in type(group).__annotations__}
    # Blender keeps single precision, in which 0.85 is 0.8500000238.
    own = {name: float(f"{v:.6g}") if isinstance(v, float) else v for name, v in own.items()}
    kept = (name for name in own if own[name] != options[name].default or name in _ALWAYS)
    return {f"{section}.{name}": own[name] for name in kept}


def _save_motion(context: Context, obj: Object, study: Path) -> dict[str, Any]:
    """Beside the study, without the injection that is being previewed, and over no other file."""
    previewing = preview.is_showing(obj)
    if previewing:
        preview.discard(obj)
    try:
        context.view_layer.update()
        with about(obj.name):
            export_bvh(obj, context.scene, file := _free_name(study))
        action = compat.action_of(obj)
        first = action.get(FIRST_FRAME) if action else None
    finally:
        if previewing:
            preview.refresh(context)
    values: dict[str, Any] = {"file": file.name} | LegSettings.taken_from(obj.footslip).changed()
    if origin := load_origin(obj.data):
        space = origin.space
        values |= {"units": repr(space.metres_per_unit), "up": space.up, "floor": repr(space.floor)}
    else:
        values |= {"units": "cm", "up": "Y"}  # as a new file is written
    if first is not None:
        values["first_frame"] = first
    return {f"motion.{name}": value for name, value in values.items()}


def _free_name(study: Path) -> Path:
    names = (f"{study.stem}{f'-{number}' * (number > 1)}.bvh" for number in count(1))
    return next(file for file in map(study.with_name, names) if not file.exists())
