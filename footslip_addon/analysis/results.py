"""The whole analysis. results.json is this, and the report adds only pictures."""

from dataclasses import dataclass, fields, replace

import numpy as np

from .. import VERSION as FOOTSLIP
from ..experiment.conditions import FactorNames
from ..experiment.schema import Factors
from ..files import Json
from ..slip.measure.user_thresholds import MOST_CHARACTERS, VERSION, entry_of
from ..study.spec.design import level_text
from ..study.spec.settings import Value
from . import participants as people
from .agreement import Agreement, agreement_of
from .effects import AnovaResult, anova_of
from .measures import AnswerMeasures, Measure, MeasureSummary, PublishedMean
from .methods.draft import methods_of
from .methods.findings import Findings
from .mixed_model import MixedModel, mixed_model_of
from .pooled_motions import PooledMotion, pooled_motions, pooling_notes
from .published import condition_cells, match_published
from .ranking.comparison import Comparison, RankedMethod, comparison_notes, comparison_of
from .sample import Exclusion, Sample
from .serialize import rounded
from .stats.intervals import Estimate
from .thresholds.conditions import ConditionThreshold, contexts_of, thresholds_of
from .thresholds.counts import has_threshold
from .thresholds.curves import POSITIVE, CurveFit, CurveSummary, bounds_of

_SETTINGS = (
    *("curve", "lapse", "false_alarms", "guessing", "accept"),
    *("least_catch", "most_dropped", "size_ratio"),
)


@dataclass(frozen=True)
class Results:
    version: int
    simulated: bool
    title: str
    footslip: str
    edition: str
    task: str
    procedure: str
    settings: dict[str, Value]
    assumed: list[str]  # of simulated observers
    notes: list[str]
    n: int  # participants who are counted
    contexts: list[Json]  # as `user_thresholds` reads them
    thresholds: list[ConditionThreshold]
    false_alarms: Estimate | None  # their mean rate, in percent
    measures: list[MeasureSummary]
    motions: list[PooledMotion]  # that the figures above average over
    agreement: Agreement | None
    ranking: list[RankedMethod]  # of a paired comparison, best first
    comparison: Comparison | None
    paper: str
    published: list[PublishedMean]
    findings: tuple[str, ...]
    anova: list[AnovaResult]
    mixed_model: MixedModel | None
    participants: list[people.ParticipantSummary]
    exclusions: list[Exclusion]
    failed_showings: list[people.PlaybackFailure]
    questionnaire: list[people.QuestionSummary]
    methods: str


def results_of(sample: Sample) -> Results:
    """Its numbers are rounded as they are stored, so the report and the JSON agree."""
    rules, analysis, details = sample.rules, sample.analysis, sample.participants[0].session.details
    thresholds, answers = thresholds_of(sample), AnswerMeasures(sample.protocol, sample.trials)
    measures, agreement = answers.measures(), agreement_of(sample)
    anovas = _anovas(sample, _as_measures(sample, thresholds) + measures, answers)
    cells = condition_cells(analysis, sample.protocol) + (measures[0].cells if measures else [])
    participants = people.participant_summaries(sample)
    motions, comparison = pooled_motions(sample), comparison_of(sample)
    notes = sample.notes + pooling_notes(motions) + match_published(analysis, cells)[1]
    results = Results(
        version=VERSION,
        simulated=sample.simulated,
        title=sample.title[:MOST_CHARACTERS],
        footslip=FOOTSLIP,
        edition=sample.edition,
        task=rules["task"],
        procedure=rules["procedure"],
        settings={key: getattr(analysis, key) for key in _SETTINGS},
        assumed=details.get("assumed", []) if sample.simulated else [],
        notes=notes + comparison_notes(comparison) + people.haste_notes(participants),
        n=len(sample.trials),
        contexts=[entry_of(context) for context in contexts_of(sample, thresholds)],
        thresholds=thresholds,
        false_alarms=sample.fits.false_alarms.percent(),
        measures=[measure.summary(rules["between"]) for measure in measures],
        motions=motions,
        agreement=agreement,
        ranking=comparison.ranking if comparison else [],
        comparison=comparison,
        paper=analysis.paper,
        published=_published(sample, measures[0]) if measures else [],
        findings=analysis.findings,
        anova=anovas,
        mixed_model=mixed_model_of(sample.protocol, analysis, sample.trials),
        participants=participants,
        exclusions=sample.exclusions,
        failed_showings=people.playback_failures(sample),
        questionnaire=people.question_summaries(sample),
        methods="",
    )
    results = rounded(results)
    found = Findings(*(getattr(results, each.name) for each in fields(Findings)))
    return replace(results, methods=methods_of(sample, found))


def _as_measures(sample: Sample, thresholds: list[ConditionThreshold]) -> list[Measure]:
    """Thresholds and JNDs to be tested. JNDs that are mostly bounds, and not estimates, are not."""
    if not thresholds:
        return []
    rows = {name: row for row, name in enumerate(sample.trials)}
    points, jnds = np.full((2, len(rows), len(thresholds)), np.nan)
    for column, each in enumerate(thresholds):
        shift = each.summary.threshold_bias if isinstance(each.summary, CurveSummary) else 0
        for own in each.summary.participants:
            if own.threshold:
                points[rows[own.participant], column] = own.threshold.value - shift
            if isinstance(own, CurveFit):
                jnds[rows[own.participant], column] = own.jnd_averaged
    units, cells = sorted({each.unit for each in thresholds}), [each.factors for each in thresholds]
    bounds = bounds_of(np.array([min(each.levels[0] for each in thresholds)]))
    measures = [Measure("Threshold", "", units, [*rows], cells, points, bounds)]
    curves = [each.summary for each in thresholds if isinstance(each.summary, CurveSummary)]
    if any(each.jnd for each in curves) and not any(each.jnd_below for each in curves):
        measures.append(Measure("JND", "", units, [*rows], cells, jnds, POSITIVE))
    return measures


def _anovas(sample: Sample, measures: list[Measure], answers: AnswerMeasures) -> list[AnovaResult]:
    """An ANOVA that names the factor of a threshold's levels is of the answers at each level."""
    conditions = [c for c in sample.protocol["conditions"] if has_threshold(sample.rules, c)]
    level_factors = FactorNames({condition["factor"]: 0} for condition in conditions)
    found = []
    for wanted in sample.analysis.anova or (None,):
        by_level = wanted and any(map(level_factors.find, wanted.factors))
        for measure in answers.shares(with_thresholds=True) if by_level else measures:
            if anova := anova_of(measure, wanted, sample.rules):
                anova.main = bool(by_level) or measure is measures[0]
                found.append(anova)
    return found


def _published(sample: Sample, measure: Measure) -> list[PublishedMean]:
    """A published figure that is of several cells goes beside their mean."""
    found = []
    for figure, chosen in match_published(sample.analysis, measure.cells)[0]:
        where: Factors = {name: " or ".join(map(level_text, x)) for name, x in figure.where}
        mean = measure.mean(chosen, measure.terms.choice(dict(figure.where)))
        found.append(PublishedMean(where, figure.value, mean))
    return found
