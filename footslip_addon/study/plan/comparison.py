"""What planning finds out about a comparison's files, and how it reports those at fault."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ...errors import FootslipError, errors_in
from ...files import Json
from ...formats.inspection import inspect_capture
from ...slip.contacts.ground import find_ground
from ...words import counted, short_list
from ..spec.compare.prompts import METHOD, PROMPT
from ..spec.design import Cell
from ..spec.settings import MotionSection
from .captures import CaptureCache

MOST_LISTED = 50
OFF_ZERO = 0.01  # metres
OTHER_LENGTH = 1.1  # the ratio of two clips' lengths that a participant can notice
USUALLY = 0.8  # of the prompts


def metrics_of(
    motion: MotionSection, method: str, captures: CaptureCache
) -> tuple[Json, list[str]]:
    """Of the file's own clip, as `inspect` measures it, with notes. A figure it lacks is None."""
    with errors_in(motion.file):
        found = inspect_capture(captures.read(motion), motion)
    notes, capture = [], found.capture
    stands_at = capture.space.floor + find_ground(capture.gait).origin[2]
    if motion.floor_height() is None and abs(stands_at) > OFF_ZERO:
        notes.append(
            f"Clips of {method} do not stand at zero, where the published metrics take the floor "
            "to be. They are shown on the floor that their feet show; see motion.floor."
        )
    return {measure.key: measure.as_json(x) for measure, x in found.figures().items()}, notes


def notes_on_twins(clips: Iterable[tuple[Cell, str]]) -> list[str]:
    """On the methods that have the very same file for a prompt. Each cell comes with its key."""
    methods: dict[tuple[str, str], list[str]] = defaultdict(list)
    for cell, key in clips:
        methods[str(cell.factors[PROMPT]), key].append(str(cell.factors[METHOD]))
    prompts: dict[str, list[str]] = defaultdict(list)
    for (prompt, _), own in methods.items():
        if len(own) > 1:
            prompts[" and ".join(own)].append(prompt)
    return [f"{twins} have the same clip for {short_list(own)}." for twins, own in prompts.items()]


def notes_on_lengths(clips: Iterable[tuple[Cell, float]]) -> list[str]:
    """On a method whose clips usually end first or last. Each cell comes with its seconds."""
    lengths: dict[str, list[float]] = defaultdict(list)
    for cell, seconds in clips:
        lengths[str(cell.factors[METHOD])].append(seconds)
    table, notes = np.array([*lengths.values()]), []
    for k, method in enumerate([*lengths][: 1 if len(lengths) == 2 else None]):
        others = np.delete(table, k, axis=0)
        ratios = {"shorter": others.min(axis=0) / table[k], "longer": table[k] / others.max(axis=0)}
        for word, ratio in ratios.items():
            if (count := int((ratio > OTHER_LENGTH).sum())) >= USUALLY * len(ratio):
                notes.append(
                    f"Clips of {method} are {word} than the others for {count} of "
                    f"{counted(len(ratio), 'prompt')}, which can tell the method. Check its frame "
                    "rate, or cut all to one length with render.seconds."
                )
    return notes


def fault_of_all(faults: list[str]) -> FootslipError:
    lines = list(dict.fromkeys(faults))
    more = [f"and {len(lines) - MOST_LISTED} more"] if len(lines) > MOST_LISTED else []
    head = (
        f"the comparison has {counted(len(lines), 'fault')}. Mend or remove these files; "
        "compare.shared_only = true leaves out the prompts that a method lacks"
    )
    return FootslipError("\n  ".join([head, *lines[:MOST_LISTED], *more]))
