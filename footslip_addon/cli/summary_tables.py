"""The summary as a table: in text, CSV and LaTeX."""

from collections.abc import Iterator
from pathlib import Path

from ..files import atomic, write_csv
from .summary import CAPTION, COLUMNS, Row

COUNT_TITLES = ("Clips", "In doubt", "No steps", "Failed")
TEXT_WIDTH = 100  # characters, past which the columns go on in another block

_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "#$%&_{}"}
    | {c: f"{c}{{}}" for c in "-,!?"}  # each could begin a ligature
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)


def cells(row: Row, form: str = "{} ± {}") -> list[str]:
    """Under `COUNT_TITLES`, and then under `COLUMNS`."""
    means = (each.text(measure, form) for measure, each in row.estimates().items())
    return [*map(str, row.counts().values()), *means]


def as_text(rows: list[Row]) -> Iterator[str]:
    table = [["Folder", *COUNT_TITLES, *(measure.title for measure in COLUMNS)]]
    table += [[_printable(row.name), *cells(row)] for row in rows]
    names, *columns = zip(*table, strict=True)
    start = lines = [name.ljust(max(map(len, names))) for name in names]
    room = max(TEXT_WIDTH, len(start[0]) + TEXT_WIDTH // 2)
    for column in columns:
        width = max(map(len, column)) + 2
        if len(lines[0]) + width > room:
            yield from (*lines, "")
            lines = start
        lines = [line + cell.rjust(width) for line, cell in zip(lines, column, strict=True)]
    yield from (*lines, "", CAPTION)
    yield from (remark for row in rows for remark in row.remarks())


def write_table(path: Path, rows: list[Row]) -> None:
    if path.suffix.lower() == ".csv":
        records = [_record(row) for row in rows]
        write_csv(path, _record(Row("")), (record.values() for record in records))
        return
    with atomic(path) as draft:
        draft.write_text("".join(f"{line}\n" for line in _as_latex(rows)), encoding="utf-8")


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _record(row: Row) -> dict[str, object]:
    record: dict[str, object] = {"folder": _printable(row.name), **row.counts()}
    for measure, each in row.estimates().items():
        for part, value in each.as_json().items():
            record[measure.key if part == "mean" else f"{measure.key}_{part}"] = value
    return record


def _as_latex(rows: list[Row]) -> Iterator[str]:
    """A tabular to go inside the user's own float. To fit a page, it omits counts of zero."""
    titles = ["Folder", *COUNT_TITLES, *(measure.title for measure in COLUMNS)]
    counts = zip(*(row.counts().values() for row in rows), strict=True)
    unused = {title for title, column in zip(COUNT_TITLES, counts, strict=False) if not any(column)}

    def line(texts: list[str]) -> str:
        kept = (text for title, text in zip(titles, texts, strict=True) if title not in unused)
        return " & ".join(kept) + r" \\"

    stacked = (title.replace(" ", r"\\") for title in titles)
    yield rf"% Needs \usepackage{{booktabs}}. {CAPTION}"
    yield from (f"% {_printable(remark)}" for row in rows for remark in row.remarks())
    yield r"\begingroup\scriptsize\setlength{\tabcolsep}{2pt}"
    yield rf"\begin{{tabular}}{{l{'r' * (len(titles) - len(unused) - 1)}}}"
    yield r"\toprule"
    yield line([rf"\shortstack{{{title}}}" for title in stacked])
    yield r"\midrule"
    for row in rows:
        # In braces, or a name that begins with [ or * would be an argument of the line before.
        name = f"{{{_printable(row.name).translate(_LATEX)}}}"
        yield line([name, *cells(row, r"${}^{{\pm {}}}$")])
    yield r"\bottomrule"
    yield r"\end{tabular}"
    yield r"\endgroup"
