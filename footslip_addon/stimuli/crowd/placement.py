"""Where each figure of a crowd stands or walks, and the paths of the crowd's cameras.

The crowd is centred on the origin, and its cameras look along Y. Lengths are in metres.
"""

import colorsys
import math
import random
from collections import defaultdict
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.rotations import Array
from ..framing import FIELD_OF_VIEW, CameraPath, Subject, fit_camera
from ..settings import CameraSettings
from .settings import CrowdCameraSettings, CrowdSettings

MIN_AREA = (14.0, 18.0)  # metres across and deep, so that every crowd reaches past the switch
DENSITY = 0.33  # the share of the area that the figures' circles cover
CORRIDOR = 0.6  # metres kept clear on each side of the middle
STANDOFF = {"pan": 6.5, "corridor": 3.0}  # metres from the first row
VIEWPOINTS = {"pan": (2.6, 5), "corridor": (2.0, 4), "circle": (1.5, 3)}  # height, and degrees down
PIVOT = 12.0  # metres from a camera to the point that swing and tilt turn it round
MARGIN = np.array([(0.5, 0.5, 0), (0.5, 0.5, 2)])  # metres round a figure's place, below and above
CIRCLE_SPEED = 1.3  # metres a second round the circle, for a figure that does not travel
TRIES = 2000  # random places tried for each figure


@dataclass(frozen=True, eq=False)
class CrowdLayout:
    """At time t, a figure is at origin + t × velocity, and `orbit` from there towards its left."""

    origin: Array  # (figures, 3)
    velocity: Array  # (figures, 3), in m/s
    heading: Array  # (figures,): radians to the left of −Y, at time 0
    spin: Array  # (figures,), in radians a second
    orbit: Array  # (figures,)
    phase: Array  # (figures,): how far through the loop each starts, from 0 to 1
    tint: Array  # (figures, 4): linear colour, and how much of it is used
    shade: Array  # (figures,): the brightness of what is not tinted
    half: Array  # (3,): half the size of the area that they keep to

    def __len__(self) -> int:
        return len(self.origin)

    def places(self, time: float) -> Array:
        """(figures, 3): where each one is after `time` seconds."""
        left = rot.rotate(rot.about_axis(rot.UP, self.heading + time * self.spin), np.eye(3)[0])
        return self.origin + time * self.velocity + self.orbit[:, None] * left


def single_figure(origin: Array, heading: float, velocity: Array) -> CrowdLayout:
    """One figure in its own colours. Its (3,) `velocity` is as if it faced −Y."""
    moving, zero = rot.rotate(rot.about_axis(rot.UP, heading), velocity), np.zeros(1)
    motion = origin[None], moving[None], zero + heading, zero, zero, zero
    return CrowdLayout(*motion, np.zeros((1, 4)), zero + 1, np.zeros(3))


def place_crowd(
    settings: CrowdSettings,
    view: CrowdCameraSettings,
    seed: int,
    reach: float,
    velocity: Array,
    seconds: float,
) -> CrowdLayout:
    """Place figures with (3,) `velocity`, so that none come within 2 × `reach` for `seconds`."""
    # Only `random()` is promised to give the same numbers in every Python.
    draw, count = random.Random(f"{seed} looks").random, settings.count
    draws = np.array([draw() for _ in range(5 * count)])
    hue, strength, value, shade, phase = draws.reshape(count, 5).T
    colours = map(colorsys.hsv_to_rgb, hue, 0.45 + 0.5 * strength, 0.4 + 0.55 * value)
    tint = np.array([(*colour, settings.vary_colour) for colour in colours], float)
    look = phase, tint, 1.1 - 0.75 * shade if settings.vary_colour else np.ones(count)
    rng, zeros = random.Random(f"{seed} places"), np.zeros(count)

    if view.camera == "circle":
        radius = max(view.radius, reach / math.sin(math.pi / count) if count > 1 else 0)
        sign, still = 1 if view.direction == "anticlockwise" else -1, np.zeros((count, 3))
        heading = 2 * np.pi * (rng.random() + np.arange(count) / count)
        spin = sign * (float(rot.norm(velocity)) or CIRCLE_SPEED) / radius
        half = rot.horizontal(np.full(3, radius + reach))
        return CrowdLayout(still, still, heading, zeros + spin, zeros - sign * radius, *look, half)

    middle, heading, half = _scatter(count, reach, velocity * seconds, rng)
    moving = rot.rotate(rot.about_axis(rot.UP, heading), velocity)
    return CrowdLayout(middle - moving * seconds / 2, moving, heading, zeros, zeros, *look, half)


def _scatter(count: int, reach: float, path: Array, rng: random.Random) -> tuple[Array, ...]:
    """The middles and headings of straight paths that never collide, and the area's half size."""
    length = float(rot.norm(path))
    area = count * (np.pi * reach**2 / DENSITY + 1.3 * reach * length)
    size = np.array(MIN_AREA) * max(math.sqrt(area / math.prod(MIN_AREA)), 1)
    edge, cell = CORRIDOR + reach, 2 * reach + length
    across, deep = size[0] / 2, size[1] / 2
    stride = complex(*path[:2])
    cells: dict[tuple[int, int], list[tuple[complex, complex]]] = defaultdict(list)
    found = []
    for _ in range(count):
        for _ in range(TRIES):
            x, y, heading = (2 * rng.random() - 1 for _ in range(3))
            own = stride * complex(math.cos(math.pi * heading), math.sin(math.pi * heading))
            x = across * x + math.copysign(edge + abs(own.real) / 2, x)
            place, column, row = complex(x, deep * y), int(x // cell), int(deep * y // cell)
            near = product(range(column - 1, column + 2), range(row - 1, row + 2))
            others = (other for key in near for other in cells.get(key, ()))
            if all(_closest_approach(place - at, own - their) >= 2 * reach for at, their in others):
                break
        else:
            raise FootslipError("the walkers would collide in a clip this long; lower seconds")
        cells[column, row].append((place, own))
        found.append((x, place.imag, 0, math.pi * heading))
    table = np.array(found)
    return table[:, :3], table[:, 3], np.array([across + edge + length, deep + length / 2, 0])


def _closest_approach(apart: complex, closing: complex) -> float:
    """The least distance of two figures `apart` in mid-clip, whose offset changes by `closing`."""
    when = -(apart / closing).real if closing else 0.0
    return abs(apart + closing * min(max(when, -0.5), 0.5))


def switch_distance(texel: float, rows: int) -> float:
    """The depth from which a texel of this size covers one pixel, in a picture `rows` high."""
    return float(texel * rows / 2 / np.tan(FIELD_OF_VIEW / 2))


def crowd_camera(
    crowd: CrowdLayout, view: CrowdCameraSettings, times: Array, switch: float, aspect: float
) -> CameraPath:
    """The camera at these (times,) in seconds. `switch` is the `switch_distance`."""
    if view.camera not in VIEWPOINTS:
        return _overview(crowd, view, times, aspect)
    (height, down), deep = VIEWPOINTS[view.camera], float(crowd.half[1])
    positions = np.tile([0, 0, height + 0.0], (len(times), 1))
    if view.camera == "circle":
        times, positions = times[:1], positions[:1]
        positions[:, 1] = -abs(crowd.orbit[0]) - (view.distance or switch)
    else:
        first = min(crowd.places(float(time))[:, 1].min() for time in times[[0, -1]])
        positions[:, 1] = max(first, -deep) - (view.distance or STANDOFF[view.camera])
    if view.camera == "pan":
        sweep = min(view.pan_speed * times[-1], 2 * crowd.half[0] - 4)
        positions[:, 0] = _to_and_fro(view.pan_speed * times, sweep) - sweep / 2
    elif view.camera == "corridor":
        run = min(view.run_speed * times[-1] / 2, 2 * deep - 6)
        positions[:, 1] += _to_and_fro(view.run_speed * times, run)
    # Swing and tilt take it round a point in the crowd.
    angles = np.radians([(0, 90 - down), (-view.swing, 90 - down - view.tilt)])
    turns = rot.from_euler(angles, (2, 0))
    plain, turned = rot.rotate(turns, rot.UP) * (switch if view.camera == "circle" else PIVOT)
    return CameraPath(times, positions + turned - plain, np.tile(turns[1], (len(times), 1)))


def _to_and_fro(travelled: Array, length: float) -> Array:
    return length - np.abs(travelled % (2 * length + 1e-9) - length)


def _overview(crowd: CrowdLayout, view: CameraSettings, times: Array, aspect: float) -> CameraPath:
    """One of the character cameras, framing the box around the whole crowd."""
    places, count = np.vstack([crowd.places(time) for time in times[[0, -1]]]), len(times)
    low, high = places.min(axis=0) - MARGIN[0], places.max(axis=0) + MARGIN[1]
    corners, middle = np.array(list(product(*zip(low, high, strict=True)))), (low + high) / 2
    hips = np.tile(rot.horizontal(middle), (count, 1))
    subject = Subject(times, np.tile(corners, (count, 1, 1)), hips, np.zeros(count), 1.0)
    return fit_camera(subject, view, 0.0, middle, aspect)
