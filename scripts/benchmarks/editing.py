"""The edits on real captures."""

from itertools import pairwise

import numpy as np
from common import table

from footslip_addon.motion import rotations as rot
from tests.support.edits import (
    S_CURVE,
    capture,
    edited,
    energy_above,
    filter_scores,
    scored_edit,
    scored_layer,
    spoiled,
)
from tests.support.scoring import CMU_WALKS
from tests.support.scoring import RUNS as ALL_RUNS

WALKS = [name for name in CMU_WALKS if not name.endswith(("26_01.bvh", "16_17.bvh"))]
RUNS = [name for name in ALL_RUNS if "daz" not in name]  # which has other joints
OTHERS = ["accad/Male1_B3_Walk.bvh", "gt_forceplate/FunctionalWalk.bvh", "cmu_daz/09_01.bvh"]
UNLIKE = [pair for other in OTHERS for pair in ((WALKS[0], other), (other, WALKS[3]))]
CASES = {
    "Join a walk to a run": ("join", [(walk, run) for walk in WALKS for run in RUNS], {}),
    "Blend two subjects' walks": ("blend", list(pairwise(WALKS)), {}),
    "Blend a walk into a run, by keys": (
        "blend",
        [(w, RUNS[0]) for w in WALKS],
        {"keys": "1=0, 2=1"},
    ),
    "Join two skeletons": ("join", UNLIKE, {}),
    "Blend two skeletons": ("blend", UNLIKE, {}),
    "Loop, three laps": ("loop", [(name,) for name in WALKS + ALL_RUNS], {"laps": 3}),
    "Follow an S-curve": ("follow", [(name,) for name in WALKS + ALL_RUNS], {"path": S_CURVE}),
}
NOISES = {"0.25°, 1 mm": (0.25, 1), "0.5°, 2 mm": (0.5, 2), "1°, 5 mm": (1, 5)}
FILTERS = {"Adaptive": {}, **{f"Low-pass, {hz} Hz": {"cutoff": hz} for hz in (4, 6, 10, 15)}}

rows = []
for title, (name, sources, options) in CASES.items():
    scores = [scored_edit(name, *files, **options) for files in sources]
    raw = np.mean([scored_edit(name, *files, clean=False, **options)["slip"] for files in sources])
    slip, labelled, *seams = (
        np.array([each[key] for each in scores])
        for key in ("slip", "labelled slip", "seam", "seam over 50 ms")
    )
    worst = [f"{np.median(seam):.2f}, {seam.max():.2f}" for seam in seams]
    over = int((np.max(seams, axis=0) > 1.5).sum())
    rows.append(
        (
            title,
            str(len(scores)),
            raw,
            slip.mean(),
            slip.max(),
            labelled[np.isfinite(labelled)].max(),
            *worst,
            str(over),
        )
    )
heads = ["Edit", "Cases", "Not cleaned, mm", "Slip, mm", "Worst case, mm", "Worst labelled, mm"]
print(table("Edits", [*heads, "Seam: median, worst", "Over 50 ms", "Cases over 1.5"], rows))

DANCE, rows = "cmu/143_35.bvh", []
BASES = [*WALKS[:4], *RUNS, OTHERS[0], "cmu/02_04.bvh", DANCE]
LAYERS = {f"Exaggerate by {k:g}": ("exaggerate", (), {"factor": k}) for k in (0.5, 1.5, 2)}
for title, (name, second, options) in (LAYERS | {"Add a dance": ("add", (DANCE,), {})}).items():
    raw, scores = (
        [scored_layer(name, base, *second, clean=clean, **options) for base in BASES]
        for clean in (False, True)
    )
    before, after = (np.array([np.mean(s["slip left"]) for s in each]) for each in (raw, scores))
    snap, sunk = (np.array([each[key] for each in scores]) for key in ("knee snap", "sunk"))
    snaps = f"{np.median(snap):.2f}, {snap.max():.2f}"
    rows.append((title, before.mean(), after.mean(), after.max(), snaps, sunk.max()))
heads = ["Edit", "Not cleaned, mm", "Slip, mm", "Worst case, mm", "Knee snap: median, worst"]
print(table("Exaggerate and add", [*heads, "Sunk at worst, mm"], rows))

jump, rows = capture("cmu/02_04.bvh").gait, []
for noise, sizes in NOISES.items():
    noisy = [jump.redetected(spoiled(jump.clip, seed, *sizes)) for seed in range(10)]
    for title, options in FILTERS.items() if noise == "0.5°, 2 mm" else [("Adaptive", {})]:
        found = [
            filter_scores(jump, n.clip, edited("smooth", n, clean=False, **options).clip)
            for n in noisy
        ]
        columns = 100 * np.array([list(each.values()) for each in found]).T
        rows.append((noise, title, *(f"{c.mean():.0f} ({c.min():.0f})" for c in columns)))
heads = ["Jitter", "Filter", "Position error gone, %", "Rotation error gone, %"]
print(table("Filters", [*heads, "Hips' peak kept, %", "Ankles' peak kept, %"], rows))

walk, rows = capture("cmu/16_15.bvh").gait, []
head, keys = walk.clip.skeleton.names.index("Head"), "1: Head yaw=40; 2.5: Head yaw=-20"
for cutoff in (0.5, 1, 2, 4):
    clip = edited("offset", walk, keys=keys, cutoff=cutoff).clip
    change = rot.to_rotvec(rot.between(walk.clip.rotations[:, head], clip.rotations[:, head]))
    missed = np.abs(np.degrees(rot.norm(change[[120, 300]])) - [40, 20]).max()
    above = (
        energy_above(c, cutoff / clip.fps) for c in (np.vstack([change, change[::-1]]), change)
    )
    rows.append((f"{cutoff:g}", f"{missed:.0e}", *(100 * share for share in above)))
print(
    table(
        "Displacement maps",
        ["Cutoff, Hz", "Keys missed by, °", "Energy above it, %", "Unmirrored, %"],
        rows,
    )
)
