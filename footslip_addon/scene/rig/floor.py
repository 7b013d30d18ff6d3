"""Where an armature's own floor is. Heights are in metres, in the space of its clips."""

import numpy as np
from bpy.types import Object

from ...motion import rotations as rot
from ...motion.rotations import Array
from ...slip.contacts import soles
from ...slip.contacts.floor import NEAR_ZERO, find_floor, find_plants
from ...slip.contacts.gait import Gait
from ...slip.contacts.ground import SOLE
from ..sampling import sampler
from .keyed import Rig
from .motion_sources import is_placed_once, with_ancestors

STEADY = 0.002  # leg lengths
MOST_SAMPLES = 24


def floor_height(rig: Rig, gait: Gait) -> float:
    """The height of the object's origin, where that stays on the ground.

    An origin that is at the hips, or rises and falls with them, does not say where the floor is.
    It is then whichever is nearest to the soles: the origin, a parent's, the rest pose's soles, or
    the world's zero.
    """
    plants, size = find_plants(gait), gait.leg_length
    lowest = float(plants.level_heights.min() if plants.stances else plants.soles.min())
    heights = _placements(rig, gait)[..., 2, 3]
    origins = np.median(heights, axis=0)
    steady = np.quantile(np.abs(heights - origins), 0.75, axis=0) < STEADY * size
    if steady[0] and abs(origins[0] - lowest) < NEAR_ZERO * size:
        return float(origins[0])
    floors = [origins[0], *origins[steady], 0.0]
    if steady[0]:
        ends = [leg.joints[-1] for leg in gait.legs]
        rest = rig.skeleton.rest_positions()[ends, 2].min() - rig.matrix[2, 3]
        if abs(origins[0] + rest - lowest) < NEAR_ZERO * size:  # many a capture rests below zero
            floors.append(origins[0] + rest - SOLE * size)
    return float(min(floors, key=lambda height: abs(height - lowest)))


def sole_thickness(rig: Rig, gait: Gait) -> float | None:
    """Characters are modelled standing on their origin, but captures often are not."""
    return None if rig.origin else soles.rest_sole(gait, rig.matrix[2, 3])


def seeming_floor(rig: Rig, gait: Gait, floor: float) -> float | None:
    """As `soles.seeming_floor`. Also, a floor that is tilted with the object is meant."""
    tilt = find_floor(gait, floor).tilt
    if tilt is not None and _is_tilted_with(rig, gait, rot.unrotate(tilt, rot.UP)):
        return floor
    return soles.seeming_floor(gait, floor, sole_thickness(rig, gait))


def _is_tilted_with(rig: Rig, gait: Gait, normal: Array) -> bool:
    """Whether the object's most upright axis lies along this normal of the ground."""
    axes = rot.unit(_placements(rig, gait)[:, 0, :3, :3].swapaxes(1, 2))
    ups = axes[np.arange(len(axes)), np.abs(axes[..., 2]).argmax(axis=1)]
    up = rot.unit((ups * np.sign(ups[:, 2:])).mean(axis=0))
    return bool(rot.norm(up - normal) < rot.norm(normal - rot.UP) / 2)


def _placements(rig: Rig, gait: Gait) -> Array:
    """(samples, the object and its ancestors, 4, 4), on frames where a foot is down."""

    def matrices(obj: Object) -> list[Array]:
        return [rig.space @ np.array(each.matrix_world) for each in with_ancestors(obj)]

    if is_placed_once(rig.object):
        return np.array([matrices(rig.object)])
    frames, down = rig.frames_of(gait), gait.contacts.down.any(axis=(1, 2))
    frames = frames[down] if down.any() else frames
    with sampler(rig.scene, rig.object) as sampled:
        few = frames[:: -(-len(frames) // MOST_SAMPLES)]
        return np.array([matrices(rig.object.evaluated_get(sampled.at(frame))) for frame in few])
