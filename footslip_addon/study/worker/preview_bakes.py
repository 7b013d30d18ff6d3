"""A Blender that only makes one clip's bakes, for the preview."""

from typing import Any

from ...jobs.worker import WorkerContext
from ..plan.motions import MotionCache
from ..plan.plan import ClipSpec
from .build_scene import prepare


def main(arguments: list[str]) -> None:
    WorkerContext(arguments).work(_bake)


def _bake(shift: WorkerContext) -> dict[str, Any]:
    prepare(ClipSpec.from_json(shift.order["order"]), MotionCache(), shift.bakes())
    return {}
