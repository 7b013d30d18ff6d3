import os
import signal
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.jobs import machine, parallel, watchdog
from footslip_addon.jobs.parallel import parallel_map

from ..support.samples import ROOT
from . import sample_pieces as pieces


@pytest.fixture(params=["fork", "new Python"])
def start(request, monkeypatch):
    """Beside another thread, workers start as they do on Windows and macOS."""
    monkeypatch.setattr(threading, "active_count", lambda: 1 if request.param == "fork" else 2)


def test_results_come_in_order_and_a_killed_worker_costs_only_its_piece(start):
    found = list(parallel_map(partial(pieces.die_at, {1, 2, 5}), range(8), jobs=2))
    lost = [k for k, each in enumerate(found) if isinstance(each, FootslipError)]
    assert lost == [1, 2, 5] and "killed" in str(found[1])
    done = [each for each in found if isinstance(each, tuple)]
    assert [number for number, _ in done] == [0, 3, 4, 6, 7]
    assert os.getpid() not in {pid for _, pid in done}
    assert not any(Path(f"/proc/{pid}").exists() for _, pid in done)


def test_a_suspended_worker_is_ended_and_costs_only_its_piece(monkeypatch):
    monkeypatch.setattr(watchdog, "LOOK_SECONDS", 0)
    monkeypatch.setattr(watchdog, "IDLE_LOOKS", 10**9)
    monkeypatch.setattr(watchdog, "STOPPED_LOOKS", 1)
    done, lost = parallel_map(partial(pieces.die_at, {1}, cause=signal.SIGSTOP), [0, 1], jobs=2)
    assert done[0] == 0 and "suspended" in str(lost)


def test_a_bug_comes_back_with_its_traceback(start):
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        list(parallel_map(partial(divmod, 1), [1, 0], jobs=2))


@pytest.mark.parametrize(
    ("count", "jobs", "each", "shared"),
    [(3, 0, 0, False), (8, 0, 0, True), (8, 1, 0, False), (2, 0, 10**8, True), (2, 2, 0, True)],
)
def test_workers_start_if_asked_for_or_if_they_repay_it(count, jobs, each, shared, monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    found = parallel_map(partial(pieces.die_at, ()), range(count), jobs, [each] * count)
    assert {pid != os.getpid() for _, pid in found} == {shared}


def test_pieces_that_would_not_fit_in_memory_together_take_turns(monkeypatch):
    at_once, hand_out = [], parallel._Pool._hand_out

    def watched(pool):
        hand_out(pool)
        at_once.append(len(pool._busy))

    monkeypatch.setattr(parallel._Pool, "_hand_out", watched)
    monkeypatch.setattr(parallel, "free_memory", lambda: 10**9)
    assert list(parallel_map(abs, range(40), 3, [6 * 10**8] * 39 + [10**10])) == list(range(40))
    assert max(at_once) == 1


@pytest.mark.parametrize("python", ["missing", "/bin/false"])
def test_the_work_is_done_here_if_no_worker_starts(python, monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    monkeypatch.setattr(sys, "executable", python)
    assert list(parallel_map(abs, [-1, -2], jobs=2)) == [1, 2]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_workers_remove_their_drafts_and_end_with_their_parent(stop, threads, tmp_path):
    """Ctrl-C goes to the whole group, as from a terminal."""
    os.mkfifo(pipe := tmp_path / "pipe")
    code = f"from {pieces.__name__} import write_two; write_two({str(tmp_path)!r}, {threads})"
    command = [sys.executable, "-c", code]
    with (
        subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, process_group=0) as parent,
        pipe.open("rb") as workers,
    ):
        assert workers.read(2) == b"++" and len(list(tmp_path.iterdir())) == 3
        (os.killpg if stop == signal.SIGINT else os.kill)(parent.pid, stop)
        assert workers.read() == b""  # once both have closed it
        assert parent.communicate()[1] == b""
    assert list(tmp_path.iterdir()) == [pipe]


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/job/step", {"job/cpu.max": "50000 100000", "job/step/cpu.max": "max 100000"}),
        (
            "2:cpu,cpuacct:/",
            {"cpu,cpuacct/cpu.cfs_quota_us": "9", "cpu,cpuacct/cpu.cfs_period_us": "9"},
        ),
    ],
)
def test_a_containers_limits_count(own, files, tmp_path, monkeypatch):
    files |= {"own": f"{own}\n4:memory:/a\n", "memory/a/memory.limit_in_bytes": "1000"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "GROUPS", tmp_path)
    assert (machine.cores(), machine.free_memory()) == (1, 1000)
