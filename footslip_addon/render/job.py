"""Start a render in another Blender, watch it, and put its result in place.

The caller's scene and render settings are never touched, a crash costs only the render, and
nothing appears at the output until every frame is done. The two processes talk through files
in a scratch folder, which can be polled without threads on every system.
"""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import FootslipError, about
from ..files import new_folder
from ..options import Settings
from ..words import clock, counted
from .blenders import last_words, module_command
from .output import Output
from .settings import RenderSettings

ORDER, PROGRESS, ERROR, LOG = "order.json", "progress.txt", "error.txt", "blender.log"
VIDEO, FRAMES = "video.mp4", "frames"
POLL = 0.2  # seconds


@dataclass(frozen=True)
class Progress:
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    text: str = ""  # in place of the count of frames

    def __str__(self) -> str:
        if not self.total:
            return "Starting Blender"
        text = self.text or f"Frame {self.done} of {self.total}"
        if self.seconds_left is None or self.done == self.total:
            return text
        return f"{text}, {clock(self.seconds_left)} left"


class RenderJob:
    """Use as a context manager: leaving it stops the render and removes the scratch folder."""

    def __init__(self, path: Path, settings: RenderSettings, force: bool) -> None:
        self.output = Output(path)
        self.output.check(settings.pixels(), force)
        engine, self.engine_note = settings.chosen_engine()
        self._settings = replace(settings, engine=engine)
        self._process: subprocess.Popen[bytes] | None = None
        with about(path):
            nearest = next(p for p in (path.absolute(), *path.absolute().parents) if p.is_dir())
            self.scratch = new_folder(nearest, ".footslip-")

    def __enter__(self) -> "RenderJob":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start_clips(self, labelled: dict[Path, str], *setup: Settings, verbose: bool) -> None:
        """Render BVH files side by side, each under its label, in scenes built from `setup`."""
        clips = [{"file": str(file.absolute()), "label": text} for file, text in labelled.items()]
        options = {name: value for part in setup for name, value in asdict(part).items()}
        self._start({"clips": clips, "options": options}, verbose)

    def start_blend(self, blend: Path, scene: str) -> None:
        self._start({"blend": str(blend), "scene": scene}, verbose=False)

    def _start(self, source: dict[str, Any], verbose: bool) -> None:
        order = source | {"render": asdict(self._settings), "video": self.output.is_video}
        (self.scratch / ORDER).write_text(json.dumps(order), encoding="utf-8")
        command = module_command("render.worker", str(self.scratch))
        with (self.scratch / LOG).open("wb") as log:
            sink = sys.stderr if verbose else log
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink
            )

    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def progress(self) -> Progress:
        """The file has the frame count and then each frame's finishing time, a line each."""
        file = self.scratch / PROGRESS
        lines = file.read_text().split("\n")[:-1] if file.exists() else []
        if not lines:
            return Progress()
        total, times = int(lines[0]), [float(line) for line in lines[1:]]
        # The first frame compiles shaders, so the pace is taken from the ones after it.
        pace = (times[-1] - times[0]) / (len(times) - 1) if len(times) > 1 else None
        return Progress(len(times), total, pace and pace * (total - len(times)))

    def wait(self, show: Callable[[Progress], None]) -> None:
        while self.running():
            show(self.progress())
            time.sleep(POLL)
        show(self.progress())

    def finish(self) -> str:
        """Deliver the result of a process that has ended, and describe it."""
        assert self._process is not None
        if (self.scratch / ERROR).exists():
            raise FootslipError((self.scratch / ERROR).read_text(encoding="utf-8"))
        if self._process.returncode:
            raise FootslipError(last_words(self._process.returncode, self.scratch / LOG))
        frames = sorted((self.scratch / FRAMES).iterdir())
        with about(self.output.path):
            self.output.folder.mkdir(parents=True, exist_ok=True)
        self.output.receive([self.scratch / VIDEO] if self.output.is_video else frames)
        length = counted(self.progress().total, "frame")
        return f"{self.output.path}: {length} at {self._settings.fps:g} fps"

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)
