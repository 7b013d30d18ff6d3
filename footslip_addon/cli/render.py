"""The commands that run a Blender: render, demo and match, and the bakes of cloth and crowds."""

from argparse import Namespace
from pathlib import Path

from ..delivery import deliver_all
from ..errors import FootslipError, errors_in
from ..files import check_output
from ..formats.load import load_capture
from ..formats.save import save_clips
from ..formats.settings import ImportSettings
from ..jobs.find_blender import baking_workers
from ..jobs.job import BlenderJob, options_of
from ..jobs.process import Request
from ..motion.generate.walk import WalkSettings, generate_walk
from ..options import Settings
from ..render import render_jobs
from ..render.engine_choice import choose_engine
from ..render.render_jobs import CharacterRequest, ClipRequest, FolderJob, Output, RenderJob
from ..render.settings import RenderSettings, StartSettings
from ..slip.clean.cleanup import clean
from ..slip.clean.settings import CleanSettings
from ..slip.inject import InjectSettings, inject
from ..slip.measure.report import analyze
from ..stimuli.cloth.fabric import NO_GARMENT, ClothSettings, SweepSettings
from ..stimuli.crowd import settings as crowds
from ..stimuli.crowd.atlas import ImpostorSettings
from ..stimuli.settings import CameraSettings, CharacterSettings, StageSettings
from ..stimuli.soccer.load import load_match
from ..stimuli.soccer.settings import GENERATED, MatchSettings
from . import console

SETUP = (ImportSettings, CharacterSettings, StageSettings, CameraSettings)
DEMO_WALK = WalkSettings(speed=1.0, seconds=2.5)  # two strides
DEMO_SLIP = InjectSettings(speed=1.2)
BAKES = "footslip-bakes"

_FIGURE = {"the figure": (StartSettings, CharacterSettings)}
BAKE_OPTIONS: dict[str, dict[str, tuple[type[Settings], ...]]] = {
    "cloth": {
        "the sweep": (SweepSettings,),
        **_FIGURE,
        "rendering": (RenderSettings, StageSettings, CameraSettings),
    },
    "impostor": {"the impostor": (ImpostorSettings,), **_FIGURE, "its cloth": (ClothSettings,)},
    "crowd": {
        "the crowd": (crowds.CrowdSettings, crowds.SeedSettings, ImpostorSettings),
        **_FIGURE,
        "its cloth": (crowds.CrowdClothSettings,),
        "rendering": (RenderSettings, crowds.CrowdStageSettings, crowds.CrowdCameraSettings),
    },
}


def _run_job(job: BlenderJob, request: Request, args: Namespace, workers: int = 1) -> int:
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


def _check_motion(file: Path, settings: ImportSettings) -> None:
    """Read it here first, so that mistakes are reported before Blender starts."""
    capture = load_capture(file, settings)
    console.notes(capture.label, capture.doubts + capture.notes)


def render(args: Namespace) -> int:
    file, setup = args.files[0], [settings.from_attributes(args) for settings in SETUP]
    settings = RenderSettings.from_attributes(args)
    _check_motion(file, setup[0])
    check_output(args.output, True, [file])
    request = ClipRequest(options=options_of(*setup), labels={str(file.absolute()): ""})
    with RenderJob(args.output, settings, args.force) as job:
        return _run_job(job, request, args)


def demo(args: Namespace) -> int:
    """Each clip is written out and read back, so the figures are those that `inspect` gives."""
    settings = RenderSettings(engine=args.engine, size="320x432", samples=6)
    files = {name: args.output / f"{name}.bvh" for name in ("original", "slipped", "cleaned")}
    for file in files.values():
        check_output(file, args.force)
    with RenderJob(args.output / "demo.mp4", settings, args.force) as job:
        original, slipped, cleaned = drafts = [job.scratch / file.name for file in files.values()]
        save_clips({"walk": generate_walk(DEMO_WALK)}, original)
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
        _run_job(job, ClipRequest(options=options, labels=labels), args)
        with errors_in(args.output):
            deliver_all({draft: files[draft.stem] for draft in drafts}, (), job.scratch)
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
        return _run_job(job, Request("match", options_of(settings), name), args)


def cloth(args: Namespace) -> int:
    settings, render = SweepSettings.from_attributes(args), RenderSettings.from_attributes(args)
    if settings.garment == NO_GARMENT:
        raise FootslipError("a sweep needs a garment")
    request, levels = _request(args, "cloth", args.output), settings.count()
    request.options["engine"], description = choose_engine(render.engine)
    names = [render_jobs.level_file(number) for number in range(1, levels + 1)]
    names += [render_jobs.CONTACT_SHEET, render_jobs.SWEEP]
    Output(args.output / names[0]).check(render.pixels(), args.force)
    with FolderJob(args.output, names, args.force) as job:
        job.description = description
        return _run_job(job, request, args, baking_workers(levels))


def impostor(args: Namespace) -> int:
    request = _request(args, "impostor", args.output)
    with FolderJob(args.output, render_jobs.IMPOSTOR_FILES, args.force) as job:
        return _run_job(job, request, args, _workers(args))


def crowd(args: Namespace) -> int:
    """A character from a file does without the garment that a crowd has by default."""
    is_own = CharacterSettings.from_attributes(args).file
    if is_own and args.garment == crowds.CrowdClothSettings().garment:
        console.remark("A character from a file wears no generated garment.")
        args.garment = NO_GARMENT
    request = _request(args, "crowd", args.output.parent)
    crowds.check_crowd(args.system, args.garment != NO_GARMENT, args.detail, args.seconds)
    check_output(args.output, True, args.files)
    with RenderJob(args.output, RenderSettings.from_attributes(args), args.force) as job:
        return _run_job(job, request, args, _workers(args))


def _workers(args: Namespace) -> int:
    return baking_workers(ClothSettings.from_attributes(args).bakes_at_once())


def _request(args: Namespace, task: str, folder: Path) -> CharacterRequest:
    """The bakes go within `folder`, unless --bakes names a place."""
    kinds = sum(BAKE_OPTIONS[task].values(), start=(ImportSettings,))
    settings, file = [kind.from_attributes(args) for kind in kinds], args.files[0].absolute()
    CharacterSettings.from_attributes(args).check_undressed(args.garment != NO_GARMENT)
    _check_motion(args.files[0], settings[0])
    bakes = (args.bakes or folder / BAKES).absolute()
    return CharacterRequest(task, options_of(*settings), str(file), str(bakes), export=True)
