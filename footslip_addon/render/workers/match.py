"""Render a soccer match."""

import bpy

from ...files import Json
from ...jobs.process import Request
from ...jobs.worker import WorkerContext, serve
from ...scene.soccer.build_match import add_match
from ...stimuli.soccer.load import load_match
from ...stimuli.soccer.settings import MatchSettings
from ..scene_setup import empty_scene, set_format
from ..settings import RenderSettings
from .clip import render_scene


def main(arguments: list[str]) -> None:
    serve(arguments, Request, _render)


def _render(worker: WorkerContext[Request]) -> Json:
    settings, render = worker.settings(MatchSettings), worker.settings(RenderSettings)
    match = load_match(worker.request.file, settings, render.fps, render.seconds)
    set_format(empty_scene(), render, len(match.ball))
    add_match(bpy.context, match, settings)
    render_scene(worker, bpy.context.scene, len(match.ball))
    return {"summary": match.summary()}
