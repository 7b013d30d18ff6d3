"""The `match` command."""

from argparse import Namespace
from pathlib import Path

from ..errors import errors_in
from ..files import check_output
from ..jobs.job import options_of
from ..jobs.process import Request
from ..render.render_jobs import RenderJob
from ..render.settings import RenderSettings
from ..stimuli.soccer.load import open_match
from ..stimuli.soccer.settings import GENERATED, MatchSettings
from . import console
from .render import run_job


def match(args: Namespace) -> int:
    """The match is animated here first, so that mistakes are reported before Blender starts."""
    settings, render = MatchSettings.from_attributes(args), RenderSettings.from_attributes(args)
    file = Path(args.tracks)
    name = GENERATED if args.tracks.lower() == GENERATED else str(file.absolute())
    check_output(args.output, True, [file])
    with errors_in(file):
        typed = GENERATED if name == GENERATED else str(file)
        animated = open_match(typed, settings, render.fps, render.seconds)
    count = len(animated.ball)
    console.notes(file, animated.notes)
    if count < round(render.seconds * render.fps):
        console.notes(file, [f"The tracks end after {(count - 1) / render.fps:.3g} s."])
    if args.dry_run:
        console.result(f"{count} frames at {render.fps:g} fps. {animated.summary()}")
        return 0
    with RenderJob(args.output, render, args.force) as job:
        return run_job(job, Request("match", options_of(settings), name), args)
