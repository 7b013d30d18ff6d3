"""From one scene format to another, through the background Blender."""

import tempfile
from pathlib import Path

from ...errors import FootslipError
from ...notes import Note
from ..catalogue import GLTF
from ..settings import ImportSettings
from . import session
from .exchange import notes_from_json


def convert_scene(source: Path, path: Path, folder: Path | None = None) -> tuple[Note, ...]:
    """Write `source` in the format of `path`. Returns notes on what could not be kept.

    If `source` is a draft, `folder` is that of the real file, where its textures are.
    """
    suffix, notes = path.suffix.lower(), tuple[Note, ...]()
    if suffix == ".vrm":
        raise FootslipError(
            "only a VRM can be written as .vrm, which describes an avatar; use .glb"
        )
    if suffix == ".gltf":
        with tempfile.TemporaryDirectory() as scratch:
            notes = convert_scene(source, draft := Path(scratch, f"{path.stem}.glb"), folder)
            return notes + tuple(GLTF.module.open_file(draft, ImportSettings()).write([], path))
    if source.suffix.lower() == ".vrm":
        notes = (Note("avatar_lost"),)
    places = {
        "source": session.full_name(source),
        "folder": str((folder or source.parent).resolve()),
    }
    with session.output(path) as target:
        return notes + notes_from_json(session.ask("convert", target=target, **places)["notes"])
