"""Take noise out of a clip. Neither filter delays it.

A rotation is filtered as its matrix, which has no sign and no gimbal to flip, and is then put back
on the nearest rotation.
"""

from collections.abc import Callable, Iterable

import numpy as np

from . import rotations as rot
from . import signals
from .clip import Clip
from .rotations import Array

LONGEST_SPIKE = 0.026  # seconds, or else one frame, or two from 50 fps
SPIKE = 4.0  # times the usual jump in velocity
BANDS_PER_OCTAVE = 2
LOWEST_BAND = 1.5  # hertz; all that is slower is kept
NOISE_MARGIN = 2.5  # times the noise's power, below which a band holds no motion
IMPACT = (13.0, 18.0)  # m/s², from more than a fall to a hard landing
BRAKING = 0.017  # seconds over which that is measured
FEWEST_FRAMES = 8

Filter = Callable[[Array], Array]  # of (frames, 3) places in metres, or (frames, 9) matrices


def filtered(clip: Clip, through: Filter, joints: Iterable[int] | None = None) -> Clip:
    out = clip.copy()
    if len(clip) < FEWEST_FRAMES:
        return out
    for joint in range(len(clip.skeleton)) if joints is None else joints:
        turns = rot.to_matrix(clip.rotations[:, joint]).reshape(-1, 9)
        if np.ptp(turns, axis=0).max() > 1e-9:
            out.rotations[:, joint] = rot.nearest(through(turns).reshape(-1, 3, 3))
        if np.ptp(places := clip.translations[:, joint], axis=0).max() > 1e-9:
            out.translations[:, joint] = through(places)
    return out


def _spectrum(values: Array, fps: float, reach: float) -> tuple[Array, Array, Array, slice]:
    """The frequencies, the spectrum, the line that was taken off, and where the frames are in it.

    The signal is mirrored through each end, so that its speed carries on for `reach` seconds.
    """
    count = len(values)
    size = 1 << int(np.ceil(np.log2(count + 2 * reach * fps)))
    lead = (size - count) // 2
    padded = np.pad(values, ((lead, size - count - lead), (0, 0)), "reflect", reflect_type="odd")
    line = np.linspace(padded[0], padded[-1], size)
    own = slice(lead, lead + count)
    return np.fft.rfftfreq(size, 1 / fps), np.fft.rfft(padded - line, axis=0), line[own], own


def low_pass(values: Array, fps: float, cutoff: float) -> Array:
    """A second-order Butterworth filter run both ways on (frames, n), 3 dB down at `cutoff` Hz."""
    hertz, spectrum, line, own = _spectrum(values, fps, 3 / cutoff)
    gain = 1 / (1 + (np.sqrt(2) - 1) * (hertz / cutoff) ** 4)
    return line + np.fft.irfft(spectrum * gain[:, None], axis=0)[own]


def adaptive(values: Array, fps: float, strength: float) -> Array:
    """Mend the spikes in (frames, n), then keep each band only while it rises over the jitter.

    An impact is loud in every band for a moment, so it passes whole.
    """
    for _ in range(2):  # a large spike hides a small one beside it
        values = _without_spikes(values, fps, SPIKE / np.sqrt(strength))
    mean = values.mean(axis=0)
    # A hinge moves about one axis and jitters about three, so each axis is judged alone.
    axes = np.linalg.eigh((values - mean).T @ (values - mean))[1]
    own = (values - mean) @ axes
    jitter = np.median(np.abs(np.diff(own, 6, axis=0)), axis=0) / 0.6745 / np.sqrt(924)
    calm = mean + _wiener(own, fps, (strength * jitter) ** 2) @ axes.T
    return calm + _shock(values - calm, calm, fps) if values.shape[1] == 3 else calm


def _shock(removed: Array, places: Array, fps: float) -> Array:
    """What to give back to a place that is being stopped hard, along the line of the force.

    The shock of a landing is a few millimetres, so only the force shows that it is not jitter.
    """
    force = signals.trend(signals.trend(places, BRAKING * fps)[1], BRAKING * fps)[1] * fps**2
    share = 1 - signals.ease_out((rot.norm(force) - IMPACT[0]) / (IMPACT[1] - IMPACT[0]))
    way = rot.unit(signals.blur(force * share[:, None], 2 * BRAKING * fps))
    return (signals.envelope(share, BRAKING / 2 * fps) * rot.dot(removed, way))[:, None] * way


def _wiener(values: Array, fps: float, noise: Array) -> Array:
    """Wiener's gain in each band and at each moment. `noise` is each column's variance."""
    hertz, spectrum, line, own = _spectrum(values, fps, 3 / LOWEST_BAND)
    count = max(int(BANDS_PER_OCTAVE * np.log2(fps / 2 / LOWEST_BAND)), 1)
    # 0 at the highest frequency, and one more for each band below it.
    rank = np.minimum(BANDS_PER_OCTAVE * np.log2(fps / 2 / np.maximum(hertz, 1e-9)), count)
    out = line + np.fft.irfft(spectrum * signals.ease_out(count - rank)[:, None], axis=0)[own]
    for band in range(count):
        shape = signals.ease_out(np.abs(rank - band))
        wave = np.fft.ifft(2 * spectrum * shape[:, None], 2 * len(hertz) - 2, axis=0)[own]
        period = 2 * 2 ** (band / BANDS_PER_OCTAVE)  # frames
        power = signals.blur(np.abs(wave) ** 2 / 2, 1.5 * period) + 1e-30
        out += wave.real * np.maximum(1 - NOISE_MARGIN * noise * np.mean(shape**2) / power, 0)
    return out


def _without_spikes(values: Array, fps: float, limit: float) -> Array:
    """A spike jumps away and jumps back. An impact changes the velocity once, and is left."""
    longest = max(int(LONGEST_SPIKE * fps), 2 if fps >= 50 else 1)
    steps = np.diff(values, axis=0)
    jumps = steps - signals.running_median(steps, longest + 1, "reflect")
    sizes, rough = rot.norm(jumps), rot.norm(np.diff(steps, axis=0, prepend=steps[:1]))
    usual = (
        np.maximum(signals.running_median(rough, 3 * longest + 3, "reflect"), np.median(rough)) / 2
    )
    large, bad = sizes > limit * usual + 1e-9, np.zeros(len(values), bool)
    for start in np.flatnonzero(large):
        left = rot.norm(np.cumsum(jumps[start : start + longest + 1], axis=0))
        if not bad[start] and (back := left < 0.5 * sizes[start]).any():
            bad[start + 1 : start + back.argmax() + 1] = True
    for end, own, inner in ((0, 1, 2), (-1, -1, -2)):  # an end has no way back to show
        bad[end] = rough[own] > max(2 * limit * usual[own], limit * rough[inner]) + 1e-9
    good, out = np.flatnonzero(~bad), values.copy()
    for start, stop in signals.runs(bad) if len(good) >= FEWEST_FRAMES // 2 else ():
        near = good[max(np.searchsorted(good, start) - 3, 0) :][:6]
        inner = start > 0 and stop < len(bad)
        curve = np.polyfit(near - start, values[near], 3 if inner else 1)
        out[start:stop] = np.vander(np.arange(stop - start), len(curve)) @ curve
    return out
