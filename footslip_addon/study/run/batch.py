"""Render what a plan still lacks, with a pool of workers."""

import errno
import os
import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ...delivery import KeptError
from ...errors import FootslipError
from ...jobs.job import Job
from ...jobs.progress import Progress
from ...render.settings import ENGINE_NAMES
from ...words import counted
from ..plan.plan import Entry, Plan, Shard, failed_entries
from . import manifest
from .estimates import Countdown
from .folder import GALLERY, SetFolder
from .pool import Outcome, Pool

MANIFEST_SECONDS = 30  # between manifests during a run, or more where writing one is slow
MOST_WORKERS = 256
MOST_NOTES = 5  # the manifest has them all
LEAST_SPACE = 20e6  # bytes; with less, a failure is put down to the disk
DISK_FULL = "the disk is full. Make room, and run the same command to go on"

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT)


def failure_lines(failures: list[tuple[Entry, str]]) -> list[str]:
    """One line for each cause of failure, with the clips that it affects."""
    cells = defaultdict(list)
    for entry, error in failures:
        cells[error].append(entry.cell)
    lines = []
    for error, (first, *rest) in cells.items():
        others = f" and {len(rest)} more" if rest else ""
        lines.append(f"{error} (failed: {first}{others})" if first.factors else error)
    return lines


class Batch(Job):
    """Closing it stops the workers, and lists what is done in the manifest."""

    panel = "study"
    poll_seconds = 0.05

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
        self._plan, self._folder = plan, folder
        share = plan.share(shard or Shard())
        with self._disk_errors():
            folder.claim(plan.study.path, plan.versions, force)
            folder.bring_back([entry.key for entry in share if entry.spec])
            folder.remove_abandoned()
            wanted = [entry for entry in share if entry.spec and not folder.record(entry.key)]
        specs = [entry.spec for entry in wanted if entry.spec]
        self.failures = failed_entries(share)
        self.notes: list[str] = []
        engines = " and ".join(sorted({ENGINE_NAMES.get(spec.shot.engine, "") for spec in specs}))
        clips = counted(len(wanted), "clip")
        work = f"Rendering {clips} with {engines}." if engines else f"Encoding {clips}."
        self.description = work if wanted else ""

        self._total, self._rendered = len(wanted), 0
        self._already_done = len(share) - len(self.failures) - self._total
        self._pool = Pool(wanted, folder, workers, verbose)
        self._countdown = Countdown(specs)
        self._next_manifest = time.monotonic() + MANIFEST_SECONDS
        self._summary: str | None = None

    def running(self) -> bool:
        try:
            with self._disk_errors():
                for outcome in self._pool.poll(self._folder.record):
                    self._record(outcome)
        except FootslipError:
            # Another run may have finished the set, and taken this one for dead.
            if all(map(self._folder.record, self._plan.clips)):
                return False
            raise
        return self._pool.running()

    def _record(self, outcome: Outcome) -> None:
        entry = outcome.entry
        assert entry.spec
        self._folder.check(self._plan.versions, force=False)
        self._countdown.finish(entry.spec)
        if not outcome.result or self._folder.record(entry.key):  # by another run, meanwhile
            self._already_done += 1
        elif error := outcome.result.get("error"):
            self._check_space(error)
            self._folder.fail(entry.key, error)
            self.failures.append((entry, error))
        else:
            try:
                self._folder.receive(entry.key, outcome.video, outcome.result, outcome.seconds)
                self._rendered += 1
            except KeptError as kept:
                self.failures.append((entry, f"{kept}. Close it, and run the same command"))
        if self._pool.queue and (began := time.monotonic()) > self._next_manifest:
            with suppress(FootslipError):  # the last one must succeed, and no other
                manifest.write_manifest(self._plan, self._folder)
            self._next_manifest = began + max(MANIFEST_SECONDS, 50 * (time.monotonic() - began))

    def _check_space(self, error: str) -> None:
        """Stop the run if a clip failed for lack of disk space, since every other would too."""
        reported = any(os.strerror(code) in error for code in _NO_SPACE)
        if reported or shutil.disk_usage(self._folder.path).free < LEAST_SPACE:
            raise FootslipError(f"{DISK_FULL} ({error})")

    @contextmanager
    def _disk_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = DISK_FULL if error.errno in _NO_SPACE else error.strerror or str(error)
            raise FootslipError(cause, file=str(self._folder.path)) from error

    def progress(self) -> Progress:
        busy, baking = self._pool.progress()
        done, total, left = self._countdown.read(busy)
        finished = self._total - len(self._pool.queue) - len(busy)
        text = f"{finished} of {counted(self._total, 'clip')}, {done / max(total, 1):.0%}"
        if baking:
            left, text = None, f"{finished} of {self._total}. {baking}"
        return Progress(done, total, left, text, self.warnings())

    def warnings(self) -> tuple[str, ...]:
        return tuple(self._pool.restarts.values())

    def finish(self) -> str:
        """Stop, write the manifest and the gallery, and say how the set stands."""
        if self._summary is None:
            self._summary = ""
            self._pool.stop()
            with self._disk_errors():
                self._summary = self._publish()
        return self._summary

    def _publish(self) -> str:
        folder, keys = self._folder, self._plan.clips
        folder.check(self._plan.versions, force=False)
        records = manifest.write_manifest(self._plan, folder)
        results = [record["result"] for record in records.values()]
        note_counts = Counter(note for result in results for note in result["notes"])
        for note, count in note_counts.most_common(MOST_NOTES):
            self.notes.append(f"In {counted(count, 'clip')}: {note}")
        if len(devices := sorted({result["device"] for result in results})) > 1:
            self.notes.append(f"The clips come from different devices: {', '.join(devices)}.")
        lacking = sum(entry.key not in records for entry in self._plan.entries)
        if not lacking and folder.remove_scratch() and (moved := folder.set_aside(set(keys))):
            self.notes.append(f"Moved {counted(moved, 'earlier clip')} to unused/.")
        counts = f"{counted(self._rendered, 'clip')} rendered, {self._already_done} already done"
        if self.failures:
            counts += f", {len(self.failures)} failed"
        size = len(self._plan.entries)
        state = f"The set lacks {lacking} of {size}" if lacking else "The set is whole"
        return f"{folder.path}: {counts}. {state}; see {folder.path / GALLERY}"

    def close(self) -> None:
        with suppress(FootslipError):  # whatever stopped the run is the error to report
            self.finish()
