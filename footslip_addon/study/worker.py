"""A long-lived Blender that renders the orders on its standard input, one JSON object a line.

It writes only bakes, and in its scratch folder. The process that started it decides what is done.
"""

import json
import signal
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..errors import FootslipError, about
from ..files import write_json
from ..render import devices, engines, video
from ..render.film import Film, on_screen
from ..render.pictures import write_png
from ..render.shift import quit_if_orphaned
from ..scene.bakes import Bakes
from ..scene.sampling import projection, vertices
from ..words import counted
from . import pool, staging
from .motions import Motions
from .plan import Order
from .remarks import missed_levels


def main(arguments: list[str]) -> None:
    scratch, number = Path(arguments[0]), int(arguments[1])
    # Blender would answer by cutting a frame short and carrying on.
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    motions = Motions()
    write_json(scratch / pool.READY, {"gpus": len(devices.gpus()) if arguments[2] == "gpu" else 0})
    for line in sys.stdin.buffer:
        message = json.loads(line)
        try:
            with about(scratch):
                order = Order.from_json(message["order"])
                # From nothing each time, so that no clip depends on those before it.
                bpy.ops.wm.read_factory_settings(use_empty=True)
                parts = _rehearse(order, motions, scratch, Path(message["bakes"]))
                actors = staging.build(bpy.context, order, parts, motions)
                result = _render(order, actors, scratch, number, message["threads"])
        except FootslipError as error:
            result = {"error": str(error)}
        finally:
            for frame in (scratch / pool.FRAMES).glob("*"):
                frame.unlink()
        write_json(scratch / pool.RESULT, result)


def _rehearse(order: Order, motions: Motions, scratch: Path, bakes: Path) -> staging.Rehearsed:
    done: Counter[str] = Counter()

    def tick(phase: str, steps: int) -> None:
        quit_if_orphaned()
        if steps:
            done[phase] += 1
            (scratch / pool.BAKING).write_text(f"{phase}: {counted(done[phase], 'frame')}")

    try:
        return staging.rehearse(order, motions, Bakes(bakes, (scratch, tick)))
    finally:
        (scratch / pool.BAKING).unlink(missing_ok=True)


def _render(
    order: Order,
    actors: list[staging.Actor],
    scratch: Path,
    number: int,
    threads: int,
) -> dict[str, Any]:
    scene, settings = bpy.context.scene, order.shot.render
    slips = [staging.measure(actor, scene) for actor in actors]
    device = engines.configure(scene, settings, number)
    scene.cycles.seed = order.shot.seed
    scene.render.threads_mode, scene.render.threads = "FIXED", threads

    film, files, cropped = Film(scene, scratch / pool.FRAMES, own_scene=True), [], 0
    black, before = np.zeros((*settings.pixels()[::-1], 3), np.uint8), None
    for frame in range(1, order.frames + 1):
        picture = black
        if settings.blank < frame <= order.frames - settings.blank:
            picture = film.expose(frame)
            cropped += not _in_view(actors)
        if picture is not before:
            file, before = scratch / pool.FRAMES / f"{frame:06d}.png", picture
            write_png(picture, file)
        files.append(file)
        quit_if_orphaned()
        with (scratch / pool.PROGRESS).open("ab") as progress:
            progress.write(b".")
    video.encode([files], [""], settings, scratch / pool.VIDEO)

    notes = [
        note for a in actors for note in (*(a.performance.notes if a.performance else ()), *a.notes)
    ]
    for role, slip in zip(order.shot.roles, slips, strict=False):
        notes += missed_levels(role, slip)
    if cropped:
        notes.append(f"A character is partly out of the picture on {cropped} of the frames.")
    second = {"second": slips[1]} if len(slips) > 1 else {}
    return {**slips[0], **second, "device": device, "notes": list(dict.fromkeys(notes))}


def _in_view(actors: list[staging.Actor]) -> bool:
    scene, graph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    meshes = (mesh.evaluated_get(graph) for actor in actors for mesh in actor.meshes)
    points = np.vstack([np.empty((0, 3)), *map(vertices, meshes)])
    return bool(
        (np.abs(on_screen(points, projection(scene, scene.camera, graph)) - 0.5) <= 0.5).all()
    )
