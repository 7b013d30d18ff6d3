"""The underside of a foot: found from its skin, and how low it reaches in any pose."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from ...motion import rotations as rot
from ...motion.rotations import Array

HEEL_BEHIND, USUAL_WIDTH = 0.025, 0.1  # leg lengths, where there is no skin to show them
TOUCHING = 0.03  # of the foot's length; a vertex this near the sole's plane lies on it
UPRIGHT = np.cos(np.radians(30))
PITCHES, ROLLS = np.radians(np.arange(-70, 71, 1)), np.radians(np.arange(-30, 31, 2))
TOE_BENDS = np.radians([-30, 0, 30, 60])
DIRECTIONS = 250  # from which the vertices that stand out are picked
PROBES = (12, 3)  # along the foot and across it
CHUNK = 2_000  # frames, or vertices

Turns = tuple[Array, Array, Array]  # (frames, 4) world rotations of shin, foot and toes


@dataclass(frozen=True, eq=False)
class Sole:
    """Vectors are (3,) metres from the ankle, with the skeleton at rest."""

    up: Array  # when the foot lies flat
    forward: Array
    heel: Array  # where the sole's flat part begins
    ball: Array  # under the toe joint, or where the flat part ends if there is none
    tip: Array
    width: float
    # (vertices, shin and foot and toes, 3): each vertex is the sum of its turned parts.
    parts: Array

    @property
    def length(self) -> float:
        return float((self.tip - self.heel) @ self.forward)

    @property
    def reach(self) -> float:
        """From under the ankle to the ball."""
        return float(self.ball @ self.forward)

    @property
    def right(self) -> Array:
        return rot.cross(self.forward, self.up)

    def height_of(self, point: Array) -> float:
        """Over the ground, when the foot lies flat."""
        return float((point - self.heel) @ self.up)

    @cached_property
    def _terms(self) -> tuple[Array, Array]:
        """(9, vertices), of those that the toes do not move and of the others."""
        toes = rot.norm(self.parts[:, 2]) > 0.05 * self.length
        terms = self.parts.reshape(-1, 9).T
        return terms[:, ~toes], terms[:, toes if toes.any() else slice(None)]

    @cached_property
    def probes(self) -> Array:
        """As `parts`, but spread evenly over the underside, to meet an edge anywhere."""
        shares = np.linspace(0, 1, 2 * PROBES[0])[:, None, None, None, None]
        few = self.parts[:: -(-len(self.parts) // 100)]
        mixed = (shares * few[:, None] + (1 - shares) * few).reshape(-1, 3, 3)
        mixed = np.vstack([self.parts, mixed])
        places = mixed.sum(axis=1) @ np.array([self.forward, self.right, self.up]).T
        cells = (places - places.min(axis=0))[:, :2] / (np.ptp(places, axis=0)[:2] + 1e-6) * PROBES
        upwards = np.argsort(places[:, 2])
        lowest = np.unique((cells.astype(int) @ [PROBES[1], 1])[upwards], return_index=True)[1]
        return mixed[
            [*upwards[lowest], *places[:, :2].argmin(axis=0), *places[:, :2].argmax(axis=0)]
        ]

    def points(self, turns: Turns, corners: bool = False) -> Array:
        """(frames, probes, 3) from the ankle. With `corners`, the vertices of `parts` follow."""
        own = np.vstack([self.probes, self.parts]) if corners else self.probes
        return sum(
            (own[:, k] @ rot.to_matrix(t).swapaxes(1, 2) for k, t in enumerate(turns)),
            np.zeros(3),
        )

    def lowest(self, turns: Turns) -> Array:
        """(frames, 2): the height over the ankle of the foot's lowest vertex, and the toes'."""
        ups = np.hstack([rot.unrotate(turn, rot.UP) for turn in turns])
        chunks = np.split(ups, range(CHUNK, len(ups), CHUNK))
        return np.vstack(
            [np.column_stack([(c @ terms).min(axis=1) for terms in self._terms]) for c in chunks]
        )


def fit_sole(points: Array, weights: Array, knee: Array, toe: Array | None, ahead: Array) -> Sole:
    """From (vertices, 3) points, and their (vertices, 3) weights for shin, foot and toes.

    All places are from the ankle. `ahead` is roughly the way that the body faces.
    """
    joint = np.zeros(3) if toe is None else toe
    parts = weights[..., None] * points[:, None]
    parts[:, 1] += weights[:, 2:] * joint
    parts[:, 2] -= weights[:, 2:] * joint
    up = rot.UP if rot.unit(knee)[2] > UPRIGHT else rot.unit(knee)
    reach = rot.across(points.mean(axis=0) if toe is None else toe, up)
    if rot.norm(reach) < 0.05 * rot.norm(knee):
        reach = rot.across(ahead, up)
    forward = rot.unit(reach)
    parts = parts[_outermost(parts, rot.cross(forward, up))]
    points = parts.sum(axis=1)
    up = _resting_up(points, up, forward)
    forward = rot.unit(rot.across(forward, up))

    along, heights = points @ forward, points @ up
    flat = along[heights < heights.min() + TOUCHING * np.ptp(along)]
    below = heights.min() * up
    ball = flat.max() if toe is None else toe @ forward
    low = points[heights < max(heights.min() / 2, heights.min() + 0.2 * np.ptp(along))]
    width = float(np.ptp(low @ rot.cross(up, forward)))
    # A round foot rolls, and is taken to have a flat part about its lowest point.
    heel = min(flat.min(), ball - 0.3 * np.ptp(along))
    back, under, tip = (below + each * forward for each in (heel, ball, along.max()))
    return Sole(up, forward, back, under, tip, width, parts)


def _outermost(parts: Array, right: Array) -> Array:
    """The indices of the vertices that are the lowest in some pose."""
    k = np.arange(DIRECTIONS) + 0.5
    height, around = 1 - 2 * k / DIRECTIONS, np.pi * (1 + 5**0.5) * k
    ring = np.sqrt(1 - height**2)
    ups = np.column_stack([ring * np.cos(around), ring * np.sin(around), height])
    # A sole is nearly flat, so its edge is only found from directions near the vertical.
    ups = np.vstack([ups, rot.unit(0.3 * ups + rot.UP), rot.UP])
    bends = TOE_BENDS if parts[:, 2].any() else [0.0]
    views = [np.hstack([ups, ups, rot.unrotate(rot.about_axis(right, b), ups)]) for b in bends]
    terms, kept, every = parts.reshape(-1, 9), np.empty(0, int), np.vstack(views)
    for start in range(0, len(terms), CHUNK):
        rows = np.append(kept, np.arange(start, min(start + CHUNK, len(terms))))
        kept = rows[np.unique((every @ terms[rows].T).argmin(axis=1))]
    return kept


def _resting_up(points: Array, up: Array, forward: Array) -> Array:
    """The normal of the plane that the foot would rest on. It is `up` if it stands already."""
    along, heights = points @ forward, points @ up
    flat = along[heights < heights.min() + TOUCHING * np.ptp(along)]
    middle = (along.min() + along.max()) / 2
    if flat.min() < middle + 0.1 * np.ptp(along) and flat.max() > middle - 0.1 * np.ptp(along):
        return up
    pitch, roll = np.array(list(product(PITCHES, ROLLS))).T[..., None]
    ups = rot.unit(up + np.tan(pitch) * forward + np.tan(roll) * rot.cross(up, forward))
    centre = rot.across(points.mean(axis=0), forward) + middle * forward
    return ups[(ups @ (centre - points).T).max(axis=1).argmin()]


def plain_sole(
    up: Array, forward: Array, toe: Array, depth: float, size: float, bends: bool
) -> Sole:
    """That of an ordinary foot with no skin, `depth` under the ankle of a leg that is `size` long.

    `toe` is the ball's place, and `bends` whether it is a joint.
    """
    reach = max(float(toe @ forward), 0.0)
    heel, ball, tip = (x * forward - depth * up for x in (-HEEL_BEHIND * size, reach, 1.35 * reach))
    parts = np.zeros((3, 3, 3))
    parts[:, 1] = heel, ball, toe if bends else ball
    parts[2, 2] = (tip - toe) * bends
    return Sole(up, forward, heel, ball, tip, USUAL_WIDTH * size, parts)
