"""A Blender that only makes one clip's bakes, for the preview."""

from pathlib import Path
from typing import Any

from ..render.job import Shift
from ..scene.bakes import Bakes
from .motions import Motions
from .plan import Order
from .staging import rehearse


def main(arguments: list[str]) -> None:
    shift = Shift(arguments)

    def bake() -> dict[str, Any]:
        bakes = Bakes(Path(shift.order["bakes"]), (shift.scratch, shift.tick))
        rehearse(Order.from_json(shift.order["order"]), Motions(), bakes)
        return {}

    shift.work(bake)
