"""A job whose result is several files in one folder."""

import json
import re
from contextlib import suppress
from pathlib import Path

from ..errors import FootslipError, errors_in
from ..files import check_output
from ..jobs.job import Job

FILES = "files"  # in the scratch folder
SWEEP, SHEET = "sweep.json", "contact-sheet.png"
IMPOSTOR = ("colour.png", "normal.png", "impostor.blend", "impostor.json")

_LEVEL = re.compile(r"level-\d\d\.mp4")


def level_file(number: int) -> str:
    return f"level-{number:02d}.mp4"


class FolderJob(Job):
    def __init__(self, folder: Path, names: list[str], force: bool) -> None:
        """The last name is of the file that describes the others."""
        with errors_in(folder):
            if folder.exists() and not folder.is_dir():
                raise FootslipError("the output must be a folder")
        for name in names:
            check_output(folder / name, force)
        self._folder, self._names = folder, names
        super().__init__(folder)

    def finish(self) -> str:
        summary, index = super().finish(), self._folder / self._names[-1]
        with errors_in(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            for stale in [*_levels_in(index), index.name]:
                (self._folder / stale).unlink(missing_ok=True)
            for name in self._names:
                (self.scratch / FILES / name).replace(self._folder / name)
        return f"{index}: {summary}"


def _levels_in(index: Path) -> list[str]:
    """The clips of an earlier sweep, which may have had more levels."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        files = [level["file"] for level in json.loads(index.read_bytes())["levels"]]
        return list(filter(_LEVEL.fullmatch, files))
    return []
