"""A job whose result is one video, or its frames."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..errors import errors_in
from ..jobs.job import FRAMES, VIDEO, Job, options_of
from ..options import Settings
from ..words import counted
from .output import Output
from .settings import RenderSettings


class RenderJob(Job):
    def __init__(self, path: Path, settings: RenderSettings, force: bool) -> None:
        self.output = Output(path)
        self.output.check(settings.pixels(), force)
        engine, self.engine_note = settings.chosen_engine()
        self.settings = replace(settings, engine=engine)
        super().__init__(path)

    def start_clips(self, labelled: dict[Path, str], *setup: Settings, verbose: bool) -> None:
        """Render BVH files side by side, each under its label, in scenes built from `setup`."""
        clips = [{"file": str(file.absolute()), "label": text} for file, text in labelled.items()]
        self.start("render.workers.clip", {"clips": clips, "options": options_of(*setup)}, verbose)

    def start_blend(self, blend: Path, scene: str) -> None:
        self.start("render.workers.clip", {"blend": str(blend), "scene": scene}, verbose=False)

    def start(self, module: str, order: dict[str, Any], verbose: bool, workers: int = 1) -> None:
        shown = {"render": asdict(self.settings), "video": self.output.is_video}
        super().start(module, order | shown, verbose, workers)

    def finish(self) -> str:
        summary, frames = super().finish(), sorted((self.scratch / FRAMES).iterdir())
        with errors_in(self.output.path):
            self.output.folder.mkdir(parents=True, exist_ok=True)
        self.output.receive([self.scratch / VIDEO] if self.output.is_video else frames)
        length = counted(self.progress().total, "frame")
        made = f"{self.output.path}: {length} at {self.settings.fps:g} fps"
        return f"{made}. {summary}" if summary else made
