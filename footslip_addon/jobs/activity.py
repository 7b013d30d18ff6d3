"""What a process and its descendants are doing, as the system tells it.

Descendants count because the program that was started may be only a launcher, as a snap's, a
Flatpak's and a Windows virtual environment's are.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import NamedTuple


class Activity(NamedTuple):
    pid: int
    parent: int
    seconds: float  # of processor time
    state: str = ""  # as `ps` spells it. Windows has none

    @property
    def is_stopped(self) -> bool:
        return self.state == "T"

    @property
    def is_working(self) -> bool:
        """Whether it runs, or waits its turn for a processor or a disk."""
        return self.state in ("R", "D", "U")


def process_tree(pid: int) -> list[Activity]:
    """The process and its descendants. Empty if it has ended, or if the system will not say."""
    try:
        others = list(_all_processes())
    except (OSError, ValueError, subprocess.SubprocessError):
        return []
    tree = [each for each in others if each.pid == pid]
    for parent in tree:  # which grows
        tree += [each for each in others if each.parent == parent.pid and each not in tree]
    return tree


def _all_processes() -> Iterator[Activity]:
    if sys.platform == "win32":
        return _from_windows()
    return _from_proc() if sys.platform == "linux" else _from_ps()


def _from_proc() -> Iterator[Activity]:
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):  # it has ended
            # The fields after its name, which may hold anything; see proc(5).
            fields = (folder / "stat").read_bytes().rpartition(b")")[2].decode().split()
            seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
            yield Activity(int(folder.name), int(fields[1]), seconds, fields[0])


def _from_ps() -> Iterator[Activity]:
    command = ["/bin/ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "time=", "-o", "state="]
    table = subprocess.check_output(command, text=True, env={"LC_ALL": "C"}, timeout=10)
    for pid, parent, clock, state in map(str.split, table.splitlines()):
        parts = map(float, clock.replace("-", ":").split(":"))  # only its changes need be exact
        yield Activity(int(pid), int(parent), reduce(lambda a, b: 60 * a + b, parts), state[0])


if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _TH32CS_SNAPPROCESS, _PROCESS_QUERY_LIMITED_INFORMATION = 0x2, 0x1000

    class _ProcessEntry32(ctypes.Structure):
        _fields_ = (
            ("dwSize", wintypes.DWORD),
            ("cntUsage", wintypes.DWORD),
            ("th32ProcessID", wintypes.DWORD),
            ("th32DefaultHeapID", ctypes.c_size_t),
            ("th32ModuleID", wintypes.DWORD),
            ("cntThreads", wintypes.DWORD),
            ("th32ParentProcessID", wintypes.DWORD),
            ("pcPriClassBase", wintypes.LONG),
            ("dwFlags", wintypes.DWORD),
            ("szExeFile", ctypes.c_char * wintypes.MAX_PATH),
        )

    def _from_windows() -> Iterator[Activity]:
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateToolhelp32Snapshot.restype = kernel.OpenProcess.restype = wintypes.HANDLE
        snapshot = wintypes.HANDLE(kernel.CreateToolhelp32Snapshot(_TH32CS_SNAPPROCESS, 0))
        entry = _ProcessEntry32(ctypes.sizeof(_ProcessEntry32))
        more = kernel.Process32First(snapshot, ctypes.byref(entry))
        while more:
            pid = entry.th32ProcessID
            if opened := kernel.OpenProcess(_PROCESS_QUERY_LIMITED_INFORMATION, False, pid):
                # Of its start and end, and in the kernel and in itself, in units of 100 ns.
                times = [ctypes.c_uint64() for _ in range(4)]
                kernel.GetProcessTimes(wintypes.HANDLE(opened), *map(ctypes.byref, times))
                kernel.CloseHandle(wintypes.HANDLE(opened))
                seconds = (times[2].value + times[3].value) / 1e7
                yield Activity(pid, entry.th32ParentProcessID, seconds)
            more = kernel.Process32Next(snapshot, ctypes.byref(entry))
        kernel.CloseHandle(snapshot)
