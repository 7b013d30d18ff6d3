"""Carry out a `RenderJob`'s order, in a Blender that does nothing else."""

import json
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import bpy
from bpy.types import Scene

from ..errors import FootslipError
from ..feet.capture import ImportSettings, open_capture
from ..feet.ground import find_ground
from ..motion.clip import sample_times
from ..motion.rotations import Array
from ..scene import keys
from ..scene.bvh_io import import_capture
from ..scene.cameras import add_camera
from ..scene.mannequin import add_mannequin
from ..scene.rig import Rig
from ..scene.settings import CameraSettings, CharacterSettings, StageSettings
from ..scene.stage import add_stage
from . import engines, job, video
from .film import Film
from .pictures import write_png
from .settings import RenderSettings


def main(arguments: list[str]) -> None:
    scratch = Path(arguments[0])
    try:
        _render(json.loads((scratch / job.ORDER).read_text(encoding="utf-8")), scratch)
    except FootslipError as error:
        (scratch / job.ERROR).write_text(str(error), encoding="utf-8")


def _render(order: dict[str, Any], scratch: Path) -> None:
    settings = RenderSettings(**order["render"])
    labels = [clip["label"] for clip in order.get("clips", ())] or [""]
    columns: list[list[Path]] = []
    with (scratch / job.PROGRESS).open("w", buffering=1) as progress:
        for scene, frames in _shots(order, settings):
            if not columns:
                print(len(frames) * len(labels), file=progress)
            engines.configure(scene, settings)
            film = Film(scene, scratch / job.FRAMES, own_scene="clips" in order)
            columns.append([])
            for number, frame in enumerate(frames):
                file = scratch / job.FRAMES / f"{len(columns)}-{number:07d}.png"
                write_png(film.expose(frame), file)
                columns[-1].append(file)
                print(time.monotonic(), file=progress)
    if order["video"]:
        video.encode(columns, labels, settings, scratch / job.VIDEO)


def _shots(order: dict[str, Any], settings: RenderSettings) -> Iterator[tuple[Scene, Array]]:
    """Each scene to render, with the scene frames that the video shows."""
    if "blend" in order:
        bpy.ops.wm.open_mainfile(filepath=order["blend"], load_ui=False)
        scene = bpy.data.scenes[order["scene"]]
        yield scene, _frames(scene, *keys.playback_range(scene), settings)
        return
    for clip in order["clips"]:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        yield _build(Path(clip["file"]), SimpleNamespace(**order["options"]), settings)


def _frames(scene: Scene, start: float, end: float, settings: RenderSettings) -> Array:
    rate = keys.scene_fps(scene)
    return start + rate * sample_times((end - start) / rate, settings.fps, settings.seconds)


def _build(file: Path, options: object, settings: RenderSettings) -> tuple[Scene, Array]:
    reading = ImportSettings.taken_from(options)
    capture, scene = open_capture(file, reading), bpy.context.scene
    gait, first = capture.gait, capture.first_frame
    ground = find_ground(gait, floor=0.0)
    if settings.seconds:
        rows = first + int(settings.seconds * gait.clip.fps) + 2
        capture = replace(capture, clip=capture.clip[:rows])
    shown = capture.gait

    rig = Rig(import_capture(bpy.context, capture, file.stem)[0], scene)
    frames = rig.frames_of(shown)
    add_mannequin(rig, gait, ground, CharacterSettings.taken_from(options))
    add_stage(scene, shown, ground, StageSettings.taken_from(options))
    add_camera(scene, shown, ground, frames, CameraSettings.taken_from(options), settings.aspect())
    return scene, _frames(scene, frames[0], frames[-1], settings)
