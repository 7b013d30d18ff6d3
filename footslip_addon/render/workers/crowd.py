"""Bake an impostor or a crowd, and render it or save it."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...files import write_json
from ...jobs import job
from ...jobs.worker import WorkerContext
from ...motion import rotations as rot
from ...motion.clip import sample_times
from ...scene.cloth.bake import fabric_for
from ...scene.crowd.crowd import add_crowd
from ...scene.crowd.impostor import Impostor
from ...scene.stage.cameras import place_camera
from ...scene.stage.stage import place_stage
from ...stimuli.cloth.fabric import EVERYDAY, ClothSettings
from ...stimuli.crowd.atlas import ImpostorSettings
from ...stimuli.crowd.placement import single_figure
from ...stimuli.crowd.settings import (
    USUAL_SECONDS,
    CrowdCameraSettings,
    CrowdSettings,
    SeedSettings,
)
from ...stimuli.framing import CameraPath
from ...stimuli.settings import CameraSettings, StageSettings
from .. import folder_job
from ..crowd import IN_WORKBENCH, CrowdBake, bake_crowd, check_atlas, stage_crowd
from ..engines import set_format
from ..settings import RenderSettings
from ..video.encode import encode
from .character import CharacterInput, load_character
from .clip import render_frames

HEIGHTS = (0.5, 3.0)  # metres


def main(arguments: list[str]) -> None:
    WorkerContext(arguments).work(_work)


def _work(shift: WorkerContext) -> dict[str, Any]:
    order, options = shift.order, shift.options
    cloth = ClothSettings.from_attributes(options)
    source = load_character(order, options, cloth)
    (model, floor), bakes = source.loop(), shift.bakes()
    system = getattr(options, "system", "high-impostor")
    wanted = ImpostorSettings.from_attributes(options)
    if system == "high-impostor":
        check_atlas(model, wanted)
    fabric, notes = fabric_for(cloth, lambda: model, bakes) if model.garments else (EVERYDAY, [])
    if not shift.leads:
        return {}
    cast = bake_crowd(model, cloth.detail, fabric, system, wanted, bakes)
    summary = cast.atlas.summary(cast.settings.update)
    if order["task"] == "crowd":
        summary = _crowd(shift, cast, source)
    elif order["export"]:
        _export(cast, shift.scratch / folder_job.FILES)
    else:
        _beside(shift, cast, source, floor)
    return {"summary": summary, "notes": source.notes + notes}


def _crowd(shift: WorkerContext, cast: CrowdBake, source: CharacterInput) -> str:
    options, scene = shift.options, bpy.data.scenes.new("Footslip Crowd")
    render, settings = (
        RenderSettings.from_attributes(options),
        CrowdSettings.from_attributes(options),
    )
    seconds = render.seconds or USUAL_SECONDS
    times = sample_times(seconds, render.fps, seconds)
    set_format(scene, render, len(times))
    seed = SeedSettings.from_attributes(options).seed
    setting = StageSettings.from_attributes(options), CrowdCameraSettings.from_attributes(options)
    switch = stage_crowd(scene, cast, settings, seed, *setting, render, times)
    if not HEIGHTS[0] < (tall := cast.atlas.height) < HEIGHTS[1]:
        source.notes.append(f"The figure is {tall:.3g} m tall, and the square is made for people.")
    if source.outbox:
        source.outbox.write(shift.scratch / job.BLEND, {scene})
    else:
        source.notes.extend([IN_WORKBENCH] * (render.engine == "workbench"))
        pictures = render_frames(shift, scene, 1 + np.arange(len(times)), render, "1", len(times))
        if shift.order["video"]:
            encode([pictures], [""], render, shift.scratch / job.VIDEO)
    summary = f"A crowd of {settings.count:,}"
    if not cast.far:
        return f"{summary}, all in {options.detail} detail."
    if not isinstance(cast.far, Impostor):
        return f"{summary}, in low detail from {switch:.1f} m."
    return (
        f"{summary}, as impostors from {switch:.1f} m: {cast.atlas.summary(cast.settings.update)}"
    )


def _lone(scene: Scene, cast: CrowdBake, staged: bool) -> bpy.types.Object:
    """It plays on the spot, wherever it is put."""
    one, shown = single_figure(np.zeros(3), 0.0, np.zeros(3)), (cast.figure, cast.atlas, cast.far)
    return add_crowd(scene, one, *shown, all_far=True, update=cast.settings.update, staged=staged)


def _beside(shift: WorkerContext, cast: CrowdBake, source: CharacterInput, floor: float) -> None:
    """To the right of the character and of earlier impostors, and facing its way."""
    assert source.outbox
    obj = _lone(bpy.data.scenes[shift.order["scene"]], cast, staged=bool(source.mannequin))
    left, aside = rot.cross(rot.UP, source.sketch.ahead), 2.2 * (1 + shift.order["earlier"])
    obj.location = (
        rot.horizontal(source.sketch.points[0, 0]) + floor * rot.UP - aside * cast.reach * left
    )
    obj.rotation_euler.z = np.arctan2(left[1], left[0])
    source.outbox.write(shift.scratch / job.BLEND, {obj})


def _export(cast: CrowdBake, folder: Path) -> None:
    assert isinstance(cast.far, Impostor)
    colour, normal, blend, index = (folder / name for name in folder_job.IMPOSTOR)
    cycle, update = cast.figure.cycle, cast.settings.update
    write_json(index, cast.atlas.as_json(cycle.period, cycle.velocity, update), indent=1)
    colour.write_bytes(cast.far.colour)
    normal.write_bytes(cast.far.normal)

    render = RenderSettings()
    bpy.ops.wm.read_factory_settings(use_empty=True)  # for the file is to hold nothing else
    scene = bpy.context.scene
    set_format(scene, render, max(round(cycle.period * render.fps), 1))
    place_stage(scene, np.zeros(3), rot.IDENTITY, np.ones(3), StageSettings("plain"))
    tall = cast.atlas.height
    level = rot.about_axis(np.eye(3)[0], np.full(1, np.pi / 2))
    path = CameraPath(np.zeros(1), np.array([[0, -4 * tall, tall / 2]]), level)
    place_camera(scene, path, np.ones(1), CameraSettings("front"))
    _lone(scene, cast, staged=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(blend), compress=True, copy=True)
