"""Viewing contexts from the results of a user's own study."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...errors import FootslipError, errors_in
from .thresholds import CURVES, DIRECTIONS, UNITS, Threshold, ViewingContext

VERSION = 1  # of results.json
IN_A_SET = Path("results", "results.json")
MOST_MEGABYTES, MOST_CONTEXTS, MOST_CHARACTERS, MOST_AMOUNT = 32, 200, 500, 1_000_000

_FOREIGN = "this is not a results.json from `footslip study analyze`"


def read_contexts(path: Path) -> list[ViewingContext]:
    """From a results file, or the folder of the set that it is about."""
    with errors_in(path):
        file = _results_in(path) if path.is_dir() else path
    with errors_in(file):
        results = _read(file)
        title, entries = _text(results, "title"), results.get("contexts")
        if not isinstance(entries, list):
            raise FootslipError("contexts must be a list")
        if len(entries) > MOST_CONTEXTS:
            raise FootslipError(f"there are {len(entries)} contexts; the most is {MOST_CONTEXTS}")
        contexts = [c for entry in entries if (c := context_from(entry, title)).thresholds]
        if not contexts:
            raise FootslipError(
                "these results have no threshold for slip; the study was of something else, "
                "or its levels did not span one"
            )
        names = [context.name for context in contexts]
        if twice := [name for name in names if names.count(name) > 1]:
            raise FootslipError(f'two contexts are named "{twice[0]}"')
        return contexts


def read_all(paths: Iterable[Path]) -> list[ViewingContext]:
    found: dict[str, tuple[ViewingContext, Path]] = {}
    for path in paths:
        for context in read_contexts(path):
            first, where = found.setdefault(context.key, (context, path))
            if first != context:
                cause = f'{where} has another context named "{context.name}"; rename one of them'
                raise FootslipError(cause, file=str(path))
    return [context for context, _ in found.values()]


def context_from(entry: Any, study: str) -> ViewingContext:
    """From an entry of the file's `contexts`."""
    if not isinstance(entry, dict) or not isinstance(entry.get("thresholds"), dict):
        raise FootslipError("each context must have a name, a source and thresholds")
    name, source = _text(entry, "name"), _text(entry, "source")
    if not name:
        raise FootslipError("a context has an empty name")
    try:
        thresholds = tuple(_threshold(*each) for each in entry["thresholds"].items())
    except FootslipError as error:
        raise FootslipError(f'in "{name}", {error.cause}') from None
    return ViewingContext(name, source, thresholds, study)


def entry_of(context: ViewingContext) -> dict[str, Any]:
    """What `context_from` reads."""
    thresholds = {
        each.direction: {key: getattr(each, key) for key in ("point", "jnd", "unit", "curve")}
        for each in context.thresholds
    }
    return {"name": context.name, "source": context.source, "thresholds": thresholds}


def _results_in(folder: Path) -> Path:
    for file in (folder / IN_A_SET, folder / IN_A_SET.name):
        if file.is_file():
            return file
    raise FootslipError(f"the folder has no {IN_A_SET}; `footslip study analyze` writes one")


def _read(file: Path) -> dict[str, Any]:
    most = MOST_MEGABYTES * 10**6
    with file.open("rb") as stream:
        data = stream.read(most + 1)
    if len(data) > most:
        raise FootslipError(f"the file is over {MOST_MEGABYTES} MB, so {_FOREIGN}")
    try:
        results = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise FootslipError(f"{_FOREIGN}, or it is damaged", getattr(error, "lineno", 0)) from None
    if not isinstance(results, dict) or not results.keys() & {"contexts", "simulated"}:
        raise FootslipError(_FOREIGN)
    version, simulated = results.get("version"), results.get("simulated")
    if type(version) is int and version > VERSION:
        raise FootslipError(f"these results are of version {version}, and need a later Footslip")
    if version != VERSION or not isinstance(simulated, bool):
        raise FootslipError(f"{_FOREIGN}, or it is damaged")
    if simulated:
        raise FootslipError("these results are simulated, so they are no measure of people")
    return results


def _text(table: dict[str, Any], key: str) -> str:
    """On one line, and without characters that a console or Blender would act on or refuse."""
    text = table.get(key)
    if not isinstance(text, str) or len(text) > MOST_CHARACTERS:
        raise FootslipError(f"{key} must be text of at most {MOST_CHARACTERS} characters")
    return "".join(c if c.isprintable() else "\ufffd" for c in " ".join(text.split()))


def _threshold(direction: str, values: Any) -> Threshold:
    _check_choice("a direction", direction, DIRECTIONS)
    if not isinstance(values, dict):
        raise FootslipError(f"{direction} must have a point and a unit")
    point, jnd, unit, curve = map(values.get, ("point", "jnd", "unit", "curve"))
    _check_choice(f"the unit of {direction}", unit, UNITS)
    if curve is not None:
        _check_choice(f"the curve of {direction}", curve, tuple(CURVES))
    return Threshold(
        direction,
        _amount(f"the point of {direction}", point),
        None if jnd is None else _amount(f"the jnd of {direction}", jnd),
        str(unit),
        curve,
    )


def _check_choice(what: str, value: Any, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise FootslipError(f"{what} must be one of {', '.join(choices)}, not {value!r:.40}")


def _amount(what: str, value: Any) -> float:
    if type(value) not in (int, float) or not 0 < value < MOST_AMOUNT:
        raise FootslipError(f"{what} must be above 0 and under {MOST_AMOUNT:,}, not {value!r:.40}")
    return float(value)
