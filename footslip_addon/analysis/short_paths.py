"""A study's absolute paths without their folders, which may name the researcher."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from typing import Any


def without_folders(value: Any, levels: dict[str, list[Any]]) -> Any:
    """A copy of JSON or TOML, in which each absolute path is cut to its name.

    The paths in a list, or among a factor's `levels`, keep the folders that tell them apart.
    """
    names = {path: name for own in levels.values() for path, name in _names_apart(own).items()}
    return _shortened(value, names)


def _shortened(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(each, names) for key, each in value.items()}
    if isinstance(value, list):
        own = _names_apart(value)
        return [_shortened(each, own | names if own else names) for each in value]
    return next((names.get(text, path.name) for text, path in _absolute([value])), value)


def _absolute(values: Iterable[Any]) -> Iterator[tuple[str, PurePath]]:
    """A sentence may begin with a slash too, but it has no second one or is of several lines."""
    for text in values:
        if isinstance(text, str) and (text[:1] in "/\\" or text[1:2] == ":") and "\n" not in text:
            paths = (kind(text) for kind in (PureWindowsPath, PurePosixPath))
            if path := next(
                (each for each in paths if each.is_absolute() and each.parts[2:]), None
            ):
                yield text, path


def _names_apart(values: Iterable[Any]) -> dict[str, str]:
    """Each path's name, after as few of its folders as tell those of all the paths apart."""
    paths = {text: path.parts[1:] for text, path in _absolute(values)}
    folders, depth = {parts[:-1] for parts in paths.values()}, 0
    while len({folder[::-1][:depth] for folder in folders}) < len(folders):
        depth += 1
    return {text: "/".join(parts[-depth - 1 :]) for text, parts in paths.items()}
