"""How much of the slide to take out, by foot and frame, so that a deliberate one survives."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from ..contacts.arms import HANDS
from ..contacts.legs import Legs

ALL_FEET = "all"

_RANGE = re.compile(
    r"(?P<foot>[^:=]*?)\s*(:?\s*(?P<first>-?\d+)\s*(-|–|\.\.)\s*(?P<last>-?\d+))?"
    r"\s*=\s*(?P<strength>\d*\.?\d+)"
)


@dataclass(frozen=True)
class Range:
    foot: str  # a leg's name, or ALL_FEET
    strength: float
    first: float = -np.inf  # frames as the user counts them; both are included
    last: float = np.inf


def parse_ranges(text: str) -> list[Range]:
    """'left=0.5, right:120-180=0, 300-340=0'"""
    ranges = []
    for part in filter(None, (part.strip() for part in re.split(r"[,;]", text))):
        if not (match := _RANGE.fullmatch(part)):
            raise FootslipError(f"{part!r} is not a range, such as left=0.5 or right:120-180=0")
        span = [float(frame) for frame in match.group("first", "last") if frame]
        if float(match["strength"]) > 1 or span != sorted(span):
            raise FootslipError(f"{part!r} needs a strength from 0 to 1, and its first frame first")
        ranges.append(Range(match["foot"] or ALL_FEET, float(match["strength"]), *span))
    return ranges


def strengths(ranges: Iterable[Range], usual: float, legs: Legs, frames: Array) -> Array:
    """(frames, feet). Where ranges overlap, the later one counts."""
    names, values = [leg.name for leg in legs], np.full((len(frames), len(legs)), usual)
    for each in ranges:
        foot = " ".join(each.foot.lower().split()) or ALL_FEET
        if foot not in (*names, ALL_FEET):
            if foot in HANDS or HANDS[0] in names:  # it is for the other pair of limbs
                continue
            raise FootslipError(
                f"there is no foot named {each.foot}; use {', '.join(names)} or all"
            )
        within = (frames > each.first - 0.5) & (frames < each.last + 0.5)
        if not within.any():
            span = f"{each.first:g} to {each.last:g}"
            raise FootslipError(f"frames {span} are not among {frames[0]:g} to {frames[-1]:g}")
        values[within, slice(None) if foot == ALL_FEET else names.index(foot)] = each.strength
    return values
