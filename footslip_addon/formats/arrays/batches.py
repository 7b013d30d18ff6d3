"""Where a file keeps its joint positions or features, and what the axes of each array are."""

import math
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from ..motion_file import NoMotionError
from .features import FEATURES, Features
from .layouts import Layout
from .members import JOINTS, MAX_CLIPS, checked, in_type_of, numbers

# Where a dict has one of these, the first is its motion. Otherwise any of its arrays may be.
KEYS = ("posed_joints", *JOINTS, "positions", "motion", "motions", "features")
MOST_PEOPLE = 4  # an axis no longer than this is not taken for time if another could be
FEWEST_JOINTS = 6
SAMPLED = 200  # poses
GOLDEN = (5**0.5 - 1) / 2  # whose multiples spread evenly, and follow no cycle of a walk
DEEPEST = 3  # dicts and lists around an array
_NORMALISED = (
    "its features do not give a body, and seem to be normalised; multiply them by the data set's "
    "Std.npy and add its Mean.npy"
)

Place = tuple[Any, ...]  # the keys that lead to an array


@dataclass(frozen=True, eq=False)
class Batch:
    """An array of one or more clips."""

    place: Place
    array: Array  # as it is stored
    pose_axes: tuple[int, ...]  # of joints and coordinates, or the one of flat rows
    lengths: Sequence[int] = ()  # of its clips, if the file states them

    @property
    def features(self) -> Features | None:
        return FEATURES.get(self._pose_shape[0]) if len(self.pose_axes) == 1 else None

    @property
    def joint_count(self) -> int:
        return len(self.features.layout) if self.features else math.prod(self._pose_shape) // 3

    @cached_property
    def lead(self) -> tuple[int, ...]:
        """The lengths of the axes of clips, and then the number of frames."""
        return tuple(self.array.shape[axis] for axis in self._order[: -len(self.pose_axes)])

    @cached_property
    def values(self) -> Array:
        """(clips, frames, joints, 3), or (clips, frames, columns) of features."""
        pose = self._pose_shape if self.features else (self.joint_count, 3)
        turned = self.array.transpose(self._order)
        return turned.reshape(math.prod(self.lead[:-1]), self.lead[-1], *pose)

    @cached_property
    def sample(self) -> Array:
        """(poses, joints, 3) from all its clips, from which to tell the layout."""
        clips, frames = self.values.shape[:2]
        rows = np.linspace(0, clips - 1, count := min(clips * frames, SAMPLED)).round().astype(int)
        lengths = np.resize(self.lengths or frames, clips).clip(1, frames)
        picks = (np.arange(count) * GOLDEN % 1 * lengths[rows]).astype(int)
        poses = checked(self.values[rows, picks], "the array")
        return self.features.joints(poses[:, None])[:, 0] if self.features else poses

    def lead_of(self, clips: int, frames: int) -> tuple[int, ...]:
        """`lead` for another size. Fewer clips go on what was the longest axis of them."""
        shape = list(self.lead[:-1])
        if clips != len(self.values):
            shape = [clips if k == np.argmax(shape) else 1 for k in range(len(shape))]
        return (*shape, frames)

    def stored(self, values: Array) -> Array:
        """New `values`, in the array's own axes and type."""
        whole = values.round() if self.array.dtype.kind in "iu" else values
        shaped = whole.reshape(*self.lead_of(*values.shape[:2]), *self._pose_shape)
        turned = np.ascontiguousarray(shaped.transpose(np.argsort(self._order)))
        return np.asarray(in_type_of(self.array, turned))

    @property
    def _pose_shape(self) -> tuple[int, ...]:
        return tuple(self.array.shape[axis] for axis in self.pose_axes)

    @cached_property
    def _order(self) -> tuple[int, ...]:
        shape = self.array.shape
        rest = [axis for axis in range(len(shape)) if axis not in self.pose_axes]
        time = max(reversed(rest), key=lambda axis: min(shape[axis], MOST_PEOPLE + 1))
        return (*(axis for axis in rest if axis != time), time, *self.pose_axes)


def find_batches(
    value: Any, lengths: Sequence[int], counts: set[int], identify: Callable[[Batch], Layout]
) -> tuple[list[Batch], Layout]:
    """`identify` gives the layout of features, or of positions with one of these `counts`."""
    batches: list[Batch] = []
    layout, errors, clips = None, list[FootslipError](), 0
    for place, array in _arrays(value, ()):
        if batches and _in_one_list(place, batches[-1].place):
            batch = Batch(place, array, (last := batches[-1]).pose_axes)
            if array.ndim != last.array.ndim or batch._pose_shape != last._pose_shape:
                raise FootslipError(f"its clips differ in shape: {last.array.shape}, {array.shape}")
        else:
            try:
                batch, found = _arranged(Batch(place, array, (), lengths[clips:]), counts, identify)
            except FootslipError as error:
                errors.append(error)
                continue
            if found != (layout := layout or found):
                raise FootslipError(f"it has both {layout.name} and {found.name}; save them apart")
        if (clips := clips + math.prod(batch.lead[:-1])) > MAX_CLIPS:
            raise FootslipError(f"it has more clips than the limit of {MAX_CLIPS:,}")
        batches.append(batch)
    if layout is None:
        errors.append(NoMotionError("it holds no array of joint positions or SMPL parameters"))
        raise min(errors, key=lambda error: isinstance(error, NoMotionError))
    return batches, layout


def with_arrays(value: Any, arrays: dict[Place, Array | None]) -> Any:
    """A copy of `value` with other arrays in these places. None leaves one out."""
    if () in arrays:
        return None if (new := arrays[()]) is None else _like(value, new)
    below: dict[Any, dict[Place, Array | None]] = {}
    for place, array in arrays.items():
        below.setdefault(place[0], {})[place[1:]] = array
    out = copy(value) if isinstance(value, dict) else dict(enumerate(value))
    for key, inner in below.items():
        if all(array is None for array in inner.values()):
            del out[key]
        else:
            out[key] = with_arrays(value[key], inner)
    if isinstance(value, np.ndarray):
        return np.fromiter(out.values(), object)
    return out if isinstance(value, dict) else type(value)(out.values())


def _like(old: Any, new: Array) -> Any:
    return new if isinstance(old, np.ndarray) else in_type_of(old, new)


def _in_one_list(a: Place, b: Place) -> bool:
    """Whether two places differ only in numbers."""
    pairs = zip(a, b, strict=False)
    return len(a) == len(b) and all(x == y or type(x) is type(y) is int for x, y in pairs)


def _arrays(value: Any, place: Place) -> Iterator[tuple[Place, Array]]:
    if len(place) > DEEPEST:
        return
    if isinstance(value, dict):
        for key in KEYS:
            found = list(_arrays(value.get(key), (*place, key)))
            if any(array.ndim > 1 for _, array in found):
                yield from found
                return
        for key, item in value.items():
            yield from _arrays(item, (*place, key))
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        if value.dtype.kind in "fiu" and value.itemsize > 1:
            yield place, value
    elif isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1):
        first = value[0] if len(value) else None
        is_clip = isinstance(first, np.ndarray) and first.ndim > 1 and first.shape[1:] != (3,)
        if not is_clip and (array := numbers(value)) is not None:
            yield place, array
        else:
            for index, item in enumerate(value):
                yield from _arrays(item, (*place, index))


def _arranged(
    given: Batch, counts: set[int], identify: Callable[[Batch], Layout]
) -> tuple[Batch, Layout]:
    """With the first reading of its axes under which it has a layout."""
    shape, errors = given.array.shape, []
    readings = [replace(given, pose_axes=axes) for axes in _pose_axes(shape)]
    known = [batch for batch in readings if batch.features or batch.joint_count in counts]
    # An array that is plainly of joints is to be refused for their number, if nothing else fits.
    plain = [
        each for each in readings[:1] if each.pose_axes[1:] and each.joint_count >= FEWEST_JOINTS
    ]
    for batch in dict.fromkeys(plain + known):
        if not given.array.size:
            raise FootslipError(f"the array is {shape}, and so has no frames")
        try:
            return batch, identify(batch)
        except FootslipError as error:
            errors.append(FootslipError(_NORMALISED) if _seems_normalised(batch) else error)
    if errors:
        raise errors[0]
    flat = any(batch.joint_count >= FEWEST_JOINTS for batch in readings) and len(shape) == 2
    remedy = "; if its rows are joint positions, give skeleton" if flat else ""
    raise NoMotionError(f"its array is {shape}, not (frames, joints, 3) or (frames, 263){remedy}")


def _pose_axes(shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Those that could hold a pose, the likeliest first."""
    axes = range(len(shape))[::-1] if len(shape) > 1 else range(0)
    features = [(a,) for a in axes if shape[a] in FEATURES]
    pairs = [(a, b) for b in axes for a in axes if a != b and shape[b] == 3 and len(shape) > 2]
    pairs.sort(key=lambda pair: pair[1] - pair[0] != 1)
    flat = [(a,) for a in axes if not shape[a] % 3 and len(shape) < 4]
    # 263 frames of joints are not features, nor are three clips of features joints.
    joints_first = bool(pairs) and pairs[0][1] - pairs[0][0] == 1
    return [*pairs, *features, *flat] if joints_first else [*features, *pairs, *flat]


def _seems_normalised(batch: Batch) -> bool:
    """Whether it is features whose contacts are further from 0 and 1 than a generator's are."""
    if not batch.features:
        return False
    contacts = batch.values[..., -4:]
    return bool(((contacts < -0.25) | (contacts > 1.25)).any())
