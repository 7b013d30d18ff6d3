"""Outputs that appear whole or not at all."""

import csv
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .delivery import deliver, move
from .drafts import DraftFolder
from .errors import FootslipError, errors_in

Json = dict[str, Any]


def identity(path: Path) -> tuple[int, int] | None:
    """The same by every name, link and letter case of a file or folder. None if there is none."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def is_same(path: Path, other: Path) -> bool:
    return (own := identity(path)) is not None and own == identity(other)


def reachable(path: Path) -> Path:
    """The same place, by a path that already leads there. new/../a does not until new/ is made."""
    detours = (each for each in (path, *path.parents) if each.name == os.pardir)
    return path if all(map(os.path.isdir, detours)) else Path(os.path.realpath(path))


def check_output(
    path: Path, force: bool, inputs: Iterable[Path] = (), how: str = "--force"
) -> None:
    """Refuse to write over an input, or over anything else unless forced."""
    with errors_in(path):
        place = reachable(path)
        if not place.exists():
            return
        if any(is_same(place, source) for source in inputs):
            raise FootslipError("this is an input, and inputs are never overwritten")
        if not force:
            raise FootslipError(f"already exists; use {how} to replace it")


@contextmanager
def atomic(path: Path, keep: bool = True) -> Iterator[Path]:
    """Yield a scratch path on the same disk, and move it to `path` if the block succeeds.

    If a file there cannot be replaced, the new one is left beside it, unless `keep` is off.
    """
    with errors_in(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = DraftFolder(path.parent)
        scratch = folder.path / f"partial{path.suffix}"
        try:
            yield scratch
            _flush(scratch)
            (deliver if keep else move)(scratch, path)
        finally:
            folder.remove()


def _flush(path: Path) -> None:
    """Wait until it is on the disk, which is also when a network folder says that it is full."""
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    """For Footslip's own records, among which a spare copy would be taken for another."""
    with atomic(path, keep=False) as draft:
        draft.write_text(json.dumps(value, indent=indent) + "\n", encoding="utf-8")


def write_csv(
    path: Path, header: Iterable[str], rows: Iterable[Iterable[Any]], keep: bool = True
) -> None:
    """With the byte-order mark by which a spreadsheet knows UTF-8."""
    with atomic(path, keep) as draft, draft.open("w", encoding="utf-8-sig", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(map(_cell, header))
        table.writerows(map(_cell, row) for row in rows)


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    risky = isinstance(value, str) and (value.lstrip()[:1] or " ") in "=+-@"
    return f"'{value}" if risky else value
