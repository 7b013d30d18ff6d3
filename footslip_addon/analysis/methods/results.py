"""What was found: thresholds or means, checks of the fits, and tests."""

from collections import Counter
from collections.abc import Iterator

from ...experiment.schema import Factors
from ...words import counted
from ..agreement import Agreement
from ..effects import AnovaResult, Pair
from ..factors import distinguishing
from ..measures import Mean
from ..sample import Sample
from ..stats.anova import Effect
from ..stats.comparisons import SIGNIFICANT
from ..terms import Terms, graded
from ..thresholds.conditions import ConditionThreshold
from ..thresholds.curves import POOR_FIT, TOO_FEW, CurveSummary
from ..thresholds.fits import ABOVE, BELOW, FALLING, FLAT, GUESSING
from ..thresholds.limits import NO_RUN, LimitsSummary
from ..wording import amount, fixed, listed, with_unit
from .comparison import ranking_results
from .findings import Findings, p_of, told_pairs
from .mixed_model import model_results
from .prose import (
    D_PRIME,
    MOST_LISTED,
    either,
    observer,
    p_value,
    quoted,
    sentence,
    share_name,
    span,
    t_result,
    with_interval,
)

MOST_TOLD = 24  # conditions or means; any more are given by their range
_CAUSES = {
    GUESSING: "the answers could not be told from guessing",
    ABOVE: "it lay above the levels tested",
    BELOW: "it lay below the levels tested",
    FLAT: "the answers did not rise with the level",
    FALLING: "the answers fell as the level rose",
    NO_RUN: "too few runs ended with a change of answer",
    TOO_FEW: "at least half of the individual thresholds could not be estimated",
}
_NO_FIT = "no curve could be fitted"


def results(sample: Sample, found: Findings) -> Iterator[str]:
    terms = Terms.of(sample.protocol)
    if sample.simulated:
        yield "These figures reflect only what was assumed of the simulated observers."
    shown = [each for each in found.thresholds if each.summary.participants]
    yield from _thresholds(sample, shown, terms)
    yield from _checks(shown, found)
    if found.measures:
        yield from _means(sample, found, terms)
    if found.comparison:
        yield from ranking_results(found.comparison)
    yield from _motions(sample, found)
    if found.agreement:
        yield from _agreement(found.agreement)
    for each in found.anova:
        yield from _anova(sample, each)
    yield from model_results(found.mixed_model)
    yield from _paper(sample, found)


def _where(terms: Terms, factors: Factors) -> str:
    return listed([terms.phrase(name, level) for name, level in factors.items()])


def _thresholds(sample: Sample, shown: list[ConditionThreshold], terms: Terms) -> Iterator[str]:
    if len(shown) > MOST_TOLD:
        yield from _threshold_range(shown)
        return
    names = distinguishing([each.factors for each in shown])
    for each in shown:
        own = {name: each.factors[name] for name in names if name in each.factors}
        said = each.direction in own.values()
        name, unit = graded(each.factor, "" if said else each.direction)
        of = "" if said else f" for {name}"
        start = f"with {_where(terms, own)}, " if own else ""
        if each.summary.threshold:
            yield sentence(start + _threshold(sample, each, of, unit))
            yield from _left_out(sample, each)
        else:
            cause = _CAUSES.get(each.summary.status, _NO_FIT)
            chance = f", {p_value(each.chance_p)}" if _is_chance(each) and each.chance_p else ""
            count = f"n = {len(each.summary.participants)}{chance}"
            yield sentence(f"{start}no threshold was found{of}, because {cause} ({count})")


def _is_chance(each: ConditionThreshold) -> bool:
    """The condition's own p explains it only if that was the test that it failed."""
    return each.summary.status == GUESSING and (each.chance_p or 0) >= SIGNIFICANT


def _threshold(sample: Sample, each: ConditionThreshold, of: str, unit: str) -> str:
    found = each.summary
    assert found.threshold
    count = found.threshold.n
    mean, details = "mean " if count > 1 else "", [f"n = {count}"]
    if isinstance(found, LimitsSummary):
        details.append(counted(found.runs, "run"))
    parts = [f"the {mean}threshold{of} was {with_interval(found.threshold, unit, *details)}"]
    if isinstance(found, CurveSummary):
        if found.jnd:
            parts.append(f"the {mean}JND was {with_interval(found.jnd, unit)}")
        elif found.jnd_below:
            bound = with_unit(amount(found.jnd_below, 2), unit)
            which = "the median of its upper bounds" if count > 1 else "its upper bound"
            parts.append(f"the JND was too small to estimate ({which} was {bound})")
        if found.accept:
            share = f"{sample.analysis.accept:g}%"
            level = with_interval(found.accept, unit)
            parts.append(f"the level that went unseen {share} of the time was {level}")
    words = listed(parts)
    if each.published:
        words += f"; the published threshold is {with_unit(amount(each.published.value), unit)}"
    return words


def _left_out(sample: Sample, each: ConditionThreshold) -> Iterator[str]:
    statuses = (own.status for own in each.summary.participants if not own.threshold)
    causes = Counter(_CAUSES.get(status, _NO_FIT) for status in statuses)
    parts = [f"{counted(n, observer(sample))} for whom {cause}" for cause, n in causes.items()]
    parts = [part.replace("whom it lay", "whom the threshold lay") for part in parts]
    if isinstance(each.summary, LimitsSummary) and each.summary.failed_runs:
        parts.append(f"{counted(each.summary.failed_runs, 'run')} with no change of answer")
    if parts:
        yield f"This leaves out {listed(parts)}."


def _threshold_range(shown: list[ConditionThreshold]) -> Iterator[str]:
    by_unit: dict[str, list[float]] = {}
    for each in shown:
        if each.summary.threshold:
            unit = graded(each.factor, "")[1]
            by_unit.setdefault(unit, []).append(each.summary.threshold.value)
    if not (count := sum(map(len, by_unit.values()))):
        yield f"No threshold was found in any of the {len(shown)} conditions."
        return
    spans = listed([with_unit(span(own, 3), unit) for unit, own in by_unit.items()])
    yield f"A threshold was found in {count} of the {len(shown)} conditions, and was {spans}."


def _checks(shown: list[ConditionThreshold], found: Findings) -> Iterator[str]:
    fitted = [each for each in shown if each.summary.threshold]
    if not fitted:
        return
    if tests := [each.chance_p for each in fitted if each.chance_p is not None]:
        every = "in every condition with a threshold, " if tests[1:] else ""
        p = p_value(max(tests)).replace("=", "≤" if tests[1:] else "=")
        yield sentence(f"{every}the answers rose with the level more than guesses do ({p})")
    if rate := found.false_alarms:
        mean = "mean " if rate.n > 1 else ""
        yield f"The {mean}false-alarm rate was {with_interval(rate, '%', f'n = {rate.n}')}."
    known = ([d for d in each.d_prime or () if d is not None] for each in fitted)
    if highest := [own[-1] for own in known if own]:
        ends = dict.fromkeys(fixed(each, 1) for each in (min(highest), max(highest)))
        yield f"At the highest level shown, {D_PRIME} was {' to '.join(ends)}."
    fits = [each.goodness_of_fit for each in found.curves if each.goodness_of_fit]
    poor = sum(each.p < POOR_FIT for each in fits)
    if len(fits) == 1:
        verdict = "deviated significantly" if poor else "did not deviate significantly"
        figures = f"deviance {amount(fits[0].deviance)}, expected {amount(fits[0].expected)}"
        yield f"The answers {verdict} from the fit ({figures}, {p_value(fits[0].p)})."
    elif fits:
        where = f"{poor or 'none'} of the {len(fits)} conditions"
        least = p_value(min(each.p for each in fits))
        yield f"The answers deviated significantly from the fits in {where} (lowest {least})."


def _means(sample: Sample, found: Findings, terms: Terms) -> Iterator[str]:
    measure = found.measures[0]
    names = distinguishing([row.label["factors"] for row in measure.cells])
    published = {tuple(each.summary.cells): each.value for each in found.published}

    def figure(row: Mean) -> str:
        assert row.mean
        details = f"n = {row.mean.n}"
        details += f"; against chance, {t_result(row.against_chance)}" if row.against_chance else ""
        if (paper := published.get(tuple(row.cells))) is not None:
            details += f"; published, {with_unit(amount(paper), measure.unit)}"
        return with_interval(row.mean, measure.unit, details)

    def listing(rows: list[tuple[Factors, Mean]]) -> str:
        means = [(where, row) for where, row in rows if row.mean]
        if len(means) > MOST_TOLD:
            values = span((row.mean.value for _, row in means if row.mean), 3)
            return f"{with_unit(values, measure.unit)} over {len(means)} levels"
        if len(means) == 1 and not means[0][0]:
            return figure(means[0][1])
        return "; ".join(f"{figure(row)} with {_where(terms, x)}" for x, row in means)

    name = f"{'mean ' if len(sample.trials) > 1 else ''}{_measure_name(measure.name, sample)}"
    if measure.headline() is measure.cells:
        cells = ({n: x for n, x in r.label["factors"].items() if n in names} for r in measure.cells)
        yield f"The {name} was {listing([*zip(cells, measure.cells, strict=True)])}."
        return
    start = (
        f"{'Averaged over the other factors, the' if len(measure.by_factor) > 1 else 'The'} {name}"
    )
    for factor, rows in measure.by_factor.items():
        yield f"{start} was {listing([({factor: row.label['level']}, row) for row in rows])}."
        start = "It"


def _motions(sample: Sample, found: Findings) -> Iterator[str]:
    """How much the motions differ that a lone condition averages over."""
    if len({each.name for each in found.motions}) != 1 or len(sample.protocol["conditions"]) > 1:
        return
    if found.thresholds and found.thresholds[0].summary.threshold:
        name, unit = "threshold of the pooled answers", graded(found.thresholds[0].factor, "")[1]
        values = {each.motion: each.threshold for each in found.motions}
    elif found.measures:
        name, unit = _measure_name(found.measures[0].name, sample), found.measures[0].unit
        values = {each.motion: each.mean.value if each.mean else None for each in found.motions}
    else:
        return
    known = {motion: value for motion, value in values.items() if value is not None}
    if files := [value for motion, value in known.items() if not motion.endswith("/")]:
        count = counted(len(files), "motion file")
        yield f"For {count} taken singly, the {name} was {with_unit(span(files, 3), unit)}."
    folders = [
        f"{with_unit(amount(value), unit)} for {quoted(motion[:-1])}"
        for motion, value in known.items()
        if motion.endswith("/")
    ]
    if folders:
        yield f"By group of motions, it was {listed(folders)}."


def _measure_name(name: str, sample: Sample) -> str:
    """For the middle of a sentence."""
    if sample.rules["task"] == "rating" and name in sample.rules["scales"]:
        return f"rating of {quoted(name)}" if len(sample.rules["scales"]) > 1 else "rating"
    if name in ("Threshold", "JND"):
        return name.replace("Threshold", "threshold")
    names = {"rating": "rating", "sorting": "sorting penalty"}
    return names.get(sample.rules["task"]) or share_name(sample)


def _agreement(found: Agreement) -> Iterator[str]:
    if r := found.spearman:
        test = f"; against zero, {t_result(found.against_zero)}" if found.against_zero else ""
        figure = with_interval(r, "", f"n = {r.n}{test}")
        yield f"The {'mean ' if r.n > 1 else ''}correlation with the true values was {figure}."
    shares = {"rated higher": found.rated_higher, "picked": found.picked}
    if parts := [f"{how} on {with_interval(x, '%')} of trials" for how, x in shares.items() if x]:
        yield f"The one with the higher true value was {listed(parts)}."


def _anova(sample: Sample, found: AnovaResult) -> Iterator[str]:
    terms, name = found.terms, _measure_name(found.measure, sample)
    if not found.effects:
        if pairs := told_pairs(found):
            yield f"No ANOVA of the {name} was possible, so levels were compared directly."
            yield from _pairs(pairs, found)
        return
    mixed = 0 < len(found.between) < len(found.factors)
    kind = "mixed" if mixed else "between-groups" if found.between else "repeated-measures"
    only = [
        f"{terms.factor(factor)} {either(terms.named(factor, level) for level in levels)}"
        for factor, levels in found.only.items()
    ]
    details = [f"n = {found.n}", *(f"only {each}" for each in only)]
    if mixed:
        details.append(f"{listed([*map(terms.factor, found.between)])} between groups")
    if found.averaged:
        details.append(f"averaged over {listed([*map(terms.factor, found.averaged)])}")
    effects = [_effect(each, terms) for each in found.effects if each.F is not None]
    whole = "; ".join([*effects[:-1], f"and {effects[-1]}"]) if effects[1:] else effects[0]
    yield f"A {kind} ANOVA of the {name} ({'; '.join(details)}) showed {whole}."
    yield from _pairs(told_pairs(found), found)


def _effect(effect: Effect, terms: Terms) -> str:
    p, names = p_of(effect), listed([*map(terms.factor, effect.factors)])
    assert p is not None
    what = "interaction of" if len(effect.factors) > 1 else "effect of"
    figures = ["F({}, {}) = ".format(*effect.df) + fixed(effect.F)]
    figures += [f"ε = {fixed(effect.epsilon)}"] if effect.epsilon else []
    figures += [p_value(p), f"partial η² = {fixed(effect.partial_eta2)}"]
    verdict = "a significant" if p < SIGNIFICANT else "no significant"
    return f"{verdict} {what} {names}, {', '.join(figures)}"


def _pairs(pairs: list[Pair], found: AnovaResult) -> Iterator[str]:
    terms = found.terms
    for factor in dict.fromkeys(pair.factor for pair in pairs):
        own = [(pair, pair.t_test) for pair in pairs if pair.factor == factor and pair.t_test]
        differing = [
            (p, t) for p, t in own if (t.p if t.p_holm is None else t.p_holm) < SIGNIFICANT
        ]
        start = f"For {terms.factor(factor)}, {len(differing) or 'none'} of"
        start += f" {counted(len(own), 'comparison')} {'were' if differing[1:] else 'was'}"
        parts = []
        for pair, test in differing if len(differing) <= MOST_LISTED // 2 else ():
            ordered = pair.levels if test.difference > 0 else pair.levels[::-1]
            high, low = (terms.named(factor, level) for level in ordered)
            where = f" with {_where(terms, pair.where)}" if pair.where else ""
            parts.append(f"higher at {high} than at {low}{where}, {t_result(test, signed=False)}")
        yield f"{start} significant{': ' if parts else ''}{'; '.join(parts)}."


def _paper(sample: Sample, found: Findings) -> Iterator[str]:
    cited = any(each.published and each.summary.threshold for each in found.thresholds)
    if sample.analysis.paper and (cited or found.published):
        yield sentence(f"published figures are from {sample.analysis.paper}")
