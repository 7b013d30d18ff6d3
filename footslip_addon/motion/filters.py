"""Take noise out of a clip. Neither filter delays it.

A rotation is filtered in a form that has no sign and no gimbal to flip. That is three numbers for a
joint that stays near one pose, and for any other its matrix, which is put back on the nearest
rotation. Many joints are filtered at once, as `curves` of (joints, n, frames).
"""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from . import rotations as rot
from . import signals
from .clip import BATCH, Clip
from .rotations import Array
from .spikes import FEWEST_FRAMES, without_spikes

SPIKE = 4.0  # times the usual jump in velocity
BANDS_PER_OCTAVE = 2
LOWEST_BAND = 1.5  # hertz; all that is slower is kept
OVERSAMPLED = 1.3  # samples of a band, to each frequency that it spans
NOISE_MARGIN = 2.5  # times the noise's power, below which a band holds no motion
IMPACT = (13.0, 18.0)  # m/s², from more than a fall to a hard landing
BRAKING = 0.017  # seconds over which that is measured
NEAR = np.radians(100)  # from a joint's usual pose

Filter = Callable[[Array], Array]  # of curves


def low_passed(clip: Clip, cutoff: float) -> Clip:
    """Through `low_pass`."""
    through = partial(_low_pass, fps=clip.fps, cutoff=cutoff)
    return _filtered(clip, through, through, None)


def denoised(clip: Clip, strength: float, joints: Iterable[int] | None = None) -> Clip:
    """Mend the spikes, then keep each band only while it rises over the jitter.

    An impact is loud in every band for a moment, so it passes whole.
    """
    through = partial(_adaptive, fps=clip.fps, strength=strength)
    return _filtered(clip, through, partial(through, are_places=True), joints)


def _filtered(clip: Clip, turns: Filter, places: Filter, joints: Iterable[int] | None) -> Clip:
    out = clip.copy()
    if len(clip) < FEWEST_FRAMES:
        return out
    chosen = np.arange(len(clip.skeleton)) if joints is None else np.array(list(joints), int)
    for values, through in ((out.rotations, partial(_turned, turns)), (out.translations, places)):
        moving = chosen[np.ptp(values, axis=0).max(axis=1)[chosen] > 1e-9]
        size = max(BATCH // len(clip), 1)
        for some in (moving[first : first + size] for first in range(0, len(moving), size)):
            values[:, some] = _by_frame(through(np.ascontiguousarray(_by_joint(values)[some])))
    return out


def _by_joint(values: Array) -> Array:
    return values.transpose(1, 2, 0)


def _by_frame(curves: Array) -> Array:
    return curves.transpose(2, 0, 1)


def _turned(through: Filter, curves: Array) -> Array:
    """Curves of quaternions, filtered as rotations."""
    usual = np.linalg.eigh(curves @ curves.swapaxes(1, 2))[1][..., -1]
    # Each row of this matrix is a part of the rotation that follows the usual one.
    basis = rot.multiply(usual[:, None], np.eye(4))
    own = basis @ curves
    near = np.abs(own[:, 0]).min(axis=1) > np.cos(NEAR / 2)
    if near.any():  # the stereographic projection, in which jitter is the same in every direction
        w = own[near, :1]
        flat = through(own[near, 1:] / (w + np.sign(w)))
        scale = 2 / (1 + (flat * flat).sum(axis=1, keepdims=True))
        own[near] = np.concatenate([scale - 1, scale * flat], axis=1)
    if not near.all():
        matrices = rot.to_matrix(_by_frame(own[~near]))
        calm = through(np.ascontiguousarray(_by_joint(matrices.reshape(*matrices.shape[:2], 9))))
        own[~near] = _by_joint(rot.nearest(_by_frame(calm).reshape(matrices.shape)))
    return basis.swapaxes(1, 2) @ own


def _fast_size(least: float) -> int:
    """An even length of transform, from this one up, that has only small factors."""
    sizes = (odd << max(int(np.ceil(np.log2(least / odd))), 1) for odd in (1, 3, 5, 9, 15, 25, 45))
    return min(sizes)


def _spectrum(curves: Array, fps: float, reach: float) -> tuple[Array, Array, Array, slice]:
    """The frequencies, the spectrum, the line that was taken off, and where the frames are in it.

    The signal is mirrored through each end, so that its speed carries on for `reach` seconds.
    """
    count = curves.shape[-1]
    size = _fast_size(count + 2 * reach * fps)
    lead = (size - count) // 2
    widths = [(0, 0)] * (curves.ndim - 1) + [(lead, size - count - lead)]
    padded = np.pad(curves, widths, "reflect", reflect_type="odd")
    line = padded[..., :1] + (padded[..., -1:] - padded[..., :1]) * np.linspace(0, 1, size)
    own = slice(lead, lead + count)
    return np.fft.rfftfreq(size, 1 / fps), np.fft.rfft(padded - line), line[..., own], own


def low_pass(values: Array, fps: float, cutoff: float) -> Array:
    """A second-order Butterworth filter run both ways along frames, 3 dB down at `cutoff` Hz."""
    return _low_pass(values.T, fps, cutoff).T


def _low_pass(curves: Array, fps: float, cutoff: float) -> Array:
    hertz, spectrum, line, own = _spectrum(curves, fps, 3 / cutoff)
    gain = 1 / (1 + (np.sqrt(2) - 1) * (hertz / cutoff) ** 4)
    return line + np.fft.irfft(spectrum * gain)[..., own]


def _adaptive(curves: Array, fps: float, strength: float, are_places: bool = False) -> Array:
    curves = without_spikes(curves, fps, SPIKE / np.sqrt(strength))
    mean = curves.mean(axis=2, keepdims=True)
    # A hinge moves about one axis and jitters about three, so each axis is judged alone.
    centred = curves - mean
    axes = np.linalg.eigh(centred @ centred.swapaxes(1, 2))[1]
    own = axes.swapaxes(1, 2) @ centred
    jitter = np.median(np.abs(np.diff(own, 6)), axis=2, keepdims=True) / 0.6745 / np.sqrt(924)
    calm = mean + axes @ _wiener(own, fps, (strength * jitter) ** 2)
    if are_places:
        calm += _by_joint(_shock(_by_frame(curves - calm), _by_frame(calm), fps))
    return calm


def _shock(removed: Array, places: Array, fps: float) -> Array:
    """What to give back to (frames, joints, 3) places that are stopped hard, along the force.

    The shock of a landing is a few millimetres, so only the force shows that it is not jitter.
    """
    force = signals.trend(signals.trend(places, BRAKING * fps)[1], BRAKING * fps)[1] * fps**2
    share = 1 - signals.ease_out((rot.norm(force) - IMPACT[0]) / (IMPACT[1] - IMPACT[0]))
    way = rot.unit(signals.blur(force * share[..., None], 2 * BRAKING * fps))
    return (signals.envelope(share, BRAKING / 2 * fps) * rot.dot(removed, way))[..., None] * way


def _wiener(curves: Array, fps: float, noise: Array) -> Array:
    """Wiener's gain in each band and at each moment. `noise` is each curve's variance.

    A narrow band changes slowly, so each is worked on at only as many moments as it needs.
    """
    hertz, spectrum, line, own = _spectrum(curves, fps, 2 / LOWEST_BAND)
    count, size = max(int(BANDS_PER_OCTAVE * np.log2(fps / 2 / LOWEST_BAND)), 1), 2 * len(hertz) - 2
    # 0 at the highest frequency, and one more for each band below it.
    rank = np.minimum(BANDS_PER_OCTAVE * np.log2(fps / 2 / np.maximum(hertz, 1e-9)), count)
    kept: Array = spectrum * signals.ease_out(count - rank)
    for band in range(count):
        shape = signals.ease_out(np.abs(rank - band))
        if not len(bins := np.flatnonzero(shape)):
            continue
        moments = _fast_size(OVERSAMPLED * len(bins))
        first = max(bins[0] - (moments - len(bins)) // 2, 0)
        span = slice(first, first + moments)
        wave = np.fft.ifft(spectrum[..., span] * shape[span], moments)
        period = 2 * 2 ** (band / BANDS_PER_OCTAVE) * moments / size
        power = signals.blur((wave.real**2 + wave.imag**2).T, 1.5 * period).T
        least = NOISE_MARGIN * noise * np.mean(shape**2) / (2 * (moments / size) ** 2)
        wave *= np.maximum(1 - least / (power + 1e-30), 0)
        kept[..., span] += np.fft.fft(wave)[..., : len(hertz) - first]
    return line + np.fft.irfft(kept)[..., own]
