"""A study file, read into its cells."""

import hashlib
import json
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ...errors import FootslipError, errors_in
from ...files import Json
from ...toml_files import check_version, read_toml, with_line_number
from .clip_levels import with_clip_levels
from .compare.prompts import PROMPT, Comparison, compared_cells
from .compare.section import COMPARE, compare_in
from .defaults import with_defaults
from .design import Cell, Design
from .experiment import KINDS, Tables, settings_in, tables_in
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

VERSION = 2
KIND = "a study file"
_TOP_LEVEL_KEYS = ("version", "title", "factors", COMPARE, *KINDS)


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
    comparison: Comparison | None = None  # if it has [compare]


def read_header(path: Path) -> StudyHeader:
    with errors_in(path):
        return _header(path, *read_toml(path, KIND))


def read_study(path: Path) -> Study:
    with errors_in(path):
        parsed, text = read_toml(path, KIND)
        header = _header(path, parsed, text)
        design = with_line_number(lambda table: _design(table, path.parent), parsed, text)
        if (count := design.count()) > MOST_CELLS:
            cause = f"the factors give {count:,} clips, and the limit is {MOST_CELLS:,}"
            raise FootslipError(cause)
        comparison = None
        if section := with_line_number(lambda table: compare_in(table, path.parent), parsed, text):
            cells, comparison = compared_cells(section, design, path.parent)
        else:
            cells = list(islice(with_clip_levels(list(design.cells())), MOST_CELLS + 1))
        if len(cells) > MOST_CELLS:
            raise FootslipError(f"motion.clip gives more than the limit of {MOST_CELLS:,} clips")
        cells = cells if _version(parsed) == 1 else with_defaults(cells)
        return Study(**vars(header), cells=cells, comparison=comparison)


def _version(parsed: Json) -> int:
    """A file that names none is of the latest."""
    given = next((parsed[key] for key in parsed if standard_spelling(key) == "version"), VERSION)
    version = 1 if given in (1, "1") and given is not True else VERSION
    check_version(given, version, KIND)
    return version


def _header(path: Path, parsed: Json, text: str) -> StudyHeader:
    table = {standard_spelling(key): value for key, value in parsed.items()}
    _version(parsed)
    rest = {key: value for key, value in table.items() if key not in ("title", *KINDS)}
    digest = hashlib.sha256(json.dumps(rest, sort_keys=True, default=str).encode()).hexdigest()
    tables = with_line_number(tables_in, parsed, text)
    if COMPARE in table:
        tables["experiment"] = _defaults_of_comparison(tables) | tables.get("experiment", {})
    return StudyHeader(path, str(table.get("title", path.stem)), tables, digest[:20])


def _defaults_of_comparison(tables: Tables) -> Json:
    """Its prompts are a sample, so a task that judges clips one by one averages over them."""
    given = {*map(standard_spelling, tables.get("experiment", {}))}
    if "task" not in given:
        return {"task": "paired"}
    asked = settings_in(tables)[0]
    divides = PROMPT in map(standard_spelling, (*asked.blocks, *asked.between))
    return {} if asked.task == "paired" or "pool" in given or divides else {"pool": [PROMPT]}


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
