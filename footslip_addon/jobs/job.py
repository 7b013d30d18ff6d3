"""Work in other processes, which a command waits for and an operator polls.

The caller's scene and render settings are never touched, a crash costs only the job, and nothing
appears at the output until all is done.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Self

from ..drafts import DraftFolder, new_folder
from ..errors import FootslipError, errors_in
from ..files import Json
from ..options import Settings
from .find_python import environment
from .process import RENDERING, Process, Request, Worker, latest_phase
from .progress import Progress

# What workers make, in the scratch folder. An unfinished video must not pass for a clip.
BLEND, VIDEO, FRAMES, FILES = "result.blend", "video.partial", "frames", "files"


def options_of(*settings: Settings) -> Json:
    return {name: value for each in settings for name, value in asdict(each).items()}


class Job:
    """Poll `running` or call `wait`, and then `finish`. Leaving a `with` block calls `close`."""

    description = ""  # a sentence that tells the user what has started
    panel = "render"  # the panel that shows its progress
    notes: Sequence[str] = ()  # for the user, once it has finished
    poll_seconds = 0.2

    def running(self) -> bool:
        raise NotImplementedError

    def warnings(self) -> tuple[str, ...]:
        """A sentence for each process that stalled and was started again."""
        return ()

    def progress(self) -> Progress:
        return Progress(text="Working", warnings=self.warnings())

    def finish(self) -> str:
        """Put the result in place and return a summary, or raise the job's error."""
        raise NotImplementedError

    def close(self) -> None:
        """Stop whatever still runs."""
        raise NotImplementedError

    def wait(self, show: Callable[[Progress], None] = lambda _: None) -> None:
        while self.running():
            show(self.progress())
            time.sleep(self.poll_seconds)
        show(self.progress())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class BlenderJob(Job):
    """One request, carried out in a scratch folder on the same disk as `near`."""

    def __init__(self, near: Path) -> None:
        self._workers: list[Worker] = []
        with errors_in(near):
            nearest = next(p for p in (near.absolute(), *near.absolute().parents) if p.is_dir())
            self._draft = DraftFolder(nearest)
        self.scratch = self._draft.path

    def start(self, request: Request, verbose: bool = False, workers: int = 1) -> None:
        """The first worker gives the result. The others only help with its bakes."""
        for number in range(workers):
            self._workers.append(worker := Worker(request.task, self.scratch, number, verbose))
            worker.send(request)

    def running(self) -> bool:
        """Only the first worker is watched. It takes over any bake in which another stalls."""
        for worker in self._workers:
            if worker.result() is not None:
                worker.close_input()
        return any(worker.running() and worker.result() is None for worker in self._workers[:1])

    def warnings(self) -> tuple[str, ...]:
        return tuple(worker.restart for worker in self._workers if worker.restart)

    def progress(self) -> Progress:
        phase, steps = latest_phase(self.scratch)
        if not steps:
            return Progress(warnings=self.warnings())
        total = max(total for _, total in steps)
        done = min(len(steps), total)
        # The first frame compiles shaders, so the pace is taken from the ones after it.
        pace = (steps[-1][0] - steps[0][0]) / (len(steps) - 1) if done > 1 else None
        amount = f" {done} of {total}" if phase == RENDERING else f": {done / total:.0%}"
        return Progress(
            done, total, pace and pace * (total - done), phase + amount, self.warnings()
        )

    def finish(self) -> str:
        worker = self._workers[0]
        result = worker.result()
        if result and "error" in result:
            raise FootslipError(result["error"])
        if result is None:
            raise FootslipError(worker.exit_cause())
        self.notes = result.get("notes", [])
        return str(result.get("summary", ""))

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
        self._draft.remove()


class CommandJob(Job):
    """A `footslip` command in a plain Python, so that Blender needs no threads and no scipy."""

    def __init__(self, command: list[str], parent: Path, panel: str = "") -> None:
        """What it prints is kept in a new folder within `parent`."""
        folder = new_folder(parent, "footslip-")
        self.panel, self._output = panel, folder / "output"
        variables = environment() | {"PYTHONIOENCODING": "utf-8"}
        self._process = Process(command, folder / "log", False, self._output, variables)

    def running(self) -> bool:
        return self._process.running()

    def warnings(self) -> tuple[str, ...]:
        return (self._process.restart,) if self._process.restart else ()

    def wait_for_first_line(self) -> str:
        """For a server, which may then be idle for as long as it likes."""
        while not (printed := self._output.read_text(encoding="utf-8")).endswith("\n"):
            if not self.running():
                return self.finish()
            time.sleep(self.poll_seconds)
        self._process.may_idle = True
        return printed.splitlines()[0]

    def finish(self) -> str:
        """The summary is its standard output, and the notes are its standard error."""
        self.notes = self._process.log_lines()
        if status := self._process.status():
            last = self.notes[-1] if self.notes else f"it stopped with status {status}"
            raise FootslipError(self._process.stall or last.removeprefix("footslip: "))
        return self._output.read_text(encoding="utf-8").strip()

    def close(self) -> None:
        self._process.stop()
