"""The GPUs that Cycles can use, and one for each worker."""

from functools import cache
from typing import NamedTuple

import bpy
from bpy.types import Scene

KINDS = ("OPTIX", "CUDA", "HIP", "ONEAPI", "METAL")  # one card may be of two kinds; quickest first
GRAPHICS = "graphics driver"  # what Eevee and Workbench draw with, which Blender chooses


class Gpu(NamedTuple):
    name: str
    kind: str
    id: str


@cache
def gpus() -> list[Gpu]:
    import _cycles

    preferences = bpy.context.preferences.addons["cycles"].preferences
    built = {item[0] for item in preferences.get_device_types(bpy.context)}
    listed = [_cycles.available_devices(kind) for kind in KINDS if kind in built]
    return best_kind([Gpu(*device[:3]) for devices in listed for device in devices])


def best_kind(devices: list[Gpu]) -> list[Gpu]:
    """Each card once, and not the processor, which Cycles lists beside them."""
    kinds = ([device for device in devices if device.kind == kind] for kind in KINDS)
    return next(filter(None, kinds), [])


def card_for(cards: list[Gpu], worker: int) -> Gpu | None:
    return cards[worker % len(cards)] if cards else None


def use_device(scene: Scene, cards: list[Gpu], worker: int) -> str:
    """Make Cycles render on this worker's card, or else on the CPU. Returns the device's name."""
    card = card_for(cards, worker)
    scene.cycles.device = "GPU" if card else "CPU"
    if not card:
        return "CPU"
    preferences = bpy.context.preferences.addons["cycles"].preferences
    preferences.compute_device_type = card.kind
    preferences.get_devices_for_type(card.kind)  # fills the list
    for device in preferences.devices:
        device.use = device.id == card.id
    return f"{card.name} ({card.kind})"
