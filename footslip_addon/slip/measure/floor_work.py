"""The slip of hands, knees and elbows. No threshold was measured on them, so none is judged."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...words import counted
from ..contacts.floor_work import GroundMesh, find_floor_work
from ..contacts.gait import Gait
from .steps import Step, measure_steps


@dataclass(frozen=True)
class Support:
    """One contact of a hand, a knee or an elbow."""

    part: str  # such as "left hand"
    start: int
    stop: int  # exclusive
    slip_mm: float

    def as_json(self, first_frame: int) -> dict[str, Any]:
        frames = {"start": first_frame + self.start, "end": first_frame + self.stop - 1}
        return {"part": self.part, **frames, "slip_mm": round(self.slip_mm, 2)}


@dataclass(frozen=True, eq=False)
class FloorReport:
    steps: list[Step] = field(default_factory=list)  # of the hands
    hands: list[Support] = field(default_factory=list)  # one for each of those
    knees_and_elbows: list[Support] = field(default_factory=list)

    @property
    def supports(self) -> list[Support]:
        return self.hands + self.knees_and_elbows

    def sentences(self) -> list[str]:
        return [f"{part[0].upper()}{part[1:]}." for part in self.summaries()]

    def summaries(self) -> list[str]:
        parts = []
        if slips := [each.slip_mm for each in self.hands]:
            figures = f"slip {np.mean(slips):.1f} mm on average and {max(slips):.1f} mm at worst"
            parts.append(f"{counted(len(slips), 'hand contact')}, {figures}")
        if names := sorted({each.part for each in self.knees_and_elbows}):
            parts.append(f"on the ground: {', '.join(names)}")
        return parts

    def as_json(self, first_frame: int) -> dict[str, Any]:
        return {
            "hands": [each.as_json(first_frame) for each in self.hands],
            "knees_and_elbows": [each.as_json(first_frame) for each in self.knees_and_elbows],
        }


def measure_floor_work(
    gait: Gait, floor: float = 0.0, mesh: GroundMesh | None = None
) -> FloorReport:
    work = find_floor_work(gait, floor, mesh)
    touches = [Support(x.name, x.start, x.stop, 1e3 * x.slip(gait.pose)) for x in work.touches]
    if not (hands := work.hands):
        return FloorReport(knees_and_elbows=touches)
    steps = measure_steps(hands)
    own = [
        Support(hands.legs[x.stance.foot].name, x.stance.start, x.stance.stop, x.slip_mm)
        for x in steps
    ]
    return FloorReport(steps, own, touches)
