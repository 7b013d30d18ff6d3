"""A weight that is one number, or that changes over time through keys."""

from dataclasses import dataclass

import numpy as np

from ..errors import FootslipError
from ..motion.resampling import monotone
from ..motion.rotations import Array
from ..notes import Note
from . import notation
from .result import EditInput

LATE = 0.05  # seconds after a result's end, from which a key gets a note


@dataclass(frozen=True, eq=False)
class Weights:
    keys: Array  # (keys, seconds of the result and weight), in order of time

    @classmethod
    def of(cls, inputs: EditInput, weight: float, text: str) -> "Weights":
        """Any keys in the text take the place of the one weight."""
        fps, keys = inputs.gait.clip.fps, []
        for moment, value in notation.weight_keys(text):
            if (time := moment.seconds(inputs.frames, fps)) < -0.5 / fps:
                start = f"0 s, or {inputs.frames[0]:g}f"
                raise FootslipError(f"the key at {moment} is before the motion starts, at {start}")
            keys.append((max(time, 0.0), value))
        found = np.array(sorted(keys) or [(0.0, weight)])
        for time in found[1:, 0][np.diff(found[:, 0]) < 1e-9]:
            raise FootslipError(f"keys has two weights for {time:g} s")
        return cls(found)

    @property
    def changes(self) -> bool:
        return bool(np.ptp(self.keys[:, 1]))

    @property
    def first(self) -> float:
        return float(self.keys[0, 1])

    @property
    def final(self) -> float:
        return float(self.keys[-1, 1])

    @property
    def rises(self) -> float:
        """The time up to which it is zero."""
        return float(self.keys[:, 0][self.keys[:, 1].astype(bool).cumsum() == 0].max(initial=0))

    @property
    def last(self) -> float:
        """The time of the last key, or zero if it never changes."""
        return float(self.keys[-1, 0]) if self.changes else 0.0

    def complement(self) -> "Weights":
        return Weights(self.keys * [1, -1] + [0, 1])

    def at(self, times: Array) -> Array:
        """It is held before the first key and after the last, and eases away from both."""
        held = self.keys[[0, -1]] + [[-1, 0], [1, 0]]
        return monotone(np.vstack([held[0], self.keys, held[1]]), times)

    def notes(self, seconds: float) -> tuple[Note, ...]:
        """For a result that lasts this long."""
        late = self.last > seconds + LATE
        return (Note("key_after_end", seconds=seconds, key=self.last),) if late else ()
