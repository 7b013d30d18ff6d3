"""The commands that bake: cloth, impostor and crowd."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import FootslipError
from ..files import check_output
from ..formats.load import load_capture
from ..formats.settings import ImportSettings
from ..jobs.find_blender import baking_workers
from ..jobs.job import Job, options_of
from ..options import Settings
from ..render.folder_job import IMPOSTOR, SHEET, SWEEP, FolderJob, level_file
from ..render.output import Output
from ..render.render_job import RenderJob
from ..render.settings import RenderSettings, StartSettings
from ..stimuli.cloth.fabric import NO_GARMENT, ClothSettings, SweepSettings
from ..stimuli.crowd import settings as crowds
from ..stimuli.crowd.atlas import ImpostorSettings
from ..stimuli.settings import CameraSettings, CharacterSettings, StageSettings
from . import console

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
    count = settings.count()
    order, (engine, note) = _order(args, "cloth", args.output), render.chosen_engine()
    order["options"] |= options_of(replace(render, engine=engine))
    names = [*map(level_file, range(1, count + 1)), SHEET, SWEEP]
    Output(args.output / names[0]).check(render.pixels(), args.force)
    with FolderJob(args.output, names, args.force) as job:
        console.remark(note)
        return _run(args, job, "render.workers.cloth", order, baking_workers(count))


def impostor(args: Namespace) -> int:
    order = _order(args, "impostor", args.output) | {"export": True}
    with FolderJob(args.output, list(IMPOSTOR), args.force) as job:
        return _run(args, job, "render.workers.crowd", order, _workers(args))


def crowd(args: Namespace) -> int:
    order = _order(args, "crowd", args.output.parent)
    crowds.check_crowd(args.system, args.garment != NO_GARMENT, args.detail, args.seconds)
    check_output(args.output, True, args.files)
    with RenderJob(args.output, RenderSettings.from_attributes(args), args.force) as job:
        order["options"] |= options_of(job.settings)
        console.remark(job.engine_note)
        return _run(args, job, "render.workers.crowd", order, _workers(args))


def _workers(args: Namespace) -> int:
    return baking_workers(ClothSettings.from_attributes(args).bakes_at_once())


def _order(args: Namespace, task: str, beside: Path) -> dict[str, Any]:
    kinds = sum(GROUPS[task].values(), start=(ImportSettings,))
    setup, file = [kind.from_attributes(args) for kind in kinds], args.files[0]
    console.notes(file, load_capture(file, setup[0]).notes)
    bakes = (args.bakes or beside / BAKES).absolute()
    return {
        "task": task,
        "file": str(file.absolute()),
        "bakes": str(bakes),
        "options": options_of(*setup),
    }


def _run(args: Namespace, job: Job, module: str, order: dict[str, Any], workers: int) -> int:
    job.start(module, order, args.verbose, workers)
    job.wait(console.ProgressLine())
    console.notes(args.files[0], job.outcome()["notes"])
    console.result(job.finish())
    return 0
