"""From one scene format to another, through the background Blender."""

import tempfile
from pathlib import Path

from ...errors import FootslipError
from ...notes import Note
from ..catalogue import FBX, GLTF, format_of
from ..fbx.importable import make_importable
from ..save import Warn
from ..settings import ImportSettings
from . import session
from .exchange import notes_from_json


def convert_scene(draft: Path, path: Path, folder: Path, warn: Warn) -> tuple[Note, ...]:
    """Write a temporary file, which may be changed, in the format of `path`.

    Its textures are in `folder`. The notes on what cannot be kept go to `warn` before anything is
    at `path`, and are returned too.
    """
    suffix = path.suffix.lower()
    if suffix in (".vrm", ".vrma"):
        raise FootslipError(
            f"only a VRM can be written as {suffix}, which describes an avatar; use .glb"
        )
    if suffix == ".gltf":
        with tempfile.TemporaryDirectory() as scratch:
            try:
                notes = convert_scene(draft, glb := Path(scratch, f"{path.stem}.glb"), folder, warn)
            except FootslipError as error:
                raise FootslipError(error.cause, file=str(path)) from error
            return notes + tuple(GLTF.module.open_file(glb, ImportSettings()).write([], path))
    if format_of(draft) is FBX:
        make_importable(draft)
    notes = tuple([Note("avatar_lost")] if draft.suffix.lower() == ".vrm" else [])
    places = {"source": session.full_name(draft), "folder": str(folder.resolve())}
    with session.output(path) as target:
        notes += notes_from_json(session.ask("convert", target=target, **places)["notes"])
        warn(notes)
    return notes
