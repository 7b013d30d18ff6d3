"""The commands that write motion: clean, inject, edit, convert, walk and hop."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ..edit.catalogue import EDITS, PERHAPS_TWO, TWO
from ..edit.result import EditInput
from ..errors import FootslipError
from ..files import check_output
from ..formats.capture import Capture
from ..formats.cleaning import clean_capture, cleaned_capture, cleanup_json
from ..formats.load import load_capture, open_captures
from ..formats.save import save_clips
from ..formats.settings import AUTO, ImportSettings
from ..motion.clip import Clip
from ..motion.generate.hop import HopSettings, generate_hop
from ..motion.generate.walk import WalkSettings, generate_walk
from ..slip.clean.settings import CleanSettings
from ..slip.inject import InjectSettings, inject
from ..slip.measure.doubts import after_doubts
from . import console
from .inputs import Inputs, clip_results, gather
from .outcomes import Outcome, save_outcomes
from .outputs import names_a_file, plan_outputs


def clean_files(args: Namespace) -> int:
    settings = CleanSettings.from_attributes(args)

    def work(capture: Capture) -> Outcome:
        result = clean_capture(capture, settings)
        cleaned = cleaned_capture(capture, result)
        change = cleaned.changed_to(cleaned.clip)
        figures = cleanup_json(capture, result) if args.json else None
        return Outcome(
            capture.label, change, result.summary(), capture.notes + result.notes, figures
        )

    return _write_each(args, gather(args.files), work)


def inject_file(args: Namespace) -> int:
    settings = InjectSettings.from_attributes(args)

    def work(capture: Capture) -> Outcome:
        result = inject(capture.gait, settings)
        change = capture.changed_to(capture.clip.ending_with(result.clip))
        summary = after_doubts(capture.file_doubts(), result.summary())
        return Outcome(capture.label, change, summary, capture.notes + result.notes)

    return _write_each(args, Inputs({file: Path(file.name) for file in args.files}), work)


def edit_files(args: Namespace) -> int:
    """An edit of one clip does each alone. Any other makes one result of them all."""
    edit, settings = EDITS[args.edit], EDITS[args.edit].settings.from_attributes(args)
    inputs, reading = gather(args.files), ImportSettings.from_attributes(args)
    others: list[Capture] = []
    if edit.clips[1] > 1 and not (edit.clips[0] == 1 and inputs.folders):
        files = list(inputs.names) if inputs.folders else args.files
        if inputs.errors:
            raise inputs.errors[0]
        names = [reading.clip] * len(files)
        if len(listed := reading.clip.split(";")) > 1 and max(edit.clips[0], len(files)) > 1:
            files, names = files * len(listed) if len(files) == 1 else files, listed
            if len(files) != len(names):
                raise FootslipError(f"{len(names)} clips are named, for {len(files)} files")
        if not edit.clips[0] <= len(files) <= edit.clips[1]:
            wanted = {TWO: "two files", PERHAPS_TWO: "one or two files, or a folder"}
            cause = f"{args.edit} takes {wanted.get(edit.clips, 'two or more files')}"
            raise FootslipError(f"{cause}, not {len(files)}")
        if edit.second_at_rest:  # which all the clips of a file share
            names[1:] = ["0"] * len(names[1:])
        pairs = zip(files[1:], names[1:], strict=True)
        others = [load_capture(file, replace(reading, clip=name)) for file, name in pairs]
        inputs, args.clip = Inputs({files[0]: Path(files[0].name)}), names[0]
    for other in others:
        console.notes(other.label, other.notes)

    def work(capture: Capture) -> Outcome:
        clips = [capture, *others]
        given = EditInput([c.gait for c in clips], [c.label for c in clips], capture.frame_numbers)
        result = edit.run(given, settings)
        result = replace(result, doubts=(*capture.file_doubts(), *result.doubts))
        change = capture.changed_to(result.after_rest(capture.clip[: capture.first_frame]))
        return Outcome(capture.label, change, result.summary(), capture.notes + result.notes)

    return _write_each(args, inputs, work, [other.file.path for other in others])


def convert_files(args: Namespace) -> int:
    if not args.format and not names_a_file(args.output):
        raise FootslipError("give --format, to say what the files in the folder are to be")
    if args.floor.strip().lower() in (AUTO, ""):
        args.floor = "0"  # so that no height changes

    def work(capture: Capture) -> Outcome:
        return Outcome(
            capture.label, capture.changed_to(capture.clip), capture.length_text(), capture.notes
        )

    return _write_each(args, gather(args.files), work, only=bool(args.clip))


def walk(args: Namespace) -> int:
    return _write_new("Walk", generate_walk(WalkSettings.from_attributes(args)), args)


def hop(args: Namespace) -> int:
    return _write_new("Hop", generate_hop(HopSettings.from_attributes(args)), args)


def _write_new(name: str, clip: Clip, args: Namespace) -> int:
    check_output(args.output, args.force)
    console.notes(args.output, save_clips({name: clip}, args.output))
    console.result(f"{args.output}: {len(clip)} frames at {clip.fps:g} fps")
    return 0


def _write_each(
    args: Namespace,
    inputs: Inputs,
    work: Callable[[Capture], Outcome],
    others: Sequence[Path] = (),
    only: bool = False,
) -> int:
    """A clip that fails is reported and left as it was, and the file's other clips are done."""
    reading = ImportSettings.from_attributes(args)
    outputs = plan_outputs(inputs, args.output, args.format, args.force, others)

    def one(file: Path) -> int:
        captures, outcomes = open_captures(file, reading), defaultdict(list)
        paths = outputs.for_clips(file, captures)
        made, status = clip_results(captures, work)
        for index, outcome in made.items():
            outcomes[paths[index]].append(outcome)
        for path, done in outcomes.items():
            save_outcomes(captures.file, done, path, only)
        return status

    return inputs.for_each(one)
