"""The files that a command line names, one by one or as folders."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..errors import FootslipError
from ..files import is_same
from ..formats.catalogue import SUFFIXES, is_motion_file

OUTPUT_MARK = ".made-by-footslip"  # a file in an output folder that lies within a searched one


class Inputs(NamedTuple):
    names: dict[Path, Path]  # each file's path within the folder that was named, or its name
    folders: list[Path]
    errors: list[FootslipError]  # empty or unreadable folders
    found: set[Path]  # by a search, and so perhaps not motion

    def without_found(self, other: Path) -> "Inputs":
        """Less a file that has another use, if only a search found it."""
        own = {file for file in self.found if is_same(file, other)}
        if own and len(own) == len(self.names):
            raise FootslipError(
                f"the only motion file there is {other.name}", file=str(self.folders[0])
            )
        return self._replace(names={f: name for f, name in self.names.items() if f not in own})


def named_files(files: Iterable[Path]) -> Inputs:
    return Inputs({file: Path(file.name) for file in files}, [], [], set())


def gather(paths: list[Path], output: Path | None = None) -> Inputs:
    """A search passes over the `output` folder, if an earlier run marked it as one."""
    marked = output if output and os.path.exists(output / OUTPUT_MARK) else None  # noqa: PTH110
    inputs = named_files([])
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name too long
            inputs.names.setdefault(path, Path(path.name))
            continue
        files, errors = _search(path, marked)
        inputs.folders.append(path)
        inputs.errors.extend(errors)
        inputs.found.update(set(files).difference(paths))
        for file in files:
            inputs.names.setdefault(file, file.relative_to(path))
    if not inputs.names and len(inputs.errors) == 1:
        raise inputs.errors[0]
    return inputs


def _search(folder: Path, skipped: Path | None) -> tuple[list[Path], list[FootslipError]]:
    """Hidden names are passed over: macOS leaves a `._walk.bvh` beside `walk.bvh`."""
    files: list[Path] = []
    refusals: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=refusals.append):
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and not (skipped and is_same(Path(parent, name), skipped))
        ]
        shown = (name for name in names if not name.startswith("."))
        files += [Path(parent, name) for name in shown if is_motion_file(name)]
    errors = [FootslipError(e.strerror or str(e), file=str(e.filename)) for e in refusals]
    if not files and not errors:
        errors.append(
            FootslipError(f"the folder has no motion files ({SUFFIXES})", file=str(folder))
        )
    return sorted(files, key=lambda file: ([part.casefold() for part in file.parts], file)), errors
