"""Results go to standard output; notes, progress and errors go to standard error."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from ..jobs.progress import Progress

TOO_MUCH_SLIP, BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141
LOG_INTERVAL = 5.0  # seconds between progress lines, where they cannot overwrite each other
PROGRESS_WIDTH = 52
PACE_AFTER = 2  # pieces, before which the time left is not known

Lines = list[tuple[Callable[[str], None], str]]  # each with the function that is to print it

_held: list[Lines] = []
_count = ""  # on a terminal, the progress that stays below all that is printed


class OutputError(Exception):
    """Standard output takes no more. It is no one file's fault, so it ends the command."""


class ReaderLeftError(OutputError):
    """The program that read it has stopped, as `head` does. That is no mistake to report."""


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
        kind = ReaderLeftError if isinstance(error, BrokenPipeError) else OutputError
        raise kind(f"cannot write to standard output: {error.strerror or error}") from error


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
    if _held:
        _held[-1].append((result, text))
        return
    with _above_count(), standard_output() as stream:
        print(_printable(text, stream), file=stream)


def remark(text: str) -> None:
    if _held:
        _held[-1].append((remark, text))
    elif sys.stderr is not None:
        with _above_count():
            _to_standard_error(f"{_printable(text, sys.stderr)}\n")


def notes(file: object, texts: Iterable[object]) -> None:
    for text in texts:
        remark(f"{file}: {text}")


def complain(error: Exception) -> int:
    """Returns the exit status for it."""
    remark(f"footslip: {error}")
    return BAD_INPUT


@contextmanager
def holding(hold: bool = True) -> Iterator[Lines]:
    """Keep what would be printed, so that `release` can print it in its turn."""
    lines: Lines = []
    if not hold:
        yield lines
        return
    _held.append(lines)
    try:
        yield lines
    finally:
        _held.pop()


def release(lines: Lines) -> None:
    for show, text in lines:
        show(text)


@contextmanager
def counting(noun: str, total: int, log: bool = False) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the number done. Off a terminal, only a `log` shows it."""
    start = logged = time.monotonic()
    live = on_terminal() and not _held

    def count(done: int) -> None:
        nonlocal start, logged
        now = time.monotonic()
        if done == 1:  # the first includes the workers' start
            start = now
        left = (now - start) / (done - 1) * (total - done) if done > PACE_AFTER else None
        text = str(Progress(done, total, left, f"{noun} {done} of {total}"))
        if live:
            _show_count(text)
        elif log and 0 < done < total and now - logged > LOG_INTERVAL:
            remark(text)
            logged = now

    try:
        count(0)
        yield count
    finally:
        if live:
            _show_count("")


def _show_count(text: str) -> None:
    """Spaces rub out the last, since not every console of Windows knows escape codes."""
    global _count
    if text != _count:
        _to_standard_error(f"\r{' ' * len(_count)}\r{text}")
        _count = text


@contextmanager
def _above_count() -> Iterator[None]:
    shown = _count
    _show_count("")
    yield
    _show_count(shown)


def on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


class ProgressLine:
    def __init__(self) -> None:
        self._shown, self._when = Progress(), 0.0

    def __call__(self, progress: Progress) -> None:
        if progress == self._shown:
            return
        for warning in progress.warnings[len(self._shown.warnings) :]:
            remark(f"\n{warning}" if sys.stderr.isatty() else warning)
        last = progress.done == progress.total
        if on_terminal():
            _to_standard_error(f"\r{progress!s:<{PROGRESS_WIDTH}}" + ("\n" if last else ""))
        elif last or time.monotonic() - self._when > LOG_INTERVAL:
            remark(str(progress))
            self._when = time.monotonic()
        self._shown = progress
