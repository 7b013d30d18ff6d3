"""Mixed models of single trials with crossed random effects, fitted by the package mixedlm.

A group is what is sampled, such as the participants. Each has a random intercept, and one more
for every factor and interaction that varies within its members. Those are the random slopes, with
one variance for each effect, and they match the error terms of a repeated-measures ANOVA.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, reduce
from math import prod
from typing import Any

import numpy as np
from scipy import linalg, special

from ...errors import FootslipError
from ...motion.rotations import Array
from .anova import Term, terms_of
from .intervals import TAILS

CONVERGED, SINGULAR, NOT_CONVERGED = "converged", "singular", "not converged"
LACKING = "the Python that ran the analysis lacks mixedlm; add it with pip install mixedlm~=1.3.0"
RESIDUAL = "residual"
MOST_LOG_ODDS = 15.0  # a larger standard error means that the estimate is running to infinity
NO_DEVIATION = 0.02  # in log odds or residual deviations; the optimizer stops this near to zero
QUICK_WORK = 4000  # by `work_of`; a fit of this size takes a few seconds
REML = "restricted maximum likelihood"
_LAPLACE = ("Laplace approximation with nAGQ = 0", "Laplace approximation")  # by lme4's nAGQ


@dataclass(frozen=True)
class Observations:
    """Each array has one value for each trial. Groups and factors are numbered from 0."""

    response: Array
    logistic: bool  # the response is 0 or 1
    groups: dict[str, Array]
    factors: dict[str, Array]
    covariates: dict[str, Array] = field(default_factory=dict)
    baseline: float | None = None  # what the intercept is tested against


@dataclass(frozen=True)
class FixedEffect:
    """No factors is the intercept. Only an effect with one degree of freedom has an estimate."""

    factors: Term
    df: tuple[int, int]
    F: float
    p: float | None  # None if there are too few in a group, or nothing to test an intercept against
    epsilon: float | None = None  # Greenhouse and Geisser's, by which p is corrected
    estimate: float | None = None  # the second level less the first, or the slope
    error: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class RandomEffect:
    group: str
    factors: Term
    deviation: float  # exactly 0 where the fit is singular


@dataclass(frozen=True)
class MixedFit:
    status: str
    library: str  # with its version
    method: str
    formula: str  # as lme4 takes it
    effects: list[FixedEffect]  # this and the next are empty if it did not converge
    random: list[RandomEffect]


def fit_mixed(data: Observations) -> MixedFit:
    """By Laplace's approximation if it is logistic, and else by restricted maximum likelihood."""
    model, library = _Model(data), f"mixedlm {_mixedlm().__version__}"
    found = model.fit()
    about = library, model.method, model.formula()
    if found is None:
        return MixedFit(NOT_CONVERGED, *about, [], [])
    random = model.random_effects(found)
    status = CONVERGED if all(each.deviation for each in random) else SINGULAR
    return MixedFit(status, *about, model.fixed_effects(found), random)


def _mixedlm() -> Any:
    """The rest of the analysis runs in a Python that lacks it."""
    try:
        import mixedlm
    except ImportError as error:
        raise FootslipError(LACKING) from error
    return mixedlm


def work_of(data: Observations) -> int:
    """The random effects times their variances, with which the time to fit grows."""
    return _Model(data).work()


def _trusted(fit: Callable[[], Any], largest_error: float) -> Any:
    """The result of one of mixedlm's fits, or None if it did not converge."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # what they tell of is in the status
        try:
            found = fit()
            errors = np.sqrt(np.diag(found.vcov()))
        except (ValueError, ArithmeticError, RuntimeError):
            return None
    return found if found.converged and ((errors > 1e-6) & (errors < largest_error)).all() else None


def _numbered(*columns: Array) -> Array:
    """Numbers the combinations of the columns' values from 0."""
    return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()


def _varies_within(members: Array, values: Array) -> bool:
    return bool(_numbered(members, values).max() > members.max())


class _Model:
    def __init__(self, data: Observations) -> None:
        self._data, count = data, len(data.response)
        self.method = REML
        self._scales = {name: float(x.std()) for name, x in data.covariates.items()}
        # Orthogonal contrasts, scaled so that two levels are coded as -1/2 and 1/2.
        coded = {n: linalg.helmert(x.max() + 1)[:, x] / -(2**0.5) for n, x in data.factors.items()}
        self._columns = {
            term: reduce(linalg.khatri_rao, map(coded.get, term), np.ones((1, count))).T
            for term in terms_of(list(data.factors))
        }
        for name, values in data.covariates.items():
            self._columns[name,] = ((values - values.mean()) / self._scales[name])[:, None]
        self._within = {
            group: [name for name, x in data.factors.items() if _varies_within(members, x)]
            for group, members in data.groups.items()
        }
        self._units: dict[tuple[str, Term], Array] = {}  # numbers the random effect of each trial
        for group, members in data.groups.items():
            for term in terms_of(self._within[group]):
                units = _numbered(members, *(data.factors[name] for name in term))
                if units.max() + 1 < count:  # with one trial each, they are the residual
                    self._units[group, term] = units
            for name, values in data.covariates.items():
                if _varies_within(members, values):
                    self._units[group, (name,)] = members

    def work(self) -> int:
        return len(self._units) * sum(int(units.max()) + 1 for units in self._units.values())

    def formula(self) -> str:
        def quoted(name: str) -> str:
            return name if name.replace(".", "_").isidentifier() else f"`{name}`"

        data = self._data
        fixed = [" * ".join(map(quoted, data.factors)), *map(quoted, data.covariates)]
        random = [
            f"(0 + {quoted(term[0])} | {group})"
            if self._is_slope(term)
            else f"(1 | {':'.join([group, *map(quoted, term)])})"
            for group, term in self._units
        ]
        return "score ~ " + " + ".join([*([x for x in fixed if x] or ["1"]), *random])

    def _is_slope(self, term: Term) -> bool:
        return bool(term) and term[0] in self._data.covariates

    def fit(self) -> Any:
        """mixedlm's result, or None if it is not to be trusted."""
        import pandas as pd  # slow to load, and many studies have no mixed model

        data, design = self._data, np.hstack(list(self._columns.values()))
        if not self._units:
            raise FootslipError("there is only one trial of each participant")
        if np.linalg.matrix_rank(design) < design.shape[1]:
            raise FootslipError("the effects of its factors cannot be told apart")
        table = {f"x{k}": column for k, column in enumerate(design.T) if k}
        parts = ["1", *table]
        starts = dict(zip(self._columns, self._slices(), strict=True))
        for k, ((_, term), units) in enumerate(self._units.items()):
            table[f"g{k}"] = np.char.zfill(units.astype(str), 6)  # so that they sort as numbers do
            slope = f"0 + x{starts[term].start}" if self._is_slope(term) else "1"
            parts.append(f"({slope} | g{k})")
        formula, frame = "y ~ " + " + ".join(parts), pd.DataFrame(table | {"y": data.response})
        if not data.logistic:
            return _trusted(partial(_mixedlm().lmer, formula, frame), np.inf)
        # Like trials are counted together, which has the same likelihood and is quicker.
        counts = frame.groupby([*table], as_index=False).agg(y=("y", "mean"), n=("y", "size"))
        family, weights = _mixedlm().families.Binomial(), counts["n"].to_numpy(float)
        glmer = partial(_mixedlm().glmer, formula, counts, family, weights=weights)
        # The simpler approximation is quicker, and works where a steep curve defeats the full one.
        for points in (1, 0) if self.work() <= QUICK_WORK else (0,):
            self.method = _LAPLACE[points]
            fit = partial(glmer, nAGQ=points, method="L-BFGS-B", maxiter=200)
            if (found := _trusted(fit, MOST_LOG_ODDS)) is not None:
                return found
        return None

    def _slices(self) -> list[slice]:
        ends = np.cumsum([0, *(each.shape[1] for each in self._columns.values())])
        return [*map(slice, ends[:-1], ends[1:])]

    def random_effects(self, found: Any) -> list[RandomEffect]:
        scale = 1.0 if self._data.logistic else found.sigma
        random = []
        for (group, term), relative in zip(self._units, np.abs(found.theta), strict=True):
            unit = self._scales[term[0]] if self._is_slope(term) else 1
            deviation = relative * scale / unit if relative > NO_DEVIATION else 0.0
            random.append(RandomEffect(group, term, deviation))
        return random if self._data.logistic else [*random, RandomEffect(RESIDUAL, (), scale)]

    def fixed_effects(self, found: Any) -> list[FixedEffect]:
        """Wald's tests, as F with the degrees of freedom of the group that gives the fewest."""
        effects, covariance, baseline = [], found.vcov(), self._data.baseline
        widening = max(map(self._shortfall, self._data.groups)) if self._data.logistic else 1.0
        for term, own in zip(self._columns, self._slices(), strict=True):
            apart = found.beta[own] - (0 if term else baseline or 0)
            above, below = len(apart), min(self._free(group, term) for group in self._data.groups)
            ratio = apart @ np.linalg.solve(covariance[own, own], apart) / above / widening
            epsilon = self._epsilon(found, term) if above > 1 else None
            p, figures = None, []
            if below > 0 and (term or baseline is not None):
                p = special.fdtrc(above * (epsilon or 1), below * (epsilon or 1), ratio)
            if above == 1:
                unit = self._scales[term[0]] if self._is_slope(term) else 1
                value, error = found.beta[own][0] / unit, covariance[own, own].item() ** 0.5 / unit
                figures = [value, error]
                if below > 0:
                    figures += [*(value + error * widening**0.5 * special.stdtrit(below, TAILS))]
            effects.append(FixedEffect(term, (above, below), ratio, p, epsilon, *figures))
        return effects

    def _shortfall(self, group: str) -> float:
        """Maximum likelihood divides a group's variances by its size, and not by the df."""
        return int(self._data.groups[group].max() + 1) / max(self._free(group, ()), 1)

    def _free(self, group: str, term: Term) -> int:
        """The degrees of freedom that an ANOVA over this group would give the term's error."""
        members, factors, within = self._data.groups[group], self._data.factors, self._within[group]
        own = [factors[name] for name in term if name in within]
        informative = np.ones(members.max() + 1, bool)
        for levels in own:
            pairs = np.unique(np.column_stack([members, levels]), axis=0)
            informative &= np.bincount(pairs[:, 0]) > 1
        cells = prod(int(x.max()) + 1 for name, x in factors.items() if name not in within)
        return max(int(informative.sum()) - cells, 0) * prod(int(x.max()) for x in own)

    def _epsilon(self, found: Any, term: Term) -> float | None:
        """One variance for an effect assumes sphericity. This is how far the groups are from it."""
        epsilons, modes = [], found.ranef()
        for k, ((group, own), units) in enumerate(self._units.items()):
            inner = tuple(name for name in term if name in self._within[group])
            if own == inner and self._columns[own].shape[1] > 1 and found.theta[k] > NO_DEVIATION:
                members, first = self._data.groups[group], np.unique(units, return_index=True)[1]
                scores = np.zeros((members.max() + 1, self._columns[own].shape[1]))
                parts = modes[f"g{k}"]["(Intercept)"][:, None] * self._columns[own][first]
                np.add.at(scores, members[first], parts)
                roots = linalg.svdvals(scores) ** 2
                epsilons.append(roots.sum() ** 2 / (scores.shape[1] * (roots**2).sum()))
        return min(epsilons, default=None)
