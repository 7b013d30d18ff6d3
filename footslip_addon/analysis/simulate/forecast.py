"""The trials, duration and precision to expect, from more observers than the study will have."""

import numpy as np
from scipy import special

from ...experiment.conditions import described
from ...motion.rotations import Array
from ...words import counted, duration_text
from ..curves import CurveFits, count_answers, has_threshold
from ..factors import condition_names, distinguishing, labels, levels_in
from ..fits import FITTED
from ..limits import mean_level, runs_of, status_of
from ..measures import AnswerMeasures, Measure
from ..sample import TrialsByName, by_condition
from ..stats.intervals import critical_t, row_means
from ..wording import FEW, NOTHING, aligned, amount, with_unit
from .simulation import Simulator

OBSERVERS, TRIALS = (48, 408), 60_000  # the fewest and most observers, and the trials to aim for


def forecast(simulator: Simulator) -> list[str]:
    protocol, wanted = simulator.setup.protocol, simulator.settings.participants
    size = int(np.clip(TRIALS // len(simulator.trials_of(0)), *OBSERVERS))
    size -= size % 24  # so that the usual groups and orders of blocks come out even
    sessions = [simulator.trials_of(number) for number in range(size)]
    tests = {str(k): [t for t in own if t["kind"] == "test"] for k, own in enumerate(sessions)}
    trials = [len(own) for own in sessions]
    seconds = [sum(map(simulator.trial_seconds, own)) for own in sessions]
    span = f" ({min(trials)} to {max(trials)})" if min(trials) < max(trials) else ""
    lines = [
        f"Simulated: {protocol['title']}",
        *simulator.population.assumptions(),
        f"Each participant has {counted(round(np.mean(trials)), 'trial')}{span}. A visit takes "
        f"{duration_text(sum(seconds) / size)} at {simulator.settings.response:g} s an answer, "
        "without instructions or breaks.",
        f"Expected 95% intervals with {counted(wanted, 'participant')}:",
    ]
    lines += _thresholds(simulator, tests)
    for measure in AnswerMeasures(protocol, tests).measures()[:1]:
        lines += _measure(measure, protocol["rules"]["between"], wanted)
    return lines


def half_width(values: Array, people: int) -> float:
    """The expected half width of a mean's interval, with so many observers. NaN is no value."""
    known = values[~np.isnan(values)]
    count = round(people * len(known) / max(len(values), 1))
    if not count or len(known) < 2:
        return np.nan
    if count == 1:  # their own interval, which this overstates by how observers differ
        return float(special.ndtri(0.975) * known.std(ddof=1))
    # A small sample's deviation is on average under the population's.
    short = np.sqrt(2 / (count - 1)) * special.poch((count - 1) / 2, 0.5)
    return float(critical_t(count) * short * known.std(ddof=1) / np.sqrt(count))


def _plus_minus(values: Array, people: int, unit: str) -> str:
    width = half_width(values, people)
    return NOTHING if np.isnan(width) else with_unit(f"±{amount(width, 2)}", unit)


def _thresholds(simulator: Simulator, tests: TrialsByName) -> list[str]:
    protocol, wanted = simulator.setup.protocol, simulator.settings.participants
    rules, conditions, rows = protocol["rules"], protocol["conditions"], []
    names, truths = condition_names(conditions), simulator.population.truths
    grouped = by_condition(protocol, tests)
    for name, condition, truth, trials in zip(names, conditions, truths, grouped, strict=True):
        if not has_threshold(rules, condition):
            continue
        if rules["procedure"] == "limits":
            runs = map(runs_of, trials.values())
            means = [mean_level(own) if status_of(own) == FITTED else np.nan for own in runs]
            points, jnds = np.array(means), np.array([])
        else:
            fitted = CurveFits(rules, simulator.setup.analysis, count_answers(condition, trials))
            points, jnds = fitted.pses, np.array([]) if fitted.too_sharp else fitted.jnds
        people, unit = round(wanted * len(trials) / len(tests)), condition["unit"]
        lost = float(np.isnan(points).mean()) if len(points) else 1.0
        assumed = with_unit(f"{amount(truth.value)}, {amount(truth.jnd)}", unit)
        widths = (_plus_minus(each, people if lost < 0.5 else 0, unit) for each in (points, jnds))
        rows.append([name, assumed, str(people), *widths, f"{lost:.0%}"])
    header = ["Condition", "Assumed PSE, JND", "Seen by", "Threshold", "JND", "With no threshold"]
    return aligned([header, *rows]) if rows else []


def _measure(measure: Measure, between: list[str], wanted: int) -> list[str]:
    unit, rows = measure.units[0], [*zip(labels(measure.cells), measure.values.T, strict=True)]
    if len(rows) > FEW:
        widths = np.nan_to_num([half_width(values, wanted) for _, values in rows], nan=np.inf)
        rows = [("a typical single condition", rows[np.argsort(widths)[len(rows) // 2]][1])] + [
            (described({name: level}), row_means(measure.values[:, measure.at(name, level)]))
            for name in distinguishing(measure.cells, between)
            for level in levels_in(measure.cells, name)
        ]
    cells = [[name, _plus_minus(values, wanted, unit)] for name, values in rows]
    return aligned([["Condition", measure.name], *cells])
