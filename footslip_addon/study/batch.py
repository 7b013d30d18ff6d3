"""Render what a plan still lacks. Call `running` until it is false, and then `finish`."""

import errno
import math
import os
import shutil
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ..errors import FootslipError
from ..render.job import Progress
from ..render.settings import ENGINE_NAMES
from ..words import counted
from . import estimates, manifest, pool
from .folder import GALLERY, SetFolder
from .plan import Entry, Plan, Shard
from .pool import Worker

POLL = 0.05  # seconds
LISTING = 30  # seconds between manifests during a run, or more where writing one is slow
MOST_WORKERS = 256
MOST_NOTES = 5  # the manifest has them all
ATTEMPTS = 2  # for a clip whose Blender dies, which may be no fault of the clip's
LEAST_SPACE = 20e6  # bytes; with less, a failure is put down to the disk
FULL = "the disk is full. Make room, and run the same command to go on"

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT)


def failure_lines(failures: list[tuple[Entry, str]]) -> list[str]:
    """One for each cause."""
    cells = defaultdict(list)
    for entry, error in failures:
        cells[error].append(entry.cell)
    return [
        f"{error} (failed: {first}{f' and {len(rest)} more' * bool(rest)})"
        if first.factors
        else error
        for error, (first, *rest) in cells.items()
    ]


class Batch:
    """Use as a context manager: leaving it stops the workers and lists what is done."""

    def __init__(
        self,
        plan: Plan,
        folder: SetFolder,
        shard: Shard | None = None,
        workers: int = 0,
        force: bool = False,
        verbose: bool = False,
    ) -> None:
        if not 0 <= workers <= MOST_WORKERS:
            raise FootslipError(f"workers must be from 1 to {MOST_WORKERS}, not {workers}")
        self._plan, self._folder, self._asked, self._verbose = plan, folder, workers, verbose
        share = plan.share(shard or Shard())
        with self._on_disk():
            folder.claim(plan.study.path, plan.versions, force)
            folder.bring_back([entry.key for entry in share if entry.order])
            folder.sweep()
            self._queue = deque(e for e in share if e.order and not folder.record(e.key))
        self.failures = [(entry, entry.error) for entry in share if not entry.order]
        self.notes: list[str] = []  # on the clips, once it has finished
        self._total, self._rendered = len(self._queue), 0
        self._kept = len(share) - len(self.failures) - self._total
        renders = {entry.order.shot.render for entry in self._queue if entry.order}
        self._gpu = any(each.engine == "cycles" and each.device == "auto" for each in renders)
        engines = " and ".join(sorted({ENGINE_NAMES[each.engine] for each in renders}))
        self.engine_note = f"Rendering {counted(self._total, 'clip')} with {engines}." * bool(
            engines
        )

        self._scratch, self._gpus = folder.new_scratch(), 0
        self._workers: dict[int, Worker] = {}
        self._deaths: Counter[str] = Counter()
        self._clock = estimates.Countdown([e.order for e in self._queue if e.order])
        self._next_listing = time.monotonic() + LISTING
        self._summary: str | None = None

    def __enter__(self) -> "Batch":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def running(self) -> bool:
        try:
            with self._on_disk():
                for worker in list(self._workers.values()):
                    self._attend(worker)
                self._hire()
        except FootslipError:
            # Another run may have finished the set, and taken this one for dead.
            if all(map(self._folder.record, self._plan.clips)):
                return False
            raise
        return bool(self._workers)

    def _hire(self) -> None:
        wanted = self._asked or max(pool.usual_workers(pool.cores()), self._gpus)
        idle = sum(not worker.entry for worker in self._workers.values())
        free = [number for number in range(wanted) if number not in self._workers]
        for number in free[: max(len(self._queue) - idle, 0)]:
            scratch = self._scratch / f"{number}-{self._deaths.total()}"
            self._workers[number] = Worker(scratch, number, self._gpu, self._verbose)
        if self._workers:
            os.utime(self._scratch)

    def _attend(self, worker: Worker) -> None:
        death, result, entry = worker.death(), worker.result(), worker.entry
        if entry and result:
            worker.entry = None
            self._settle(entry, result, worker)
        elif death and entry:
            self._deaths[entry.key] += 1
            if self._deaths[entry.key] < ATTEMPTS:
                self._queue.appendleft(entry)
            else:
                self._settle(entry, {"error": death}, worker)
        if death and not (entry and not result):
            self._deaths[""] += 1
            if self._deaths[""] > ATTEMPTS * len(self._workers):
                self._check_space(death)
                raise FootslipError(death)
        while not worker.entry and self._queue and self._folder.record(self._queue[0].key):
            self._settle(self._queue.popleft(), {}, worker)
        if death or not (worker.entry or self._queue):
            self._workers.pop(worker.number).stop()
        elif not worker.entry and (gpus := worker.gpus()) is not None:
            self._gpus = gpus
            # Twice its share of the cores, so that none rests while the last clips finish.
            threads = min(math.ceil(2 * pool.cores() / len(self._workers)), pool.cores())
            worker.give(self._queue.popleft(), threads)

    def _settle(self, entry: Entry, result: dict[str, Any], worker: Worker) -> None:
        assert entry.order
        self._folder.check(self._plan.versions, force=False)
        self._clock.finish(entry.order)
        if self._folder.record(entry.key):  # by another run, meanwhile
            self._kept += 1
        elif error := result.get("error"):
            self._check_space(error)
            self._folder.fail(entry.key, error)
            self.failures.append((entry, error))
        else:
            seconds = (time.monotonic() - worker.began) / len(self._workers)
            self._folder.receive(entry.key, worker.scratch / pool.VIDEO, result, seconds)
            self._rendered += 1
            if self._queue and (began := time.monotonic()) > self._next_listing:
                with suppress(FootslipError):  # the last one must succeed, and no other
                    manifest.publish(self._plan, self._folder)
                self._next_listing = began + max(LISTING, 50 * (time.monotonic() - began))

    def _check_space(self, error: str) -> None:
        """Every other clip would fail too."""
        said = any(os.strerror(code) in error for code in _NO_SPACE)
        if said or shutil.disk_usage(self._folder.path).free < LEAST_SPACE:
            raise FootslipError(f"{FULL} ({error})")

    @contextmanager
    def _on_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = FULL if error.errno in _NO_SPACE else error.strerror or str(error)
            raise FootslipError(cause, file=str(self._folder.path)) from error

    def progress(self) -> Progress:
        busy = [(w.entry.order, w.frames_done()) for w in self._workers.values() if w.entry]
        done, total, left = self._clock.read([(o, frames) for o, frames in busy if o])
        finished = self._total - len(self._queue) - len(busy)
        text = f"{finished} of {counted(self._total, 'clip')}, {done / max(total, 1):.0%}"
        return Progress(done, total, left, text)

    def wait(self, show: Callable[[Progress], None]) -> None:
        while self.running():
            show(self.progress())
            time.sleep(POLL)
        if self._total:
            show(self.progress())

    def finish(self) -> str:
        """Stop, write the manifest and the gallery, and say how the set stands."""
        if self._summary is None:
            self._summary = ""
            while self._workers:
                self._workers.popitem()[1].stop()
            shutil.rmtree(self._scratch, ignore_errors=True)
            with self._on_disk():
                self._summary = self._publish()
        return self._summary

    def _publish(self) -> str:
        folder, keys = self._folder, self._plan.clips
        folder.check(self._plan.versions, force=False)
        records = manifest.publish(self._plan, folder)
        results = [record["result"] for record in records.values()]
        for note, count in Counter(n for each in results for n in each["notes"]).most_common(
            MOST_NOTES
        ):
            self.notes.append(f"In {counted(count, 'clip')}: {note}")
        if len(devices := sorted({result["device"] for result in results})) > 1:
            self.notes.append(f"The clips come from different devices: {', '.join(devices)}.")
        lacking = sum(entry.key not in records for entry in self._plan.entries)
        if not lacking and folder.tidy() and (moved := folder.set_aside(set(keys))):
            self.notes.append(f"Moved {counted(moved, 'earlier clip')} to unused/.")
        parts = [f"{counted(self._rendered, 'clip')} rendered", f"{self._kept} already done"]
        parts += [f"{len(self.failures)} failed"] * bool(self.failures)
        state = (
            f"The set lacks {lacking} of {len(self._plan.entries)}"
            if lacking
            else "The set is whole"
        )
        return f"{folder.path}: {', '.join(parts)}. {state}; see {folder.path / GALLERY}"

    def close(self) -> None:
        with suppress(FootslipError):  # whatever stopped the run is the error to report
            self.finish()
