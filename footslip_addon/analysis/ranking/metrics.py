"""The clips' metrics: each method's means, and how well each metric predicts the preferences."""

from dataclasses import dataclass, field

import numpy as np

from ...experiment.schema import Protocol
from ...motion.rotations import Array
from ...slip.measure.published import MEASURES, SLIP, Measure
from ..serialize import UNSTORED
from ..stats.comparisons import holm
from ..stats.intervals import Estimate, t_estimate
from .order import mean_score
from .votes import Indices, Votes

METRICS = (SLIP, *MEASURES)  # in each, lower is better


@dataclass(frozen=True)
class Predictor:
    """How often the clip with the lower value of a metric was preferred to the other."""

    metric: str
    measure: Measure = field(metadata=UNSTORED)
    agreement: Estimate | None  # in percent; None if the metric differs in no trial
    p: float | None  # against 50%
    p_holm: float | None
    trials: int  # in which both clips have the metric
    equal: int  # of those, with the same value; each counts as half, as a tied answer does


def metric_values(protocol: Protocol) -> dict[Measure, Array]:
    """Each clip's value, or NaN, for the metrics that any clip has."""
    known = [clip.get("metrics", {}) for clip in protocol["clips"]]
    columns = {each: np.array([own.get(each.key) for own in known], float) for each in METRICS}
    return {each: column for each, column in columns.items() if not np.isnan(column).all()}


def metric_means(values: dict[Measure, Array], clips: Indices) -> dict[str, Estimate | None]:
    """Over one method's clips, with Student's interval. Its `n` counts prompts."""
    means: dict[str, Estimate | None] = {}
    for measure, column in values.items():
        own = column[clips][~np.isnan(column[clips])]
        means[measure.key] = (
            t_estimate(own.mean(), own, "prompts", (0, np.inf)) if len(own) else None
        )
    return means


def predictors(values: dict[Measure, Array], shown: Indices, votes: Votes) -> list[Predictor]:
    """The best first. `shown` has the (trials, 2) clips of the votes."""
    rows, p_values = [], []
    for measure, column in values.items():
        lower = np.sign(column[shown[:, 1]] - column[shown[:, 0]])  # 1 where the left clip is
        own, lower = votes.where(~np.isnan(lower)), lower[~np.isnan(lower)]
        scores = 0.5 + lower * (own.score - 0.5)
        agreement, p = mean_score(own, scores) if lower.any() else (None, np.nan)
        rows.append((measure, agreement, len(lower), int(np.sum(lower == 0))))
        p_values.append(p)
    found = [
        Predictor(measure.key, measure, agreement, p, corrected, trials, equal)
        for (measure, agreement, trials, equal), p, corrected in zip(
            rows, p_values, holm(np.array(p_values, float)), strict=True
        )
    ]
    return sorted(found, key=lambda each: -each.agreement.value if each.agreement else 1)
