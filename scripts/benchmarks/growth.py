"""How fast a cleanup is beside version 0.1.0, and how it grows with the length of a capture."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

from common import DATA, long_capture, seconds, table

from footslip_addon.formats.load import load_capture
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.slip.clean.cleanup import clean
from footslip_addon.slip.clean.settings import CleanSettings

ROOT = Path(__file__).parents[2]
RELEASED = "07c0c7d"  # the commit of 0.1.0
FRAMES = 20_000
CLIPS = {
    "Walk, 120 fps": "cmu/02_01.bvh",
    "Walk, 30 fps": "accad/Male1_B3_Walk.bvh",
    "Stairs, 120 fps": "cmu_from_amc/14_22.bvh",
    "Turning walk, 120 fps": "cmu_from_amc/16_17.bvh",
    "Run, 120 fps": "cmu/02_03.bvh",
    "Hops, 120 fps": "cmu/49_03.bvh",
}
IMPORTS = """
from footslip_addon.formats.load import load_capture
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.slip.clean.cleanup import clean
from footslip_addon.slip.clean.settings import CleanSettings
from footslip_addon.slip.contacts.gait import detect_gait
"""
RELEASED_IMPORTS = """
from footslip_addon.feet.capture import ImportSettings, open_capture as load_capture
from footslip_addon.feet.clean_settings import CleanSettings
from footslip_addon.feet.cleanup import clean
from footslip_addon.feet.gait import read_gait as detect_gait
"""
MEASURE = """
import pathlib, sys, time, tracemalloc, numpy as np
gait = load_capture(pathlib.Path(sys.argv[1]), ImportSettings()).gait
there, times = np.arange(len(gait.clip)), []
clip = gait.clip[np.resize(np.concatenate([there, there[::-1]]), int(sys.argv[2]))]
for turn in range(4):
    if turn == 3:
        tracemalloc.start()
    start = time.process_time()
    clean(detect_gait(clip, gait.legs), CleanSettings())
    times.append(time.process_time() - start)
print(min(times[:3]), tracemalloc.get_traced_memory()[1] / 1e6)
"""


def detect_and_clean(root: Path, imports: str, name: str) -> list[float]:
    """The best CPU seconds and the peak megabytes, for the package that lies in `root`."""
    command = [sys.executable, "-c", imports + MEASURE, str(DATA.resolve() / name), str(FRAMES)]
    said = subprocess.check_output(command, cwd=root, env=os.environ | {"PYTHONPATH": str(root)})
    return list(map(float, said.split()))


def read_clean_write(path: Path) -> None:
    capture = load_capture(path, ImportSettings())
    capture.save(clean(capture.gait, CleanSettings()).clip, path.with_name("out.bvh"))


rates = []
with tempfile.TemporaryDirectory() as folder:
    packed = subprocess.check_output(["git", "archive", RELEASED, "footslip_addon"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder)
    for title, name in CLIPS.items():
        then = detect_and_clean(Path(folder), RELEASED_IMPORTS, name)[0]
        now, peak = detect_and_clean(ROOT, IMPORTS, name)
        rates.append((title, f"{round(FRAMES / now, -2):,.0f}", then / now, round(peak)))
header = ["Clip", "Frames a second", "Times as fast as 0.1.0", "Peak MB"]
print(table("Detect and clean", header, rates))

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
