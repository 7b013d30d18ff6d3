"""The cores and the memory that this process may use. A container or a scheduler limits both."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# The arrays are too small for a BLAS's threads, which only spin on cores that other work needs.
ONE_BLAS_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    quotas = [*_limits("cpu", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    allowed = [math.ceil(quota / period) for quota, period in quotas]
    return min(usable, int(os.environ.get("SLURM_CPUS_PER_TASK") or usable), *allowed)


def free_memory() -> int:
    """Roughly, in bytes."""
    limits = [*_limits("memory", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([_free_on_machine(), *(limit for [limit] in limits)])


def _free_on_machine() -> int:
    if sys.platform == "win32":
        import ctypes

        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX: its size, all memory, free memory, ...
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[2])
    with suppress(OSError, IndexError):
        return 1024 * int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0])
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2  # macOS says no more


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in those files, for each of Linux's control groups above us that sets a limit."""
    for folder in _groups(controller):
        with suppress(OSError, ValueError):  # no limit is "max", or -1
            numbers = [int(word) for name in files for word in (folder / name).read_text().split()]
            if min(numbers) > 0:
                yield numbers


def _groups(controller: str) -> Iterator[Path]:
    with suppress(OSError, ValueError):
        for line in OWN_GROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):  # version 2, or 1
                own = Path(path.lstrip("/"))
                yield from (GROUPS / controllers / each for each in (own, *own.parents))
