"""How well ratings follow the clips' true values."""

import numpy as np
from scipy import stats

from ..files import Json
from ..motion.rotations import Array
from .sample import Sample
from .stats.comparisons import t_test
from .stats.intervals import mean_of, varies

SHARES = ("rated_higher", "rated_equal", "picked")


def agreement_of(sample: Sample) -> Json | None:
    """Spearman's r is over all the scales of all the trials, with mid-ranks for ties."""
    clips = sample.protocol["clips"]
    if sample.rules["task"] != "rating" or "truth" not in clips[0]:
        return None
    tables = [
        (
            np.array([clips[trial["target"]]["truth"] for trial in trials]),
            np.array([trial["answer"]["ratings"] for trial in trials]),
        )
        for trials in sample.tests.values()
    ]
    people = [
        {"participant": name, "spearman": _spearman(*table), **_shares(*table, trials)}
        for (name, trials), table in zip(sample.tests.items(), tables, strict=True)
    ]
    columns = {key: np.array([each[key] for each in people]) for key in ("spearman", *SHARES)}
    return {
        "overall": _spearman(*map(np.vstack, zip(*tables, strict=True))),
        "spearman": mean_of(columns["spearman"], (-1, 1)),
        "against_zero": t_test(np.arctanh(np.clip(columns["spearman"], -0.999, 0.999))),
        **{key: mean_of(columns[key], (0, 100)) for key in SHARES},
        "participants": people,
    }


def _spearman(truths: Array, ratings: Array) -> float:
    truths, ratings = truths.ravel(), ratings.ravel()
    return stats.spearmanr(truths, ratings)[0] if varies(truths) and varies(ratings) else np.nan


def _shares(truths: Array, ratings: Array, trials: list[Json]) -> dict[str, float]:
    """In percent, of the trials on which one scale is truly the highest."""
    best = truths == truths.max(1, keepdims=True)
    clear = best.sum(1) == 1
    if truths.shape[1] < 2 or not clear.any():
        return dict.fromkeys(SHARES, np.nan)
    best, ratings = best[clear], ratings[clear]
    lead = ratings[best] - np.where(best, -np.inf, ratings).max(1)
    picks = np.array([trial["answer"]["higher"] for trial in trials], float)[clear]
    picked = np.nan if np.isnan(picks).all() else np.mean(picks == best.argmax(1))
    shares = np.mean(lead > 0), np.mean(lead == 0), picked
    return {key: 100 * share for key, share in zip(SHARES, shares, strict=True)}
