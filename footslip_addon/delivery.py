"""Move finished outputs into place, and keep them if that fails.

Windows will not replace, rename or delete a file that a player or a spreadsheet has open.
"""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from .errors import FootslipError

# Seconds before each further try, since a virus scanner holds a file only for a moment.
PAUSES = (0.05, 0.2, 0.75) if os.name == "nt" else ()


class KeptError(FootslipError):
    """An output could not be put in place, and is at `kept`."""

    def __init__(self, path: Path, error: OSError, kept: Path, noun: str) -> None:
        cause = error.strerror or str(error)
        if isinstance(error, PermissionError):
            cause += "; another program may have it open"
        super().__init__(
            f"it could not be replaced ({cause}). The new {noun} {kept}", file=str(path)
        )
        self.kept = kept


def move(file: Path, path: Path) -> None:
    for pause in PAUSES:
        with suppress(PermissionError):
            file.replace(path)
            return
        time.sleep(pause)
    file.replace(path)


def deliver(draft: Path, path: Path, spare: Path | None = None) -> None:
    """Move the draft to `path`. Failing that, keep it as `spare`, by default NAME-new beside it."""
    try:
        move(draft, path)
    except OSError as error:
        if not path.is_file():
            raise
        kept = _unused(spare or path.with_stem(f"{path.stem}-new"))
        kept.parent.mkdir(exist_ok=True)
        move(draft, kept)
        raise KeptError(path, error, kept, "one is kept as") from error


def deliver_all(drafts: Mapping[Path, Path], stale: Iterable[Path], scratch: Path) -> None:
    """Move drafts to their paths in one folder, in order, and remove the `stale` files there.

    If any fails, the folder's files are left as they were, and the drafts go in a folder named new.
    The files that are replaced end up in `scratch`.
    """
    earlier = dict.fromkeys([*reversed(list(drafts.values())), *stale])
    moves = [(path, scratch / f"old-{path.name}") for path in earlier if path.is_file()]
    done: list[tuple[Path, Path]] = []
    for file, path in [*moves, *drafts.items()]:
        try:
            move(file, path)
        except OSError as error:
            for origin, place in reversed(done):
                move(place, origin)
            blocked = path if file in drafts else file
            (kept := _unused(blocked.with_name("new"))).mkdir()
            for draft, wanted in drafts.items():
                move(draft, kept / wanted.name)
            raise KeptError(blocked, error, kept, "files are kept in") from error
        done.append((file, path))


def _unused(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(each for each in numbered if not each.exists()) if path.exists() else path
