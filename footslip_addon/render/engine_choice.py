"""What the engine "auto" comes to on this machine. Loads without Blender."""

import sys
from functools import cache
from pathlib import Path

from ..errors import FootslipError
from ..jobs.process import Request, ask_once
from .settings import ENGINE_NAMES

DEVICE_FILES = ("dri/renderD*", "nvidia[0-9]*", "dxg")


def choose_engine(engine: str) -> tuple[str, str]:
    """The engine to use, which is never "auto", and a sentence that says so."""
    if engine != "auto":
        return engine, f"Rendering with {ENGINE_NAMES[engine]}."
    if not may_have_gpu():
        return "cycles", "Rendering with Cycles, which is quicker than Eevee without a GPU."
    if obstacle := _why_not_eevee():
        return "cycles", f"Rendering with Cycles, since {obstacle}."
    return "eevee", "Rendering with Eevee, since there is a GPU."


def may_have_gpu() -> bool:
    """On Linux, no Blender need be started to know that there is none."""
    return sys.platform != "linux" or any(any(Path("/dev").glob(name)) for name in DEVICE_FILES)


@cache
def _why_not_eevee() -> str:
    """In a container, a GPU may have no graphics driver. The Blender that tries it then aborts."""
    try:
        driver = ask_once(Request("graphics"))
    except FootslipError:
        return "Eevee needs a graphics driver, and Blender finds none that works"
    return "the graphics driver uses no GPU, which makes Eevee slow" if driver["software"] else ""
