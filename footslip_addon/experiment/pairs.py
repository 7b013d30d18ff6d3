"""The design of a paired comparison: which two clips each participant sees, and on which side.

It is worked out here and stored in the protocol as a list of visits. A JATOS page gets that list,
from which it cannot tell which clips share a method, as it could from a rule for making pairs.
"""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from ..errors import FootslipError
from ..study.spec.design import level_text
from ..study.spec.experiment import Experiment
from .conditions import described
from .schema import Condition, Stimulus
from .session.rng import Rng

METHOD, PROMPT = "method", "prompt"
USUAL_TRIALS = 60  # the most that a visit has, unless experiment.trials is set
USUAL_SECONDS = 900  # and about the longest that it takes
ANSWER_SECONDS = 3
MOST_PLANNED = 40_000  # trials in all the visits, after which these are used again

_UNUSED_KEYS = (
    *("seen", "level", "pool", "sides", "references"),
    *("blocks", "blocks_each", "between", "repeats", "truth"),
)


def check_keys(experiment: Experiment) -> None:
    """Refuses a key that the task would ignore."""
    changed = experiment.changed()
    if experiment.task != "paired":
        if own := sorted(changed.keys() & {"tie", "trials"}):
            raise FootslipError(f"experiment.{own[0]} is only for the task paired")
    elif key := next((key for key in _UNUSED_KEYS if key in changed), None):
        advice = "; experiment.trials sets the length of a visit" if key == "repeats" else ""
        raise FootslipError(f"the task paired takes no experiment.{key}{advice}")


def paired_design(given: list[Stimulus], trials: int) -> tuple[list[Stimulus], Condition]:
    """The clips in order of file name, which says nothing of them, and their one condition.

    `trials` is the length of a visit, or 0 for the usual.
    """
    methods, rows = _table(given)
    for row in rows:  # a text that came with only one method must not mark that method's clips
        text = next(filter(None, (clip.get("prompt_text") for clip in row)), "")
        row[:] = [clip | {"prompt_text": text} for clip in row]
    clips = sorted((clip for row in rows for clip in row), key=lambda clip: clip["file"])
    index = {id(clip): number for number, clip in enumerate(clips)}
    rng = _unknown_to_the_page(clips)
    order = rng.shuffled(range(len(methods)))
    table = [[index[id(row[k])] for k in order] for row in rng.shuffled(rows)]
    seconds = sum(max(clip["seconds"] for clip in row) for row in rows) / len(rows)
    length = trials or usual_length(len(methods), len(rows), seconds)
    return clips, {
        "factors": {},
        "factor": "",
        "unit": "",
        "direction": "",
        "levels": [
            {
                "level": None,
                "items": [{"clip": k, "references": [], "swapped": False} for k in index.values()],
            }
        ],
        "step": None,
        "present": False,
        "absent": False,
        "methods": methods,
        "visits": _visits(table, length),
    }


def usual_length(methods: int, prompts: int, seconds: float) -> int:
    """Every comparison once if that is short. If not, each pair equally often, as far as fits."""
    pairs = math.comb(methods, 2)
    room = max(10, min(USUAL_TRIALS, int(USUAL_SECONDS / (seconds + ANSWER_SECONDS))))
    return min(pairs * prompts, room // pairs * pairs or room)


def _table(clips: list[Stimulus]) -> tuple[list[str], list[list[Stimulus]]]:
    """The methods, and a row of their clips for each prompt. Any other factor makes more rows."""
    if not all(METHOD in clip["factors"] for clip in clips):
        raise FootslipError("the task paired compares methods; name them in compare.methods")
    found: dict[str, dict[str, Stimulus]] = defaultdict(dict)
    for clip in clips:
        rest = {name: level for name, level in clip["factors"].items() if name != METHOD}
        found[described(rest)][level_text(clip["factors"][METHOD])] = clip
    methods = list({level_text(clip["factors"][METHOD]): None for clip in clips})
    if len(methods) < 2:
        raise FootslipError("the task paired needs two or more methods")
    for name, row in found.items():
        if lacking := [method for method in methods if method not in row]:
            raise FootslipError(f"the method {lacking[0]} has no clip for {name}")
    return methods, [[row[method] for method in methods] for row in found.values()]


def _unknown_to_the_page(clips: list[Stimulus]) -> Rng:
    """Draws that the same set repeats, and that depend on the factors, which no page is sent."""
    text = json.dumps([[clip["file"], clip["factors"]] for clip in clips], sort_keys=True)
    return Rng(int(hashlib.sha256(text.encode()).hexdigest()[:16], 16))


def _visits(table: list[list[int]], length: int) -> list[list[list[int]]]:
    """Successive stretches of `_comparisons`, until they would repeat.

    Each is sorted, which hides the order of its pairs. A session shuffles it.
    """
    period = 2 * math.comb(len(table[0]), 2) * len(table)
    count = min(period // math.gcd(period, length), max(2, MOST_PLANNED // length))
    comparisons = _comparisons(table)
    return [sorted(islice(comparisons, length)) for _ in range(count)]


def _comparisons(table: list[list[int]]) -> Iterator[list[int]]:
    """Left and right clips without end. `table` has a row for each prompt.

    Pairs and prompts each take turns, so wherever the sequence is cut, no pair and no prompt is
    more than one ahead of another. A cycle has every pair with every prompt. A pair changes sides
    each time that it comes up, and has each prompt the other way round in the next cycle.
    """
    pairs, prompts = _round_robin(len(table[0])), len(table)
    lap, mirrored = math.lcm(len(pairs), prompts), False
    while True:
        for step in range(len(pairs) * prompts):
            turn, pair = divmod(step, len(pairs))
            row = table[(step + step // lap) % prompts]
            clips = [row[method] for method in pairs[pair]]
            yield clips[::-1] if (turn + mirrored) % 2 else clips
        mirrored = not mirrored


def _round_robin(count: int) -> list[tuple[int, int]]:
    """Every pair, in rounds in which a method has one match. Each is first in half of its own."""
    circle = count - 1 + count % 2
    pairs = []
    for middle in range(circle):
        pairs += [(middle, circle)] if circle < count else []
        pairs += [((middle - k) % circle, (middle + k) % circle) for k in range(1, circle // 2 + 1)]
    return [(a, b) if (a < b) == bool((a + b) % 2) else (b, a) for a, b in pairs]
