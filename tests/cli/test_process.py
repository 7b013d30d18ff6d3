"""The command as a process of its own: what it imports, and streams that cannot be written."""

import os
import subprocess
import sys

import numpy as np
import pytest

from footslip_addon.cli.motion import generate

from ..support.published import smpl_walks
from ..support.samples import ROOT

MAIN = "import sys; from footslip_addon.cli.main import main; status = main()"
VARIABLES = {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": ""}


def python(code, *words, redirection="", **streams):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", sys.executable, "-c", code, *words]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run(command, env=os.environ | VARIABLES, text=True, **streams)


def imported(code, *words):
    done = python(f"{code}; import sys; print(*sys.modules, file=sys.stderr)", *words)
    assert done.returncode == 0, done.stderr
    return {name.removeprefix("footslip_addon.") for name in done.stderr.split()}


@pytest.mark.parametrize("words", [(MAIN, "--version"), (MAIN, "--help"), ("import footslip",)])
def test_asking_for_nothing_imports_no_numpy(words):
    assert imported(*words) & {"numpy", "dataclasses", "subprocess"} == set()


def test_inspecting_one_bvh_imports_only_what_that_needs(walk_file):
    names = imported(MAIN, "inspect", walk_file)
    unused = {"edit", "stimuli", "render", "study", "experiment", "analysis", "api", "cli.motion"}
    unused |= {"formats.gltf", "formats.fbx", "formats.arrays", "formats.blend", "jobs.parallel"}
    unused |= {"slip.clean.solver", "slip.clean.result", "cli.inspect_report"}
    unused |= {"subprocess", "socket", "logging", "statistics", "importlib.metadata"}
    assert "formats.bvh" in names and names & unused == set()


def test_a_note_comes_back_from_a_format_that_only_the_workers_imported(footslip):
    for name in "ab":
        np.save(f"{name}.npy", smpl_walks(1, 20)[0][:, [*range(22), 20, 21]])
    _, out, err = footslip(line := "inspect a.npy b.npy --jobs", "1")
    done = python(MAIN, *line.split(), "2")
    assert err and (done.stdout, done.stderr) == (out, err)


def test_numpy_is_loaded_with_one_thread(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    code = f"{MAIN}; import os; print('numpy' in sys.modules, len(os.listdir('/proc/self/task')))"
    assert python(code, "walk", "--help").stdout.endswith("True 1\n")


@pytest.mark.parametrize(
    ("redirection", "cause"), [(">/dev/full", "No space left on device"), (">&-", "it is closed")]
)
def test_a_standard_output_that_takes_nothing_is_reported(redirection, cause):
    for flag in ("--version", "--help"):
        done = python(f"{MAIN}; sys.exit(status)", flag, redirection=redirection)
        message = f"footslip: cannot write to standard output: {cause}\n"
        assert (done.returncode, done.stderr) == (2, message)


def test_a_reader_that_leaves_is_no_error_to_report():
    reader, writer = os.pipe()
    os.close(reader)
    done = python(f"{MAIN}; sys.exit(status)", "--help", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


def test_a_full_standard_output_ends_a_batch_with_one_message(footslip, walk_file, monkeypatch):
    walk_file.with_name("b.bvh").write_text(walk_file.read_text())
    with open("/dev/full", "w") as full, monkeypatch.context() as patch:  # noqa: PTH123
        patch.setattr(sys, "stdout", full)
        status, _, err = footslip("inspect walk.bvh b.bvh --jobs 2")
    assert (status, err.count("\n"), "standard output" in err) == (2, 1, True)


def test_the_work_goes_on_without_standard_error(footslip, monkeypatch):
    with open("/dev/full", "w") as full, monkeypatch.context() as patch:  # noqa: PTH123
        for stream in (full, None):
            patch.setattr(sys, "stderr", stream)
            status, out, _ = footslip("inspect missing.bvh walk.bvh")
            assert (status, out.startswith("walk.bvh: ")) == (2, True)


def test_running_out_of_memory_anywhere_is_reported(footslip, monkeypatch):
    monkeypatch.setattr(generate, "generate_walk", lambda _: bytes(2**62))
    status, _, err = footslip("walk -o a.bvh")
    assert (status, err.startswith("footslip: there is not enough memory")) == (2, True)
