"""Videos that exist already: their sizes and lengths, and the one format that all are given."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import FootslipError, errors_in
from ...files import Json
from ...jobs.process import Request, ask_once
from ...render.settings import SIDES
from ...words import counted
from ..spec.settings import RenderSection, Value, option_of

MOST_HEIGHT, MOST_FPS = 720, 60.0  # unless the study asks for more
SAME_SHAPE = 0.02  # the share by which aspects may differ, without a note


class Video(NamedTuple):
    width: int
    height: int
    frames: int
    fps: float
    loudness: list[float]  # of its first seconds
    digest: str

    @property
    def seconds(self) -> float:
        return self.frames / self.fps

    @property
    def aspect(self) -> float:
        return self.width / self.height

    def frames_in(self, render: RenderSection) -> int:
        return max(round(min(self.seconds, render.seconds or self.seconds) * render.fps), 1)


def digest_of_video(file: str) -> str:
    with errors_in(file), Path(file).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_videos(files: list[str]) -> tuple[dict[str, Video], list[str]]:
    """Those that Blender can play, by file, and what is wrong with each of the others."""
    videos, faults = {}, []
    for file, found in zip(files, probed("videos", files), strict=True):
        try:
            if "error" in found:
                raise FootslipError(found["error"], file=file)
            videos[file] = Video(**found, digest=digest_of_video(file))
        except FootslipError as error:
            faults.append(str(error))
    return videos, faults


def probed(kind: str, items: list[Any]) -> list[Json]:
    """What a Blender finds in each of some videos or sounds, or else an `error`."""
    return list(ask_once(Request("videos", {kind: items}))["found"]) if items else []


def shared_format(videos: list[Video]) -> dict[str, Value]:
    """The largest picture and rate that all of them fill, so that none looks sharper."""
    height = min(MOST_HEIGHT, *(each.height for each in videos))
    width = height * min(each.aspect for each in videos)
    sides = (min(max(2 * int(side / 2 + 1e-6), SIDES[0]), SIDES[1]) for side in (width, height))
    slowest = (option_of("render.fps").limits or (1,))[0]
    fps = max(min(MOST_FPS, *(each.fps for each in videos)), slowest)
    return {"render.size": "{}x{}".format(*sides), "render.fps": round(float(fps), 3)}


def notes_on_format(videos: list[Video], render: RenderSection) -> list[str]:
    notes = []
    if cut := sum(abs(each.aspect / render.aspect() - 1) > SAME_SHAPE for each in videos):
        notes.append(
            f"The edges are cut from {counted(cut, 'video')} to fill {render.size} pixels, since "
            "bars would tell the method. Check in the gallery that the figure stays in view."
        )
    if len({round(each.fps) for each in videos}) > 1:
        notes.append(f"The videos differ in frame rate, and all are shown at {render.fps:g} fps.")
    return notes
