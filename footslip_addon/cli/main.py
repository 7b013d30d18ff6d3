"""Parse the arguments, run one command, and give the exit status."""

import argparse
import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from .. import VERSION
from ..analysis.settings import Simulation
from ..edit.catalogue import EDITS
from ..edit.retarget.retarget import RetargetSettings
from ..errors import FootslipError
from ..experiment.server.http import ServeSettings
from ..experiment.store import RESULTS
from ..formats.catalogue import FORMATS, SUFFIXES
from ..formats.settings import ImportSettings
from ..jobs import find_python
from ..motion.generate.hop import HopSettings
from ..motion.generate.walk import WalkSettings
from ..options import Option, Settings
from ..render.settings import RenderSettings
from ..slip.clean.settings import CleanSettings
from ..slip.inject import InjectSettings
from ..stimuli.settings import CameraSettings, CharacterSettings, StageSettings
from ..stimuli.soccer.settings import GENERATED, MatchSettings
from ..study.run.farm import FarmSettings
from ..study.spec.compare.section import COMPARE
from ..study.spec.writer import presets
from . import inspect, motion, render, retarget
from .console import BAD_INPUT, complain
from .study import analyze, experiment
from .study import render as studies

AGAIN = "Replace clips that participants saw, or that another version made. They move to unused/"
REPLACE = "Replace existing outputs"
MOTION = "A motion file, whose suffix picks the format"
MOTIONS = f"{MOTION}, or a folder"
VERBOSE = "Show Blender's own log on standard error"

Command = Callable[[argparse.Namespace], int]


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="footslip", description="Find, measure, inject and remove foot slip in motion files."
    )
    parser.add_argument("--version", action="version", version=f"footslip {VERSION}")
    parser.add_argument("--verbose", action="store_true", help=VERBOSE)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    command = partial(_add_command, commands)

    about = "Render a walk, the walk with slip, and its cleanup side by side"
    sub = command("demo", render.demo, about)
    folder = Path("footslip-demo")
    _add_output(sub, f"The folder to write to (default: {folder})", default=folder)
    _add_flags(sub, RenderSettings, ["engine"])

    sub = command("inspect", inspect.inspect, "Measure slip, and say who would see it", "+")
    sub.add_argument("--json", action="store_true", help="Print one JSON object per clip")
    about = "Print one row of means and intervals for each folder, in place of each clip's steps"
    sub.add_argument("--summary", action="store_true", help=about)
    about = "Also write that summary as CSV, or as a LaTeX table"
    sub.add_argument("--table", type=Path, metavar="OUT.csv|OUT.tex", help=about)
    about = "Also write one page about all the files"
    sub.add_argument("--report", type=Path, metavar="OUT.html", help=about)
    sub.add_argument("--force", action="store_true", help="Replace an existing report or table")
    about = "Also apply the thresholds in a study's results, or its set's folder. Can be repeated"
    sub.add_argument(
        "--context", type=Path, action="append", default=[], metavar="RESULTS.json", help=about
    )
    about = "Exit with 1 if any step slips by more, or if the slip could not be measured"
    sub.add_argument("--fail-above", type=float, metavar="MM", help=about)

    sub = command("clean", motion.clean_files, "Remove slip", "+", MOTIONS)
    sub.add_argument("--json", action="store_true", help="Print one JSON object per clip")
    _add_flags(sub, CleanSettings)

    about = "Put motions on a character, as new clips with planted feet"
    sub = command("retarget", retarget.retarget_files, about, "+", MOTIONS)
    about = "The character's file, of any format. It is not changed"
    sub.add_argument("--to", type=Path, required=True, metavar="CHARACTER", help=about)
    about = "A bone map, for bones that are not recognised"
    sub.add_argument("--map", type=Path, metavar="MAP.toml", help=about)
    about = "Also write the bone map of the first motion and the character, to check or to edit"
    sub.add_argument("--save-map", type=Path, metavar="MAP.toml", help=about)
    sub.add_argument("--json", action="store_true", help="Print one JSON object per clip")
    _add_flags(sub, RetargetSettings)

    command("convert", motion.convert_files, "Change the format, and nothing else", "+", MOTIONS)

    sub = command("inject", motion.inject_file, "Add a measured artifact", 1, MOTIONS)
    amounts = sub.add_mutually_exclusive_group(required=True)
    _add_flags(amounts, InjectSettings, ["speed", "front", "side", "turn", "pop"])
    _add_flags(sub, InjectSettings, ["clean_first"])

    where = "An .mp4, or for frames a .png or a folder"
    sub = command("render", render.render, "Render a clip on a mannequin or a character", 1, where)
    for settings in (RenderSettings, CharacterSettings, StageSettings, CameraSettings):
        _add_flags(sub, settings)

    sub = command("walk", motion.walk, "Generate a walk with no slip", output=MOTION)
    _add_flags(sub, WalkSettings)

    sub = command("hop", motion.hop, "Generate a hop on one foot", output=MOTION)
    _add_flags(sub, HopSettings)

    bakes = f"Where bakes are kept for next time (default: {render.BAKES}, with the output)"
    for name, run, about, output in (
        ("cloth", render.cloth, "Render a garment from limp to rigid, in even steps", "A folder"),
        ("impostor", render.impostor, "Bake a loop's colour and normal atlases", "A folder"),
        ("crowd", render.crowd, "Render a crowd of geometry and impostors", where),
    ):
        sub = command(name, run, about, 1, output)
        sub.add_argument("--bakes", type=Path, metavar="DIR", help=bakes)
        for title, kinds in render.BAKE_OPTIONS[name].items():
            group = sub.add_argument_group(title)
            for kind in kinds:
                _add_flags(group, kind)

    sub = command("match", render.match, "Render soccer players from 2D tracks", output=where)
    about = f"A RoboCup log (.rcg, .rcg.gz), a table (.csv), or {GENERATED}"
    sub.add_argument("tracks", metavar="TRACKS", help=about)
    about = "Read and animate the tracks, report on them, and render nothing"
    sub.add_argument("--dry-run", action="store_true", help=about)
    _add_flags(sub.add_argument_group("the match"), MatchSettings)
    _add_flags(sub.add_argument_group("rendering"), RenderSettings)

    edits = _add_family(commands, "edit", "Edit motion, and plant its feet")
    for name, edit in EDITS.items():
        sub = edits(name, motion.edit_files, edit.about, "+", MOTIONS)
        sub.set_defaults(edit=name)
        _add_flags(sub, edit.settings)

    about = "Describe a perception study in one file, render it, run it and analyse it"
    _add_study_commands(_add_family(commands, "study", about))
    return parser


def _add_study_commands(command: Callable[..., argparse.ArgumentParser]) -> None:
    sub = command("new", studies.new, "Write a commented study file", output="A .toml file")
    sub.add_argument(
        "preset", choices=[*presets(), COMPARE], type=str.lower, help="What to start from"
    )
    about = "For compare: each method's folder of motion, or of videos"
    # With "*", argparse would take none if -o came before them.
    folders = sub.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help=about)
    folders.required, folders.default = False, []

    sub = command("render", studies.render, "Render the clips that a folder still lacks")
    _add_output(sub, "The set's folder", AGAIN, required=True)
    sub.add_argument("study", type=Path, metavar="STUDY.toml", help="The study file")
    about = "How many Blenders render at once"
    sub.add_argument("--workers", type=int, default=0, metavar="N", help=about)
    about = "Render only the Ith of N shares"
    sub.add_argument("--shard", default="1/1", metavar="I/N", help=about)
    about = "List the clips, with their time and disk use"
    sub.add_argument("--dry-run", action="store_true", help=about)

    rendered = "A rendered set's folder"
    sub = command("serve", experiment.serve, "Run the study in a browser, and store the answers")
    sub.add_argument("folder", type=Path, metavar="DIR", help=rendered)
    _add_flags(sub, ServeSettings)

    sub = command("export", experiment.export, "Write the results, or the study for JATOS")
    sub.add_argument("folder", type=Path, metavar="DIR", help=rendered)
    where = f"A .csv, .jzip or .zip (default: in DIR/{RESULTS}, where it is replaced each time)"
    _add_output(sub, where)
    about = (
        "Tables of results, the study for JATOS, or an archive for a paper's supplement "
        "(default: by the output's name, or csv)"
    )
    sub.add_argument("--format", choices=list(experiment.FILES), type=str.lower, help=about)
    sub.add_argument("--simulated", action="store_true", help="Write the simulated results")
    about = "Where JATOS sends those who finish, such as Prolific's completion address"
    sub.add_argument("--completion-url", default="", metavar="URL", help=about)

    sub = command("import", experiment.import_jatos, "Add results that were collected with JATOS")
    sub.add_argument("folder", type=Path, metavar="DIR", help=rendered)
    about = "Result data that JATOS exported, as text or as an archive"
    sub.add_argument("files", nargs="+", type=Path, metavar="FILE", help=about)

    about = "Write a report of the results, with thresholds and tests"
    sub = command("analyze", analyze.analyze, about)
    sub.add_argument("folder", type=Path, metavar="DIR", help="The set's folder")
    about = "Analyse the simulated observers, and not the real ones"
    sub.add_argument("--simulated", action="store_true", help=about)
    about = "Participants to leave out, beside those in analysis.exclude"
    sub.add_argument("--exclude", nargs="+", action="extend", default=[], metavar="ID", help=about)
    about = "Also count participants who stopped early"
    sub.add_argument("--unfinished", action="store_true", help=about)
    about = "Of a study that was edited between participants (default: the latest one's)"
    sub.add_argument("--edition", default="", metavar="NAME", help=about)
    where = f"Where to write (default: DIR/{RESULTS}, where the last report is replaced)"
    _add_output(sub, where, metavar="FOLDER")

    either = "The study file, or a set's folder, which remembers its study"
    about = "Run simulated observers, for the trials, duration and precision to expect"
    sub = command("simulate", analyze.simulate, about)
    sub.add_argument("study", type=Path, metavar="STUDY.toml|DIR", help=either)
    where = "The set's folder (default: the study's name without .toml)"
    sub.add_argument("-o", "--output", type=Path, metavar="DIR", help=where)
    _add_flags(sub, Simulation)

    about = "Send the clips that a folder still lacks to Slurm, or print their commands"
    sub = command("submit", studies.submit, about)
    sub.add_argument("study", type=Path, metavar="STUDY.toml|DIR", help=either)
    _add_output(sub, "The set's folder", AGAIN, metavar="DIR")
    instead = sub.add_mutually_exclusive_group()
    instead.add_argument("--print", action="store_true", help="Only print one command per shard")
    instead.add_argument("--script", action="store_true", help="Only print the batch script")
    _add_flags(sub, FarmSettings)
    about = "Any other option of sbatch's, as in --sbatch=--account=lab. May be repeated"
    sub.add_argument("--sbatch", action="append", default=[], metavar="OPTION", help=about)


def _add_family(commands: Any, name: str, about: str) -> Callable[..., argparse.ArgumentParser]:
    """Add a command that has commands of its own, and return the function that adds those."""
    family = commands.add_parser(name, help=about, description=about)
    return partial(_add_command, family.add_subparsers(required=True, metavar="COMMAND"))


def _add_command(
    commands: Any, name: str, run: Command, about: str, files: int | str = 0, output: str = ""
) -> argparse.ArgumentParser:
    """`files` is how many motion files it takes, and `output` describes a required -o."""
    sub = commands.add_parser(name, help=about, description=about)
    sub.set_defaults(run=run)
    sub._negative_number_matcher = re.compile(r"-[\d.]")  # so that a path can begin with -1,0
    sub.add_argument("--verbose", action="store_true", default=argparse.SUPPRESS, help=VERBOSE)
    if files:
        what = f"A motion file ({SUFFIXES})" + (", or a folder to search" if files == "+" else "")
        sub.add_argument("files", nargs=files, type=Path, metavar="FILE", help=what)
        _add_flags(sub.add_argument_group("reading the file"), ImportSettings)
    if output:
        _add_output(sub, output, required=True)
    if output == MOTIONS:
        whose = "the character's" if name == "retarget" else "each file's own"
        about = f"The format of what is written to a folder (default: {whose})"
        kinds = [suffix[1:] for suffix in FORMATS]
        sub.add_argument(
            "--format", choices=kinds, type=lambda s: s.lower().lstrip("."), help=about
        )
    return sub


def _add_output(parser: Any, about: str, force: str = REPLACE, **details: Any) -> None:
    parser.add_argument("-o", "--output", type=Path, help=about, **details)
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


def _add_flags(parser: Any, settings: type[Settings], only: Iterable[str] | None = None) -> None:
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


def main(argv: Sequence[str] | None = None) -> int:
    # A scheduler's stop then unwinds like Ctrl-C, leaving no worker or scratch file behind.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        args = build_parser().parse_args(words := list(sys.argv[1:] if argv is None else argv))
        analyses = args.run in (analyze.analyze, analyze.simulate)
        archives = args.run is experiment.export and args.format == "archive"
        if (analyses or archives) and not find_python.has_extra():
            command = find_python.command_with_extra(words)
            return subprocess.call(command, env=find_python.environment())
        return int(args.run(args))
    except SystemExit as stop:
        return int(stop.code or 0)
    except FootslipError as error:
        complain(error)
        return BAD_INPUT
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    finally:
        if previous is not None:
            signal.signal(signal.SIGTERM, previous)
