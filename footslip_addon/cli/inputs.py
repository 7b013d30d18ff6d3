"""The files that a command line names, one by one or as folders."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..errors import FootslipError
from ..formats.capture import Capture, clip_label
from ..formats.catalogue import BLEND, SUFFIXES, format_of, is_motion_file
from ..formats.load import Captures
from ..formats.motion_file import NoMotionError
from ..jobs.parallel import parallel_map
from . import console

OnError = Callable[[FootslipError], None]
Made = TypeVar("Made")


@dataclass(frozen=True)
class Inputs:
    names: dict[Path, Path]  # each file's path within the folder that was named, or its name
    folders: list[Path] = field(default_factory=list)
    errors: list[FootslipError] = field(default_factory=list)  # empty or unreadable folders
    found: set[Path] = field(default_factory=set)  # by a search, and so perhaps not motion

    def without_found(self, other: Path) -> "Inputs":
        """Less a file that has another use, if only a search found it."""
        own = {file for file in self.found if os.path.realpath(file) == os.path.realpath(other)}
        if own and len(own) == len(self.names):
            raise FootslipError(
                f"the only motion file there is {other.name}", file=str(self.folders[0])
            )
        return replace(self, names={f: name for f, name in self.names.items() if f not in own})

    def for_each(self, work: Callable[[Path], int], on_error: OnError | None = None) -> int:
        """Do every file though some are bad, and return the worst status."""
        for refusal in self.errors:
            _failed(refusal, on_error)
        status = passed = 0
        for file in self.names:
            try:
                status = max(status, work(file))
            except FootslipError as error:
                error.file = error.file or str(file)
                if isinstance(error, NoMotionError) and file in self.found:
                    console.remark(f"{file}: passed over, since {error.cause}")
                    passed += 1
                else:
                    status = _failed(error, on_error)
        if passed and passed == len(self.names):
            return _failed(FootslipError("none of the files holds motion"), on_error)
        return console.BAD_INPUT if self.errors else status


def for_each_clip(
    captures: Captures, work: Callable[[Capture], int], on_error: OnError | None = None
) -> int:
    """Do every chosen clip though some are bad, and return the worst status."""
    captures.check()
    status = 0
    for index in captures.chosen:
        done = _attempt(captures, work, index)
        status = max(status, _failed(done, on_error) if isinstance(done, FootslipError) else done)
    return status


def clip_results(
    captures: Captures, work: Callable[[Capture], Made]
) -> tuple[dict[int, Made], int]:
    """What `work` makes of each chosen clip that is not bad, on every core, and the status."""
    captures.check()
    # A .blend is read through one Blender, which the cores cannot share.
    each = map if format_of(captures.file.path) is BLEND else parallel_map
    attempts = each(partial(_attempt, captures, work), captures.chosen)
    results, status = {}, 0
    for done, index in zip(attempts, captures.chosen, strict=True):
        if isinstance(done, FootslipError):
            status = _failed(done, None)
        else:
            results[index] = done
    return results, status


def _attempt(
    captures: Captures, work: Callable[[Capture], Made], index: int
) -> Made | FootslipError:
    try:
        return work(captures.capture(index))
    except NoMotionError:
        raise
    except FootslipError as error:
        own = error.file in (None, str(captures.file.path))
        file = clip_label(captures.file.path, captures.names[index]) if own else error.file
        return FootslipError(error.cause, error.line, file)


def _failed(error: FootslipError, on_error: OnError | None) -> int:
    console.complain(error)
    if on_error:
        on_error(error)
    return console.BAD_INPUT


def gather(paths: list[Path]) -> Inputs:
    inputs = Inputs({})
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name too long
            inputs.names.setdefault(path, Path(path.name))
            continue
        files, errors = _search(path)
        inputs.folders.append(path)
        inputs.errors.extend(errors)
        inputs.found.update(set(files).difference(paths))
        for file in files:
            inputs.names.setdefault(file, file.relative_to(path))
    if not inputs.names and len(inputs.errors) == 1:
        raise inputs.errors[0]
    return inputs


def _search(folder: Path) -> tuple[list[Path], list[FootslipError]]:
    """Hidden names are passed over: macOS leaves a `._walk.bvh` beside `walk.bvh`."""
    files: list[Path] = []
    refusals: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=refusals.append):
        folders[:] = [name for name in folders if not name.startswith(".")]
        shown = (name for name in names if not name.startswith("."))
        files += [Path(parent, name) for name in shown if is_motion_file(name)]
    errors = [FootslipError(e.strerror or str(e), file=str(e.filename)) for e in refusals]
    if not files and not errors:
        errors.append(
            FootslipError(f"the folder has no motion files ({SUFFIXES})", file=str(folder))
        )
    return sorted(files, key=lambda file: ([part.casefold() for part in file.parts], file)), errors
