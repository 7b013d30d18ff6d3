"""Measure a motion's slip, and remove it. The fields are those of the command's JSON."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from ..formats.cleaning import clean_capture, cleaned_capture, cleanup_json
from ..formats.inspection import inspect_capture
from ..slip.clean.settings import CleanSettings
from .keywords import Value, settings_from
from .motion import Motion, checked_motion

T = TypeVar("T")


@dataclass(frozen=True)
class Spread:
    mean: float
    max: float


@dataclass(frozen=True)
class Doubt:
    """Where and why the figures may not tell the truth."""

    code: str
    frames: list[list[int]]  # the first and last of each span
    text: str


@dataclass(frozen=True)
class Step:
    foot: str
    start: int
    end: int
    slip_mm: float
    slip_per_step_mm: float
    front_mm: float
    side_mm: float
    turn_deg: float
    direction: str
    whole: bool
    step_time: float
    visibility: dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Support:
    """A hand, a knee or an elbow on the ground."""

    part: str
    start: int
    end: int
    slip_mm: float


@dataclass(frozen=True)
class Report:
    """`str` gives its summary."""

    version: int
    file: str
    clip: str  # empty in a file of one clip
    frames: int
    first_frame: int
    fps: float
    up: str
    metres_per_unit: float
    floor_m: float
    leg_length_m: float
    legs: dict[str, dict[str, str | None]]
    steps: list[Step]
    slip_mm: Spread
    slip_per_step_mm: Spread
    noticeable_steps: dict[str, int]
    on_the_spot: bool
    ground_speed: float | None  # m/s, against which a cycle on the spot is measured
    hands: list[Support]
    knees_and_elbows: list[Support]
    skating: dict[str, Any]
    sole_skating: dict[str, Any]
    doubts: list[Doubt]
    notes: list[str]
    _summary: str = field(repr=False)
    _json: dict[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return self._summary

    def as_json(self) -> dict[str, Any]:
        """The object that `inspect --json` prints."""
        return self._json


@dataclass(frozen=True)
class Cleanup:
    """`str` gives its summary."""

    motion: Motion
    changed: bool  # if not, a note says why
    before_mm: float  # mean slip
    after_mm: float
    hands_before_mm: float | None  # None if no hand bears weight
    hands_after_mm: float | None
    hips_mm: float  # how far they moved, on average
    stretch: float  # the largest change in a thigh's length, as a fraction
    doubts: list[Doubt]
    notes: list[str]
    _summary: str = field(repr=False)

    def __str__(self) -> str:
        return self._summary


def inspect(motion: Motion) -> Report:
    """Find each step, measure its slip, and say who would notice it."""
    found = inspect_capture(checked_motion(motion)._capture, motion._settings)
    figures = found.as_json()
    spreads = {key: Spread(**figures[key]) for key in ("slip_mm", "slip_per_step_mm")}
    steps = [Step(**step) for step in figures["steps"]]
    parts = {"clip": found.capture.name, "steps": steps, **spreads}
    parts |= {key: [Support(**x) for x in figures[key]] for key in ("hands", "knees_and_elbows")}
    return typed(Report, figures, _summary=found.summary(), _json=figures, **parts)


def clean(motion: Motion, **options: Value) -> Cleanup:
    """Plant the feet. `options` are those of the `clean` command, such as `method`."""
    capture = checked_motion(motion)._capture
    result = clean_capture(capture, settings_from(CleanSettings, options))
    cleaned = Motion(cleaned_capture(capture, result), motion._settings)
    return typed(Cleanup, cleanup_json(capture, result), motion=cleaned, _summary=result.summary())


def typed(kind: type[T], figures: dict[str, Any], **values: Any) -> T:
    values = figures | values | {"doubts": [Doubt(**doubt) for doubt in figures["doubts"]]}
    return kind(**{each.name: values[each.name] for each in fields(kind)})  # type: ignore[arg-type]
