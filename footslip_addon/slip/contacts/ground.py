"""The floor that a clip was captured on. Capture volumes are often a degree or so off level."""

from dataclasses import dataclass

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.rotations import Array
from ...motion.spans import Spans
from .foot import BALL, HEEL
from .gait import Gait

STEEPEST = 0.04  # a steeper rise than this is terrain, and not a tilted floor
SOLE = 0.02  # leg lengths under the ball, where the file's own floor is no guide
SOLES = (-SOLE, 0.05)  # leg lengths; heights that cannot be told from the thickness of a sole


@dataclass(frozen=True, eq=False)
class Ground:
    origin: Array
    normal: Array
    standing: Array  # (feet, heel and ball): each point's height over this plane when planted

    @property
    def turn(self) -> Array:
        return rot.arc(rot.UP, self.normal)


def find_ground(gait: Gait, floor: float | None = None) -> Ground:
    """The plane under the lowest plants. It is at zero if the soles could be, or at `floor`."""
    length, down = gait.leg_length, gait.contacts.down
    origin = rot.horizontal(gait.points.mean(axis=(0, 1, 2)))
    normal = rot.unit(rot.UP - _slope(gait))
    heights = rot.dot(gait.points - origin, normal)
    levels = signals.quantile(heights, 0.02)
    for foot, point in np.ndindex(levels.shape):
        if len(planted := heights[down[:, foot, point], foot, point]):
            low = planted < signals.quantile(planted, 0.05) + 0.05 * length
            levels[foot, point] = signals.median(planted[low])
    # A foot that never comes down, or a heel in a sprint, says nothing about the floor.
    levels = np.minimum(levels, levels.min(axis=0) + 0.03 * length)
    levels[:, HEEL] = np.minimum(levels[:, HEEL], levels[:, BALL] + 0.05 * length)

    lowest = sole_height(levels, length)
    under_the_soles = 0.0 if SOLES[0] < lowest / length < SOLES[1] else lowest
    height = under_the_soles if floor is None else floor
    return Ground(origin + height * rot.UP, normal, levels - under_the_soles)


def sole_height(levels: Array, leg_length: float) -> float:
    """Of flat feet whose points are at these (feet, heel and ball) heights."""
    return float(min(levels[:, HEEL].mean(), levels[:, BALL].min() - SOLE * leg_length))


def _slope(gait: Gait) -> Array:
    """The floor's gradient from each foot's plants, or none if they do not lie on one plane."""
    spans = gait.stance_spans
    down = spans.of(gait.contacts.down[..., BALL])
    counts = spans.sum(down)
    ends = counts[counts > 0].cumsum()
    if len(ends) < 4:
        return np.zeros(3)
    plants, feet = Spans(ends - counts[counts > 0], ends), spans.columns[counts > 0]
    rows = plants.median(spans.of(gait.points[:, :, BALL])[down])
    for foot in set(feet.tolist()):
        rows[feet == foot] -= rows[feet == foot].mean(axis=0)
    across, heights = np.hsplit(rows / gait.leg_length, [2])
    # The ridge keeps the floor level in any direction that the feet did not explore.
    slope = np.linalg.solve(across.T @ across + 0.05 * len(rows) * np.eye(2), across.T @ heights)
    scatter = np.std(heights - across @ slope)
    planar = scatter < min(0.02, 0.8 * np.std(heights)) and np.linalg.norm(slope) < STEEPEST
    return np.append(slope, 0.0) if planar else np.zeros(3)
