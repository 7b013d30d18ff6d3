"""Folders for unfinished outputs. One that a killed process leaves is removed by a later write."""

import os
import shutil
import sys
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

DRAFT = ".footslip-draft-"  # begins such a folder's name. The id of its process follows
LOCK = ".lock"  # in it, locked while it is in use. It holds the name of the machine
ABANDONED = 24 * 3600.0  # seconds without a change, where the lock cannot tell


def new_folder(parent: Path, prefix: str) -> Path:
    """Not by `tempfile`: on Windows, files moved out of its folders stay private to their owner."""
    folder = parent / f"{prefix}{os.urandom(6).hex()}"
    folder.mkdir()
    return folder


class DraftFolder:
    def __init__(self, parent: Path) -> None:
        _remove_abandoned_once(parent.absolute(), int(time.monotonic() // 60))
        self.path = new_folder(parent, _own_prefix())
        self._lock: int | None = None
        with suppress(OSError):  # some network folders have no locks
            self._lock = os.open(self.path / LOCK, os.O_CREAT | os.O_RDWR, 0o666)
            if sys.platform != "win32":  # where being open is lock enough
                os.lockf(self._lock, os.F_TLOCK, 0)
            os.write(self._lock, _machine())

    def remove(self) -> None:
        lock, self._lock = self._lock, None
        if lock is not None:
            with suppress(OSError):
                os.close(lock)
        shutil.rmtree(self.path, ignore_errors=True)


@lru_cache(maxsize=64)
def _remove_abandoned_once(parent: Path, _minute: int) -> None:
    """Or writing many files to one folder would list it for each."""
    with suppress(OSError):
        for name in os.listdir(parent):  # noqa: PTH208 - a Path for each name is slow
            with suppress(OSError):
                if name.startswith(DRAFT) and _is_abandoned(folder := parent / name):
                    for beside in parent.glob(f"{name}.*"):  # as a .blend's draft must be
                        beside.unlink()
                    shutil.rmtree(folder)


def _is_abandoned(folder: Path) -> bool:
    changed = max(each.lstat().st_mtime for each in (folder, *folder.iterdir()))
    if time.time() - changed > ABANDONED:
        return True
    # A process is not kept out by its own lock, and nor may another machine be.
    if folder.name.startswith(_own_prefix()):
        return False
    with (folder / LOCK).open("r+b") as lock:
        if lock.read() != _machine():
            return False
        if sys.platform != "win32":
            lock.seek(0)
            os.lockf(lock.fileno(), os.F_TEST, 0)  # raises if it is locked
    if sys.platform == "win32":
        (folder / LOCK).unlink()  # raises if it is open
    return True


def _own_prefix() -> str:
    return f"{DRAFT}{os.getpid()}-"


def _machine() -> bytes:
    name = os.environ.get("COMPUTERNAME", "") if sys.platform == "win32" else os.uname().nodename
    return os.fsencode(f"on {name}")
