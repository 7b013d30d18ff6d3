"""What the render workers are asked for, and the jobs that move their files to the output."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from pathlib import Path

from ..delivery import deliver, deliver_all
from ..errors import FootslipError, errors_in
from ..files import check_output, reachable
from ..jobs.job import FILES, FRAMES, VIDEO, BlenderJob, options_of
from ..jobs.process import Request
from ..words import counted
from .engine_choice import choose_engine
from .settings import RenderSettings

SWEEP, CONTACT_SHEET = "sweep.json", "contact-sheet.png"
IMPOSTOR_FILES = ("colour.png", "normal.png", "impostor.blend", "impostor.json")


def level_file(number: int) -> str:
    return f"level-{number:02d}.mp4"


@dataclass(frozen=True)
class ClipRequest(Request):
    """Render motion files side by side on mannequins, or else a scene of a .blend file."""

    task: str = "clip"
    labels: dict[str, str] = field(default_factory=dict)  # by each motion file's absolute path
    blend: str = ""
    scene: str = ""


@dataclass(frozen=True)
class CharacterRequest(Request):
    """Make a cloth sweep, an impostor or a crowd, from `file` or from an armature in `blend`."""

    export: bool = False  # write an impostor's files, in place of adding it to the scene
    blend: str = ""
    scene: str = ""
    armature: str = ""
    mannequin: bool = True  # use a mannequin, as the armature has no meshes of the user's
    garment: str = ""  # the user's own object
    pin_group: str = ""
    earlier: int = 0  # how many sweeps or impostors the scene has, which the new one goes beside


@dataclass(frozen=True)
class Output:
    """Where a render goes: an MP4, numbered PNGs beside a name, or a folder of them."""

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
                raise FootslipError("this is a folder; give the video another name")
            if self.is_video and any(side % 2 for side in pixels):
                raise FootslipError("H.264 needs an even width and height")
            for file in self.existing():
                check_output(file, force)

    def receive(self, files: list[Path], scratch: Path) -> None:
        """Move a finished video, or finished frames in order, into place."""
        with errors_in(self.path):
            self.folder.mkdir(parents=True, exist_ok=True)
            if self.is_video:
                deliver(files[0], self.path)
                return
            # Only an unbroken run from the first frame can be an earlier render.
            stale = takewhile(Path.exists, map(self._frame, count(1)))
            deliver_all({file: self._frame(k) for k, file in enumerate(files, 1)}, stale, scratch)

    def _frame(self, number: int) -> Path:
        return self.folder / f"{self._prefix}{number:04d}.png"


class RenderJob(BlenderJob):
    """A job whose result is one video, or its frames."""

    def __init__(self, path: Path, settings: RenderSettings, force: bool) -> None:
        self._output = Output(path := reachable(path))
        self._output.check(settings.pixels(), force)
        engine, self.description = choose_engine(settings.engine)
        self._settings = replace(settings, engine=engine)
        super().__init__(path)

    def start(self, request: Request, verbose: bool = False, workers: int = 1) -> None:
        options, video = request.options | options_of(self._settings), self._output.is_video
        super().start(replace(request, options=options, video=video), verbose, workers)

    def finish(self) -> str:
        summary, frames = super().finish(), sorted((self.scratch / FRAMES).iterdir())
        files = [self.scratch / VIDEO] if self._output.is_video else frames
        self._output.receive(files, self.scratch)
        length = counted(self.progress().total, "frame")
        made = f"{self._output.path}: {length} at {self._settings.fps:g} fps"
        return f"{made}. {summary}" if summary else made


class FolderJob(BlenderJob):
    """A job whose result is several files in one folder. The last named describes the others."""

    def __init__(self, folder: Path, names: Sequence[str], force: bool) -> None:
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
            drafts = {self.scratch / FILES / name: self._folder / name for name in self._names}
            deliver_all(drafts, (self._folder / name for name in _levels_in(index)), self.scratch)
        return f"{index}: {summary}"


def _levels_in(index: Path) -> list[str]:
    """The clips of an earlier sweep, which may have had more levels."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        files = [level["file"] for level in json.loads(index.read_bytes())["levels"]]
        return [file for file in files if re.fullmatch(r"level-\d\d\.mp4", file)]
    return []
