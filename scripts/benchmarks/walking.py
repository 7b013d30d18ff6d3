"""The generated walk's curves, against those of captured walks."""

from common import table

from tests.support.gait_curves import held_out_errors, outside_range

CURVES = ["Knee, °", "Ankle height, mm", "Pelvis height, mm", "Sway, mm", "Rotation, °", "List, °"]
WALKS = [*(("natural", speed) for speed in (1.0, 1.1, 1.2, 1.3, 1.4, 1.5)), ("stiff", 1.2)]
SOURCES = {"`natural`": "natural", "`stiff`": "stiff", "Other people": None}


def row(label, figures):
    return [label, *(f"{each:.1f}" for each in figures.values())]


rows = [row(f"`{style}`, {speed} m/s", outside_range(speed, style)) for style, speed in WALKS]
print(table("The generated walk", ["Farthest outside the range", *CURVES], rows))
rows = [row(label, held_out_errors(style)) for label, style in SOURCES.items()]
print(table("Held-out walks", ["Distance from the held-out walks", *CURVES], rows))
