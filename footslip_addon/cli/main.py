"""Parse the arguments, run one command, and give the exit status."""

import argparse
import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from .. import VERSION
from ..edit.catalogue import EDITS
from ..errors import FootslipError
from ..formats.settings import ImportSettings
from ..jobs import find_python
from ..motion.generate.hop import HopSettings
from ..motion.generate.walk import WalkSettings
from ..render.settings import RenderSettings
from ..slip.clean.settings import CleanSettings
from ..slip.inject import InjectSettings
from ..stimuli.settings import CameraSettings, CharacterSettings, StageSettings
from ..stimuli.soccer.settings import GENERATED, MatchSettings
from ..study.spec.writer import presets
from . import cloth_crowd, inspect, motion, render
from .console import BAD_INPUT, complain
from .flags import add_flags
from .study import analyze, experiment, submit
from .study import render as studies

AGAIN = "Render the whole set again if another version rendered it. Its old clips move to unused/"

Command = Callable[[argparse.Namespace], int]


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="footslip", description="Find, measure, inject and remove foot slip in BVH files."
    )
    parser.add_argument("--version", action="version", version=f"footslip {VERSION}")
    verbose = {"action": "store_true", "help": "Show Blender's own log on standard error"}
    parser.add_argument("--verbose", **verbose)  # type: ignore[arg-type]
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str,
        run: Command,
        about: str,
        files: int | str = 0,
        output: str = "",
        force: str = "Replace existing outputs",
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=about, description=about)
        sub.set_defaults(run=run)
        sub._negative_number_matcher = re.compile(r"-[\d.]")  # so that a path can begin with -1,0
        sub.add_argument("--verbose", default=argparse.SUPPRESS, **verbose)  # type: ignore[arg-type]
        if files:
            what = "A BVH file, or a folder to search for them" if files == "+" else "A BVH file"
            sub.add_argument("files", nargs=files, type=Path, metavar="FILE", help=what)
            add_flags(sub.add_argument_group("reading the file"), ImportSettings)
        if output:
            sub.add_argument("-o", "--output", type=Path, required=name != "demo", help=output)
            sub.add_argument("--force", action="store_true", help=force)
        return sub

    sub = command(
        "demo",
        render.demo,
        "Render a walk, the walk with slip, and its cleanup side by side",
        output="The folder to write to (default: footslip-demo)",
    )
    sub.set_defaults(output=Path("footslip-demo"))
    add_flags(sub, RenderSettings, ["engine"])

    sub = command("inspect", inspect.inspect, "Measure slip, and say who would see it", "+")
    sub.add_argument("--json", action="store_true", help="Print one JSON object per file")
    sub.add_argument(
        "--report", type=Path, metavar="OUT.html", help="Also write one page about all the files"
    )
    sub.add_argument("--force", action="store_true", help="Replace an existing report")
    sub.add_argument(
        "--context",
        type=Path,
        action="append",
        default=[],
        metavar="RESULTS.json",
        help="Also apply the thresholds in a study's results, or its set's folder. Can be repeated",
    )
    sub.add_argument(
        "--fail-above", type=float, metavar="MM", help="Exit with 1 if any step slips by more"
    )

    sub = command("clean", motion.clean_files, "Remove slip", "+", "A BVH file, or a folder")
    add_flags(sub, CleanSettings)

    sub = command("inject", motion.inject_file, "Add a measured artifact", 1, "A BVH file")
    amounts = sub.add_mutually_exclusive_group(required=True)
    add_flags(amounts, InjectSettings, ["speed", "front", "side", "turn", "pop"])
    add_flags(sub, InjectSettings, ["clean_first"])

    where = "An .mp4, or for frames a .png or a folder"
    sub = command("render", render.render, "Render a clip with a mannequin", 1, where)
    for settings in (RenderSettings, CharacterSettings, StageSettings, CameraSettings):
        add_flags(sub, settings)

    sub = command("walk", motion.walk, "Generate a walk with no slip", output="A BVH file")
    add_flags(sub, WalkSettings)

    sub = command("hop", motion.hop, "Generate a hop on one foot", output="A BVH file")
    add_flags(sub, HopSettings)

    for name, run, about, output in (
        (
            "cloth",
            cloth_crowd.cloth,
            "Render a garment from limp to rigid, in even steps",
            "A folder",
        ),
        ("impostor", cloth_crowd.impostor, "Bake a loop's colour and normal atlases", "A folder"),
        ("crowd", cloth_crowd.crowd, "Render a crowd of geometry and impostors", where),
    ):
        sub = command(name, run, about, 1, output)
        about = (
            f"Where bakes are kept for next time (default: {cloth_crowd.BAKES}, with the output)"
        )
        sub.add_argument("--bakes", type=Path, metavar="DIR", help=about)
        for title, kinds in cloth_crowd.GROUPS[name].items():
            group = sub.add_argument_group(title)
            for kind in kinds:
                add_flags(group, kind)

    sub = command("match", render.match, "Render soccer players from 2D tracks", output=where)
    about = f"A RoboCup log (.rcg, .rcg.gz), a table (.csv), or {GENERATED}"
    sub.add_argument("tracks", metavar="TRACKS", help=about)
    about = "Read and animate the tracks, report on them, and render nothing"
    sub.add_argument("--dry-run", action="store_true", help=about)
    add_flags(sub.add_argument_group("the match"), MatchSettings)
    add_flags(sub.add_argument_group("rendering"), RenderSettings)

    families = {
        name: commands.add_parser(name, help=about, description=about).add_subparsers(
            required=True, metavar="COMMAND"
        )
        for name, about in (
            ("edit", "Edit motion, and plant its feet"),
            ("study", "Describe a perception study in one file, render it, run it and analyse it"),
        )
    }
    commands = families["edit"]
    for name, edit in EDITS.items():
        sub = command(name, motion.edit_files, edit.about, "+", "A BVH file, or a folder")
        sub.set_defaults(edit=name)
        add_flags(sub, edit.settings)

    commands = families["study"]
    sub = command("new", studies.new, "Write a commented study file", output="A .toml file")
    sub.add_argument("preset", choices=list(presets()), type=str.lower, help="What to start from")

    about = "Render the clips that a folder still lacks"
    sub = command("render", studies.render, about, output="The set's folder", force=AGAIN)
    sub.add_argument("study", type=Path, metavar="STUDY.toml", help="The study file")
    sub.add_argument(
        "--workers", type=int, default=0, metavar="N", help="How many Blenders render at once"
    )
    sub.add_argument(
        "--shard", default="1/1", metavar="I/N", help="Render only the Ith of N shares"
    )
    sub.add_argument(
        "--dry-run", action="store_true", help="List the clips, with their time and disk use"
    )

    experiment.add_arguments(
        command("serve", experiment.serve, "Run the study in a browser, and store the answers"),
        command("export", experiment.export, "Write the results as CSV, or the study for JATOS"),
        command(
            "import", experiment.import_jatos_results, "Add results that were collected with JATOS"
        ),
    )

    about = "Write a report of the results, with thresholds and tests"
    analyze.add_analyze_arguments(command("analyze", analyze.analyze, about))
    about = "Run simulated observers, for the trials, duration and precision to expect"
    analyze.add_simulate_arguments(command("simulate", analyze.simulate, about))

    about = "Send the clips that a folder still lacks to Slurm, or print their commands"
    submit.add_arguments(command("submit", submit.submit, about), force=AGAIN)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    # A scheduler's stop then unwinds like Ctrl-C, leaving no worker or scratch file behind.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        args = build_parser().parse_args(words := list(sys.argv[1:] if argv is None else argv))
        if args.run in (analyze.analyze, analyze.simulate) and not find_python.has_extra():
            return subprocess.call(
                find_python.command_with_extra(words), env=find_python.environment()
            )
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
