"""What the analysis found, which two of the paragraphs tell of."""

from dataclasses import dataclass

from ..agreement import Agreement
from ..effects import AnovaResult, Pair
from ..measures import MeasureSummary, PublishedMean
from ..mixed_model import MixedModel
from ..participants import ParticipantSummary
from ..pooled_motions import PooledMotion
from ..ranking.comparison import Comparison
from ..stats.anova import Effect
from ..stats.comparisons import SIGNIFICANT
from ..stats.intervals import Estimate
from ..thresholds.conditions import ConditionThreshold
from ..thresholds.curves import CurveSummary
from ..thresholds.limits import LimitsSummary


@dataclass(frozen=True)
class Findings:
    """The like-named parts of `Results`."""

    thresholds: list[ConditionThreshold]
    false_alarms: Estimate | None
    measures: list[MeasureSummary]
    agreement: Agreement | None
    comparison: Comparison | None
    motions: list[PooledMotion]
    published: list[PublishedMean]
    anova: list[AnovaResult]
    mixed_model: MixedModel | None
    participants: list[ParticipantSummary]

    @property
    def curves(self) -> list[CurveSummary]:
        return [each.summary for each in self.thresholds if isinstance(each.summary, CurveSummary)]

    @property
    def runs(self) -> list[LimitsSummary]:
        return [each.summary for each in self.thresholds if isinstance(each.summary, LimitsSummary)]


def p_of(effect: Effect) -> float | None:
    return effect.p_corrected if effect.epsilon else effect.p


def told_pairs(anova: AnovaResult) -> list[Pair]:
    """Those that follow up an effect of three or more levels, or stand in for a whole ANOVA."""
    if not anova.main:
        return []
    tested = [pair for pair in anova.pairs if pair.t_test]
    if not anova.effects:
        return tested
    found = {e.factors for e in anova.effects if (p := p_of(e)) is not None and p < SIGNIFICANT}
    return [pair for pair in tested if (pair.factor,) in found and pair.newman_keuls]
