"""The trials, duration and precision to expect, from more observers than the study will have."""

import numpy as np
from scipy import special

from ...motion.rotations import Array
from ...words import counted, duration_text
from ..factors import condition_names, distinguishing, labels, levels_in
from ..measures import AnswerMeasures, Measure
from ..stats.intervals import critical_t, row_means
from ..thresholds.counts import TrialsByName, by_condition
from ..thresholds.study_fits import StudyFits
from ..wording import FEW, NOTHING, aligned, amount, with_unit
from .power import power_lines
from .ranking_forecast import ranking_lines
from .simulation import Simulator

OBSERVERS, TRIALS = (48, 408), 60_000  # the fewest and most observers, and the trials to aim for


def forecast(simulator: Simulator) -> list[str]:
    protocol, wanted = simulator.setup.protocol, simulator.settings.participants
    sessions = simulator.many_sessions(TRIALS, OBSERVERS)
    trials = [len(own) for own in sessions]
    seconds = sum(simulator.trial_seconds(t) for own in sessions for t in own) / len(sessions)
    span = f" ({min(trials)} to {max(trials)})" if min(trials) < max(trials) else ""
    lines = [
        f"Simulated: {protocol['title']}",
        *simulator.population.assumptions(),
        f"Each participant has {counted(round(np.mean(trials)), 'trial')}{span}. A visit takes "
        f"{duration_text(seconds)} at {simulator.settings.response:g} s an answer, "
        "without instructions or breaks.",
        f"Expected 95% intervals with {counted(wanted, 'participant')}:",
    ]
    if panel := simulator.population.panel:
        return lines + ranking_lines(simulator, panel.preferences)
    tests = simulator.counted_tests(sessions)
    if not (people := round(wanted * len(tests) / len(sessions))):
        return [*lines, "  None, since nobody is expected to pass the catch trials."]
    if people < wanted:
        lines[-1] = f"{lines[-1][:-1]}, of whom about {people} pass the catch trials:"
    lines += _thresholds(simulator, tests, people)
    for measure in AnswerMeasures(protocol, tests).measures()[:1]:
        lines += _measure(measure, protocol["rules"]["between"], people)
    return lines + power_lines(simulator)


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


def _plus_minus(values: Array, people: int, unit: str, more: float = 0.0) -> str:
    """`more` is the half width from another source of error."""
    width = np.hypot(half_width(values, people), more)
    return NOTHING if np.isnan(width) else with_unit(f"±{amount(width, 2)}", unit)


def _thresholds(simulator: Simulator, tests: TrialsByName, wanted: int) -> list[str]:
    protocol = simulator.setup.protocol
    rules, conditions, rows = protocol["rules"], protocol["conditions"], []
    names, truths = condition_names(conditions), simulator.population.truths
    study = StudyFits(protocol, simulator.setup.analysis, tests)
    for index, trials in enumerate(by_condition(protocol, tests)):
        if index not in study.counts:
            continue
        name, condition, truth, moves = names[index], conditions[index], truths[index], np.zeros(2)
        if rules["procedure"] == "limits":
            points, jnds = np.array([*study.points(index).values()]), np.array([])
        else:
            fitted = study.curves(index)
            points, jnds = fitted.pses, np.array([]) if fitted.too_sharp else fitted.jnds
            moves = np.abs(fitted.mean_moves()).mean(1) * np.sqrt(len(tests) / wanted)
        points = np.append(points, np.full(len(trials) - len(points), np.nan))
        people, unit = round(wanted * len(trials) / len(tests)), condition["unit"]
        lost = float(np.isnan(points).mean()) if len(points) else 1.0
        assumed = with_unit(f"{amount(truth.value)}, {amount(truth.jnd)}", unit)
        figures = zip((points, jnds), moves, strict=True)
        widths = (_plus_minus(x, people if lost < 0.5 else 0, unit, more) for x, more in figures)
        rows.append([name, assumed, str(people), *widths, f"{lost:.0%}"])
    header = ["Condition", "Assumed PSE, JND", "Seen by", "Threshold", "JND", "With no threshold"]
    return aligned([header, *rows]) if rows else []


def _measure(measure: Measure, between: list[str], wanted: int) -> list[str]:
    unit, names = measure.units[0], labels(measure.cells, measure.terms)
    rows = [*zip(names, measure.values.T, strict=True)]
    if len(rows) > FEW:
        widths = np.nan_to_num([half_width(values, wanted) for _, values in rows], nan=np.inf)
        rows = [("a typical single condition", rows[np.argsort(widths)[len(rows) // 2]][1])] + [
            (measure.terms.cell({name: x}), row_means(measure.values[:, measure.at(name, x)]))
            for name in distinguishing(measure.cells, between)
            for x in levels_in(measure.cells, name)
        ]
    cells = [[name, _plus_minus(values, wanted, unit)] for name, values in rows]
    return aligned([["Condition", measure.name], *cells])
