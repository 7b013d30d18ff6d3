"""The smoothest small curves that meet one linear condition per limb and sample.

Each curve has a size and a time over which it may change, as a Gaussian process does. The
covariance is zero past that time, so the system is banded, and cost grows with the clip's length.
"""

from dataclasses import dataclass

import numpy as np

from ....motion.rotations import Array


def covariance(lag: Array) -> Array:
    """Wendland's twice-smooth bump, at lags given as a share of its reach."""
    lag = np.minimum(np.abs(lag), 1)
    return (1 - lag) ** 6 * (35 * lag**2 + 18 * lag + 3) / 3


@dataclass(frozen=True, eq=False)
class CurveSet:
    """Curves of unit size, and how they change each condition."""

    effect: Array  # (samples, limbs) if each limb has its own curve, or (samples, limbs, curves)
    reach: float  # in samples

    def compliance(self) -> Array:
        """(samples, limbs): about how far each condition yields to a steady multiplier of 1."""
        squares = (self.effect**2).reshape(*self.effect.shape[:2], -1).sum(axis=2)
        return squares * self.reach * 0.6  # the area under the bump

    def loads(self, multipliers: Array) -> Array:
        """What `spread` turns into the curves."""
        if self.effect.ndim == 2:
            return self.effect * multipliers
        return np.einsum("slc,sl->sc", self.effect, multipliers)


def spread(loads: Array, reach: float, stride: int = 1) -> Array:
    """Curves with `stride` frames to a sample, from a bump at each sample."""
    half, frames = int(reach * stride), (len(loads) - 1) * stride + 1
    bump = covariance(np.arange(-half, half + 1) / (reach * stride))
    spikes = np.zeros((loads.shape[1], frames))
    spikes[:, ::stride] = loads.T
    return np.stack([np.convolve(row, bump)[half : half + frames] for row in spikes], axis=-1)


def multipliers(curves: list[CurveSet], wanted: Array, slack: float) -> Array:
    """Lagrange multipliers for (samples, limbs) conditions that may each miss by about `slack`."""
    samples, limbs = wanted.shape
    width = int(max(each.reach for each in curves)) + 1
    blocks, size = -(-samples // width) + 1, width * limbs

    def blocked(values: Array) -> Array:
        padded = np.zeros((blocks * width, *values.shape[1:]))
        padded[:samples] = values
        return padded.reshape(blocks, size, -1)

    # Each row of blocks holds the one on the diagonal and the one to its right.
    rows = np.zeros((blocks - 1, size, 2 * size))
    own = np.zeros((limbs, blocks - 1, width, 2 * width))
    lags = np.arange(2 * width) - np.arange(width)[:, None]
    for each in (each for each in curves if each.effect.any()):
        effect, bump = blocked(each.effect), covariance(lags / each.reach)
        if each.effect.ndim == 2:
            effect = np.moveaxis(effect.reshape(blocks, width, limbs), 2, 0)
            beside = np.concatenate([effect[:, :-1], effect[:, 1:]], axis=2)
            own += effect[:, :-1, :, None] * bump * beside[:, :, None]
        else:
            beside = np.concatenate([effect[:-1], effect[1:]], axis=1).swapaxes(1, 2)
            rows += effect[:-1] @ beside * np.kron(bump, np.ones((limbs, limbs)))
    for limb in range(limbs):
        rows[:, limb::limbs, limb::limbs] += own[limb]
    rows[:, :, :size] += slack**2 * np.eye(size)
    return _block_thomas(rows, blocked(wanted)[:-1]).reshape(-1, limbs)[:samples]


def _block_thomas(rows: Array, wanted: Array) -> Array:
    size = rows.shape[1]
    solved = np.concatenate([rows[:, :, size:], wanted], axis=2)
    carried = np.zeros((size, size + 1))
    for row, part in zip(rows, solved, strict=True):
        part[:, -1] -= carried[:, -1]
        part[:] = np.linalg.solve(row[:, :size] - carried[:, :-1], part)
        carried = row[:, size:].T @ part
    for index in range(len(rows) - 2, -1, -1):
        solved[index, :, -1] -= solved[index, :, :-1] @ solved[index + 1, :, -1]
    return solved[:, :, -1]
