"""The report's two pictures of a stretch of a clip: the contact timeline and the floor plan."""

import math
from dataclasses import dataclass

import numpy as np

from ...markup import Html, join, tag
from ...motion import rotations as rot
from ...motion.rotations import Array
from ...slip.contacts.foot import BALL, HEEL
from ...slip.contacts.gait import Gait
from ...slip.measure.report import JudgedStep
from ...slip.measure.thresholds import VISIBILITIES

SHORTEST_FOOT = 0.15  # leg lengths from heel to ball, as drawn
MARGIN = 0.35  # leg lengths around the plan
ASPECTS = (2.2, 6.0)  # of the plan, width to height
HIP_RATE = 10  # points a second
TRAIL_POINTS = 12

# The heel is at 0 and the ball at 1.
_SOLE = "M0-.15L.95-.25C1.5-.28 1.5.28.95.25L0 .15C-.22.13-.22-.13 0-.15Z"
SOLE = tag("g", (tag("path", d=_SOLE, class_=c) for c in ("edge", "rim", "paint")), id="sole")


@dataclass(frozen=True)
class Mark:
    """A step as the page shows it."""

    judged: JudgedStep
    number: int  # from 1, in order of landing
    frames: str  # as the file's rows count
    ranks: list[int]  # its place in LEVELS, in each context

    @property
    def title(self) -> str:
        slip = self.judged.step.slip_mm
        return f"Step {self.number}, {self.judged.foot}, frames {self.frames}: {slip:.1f} mm"

    @property
    def attributes(self) -> dict[str, object]:
        return {"data_step": self.number, **level_attributes(self.ranks)}


def mark(judged: JudgedStep, number: int, first_frame: int) -> Mark:
    stance = judged.step.stance
    frames = f"{first_frame + stance.start}–{first_frame + stance.off - 1}"
    ranks = [list(VISIBILITIES).index(judged.level(context).key) for context in judged.verdicts]
    return Mark(judged, number, frames, ranks)


def level_attributes(ranks: list[int]) -> dict[str, object]:
    """The level in the first context, and those that the script swaps in for the others."""
    return {"data_level": list(VISIBILITIES)[ranks[0]], "data_ranks": "".join(map(str, ranks))}


def timeline(gait: Gait, marks: list[Mark], span: range, first_frame: int) -> Html:
    def share(frames: int) -> str:
        return f"{100 * frames / len(span):.2f}%"

    def bar(mark: Mark) -> Html:
        stance = mark.judged.step.stance
        start, off = max(stance.start, span.start), min(stance.off, span.stop)
        place = f"left:{share(start - span.start)};width:{share(off - start)}"
        return tag("i", class_="bar", style=place, title=mark.title, **mark.attributes)

    rows = (
        [
            tag("span", leg.name),
            tag("div", (bar(m) for m in marks if m.judged.step.stance.foot == foot), class_="lane"),
        ]
        for foot, leg in enumerate(gait.legs)
    )
    start, gap = first_frame + span.start, max(int(_round_below(len(span) / 4)), 1)
    ticks = (
        tag("span", str(frame), style=f"left:{share(frame - start)}")
        for frame in range(-(-start // gap) * gap, start + math.ceil(0.96 * len(span)), gap)
    )
    axis = [tag("span", "frame", class_="quiet"), tag("div", ticks, class_="axis")]
    label = "Contact timeline. The table lists the same steps"
    return tag("div", rows, axis, class_="timeline", role="img", aria_label=label)


def floor_plan(gait: Gait, marks: list[Mark], span: range) -> Html:
    """Seen from above, in millimetres, and turned so that its longest way runs to the right."""
    count = min(math.ceil(len(span) / gait.clip.fps * HIP_RATE) + 1, len(span))
    frames = np.linspace(span.start, span.stop - 1, count).round().astype(int)
    hips = np.mean([gait.pose.position(leg.hip)[frames, :2] for leg in gait.legs], axis=0)
    feet = [_foot(gait, mark) for mark in marks]
    centre, axes = hips.mean(axis=0), _axes(hips, np.vstack([hips, *feet]))
    hips, *feet = (1e3 * (points - centre) @ axes for points in (hips, *feet))

    everything = np.vstack([hips, *feet])
    low, high = everything.min(axis=0), everything.max(axis=0)
    width, height = high - low + 2e3 * MARGIN * gait.leg_length
    width = max(width, height * ASPECTS[0])
    size = np.array([width, max(height, width / ASPECTS[1])])
    drawing = tag(
        "svg",
        tag("polyline", points=_numbers(hips), class_="hips"),
        tag("polyline", points=_numbers(hips[[0, 0]]), class_="start"),
        (_footprint(mark, *foot[:2]) for mark, foot in zip(marks, feet, strict=True)),
        (tag("polyline", points=_numbers(foot[2:]), class_="trail") for foot in feet),
        viewBox=_numbers(np.array([(low + high - size) / 2, size])),
        role="img",
        aria_label="Floor plan of the footprints. The table lists the same steps",
    )
    length = _round_below(width / 5)
    words = f"{length / 1e3:g} m" if length >= 1e3 else f"{length:g} mm"
    scale = tag("div", words, class_="scale", style=f"width:{100 * length / width:.2f}%")
    return tag("div", join(drawing, scale), class_="plan")


def _foot(gait: Gait, mark: Mark) -> Array:
    """(points, 2): the heel, the ball, and then the slide's trail from the ball."""
    step = mark.judged.step
    ball, reach = step.footprint[BALL], rot.horizontal(step.footprint[BALL] - step.footprint[HEEL])
    least = SHORTEST_FOOT * gait.leg_length
    if rot.norm(reach) < least:
        pointing = rot.norm(reach) > least / 10
        reach = least * (rot.unit(reach) if pointing else gait.heading[step.stance.start])
    spread = np.linspace(0, len(step.slide) - 1, TRAIL_POINTS).round().astype(int)
    kept = np.union1d(spread, [rot.norm(step.slide).argmax()])
    return np.vstack([ball - reach, ball, ball + step.slide[kept]])[:, :2]


def _axes(hips: Array, points: Array) -> Array:
    """The page's right and down as columns. Down is clockwise from right, so none is mirrored."""
    spread = points - points.mean(axis=0)
    right = np.linalg.eigh(spread.T @ spread)[1][:, -1]
    x, y = right if (hips[-1] - hips[0]) @ right >= 0 else -right
    return np.array([[x, y], [y, -x]])


def _footprint(mark: Mark, heel: Array, ball: Array) -> Html:
    x, y = ball - heel
    place = f"matrix({_numbers(np.array([[x, y], [-y, x], heel]))})"
    return tag("use", tag("title", mark.title), href="#sole", transform=place, **mark.attributes)


def _numbers(values: Array) -> str:
    return " ".join(str(round(value)) for value in values.ravel().tolist())


def _round_below(value: float) -> float:
    """The greatest 1, 2 or 5 times a power of ten that is at most `value`."""
    power = 10.0 ** math.floor(math.log10(value))
    return max((n for n in (2, 5) if n * power <= value), default=1) * power
