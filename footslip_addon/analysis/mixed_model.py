"""The study's mixed model of single trials, or why it has none."""

from dataclasses import dataclass, field
from math import log, prod

import numpy as np

from ..errors import FootslipError
from ..experiment.conditions import FactorNames
from ..experiment.pairs import PROMPT
from ..experiment.schema import Factors, Protocol, Rules, Trial
from ..motion.rotations import Array
from ..study.spec.experiment import Analysis
from .effects import MOST_FACTORS
from .factors import ABSENT, in_order_of_testing, levels_in
from .measures import chance_of
from .serialize import INLINE, UNSTORED
from .stats.mixed import QUICK_WORK, MixedFit, Observations, fit_mixed, work_of
from .terms import Terms, graded
from .thresholds.counts import TrialsByName, has_threshold

PARTICIPANT, MOTION, SEED, LEVEL = "participant", "motion", "seed", "level"
FEWEST_PARTICIPANTS = 3
FEW_MOTIONS = 6  # with fewer, their variance is hardly known
MOST_CELLS = 36  # fixed effects, unless the study names its factors
MOST_WORK = 20_000  # by `work_of`, for a model with no factor to drop


@dataclass
class MixedModel:
    family: str  # logistic or linear
    why_not: str | None = None  # there is no fit
    trials: int = 0
    groups: dict[str, int] = field(default_factory=dict)  # how many participants and motions
    factors: dict[str, list] = field(default_factory=dict)  # each with its levels
    omitted: list[str] = field(default_factory=list)  # factors that vary and are not in the model
    level: str = ""  # what the covariate is an amount of
    unit: str = ""
    chance: float | None = None  # in percent, which the intercept is tested against
    fit: MixedFit | None = field(default=None, metadata=INLINE)
    terms: Terms = field(default_factory=Terms, metadata=UNSTORED)

    def name_of(self, factor: str) -> str:
        return self.terms.factor(factor) if factor in (*self.factors, *self.omitted) else self.level

    @property
    def sampled(self) -> str | None:
        """What the clips are a sample of, if anything."""
        return next((name for name in self.groups if name != PARTICIPANT), None)


def mixed_model_of(
    protocol: Protocol, analysis: Analysis, tests: TrialsByName
) -> MixedModel | None:
    """None if it is switched off, or in a comparison, whose ranking is its model."""
    task = protocol["rules"]["task"]
    if not analysis.mixed_model or task == "paired":
        return None
    found = MixedModel("linear" if task == "rating" else "logistic", terms=Terms.of(protocol))
    try:
        if task == "sorting":
            raise FootslipError("a sorting gives an order, and no answer to each clip")
        found.fit = fit_mixed(_Design(protocol, tests, found).observations(analysis.mixed_factors))
    except FootslipError as error:
        found.why_not = error.cause
    return found


def pooled_samples(rules: Rules) -> dict[str, list[str]]:
    """What the clips of a condition may be a sample of, with the pooled factors that say which."""
    files = [name for name in rules["pool"] if name.endswith("motion.file")]
    return {MOTION: files} | {name: [name] for name in (PROMPT, SEED) if name in rules["pool"]}


def _numbered(values: list) -> Array:
    numbers = {value: k for k, value in enumerate(dict.fromkeys(values))}
    return np.array([numbers[value] for value in values])


class _Design:
    """Chooses the model's trials and terms, and records them in `found`."""

    def __init__(self, protocol: Protocol, tests: TrialsByName, found: MixedModel) -> None:
        self._protocol, self._rules, self._found = protocol, protocol["rules"], found
        conditions = protocol["conditions"]
        graded_ones = [has_threshold(self._rules, each) for each in conditions]
        self._graded = any(graded_ones)
        rows = [
            (name, trial)
            for name, own in tests.items()
            for trial in own
            if graded_ones[trial["condition"]] == self._graded
        ]
        self._trials: list[Trial] = [trial for _, trial in rows]
        if len({name for name, _ in rows}) < FEWEST_PARTICIPANTS:
            raise FootslipError(f"it needs at least {FEWEST_PARTICIPANTS} participants")
        self._groups = {PARTICIPANT: _numbered([name for name, _ in rows]), **self._motions()}
        found.trials, found.groups = len(rows), {n: x.max() + 1 for n, x in self._groups.items()}
        self._covariates = self._level() if self._graded else {}
        keys = [(t["condition"], None if self._graded else t["level"]) for t in self._trials]
        places = {key: k for k, key in enumerate(sorted({*keys}, key=lambda x: (x[0], x[1] or 0)))}
        self._cell_of = np.array([places[key] for key in keys])
        self._cells: list[Factors] = [
            conditions[k]["factors"] | ({} if level is None else {conditions[k]["factor"]: level})
            for k, level in places
        ]

    def _motions(self) -> dict[str, Array]:
        """The first of the pooled samples that has several members."""
        clips = self._protocol["clips"]
        for group, keys in pooled_samples(self._rules).items():
            shown = [tuple(map(clips[t["target"]]["factors"].get, keys)) for t in self._trials]
            if len({*shown}) > 1:
                return {group: _numbered(shown)}
        return {}

    def _level(self) -> dict[str, Array]:
        shown = [self._protocol["conditions"][k] for k in {t["condition"] for t in self._trials}]
        if len({each["unit"] for each in shown}) > 1:
            raise FootslipError("the conditions' levels are in different units")
        names = {graded(each["factor"], "")[0] for each in shown}
        self._found.level = names.pop() if len(names) == 1 else LEVEL
        self._found.unit = shown[0]["unit"]
        levels = np.array([trial["level"] for trial in self._trials], float)
        if not np.ptp(levels):
            raise FootslipError("only one level was shown")
        is_taken = any(LEVEL in each["factors"] for each in shown)
        return {f"{LEVEL}_" if is_taken else LEVEL: levels}

    def observations(self, named: tuple[str, ...]) -> Observations:
        found = self._found
        varying = in_order_of_testing(self._cells, self._rules["between"])
        factors = self._named(named) if named else self._affordable(varying[:MOST_FACTORS])
        found.factors = {name: levels_in(self._cells, name) for name in factors}
        found.omitted = [name for name in varying if name not in factors]
        found.chance = None if self._graded else chance_of(self._rules)
        data = self._with(factors)
        cells = _numbered([*zip(np.zeros(found.trials), *data.factors.values(), strict=True)])
        spans = [np.ptp(data.response[cells == k]) for k in range(cells.max() + 1)]
        if not (all(spans) if data.logistic else any(spans)):
            raise FootslipError("every answer in one of its conditions is the same")
        return data

    def _named(self, named: tuple[str, ...]) -> list[str]:
        names = FactorNames(self._cells)
        factors = [*dict.fromkeys(names.factor("analysis.mixed_factors", n) for n in named)]
        factors = [name for name in factors if len(levels_in(self._cells, name)) > 1]
        if not self._are_crossed(factors):
            raise FootslipError("not every combination of analysis.mixed_factors was shown")
        return factors

    def _affordable(self, factors: list[str]) -> list[str]:
        """As many of the factors as are crossed and can be fitted in seconds."""
        for count in range(len(factors), min(len(factors), 1) - 1, -1):
            kept, most = factors[:count], QUICK_WORK if count > 1 else MOST_WORK
            small = self._are_crossed(kept) and self._size(kept) <= MOST_CELLS
            if small and work_of(self._with(kept)) <= most:
                return kept
        raise FootslipError(
            "it could take minutes to fit; to fit it anyway, name its factors in "
            "analysis.mixed_factors"
        )

    def _size(self, factors: list[str]) -> int:
        return prod(len(levels_in(self._cells, name)) for name in factors)

    def _are_crossed(self, factors: list[str]) -> bool:
        shown = {tuple(cell.get(name, ABSENT) for name in factors) for cell in self._cells}
        return len(shown) == self._size(factors)

    def _with(self, factors: list[str]) -> Observations:
        chance = self._found.chance
        return Observations(
            response=np.array([trial["score"] for trial in self._trials], float),
            logistic=self._found.family == "logistic",
            groups=self._groups,
            factors={
                name: _numbered([cell.get(name, ABSENT) for cell in self._cells])[self._cell_of]
                for name in factors
            },
            covariates=self._covariates,
            baseline=log(chance / (100 - chance)) if chance else None,
        )
