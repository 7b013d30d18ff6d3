"""Render the scene of one clip, and report what it measures."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...jobs.bake_cache import BakeCache
from ...jobs.job import FRAMES
from ...render import engines
from ...render.frame_renderer import FrameRenderer, on_screen
from ...render.pictures import write_png
from ...render.video.encode import encode
from ...scene.sampling import projection, vertices
from ..plan.motions import MotionCache
from ..plan.notes import missed_levels
from ..plan.plan import ClipSpec
from . import build_scene


def render_clip(
    order: ClipSpec,
    motions: MotionCache,
    bakes: BakeCache,
    video: Path,
    worker: int,
    threads: int,
    on_frame: Callable[[], None],
) -> dict[str, Any]:
    """Frames are kept in a folder beside `video`. The `worker`'s number picks its GPU."""
    bpy.ops.wm.read_factory_settings(use_empty=True)  # so that no clip depends on those before it
    parts = build_scene.prepare(order, motions, bakes)
    actors, frames = build_scene.build(bpy.context, order, parts, motions), video.with_name(FRAMES)
    scene, settings = bpy.context.scene, order.shot.render
    slips = [build_scene.measure(actor, scene) for actor in actors]
    device = engines.configure(scene, settings, worker)
    scene.cycles.seed = order.shot.seed
    scene.render.threads_mode, scene.render.threads = "FIXED", threads

    film, files, cropped = FrameRenderer(scene, frames, own_scene=True), [], 0
    black, before = np.zeros((*settings.pixels()[::-1], 3), np.uint8), None
    for frame in range(1, order.frames + 1):
        picture = black
        if settings.blank < frame <= order.frames - settings.blank:
            picture = film.render(frame)
            cropped += not _in_view(actors)
        if picture is not before:
            file, before = frames / f"{frame:06d}.png", picture
            write_png(picture, file)
        files.append(file)
        on_frame()
    encode([files], [""], settings, video)

    notes = [
        note for a in actors for note in (*(a.performance.notes if a.performance else ()), *a.notes)
    ]
    for role, slip in zip(order.shot.roles, slips, strict=False):
        notes += missed_levels(role, slip)
    if cropped:
        notes.append(f"A character is partly out of the picture on {cropped} of the frames.")
    second = {"second": slips[1]} if len(slips) > 1 else {}
    return {**slips[0], **second, "device": device, "notes": list(dict.fromkeys(notes))}


def _in_view(actors: list[build_scene.Actor]) -> bool:
    scene, graph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    meshes = (mesh.evaluated_get(graph) for actor in actors for mesh in actor.meshes)
    points = np.vstack([np.empty((0, 3)), *map(vertices, meshes)])
    return bool(
        (np.abs(on_screen(points, projection(scene, scene.camera, graph)) - 0.5) <= 0.5).all()
    )
