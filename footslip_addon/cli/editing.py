"""The commands that write BVH: clean, inject, walk and hop."""

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..errors import FootslipError
from ..feet.capture import Capture, ImportSettings, open_capture
from ..feet.clean_settings import CleanSettings, Guides
from ..feet.cleanup import Cleaned, clean
from ..feet.inject import Injected, InjectSettings, inject
from ..files import check_output
from ..motion.bvh_clip import new_bvh
from ..motion.bvh_file import write_bvh
from ..motion.clip import Clip
from ..motion.hop import HopSettings, generate_hop
from ..motion.walk import WalkSettings, generate_walk
from . import console
from .inputs import Inputs, gather


def clean_files(args: Namespace) -> int:
    settings = CleanSettings.taken_from(args)

    def change(capture: Capture) -> Cleaned:
        rows = np.arange(capture.first_frame, len(capture.clip))
        return clean(capture.gait, settings, Guides(rows))

    return _edit(args, gather(args.files), change)


def inject_file(args: Namespace) -> int:
    settings = InjectSettings.taken_from(args)
    inputs = Inputs({file: Path(file.name) for file in args.files})
    return _edit(args, inputs, lambda capture: inject(capture.gait, settings))


def walk(args: Namespace) -> int:
    return _write_new(generate_walk(WalkSettings.taken_from(args)), args)


def hop(args: Namespace) -> int:
    return _write_new(generate_hop(HopSettings.taken_from(args)), args)


def _write_new(clip: Clip, args: Namespace) -> int:
    check_output(args.output, args.force)
    write_bvh(new_bvh(clip), args.output)
    console.result(f"{args.output}: {len(clip)} frames at {clip.fps:g} fps")
    return 0


def _edit(args: Namespace, inputs: Inputs, change: Callable[[Capture], Cleaned | Injected]) -> int:
    reading, outputs = ImportSettings.taken_from(args), _outputs(inputs, args.output)

    def one(file: Path) -> int:
        check_output(outputs[file], args.force, inputs.names)
        capture = open_capture(file, reading)
        changed = change(capture)
        written = capture.save(changed.clip, outputs[file])
        console.notes(file, capture.notes + changed.notes)
        console.result(" ".join([f"{outputs[file]}: {changed.summary()}.", *written]))
        return 0

    return inputs.for_each(one)


def _outputs(inputs: Inputs, output: Path) -> dict[Path, Path]:
    """One file may name its output. Otherwise that is a folder, and names and sub-folders stay."""
    names = inputs.names
    if output.suffix and not output.is_dir():
        if output.suffix.lower() != ".bvh":
            raise FootslipError("the output must be a .bvh or a folder", file=str(output))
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
