"""Work for `parallel_map`, in a module that a new Python imports at once."""

import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

from footslip_addon.files import atomic
from footslip_addon.jobs.parallel import parallel_map


def die_at(fatal, number, cause=signal.SIGKILL):
    if number in fatal:
        os.kill(os.getpid(), cause)
    return number, os.getpid()


def write_for_ever(path):
    with path.with_name("pipe").open("wb", buffering=0) as pipe, atomic(path):
        pipe.write(b"+")
        while True:
            time.sleep(0.01)


def write_two(folder, threads):
    threading.active_count = lambda: threads
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        list(parallel_map(write_for_ever, [Path(folder, name) for name in "ab"], jobs=2))
