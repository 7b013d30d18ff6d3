"""Parse the arguments, run one command, and give the exit status."""

import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from ..errors import NO_MEMORY, FootslipError
from ..jobs.machine import ONE_BLAS_THREAD
from . import console
from .parser import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    # A scheduler's stop then unwinds like Ctrl-C, leaving no worker or scratch file behind.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _run(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return console.INTERRUPTED
    except console.ReaderLeftError:
        return console.BROKEN_PIPE
    except (FootslipError, console.OutputError) as error:
        return console.complain(error)
    except MemoryError:
        return console.complain(FootslipError(NO_MEMORY))
    except OSError as error:
        file = str(error.filename or "")
        return console.complain(FootslipError(error.strerror or str(error), file=file))
    finally:
        if previous is not None:
            signal.signal(signal.SIGTERM, previous)


def _run(argv: Sequence[str] | None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if "numpy" not in sys.modules:  # which reads these as it loads
        os.environ.update(ONE_BLAS_THREAD | os.environ)
    with _never_collected() if argv is None else nullcontext():
        args = build_parser(lazy=True).parse_args(words)
    args.words = words  # for a command that runs itself again in another Python
    return int(args.run(args))


@contextmanager
def _never_collected() -> Iterator[None]:
    """For the modules, which live to the end. Only a process that is all ours may be treated so."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
