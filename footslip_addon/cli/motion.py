"""The commands that write motion: clean, inject, edit, walk and hop."""

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from ..edit.catalogue import EDITS, PERHAPS_TWO, TWO
from ..edit.result import EditInput, EditResult
from ..errors import FootslipError
from ..files import check_output
from ..formats.capture import Capture
from ..formats.catalogue import SUFFIXES, is_motion_file
from ..formats.load import load_capture
from ..formats.save import save_changes, save_clips
from ..formats.settings import ImportSettings
from ..motion.clip import Clip
from ..motion.generate.hop import HopSettings, generate_hop
from ..motion.generate.walk import WalkSettings, generate_walk
from ..slip.clean.cleanup import clean
from ..slip.clean.result import CleanResult
from ..slip.clean.settings import CleanInputs, CleanSettings
from ..slip.inject import InjectResult, InjectSettings, inject
from . import console
from .inputs import Inputs, gather

# Gives what was done, and every row of the new file.
Change = Callable[[Path, Capture], tuple[CleanResult | InjectResult | EditResult, Clip]]


def clean_files(args: Namespace) -> int:
    settings = CleanSettings.from_attributes(args)

    def change(_: Path, capture: Capture) -> tuple[CleanResult, Clip]:
        result = clean(capture.gait, settings, CleanInputs(capture.frame_numbers))
        return result, capture.clip.ending_with(result.clip)

    return _edit(args, gather(args.files), change)


def inject_file(args: Namespace) -> int:
    settings = InjectSettings.from_attributes(args)

    def change(_: Path, capture: Capture) -> tuple[InjectResult, Clip]:
        result = inject(capture.gait, settings)
        return result, capture.clip.ending_with(result.clip)

    return _edit(args, Inputs({file: Path(file.name) for file in args.files}), change)


def edit_files(args: Namespace) -> int:
    """An edit of one clip does each file alone. Any other makes one result of them all."""
    edit, settings = EDITS[args.edit], EDITS[args.edit].settings.from_attributes(args)
    inputs, reading, others = gather(args.files), ImportSettings.from_attributes(args), []
    if edit.clips[1] > 1 and not (edit.clips[0] == 1 and inputs.folders):
        files = list(inputs.names) if inputs.folders else args.files
        if inputs.errors:
            raise inputs.errors[0]
        if not edit.clips[0] <= len(files) <= edit.clips[1]:
            wanted = {TWO: "two files", PERHAPS_TWO: "one or two files, or a folder"}
            cause = f"{args.edit} takes {wanted.get(edit.clips, 'two or more files')}"
            raise FootslipError(f"{cause}, not {len(files)}")
        others = [(file, load_capture(file, reading)) for file in files[1:]]
        inputs = Inputs({files[0]: Path(files[0].name)})
    for file, capture in others:
        console.notes(file, capture.notes)

    def change(file: Path, capture: Capture) -> tuple[EditResult, Clip]:
        clips, rows = [(file, capture), *others], capture.frame_numbers
        sources = EditInput([c.gait for _, c in clips], [str(name) for name, _ in clips], rows)
        result = edit.run(sources, settings)
        return result, result.after_rest(capture.clip[: capture.first_frame])

    return _edit(args, inputs, change, [file for file, _ in others])


def walk(args: Namespace) -> int:
    return _write_new(generate_walk(WalkSettings.from_attributes(args)), args)


def hop(args: Namespace) -> int:
    return _write_new(generate_hop(HopSettings.from_attributes(args)), args)


def _write_new(clip: Clip, args: Namespace) -> int:
    check_output(args.output, args.force)
    save_clips({args.output.stem: clip}, args.output)
    console.result(f"{args.output}: {len(clip)} frames at {clip.fps:g} fps")
    return 0


def _edit(args: Namespace, inputs: Inputs, change: Change, others: Sequence[Path] = ()) -> int:
    reading, outputs = ImportSettings.from_attributes(args), _outputs(inputs, args.output)

    def one(file: Path) -> int:
        check_output(outputs[file], args.force, [*inputs.names, *others])
        capture = load_capture(file, reading)
        changed, rows = change(file, capture)
        written = save_changes(capture.file, [capture.changed_to(rows)], outputs[file])
        console.notes(file, capture.notes + changed.notes)
        console.result(" ".join([f"{outputs[file]}: {changed.summary()}.", *map(str, written)]))
        return 0

    return inputs.for_each(one)


def _outputs(inputs: Inputs, output: Path) -> dict[Path, Path]:
    """One file may name its output. Otherwise that is a folder, and names and sub-folders stay."""
    names = inputs.names
    if output.suffix and not output.is_dir():
        if not is_motion_file(output):
            raise FootslipError(f"the output must be a {SUFFIXES} or a folder", file=str(output))
        if len(names) > 1 or inputs.folders:
            cause = "a folder or several inputs need a folder as their output"
            raise FootslipError(cause, file=str(output))
        return dict.fromkeys(names, output)
    for name, count in Counter(str(name).casefold() for name in names.values()).items():
        if count > 1:
            raise FootslipError(f"{count} inputs are named {name}, and would overwrite each other")
    # A second run would otherwise clean the first run's results again, one folder deeper.
    place = Path(os.path.realpath(output))
    searched = any(place.is_relative_to(folder.resolve()) for folder in inputs.folders)
    if searched and any(file.parent.resolve().is_relative_to(place) for file in names):
        cause = "this folder holds inputs, and inputs are never overwritten; choose another"
        raise FootslipError(cause, file=str(output))
    return {file: output / name for file, name in names.items()}
