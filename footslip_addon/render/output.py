"""Where a render goes: an MP4, numbered PNGs beside a name, or a folder of them."""

import re
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

from ..errors import FootslipError, errors_in
from ..files import check_output


@dataclass(frozen=True)
class Output:
    path: Path

    @property
    def is_video(self) -> bool:
        return self.path.suffix.lower() == ".mp4"

    @property
    def _is_folder(self) -> bool:
        return self.path.suffix.lower() not in (".mp4", ".png")

    @property
    def folder(self) -> Path:
        return self.path if self._is_folder else self.path.parent

    @property
    def _prefix(self) -> str:
        return "" if self._is_folder else f"{self.path.stem}_"

    def existing(self) -> list[Path]:
        """The files that this render might replace."""
        if self.is_video:
            return [self.path] if self.path.exists() else []
        numbered = re.compile(rf"{re.escape(self._prefix)}\d{{4,}}\.png")
        return sorted(file for file in self.folder.glob("*.png") if numbered.fullmatch(file.name))

    def check(self, pixels: tuple[int, int], force: bool) -> None:
        with errors_in(self.path):
            if self._is_folder and self.path.suffix and not self.path.is_dir():
                raise FootslipError("the output must be an .mp4, a .png or a folder")
            if self.is_video and self.path.is_dir():
                raise FootslipError("this is a folder")
            if self.is_video and any(side % 2 for side in pixels):
                raise FootslipError("H.264 needs an even width and height")
            for file in self.existing():
                check_output(file, force)

    def receive(self, files: list[Path]) -> None:
        """Move a finished video, or finished frames in order, into place."""
        with errors_in(self.path):
            if self.is_video:
                files[0].replace(self.path)
                return
            # Only an unbroken run from the first frame can be an earlier render.
            for stale in takewhile(Path.exists, map(self._frame, count(1))):
                stale.unlink()
            for number, file in enumerate(files, 1):
                file.replace(self._frame(number))

    def _frame(self, number: int) -> Path:
        return self.folder / f"{self._prefix}{number:04d}.png"
