"""Three levels of visibility, with the colours that every picture of them uses.

The colours are Okabe and Ito's, and differ in lightness too. Each level also has its own fill,
so that none is told from another by colour alone.
"""

from dataclasses import dataclass

from .thresholds import Verdict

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
