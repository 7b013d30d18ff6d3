"""Where a command's motion goes: one file, or a folder that mirrors the inputs."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import FootslipError, errors_in
from ...files import check_output, identity, is_same, reachable
from ...formats.catalogue import SUFFIXES, format_of, is_motion_file
from ...formats.load import Captures
from ..inputs import OUTPUT_MARK, Inputs

LONGEST_NAME = 60  # characters of a clip's name that go in a file's


@dataclass(frozen=True)
class Outputs:
    paths: dict[Path, Path]  # by input
    named: bool  # whether the user named the file itself, and not its folder
    force: bool
    protected: dict[object, Path]  # every input, by its identity
    mark: Path | None = None  # to be made in the folder, so that the next run does not search it

    def check(self, path: Path) -> None:
        source = self.protected.get(identity(reachable(path)))
        check_output(path, self.force, [source] if source else [])

    def for_clips(self, file: Path, captures: Captures, own_form: bool = True) -> dict[int, Path]:
        """By clip, and free to be written. Clips that one file cannot hold get a folder.

        `own_form` says that the output is a copy of the input where its suffix allows that.
        """
        path, chosen = self.paths[file], captures.chosen
        paths = dict.fromkeys(chosen, path)
        suffix = path.suffix.lower()
        holds_all = format_of(path).scene or (own_form and captures.file.writes(suffix))
        if len(chosen) > 1 and not holds_all:
            if self.named:
                raise FootslipError(
                    f"it has {len(chosen)} clips, and {path.name} can hold one; choose one with "
                    f"--clip, or give a folder and --format {suffix[1:]} for a file of each"
                )
            stems = {k: _file_stem(captures.names[k]) for k in chosen}
            counts = Counter(stem.casefold() for stem in stems.values())
            for k, stem in stems.items():
                unique = stem if counts[stem.casefold()] == 1 else f"{stem}~{k}"
                paths[k] = path.with_name(path.stem) / f"{unique}{suffix}"
            if taken := set(paths.values()).intersection(self.paths.values()):
                raise FootslipError(f"one of its clips and another input both go to {min(taken)}")
        for each in dict.fromkeys(paths.values()):
            self.check(each)
        if self.mark:
            with errors_in(self.mark.parent):
                self.mark.parent.mkdir(parents=True, exist_ok=True)
                self.mark.touch()
        return paths


def _file_stem(name: str) -> str:
    """A clip's name, as one that every system takes for a plain file."""
    stem = re.sub(r"[^\w\- ]+", "_", name)[:LONGEST_NAME].strip() or "_"
    return f"_{stem}" if re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", stem, re.I) else stem


def names_a_file(output: Path) -> bool:
    return bool(output.suffix) and not output.is_dir()


def plan_outputs(
    inputs: Inputs,
    output: Path,
    kind: str | None,
    force: bool,
    others: Sequence[Path] = (),
    joined: bool = False,
) -> Outputs:
    """One file may name its output. Otherwise that is a folder, and names and sub-folders stay.

    `kind` is a suffix without its dot. Without one, each file in a folder keeps its own.
    Inputs that can be `joined` may all go to one named file.
    """
    names = inputs.names
    protected: dict[object, Path] = {identity(file): file for file in [*names, *others]}
    if names_a_file(output):
        cause = ""
        if not is_motion_file(output):
            cause = f"the output must be a folder, or end in one of {SUFFIXES}"
        elif (len(names) > 1 or inputs.folders) and not joined:
            cause = "a folder or several inputs need a folder as their output"
        elif kind and output.suffix.lower() != f".{kind}":
            cause = f"the output's name must end in .{kind}, as format says"
        if cause:
            raise FootslipError(cause, file=str(output))
        return Outputs(dict.fromkeys(names, output), True, force, protected)
    if kind:
        names = {file: name.with_suffix(f".{kind}") for file, name in names.items()}
    for name, count in Counter(str(name).casefold() for name in names.values()).items():
        if count > 1:
            raise FootslipError(f"{count} inputs are named {name}, and would overwrite each other")
    place = Path(os.path.realpath(output))
    searched = any(_is_within(place, folder) for folder in inputs.folders)
    # Unmarked, its files may be originals, and a second run would clean them one folder deeper.
    if searched and any(_is_within(folder, place) for folder in {file.parent for file in names}):
        cause = "this folder holds inputs, and inputs are never overwritten; choose another"
        raise FootslipError(cause, file=str(output))
    paths = {file: output / name for file, name in names.items()}
    return Outputs(paths, False, force, protected, place / OUTPUT_MARK if searched else None)


def _is_within(path: Path, folder: Path) -> bool:
    place = Path(os.path.realpath(path))
    return any(is_same(each, folder) for each in (place, *place.parents))
