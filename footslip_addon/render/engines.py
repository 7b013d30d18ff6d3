"""Engine settings. These change the scene, so they are never made in the user's."""

import math

from bpy.types import Scene

from ..scene import compat, managed_objects, shading
from ..scene.crowd import instancing
from ..scene.stage.build_stage import has_stage
from ..scene.stage.stage_file import has_stage_file
from . import devices
from .settings import RenderSettings

WORKBENCH_STOPS = 1.6
STAGE_FILE_BOUNCES = 4
SMALL_PICTURE = 800 * 600  # pixels
QUICK_SHADOW_STEPS = 3


def configure(scene: Scene, settings: RenderSettings, worker: int = 0) -> str:
    """Set the engine up, and return its device's name. Each worker's number picks a GPU."""
    render = scene.render
    render.resolution_x, render.resolution_y = settings.pixels()
    render.resolution_percentage = 100
    render.use_border = render.use_sequencer = render.use_multiview = False
    render.use_persistent_data = True
    if has_stage_file(scene):
        settings = settings.for_stage_file()
    if _has_own_light(scene):
        for obj in set(scene.objects) - set(managed_objects.find_objects(scene, "stage")):
            obj.visible_diffuse = obj.visible_transmission = True  # or the sky shines through it
    elif has_stage(scene):
        scene.view_settings.view_transform = "Standard"
        render.dither_intensity = 0
        for material in {slot.material for obj in scene.objects for slot in obj.material_slots}:
            if material:
                shading.add_ambient(material)
    {"eevee": _eevee, "cycles": _cycles, "workbench": _workbench}[settings.engine](scene, settings)
    if settings.engine != "cycles":
        return devices.GRAPHICS
    return devices.use_device(scene, devices.gpus() if settings.device == "auto" else [], worker)


def _has_own_light(scene: Scene) -> bool:
    return has_stage_file(scene) and bool(scene.world[shading.OWN_LIGHT])


def _eevee(scene: Scene, settings: RenderSettings) -> None:
    scene.render.engine = compat.EEVEE
    scene.eevee.taa_render_samples = settings.sample_count()
    if has_stage(scene) and not _has_own_light(scene):
        # Each frame bakes the world into a probe again, which without a GPU is most of its cost.
        if scene.world and managed_objects.KIND in scene.world:
            scene.world.probe_resolution = "128"
            scene.world.sun_threshold = 0  # or a second sun, with no light, is given shadows
        scene.eevee.shadow_resolution_scale = 0.5  # the sun's own softness hides the rest
        if math.prod(settings.pixels()) <= SMALL_PICTURE:
            scene.eevee.shadow_pool_size = "64"  # megabytes, which each frame clears
        if settings.quick:
            scene.eevee.shadow_step_count = QUICK_SHADOW_STEPS
        # A crowd casts none, and without a GPU they would cost it half its time and a gigabyte.
        others = set(scene.objects) - set(managed_objects.find_objects(scene, "stage", "camera"))
        scene.eevee.use_shadows &= any(obj.visible_shadow for obj in others)


def _cycles(scene: Scene, settings: RenderSettings) -> None:
    import _cycles

    scene.render.engine = "CYCLES"
    cycles = scene.cycles
    cycles.samples = settings.sample_count()
    cycles.use_denoising &= _cycles.with_openimagedenoise
    if _has_own_light(scene):
        cycles.max_bounces = STAGE_FILE_BOUNCES
    elif has_stage(scene):
        # The stage's materials carry their own ambient light, so direct light is all there is.
        cycles.max_bounces = cycles.light_sampling_threshold = 0
        cycles.use_denoising = cycles.use_adaptive_sampling = cycles.use_light_tree = False
    if managed_objects.find_objects(scene, instancing.CROWD_KIND):
        cycles.transparent_max_bounces = instancing.TRANSPARENT_BOUNCES


def _workbench(scene: Scene, settings: RenderSettings) -> None:
    scene.render.engine = "BLENDER_WORKBENCH"
    scene.display.render_aa = str(settings.sample_count())
    solid = scene.display.shading
    solid.light, solid.color_type = "STUDIO", "TEXTURE"
    solid.show_shadows = not managed_objects.find_objects(scene, instancing.CROWD_KIND)
    solid.show_specular_highlight = False
    solid.shadow_intensity = 0.4
    if has_stage(scene):
        # Studio light is dim. Brighten all but the background to match the other engines.
        scene.view_settings.view_transform = "Standard"
        scene.view_settings.exposure = WORKBENCH_STOPS
        scene.world.color = scene.world.color / 2**WORKBENCH_STOPS
    scene.view_layers[0].update()
    lights = (obj for obj in managed_objects.find_objects(scene, "stage") if obj.type == "LIGHT")
    for sun in (obj for obj in lights if obj.data.type == "SUN"):
        x, y, z = sun.matrix_world.col[2].xyz.normalized()
        scene.display.light_direction = (x, z, -y)
