"""The worker that renders a study's clips, or bakes one for the preview.

It writes only bakes, and in its scratch folder. The process that started it decides what is done.
"""

from functools import partial

from ...errors import errors_in
from ...files import Json
from ...jobs.job import FRAMES
from ...jobs.worker import WorkerContext, serve
from ...render import devices
from ..plan.motions import MotionCache
from ..plan.plan import ClipSpec
from ..run.pool import StudyRequest
from ..spec.shots import VideoShot
from .build_scene import prepare
from .render_clip import render_clip
from .videos import copy_video


def main(arguments: list[str]) -> None:
    serve(arguments, StudyRequest, partial(_handle, MotionCache()))


def _handle(motions: MotionCache, worker: WorkerContext[StudyRequest]) -> Json:
    request = worker.request
    if not request.spec:
        return {"gpus": len(devices.gpus()) if request.count_gpus else 0}
    spec = ClipSpec.from_json(request.spec)
    if not request.video:
        prepare(spec, motions, worker.bakes())
        return {}
    try:
        with errors_in(worker.scratch):
            if isinstance(spec.shot, VideoShot):
                return copy_video(spec, spec.shot, worker)
            return render_clip(spec, motions, worker)
    finally:
        for frame in (worker.scratch / FRAMES).glob("*"):
            frame.unlink()
