"""A Blender that only makes one clip's bakes, for the preview."""

from typing import Any

from ...jobs.worker import Shift
from ..plan.motions import Motions
from ..plan.plan import Order
from .build_scene import rehearse


def main(arguments: list[str]) -> None:
    Shift(arguments).work(_bake)


def _bake(shift: Shift) -> dict[str, Any]:
    rehearse(Order.from_json(shift.order["order"]), Motions(), shift.bakes())
    return {}
