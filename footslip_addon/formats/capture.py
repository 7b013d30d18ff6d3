"""A motion from a file of any format: its clip, a digest, and a way to write it back."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..motion.clip import Clip
from ..motion.hierarchy import Reattached
from ..motion.rotations import Array
from ..notes import Note
from ..slip.contacts.detect import Span
from ..slip.contacts.gait import Gait, detect_gait
from ..slip.contacts.legs import Legs
from ..slip.contacts.soles import is_airborne, rest_sole, seeming_floor
from ..slip.measure.doubts import Doubt
from ..words import counted
from .motion_file import Change, MotionFile, NewClip
from .save import save_changes
from .settings import UNITS
from .space import Space

if TYPE_CHECKING:  # reading a file need not import the cleanup
    from ..slip.clean.carry import Carry


def clip_label(path: Path, name: str) -> str:
    """How messages speak of a clip. It has a name only in a file of several."""
    return f"{path}, {name}" if name else str(path)


@dataclass(frozen=True, eq=False)
class Capture:
    clip: Clip  # every frame, the rest pose included
    digest: str
    file: MotionFile
    space: Space  # of the file
    first_frame: int  # after the rest pose
    legs: Legs
    notes: tuple[Note, ...]
    doubts: tuple[Note, ...] = ()  # reasons why no figure measured on it can be trusted
    feet: Reattached | None = None  # where they hang from the root in the file
    index: int = 0  # among the file's clips
    new: NewClip | None = None  # if it is not that clip, but another on the same skeleton
    carry: "Carry | None" = None  # if `clip` is the file's own, cleaned
    spans: list[Span] | None = None  # the gait's stances, where the user has set them
    hand_spans: list[Span] | None = None  # the same, for its hands

    @property
    def name(self) -> str:
        return self.new.name if self.new else self.file.label_of(self.index)

    @cached_property
    def _detected(self) -> Gait:
        gait = detect_gait(self.clip[self.first_frame :], self.legs, self.spans)
        return gait.with_hand_spans(self.hand_spans)

    def reuse(self, gait: Gait) -> None:
        """Take a gait that was already found in these same frames."""
        vars(self)["_detected"] = gait

    @cached_property
    def gait(self) -> Gait:
        """Of the frames from `first_frame` on."""
        gait = self._detected
        if self.file.modelled and is_airborne(gait, -self.space.floor, rest_sole(gait)):
            return detect_gait(gait.clip, self.legs, spans=[])
        return gait

    @cached_property
    def seeming_floor(self) -> float | None:
        """Where the motion alone puts the floor, if a character's rest pose shows it is at zero."""
        return seeming_floor(self.gait, 0.0, rest_sole(self.gait)) if self.file.modelled else None

    @property
    def frame_numbers(self) -> Array:
        """Of the gait's frames, as the file counts them."""
        return np.arange(self.first_frame, len(self.clip))

    @property
    def label(self) -> str:
        return clip_label(self.file.path, self.name)

    def source_json(self) -> dict[str, str]:
        return {"file": str(self.file.path)} | ({"clip": self.name} if self.name else {})

    def file_doubts(self) -> list[Doubt]:
        return [Doubt(note, [(self.first_frame, len(self.clip) - 1)]) for note in self.doubts]

    def length_text(self) -> str:
        return f"{counted(len(self.clip), 'frame')} at {self.clip.fps:.5g} fps"

    def leg_lines(self) -> list[str]:
        return [f"{leg.name} leg: {leg.listed(self.clip.skeleton)}" for leg in self.gait.legs]

    def summary(self) -> str:
        scale = self.space.metres_per_unit
        unit = next((f" ({name})" for name, metres in UNITS.items() if metres == scale), "")
        rest = counted(self.first_frame, "rest-pose frame")
        return (
            f"{self.length_text()}, {rest}, {self.space.up} up, "
            f"{scale:.4g} m per unit{unit}, floor at {self.space.floor:.3g} m"
        )

    def changed_to(self, clip: Clip) -> Change:
        """`clip` has every frame, and may have another length, rate or rest pose."""
        reposed = clip.skeleton is not self.clip.skeleton
        own = self.feet.undo(clip) if self.feet else clip
        carry = self.carry if clip is self.clip and not self.new else None
        return Change(self.index, own, self.space, reposed, self.new, carry)

    def save(self, motion: Clip, path: Path) -> tuple[Note, ...]:
        """Write an edit of the gait's clip, after the file's rest pose."""
        return save_changes(self.file, [self.changed_to(self.clip.ending_with(motion))], path)
