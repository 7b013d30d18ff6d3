"""Videos and sounds that exist already: look into them for planning, and make clips of them."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ...errors import FootslipError, errors_in
from ...files import Json
from ...jobs.job import FRAMES, VIDEO
from ...jobs.process import RENDERING, Request
from ...jobs.worker import WorkerContext, serve
from ...render.pictures import write_png
from ...render.settings import SIDES
from ...render.video.decode import open_movie
from ...render.video.encode import encode
from ...render.video.mp4 import Sound
from ...render.video.sound import encoded_sound, loudness
from ..plan.plan import ClipSpec
from ..plan.videos import digest_of_video
from ..spec.shots import VideoShot

LISTENED = 10.0  # seconds of a video's sound, by which it is told from the others'


def main(arguments: list[str]) -> None:
    serve(arguments, Request, lambda worker: _probe(**worker.request.options))


def _probe(videos: Sequence[str] = (), sounds: Sequence[tuple[str, float]] = ()) -> Json:
    found = [_tried(_video, file) for file in videos]
    return {"found": found + [_tried(_sound, *each) for each in sounds]}


def _tried(read: Callable[..., Json], file: str, *more: float) -> Json:
    try:
        with errors_in(file):
            return read(Path(file), *more)
    except FootslipError as error:
        return {"error": error.cause}


def _video(file: Path) -> Json:
    with open_movie(file) as movie:
        if movie.frames < 2:
            raise FootslipError("this video has only one frame")
        movie.picture(movie.frames - 1, (SIDES[0], SIDES[0]))
        found = {name: getattr(movie, name) for name in ("width", "height", "frames", "fps")}
    try:
        return found | _sound(file, min(movie.frames / movie.fps, LISTENED))
    except FootslipError:  # some Blenders refuse a file that has no sound
        return found | {"loudness": []}


def _sound(file: Path, seconds: float) -> Json:
    return {"loudness": loudness(file, seconds).round(5).tolist()}


def sound_of(spec: ClipSpec) -> Sound | None:
    """It resets Blender, so it comes before the clip's scene."""
    if not (track := spec.sound):
        return None
    with errors_in(track.file):
        _check_unchanged(track.file, track.digest)
        return encoded_sound(Path(track.file), spec.seconds)


def _check_unchanged(file: str, digest: str) -> None:
    if digest_of_video(file) != digest:
        raise FootslipError("it changed after the clips were planned")


def copy_video(spec: ClipSpec, shot: VideoShot, worker: WorkerContext[Request]) -> Json:
    """Its pictures are encoded as a rendered clip's are, with its prompt's sound."""
    render, files, sound = shot.render, [], sound_of(spec)
    (folder := worker.scratch / FRAMES).mkdir(exist_ok=True)
    black = np.zeros((*render.pixels()[::-1], 3), np.uint8)
    with errors_in(shot.file), open_movie(Path(shot.file)) as movie:
        _check_unchanged(shot.file, *spec.digests)
        for frame, time in enumerate(spec.times):
            picture = black
            if render.blank <= frame < spec.frames - render.blank:
                own = min(round(time * movie.fps), movie.frames - 1)
                picture = movie.picture(own, render.pixels())
            files.append(folder / f"{frame + 1:06d}.png")
            write_png(picture, files[-1])
            worker.report_step(RENDERING, spec.frames)
    encode([files], [""], render, worker.scratch / VIDEO, sound)
    return {"device": "", "notes": []}
