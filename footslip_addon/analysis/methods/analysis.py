"""How the answers were analysed. A step is told only if it was taken."""

from collections import Counter
from collections.abc import Iterator

from ...words import counted
from ..participants import QUICKEST_MS
from ..sample import Sample
from ..stats.intervals import Estimate
from ..thresholds import guessing
from ..thresholds.curves import POOR_FIT, curve_of
from ..thresholds.fits import REPLICATES, SHARP
from ..wording import listed
from .comparison import ranking_method
from .findings import Findings, told_pairs
from .mixed_model import model_method
from .prose import D_PRIME, observer, quoted, share_name, size_rule


def analysis(sample: Sample, found: Findings) -> Iterator[str]:
    yield from _trials(sample, found)
    if sample.fits.chance.participants:
        yield from _guessing(sample)
    if found.runs:
        yield from _runs(sample, found)
    if found.curves:
        yield from _curves(sample, found)
    if any(each.d_prime and each.summary.threshold for each in found.thresholds):
        yield f"Sensitivity ({D_PRIME}) was computed from pooled answers, by the log-linear rule."
    if found.measures:
        yield from _measure(sample, found)
    if found.comparison:
        yield from ranking_method(sample, found.comparison)
    yield from _intervals(sample, found)
    yield from _tests(found)
    yield from model_method(sample, found.mixed_model)


def _trials(sample: Sample, found: Findings) -> Iterator[str]:
    given = [trial for each in sample.included for trial in each.trials]
    tests, kept = sum(t["kind"] == "test" for t in given), sum(map(len, sample.trials.values()))
    trials = f"{tests:,} test trials of the {counted(len(sample.trials), observer(sample))}"
    trials = trials.replace(" the 1 ", " the ")
    if tests == kept:
        yield f"All {trials} were analysed." if tests > 1 else "The one test trial was analysed."
    else:
        why = listed([f"{n:,} {cause}" for cause, n in _losses(sample, tests - kept).items()])
        yield f"From the {trials}, we left out {why}, and analysed {kept:,}."
    if sample.rescored:
        yield (
            "The answer to be counted had been specified wrongly, so the answers of "
            f"{counted(len(sample.rescored), observer(sample))} were scored again afterwards."
        )
    if quick := sum(each.quick_answers for each in found.participants if each.counted):
        yield (
            f"In {counted(quick, 'test trial')} the answer came within {QUICKEST_MS} ms of the "
            "question; none was left out for that."
        )


def _losses(sample: Sample, total: int) -> Counter[str]:
    """How many trials were left out, by cause. Those not listed singly were in spoiled runs."""
    jerky = f"dropped over {sample.analysis.most_dropped:g}% of its frames"
    sized = f"for their size on screen ({size_rule(sample)})"
    causes: Counter[str] = Counter()
    for each in sample.exclusions:
        if each.what == "trials" and each.participant in sample.trials:
            causes[f"because each {jerky}" if jerky in each.cause else sized] += len(each.trials)
    if spoiled := total - causes.total():
        causes[f"in runs that were unfinished or in which a trial {jerky}"] = spoiled
    return causes


def _guessing(sample: Sample) -> Iterator[str]:
    who, own = observer(sample), guessing.level_within_condition(sample.rules["procedure"])
    yield (
        "To rule out guessing, the likelihood ratio of a rising curve to a flat line was compared "
        f"with that of {guessing.GUESSERS:,} simulated guessers under the same procedure. A "
        f"threshold required p < {guessing.STRICT} for the whole study and for the {who}, "
        f"p < {guessing.USUAL} for the condition, and p < {own} for the {who} in that condition."
    )


def _false_alarms(sample: Sample) -> str:
    return (
        f"Each {observer(sample)}'s false-alarm rate was estimated from all their answers, as the "
        "lower asymptote of their psychometric curves."
    )


def _runs(sample: Sample, found: Findings) -> Iterator[str]:
    yield (
        "A run's estimate was the level at which the answer changed, and a threshold was the mean "
        "of these. A run that reached the end of the levels with no change gave no estimate."
    )
    if found.false_alarms:
        yield _false_alarms(sample)
        if any(each.false_alarm_shift for each in found.runs):
            yield (
                "False alarms end ascending runs early, so the bias that they cause was found by "
                "simulation and removed from each threshold."
            )
        elif any(each.threshold for each in found.runs):
            yield "The rate was too low to need a correction of the thresholds."


def _curves(sample: Sample, found: Findings) -> Iterator[str]:
    rules, settings, who = sample.rules, sample.analysis, observer(sample)
    curve = "logistic" if settings.curve == "logistic" else "cumulative normal"
    forced = curve_of(rules, settings).guess
    rates = [f"a lapse rate of {100 * settings.lapse:g}%"] + ["a guess rate of 50%"] * bool(forced)
    whose = "the" if len(sample.trials) == 1 else "each"
    where = " in each condition" if len(found.curves) > 1 else ""
    yield (
        f"A {curve} psychometric curve, with {listed(rates)}, was fitted by maximum likelihood to "
        f"{whose} {who}'s {share_name(sample)}{where}."
    )
    if found.false_alarms:
        yield _false_alarms(sample)
    half = " (75% correct)" if forced else ""
    yield (
        f"The threshold (point of subjective equality, PSE) is the level half way up the "
        f"curve{half}, and the just noticeable difference (JND) is the distance from there to the "
        "level three quarters of the way up."
    )
    fits = [own for each in found.curves for own in each.participants]
    if sharp := sum(own.status == SHARP for own in fits):
        which = f"{sharp} of the {len(fits)} fits" if len(fits) > 1 else "the fit"
        yield (
            f"In {which} the answers changed too sharply to give a slope, so Firth's penalty was "
            "used, and the JND has only an upper bound."
        )
    averaged = [each for each in found.curves if each.threshold and each.threshold.n > 1]
    if rules["procedure"] != "constant" and any(each.jnd for each in averaged):
        yield "Since staircases make slopes too steep, mean JNDs are of fits with Firth's penalty."
    if corrected := sum(bool(each.threshold_bias) for each in averaged):
        some = f" in {counted(corrected, 'condition')}" if corrected < len(averaged) else ""
        yield (
            f"The bias of the mean threshold and JND{some} was found by simulating the procedure "
            "and its analysis, and removed."
        )
    if any(each.goodness_of_fit for each in found.curves):
        yield (
            f"Goodness of fit was tested by the deviance, against {REPLICATES} parametric "
            f"bootstrap samples of each fit, at a level of {POOR_FIT}."
        )


def _measure(sample: Sample, found: Findings) -> Iterator[str]:
    rules, measure, who = sample.rules, found.measures[0], observer(sample)
    if rules["task"] == "sorting":
        what = "sorting penalty, which is the number of places that a clip was put from its own"
    elif rules["task"] == "rating":
        what = "mean rating" + (" over the scales" if len(rules["scales"]) > 1 else "")
    elif rules["sides"]:
        answer = quoted(rules["answers"][rules["seen"] or 0])
        what = (
            f"{share_name(sample)} of each pair (that which was {answer} in the arrangement "
            "described above), on whichever side it was shown"
        )
    else:
        what = share_name(sample)
    start = "In conditions with one level, the" if found.thresholds else "The"
    yield f"{start} measure was {'each' if len(sample.trials) > 1 else 'the'} {who}'s {what}."
    if tests := [row for row in measure.headline() if row.against_chance]:
        holm = ", with Holm's correction" if len(tests) > 1 else ""
        yield f"It was compared with chance ({measure.chance:.3g}%) by two-sided t-tests{holm}."
    if found.agreement:
        yield (
            f"Each {who}'s ratings were compared with the true values by Spearman's rank "
            "correlation, with mid-ranks for ties."
        )


def _intervals(sample: Sample, found: Findings) -> Iterator[str]:
    means: list[Estimate | None] = [each.summary.threshold for each in found.thresholds]
    means += [row.mean for each in found.measures[:1] for row in each.headline()]
    bases, who = {each.basis for each in means if each} - {"none"}, observer(sample)
    ways = {
        "participants": f"bootstrap percentiles over {who}s, widened for the sample's size by "
        "Student's t",
        "t": f"Student's t intervals{f' where there were two {who}s' if len(bases) > 1 else ''}",
        "trials": f"from {REPLICATES} parametric bootstrap samples of one {who}'s trials",
        "runs": f"Student's t intervals over one {who}'s runs",
    }
    if used := [words for basis, words in ways.items() if basis in bases]:
        yield f"Confidence intervals (CI) are {', or '.join(used)}."
        if any(each.jnd and each.jnd.basis == "participants" for each in found.curves):
            yield "Those of mean JNDs are instead by Cox's method for log-normal values."
        if found.false_alarms and any(each.summary.threshold for each in found.thresholds):
            yield "They include the uncertainty of the false-alarm rate."
    if bases & {"trials", "runs"}:
        yield f"An interval from one {who} says nothing of how others would differ."


def _tests(found: Findings) -> Iterator[str]:
    effects = [effect for each in found.anova for effect in each.effects]
    if effects:
        yield "Effects were tested by analysis of variance (ANOVA), at a level of 0.05."
    if any(effect.epsilon for effect in effects):
        yield (
            "Where ε is given, p has the Greenhouse-Geisser correction and the degrees of freedom "
            "are uncorrected."
        )
    if pairs := [pair for each in found.anova for pair in told_pairs(each)]:
        kinds = {"paired" if pair.paired else "Welch's": None for pair in pairs}
        yield f"Levels were compared by {listed([*kinds])} t-tests, with Holm's correction."
