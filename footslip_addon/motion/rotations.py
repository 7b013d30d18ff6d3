"""Rotations and vectors, on the last axis of arrays of any shape. Other axes broadcast.

A rotation `q` is a (..., 4) unit quaternion in the order w, x, y, z. A vector `v` is (..., 3), and
a matrix `m` is (..., 3, 3) and acts on columns. Angles are in radians, and Z is up. Functions that
speak of frames take time on the first axis.
"""

from typing import Any

import numpy as np

from .layout import Array as Array

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
UP = np.array([0.0, 0.0, 1.0])


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i->...", a, b)


def _joined(*parts: Array) -> Array:
    """As `np.stack` on a last axis, but quicker, and in the order of `layout` if the parts are."""
    first = parts[0]
    out = np.empty((*first.shape, len(parts)), first.dtype, "F" if first.flags.fortran else "C")
    for index, part in enumerate(parts):
        out[..., index] = part
    return out


def _parts(v: Array) -> Any:
    """Along the last axis. They are copied if scattered, which makes arithmetic on them quicker."""
    parts = v.transpose(-1, *range(v.ndim - 1))
    return parts if v.strides[0] == v.itemsize else parts.copy()


def cross(a: Array, b: Array) -> Array:
    """As `np.cross`, which is several times slower on long arrays of 3-vectors."""
    ax, ay, az, bx, by, bz = a[..., 0], a[..., 1], a[..., 2], b[..., 0], b[..., 1], b[..., 2]
    return _joined(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


def norm(v: Array) -> Array:
    return np.sqrt(dot(v, v))


def unit(v: Array) -> Array:
    """`v` at length one. A zero vector stays zero."""
    return v / np.maximum(norm(v), 1e-12)[..., None]


def across(v: Array, axis: Array) -> Array:
    """The part of `v` at right angles to the unit vector `axis`."""
    return v - dot(v, axis)[..., None] * axis


def horizontal(v: Array) -> Array:
    """`v` without its height."""
    return v * np.array([1.0, 1.0, 0.0])


def upward(heights: Array) -> Array:
    """The vertical vectors of these heights."""
    level = np.zeros_like(heights, float)
    return _joined(level, level, heights)


def multiply(a: Array, b: Array) -> Array:
    """The rotation `b` followed by `a`."""
    (aw, ax, ay, az), (bw, bx, by, bz) = _parts(a), _parts(b)
    return _joined(
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )


def inverse(q: Array) -> Array:
    return q * np.array([1.0, -1.0, -1.0, -1.0])


def rotate(q: Array, v: Array) -> Array:
    (w, x, y, z), (a, b, c) = _parts(q), _parts(v)
    i, j, k = 2.0 * (y * c - z * b), 2.0 * (z * a - x * c), 2.0 * (x * b - y * a)
    return _joined(
        a + w * i + (y * k - z * j), b + w * j + (z * i - x * k), c + w * k + (x * j - y * i)
    )


def unrotate(q: Array, v: Array) -> Array:
    return rotate(inverse(q), v)


def rebase(q: Array, basis: Array) -> Array:
    """The rotation `q` once the whole space has been turned by `basis`."""
    vector = q[..., 1:] @ to_matrix(basis).T if basis.ndim == 1 else rotate(basis, q[..., 1:])
    return np.concatenate([q[..., :1], vector], axis=-1)


def from_rotvec(v: Array) -> Array:
    half = np.maximum(norm(v) / 2, 1e-20)
    share = np.sin(half) / (2 * half)
    return _joined(np.cos(half), v[..., 0] * share, v[..., 1] * share, v[..., 2] * share)


def to_rotvec(q: Array) -> Array:
    """Axis times angle, the short way round."""
    w, sine = q[..., 0], norm(q[..., 1:])
    scale = 2 * np.arctan2(sine, np.abs(w)) / np.maximum(sine, 1e-12)
    return q[..., 1:] * np.where(w < 0, -scale, scale)[..., None]


def about_axis(axis: Array, angle: Array | float) -> Array:
    return from_rotvec(axis * np.asarray(angle)[..., None])


def between(a: Array, b: Array) -> Array:
    """The rotation that takes quaternion `a` to `b`."""
    return multiply(b, inverse(a))


def spin(q: Array) -> Array:
    """(frames − 1, ..., 3): the rotation vector from each frame to the next."""
    return to_rotvec(between(q[:-1], q[1:]))


def angle_between(a: Array, b: Array) -> Array:
    return norm(to_rotvec(between(a, b)))


def arc(a: Array, b: Array) -> Array:
    """The shortest rotation from direction `a` to `b`; none if they are opposite or zero."""
    axis = cross(a, b)
    sine = norm(axis)
    return about_axis(axis, np.arctan2(sine, dot(a, b)) * (sine > 1e-12) / np.maximum(sine, 1e-12))


def from_euler(angles: Array, axes: tuple[int, ...]) -> Array:
    """Radians about `axes` (0 to 2), outermost first, as BVH lists its channels."""
    w, v = 1.0, [0.0, 0.0, 0.0]
    for half, i in zip(_parts(angles / 2), axes, strict=False):
        cos, sin, j, k = np.cos(half), np.sin(half), (i + 1) % 3, (i + 2) % 3
        w, v[i] = w * cos - v[i] * sin, v[i] * cos + w * sin
        v[j], v[k] = v[j] * cos + v[k] * sin, v[k] * cos - v[j] * sin
    return _joined(*map(np.asarray, (w, *v)))


def to_euler(q: Array, axes: tuple[int, ...], near: Array | None = None) -> Array:
    """(frames, 3) angles about three distinct `axes`.

    Of the equivalent sets, the one closest to `near` is given, or else one that runs on from frame
    to frame without whole-turn jumps.
    """
    i, j, k = axes
    sign = 1.0 if (j - i) % 3 == 1 else -1.0
    parts = _parts(q)
    w, a, b, c = parts[0], parts[1 + i], parts[1 + j], sign * parts[1 + k]
    # Half the sum and half the difference of the outer angles stay exact at gimbal lock.
    (x, y), (u, v) = (w + b, a + c), (w - b, a - c)
    total, difference = np.arctan2(y, x), np.arctan2(v, u)
    middle = 2 * np.arctan2(np.hypot(x, y), np.hypot(u, v)) - np.pi / 2
    first = _joined(total + difference, middle, sign * (total - difference))
    if near is None:
        return np.unwrap(wrap(first), axis=0)
    change = wrap(first - near)
    if (far := dot(change, change) > np.pi**2 / 2).any():  # or the other set cannot be closer
        other = wrap(first * np.array([1.0, -1.0, 1.0]) + np.pi - near)
        change = np.where((far & (norm(other) < norm(change)))[..., None], other, change)
    return near + change


def wrap(angle: Array) -> Array:
    return (angle + np.pi) % (2 * np.pi) - np.pi


def to_matrix(q: Array) -> Array:
    w, x, y, z = _parts(q)
    x2, y2, z2 = x + x, y + y, z + z
    xx, yy, zz, xy, xz, yz = x * x2, y * y2, z * z2, x * y2, x * z2, y * z2
    wx, wy, wz = w * x2, w * y2, w * z2
    rows = (
        1 - yy - zz,
        xy - wz,
        xz + wy,
        xy + wz,
        1 - xx - zz,
        yz - wx,
        xz - wy,
        yz + wx,
        1 - xx - yy,
    )
    return np.ascontiguousarray(_joined(*rows)).reshape(*q.shape[:-1], 3, 3)


def _products(m: Array) -> Array:
    """Of a rotation's matrix, four times each part of its quaternion times each other."""
    xx, yy, zz = m[..., 0, 0], m[..., 1, 1], m[..., 2, 2]
    wx, wy, wz = (m[..., a, b] - m[..., b, a] for a, b in ((2, 1), (0, 2), (1, 0)))
    xy, xz, yz = (m[..., a, b] + m[..., b, a] for a, b in ((0, 1), (0, 2), (1, 2)))
    rows = (
        (1 + xx + yy + zz, wx, wy, wz),
        (wx, 1 + xx - yy - zz, xy, xz),
        (wy, xy, 1 - xx + yy - zz, yz),
        (wz, xz, yz, 1 - xx - yy + zz),
    )
    return _joined(*(_joined(*row) for row in rows))  # it is symmetric


def from_matrix(m: Array) -> Array:
    # Each row is the quaternion times one of its own parts; the longest is the most exact.
    table = _products(m)
    best = norm(table).argmax(axis=-1)
    return unit(np.take_along_axis(table, best[..., None, None], axis=-2)[..., 0, :])


def nearest(m: Array) -> Array:
    """The rotation nearest to a weighted mean of rotations' matrices, by power iteration."""
    q, table = from_matrix(m), _products(m)
    for _ in range(4):
        q = unit(dot(table, q[..., None, :]))
    return q


def towards(a: Array, b: Array, share: Array) -> Array:
    """That share of the short way from rotation `a` to `b`."""
    return multiply(from_rotvec(share[..., None] * to_rotvec(between(a, b))), a)


def steadily_towards(a: Array, b: Array, share: Array) -> Array:
    """The same on each frame, but the way round stays the same while they pass half a turn apart.

    It is the way that is short for most of the frames on which they are mixed.
    """
    gap = continuous(between(a, b))
    mixed = np.broadcast_to(share * (1 - share), gap.shape[:-1])
    gap = gap * np.where((gap[..., 0] * mixed).sum(axis=0) < 0, -1.0, 1.0)[..., None]
    angle = 2 * np.arctan2(norm(gap[..., 1:]), gap[..., 0])
    return multiply(about_axis(unit(gap[..., 1:]), share * angle), a)


def continuous(q: Array) -> Array:
    """The same rotations, with signs chosen so that no frame flips from the one before."""
    signs = np.ones(q.shape[:-1])
    signs[1:][dot(q[1:], q[:-1]) < 0] = -1
    return q * signs.cumprod(axis=0)[..., None]
