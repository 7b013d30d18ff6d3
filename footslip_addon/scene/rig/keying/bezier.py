"""An F-curve's keys as one record array, and changes to them that keep the curve's shape."""

import numpy as np
from bpy.types import FCurve

from ....motion.rotations import Array
from ...keys import BEZIER, LINEAR

FREE, AUTO, VECTOR, ALIGNED, AUTO_CLAMPED = range(5)  # of Keyframe.handle_left_type
HANDLES = ("handle_left", "handle_right")
POINTS = ("co", *HANDLES)
HANDLE_TYPES = ("handle_left_type", "handle_right_type")
SAME_FRAME = 1e-3

_STORED = [
    *((name, np.int32) for name in (*HANDLE_TYPES, "interpolation", "easing", "type")),
    *((name, np.float32) for name in ("back", "amplitude", "period")),
    *((name, np.float32, 2) for name in POINTS),
]
# The last two are not Blender's: whether the key is not the animator's, and whether it was moved.
KEY = np.dtype([*_STORED, ("added", bool), ("moved", bool)])


def read(curve: FCurve) -> Array:
    keys = np.zeros(len(curve.keyframe_points), KEY)
    for name, *_ in _STORED:
        values = np.ascontiguousarray(keys[name])
        curve.keyframe_points.foreach_get(name, values.ravel())
        keys[name] = values
    return keys


def store(curve: FCurve, keys: Array) -> Array:
    """Replace the curve's keys. Returns them with the automatic handles as Blender placed them."""
    points, placed = curve.keyframe_points, keys.copy()
    if len(points) > len(keys):
        points.clear()
    points.add(len(keys) - len(points))
    for name, *_ in _STORED:
        points.foreach_set(name, np.ascontiguousarray(keys[name]).ravel())
    curve.update()
    for name in HANDLES:
        values = np.empty((len(keys), 2), np.float32)
        points.foreach_get(name, values.ravel())
        placed[name] = values
    return placed


def new_key(frame: float, value: float, slope: float = 0.0, reach: float = 1.0) -> Array:
    """One key, whose handles are `reach` frames long."""
    key, handle = np.zeros(1, KEY), reach * np.array([1, slope])
    key["co"], key["interpolation"], key["added"] = (frame, value), BEZIER, True
    key["handle_left"], key["handle_right"] = key["co"] - handle, key["co"] + handle
    key["handle_left_type"] = key["handle_right_type"] = ALIGNED
    return key


def shifted(keys: Array, shift: Array) -> Array:
    """By (2,) or (keys, 2) frames and values. The handles go along."""
    keys = keys.copy()
    for name in POINTS:
        keys[name] += shift
    return keys


def with_key(keys: Array, frame: float, value: float) -> Array:
    """With a key on this frame, where the curve has this value. Its shape stays the same."""
    keys, times = keys.copy(), keys["co"][:, 0]
    if np.abs(times - frame).min() < SAME_FRAME:
        return keys
    after = int(np.searchsorted(times, frame))
    if after in (0, len(keys)):
        return _extended(keys, frame, value)
    left, right = keys[after - 1], keys[after]
    if left["interpolation"] != BEZIER:
        run, rise = right["co"] - left["co"]
        key = new_key(frame, value, rise / run, np.abs(times - frame).min() / 3)
        key["interpolation"] = left["interpolation"]
        return np.insert(keys, after, key)
    corners = np.array([left["co"], left["handle_right"], right["handle_left"], right["co"]], float)
    t, key = _parameter(corners[:, 0].tolist(), frame), new_key(frame, value)
    outer = corners[:-1] + t * np.diff(corners, axis=0)  # de Casteljau
    key["handle_left"], key["handle_right"] = outer[:-1] + t * np.diff(outer, axis=0)
    left["handle_right"], right["handle_left"] = outer[0], outer[2]
    return np.insert(keys, after, key)


def _parameter(times: list[float], frame: float) -> float:
    """At which the Bézier segment with these four times reaches the frame."""
    (a, b, c, d), t = times, 0.5
    for halving in range(2, 32):
        s = 1 - t
        late = s**3 * a + 3 * s * t * (s * b + t * c) + t**3 * d > frame
        t += (-1 if late else 1) * 0.5**halving
    return t


def _extended(keys: Array, frame: float, value: float) -> Array:
    """With a key beyond the first or the last, and a straight line to it."""
    first = frame < keys["co"][0, 0]
    end, handle = (keys[0], "handle_left") if first else (keys[-1], "handle_right")
    run, rise = np.array([frame, value]) - end["co"]
    key, own = new_key(frame, value, rise / run, abs(run) / 3), end[handle] - end["co"]
    if abs(own[1] - own[0] * rise / run) < 1e-7:
        end[handle] = end["co"] + np.array([run, rise]) / 3
    else:
        (key if first else end)["interpolation"] = LINEAR
    return np.insert(keys, 0 if first else len(keys), key)


def frozen(keys: Array, which: Array) -> Array:
    """With the handles of these keys, (keys,) booleans, no longer placed by Blender."""
    keys = keys.copy()
    (x0, y0), (x1, y1) = ((keys[name] - keys["co"]).T for name in HANDLES)
    automatic = np.isin(keys["handle_left_type"], (AUTO, AUTO_CLAMPED))
    straight = automatic & np.isclose(x0 * y1, x1 * y0, rtol=1e-3, atol=1e-7)
    for name in HANDLE_TYPES:
        change = which & np.isin(keys[name], (AUTO, AUTO_CLAMPED, VECTOR))
        keys[name][change] = np.where(straight, ALIGNED, FREE)[change]
    return keys


def repeated(keys: Array, first: float, last: float, offset: bool) -> Array:
    """The laps of a cycle that cover these frames. With `offset`, each starts where one ends."""
    start, lap = keys["co"][0, 0], (keys["co"][-1] - keys["co"][0]) * (1, offset)
    counts = range(int(np.floor((first - start) / lap[0])), int(np.ceil((last - start) / lap[0])))
    one = keys[:-1].copy()
    one["handle_left"][0] = keys["handle_left"][-1] - keys["co"][-1] + keys["co"][0]
    laps = [shifted(one, count * lap) for count in counts]
    return np.concatenate([*laps, shifted(one[:1], counts.stop * lap)])
