"""A folder of finished bakes, each named for all that it depends on. Needs no Blender.

Any number of workers may want the same bakes at once. Each takes those that no other has claimed,
and then waits for the rest. A claim only saves work, so one that is lost or ignored does no harm.
"""

import hashlib
import os
import time
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .. import VERSION
from ..errors import FootslipError, errors_in
from ..files import atomic

FORMAT = 1
PATIENCE = 30.0  # seconds without a sign of life, after which a claim is void
POLL = 0.1  # seconds

ReportStep = Callable[[str, int], None]  # see WorkerContext.report_step
BakeFunction = Callable[[Callable[[], None]], Mapping[str, Any]]  # calls its argument each step


class UnbakedError(FootslipError):
    """A bake is missing from a folder that may only be read."""


def digest(*parts: object) -> str:
    """A short hash of arrays, and of whatever else has a stable `repr`."""
    whole = hashlib.sha256(f"{VERSION} {FORMAT}".encode())
    for part in parts:
        whole.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return whole.hexdigest()[:20]


class BakeCache:
    def __init__(self, folder: Path, worker: tuple[Path, ReportStep] | None = None) -> None:
        """To bake as well as read, give a worker's scratch folder and its `report_step`."""
        self.folder, self._worker = folder, worker
        self._seen: dict[str, tuple[int, float]] = {}

    def file(self, name: str) -> Path:
        return self.folder / f"{name}.npz"

    def read(self, name: str, *fields: str) -> list[Any]:
        with errors_in(self.file(name)):
            try:
                with np.load(self.file(name)) as arrays:
                    return [arrays[field][()] for field in fields]
            except (zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
                raise FootslipError("this bake is damaged; delete it, and run again") from error

    def ensure(self, functions: Mapping[str, BakeFunction], phase: str, steps: int) -> None:
        """Return once all of these bakes exist. Each takes about `steps` steps of the phase."""
        missing = [name for name in functions if not self.file(name).exists()]
        if missing and not self._worker:
            raise UnbakedError("it has not been baked", file=str(self.folder))
        total = steps * len(missing)
        with errors_in(self.folder):
            while missing := [name for name in missing if not self.file(name).exists()]:
                assert self._worker
                if name := next(filter(self._claim, missing), None):
                    self._bake(name, functions[name], phase, total)
                else:
                    self._worker[1](phase, 0)
                    time.sleep(POLL)

    def _bake(self, name: str, function: BakeFunction, phase: str, total: int) -> None:
        claim = self._claim_file(name)

        def step() -> None:
            assert self._worker
            with suppress(FileNotFoundError):
                os.utime(claim)
            self._worker[1](phase, total)

        try:
            arrays = {} if self.file(name).exists() else function(step)
            if not self.file(name).exists():  # never replace one that others may have used
                with atomic(self.file(name), keep=False) as draft:
                    np.savez(draft, version=FORMAT, **arrays)
        finally:
            claim.unlink(missing_ok=True)

    def _claim_file(self, name: str) -> Path:
        return self.folder / f".{name}.claim"

    def _claim(self, name: str) -> bool:
        assert self._worker
        claim, own = self._claim_file(name), os.fsencode(self._worker[0].absolute())
        self.folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), claim.open("xb") as stream:
            return bool(stream.write(own))
        with suppress(FileNotFoundError):
            # Clocks differ between machines, so only a change of the time counts.
            touched, owner = claim.stat().st_mtime_ns, Path(os.fsdecode(claim.read_bytes()))
            if self._seen.get(name, (None,))[0] != touched:
                self._seen[name] = touched, time.monotonic()
            if not owner.exists() or time.monotonic() - self._seen[name][1] > PATIENCE:
                claim.unlink()
        return False
