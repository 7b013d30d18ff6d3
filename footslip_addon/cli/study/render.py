"""The `study new` and `study render` commands."""

from argparse import Namespace
from typing import Any

from ...errors import FootslipError
from ...experiment.sets import notes_on
from ...files import check_output
from ...jobs.find_blender import cores, rendering_version
from ...study.plan.plan import Entry, Plan, Shard, failed_entries, make_plan, versions_with
from ...study.run.batch import Batch, failure_lines
from ...study.run.estimates import Estimates, baking
from ...study.run.folder import SetFolder
from ...study.spec.reader import read_study
from ...study.spec.writer import write_preset
from ...words import counted, duration_text
from .. import console


def new(args: Namespace) -> int:
    check_output(args.output, args.force)
    write_preset(args.preset, args.output)
    console.result(f"{args.output}: {counted(len(read_study(args.output).cells), 'clip')}")
    return 0


def render(args: Namespace) -> int:
    shard, study, folder = Shard.parse(args.shard), read_study(args.study), SetFolder(args.output)
    versions = _versions(folder, args.dry_run)
    folder.check(versions, args.force)
    plan = make_plan(study, versions)
    console.notes(study.path, notes_on(plan, folder))
    if args.dry_run:
        return _print_dry_run(plan, folder, shard)
    with Batch(plan, folder, shard, args.workers, args.force, args.verbose) as batch:
        try:
            if batch.description:  # there is none if no clip is left to render
                console.remark(batch.description)
                batch.wait(console.ProgressLine())
            summary = batch.finish()
        finally:
            print_failures(batch.failures)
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


def print_failures(failures: list[tuple[Entry, str]]) -> None:
    for line in failure_lines(failures):
        console.complain(FootslipError(line))


def _print_dry_run(plan: Plan, folder: SetFolder, shard: Shard) -> int:
    done: dict[str, Any] = {
        key: record
        for key in plan.clips
        if (record := folder.record(key) or folder.record(key, aside=True))
    }
    known = [(e.spec, done[key]) for key, e in plan.clips.items() if key in done and e.spec]
    estimates = Estimates(known)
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
    print_failures(failures)
    seconds, size = (sum(cost[k] for cost in costs.values()) for k in (0, 1))
    bakes = baking(e.spec for e in share if e.spec and e.key in costs) / cores()
    basis = "going by the clips already there" if estimates.measured else "roughly, without a GPU"
    console.result(
        f"{counted(len(share) - len(failures), 'clip')}, {len(costs)} to render. "
        f"Estimated time {duration_text(seconds)} and disk use {size / 1e6:.1f} MB, {basis}."
        + (f" Baking adds up to {duration_text(bakes)}." if bakes else "")
    )
    return console.BAD_INPUT if failures else 0
