"""The measures of motion-generation papers. docs/reference/measures.md has the sources.

Unlike the rest of Footslip they are in metres and per frame, so that figures can be compared.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...motion import rotations as rot
from ...motion.clip import Pose, sample_times
from ...motion.rotations import Array
from ..contacts.floor import find_floor
from ..contacts.foot import BALL
from ..contacts.gait import Gait
from ..contacts.ground import find_ground
from ..contacts.legs import pelvis

RATIO_FPS = 20
RATIO_HEIGHT = 0.05  # metres, under which a foot is in contact
RATIO_SPEED = 0.5  # metres a second, over which it skates
RATIO_WINDOW = 5  # frames
HIGHEST_BALL = 0.035  # metres; one planted higher would seldom be in contact, so it is lowered
WEIGHTED_FPS = 30
WEIGHTED_HEIGHT = 0.03  # metres, at which the weight has fallen to zero
TOLERANCE = 0.005  # metres either side of the floor
BATCH = 4096  # frames of the whole skeleton that are posed at once


@dataclass(frozen=True)
class Skating:
    ratio: float  # of frames at 20 fps
    weighted_cm: float  # per frame at 30 fps
    penetration_mm: float
    float_mm: float
    heights: str  # "soles" over the floor that was found, or "joints" over one that was given

    def summary(self) -> str:
        return (
            f"skating ratio {self.ratio:.3f}, weighted skate {self.weighted_cm:.3f} cm a frame, "
            f"penetration {self.penetration_mm:.1f} mm, float {self.float_mm:.1f} mm"
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "ratio": round(self.ratio, 4),
            "weighted_cm": round(self.weighted_cm, 4),
            "penetration_mm": round(self.penetration_mm, 2),
            "float_mm": round(self.float_mm, 2),
            "heights": self.heights,
        }


def measure_skating(gait: Gait, floor_given: bool = False) -> Skating:
    """With `floor_given`, the floor is level at zero and heights are the joints' own.

    That is what the published code takes. But a planted ball is anywhere up to 7 cm high,
    depending on the rig, so otherwise each heel and ball is measured from its planted height.
    The ratio is the exception: its limit allows for the joint's height, and would take in the
    whole of a swing without it.
    """
    skeleton, fps = gait.clip.skeleton, gait.clip.fps
    root = pelvis(skeleton, gait.legs)
    body = {root, *skeleton.descendants(root)}
    balls = gait.points[:, :, BALL]
    if floor_given:
        soles = balls
        lowest = _lowest(gait, body, np.zeros(3), rot.UP)
    else:
        ground = find_ground(gait)
        heights = (gait.points - ground.origin) @ ground.normal - ground.standing
        feet = {j for leg in gait.legs for j in (leg.ankle, *skeleton.descendants(leg.ankle))}
        plane = ground.origin, ground.normal
        if (floor := find_floor(gait)).offset or floor.tilt is not None:
            plane = floor.height * rot.UP, rot.UP  # the one onto which a cleanup would move them
        over = (gait.points - plane[0]) @ plane[1] - ground.standing
        lowest = np.minimum(over.min(axis=(1, 2)), _lowest(gait, body - feet, *plane))
        soles = np.dstack([balls[..., :2], heights[:, :, BALL]])
        excess = np.maximum(ground.standing[:, BALL] - HIGHEST_BALL, 0)
        balls = balls - (ground.origin[2] + excess)[:, None] * rot.UP
    return Skating(
        skating_ratio(_resampled(balls, fps, RATIO_FPS)),
        100 * weighted_skate(_resampled(soles, fps, WEIGHTED_FPS)),
        1e3 * past_tolerance(-lowest),
        1e3 * past_tolerance(lowest),
        "joints" if floor_given else "soles",
    )


def skating_ratio(balls: Array) -> float:
    """The share of frames in which a low foot moves fast. `balls` is (frames, feet, 3)."""
    if len(balls) < 2:
        return 0.0
    distance, height = _moves(balls)
    speed, half = distance * RATIO_FPS, RATIO_WINDOW // 2
    padded = np.pad(speed, ((half, half), (0, 0)))
    around = np.lib.stride_tricks.sliding_window_view(padded, RATIO_WINDOW, axis=0).mean(axis=-1)
    skating = (height < RATIO_HEIGHT) & (speed > RATIO_SPEED) & (around > RATIO_SPEED)
    return float(skating.any(axis=1).mean())


def weighted_skate(balls: Array) -> float:
    """The mean of d(2 − 2^(h/H)) over frames and feet, in metres a frame."""
    if len(balls) < 2:
        return 0.0
    distance, height = _moves(balls)
    return float(np.mean(distance * (2 - 2 ** np.clip(height / WEIGHTED_HEIGHT, 0, 1))))


def past_tolerance(distances: Array) -> float:
    """The mean excess, in which frames within the tolerance count as zero."""
    return float(np.maximum(distances - TOLERANCE, 0).mean())


def _moves(balls: Array) -> tuple[Array, Array]:
    """For each pair of frames, the level distance moved and the greater height."""
    distance = rot.norm(rot.horizontal(np.diff(balls, axis=0)))
    return distance, np.maximum(balls[:-1, :, 2], balls[1:, :, 2])


def _resampled(values: Array, fps: float, rate: float) -> Array:
    frames = np.arange(len(values))
    at = sample_times(frames[-1] / fps, rate) * fps
    return np.apply_along_axis(lambda column: np.interp(at, frames, column), 0, values)


def _lowest(gait: Gait, joints: set[int], origin: Array, normal: Array) -> Array:
    batches = (gait.clip[start : start + BATCH] for start in range(0, len(gait.clip), BATCH))
    heights = ((Pose(batch).positions(joints) - origin) @ normal for batch in batches)
    return np.concatenate([height.min(axis=1) for height in heights])
