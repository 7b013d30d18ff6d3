"""The whole analysis, as results.json has it. The report shows this and adds only pictures."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from .. import VERSION as FOOTSLIP
from ..experiment.conditions import Naming
from ..files import Json
from ..slip.measure.user_thresholds import MOST_CHARACTERS, VERSION
from ..study.spec.design import shown
from . import limits, people
from .agreement import agreement_of
from .contexts import contexts_of
from .effects import effects_of
from .measures import Answers, Measure
from .published import figures_of, matched, situations
from .report.methods_text import methods_of
from .sample import Sample
from .thresholds import POSITIVE, Thresholds, bounds_of, count, has_threshold, levels_of

_SETTINGS = ("curve", "lapse", "accept", "least_catch", "most_dropped")


def results_of(sample: Sample) -> Json:
    rules, analysis = sample.rules, sample.analysis
    thresholds, answers = _thresholds(sample), Answers(sample.protocol, sample.tests)
    measures = answers.measures()
    cells = situations(analysis, sample.protocol) + (measures[0].cells if measures else [])
    results = {
        "version": VERSION,
        "simulated": sample.simulated,
        "title": sample.title[:MOST_CHARACTERS],
        "footslip": FOOTSLIP,
        "edition": sample.edition,
        "task": rules["task"],
        "procedure": rules["procedure"],
        "settings": {key: value for key, value in asdict(analysis).items() if key in _SETTINGS},
        "assumed": sample.visits[0].session.details.get("assumed", []) if sample.simulated else [],
        "notes": sample.notes + matched(analysis, cells)[1],
        "n": len(sample.tests),
        "contexts": contexts_of(sample, thresholds),
        "thresholds": thresholds,
        "measures": [measure.summary(rules["between"]) for measure in measures],
        "agreement": agreement_of(sample),
        "paper": analysis.paper,
        "published": _published(sample, measures[0]) if measures else [],
        "findings": analysis.findings,
        "anova": _effects(sample, _as_measures(sample, thresholds) + measures, answers),
        "participants": people.attendance(sample),
        "exclusions": sample.exclusions,
        "failed_showings": people.failed_showings(sample),
        "questionnaire": people.questionnaire(sample),
    }
    return dict(plain(results | {"methods": methods_of(sample, results)}))


def plain(value: Any) -> Any:
    """JSON has no NaN, and nine digits are plenty."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(each) for each in value]
    if isinstance(value, float):
        return float(f"{value:.9g}") if math.isfinite(value) else None
    return value.item() if isinstance(value, np.generic) else value


def _thresholds(sample: Sample) -> list[Json]:
    rules, conditions, found = sample.rules, sample.protocol["conditions"], []
    figures = figures_of(sample.analysis, sample.protocol)
    for index, (condition, figure) in enumerate(zip(conditions, figures, strict=True)):
        if not has_threshold(rules, condition):
            continue
        trials, levels = sample.by_condition[index], levels_of(condition)
        own = {key: condition[key] for key in ("factors", "factor", "unit", "direction")}
        own |= {"condition": index, "levels": levels.tolist()}
        own["published"] = figure and {"value": figure.value, "jnd": figure.jnd or None}
        if rules["procedure"] == "limits":
            found.append(own | limits.summary(levels, trials))
        else:
            counts = count(condition, trials)
            found.append(own | Thresholds(rules, sample.analysis, counts).summary())
    return found


def _as_measures(sample: Sample, thresholds: list[Json]) -> list[Measure]:
    """A JND that is mostly bounds, and not estimates, is not tested."""
    if not thresholds:
        return []
    rows = {name: row for row, name in enumerate(sample.tests)}
    points, jnds = np.full((2, len(rows), len(thresholds)), np.nan)
    for column, each in enumerate(thresholds):
        for own in (own for own in each["participants"] if own["threshold"]):
            points[rows[own["participant"]], column] = own["threshold"]["value"]
            jnds[rows[own["participant"]], column] = own.get("jnd_averaged", np.nan)
    units = sorted({each["unit"] for each in thresholds})
    cells, least = [each["factors"] for each in thresholds], min(e["levels"][0] for e in thresholds)
    measures = [
        Measure("Threshold", "", units, [*rows], cells, points, bounds_of(np.array([least])))
    ]
    measured = any(each.get("jnd") for each in thresholds)
    if measured and not any(each["jnd_below"] for each in thresholds):
        measures.append(Measure("JND", "", units, [*rows], cells, jnds, POSITIVE))
    return measures


def _effects(sample: Sample, measures: list[Measure], answers: Answers) -> list[Json]:
    """An ANOVA that names the factor of a threshold's levels is of the answers at each level."""
    conditions = [c for c in sample.protocol["conditions"] if has_threshold(sample.rules, c)]
    along = Naming({condition["factor"]: 0} for condition in conditions)
    found = []
    for wanted in sample.analysis.anova or (None,):
        by_level = wanted and any(map(along.find, wanted.factors))
        for measure in answers.shares(with_thresholds=True) if by_level else measures:
            if effects := effects_of(measure, wanted, sample.rules):
                found.append(effects | {"main": bool(by_level) or measure is measures[0]})
    return found


def _published(sample: Sample, measure: Measure) -> list[Json]:
    """A figure that is of several cells goes beside their mean."""
    return [
        {"where": {name: " or ".join(map(shown, levels)) for name, levels in figure.where}}
        | {"value": figure.value, **measure.mean(chosen)}
        for figure, chosen in matched(sample.analysis, measure.cells)[0]
    ]
