"""The arguments that commands share, and the flags that are made from settings."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..files import reachable
from ..formats.catalogue import FORMATS, SUFFIXES
from ..formats.settings import ImportSettings
from ..options import Option, Settings

REPLACE = "Replace existing outputs"
MOTION = "A motion file, whose suffix picks the format"


def add_files(parser: Any, many: bool = False) -> None:
    """The motion that a command reads: one file, or any number of files and folders."""
    what = f"A motion file ({SUFFIXES})" + (", or a folder to search" if many else "")
    parser.add_argument("files", nargs="+" if many else 1, type=Path, metavar="FILE", help=what)
    add_flags(parser.add_argument_group("reading the file"), ImportSettings)
    if many:
        about = "How many files or clips are done at once (default: one for each core)"
        parser.add_argument("-j", "--jobs", type=_jobs, default=0, metavar="N", help=about)


def _jobs(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"it must be 1 or more, or 0 for every core, not {text}")
    return int(text)


def add_json(parser: Any) -> None:
    parser.add_argument("--json", action="store_true", help="Print one JSON object per clip")


def add_motion_output(parser: Any, usual_format: str = "each file's own") -> None:
    add_output(parser, f"{MOTION}, or a folder", required=True)
    about = f"The format of what is written to a folder (default: {usual_format})"
    kinds = [suffix[1:] for suffix in FORMATS]
    parser.add_argument("--format", choices=kinds, type=lambda s: s.lower().lstrip("."), help=about)


def output_path(text: str) -> Path:
    return reachable(Path(text))


def add_output(parser: Any, about: str, force: str = REPLACE, **details: Any) -> None:
    parser.add_argument("-o", "--output", type=output_path, help=about, **details)
    parser.add_argument("--force", action="store_true", help=force)


class _AddToList(argparse.Action):
    """A repeated flag adds to an option's list."""

    def __call__(self, _: Any, args: argparse.Namespace, value: Any, __: Any = None) -> None:
        setattr(args, self.dest, ";".join(filter(None, [getattr(args, self.dest), value])))


class _Choices(list[str]):
    """An option's choices, which also hold any file that it takes."""

    def __init__(self, spec: Option) -> None:
        super().__init__(spec.choices or ())
        self._spec = spec

    def __contains__(self, value: object) -> bool:
        return super().__contains__(value) or self._spec.names_file(value)

    def parse(self, text: str) -> str:
        """A choice in any case, or a file's absolute path."""
        if self._spec.names_file(text):
            if not os.path.isfile(text):  # noqa: PTH113 - Path.is_file raises on a name too long
                raise argparse.ArgumentTypeError(f"there is no file {text}")
            return str(Path(text).absolute())
        choice = next((each for each in self if each.lower() == text.lower()), text)
        if self._spec.files and choice not in self:
            raise argparse.ArgumentTypeError(f"{text} is none of {self._spec.listed_choices()}")
        return choice


def add_flags(parser: Any, settings: type[Settings], only: Iterable[str] | None = None) -> None:
    """Add a flag for each option to a parser or to one of its groups."""
    options = settings.options()
    for name in options if only is None else only:
        spec, flag = options[name], "--" + name.replace("_", "-")
        details: dict[str, Any] = {"type": type(spec.default)}
        if isinstance(spec.default, bool):
            details = {"action": argparse.BooleanOptionalAction if spec.default else "store_true"}
        elif spec.choices:
            details = {"choices": (choices := _Choices(spec)), "type": choices.parse}
        elif spec.is_list:
            details["action"] = _AddToList
        elif spec.unit:
            details["metavar"] = spec.unit.upper()
        shown = f" (default: {spec.default})" if spec.default and "type" in details else ""
        if spec.files:
            shown = f". It may also be a file: {', '.join(spec.files)}{shown}"
        parser.add_argument(flag, default=spec.default, help=spec.help + shown, **details)
