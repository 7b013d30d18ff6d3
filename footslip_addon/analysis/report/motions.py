"""The report's section on the motion files that were pooled."""

from ...markup import Content
from ..results import Results
from ..wording import NOTHING, amount, with_unit
from .html import cut_note, estimate_cell, interval_note, remark, table

MOST_ROWS = 200
_MEANS = {"rating": ("Mean rating", ""), "sorting": ("Sorting penalty", "places")}


def motions(results: Results) -> Content:
    title, unit = _MEANS.get(results.task, ("Counted answers", "%"))
    several = len({each.name for each in results.motions}) > 1
    rows = [
        {
            "Condition": each.name if several else "",
            "Motion": each.motion,
            "Threshold": _level(each.threshold, each.unit),
            "JND": _level(each.jnd, each.unit),
            title: estimate_cell(each.mean, unit),
            "Trials": str(each.trials),
            "Curve": each.status if each.threshold is None else "",
        }
        for each in results.motions[:MOST_ROWS]
    ]
    curves = (
        "A threshold here is of one curve through everyone's answers to that motion, so its JND "
        "also holds how participants differ. "
    )
    return (
        table(rows, words=("Motion", "Curve")),
        cut_note(MOST_ROWS, len(results.motions), "rows"),
        remark(
            "The results above average over these. ",
            curves if any(each.status for each in results.motions) else "",
            "A mean is over levels, and then over participants. ",
            interval_note(each.mean for each in results.motions),
        ),
    )


def _level(value: float | None, unit: str) -> str:
    return NOTHING if value is None else with_unit(amount(value), unit)
