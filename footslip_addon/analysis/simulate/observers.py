"""Simulated observers: what is assumed of them, and how they answer each task."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...errors import FootslipError
from ...experiment.conditions import described
from ...experiment.schema import Condition, Protocol, Trial, items_of
from ...experiment.session.session import LEFT_SHARE, Session
from ...files import Json
from ...motion.rotations import Array
from ...study.spec.experiment import Analysis, Published
from ...words import counted
from ..published import published_by_condition
from ..ranking.votes import is_comparison
from ..settings import Simulation
from ..thresholds.counts import has_threshold, levels_of
from ..thresholds.curves import curve_of
from ..thresholds.false_alarms import DETECTION_TASKS
from .difference import Difference, difference_of
from .preferences import Panel

NOISE = 0.15  # of a rating, as a share of its scale
QUARTILE = 0.6745  # of a normal curve, in deviations


@dataclass(frozen=True)
class Truth:
    """What is assumed of a condition. `value` is a PSE, a percentage of answers or a rating."""

    value: float
    jnd: float
    source: str


class Population:
    def __init__(self, protocol: Protocol, analysis: Analysis, settings: Simulation) -> None:
        self.protocol, self.rules, self.settings = protocol, protocol["rules"], settings
        self.curve, conditions = curve_of(self.rules, analysis), protocol["conditions"]
        if settings.false_alarms and self.rules["task"] not in DETECTION_TASKS:
            raise FootslipError(f"--false-alarms is for the tasks {' and '.join(DETECTION_TASKS)}")
        figures = published_by_condition(analysis, protocol)
        self.truths = [self._truth(*each) for each in zip(conditions, figures, strict=True)]
        # Each clip's true values, centred and scaled, as (clips, scales).
        known = np.array([clip.get("truth", [0]) for clip in protocol["clips"]], float)
        self.merits = (known - known.mean()) / (np.ptp(known) or 1)
        self.items = items_of(protocol)
        self.difference = difference_of(protocol, settings)
        if self.difference:
            self._set_apart(self.difference)
        self.warnings = [
            f"The assumed threshold of {described(c['factors'])} is {truth.value:g}, outside its "
            f"levels of {levels[0]:g} to {levels[-1]:g}, so the study would not find it."
            for c, truth in zip(conditions, self.truths, strict=True)
            if has_threshold(self.rules, c)
            and not (levels := levels_of(c))[0] <= truth.value <= levels[-1]
        ]
        self.panel = Panel(protocol, settings) if is_comparison(protocol) else None

    def _truth(self, condition: Condition, figure: Published | None) -> Truth:
        rules, settings, levels = self.rules, self.settings, levels_of(condition)
        value, jnd = (figure.value, figure.jnd) if figure else (None, 0.0)
        if rules["task"] == "sorting":
            step = np.ptp(levels) / (len(levels) - 1)
            jnd, source = _assumed("--jnd", settings.jnd, jnd or None, step, "one level's step")
            return Truth(0, jnd, f"JND: {source}")
        if rules["task"] == "rating":
            middle = (rules["lowest"] + rules["highest"]) / 2
            value, source = _assumed("", 0, value, middle, "the middle of the scale")
            return Truth(value, 0, f"mean rating: {source}")
        if not has_threshold(rules, condition):
            value, source = _assumed("--share", settings.share, value, 50, "50%")
            return Truth(value, 0, f"share of answers: {source}")
        middle = (levels[0] + levels[-1]) / 2
        value, source = _assumed("--pse", settings.pse, value, middle, "the middle of the levels")
        third = max(value - levels[0], np.ptp(levels) / 10) / 3
        usual = "a third of the way from the lowest level to the PSE"
        jnd, other = _assumed("--jnd", settings.jnd, jnd or None, third, usual)
        return Truth(value, jnd, f"PSE: {source}; JND: {other}")

    def _set_apart(self, stated: Difference) -> None:
        """Gives each moved condition the JND of its base, and its value plus the difference."""
        rules, conditions = self.rules, self.protocol["conditions"]
        for k, bases in stated.bases.items():
            base = stated.chance or float(np.mean([*map(self._expected, bases)]))
            value = self.truths[k].value + base + stated.size - self._expected(k)
            low, high = (
                (rules["lowest"], rules["highest"]) if rules["task"] == "rating" else (0, 100)
            )
            if has_threshold(rules, conditions[k]):
                low, high = levels_of(conditions[k])[[0, -1]]
            if not low < value < high:
                raise FootslipError(
                    f"--difference would put {described(conditions[k]['factors'])} at {value:g}, "
                    f"and the study can measure only between {low:g} and {high:g}"
                )
            jnd = float(np.mean([self.truths[each].jnd for each in bases]))
            self.truths[k] = replace(self.truths[k], value=value, jnd=jnd)

    def _expected(self, index: int) -> float:
        """A condition's mean, to which its clips' true values add in a rating."""
        merits = [self.merits[clip] for condition, clip in self.items if condition == index]
        span = self.rules["highest"] - self.rules["lowest"] if self.rules["task"] == "rating" else 0
        return self.truths[index].value + float(np.mean(merits)) / 2 * span

    def guessers_among(self, observers: int) -> range:
        """Their numbers. They are the last, and the same share of any number of observers."""
        share = self.settings.guessers / self.settings.participants
        return range(observers - round(observers * share), observers)

    def assumptions(self) -> list[str]:
        lines = self.panel.assumptions() if self.panel else self._assumptions_of_conditions()
        if guessers := self.settings.guessers:
            lines.append(f"Of every {self.settings.participants}, the last {guessers} only guess.")
        return lines

    def _assumptions_of_conditions(self) -> list[str]:
        sources = Counter(truth.source for truth in self.truths)
        lines = [
            f"Assumed {source}" + (f", in {counted(n, 'condition')}." if len(sources) > 1 else ".")
            for source, n in sources.items()
        ]
        if self.difference:
            lines.append(f"But some conditions are moved, to give {self.difference}.")
        if self.rules["task"] == "rating":
            follows = ", and follow the true values over half of it" if self.merits.any() else ""
            lines.append(f"Ratings scatter by {NOISE:.0%} of the scale{follows}.")
        lapses = ""
        if self.rules["seen"] is not None and self.curve.lapse > 0:
            lapses = f", and give {100 * self.curve.lapse:g}% of their answers at random"
        lines.append(f"Observers differ by {self.settings.spread:.0%}{lapses}.")
        if rate := self.settings.false_alarms:
            lines.append(f"They report an artifact on {rate:g}% of the trials where they see none.")
        return lines


def _assumed(
    flag: str, given: float, published: float | None, usual: float, why: str
) -> tuple[float, str]:
    """The value from a flag, or else the published one, or else the usual, with its source."""
    if given:
        return given, f"from {flag}"
    return (usual, why) if published is None else (published, "as published")


class Observer:
    """Half of how observers differ is common to all their conditions. Their mean is the truth."""

    def __init__(self, population: Population, number: int, guesses: bool = False) -> None:
        self._population, self._rules, self.number = population, population.rules, number
        self._rng = rng = np.random.default_rng([population.settings.seed, number])
        self.seed, truths = int(rng.integers(2**48)), population.truths
        own = (rng.normal(size=(2, 1)) + rng.normal(size=(2, len(truths)))) / np.sqrt(2)
        spread = population.settings.spread
        sigma = np.sqrt(np.log1p(spread**2))
        scales = np.exp(sigma * own - sigma**2 / 2)
        self.jnds: Array = scales[1] * [truth.jnd for truth in truths]
        self.values: Array = np.array([truth.value for truth in truths], float)
        settings, curve = population.settings, population.curve
        self.guesses = guesses
        self._false_alarms = settings.false_alarms / 100
        curve = replace(curve, guess=curve.guess or self._false_alarms)
        self._probabilities: list[dict[float | None, float]] = []
        for k, condition in enumerate(population.protocol["conditions"]):
            levels, by_level = levels_of(condition), {}
            if has_threshold(self._rules, condition):
                self.values[k] = levels[0] + scales[0, k] * (self.values[k] - levels[0])
                offsets = (np.append(levels, min(levels[0], 0)) - self.values[k]) / self.jnds[k]
                probabilities = curve.probability(offsets)
                by_level = dict(zip([*levels, None], probabilities, strict=True))
            elif self._rules["task"] == "rating":
                span = self._rules["highest"] - self._rules["lowest"]
                self.values[k] += spread * own[0, k] * span / 2
            elif self._rules["task"] != "sorting":
                room = max(min(self.values[k], 100 - self.values[k]), 0)
                self.values[k] += spread * own[0, k] * room
            self._probabilities.append(by_level)
        self._merits = population.panel.merits_to_one(rng) if population.panel else np.zeros(0)

    def run_session(self) -> list[Trial]:
        session = Session(self._population.protocol, self.seed, self.number)
        while session.trial:
            session.record(self._answer(session.trial))
        return session.answered

    def _answer(self, trial: Trial) -> Any:
        if self.guesses:
            return self._guess(trial)
        if self._rules["task"] == "sorting":
            return self._order(trial)
        if self._rules["task"] == "rating":
            return self._ratings(trial)
        if (panel := self._population.panel) and not trial["told"]:
            merits = self._merits[None, trial["clips"]]
            return LEFT_SHARE.index(panel.preferences.scores(self._rng, merits)[0])
        by_level, wanted = self._probabilities[trial["condition"]], trial["seen"]
        plain = trial["right"] is not None and (self._rules["task"] == "match" or not by_level)
        if trial["told"] or plain:
            probability, wanted = 1 - self._population.curve.lapse / 2, trial["right"]
        elif by_level:
            probability = by_level[trial["level"]]
        else:
            probability = self.values[trial["condition"]] / 100
            probability += self._false_alarms * (1 - probability)
        if self._rng.random() < probability:
            return wanted
        others = [k for k in range(len(self._rules["answers"])) if k != wanted]
        return others[int(self._rng.random() * len(others))]

    def _guess(self, trial: Trial) -> Any:
        rules, rng = self._rules, self._rng
        if rules["task"] == "sorting":
            return rng.permutation(len(trial["clips"])).tolist()
        if rules["task"] != "rating":
            return int(rng.integers(len(rules["answers"])))
        ratings = rng.integers(rules["lowest"], rules["highest"] + 1, len(rules["scales"])).tolist()
        return {"ratings": ratings, "higher": int(np.argmax(ratings)) if rules["compare"] else None}

    def _order(self, trial: Trial) -> list[int]:
        """Two clips that are one JND apart are put right three times in four."""
        levels = [self._population.items[trial["condition"], clip][0] for clip in trial["clips"]]
        noise = self.jnds[trial["condition"]] / QUARTILE / np.sqrt(2)
        return [int(place) for place in np.argsort(self._rng.normal(levels, noise))]

    def _ratings(self, trial: Trial) -> Json:
        low, high, count = self._rules["lowest"], self._rules["highest"], len(self._rules["scales"])
        apart = self._population.merits[trial["target"]] / 2 + self._rng.normal(0, NOISE, count)
        perceived = self.values[trial["condition"]] + apart * (high - low)
        ratings = [int(each) for each in np.clip(perceived.round(), low, high)]
        higher = int(np.argmax(perceived)) if self._rules["compare"] else None
        return {"ratings": [trial["right"]] * count if trial["told"] else ratings, "higher": higher}
