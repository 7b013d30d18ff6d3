"""The one background Blender of this process. It starts when first needed, and ends at exit."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...errors import FootslipError
from ...files import Json, atomic
from ...jobs.parallel import at_exit
from ...jobs.process import Request, Worker, temporary_files_in
from ..motion_file import NoMotionError

LONGEST_REQUEST = 1800.0  # seconds; a damaged file can keep Blender busy for ever

_workers: dict[int, Worker] = {}  # by the process that started each, since a fork needs its own


def worker() -> Worker:
    """The running Blender, or a new one. Its temporary files are in its scratch folder too."""
    if (own := _workers.get(os.getpid())) and own.running():
        return own
    stop()
    scratch = Path(tempfile.mkdtemp(prefix="footslip-"))
    try:
        _workers[os.getpid()] = Worker("files", scratch, 0, False, temporary_files_in(scratch))
    except BaseException:
        shutil.rmtree(scratch)
        raise
    return _workers[os.getpid()]


@at_exit
def stop() -> None:
    if own := _workers.pop(os.getpid(), None):
        own.stop()
        shutil.rmtree(own.scratch, ignore_errors=True)


def ask(step: str, **fields: Any) -> Json:
    """Have Blender carry out one of the steps of `scene/files/worker.py`, and wait for it."""
    own = worker()
    try:
        result = own.ask(Request("files", {"step": step, **fields}), LONGEST_REQUEST)
        if result is None:
            raise FootslipError(f"{own.exit_cause()}; the file may be damaged, or too large")
    except BaseException:  # after Ctrl-C too, its late answer must not pass for the next one
        stop()
        raise
    if "error" in result:
        raise (NoMotionError if result.get("no_motion") else FootslipError)(result["error"])
    return result


def full_name(path: Path) -> str:
    """For Blender, whose working folder may differ, and which finds relative paths from it."""
    return str(path.parent.resolve() / path.name)


@contextmanager
def output(path: Path) -> Iterator[str]:
    """As `atomic`, but the draft is in the output's own folder, so that relative paths hold."""
    with atomic(path) as draft:
        beside = draft.parent.with_name(draft.parent.name + path.suffix.lower())
        try:
            yield full_name(beside)
            beside.replace(draft)
        finally:
            for left in (beside, Path(f"{beside}@")):  # the second is Blender's own draft
                left.unlink(missing_ok=True)
