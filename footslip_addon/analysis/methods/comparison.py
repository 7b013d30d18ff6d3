"""How a paired comparison was analysed, and what it found."""

from collections.abc import Iterator

from ...words import counted
from ..ranking.comparison import Comparison
from ..ranking.metrics import Predictor
from ..ranking.wording import verdict
from ..sample import Sample
from ..stats.comparisons import SIGNIFICANT
from ..wording import listed
from .prose import MOST_LISTED, observer, p_value, quoted, sentence, were, with_interval


def ranking_method(sample: Sample, found: Comparison) -> Iterator[str]:
    who = observer(sample)
    ties = ", with a tie as half a win for each" if found.ties else ""
    yield (
        f"A Bradley-Terry model was fitted to the choices by maximum likelihood{ties}. Its "
        "strengths are in log odds, with a mean of zero."
    )
    if found.padded:
        yield (
            "Some methods never lost to the rest, so one tie was added to each pair of methods to "
            "keep the strengths finite."
        )
    sampled = found.basis.replace("participant", who)
    if found.basis == "trials":
        yield "Confidence intervals (CI) and tests treat the trials as independent."
    else:
        yield (
            f"Confidence intervals (CI) and tests treat {sampled} as random samples, by "
            f"{'two-way ' * (' and ' in sampled)}cluster-robust jackknife variances, with "
            "generalized p-values to allow for the number of clusters."
        )
    for noun in ("participant", "prompt"):
        if noun not in found.basis:
            yield f"With one {noun.replace('participant', who)}, they say nothing of others."
    holm = ", with Holm's correction of p but not of the intervals" if found.pairs[1:] else ""
    yield f"Strengths were compared in pairs at a two-sided level of {SIGNIFICANT}{holm}."
    if any(each.agreement for each in found.predictors):
        yield (
            "Each metric was scored by the percentage of trials in which the clip with its lower "
            "value was preferred, counting equal values and tied answers as half. This was "
            "tested against 50% in the same way, with Holm's correction over the metrics."
        )


def ranking_results(found: Comparison) -> Iterator[str]:
    strengths = [
        f"{with_interval(each.strength)} for {quoted(each.method)}"
        for each in found.ranking
        if each.strength
    ]
    yield f"The answers were to {counted(found.prompts, 'prompt')}."
    yield f"The strengths were {listed(strengths)}."
    if apart := [quoted(each.method) for each in found.ranking if not each.strength]:
        yield f"No answers linked {listed(apart)} to these methods."
    yield verdict(found, quoted)
    if len(found.pairs) <= MOST_LISTED:
        shares = [
            f"{with_interval(pair.preferred, '%', *_tested(pair.p_holm, len(found.pairs)))} for "
            + " against ".join(map(quoted, pair.methods))
            for pair in found.pairs
        ]
        yield f"The fitted share of the wins was {listed(shares)}."
    if found.ties:
        yield f"Of the trials, {found.ties:,} {were(found.ties)} tied."
    yield from _predictors([each for each in found.predictors if each.agreement])


def _predictors(scored: list[Predictor]) -> Iterator[str]:
    if not scored:
        return
    telling = [each for each in scored if each.p_holm is not None and each.p_holm < SIGNIFICANT]
    if not telling:
        yield "No metric was shown to predict the preferences."
    shares = [
        f"{with_interval(each.agreement, '%', *_tested(each.p_holm, len(scored)))} "
        f"for {each.measure.name}"
        for each in telling or scored[:1]
        if each.agreement
    ]
    start = "the percentage" if telling else "the highest percentage"
    yield sentence(f"{start} of trials won by the clip with the lower value was {listed(shares)}")
    if telling and (rest := len(scored) - len(telling)):
        yield f"It could not be told from 50% for {counted(rest, 'other metric')}."


def _tested(p_holm: float | None, tests: int) -> list[str]:
    if p_holm is None:
        return []
    return [f"corrected {p_value(p_holm)}" if tests > 1 else p_value(p_holm)]
