"""Render a match."""

from typing import Any

import bpy
import numpy as np

from ...jobs import job
from ...jobs.worker import WorkerContext
from ...scene.soccer.match import add_match
from ...stimuli.soccer.load import open_match
from ...stimuli.soccer.settings import MatchSettings
from ..engines import set_format
from ..settings import RenderSettings
from ..video.encode import encode
from .clip import render_frames


def main(arguments: list[str]) -> None:
    WorkerContext(arguments).work(_render)


def _render(shift: WorkerContext) -> dict[str, Any]:
    settings, render = (
        MatchSettings.from_attributes(shift.options),
        RenderSettings(**shift.order["render"]),
    )
    match = open_match(shift.order["file"], settings, render.fps, render.seconds)
    count = len(match.ball)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    set_format(bpy.context.scene, render, count)
    add_match(bpy.context, match, settings)
    pictures = render_frames(shift, bpy.context.scene, 1 + np.arange(count), render, "1", count)
    if shift.order["video"]:
        encode([pictures], [""], render, shift.scratch / job.VIDEO)
    return {"summary": match.summary()}
