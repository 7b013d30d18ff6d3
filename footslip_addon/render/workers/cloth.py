"""Bake a sweep, and render its clips or save it as a row of characters."""

from dataclasses import asdict
from pathlib import Path

import bpy
import numpy as np

from ...files import Json, write_json
from ...jobs.job import BLEND, FILES
from ...jobs.worker import serve
from ...motion import rotations as rot
from ...motion.clip import sample_times
from ...motion.rotations import Array
from ...scene import managed_objects
from ...scene.character.vertex_animation import AnimatedMesh
from ...scene.cloth.bake import ClothBaker, Sweep
from ...scene.cloth.sweep_row import add_animated_mesh, add_row, labels_of
from ...stimuli.cloth.fabric import SweepSettings
from ...stimuli.settings import CameraSettings, StageSettings
from ..contact_sheet import write_contact_sheet
from ..render_jobs import CONTACT_SHEET, SWEEP, CharacterRequest, level_file
from ..scene_setup import SceneSetup
from ..settings import RenderSettings
from ..video.encode import encode
from .character import CharacterContext, CharacterInput, load_character
from .clip import render_frames

VERSION = 1  # of sweep.json
MEASURE = (
    "distance_mm compares neighbouring levels' narrowing, folding and flutter. It is a geometric "
    "measure, for a sorting study to confirm."
)


def main(arguments: list[str]) -> None:
    serve(arguments, CharacterRequest, _sweep)


def _sweep(worker: CharacterContext) -> Json:
    settings = worker.settings(SweepSettings)
    character = load_character(worker, settings)
    model, times = character.sample_start(worker.settings(RenderSettings).seconds)
    baker = ClothBaker(model, settings.detail, worker.bakes())
    sweep = baker.sweep(settings)
    if worker.number > 0:
        return {}
    garments = [baker.piece(level) for level in sweep.levels]
    labels = labels_of([level.fabric for level in sweep.levels])
    motion, notes = character.motion, character.notes + sweep.notes
    if character.blend_export:
        scene = bpy.data.scenes.new("Footslip")
        span = np.interp(times[[0, -1]], motion.times, character.frames)
        add_row(scene, model.body, garments, labels, motion.ahead, span, worker.request.earlier)
        character.blend_export.write(worker.scratch / BLEND, set(scene.objects))
    else:
        (folder := worker.scratch / FILES).mkdir()
        _render_levels(worker, character, [[*model.body, each] for each in garments], times, folder)
        left = motion.left.take((times * motion.fps).astype(int), 0, mode="clip")
        ahead = rot.cross(left, rot.UP)
        turn = np.radians(135 if settings.garment == "cloak" else 45)
        write_contact_sheet(model.body, garments, labels, ahead, turn, folder / CONTACT_SHEET)
        facts = {"triangles": len(garments[0].mesh.loop_triangles), "seconds": round(times[-1], 4)}
        write_json(folder / SWEEP, _as_json(sweep, settings, facts | {"notes": notes}), indent=1)
    return {"summary": sweep.summary(), "notes": notes}


def _render_levels(
    worker: CharacterContext,
    character: CharacterInput,
    levels: list[list[AnimatedMesh]],
    times: Array,
    folder: Path,
) -> None:
    """Write a video of each level's meshes, whose poses are at `times` in seconds."""
    assert character.mannequin
    (gait, ground), render = character.mannequin, worker.settings(RenderSettings)
    gait = gait.redetected(gait.clip[: int(times[-1] * gait.clip.fps) + 2])
    setup = SceneSetup(render, worker.settings(StageSettings), worker.settings(CameraSettings))
    frames = 1 + render.fps * sample_times(times[-1], render.fps, render.seconds)
    for number, meshes in enumerate(levels, 1):
        scene = bpy.data.scenes.new("Footslip")
        for mesh in meshes:
            add_animated_mesh(scene, mesh, "Figure", "cloth", 1 + times[[0, -1]] * render.fps)
        setup.around_gait(scene, gait, ground, 1 + gait.clip.times * render.fps)
        files = render_frames(worker, scene, frames, number, len(levels))
        encode([files], [""], render, folder / level_file(number))
        for file in files:
            file.unlink()
        managed_objects.remove_objects(scene.objects[:])
        bpy.data.scenes.remove(scene)


def _as_json(sweep: Sweep, settings: SweepSettings, facts: Json) -> Json:
    levels = [
        {
            "level": number,
            "file": level_file(number),
            **asdict(level.fabric),
            "distance_mm": round(float(sweep.distances[number - 1]), 2),
            "inside_body": round(float(level.most_sunk), 4),
            "fineness": int(level.fineness),
            "bake": f"{level.name}.npz",
        }
        for number, level in enumerate(sweep.levels, 1)
    ]
    return {
        "version": VERSION,
        "garment": settings.garment,
        "detail": settings.detail,
        "blender": ".".join(map(str, bpy.app.version)),
        "respaced": sweep.respaced,
        "measure": MEASURE,
        "contact_sheet": CONTACT_SHEET,
        **facts,
        "levels": levels,
    }
