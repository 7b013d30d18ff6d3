"""Carry out a `RenderJob`'s order, in a Blender that does nothing else."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ...formats.load import load_capture
from ...formats.settings import ImportSettings
from ...jobs import job
from ...jobs.worker import WorkerContext
from ...motion.clip import sample_times
from ...motion.rotations import Array
from ...scene import keys
from ...scene.character.mannequin import add_mannequin
from ...scene.rig.import_export import import_capture
from ...scene.rig.keyed import Rig
from ...scene.stage.cameras import add_camera
from ...scene.stage.stage import add_stage
from ...slip.contacts.ground import find_ground
from ...stimuli.settings import CameraSettings, CharacterSettings, StageSettings
from .. import engines
from ..frame_renderer import FrameRenderer
from ..pictures import write_png
from ..settings import RenderSettings
from ..video.encode import encode


def main(arguments: list[str]) -> None:
    WorkerContext(arguments).work(_render)


def _render(shift: WorkerContext) -> dict[str, Any]:
    order, settings = shift.order, RenderSettings(**shift.order["render"])
    labels = [clip["label"] for clip in order.get("clips", ())] or [""]
    columns = [
        render_frames(shift, scene, frames, settings, str(number), len(frames) * len(labels))
        for number, (scene, frames) in enumerate(_shots(shift, settings), 1)
    ]
    if order["video"]:
        encode(columns, labels, settings, shift.scratch / job.VIDEO)
    return {}


def render_frames(
    shift: WorkerContext,
    scene: Scene,
    frames: Array,
    settings: RenderSettings,
    name: str,
    total: int,
) -> list[Path]:
    """As PNG files. The job has `total` frames in all."""
    engines.configure(scene, settings)
    folder = shift.scratch / job.FRAMES
    film = FrameRenderer(scene, folder, own_scene="blend" not in shift.order)
    files = [folder / f"{name}-{number:07d}.png" for number in range(len(frames))]
    for frame, file in zip(frames, files, strict=True):
        write_png(film.render(frame), file)
        shift.tick(job.RENDERING, total)
    return files


def _shots(shift: WorkerContext, settings: RenderSettings) -> Iterator[tuple[Scene, Array]]:
    """Each scene to render, with the scene frames that the video shows."""
    if "blend" in (order := shift.order):
        bpy.ops.wm.open_mainfile(filepath=order["blend"], load_ui=False)
        scene = bpy.data.scenes[order["scene"]]
        yield scene, _frames(scene, *keys.playback_range(scene), settings)
        return
    for clip in order["clips"]:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        yield _build(Path(clip["file"]), shift.options, settings)


def _frames(scene: Scene, start: float, end: float, settings: RenderSettings) -> Array:
    rate = keys.scene_fps(scene)
    return start + rate * sample_times((end - start) / rate, settings.fps, settings.seconds)


def _build(file: Path, options: object, settings: RenderSettings) -> tuple[Scene, Array]:
    reading = ImportSettings.from_attributes(options)
    capture, scene = load_capture(file, reading), bpy.context.scene
    gait, first = capture.gait, capture.first_frame
    ground = find_ground(gait, floor=0.0)
    if settings.seconds:
        rows = first + int(settings.seconds * gait.clip.fps) + 2
        capture = replace(capture, clip=capture.clip[:rows])
    shown = capture.gait

    rig = Rig(import_capture(bpy.context, capture, file.stem)[0], scene)
    frames = rig.frames_of(shown)
    add_mannequin(rig, gait, ground, CharacterSettings.from_attributes(options))
    add_stage(scene, shown, ground, StageSettings.from_attributes(options))
    add_camera(
        scene, shown, ground, frames, CameraSettings.from_attributes(options), settings.aspect()
    )
    return scene, _frames(scene, frames[0], frames[-1], settings)
