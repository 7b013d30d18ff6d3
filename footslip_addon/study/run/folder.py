"""A set's folder: which clips are done, and the versions that made them.

A clip is done once its record names a file that matches it. Each file is put in place whole, the
record last, and no two clips share one. So a killed run leaves nothing that passes for a clip,
and shards need no locks, which network folders often lack.
"""

import hashlib
import json
import os
import shutil
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ...delivery import KeptError, deliver, move
from ...drafts import DRAFT
from ...errors import FootslipError, errors_in
from ...files import Json, write_json
from ...json_shapes import Shape, misfit

VERSION = 1  # of set.json and the records
MANIFEST, TABLE, GALLERY = "manifest.json", "manifest.csv", "gallery.html"
PULSE = 1.5  # seconds within which a live run touches its scratch folder
ABANDONED = 3600  # seconds without a sign of life, after which a run's scratch folder is removed


class SetFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.records = path, path / "records"
        self.bakes = path / "bakes"
        self._set_file, self._work = self.records / "set.json", path / ".work"

    @staticmethod
    def name_of(key: str) -> str:
        return f"clips/{key}.mp4"

    def _unused(self, key: str) -> Path:
        return self.path / "unused" / f"{key}.mp4"

    def _read_set_file(self) -> Json:
        with errors_in(self._set_file):
            if not self._set_file.exists():
                return {}
        shape: Shape = {"study": lambda name: isinstance(name, str) and "\0" not in name}
        shape |= {"versions": {"blender": str, "*": str}}
        return read_versioned(self._set_file, VERSION, shape, "delete it, and run again")

    def versions(self) -> dict[str, str] | None:
        return self._read_set_file().get("versions")

    def study(self) -> Path | None:
        """The study file that the set was last rendered from."""
        name = self._read_set_file().get("study")
        return self.absolute_path(name) if name else None

    def relative_path(self, file: Path) -> str:
        """A file's path relative to the set, so that the two can be moved together."""
        way = file.parent.resolve() / file.name
        with suppress(ValueError):  # on another drive, it stays absolute
            way = Path(os.path.relpath(way, self.path.resolve()))
        return way.as_posix()

    def absolute_path(self, way: str) -> Path:
        return Path(os.path.normpath(self.path.resolve() / way))

    def check(self, versions: dict[str, str], force: bool) -> None:
        """Refuse to mix versions in one set, or to replace files that are not a set's."""
        with errors_in(self.path):
            if self.path.exists() and not self.path.is_dir():
                raise FootslipError("the output must be a folder")
            theirs = [n for n in (MANIFEST, TABLE, GALLERY) if (self.path / n).exists()]
            pinned = self.versions()
            if force or pinned == versions:
                return
            if pinned:
                raise FootslipError(
                    f"this set was rendered with {_named(pinned)}, and this is {_named(versions)}. "
                    "Use those versions, another folder, or --force to render all of it again"
                )
            if theirs and not self.records.is_dir():
                raise FootslipError(f"{theirs[0]} is here already; use --force to replace it")

    def claim(self, study: Path, versions: dict[str, str], force: bool) -> None:
        self.check(versions, force)
        with errors_in(self.path):
            self.records.mkdir(parents=True, exist_ok=True)
            mine = {"version": VERSION, "study": self.relative_path(study), "versions": versions}
            if self._read_set_file() != mine:
                write_json(self._set_file, mine)

    def record(self, key: str, aside: bool = False) -> Json | None:
        """A finished clip's record, or None. With `aside`, its video is looked for in unused/."""
        file = self._unused(key) if aside else self.path / self.name_of(key)
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            record, found = json.loads((self.records / f"{key}.json").read_bytes()), file.stat()
            untouched = (found.st_size, found.st_mtime_ns) == (record["bytes"], record["modified"])
            if untouched or _sha256(file) == record["sha256"]:  # reading every video is slow
                return dict(record)
        return None

    def find(self, clip: Json) -> Path | None:
        """The unchanged file of a clip that a manifest or results name, in use or set aside."""
        key = Path(clip["file"]).stem
        for aside, file in ((False, self.path / self.name_of(key)), (True, self._unused(key))):
            if (self.record(key, aside) or {}).get("sha256") == clip["sha256"]:
                return file
        return None

    def failure(self, key: str) -> str | None:
        with suppress(FileNotFoundError, ValueError):
            return json.loads((self.records / f"{key}.json").read_bytes()).get("error")
        return None

    def receive(self, key: str, video: Path, result: Json, seconds: float) -> None:
        """Move a rendered video, which `atomic` has flushed, into the set, and record it.

        If its place is blocked, it waits in unused/ for the next run, and KeptError is raised.
        """
        found, file = video.stat(), self.path / self.name_of(key)
        record = {"sha256": _sha256(video), "bytes": found.st_size, "modified": found.st_mtime_ns}
        file.parent.mkdir(exist_ok=True)
        record |= {"seconds": round(seconds, 2), "result": result}
        try:
            deliver(video, file, spare=self._unused(key))
        except KeptError:
            write_json(self.records / f"{key}.json", record)
            raise
        write_json(self.records / f"{key}.json", record)

    def fail(self, key: str, error: str) -> None:
        write_json(self.records / f"{key}.json", {"error": error})

    def bring_back(self, keys: list[str]) -> None:
        """Take back the clips that an earlier version of the study moved to unused/."""
        for key in keys:
            if self._unused(key).exists() and not self.record(key):
                _move(self._unused(key), self.path / self.name_of(key))

    def set_aside(self, keys: set[str]) -> int:
        """Move our other clips away. Observers may have seen them, so none is deleted."""
        others = [file for file in (self.path / "clips").glob("*.mp4") if file.stem not in keys]
        others = [file for file in others if (self.records / f"{file.stem}.json").exists()]
        for file in others:
            _move(file, self._unused(file.stem))
        return len(others)

    def is_unrecorded(self, key: str) -> bool:
        """Whether the clip has a file, but none that matches its record, so is rendered anew."""
        has_file = (self.path / self.name_of(key)).exists() or self._unused(key).exists()
        return has_file and not (self.record(key) or self.record(key, aside=True))

    def retire(self, keys: list[str]) -> None:
        """Move clips to unused/. One that is unrecorded gets a name that no render brings back."""
        with errors_in(self.path):
            for key in keys:
                file = self.path / self.name_of(key)
                if self.record(key):
                    _move(file, self._unused(key))
                    continue
                for each in filter(Path.exists, (file, self._unused(key))):
                    if each == file or not self.record(key, aside=True):
                        _move(each, self._unused(f"{key}-{_sha256(each)[:8]}"))

    def new_scratch(self) -> Path:
        """A scratch folder for one run, which must touch it every `PULSE` seconds."""
        return self._work / uuid.uuid4().hex[:12]

    def remove_abandoned(self) -> None:
        """Remove what runs left that were killed long ago."""
        drafts = [*self.path.glob(f"{DRAFT}*"), *self.path.glob(f"*/{DRAFT}*")]
        for scratch, touched in _touched([*self._work.glob("*"), *drafts]).items():
            if time.time() - touched > ABANDONED:
                shutil.rmtree(scratch, ignore_errors=True)

    def remove_scratch(self) -> bool:
        """Remove all scratch folders and say so, unless another run shows signs of life."""
        if before := _touched(self._work.glob("*")):
            time.sleep(PULSE)
            if _touched(self._work.glob("*")).items() - before.items():
                return False
        shutil.rmtree(self._work, ignore_errors=True)
        return True


def read_versioned(file: Path, version: int, shape: Shape, remedy: str) -> Json:
    """One of a set's JSON files."""
    with errors_in(file):
        try:
            found = json.loads(file.read_bytes())
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", None)
            raise FootslipError(f"this file is damaged; {remedy}", line) from error
        if misfit(found, {"version": int}) is None and found["version"] > version:
            raise FootslipError("this set needs a later Footslip")
        if (part := misfit(found, {"version": lambda own: own == version} | shape)) is not None:
            where = f" at {part:.80}" if part else ""
            raise FootslipError(f"this file is damaged{where}; {remedy}")
        return dict(found)


def _move(file: Path, place: Path) -> None:
    place.parent.mkdir(exist_ok=True)
    with suppress(FileNotFoundError):  # another shard has moved it
        move(file, place)


def _touched(folders: Iterable[Path]) -> dict[Path, float]:
    times = {}
    for folder in folders:
        with suppress(FileNotFoundError):
            times[folder] = folder.stat().st_mtime
    return times


def _named(versions: dict[str, str]) -> str:
    return " and ".join(f"{name.title()} {version}" for name, version in versions.items())


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
