"""Each edit against a cleanup within one process, and reading and writing BVH. All in CPU time."""

import io
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import long_capture, table

from footslip_addon.edit.catalogue import EDITS
from footslip_addon.edit.result import EditInput
from footslip_addon.formats.bvh.convert import to_bvh, to_motion
from footslip_addon.formats.bvh.file import write_bvh
from footslip_addon.formats.bvh.reader import read_bvh
from footslip_addon.formats.capture import Capture
from footslip_addon.formats.cleaning import clean_capture
from footslip_addon.formats.load import load_capture
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.formats.space import Space
from footslip_addon.motion import rotations as rot
from footslip_addon.slip.clean.settings import CleanSettings

SHORT, LONG, LONGEST, RUNS = 340, 10_000, 200_000, 3
CASES: list[tuple[str, dict[str, Any]]] = [
    ("retime", {"fps": 30}),
    ("retime", {"speed": 1.3}),
    ("warp", {"keys": "1=1.2"}),
    ("smooth", {}),
    ("smooth", {"cutoff": 6}),
    ("exaggerate", {"factor": 1.5}),
    ("offset", {"keys": "1: Hips up=-0.05"}),
    ("loop", {}),
    ("follow", {"path": "0,0; 2,0.5; 3.5,0"}),
    ("repose", {"rest": "a"}),
    ("blend", {}),
    ("join", {}),
    ("add", {}),
]


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def edit(name: str, options: dict[str, Any], clips: list[Capture]) -> None:
    given = EditInput([c.gait for c in clips], [c.label for c in clips], clips[0].frame_numbers)
    EDITS[name].run(given, EDITS[name].settings(**options))


def ratios(path: Path) -> list[float]:
    """Each run detects its contacts afresh, and follows a cleanup so that both meet one load."""

    def load() -> Capture:
        return load_capture(path, ImportSettings())

    found = []
    for name, options in CASES:
        runs = [
            (
                seconds(partial(clean_capture, load(), CleanSettings())),
                seconds(
                    partial(edit, name, options, [load() for _ in range(EDITS[name].clips[0])])
                ),
            )
            for _ in range(RUNS)
        ]
        cleaning, editing = np.min(runs, axis=0)
        found.append(float(editing / cleaning))
    return found


def reading_and_writing(path: Path, frames: int) -> tuple[object, ...]:
    """Every joint is turned, so that all its angles are found again."""
    runs, out = RUNS if frames < LONGEST else 1, path.with_stem("out")
    reading = min(seconds(lambda: to_motion(read_bvh(path))) for _ in range(runs))
    tracemalloc.start()
    clip = to_motion(file := read_bvh(path)).clip
    for turns in clip.rotations.swapaxes(0, 1):
        turns[:] = rot.multiply(turns, rot.about_axis(rot.UP, 0.01))
    write_bvh(to_bvh(clip, file, Space()), out)
    peak = tracemalloc.get_traced_memory()[1] / 1e9
    tracemalloc.stop()
    writing = min(seconds(lambda: write_bvh(to_bvh(clip, file, Space()), out)) for _ in range(runs))
    saving = seconds(lambda: np.savetxt(io.BytesIO(), file.values[:LONG], fmt="%.6f"))
    loading = seconds(lambda: np.loadtxt(path, skiprows=187, max_rows=LONG))
    share = min(LONG / frames, 1)
    rates = (f"{round(frames / each, -3):,.0f}" for each in (reading, writing))
    return f"{frames:,}", *rates, reading * share / loading, writing * share / saving, peak


with tempfile.TemporaryDirectory() as folder:
    paths = {n: long_capture(Path(folder, f"{n}.bvh"), n) for n in (SHORT, LONG, LONGEST)}
    titles = [" ".join([name, *(f"--{key}" for key in options)]) for name, options in CASES]
    rows = zip((f"`{t}`" for t in titles), ratios(paths[SHORT]), ratios(paths[LONG]), strict=True)
    header = ["Against `clean`", f"{SHORT} frames", f"{LONG:,} frames"]
    print(table("Speed of edits", header, rows), flush=True)
    header = ["Frames", "Read a second", "Written a second", "Against `loadtxt`"]
    header += ["Against `savetxt`", "Peak GB"]
    print(table("BVH", header, [reading_and_writing(path, n) for n, path in paths.items()]))
