"""The `match` command."""

from argparse import Namespace
from pathlib import Path

from ..errors import errors_in
from ..files import check_output
from ..jobs.job import options_of
from ..render.render_job import RenderJob
from ..render.settings import RenderSettings
from ..stimuli.soccer.load import open_match
from ..stimuli.soccer.settings import GENERATED, MatchSettings
from . import console


def match(args: Namespace) -> int:
    """It is animated here first, so that what is wrong is heard before anything is rendered."""
    settings, render = MatchSettings.from_attributes(args), RenderSettings.from_attributes(args)
    file = Path(args.tracks)
    name = GENERATED if args.tracks.lower() == GENERATED else str(file.absolute())
    check_output(args.output, True, [file])
    with errors_in(file):
        typed = GENERATED if name == GENERATED else str(file)
        played = open_match(typed, settings, render.fps, render.seconds)
    count = len(played.ball)
    console.notes(file, played.notes)
    if count < round(render.seconds * render.fps):
        console.notes(file, [f"The tracks end after {(count - 1) / render.fps:.3g} s."])
    if args.dry_run:
        console.result(f"{count} frames at {render.fps:g} fps. {played.summary()}")
        return 0
    with RenderJob(args.output, render, args.force) as job:
        job.start(
            "render.workers.match", {"file": name, "options": options_of(settings)}, args.verbose
        )
        console.remark(job.engine_note)
        job.wait(console.ProgressLine())
        console.result(job.finish())
    return 0
