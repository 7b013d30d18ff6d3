"""A `footslip` command in a plain Python beside Blender, which so needs no threads and no scipy."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from ..errors import FootslipError
from .find_python import environment
from .job import POLL, Progress


class CommandJob:
    """It has the methods of a `Job`, to be followed like one."""

    engine_note = ""

    def __init__(self, command: list[str], scratch: str, topic: str = "") -> None:
        self.topic = topic
        folder = Path(tempfile.mkdtemp(dir=scratch))
        self._results, self._remarks = folder / "results", folder / "remarks"
        settings = environment() | {"PYTHONIOENCODING": "utf-8"}
        with self._results.open("wb") as out, self._remarks.open("wb") as err:
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, env=settings
            )

    def running(self) -> bool:
        return self._process.poll() is None

    def progress(self) -> Progress:
        return Progress(text="Working")

    def wait(self, _: Callable[[Progress], None]) -> None:
        self._process.wait()

    def first_line(self) -> str:
        """Waits for it."""
        while not (said := self._results.read_text(encoding="utf-8")).endswith("\n"):
            if not self.running():
                return self.finish()
            time.sleep(POLL)
        return said.splitlines()[0]

    def remarks(self) -> list[str]:
        return self._remarks.read_text(encoding="utf-8", errors="replace").splitlines()

    def finish(self) -> str:
        if status := self._process.wait():
            last = (self.remarks() or [f"it stopped with status {status}"])[-1]
            raise FootslipError(last.removeprefix("footslip: "))
        return self._results.read_text(encoding="utf-8").strip()

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()
