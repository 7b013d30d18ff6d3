"""The three crowd systems: time to build from bakes, frame time and peak memory. Linux only."""

import json
import os
import subprocess
import tempfile
from itertools import product
from pathlib import Path

from common import table

SYSTEMS = ("high", "high-low", "high-impostor")
RUNS = list(product(("cycles", "eevee"), (100, 1000, 10_000)))


def measured(folder: Path, engine: str, count: int, system: str, frames: int) -> dict[str, float]:
    crowd = f"crowd = {{ count = {count}, system = '{system}' }}"
    (folder / "study.toml").write_text(
        f"version = 2\nmotion = 'hop'\n{crowd}\nrender.engine = '{engine}'"
    )
    blender = [os.environ["FOOTSLIP_BLENDER"], "-b", "--factory-startup", "--python-exit-code", "1"]
    script = Path(__file__).with_name("one_crowd.py")
    command = [*blender, "--python", script, "--", folder / "study.toml", str(frames)]
    subprocess.run(command, check=True, capture_output=True)
    return json.loads((folder / "result.json").read_text())


with tempfile.TemporaryDirectory() as scratch:
    for system in SYSTEMS[1:]:
        measured(Path(scratch), "cycles", 1, system, 0)  # which bakes
    rows = []
    for engine, count in RUNS:
        frames = 2 if (engine, count) == RUNS[-1] else 3
        found = {each: measured(Path(scratch), engine, count, each, frames) for each in SYSTEMS}
        for system, own in found.items():
            ratios = [own[name] / found["high"][name] for name in ("frame", "memory")]
            times = own["build"], own["frame"], ratios[0]
            rows.append(
                (engine.title(), f"{count:,}", system, *times, round(own["memory"]), ratios[1])
            )
header = ["Engine", "Count", "System", "Build, s", "Frame, s", "Ratio", "Peak MiB", "Ratio"]
print(table("Crowds", header, rows))
