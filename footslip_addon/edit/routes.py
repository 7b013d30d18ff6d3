"""A line to walk along, and how far along it the figure is at each moment.

Points are (n, 3) and distances (n,), in metres. `speeds` are (keys, 2): seconds, and m/s.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import FootslipError
from ..motion import rotations as rot
from ..motion import signals
from ..motion.resampling import hermite, monotone
from ..motion.rotations import Array

BETWEEN = 32  # points of a spline, from each that was given to the next
SHORTEST = 0.05  # metres


@dataclass(frozen=True, eq=False)
class Route:
    points: Array  # (points, 3), on the ground. It is closed if the last is the first
    pacing: tuple[Array, Array] | None = None  # seconds, and the share of its length gone by then

    @cached_property
    def distances(self) -> Array:
        """Over the ground, to each point."""
        return np.append(0, rot.norm(rot.horizontal(np.diff(self.points, axis=0))).cumsum())

    @property
    def length(self) -> float:
        return float(self.distances[-1])

    @property
    def closed(self) -> bool:
        return bool(rot.norm(self.points[-1] - self.points[0]) < 1e-6)

    def check(self) -> None:
        if len(self.points) < 2 or self.length < SHORTEST:
            raise FootslipError(
                "the path must have two or more points that are apart on the ground"
            )

    def at(self, distances: Array) -> Array:
        """Past its ends it runs straight on, or round again."""
        within = distances % self.length if self.closed else np.clip(distances, 0, self.length)
        places = signals.at_knots(self.points, self.distances, within)
        if self.closed or np.array_equal(within, distances):
            return places
        near = self.at(np.array([0, SHORTEST, self.length - SHORTEST, self.length]))
        ways = rot.unit(near[1::2] - near[::2])[(distances > 0).astype(int)]
        return places + (distances - within)[:, None] * ways


def spline(points: Array) -> Route:
    """The natural cubic spline through them, with chords for its parameter."""
    points = points[np.append(True, rot.norm(np.diff(points, axis=0)) > 1e-6)[: len(points)]]
    if len(points) < 3:
        return Route(points)
    chords = rot.norm(np.diff(points, axis=0))
    secants, count = np.diff(points, axis=0) / chords[:, None], len(chords)
    size = count + (not Route(points).closed)
    starts, ends = np.arange(count), np.arange(1, count + 1) % size
    system, pulls = np.zeros((size, size)), np.zeros((size, 3))
    for own, other in ((starts, ends), (ends, starts)):
        np.add.at(system, (own, own), 2 / chords)
        np.add.at(system, (own, other), 1 / chords)
        np.add.at(pulls, own, 3 * secants / chords[:, None])
    slopes = np.linalg.solve(system, pulls)
    k, part = np.divmod(np.arange(count * BETWEEN), BETWEEN)
    leans = slopes[k] * chords[k, None], slopes[ends[k]] * chords[k, None]
    between = hermite((points[k], points[k + 1]), leans, part / BETWEEN)
    return Route(np.vstack([between, points[-1]]))


def seconds_needed(speeds: Array, length: float) -> float:
    """No fewer than it takes to go that far, or to come to the last stop."""
    times = np.linspace(0, speeds[-1, 0], 2001)
    gone = signals.integral(monotone(speeds, times))[-1] * times[1]
    if gone >= length or not speeds[-1, 1]:
        return float(times[-1])
    return float(1.001 * (times[-1] + (length - gone) / speeds[-1, 1]))


def distances_at(speeds: Array, length: float, fps: float) -> Array:
    """On each frame, until the end is reached."""
    times = np.arange(int(seconds_needed(speeds, length) * fps) + 2) / fps
    gone = signals.integral(monotone(speeds, times)) / fps
    return gone[: max(int(np.searchsorted(gone, length + 1e-9)), 2)]
