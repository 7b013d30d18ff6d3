"""Whether a worker's memory grows with the number of clips. Linux only."""

import os
import tempfile
import time
from pathlib import Path

from common import table

from footslip_addon.jobs.find_blender import rendering_version
from footslip_addon.study.plan.plan import Plan, make_plan, versions_with
from footslip_addon.study.run.batch import Batch
from footslip_addon.study.run.folder import SetFolder
from footslip_addon.study.spec.reader import read_study

MARKS = (20, 100, 199)


def planned(folder: Path, text: str) -> Plan:
    (folder / "study.toml").write_text(f"version = 2\n{text}")
    return make_plan(read_study(folder / "study.toml"), versions_with(rendering_version()))


def megabytes(process: int) -> float:
    """Resident, with all its descendants'."""
    own = int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
    stats = {
        file.parent.name: file.read_text()
        for file in Path("/proc").glob("[0-9]*/stat")
        if file.exists()
    }
    children = [
        int(n) for n, stat in stats.items() if stat.rpartition(")")[2].split()[1] == str(process)
    ]
    return own / 1e6 + sum(map(megabytes, children))


def memory(folder: Path, engine: str) -> tuple[object, ...]:
    render = f'render = {{ engine = "{engine}", size = "160x120", fps = 10, seconds = 0.2 }}'
    plan = planned(folder, f"{render}\ninject.front = {{ from = 1, to = 200, step = 1 }}")
    sizes: dict[int, float] = {}
    with Batch(plan, SetFolder(folder / engine), workers=1) as batch:
        while batch.running():
            done = len(list((folder / engine).glob("clips/*")))
            if done in MARKS and done not in sizes:
                sizes[done] = megabytes(os.getpid())
            time.sleep(0.02)
        assert not batch.failures, batch.failures
    return (
        engine.title(),
        *(round(size) for size in sizes.values()),
        sizes[MARKS[-1]] / sizes[MARKS[0]],
    )


with tempfile.TemporaryDirectory() as scratch:
    rows = [memory(Path(scratch), engine) for engine in ("cycles", "eevee", "workbench")]
    header = ["Engine", *(f"MB after {mark} clips" for mark in MARKS), "Last over first"]
    print(table("Memory over 200 clips", header, rows))
