"""Bring what a worker made in a copy of the user's scene back into the open file."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID

from ...scene import compat

ORIGINAL = "footslip_original"  # on a block that the user's file has already: its name there


def _blocks() -> list[ID]:
    return [block for block in bpy.data.user_map() if not block.library and block.id_type != "KEY"]


class BlendExport:
    """The worker's side. Make it as soon as the copy is open, to note which blocks it had."""

    def __init__(self) -> None:
        self._originals = {block.session_uid: block.name for block in _blocks()}

    def write(self, file: Path, blocks: set[ID]) -> None:
        for block in (block for block in _blocks() if block.session_uid in self._originals):
            block[ORIGINAL] = self._originals[block.session_uid]
        compat.write_library(file, blocks)


def append(file: Path, kind: str) -> list[Any]:
    """Append the file's new blocks of this kind. They use the user's own materials and images."""
    own = {(block.id_type, block.name): block for block in _blocks()}
    with bpy.data.libraries.load(str(file)) as (stored, wanted):
        setattr(wanted, kind, getattr(stored, kind))
    known = {block.session_uid for block in own.values()}
    copies = [b for b in _blocks() if b.session_uid not in known and ORIGINAL in b]
    made = [block for block in getattr(wanted, kind) if ORIGINAL not in block]
    twins = {copy: twin for copy in copies if (twin := own.get((copy.id_type, copy[ORIGINAL])))}
    for copy in copies:
        del copy[ORIGINAL]
    for copy, twin in twins.items():
        copy.user_remap(twin)
    paths = {each: Path(bpy.path.abspath(each.filepath)) for each in bpy.data.libraries}
    scratch = [each for each, path in paths.items() if path.parent.name == file.parent.name]
    bpy.data.batch_remove([*twins, *scratch])
    return made
