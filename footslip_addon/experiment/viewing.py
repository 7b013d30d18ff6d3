"""How a trial was viewed: in full screen or not, and at what visual angle."""

import math

from ..files import Json
from ..study.spec.values import is_number
from .schema import Rules

# What a calibration may give: CSS pixels in a millimetre, and millimetres from eye to screen.
# The player repeats one that is outside these.
PLAUSIBLE = {"pixels_per_mm": (1.5, 12.0), "distance_mm": (250.0, 1500.0)}
_ZOOM = 20  # times by which a browser's zoom can change, in a trial that has begun


def checked_viewing(playback: Json, rules: Rules) -> Json:
    """What a study's `fullscreen` and `calibrate` add to a checked playback's record."""
    found: Json = {}
    if rules.get("fullscreen"):
        found["fullscreen"] = int(playback.get("fullscreen") == 1)
    if rules.get("calibrate"):
        for key, (least, most) in PLAUSIBLE.items():
            slack = _ZOOM if key == "pixels_per_mm" else 1
            if (
                not is_number(playback.get(key))
                or not least / slack <= playback[key] <= most * slack
            ):
                raise ValueError("The display has not been calibrated.")
            found[key] = playback[key]
        half = playback["clip_width"] / found["pixels_per_mm"] / 2
        found["clip_degrees"] = round(2 * math.degrees(math.atan2(half, found["distance_mm"])), 2)
    return found
