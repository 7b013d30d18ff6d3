"""Reading a whole soccer match, against the time that Python's csv module takes to split it."""

import csv
import resource
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

import numpy as np
from common import table

from footslip_addon.stimuli.soccer.load import load_tracks
from footslip_addon.stimuli.soccer.settings import MatchSettings

FRAMES, PLAYERS = 145_000, [(team, n) for team in ("home", "away") for n in range(1, 12)]


def write_match(path: Path, by_frame: bool) -> None:
    phases = np.random.default_rng(0).uniform(0, 7, 2 * len(PLAYERS) + 2)
    seconds = np.arange(2500)[:, None] / 25  # one stretch of play, over and over
    rows = np.char.mod("%.5f", 0.5 + 0.45 * np.sin(phases + seconds * np.pi / 50)).tolist()
    if by_frame:
        header = "".join(f"{t}_{n}_x,{t}_{n}_y," for t, n in PLAYERS) + "ball_x,ball_y"
        lines = [[",".join(row)] for row in rows]
    else:
        header, who = "team,player,x,y", [*PLAYERS, ("", 0)]
        lines = [
            [f"{t},{n},{r[2 * k]},{r[2 * k + 1]}" for k, (t, n) in enumerate(who)] for r in rows
        ]
    with path.open("w") as file:
        file.write(f"frame,time,{header}\n")
        for k in range(FRAMES):
            start = f"{k},{k / 25:.2f},"
            file.writelines([f"{start}{line}\n" for line in lines[k % len(lines)]])


def measure(path: Path) -> None:
    start = time.process_time()
    with path.open() as file:
        deque(csv.reader(file), 0)
    split = time.process_time()
    tracks = load_tracks(str(path), MatchSettings())
    assert tracks.places.shape == (FRAMES, len(PLAYERS), 2)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(time.process_time() - split, split - start, peak)


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, by_frame in (("frame", True), ("player and frame", False)):
            write_match(path := Path(folder, "match.csv"), by_frame)
            printed = subprocess.check_output([sys.executable, __file__, path], text=True)
            read, split, peak = map(float, printed.split())
            rows.append((name, path.stat().st_size // 10**6, read, read / split, round(peak)))
    header = ["A row for each", "File, MB", "CPU, s", "Ratio to `csv.reader`", "Peak memory, MB"]
    print(table("Reading a match", header, rows))


if __name__ == "__main__":
    measure(Path(sys.argv[1])) if sys.argv[1:] else main()
