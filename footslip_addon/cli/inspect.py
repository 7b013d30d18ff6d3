"""The inspect command."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, NamedTuple

from ..errors import FootslipError, errors_in
from ..files import check_output
from ..formats.capture import Capture
from ..formats.inspection import Inspection, inspect_capture
from ..formats.load import open_captures
from ..formats.settings import ImportSettings
from ..notes import Note
from ..slip.measure.report import Report
from ..slip.measure.thresholds import ViewingContext
from ..slip.measure.user_thresholds import read_all
from ..words import counted
from . import console
from .batch import clip_results, for_each_file
from .flags import add_files, add_json
from .inputs import gather
from .summary import Entry, Row, Summary, entry
from .summary_tables import TEXT_WIDTH, as_text, write_table

if TYPE_CHECKING:  # the page's modules are loaded only for a report
    from .inspect_report.page import Page
    from .inspect_report.section import FileSection

OUTPUTS = {
    "report": ((".html", ".htm"), "the report must be an .html file"),
    "table": ((".csv", ".tex"), "the table must be a .csv or .tex file"),
}
THEIRS, YOURS = "published threshold (measured on straight walks)", "threshold of your own"


class Measured(NamedTuple):
    """All that is kept of a clip once it is measured."""

    label: str
    notes: tuple[Note, ...]
    text: str  # empty beside a summary
    failures: list[str]
    entry: Entry
    section: "FileSection | None"


def arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(run=inspect)
    add_files(parser, many=True)
    add_json(parser)
    about = "Print one row of means and intervals for each folder, in place of each clip's steps"
    parser.add_argument("--summary", action="store_true", help=about)
    about = "Also write that summary as CSV, or as a LaTeX table"
    parser.add_argument("--table", type=Path, metavar="OUT.csv|OUT.tex", help=about)
    about = "Also write one page about all the files"
    parser.add_argument("--report", type=Path, metavar="OUT.html", help=about)
    parser.add_argument("--force", action="store_true", help="Replace an existing report or table")
    about = "Also apply the thresholds in a study's results, or its set's folder. Can be repeated"
    parser.add_argument(
        "--context", type=Path, action="append", default=[], metavar="RESULTS.json", help=about
    )
    about = "Exit with 1 if any step slips by more, or if the slip could not be measured"
    parser.add_argument("--fail-above", type=float, metavar="MM", help=about)


def inspect(args: Namespace) -> int:
    settings = ImportSettings.from_attributes(args)
    if args.fail_above is not None and not args.fail_above >= 0:
        raise FootslipError(f"fail-above must be 0 mm or more, not {args.fail_above:g}")
    measured, inputs = read_all(args.context), gather(args.files)
    for name, (suffixes, demand) in OUTPUTS.items():
        if path := getattr(args, name):
            _check_suffix(path, suffixes, demand)
            check_output(path, args.force, [*inputs.names, *args.context])
    summary, page = Summary(args.files, inputs.folders), None
    if args.report:
        from .inspect_report.page import Page

        page = Page(args.files, measured, only_worst=args.summary)

    def failed(file: Path | None, error: FootslipError, several: bool = False) -> None:
        if page:
            page.add_error(error)
        if error.file:
            summary.row(file or Path(error.file), several).failed += 1

    def take(file: Path, found: tuple[bool, list[Measured | FootslipError]]) -> int:
        (several, clips), status = found, 0
        said: set[Note] = set()  # so that a note on the whole file is given once
        for clip in clips:
            if isinstance(clip, FootslipError):
                failed(file, clip, several)
                status = console.complain(clip)
                continue
            summary.row(file, several).add(clip.entry)
            if page and clip.section:
                page.add(clip.section)
            if clip.text:
                console.notes(clip.label, (note for note in clip.notes if note not in said))
                said.update(clip.notes)
                console.result(clip.text)
            if clip.failures:
                console.notes(clip.label, clip.failures)
                status = max(status, console.TOO_MUCH_SLIP)
        return status

    work = partial(_inspect_file, args, settings, measured)
    status = for_each_file(inputs, work, args.jobs, take, failed, log_progress=args.summary)
    _finish(args, summary.rows, page)
    return status


def _inspect_file(
    args: Namespace, settings: ImportSettings, measured: Sequence[ViewingContext], file: Path
) -> tuple[bool, list[Measured | FootslipError]]:
    """Whether it has several clips, and the chosen ones."""
    captures = open_captures(file, settings)
    clips = clip_results(captures, partial(_inspect_clip, args, settings, measured), args.jobs)
    return len(captures.names) > 1, list(clips.values())


def _inspect_clip(
    args: Namespace, settings: ImportSettings, measured: Sequence[ViewingContext], capture: Capture
) -> Measured:
    found, text, drawn = inspect_capture(capture, settings, measured), "", None
    if not args.summary:
        text = json.dumps(found.as_json()) if args.json else "\n".join(_as_text(found))
    if args.report:
        from .inspect_report.section import section

        drawn = section(found)
    failures = [] if args.fail_above is None else _failures(found, args.fail_above)
    return Measured(capture.label, capture.notes, text, failures, entry(found), drawn)


def _finish(args: Namespace, rows: list[Row], page: "Page | None") -> None:
    """Print and write what covers all the files."""
    say = console.remark if args.json else console.result
    if args.summary and rows:
        lines = (json.dumps(row.as_json()) for row in rows) if args.json else as_text(rows)
        console.result("\n".join(lines))
    if args.table:
        write_table(args.table, rows)
        say(f"{args.table}: {counted(len(rows), 'row')}")
    if page:
        page.write(args.report, rows if args.summary or args.table else [])
        say(f"{args.report}: {page.summary()}")


def _failures(found: Inspection, limit_mm: float) -> list[str]:
    if (worst := found.report.spread("slip_mm")["max"]) > limit_mm:
        return [f"A step slips {worst:g} mm, more than {limit_mm:g} mm."]
    if (worst := max((x.slip_mm for x in found.floor_work.hands), default=0)) > limit_mm:
        return [f"A hand slips {worst:.2f} mm, more than {limit_mm:g} mm."]
    return [
        f"The slip could not be measured. {doubt}" for doubt in found.doubts if doubt.hides_slip
    ]


def _check_suffix(path: Path, suffixes: tuple[str, ...], demand: str) -> None:
    with errors_in(path):
        # Or `--report *.bvh --force` would write the page over the first capture.
        if path.suffix.lower() not in suffixes or path.is_dir():
            raise FootslipError(demand)


def _as_text(found: Inspection) -> Iterator[str]:
    capture, report = found.capture, found.report
    yield f"{capture.label}: {found.summary()}"
    yield f"  {capture.summary()}"
    yield from (f"  {line}" for line in capture.leg_lines())
    for line in found.skating.lines():
        yield fill(line, TEXT_WIDTH, initial_indent="  ", subsequent_indent="    ")
    yield from (f"  {remark}" for remark in report.remarks)
    if supports := found.floor_work.supports:
        yield f"\n  {'on the ground':<14}{'frames':>12}  slip mm"
        for each in supports:
            frames = f"{capture.first_frame + each.start}-{capture.first_frame + each.stop - 1}"
            yield f"  {each.part:<14}{frames:>12}{each.slip_mm:>9.1f}"
    if not report.steps:
        return
    labels = _labels(report)
    width = max(len(f"{leg.name} (cut)") for leg in capture.gait.legs)
    yield f"\n  {'foot':<{width}}{'frames':>14}  slip mm  mm per step  direction    noticeable on"
    for judged in report.steps:
        step, first = judged.step, capture.first_frame
        frames = f"{first + step.stance.start}-{first + step.stance.off - 1}"
        seen_on = ", ".join(labels[key] for key in judged.noticeable_on)
        yield (
            f"  {judged.label:<{width}}{frames:>14}{step.slip_mm:>9.1f}"
            f"{step.slip_per_step_mm:>13.1f}  {step.direction:<13}{seen_on or '-'}"
        )
    yield from _counts(report, labels)
    yield ""


def _labels(report: Report) -> dict[str, str]:
    """Measured contexts go by number, since their names are long and may hold commas."""
    measured = (key for key, context in report.contexts.items() if context.measured)
    numbered = {key: f"measured-{n}" for n, key in enumerate(measured, 1)}
    return {key: numbered.get(key, key) for key in report.contexts}


def _counts(report: Report, labels: dict[str, str]) -> Iterator[str]:
    for measured, contexts in groupby(report.contexts.values(), lambda each: each.measured):
        yield f"\n  Steps past each {YOURS if measured else THEIRS}:"
        for context in contexts:
            count = f"{report.noticeable(context.key):>3} of {len(report.steps)}"
            source = f'"{context.name}", from {context.source}' if measured else context.source
            yield f"  {labels[context.key]:<14}{count}  {source}"
            yield f"{'':<16}{', '.join(context.describe())}"
