"""Bake an impostor or a crowd, and render it or save it."""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...files import Json, write_json
from ...jobs.job import BLEND, FILES
from ...jobs.worker import serve
from ...motion import rotations as rot
from ...motion.clip import sample_times
from ...scene.cloth.bake import choose_fabric
from ...scene.crowd.instancing import Impostor, add_crowd
from ...scene.crowd.tops import with_top
from ...scene.stage.stage_file import stage_notes
from ...stimuli.cloth.fabric import EVERYDAY, ClothSettings
from ...stimuli.crowd import settings as crowds
from ...stimuli.crowd.atlas import ImpostorSettings
from ...stimuli.crowd.placement import single_figure
from ...stimuli.framing import CameraPath
from ...stimuli.settings import CameraSettings, StageSettings
from ..crowd import WORKBENCH_NOTE, CrowdBake, bake_crowd, build_crowd_scene, check_atlas
from ..render_jobs import IMPOSTOR_FILES, CharacterRequest
from ..scene_setup import SceneSetup, empty_scene, set_format
from ..settings import RenderSettings
from .character import CharacterContext, CharacterInput, load_character
from .clip import render_scene

HUMAN_HEIGHTS = (0.5, 3.0)  # metres


def main(arguments: list[str]) -> None:
    serve(arguments, CharacterRequest, _bake)


def _bake(worker: CharacterContext) -> Json:
    cloth, impostor = worker.settings(ClothSettings), worker.settings(ImpostorSettings)
    character = load_character(worker, cloth)
    (model, floor), bakes = character.sample_loop(), worker.bakes()
    system = worker.request.options.get("system", "high-impostor")
    if system == "high-impostor":
        check_atlas(model, impostor)
    fabric, notes = choose_fabric(cloth, lambda: model, bakes) if model.garments else (EVERYDAY, [])
    if worker.number > 0:
        return {}
    if worker.request.task == "crowd" and worker.settings(crowds.CrowdSettings).tops:
        model = with_top(model)
    bake = bake_crowd(model, cloth.detail, fabric, system, impostor, bakes)
    summary = bake.atlas.summary(impostor.update)
    if worker.request.task == "crowd":
        summary = _make_crowd(worker, bake, character)
    elif worker.request.export:
        _export_impostor(bake, worker.scratch / FILES)
    else:
        _place_impostor(worker, bake, character, floor)
    return {"summary": summary, "notes": character.notes + notes}


def _make_crowd(worker: CharacterContext, bake: CrowdBake, character: CharacterInput) -> str:
    """Render the crowd, or save its scene for the user's file. Returns a summary."""
    scene, notes = bpy.data.scenes.new("Footslip Crowd"), character.notes
    render, settings = worker.settings(RenderSettings), worker.settings(crowds.CrowdSettings)
    stage, camera = worker.settings(StageSettings), worker.settings(crowds.CrowdCameraSettings)
    seconds = render.seconds or crowds.DEFAULT_SECONDS
    times, seed = sample_times(seconds, render.fps, seconds), worker.request.options["seed"]
    set_format(scene, render, len(times))
    switch = build_crowd_scene(scene, bake, settings, seed, stage, camera, render, times)
    notes += stage_notes(scene)
    if not HUMAN_HEIGHTS[0] < (height := bake.atlas.height) < HUMAN_HEIGHTS[1]:
        notes.append(f"The figure is {height:.3g} m tall, and the square is made for people.")
    if character.blend_export:
        character.blend_export.write(worker.scratch / BLEND, {scene})
    else:
        if render.engine == "workbench":
            notes.append(WORKBENCH_NOTE)
        render_scene(worker, scene, len(times))
    size = f"A crowd of {settings.count:,}"
    if not bake.far:
        return f"{size}, all in {worker.request.options['detail']} detail."
    if not isinstance(bake.far, Impostor):
        return f"{size}, in low detail from {switch:.1f} m."
    return f"{size}, as impostors from {switch:.1f} m: {bake.atlas.summary(bake.settings.update)}"


def _add_impostor(scene: Scene, bake: CrowdBake, staged: bool) -> Object:
    """Add one impostor, which plays on the spot wherever it is put."""
    one, shown = single_figure(np.zeros(3), 0.0, np.zeros(3)), (bake.figure, bake.atlas, bake.far)
    return add_crowd(scene, one, *shown, all_far=True, update=bake.settings.update, staged=staged)


def _place_impostor(
    worker: CharacterContext, bake: CrowdBake, character: CharacterInput, floor: float
) -> None:
    """Put it to the right of the character and of earlier impostors, facing the same way."""
    assert character.blend_export
    request, motion = worker.request, character.motion
    obj = _add_impostor(bpy.data.scenes[request.scene], bake, staged=bool(character.mannequin))
    left, aside = rot.cross(rot.UP, motion.ahead), 2.2 * (1 + request.earlier)
    obj.location = rot.horizontal(motion.points[0, 0]) + floor * rot.UP - aside * bake.reach * left
    obj.rotation_euler.z = np.arctan2(left[1], left[0])
    character.blend_export.write(worker.scratch / BLEND, {obj})


def _export_impostor(bake: CrowdBake, folder: Path) -> None:
    assert isinstance(bake.far, Impostor)
    colour, normal, blend, index = (folder / name for name in IMPOSTOR_FILES)
    cycle, update = bake.figure.cycle, bake.settings.update
    write_json(index, bake.atlas.as_json(cycle.period, cycle.velocity, update), indent=1)
    colour.write_bytes(bake.far.colour)
    normal.write_bytes(bake.far.normal)

    scene, render, height = empty_scene(), RenderSettings(), bake.atlas.height
    set_format(scene, render, max(round(cycle.period * render.fps), 1))
    level = rot.about_axis(np.eye(3)[0], np.full(1, np.pi / 2))
    path = CameraPath(np.zeros(1), np.array([[0, -4 * height, height / 2]]), level)
    setup = SceneSetup(render, StageSettings("plain"), CameraSettings("front"))
    setup.around_origin(scene, np.ones(3), path)
    _add_impostor(scene, bake, staged=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(blend), compress=True, copy=True)
