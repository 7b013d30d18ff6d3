"""The report's sections on a paired comparison."""

from ...markup import Content, tag
from ...slip.measure.published import Measure
from ...words import counted
from ..ranking.comparison import Comparison, RankedMethod, Record
from ..ranking.metrics import METRICS, Predictor
from ..ranking.wording import verdict
from ..wording import NOTHING, estimate_text, fixed
from . import plots
from .html import collapsible, estimate_cell, p_value, picture, remark, table

_MEAN = "Mean of the methods"


def ranking(found: Comparison) -> Content:
    rows = [
        {
            "Method": each.method,
            "Rank": each.rank_text or NOTHING,
            "Strength": estimate_cell(each.strength, strong=True),
            "Won": _percent(each.record),
            "Trials": str(each.record.trials),
        }
        for each in found.ranking
    ]
    dots = [plots.MeanRow(x.method, x.strength, [], None, "not ranked") for x in found.ranking]
    plot = plots.means(dots, "Bradley-Terry strength", "log odds", 0, ("Strength", _MEAN))
    return (
        tag("p", tag("b", verdict(found, lambda name: f"“{name}”"))),
        table(rows),
        remark(
            "A rank is every place that the tests leave open. Strengths are from the Bradley-Terry "
            "model, and one that is 1 above another wins 73% of their trials. The intervals take "
            f"{found.basis} as random samples. To compare two methods, use their test under Wins, "
            "and not the overlap of these intervals."
        ),
        picture(plot, "Ranking"),
    )


def _percent(record: Record) -> str:
    return NOTHING if record.percent is None else f"{record.percent:.0f}%"


def wins(found: Comparison) -> Content:
    cells: dict[tuple[str, ...], Content] = {}
    for pair in (pair for pair in found.pairs if pair.record.trials):
        own = pair.record
        cells[pair.methods] = _record(own, bool(found.ties), pair.told_apart)
        other = Record(own.losses, own.ties, own.wins)
        cells[pair.methods[::-1]] = _record(other, bool(found.ties), False)
    names = [each.method for each in found.ranking if each.strength]
    titles = {str(k): f"Against {name}" for k, name in enumerate(names)}
    grid = [
        {"Method": row} | {str(k): cells.get((row, name), NOTHING) for k, name in enumerate(names)}
        for row in names
    ]
    tests = [
        {
            "Pair": " against ".join(pair.methods),
            "Difference": estimate_cell(pair.difference),
            "First preferred": estimate_cell(pair.preferred, "%"),
            "p": p_value(pair.p),
            "p, Holm": p_value(pair.p_holm),
            "Told apart": "yes" if pair.told_apart else "no",
        }
        for pair in found.pairs
    ]
    how = remark(
        "These are the model's figures, from all the trials. Two methods are told apart if p is "
        "under 0.05 after Holm's correction for the number of pairs. Intervals are not corrected."
    )
    counts = "wins, ties and losses, with a tie as half a win" if found.ties else "wins and losses"
    return (
        table(grid, titles=titles),
        remark(
            f"Each row's share of the wins, and its {counts}. Bold marks a lead that a test shows. "
            f"There were {counted(found.trials, 'trial')} of {counted(found.prompts, 'prompt')}, "
            f"and the left clip won {estimate_text(found.left, '%')}."
        ),
        collapsible("Each pair tested", table(tests), how, shown=len(tests) <= 15),
    )


def _record(record: Record, with_ties: bool, strong: bool) -> Content:
    counts = [record.wins, *[record.ties] * with_ties, record.losses]
    share = tag("b", _percent(record)) if strong else _percent(record)
    return share, " ", tag("span", f"({':'.join(map(str, counts))})", class_="quiet")


def metrics(found: Comparison) -> Content:
    titles = {str(k): each.method for k, each in enumerate(found.ranking)}
    rows = [
        {"Metric": each.measure.title}
        | _means(each, found.ranking)
        | {"Lower clip preferred": estimate_cell(each.agreement, "%", strong=True)}
        | {"p, Holm": p_value(each.p_holm), "Trials": str(each.trials)}
        | {"With equal values": str(each.equal or "")}
        for each in found.predictors
    ]
    dots = [
        plots.MeanRow(each.measure.title, each.agreement, [], None, _why_unscored(each))
        for each in found.predictors
    ]
    intervals = [
        {"Metric": measure.title}
        | {str(k): _with_interval(x, measure) for k, x in enumerate(found.ranking)}
        for measure in METRICS
        if measure.key in found.ranking[0].metrics
    ]
    return (
        table(rows, titles=titles),
        remark(
            "A method's column has the mean of its clips, and lower is better. Slip is how far a "
            "planted foot gets from where it landed, in the method's own file. The gallery's slip "
            "per step is another figure, a speed times a step's time. The other metrics are as "
            "published. A metric predicts the preferences if the clip with its lower value was "
            "preferred in over 50% of the trials, with p under 0.05. Equal values, or a tied "
            "answer, count as half. That holds for these methods, and shows no cause: a metric "
            "does well if it merely sorts them as participants did."
        ),
        picture(plots.means(dots, "Lower clip preferred", "%", 50), "Metrics as predictors"),
        collapsible("The means, with 95% intervals over prompts", table(intervals, titles=titles)),
    )


def _why_unscored(found: Predictor) -> str:
    return "never differs within a pair" if found.trials else "never known for both clips of a pair"


def _with_interval(method: RankedMethod, measure: Measure) -> str:
    if not (mean := method.metrics[measure.key]):
        return NOTHING
    value, low, high = (fixed(each, measure.digits) for each in (mean.value, mean.low, mean.high))
    return value if mean.low is None else f"{value} ({low} to {high})"


def _means(predictor: Predictor, methods: list[RankedMethod]) -> dict[str, Content]:
    means = (each.metrics[predictor.metric] for each in methods)
    digits = predictor.measure.digits
    return {str(k): fixed(mean.value if mean else None, digits) for k, mean in enumerate(means)}
