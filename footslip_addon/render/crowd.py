"""Turn a looping character into a crowd on its stage, baking whatever is missing."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from bpy.types import Scene

from ..jobs.bake_cache import BakeCache, digest
from ..motion import rotations as rot
from ..motion.rotations import Array
from ..scene.character.vertex_animation import AnimatedMesh, SampledCharacter
from ..scene.cloth.bake import bake_garment
from ..scene.crowd.impostor import Impostor
from ..scene.crowd.instancing import TRANSPARENT_BOUNCES, CrowdFigure, add_crowd
from ..stimuli.cloth.fabric import Fabric
from ..stimuli.crowd import placement
from ..stimuli.crowd.atlas import Atlas, ImpostorSettings, plan_atlas
from ..stimuli.crowd.settings import CrowdCameraSettings, CrowdSettings
from ..stimuli.settings import StageSettings
from .impostor_atlas import impostor_of
from .scene_setup import SceneSetup
from .settings import RenderSettings

WORKBENCH_NOTE = (
    "Workbench draws impostors unlit, and a crowd in one colour, so this is only a draft."
)


@dataclass(frozen=True, eq=False)
class CrowdBake:
    """All that is baked of one looping character, to show it once or as a crowd."""

    figure: CrowdFigure
    atlas: Atlas
    far: AnimatedMesh | Impostor | None  # what is shown in the distance
    reach: float  # metres from its middle, in any fabric
    settings: ImpostorSettings
    fabric: Fabric | None

    def facts(self) -> dict[str, Any]:
        """What a set's manifest records about it."""
        facts: dict[str, Any] = {"fabric": asdict(self.fabric)} if self.fabric else {}
        facts["loop"] = {"seconds": round(self.figure.cycle.period, 4), "poses": self.atlas.frames}
        if isinstance(self.far, Impostor):
            acceptance = round(self.atlas.acceptance(self.settings.update), 3)
            facts["impostor"] = {"views": self.atlas.views, "predicted_acceptance": acceptance}
        return facts


def bake_crowd(
    model: SampledCharacter,
    detail: str,
    fabric: Fabric,
    system: str,
    settings: ImpostorSettings,
    bakes: BakeCache,
) -> CrowdBake:
    assert model.cycle
    garment, name = bake_garment(model, detail, fabric, bakes) if model.garments else (None, "")
    figure = CrowdFigure(model.body, garment, model.cycle, digest(model.key, model.look, name))
    atlas = plan_atlas(figure.points, settings)
    far: AnimatedMesh | Impostor | None = None
    if system == "high-low":
        far = bake_garment(model, "low", fabric, bakes)[0]
    elif system == "high-impostor":
        far = impostor_of(figure, atlas, bakes)
    reach = _reach(model, figure)
    return CrowdBake(figure, atlas, far, reach, settings, fabric if garment else None)


def _reach(model: SampledCharacter, figure: CrowdFigure) -> float:
    """The figure's radius in metres. It lets a garment swing out, so no fabric changes it."""
    reach = rot.norm(figure.points[..., :2]).max()
    if garment := model.garments.get("high"):
        rest, held = garment.pinned.rest, garment.pins >= garment.pins.max() / 2
        length = max(rot.norm(rest[held] - point).min() for point in rest)
        reach = max(reach, rot.norm(garment.pinned.points[:, held, :2]).max() + length)
    return math.ceil(20 * reach) / 20


def check_atlas(model: SampledCharacter, settings: ImpostorSettings) -> None:
    """Refuse too large an atlas before any cloth is baked. The body alone mostly tells."""
    plan_atlas(model.body_points, settings).check_size()


def build_crowd_scene(
    scene: Scene,
    bake: CrowdBake,
    settings: CrowdSettings,
    seed: int,
    stage: StageSettings,
    camera: CrowdCameraSettings,
    render: RenderSettings,
    times: Array,
    min_half_size: Array | float = 0.0,
) -> float:
    """Fill an empty scene, with time 0 on frame 1. Returns the depth at which figures switch.

    `times` are the frames' seconds. The floor reaches `min_half_size` (3,) metres or more.
    """
    velocity, circling = bake.figure.cycle.velocity, camera.camera == "circle"
    members = placement.place_crowd(settings, camera, seed, bake.reach, velocity, float(times[-1]))
    switch = placement.switch_distance(bake.atlas.texel, render.pixels()[1])
    path = placement.crowd_camera(members, camera, times, switch, render.aspect())
    half_size = np.maximum(members.half, min_half_size)
    SceneSetup(render, stage, camera).around_origin(scene, half_size, path)
    shown = bake.figure, bake.atlas, bake.far
    add_crowd(scene, members, *shown, all_far=circling, update=bake.settings.update)
    if hasattr(scene, "cycles"):
        scene.cycles.transparent_max_bounces = TRANSPARENT_BOUNCES
    return switch
