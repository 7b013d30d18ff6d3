"""Where each step is put down on a surface: whole, clear of edges, and within the legs' reach."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ....motion import rotations as rot
from ....motion.rotations import Array
from ....motion.spans import Spans
from ...contacts.foot import BALL, HEEL
from ...contacts.gait import Gait, Stance
from ...contacts.sole_shape import Sole

STEEPEST = np.tan(np.radians(35))  # a foot tilts no farther than this to lie on a surface
LEVEL = np.cos(np.radians(10))

# Lengths are in leg lengths.
LEDGE = 0.04  # ground that is farther from the sole's plane is another level
ROOM = 0.14  # between a foot and higher ground, that lets it leave or arrive unhurried
TOUCHING = 0.025
SPACING = 0.015  # of the places that are tried, and of the samples under each
FARTHEST = 0.3  # that a step is lengthened, or a short one shortened
SIDEWAYS = (0.0, 0.06, -0.06, 0.12, -0.12)
# From one step to the next, beyond the clip's own. One tread is taken even if it is higher.
HIGHEST_RISE, DEEPEST_DROP, HIGHEST_TREAD = 0.46, 0.3, 0.6
USUAL_MOVE = (0.25, 0.33)  # which costs 1; or this share of a longer step, as in a run
# What a foot costs that is inside the ground, that rises too far, or whose ball is in the air.
BLOCKED, TOO_HIGH, UNSUPPORTED = 100.0, 30.0, 12.0

Heights = Callable[[Array], Array]  # as `Surface.heights`


@dataclass(frozen=True, eq=False)
class Foothold:
    """The plane that a stance is set on. Vectors are (3,), and lengths are metres."""

    stance: Stance
    frame: int  # on which the foot is flat
    ball: Array  # the point of the plane that is under the ball then
    normal: Array
    move: Array  # from the clip's own plant
    standing: Array  # (heel and ball,): their heights over the plane
    cramped: float  # from 0, with all the `ROOM` that it wants, to 1 against higher ground

    def placement(self, points: Array, down: Array) -> Array:
        """The move that sets on it a foot with these (frames, heel and ball, 3) points."""
        span = slice(self.stance.start, self.stance.stop)
        point, spot = _resting_alone(points[span], down[span])
        move = rot.horizontal(self.ball - points[self.frame, BALL])
        over = (spot + move - self.ball) @ self.normal
        return move + (self.standing[point] - over) / self.normal[2] * rot.UP


def resting(spans: Spans, points: Array, down: Array) -> tuple[Array, Array]:
    """The point that each stance rests on, and where that is when it bears weight.

    `points` and `down` are the rows of the `spans`, with the heel and ball on their second axis.
    """
    counts = spans.sum(down)
    point = np.where(2 * counts[:, BALL] > counts[:, HEEL], BALL, HEEL)
    heights = np.where(down, points[..., 2], np.inf)[np.arange(len(down)), spans.each(point)]
    return point, points[spans.ranked(heights, counts[np.arange(len(spans)), point] // 3), point]


def _resting_alone(points: Array, down: Array) -> tuple[int, Array]:
    (point,), (spot,) = resting(Spans(np.array([0]), np.array([len(down)])), points, down)
    return point, spot


def find_footholds(
    gait: Gait, heights: Heights, soles: list[Sole], standing: Array
) -> list[Foothold]:
    """One for each stance. Each step keeps its length where it can, so a move carries on."""
    found: list[Foothold] = []
    for stance in gait.stances:
        footprint = _Footprint(gait, stance, soles[stance.foot], standing[stance.foot])
        pair = (each for each in reversed(found) if each.stance.foot // 2 == stance.foot // 2)
        found.append(footprint.foothold(heights, found[-1] if found else None, next(pair, None)))
    return found


class _Footprint:
    """A stance's flat foot, as a grid of samples: `along` it from the ball, and `across` it."""

    def __init__(self, gait: Gait, stance: Stance, sole: Sole, standing: Array) -> None:
        span, size = (slice(stance.start, stance.stop), stance.foot), gait.leg_length
        points, down, foot = gait.points[span], gait.contacts.down[span], gait.feet[stance.foot]
        flat = np.flatnonzero(down.all(axis=1))
        row = int(flat[len(flat) // 2] if len(flat) else points[..., 2].sum(axis=1).argmin())
        self.stance, self.size, self.standing = stance, size, standing
        self.frame, self.heading = stance.start + row, gait.heading[stance.start + row]
        right = rot.rotate(gait.pose.rotation(foot.leg.ankle)[self.frame], sole.right)
        self.forward = rot.unit(rot.cross(rot.UP, right))
        self.right = rot.cross(self.forward, rot.UP)
        point, spot = _resting_alone(points, down)
        # On the clip's own ground, which may slope.
        self.ball = rot.horizontal(points[row, BALL]) + (spot[2] - standing[point]) * rot.UP
        outline = sole.parts.sum(axis=1) - foot.ball
        along, across = outline @ sole.forward, outline @ sole.right
        self.back, self.front = min(along.min(), -SPACING * size), max(along.max(), SPACING * size)
        self.along = np.arange(self.back - ROOM * size, self.front + ROOM * size, SPACING * size)
        self.across = across.mean() + max(np.ptp(across), sole.width) * np.array([-0.5, 0, 0.5])

    def foothold(self, heights: Heights, last: Foothold | None, pair: Foothold | None) -> Foothold:
        """`pair` is the last of this pair of legs, from which the step rises."""
        size, usual = self.size, last.move if last else np.zeros(3)
        start = self.ball + usual
        start[2] = _followed(heights, last.ball if last else start, start)
        farthest = max(FARTHEST * size, 0.6 * (self.front - self.back))
        back = max(farthest, 0.8 * self.stance.step_length * bool(last))
        onwards = np.arange(-back, farthest, SPACING * size)[:, None] * self.heading
        aside = rot.cross(rot.UP, self.heading) * size
        unit = max(USUAL_MOVE[0] * size, USUAL_MOVE[1] * self.stance.step_length)
        best = np.inf, start, rot.UP, 0.0
        for moves in (np.zeros((1, 3)), *(onwards + side * aside for side in SIDEWAYS)):
            costs, balls, normals, cramped = self._fitted(heights, start + moves)
            if np.isnan(balls[:, 2]).all() and not moves.any():
                best = 0.0, self._beside_the_surface(usual), rot.UP, 0.0
                break
            if pair:
                costs += _rise_costs((balls[:, 2] - self.ball[2] - pair.move[2]) / size, normals)
            costs = np.nan_to_num(costs + (rot.norm(moves) / unit) ** 2, nan=np.inf)
            if costs[k := costs.argmin()] < best[0]:
                best = costs[k], balls[k], normals[k], cramped[k]
            if best[0] < (UNSUPPORTED if moves.any() else 0.02):
                break
        _, ball, normal, tight = best
        return Foothold(
            self.stance, self.frame, ball, normal, ball - self.ball, self.standing, tight
        )

    def _beside_the_surface(self, usual: Array) -> Array:
        """At its own height, unless that is out of reach of the last step."""
        return self.ball + (
            usual if abs(usual[2]) > HIGHEST_RISE * self.size else rot.horizontal(usual)
        )

    def _fitted(self, heights: Heights, balls: Array) -> tuple[Array, Array, Array, Array]:
        """For (places, 3): the cost of each, its plane's point and normal, and `cramped`."""
        size, along, across = self.size, self.along, self.across
        grid = along[:, None, None] * self.forward + across[:, None] * self.right
        found = heights((balls[:, None, None] + grid).reshape(-1, 3)).reshape(len(balls), -1, 3)
        ground = np.nan_to_num(found, nan=balls[:, 2].min() - 10 * size)
        gap = np.maximum(self.back - along, along - self.front) / size
        under = gap <= 0
        # Medians, and the gentler side, so that an edge is not taken for a slope.
        pitches = np.diff(ground[:, under, 1]) / (SPACING * size)
        unbroken = np.abs(pitches).max(axis=1) < 1  # it may bend, as where a ramp begins
        pitch = np.where(unbroken, pitches.mean(axis=1), np.median(pitches, axis=1))
        sides = np.diff(ground[:, under]) / np.diff(across)
        gentler = np.take_along_axis(sides, np.abs(sides).argmin(axis=2)[..., None], axis=2)
        slopes = np.column_stack([pitch, np.median(gentler, axis=(1, 2))])
        slopes *= np.minimum(STEEPEST / (rot.norm(np.pad(slopes, ((0, 0), (0, 1)))) + 1e-9), 1)[
            :, None
        ]
        plane = slopes[:, 0, None, None] * along[:, None] + slopes[:, 1, None, None] * across
        # The highest under the forefoot, so that a foot too long for a tread stands on its edge.
        forefoot = (along > 0.3 * self.back - SPACING * size) & (along < 0.3 * self.front)
        level = np.fmax.reduce((found - plane)[:, forefoot, 1], axis=1)
        over = (ground - plane)[:, under, 1].max(axis=1)
        level = np.where(unbroken & np.isfinite(level), over, level)
        off = (ground - plane - np.nan_to_num(level)[:, None, None]) / size
        near = np.abs(off[:, under]) < LEDGE
        bump = (off[:, under] * near).max(axis=(1, 2))
        hollow = ((bump[:, None, None] - off[:, under]) * near).mean(axis=(1, 2))

        nearest = np.where((off > LEDGE).any(axis=2), gap, ROOM).min(axis=1)
        hanging = (off < -LEDGE) & np.isfinite(found)
        bearing = (along > 0.5 * self.back) & (along < TOUCHING * size)
        cramped = 1 - nearest.clip(0) / ROOM
        costs = BLOCKED * (nearest < TOUCHING) + 3 * cramped**2
        costs += UNSUPPORTED * hanging[:, bearing, 1].any(axis=1)
        costs += (hanging[:, under].mean(axis=2).sum(axis=1) * SPACING / ROOM) ** 2
        costs += ((hollow - 0.004).clip(0) / 0.02) ** 2
        normals = rot.unit(rot.UP - slopes @ np.array([self.forward, self.right]))
        return costs, np.column_stack([balls[:, :2], level + bump * size]), normals, cramped


def _rise_costs(rises: Array, normals: Array) -> Array:
    """For the (places,) that one step could go to, in leg lengths."""
    treads = normals[:, 2] > LEVEL  # a slope is climbed in steps no higher than those going down
    sizes, most = np.abs(rises), np.where((rises > 0) & treads, HIGHEST_RISE, DEEPEST_DROP)
    if len(rises) > 1:
        most = most.clip(sizes[sizes > 2 * LEDGE].min(initial=HIGHEST_TREAD))
    return np.minimum(((sizes - most).clip(0) / 0.01) ** 2, TOO_HIGH)


def _followed(heights: Heights, start: Array, end: Array) -> float:
    """The ground's height under `end`, on the storey that leads there from `start`."""
    height = float(start[2])
    for place in np.linspace(start, end, 6)[1:]:
        found = heights(np.array([[*place[:2], height]]))[0]
        height = float(found) if np.isfinite(found) else height
    return height
