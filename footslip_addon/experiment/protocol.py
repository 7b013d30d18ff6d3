"""All that decides what participants are shown and asked, as JSON. Results keep a copy.

version, title
rules: the experiment's settings with their defaults filled in. `seen` is an index into `answers`,
    or None for ratings and sorting, or for a choice of two clips an index into `PICKS`.
    `paired` tells that a trial plays two clips in turn. `pool`,
    `blocks` and `between` have the factors' own names.
clips: one for each cell, with its `factors`, `settings`, `file`, `sha256`, `width`, `height` and
    `seconds`, and its measured `slip` per step if that is known.
    For ratings, `truth` has a true value for each scale.
conditions: each with its `factors`; the `factor` that its `levels` are of, or ""; their `unit`;
    the `direction` of slip, or ""; a staircase's `step`; and whether the artifact is
    surely `present` at the top and `absent` at the bottom. A level has its size as `level`, or
    None, and `items`: a `clip`, whether its sides are `swapped`, and for each of its `references`
    the clips that may serve.
groups: for each level of the `between` factors, its blocks, each a list of conditions.
"""

import dataclasses
import hashlib
import json
import re
from collections import defaultdict
from typing import Any

from ..errors import FootslipError
from ..files import Json
from ..study.spec.design import shown
from ..study.spec.experiment import Experiment
from ..words import counted
from .conditions import Arrangement, Naming, described
from .known_answers import certainties

VERSION = 1  # also of the procedures' draws, by which a stored session is resumed
MOST_TRIALS = 20_000  # for one participant
MOST_SORTED = 24
MOST_CLIPS = 20_000
PICKS = ("reference", "clip")


# The question, the answers, and the one that is counted.
_WORDING: dict[str, tuple[str, tuple[str, ...], int | None]] = {
    "yes-no": ("Did the feet slide?", ("Yes", "No"), 0),
    "same-different": ("Was the motion in A and B the same?", ("Same", "Different"), 1),
    "choice": ("In which did the feet slide?", ("A", "B"), 1),
    "sides": ("Which moved more naturally?", ("Left", "Right"), 1),
    "match": ("Which reference was the clip more like?", (), -1),
    "rating": ("How natural was the motion?", (), None),
    "sorting": ("Put the clips in order.", (), None),
}
_SHOWN = (
    *("task", "question", "answers", "consent", "instructions", "thanks", "gap", "replays"),
    *("scales", "lowest", "highest", "ends", "compare", "questions"),
)


def make_protocol(title: str, clips: list[Json], experiment: Experiment) -> Json:
    if len(clips) > MOST_CLIPS:
        raise FootslipError(f"an experiment may have at most {MOST_CLIPS:,} clips")
    arranged = Arrangement([clip["factors"] for clip in clips], experiment)
    conditions = arranged.conditions()
    _check(experiment, conditions)
    for condition in conditions:
        condition["step"] = _step(experiment, [each["level"] for each in condition["levels"]])
        condition |= certainties(condition, clips)
    protocol: Json = {
        "version": VERSION,
        "title": title,
        "rules": _rules(experiment, arranged, conditions),
        "clips": _with_truth(clips, experiment),
        "conditions": conditions,
        "groups": _groups(conditions, arranged),
    }
    if (count := max(_trials(protocol, blocks) for blocks in protocol["groups"])) > MOST_TRIALS:
        raise FootslipError(
            f"a participant would have {count:,} trials, and the limit is {MOST_TRIALS:,}"
        )
    return dict(json.loads(json.dumps(protocol)))


def edition_of(protocol: Json) -> str:
    """A name that changes with anything in it."""
    return hashlib.sha256(json.dumps(protocol, sort_keys=True).encode()).hexdigest()[:10]


def for_player(protocol: Json) -> Json:
    """Without the title, which may say what the study is about."""
    return {key: protocol["rules"][key] for key in _SHOWN}


def _check(experiment: Experiment, conditions: list[Json]) -> None:
    task, procedure = experiment.task, experiment.procedure
    if procedure != "constant" and (task in ("rating", "sorting") or experiment.sides):
        raise FootslipError(f"this {task} task can only have the procedure constant")
    if procedure == "limits" and task == "choice":
        raise FootslipError("a guess would end a run of limits; for a choice, use a staircase")
    if experiment.sides and task != "choice":
        raise FootslipError("experiment.sides is only for the task choice")
    if experiment.catch and task == "sorting":
        raise FootslipError("sorting has no catch trials; set experiment.catch to 0")
    if experiment.compare and len(experiment.scales) < 2:
        raise FootslipError("experiment.compare needs two or more experiment.scales")
    if not experiment.scales:
        raise FootslipError("experiment.scales is empty")
    for condition in conditions:
        count, name = len(condition["levels"]), described(condition["factors"])
        if count < 2 and (procedure != "constant" or task == "sorting"):
            needs = "sorting" if task == "sorting" else f"the procedure {procedure}"
            raise FootslipError(
                f"{needs} needs several levels, and {name} has one; see experiment.level"
            )
        if count > MOST_SORTED and task == "sorting":
            raise FootslipError(f"at most {MOST_SORTED} clips can be sorted, not {count}")


def _step(experiment: Experiment, levels: list[float]) -> float | None:
    """Levels usually span about six JNDs, and a fixed step of one is efficient."""
    if experiment.procedure not in ("staircase", "halving"):
        return None
    span = levels[-1] - levels[0]
    if 0 < experiment.step < span / 200:
        raise FootslipError(f"experiment.step is too small for levels that span {span:g}")
    return experiment.step or span / (4 if experiment.procedure == "halving" else 6)


def _rules(experiment: Experiment, arranged: Arrangement, conditions: list[Json]) -> Json:
    question, answers, seen = _WORDING["sides" if experiment.sides else experiment.task]
    if experiment.task == "match":
        counts = {len(each["levels"][0]["items"][0]["references"]) for each in conditions}
        if len(counts) > 1:
            raise FootslipError("experiment.references must give each condition equally many")
        answers = tuple(f"Reference {k + 1}" for k in range(counts.pop()))
    if experiment.answers and len(experiment.answers) != len(answers):
        raise FootslipError(f"this task takes {counted(len(answers), 'answer')}")
    answers = experiment.answers or answers
    halving, guessed = experiment.procedure == "halving", experiment.task == "choice"
    # A third settles at 75% right, half way from guessing. 0.871 is Pražák's.
    ratio = 1 / 3 if guessed else 1.0 if halving else 0.871
    questions = [vars(each) | {"name": each.name or each.text} for each in experiment.questions]
    return dataclasses.asdict(experiment) | {
        "question": experiment.question or question,
        "answers": answers,
        "seen": None if seen is None else _seen(experiment, answers, seen % len(answers)),
        "ends": _ends(experiment, conditions[0]),
        "paired": arranged.paired,
        "pool": arranged.pool,
        "blocks": arranged.blocks,
        "between": arranged.between,
        "down_ratio": experiment.down_ratio or ratio,
        "halvings": experiment.halvings * halving,
        "questions": questions,
    }


def _seen(experiment: Experiment, answers: tuple[str, ...], usual: int) -> int:
    """Yes or Different counts on whichever side it is put. Other words could mean either."""
    is_pair = experiment.task == "choice" and not experiment.sides
    folded = list(PICKS) if is_pair else [answer.casefold() for answer in answers]
    plain = {"yes-no": ["yes", "different"], "same-different": ["different"]}.get(experiment.task)
    words = [experiment.seen.casefold()] if experiment.seen else plain or [folded[usual]]
    if found := [folded.index(word) for word in words if word in folded]:
        return found[0]
    options = " or ".join(f'"{each}"' for each in (PICKS if is_pair else answers))
    raise FootslipError(f"experiment.seen must name the answer that means it was seen: {options}")


def _ends(experiment: Experiment, condition: Json) -> tuple[str, ...]:
    """Nobody can sort without knowing which way."""
    if experiment.ends or experiment.task != "sorting":
        return experiment.ends
    if condition["direction"]:
        return "Least slip", "Most slip"
    if condition["factor"].endswith("cloth.level"):
        return "Softest", "Stiffest"
    raise FootslipError("sorting needs experiment.ends: words for the lowest level and the highest")


def counting(protocol: Json) -> str:
    """For the researcher to check against the question. Empty where no answer is picked."""
    rules = protocol["rules"]
    if rules["seen"] is None or rules["sides"] or rules["task"] == "match":
        return ""
    answer = f"“{rules['answers'][rules['seen']]}”"
    if rules["task"] == "choice":
        answer = ("picking the reference", "picking the clip with the artifact")[rules["seen"]]
    return f"To “{rules['question']}”, {answer} counts as seeing it; see experiment.seen."


def _with_truth(clips: list[Json], experiment: Experiment) -> list[Json]:
    if not experiment.truth:
        return clips
    name = Naming(clip["factors"] for clip in clips).factor("experiment.truth", experiment.truth)
    levels = [shown(clip["factors"].get(name, "")) for clip in clips]
    truths = [[float(n) for n in re.findall(r"(?:^-)?\d+(?:\.\d+)?", level)] for level in levels]
    if any(len(truth) != len(experiment.scales) for truth in truths):
        raise FootslipError(f"experiment.truth: each level of {name} needs a number for each scale")
    return [clip | {"truth": truth} for clip, truth in zip(clips, truths, strict=True)]


def _groups(conditions: list[Json], arranged: Arrangement) -> list[list[list[int]]]:
    for name in (*arranged.between, *arranged.blocks):
        if not any(name in condition["factors"] for condition in conditions):
            raise FootslipError(f"{name} varies within a condition, so it cannot divide them")
    groups: dict[Any, dict[Any, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, condition in enumerate(conditions):
        level = condition["factors"].get
        groups[*map(level, arranged.between),][*map(level, arranged.blocks),].append(index)
    return [list(blocks.values()) for blocks in groups.values()]


def _trials(protocol: Json, blocks: list[list[int]]) -> int:
    """About how many tests a group has."""
    rules = protocol["rules"]

    def of(condition: Json) -> int:
        clips = sum(len(level["items"]) for level in condition["levels"])
        usual = {"constant": rules["repeats"] * clips, "limits": 4 * rules["runs"]}
        return int(usual.get(rules["procedure"], 4 * rules["reversals"]))

    counts = sorted(sum(of(protocol["conditions"][each]) for each in block) for block in blocks)
    return sum(counts[-rules["blocks_each"] :])
