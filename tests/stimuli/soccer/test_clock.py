"""The speed of play, from every combination of a table's frames and times."""

from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

from footslip_addon.errors import FootslipError

from ...support.tracks import read

START = datetime(2019, 9, 22, 23, 59, 59, tzinfo=UTC)  # so that it runs past midnight
EAST = timezone(timedelta(hours=5, minutes=30))


def table(headings, written, rate, count=90):
    """Two players who run at 4 m/s, and `written(frame, seconds)` in the first columns."""
    rows = [
        f"{written(k, k / rate)},{team},1,{4 * abs(k / rate % 20 - 10) - 20:.3f},{y},0,0"
        for k in range(count)
        for team, y in (("a", -5), ("b", 5))
    ]
    return "\n".join([f"{headings},team,player,x,y,ball_x,ball_y", *rows])


def stamp(seconds, zone=UTC):
    return (START + timedelta(seconds=seconds)).astimezone(zone)


PLAIN = {
    "seconds": ("time", 25, lambda k, t: f"{t:.2f}"),
    "whole seconds": ("time", 1, lambda k, t: f"{t:.1f}"),
    "a unit": ("time (ms)", 25, lambda k, t: f"{1000 * t:.0f}"),
    "a suffix": ("time_ms", 10, lambda k, t: f"{1000 * t:.0f}"),
    "since 1970": ("timestamp", 25, lambda k, t: f"{1.6e9 + t:.2f}"),
    "a match clock": ("time", 25, lambda k, t: f"45:{t:05.2f}"),
    "pandas": ("timestamp", 25, lambda k, t: f"0 days 00:45:{t:09.6f}"),
    "ISO": ("timestamp", 25, lambda k, t: stamp(t).isoformat().replace("+00:00", "Z")),
    "two zones": ("datetime", 25, lambda k, t: stamp(t, EAST if k % 2 else UTC)),
    "day first": ("time", 25, lambda k, t: f"{stamp(t):%d/%m/%Y %H:%M:%S.%f}"),
    "a month's name": ("time", 25, lambda k, t: f"{stamp(t):%d %b %Y %H:%M:%S.%f}"),
    "a spreadsheet's": ("time (days)", 25, lambda k, t: 43730.7 + t / 86400),
    "American": ("time", 25, lambda k, t: f"{stamp(t):%m/%d/%Y %I:%M:%S.%f %p}"),
    "both": ("frame,time", 25, lambda k, t: f"{k},{t:.2f}"),
    "both, time first": ("Time [s],Frame", 25, lambda k, t: f"{t:.2f},{k + 7000}"),
    "both, at 1 Hz": ("frame,time", 1, lambda k, t: f"{k},{t:.1f}"),
    "every fifth frame": ("frame,time", 5, lambda k, t: f"{5 * k},{t:.2f}"),
    "cycle and stamps": ("cycle,timestamp", 25, lambda k, t: f"{k},{stamp(t)}"),
    "rounded": ("frame,time", 30, lambda k, t: f"{k},{t:.2f}"),
    "rounded at 60 Hz": ("frame,time", 60, lambda k, t: f"{k},{t:.2f}"),
    "cut to seconds": ("frame,time", 25, lambda k, t: f"{k},{int(t + 0.5)}"),
    "a clock in seconds": ("frame,time", 25, lambda k, t: f"{k},45:{int(t):02}"),
    "some missing": ("frame,time", 25, lambda k, t: f"{k},{t if k % 7 else ''}"),
    "a stopped clock": ("frame,time", 25, lambda k, t: f"{k},{min(t, 2):.2f}"),
    "time starts again": ("frame,time", 25, lambda k, t: f"{k},{k % 50 / 25}"),
    "frames start again": ("frame,time", 25, lambda k, t: f"{k % 50},{t}"),
}
NOTED = {
    "seconds": ("time", 1, lambda k, t: k),
    "ticks of 0.1 s": ("time", 10, lambda k, t: k),
    "milliseconds": ("frame,time", 50, lambda k, t: f"{k},{20 * k}"),
    "microseconds": ("t", 25, lambda k, t: 40_000 * k),
    "nanoseconds": ("timestamp", 25, lambda k, t: 16 * 10**17 + 40_000_000 * k),
    "ticks of 0.1 s; if not, set tick": ("frame", 10, lambda k, t: k),
    "ticks of 0.1 s; if not": ("frame,time", 10, lambda k, t: f"{k},"),
    "without a break": ("half,frame,time", 25, lambda k, t: f"{k // 50},{k % 50},{k % 50 / 25}"),
    "follows without": ("period,time", 25, lambda k, t: f"{9 + k // 50},{k % 50 / 25}"),
}


@pytest.mark.parametrize("way", [*PLAIN, *(f"note: {note}" for note in NOTED)])
def test_play_lasts_as_long_as_it_did(way, tmp_path):
    note = way.partition("note: ")[2]
    headings, rate, written = NOTED[note] if note else PLAIN[way]
    tracks = read(tmp_path, table(headings, written, rate))
    assert np.diff(tracks.times) == pytest.approx(1 / rate, rel=0.003)
    assert tracks.places[:, 0, 0] == pytest.approx(
        4 * abs(np.arange(90) / rate % 20 - 10) - 20, abs=1e-3
    )
    assert [note in each for each in tracks.notes] == [True] * bool(note)


@pytest.mark.parametrize("rate", [10, 25])
def test_frames_that_were_dropped_and_renumbered_keep_their_time(rate, tmp_path):
    true = np.delete(np.arange(93), [20, 40, 41]) / rate
    tracks = read(tmp_path, table("frame,time", lambda k, t: f"{k},{true[k]:.2f}", rate))
    assert tracks.times == pytest.approx(true)


@pytest.mark.parametrize(
    ("headings", "written", "options", "step"),
    [
        ("frame,time", lambda k, t: f"{k},first half", {"tick": 0.05}, 0.05),
        ("time", lambda k, t: f"{t:.2f}", {"tick": 0.04}, 0.04),
        ("time", lambda k, t: 40 * k, {"tick": 0.04}, 0.04),
        ("time", lambda k, t: k, {"tick": 0.04}, 0.04),
        ("frame,Clock", lambda k, t: f"{k},{t:.2f}", {"columns": "time=Clock"}, 0.04),
        ("frame,Clock", lambda k, t: f"{k},{t:.2f}", {"columns": "cycle=Clock"}, 0.04),
        # As the first release read them.
        ("frame,time", lambda k, t: f"{k},{t:.2f}", {"clock": "ticks"}, 0.1),
        ("time", lambda k, t: f"{k}.0", {"clock": "ticks"}, 0.1),
        ("frame_id,time", lambda k, t: f"{k},{t:.2f}", {"clock": "ticks"}, 0.04),
    ],
)
def test_options_settle_it(headings, written, options, step, tmp_path):
    tracks = read(tmp_path, table(headings, written, 25, 9), **options)
    assert np.diff(tracks.times) == pytest.approx(step)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (lambda k, t: f"45:{int(t):02}", "the times may be rounded"),
        (lambda k, t: k % 50 / 25, "period=NAME"),
        (lambda k, t: f"{stamp(t):%d/%m/%Y %H:%M}", "line 2: time must be a time with its seconds"),
        (lambda k, t: "noon", 'line 2: time must be a number or a time, not "noon"'),
        (lambda k, t: 43730.7 + t / 86400, "too close; give the unit in its name"),
    ],
)
def test_times_that_cannot_order_the_rows_are_refused(written, cause, tmp_path):
    with pytest.raises(FootslipError, match=cause):
        read(tmp_path, table("time", written, 25))
