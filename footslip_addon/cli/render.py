"""The commands that render a clip: render, match and demo."""

from argparse import Namespace
from pathlib import Path

from ..errors import errors_in
from ..files import check_output
from ..formats.load import load_capture, save_clip
from ..formats.settings import ImportSettings
from ..jobs.job import BlenderJob, options_of
from ..jobs.process import Request
from ..motion.generate.walk import WalkSettings, generate_walk
from ..render.render_jobs import ClipRequest, RenderJob
from ..render.settings import RenderSettings
from ..slip.clean.cleanup import clean
from ..slip.clean.settings import CleanSettings
from ..slip.inject import InjectSettings, inject
from ..slip.measure.report import analyze
from ..stimuli.settings import CameraSettings, CharacterSettings, StageSettings
from ..stimuli.soccer.load import load_match
from ..stimuli.soccer.settings import GENERATED, MatchSettings
from . import console

SETUP = (ImportSettings, CharacterSettings, StageSettings, CameraSettings)
DEMO_WALK = WalkSettings(speed=1.0, seconds=2.4)  # two strides
DEMO_SLIP = InjectSettings(speed=1.2)


def run_job(job: BlenderJob, request: Request, args: Namespace, workers: int = 1) -> int:
    """Start the job, show its progress until it ends, and print its notes and its summary."""
    job.start(request, args.verbose, workers)
    if job.description:
        console.remark(job.description)
    job.wait(console.ProgressLine())
    summary = job.finish()
    if job.notes:
        console.notes(args.files[0], job.notes)
    console.result(summary)
    return 0


def render(args: Namespace) -> int:
    file, setup = args.files[0], [settings.from_attributes(args) for settings in SETUP]
    settings = RenderSettings.from_attributes(args)
    console.notes(file, load_capture(file, setup[0]).notes)
    check_output(args.output, True, [file])
    request = ClipRequest(options=options_of(*setup), labels={str(file.absolute()): ""})
    with RenderJob(args.output, settings, args.force) as job:
        return run_job(job, request, args)


def demo(args: Namespace) -> int:
    """Each clip is written out and read back, so the figures are those that `inspect` gives."""
    settings = RenderSettings(engine=args.engine, size="320x432", samples=6)
    files = {name: args.output / f"{name}.bvh" for name in ("original", "slipped", "cleaned")}
    for file in files.values():
        check_output(file, args.force)
    with RenderJob(args.output / "demo.mp4", settings, args.force) as job:
        original, slipped, cleaned = drafts = [job.scratch / file.name for file in files.values()]
        save_clip(generate_walk(DEMO_WALK), original)
        first = load_capture(original, ImportSettings())
        first.save(inject(first.gait, DEMO_SLIP).clip, slipped)
        second = load_capture(slipped, ImportSettings())
        second.save(clean(second.gait, CleanSettings()).clip, cleaned)
        third = load_capture(cleaned, ImportSettings())

        labels = {}
        for draft, capture in zip(drafts, (first, second, third), strict=True):
            report = analyze(capture.gait)
            console.result(f"{draft.stem}: {report.summary()}")
            slip = report.spread("slip_mm")["mean"]
            labels[str(draft)] = f"{draft.stem.title()}: {slip:.0f} mm slip"
        options = options_of(*(settings() for settings in SETUP))
        run_job(job, ClipRequest(options=options, labels=labels), args)
        for draft in drafts:
            draft.replace(files[draft.stem])
    return 0


def match(args: Namespace) -> int:
    """The match is animated here first, so that mistakes are reported before Blender starts."""
    settings, render = MatchSettings.from_attributes(args), RenderSettings.from_attributes(args)
    file = Path(args.tracks)
    name = GENERATED if args.tracks.lower() == GENERATED else str(file.absolute())
    check_output(args.output, True, [file])
    with errors_in(file):
        typed = GENERATED if name == GENERATED else str(file)
        animated = load_match(typed, settings, render.fps, render.seconds)
    count = len(animated.ball)
    console.notes(file, animated.notes)
    if count < round(render.seconds * render.fps):
        console.notes(file, [f"The tracks end after {(count - 1) / render.fps:.3g} s."])
    if args.dry_run:
        console.result(f"{count} frames at {render.fps:g} fps. {animated.summary()}")
        return 0
    with RenderJob(args.output, render, args.force) as job:
        return run_job(job, Request("match", options_of(settings), name), args)
