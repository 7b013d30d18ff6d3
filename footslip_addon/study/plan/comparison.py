"""What planning finds out about a comparison's files, and how it reports those at fault."""

from collections import defaultdict
from collections.abc import Iterable

from ...errors import FootslipError, errors_in
from ...files import Json
from ...formats.inspection import inspect_capture
from ...slip.contacts.ground import find_ground
from ...words import counted, short_list
from ..spec.compare.prompts import METHOD, PROMPT
from ..spec.design import Cell
from ..spec.settings import MotionSection
from .motions import MotionCache

MOST_LISTED = 50
OFF_ZERO = 0.01  # metres


def metrics_of(motion: MotionSection, method: str, motions: MotionCache) -> tuple[Json, list[str]]:
    """Of the file's own clip, as `inspect` measures it, with notes. A figure it lacks is None."""
    with errors_in(motion.file):
        found = inspect_capture(motions.read(motion), motion)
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


def fault_of_all(faults: list[str]) -> FootslipError:
    lines = list(dict.fromkeys(faults))
    more = [f"and {len(lines) - MOST_LISTED} more"] if len(lines) > MOST_LISTED else []
    head = (
        f"the comparison has {counted(len(lines), 'fault')}. Mend or remove these files; "
        "compare.shared_only = true leaves out the prompts that a method lacks"
    )
    return FootslipError("\n  ".join([head, *lines[:MOST_LISTED], *more]))
