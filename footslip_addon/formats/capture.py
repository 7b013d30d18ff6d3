"""A motion from a file of any format: its clip, a digest, and a way to write it back."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from ..motion.clip import Clip
from ..motion.rotations import Array
from ..notes import Note
from ..slip.contacts.gait import Gait, detect_gait
from ..slip.contacts.legs import Legs
from ..words import counted
from .settings import UNITS
from .space import Space


class Writer(Protocol):
    def write(self, clip: Clip, space: Space, path: Path, reposed: bool) -> tuple[Note, ...]:
        """In the form of the file that was read. Returns notes on where that had to change."""


@dataclass(frozen=True, eq=False)
class RawMotion:
    """What a format's reader gives."""

    clip: Clip  # still in the file's own units and axes
    digest: str  # of what the file means, so that its line ends and spacing do not count
    writer: Writer
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True, eq=False)
class Capture:
    clip: Clip  # every frame, the rest pose included
    digest: str
    writer: Writer
    space: Space  # of the file
    first_frame: int  # after the rest pose
    legs: Legs
    notes: tuple[Note, ...]

    @cached_property
    def gait(self) -> Gait:
        """Of the frames from `first_frame` on."""
        return detect_gait(self.clip[self.first_frame :], self.legs)

    @property
    def frame_numbers(self) -> Array:
        """Of the gait's frames, as the file counts them."""
        return np.arange(self.first_frame, len(self.clip))

    def summary(self) -> str:
        scale = self.space.metres_per_unit
        unit = next((f" ({name})" for name, metres in UNITS.items() if metres == scale), "")
        rest = counted(self.first_frame, "rest-pose frame")
        return (
            f"{counted(len(self.clip), 'frame')} at {self.clip.fps:.5g} fps, {rest}, "
            f"{self.space.up} up, "
            f"{scale:.4g} m per unit{unit}, floor at {self.space.floor:.3g} m"
        )

    def save(self, motion: Clip, path: Path) -> tuple[Note, ...]:
        """Write an edit of the gait's clip, after the file's rest pose."""
        return self.save_whole(self.clip.ending_with(motion), path)

    def save_whole(self, clip: Clip, path: Path) -> tuple[Note, ...]:
        """Write every frame. The clip may have another length, rate or rest pose."""
        return self.writer.write(clip, self.space, path, clip.skeleton is not self.clip.skeleton)
