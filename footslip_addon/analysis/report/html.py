"""The pieces of HTML that the report's sections share."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from ...markup import Content, Html, join, tag
from ..stats.comparisons import SIGNIFICANT
from ..stats.intervals import Estimate
from ..wording import NOTHING, amount, estimate_parts, p_text, with_unit

_BASES = {
    "participants": "Intervals are from resampling participants.",
    "t": "With two participants, an interval is Student's t, since there are too few to resample.",
    "trials": "With one participant, an interval is of their trials, and says nothing of others.",
    "runs": "With one participant, an interval is of their runs, and says nothing of others.",
    "none": "A mean has no interval where it is of one value, or of values that are all the same.",
}
Row = Mapping[str, Content]  # cells by their column's title


class EstimateCell(NamedTuple):
    """It takes two columns of a table."""

    value: str
    interval: str


def table(
    rows: Sequence[Row], words: Container[str] = (), titles: Mapping[str, str] | None = None
) -> Html:
    """All columns are numbers but the first and those in `words`. Empty ones are left out.

    `titles` renames columns, for titles from a study, which could be the same as another.
    """
    columns: list[tuple[str, str | None, Sequence[Content]]] = []
    for k, key in enumerate(rows[0] if rows else ()):
        pairs = [c if isinstance(c := row[key], EstimateCell) else (c, "") for row in rows]
        values, intervals = zip(*pairs, strict=True)
        title, kind = (titles or {}).get(key, key), "text" if k == 0 or key in words else None
        columns += [(title, kind, values), ("95% interval", "interval", intervals)]
    columns = [each for each in columns if any(cell not in ("", NOTHING) for cell in each[2])]
    head = tag("tr", (tag("th", title, scope="col", class_=kind) for title, kind, _ in columns))
    cells = ([tag("td", cell, class_=kind) for cell in own] for _, kind, own in columns)
    body = (tag("tr", row) for row in zip(*cells, strict=True))
    whole = tag("table", tag("thead", head), tag("tbody", body))
    return tag("div", whole, class_="scroll") if columns else Html()


def estimate_cell(found: Estimate | None, unit: str = "", strong: bool = False) -> EstimateCell:
    if not found:
        return EstimateCell(NOTHING, "")
    value, interval = estimate_parts(found)
    value = with_unit(value, unit)
    return EstimateCell(tag("b", value) if strong else value, interval)


def p_value(p: float | None) -> str:
    return tag("b", p_text(p)) if p is not None and p < SIGNIFICANT else p_text(p)


def remark(*words: Content) -> Html:
    return tag("p", words, class_="quiet") if join(words) else Html()


def notes(texts: Iterable[str]) -> Html:
    items = [tag("li", text) for text in texts]
    return tag("ul", items, class_="note") if items else Html()


def interval_note(means: Iterable[Estimate | None]) -> str:
    """Says how their intervals were made."""
    found = {mean.basis for mean in means if mean}
    return " ".join(words for basis, words in _BASES.items() if basis in found)


def picture(svg: Html, about: str, caption: Content = "") -> Html:
    save = tag("button", "Save SVG", type="button", data_name=about)
    image = tag("div", svg, role="img", aria_label=about)
    return tag("figure", tag("figcaption", tag("span", caption), save), image)


def collapsible(summary: str, *content: Content, shown: bool = False) -> Html:
    return tag("details", tag("summary", summary), content, open=shown)


def cut_note(most: int, count: int, what: str) -> Html:
    words = f"These are the first {most} of {count} {what}. The JSON has them all."
    return remark(words) if count > most else Html()


def published(value: float, unit: str, jnd: float | None = None) -> Html:
    more = f", JND {amount(jnd)}" if jnd else ""
    return tag("span", with_unit(amount(value), unit), more, class_="paper")
