"""What a character's skin and rest pose say of its soles and its floor."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from ...motion import rotations as rot
from ...motion.clip import Skeleton
from ...motion.rotations import Array
from ...motion.skin import Skin
from .floor import FLAT, find_floor, find_plants
from .foot import BALL
from .gait import Gait
from .ground import SOLE
from .legs import Leg, Legs
from .sole_shape import Sole, fit_sole

THICKEST_SOLE = 0.1  # leg lengths
DANGLING = 0.08  # leg lengths
FOOT_REACH = 1.2  # leg lengths from the ankle, beyond which a vertex is bound to it by mistake
LEAST_FOOT = 0.03  # leg lengths


def foot_joints(skeleton: Skeleton, legs: Legs) -> set[int]:
    """Those whose vertices `with_soles` looks at."""
    return {joint for leg in legs for joint in (leg.knee, *skeleton.descendants(leg.knee))}


def with_soles(legs: Legs, skeleton: Skeleton, skin: Skin | None) -> Legs:
    """Each with the sole that the skin shows. Unless it shows all, they stay as they are."""
    if skin is None:
        return legs
    rest = skeleton.rest_positions()
    ahead = rot.cross(rest[legs[0].hip] - rest[legs[1].hip], rot.UP)
    soles = [_sole(leg, skeleton, rest, skin, ahead) for leg in legs]
    # MMD and Rigify have copies of a leg in its place, and the skin follows only one.
    for (k, leg), (other, twin) in permutations(enumerate(legs), 2):
        if soles[k] is None and rot.norm(rest[leg.ankle] - rest[twin.ankle]) < 1e-3 * leg.length:
            soles[k] = soles[other]
    if not all(soles):
        return legs
    return tuple(replace(leg, sole=sole) for leg, sole in zip(legs, soles, strict=True))


def _sole(leg: Leg, skeleton: Skeleton, rest: Array, skin: Skin, ahead: Array) -> Sole | None:
    part = np.full(len(skeleton), -1)
    for number, top in enumerate(leg.joints[1:]):
        part[[top, *skeleton.descendants(top)]] = number
    weights = np.column_stack([(skin.weights * (part[skin.joints] == k)).sum(1) for k in range(3)])
    points, knee = skin.points - rest[leg.ankle], rest[leg.knee] - rest[leg.ankle]
    own = (weights.sum(axis=1) > 0.5) & (rot.norm(points) < FOOT_REACH * leg.length)
    own &= points @ knee < 0.3 * knee @ knee  # with the cuff of a boot, or the hem of trousers
    points, weights = points[own], weights[own]
    if not weights[:, 1:].any() or np.ptp(points, axis=0).min() < LEAST_FOOT * leg.length:
        return None
    weights[:, 0] = 1 - weights[:, 1:].sum(axis=1)
    toe = None if leg.ball is None else rest[leg.ball] - rest[leg.ankle]
    return fit_sole(points, weights, knee, toe, ahead)


def rest_sole(gait: Gait, rest_floor: float = 0.0) -> float | None:
    """The ball's height in the rest pose, in metres, if that pose does stand on `rest_floor`."""
    if (ball := gait.legs[0].ball) is None:
        return None
    height = float(gait.clip.skeleton.rest_positions()[ball, 2] - rest_floor)
    return height if 0 <= height < THICKEST_SOLE * gait.leg_length else None


def seeming_floor(gait: Gait, floor: float, sole: float | None) -> float | None:
    """Where the motion alone puts the floor, if the rest pose shows that it only seems off `floor`.

    A foot that never lies flat, as in kneeling or falling, makes the motion seem to sink, hover or
    tilt. The rest pose says when a foot is flat, and `sole` how high a planted ball should be.
    """
    found = find_floor(gait, floor)
    if sole is None or (found.tilt is None and not found.offset):
        return None
    if gait.sole_heights is not None and found.tilt is None:
        return None  # it is the skin itself that hovers or sinks
    heights = _plant_heights(gait) - sole - floor
    off = abs(np.median(heights)) if found.tilt is None else np.abs(heights).max()
    return floor + found.offset if off < SOLE * gait.leg_length or not _lies_flat(gait) else None


def is_airborne(gait: Gait, floor: float, sole: float | None) -> bool:
    """Whether the feet only dangle, far above the floor, as in levitating or a looping fall."""
    if sole is None or not gait.stances:
        return False
    if gait.sole_heights is not None:
        lowest = gait.sole_heights[gait.contacts.down.any(axis=2)].min()
    else:
        lowest = _plant_heights(gait).min(initial=np.inf) - sole
    return DANGLING * gait.leg_length < lowest - floor < np.inf and not _lies_flat(gait)


def _plant_heights(gait: Gait) -> Array:
    """(plants,): of the ball."""
    plants = find_plants(gait).stances
    return np.array([np.median(gait.points[s.start : s.stop, s.foot, BALL, 2]) for s in plants])


def _lies_flat(gait: Gait) -> bool:
    ups = [rot.rotate(gait.pose.rotation(leg.ankle), rot.UP)[:, 2] for leg in gait.legs]
    plants = find_plants(gait).stances
    return any(ups[s.foot][s.start : s.stop].max() > FLAT for s in plants)
