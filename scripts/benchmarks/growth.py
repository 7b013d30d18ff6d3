"""How fast a cleanup is, and how its time and memory grow with the length of a capture."""

import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from common import DATA, long_capture, seconds, table

from footslip_addon.formats.load import load_capture
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.motion.clip import Clip
from footslip_addon.slip.clean.cleanup import clean
from footslip_addon.slip.clean.settings import CleanSettings
from footslip_addon.slip.contacts.gait import detect_gait
from footslip_addon.slip.contacts.legs import Legs

FRAMES = 20_000
CLIPS = {
    "Walk, 120 fps": "cmu/02_01.bvh",
    "Walk, 30 fps": "accad/Male1_B3_Walk.bvh",
    "Stairs, 120 fps": "cmu_from_amc/14_22.bvh",
}


def detect_and_clean(clip: Clip, legs: Legs, method: str) -> None:
    clean(detect_gait(clip, legs), CleanSettings(method=method))


def read_clean_write(path: Path) -> None:
    capture = load_capture(path, ImportSettings())
    capture.save(clean(capture.gait, CleanSettings()).clip, path.with_name("out.bvh"))


rates = []
for title, name in CLIPS.items():
    gait = load_capture(DATA / name, ImportSettings()).gait
    there = np.arange(len(gait.clip))
    clip = gait.clip[np.resize(np.concatenate([there, there[::-1]]), FRAMES)]
    kovar, balanced = (
        min(seconds(partial(detect_and_clean, clip, gait.legs, method)) for _ in range(3))
        for method in ("kovar", "balanced")
    )
    rates.append((title, f"{round(FRAMES / balanced, -2):,.0f}", balanced / kovar))
print(table("Detect and clean", ["Clip", "Frames a second", "Time, against `kovar`"], rates))

costs = {}
with tempfile.TemporaryDirectory() as folder:
    for frames in (FRAMES, 10 * FRAMES):
        work = partial(read_clean_write, long_capture(Path(folder, "long.bvh"), frames))
        time = seconds(work)
        tracemalloc.start()
        work()
        costs[frames] = (time, tracemalloc.get_traced_memory()[1] / 1e9)
        tracemalloc.stop()
base = costs[FRAMES]
rows = [(f"{n:,}", t, t / base[0], gb, gb / base[1]) for n, (t, gb) in costs.items()]
print(table("Read, clean and write", ["Frames", "Seconds", "Ratio", "Peak GB", "Ratio"], rows))
