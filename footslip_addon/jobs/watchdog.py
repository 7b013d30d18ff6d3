"""Tell a process that has stalled from one that is only slow.

No step has a time limit. A process has stalled when it reports nothing, uses no processor time and
waits for none. Time is counted in looks at it, so a night for which the machine slept is one look.
"""

import time
from collections.abc import Callable

from .activity import process_tree

LOOK_SECONDS = 5.0
STOPPED_LOOKS = 4  # for a process that a signal has stopped
IDLE_LOOKS = 60  # for any other, which may be waiting for a GPU's driver or a download


class Watchdog:
    def __init__(
        self,
        pid: int,
        reports: Callable[[], object] = lambda: None,
        own_seconds: Callable[[], float] = lambda: 0.0,
    ) -> None:
        """`reports` changes when the process reports anything.

        `own_seconds` is the processor time that it says it has used. If the system shows much
        less, the work is done out of sight, as in a container, and idleness proves nothing.
        """
        self._pid, self._reports, self._own_seconds = pid, reports, own_seconds
        self._looked, self._looks, self._quiet_looks = time.monotonic(), 0, 0
        self._reported, self._used = reports(), dict[int, float]()

    def seconds(self) -> float:
        """How long it has been watched, less any time for which the watcher stood still."""
        return self._looks * LOOK_SECONDS

    def stall(self) -> str | None:
        """Call this often. It returns None, or else how the process stalled, to follow its name."""
        if time.monotonic() - self._looked < LOOK_SECONDS:
            return None
        self._looked, self._looks = time.monotonic(), self._looks + 1
        reported, self._reported = self._reported, self._reports()
        tree = process_tree(self._pid) if reported == self._reported else []
        used, self._used = self._used, {each.pid: each.seconds for each in tree}
        is_quiet = tree and used == self._used and not any(each.is_working for each in tree)
        self._quiet_looks = self._quiet_looks + 1 if is_quiet else 0
        seconds = self._quiet_looks * LOOK_SECONDS
        if self._quiet_looks >= STOPPED_LOOKS and any(each.is_stopped for each in tree):
            return f"was suspended for {seconds:g} s"
        if self._quiet_looks >= IDLE_LOOKS and 2 * sum(used.values()) >= self._own_seconds():
            return f"did nothing for {seconds / 60:.0f} minutes"
        return None
