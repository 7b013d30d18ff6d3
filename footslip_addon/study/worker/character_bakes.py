"""The bakes that a role needs: its cloth, or all the poses of its loop."""

import json
from dataclasses import replace

from ...errors import FootslipError
from ...jobs import bake_cache as baking
from ...jobs.bake_cache import BakeCache
from ...render.crowd import CrowdBake, bake_crowd, check_atlas
from ...scene.character.vertex_animation import (
    RATE,
    AnimatedMesh,
    SampledCharacter,
    sample_mannequin,
    times_over,
)
from ...scene.cloth.bake import baked_garment, fabric_for
from ...stimuli.cloth.fabric import Fabric
from ..plan.cloth_keys import ClothKey
from ..plan.motions import MotionCache, PlacedMotion
from ..spec.shots import CharacterSpec

Costume = (
    CrowdBake | tuple[AnimatedMesh, Fabric]
)  # a loop, or else a garment from time 0, with no place


def checked(
    role: CharacterSpec, seconds: float, planned: str, motions: MotionCache
) -> PlacedMotion:
    performance = motions.perform(role, seconds)
    if planned != performance.take.capture.digest:
        raise FootslipError("it changed after the clips were planned", file=role.motion.file)
    return performance


def costume_of(
    role: CharacterSpec,
    own: ClothKey,
    yardstick: ClothKey | None,
    system: str,
    motions: MotionCache,
    bakes: BakeCache,
) -> tuple[Costume, list[str]]:
    """With notes. `system` is the crowd's, or empty for a role that is in none."""
    model = _model(own, role, motions)
    system = system or ("high-impostor" if role.impostor.shown else "high")
    if system == "high-impostor":
        check_atlas(model, role.impostor)
    fabric, notes = fabric_for(role.cloth, lambda: _model(yardstick or own, role, motions), bakes)
    if not model.cycle:
        return (baked_garment(model, role.cloth.detail, fabric, bakes)[0], fabric), notes
    return bake_crowd(model, role.cloth.detail, fabric, system, role.impostor, bakes), notes


def _model(fitting: ClothKey, look: CharacterSpec, motions: MotionCache) -> SampledCharacter:
    """Its key is of the recipe, for machines round differently and must still share bakes."""
    role = fitting.role
    performance = checked(role, fitting.seconds, fitting.digest, motions)
    take, cycle = performance.take, performance.cycle
    times = cycle.times(RATE) if cycle else times_over(take.lead, fitting.seconds)
    character = replace(role.character, colour=look.character.colour)
    cloth = replace(role.cloth, garment_colour=look.cloth.garment_colour)
    model = sample_mannequin(
        (take.gait, take.ground), performance.gait.clip, times, character, cloth
    )
    model = replace(model, key=baking.digest(json.dumps(fitting.recipe(), sort_keys=True)))
    return model.looped(cycle) if cycle else model
