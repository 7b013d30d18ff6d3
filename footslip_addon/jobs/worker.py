"""A job, as one of its workers sees it."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ..errors import FootslipError
from .bake_cache import BakeCache
from .job import ERROR, ORDER, PROGRESS, RESULT

_PARENT = os.getppid()


def quit_if_orphaned() -> None:
    if os.getppid() != _PARENT:
        os._exit(1)


class WorkerContext:
    def __init__(self, arguments: list[str]) -> None:
        self.scratch, self.leads = Path(arguments[0]), arguments[1] == "0"
        self.order = json.loads((self.scratch / ORDER).read_text(encoding="utf-8"))
        self.options = SimpleNamespace(**self.order.get("options", {}))

    def tick(self, phase: str, total: int) -> None:
        quit_if_orphaned()
        if total:
            with (self.scratch / PROGRESS).open("a") as progress:
                progress.write(f"{time.monotonic()}\t{total}\t{phase}\n")

    def bakes(self) -> BakeCache:
        return BakeCache(Path(self.order["bakes"]), (self.scratch, self.tick))

    def work(self, task: Callable[["WorkerContext"], dict[str, Any]]) -> None:
        try:
            file, text = RESULT, json.dumps(task(self))
        except OSError as error:
            file, text = ERROR, f"{self.scratch.parent}: {error.strerror or error}"
        except FootslipError as error:
            error.file = error.file or self.order.get("file")
            file, text = ERROR, str(error)
        if self.leads:
            (self.scratch / file).write_text(text, encoding="utf-8")
