"""The commands that write BVH: clean, inject and walk."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from ..errors import FootslipError
from ..feet.capture import ImportSettings, open_capture
from ..feet.cleanup import Cleaned, CleanSettings, clean
from ..feet.gait import Gait
from ..feet.inject import Injected, InjectSettings, inject
from ..files import check_output
from ..motion.bvh_clip import new_bvh
from ..motion.bvh_file import write_bvh
from ..motion.walk import WalkSettings, generate_walk
from . import console


def clean_files(args: Namespace) -> int:
    settings = CleanSettings.taken_from(args)
    return _edit(args, lambda gait: clean(gait, settings))


def inject_file(args: Namespace) -> int:
    settings = InjectSettings.taken_from(args)
    return _edit(args, lambda gait: inject(gait, settings))


def walk(args: Namespace) -> int:
    clip = generate_walk(WalkSettings.taken_from(args))
    check_output(args.output, args.force)
    write_bvh(new_bvh(clip), args.output)
    console.result(f"{args.output}: {len(clip)} frames at {clip.fps:g} fps")
    return 0


def _edit(args: Namespace, change: Callable[[Gait], Cleaned | Injected]) -> int:
    reading, outputs = ImportSettings.taken_from(args), _outputs(args.files, args.output)

    def one(file: Path) -> int:
        check_output(outputs[file], args.force, args.files)
        capture = open_capture(file, reading)
        changed = change(capture.gait)
        written = capture.save(changed.clip, outputs[file])
        console.notes(file, capture.notes + changed.notes)
        console.result(" ".join([f"{outputs[file]}: {changed.summary()}.", *written]))
        return 0

    return console.for_each(outputs, one)


def _outputs(files: list[Path], output: Path) -> dict[Path, Path]:
    """One input may name its output. Otherwise the output is a folder, and names are kept."""
    if output.suffix and not output.is_dir():
        if output.suffix.lower() != ".bvh":
            raise FootslipError("the output must be a .bvh or a folder", file=str(output))
        if len(files) > 1:
            raise FootslipError("several inputs need a folder as their output", file=str(output))
        return {files[0]: output}
    name, count = Counter(file.name.casefold() for file in set(files)).most_common(1)[0]
    if count > 1:
        raise FootslipError(f"{count} inputs are named {name}, and would overwrite each other")
    return {file: output / file.name for file in files}
