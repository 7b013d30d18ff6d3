"""A study file, read into its cells."""

import hashlib
import json
import re
import tomllib
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from ...errors import FootslipError, errors_in
from ...files import Json
from .clip_levels import with_clip_levels
from .design import Cell, Design
from .experiment import KINDS, Tables, tables_in
from .settings import KEYS, SECOND, SECTIONS, Value
from .values import (
    MOST_CELLS,
    SHORT_KEYS,
    checked_value,
    factor_name,
    levels_of,
    standard_spelling,
    unknown_key,
)

VERSION = 1
MOST_BYTES = 2_000_000
_TOP_LEVEL_KEYS = ("version", "title", "factors", *KINDS)
_STATEMENT = re.compile(r"""\s*(\[\[?[\w"'. -]+\]\]?\s*(#|$)|[\w"'. -]+=)""")

T = TypeVar("T")


@dataclass(frozen=True)
class StudyHeader:
    """What a study file says apart from its clips. Reading it needs none of its motions."""

    path: Path
    title: str
    tables: Tables
    digest: str  # of the settings and factors, which decide the clips


@dataclass(frozen=True)
class Study(StudyHeader):
    cells: list[Cell]


def read_header(path: Path) -> StudyHeader:
    with errors_in(path):
        return _header(path, *_read(path))


def read_study(path: Path) -> Study:
    with errors_in(path):
        parsed, text = _read(path)
        header = _header(path, parsed, text)
        design = _with_line_number(lambda table: _design(table, path.parent), parsed, text)
        if (count := design.count()) > MOST_CELLS:
            cause = f"the factors give {count:,} clips, and the limit is {MOST_CELLS:,}"
            raise FootslipError(cause)
        cells = list(islice(with_clip_levels(list(design.cells())), MOST_CELLS + 1))
        if len(cells) > MOST_CELLS:
            raise FootslipError(f"motion.clip gives more than the limit of {MOST_CELLS:,} clips")
        return Study(**vars(header), cells=cells)


def _read(path: Path) -> tuple[Json, str]:
    if path.stat().st_size > MOST_BYTES:
        raise FootslipError(f"a study file may have at most {MOST_BYTES:,} bytes")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise FootslipError("this is not UTF-8 text; save it as that") from error
    return _parse(text), text


def _header(path: Path, parsed: Json, text: str) -> StudyHeader:
    table = {standard_spelling(key): value for key, value in parsed.items()}
    _check_version(table.get("version"))
    rest = {key: value for key, value in table.items() if key not in ("title", *KINDS)}
    digest = hashlib.sha256(json.dumps(rest, sort_keys=True, default=str).encode()).hexdigest()
    tables = _with_line_number(tables_in, parsed, text)
    return StudyHeader(path, str(table.get("title", path.stem)), tables, digest[:20])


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
            hint = "; set each key once, and beside camera.fit write camera.camera, not camera"
        raise FootslipError(f"this is not valid TOML ({cause}){hint}", line) from error


def _check_version(version: Any) -> None:
    if version is None:
        raise FootslipError(f"a study file begins with the line: version = {VERSION}")
    if version not in (VERSION, str(VERSION)) or isinstance(version, bool):
        later = isinstance(version, int) and version > VERSION
        advice = "; it needs a later Footslip" if later else ""
        raise FootslipError(f"version must be {VERSION}, not {version!r}{advice}")


def _with_line_number(read: Callable[[Json], T], parsed: Json, text: str) -> T:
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


def _design(table: dict[str, Any], folder: Path) -> Design:
    design = Design()
    for key, value in table.items():
        if standard_spelling(key) == "factors" and isinstance(value, dict):
            for name, levels in value.items():
                _add(design, name, levels, folder, among_factors=True)
        elif standard_spelling(key) == "factors":
            raise FootslipError("factors must be a table, as in [factors] or [[factors.view]]")
        elif standard_spelling(key).startswith("factors."):
            _add(design, key.partition(".")[2], value, folder, among_factors=True)
        elif standard_spelling(key) not in _TOP_LEVEL_KEYS:
            _add(design, key, value, folder, among_factors=False)
    return design


def _add(design: Design, typed: str, value: Any, folder: Path, among_factors: bool) -> None:
    """Add one key as it was typed: named levels, a whole section, a factor or a fixed value."""
    key = standard_spelling(typed)
    tables = isinstance(value, list) and value and all(isinstance(v, dict) for v in value)
    is_section = key == SECOND or key in SECTIONS
    if tables and among_factors:
        design.vary(typed, [_level(number, t, folder) for number, t in enumerate(value, 1)])
    elif tables and is_section:
        raise FootslipError(f"write [{key}] once. For named levels, write [[factors.{key}]]")
    elif is_section and isinstance(value, dict) and (key not in SHORT_KEYS or "from" not in value):
        if key == SECOND and not value:
            design.fix(f"{SECOND}.place.heading", 0.0)
        for name, inner in value.items():
            _add(design, f"{key}.{name}", inner, folder, among_factors)
    elif is_section and key not in SHORT_KEYS:
        raise FootslipError(f"{key} is a section, so name one of its keys, as in {key}.KEY")
    elif (key := SHORT_KEYS.get(key, key)) not in KEYS:
        raise unknown_key(key, () if among_factors else _TOP_LEVEL_KEYS, isinstance(value, dict))
    elif levels := levels_of(key, value, folder):
        design.vary(factor_name(key), [(name, Design({key: each})) for name, each in levels])
    else:
        design.fix(key, checked_value(key, value, folder))


def _level(number: int, table: dict[str, Any], folder: Path) -> tuple[Value, Design]:
    design, name = Design(), number
    for key, value in table.items():
        if standard_spelling(key) != "name":
            _add(design, key, value, folder, among_factors=True)
        elif isinstance(value, str | int) or (isinstance(value, float) and abs(value) < 1e300):
            name = value  # type: ignore[assignment]
        else:
            raise FootslipError("a level's name must be text or a number")
    return name, design
