"""HTML in which every plain string is escaped, so that names from files stay text."""

import html
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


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


def asset(file: Path) -> Html:
    """One of our own style sheets or scripts, to go inside the page."""
    return Html(file.read_text(encoding="utf-8"))


def head(may_load: str, *children: Content) -> Html:
    """Of a page that runs its own style and script, and loads nothing else but `may_load`."""
    policy = (
        f"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; {may_load}"
    )
    return tag(
        "head",
        void("meta", charset="utf-8"),
        void("meta", http_equiv="Content-Security-Policy", content=policy),
        void("meta", name="viewport", content="width=device-width, initial-scale=1"),
        *children,
    )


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
