"""Bake a sweep, and render its clips or save it as a row of characters."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...files import write_json
from ...jobs import job
from ...jobs.worker import WorkerContext
from ...motion import rotations as rot
from ...motion.clip import sample_times
from ...motion.rotations import Array
from ...scene import managed_objects
from ...scene.character.vertex_animation import AnimatedMesh
from ...scene.cloth.bake import ClothBaker, Sweep
from ...scene.cloth.sweep_row import add_animated_mesh, add_row, labels_of
from ...scene.stage.cameras import add_camera
from ...scene.stage.stage import add_stage
from ...stimuli.cloth.fabric import SweepSettings
from ...stimuli.settings import CameraSettings, StageSettings
from .. import folder_job
from ..contact_sheet import write_contact_sheet
from ..settings import RenderSettings
from ..video.encode import encode
from .character import CharacterInput, load_character
from .clip import render_frames

VERSION = 1  # of sweep.json
MEASURE = (
    "distance_mm compares neighbouring levels' narrowing, folding and flutter. It is a geometric "
    "measure, for a sorting study to confirm."
)


def main(arguments: list[str]) -> None:
    WorkerContext(arguments).work(_sweep)


def _sweep(shift: WorkerContext) -> dict[str, Any]:
    order, options = shift.order, shift.options
    settings, render = (
        SweepSettings.from_attributes(options),
        RenderSettings.from_attributes(options),
    )
    source = load_character(order, options, settings)
    model, times = source.span(render.seconds)
    tailor = ClothBaker(model, settings.detail, shift.bakes())
    sweep = tailor.sweep(settings)
    if not shift.leads:
        return {}
    garments = [tailor.piece(level) for level in sweep.levels]
    labels = labels_of([level.fabric for level in sweep.levels])
    if source.outbox:
        scene = bpy.data.scenes.new("Footslip")
        span = np.interp(times[[0, -1]], source.sketch.times, source.frames)
        add_row(scene, model.body, garments, labels, source.sketch.ahead, span, order["earlier"])
        source.outbox.write(shift.scratch / job.BLEND, set(scene.objects))
    else:
        folder = shift.scratch / folder_job.FILES
        folder.mkdir()
        _clips(shift, source, [[*model.body, garment] for garment in garments], times, folder)
        left = source.sketch.left.take((times * source.sketch.fps).astype(int), 0, mode="clip")
        ahead = rot.cross(left, rot.UP)
        turn = np.radians(135 if settings.garment == "cloak" else 45)
        write_contact_sheet(model.body, garments, labels, ahead, turn, folder / folder_job.SHEET)
        facts = {"triangles": len(garments[0].mesh.loop_triangles), "seconds": round(times[-1], 4)}
        described = _described(sweep, settings, facts | {"notes": source.notes + sweep.notes})
        write_json(folder / folder_job.SWEEP, described, indent=1)
    return {"summary": sweep.summary(), "notes": source.notes + sweep.notes}


def _clips(
    shift: WorkerContext,
    source: CharacterInput,
    levels: list[list[AnimatedMesh]],
    times: Array,
    folder: Path,
) -> None:
    assert source.mannequin
    (gait, ground), options = source.mannequin, shift.options
    gait = gait.redetected(gait.clip[: int(times[-1] * gait.clip.fps) + 2])
    render, view = RenderSettings.from_attributes(options), CameraSettings.from_attributes(options)
    frames = 1 + render.fps * sample_times(times[-1], render.fps, render.seconds)
    for number, pieces in enumerate(levels, 1):
        scene = bpy.data.scenes.new("Footslip")
        for piece in pieces:
            add_animated_mesh(scene, piece, "Figure", "cloth", 1 + times[[0, -1]] * render.fps)
        add_stage(scene, gait, ground, StageSettings.from_attributes(options))
        add_camera(scene, gait, ground, 1 + gait.clip.times * render.fps, view, render.aspect())
        pictures = render_frames(
            shift, scene, frames, render, str(number), len(levels) * len(frames)
        )
        encode([pictures], [""], render, folder / folder_job.level_file(number))
        for picture in pictures:
            picture.unlink()
        managed_objects.remove_objects(scene.objects[:])
        bpy.data.scenes.remove(scene)


def _described(sweep: Sweep, settings: SweepSettings, facts: dict[str, Any]) -> dict[str, Any]:
    levels = [
        {
            "level": number,
            "file": folder_job.level_file(number),
            **asdict(level.fabric),
            "distance_mm": round(float(distance), 2),
            "inside_body": round(float(level.most_sunk), 4),
            "fineness": int(level.fineness),
            "bake": f"{level.name}.npz",
        }
        for number, (level, distance) in enumerate(
            zip(sweep.levels, sweep.distances, strict=True), 1
        )
    ]
    return {
        "version": VERSION,
        "garment": settings.garment,
        "detail": settings.detail,
        "blender": ".".join(map(str, bpy.app.version)),
        "respaced": sweep.respaced,
        "measure": MEASURE,
        "contact_sheet": folder_job.SHEET,
        **facts,
        "levels": levels,
    }
