"""Damaged input for every parser: fuzzing.py [CPU SECONDS FOR EACH] [FIRST SEED] [PARSER...]

A fault is any exception but a FootslipError, a numerical warning, or a case that runs too long or
asks for too much memory. Each kind is printed once, with a seed that gives it.
"""

import random
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from itertools import count
from pathlib import Path

from common import table

from footslip_addon.errors import FootslipError
from tests.support.fuzz.parsers import PARSERS

MOST_BYTES, MOST_SECONDS = 2 * 10**9, 3  # of address space, and of CPU time for one case


class TooSlow(BaseException):
    """No parser can catch it by mistake."""


def too_slow(*_: object) -> None:
    raise TooSlow


def fuzz(name: str, seconds: float, first: int) -> tuple[str, int, int, int, int]:
    outcomes, faults = Counter[str](), set()
    with tempfile.TemporaryDirectory() as folder:
        case = PARSERS[name](Path(folder))
        case(None)
        end = time.process_time() + seconds
        for seed in count(first):
            signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
            try:
                case(random.Random(seed))
                outcomes["read"] += 1
            except (Exception, TooSlow) as error:
                cause = error.__cause__ if isinstance(error.__cause__, MemoryError) else error
                outcomes["refused" if isinstance(cause, FootslipError) else "fault"] += 1
                frames = traceback.extract_tb(cause.__traceback__)
                own = [f for f in frames if "footslip_addon" in f.filename] or frames
                way = [f"{Path(f.filename).name}:{f.lineno}" for f in own[:-5:-1]]
                if not isinstance(cause, FootslipError) and way[0] not in faults:
                    faults.add(way[0])
                    print(f"{name}, seed {seed}: {cause!r:.100} at {', '.join(way)}", flush=True)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
            if time.process_time() > end:
                break
    return name, outcomes.total(), outcomes["read"], outcomes["refused"], len(faults)


def main(seconds: str = "10", first: str = "0", *names: str) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    signal.signal(signal.SIGPROF, too_slow)
    warnings.simplefilter("error", RuntimeWarning)
    rows = [fuzz(name, float(seconds), int(first)) for name in names or PARSERS]
    print(table("Fuzzing", ["Parser", "Cases", "Read", "Refused", "Kinds of fault"], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
