"""Worker processes, seen from the process that gives them orders. It polls, and has no threads."""

import json
import math
import os
import shutil
import subprocess
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import FootslipError
from ...jobs.find_blender import cores, exit_cause, module_command
from ..plan.plan import ClipSpec, Entry
from .folder import SetFolder

READY, PROGRESS, RESULT, LOG = "ready.json", "progress", "result.json", "blender.log"
VIDEO, FRAMES, BAKING = "video.partial", "frames", "baking.txt"
ATTEMPTS = 2  # for a clip whose Blender dies, which may be no fault of the clip's
USUAL_WORKERS = (2, 8)  # one fills the other's pauses; each takes about half a gigabyte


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
                module_command("study.worker.main", *arguments),
                stdin=subprocess.PIPE,
                stdout=sink,
                stderr=sink,
            )

    def gpus(self) -> int | None:
        """None until it has started."""
        file = self.scratch / READY
        return json.loads(file.read_bytes())["gpus"] if file.exists() else None

    def give(self, entry: Entry, threads: int, bakes: Path) -> None:
        assert entry.order
        assert self._process.stdin
        for name in (PROGRESS, RESULT, VIDEO):
            (self.scratch / name).unlink(missing_ok=True)
        os.truncate(self.scratch / LOG, 0)
        self.entry, self.began = entry, time.monotonic()
        line = (
            json.dumps({"order": entry.order.as_json(), "threads": threads, "bakes": str(bakes)})
            + "\n"
        )
        with suppress(OSError):  # it has died, which the next poll finds
            self._process.stdin.write(line.encode())
            self._process.stdin.flush()

    def frames_done(self) -> int:
        file = self.scratch / PROGRESS
        return file.stat().st_size if self.entry and file.exists() else 0

    def baking(self) -> str:
        """The phase of the bake that it is making or waiting for, if any."""
        with suppress(FileNotFoundError):
            return (self.scratch / BAKING).read_text()
        return ""

    def result(self) -> dict[str, Any] | None:
        file = self.scratch / RESULT
        return json.loads(file.read_bytes()) if self.entry and file.exists() else None

    def death(self) -> str | None:
        status = self._process.poll()
        return None if status is None else exit_cause(status, self.scratch / LOG)

    def stop(self) -> None:
        """An idle one is let go, so that Blender removes its own temporary files."""
        assert self._process.stdin
        with suppress(OSError, subprocess.TimeoutExpired):
            self._process.stdin.close()
            self._process.wait(0 if self.entry or self.gpus() is None else 2)
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    result: dict[str, Any]  # has an error if the clip failed, and is empty if it was not needed
    video: Path
    seconds: float = 0.0  # its share of the machine's time


class Pool:
    """Keeps workers busy with a queue of clips, and replaces those that die."""

    def __init__(self, clips: list[Entry], folder: SetFolder, size: int, verbose: bool) -> None:
        """A `size` of 0 leaves it to the numbers of cores and GPUs."""
        self.queue, self._size, self._verbose = deque(clips), size, verbose
        self._scratch, self._bakes = folder.new_scratch(), folder.bakes.absolute()
        renders = {entry.order.shot.render for entry in clips if entry.order}
        self._gpu = any(each.engine == "cycles" and each.device == "auto" for each in renders)
        self._cards = self._hired = self._idle_deaths = 0
        self._workers: dict[int, Worker] = {}
        self._deaths: Counter[str] = Counter()

    def running(self) -> bool:
        return bool(self._workers)

    def busy(self) -> list[tuple[ClipSpec, int]]:
        """The clips in progress, and how many frames of each are done."""
        orders = ((w.entry and w.entry.order, w) for w in self._workers.values())
        return [(order, worker.frames_done()) for order, worker in orders if order]

    def baking(self) -> str:
        return next(filter(None, (worker.baking() for worker in self._workers.values())), "")

    def poll(self, is_done: Callable[[str], object]) -> Iterator[Outcome]:
        """An outcome's video is there until the next is asked for."""
        for worker in list(self._workers.values()):
            death = worker.death()
            yield from self._collect(worker, death)
            while not worker.entry and self.queue and is_done(self.queue[0].key):
                yield Outcome(self.queue.popleft(), {}, worker.scratch / VIDEO)
            if death or not (worker.entry or self.queue):
                self._workers.pop(worker.number).stop()
            elif not worker.entry and (cards := worker.gpus()) is not None:
                self._cards = cards
                # Twice its share of the cores, so that none rests while the last clips finish.
                threads = min(math.ceil(2 * cores() / len(self._workers)), cores())
                worker.give(self.queue.popleft(), threads, self._bakes)
        self._hire()

    def _collect(self, worker: Worker, death: str | None) -> Iterator[Outcome]:
        entry, result, video = worker.entry, worker.result(), worker.scratch / VIDEO
        if entry and result:
            worker.entry = None
            seconds = (time.monotonic() - worker.began) / len(self._workers)
            yield Outcome(entry, result, video, seconds)
        elif entry and death:
            self._deaths[entry.key] += 1
            if self._deaths[entry.key] < ATTEMPTS:
                self.queue.appendleft(entry)
            else:
                yield Outcome(entry, {"error": death}, video)
        elif death:
            self._idle_deaths += 1
            if self._idle_deaths > ATTEMPTS * len(self._workers):
                raise FootslipError(death)

    def _hire(self) -> None:
        wanted = self._size or max(usual_workers(cores()), self._cards)
        idle = sum(not worker.entry for worker in self._workers.values())
        free = [number for number in range(wanted) if number not in self._workers]
        for number in free[: max(len(self.queue) - idle, 0)]:
            self._hired += 1
            scratch = self._scratch / str(self._hired)
            self._workers[number] = Worker(scratch, number, self._gpu, self._verbose)
        if self._workers:
            os.utime(self._scratch)  # a sign of life

    def stop(self) -> None:
        while self._workers:
            self._workers.popitem()[1].stop()
        shutil.rmtree(self._scratch, ignore_errors=True)
