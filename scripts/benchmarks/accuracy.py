"""Detection and injection, against labels from the unedited files."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import DATA, table

from footslip_addon.formats.load import load_capture
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.motion import rotations as rot
from footslip_addon.slip.contacts.foot import BALL
from footslip_addon.slip.contacts.gait import detect_gait
from footslip_addon.slip.inject import InjectSettings, inject
from tests.support.scoring import CMU_WALKS, LOCOMOTION, Scored, added_per_step, plate_errors

AMOUNTS = [("front", 21), ("front", -84), ("front", 196), ("side", 6), ("side", -18), ("side", 60)]
SPEEDS = (0, 0.25, 0.5, 0.7, 1, 1.2, 1.5, 1.75, 2)
PLAIN_THRESHOLD = 0.15  # m/s

found, plain, invented = defaultdict(list), defaultdict(list), defaultdict(int)
for name in LOCOMOTION:
    capture = load_capture(DATA / name, ImportSettings())
    labels = Scored(DATA / name, capture.first_frame)
    for speed in SPEEDS:
        gait = detect_gait(inject(capture.gait, InjectSettings(speed=speed)).clip, capture.legs)
        pace = rot.norm(np.gradient(gait.points[:, :, BALL], axis=0)) * gait.clip.fps
        found[speed].append(labels.found(gait.contacts.down.any(axis=2)))
        plain[speed] += labels.found(pace < PLAIN_THRESHOLD)
        invented[speed] += labels.invented(gait.stances)
rows = [
    (
        str(speed),
        100 * np.hstack(found[speed]).mean(),
        100 * min(np.mean(hits) for hits in found[speed] if hits),
        invented[speed],
        100 * np.mean(plain[speed]),
    )
    for speed in SPEEDS
]
header = ["Root speed", "Found, %", "Worst clip, %", "Invented steps"]
print(table("Planted frames found", [*header, f"Under {PLAIN_THRESHOLD} m/s, %"], rows))

errors = 1e3 * plate_errors(DATA, lambda path: load_capture(path, ImportSettings()).gait.stances)
events = zip(("Strike", "Lift-off"), np.abs(errors).mean(axis=0), errors.mean(axis=0), strict=True)
print(table("Against force plates", ["Event", "Mean error, ms", "Bias, ms"], events))

landed = defaultdict(list)
with tempfile.TemporaryDirectory() as folder:
    out = Path(folder, "out.bvh")
    for name in CMU_WALKS:
        capture = load_capture(DATA / name, ImportSettings())
        labels = Scored(DATA / name, capture.first_frame)
        for kind, mm in AMOUNTS:
            result = inject(capture.gait, InjectSettings(**{kind: mm}))
            capture.save(result.clip, out)
            outside = added_per_step(labels, out, capture.space.metres_per_unit)[kind]
            landed[f"--{kind} {mm}"].append([result.amounts[0].measured / mm, outside / mm])
header = ["Asked", "Worst error as reported, %", "Worst error measured independently, %"]
worst = [(f"`{k}`", *100 * np.abs(np.array(v) - 1).max(axis=0)) for k, v in landed.items()]
print(table("Injection", header, worst))
