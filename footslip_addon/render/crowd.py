"""From a looped model to a crowd on its stage, baking whatever is missing."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from bpy.types import Scene

from ..jobs.bake_cache import BakeCache, digest
from ..motion import rotations as rot
from ..motion.rotations import Array
from ..scene.character.vertex_animation import AnimatedMesh, SampledCharacter
from ..scene.cloth.bake import baked_garment
from ..scene.crowd.crowd import LAYERS, CrowdFigure, add_crowd
from ..scene.crowd.impostor import Impostor
from ..scene.stage.cameras import place_camera
from ..scene.stage.stage import place_stage
from ..stimuli.cloth.fabric import Fabric
from ..stimuli.crowd import placement
from ..stimuli.crowd.atlas import Atlas, ImpostorSettings, plan_atlas
from ..stimuli.crowd.settings import CrowdCameraSettings, CrowdSettings
from ..stimuli.settings import StageSettings
from .impostor_atlas import impostor_of
from .settings import RenderSettings

IN_WORKBENCH = (
    "Workbench draws impostors unlit, and a crowd in one colour, so this is only a draft."
)


@dataclass(frozen=True, eq=False)
class CrowdBake:
    """A crowd's bakes."""

    figure: CrowdFigure
    atlas: Atlas
    far: AnimatedMesh | Impostor | None
    reach: float  # metres from its middle, in any fabric
    settings: ImpostorSettings
    fabric: Fabric | None

    def facts(self) -> dict[str, Any]:
        """For a manifest."""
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
    garment, name = baked_garment(model, detail, fabric, bakes) if model.garments else (None, "")
    figure = CrowdFigure(model.body, garment, model.cycle, digest(model.key, model.look, name))
    atlas = plan_atlas(figure.points, settings)
    far: AnimatedMesh | Impostor | None = None
    if system == "high-low":
        far = baked_garment(model, "low", fabric, bakes)[0]
    elif system == "high-impostor":
        far = impostor_of(figure, atlas, bakes)
    return CrowdBake(
        figure, atlas, far, _reach(model, figure), settings, fabric if garment else None
    )


def _reach(model: SampledCharacter, figure: CrowdFigure) -> float:
    """With room for the garment to swing out, so that every fabric has the same places."""
    reach = rot.norm(figure.points[..., :2]).max()
    if garment := model.garments.get("high"):
        rest, held = garment.piece.rest, garment.pins >= garment.pins.max() / 2
        length = max(rot.norm(rest[held] - point).min() for point in rest)
        reach = max(reach, rot.norm(garment.piece.points[:, held, :2]).max() + length)
    return math.ceil(20 * reach) / 20


def check_atlas(model: SampledCharacter, settings: ImpostorSettings) -> None:
    """Before any cloth is baked, since the body alone mostly tells."""
    plan_atlas(model.body_points, settings).check_size()


def stage_crowd(
    scene: Scene,
    cast: CrowdBake,
    settings: CrowdSettings,
    seed: int,
    stage: StageSettings,
    view: CrowdCameraSettings,
    render: RenderSettings,
    times: Array,
    least: Array | float = 0.0,
) -> float:
    """Fill an empty scene, with time 0 on frame 1. Returns the depth at which figures switch.

    The stage reaches at `least` so far each way.
    """
    velocity, circling = cast.figure.cycle.velocity, view.camera == "circle"
    members = placement.place_crowd(settings, view, seed, cast.reach, velocity, float(times[-1]))
    switch = placement.switch_distance(cast.atlas.texel, render.pixels()[1])
    path = placement.crowd_camera(members, view, times, switch, render.aspect())
    place_camera(scene, path, 1 + path.times * render.fps, view)
    place_stage(scene, np.zeros(3), rot.IDENTITY, np.maximum(members.half, least), stage)
    shown = cast.figure, cast.atlas, cast.far
    add_crowd(scene, members, *shown, all_far=circling, update=cast.settings.update)
    if hasattr(scene, "cycles"):
        scene.cycles.transparent_max_bounces = LAYERS
    return switch
