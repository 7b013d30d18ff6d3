"""Share independent pieces of numpy work among the cores, in forked copies of this process."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, TypeVar

from ..errors import FootslipError
from .find_blender import cores

LEAST_SHARE = 4  # pieces for each process; fewer do not repay starting it
MOST_PROCESSES = 8

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_work: list[Callable[[Any], Any]] = []  # in a copy: a closure cannot be pickled, so it is inherited


def parallel_map(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> Iterator[Result]:
    """As `map`. Results are pickled, and `work` must change nothing that the caller relies on.

    Forking is safe only on Linux and outside Blender. Elsewhere the pieces are done in turn.
    """
    count = min(cores(), len(pieces) // LEAST_SHARE, MOST_PROCESSES)
    if count < 2 or sys.platform != "linux" or "bpy" in sys.modules:
        yield from map(work, pieces)
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start, (work,))
    try:
        yield from pool.map(_do, pieces)
    except BrokenExecutor as error:
        raise FootslipError("a worker was killed, perhaps for lack of memory") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[Any], Any]) -> None:
    _work.append(work)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(piece: Any) -> Any:
    return _work[-1](piece)
