"""The report's summary: a table of the folders, and a plot of each measure."""

import numpy as np

from ...markup import Column, Html, table, tag
from ...slip.measure.published import Measure
from ..summary import CAPTION, COLUMNS, Estimate, Row
from ..summary_tables import COUNT_TITLES, cells

FOLDER = Column("Folder", first="ascending", number=False)
TABLE_COLUMNS = (FOLDER, *map(Column, COUNT_TITLES), *(Column(each.title) for each in COLUMNS))


def comparison(rows: list[Row]) -> Html:
    estimates = [row.estimates() for row in rows]
    remarks = [tag("li", remark) for row in rows for remark in row.remarks()]
    return tag(
        "div",
        tag("h2", "Summary"),
        tag("p", CAPTION),
        tag("ul", remarks, class_="note") if remarks else "",
        table("Summary", TABLE_COLUMNS, map(_table_row, rows), Column("")),
        tag("div", (_plot(m, rows, [each[m] for each in estimates]) for m in COLUMNS), id="plots"),
        id="summary",
    )


def _table_row(row: Row) -> Html:
    def cell(text: str) -> Html:
        mean, _, margin = text.partition(" ")
        return tag("td", mean, tag("small", f" {margin}") if margin else "")

    return tag("tr", tag("td", row.name, class_="text"), map(cell, cells(row)))


def _plot(measure: Measure, rows: list[Row], estimates: list[Estimate]) -> Html:
    """A dot at each folder's mean and a line over its interval, on an axis from zero."""
    ends = np.nan_to_num([each.mean + np.nan_to_num(each.margin) for each in estimates])
    top = max(float(ends.max()), 10.0**-measure.digits)

    def place(value: float) -> str:
        return f"{100 * max(value, 0) / top:.2f}%"

    def marks(each: Estimate) -> list[Html]:
        dot = tag("i", class_="mean", style=f"left:{place(each.mean)}")
        reach = f"left:{place(each.mean - each.margin)};"
        reach += f"right:{place(top - each.mean - each.margin)}"
        return [dot, tag("i", class_="interval", style=reach)][: each.clips]

    lanes = (
        [tag("span", row.name), tag("div", marks(each), class_="track", title=each.text(measure))]
        for row, each in zip(rows, estimates, strict=True)
    )
    axis = tag("div", tag("span", "0"), tag("span", measure.text(top)), class_="ends quiet")
    label = f"{measure.title} of each folder. The table has the same figures"
    drawing = tag("div", lanes, tag("span"), axis, role="img", aria_label=label)
    return tag("figure", tag("figcaption", measure.title), drawing)
