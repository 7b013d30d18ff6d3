"""What a session was like. Trials are counted as they were given, before any was left out."""

import statistics
from collections.abc import Iterator
from typing import Any, cast

from ...files import Json
from ...words import counted
from ..participants import minutes_of
from ..sample import Sample
from ..terms import Terms, graded
from ..wording import amount, listed, with_unit
from .presentation import language
from .prose import either, observer, quoted, sentence, span, spanned

_TASKS = {
    "yes-no": "one clip",
    "same-different": "a clip and its reference in turn, in random order",
    "choice": "a clip and its reference in turn, in random order",
    "sides": "two versions side by side, with their sides counterbalanced",
    "match": "one clip among looping references",
    "rating": "one clip",
    "sorting": "all the levels at once, looping, in random positions",
    "paired": "two methods' clips of one prompt, side by side and in step",
}
_ORDERS = {
    "latin": "in an order counterbalanced by a Latin square",
    "fixed": "in a fixed order",
    "random": "in random order",
}


def procedure(sample: Sample) -> Iterator[str]:
    yield from language(sample)
    yield from _trial(sample)
    yield from _levels(sample)
    yield from _blocks(sample)
    yield from _counts(sample)
    if departures := sample.analysis.departures:
        study = "The planned study" if sample.simulated else "The study"
        yield f"{study} departed from {sample.analysis.paper or 'the original'} as follows."
        yield from departures
    if (count := len({each.session.edition for each in sample.included})) > 1:
        described = sum(each.session.edition == sample.edition for each in sample.included)
        yield (
            f"The study was edited while it ran, and {count} versions with the same task and "
            f"matching clips were pooled. The stimuli above are those of the version that "
            f"{described} of the {counted(len(sample.trials), observer(sample))} saw."
        )
        if len(_rule(sample, "instructions")) > 1:
            yield "The instructions differed between versions."


def _rule(sample: Sample, key: str) -> list[Any]:
    """Its values in the editions that are pooled."""
    editions = {each.session.edition for each in sample.included}
    rules: list[Json] = [dict(sample.editions[name]["rules"]) for name in editions]
    return sorted({each[key] for each in rules})


def _times(counts: list[int]) -> str:
    return either({1: "once", 2: "twice"}.get(count, f"{count} times") for count in counts)


def _trial(sample: Sample) -> Iterator[str]:
    rules, task = sample.rules, sample.rules["task"]
    shows = _TASKS["sides" if rules["sides"] else task]
    if task != "match" and any(trials[0]["references"] for trials in sample.trials.values()):
        shows += ", beside a looping reference"
    if has_text := any(clip.get("prompt_text") for clip in sample.protocol["clips"]):
        shows += ", under its text" if task == "paired" else ", under the text of its prompt"
    if sample.simulated:
        yield "The procedure was simulated as follows."
    asked = "question" if task == "paired" or has_text else "prompt"
    yield sentence(f"each trial showed {shows}, with the {asked} {quoted(rules['question'])}")
    ends = [quoted(each) for each in cast(Json, rules)["ends"]]
    if task == "rating":
        low, high = (amount(rules[end]) for end in ("lowest", "highest"))
        scale = f"{low} ({ends[0]}) to {high} ({ends[1]})" if ends else f"{low} to {high}"
        what = listed([*map(quoted, rules["scales"])])
        rated = f"{what} were each" if len(rules["scales"]) > 1 else "The clip was"
        yield f"{rated} rated from {scale}."
        if rules["compare"]:
            yield sentence(f"the ratings followed the question {quoted(rules['compare'])}")
    elif task == "sorting":
        yield f"The clips were to be put in order{f' from {ends[0]} to {ends[1]}' if ends else ''}."
    else:
        yield f"The answer was {either(map(quoted, rules['answers']))}."
    if rules["gap"] and task != "sorting":
        shown = "pair" if task == "paired" else "clip"
        yield f"Each {shown} followed a pause of {amount(rules['gap'])} s."
    if rules["replays"] and task != "sorting":
        yield f"A trial could be replayed {_times([rules['replays']])}."


def _levels(sample: Sample) -> Iterator[str]:
    rules = sample.rules
    if rules["task"] == "paired":
        yield (
            f"Pairs of methods, prompts and sides were assigned to successive {observer(sample)}s "
            "from a balanced sequence, and trials came in random order. No method was named."
        )
    elif rules["procedure"] == "constant":
        what = "set was sorted" if rules["task"] == "sorting" else "clip was tested"
        has_levels = any(len(each["levels"]) > 1 for each in sample.protocol["conditions"])
        method = has_levels and rules["seen"] is not None
        start = "By the method of constant stimuli, each" if method else "Each"
        order = ", in random order" if max(map(len, sample.trials.values())) > 1 else ""
        whole = (
            "" if all(each.session.finished for each in sample.included) else " in a full session"
        )
        yield f"{start} {what} {_times(_rule(sample, 'repeats'))}{whole}{order}."
    elif rules["procedure"] == "limits":
        yield (
            f"By the method of limits, each condition had {spanned(_rule(sample, 'runs'), 'run')}, "
            "ascending and descending in turn by one level at a time until the answer changed. "
            "Each run after the first began 3 to 5 levels beyond the end of the one before, as far "
            "as the levels allowed."
        )
    else:
        yield from _staircases(sample)


def _staircases(sample: Sample) -> Iterator[str]:
    steps: dict[str, list[float]] = {}
    for each in sample.protocol["conditions"]:
        steps.setdefault(graded(each["factor"], "")[1], []).append(each["step"] or 0)
    up = either(with_unit(span(own), unit) for unit, own in steps.items())
    if len({step for own in steps.values() for step in own}) > 1:
        up += ", depending on the condition"
    ratios, halvings = _rule(sample, "down_ratio"), _rule(sample, "halvings")
    down = "as large" if ratios == [1] else f"{either(map(amount, ratios))} times as large"
    yield (
        "Each condition had two randomly interleaved one-up, one-down staircases, starting from "
        f"the lowest level and from the highest. The step up was {up}, and the step down was "
        f"{down}."
    )
    if any(halvings):
        first = "reversal" if halvings == [1] else spanned(halvings, "reversal")
        yield f"The step was halved at the first {first}, but never below the levels' spacing."
    yield (
        "The nearest available level was shown. A staircase ended after "
        f"{spanned(_rule(sample, 'reversals'), 'reversal')}, or when it stayed at an end of the "
        "levels."
    )


def _blocks(sample: Sample) -> Iterator[str]:
    rules, terms, who = sample.rules, Terms(), observer(sample)
    if rules["between"]:
        yield f"Each {who} saw only one level of {listed([*map(terms.factor, rules['between'])])}."
    if rules["blocks"]:
        order = either(_ORDERS[each] for each in _rule(sample, "order"))
        yield f"Trials were blocked by {listed([*map(terms.factor, rules['blocks'])])}, {order}."
        if 0 < rules["blocks_each"] < (every := max(map(len, sample.protocol["groups"]))):
            yield f"Each {who} was given {rules['blocks_each']} of the {every} blocks."


def _counts(sample: Sample) -> Iterator[str]:
    people, who = sample.included, observer(sample)

    def given(kind: str) -> list[int]:
        return [sum(trial["kind"] == kind for trial in each.trials) for each in people]

    parts = [spanned(given("test"), "test trial")]
    if any(given("catch")):
        parts.append(f"{spanned(given('catch'), 'catch trial')} {_catch_kind(sample)}")
    who += " in the analysis" if len(people) < len(sample.participants) else ""
    words = f"{'The' if len(people) == 1 else 'Each'} {who} completed {listed(parts)}"
    if any(given("practice")):
        words += f", after {spanned(given('practice'), 'practice trial')} {_feedback(sample)}"
    yield f"{words}."
    minutes = [found for each in people if (found := minutes_of(each.session))]
    if minutes and not sample.simulated and (usual := statistics.median(minutes)) >= 1:
        start = "The median session" if len(minutes) > 1 else "The session"
        yield f"{start} lasted {counted(round(usual), 'minute')}."


def _catch_kind(sample: Sample) -> str:
    catches = (t for each in sample.included for t in each.trials if t["kind"] == "catch")
    are_told = all(trial["told"] for trial in catches)
    return "that said which answer to give" if are_told else "with a known answer"


def _feedback(sample: Sample) -> str:
    """The player gives it wherever a practice trial has a right answer."""
    practice = (t for each in sample.included for t in each.trials if t["kind"] == "practice")
    known = {trial["right"] is not None for trial in practice}
    if len(known) > 1:
        return "with feedback where one answer was right"
    return "with feedback" if known.pop() else "without feedback"
