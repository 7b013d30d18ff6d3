"""The commands that bake: cloth, impostor and crowd."""

from argparse import Namespace
from pathlib import Path

from ..errors import FootslipError
from ..files import check_output
from ..formats.load import load_capture
from ..formats.settings import ImportSettings
from ..jobs.find_blender import baking_workers
from ..jobs.job import options_of
from ..options import Settings
from ..render import render_jobs
from ..render.render_jobs import CharacterRequest, FolderJob, Output, RenderJob, level_file
from ..render.settings import RenderSettings, StartSettings
from ..stimuli.cloth.fabric import NO_GARMENT, ClothSettings, SweepSettings
from ..stimuli.crowd import settings as crowds
from ..stimuli.crowd.atlas import ImpostorSettings
from ..stimuli.settings import CameraSettings, CharacterSettings, StageSettings
from . import console
from .render import run_job

BAKES = "footslip-bakes"

_FIGURE = {"the figure": (StartSettings, CharacterSettings)}
GROUPS: dict[str, dict[str, tuple[type[Settings], ...]]] = {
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


def cloth(args: Namespace) -> int:
    settings, render = SweepSettings.from_attributes(args), RenderSettings.from_attributes(args)
    if settings.garment == NO_GARMENT:
        raise FootslipError("a sweep needs a garment")
    request, levels = _request(args, "cloth", args.output), settings.count()
    request.options["engine"], description = render.chosen_engine()
    names = [level_file(number) for number in range(1, levels + 1)]
    names += [render_jobs.CONTACT_SHEET, render_jobs.SWEEP]
    Output(args.output / names[0]).check(render.pixels(), args.force)
    with FolderJob(args.output, names, args.force) as job:
        job.description = description
        return run_job(job, request, args, baking_workers(levels))


def impostor(args: Namespace) -> int:
    request = _request(args, "impostor", args.output)
    with FolderJob(args.output, render_jobs.IMPOSTOR_FILES, args.force) as job:
        return run_job(job, request, args, _workers(args))


def crowd(args: Namespace) -> int:
    request = _request(args, "crowd", args.output.parent)
    crowds.check_crowd(args.system, args.garment != NO_GARMENT, args.detail, args.seconds)
    check_output(args.output, True, args.files)
    with RenderJob(args.output, RenderSettings.from_attributes(args), args.force) as job:
        return run_job(job, request, args, _workers(args))


def _workers(args: Namespace) -> int:
    return baking_workers(ClothSettings.from_attributes(args).bakes_at_once())


def _request(args: Namespace, task: str, folder: Path) -> CharacterRequest:
    """The bakes go within `folder`, unless --bakes names a place."""
    kinds = sum(GROUPS[task].values(), start=(ImportSettings,))
    settings, file = [kind.from_attributes(args) for kind in kinds], args.files[0].absolute()
    console.notes(args.files[0], load_capture(args.files[0], settings[0]).notes)
    bakes = (args.bakes or folder / BAKES).absolute()
    return CharacterRequest(task, options_of(*settings), str(file), str(bakes), export=True)
