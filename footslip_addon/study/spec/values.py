"""A study file's keys and values as people type them, checked one by one."""

import glob
import json
import math
import os
import re
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from ...edit.catalogue import EDITS
from ...errors import FootslipError, OptionError
from ...formats.catalogue import is_motion_file
from ...options import Option
from ...words import nearest, readable, similarity
from .settings import GENERATORS, KEYS, NONE, SECOND, SECTIONS, Value, is_body, is_file, option_of

MOST_CELLS = 100_000
RANGE = ("from", "to", "step")

# A section's name alone stands for its main setting, as in camera = "side".
_MAIN = {"motion": "file", "clean": "method", "distractors": "count", "crowd": "count"}
_MAIN |= {"cloth": "garment", "impostor": "shown", "match": "file"}
_MAIN |= {name: edit.enabled_by[0] for name, edit in EDITS.items()}
SHORT_KEYS = {
    section: key
    for section in SECTIONS
    for last in [section.rpartition(".")[2]]
    if (key := f"{section}.{_MAIN.get(last, last)}") in KEYS
}
_OTHER_WORDS = {"resolution": "size", "path": "file", "rate": "fps", "frame_rate": "fps"}
_OTHER_WORDS |= dict.fromkeys(("frames", "duration", "end"), "seconds")
_NUMBERS_AS_TEXT = ("units", "floor", "speed")


def standard_spelling(key: str) -> str:
    """The key in its standard spelling: Inject . Clean-First becomes inject.clean_first."""
    return re.sub(r"[\s-]+", "_", re.sub(r"\s*\.\s*", ".", key.strip())).lower()


def factor_name(key: str) -> str:
    """What a setting is called as a factor: camera, and not camera.camera."""
    section, _, name = key.rpartition(".")
    return section if section.rpartition(".")[2] == name else key


def unknown_key(key: str, more: tuple[str, ...], is_table: bool) -> FootslipError:
    """A misplaced key is matched by its last word, and a misspelt one by the whole."""
    section, _, last = key.rpartition(".")
    last = _OTHER_WORDS.get(last, last)
    known = [*more, *(SECTIONS if is_table else [*SHORT_KEYS, *KEYS])]

    def score(other: str) -> float:
        its_section, _, its_last = other.rpartition(".")
        return similarity(section, its_section) + 3 * similarity(last, its_last)

    best = max((k for k in known if key.startswith(SECOND) or not k.startswith(SECOND)), key=score)
    return FootslipError(f"unknown key {key}; the nearest is {best}")


def levels_of(key: str, given: Any, folder: Path) -> list[tuple[Value, Value]] | None:
    """Each level's label and value, or None if this is a single value."""
    if isinstance(given, dict):
        given = _range(key, {standard_spelling(name): value for name, value in given.items()})
    elif not isinstance(given, list) and not _is_pattern(key, given):
        return None
    typed = given if isinstance(given, list) else [given]
    typed = [name for each in typed for name in _matching_files(key, each, folder)]
    if not typed:
        raise FootslipError(f"{key} is an empty list")
    values = [checked_value(key, each, folder) for each in typed]
    as_typed = is_file(key) or is_body(key)
    labels = [
        name.strip().replace("\\", "/") if as_typed or option_of(key).names_file(value) else value
        for name, value in zip(typed, values, strict=True)
    ]
    return list(zip(labels, values, strict=True))


def checked_value(key: str, value: Any, folder: Path) -> Value:
    """The value in its standard form. A file's path is made absolute, from the study's `folder`."""
    kind, name = KEYS[key]
    spec = kind.options()[name]
    if name in _NUMBERS_AS_TEXT and isinstance(spec.default, str) and is_number(value):
        value = str(value)
    elif name == "clip" and is_number(value) and value == int(value):
        value = str(int(value))
    value = as_option(key, value, spec)
    try:
        made: Any = kind(**{name: value})
    except OptionError as error:
        raise FootslipError(f"{key} {error.complaint}") from error
    except FootslipError as error:
        raise FootslipError(f"{key}: {error.cause}") from error
    if name == "size":
        return "{}x{}".format(*made.pixels())
    if is_body(key):
        return _checked_body(key, value, folder)
    return _checked_file(key, value, folder) if is_file(key) or spec.names_file(value) else value


def as_option(key: str, value: Any, spec: Option) -> Any:
    """Convert a value to the option's type, and to the spelling of its choices."""
    value = _as_type(key, value, spec)
    if spec.names_file(value):
        return value
    known = {standard_spelling(choice): choice for choice in spec.choices or ()}
    if known and standard_spelling(value) not in known:
        raise FootslipError(
            f'{key} cannot be "{value}"; the nearest is "{nearest(value, known.values())}", '
            f"of {spec.listed_choices()}"
        )
    return known[standard_spelling(value)] if known else value


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300


def _as_type(key: str, value: Any, spec: Option) -> Any:
    kind = type(spec.default)
    if kind is not str and isinstance(value, str):  # a number or a switch in needless quotes
        with suppress(ValueError, RecursionError):
            value = json.loads(value.lower())
    if kind is float and is_number(value):
        return value + 0.0
    if kind is int and (isinstance(value, bool) or (is_number(value) and value == int(value))):
        return int(value)
    if kind in (bool, str) and type(value) is kind:
        return value.strip() if kind is str else value
    words = {bool: "true or false", int: "a whole number", float: "a number"}
    wanted = words.get(kind, "text in quotes")
    example = f' such as "{spec.default}"' if kind is str and 0 < len(spec.default) < 30 else ""
    shown = f'"{value}"' if isinstance(value, str) else str(value).lower()
    raise FootslipError(f"{key} must be {wanted}{example}, not {shown[:60]}")


def _range(key: str, given: dict[str, Any]) -> list[float]:
    if set(given) != set(RANGE) or not all(map(is_number, given.values())):
        raise FootslipError(f"{key} must be a value, a list, or {{ from = 0, to = 10, step = 5 }}")
    start, end, step = (Decimal(str(given[name])) for name in RANGE)
    if not step or abs(end - start) / abs(step) >= MOST_CELLS:
        raise FootslipError(f"the step of {key} gives over {MOST_CELLS:,} levels")
    step = abs(step).copy_sign(end - start)
    return [float(start + k * step) for k in range(math.floor((end - start) / step) + 1)]


def path_of(name: str, folder: Path) -> Path:
    return folder / os.path.expanduser(name.strip().replace("\\", "/"))  # noqa: PTH111 - never raises


def _is_pattern(key: str, name: Any) -> bool:
    return (
        isinstance(name, str) and "*" in name and (is_file(key) or option_of(key).names_file(name))
    )


def _matching_files(key: str, name: Any, folder: Path) -> list[Any]:
    if not _is_pattern(key, name):
        return [name]
    # Only * is special, and letters match in either case, as in WALK.BVH.
    pattern = re.sub(r"[\[?]", r"[\g<0>]", path_of(name, Path()).as_posix())
    if is_motion_file(pattern):
        stem, _, suffix = pattern.rpartition(".")
        pattern = f"{stem}." + "".join(f"[{c.lower()}{c.upper()}]" for c in suffix)
    found = [n for n in glob.glob(pattern, root_dir=folder) if (folder / n).is_file()]  # noqa: PTH207
    if not found:
        raise FootslipError(f"{key}: no file matches {name}")
    if key != "match.file":  # walks/* passes over textures and notes
        found = list(filter(is_motion_file, found)) or found
    return sorted(Path(each).as_posix() for each in found)


def _checked_body(key: str, name: str, folder: Path) -> str:
    """The path of a skeleton's file, or of a body model's file or folder. Or a layout's name."""
    if not name or (key.endswith("skeleton") and not is_motion_file(name)):
        return name
    if not (name.isprintable() and os.path.exists(path := path_of(name, folder))):  # noqa: PTH110
        raise FootslipError(f"{key}: there is no file {path_of(name, folder)}")
    return os.path.abspath(path)  # noqa: PTH100


def _checked_file(key: str, name: str, folder: Path) -> str:
    if name.lower() in GENERATORS:
        return name.lower()
    if name.lower() in ("", NONE) and not key.endswith("motion.file"):
        return ""
    if readable(name) != name:  # a pattern found it, and no manifest or page could name it
        raise FootslipError(f"{key}: the name {readable(name)} is not UTF-8; rename the file")
    if any(letter < " " for letter in name):
        raise FootslipError(f"{key} has a backslash that TOML reads as a code; write / instead")
    path = path_of(name, folder)
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name too long
        raise FootslipError(f'{key} is a folder; for all its files write "{name.rstrip("/")}/*"')
    if not os.path.isfile(path):  # noqa: PTH113
        spec, beside = option_of(key), glob.glob("*", root_dir=path.parent)  # noqa: PTH207
        usable = filter(spec.names_file if spec.files else is_motion_file, beside)
        best = nearest(path.name, [*usable, *(spec.choices or GENERATORS)])
        hint = ". In a pattern only * is special" if re.search(r"[?\[]", name) else ""
        raise FootslipError(f"{key}: there is no file {path}; the nearest is {best}{hint}")
    return os.path.abspath(path)  # noqa: PTH100
