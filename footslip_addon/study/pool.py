"""Worker processes, seen from the process that gives them orders. It polls, and has no threads."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..render.blenders import last_words, module_command
from .plan import Entry

READY, PROGRESS, RESULT, LOG = "ready.json", "progress", "result.json", "blender.log"
VIDEO, FRAMES = "video.partial", "frames"
USUAL_WORKERS = (2, 8)  # one fills the other's pauses; each takes about half a gigabyte


def cores() -> int:
    """Those that this process may use, which under a scheduler are not all."""
    own = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(own, int(os.environ.get("SLURM_CPUS_PER_TASK") or own))


def usual_workers(cpus: int) -> int:
    return min(max(cpus // 2, USUAL_WORKERS[0]), USUAL_WORKERS[1], cpus)


class Worker:
    def __init__(self, scratch: Path, number: int, gpu: bool, verbose: bool) -> None:
        """With `gpu` it counts the cards that Cycles can use, which wakes their drivers."""
        self.scratch, self.number = scratch, number
        self.entry: Entry | None = None
        self.began = 0.0
        scratch.mkdir(parents=True)
        arguments = str(scratch.absolute()), str(number), "gpu" if gpu else "cpu"
        with (scratch / LOG).open("ab") as log:
            sink = sys.stderr if verbose else log
            self._process = subprocess.Popen(
                module_command("study.worker", *arguments),
                stdin=subprocess.PIPE,
                stdout=sink,
                stderr=sink,
            )

    def gpus(self) -> int | None:
        """None until it has started."""
        file = self.scratch / READY
        return json.loads(file.read_bytes())["gpus"] if file.exists() else None

    def give(self, entry: Entry, threads: int) -> None:
        assert entry.order
        assert self._process.stdin
        for name in (PROGRESS, RESULT, VIDEO):
            (self.scratch / name).unlink(missing_ok=True)
        os.truncate(self.scratch / LOG, 0)
        self.entry, self.began = entry, time.monotonic()
        line = json.dumps({"order": entry.order.as_json(), "threads": threads}) + "\n"
        with suppress(OSError):  # it has died, which the next poll finds
            self._process.stdin.write(line.encode())
            self._process.stdin.flush()

    def frames_done(self) -> int:
        file = self.scratch / PROGRESS
        return file.stat().st_size if self.entry and file.exists() else 0

    def result(self) -> dict[str, Any] | None:
        file = self.scratch / RESULT
        return json.loads(file.read_bytes()) if self.entry and file.exists() else None

    def death(self) -> str | None:
        status = self._process.poll()
        return None if status is None else last_words(status, self.scratch / LOG)

    def stop(self) -> None:
        """An idle one is let go, so that Blender removes its own temporary files."""
        assert self._process.stdin
        with suppress(OSError, subprocess.TimeoutExpired):
            self._process.stdin.close()
            self._process.wait(0 if self.entry or self.gpus() is None else 2)
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)
