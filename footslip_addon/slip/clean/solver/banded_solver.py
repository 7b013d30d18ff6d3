"""The smoothest small curves that meet one linear condition per limb and sample.

Each curve has a size and a time over which it may change, as a Gaussian process does. The
covariance is zero past that time, so the system is banded, and cost grows with the clip's length.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ....motion import signals
from ....motion.rotations import Array


def covariance(lag: Array) -> Array:
    """Wendland's twice-smooth bump, at lags given as a share of its reach."""
    lag = np.minimum(np.abs(lag), 1)
    return (1 - lag) ** 6 * ((35 / 3 * lag + 6) * lag + 1)


@dataclass(frozen=True, eq=False)
class CurveSet:
    """Curves of unit size, and how they change each condition."""

    effect: Array  # (samples, limbs) if each limb has its own curve, or (samples, limbs, curves)
    reach: float  # in samples

    def compliance(self) -> Array:
        """(samples, limbs): about how far each condition yields to a steady multiplier of 1."""
        squares = self.effect**2 if self.effect.ndim == 2 else (self.effect**2).sum(axis=2)
        return squares * self.reach * 0.6  # the area under the bump

    def loads(self, multipliers: Array) -> Array:
        """What `spread` turns into the curves."""
        if self.effect.ndim == 2:
            return self.effect * multipliers
        return (self.effect * multipliers[..., None]).sum(axis=1)


def spread(loads: Array, reach: float, stride: int = 1) -> Array:
    """Curves with `stride` frames to a sample, from a bump at each sample."""
    half = int(reach * stride)
    if not loads.any():
        return np.zeros(((len(loads) - 1) * stride + 1, loads.shape[1]), order="F")
    return signals.filtered(
        loads, covariance(np.arange(-half, half + 1) / (reach * stride)), stride
    )


def multipliers(curves: list[CurveSet], wanted: Array, slack: float) -> Array:
    """Lagrange multipliers for (samples, limbs) conditions that may each miss by about `slack`."""
    samples, limbs = wanted.shape
    width = max(int(max(each.reach for each in curves)), 1)  # the farthest lag that counts
    padded = np.zeros((-(-samples // width) * width, limbs))
    padded[:samples] = wanted
    band = _band(curves, limbs, width, len(padded))
    band[range(limbs), range(limbs), 0] += slack**2
    solved = _block_thomas(_block_rows(band), padded.reshape(-1, width * limbs))
    return np.asfortranarray(solved.reshape(-1, limbs)[:samples])


def solve_each(systems: Array, wanted: Array) -> Array:
    """As `np.linalg.solve` for (frames, n, n) positive definite systems, which need no pivoting."""
    systems, solved = systems.copy("F"), wanted.copy("F")
    for pivot, row in permutations(range(wanted.shape[1]), 2):
        factor = systems[:, row, pivot] / systems[:, pivot, pivot]
        systems[:, row] -= factor[:, None] * systems[:, pivot]
        solved[:, row] -= factor * solved[:, pivot]
    return np.divide(solved, systems.diagonal(axis1=1, axis2=2), order="F")


def _band(curves: list[CurveSet], limbs: int, width: int, samples: int) -> Array:
    """(limb, limb, lag, sample): the covariance of each condition with those `lag` samples later.

    The last lag is one beyond `width`, and stands for all the zeros outside the band.
    """
    band = np.zeros((limbs, limbs, width + 2, samples))
    for each in (each for each in curves if each.effect.any()):
        bump = covariance(np.arange(min(int(each.reach), width) + 1) / each.reach)[:, None]
        effect = np.zeros((*each.effect.shape[:0:-1], samples + len(bump) - 1))
        effect[..., : len(each.effect)] = each.effect.T
        shape = *effect.shape[:-1], len(bump), samples
        now = effect[..., :samples]
        later = as_strided(effect, shape, (*effect.strides, effect.itemsize))
        for limb in range(limbs):
            if each.effect.ndim == 2:
                band[limb, limb, : len(bump)] += bump * now[limb] * later[limb]
            else:
                for curve, others in zip(now[:, limb], later, strict=True):
                    band[limb, :, : len(bump)] += bump * curve * others
    return band


def _block_rows(band: Array) -> Iterator[Array]:
    """The matrix by rows of square blocks: the one on the diagonal, and the one to its right."""
    limbs, _, lags, samples = band.shape
    width = lags - 2
    row, limb, column, other = np.ix_(*map(np.arange, (width, limbs, 2 * width, limbs)))
    pair = np.where(column >= row, limb * limbs + other, other * limbs + limb)
    lag = np.minimum(np.abs(column - row), lags - 1)
    index = ((pair * lags + lag) * samples + np.minimum(row, column)).reshape(width * limbs, -1)
    flat = band.ravel()
    return (flat[start:].take(index) for start in range(0, samples, width))


def _block_thomas(rows: Iterator[Array], wanted: Array) -> Array:
    """`wanted` and the result are (blocks, size)."""
    size = wanted.shape[1]
    solved, (carried, part) = [], np.zeros((2, size, size + 1))
    for row, own in zip(rows, wanted, strict=True):
        part[:, :-1], part[:, -1] = row[:, size:], own - carried[:, -1]
        solved.append(np.linalg.solve(row[:, :size] - carried[:, :-1], part))
        carried = row[:, size:].T.dot(solved[-1])
    out, after = np.empty(wanted.shape), np.zeros(size + 1)
    after[-1] = 1
    for own, part in zip(out[::-1], reversed(solved), strict=True):
        own[:] = part.dot(after)
        after[:-1] = -own
    return out
