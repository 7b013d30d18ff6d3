"""Read a TOML file as a person typed it, and say where it is wrong."""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from .errors import FootslipError
from .files import Json

MOST_BYTES = 2_000_000
_STATEMENT = re.compile(r"""\s*(\[\[?[\w"'. -]+\]\]?\s*(#|$)|[\w"'. -]+=)""")

T = TypeVar("T")


def read_toml(path: Path, kind: str) -> tuple[Json, str]:
    """Its tables, and its text. `kind` is what messages call it, as in "a study file"."""
    if path.stat().st_size > MOST_BYTES:
        raise FootslipError(f"{kind} may have at most {MOST_BYTES:,} bytes")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise FootslipError("this is not UTF-8 text; save it as that") from error
    return _parse(text), text


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r" \(at line (\d+), column \d+\)| \(at end of document\)", str(error))
        line = int(place[1]) if place and place[1] else None
        cause = str(error)[: place.start() if place else 100]
        typed = text.split("\n")[line - 1].partition("#")[0] if line else ""
        hints = {
            "\xa0": "retype its no-break spaces",
            "^```": "remove the lines of backticks",
            r"\\": "write / for a backslash",
            r"[“”‘’]": "use straight quotes",  # noqa: RUF001
            r"=\s*-?[\d.]+\s*,": "write a decimal point, or [ ] around a list",
            r"[=\[,\s-]\.\d": "write 0.5, not .5",
            r"(?i)=[\s\[]*(true|false)\b": "write true and false in lower case",
            r"=[\s\[]*(\d+x|[^\W\d])": "put text in quotes",
        }
        hint = next((f"; {hint}" for sign, hint in hints.items() if re.search(sign, typed)), "")
        if cause.startswith("Cannot"):
            hint = "; set each key once"
            if re.search(r"(?m)^\s*\[*\s*camera\b", text):
                hint += ", and beside camera.fit write camera.camera, not camera"
        raise FootslipError(f"this is not valid TOML ({cause}){hint}", line) from error


def check_version(version: Any, known: int, kind: str) -> None:
    if version is None:
        raise FootslipError(f"{kind} begins with the line: version = {known}")
    if version not in (known, str(known)) or isinstance(version, bool):
        later = isinstance(version, int) and version > known
        advice = "; it needs a later Footslip" if later else ""
        raise FootslipError(f"version must be {known}, not {version!r}{advice}")


def with_line_number(read: Callable[[Json], T], parsed: Json, text: str) -> T:
    """TOML's parser keeps no positions, so a fault's line ends the shortest beginning with it."""
    try:
        return read(parsed)
    except FootslipError as error:
        cause, lines = error.cause, text.split("\n")
        starts = [number for number, line in enumerate(lines) if _STATEMENT.match(line)]

        def has_fault(end: int) -> bool:
            try:
                read(_parse("\n".join(lines[:end])))
            except FootslipError as earlier:
                return earlier.cause == cause
            return False

        index = bisect_left([*starts[1:], len(lines)], True, key=has_fault)
        error.line = starts[index] + 1 if index < len(starts) else None
        raise
