"""Tables, timing and long inputs for the benchmarks."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, islice
from pathlib import Path

DATA = Path(os.environ.get("FOOTSLIP_TEST_DATA", "")).absolute()


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        return (
            "| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells) + " |"
        )

    return "\n".join(
        [f"## {title}\n", line(header), "|---" * len(header) + "|", *map(line, rows), ""]
    )


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def long_capture(path: Path, frames: int, start: int = 0) -> Path:
    """A real walk of 31 joints, played forwards and backwards until it has `frames` rows."""
    header, motion = (DATA / "cmu/02_01.bvh").read_text().split("MOTION")
    _, frame_time, _, *rows = motion.strip().splitlines()
    rows = list(islice(cycle(rows + rows[::-1]), start, start + frames))
    path.write_text("\n".join([f"{header}MOTION", f"Frames: {frames}", frame_time, *rows, ""]))
    return path
