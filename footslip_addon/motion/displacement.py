"""A displacement map: the curve that meets some keys and has nothing above a frequency."""

import numpy as np

from .rotations import Array


def displacement(rows: Array, values: Array, frames: int, cutoff: float, period: int = 0) -> Array:
    """(frames, columns), through (keys, columns) `values`. `cutoff` is in cycles a frame.

    Each key adds a swell whose spectrum is Bohman's window. That swell never dips below zero, and
    is over 1.5 periods of the cutoff from its key. It is mirrored at the clip's ends, or comes
    round again after a loop's `period`.
    """
    size = period or 2 * frames
    share = np.minimum(np.fft.rfftfreq(size) / cutoff, 1)
    spectrum = (1 - share) * np.cos(np.pi * share) + np.sin(np.pi * share) / np.pi
    swell = np.fft.irfft(spectrum, size)
    overlaps, mirrored = swell[(rows[:, None] - rows) % size], size - 1 - rows
    if not period:
        overlaps = overlaps + swell[(rows[:, None] - mirrored) % size]
    weights = np.linalg.lstsq(overlaps, values, rcond=None)[0]
    pulses = np.zeros((size, values.shape[1]))
    for places in (rows % size,) if period else (rows, mirrored):
        np.add.at(pulses, places, weights)
    curve = np.fft.irfft(np.fft.rfft(pulses, axis=0) * spectrum[:, None], size, axis=0)
    return curve[np.arange(frames) % size]
