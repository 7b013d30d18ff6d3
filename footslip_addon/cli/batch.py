"""Do a command's work on many files, or on the clips of one, on every core and in order.

A worker may be a new Python, so work is a module's function, or a `partial` of one.
"""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ..errors import FootslipError, errors_in
from ..formats.capture import Capture, clip_label
from ..formats.catalogue import BLEND, format_of
from ..formats.load import Captures
from ..formats.motion_file import NoMotionError
from . import console
from .inputs import Inputs

MEMORY_FOR_A_BYTE = 25  # the most that work on a motion usually needs, for each byte of its file
BLENDER_MEMORY = 300_000_000

Made = TypeVar("Made")


def for_each_file(
    inputs: Inputs,
    work: Callable[[Path], Made],
    jobs: int,
    take: Callable[[Path, Made], int],
    on_error: Callable[[Path | None, FootslipError], None] = lambda *_: None,
    log_progress: bool = False,
) -> int:
    """Do every file though some are bad, and return the worst status.

    `take` gets each result in this process, and gives its status. What `work` prints comes first.
    """

    def failed(file: Path | None, error: FootslipError) -> int:
        on_error(file, error)
        return console.complain(error)

    status, passed = max([0, *(failed(None, error) for error in inputs.errors)]), 0
    files = list(inputs.names)
    attempt = partial(_attempt_file, work, len(files) > 1)
    blender = BLENDER_MEMORY if any(format_of(file).scene for file in files) else 0
    memory = list(map(_memory_for, files))
    results = _results(attempt, files, jobs, "File", log_progress, memory, blender)
    with closing(results):
        for file, result in zip(files, results, strict=True):
            lines, made = ([], result) if isinstance(result, FootslipError) else result
            console.release(lines)
            if not isinstance(made, FootslipError):
                status = max(status, take(file, made))
                continue
            made.file = made.file or str(file)
            if isinstance(made, NoMotionError) and file in inputs.found:
                console.remark(f"{file}: passed over, since {made.cause}")
                passed += 1
            else:
                status = failed(file, made)
    if passed and passed == len(files):
        return failed(None, FootslipError("none of the files holds motion"))
    return status


def clip_results(
    captures: Captures, work: Callable[[Capture], Made], jobs: int
) -> dict[int, Made | FootslipError]:
    """What `work` makes of each chosen clip, or the error of a bad one."""
    captures.check()
    path, chosen = captures.file.path, captures.chosen
    if format_of(path) is BLEND:  # it is read through one Blender, which the cores cannot share
        jobs = 1
    memory = [_memory_for(path) // len(captures.names)] * len(chosen)
    attempt = partial(_attempt_clip, captures, work)
    results = list(_results(attempt, chosen, jobs, "Clip", False, memory))
    for index, result in zip(chosen, results, strict=True):
        if isinstance(result, NoMotionError):
            result.file = str(path)
            raise result
        if isinstance(result, FootslipError) and result.file in (None, str(path)):
            result.file = clip_label(path, captures.names[index])
    return dict(zip(chosen, results, strict=True))


def _results(
    work: Callable[[Any], Any],
    pieces: Sequence[Any],
    jobs: int,
    noun: str,
    log_progress: bool,
    memory: list[int],
    more_memory: int = 0,
) -> Generator[Any, None, None]:
    if len(pieces) < 2:
        yield from map(work, pieces)
        return
    from ..jobs.parallel import parallel_map

    with (
        console.counting(noun, len(pieces), log_progress) as count,
        closing(parallel_map(work, pieces, jobs, memory, more_memory)) as results,
    ):
        for done, result in enumerate(results, 1):
            yield result
            count(done)


def _memory_for(file: Path) -> int:
    with suppress(OSError):  # which reading it will report
        return MEMORY_FOR_A_BYTE * file.stat().st_size
    return 0


def _attempt_file(
    work: Callable[[Path], Made], hold: bool, file: Path
) -> tuple[console.Lines, Made | FootslipError]:
    with console.holding(hold) as lines:
        return lines, _attempt(file, partial(work, file))


def _attempt_clip(
    captures: Captures, work: Callable[[Capture], Made], index: int
) -> Made | FootslipError:
    return _attempt(captures.file.path, lambda: work(captures.capture(index)))


def _attempt(file: Path, work: Callable[[], Made]) -> Made | FootslipError:
    try:
        with errors_in(file):
            return work()
    except FootslipError as error:
        # A copy that pickles, and has no traceback to keep the file's contents alive.
        kind = NoMotionError if isinstance(error, NoMotionError) else FootslipError
        return kind(error.cause, error.line, error.file)
