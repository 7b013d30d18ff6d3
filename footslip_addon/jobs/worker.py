"""The loop that every worker runs. `process.py` is the parent's side, and names the files."""

import json
import os
import select
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from ..errors import FootslipError
from ..files import Json, write_json
from ..options import Settings
from .bake_cache import BakeCache
from .process import PROGRESS, REQUEST, RESULT, STARTED, Request

R = TypeVar("R", bound=Request, covariant=True)
S = TypeVar("S", bound=Settings)


def _is_orphan() -> bool:
    """Whether standard input has closed, as it does on every system when the parent ends.

    The parent writes nothing during a request. On Windows, `select` takes no pipes.
    """
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        try:
            _winapi.PeekNamedPipe(msvcrt.get_osfhandle(sys.stdin.fileno()))
        except OSError as error:
            return isinstance(error, BrokenPipeError)
        return False
    return bool(select.select([sys.stdin], [], [], 0)[0])


@dataclass(frozen=True)
class WorkerContext(Generic[R]):
    request: R
    scratch: Path
    number: int  # of a job's workers, all but number 0 only help to bake

    def settings(self, kind: type[S]) -> S:
        return kind(**{name: self.request.options[name] for name in kind.options()})

    def report_step(self, phase: str, total: int) -> None:
        """Count one of a phase's `total` steps, unless that is 0. Quits if the parent is gone."""
        if _is_orphan():
            os._exit(1)
        if total:
            with (self.scratch / PROGRESS).open("a") as progress:
                progress.write(f"{time.monotonic()}\t{total}\t{phase}\n")

    def bakes(self) -> BakeCache:
        return BakeCache(Path(self.request.bakes), (self.scratch, self.report_step))


def serve(arguments: list[str], kind: type[R], handle: Callable[[WorkerContext[R]], Json]) -> None:
    """Handle requests of this kind until the parent closes standard input, or dies."""
    scratch, number = Path(arguments[0]), int(arguments[1])
    # Blender would answer Ctrl-C by cutting a frame short and carrying on.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    (scratch / STARTED.format(number)).write_text(str(time.process_time()))
    for _ in sys.stdin.buffer:
        request = kind(**json.loads((scratch / REQUEST.format(number)).read_bytes()))
        try:
            result = handle(WorkerContext(request, scratch, number))
        except OSError as error:
            result = {"error": f"{scratch.parent}: {error.strerror or error}"}
        except FootslipError as error:
            error.file = error.file or request.file
            result = {"error": str(error)}
        write_json(scratch / RESULT.format(number), result)
