"""Try the graphics driver that Eevee and Workbench draw with."""

import bpy
import gpu

from ...files import Json
from ...jobs.process import Request
from ...jobs.worker import serve
from ..settings import SIDES


def main(arguments: list[str]) -> None:
    serve(arguments, Request, lambda _: _try_driver())


def _try_driver() -> Json:
    """In the background only a render starts the driver. Workbench compiles the fewest shaders."""
    scene = bpy.context.scene  # the factory's, which has a camera
    scene.render.engine, scene.display.render_aa = "BLENDER_WORKBENCH", "OFF"
    scene.render.resolution_x = scene.render.resolution_y = SIDES[0]
    bpy.ops.render.render()
    try:
        return {"software": gpu.platform.device_type_get() == "SOFTWARE"}
    except SystemError:  # where a Blender keeps its gpu module closed in the background
        return {"software": False}
