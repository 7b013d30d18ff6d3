"""The lines that `study analyze` prints, and the wording that the report shares with them."""

from ..ranking.comparison import Comparison
from ..ranking.wording import verdict
from ..results import Results
from ..stats.mixed import LACKING
from ..thresholds.curves import CurveFit, CurveSummary
from ..wording import aligned, amount, estimate_text, participant_count, with_unit


def title_of(results: Results) -> str:
    return f"Simulated: {results.title}" if results.simulated else results.title


def sample_size(results: Results) -> str:
    who = participant_count(results.n, results.simulated)
    absent = len(results.participants) - results.n
    return f"{who}, and {absent} left out" if absent else who


def jnd_text(found: CurveSummary | CurveFit, unit: str) -> str:
    if found.jnd_below:
        return f"under {with_unit(amount(found.jnd_below, 2), unit)}"
    return estimate_text(found.jnd, unit)


def summary_lines(results: Results) -> list[str]:
    lines = [f"{title_of(results)}: {sample_size(results)}. In brackets are 95% intervals."]
    for each in results.thresholds:
        found, unit = each.summary, each.unit
        if not found.threshold:
            line = found.status
        elif isinstance(found, CurveSummary):
            line = f"{estimate_text(found.threshold, unit)}, JND {jnd_text(found, unit)}"
        else:
            line = f"{estimate_text(found.threshold, unit)}, n = {found.runs} runs"
        if each.published:
            line += f", published {with_unit(amount(each.published.value), unit)}"
        lines += [f"  {each.name}: {line}", *(f"    {caution}" for caution in found.cautions)]
    if results.false_alarms:
        lines.append(f"  False alarms: {estimate_text(results.false_alarms, '%')}")
    for measure in results.measures[:1]:
        rows = [[row.name, estimate_text(row.mean, measure.unit)] for row in measure.headline()]
        lines += aligned([["Condition", measure.name], *rows])
    if results.comparison:
        lines += _ranking_lines(results.comparison)
    if results.agreement:
        lines.append(f"  Spearman's r with the truth: {estimate_text(results.agreement.spearman)}")
    if results.mixed_model and results.mixed_model.why_not == LACKING:
        lines.append(f"There is no mixed model: {LACKING}.")
    return lines


def _ranking_lines(found: Comparison) -> list[str]:
    rows = [[each.rank_text, each.method, estimate_text(each.strength)] for each in found.ranking]
    lines = [*aligned([["Rank", "Method", "Strength"], *rows]), verdict(found)]
    shares = [[x.measure.title, estimate_text(x.agreement, "%")] for x in found.predictors]
    return lines + (aligned([["Metric", "Lower clip preferred"], *shares]) if shares else [])
