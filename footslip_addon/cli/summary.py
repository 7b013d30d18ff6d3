"""What `inspect --summary` works out: each folder's counts, and its means with their intervals."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..formats.inspection import JSON_VERSION, Inspection
from ..slip.measure.published import MEASURES, SLIP, Measure
from ..words import counted

COLUMNS = (SLIP, *MEASURES)
CAPTION = "Means over clips ± half the 95% interval. Lower is better."


@dataclass(frozen=True)
class Estimate:
    clips: int  # that have a value
    mean: float  # NaN with no clip
    margin: float  # half the width of Student's 95% interval; NaN with under two clips

    def text(self, measure: Measure, form: str = "{} ± {}") -> str:
        mean = measure.text(self.mean)
        return form.format(mean, measure.text(self.margin)) if self.clips > 1 else mean

    def as_json(self) -> dict[str, float | None]:
        low, high = self.mean - self.margin, self.mean + self.margin
        figures = {"mean": self.mean, "low": low, "high": high}
        known = {key: None if math.isnan(x) else round(x, 5) for key, x in figures.items()}
        return {**known, "clips": self.clips}


def estimate(values: list[float]) -> Estimate:
    if (count := len(values)) < 2:
        return Estimate(count, values[0] if values else math.nan, math.nan)
    error = float(np.std(values, ddof=1)) / math.sqrt(count)
    return Estimate(count, float(np.mean(values)), student_95(count - 1) * error)


def student_95(degrees: int) -> float:
    """The t that 95% lie within. With t = √n tan θ, the density of θ is as cos^(n − 1) θ."""
    edges = np.linspace(0, np.pi / 2, 20_001)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (degrees - 1))
    return math.sqrt(degrees) * math.tan(np.interp(0.95 * mass[-1], mass, edges[1:]))


class Entry(NamedTuple):
    """What a row needs of one clip."""

    in_doubt: bool
    off_zero: bool
    notes: dict[str, str]  # by code
    values: list[float]  # under each of `COLUMNS`


def entry(found: Inspection) -> Entry:
    capture, figures = found.capture, found.figures()
    notes = {note.code: f"{capture.label}: {note}" for note in capture.notes}
    values = [figures[measure] for measure in COLUMNS]
    return Entry(bool(found.doubts), bool(found.skating.floor), notes, values)


@dataclass
class Row:
    name: str
    clips: int = 0  # that were measured
    in_doubt: int = 0  # among those
    failed: int = 0  # files, clips and folders that could not be read
    off_zero: int = 0  # clips whose floor is not where the published measures take it to be
    # By a note's code: its first example, and the number of clips that have it.
    notes: dict[str, tuple[str, int]] = field(default_factory=dict)
    values: dict[Measure, list[float]] = field(default_factory=lambda: {m: [] for m in COLUMNS})

    def add(self, clip: Entry) -> None:
        self.clips += 1
        self.in_doubt += clip.in_doubt
        self.off_zero += clip.off_zero
        for code, own in clip.notes.items():
            example, count = self.notes.get(code, (own, 0))
            self.notes[code] = example, count + 1
        for measure, value in zip(COLUMNS, clip.values, strict=True):
            if not math.isnan(value):
                self.values[measure].append(value)

    def estimates(self) -> dict[Measure, Estimate]:
        return {measure: estimate(values) for measure, values in self.values.items()}

    def counts(self) -> dict[str, int]:
        stepless = self.clips - len(self.values[SLIP])
        return {
            "clips": self.clips,
            "in_doubt": self.in_doubt,
            "no_steps": stepless,
            "failed": self.failed,
        }

    def remarks(self) -> Iterator[str]:
        """What a reader must know before trusting the means."""
        of = f"of {counted(self.clips, 'clip')}"
        short = self.clips - min(len(self.values[measure]) for measure in MEASURES)
        remarks = {
            "not read, and in no mean": self.failed,
            f"{of} in doubt. They are in the means, so the true slip may differ": self.in_doubt,
            f"{of} with no steps, and left out of the slip": self.counts()["no_steps"],
            f"{of} too short for some measures, and left out of those": short,
            f"{of} on a floor that is not at zero, as the published measures take it to be. "
            "Give --floor": self.off_zero,
        }
        yield from (f"{self.name}: {count} {words}." for words, count in remarks.items() if count)
        for example, count in self.notes.values():
            yield f"{self.name}: {count} {of} with a note like that on {example}"

    def as_json(self) -> dict[str, Any]:
        return {
            "version": JSON_VERSION,
            "folder": self.name,
            **self.counts(),
            **{measure.key: each.as_json() for measure, each in self.estimates().items()},
            "notes": list(self.remarks()),
        }


class Summary:
    """A row for each folder that is named, or for each one inside a folder that is named alone.

    A file that is named goes in its folder's row, unless it holds several clips.
    """

    def __init__(self, paths: list[Path], folders: list[Path]) -> None:
        self._named, self._folders = set(paths), set(folders)
        self._alone = len(paths) == 1
        self._rows = {} if self._alone else {path: Row(path.as_posix()) for path in folders}

    @property
    def rows(self) -> list[Row]:
        return list(self._rows.values())

    def row(self, path: Path, several_clips: bool = False) -> Row:
        """Of a file, or of a folder that could not be read."""
        if path in self._folders:
            own = path
        elif path in self._named:
            own = path if several_clips else path.parent
        else:
            own = next(folder for folder in path.parents if folder in self._folders)
            if self._alone and path.parent != own:
                own /= path.relative_to(own).parts[0]
        return self._rows.setdefault(own, Row(own.as_posix()))
