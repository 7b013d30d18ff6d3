"""What a character's rest pose says of its soles, since it was modelled standing on its floor."""

import numpy as np

from ...motion import rotations as rot
from ...motion.rotations import Array
from .floor import find_floor, find_plants
from .foot import BALL
from .gait import Gait
from .ground import SOLE

THICKEST_SOLE = 0.1  # leg lengths
DANGLING = 0.08  # leg lengths
FLAT = np.radians(20)  # from the rest pose, within which a foot can be standing on its sole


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
    heights = _plant_heights(gait) - sole - floor
    off = abs(np.median(heights)) if found.tilt is None else np.abs(heights).max()
    return floor + found.offset if off < SOLE * gait.leg_length or not _lies_flat(gait) else None


def is_airborne(gait: Gait, floor: float, sole: float | None) -> bool:
    """Whether the feet only dangle, far above the floor, as in levitating or a looping fall."""
    if sole is None or not len(heights := _plant_heights(gait)):
        return False
    return heights.min() - sole - floor > DANGLING * gait.leg_length and not _lies_flat(gait)


def _plant_heights(gait: Gait) -> Array:
    """(plants,): of the ball."""
    plants = find_plants(gait).stances
    return np.array([np.median(gait.points[s.start : s.stop, s.foot, BALL, 2]) for s in plants])


def _lies_flat(gait: Gait) -> bool:
    ups = [rot.rotate(gait.pose.rotation(leg.ankle), rot.UP)[:, 2] for leg in gait.legs]
    plants = find_plants(gait).stances
    return any(ups[s.foot][s.start : s.stop].max() > np.cos(FLAT) for s in plants)
