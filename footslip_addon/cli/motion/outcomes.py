"""Write what a command makes of each clip, and report it."""

import json
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...errors import FootslipError
from ...files import Json
from ...formats.capture import Capture, clip_label
from ...formats.load import open_captures
from ...formats.motion_file import Change, MotionFile
from ...formats.save import save_changes
from ...formats.settings import ImportSettings
from ...notes import Note, with_notes
from .. import console
from ..batch import clip_results, for_each_file
from ..inputs import Inputs
from .outputs import Outputs, plan_outputs


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a command made of one clip."""

    source: str  # that clip, as messages speak of it
    change: Change
    summary: str
    notes: tuple[Note, ...]
    figures: Json | None = None  # to be printed in place of the summary


def write_each(
    args: Namespace,
    inputs: Inputs,
    work: Callable[[Capture], Outcome],
    others: Sequence[Path] = (),
    only: bool = False,
) -> int:
    """A clip that fails is reported and left as it was, and the file's other clips are done."""
    reading = ImportSettings.from_attributes(args)
    outputs = plan_outputs(inputs, args.output, args.format, args.force, others)
    write = partial(_write_file, reading, outputs, work, args.jobs, only)
    return for_each_file(inputs, write, args.jobs, lambda _, status: status)


def _write_file(
    reading: ImportSettings,
    outputs: Outputs,
    work: Callable[[Capture], Outcome],
    jobs: int,
    only: bool,
    file: Path,
) -> int:
    captures, outcomes, status = open_captures(file, reading), defaultdict(list), 0
    paths = outputs.for_clips(file, captures)
    for index, made in clip_results(captures, work, jobs).items():
        if isinstance(made, FootslipError):
            status = console.complain(made)
        else:
            outcomes[paths[index]].append(made)
    for path, done in outcomes.items():
        save_outcomes(captures.file, done, path, only)
    return status


def save_outcomes(
    file: MotionFile, outcomes: Sequence[Outcome], path: Path, only: bool = False
) -> None:
    """What is said of a whole file is said once."""
    said: set[Note] = set()

    def warn(losses: tuple[Note, ...]) -> None:
        console.notes(path, losses)
        said.update(losses)

    written = save_changes(file, [each.change for each in outcomes], path, only, warn)
    unsaid = [note for note in written if note not in said]
    for outcome in outcomes:
        console.notes(outcome.source, (note for note in outcome.notes if note not in said))
        said.update(outcome.notes)
        if outcome.figures:
            notes = [*outcome.figures["notes"], *map(str, written)]
            console.result(json.dumps(outcome.figures | {"output": str(path), "notes": notes}))
        else:
            change = outcome.change
            name = change.new.name if change.new else file.label_of(change.index)
            summary = f"{clip_label(path, name)}: {outcome.summary}."
            console.result(with_notes(summary, unsaid if outcome is outcomes[-1] else ()))
