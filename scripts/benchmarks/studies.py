"""The processor time to plan, simulate, analyse and export small and large studies. Not Windows."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from common import table

from footslip_addon.motion.clip import Pose
from footslip_addon.motion.generate.walk import WalkSettings, generate_walk
from tests.support.comparisons import comparison_set
from tests.support.experiments import preset, unrendered_set
from tests.support.studies import planned

FEW, MANY = 12, 200  # participants, of about 300 trials each


def processor_seconds(work: Callable[[], object]) -> float:
    """With those of any other processes that it starts."""
    before = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - before


def levels(folder: Path, count: int) -> tuple[object, ...]:
    """Every clip has a motion of its own."""
    text = "\n".join(
        f"inject.{x} = {{ from = 1, to = {count}, step = 1 }}" for x in ("front", "side")
    )
    taken = processor_seconds(lambda: planned(folder, text))
    return "Levels of slip", f"{count**2:,}", taken, 1e3 * taken / count**2


def arrays(folder: Path, prompts: int) -> tuple[object, ...]:
    clip = generate_walk(WalkSettings(seconds=9.8, fps=20))
    about = {"joint_names": clip.skeleton.names, "parents": clip.skeleton.parents, "fps": 20}
    for k, method in enumerate("abc"):
        (folder / method).mkdir(exist_ok=True)
        for prompt in range(prompts):
            joints = (1 + 0.001 * prompt + 0.01 * k) * Pose(clip).positions()
            np.savez(folder / method / f"{prompt}.npz", joints=joints, **about)
    taken = processor_seconds(lambda: planned(folder, 'compare.methods = ["a", "b", "c"]'))
    return "A comparison of arrays", 3 * prompts, taken, 1e3 * taken / (3 * prompts)


def commands(name: str, folder: Path) -> list[tuple[object, ...]]:
    def run(command: str, *flags: str) -> float:
        line = [sys.executable, "-m", "footslip_addon.cli", "study", command, str(folder), *flags]
        return processor_seconds(lambda: subprocess.run(line, check=True, capture_output=True))

    few, many = (
        {
            "simulate": run("simulate", "--participants", str(people)),
            "analyze": run("analyze", "--simulated"),
            "export": run("export", "--simulated"),
        }
        for people in (FEW, MANY)
    )
    return [(name, f"`{x}`", few[x], many[x], many[x] / few[x]) for x in few]


with tempfile.TemporaryDirectory() as scratch:
    home = Path(scratch)
    rows = [levels(home, count) for count in (3, 10, 100)]
    rows += [arrays(home, prompts) for prompts in (10, 100)]
    print(table("Planning", ["Study", "Clips", "Seconds", "ms a clip"], rows), flush=True)
    for name in ("levels", "pairs"):
        (home / name).mkdir()
    thresholds = unrendered_set(home / "levels", preset("quick", ("repeats = 8", "repeats = 43")))
    rows = commands("One threshold", thresholds)
    rows += commands("A comparison", comparison_set(home / "pairs", 3, 100, trials=300))
    header = ["Study", "Command", f"{FEW} participants", str(MANY), "Ratio"]
    print(table("Simulating, analysing and exporting", header, rows))
