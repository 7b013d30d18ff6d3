"""Frames for an animation. glTF has no frame rate, only keys at times in seconds."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...motion.clip import FPS_LIMITS
from ...motion.rotations import Array
from ..nodes import STILL_FPS, check_frames

# The likeliest first, since sparse keys fit several.
USUAL_RATES = (30.0, 24.0, 25.0, 60.0, 30 / 1.001, 24 / 1.001, 50.0, 48.0, 60 / 1.001, 120.0)
SLOWEST_BAKE = 9.9  # fps. Evenly spaced keys that are farther apart are poses, and not frames
SAME_TIME = 2e-4  # seconds
# How far a key may be from its frame: as a float is rounded, and as milliseconds are.
EXACT, ROUNDED = 3e-6, 7e-4


@dataclass(frozen=True, eq=False)
class Frames:
    times: Array  # (frames,) seconds, each of which single precision can hold
    fps: float


def key_times(inputs: Iterable[Array]) -> Array:
    """The distinct times of these curves' keys. A curve of one key only holds a value."""
    times = np.unique(np.concatenate([each for each in inputs if len(each) > 1] or [np.zeros(1)]))
    return times[np.diff(times, append=np.inf) > SAME_TIME]


def baked_rate(keys: Array) -> float | None:
    """The rate of keys that lie on every frame, or on most frames, of at least a few."""
    if len(keys) < 4:
        return None
    keys = keys[:-1]  # an exporter that keeps a clip's length puts its last key between two frames
    gaps = np.diff(keys)
    steps = np.round(gaps / gaps[gaps < 1.4 * gaps.min()].mean()).sum()
    own = float(steps / (keys[-1] - keys[0]))
    slowest = SLOWEST_BAKE if steps == len(gaps) else 0.99 * min(USUAL_RATES)
    if not slowest < own <= FPS_LIMITS[1] or steps > 2 * len(gaps):
        return None
    near = [rate for rate in (*USUAL_RATES, float(round(own))) if abs(rate / own - 1) < 0.02]
    return _fitting(keys, near, (EXACT, ROUNDED)) or _fitting(keys, [own], (ROUNDED,))


def sparse_rate(keys: Array, likeliest: float | None) -> float:
    """A usual rate whose frames fall on all the keys, or else one that follows them closely."""
    rates = [likeliest, *USUAL_RATES] if likeliest else list(USUAL_RATES)
    if rate := _fitting(keys, rates, (EXACT,)) or _fitting(keys[:-1], rates[:4], (EXACT, ROUNDED)):
        return rate
    doublings = np.ceil(np.log2(1.5 / (np.median(np.diff(keys)) * STILL_FPS)))
    return float(STILL_FPS * 2 ** np.clip(doublings, 0, 3))


def _fitting(keys: Array, rates: list[float], tolerances: tuple[float, ...]) -> float | None:
    seconds, rounding = keys - keys[0], np.abs(keys).max() * 2.0**-22
    for tolerance in tolerances:
        for rate in rates:
            if np.abs(seconds - np.round(seconds * rate) / rate).max() <= tolerance + rounding:
                return rate
    return None


def frames_of(keys: Array, fps: float, joints: int) -> Frames:
    """From the first key to the last. A frame that is all but on a key has that key's time."""
    count = int(np.ceil((keys[-1] - keys[0]) * fps - 0.1)) + 1
    check_frames(count, fps, len(keys), joints)
    times = keys[0] + np.arange(count) / fps
    nearest = np.round((keys - keys[0]) * fps).astype(int)
    reach = min(2 * ROUNDED + abs(keys[-1]) * 2.0**-22, 0.25 / fps)
    close = np.abs(times[nearest] - keys) < reach
    times[nearest[close]], times[-1] = keys[close], keys[-1]
    return Frames(times.astype(np.float32).astype(float), fps)
