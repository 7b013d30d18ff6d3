"""The list of commands. A command's module is imported only once the command line names it."""

import argparse
import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from .. import VERSION
from . import console

VERBOSE = "Show Blender's own log on standard error"

# The function that adds each command's arguments and sets `run`, and what the command does.
COMMANDS = {
    "demo": (
        "render_arguments.demo",
        "Render a walk, the walk with slip, and its cleanup side by side",
    ),
    "inspect": ("inspect.arguments", "Measure slip, and say who would see it"),
    "clean": ("motion.clean.arguments", "Remove slip"),
    "retarget": (
        "motion.retarget.arguments",
        "Put motions on a character, as new clips with planted feet",
    ),
    "convert": ("motion.convert.arguments", "Change the format, and nothing else"),
    "inject": ("motion.inject.arguments", "Add a measured artifact"),
    "render": ("render_arguments.clip", "Render a clip on a mannequin or a character"),
    "walk": ("motion.generate.walk_arguments", "Generate a walk with no slip"),
    "hop": ("motion.generate.hop_arguments", "Generate a hop on one foot"),
    "cloth": ("render_arguments.cloth", "Render a garment from limp to rigid, in even steps"),
    "impostor": ("render_arguments.impostor", "Bake a loop's colour and normal atlases"),
    "crowd": ("render_arguments.crowd", "Render a crowd of geometry and impostors"),
    "match": ("render_arguments.match", "Render soccer players from 2D tracks"),
    "edit": ("motion.edit.arguments", "Edit motion, and plant its feet"),
    "study": (
        "study.arguments.arguments",
        "Describe a perception study in one file, render it, run it and analyse it",
    ),
}


class Parser(argparse.ArgumentParser):
    pending: Callable[["Parser"], None] | None = None  # adds its arguments, when they are needed
    _commands: Any = None

    def add_command(self, name: str, about: str, **defaults: Any) -> "Parser":
        if self._commands is None:
            self._commands = self.add_subparsers(required=True, metavar="COMMAND")
        sub = self._commands.add_parser(name, help=about, description=about)
        sub.set_defaults(**defaults)
        sub._negative_number_matcher = re.compile(r"-[\d.]")  # so that a path can begin with -1,0
        sub.add_argument("--verbose", action="store_true", default=argparse.SUPPRESS, help=VERBOSE)
        return sub

    def complete(self) -> None:
        add, self.pending = self.pending, None
        if add:
            add(self)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        self.complete()
        return super().parse_known_args(args, namespace)

    def print_help(self, file: Any = None) -> None:
        console.result(self.format_help().rstrip())


class _Version(argparse.Action):
    """Argparse's own would not say that it could not print."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        console.result(f"footslip {VERSION}")
        parser.exit()


def build_parser(lazy: bool = False) -> Parser:
    """A `lazy` one has the arguments of no command until it parses one."""
    parser = Parser(
        prog="footslip", description="Find, measure, inject and remove foot slip in motion files."
    )
    about = "Print the version, and exit"
    parser.add_argument(
        "--version", action=_Version, nargs=0, default=argparse.SUPPRESS, help=about
    )
    parser.add_argument("--verbose", action="store_true", help=VERBOSE)
    for name, (function, about) in COMMANDS.items():
        sub = parser.add_command(name, about)
        sub.pending = partial(_add_arguments, function)
        if not lazy:
            sub.complete()
    return parser


def _add_arguments(function: str, parser: Parser) -> None:
    module, _, name = function.rpartition(".")
    getattr(import_module(f".{module}", __package__), name)(parser)
