"""Footslip's child processes, seen from their parent. `worker.py` is the child's side.

A worker is a background Blender that carries out requests, one at a time. It talks to its parent
through files in a scratch folder, which can be polled without threads on every system. Its
standard input stays open for as long as the parent wants it, and closes if the parent dies.
"""

import json
import logging
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..errors import FootslipError
from ..files import Json
from .activity import process_tree
from .find_blender import LAUNCH, module_command
from .machine import ONE_BLAS_THREAD
from .watchdog import Watchdog

REQUEST = "request-{}.json"  # by the worker's number; a line on its standard input announces it
RESULT = "result-{}.json"  # appears whole when a request ends, and has "error" if it failed
LOG = "blender-{}.log"
STARTED = "started-{}"  # the processor time that the worker took to start, in seconds
PROGRESS = "progress"  # a line for each step of any worker: time, steps in the phase, phase
RENDERING = "Frame"  # the phase that renders frames; the others are bakes
EXIT_SECONDS = 2  # how long an idle worker gets to exit by itself
TIDY_SECONDS = 30  # and a command, once it is told to
POLL_SECONDS = 0.003

WORKER_MODULES = {  # the module whose `main` carries out each task
    "clip": "render.workers.clip",
    "cloth": "render.workers.cloth",
    "impostor": "render.workers.crowd",
    "crowd": "render.workers.crowd",
    "match": "render.workers.clip",
    "graphics": "render.workers.graphics",
    "study": "study.worker.main",
    "videos": "study.worker.videos",
    "files": "scene.files.worker",
}
_UNINFORMATIVE = re.compile("EGL_BAD_MATCH|script failed|Draco mesh compression")
_NO_DRIVER = re.compile("EGL_BAD_PARAMETER|EGL_NOT_INITIALIZED|GLX or EGL|open lib(EGL|GL|OpenGL)")


@dataclass(frozen=True)
class Request:
    """What a worker is to do. It travels as JSON, and a task's subclass may add fields."""

    task: str  # a key of WORKER_MODULES
    options: Json = field(default_factory=dict)  # the fields of all its settings, by name
    file: str = ""  # the input, which errors name
    bakes: str = ""  # the folder of the bake cache
    video: bool = False  # whether to encode the frames


class Process:
    """If it stalls while it has work, `running` starts it again, and the second time ends it."""

    name = "The command"

    def __init__(
        self,
        command: list[str],
        log: Path,
        verbose: bool = False,
        output: Path | None = None,
        environment: dict[str, str] | None = None,
    ) -> None:
        """Its standard output goes to the log too, unless `output` is given."""
        self.log, self._command, self._verbose = log, command, verbose
        self._output, self._environment = output, environment
        self.may_idle = False  # as a server does, once it is up
        self.restart = ""  # if its work was started again, a sentence that says why
        self.stall = ""  # and if it was then ended, the cause
        self._start()

    def _start(self) -> None:
        output = self._output
        with self.log.open("ab") as err, output.open("wb") if output else nullcontext(err) as out:
            self._popen = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=sys.stderr if self._verbose else out,
                stderr=sys.stderr if self._verbose else err,
                env=self._environment,
            )
        self._watchdog = Watchdog(self._popen.pid)

    def _has_work(self) -> bool:
        return not self.may_idle

    def running(self) -> bool:
        if self.status() is None and self._has_work() and (stall := self._watchdog.stall()):
            self._kill()
            if self.restart:
                self.stall = f"{self.name} stalled twice. The second time, it {stall}"
            else:
                self.restart = f"{self.name} {stall}, so it was started again."
                self._start_again()
        return self.status() is None

    def _start_again(self) -> None:
        os.truncate(self.log, 0)
        self._start()

    def _kill(self) -> None:
        """With its descendants. Windows reuses a dead parent's id, so they are not known there."""
        if self.status() is None and sys.platform != "win32":
            for each in process_tree(self._popen.pid)[1:]:
                with suppress(OSError):
                    os.kill(each.pid, signal.SIGKILL)
        self._popen.kill()
        self.close_input()
        self._popen.wait()

    def status(self) -> int | None:
        """The exit status, or None while it runs."""
        return self._popen.poll()

    def log_lines(self) -> list[str]:
        return self.log.read_text(encoding="utf-8", errors="replace").splitlines()

    def close_input(self) -> None:
        """A worker then exits, at the next step of any request that it has not finished."""
        assert self._popen.stdin
        with suppress(OSError):
            self._popen.stdin.close()

    def stop(self) -> None:
        self.close_input()
        self._popen.terminate()
        self._end_within(TIDY_SECONDS)

    def _end_within(self, seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._popen.wait(seconds)
        self._kill()


class Worker(Process):
    name = "Blender"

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
        self._request = scratch / REQUEST.format(number)
        self._result = scratch / RESULT.format(number)
        command = module_command(WORKER_MODULES[task], str(scratch.absolute()), str(number))
        super().__init__(command, scratch / LOG.format(number), verbose, environment=environment)

    def send(self, request: Request) -> None:
        """Start a request, and forget the one before, which must have ended."""
        if self._result.exists():
            self._result.unlink()
            (self.scratch / PROGRESS).unlink(missing_ok=True)
            os.truncate(self.log, 0)
        self.restart = ""
        self._request.write_text(json.dumps(asdict(request)))
        self._announce()

    def _announce(self) -> None:
        assert self._popen.stdin
        self._watchdog = Watchdog(self._popen.pid, self._reports, self._own_seconds)
        with suppress(OSError):  # it has died, which the next poll finds
            self._popen.stdin.write(b"\n")
            self._popen.stdin.flush()

    def _reports(self) -> list[int]:
        return [
            file.stat().st_size for file in (self.log, self.scratch / PROGRESS) if file.exists()
        ]

    def _own_seconds(self) -> float:
        with suppress(OSError, ValueError):
            return float((self.scratch / STARTED.format(self.number)).read_text())
        return 0.0

    def _has_work(self) -> bool:
        return self._request.exists() and not self._result.exists()

    def _start_again(self) -> None:
        with suppress(OSError):  # on Windows, a worker that helps may have it open
            (self.scratch / PROGRESS).unlink()
        super()._start_again()
        self._announce()

    def ask(self, request: Request, longest: float = math.inf) -> Json | None:
        """Wait for the request's result, for at most `longest` seconds. None if the worker dies."""
        self.send(request)
        told = ""
        while self.running() and not self._result.exists():
            if self.restart != told:  # such a caller has no progress line to show it on
                logging.getLogger(__name__).warning(told := self.restart)
            if self._watchdog.seconds() >= longest:
                raise FootslipError(f"Blender was stopped after {longest / 60:g} minutes")
            time.sleep(POLL_SECONDS)
        return self.result()

    def result(self) -> Json | None:
        """The latest request's result, or None until there is one."""
        return json.loads(self._result.read_bytes()) if self._result.exists() else None

    def exit_cause(self) -> str:
        """Why it stopped, as far as its log tells."""
        if self.stall:
            return self.stall
        lines = self.log_lines()
        if any(map(_NO_DRIVER.search, lines[-4:])):
            return "Blender stopped, as it found no OpenGL driver; use the engine cycles instead"
        errors = [s for s in lines if "error" in s.lower() and not _UNINFORMATIVE.search(s)]
        reason = f": {(errors or lines)[-1].strip()}" if lines else ""
        return f"Blender stopped with status {self.status()}{reason}"

    def stop(self) -> None:
        """An idle worker may exit by itself, so that Blender removes its temporary files."""
        self.close_input()
        self._end_within(EXIT_SECONDS if self._result.exists() else 0)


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


def ask_once(request: Request) -> Json:
    """Start a worker for one request, and return its result or raise its error."""
    with tempfile.TemporaryDirectory(prefix="footslip-", ignore_cleanup_errors=True) as scratch:
        worker = Worker(request.task, Path(scratch), 0, False, temporary_files_in(Path(scratch)))
        try:
            result = worker.ask(request) or {"error": worker.exit_cause()}
        finally:
            worker.stop()
    if "error" in result:
        raise FootslipError(result["error"])
    return result


def temporary_files_in(folder: Path) -> dict[str, str]:
    """An environment in which Blender leaves nothing elsewhere, even if it crashes."""
    return os.environ | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(folder))


def latest_phase(scratch: Path) -> tuple[str, list[tuple[float, int]]]:
    """The phase of the last step reported, and the time and the total of each of its steps."""
    file = scratch / PROGRESS
    lines = file.read_text().split("\n")[:-1] if file.exists() else []
    steps = [step for line in lines if len(step := line.split("\t")) == 3]
    phase = steps[-1][2] if steps else ""
    return phase, [(float(when), int(total)) for when, total, name in steps if name == phase]
