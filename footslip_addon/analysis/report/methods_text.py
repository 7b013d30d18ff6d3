"""A draft of a paper's methods paragraph, from what the counted participants saw."""

import statistics
from collections.abc import Iterable
from typing import Any

from ...files import Json
from ...study.spec.design import shown
from ...words import counted, short_list
from ..fits import REPLICATES, SHARP
from ..sample import Sample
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
_CAUSES = {
    "was named": "by the experimenter",
    "did not": "for not finishing",
    "got": "for failing catch trials",
    "took part": "for having seen another version of the study",
    "had no": "for having no usable trial",
}


def methods_of(sample: Sample, results: Json) -> str:
    parts = _participants(sample), _clips(sample), _procedure(sample), _analysis(sample, results)
    return " ".join(sentence for part in parts for sentence in part if sentence)


def _participants(sample: Sample) -> list[str]:
    causes = [each["cause"] for each in sample.exclusions if each["what"] == "participant"]
    counts = {why: sum(c.startswith(start) for c in causes) for start, why in _CAUSES.items()}
    reasons = listed([f"{count} {why}" for why, count in counts.items() if count])
    rest = f" Excluded were {reasons}, which left {len(sample.tests)}." * bool(causes)
    if sample.simulated:
        who = counted(len(sample.visits), "simulated observer")
        return [f"These results are simulated: no person took part, only {who}.{rest}"]
    early = sum(not visit.session.finished for visit in sample.counted)
    who = counted(len(sample.visits), "participant")
    return [
        f"The study was run in a web browser with {who}.{rest}",
        f"Of those counted, {early} stopped early." * bool(early),
    ]


def _span(values: Iterable[float]) -> str:
    ends = sorted(values)
    return " to ".join(dict.fromkeys(amount(each, 4) for each in (ends[0], ends[-1])))


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _all(values: Iterable[Any]) -> str:
    return listed(sorted(set(map(str, values))))


def _clips(sample: Sample) -> list[str]:
    """The manifest speaks only for clips that are still those that were seen."""
    tests = [trial for trials in sample.tests.values() for trial in trials]
    seen = sorted({clip for trial in tests for clip in trial["clips"] + trial["references"]})
    clips = [sample.protocol["clips"][index] for index in seen]
    sizes = _all(f"{clip['width']} × {clip['height']}" for clip in clips)
    seconds = _span(clip["seconds"] for clip in clips)
    facts = f"The stimuli were {counted(len(clips), 'clip')} of {seconds} s at {sizes} pixels"
    manifest = sample.manifest or {"clips": []}
    known = {clip["sha256"]: clip for clip in manifest["clips"]}
    if sample.simulated:
        facts += ", as planned; none was shown."
    elif all(clip["sha256"] in known for clip in clips):
        own, versions = [known[clip["sha256"]] for clip in clips], manifest["versions"]
        facts += (
            f" and {_all(shown(clip['fps']) for clip in own)} frames a second, rendered with "
            f"{_all(clip['engine'].title() for clip in own)} in Blender {versions['blender']} by "
            f"Footslip {versions['footslip']}."
        )
    else:
        facts += ". [They have been rendered anew since: add their frame rate and renderer.]"
    levels: dict[str, dict[Any, None]] = {}
    conditions = [sample.protocol["conditions"][k] for k in sorted({t["condition"] for t in tests})]
    for name, level in (pair for each in conditions for pair in each["factors"].items()):
        levels.setdefault(name, {})[level] = None
    factors = [f"{n} ({short_list([*map(shown, x)], 12)})" for n, x in levels.items() if len(x) > 1]
    ranges: dict[tuple[str, str], list[float]] = {}
    for each in (condition for condition in conditions if condition["factor"]):
        name = (
            "the root's error of speed"
            if each["unit"] == "%" and each["direction"]
            else each["factor"]
        )
        slip = each["direction"] and each["unit"] == "mm"
        key = (each["direction"], "mm a step") if slip else (name, each["unit"])
        ranges.setdefault(key, []).extend(x["level"] for x in each["levels"])
    spans = [f"{name} from {with_unit(_span(own), unit)}" for (name, unit), own in ranges.items()]
    widths = [trial["playback"]["clip_width"] for trial in tests]
    return [
        facts,
        f"They were displayed at a median width of {amount(statistics.median(widths))} CSS pixels."
        * (not sample.simulated),
        f"The conditions differed in {listed(factors)}." * bool(factors),
        f"The levels were of {listed(spans)}." * bool(spans),
    ]


def _procedure(sample: Sample) -> list[str]:
    rules = sample.rules
    task, beside = rules["task"], any(t[0]["references"] for t in sample.tests.values())
    shows = _TASKS["sides" if rules["sides"] else task]
    shows += ", beside a looping reference" * (beside and task != "match")
    answers = f"The answer was {' or '.join(f'“{each}”' for each in rules['answers'])}."
    if task == "rating":
        scales = listed([f"“{scale}”" for scale in rules["scales"]])
        answers = f"Ratings of {scales} were from {rules['lowest']} to {rules['highest']}."
        answers += f" They followed the question “{rules['compare']}”" * bool(rules["compare"])
    order = {
        "latin": "in an order counterbalanced by a Latin square",
        "fixed": "in a fixed order",
        "random": "in random order",
    }[rules["order"]]
    some = f", {rules['blocks_each']} for each participant" * bool(rules["blocks_each"])
    extras = [counted(rules["practice"], "practice trial")] * bool(rules["practice"])
    extras += [f"{counted(rules['catch'], 'catch trial')} a block"] * bool(rules["catch"])
    editions = {visit.session.edition for visit in sample.counted} | {sample.edition}
    return [
        f"{shows}, with the prompt “{rules['question']}”",
        answers * (task != "sorting"),
        f"A trial could be replayed {_times(rules['replays'])}." * bool(rules["replays"]),
        _levels(sample),
        f"Trials were blocked by {listed(rules['blocks'])}, {order}{some}." * bool(rules["blocks"]),
        f"Each participant saw one level of {listed(rules['between'])}." * bool(rules["between"]),
        f"The analysis leaves out {listed(extras)}." * bool(extras),
        f"Test trials numbered {_span(map(len, sample.tests.values()))} for each participant.",
        f"[{len(editions)} editions of the study are pooled, and this describes {sample.edition}.]"
        * (len(editions) > 1),
    ]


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
    steps = _span(condition["step"] for condition in sample.protocol["conditions"])
    down = "the same" if rules["down_ratio"] == 1 else f"{amount(rules['down_ratio'])} times that"
    halved = f", halved at the first {counted(rules['halvings'], 'reversal')}"
    return (
        "Each condition had two interleaved one-up, one-down staircases, from the lowest level and "
        f"the highest. The step up was {steps}{halved * bool(rules['halvings'])}, the step down "
        f"was {down}, and each ended after "
        f"{counted(rules['reversals'], 'reversal')}. The nearest rendered level was shown."
    )


def _analysis(sample: Sample, results: Json) -> list[str]:
    rules, analysis, sentences = sample.rules, sample.analysis, []
    if lost := sum(len(each["trials"]) for each in sample.exclusions if each["what"] == "trials"):
        share = f"{analysis.most_dropped:g}%"
        sentences.append(
            f"We left out {counted(lost, 'trial')} with over {share} of frames dropped."
        )
    if rules["procedure"] == "limits":
        lost = sum(each["what"] == "run" for each in sample.exclusions)
        sentences.append(
            "A run's estimate was the level at which the answer changed, and a threshold is the "
            f"mean over runs{f', without {lost} that failed or were spoiled' * bool(lost)}."
        )
    elif results["thresholds"]:
        curve = "logistic" if analysis.curve == "logistic" else "cumulative normal"
        guess = " and a guess rate of 50%" * (rules["task"] == "choice")
        sentences += [
            f"A {curve} curve with {100 * analysis.lapse:g}% of answers random{guess} was fitted "
            "by maximum likelihood to each participant's answers in each condition, with intervals "
            f"from {REPLICATES} parametric bootstrap samples. The threshold (PSE) is the "
            "underlying curve's 50% point, and the JND is from there to its 75% point. Both are "
            "given as means over participants.",
            "Since staircases bias slopes, mean JNDs are of fits with Firth's penalty."
            * (rules["procedure"] != "constant" and results["n"] > 1),
            "The bias that remained was found by simulating the staircases, and divided out."
            * (rules["procedure"] == "halving" and results["n"] > 1),
        ]
    fits = [own for each in results["thresholds"] for own in each["participants"]]
    if rules["procedure"] != "limits" and (lost := sum(not own["threshold"] for own in fits)):
        sentences.append(f"Of {len(fits)} fits, {lost} gave no threshold within the levels.")
    if sharp := sum(own["status"] == SHARP for own in fits):
        sentences.append(
            f"In {counted(sharp, 'fit')} the answers changed too sharply for a slope, so Firth's "
            "penalty was used, and the interval was widened to the levels around the change."
        )
    if results["n"] > 2:
        sentences.append(
            "The 95% intervals of means are bootstrap percentiles over participants, widened by "
            "the ratio of Student's t to z for the sample's size."
        )
    if any(each["effects"] for each in results["anova"]):
        sentences.append(
            "Effects were tested by ANOVA on participants' values, with the Greenhouse-Geisser "
            "correction for repeated measures, and levels were compared by t-tests and, where "
            "there were three or more, by the Newman-Keuls method."
        )
    if results["agreement"]:
        sentences.append("Ratings were compared with true values by Spearman's r, with mid-ranks.")
    return sentences
