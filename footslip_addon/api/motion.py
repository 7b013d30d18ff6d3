"""Motion in and out: from files and arrays, and back in the caller's own terms."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import FootslipError
from ..files import check_output
from ..formats.arrays.joints import open_joints
from ..formats.capture import Capture
from ..formats.clip_names import named_apart
from ..formats.interpret import PLAUSIBLE_LEGS
from ..formats.load import Captures, load_capture, open_captures
from ..formats.save import save_changes
from ..formats.settings import ImportSettings
from ..motion.clip import Pose
from ..slip.contacts.legs import leg_length
from .keywords import Value, settings_from

# What a note on a file would only mention, and the keyword that settles it for an array.
_UNSETTLED = {
    "unit_unknown": "units",
    "unit_doubtful": "units",
    "up_doubtful": "up",
    "up_contradicted": "up",
}


class Motion:
    """One clip of one skeleton. It never changes. `load` and `from_joints` make one."""

    def __init__(self, capture: Capture, settings: ImportSettings) -> None:
        self._capture, self._settings = capture, settings

    def __len__(self) -> int:
        """The number of frames."""
        return len(self._capture.clip)

    def __repr__(self) -> str:
        return f"<Motion {self._capture.label}: {self._capture.summary()}>"

    @property
    def name(self) -> str:
        """The clip's name in its file, or nothing."""
        own = self._capture
        return own.name if own.new else own.file.clip_names[own.index] or own.name

    @property
    def fps(self) -> float:
        return self._capture.clip.fps

    @property
    def up(self) -> str:
        """The axis that points up in `joints()`, such as "Y"."""
        return self._capture.space.up

    @property
    def metres_per_unit(self) -> float:
        """Of `joints()`."""
        return self._capture.space.metres_per_unit

    @property
    def notes(self) -> list[str]:
        """What was assumed or mended in reading it."""
        return list(map(str, self._capture.notes))

    @property
    def joint_names(self) -> list[str]:
        names = self._capture.changed_to(self._capture.clip[:1]).clip.skeleton.names
        return [names[joint] for joint in self._capture.file.joint_order or range(len(names))]

    def joints(self) -> NDArray[np.float64]:
        """(frames, joints, 3) positions, in the joint order, axes and units that it came in."""
        raw = self._capture.changed_to(self._capture.clip).raw()
        return Pose(raw).positions(self._capture.file.joint_order or None)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> list[str]:
        """Write it, in the format that the suffix names. See `save_all`."""
        return save_all([self], path, force=force)


def checked_motion(motion: object) -> Motion:
    if not isinstance(motion, Motion):
        given = type(motion).__name__
        raise FootslipError(f"a Motion is needed, from load or from_joints, and this is a {given}")
    return motion


def load(path: str | PathLike[str], clip: str | int | None = None, **options: Value) -> Motion:
    """Read a file's only clip, or the one with this name or number.

    `options` are the command's for reading a file, such as `units`, `up` and `source_fps`.
    """
    settings = settings_from(ImportSettings, {"clip": clip, **options})
    return Motion(load_capture(Path(path), settings), settings)


def load_all(path: str | PathLike[str], **options: Value) -> list[Motion]:
    """Read every clip of a file, in its order. `options` are as for `load`."""
    settings = settings_from(ImportSettings, options)
    captures = open_captures(Path(path), settings)
    return [Motion(captures.capture(index), settings) for index in captures.chosen]


def from_joints(
    array: ArrayLike,
    fps: float,
    *,
    parents: Sequence[int] | None = None,
    names: Sequence[str] | None = None,
    **options: Value,
) -> Motion:
    """Motion from (frames, joints, 3) positions. The layout, up axis and unit are worked out.

    For a layout that is not known, give each joint's parent, with -1 for the root, or name a
    `skeleton`. `options` are as for `load`. What cannot be worked out for sure is an error.
    """
    if not fps:
        raise FootslipError("fps must be the array's frames per second")
    settings = settings_from(ImportSettings, {"first_frame": 0, "source_fps": fps, **options})
    captures = Captures(open_joints(array, settings, parents, names), settings)
    if len(captures.chosen) > 1:
        raise FootslipError(f"the array is a batch of {len(captures.chosen)} clips; give one")
    capture = captures.single()
    for note in capture.notes:
        if keyword := _UNSETTLED.get(note.code):
            raise FootslipError(f"{str(note).rstrip('.').partition('; see')[0]}; check {keyword}")
    if not PLAUSIBLE_LEGS[0] < (leg := leg_length(capture.legs)) < PLAUSIBLE_LEGS[1]:
        raise FootslipError(f"in these units the legs are {leg:.3g} m long; check units")
    return Motion(capture, settings)


def save_all(
    motions: Iterable[Motion], path: str | PathLike[str], *, force: bool = False
) -> list[str]:
    """Write clips that came from one `load_all` as one file, and return any notes on it.

    Those that were retargeted onto one character count as its own, and are added to its clips.

    A file of the source's own kind keeps all else that the source has, its other clips included.
    Replacing a file needs `force`, and the source is never replaced.
    """
    captures = [motion._capture for motion in motions]
    if len({id(capture.file) for capture in captures}) != 1:
        raise FootslipError(
            "the motions must come from one call of load_all, or be retargeted onto one character"
        )
    if len(indices := [c.index for c in captures if not c.new]) > len(set(indices)):
        raise FootslipError("two of the motions are the same clip of their file")
    file, sources = captures[0].file, [Path(c.new.source) for c in captures if c.new]
    check_output(Path(path), force, [file.path, *sources], "force=True")
    changes = named_apart(file, [capture.changed_to(capture.clip) for capture in captures])
    return list(map(str, save_changes(file, changes, Path(path))))
