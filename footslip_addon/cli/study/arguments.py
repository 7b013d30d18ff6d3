"""The arguments of the study commands."""

import subprocess
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...analysis.settings import Simulation
from ...experiment.server.http import ServeSettings
from ...experiment.store import RESULTS
from ...jobs import find_python
from ...study.run.farm import FarmSettings
from ...study.spec.compare.section import COMPARE
from ...study.spec.writer import presets
from ..flags import add_flags, add_output, output_path
from ..parser import Parser
from . import analyze, experiment
from . import render as studies

AGAIN = "Replace clips that participants saw, or that another version made. They move to unused/"

Command = Callable[[Namespace], int]


def _run(run: Command, args: Namespace) -> int:
    """In another Python, if it needs the analysis extra and this one lacks that."""
    analyses = run in (analyze.analyze, analyze.simulate)
    archives = run is experiment.export and args.format == "archive"
    if (analyses or archives) and not find_python.has_extra():
        command = find_python.command_with_extra(args.words)
        return subprocess.call(command, env=find_python.environment())
    return run(args)


def arguments(parser: Parser) -> None:
    def command(name: str, run: Command, about: str) -> Parser:
        return parser.add_command(name, about, run=partial(_run, run))

    sub = command("new", studies.new, "Write a commented study file")
    add_output(sub, "A .toml file", required=True)
    sub.add_argument(
        "preset", choices=[*presets(), COMPARE], type=str.lower, help="What to start from"
    )
    about = "For compare: each method's folder of motion, or of videos"
    # With "*", argparse would take none if -o came before them.
    folders = sub.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help=about)
    folders.required, folders.default = False, []

    sub = command("render", studies.render, "Render the clips that a folder still lacks")
    add_output(sub, "The set's folder", AGAIN, required=True)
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
    add_flags(sub, ServeSettings)

    sub = command("export", experiment.export, "Write the results, or the study for JATOS")
    sub.add_argument("folder", type=Path, metavar="DIR", help=rendered)
    where = f"A .csv, .jzip or .zip (default: in DIR/{RESULTS}, where it is replaced each time)"
    add_output(sub, where)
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
    add_output(sub, where, metavar="FOLDER")

    either = "The study file, or a set's folder, which remembers its study"
    about = "Run simulated observers, for the trials, duration and precision to expect"
    sub = command("simulate", analyze.simulate, about)
    sub.add_argument("study", type=Path, metavar="STUDY.toml|DIR", help=either)
    where = "The set's folder (default: the study's name without .toml)"
    sub.add_argument("-o", "--output", type=output_path, metavar="DIR", help=where)
    add_flags(sub, Simulation)

    about = "Send the clips that a folder still lacks to Slurm, or print their commands"
    sub = command("submit", studies.submit, about)
    sub.add_argument("study", type=Path, metavar="STUDY.toml|DIR", help=either)
    add_output(sub, "The set's folder", AGAIN, metavar="DIR")
    instead = sub.add_mutually_exclusive_group()
    instead.add_argument("--print", action="store_true", help="Only print one command per shard")
    instead.add_argument("--script", action="store_true", help="Only print the batch script")
    add_flags(sub, FarmSettings)
    about = "Any other option of sbatch's, as in --sbatch=--account=lab. May be repeated"
    sub.add_argument("--sbatch", action="append", default=[], metavar="OPTION", help=about)
