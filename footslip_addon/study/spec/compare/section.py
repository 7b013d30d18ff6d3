"""The keys of `[compare]`, checked one by one."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from ....errors import FootslipError
from ....formats.settings import ImportSettings
from ....words import nearest
from ..settings import Value
from ..values import checked_value, path_of, standard_spelling

COMPARE = "compare"
MOST_METHODS = 30
_KEYS = ("methods", "prompts", "sound", "shared_only")
_EXAMPLE = 'as in methods = ["real", "ours"]'


@dataclass(frozen=True)
class Method:
    name: str
    folder: Path
    pattern: str  # that its files' names must match
    values: dict[str, Value]  # how its files are read, by keys such as motion.source_fps


@dataclass(frozen=True)
class CompareSection:
    methods: tuple[Method, ...] = ()
    # These two are looked for if true, and done without if false.
    prompts: Path | bool = True  # a table of texts, or a folder of them
    sound: Path | bool = True  # a folder of audio files or of videos
    shared_only: bool = False  # leave out the prompts that a method lacks


def compare_in(parsed: dict[str, Any], home: Path) -> CompareSection | None:
    """Paths are taken from `home`, the study's folder."""
    table = next((parsed[key] for key in parsed if standard_spelling(key) == COMPARE), None)
    if table is None:
        return None
    if not isinstance(table, dict):
        raise FootslipError(f"compare must be a table: write [compare], and keys {_EXAMPLE}")
    given = {standard_spelling(key): value for key, value in table.items()}
    for key in (key for key in given if key not in _KEYS):
        best = nearest(key, _KEYS)
        raise FootslipError(f"unknown key compare.{key}; the nearest is compare.{best}")
    if not isinstance(shared_only := given.get("shared_only", False), bool):
        raise FootslipError("compare.shared_only must be true or false")
    methods = _methods(given["methods"], home) if "methods" in given else ()
    prompts, sound = (_place(key, given.get(key, True), home) for key in ("prompts", "sound"))
    if isinstance(sound, Path) and not sound.is_dir():
        raise FootslipError(
            f"compare.sound: {sound} is a file; name a folder with one for each prompt"
        )
    return CompareSection(methods, prompts, sound, shared_only)


def _methods(given: Any, home: Path) -> tuple[Method, ...]:
    if not isinstance(given, list) or not 2 <= len(given) <= MOST_METHODS:
        raise FootslipError(f"compare.methods must list 2 to {MOST_METHODS} folders, {_EXAMPLE}")
    methods = [_method(each, home) for each in given]
    names = _names_apart([each.folder for each in methods])
    methods = [replace(m, name=m.name or name) for m, name in zip(methods, names, strict=True)]
    for name, count in Counter(each.name for each in methods).items():
        if count > 1:
            example = '{ folder = "runs/7", name = "Ours" }'
            raise FootslipError(f"compare.methods has {name} twice; name each, as in {example}")
    return tuple(methods)


def _method(given: Any, home: Path) -> Method:
    typed = given if isinstance(given, dict) else {"folder": given}
    table = {standard_spelling(key): value for key, value in typed.items()}
    folder, name = table.pop("folder", None), table.pop("name", "")
    if not isinstance(folder, str) or not folder.strip() or not isinstance(name, str):
        raise FootslipError(f"each of compare.methods needs a folder in quotes, {_EXAMPLE}")
    known = ImportSettings.options()
    for key in (key for key in table if key not in known):
        best = nearest(key, ["folder", "name", *known])
        raise FootslipError(f"unknown key {key} in compare.methods; the nearest is {best}")
    way, pattern = PurePosixPath(folder.strip().replace("\\", "/")), "*"
    if "*" in way.name:
        folder, pattern = str(way.parent), way.name
    if not (path := _existing("compare.methods", folder, home)).is_dir():
        raise FootslipError(f"compare.methods: {path} is a file, and a method is a folder")
    values = {f"motion.{k}": checked_value(f"motion.{k}", v, home) for k, v in table.items()}
    return Method(name.strip(), path, pattern, values)


def _place(key: str, given: Any, home: Path) -> Path | bool:
    return given if isinstance(given, bool) else _existing(f"compare.{key}", given, home)


def _existing(key: str, name: Any, home: Path) -> Path:
    if not isinstance(name, str) or not name.isprintable():
        raise FootslipError(f"{key} must be a path in quotes, with / for a backslash")
    if not os.path.exists(path := path_of(name, home)):  # noqa: PTH110 - never raises
        raise FootslipError(f"{key}: there is no {path}")
    return Path(os.path.abspath(path))  # noqa: PTH100


def _names_apart(folders: list[Path]) -> list[str]:
    """Each folder's own name, with as many of its parents' as tell it from the others."""

    def name(folder: Path) -> str:
        others = [each for each in folders if each != folder]
        for count in range(1, len(folder.parts)):
            if all(each.parts[-count:] != folder.parts[-count:] for each in others):
                break
        else:
            count = 1
        return "/".join(folder.parts[-count:])

    return list(map(name, folders))
