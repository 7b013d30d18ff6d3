"""Engine settings, and one frame. These change the scene, so they run only in a worker."""

from pathlib import Path

import bpy
from bpy.types import Scene

from ..scene import compat, props
from ..scene.stage import has_stage
from .settings import RenderSettings

WORKBENCH_STOPS = 1.6


def configure(scene: Scene, settings: RenderSettings) -> None:
    render = scene.render
    render.resolution_x, render.resolution_y = settings.pixels()
    render.resolution_percentage = 100
    render.use_border = render.use_sequencer = False
    render.use_persistent_data = True
    compat.set_file_format(scene, "PNG")
    render.image_settings.color_mode, render.image_settings.color_depth = "RGB", "8"
    if has_stage(scene):
        scene.view_settings.view_transform = "Standard"
        render.dither_intensity = 0
    {"eevee": _eevee, "cycles": _cycles, "workbench": _workbench}[settings.engine](scene, settings)


def _eevee(scene: Scene, settings: RenderSettings) -> None:
    scene.render.engine = compat.EEVEE
    scene.eevee.taa_render_samples = settings.samples


def _cycles(scene: Scene, settings: RenderSettings) -> None:
    import _cycles

    scene.render.engine = "CYCLES"
    cycles = scene.cycles
    cycles.device, cycles.samples = "CPU", settings.samples
    cycles.use_denoising &= _cycles.with_openimagedenoise
    if has_stage(scene):
        # The stage's materials carry their own ambient light, so direct light is all there is.
        cycles.max_bounces = 0
        cycles.use_denoising = cycles.use_adaptive_sampling = cycles.use_light_tree = False


def _workbench(scene: Scene, _: RenderSettings) -> None:
    scene.render.engine = "BLENDER_WORKBENCH"
    shading = scene.display.shading
    shading.light, shading.color_type = "STUDIO", "TEXTURE"
    shading.show_shadows, shading.show_specular_highlight = True, False
    shading.shadow_intensity = 0.4
    if has_stage(scene):
        # Studio light is dim. Brighten all but the background to match the other engines.
        scene.view_settings.exposure = WORKBENCH_STOPS
        scene.world.color = scene.world.color / 2**WORKBENCH_STOPS
    scene.view_layers[0].update()
    for sun in (obj for obj in props.find_objects(scene, "stage") if obj.type == "LIGHT"):
        x, y, z = sun.matrix_world.col[2].xyz.normalized()
        scene.display.light_direction = (x, z, -y)


def render_frame(scene: Scene, frame: float, file: Path) -> None:
    whole = int(frame + 1e-4)
    scene.frame_set(whole, subframe=max(frame - whole, 0.0))
    bpy.ops.render.render(scene=scene.name)
    file.parent.mkdir(exist_ok=True)
    bpy.data.images["Render Result"].save_render(str(file), scene=scene)
