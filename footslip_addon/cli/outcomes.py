"""Write what a command made of some clips as one file, and report it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..files import Json
from ..formats.capture import clip_label
from ..formats.motion_file import Change, MotionFile
from ..formats.save import save_changes
from ..notes import Note, with_notes
from . import console


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a command made of one clip."""

    source: str  # that clip, as messages speak of it
    change: Change
    summary: str
    notes: tuple[Note, ...]
    figures: Json | None = None  # to be printed in place of the summary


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
