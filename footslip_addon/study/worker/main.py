"""A long-lived Blender that renders the orders on its standard input, one JSON object a line.

It writes only bakes, and in its scratch folder. The process that started it decides what is done.
"""

import json
import signal
import sys
from collections import Counter
from pathlib import Path

import bpy

from ...errors import FootslipError, errors_in
from ...files import write_json
from ...jobs.bake_cache import BakeCache
from ...jobs.worker import quit_if_orphaned
from ...render import devices
from ...words import counted
from ..plan.motions import MotionCache
from ..plan.plan import ClipSpec
from ..run import pool
from . import build_scene
from .render_clip import render_clip


def main(arguments: list[str]) -> None:
    scratch, number = Path(arguments[0]), int(arguments[1])
    # Blender would answer by cutting a frame short and carrying on.
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    motions = MotionCache()
    write_json(scratch / pool.READY, {"gpus": len(devices.gpus()) if arguments[2] == "gpu" else 0})
    for line in sys.stdin.buffer:
        message = json.loads(line)
        try:
            with errors_in(scratch):
                order = ClipSpec.from_json(message["order"])
                # From nothing each time, so that no clip depends on those before it.
                bpy.ops.wm.read_factory_settings(use_empty=True)
                parts = _rehearse(order, motions, scratch, Path(message["bakes"]))
                actors = build_scene.build(bpy.context, order, parts, motions)
                result = render_clip(order, actors, scratch, number, message["threads"])
        except FootslipError as error:
            result = {"error": str(error)}
        finally:
            for frame in (scratch / pool.FRAMES).glob("*"):
                frame.unlink()
        write_json(scratch / pool.RESULT, result)


def _rehearse(
    order: ClipSpec, motions: MotionCache, scratch: Path, bakes: Path
) -> build_scene.Rehearsed:
    done: Counter[str] = Counter()

    def tick(phase: str, steps: int) -> None:
        quit_if_orphaned()
        if steps:
            done[phase] += 1
            (scratch / pool.BAKING).write_text(f"{phase}: {counted(done[phase], 'frame')}")

    try:
        return build_scene.prepare(order, motions, BakeCache(bakes, (scratch, tick)))
    finally:
        (scratch / pool.BAKING).unlink(missing_ok=True)
