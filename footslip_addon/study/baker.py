"""A Blender that only makes one clip's bakes, for the preview."""

from typing import Any

from ..render.job import Shift
from .motions import Motions
from .plan import Order
from .staging import rehearse


def main(arguments: list[str]) -> None:
    shift = Shift(arguments)

    def bake() -> dict[str, Any]:
        rehearse(Order.from_json(shift.order["order"]), Motions(), shift.bakes())
        return {}

    shift.work(bake)
