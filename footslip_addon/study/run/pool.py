"""Keep workers busy with a queue of clips, and replace those that die or stall."""

import math
import os
import shutil
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...errors import FootslipError
from ...files import Json
from ...jobs.job import VIDEO
from ...jobs.machine import cores
from ...jobs.process import RENDERING, Request, Worker, latest_phase
from ...words import counted
from ..plan.plan import ClipSpec, Entry
from .folder import SetFolder

ATTEMPTS = 2  # for a clip whose Blender dies, which may be no fault of the clip's
USUAL_WORKERS = (2, 8)  # one fills the other's pauses; each takes about half a gigabyte


def usual_workers(cpus: int) -> int:
    return min(max(cpus // 2, USUAL_WORKERS[0]), USUAL_WORKERS[1], cpus)


@dataclass(frozen=True)
class StudyRequest(Request):
    """Make a clip's bakes, and with `video` render it. Without a clip, only answer when ready."""

    task: str = "study"
    spec: Json | None = None  # a ClipSpec
    threads: int = 0
    count_gpus: bool = False  # which wakes their drivers


class ClipWorker(Worker):
    entry: Entry | None = None  # the clip that it is rendering
    began = 0.0


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    result: Json  # has an error if the clip failed, and is empty if it was not needed
    video: Path
    seconds: float = 0.0  # its share of the machine's time


class Pool:
    def __init__(self, clips: list[Entry], folder: SetFolder, size: int, verbose: bool) -> None:
        """A `size` of 0 leaves it to the numbers of cores and GPUs."""
        self.queue, self._size, self._verbose = deque(clips), size, verbose
        self._scratch, self._bakes = folder.new_scratch(), str(folder.bakes.absolute())
        renders = {
            entry.spec.shot.render for entry in clips if entry.spec and entry.spec.shot.engine
        }
        self._wants_gpu = any(r.engine == "cycles" and r.device == "auto" for r in renders)
        self._gpus = self._started = self._idle_deaths = 0
        self._workers: dict[int, ClipWorker] = {}
        self._deaths: Counter[str] = Counter()
        self.restarts: dict[tuple[Path, float], str] = {}  # by the worker and the request's start

    def running(self) -> bool:
        return bool(self._workers)

    def progress(self) -> tuple[list[tuple[ClipSpec, int]], str]:
        """The clips in progress with the frames done of each, and a text if any is baking."""
        busy, baking = [], ""
        for worker in self._workers.values():
            if worker.entry and worker.entry.spec:
                phase, steps = latest_phase(worker.scratch)
                busy.append((worker.entry.spec, len(steps) if phase == RENDERING else 0))
                if steps and phase != RENDERING:
                    baking = baking or f"{phase}: {counted(len(steps), 'frame')}"
        return busy, baking

    def poll(self, is_done: Callable[[str], object]) -> Iterator[Outcome]:
        """Collect results and hand out clips. An outcome's video lasts until the next outcome."""
        for worker in list(self._workers.values()):
            died, result = not worker.running(), worker.result()
            if worker.restart:
                self.restarts[worker.scratch, worker.began] = worker.restart
            if worker.entry and result:
                entry, worker.entry = worker.entry, None
                seconds = (time.monotonic() - worker.began) / len(self._workers)
                yield Outcome(entry, result, worker.scratch / VIDEO, seconds)
            elif died:
                yield from self._retry_or_fail(worker)
            while not worker.entry and self.queue and is_done(self.queue[0].key):
                yield Outcome(self.queue.popleft(), {}, worker.scratch / VIDEO)
            if died or not (worker.entry or self.queue):
                self._workers.pop(worker.number).stop()
                shutil.rmtree(worker.scratch, ignore_errors=True)
            elif result:
                self._gpus = result.get("gpus", self._gpus)
                self._assign(worker, self.queue.popleft())
        self._start_workers()

    def _assign(self, worker: ClipWorker, entry: Entry) -> None:
        assert entry.spec
        worker.entry, worker.began = entry, time.monotonic()
        # Twice its share of the cores, so that none rests while the last clips finish.
        threads = min(math.ceil(2 * cores() / len(self._workers)), cores())
        spec = entry.spec.as_json()
        worker.send(StudyRequest(bakes=self._bakes, video=True, spec=spec, threads=threads))

    def _retry_or_fail(self, dead: ClipWorker) -> Iterator[Outcome]:
        if entry := dead.entry:
            self._deaths[entry.key] += 1
            if self._deaths[entry.key] < ATTEMPTS and not dead.stall:  # which was tried twice
                self.queue.appendleft(entry)
            else:
                yield Outcome(entry, {"error": dead.exit_cause()}, dead.scratch / VIDEO)
        else:
            self._idle_deaths += 1
            if self._idle_deaths > ATTEMPTS * len(self._workers):
                raise FootslipError(dead.exit_cause())

    def _start_workers(self) -> None:
        wanted = self._size or max(usual_workers(cores()), self._gpus)
        idle = sum(not worker.entry for worker in self._workers.values())
        free = [number for number in range(wanted) if number not in self._workers]
        for number in free[: max(len(self.queue) - idle, 0)]:
            self._started += 1
            (scratch := self._scratch / str(self._started)).mkdir(parents=True)
            self._workers[number] = ClipWorker("study", scratch, number, self._verbose)
            self._workers[number].send(StudyRequest(count_gpus=self._wants_gpu))
        if self._workers:
            os.utime(self._scratch)  # a sign of life

    def stop(self) -> None:
        while self._workers:
            self._workers.popitem()[1].stop()
        shutil.rmtree(self._scratch, ignore_errors=True)
