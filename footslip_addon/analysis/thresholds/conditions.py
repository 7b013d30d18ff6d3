"""Each condition's threshold, and those of slip as the viewing contexts that the add-on loads."""

from collections import defaultdict
from dataclasses import dataclass, field

from ...experiment.conditions import described
from ...experiment.schema import Factors
from ...slip.measure.thresholds import DIRECTIONS, UNITS, Threshold, ViewingContext
from ...slip.measure.user_thresholds import MOST_CHARACTERS
from ..factors import condition_names
from ..published import published_by_condition
from ..sample import Sample
from ..serialize import INLINE, UNSTORED, rounded
from ..wording import participant_count
from .counts import levels_of
from .curves import CurveSummary
from .limits import LimitsSummary

_TASKS = {
    "yes-no": "yes or no",
    "same-different": "same or different",
    "choice": "a choice of two",
    "match": "a match to references",
}
_HALF = MOST_CHARACTERS // 2 - 10  # of a context's name, for its title and for its factors


@dataclass(frozen=True)
class PublishedThreshold:
    value: float
    jnd: float | None


@dataclass(frozen=True)
class ConditionThreshold:
    name: str = field(metadata=UNSTORED)
    factors: Factors  # this and the next three are the condition's
    factor: str
    unit: str
    direction: str
    condition: int  # its index in the protocol
    levels: list[float]
    published: PublishedThreshold | None
    chance_p: float | None  # how often guessers' answers rise as much with the level
    d_prime: list[float] | None  # at each level
    summary: CurveSummary | LimitsSummary = field(metadata=INLINE)


def thresholds_of(sample: Sample) -> list[ConditionThreshold]:
    fitted, papers = sample.fits, published_by_condition(sample.analysis, sample.protocol)
    chosen = {index: sample.protocol["conditions"][index] for index in fitted.counts}
    found, names = [], condition_names(rounded([*chosen.values()]))  # with levels as stored
    for name, (index, c) in zip(names, chosen.items(), strict=True):
        paper, levels = papers[index], levels_of(c).tolist()
        published = PublishedThreshold(paper.value, paper.jnd or None) if paper else None
        about = name, c["factors"], c["factor"], c["unit"], c["direction"], index, levels, published
        tests = sample.fits.chance.conditions.get(index), fitted.d_primes(index)
        found.append(ConditionThreshold(*about, *tests, fitted.summary(index)))
    return found


def contexts_of(sample: Sample, thresholds: list[ConditionThreshold]) -> list[ViewingContext]:
    """Conditions that differ only in direction, and in what goes with it, are one context."""
    slips = [each for each in thresholds if each.direction in DIRECTIONS]
    directions = {each.direction for each in slips}
    dividing = [
        name
        for name in dict.fromkeys(name for each in slips for name in each.factors)
        if len({(each.direction, each.factors.get(name)) for each in slips}) > len(directions)
    ]
    members = defaultdict(list)
    for each in slips:
        if (mean := each.summary.threshold) and mean.value > 0 and each.unit in UNITS:
            members[*((n, each.factors[n]) for n in dividing if n in each.factors),].append(each)
    return [_context(sample, dict(key), own) for key, own in members.items()]


def _context(sample: Sample, factors: Factors, members: list[ConditionThreshold]) -> ViewingContext:
    title = sample.title[:_HALF].strip() or "Study"
    name = f"{title}, {described(factors)[:_HALF]}" if factors else title
    rows = [row for each in members for row in each.summary.participants]
    people = {row.participant for row in rows if row.threshold}
    who = participant_count(len(people), sample.simulated)
    source = f"Footslip study: {_TASKS[sample.rules['task']]}, {who}"
    if not all(row.threshold for row in rows):
        source += "; some had no threshold within the levels"
    thresholds = []
    for each in members:
        found = each.summary
        assert found.threshold
        jnd = found.jnd.value if isinstance(found, CurveSummary) and found.jnd else None
        curve = sample.analysis.curve if jnd else None
        thresholds.append(Threshold(each.direction, found.threshold.value, jnd, each.unit, curve))
    return ViewingContext(name, source, tuple(thresholds))
