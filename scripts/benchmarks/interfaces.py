"""Each motion feature by the command and the API, on a short clip, a long one and a folder.

Commands are timed from their start to their exit, with their bytecode cached as pip leaves it.
All times are of the processor, but for the elapsed ratio of a folder, which needs a quiet machine.
"""

import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
from common import DATA, long_capture, table

import footslip
from footslip_addon.jobs.machine import cores
from tests.support.published import smpl_walks

SHORT, LONG, CLIPS = 170, 10_000, 300
CHARACTER, GAME = DATA.parent / "characters/man.glb", DATA.parent / "characters/knight.glb"
EDITS = {
    "retime": "--fps 30",
    "warp": "--keys 0.5=0.6",
    "smooth": "",
    "exaggerate": "--factor 1.5",
    "offset": "--keys '0.5: Hips up=-0.1'",
    "blend": "{0}",
    "join": "{0}",
    "add": "{0}",
    "loop": "",
    "follow": "--path '0,0; {half},{aside}; {metres},0' --speed 1.2",
    "repose": "--rest a",
}
COMMANDS = {
    "clean": "clean {} -o out.bvh",
    "inspect": "inspect {}",
    "convert": "convert {} -o out.glb",
    "retarget": f"retarget {{}} --to {shlex.quote(str(CHARACTER))} -o out.glb",
    "inject": "inject {} --speed 1.2 -o out.bvh",
    **{f"edit {name}": f"edit {name} {{0}} {more} -o out.bvh" for name, more in EDITS.items()},
}
API: dict[str, Callable[[footslip.Motion], object]] = {
    "clean": lambda motion: footslip.clean(motion).motion.save("out.bvh", force=True),
    "inspect": footslip.inspect,
    "convert": lambda motion: motion.save("out.glb", force=True),
    "retarget": lambda motion: footslip.retarget(motion, footslip.load(CHARACTER, 0)).motion.save(
        "out.glb", force=True
    ),
}


def processor_seconds(work: Callable[[], object]) -> float:
    """With those of the processes that it starts."""

    def clock() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = clock()
    work()
    return clock() - start


def python(*words: str) -> float:
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": "bytecode"}
    run = partial(subprocess.run, env=variables, check=True, capture_output=True)
    return processor_seconds(partial(run, [sys.executable, *words]))


def command(line: str) -> float:
    return python("-m", "footslip_addon.cli", *shlex.split(line), "--force")


def starting() -> str:
    """In turns, so that all meet the same load."""
    program = ("-c", "import sys; from footslip_addon.cli.main import main; sys.exit(main())")
    runs = {
        'python -c "import numpy"': ("-c", "import numpy"),
        'python -c "import footslip"': ("-c", "import footslip"),
        "footslip --version": (*program, "--version"),
        "footslip --help": (*program, "--help"),
        "footslip inspect short.bvh": (*program, "inspect", "short.bvh"),
    }
    best = np.min([[python(*words) for words in runs.values()] for _ in range(7)], axis=0).tolist()
    rows = [(f"`{line}`", round(1e3 * t), t / best[0]) for line, t in zip(runs, best, strict=True)]
    return table("Starting", ["Command", "CPU ms", "Ratio"], rows)


def through_api(name: str, file: str) -> float:
    return processor_seconds(lambda: API[name](footslip.load(file)))


def features() -> str:
    times: dict[str, list[float | None]] = {name: [] for name in COMMANDS}
    for name, line in COMMANDS.items():
        for file, frames, runs in (("short.bvh", SHORT, 3), ("long.bvh", LONG, 1)):
            metres = frames / 100  # so that `follow` gives as many frames as it takes
            path = {"metres": metres, "half": metres / 2, "aside": metres / 20}
            times[name].append(min(command(line.format(file, **path)) for _ in range(runs)))
            best = min(through_api(name, file) for _ in range(runs)) if name in API else None
            times[name].append(best)
    rows = [("`clean`, in CPU seconds", *times["clean"])]
    for name, own in list(times.items())[1:]:
        pairs = zip(own, times["clean"], strict=True)
        rows.append((f"`{name}`", *(t / base if t and base else "" for t, base in pairs)))
    columns = (f"{way}, {frames:,}" for frames in (SHORT, LONG) for way in ("Command", "API"))
    return table("Each feature", ["Against `clean`", *columns], rows)


def timed(line: str) -> tuple[float, float]:
    """The processor's seconds, and the clock's."""
    start = time.perf_counter()
    return command(line), time.perf_counter() - start


def folders() -> str:
    """A folder's time against that of one capture of as many frames."""
    whole = long_capture(Path("whole.bvh"), CLIPS * SHORT)
    Path("clips").mkdir()
    Path("arrays").mkdir()
    for number, joints in enumerate(np.resize(smpl_walks(40, 196), (CLIPS, 196, 22, 3))):
        long_capture(Path(f"clips/{number}.bvh"), SHORT, start=number)
        np.save(f"arrays/{number}.npy", joints)
    lines = {
        "`clean`": ("clean clips -o out", f"clean {whole} -o out.bvh"),
        "`inspect`": ("inspect clips", f"inspect {whole}"),
        "`convert`": ("convert clips -o out --format glb", f"convert {whole} -o out.glb"),
        "`inspect --summary`, .npy": ("inspect arrays --summary", ""),
        "`clean`, the knight's 76 clips": (f"clean {shlex.quote(str(GAME))} -o out.glb", ""),
    }
    rows = []
    for name, (many, one) in lines.items():
        shared, elapsed = timed(many)
        long, long_elapsed = timed(one) if one else (0, 0)
        against = [long, shared / long, elapsed / long_elapsed] if one else [""] * 3
        rows.append((name, shared, shared / elapsed, *against))
    header = ["Work", "CPU s", f"Cores kept busy, of {cores()}", "One long capture, CPU s"]
    return table("Many clips", [*header, "Ratio of CPU", "Ratio of elapsed time"], rows)


with tempfile.TemporaryDirectory() as folder, chdir(folder):
    long_capture(Path("short.bvh"), SHORT)
    long_capture(Path("long.bvh"), LONG)
    for part in (starting, folders, features):
        print(part(), flush=True)
