"""Making a protocol from a set's clips and its `[experiment]`. `schema` gives its shape."""

import dataclasses
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..errors import FootslipError
from ..files import Json
from ..study.language.sentences import ENGLISH
from ..study.spec.design import level_text
from ..study.spec.experiment import Experiment, Question
from ..study.spec.settings import NONE, SECOND, option_of
from ..words import counted
from .conditions import ConditionSorter, FactorNames, described
from .pairs import check_keys, paired_design
from .schema import Condition, Protocol, Rules, Stimulus, level_values
from .scoring import seen_index, wording_of
from .stock_wording import (
    has_stock_question,
    sentences_in,
    stock_texts,
    stock_wording,
    stored_sentences,
)
from .viewing import PLAUSIBLE

VERSION = 1  # also of the procedures' draws, by which a stored session is resumed
MOST_TRIALS = 20_000  # for one participant
MOST_SORTED = 24
MOST_CLIPS = 20_000
NO_SLIP = 5.0  # mm per step, the lowest threshold that was published
_ARTIFACTS = [f"inject.{name}" for name in ("speed", "front", "side", "turn", "pop")]

_PLAYER_RULES = (
    *("task", "question", "answers", "consent", "instructions", "thanks", "gap", "replays"),
    *("scales", "lowest", "highest", "ends", "compare", "questions", "paired"),
)
# Rules only where they are set, so that a study without them keeps its edition.
_OPTIONAL = {"language": ENGLISH, "text": {}, "fullscreen": False, "calibrate": False, "degrees": 0}
_OPTIONAL |= {"sound": False}


def make_protocol(title: str, clips: list[Stimulus], experiment: Experiment) -> Protocol:
    if len(clips) > MOST_CLIPS:
        raise FootslipError(f"an experiment may have at most {MOST_CLIPS:,} clips")
    sorter = ConditionSorter([clip["factors"] for clip in clips], experiment)
    if experiment.task == "paired":
        clips, only = paired_design(clips, experiment.trials)
        conditions = [only]
    else:
        conditions = sorter.conditions()
    check_keys(experiment)
    _check(experiment, conditions)
    for condition in conditions:
        condition["step"] = _step(experiment, level_values(condition))
        _mark_known_answers(condition, clips)
    sound = {"sound": True} if any("sound" in clip for clip in clips) else {}
    parts = {
        "version": VERSION,
        "title": title,
        "rules": _rules(experiment, sorter, conditions) | sound,
        "clips": _with_truth(clips, experiment),
        "conditions": conditions,
        "groups": _groups(conditions, sorter),
    }
    protocol: Protocol = json.loads(json.dumps(parts))  # as it will be read back, with no tuples
    count = max(_trial_count(protocol, blocks) for blocks in protocol["groups"])
    if count > MOST_TRIALS:
        raise FootslipError(
            f"a participant would have {count:,} trials, and the limit is {MOST_TRIALS:,}"
        )
    return protocol


def edition_of(protocol: Protocol) -> str:
    """A protocol's name, which changes with anything in it."""
    return hashlib.sha256(json.dumps(protocol, sort_keys=True).encode()).hexdigest()[:10]


def for_player(protocol: Protocol) -> Json:
    """The rules that the player needs. The title is left out, since it may give the aim away."""
    rules: Json = dict(protocol["rules"])
    more = {key: rules.get(key, usual) for key, usual in _OPTIONAL.items() if key != "text"}
    more |= {"sentences": stored_sentences(protocol["rules"]), "plausible": PLAUSIBLE}
    longest = max((clip.get("prompt_text", "") for clip in protocol["clips"]), key=len)
    layouts = [each | ({"prompt": longest} if longest else {}) for each in _layouts(protocol)]
    more |= {"stock_question": has_stock_question(protocol["rules"]), "layouts": layouts}
    return {key: rules[key] for key in _PLAYER_RULES} | more


def _layouts(protocol: Protocol) -> list[Json]:
    """The sizes of the clips that trials show at once, by which a window is checked beforehand."""
    rules, sizes = protocol["rules"], [(c["width"], c["height"]) for c in protocol["clips"]]
    if rules["task"] == "paired":
        # Every clip is fitted into one size, or else its size could tell its method.
        pane = {"width": max(w for w, _ in sizes), "height": max(h for _, h in sizes)}
        return [{"clips": [pane, pane], "references": []}]
    found: set[tuple[tuple[tuple[int, int], ...], ...]] = set()
    for condition in protocol["conditions"]:
        levels = [level["items"] for level in condition["levels"]]
        if rules["task"] == "sorting":
            found.add((tuple(max(sizes[item["clip"]] for item in items) for items in levels), ()))
            continue
        for item in (item for items in levels for item in items):
            own = (sizes[item["clip"]],)
            others = tuple(max(sizes[clip] for clip in alike) for alike in item["references"])
            found |= {(own, ()), (others, ())} if rules["paired"] else {(own, others)}
    return [
        {
            name: [{"width": width, "height": height} for width, height in shown]
            for name, shown in zip(("clips", "references"), layout, strict=True)
        }
        for layout in sorted(found)
    ]


def _check(experiment: Experiment, conditions: list[Condition]) -> None:
    task, procedure = experiment.task, experiment.procedure
    if procedure != "constant" and (task in ("rating", "sorting", "paired") or experiment.sides):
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


def _mark_known_answers(condition: Condition, clips: list[Stimulus]) -> None:
    """Sets `present` and `absent`, which tell what can serve for practice and catch trials.

    Another factor may clean the slip away or add some, and a capture has slip of its own.
    """
    levels = condition["levels"]
    lowest, highest = ([clips[item["clip"]] for item in levels[k]["items"]] for k in (0, -1))
    is_cleaned = "inject." in condition["factor"] and any(map(_is_cleaned, highest))
    condition["present"] = bool(levels[-1]["level"]) and not is_cleaned
    condition["absent"] = levels[0]["level"] == 0 and not any(map(_has_artifact, lowest))


def _is_cleaned(clip: Stimulus) -> bool:
    return any(k.endswith("clean.method") and v != NONE for k, v in clip["settings"].items())


def _has_artifact(clip: Stimulus) -> bool:
    own = ((key.removeprefix(f"{SECOND}."), value) for key, value in clip["settings"].items())
    injected = any(key in _ARTIFACTS and value != option_of(key).default for key, value in own)
    return injected or (clip.get("slip") or 0) >= NO_SLIP


def _rules(experiment: Experiment, sorter: ConditionSorter, conditions: list[Condition]) -> Json:
    question, answers, _ = stock_wording(experiment)
    if experiment.task == "match":
        counts = {len(each["levels"][0]["items"][0]["references"]) for each in conditions}
        if len(counts) > 1:
            raise FootslipError("experiment.references must give each condition equally many")
        name = sentences_in(experiment)["numberedReference"]
        answers = tuple(name.replace("{number}", str(k + 1)) for k in range(counts.pop()))
    if experiment.answers and len(experiment.answers) != len(answers):
        tie = ": left, right, and with experiment.tie a tie" if experiment.task == "paired" else ""
        raise FootslipError(f"this task takes {counted(len(answers), 'answer')}{tie}")
    answers = experiment.answers or answers
    halving, guessed = experiment.procedure == "halving", experiment.task == "choice"
    # A third settles at 75% right, half way from guessing. 0.871 is Pražák's.
    ratio = 1 / 3 if guessed else 1.0 if halving else 0.871
    rules = dataclasses.asdict(experiment) | stock_texts(experiment)
    rules |= {"text": dict(experiment.text), "calibrate": experiment.calibrates}
    rules = {key: x for key, x in rules.items() if key not in _OPTIONAL or x != _OPTIONAL[key]}
    if experiment.task == "paired":
        rules |= {"trials": len(conditions[0]["visits"][0]), "repeats": 1}
    else:  # so that a study of another task keeps its edition
        del rules["trials"], rules["tie"]
    return rules | {
        "question": experiment.question or question,
        "answers": answers,
        "seen": seen_in(experiment, answers),
        "ends": _ends(experiment, conditions[0]),
        "paired": sorter.paired,
        "pool": sorter.pool,
        "blocks": sorter.blocks,
        "between": sorter.between,
        "down_ratio": experiment.down_ratio or ratio,
        "halvings": experiment.halvings if halving else 0,
        "questions": [_question(each) for each in experiment.questions],
    }


def _question(question: Question) -> Json:
    """Limits that are not set are left out, so that a study without any keeps its edition."""
    fields = {key: getattr(question, key) for key in ("text", "choices", "number", "required")}
    return {"name": question.name or question.text} | fields | question.limits()


def seen_in(experiment: Experiment, answers: Sequence[str]) -> int | None:
    """The index of the answer that counts, or None in a task where no one answer does."""
    question, _, usual = stock_wording(experiment)
    if usual is None:
        return None
    return seen_index(experiment, answers, question, usual % len(answers))


def asks_the_same(experiment: Experiment, rules: Rules) -> bool:
    """Whether a stored edition had the experiment's question, and its answers to pick from."""
    question, answers, _ = stock_wording(experiment)
    own = rules | {"task": experiment.task, "sides": experiment.sides}
    own["question"] = experiment.question or question
    own["answers"] = list(experiment.answers or answers or rules["answers"])
    return rules["seen"] is not None and wording_of(own) == wording_of(rules)


def _ends(experiment: Experiment, condition: Condition) -> tuple[str, ...]:
    """Words for the two ends of a scale or a row. Nobody can sort without them."""
    if experiment.ends or experiment.task != "sorting":
        return experiment.ends
    said = sentences_in(experiment)
    if condition["direction"]:
        return said["leastSlip"], said["mostSlip"]
    if condition["factor"].endswith("cloth.level"):
        return said["softest"], said["stiffest"]
    raise FootslipError("sorting needs experiment.ends: words for the lowest level and the highest")


def counted_answer_note(protocol: Protocol) -> str:
    """Says which answer counts, for the researcher to check. Empty where none is picked."""
    rules = protocol["rules"]
    if rules["seen"] is None or rules["sides"] or rules["task"] == "match":
        return ""
    answer = f"“{rules['answers'][rules['seen']]}”"
    if rules["task"] == "choice":
        answer = "picking the clip with the artifact" if rules["seen"] else "picking the reference"
    return f"To “{rules['question']}”, {answer} counts as seeing it; see experiment.seen."


def _with_truth(clips: list[Stimulus], experiment: Experiment) -> list[Stimulus]:
    if not experiment.truth:
        return clips
    names = FactorNames(clip["factors"] for clip in clips)
    name = names.factor("experiment.truth", experiment.truth)
    levels = [level_text(clip["factors"].get(name, "")) for clip in clips]
    truths = [[float(n) for n in re.findall(r"(?:^-)?\d+(?:\.\d+)?", level)] for level in levels]
    if any(len(truth) != len(experiment.scales) for truth in truths):
        raise FootslipError(f"experiment.truth: each level of {name} needs a number for each scale")
    return [clip | {"truth": truth} for clip, truth in zip(clips, truths, strict=True)]


def _groups(conditions: list[Condition], sorter: ConditionSorter) -> list[list[list[int]]]:
    for name in (*sorter.between, *sorter.blocks):
        if not any(name in condition["factors"] for condition in conditions):
            raise FootslipError(
                f"{name} varies within a condition, so it cannot make blocks or groups"
            )
    groups: dict[Any, dict[Any, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, condition in enumerate(conditions):
        level = condition["factors"].get
        groups[*map(level, sorter.between),][*map(level, sorter.blocks),].append(index)
    return [list(blocks.values()) for blocks in groups.values()]


def _trial_count(protocol: Protocol, blocks: list[list[int]]) -> int:
    """About how many test trials a participant has, who is given these blocks."""
    rules, conditions = protocol["rules"], protocol["conditions"]
    if rules["task"] == "paired":
        return rules["trials"]

    def trials_in(condition: Condition) -> int:
        clips = sum(len(level["items"]) for level in condition["levels"])
        usual = {"constant": rules["repeats"] * clips, "limits": 4 * rules["runs"]}
        return int(usual.get(rules["procedure"], 4 * rules["reversals"]))

    counts = sorted(sum(trials_in(conditions[each]) for each in block) for block in blocks)
    return sum(counts[-rules["blocks_each"] :])
