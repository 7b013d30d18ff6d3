"""Viewing contexts: thresholds for seeing slip, with the conditions that they hold in.

Studies ask different questions, so their contexts are shown apart and never merged. The published
ones were all measured on straight walks.
"""

import math
from dataclasses import dataclass

HALF_ERF = 0.4769362762044699  # where the error function is a half
DIRECTIONS = ("gliding", "moonwalking", "outwards", "inwards")
UNITS = ("mm", "%")  # per step, or of the step's length
# The chance of noticing, by how many JNDs the slip is past the 50% point.
CURVES = {
    "logistic": lambda past: 1 / (1 + 3 ** min(-past, 600)),  # more would overflow
    "normal": lambda past: (1 + math.erf(past * HALF_ERF)) / 2,
}


@dataclass(frozen=True)
class Verdict:
    threshold_mm: float  # per step, at which half of the viewings notice
    noticeable: bool
    probability: float | None  # of noticing, where the study gives a curve


@dataclass(frozen=True)
class Threshold:
    direction: str
    point: float  # noticed half of the time
    jnd: float | None = None  # from there to 75%
    unit: str = "mm"
    curve: str | None = None

    def judge(self, slip_mm: float, step_length_mm: float) -> Verdict | None:
        if self.unit == "%" and not step_length_mm > 0:
            return None
        point_mm, slip = self.point, slip_mm
        if self.unit == "%":
            point_mm, slip = self.point / 100 * step_length_mm, 100 * slip_mm / step_length_mm
        chance = None
        if self.curve and self.jnd:
            chance = CURVES[self.curve]((slip - self.point) / self.jnd)
        return Verdict(point_mm, slip_mm >= point_mm, chance)

    def __str__(self) -> str:
        amount = " ± ".join(f"{float(f'{n:.3g}'):g}" for n in (self.point, self.jnd) if n)
        return f"{self.direction} {amount}{' mm' if self.unit == 'mm' else '% of the speed'}"


@dataclass(frozen=True)
class ViewingContext:
    name: str
    source: str
    thresholds: tuple[Threshold, ...]
    study: str | None = None  # the title of the user's own study; None if published

    @property
    def measured(self) -> bool:
        return self.study is not None

    @property
    def key(self) -> str:
        """Whatever a user calls a context, this is no published one's."""
        return f"measured: {self.name}" if self.measured else self.name

    def judge(self, direction: str, slip_mm: float, step_length_mm: float) -> Verdict | None:
        """How slip per step compares with the threshold; None if there is none for it."""
        own = next((each for each in self.thresholds if each.direction == direction), None)
        return own.judge(slip_mm, step_length_mm) if own else None

    def describe(self) -> list[str]:
        return [str(threshold) for threshold in self.thresholds]


def _prazak(name: str, floor: str, *pairs: tuple[float, float]) -> ViewingContext:
    """`pairs` has each direction's 50% point and JND."""
    thresholds = tuple(
        Threshold(direction, point, jnd, curve="logistic")
        for direction, (point, jnd) in zip(DIRECTIONS, pairs, strict=True)
    )
    return ViewingContext(name, f"Pražák 2011: {floor} floor, told what to look for", thresholds)


def _strawn(name: str, camera: str, percent: float) -> ViewingContext:
    """Only slowed roots were shown."""
    thresholds = (Threshold("moonwalking", percent, unit="%"),)
    return ViewingContext(name, f"Strawn 2006: same or different, {camera}", thresholds)


# A .blend stores the choice by its position, so add new ones at the end.
PUBLISHED = {
    context.key: context
    for context in (
        _prazak("grid", "10 cm grid", (21, 7), (11, 5), (6, 2), (5, 1)),
        _prazak("plain", "plain", (84, 27), (21, 9), (18, 5), (14, 5)),
        _strawn("still-camera", "still camera", 17.1),
        _strawn("moving-camera", "camera at 2.1 m/s (inconclusive)", 43.9),
    )
}


# The colours of the visibilities are Okabe and Ito's, and differ in lightness too. Each also has
# its own fill, so that none is told from another by colour alone.
CLOSE_SHARE = 0.5  # of the threshold


@dataclass(frozen=True)
class Visibility:
    key: str
    label: str
    colour: str  # sRGB
    fill: float  # the share of a footprint's width that is painted


UNSEEN = Visibility("unseen", "Under half the threshold", "#56b4e9", 0.0)
CLOSE = Visibility("close", "Near the threshold", "#f0e442", 0.5)
NOTICEABLE = Visibility("noticeable", "Noticeable", "#d55e00", 1.0)
UNJUDGED = Visibility("unjudged", "No threshold for its direction", "#999999", 0.0)
VISIBILITIES = {level.key: level for level in (NOTICEABLE, CLOSE, UNSEEN, UNJUDGED)}


def visibility_of(verdict: Verdict | None, direction: str, slip_per_step_mm: float) -> Visibility:
    if not verdict:
        return UNSEEN if direction == "none" else UNJUDGED
    if verdict.noticeable:
        return NOTICEABLE
    return CLOSE if slip_per_step_mm >= CLOSE_SHARE * verdict.threshold_mm else UNSEEN
