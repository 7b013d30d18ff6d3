"""The pieces of HTML that the report's sections share."""

from collections.abc import Iterable, Sequence

from ..experiment.protocol import Json
from ..markup import Content, Html, join, tag
from .wording import NOTHING, chance, figures, with_unit

_BASES = {
    "t": "With two participants, an interval is Student's t, since there are too few to resample.",
    "trials": "With one participant, an interval is of their trials, and says nothing of others.",
    "runs": "With one participant, an interval is of their runs, and says nothing of others.",
    "none": "A mean has no interval where it is of one value, or of values that are all the same.",
}


def table(
    header: Sequence[str], rows: Iterable[Sequence[Content]], words: Iterable[int] = (0,)
) -> Html:
    """`words` are the columns that are not numbers. One that has nothing in it is left out."""
    rows, kinds = list(rows), dict.fromkeys(words, "text")
    kept = [k for k in range(len(header)) if any(row[k] not in ("", NOTHING) for row in rows)]
    head = tag("tr", (tag("th", header[k], scope="col", class_=kinds.get(k)) for k in kept))
    body = (tag("tr", (tag("td", row[k], class_=kinds.get(k)) for k in kept)) for row in rows)
    whole = tag("table", tag("thead", head), tag("tbody", body))
    return tag("div", whole, class_="scroll") if rows else Html()


def number(found: Json | None, unit: str = "", strong: bool = False) -> str:
    """An estimate, and its interval in grey."""
    if not found:
        return NOTHING
    value, interval = figures(found)
    value = tag("b", with_unit(value, unit)) if strong else with_unit(value, unit)
    return join(
        value, " " * bool(interval), tag("span", interval, class_="interval") if interval else ""
    )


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
    """Says how any interval was made that is not from resampling participants."""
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
