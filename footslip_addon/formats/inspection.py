"""All that `inspect` finds in a capture, for the command and for the Python API."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..slip.measure.doubts import Doubt, after_doubts, find_doubts
from ..slip.measure.floor_work import FloorReport, measure_floor_work
from ..slip.measure.published import SLIP
from ..slip.measure.report import Report, analyze
from ..slip.measure.skating import Figures, Skating, measure_skating
from ..slip.measure.thresholds import ViewingContext
from ..slip.measure.user_thresholds import entry_of
from .capture import Capture
from .settings import ImportSettings

JSON_VERSION = 2


@dataclass(frozen=True, eq=False)
class Inspection:
    capture: Capture
    report: Report
    skating: Skating
    doubts: list[Doubt]
    floor_work: FloorReport

    def summary(self) -> str:
        return after_doubts(
            self.doubts, "; ".join([self.report.summary(), *self.floor_work.summaries()])
        )

    def figures(self) -> Figures:
        """The mean slip and the published measures. One that the clip cannot give is NaN."""
        slip = self.report.spread("slip_mm")["mean"] if self.report.steps else math.nan
        return {SLIP: slip, **self.skating.published}

    def as_json(self) -> dict[str, Any]:
        capture, report = self.capture, self.report
        clip, space = capture.clip, capture.space
        measured = {key: entry_of(each) for key, each in report.contexts.items() if each.measured}
        return {
            "version": JSON_VERSION,
            **capture.source_json(),
            "frames": len(clip),
            "first_frame": capture.first_frame,
            "fps": clip.fps,
            "up": space.up,
            "metres_per_unit": space.metres_per_unit,
            "floor_m": space.floor,
            "leg_length_m": round(capture.gait.leg_length, 4),
            "legs": {leg.name: leg.joint_names(clip.skeleton) for leg in capture.gait.legs},
            **report.as_json(capture.first_frame),
            **self.floor_work.as_json(capture.first_frame),
            **({"measured_contexts": measured} if measured else {}),
            **self.skating.as_json(),
            "doubts": [doubt.as_json() for doubt in self.doubts],
            "notes": list(map(str, capture.notes)),
        }


def inspect_capture(
    capture: Capture, settings: ImportSettings, measured: Iterable[ViewingContext] = ()
) -> Inspection:
    """`settings` are those that it was read with, and `measured` the user's own thresholds."""
    gait = capture.gait
    doubts = [
        *capture.file_doubts(),
        *find_doubts(gait, capture.frame_numbers, capture.seeming_floor or 0.0),
    ]
    skating = measure_skating(gait, capture.space.floor if settings.floor_height() is None else 0)
    report = analyze(gait, measured)
    floor_work = measure_floor_work(report.measured.gait, capture.seeming_floor or 0.0)
    return Inspection(capture, report, skating, doubts, floor_work)
