"""The `study submit` command."""

import os
import shlex
import sys
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...errors import FootslipError, errors_in
from ...experiment.sets import notes_on
from ...jobs.find_blender import rendering_version
from ...study.plan.plan import make_plan, versions_with
from ...study.run.batch import Batch
from ...study.run.farm import Farm, FarmSettings
from ...study.run.folder import SetFolder
from ...study.run.slurm import JobArray, find_sbatch
from ...study.spec.reader import read_study
from ...words import counted
from .. import console
from ..flags import add_flags
from .render import print_failures


def add_arguments(parser: ArgumentParser, force: str) -> None:
    what = "The study file, or a set's folder, which remembers its study"
    parser.add_argument("study", type=Path, metavar="STUDY.toml|DIR", help=what)
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="The set's folder")
    parser.add_argument("--force", action="store_true", help=force)
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--print", action="store_true", help="Only print one command per shard")
    instead.add_argument("--script", action="store_true", help="Only print the batch script")
    add_flags(parser, FarmSettings)
    parser.add_argument(
        "--sbatch",
        action="append",
        default=[],
        metavar="OPTION",
        help="Any other option of sbatch's, as in --sbatch=--account=lab. May be repeated",
    )


def submit(args: Namespace) -> int:
    settings = FarmSettings.from_attributes(args)
    file, folder = _study_and_folder(args.study, args.output)
    study, queueing = read_study(file), not (args.print or args.script)
    # Another program has its own Blender, whose version its first task pins.
    versions = (
        folder.versions() if args.program and not args.force else versions_with(rendering_version())
    )
    assumed = versions or versions_with("unknown")
    folder.check(assumed, args.force)
    began = time.monotonic()
    plan = make_plan(study, assumed)
    farm = Farm(plan, folder, settings)
    planning = time.monotonic() - began
    array = JobArray(farm, args.sbatch, planning) if farm.left and not args.print else None
    sbatch = find_sbatch() if array and queueing else ""
    # Tasks never get --force, so it must take effect here even if they are only printed.
    if claimed := bool(versions and (queueing or args.force)):
        folder.claim(file, plan.versions, args.force)
    console.notes(file, notes_on(plan, folder))
    print_failures(farm.failures)

    if not farm.left:
        if claimed:
            Batch(plan, folder).finish()  # an edit may have only removed clips
        say = console.result if queueing else console.remark
        say(f"{folder.path}: nothing is left to render, so there is nothing to queue.")
    elif not array:
        _print_exactly("\n".join(farm.lines()))
    else:
        array.make_logs()
        if queueing:
            _queue(array, sbatch, len(farm.left))
        else:
            _print_exactly(array.script())
    return console.BAD_INPUT if farm.failures else 0


def _study_and_folder(given: Path, output: Path | None) -> tuple[Path, SetFolder]:
    with errors_in(given):
        if not given.is_dir():
            given.stat()
            if not output:
                raise FootslipError(f"name the set's folder: {_command_text(given, Path('DIR'))}")
            return given, SetFolder(output)
        advice = _command_text(Path("STUDY.toml"), output or given)
        remembered = SetFolder(given).study()
        if remembered and not remembered.exists():
            raise FootslipError(f"its study is no longer at {remembered}; name it: {advice}")
        found = [remembered] if remembered else list(given.glob("*.toml"))
        if len(found) != 1:
            holds = f"no set and {counted(len(found), '.toml file')}"
            raise FootslipError(f"this folder holds {holds}; name the study: {advice}")
        return found[0], SetFolder(output or given)


def _command_text(study: Path, folder: Path) -> str:
    first, second = (f"./{p}" if str(p).startswith("-") else str(p) for p in (study, folder))
    return shlex.join(["footslip", "study", "submit", first, "-o", second])


def _queue(array: JobArray, sbatch: str, clips: int) -> None:
    job, cluster, remarks = array.submit(sbatch)
    if remarks:
        console.remark(remarks)
    if not job:
        console.remark("sbatch gave no job id.")
        return
    where = f" -M {cluster}" if cluster else ""
    console.result(
        f"Queued job {job}: {counted(clips, 'clip')} in {counted(array.tasks, 'task')}.\n"
        f"Watch it:  squeue{where} -j {job}\n"
        f"Stop it:   scancel{where} {job}\n"
        f"Logs:      {array.logs}"
    )


def _print_exactly(text: str) -> None:
    """Print for a shell, which needs the paths' own bytes. `console` would escape them."""
    sys.stdout.buffer.write(os.fsencode(text + "\n"))
    sys.stdout.buffer.flush()
