"""A draft of a paper's methods paragraph, from what the counted participants saw."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from ...experiment.schema import level_values
from ...study.spec.design import level_text, levels_by_factor
from ...words import counted, short_list
from ..effects import AnovaResult
from ..sample import ExclusionKind, Sample
from ..thresholds.conditions import ConditionThreshold
from ..thresholds.fits import REPLICATES, SHARP
from ..wording import amount, listed, with_unit

_TASKS = {
    "yes-no": "Each trial showed one clip",
    "same-different": "Each trial showed a clip and its reference in turn, in random order",
    "choice": "Each trial showed two clips in turn, in random order",
    "sides": "Each trial showed two versions side by side, with their sides counterbalanced",
    "match": "Each trial showed a clip among looping references",
    "rating": "Each trial showed one clip",
    "sorting": "Each trial showed all the levels at once, looping, to be put in order",
}
_ORDERS = {
    "latin": "in an order counterbalanced by a Latin square",
    "fixed": "in a fixed order",
    "random": "in random order",
}


def methods_of(
    sample: Sample, thresholds: list[ConditionThreshold], anovas: list[AnovaResult], has_truth: bool
) -> str:
    sentences = [*_participants(sample), *_clips(sample), *_procedure(sample)]
    sentences += _analysis(sample, thresholds)
    if any(each.effects for each in anovas):
        sentences.append(
            "Effects were tested by ANOVA on participants' values, with the Greenhouse-Geisser "
            "correction for repeated measures, and levels were compared by t-tests and, where "
            "there were three or more, by the Newman-Keuls method."
        )
    if has_truth:
        sentences.append("Ratings were compared with true values by Spearman's r, with mid-ranks.")
    return " ".join(sentences)


def _participants(sample: Sample) -> Iterator[str]:
    count, kinds = len(sample.participants), Counter(each.kind for each in sample.exclusions)
    if sample.simulated:
        who = counted(count, "simulated observer")
        yield f"These results are simulated: no person took part, only {who}."
    else:
        yield f"The study was run in a web browser with {counted(count, 'participant')}."
    if reasons := [f"{kinds[kind]} {kind.value}" for kind in ExclusionKind if kinds[kind]]:
        yield f"Excluded were {listed(reasons)}, which left {len(sample.trials)}."
    if early := sum(not each.session.finished for each in sample.included):
        yield f"Of those counted, {early} stopped early."


def _span(values: Iterable[float]) -> str:
    ends = sorted(values)
    return " to ".join(dict.fromkeys(amount(each, 4) for each in (ends[0], ends[-1])))


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _all(values: Iterable[Any]) -> str:
    return listed(sorted(set(map(str, values))))


def _clips(sample: Sample) -> Iterator[str]:
    """The manifest speaks only for clips that are still those that were seen."""
    tests = [trial for trials in sample.trials.values() for trial in trials]
    seen = sorted({clip for trial in tests for clip in trial["clips"] + trial["references"]})
    clips = [sample.protocol["clips"][index] for index in seen]
    sizes = _all(f"{clip['width']} × {clip['height']}" for clip in clips)
    seconds = _span(clip["seconds"] for clip in clips)
    facts = f"The stimuli were {counted(len(clips), 'clip')} of {seconds} s at {sizes} pixels"
    manifest = sample.manifest or {"clips": []}
    known = {clip["sha256"]: clip for clip in manifest["clips"]}
    if sample.simulated:
        yield f"{facts}, as planned; none was shown."
    elif all(clip["sha256"] in known for clip in clips):
        own, versions = [known[clip["sha256"]] for clip in clips], manifest["versions"]
        rates = _all(level_text(clip["fps"]) for clip in own)
        yield (
            f"{facts} and {rates} frames a second, rendered "
            f"with {_all(clip['engine'].title() for clip in own)} in Blender {versions['blender']} "
            f"by Footslip {versions['footslip']}."
        )
    else:
        yield f"{facts}. [They have been rendered anew since: add their frame rate and renderer.]"
    if not sample.simulated:
        width = statistics.median(trial["playback"]["clip_width"] for trial in tests)
        yield f"They were displayed at a median width of {amount(width)} CSS pixels."
    conditions = [sample.protocol["conditions"][k] for k in sorted({t["condition"] for t in tests})]
    levels = levels_by_factor(each["factors"] for each in conditions)
    factors = [
        f"{n} ({short_list([*map(level_text, x)], 12)})" for n, x in levels.items() if len(x) > 1
    ]
    if factors:
        yield f"The conditions differed in {listed(factors)}."
    ranges: dict[tuple[str, str], list[float]] = {}
    for each in (condition for condition in conditions if condition["factor"]):
        name, unit = each["factor"], each["unit"]
        if each["direction"] and unit == "%":
            name = "the root's error of speed"
        elif each["direction"] and unit == "mm":
            name, unit = each["direction"], "mm a step"
        ranges.setdefault((name, unit), []).extend(level_values(each))
    if spans := [f"{name} from {with_unit(_span(x), unit)}" for (name, unit), x in ranges.items()]:
        yield f"The levels were of {listed(spans)}."


def _procedure(sample: Sample) -> Iterator[str]:
    rules, task = sample.rules, sample.rules["task"]
    shows = _TASKS["sides" if rules["sides"] else task]
    if task != "match" and any(trials[0]["references"] for trials in sample.trials.values()):
        shows += ", beside a looping reference"
    yield f"{shows}, with the prompt “{rules['question']}”"
    if task == "rating":
        scales = listed([f"“{scale}”" for scale in rules["scales"]])
        yield f"Ratings of {scales} were from {rules['lowest']} to {rules['highest']}."
        if rules["compare"]:
            yield f"They followed the question “{rules['compare']}”"
    elif task != "sorting":
        yield f"The answer was {' or '.join(f'“{each}”' for each in rules['answers'])}."
    if rules["replays"]:
        yield f"A trial could be replayed {_times(rules['replays'])}."
    yield _levels(sample)
    if rules["blocks"]:
        some = f", {rules['blocks_each']} for each participant" if rules["blocks_each"] else ""
        yield f"Trials were blocked by {listed(rules['blocks'])}, {_ORDERS[rules['order']]}{some}."
    if rules["between"]:
        yield f"Each participant saw one level of {listed(rules['between'])}."
    extras = [counted(rules["practice"], "practice trial")] if rules["practice"] else []
    extras += [f"{counted(rules['catch'], 'catch trial')} a block"] if rules["catch"] else []
    if extras:
        yield f"The analysis leaves out {listed(extras)}."
    yield f"Test trials numbered {_span(map(len, sample.trials.values()))} for each participant."
    if (count := len({each.session.edition for each in sample.included} | {sample.edition})) > 1:
        yield f"[{count} editions of the study are pooled, and this describes {sample.edition}.]"


def _levels(sample: Sample) -> str:
    rules = sample.rules
    if rules["procedure"] == "constant":
        what = "set" if rules["task"] == "sorting" else "clip"
        return f"Each {what} was shown {_times(rules['repeats'])}, in random order."
    if rules["procedure"] == "limits":
        return (
            f"By the method of limits, each condition had {counted(rules['runs'], 'run')}, rising "
            "and falling in turn until the answer changed."
        )
    steps = _span(condition["step"] or 0 for condition in sample.protocol["conditions"])
    down = "the same" if rules["down_ratio"] == 1 else f"{amount(rules['down_ratio'])} times that"
    if rules["halvings"]:
        steps += f", halved at the first {counted(rules['halvings'], 'reversal')}"
    return (
        "Each condition had two interleaved one-up, one-down staircases, from the lowest level and "
        f"the highest. The step up was {steps}, the step down was {down}, and each ended after "
        f"{counted(rules['reversals'], 'reversal')}. The nearest rendered level was shown."
    )


def _analysis(sample: Sample, thresholds: list[ConditionThreshold]) -> Iterator[str]:
    analysis, procedure, people = sample.analysis, sample.rules["procedure"], len(sample.trials)
    if lost := sum(len(each.trials) for each in sample.exclusions if each.what == "trials"):
        share = f"{analysis.most_dropped:g}%"
        yield f"We left out {counted(lost, 'trial')} with over {share} of frames dropped."
    if procedure == "limits":
        lost = sum(each.what == "run" for each in sample.exclusions)
        yield (
            "A run's estimate was the level at which the answer changed, and a threshold is the "
            f"mean over runs{f', without {lost} that failed or were spoiled' if lost else ''}."
        )
    elif thresholds:
        curve = "logistic" if analysis.curve == "logistic" else "cumulative normal"
        guess = " and a guess rate of 50%" if sample.rules["task"] == "choice" else ""
        yield (
            f"A {curve} curve with {100 * analysis.lapse:g}% of answers random{guess} was fitted "
            "by maximum likelihood to each participant's answers in each condition, with intervals "
            f"from {REPLICATES} parametric bootstrap samples. The threshold (PSE) is the "
            "underlying curve's 50% point, and the JND is from there to its 75% point. Both are "
            "given as means over participants."
        )
        if procedure != "constant" and people > 1:
            yield "Since staircases bias slopes, mean JNDs are of fits with Firth's penalty."
        if procedure == "halving" and people > 1:
            yield "The bias that remained was found by simulating the staircases, and divided out."
        fits = [own for each in thresholds for own in each.summary.participants]
        if lost := sum(not own.threshold for own in fits):
            yield f"Of {len(fits)} fits, {lost} gave no threshold within the levels."
        if sharp := sum(own.status == SHARP for own in fits):
            yield (
                f"In {counted(sharp, 'fit')} the answers changed too sharply for a slope, so "
                "Firth's penalty was used, and the interval was widened to the levels around the "
                "change."
            )
    if people > 2:
        yield (
            "The 95% intervals of means are bootstrap percentiles over participants, widened by "
            "the ratio of Student's t to z for the sample's size."
        )
