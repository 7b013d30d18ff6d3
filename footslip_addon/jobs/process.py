"""Footslip's child processes, seen from their parent. `worker.py` is the child's side.

A worker is a background Blender that carries out requests, one at a time. It talks to its parent
through files in a scratch folder, which can be polled without threads on every system.
"""

import json
import os
import re
import subprocess
import sys
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..files import Json
from .find_blender import LAUNCH, module_command
from .machine import ONE_BLAS_THREAD

REQUEST = "request-{}.json"  # by the worker's number; a line on its standard input announces it
RESULT = "result-{}.json"  # appears whole when a request ends, and has "error" if it failed
LOG = "blender-{}.log"
PROGRESS = "progress"  # a line for each step of any worker: time, steps in the phase, phase
RENDERING = "Frame"  # the phase that renders frames; the others are bakes
EXIT_SECONDS = 2  # how long an idle worker gets to exit by itself

WORKER_MODULES = {  # the module whose `main` carries out each task
    "clip": "render.workers.clip",
    "cloth": "render.workers.cloth",
    "impostor": "render.workers.crowd",
    "crowd": "render.workers.crowd",
    "match": "render.workers.clip",
    "study": "study.worker.main",
    "videos": "study.worker.videos",
    "files": "scene.files.worker",
}
_UNINFORMATIVE = re.compile("EGL_BAD_MATCH|script failed|Draco mesh compression")


@dataclass(frozen=True)
class Request:
    """What a worker is to do. It travels as JSON, and a task's subclass may add fields."""

    task: str  # a key of WORKER_MODULES
    options: Json = field(default_factory=dict)  # the fields of all its settings, by name
    file: str = ""  # the input, which errors name
    bakes: str = ""  # the folder of the bake cache
    video: bool = False  # whether to encode the frames


class Process:
    def __init__(
        self,
        command: list[str],
        log: Path,
        verbose: bool = False,
        output: Path | None = None,
        environment: dict[str, str] | None = None,
    ) -> None:
        """Its standard output goes to the log too, unless `output` is given."""
        self.log = log
        with log.open("ab") as err, output.open("ab") if output else nullcontext(err) as out:
            self._popen = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=sys.stderr if verbose else out,
                stderr=sys.stderr if verbose else err,
                env=environment,
            )

    def running(self) -> bool:
        return self.status() is None

    def status(self) -> int | None:
        """The exit status, or None while it runs."""
        return self._popen.poll()

    def log_lines(self) -> list[str]:
        return self.log.read_text(encoding="utf-8", errors="replace").splitlines()

    def close_input(self) -> None:
        """A worker then exits, once it has finished its request."""
        assert self._popen.stdin
        with suppress(OSError):
            self._popen.stdin.close()

    def stop(self) -> None:
        self.close_input()
        self._popen.terminate()
        self._popen.wait()


class Worker(Process):
    def __init__(
        self,
        task: str,
        scratch: Path,
        number: int,
        verbose: bool,
        environment: dict[str, str] | None = None,
    ) -> None:
        """Workers that share a scratch folder have different numbers."""
        self.scratch, self.number = scratch, number
        self._result = scratch / RESULT.format(number)
        command = module_command(WORKER_MODULES[task], str(scratch.absolute()), str(number))
        super().__init__(command, scratch / LOG.format(number), verbose, environment=environment)

    def send(self, request: Request) -> None:
        """Start a request, and forget the one before, which must have ended."""
        assert self._popen.stdin
        if self._result.exists():
            self._result.unlink()
            (self.scratch / PROGRESS).unlink(missing_ok=True)
            os.truncate(self.log, 0)
        (self.scratch / REQUEST.format(self.number)).write_text(json.dumps(asdict(request)))
        with suppress(OSError):  # it has died, which the next poll finds
            self._popen.stdin.write(b"\n")
            self._popen.stdin.flush()

    def result(self) -> Json | None:
        """The latest request's result, or None until there is one."""
        return json.loads(self._result.read_bytes()) if self._result.exists() else None

    def exit_cause(self) -> str:
        """Why it stopped, as far as its log tells."""
        lines = self.log_lines()
        errors = [s for s in lines if "error" in s.lower() and not _UNINFORMATIVE.search(s)]
        reason = f": {(errors or lines)[-1].strip()}" if lines else ""
        return f"Blender stopped with status {self.status()}{reason}"

    def stop(self) -> None:
        """An idle worker may exit by itself, so that Blender removes its temporary files."""
        self.close_input()
        with suppress(subprocess.TimeoutExpired):
            self._popen.wait(EXIT_SECONDS if self._result.exists() else 0)
        self._popen.kill()
        self._popen.wait()


def python_on_pipes(module: str) -> "subprocess.Popen[bytes]":
    """This process's Python, running a module of the package under the name that it has here."""
    variables = ONE_BLAS_THREAD | os.environ
    if (bpy := sys.modules.get("bpy")) and bpy.app.binary_path:
        variables["FOOTSLIP_BLENDER"] = bpy.app.binary_path
    package = __name__.removesuffix(".jobs.process")
    return subprocess.Popen(
        [sys.executable or "", "-P", str(LAUNCH), "--as", package, "--", module],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # Ctrl-C while it starts would print a traceback
        env=variables,
    )


def latest_phase(scratch: Path) -> tuple[str, list[tuple[float, int]]]:
    """The phase of the last step reported, and the time and the total of each of its steps."""
    file = scratch / PROGRESS
    lines = file.read_text().split("\n")[:-1] if file.exists() else []
    steps = [step for line in lines if len(step := line.split("\t")) == 3]
    phase = steps[-1][2] if steps else ""
    return phase, [(float(when), int(total)) for when, total, name in steps if name == phase]
