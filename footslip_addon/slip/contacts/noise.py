"""How noisy a clip is, from how still its stillest foot ever gets.

Differences over time ignore a steady slide, so a wrong root speed does not count as noise.
"""

from dataclasses import dataclass

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.rotations import Array

# Lengths are in leg lengths, and speeds in leg lengths a second.
JITTER_RATE = 30  # samples a second between which jitter is measured
OPTICAL_JITTER = 0.002  # up to here it may be an optical capture's, or the motion itself
LEAST_NOISE = 0.0025
WOBBLE_LAG = 0.1  # seconds
OPTICAL_WOBBLE = (0.0015, 0.0012)  # at rest, and more for each unit of the feet's relative speed
# A body surges in each step, so feet that slide with its travel wobble by this share of that.
SURGE, SLOW_SLIDE = 0.005, 0.3
# A foot rests for two lags only below these: the feet's relative speed, and the lower one's rise.
WALKING_LIMITS = (3.8, 0.2)
SHORTEST_WALK = 0.8  # seconds; in a shorter clip no foot need ever rest
JITTER_SIZE, WOBBLE_SIZE = 3.5, 1.8  # each measure's share in the size of the noise


@dataclass(frozen=True)
class Noise:
    """In leg lengths at the feet, beyond what an optical capture has."""

    jitter: float = 0.0  # from frame to frame, which a filter can remove
    size: float = 0.0  # over tenths of a second, jitter included

    @property
    def matters(self) -> bool:
        return self.size > LEAST_NOISE


def measure_noise(points: Array, upright: Array, fps: float) -> Noise:
    """From (frames, feet, heel and ball, 3) points in leg lengths, and (frames,) `upright`."""
    points = points[:: (stride := max(round(fps / JITTER_RATE), 1))]
    fps /= stride
    walks = upright.mean() > 0.5
    lag = max(round(WOBBLE_LAG * fps), 1)
    if len(points) < max(2 * lag + 2, 9):
        return Noise()
    jitter = _stillest(np.diff(points, 6, axis=0), 0.3) / np.sqrt(924)  # that difference's gain
    smooth = signals.blur(points, 0.04 * fps)
    apart = rot.norm(np.diff(smooth[:, 0] - smooth[:, 1], axis=0)).mean() * fps
    rising = np.abs(np.diff(smooth[..., 2].min(axis=(1, 2)))).mean() * fps
    wobble = _stillest(points[2 * lag :] - 2 * points[lag:-lag] + points[: -2 * lag], 0.2)
    # At a low rate, a quick motion's own detail looks like jitter.
    excess = max(jitter - max(OPTICAL_JITTER, 0.3 * wobble * (6 / fps) ** 1.5), 0.0)
    wobble -= 2.5 * jitter + OPTICAL_WOBBLE[0] + OPTICAL_WOBBLE[1] * apart
    wobble -= SURGE * max(_slide(smooth, fps) - SLOW_SLIDE, 0)
    walking = walks and len(points) >= SHORTEST_WALK * fps
    walking &= apart < WALKING_LIMITS[0] and rising < WALKING_LIMITS[1]
    size = JITTER_SIZE * excess + (WOBBLE_SIZE * max(wobble, 0.0) if walking else 0.0)
    return Noise(excess if size > LEAST_NOISE else 0.0, size)


def _slide(points: Array, fps: float) -> float:
    """The usual speed of the lowest point, without its quick changes."""
    points = points.reshape(len(points), -1, 3)
    lowest = points[1:, :, 2].argmin(axis=1)
    moves = np.diff(points, axis=0)[np.arange(len(lowest)), lowest, :2]
    return float(signals.median(rot.norm(signals.rough_blur(moves, 0.3 * fps)))) * fps


def _stillest(differences: Array, share: float) -> float:
    """The size that the stillest point stays under on this share of the frames."""
    return float(signals.quantile(rot.norm(differences).min(axis=(1, 2)), share))
