"""The one way to write a motion file. The suffix picks the format."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path

from ..errors import FootslipError, errors_in
from ..motion.clip import Clip
from ..notes import Note
from ..words import readable
from .catalogue import BLEND, FBX, FORMATS, SUFFIXES, format_of
from .motion_file import Change, MotionFile

Warn = Callable[[tuple[Note, ...]], None]


def _say_nothing(_: tuple[Note, ...]) -> None:
    pass


def save_changes(
    file: MotionFile,
    changes: Sequence[Change],
    path: Path,
    only: bool = False,
    warn: Warn = _say_nothing,
) -> tuple[Note, ...]:
    """Write the file with some clips changed or added. With `only`, the others are left out.

    In its own format all else is kept. Between scene formats, what Blender can carry is kept. Any
    other format gets the changed clips and their skeleton. Returns notes on what had to change.
    Those on what a conversion loses also go to `warn`, before the output is written.
    """
    suffix, own = path.suffix.lower(), format_of(file.path)
    fits = file.stores_rest_pose or not any(change.reposed for change in changes)
    with errors_in(path):
        if fits and file.writes(suffix):
            replaces = not own.scene and any(change.new for change in changes)
            if replaces and len(changes) > 1:
                raise FootslipError("a file of this format takes one new clip; write one for each")
            return file.write(changes, path, only or replaces)
        if fits and own.scene and format_of(path).scene:
            with tempfile.TemporaryDirectory() as folder:
                draft = Path(folder, file.path.name)
                notes = file.write(changes, draft, only)
                return notes + _through_blender(draft, path, file.path.parent, warn)
        if not own.scene and file.writes(suffix):
            raise FootslipError("an array cannot store another rest pose; write a .bvh or a .glb")
    clips: dict[str, Clip] = {}
    for change in changes:
        name = (
            change.new.name
            if change.new
            else file.clip_names[change.index] or readable(file.path.stem)
        )
        clips[f"{name} {change.index}" if name in clips else name] = file.exported(change.clip)
    lost = (Note("skeleton_only"),) if own.scene and format_of(path).scene else ()
    warn(lost)
    return lost + save_clips(clips, path)


def save_clips(clips: Mapping[str, Clip], path: Path) -> tuple[Note, ...]:
    """Write a new file, of clips that share a skeleton and are in metres with Z up."""
    with errors_in(path):
        if not (kind := FORMATS.get(path.suffix.lower())):
            raise FootslipError(f"the name must end in one of {SUFFIXES}")
        if kind not in (FBX, BLEND):
            return tuple(kind.module.create_file(clips, path))
        with tempfile.TemporaryDirectory() as folder:
            draft = Path(folder, f"{path.stem}.glb")
            return save_clips(clips, draft) + _through_blender(
                draft, path, draft.parent, _say_nothing
            )


def _through_blender(draft: Path, path: Path, folder: Path, warn: Warn) -> tuple[Note, ...]:
    convert = import_module(".blend.convert", __package__)
    return tuple(convert.convert_scene(draft, path, folder, warn))
