"""The measures of motion-generation papers, as their code computes them, for many clips at once.

Unlike the rest of Footslip they are in metres and per frame, so that figures can be compared.
Each gives one value for each clip, which is NaN if the clip is too short for it.
docs/reference/measures.md has the sources.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...motion.clip import sample_times
from ...motion.resampling import cubic
from ...motion.rotations import Array
from ...motion.signals import at_rows

HUMANML_FPS = 20  # at which GMD and CLoSD evaluate
VIDEO_FPS = 30  # at which Motion VAEs, EDGE and GVHMR do
SAME_RATE = 0.002  # the share by which rates may differ, as 29.97 does from 30
CONTACT_HEIGHT = 0.05  # metres, under which a toe is down for GMD and Kimodo
RATIO_SPEED = 0.5  # metres a second, over which it skates
RATIO_WINDOW = 5  # frames
KIMODO_SPEED = 0.2  # metres a second
WEIGHTED_HEIGHT = 0.03  # metres, at which the weight has fallen to zero
TOLERANCE = 0.005  # metres either side of the floor


@dataclass(frozen=True, eq=False)
class Bodies:
    """Clips of one length, in metres with Z up and the floor at zero.

    Clips are the last axis, since numpy is slow along one as short as that of x, y and z.
    """

    joints: Array  # (frames, 3, joints, clips)
    pelvis: Array  # (frames, 3, clips)
    ankles: Array  # (frames, 3, feet, clips)
    toes: Array  # likewise
    fps: float

    @cached_property
    def lowest(self) -> Array:
        """(frames, clips): the height of the lowest joint."""
        return self.joints[:, 2].min(axis=1)


def skating_ratio(toes: Array, fps: float) -> Array:
    """GMD: the share of frames in which any low toe moves fast."""
    distance, height = _moves(_at_rate(toes, fps, HUMANML_FPS))
    speed, half = distance * HUMANML_FPS, RATIO_WINDOW // 2
    padded = np.zeros((len(speed) + 2 * half, *speed.shape[1:]))
    padded[half:-half] = speed
    around = sum(padded[k : k + len(speed)] for k in range(RATIO_WINDOW)) / RATIO_WINDOW
    skating = (height < CONTACT_HEIGHT) & (speed > RATIO_SPEED) & (around > RATIO_SPEED)
    return _mean(skating.any(axis=1))


def weighted_skate_cm(toes: Array, fps: float) -> Array:
    """Motion VAEs: the mean of d(2 − 2^(h/H)) over frames and feet."""
    distance, height = _moves(_at_rate(toes, fps, VIDEO_FPS))
    return 100 * _mean(distance * (2 - np.exp2(np.clip(height / WEIGHTED_HEIGHT, 0, 1))))


def past_tolerance_mm(distances: Array) -> Array:
    """PhysDiff: the mean excess of (frames, clips) metres. Frames within it count as zero."""
    return 1e3 * _mean(np.maximum(distances - TOLERANCE, 0))


def _closd_skate_mm(bodies: Bodies) -> Array:
    """The level move of each frame's lowest joint, where that is down in the next frame too."""
    joints = _at_rate(bodies.joints, bodies.fps, HUMANML_FPS)
    frame, clip = np.nonzero(joints[:-1, 2].min(axis=1) <= TOLERANCE)
    lowest = joints[frame, 2, :, clip].argmin(axis=1)
    now, then = joints[frame, :, lowest, clip], joints[frame + 1, :, lowest, clip]
    slides = np.zeros((len(joints) - 1, joints.shape[-1]))
    slides[frame, clip] = _length((then - now)[:, :2]) * (then[:, 2] <= TOLERANCE)
    return 1e3 * _mean(slides)


def _pfc(bodies: Bodies) -> Array:
    """The pelvis's acceleration, as a share of its largest, times how far both feet move."""
    pelvis, ankles, toes = (
        _at_rate(points, bodies.fps, VIDEO_FPS, cubic)
        for points in (bodies.pelvis, bodies.ankles, bodies.toes)
    )
    acceleration = np.diff(pelvis, 2, axis=0)
    acceleration[:, 2] = np.maximum(acceleration[:, 2], 0)
    size = _length(acceleration)
    moves = np.minimum(_moves(ankles)[0], _moves(toes)[0])[1:]
    return 1e4 * _mean(moves[:, 0] * moves[:, 1] * _share(size, size.max(axis=0, initial=0)))


def _jitter(bodies: Bodies) -> Array:
    """The joints' mean jerk. A slow clip keeps its frames, as interpolation would add jerk."""
    rate = VIDEO_FPS if bodies.fps > VIDEO_FPS * (1 - SAME_RATE) else bodies.fps
    jerk = np.diff(_at_rate(bodies.joints, bodies.fps, rate, cubic), 3, axis=0)
    return _mean(_length(jerk)) * rate**3 / 10


def _kimodo_speed(bodies: Bodies) -> Array:
    """The mean speed, upwards too, of toes that are low in the first frame of a pair."""
    down = bodies.toes[:-1, 2] < CONTACT_HEIGHT
    return _share(_mean(_toe_speeds(bodies) * down), _mean(down))


def _kimodo_ratio(bodies: Bodies) -> Array:
    """The share that move fast, of toes that are low in both frames of a pair."""
    low = bodies.toes[:, 2] < CONTACT_HEIGHT
    down = low[:-1] & low[1:]
    return _share(_mean(down & (_toe_speeds(bodies) > KIMODO_SPEED)), _mean(down))


@dataclass(frozen=True)
class Measure:
    key: str
    name: str
    unit: str
    digits: int  # decimals that are shown
    needs_toes: bool = False

    @property
    def title(self) -> str:
        return f"{self.name[0].upper()}{self.name[1:]} {self.unit}".strip()

    def text(self, value: float) -> str:
        return "-" if np.isnan(value) else f"{value:.{self.digits}f}"

    def as_json(self, value: float) -> float | None:
        return None if np.isnan(value) else round(value, self.digits + 1)


SLIP = Measure("slip_mm", "slip", "mm", 1)  # Footslip's own, which tables show beside these
RATIO = Measure("skating_ratio", "skating ratio", "", 3, needs_toes=True)
WEIGHTED = Measure("weighted_skate_cm", "weighted skate", "cm", 3, needs_toes=True)
PENETRATION = Measure("penetration_mm", "penetration", "mm", 1)
FLOAT = Measure("float_mm", "float", "mm", 1)
MEASURES: dict[Measure, Callable[[Bodies], Array]] = {
    RATIO: lambda bodies: skating_ratio(bodies.toes, bodies.fps),
    WEIGHTED: lambda bodies: weighted_skate_cm(bodies.toes, bodies.fps),
    PENETRATION: lambda bodies: past_tolerance_mm(-bodies.lowest),
    FLOAT: lambda bodies: past_tolerance_mm(bodies.lowest),
    Measure("closd_skate_mm", "CLoSD skate", "mm", 2): _closd_skate_mm,
    Measure("pfc", "PFC", "", 3, needs_toes=True): _pfc,
    Measure("jitter", "jitter", "", 2): _jitter,
    Measure("kimodo_skate_m_s", "Kimodo skate", "m/s", 3, needs_toes=True): _kimodo_speed,
    Measure("kimodo_skate_ratio", "Kimodo ratio", "", 3, needs_toes=True): _kimodo_ratio,
}


def _at_rate(
    values: Array, fps: float, rate: float, between: Callable[[Array, Array], Array] = at_rows
) -> Array:
    """(frames, ...) at another rate: every nth frame if that will do, or else interpolated."""
    if abs((step := round(fps / rate)) * rate / fps - 1) < SAME_RATE:
        return values[::step]
    return between(values, sample_times((len(values) - 1) / fps, rate) * fps)


def _moves(points: Array) -> tuple[Array, Array]:
    """For each pair of frames, the level distance moved and the greater height."""
    return _length(np.diff(points[:, :2], axis=0)), np.maximum(points[:-1, 2], points[1:, 2])


def _toe_speeds(bodies: Bodies) -> Array:
    return _length(np.diff(bodies.toes, axis=0)) * bodies.fps


def _length(vectors: Array) -> Array:
    """Along the second axis."""
    return np.sqrt(np.einsum("fa...,fa...->f...", vectors, vectors))


def _mean(values: Array) -> Array:
    """Over all but the last axis. NaN if there are no frames."""
    if not len(values):
        return np.full(values.shape[-1], np.nan)
    return values.mean(axis=0, dtype=float).reshape(-1, values.shape[-1]).mean(axis=0)


def _share(part: Array, whole: Array) -> Array:
    """Zero where both are."""
    return part / np.where(whole == 0, 1, whole)
