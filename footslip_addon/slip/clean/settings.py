"""The options of a cleanup."""

from dataclasses import dataclass, field

import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from ...options import Settings, option
from ..contacts.gait import Gait
from .strength import Range, parse_ranges, strengths
from .terrain import Surface

NOTICEABLE_STRETCH = 2.7  # percent; Harrison et al. 2004, for viewers who expect it

# The budgets and timings that each method reads.
TUNING = {
    "balanced": ("max_slide", "max_hips", "max_stretch", "fade"),
    "kovar": ("max_slide", "fade", "root_smoothing", "stretch"),
    "lengthen": ("max_slide", "fade"),
    "root": (),
}


@dataclass(frozen=True)
class CleanSettings(Settings):
    method: str = option(
        "balanced",
        "Method",
        "What may change to keep the planted feet still",
        choices={
            "balanced": "Mend noise, root and floor, and share the rest among feet, hips and knees",
            "kovar": "Move the hips, bend the knees, and stretch the legs by what is left",
            "lengthen": "Aim each leg at its foot and change its length, leaving hips and knees",
            "root": "Keep the pose, and move the root to match the feet. Gives a cycle root motion",
        },
    )
    strength: float = option(
        1.0, "Strength", "How much of each slide is taken out", limits=(0, 1), slider=(0, 1)
    )
    ranges: str = option(
        "", "Ranges", "Strengths for one foot or some frames, as in left=0.5, right:120-180=0"
    )
    in_place: bool = option(
        False, "In Place", "Remove the root's travel. With the root method, nothing else changes"
    )
    ground: str = option(
        "auto",
        "Ground",
        "What the planted feet are set on",
        choices={
            "auto": "The floor at zero if the feet are near it. Stairs, slopes and ledges stay",
            "flat": "One level floor",
            "uneven": "Each step keeps its own height, even if it hovers or sinks",
        },
    )
    max_slide: float = option(
        0.6,
        "Max Slide",
        "A step that slides farther than this many leg lengths is left to slide. "
        "While the character stands, the limit is half of this",
        limits=(0.01, 10),
        unit="legs",
    )
    max_hips: float = option(
        0.12,
        "Max Hip Shift",
        "Balanced moves the hips at most this many leg lengths off their path. Then feet slide",
        limits=(0.005, 1),
        unit="legs",
    )
    max_stretch: float = option(
        0.0,
        "Max Stretch",
        f"How much the balanced method may stretch a leg. Viewers see {NOTICEABLE_STRETCH} percent",
        limits=(0, 20),
        slider=(0, NOTICEABLE_STRETCH),
        unit="percent",
    )
    fade: float = option(
        0.4,
        "Blend Out",
        "The longest that a correction takes to fade once the foot is in the air",
        limits=(0.02, 2),
        unit="s",
    )
    stretch: bool = option(
        True,
        "Stretch Legs",
        "Let Kovar's method stretch. Without it the knees do all the work, and may snap",
    )
    root_smoothing: float = option(
        0.05,
        "Root Smoothing",
        "Width of the filter on the hips' correction, in Kovar's method",
        limits=(0, 1),
        unit="s",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_ranges(self.ranges)
        if self.method == "lengthen" and not self.stretch:
            raise FootslipError("lengthen works by stretching the legs; use kovar without stretch")


@dataclass(frozen=True, eq=False)
class CleanInputs:
    """What a cleanup knows beyond the clip and its settings."""

    frames: Array | None = None  # the number by which the user knows each frame
    ranges: list[Range] = field(default_factory=list)  # these come before the settings' own
    surface: Surface | None = None
    floor: float = 0.0  # the height at which a level floor is meant to be
    all_on_floor: bool = False  # every stance is known to be on it; only for legs with soles
    keeps_path: bool = False  # its travel stands for a ground speed, and is to be taken out again

    def numbered(self, gait: Gait) -> Array:
        return np.arange(len(gait.clip)) if self.frames is None else self.frames

    def strengths(self, gait: Gait, settings: CleanSettings) -> Array:
        """(frames, feet), from 0 to 1."""
        ranges = [*self.ranges, *parse_ranges(settings.ranges)]
        return strengths(ranges, settings.strength, gait.legs, self.numbered(gait))

    def moves_to_floor(self, settings: CleanSettings) -> bool:
        return not self.surface and settings.ground != "uneven"
