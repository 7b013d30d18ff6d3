"""Results go to standard output; notes, progress and errors go to standard error."""

import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from ..errors import FootslipError
from ..jobs.job import Progress
from ..notes import Note

TOO_MUCH_SLIP, BAD_INPUT = 1, 2
LOG_INTERVAL = 5.0  # seconds between progress lines, where they cannot overwrite each other


def _write(stream: TextIO, text: str) -> None:
    """Names from files may hold characters that the console lacks, or would act on."""
    text = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def result(text: str) -> None:
    _write(sys.stdout, text)


def remark(text: str) -> None:
    _write(sys.stderr, text)


def notes(file: Path | str, texts: Iterable[Note | str]) -> None:
    for text in texts:
        remark(f"{file}: {text}")


def complain(error: FootslipError) -> None:
    remark(f"footslip: {error}")


class ProgressLine:
    def __init__(self) -> None:
        self._shown, self._when = Progress(), 0.0

    def __call__(self, progress: Progress) -> None:
        if progress == self._shown:
            return
        last = progress.done == progress.total
        if sys.stderr.isatty():
            print(f"\r{progress!s:<52}", end="\n" if last else "", file=sys.stderr, flush=True)
        elif last or time.monotonic() - self._when > LOG_INTERVAL:
            remark(str(progress))
            self._when = time.monotonic()
        self._shown = progress
