"""The watchdog's rules, on a made-up clock. test_jobs.py stalls real processes."""

from itertools import count
from types import SimpleNamespace

import pytest

from footslip_addon.jobs import watchdog
from footslip_addon.jobs.activity import Activity

HOUR = 3600
LAUNCHER = Activity(1, 0, 0.01, "S")


@pytest.fixture
def first_stall(monkeypatch):
    """When and how a launcher's child, as a function of time, stalls if polled at these times."""

    def run(child, times=range(HOUR), **signs):
        clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
        monkeypatch.setattr(watchdog, "time", clock)
        monkeypatch.setattr(
            watchdog,
            "process_tree",
            lambda _: child and [LAUNCHER, Activity(2, 1, *child(clock.now))],
        )
        watched = watchdog.Watchdog(1, **signs)
        for clock.now in times:
            if stall := watched.stall():
                return clock.now, stall
        return None

    return run


def test_a_stopped_process_is_found_in_seconds_and_a_hung_one_in_minutes(first_stall):
    assert first_stall(lambda _: (9.0, "T")) == (25, "was suspended for 20 s")
    assert first_stall(lambda _: (9.0, "S")) == (305, "did nothing for 5 minutes")
    assert first_stall(lambda _: (9.0, ""), own_seconds=lambda: 1.0)  # as on Windows


@pytest.mark.parametrize(
    "child",
    [
        pytest.param(lambda now: (now, "S"), id="a frame that takes an hour"),
        pytest.param(lambda now: (now // 200 / 100, "S"), id="waiting for a GPU"),
        pytest.param(lambda now: (now // 10, "T"), id="throttled by signals"),
        pytest.param(lambda _: (9.0, "R"), id="starved on a busy machine"),
        pytest.param(lambda _: (9.0, "D"), id="swapping"),
        pytest.param([], id="a system that will not say"),
    ],
)
def test_a_slow_process_is_left_alone(first_stall, child):
    assert first_stall(child) is None


def test_a_night_asleep_is_no_stall(first_stall):
    assert first_stall(lambda _: (9.0, "T"), [5, 10, 9 * HOUR, 9 * HOUR + 5]) is None


def test_work_that_is_done_out_of_sight_is_left_alone(first_stall):
    assert first_stall(lambda _: (0.05, "S"), reports=count().__next__) is None
    assert first_stall(lambda _: (0.05, "S"), own_seconds=lambda: 1.0) is None
