"""Render one clip: build its scene, measure its slip, render its frames and encode them."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...files import Json
from ...jobs.job import FRAMES, VIDEO
from ...jobs.process import RENDERING
from ...jobs.worker import WorkerContext
from ...render import engines
from ...render.frame_renderer import FrameRenderer, on_screen
from ...render.pictures import write_png
from ...render.scene_setup import empty_scene
from ...render.video.encode import encode
from ...scene.rig.evaluated import EvaluatedRig
from ...scene.sampling import projection, vertices
from ...scene.stage.stage_file import stage_notes
from ...slip.measure.steps import Step, measure_steps, reportable, steps_within, whole_if_any
from ..plan.motions import MotionCache
from ..plan.plan import ClipSpec
from ..run.pool import StudyRequest
from .build_scene import SceneItem, build, prepare
from .videos import sound_of


def render_clip(spec: ClipSpec, motions: MotionCache, worker: WorkerContext[StudyRequest]) -> Json:
    """The frames and the video go in the `worker`'s scratch folder. Its number picks its GPU."""
    sound, scene = sound_of(spec), empty_scene()
    items = build(bpy.context, spec, prepare(spec, motions, worker.bakes()), motions)
    settings, frames = spec.shot.render, worker.scratch / FRAMES
    slips = [measure(item, scene) for item in items]
    device = engines.configure(scene, settings, worker.number)
    scene.cycles.seed = spec.shot.seed
    scene.render.threads_mode, scene.render.threads = "FIXED", worker.request.threads

    renderer, files, cropped = FrameRenderer(scene, frames, True, settings.quick), [], 0
    black, previous = np.zeros((*settings.pixels()[::-1], 3), np.uint8), None
    for frame in range(1, spec.frames + 1):
        picture = black
        if settings.blank < frame <= spec.frames - settings.blank:
            picture = renderer.render(frame)
            cropped += 0 if _in_view(items) else 1
        if picture is not previous:
            file, previous = frames / f"{frame:06d}.png", picture
            write_png(picture, file)
        files.append(file)
        worker.report_step(RENDERING, spec.frames)
    encode([files], [""], settings, worker.scratch / VIDEO, sound)

    notes = [note for item in items for note in item.notes] + stage_notes(scene)
    if cropped:
        notes.append(f"A character is partly out of the picture on {cropped} of the frames.")
    second = {"second": slips[1]} if len(slips) > 1 else {}
    return {**slips[0], **second, "device": device, "notes": list(dict.fromkeys(notes))}


def _in_view(items: list[SceneItem]) -> bool:
    scene, graph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    meshes = (mesh.evaluated_get(graph) for item in items for mesh in item.meshes)
    points = np.vstack([np.empty((0, 3)), *map(vertices, meshes)])
    places = on_screen(points, projection(scene, scene.camera, graph))
    return bool((np.abs(places - 0.5) <= 0.5).all())


def measure(item: SceneItem, scene: Scene) -> Json:
    """The slip of the steps shown, from the bones as Blender evaluates them, and what was baked."""
    steps = _steps_shown(item, scene)

    def figure(name: str, of: Any = np.mean) -> float | None:
        counted = steps if name == "slip_mm" else whole_if_any(steps)
        return round(float(of([getattr(s, name) for s in counted])), 2) + 0.0 if counted else None

    return {
        "steps": len(steps),
        **{n: {"mean": figure(n), "max": figure(n, max)} for n in ("slip_mm", "slip_per_step_mm")},
        **{name: figure(name) for name in ("front_mm", "side_mm", "turn_deg")},
        **item.facts,
    }


def _steps_shown(item: SceneItem, scene: Scene) -> list[Step]:
    if not item.animated:
        return []
    armature, motion = item.animated
    clip, shown = EvaluatedRig(armature, scene, every_bone=True).clip, motion.excerpt.shown
    steps = reportable(measure_steps(motion.gait.redetected(clip)), clip.fps)
    return steps_within(steps, shown)
