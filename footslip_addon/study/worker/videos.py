"""Videos that exist already: look into them for planning, and make clips of them."""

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
from ..plan.plan import ClipSpec
from ..plan.videos import digest_of_video
from ..spec.shots import VideoShot


def main(arguments: list[str]) -> None:
    serve(arguments, Request, lambda w: {"videos": list(map(_probe, w.request.options["files"]))})


def _probe(file: str) -> Json:
    try:
        with errors_in(file), open_movie(Path(file)) as movie:
            if movie.frames < 2:
                raise FootslipError("this video has only one frame")
            movie.picture(movie.frames - 1, (SIDES[0], SIDES[0]))
            return {name: getattr(movie, name) for name in ("width", "height", "frames", "fps")}
    except FootslipError as error:
        return {"error": error.cause}


def copy_video(spec: ClipSpec, shot: VideoShot, worker: WorkerContext[Request]) -> Json:
    """Only its pictures are kept, and they are encoded as a rendered clip's are."""
    render, files = shot.render, []
    (folder := worker.scratch / FRAMES).mkdir(exist_ok=True)
    black = np.zeros((*render.pixels()[::-1], 3), np.uint8)
    with errors_in(shot.file), open_movie(Path(shot.file)) as movie:
        if (digest_of_video(shot.file),) != spec.digests:
            raise FootslipError("it changed after the clips were planned")
        for frame, time in enumerate(spec.times):
            picture = black
            if render.blank <= frame < spec.frames - render.blank:
                own = min(round(time * movie.fps), movie.frames - 1)
                picture = movie.picture(own, render.pixels())
            files.append(folder / f"{frame + 1:06d}.png")
            write_png(picture, files[-1])
            worker.report_step(RENDERING, spec.frames)
    encode([files], [""], render, worker.scratch / VIDEO)
    return {"device": "", "notes": []}
