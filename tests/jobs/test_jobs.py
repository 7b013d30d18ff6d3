"""The process runner, with real child processes. Plain Python stands in for Blender's program."""

import ast
import errno
import math
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from footslip_addon.cli.console import ProgressLine
from footslip_addon.errors import FootslipError
from footslip_addon.jobs import activity, process, watchdog
from footslip_addon.jobs.job import BlenderJob, CommandJob, Job
from footslip_addon.jobs.process import WORKER_MODULES, Request, Worker, latest_phase

from ..support.samples import ROOT

SAMPLE = [sys.executable, "-m", "tests.jobs.sample_worker"]
ENDLESS = {"steps": 10_000, "pause": 0.01}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@pytest.fixture(autouse=True)
def sample_worker(monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(process, "module_command", lambda _, *arguments: [*SAMPLE, *arguments])


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


@pytest.mark.parametrize("module", sorted(set(WORKER_MODULES.values())))
def test_each_named_worker_module_has_a_main_that_serves_requests(module):
    source = (ROOT / "footslip_addon" / f"{module.replace('.', '/')}.py").read_text("utf-8")
    (main,) = (node for node in ast.parse(source).body if getattr(node, "name", "") == "main")
    assert "serve(arguments" in ast.unparse(main)


def test_one_place_starts_footslips_own_children():
    files = (ROOT / "footslip_addon").rglob("*.py")
    assert [file.name for file in files if "Popen(" in file.read_text("utf-8")] == ["process.py"]


@pytest.mark.parametrize(("phase", "text"), [("Frame", "Frame 4 of 4"), ("Baking", "Baking: 100%")])
def test_the_first_worker_gives_the_result_and_nothing_is_left(phase, text, tmp_path):
    shown = []
    with BlenderJob(tmp_path / "not/yet/there") as job:
        job.start(Request("clip", {"steps": 4, "phase": phase}), workers=2)
        job.wait(shown.append)
        assert (job.finish(), job.notes, str(shown[-1])) == ("worker 0", ["a note"], text)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"refuse": "it has no legs"}, r"^walk\.bvh: it has no legs$"),
        ({"errno": errno.ENOSPC}, os.strerror(errno.ENOSPC)),
        ({"exit": 3, "print": "Error: no memory\nBye"}, "with status 3: Error: no memory$"),
        ({"exit": 3, "print": "Couldn't open libEGL.so.1"}, "no OpenGL driver; use the engine cyc"),
        ({"exit": 0}, "Blender stopped"),
    ],
)
def test_a_failure_comes_back_as_a_message(options, cause, tmp_path):
    with BlenderJob(tmp_path) as job:
        job.start(Request("clip", options, file="walk.bvh"))
        job.wait()
        with pytest.raises(FootslipError, match=cause):
            job.finish()


@pytest.mark.parametrize("verbose", [False, True])
def test_only_verbose_shows_what_a_worker_prints(verbose, tmp_path, capfd):
    with BlenderJob(tmp_path) as job:
        job.start(Request("clip", {"print": "chatter"}), verbose)
        job.wait()
    out, errors = capfd.readouterr()
    assert (out, "chatter" in errors) == ("", verbose)


def test_closing_a_job_stops_it(tmp_path):
    with BlenderJob(tmp_path) as job:
        job.start(Request("clip", ENDLESS))
        wait_for(lambda: job.progress().seconds_left)
    assert not job.running()
    assert not list(tmp_path.iterdir())


def test_a_worker_takes_one_request_after_another_and_exits_when_stopped_idle(tmp_path):
    worker = Worker("study", tmp_path, 0, verbose=False)
    try:
        worker.send(Request("study", {"steps": 3, "print": "first"}))
        pid = wait_for(worker.result)["pid"]
        worker.send(Request("study", {"refuse": "no"}))
        assert wait_for(worker.result) == {"error": "no"}
        worker.send(Request("study", {"steps": 2, "print": "last"}))
        assert wait_for(worker.result)["pid"] == pid
        assert (len(latest_phase(tmp_path)[1]), worker.log_lines()) == (2, ["last"])
    finally:
        worker.stop()
    assert worker.status() == 0


@posix_only
@pytest.mark.parametrize("options", [ENDLESS, {"steps": 1}], ids=["busy", "idle"])
def test_a_worker_quits_when_its_parent_is_killed(options, tmp_path):
    code = f"""if True:
        import pathlib, time
        from footslip_addon.jobs import process
        process.module_command = lambda _, *arguments: [*{SAMPLE}, *arguments]
        worker = process.Worker("clip", pathlib.Path({str(tmp_path)!r}), 0, verbose=True)
        worker.send(process.Request("clip", {options}))
        time.sleep(100)"""
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as parent:
        try:
            wait_for(lambda: latest_phase(tmp_path)[1])
        finally:
            parent.send_signal(signal.SIGKILL)
        parent.communicate(timeout=30)  # the worker holds this pipe open for as long as it lives


def test_a_worker_quits_when_its_input_closes_though_its_parents_id_stays(tmp_path):
    """Which is all that an orphan notices on Windows."""
    worker = Worker("clip", tmp_path, 0, verbose=False)
    worker.send(Request("clip", ENDLESS))
    worker.close_input()
    wait_for(lambda: not worker.running())
    assert (worker.status(), worker.result()) == (1, None)


@pytest.fixture
def impatient(monkeypatch):
    """Every poll is a look. A process that waits for a processor is safe however many there are."""
    monkeypatch.setattr(watchdog, "LOOK_SECONDS", 0)
    monkeypatch.setattr(watchdog, "IDLE_LOOKS", 8)
    monkeypatch.setattr(Job, "poll_seconds", 0.02)


def has_ended(pid):
    return all(each.state == "Z" for each in activity.process_tree(pid))


@posix_only
def test_a_stopped_worker_behind_a_launcher_is_replaced_with_a_warning(
    impatient, monkeypatch, tmp_path, capsys
):
    launcher = ["sh", "-c", '"$@"; exit', "sh", *SAMPLE]
    monkeypatch.setattr(process, "module_command", lambda _, *arguments: [*launcher, *arguments])
    monkeypatch.setattr(watchdog, "IDLE_LOOKS", math.inf)
    with BlenderJob(tmp_path) as job:
        job.start(Request("clip", {"steps": 2, "stalls": 1}))
        job.wait(ProgressLine())
        assert (job.finish(), len(latest_phase(job.scratch)[1])) == ("worker 0", 2)
        (first,) = job.scratch.glob("stalled-*")
    wait_for(lambda: has_ended(int(first.name.partition("-")[2])))
    assert capsys.readouterr().err.count("Blender was suspended for 0 s, so it was started") == 1


def test_a_worker_that_hangs_twice_is_an_error(impatient, tmp_path, caplog):
    worker = Worker("clip", tmp_path, 0, verbose=False)
    assert worker.ask(Request("clip", {"stalls": 2, "deadlock": True})) is None
    assert worker.exit_cause().startswith("Blender stalled twice. The second time, it did nothing")
    assert caplog.text.count("so it was started again") == 1


@posix_only
def test_a_stopped_command_is_started_again(impatient, tmp_path):
    script = "echo once; [ -e $0 ] || { : > $0; kill -STOP $$; }"
    with CommandJob(["sh", "-c", script, str(tmp_path / "stalled")], tmp_path) as job:
        job.wait()
        assert (job.finish(), len(job.progress().warnings)) == ("once", 1)


@posix_only
def test_an_idle_server_is_left_alone(impatient, tmp_path):
    with CommandJob(["sh", "-c", "echo address; read line"], tmp_path) as job:
        job.wait_for_first_line()
        wait_for(lambda: not activity.process_tree(job._process._popen.pid)[0].is_working)
        assert all(job.running() for _ in range(3 * watchdog.IDLE_LOOKS))
        assert not job.warnings()


@posix_only
@pytest.mark.parametrize("read", [activity._from_proc, activity._from_ps], ids=["linux", "macos"])
def test_the_system_tells_this_process_as_it_knows_itself(read):
    if not Path("/proc/self" if read is activity._from_proc else "/bin/ps").exists():
        pytest.skip("this system is asked in the other way")
    before = time.process_time()
    (own,) = (each for each in read() if each.pid == os.getpid())
    assert own.parent == os.getppid() and own.state.isalpha()
    assert before - 1.1 < own.seconds < time.process_time() + 1.1  # Linux's ps gives whole seconds


def test_a_commands_output_is_its_summary_and_its_last_remark_is_its_error(tmp_path):
    code = "import sys; print('é'); print('footslip: remark', file=sys.stderr); sys.exit({})"
    with CommandJob([sys.executable, "-c", code.format(0)], tmp_path) as job:
        job.wait()
        assert (job.finish(), job.notes) == ("é", ["footslip: remark"])
    with CommandJob([sys.executable, "-c", code.format(2)], tmp_path) as job:
        job.wait()
        with pytest.raises(FootslipError, match=r"^remark$"):
            job.finish()


@posix_only
def test_a_server_gives_its_first_line_and_may_tidy_up_when_closed(tmp_path):
    code = """if True:
        import signal, sys, time
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(print("tidied")))
        print("address", flush=True)
        time.sleep(100)"""
    with CommandJob([sys.executable, "-c", code], tmp_path) as job:
        assert (job.wait_for_first_line(), job.running()) == ("address", True)
    assert job.finish().splitlines() == ["address", "tidied"]
