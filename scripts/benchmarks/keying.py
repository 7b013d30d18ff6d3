"""How the fitting of sparse keys grows with a clip's length, and how soon a slider answers."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bpy
import numpy as np

# The rig is that of the tests, whose helpers import pytest and the installed extension.
sys.path += [str(Path(__file__).parent), str(Path(__file__).parents[2]), sys.argv[-2]]
sys.modules["footslip_addon"] = sys.modules[installed := "bl_ext.user_default.footslip"]
for name in [name for name in sys.modules if name.startswith(f"{installed}.")]:
    sys.modules[name.replace(installed, "footslip_addon")] = sys.modules[name]

from common import table  # noqa: E402

from footslip_addon.scene import compat, keys  # noqa: E402
from footslip_addon.ui.slip import preview  # noqa: E402
from tests.support.rigs import rigify_walk  # noqa: E402

RUNS = 3
ops = bpy.ops.footslip


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def cleanup(frames: int) -> tuple[float, int]:
    """Of the sample walk with a Bézier key on every fourth frame: the time, and the keys added."""
    bpy.ops.wm.read_homefile(use_empty=True)
    ops.load_sample(fps=30, seconds=frames / 30)
    ops.inject(speed=1.15)
    obj = bpy.context.object
    for curve in compat.fcurves(obj):
        points = keys.key_points(curve)[::4]
        curve.keyframe_points.clear()
        curve.keyframe_points.add(len(points))
        curve.keyframe_points.foreach_set("co", points.ravel())
        curve.update()
    before = sum(len(curve.keyframe_points) for curve in compat.fcurves(obj))
    taken = cpu_seconds(ops.clean)
    return taken, sum(len(curve.keyframe_points) for curve in compat.fcurves(obj)) - before


def move(slider: str, value: float) -> None:
    setattr(bpy.context.scene.footslip.inject, slider, value)


def answer(fk: bool, before: Callable[[], object], work: Callable[[], object]) -> float:
    rigify_walk(fk)
    bpy.context.view_layer.update()
    before()
    return cpu_seconds(work)


fits = {frames: cleanup(frames) for frames in (225, 900, 3600)}
rows = [(n, added, taken, taken / n / (fits[225][0] / 225)) for n, (taken, added) in fits.items()]
text = table("Sparse keys", ["Frames", "Keys added", "CPU seconds", "Time a frame, relative"], rows)

side, pop = partial(move, "side", 10), partial(move, "pop", 10)
CASES = {
    "Analyze, for comparison": (list, ops.analyze),
    "Reading ahead": (list, preview.read_ahead),
    "First move, once read ahead": (preview.read_ahead, side),
    "First move of Pop, once read ahead": (preview.read_ahead, pop),
    "First move after Analyze, in a script": (ops.analyze, side),
    "First move of Pop after Analyze, in a script": (ops.analyze, pop),
    "First move with no reading": (list, side),
    "Later moves": (pop, partial(move, "pop", 20)),
}
times = np.array(
    [
        [min(answer(fk, *case) for _ in range(RUNS)) for fk in (False, True)]
        for case in CASES.values()
    ]
)
heads = ["Work", "Legs in IK, CPU seconds", "In FK", "In IK, as a share of Analyze"]
answers = [(title, *own, own[0] / times[0, 0]) for title, own in zip(CASES, times, strict=True)]
text += "\n" + table(f"Previews in Blender {bpy.app.version_string}", heads, answers)
(Path(sys.argv[-1]) / "tables.md").write_text(text, encoding="utf-8")
