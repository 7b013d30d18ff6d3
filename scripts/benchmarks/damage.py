"""The default cleanup on captures that were damaged as cameras, generators and suits do."""

import tempfile
from pathlib import Path

import numpy as np
from common import table

from footslip_addon.slip.measure.doubts import find_doubts
from tests.support.damage import HALVES, KINDS
from tests.support.samples import REAL_FILES, cleaned, opened, real, repaired, second_pass_mm

CASES = [(1, 30), (0.5, 30), (2, 30), (1, 20), (1, 60)]  # the damage's size, and frames a second
COLUMNS = {
    "Slip before, mm": ("slip before", np.mean),
    "Slip, mm": ("slip", np.mean),
    "Stances under 5 mm, %": ("held", np.mean),
    "Level, mm": ("level", np.mean),
    "Shake": ("shake", np.mean),
    "Knee snap": ("snap", np.mean),
    "Pose before, mm": ("pose before", np.mean),
    "Pose, mm": ("pose", np.mean),
    "Understated": ("understated", np.sum),
    "Second pass, mm": ("second pass", np.max),
}

for half, names in HALVES.items():
    rows = []
    for kind in KINDS:
        for size, fps in CASES:
            scores = [score for name in names if (score := repaired(name, kind, size, fps))]
            figures = (over([score[key] for score in scores]) for key, over in COLUMNS.values())
            rows.append(
                (kind.capitalize(), str(size), str(fps), *(each.item() for each in figures))
            )
    print(table(f"Damaged captures, {half}", ["Damage", "Size", "fps", *COLUMNS], rows), flush=True)

doubted, moves = 0, []
with tempfile.TemporaryDirectory() as folder:
    for capture in (opened(real(name)) for name in REAL_FILES):
        doubted += bool(find_doubts(capture.gait, capture.frame_numbers))
        capture.save(cleaned(capture.gait).clip, out := Path(folder, "out.bvh"))
        moves.append(second_pass_mm(out))
row = (str(len(moves)), str(doubted), max(moves))
print(table("Unedited files", ["Files", "With a doubt", "Second pass, mm"], [row]))
