"""The inspect command."""

import json
from argparse import Namespace
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from ..errors import FootslipError, errors_in
from ..files import check_output
from ..formats.capture import Capture
from ..formats.inspection import Inspection, inspect_capture
from ..formats.load import open_captures
from ..formats.settings import ImportSettings
from ..notes import Note
from ..slip.measure.report import ON_THE_SPOT, Report
from ..slip.measure.user_thresholds import read_all
from . import console
from .inputs import for_each_clip, gather
from .inspect_report.page import Page
from .inspect_report.section import leg_lines

THEIRS, YOURS = "published threshold (measured on straight walks)", "threshold of your own"


def inspect(args: Namespace) -> int:
    settings = ImportSettings.from_attributes(args)
    if args.fail_above is not None and not args.fail_above >= 0:
        raise FootslipError(f"fail-above must be 0 mm or more, not {args.fail_above:g}")
    measured = read_all(args.context)
    inputs, page = gather(args.files), Page(args.files, measured)
    if args.report:
        _check_report(args.report, args.force, [*inputs.names, *args.context])

    def one(capture: Capture) -> int:
        found = inspect_capture(capture, settings, measured)
        if args.report:
            page.add(Path(capture.label), capture, found.report, found.skating, found.doubts)
        console.notes(capture.label, (note for note in capture.notes if note not in said))
        said.update(capture.notes)
        console.result(json.dumps(found.as_json()) if args.json else "\n".join(_as_text(found)))
        if args.fail_above is not None and (causes := _failures(found, args.fail_above)):
            console.notes(capture.label, causes)
            return console.TOO_MUCH_SLIP
        return 0

    said: set[Note] = set()  # so that a note on a whole file is given once
    status = inputs.for_each(
        lambda file: for_each_clip(open_captures(file, settings), one, page.add_error),
        page.add_error,
    )
    if args.report:
        page.write(args.report)
        say = console.remark if args.json else console.result
        say(f"{args.report}: {page.summary()}")
    return status


def _failures(found: Inspection, limit_mm: float) -> list[str]:
    if (worst := found.report.spread("slip_mm")["max"]) > limit_mm:
        return [f"A step slips {worst:g} mm, more than {limit_mm:g} mm."]
    return [
        f"The slip could not be measured. {doubt}" for doubt in found.doubts if doubt.hides_slip
    ]


def _check_report(path: Path, force: bool, inputs: list[Path]) -> None:
    with errors_in(path):
        # Or `--report *.bvh --force` would write the page over the first capture.
        if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
            raise FootslipError("the report must be an .html file")
    check_output(path, force, inputs)


def _as_text(found: Inspection) -> Iterator[str]:
    capture, report = found.capture, found.report
    yield f"{capture.label}: {found.summary()}"
    yield f"  {capture.summary()}"
    yield from (f"  {line}" for line in leg_lines(capture))
    yield f"  {found.skating.summary()}"
    if report.on_the_spot:
        yield f"  {ON_THE_SPOT}"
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
