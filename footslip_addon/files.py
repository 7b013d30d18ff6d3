"""Outputs that appear whole or not at all."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import FootslipError, about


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
        with tempfile.TemporaryDirectory(prefix=".footslip-", dir=path.parent) as folder:
            scratch = Path(folder) / f"partial{path.suffix}"
            yield scratch
            scratch.replace(path)
