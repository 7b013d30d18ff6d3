"""New keys for some channels of an animation. Its other channels keep their accessors."""

from collections import Counter

import numpy as np

from ...files import Json
from ...motion.rotations import Array
from ...notes import Note, define_notes
from ..nodes import Tracks, Transforms
from .accessors import read_accessor
from .animation import CUBIC, LINEAR, PATHS, Target, checked, read_times, targets_of, to_xyzw
from .document import item
from .draft import Draft, without
from .skeletons import transform_of
from .timing import SAME_TIME

define_notes(
    {
        "other_channels_fitted": "Channels that move no joint, such as morph targets and props, "
        "are stretched to the clip's new length."
    }
)


class Keyer:
    """Writes into `animation`, which is a copy that belongs to the draft."""

    def __init__(self, draft: Draft, old: Json, times: Array, interpolation: str = LINEAR) -> None:
        """`times` are the (frames,) seconds of all new keys."""
        self.draft, self.times, self.interpolation = draft, times, interpolation
        self.channels, self.samplers = list(old["channels"]), list(old["samplers"])
        self.animation = old | {"channels": self.channels, "samplers": self.samplers}
        self.targets = targets_of(old)
        self._users = Counter(channel["sampler"] for channel in self.channels)
        self._old_inputs = {sampler["input"] for sampler in self.samplers}
        self._inputs: dict[int, list[int]] = {}  # accessors of the new times, by their length
        self._keyed: set[int] = set()  # samplers

    def key(self, target: Target, values: Array) -> None:
        """Give a channel (frames, width) values, with w first. A constant one gets two keys."""
        values = (to_xyzw(values) if target[1] == "rotation" else values).astype(np.float32)
        rows = [0, -1] if len(values) > 2 and (values == values[0]).all() else slice(None)
        if target not in self.targets:
            self._add_channel(target)
        channel = self.channels[self.targets[target]]
        if self._users[index := channel["sampler"]] != 1:
            self._users[index] -= 1
            index = len(self.samplers)
            self.channels[self.targets[target]] = channel | {"sampler": index}
            self.samplers.append({"input": -1, "output": -1})
        old = self.samplers[index]
        self.samplers[index] = old | {
            "input": self._input(self.times[rows], old["input"]),
            "output": self.draft.add(values[rows], old["output"]),
            "interpolation": self.interpolation,
        }
        self._keyed.add(index)

    def fit_others(self) -> tuple[Note, ...]:
        """Stretch the channels that were not keyed, since the longest sets a clip's length."""
        document, (start, end) = self.draft.document, self.times[[0, -1]]
        times = {index: read_times(document, index) for index in self._old_inputs}
        old_end, moves = max(each[-1] for each in times.values()), False
        if abs(old_end - end) < SAME_TIME or old_end < start + SAME_TIME:
            return ()
        stretch, inputs = max(end - start, 1 / 30) / (old_end - start), dict[int, int]()
        for index, sampler in enumerate(self.samplers):
            if index in self._keyed or not self._users[index]:
                continue
            if (old := sampler["input"]) not in inputs:
                new = np.where(
                    times[old] > start, start + (times[old] - start) * stretch, times[old]
                )
                inputs[old] = self.draft.add(new[:, None])
            self.samplers[index] = sampler = sampler | {"input": inputs[old]}
            values = checked(read_accessor(document, sampler["output"]))
            keys = values.reshape(len(times[old]), -1)
            moves |= bool(np.ptp(keys, axis=0).max() > 0)
            if sampler.get("interpolation") == CUBIC:  # its tangents are in units a second
                keys = keys.reshape(len(keys), 3, -1) / np.array([[stretch], [1], [stretch]])
                sampler["output"] = self.draft.add(keys.reshape(values.shape))
        return (Note("other_channels_fitted"),) if moves else ()

    def _add_channel(self, target: Target) -> None:
        (node, path), nodes = target, self.draft.json["nodes"]
        if "matrix" in nodes[node]:  # which a node that is animated may not have
            place, turn, scale = transform_of(nodes[node])
            parts = (part.tolist() for part in (place, to_xyzw(turn), scale))
            nodes[node] = without(nodes[node], "matrix") | dict(zip(PATHS, parts, strict=True))
        self.targets[target] = len(self.channels)
        self.channels.append({"sampler": -1, "target": {"node": node, "path": path}})

    def _input(self, times: Array, own: int) -> int:
        """An accessor of these times: the sampler's `own` or another of the clip's, if one fits."""
        if len(times) not in self._inputs:
            document, wanted = self.draft.document, times.astype(np.float32)[:, None]
            self._inputs[len(times)] = [
                index
                for index in sorted(self._old_inputs)
                if item(document.json, "accessors", index)["count"] == len(times)
                and np.array_equal(read_accessor(document, index), wanted)
            ] or [self.draft.add(wanted)]
        fitting = self._inputs[len(times)]
        return own if own in fitting else fitting[0]


def key_tracks(keyer: Keyer, tracks: Tracks, nodes: list[int], rest: Transforms) -> None:
    """`nodes` has the file's number for each node of the tracks and of the `rest` pose."""
    changed = (tracks.moved, tracks.turned, np.zeros(len(nodes), bool))
    arrays = (vars(each).values() for each in (tracks.transforms, rest))
    for path, chosen, values, unkeyed in zip(PATHS, changed, *arrays, strict=True):
        if tracks.retimed:
            chosen = np.array([(node, path) in keyer.targets for node in nodes])
            chosen |= (values != unkeyed).any(axis=(0, 2))
        for column in np.flatnonzero(chosen):
            keyer.key((nodes[column], path), values[:, column])
