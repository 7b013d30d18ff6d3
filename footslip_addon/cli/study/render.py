"""`study new`, `study render` and `study submit`, which make a study's clips."""

import os
import shlex
import time
from argparse import Namespace
from pathlib import Path

from ...errors import FootslipError, errors_in
from ...experiment.sets import prepare_render
from ...files import check_output
from ...jobs.find_blender import rendering_version
from ...jobs.machine import cores
from ...study.plan.plan import Entry, Plan, Shard, failed_entries, make_plan, versions_with
from ...study.run.batch import Batch, failure_lines
from ...study.run.estimates import Estimates, baking
from ...study.run.farm import Farm, FarmSettings
from ...study.run.folder import SetFolder
from ...study.run.slurm import JobArray, find_sbatch
from ...study.spec.compare.section import COMPARE
from ...study.spec.compare.template import write_comparison
from ...study.spec.reader import read_study
from ...study.spec.writer import write_preset
from ...words import counted, duration_text
from .. import console


def new(args: Namespace) -> int:
    check_output(args.output, args.force)
    if args.preset == COMPARE and len(args.folders) < 2:
        raise FootslipError("name two or more folders, as in: study new compare real ours -o FILE")
    if args.preset == COMPARE:
        write_comparison(args.folders, args.output)
    elif args.folders:
        raise FootslipError(f"only {COMPARE} takes folders, and {args.preset} does not")
    else:
        write_preset(args.preset, args.output)
    study = read_study(args.output)
    summary = counted(len(study.cells), "clip")
    if comparison := study.comparison:
        console.notes(args.output, [*comparison.faults, *comparison.notes])
        summary += f" of {len(args.folders)} methods and {counted(len(comparison.texts), 'prompt')}"
    console.result(f"{args.output}: {summary}")
    return 0


def render(args: Namespace) -> int:
    shard, study, folder = Shard.parse(args.shard), read_study(args.study), SetFolder(args.output)
    versions = _versions(folder, args.dry_run)
    folder.check(versions, args.force)
    plan = make_plan(study, versions).resumed(folder.record)
    console.notes(study.path, prepare_render(plan, folder, args.force, args.dry_run))
    if args.dry_run:
        return _print_dry_run(plan, folder, shard)
    with Batch(plan, folder, shard, args.workers, args.force, args.verbose) as batch:
        try:
            if batch.description:  # there is none if no clip is left to render
                console.remark(batch.description)
                batch.wait(console.ProgressLine())
            summary = batch.finish()
        finally:
            _print_failures(batch.failures)
    console.notes(study.path, batch.notes)
    console.result(summary)
    return console.BAD_INPUT if batch.failures else 0


def _versions(folder: SetFolder, dry_run: bool) -> dict[str, str]:
    try:
        return versions_with(rendering_version())
    except FootslipError:
        if not dry_run:
            raise
        return folder.versions() or versions_with("unknown")


def _print_failures(failures: list[tuple[Entry, str]]) -> None:
    for line in failure_lines(failures):
        console.complain(FootslipError(line))


def _print_dry_run(plan: Plan, folder: SetFolder, shard: Shard) -> int:
    records = {key: folder.record(key) or folder.record(key, aside=True) for key in plan.clips}
    done = {key: record for key, record in records.items() if record}
    estimates = Estimates([(spec, done[key]) for key in done if (spec := plan.clips[key].spec)])
    share = plan.share(shard)
    costs = {e.key: estimates.of(e.spec) for e in share if e.spec and e.key not in done}
    in_shard = {entry.key for entry in share}
    for entry in plan.entries:
        if entry.spec and entry.key in in_shard:
            cost = costs.get(entry.key)
            state = f"{duration_text(cost[0])}, {cost[1] / 1e6:.2f} MB" if cost else "done"
            frames = counted(entry.spec.frames, "frame")
            line = f"{folder.name_of(entry.key)}  {frames}  {state:<16}  {entry.cell}"
            console.result(line.rstrip())
    failures = failed_entries(share)
    _print_failures(failures)
    seconds, size = (sum(cost[k] for cost in costs.values()) for k in (0, 1))
    bakes = baking(e.spec for e in share if e.spec and e.key in costs) / cores()
    basis = "going by the clips already there" if estimates.measured else "roughly, without a GPU"
    console.result(
        f"{counted(len(share) - len(failures), 'clip')}, {len(costs)} to render. "
        f"Estimated time {duration_text(seconds)} and disk use {size / 1e6:.1f} MB, {basis}."
        + (f" Baking adds up to {duration_text(bakes)}." if bakes else "")
    )
    return console.BAD_INPUT if failures else 0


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
    plan = make_plan(study, assumed).resumed(folder.record)
    notes = prepare_render(plan, folder, args.force)
    farm = Farm(plan, folder, settings)
    planning = time.monotonic() - began
    array = JobArray(farm, args.sbatch, planning) if farm.left and not args.print else None
    sbatch = find_sbatch() if array and queueing else ""
    # Tasks never get --force, so it must take effect here even if they are only printed.
    if claimed := bool(versions and (queueing or args.force)):
        folder.claim(file, plan.versions, args.force)
    console.notes(file, notes)
    _print_failures(farm.failures)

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
    with console.standard_output() as stream:
        stream.buffer.write(os.fsencode(text + "\n"))
