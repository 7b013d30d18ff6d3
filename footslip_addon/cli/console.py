"""Results go to standard output; notes, progress and errors go to standard error."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from ..jobs.progress import Progress

TOO_MUCH_SLIP, BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141
LOG_INTERVAL = 5.0  # seconds between progress lines, where they cannot overwrite each other
PROGRESS_WIDTH = 52


class OutputError(Exception):
    """Standard output takes no more. It is no one file's fault, so it ends the command."""


@contextmanager
def standard_output() -> Iterator[TextIO]:
    """For writing to. It is flushed at the end, so that a full disk is found in time to say so."""
    if sys.stdout is None:
        raise OutputError("cannot write to standard output: it is closed")
    try:
        yield sys.stdout
        sys.stdout.flush()
    except OSError as error:
        _abandon(sys.stdout)
        if isinstance(error, BrokenPipeError):  # as by `head`, which is no mistake
            raise
        raise OutputError(f"cannot write to standard output: {error.strerror or error}") from error


def _abandon(stream: TextIO) -> None:
    """Or Python would try again at exit to write what the stream holds, and change the status."""
    with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())


def _printable(text: str, stream: TextIO) -> str:
    """Names from files may hold characters that the console lacks, or would act on."""
    text = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _to_standard_error(text: str) -> None:
    """If that fails there is nowhere to say so, and the work goes on."""
    try:
        print(text, end="", file=sys.stderr, flush=True)
    except OSError:
        _abandon(sys.stderr)


def result(text: str) -> None:
    with standard_output() as stream:
        print(_printable(text, stream), file=stream)


def remark(text: str) -> None:
    if sys.stderr is not None:
        _to_standard_error(f"{_printable(text, sys.stderr)}\n")


def notes(file: object, texts: Iterable[object]) -> None:
    for text in texts:
        remark(f"{file}: {text}")


def complain(error: Exception) -> int:
    """Returns the exit status for it."""
    remark(f"footslip: {error}")
    return BAD_INPUT


def on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


class ProgressLine:
    def __init__(self) -> None:
        self._shown, self._when = Progress(), 0.0

    def __call__(self, progress: Progress) -> None:
        if progress == self._shown:
            return
        last = progress.done == progress.total
        if on_terminal():
            _to_standard_error(f"\r{progress!s:<{PROGRESS_WIDTH}}" + ("\n" if last else ""))
        elif last or time.monotonic() - self._when > LOG_INTERVAL:
            remark(str(progress))
            self._when = time.monotonic()
        self._shown = progress
