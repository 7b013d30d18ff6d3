"""One file's part of the report: its row in the overview, and its figures and steps."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...formats.capture import Capture
from ...formats.inspection import Inspection
from ...markup import Column, Html, join, table, tag, void
from ...slip.contacts.gait import Gait
from ...slip.measure.floor_work import Support
from ...slip.measure.published import FLOAT, PENETRATION, RATIO, WEIGHTED
from ...slip.measure.report import Report
from ...slip.measure.thresholds import VISIBILITIES
from ...words import counted
from .figures import Mark, floor_plan, level_attributes, mark, timeline

PART = 20.0  # seconds drawn at once, give or take a half
FOLDED_ROWS = 25
ON_THE_SPOT = "It is on the spot, and is measured and drawn at a ground speed of {speed:.3g} m/s."
IN_OVERVIEW = (RATIO, WEIGHTED, PENETRATION, FLOAT)

WORST = Column("Worst slip mm", "The most that any one step slips")
FACTS = (
    Column("Doubts", "Reasons why the figures may not tell the truth"),
    Column("Seconds"),
    Column("Steps"),
    Column("Noticeable", "Steps at or past the threshold of the chosen context"),
    WORST,
    Column("Mean slip mm"),
    Column("Mean mm per step"),
)
FILE_COLUMNS = (
    Column("File", first="ascending", number=False),
    *FACTS,
    *(Column(measure.title, "As published") for measure in IN_OVERVIEW),
)
SLIP = Column("Slip mm", "The farthest that the supporting point gets from where it landed")
STEP_COLUMNS = (
    Column("Step", first="ascending"),
    Column("Foot", "Cut means that the clip begins or ends in the step", "ascending", False),
    Column("Frames", "Rows of the file, from 0", "ascending"),
    SLIP,
    Column("mm per step", "Slip speed × step time, which the thresholds use"),
    Column("Front mm", "Per step; negative is moonwalking"),
    Column("Side mm", "Per step; negative is inwards"),
    Column("Turn °", "Per step, to the left"),
    Column("Direction", first="ascending", number=False),
    Column("Visibility", "In the chosen context", "ascending", False),
)
SUPPORTS = (Column("Part", first="ascending", number=False), STEP_COLUMNS[2], SLIP)


@dataclass(frozen=True)
class FileSection:
    """All that is kept of a file once it is measured."""

    label: str
    is_clip: bool  # of a file that has several
    worst_mm: float
    cells: Html
    contents: Html

    def row(self, anchor: str) -> Html:
        link = tag("td", tag("a", self.label, href=f"#{anchor}"), class_="text")
        return tag("tr", link, self.cells)

    def body(self, anchor: str) -> Html:
        return tag("section", tag("h2", self.label), self.contents, id=anchor)


def section(found: Inspection) -> FileSection:
    capture, report, skating, doubts = found.capture, found.report, found.skating, found.doubts
    marks = [mark(judged, n, capture.first_frame) for n, judged in enumerate(report.steps, 1)]
    marks.sort(key=lambda mark: -mark.judged.step.slip_mm)
    cells = [(str(len(doubts)), {}), *_slip_cells(capture, report)]
    facts = (
        tag("div", tag("dt", column.title), tag("dd", text, **more))
        for column, (text, more) in zip(FACTS, cells, strict=True)
    )
    notes = [*capture.notes, *report.remarks]
    if report.ground_speed is not None:
        notes.append(ON_THE_SPOT.format(speed=report.ground_speed))
    contents = join(
        (tag("p", tag("b", "In doubt: "), str(doubt), class_="note") for doubt in doubts),
        tag("p", capture.summary(), class_="quiet"),
        tag("p", "; ".join(capture.leg_lines()), class_="quiet"),
        (tag("p", str(note), class_="note") for note in notes),
        tag("dl", facts, class_="facts"),
        (tag("p", line, class_="quiet") for line in skating.lines()),
        _figures(report.measured.gait, capture.first_frame, marks),
        _steps(marks) if marks else tag("p", "No steps found."),
        _supports(found.floor_work.supports, capture.first_frame),
    )
    cells += [(measure.text(skating.published[measure]), {}) for measure in IN_OVERVIEW]
    row = join(tag("td", text, **more) for text, more in cells)
    worst = report.spread("slip_mm")["max"]
    return FileSection(capture.label, bool(capture.name), worst, row, contents)


def _slip_cells(capture: Capture, report: Report) -> list[tuple[str, dict[str, str]]]:
    """The text and attributes under each of `FACTS` after the doubts."""
    clip, slip = capture.gait.clip, report.spread("slip_mm")
    counts = [str(report.noticeable(context)) for context in report.contexts]
    return [
        (f"{len(clip) / clip.fps:.1f}", {}),
        (str(len(report.steps)), {}),
        (counts[0], {"data_counts": " ".join(counts)}),
        (f"{slip['max']:.1f}", {}),
        (f"{slip['mean']:.1f}", {}),
        (f"{report.spread('slip_per_step_mm')['mean']:.1f}", {}),
    ]


def _figures(gait: Gait, first: int, marks: list[Mark]) -> Html:
    """A long clip is drawn in parts, of which the one with the worst step shows first."""
    count = max(round(len(gait.clip) / gait.clip.fps / PART), 1)
    spans = [
        range(*ends) for ends in pairwise(n * len(gait.clip) // count for n in range(count + 1))
    ]
    starts, offs = (
        np.array([getattr(m.judged.step.stance, end) for m in marks]) for end in ("start", "off")
    )
    groups = [
        [marks[i] for i in np.flatnonzero((starts < s.stop) & (offs > s.start))] for s in spans
    ]
    shown = next(n for n, span in enumerate(spans) if not marks or starts[0] in span)
    parts = (
        tag(
            "div",
            timeline(gait, group, span, first),
            floor_plan(gait, group[::-1], span),
            class_="part",
            hidden=n != shown,
        )
        for n, (span, group) in enumerate(zip(spans, groups, strict=True))
    )
    zoom = void("input", type="range", min=0, max=5, step=0.5, value=0, autocomplete="off")
    return join(
        _part_chooser(spans, groups, shown, first) if count > 1 else "",
        parts,
        tag("p", tag("label", "Zoom ", zoom), tag("output"), class_="tools"),
    )


def _part_chooser(spans: list[range], groups: list[list[Mark]], shown: int, first: int) -> Html:
    options, bars = [], []
    for n, (span, group) in enumerate(zip(spans, groups, strict=True)):
        worst = f", worst {group[0].judged.step.slip_mm:.1f} mm" if group else ""
        frames = f"Frames {first + span.start}–{first + span.stop - 1}"
        words = f"{frames}: {counted(len(group), 'step')}{worst}"
        ranks = [min(column) for column in zip(*(mark.ranks for mark in group), strict=True)]
        level = level_attributes(ranks) if group else {}
        options.append(tag("option", words, selected=n == shown))
        bars.append(tag("i", title=words, class_="bar picked" if n == shown else "bar", **level))
    choice = tag("select", options, autocomplete="off")
    return join(
        tag("p", tag("label", f"Part shown, of {len(spans)} ", choice)),
        tag("div", bars, class_="strip", aria_hidden="true"),
    )


def _steps(marks: list[Mark]) -> Html:
    rows = (_step_row(mark, folded=n >= FOLDED_ROWS) for n, mark in enumerate(marks))
    steps = table("Steps", STEP_COLUMNS, rows, SLIP)
    if len(marks) <= FOLDED_ROWS:
        return steps
    words = f"The first {FOLDED_ROWS} of {len(marks)} steps. "
    button = tag("button", "Show all", type="button")
    return join(steps, tag("p", words, button, class_="unfold", data_rows=FOLDED_ROWS))


def _supports(supports: list[Support], first: int) -> Html:
    rows = [
        tag(
            "tr",
            tag("td", each.part, class_="text"),
            tag("td", f"{first + each.start}–{first + each.stop - 1}"),
            tag("td", f"{each.slip_mm:.1f}"),
        )
        for each in sorted(supports, key=lambda each: each.start)
    ]
    label = "Hands, knees and elbows on the ground"
    return join(tag("h3", label), table(label, SUPPORTS, rows, SUPPORTS[1])) if rows else join()


def _step_row(mark: Mark, folded: bool) -> Html:
    step = mark.judged.step
    numbers = (step.slip_mm, step.slip_per_step_mm, step.front_mm, step.side_mm, step.turn_deg)
    level = list(VISIBILITIES.values())[mark.ranks[0]]
    return tag(
        "tr",
        tag("td", tag("button", str(mark.number), type="button")),
        tag("td", mark.judged.label, class_="text"),
        tag("td", mark.frames),
        (tag("td", f"{round(number, 1) + 0.0:.1f}") for number in numbers),
        tag("td", step.direction, class_="text"),
        tag("td", level.label, class_="text level", data_key=mark.ranks[0]),
        hidden=folded,
        **mark.attributes,
    )
