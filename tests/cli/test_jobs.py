"""Many files at once: the same as one job, with progress, and with a worker that dies."""

import os
import pickle
import shutil
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from footslip_addon.cli import batch
from footslip_addon.jobs import parallel

from ..formats.gltf.files import Builder
from ..support.fbx_characters import mixamo
from ..support.published import smpl_walks
from ..support.samples import walk_text


@pytest.fixture
def takes(footslip):
    """A file of each kind that numpy reads, one of them with two clips, and a bad one."""
    footslip("walk -o takes/a.bvh --seconds 1.5 --fps 20")
    footslip("inject takes/a.bvh -o takes/sub/a.bvh --speed 1.2")
    Path("takes/bad.bvh").write_text("HIERARCHY\n")
    mixamo().save(Path("takes/c.fbx"))
    np.save("takes/d.npy", smpl_walks(1, 30)[0])
    built = Builder()
    built.body(built.node("Armature"))
    built.save(Path("hero.glb"))
    footslip("retarget takes/a.bvh takes/sub --to hero.glb -o takes/two.glb --no-clean")


def everything(footslip, line):
    printed = footslip(line)
    written = {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    shutil.rmtree("out")
    return printed, written


@pytest.mark.parametrize(
    ("line", "forks"),
    [
        ("clean takes -o out --json", False),
        ("inspect takes --report out/a.html --table out/a.csv --fail-above 1", True),
        ("retarget takes --to hero.glb -o out/a.glb --save-map out/a.toml --no-clean", True),
        ("convert takes/two.glb -o out/a.glb --up X", True),  # a note that its clips share
        pytest.param(
            "edit add takes/two.glb takes/a.bvh -o out", False, marks=pytest.mark.thorough
        ),
    ],
)
def test_two_jobs_print_and_write_what_one_does(line, forks, footslip, takes, monkeypatch):
    """Beside another thread, workers start as they do on Windows and macOS."""
    monkeypatch.setattr(threading, "active_count", lambda: 1 if forks else 2)
    answered, wait_for = [], parallel._Pool.wait_for

    def watched(pool, number):
        pickle.loads(pickle.dumps(pool._work))  # as a new Python needs it
        answered.append(wait_for(pool, number))
        return answered[-1]

    monkeypatch.setattr(parallel._Pool, "wait_for", watched)
    alone = everything(footslip, f"{line} --jobs 1")
    assert alone[1] and not answered
    assert everything(footslip, f"{line} --jobs 2") == alone
    assert answered and all(answered)


@pytest.fixture
def three(footslip):
    Path("in").mkdir()
    for name in "abc":
        Path(f"in/{name}.bvh").write_text(walk_text())


@pytest.mark.parametrize(("jobs", "cause"), [(2, "was killed"), (1, "not enough memory")])
def test_a_lack_of_memory_costs_only_its_file(jobs, cause, footslip, three, monkeypatch):
    own, attempt = os.getpid(), batch._attempt_clip

    def greedy(captures, work, index):
        if captures.file.path.stem != "b":
            return attempt(captures, work, index)
        if os.getpid() != own:
            os.kill(os.getpid(), signal.SIGKILL)
        return attempt(captures, lambda _: np.empty(2**58), index)

    monkeypatch.setattr(threading, "active_count", lambda: 1)
    monkeypatch.setattr(batch, "_attempt_clip", greedy)
    status, _, err = footslip(f"convert in -o out --format bvh --jobs {jobs}")
    assert status == 2 and err.startswith(f"footslip: {Path('in/b.bvh')}: ") and cause in err
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.bvh", "c.bvh"]


def test_a_terminal_shows_progress_which_leaves_no_trace(footslip, three, monkeypatch):
    Path("in/b.bvh").write_text("HIERARCHY\n")
    _, out, plain = footslip("convert in -o out --format bvh")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    _, again, shown = footslip("convert in -o out --format bvh --force")
    assert again == out and "File 2 of 3" in shown and "File" not in plain

    def on_screen(line):
        screen = ""
        for part in line.split("\r"):
            screen = part + screen[len(part) :]
        return screen.rstrip()

    assert "\n".join(map(on_screen, shown.split("\n"))) == plain
