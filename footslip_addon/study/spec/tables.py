"""`[experiment]` and `[analysis]` as people type them. No list in them is a factor."""

import dataclasses
from collections.abc import Iterator
from typing import Any, get_args

from ...errors import FootslipError, OptionError
from ...options import Settings
from ...words import nearest
from .design import shown
from .experiment import Analysis, Experiment, Levels, Names
from .values import as_option, is_number, spelled

KINDS: dict[str, type[Settings]] = {"experiment": Experiment, "analysis": Analysis}
LONGEST = 20_000  # characters in one text

Tables = dict[str, dict[str, Any]]


def tables_in(parsed: dict[str, Any]) -> Tables:
    """The two tables of a study file, checked but as they were typed."""
    tables = {spelled(key): value for key, value in parsed.items() if spelled(key) in KINDS}
    for name, table in tables.items():
        _settings(KINDS[name], name, table)
    return tables


def settings_in(tables: Tables) -> tuple[Experiment, Analysis]:
    experiment, analysis = (_settings(KINDS[name], name, tables.get(name, {})) for name in KINDS)
    return experiment, analysis


def publishable(tables: Tables) -> Tables:
    """The tables without `exclude`, which holds participants' names."""
    return {
        name: {key: value for key, value in table.items() if spelled(key) != "exclude"}
        for name, table in tables.items()
    }


def _settings(kind: type[Settings], section: str, table: Any) -> Any:
    if not isinstance(table, dict):
        raise FootslipError(f"{section} must be a table of keys")
    fields, values = {field.name: field.type for field in dataclasses.fields(kind)}, {}
    for typed, value in table.items():
        key = f"{section}.{(name := spelled(typed))}"
        if name not in fields:
            best = nearest(name, fields)
            raise FootslipError(f"unknown key {key}; the nearest is {section}.{best}")
        if name in values:
            raise FootslipError(f"{key} is set twice")
        values[name] = _value(key, value, fields[name], kind)
    try:
        return kind(**values)
    except OptionError as error:
        raise FootslipError(f"{section}.{error.option} {error.complaint}") from error


def _value(key: str, value: Any, wanted: Any, kind: type[Settings]) -> Any:
    if wanted == Names:
        return tuple(shown(each) for each in _scalars(key, value))
    if wanted == Levels:
        return tuple(_levels(key, value, ""))
    if inner := get_args(wanted):
        return tuple(_settings(inner[0], key, each) for each in _as_list(value))
    _scalars(key, value)
    return as_option(key, value, kind.options()[key.rpartition(".")[2]])


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _scalars(key: str, value: Any) -> tuple[Any, ...]:
    for each in _as_list(value):
        if not isinstance(each, str | bool) and not is_number(each):
            raise FootslipError(f"{key} takes text in quotes or numbers, not {str(each)[:60]}")
        if len(str(each)) > LONGEST:
            raise FootslipError(f"{key} may have at most {LONGEST:,} characters")
    return tuple(each.strip() if isinstance(each, str) else each for each in _as_list(value))


def _levels(key: str, table: Any, prefix: str) -> Iterator[tuple[str, tuple[Any, ...]]]:
    if key == "analysis.exclude" and not isinstance(table, dict):
        yield from ((shown(name), ()) for name in _scalars(key, table))
        return
    if not isinstance(table, dict):
        raise FootslipError(f'{key} must name factors and levels, as in {{ stage = "grid" }}')
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _levels(key, value, f"{prefix}{name}.")
        else:
            yield prefix + name, _scalars(key, value)
