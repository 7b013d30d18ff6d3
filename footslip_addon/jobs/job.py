"""Start work in other Blenders, watch it, and put its result in place.

The caller's scene and render settings are never touched, a crash costs only the job, and nothing
appears at the output until all is done. The processes talk through files in a scratch folder,
which can be polled without threads on every system.
"""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from ..errors import FootslipError, errors_in
from ..files import new_folder
from ..options import Settings
from ..words import duration_text
from .find_blender import exit_cause, module_command

ORDER, PROGRESS, ERROR, LOG = "order.json", "progress.txt", "error.txt", "blender.log"
RESULT, BLEND, VIDEO, FRAMES = "result.json", "result.blend", "video.mp4", "frames"
RENDERING = "Frame"  # the phase of a plain render
POLL = 0.2  # seconds


@dataclass(frozen=True)
class Progress:
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    text: str = ""

    def __str__(self) -> str:
        if not self.total:
            return self.text or "Starting Blender"
        if self.seconds_left is None or self.done == self.total:
            return self.text
        return f"{self.text}, {duration_text(self.seconds_left)} left"


def options_of(*setup: Settings) -> dict[str, Any]:
    return {name: value for part in setup for name, value in asdict(part).items()}


class Job:
    """Use as a context manager: leaving it stops the work and removes the scratch folder."""

    engine_note = ""
    topic = "render"  # the panel that shows its progress

    def __init__(self, near: Path) -> None:
        """The scratch folder is on the disk of this path."""
        self._processes: list[subprocess.Popen[bytes]] = []
        with errors_in(near):
            nearest = next(p for p in (near.absolute(), *near.absolute().parents) if p.is_dir())
            self.scratch = new_folder(nearest, ".footslip-")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, module: str, order: dict[str, Any], verbose: bool, workers: int = 1) -> None:
        """The first worker answers for the job. The others only help with its bakes."""
        (self.scratch / ORDER).write_text(json.dumps(order), encoding="utf-8")
        for number in range(workers):
            command = module_command(module, str(self.scratch), str(number))
            with (self.scratch / f"{LOG}{number or ''}").open("wb") as log:
                sink = sys.stderr if verbose else log
                self._processes.append(
                    subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink)
                )

    def running(self) -> bool:
        return bool(self._processes) and self._processes[0].poll() is None

    def progress(self) -> Progress:
        """Of the latest phase. The file has a line for each step: when, of how many, of what."""
        file = self.scratch / PROGRESS
        steps = (
            [line.split("\t") for line in file.read_text().split("\n")[:-1]]
            if file.exists()
            else []
        )
        if not (steps := [step for step in steps if len(step) == 3]):
            return Progress()
        phase = steps[-1][2]
        steps = [step for step in steps if step[2] == phase]
        total = max(int(step[1]) for step in steps)
        done = min(len(steps), total)
        # The first frame compiles shaders, so the pace is taken from the ones after it.
        pace = (float(steps[-1][0]) - float(steps[0][0])) / (len(steps) - 1) if done > 1 else None
        text = (
            f"{phase} {done} of {total}" if phase == RENDERING else f"{phase}: {done / total:.0%}"
        )
        return Progress(done, total, pace and pace * (total - done), text)

    def wait(self, show: Callable[[Progress], None]) -> None:
        while self.running():
            show(self.progress())
            time.sleep(POLL)
        show(self.progress())

    def outcome(self) -> dict[str, Any]:
        """What the worker reported, once it has ended."""
        if (self.scratch / ERROR).exists():
            raise FootslipError((self.scratch / ERROR).read_text(encoding="utf-8"))
        if status := self._processes[0].returncode or not (self.scratch / RESULT).exists():
            raise FootslipError(exit_cause(int(status), self.scratch / LOG))
        return dict(json.loads((self.scratch / RESULT).read_bytes()))

    def finish(self) -> str:
        """Deliver the result, and describe it."""
        return str(self.outcome().get("summary", ""))

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)
