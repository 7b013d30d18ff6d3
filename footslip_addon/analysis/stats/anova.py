"""Analysis of variance with factors within participants, between them, or both.

statsmodels' AnovaRM has neither groups nor sphericity. Each effect within participants is a set
of orthonormal contrasts, on which the groups are regressed. Sums of squares are of type III.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np
from scipy import linalg, special

from ...motion.rotations import Array

Term = tuple[str, ...]


@dataclass(frozen=True)
class Mauchly:
    W: float
    chi2: float
    df: int
    p: float


@dataclass
class Effect:
    """A main effect or an interaction. One with no error variance has only sums of squares."""

    factors: Term
    df: tuple[int, int]
    ss: float
    ss_error: float
    F: float | None = None
    p: float | None = None
    epsilon: float | None = None  # Greenhouse and Geisser's, if there are several contrasts
    p_corrected: float | None = None
    mauchly: Mauchly | None = None
    partial_eta2: float | None = None
    generalized_eta2: float | None = None


def anova(table: Array, within: list[str], groups: dict[str, Array]) -> list[Effect]:
    """`table` has an axis of participants, then one for each of `within`, and no gaps.

    `groups` numbers each participant's level from 0, for each factor between participants.
    """
    columns = {
        term: _coded(len(table), [groups[n] for n in term]) for term in terms_of(list(groups))
    }
    design = np.hstack(list(columns.values()))
    free, negligible = len(table) - design.shape[1], 1e-18 * max(float((table**2).sum()), 1e-12)
    effects: list[Effect] = []
    errors = 0.0
    for own in terms_of(within):
        scores = _contrasts(table, [name in own for name in within])
        residuals, size = _residuals(design, scores), scores.shape[1]
        errors += (error := float((residuals**2).sum()))
        for term, coded in columns.items():
            if not term + own:
                continue
            others = [each for name, each in columns.items() if name != term]
            without = _residuals(np.hstack(others), scores) if others else scores
            squares = max(float((without**2).sum()) - error, 0.0)
            effects.append(Effect(term + own, (coded.shape[1] * size, free * size), squares, error))
            if error > negligible:
                _add_f_test(effects[-1], residuals, free)
    for effect in effects:
        if effect.F is not None:
            effect.generalized_eta2 = effect.ss / (effect.ss + errors)
    return sorted(effects, key=lambda effect: len(effect.factors))


def terms_of(names: list[str]) -> list[Term]:
    return [term for size in range(len(names) + 1) for term in combinations(names, size)]


def _coded(count: int, factors: list[Array]) -> Array:
    """The columns of an effect between groups, each summing to zero over the levels."""
    parts = [linalg.helmert(levels.max() + 1)[:, levels] for levels in factors]
    return np.ascontiguousarray(reduce(linalg.khatri_rao, parts, np.ones((1, count))).T)


def _contrasts(table: Array, involved: list[bool]) -> Array:
    for used in involved:
        basis = linalg.helmert(table.shape[1], full=True)
        table = np.tensordot(table, basis[1:] if used else basis[:1], (1, 1))
    return table.reshape(len(table), -1)


def _residuals(design: Array, scores: Array) -> Array:
    return scores - design @ np.linalg.lstsq(design, scores, rcond=None)[0]


def _add_f_test(effect: Effect, residuals: Array, free: int) -> None:
    """`residuals` is (participants, contrasts), with `free` degrees of freedom in each column."""
    roots, size, (above, below) = linalg.svdvals(residuals) ** 2, residuals.shape[1], effect.df
    epsilon = roots.sum() ** 2 / (size * (roots**2).sum())
    effect.F = effect.ss / above / (roots.sum() / below)
    effect.p = special.fdtrc(above, below, effect.F)
    effect.epsilon = epsilon if size > 1 else None
    effect.p_corrected = special.fdtrc(epsilon * above, epsilon * below, effect.F)
    effect.mauchly = _mauchly(roots, size, free)
    effect.partial_eta2 = effect.ss / (effect.ss + roots.sum())


def _mauchly(roots: Array, size: int, free: int) -> Mauchly | None:
    """Mauchly's test needs more participants than contrasts. Its p has Box's second term."""
    if not 1 < size <= free or roots[-1] < 1e-12 * roots[0]:
        return None
    log_w, degrees = np.log(roots / roots.mean()).sum(), size * (size + 1) // 2 - 1
    scale = free - (2 * size**2 + size + 2) / (6 * size)
    cubic = 2 * size**3 + 6 * size**2 + 3 * size + 2
    second = (size + 2) * (size - 1) * (size - 2) * cubic / (288 * (size * scale) ** 2)
    near, far = special.chdtrc([degrees, degrees + 4], max(-scale * log_w, 0))
    p = min(near + second * (far - near), 1.0)
    return Mauchly(np.exp(log_w), -scale * log_w, degrees, p)
