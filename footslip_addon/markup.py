"""HTML in which every plain string is escaped, so that names from files stay text."""

import html
from collections.abc import Iterable
from dataclasses import dataclass


class Html(str):
    """Text that is markup already."""


Content = str | Iterable["Content"]


def join(*parts: Content) -> Html:
    return Html("".join(_escaped(p) if isinstance(p, str) else join(*p) for p in parts))


def _escaped(text: str) -> str:
    if isinstance(text, Html):
        return text
    if not text.isprintable():
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    return html.escape(text)


def void(name: str, /, **attributes: object) -> Html:
    """A start tag. `class_` gives class and `data_x` gives data-x; None and False are left out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{"" if value is True else _escaped(str(value))}"'
        for key, value in attributes.items()
        if value is not None and value is not False
    )
    return Html(f"<{name}{written}>")


def tag(name: str, /, *children: Content, **attributes: object) -> Html:
    return Html(f"{void(name, **attributes)}{join(*children)}</{name}>")


@dataclass(frozen=True)
class Column:
    title: str
    about: str = ""
    first: str = "descending"  # the order that the first press sorts in
    number: bool = True


def table(label: str, columns: Iterable[Column], rows: Content, sorted_by: Column) -> Html:
    """The page's script sorts by a cell's `data-key`, or else by its text."""
    headers = (
        tag(
            "th",
            tag("button", column.title, type="button", title=column.about or None),
            scope="col",
            class_=None if column.number else "text",
            data_first=column.first,
            aria_sort=column.first if column == sorted_by else None,
        )
        for column in columns
    )
    whole = tag("table", tag("thead", tag("tr", headers)), tag("tbody", rows), aria_label=label)
    return tag("div", whole, class_="scroll")
