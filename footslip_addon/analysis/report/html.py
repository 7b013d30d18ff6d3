"""The pieces of HTML that the report's sections share."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from ...files import Json
from ...markup import Content, Html, join, tag
from ..wording import NOTHING, chance, figures, with_unit

_BASES = {
    "participants": "Intervals are from resampling participants.",
    "t": "With two participants, an interval is Student's t, since there are too few to resample.",
    "trials": "With one participant, an interval is of their trials, and says nothing of others.",
    "runs": "With one participant, an interval is of their runs, and says nothing of others.",
    "none": "A mean has no interval where it is of one value, or of values that are all the same.",
}


class Estimate(NamedTuple):
    """In a table it has two columns."""

    value: str
    interval: str


def table(
    header: Sequence[str], rows: Iterable[Sequence[Content]], words: Container[int] = (0,)
) -> Html:
    """`words` are the columns that are not numbers. One that has nothing in it is left out."""
    columns: list[tuple[str, str | None, Sequence[Content]]] = []
    for k, (title, own) in enumerate(zip(header, zip(*rows, strict=True), strict=False)):
        pairs = [cell if isinstance(cell, Estimate) else (cell, "") for cell in own]
        values, intervals = zip(*pairs, strict=True)
        columns += [(title, "text" if k in words else None, values)]
        columns += [("95% interval", "interval", intervals)]
    columns = [each for each in columns if any(cell not in ("", NOTHING) for cell in each[2])]
    head = tag("tr", (tag("th", title, scope="col", class_=kind) for title, kind, _ in columns))
    cells = ([tag("td", cell, class_=kind) for cell in own] for _, kind, own in columns)
    body = (tag("tr", row) for row in zip(*cells, strict=True))
    whole = tag("table", tag("thead", head), tag("tbody", body))
    return tag("div", whole, class_="scroll") if columns else Html()


def number(found: Json | None, unit: str = "", strong: bool = False) -> Estimate:
    value, interval = figures(found) if found else (NOTHING, "")
    value = with_unit(value, unit) if found else value
    return Estimate(tag("b", value) if strong and found else value, interval)


def p_value(p: float | None) -> str:
    return tag("b", chance(p)) if p is not None and p < 0.05 else chance(p)


def lacking(cause: str) -> Html:
    return tag("em", cause)


def quiet(*words: Content) -> Html:
    return tag("p", words, class_="quiet") if join(words) else Html()


def notes(texts: Iterable[str]) -> Html:
    items = [tag("li", text) for text in texts]
    return tag("ul", items, class_="note") if items else Html()


def bases(means: Iterable[Json | None]) -> str:
    """Says how their intervals were made."""
    found = {mean["basis"] for mean in means if mean}
    return " ".join(words for basis, words in _BASES.items() if basis in found)


def picture(svg: Html, about: str, caption: Content = "") -> Html:
    save = tag("button", "Save SVG", type="button", data_name=about)
    image = tag("div", svg, role="img", aria_label=about)
    return tag("figure", tag("figcaption", tag("span", caption), save), image)


def folded(summary: str, *content: Content, shown: bool = False) -> Html:
    return tag("details", tag("summary", summary), content, open=shown)


def first(most: int, count: int, what: str) -> Html:
    return quiet(
        f"These are the first {most} of {count} {what}. The JSON has them all." * (count > most)
    )
