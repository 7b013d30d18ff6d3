"""The lines that `study analyze` prints, and the wording that the report shares with them."""

from ...experiment.conditions import described
from ..curves import CurveFit, CurveSummary
from ..factors import labels
from ..measures import Mean, MeasureSummary
from ..results import Results
from ..wording import FEW, aligned, amount, estimate_text, participant_count, with_unit


def title_of(results: Results) -> str:
    return f"Simulated: {results.title}" if results.simulated else results.title


def sample_size(results: Results) -> str:
    who, absent = (
        participant_count(results.n, results.simulated),
        len(results.participants) - results.n,
    )
    return f"{who}, and {absent} left out" if absent else who


def jnd_text(found: CurveSummary | CurveFit, unit: str) -> str:
    if found.jnd_below:
        return f"under {with_unit(amount(found.jnd_below, 2), unit)}"
    return estimate_text(found.jnd, unit)


def headline_rows(measure: MeasureSummary) -> list[tuple[str, Mean]]:
    """Each condition if they are few, and else each level of each factor."""
    if len(measure.cells) <= FEW:
        return cell_rows(measure)
    margins = measure.by_factor.items()
    return [(described({name: row.level}), row.summary) for name, rows in margins for row in rows]


def cell_rows(measure: MeasureSummary) -> list[tuple[str, Mean]]:
    names = labels([cell.factors for cell in measure.cells])
    return [(name, cell.summary) for name, cell in zip(names, measure.cells, strict=True)]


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
    for measure in results.measures[:1]:
        rows = [[n, estimate_text(row.mean, measure.unit)] for n, row in headline_rows(measure)]
        lines += aligned([["Condition", measure.name], *rows])
    if results.agreement:
        lines.append(f"  Spearman's r with the truth: {estimate_text(results.agreement.spearman)}")
    return lines
