"""A long-lived Blender that renders the orders on its standard input, one JSON object a line.

It writes only bakes, and in its scratch folder. The process that started it decides what is done.
"""

import json
import signal
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from ...errors import FootslipError, errors_in
from ...files import write_json
from ...jobs.bake_cache import BakeCache
from ...jobs.worker import quit_if_orphaned
from ...render import devices
from ...words import counted
from ..plan.motions import MotionCache
from ..plan.plan import ClipSpec
from ..run import pool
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
                result = _render(order, motions, scratch, number, message)
        except FootslipError as error:
            result = {"error": str(error)}
        finally:
            for frame in (scratch / pool.FRAMES).glob("*"):
                frame.unlink()
        write_json(scratch / pool.RESULT, result)


def _render(
    order: ClipSpec, motions: MotionCache, scratch: Path, number: int, message: dict[str, Any]
) -> dict[str, Any]:
    done: Counter[str] = Counter()

    def tick(phase: str, steps: int) -> None:
        quit_if_orphaned()
        if steps:
            done[phase] += 1
            (scratch / pool.BAKING).write_text(f"{phase}: {counted(done[phase], 'frame')}")

    def on_frame() -> None:
        quit_if_orphaned()
        (scratch / pool.BAKING).unlink(missing_ok=True)
        with (scratch / pool.PROGRESS).open("ab") as progress:
            progress.write(b".")

    bakes, video = BakeCache(Path(message["bakes"]), (scratch, tick)), scratch / pool.VIDEO
    try:
        return render_clip(order, motions, bakes, video, number, message["threads"], on_frame)
    finally:
        (scratch / pool.BAKING).unlink(missing_ok=True)
