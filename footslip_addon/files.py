"""Outputs that appear whole or not at all."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import FootslipError, about

DRAFT = ".footslip-draft-"  # begins the name of a folder that holds an unfinished output


def check_output(path: Path, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse to write over an input, or over anything else unless forced."""
    with about(path):
        if not path.exists():
            return
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise FootslipError("this is an input, and inputs are never overwritten")
        if not force:
            raise FootslipError("already exists; use --force to replace it")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path on the same disk, and move it to `path` if the block succeeds."""
    with about(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=DRAFT, dir=path.parent) as folder:
            scratch = Path(folder) / f"partial{path.suffix}"
            yield scratch
            flush(scratch)
            scratch.replace(path)


def flush(path: Path) -> None:
    """Wait until it is on the disk, which is also when a network folder says that it is full."""
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps(value, indent=indent) + "\n", encoding="utf-8")
