"""An animation's channels, and their values at any time."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ...files import Json
from ...motion import rotations as rot
from ...motion.rotations import Array
from ..motion_file import MAX_VALUE, check_size
from ..nodes import Transforms
from .accessors import read_accessor
from .document import Document, damaged, item

PATHS = {"translation": 3, "rotation": 4, "scale": 3}  # and their widths, as `Transforms` has them
LINEAR, STEP, CUBIC = "LINEAR", "STEP", "CUBICSPLINE"
STILL = 1e-5  # a value that varies by less than this share of its size does not move
_POINTER = re.compile(rf"/nodes/(\d+)/({'|'.join(PATHS)})")

Target = tuple[int, str]  # a node, and one of the paths


def targets_of(animation: Json) -> dict[Target, int]:
    """The number of each channel that moves a node, directly or by KHR_animation_pointer."""
    found = {}
    for number, channel in enumerate(animation["channels"]):
        target = channel["target"]
        if target["path"] in PATHS and "node" in target:
            found[target["node"], target["path"]] = number
            continue
        pointer = target.get("extensions", {}).get("KHR_animation_pointer", {}).get("pointer", "")
        if match := _POINTER.fullmatch(pointer):
            found[int(match[1]), match[2]] = number
    return found


def to_wxyz(xyzw: Array) -> Array:
    """Unit quaternions from glTF's. Players take one of all zeros for no rotation."""
    q = rot.unit(xyzw[..., [3, 0, 1, 2]])
    return np.where(q.any(axis=-1, keepdims=True), q, rot.IDENTITY)


def to_xyzw(wxyz: Array) -> Array:
    return wxyz[..., [1, 2, 3, 0]]


@dataclass(frozen=True, eq=False)
class Curves:
    """The channels of one path that share their key times and interpolation."""

    nodes: list[int]
    path: str
    interpolation: str
    times: Array  # (keys,)
    values: Array  # (keys, nodes, width). A cubic key has three rows: in-tangent, value, out

    def moving(self) -> Array:
        """(nodes,): whose value is not the same at all times."""
        cubic = self.interpolation == CUBIC
        values = self.values[1::3] if cubic else self.values
        values = rot.continuous(values) if self.path == "rotation" else values
        change = np.ptp(values, axis=0).max(axis=1)
        if cubic:
            change += np.abs([self.values[::3], self.values[2::3]]).max(axis=(0, 1, 3))
        return change > STILL * np.maximum(rot.norm(values[0]), 1)

    def at(self, times: Array) -> Array:
        """(times, nodes, width), with w first. The first and last keys hold beyond their times."""
        before = np.maximum(np.searchsorted(self.times, times, side="right") - 1, 0)
        after = np.minimum(before + 1, len(self.times) - 1)
        gap = self.times[after] - self.times[before]
        share = np.clip((times - self.times[before]) / np.where(gap > 0, gap, np.inf), 0, 1)
        turns = self.path == "rotation"
        if self.interpolation == CUBIC:
            found = self._hermite(before, after, share[:, None, None], gap[:, None, None])
            return to_wxyz(found) if turns else found
        values = to_wxyz(self.values) if turns else self.values
        if self.interpolation == STEP or not share.any() or (values == values[0]).all():
            return values[before]
        if turns:
            return rot.towards(values[before], values[after], share[:, None])
        return values[before] + (values[after] - values[before]) * share[:, None, None]

    def _hermite(self, before: Array, after: Array, t: Array, gap: Array) -> Array:
        arriving, values, leaving = (self.values[row::3] for row in range(3))
        bend = gap * t * (1 - t) * ((1 - t) * leaving[before] - t * arriving[after])
        return values[before] + t * t * (3 - 2 * t) * (values[after] - values[before]) + bend


def read_curves(document: Document, animation: Json, targets: Mapping[Target, int]) -> list[Curves]:
    """Of these of the animation's channels."""
    groups: dict[tuple[int, str, str], dict[int, int]] = {}
    for (node, path), number in targets.items():
        sampler = item(animation, "samplers", animation["channels"][number]["sampler"])
        key = sampler["input"], sampler.get("interpolation", LINEAR), path
        groups.setdefault(key, {})[node] = sampler["output"]
    counts = [item(document.json, "accessors", source)["count"] for source, _, _ in groups]
    check_size(max(counts, default=0), len({node for node, _ in targets}))
    inputs = {source: read_times(document, source) for source in {key[0] for key in groups}}
    found = []
    for (source, interpolation, path), outputs in groups.items():
        rows = len(inputs[source]) * {LINEAR: 1, STEP: 1, CUBIC: 3}[interpolation]
        values = np.empty((rows, len(outputs), PATHS[path]), np.float32)
        for column, output in enumerate(outputs.values()):
            if (own := read_accessor(document, output)).shape != (rows, PATHS[path]):
                raise damaged(f"a {path} channel does not have one value for each of its keys")
            values[:, column] = own
        found.append(Curves(list(outputs), path, interpolation, inputs[source], checked(values)))
    return found


def read_times(document: Document, accessor: int) -> Array:
    """(keys,) seconds."""
    times = checked(read_accessor(document, accessor))
    if times.shape[1] != 1 or (times[1:] < times[:-1]).any():
        raise damaged("the times of a channel's keys are not in order")
    if len(times) > 2 and times[0] == times[-1]:  # as where a download left zeros
        raise damaged("all of a channel's keys have the same time")
    return times[:, 0]


def checked(values: Array) -> Array:
    """In double precision."""
    if not np.isfinite(values).all() or np.abs(values).max() >= MAX_VALUE:
        raise damaged("it holds values that are not numbers, or are absurdly large")
    return values.astype(float)


def sampled(
    curves: Iterable[Curves], times: Array, rest: Transforms, columns: Mapping[int, int]
) -> Transforms:
    """`rest` on every frame, but for these curves. `columns` has each node's place in it."""
    found = rest.held(len(times))
    arrays = dict(zip(PATHS, vars(found).values(), strict=True))
    for each in curves:
        arrays[each.path][:, [columns[node] for node in each.nodes]] = each.at(times)
    return found
