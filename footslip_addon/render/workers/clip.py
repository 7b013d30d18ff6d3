"""Render motion files, a saved scene or a match. Other workers render their frames here too."""

from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Scene

from ...edit.prefilter import filtered_for
from ...files import Json
from ...formats.load import load_capture
from ...formats.settings import ImportSettings
from ...jobs.job import FRAMES, VIDEO
from ...jobs.process import RENDERING, Request
from ...jobs.worker import WorkerContext, serve
from ...motion.clip import sample_times
from ...motion.rotations import Array
from ...scene import keys
from ...scene.character.mannequin import add_mannequin
from ...scene.character.skinned import add_skinned
from ...scene.rig.import_export import import_capture
from ...scene.rig.keyed import Rig
from ...scene.soccer.build_match import add_match
from ...scene.stage.stage_file import stage_notes
from ...slip.contacts.ground import find_ground
from ...stimuli.character.own_character import OwnCharacter
from ...stimuli.settings import CameraSettings, CharacterSettings, StageSettings
from ...stimuli.soccer.load import load_match
from ...stimuli.soccer.settings import MatchSettings
from .. import engines
from ..frame_renderer import FrameRenderer
from ..pictures import write_png
from ..render_jobs import ClipRequest
from ..scene_setup import SceneSetup, empty_scene, set_format
from ..settings import RenderSettings
from ..video.encode import encode


def main(arguments: list[str]) -> None:
    serve(arguments, ClipRequest, _render)


def _render(worker: WorkerContext[ClipRequest]) -> Json:
    request, render = worker.request, worker.settings(RenderSettings)
    if request.task == "match":
        return _render_match(worker)
    name = worker.settings(CharacterSettings).file if request.labels else ""
    own = OwnCharacter(Path(name)) if name else None
    notes = list(map(str, own.notes)) if own else []
    columns, labels = [], list(request.labels.values()) or [""]
    if request.blend:
        bpy.ops.wm.open_mainfile(filepath=request.blend, load_ui=False)
        scene = bpy.data.scenes[request.scene]
        frames = _video_frames(scene, *keys.playback_range(scene), render)
        columns.append(render_frames(worker, scene, frames, own_scene=False))
    for number, file in enumerate(request.labels, 1):
        scene, frames = _build_scene(worker, Path(file), render, own)
        notes += stage_notes(scene)
        columns.append(render_frames(worker, scene, frames, number, len(labels)))
    if request.video:
        encode(columns, labels, render, worker.scratch / VIDEO)
    return {"notes": notes} if notes else {}


def render_scene(worker: WorkerContext[Request], scene: Scene, frames: int) -> None:
    """Render frames 1 to `frames` of the job's only scene, and encode them if it wants a video."""
    files = render_frames(worker, scene, 1 + np.arange(frames))
    if worker.request.video:
        encode([files], [""], worker.settings(RenderSettings), worker.scratch / VIDEO)


def render_frames(
    worker: WorkerContext[Request],
    scene: Scene,
    frames: Array,
    number: int = 1,
    scenes: int = 1,
    own_scene: bool = True,
) -> list[Path]:
    """Render to PNG files. The job has so many `scenes`, and this one has that `number`."""
    engines.configure(scene, settings := worker.settings(RenderSettings))
    folder = worker.scratch / FRAMES
    renderer = FrameRenderer(scene, folder, own_scene, settings.quick)
    files = [folder / f"{number}-{index:07d}.png" for index in range(len(frames))]
    for frame, file in zip(frames, files, strict=True):
        write_png(renderer.render(frame), file)
        worker.report_step(RENDERING, scenes * len(frames))
    return files


def _video_frames(scene: Scene, start: float, end: float, render: RenderSettings) -> Array:
    """The scene frames that the video shows, which may be fractional."""
    rate = keys.scene_fps(scene)
    return start + rate * sample_times((end - start) / rate, render.fps, render.seconds)


def _build_scene(
    worker: WorkerContext, file: Path, render: RenderSettings, own: OwnCharacter | None = None
) -> tuple[Scene, Array]:
    scene, capture = (
        empty_scene(),
        load_capture(file, worker.settings(ImportSettings), own_floor=True),
    )
    if own:
        capture = own.perform(capture)
    gait, ground = capture.gait, find_ground(capture.gait, floor=0.0)
    if render.seconds:
        rows = capture.first_frame + int(render.seconds * gait.clip.fps) + 2
        capture = replace(capture, clip=capture.clip[:rows])
    shown = capture.clip.ending_with(filtered_for(capture.gait, render.fps))
    rig = Rig(import_capture(bpy.context, replace(capture, clip=shown), file.stem)[0], scene)
    frames = rig.frames_of(capture.gait)
    if own:
        add_skinned(rig, own)
    else:
        add_mannequin(rig, gait, ground, worker.settings(CharacterSettings))
    setup = SceneSetup(render, worker.settings(StageSettings), worker.settings(CameraSettings))
    setup.around_gait(scene, own.outlined(capture.gait) if own else capture.gait, ground, frames)
    return scene, _video_frames(scene, frames[0], frames[-1], render)


def _render_match(worker: WorkerContext[Request]) -> Json:
    settings, render = worker.settings(MatchSettings), worker.settings(RenderSettings)
    match = load_match(worker.request.file, settings, render.fps, render.seconds)
    set_format(empty_scene(), render, len(match.ball))
    add_match(bpy.context, match, settings)
    render_scene(worker, bpy.context.scene, len(match.ball))
    return {"summary": match.summary()}
