"""What each format provides: an opened file, whose clips can be read and written back."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from ..errors import FootslipError
from ..motion.clip import Clip
from ..motion.skin import Skin
from ..notes import Note
from ..slip.contacts.legs import LegSettings
from .space import Space

if TYPE_CHECKING:  # reading a file need not import the cleanup
    from ..slip.clean.carry import Carry

# The limits of every format. A reader checks them before it allocates anything that large.
MAX_BYTES = 1_000_000_000
MAX_JOINTS = 2_000
MAX_DEPTH = 200  # joints, each the child of the last
MAX_JOINT_FRAMES = 40_000_000  # in one clip
MAX_VALUE = 1e9

LEAST_SMOOTH_FPS = 23.9


class NoMotionError(FootslipError):
    """A sound file that holds something else, such as a prop. A folder's search passes over it."""


@dataclass(frozen=True, eq=False)
class RawMotion:
    """One clip, as a format's reader gives it."""

    clip: Clip  # still in the file's own units and axes, with NaN wherever the file has no value
    digest: str  # of its contents. Rendered sets are keyed by it
    notes: tuple[Note, ...] = ()
    doubts: tuple[Note, ...] = ()  # reasons why no figure measured on it can be trusted


@dataclass(frozen=True)
class NewClip:
    """What a file needs to know of a clip that it does not have yet."""

    name: str
    roles: dict[str, str] = field(default_factory=dict)  # joint names, for a control rig
    source: str = ""  # the path of the motion's own file, which is never to be replaced


@dataclass(frozen=True, eq=False)
class Change:
    """New motion for one of a file's clips, or a clip to add. It may have any length or rate."""

    index: int
    clip: Clip  # every frame, in metres with Z up and the floor at zero
    space: Space  # of the file
    reposed: bool = False  # whether its skeleton has another rest pose than the one that was read
    # A scene gains such a clip. Any other format puts it in place of the one at `index`.
    new: NewClip | None = None
    carry: "Carry | None" = None  # if the change is a cleanup, its part that moves the whole body

    def raw(self) -> Clip:
        """The clip in the file's own units and axes."""
        return self.space.clip_to_file(self.clip)


class MotionFile:
    """An opened file. All its clips have the same joints, depth first as Blender lists bones."""

    path: Path
    clip_names: Sequence[str] = ("",)  # at least one; empty where the format has no names
    notes: tuple[Note, ...] = ()  # about the whole file
    # What the file or its format says. Each is believed unless the motion shows it to be wrong.
    up: str | None = None
    metres_per_unit: float | None = None
    assumed_fps = 0.0  # the rate that its layout usually has, if it is read at that for want of one
    legs = LegSettings()
    humanoid: Mapping[str, str] = MappingProxyType({})  # joint names by role, as in a bone map
    modelled = False  # whether the rest pose is a character's, which stands on the floor at zero
    # The clips' number for each of the file's joints, if it differs.
    joint_order: Sequence[int] = ()
    stretches = True  # whether it can store a bone that changes its length
    stores_rest_pose = False  # whether `write` can take a `reposed` change

    def label_of(self, index: int) -> str:
        """A clip's name or number. It is empty in a file of one clip, which needs none."""
        return (self.clip_names[index] or str(index)) if len(self.clip_names) > 1 else ""

    def text_of(self, index: int) -> str:
        """The prompt that a clip was generated from, if the file has it."""
        return ""

    def names_in_use(self) -> Collection[str]:
        """Those that a clip cannot be given when it is added."""
        return ()

    def read(self, index: int) -> RawMotion:
        raise NotImplementedError

    def skin(self, joints: set[int]) -> Skin | None:
        """At least the vertices that these joints move, in the file's own units and axes."""
        return None

    def writes(self, suffix: str) -> bool:
        """Whether `write` can make a file with this lower-case suffix."""
        return suffix == self.path.suffix.lower()

    def write(self, changes: Sequence[Change], path: Path, only: bool = False) -> tuple[Note, ...]:
        """Write a copy with these changes, whole or not at all. With `only`, no other clip is kept.

        All else comes back as it was. Returns notes on where the file's form had to change.
        """
        raise NotImplementedError

    def exported(self, clip: Clip) -> Clip:
        """One of its clips, in metres, as a new file of another format should have it."""
        return clip


def timeline_rate(rates: Collection[float]) -> float:
    """For a file that has one rate, and gains clips of these: the lowest that plays smoothly."""
    return min((rate for rate in rates if rate >= LEAST_SMOOTH_FPS), default=max(rates))


def check_size(frames: int, joints: int) -> None:
    if joints > MAX_JOINTS:
        raise FootslipError(f"there are {joints:,} joints, and the limit is {MAX_JOINTS:,}")
    if frames * joints > MAX_JOINT_FRAMES:
        raise FootslipError(
            f"{frames:,} frames of {joints:,} joints are past the limit of "
            f"{MAX_JOINT_FRAMES:,} joint-frames; split the clip"
        )


def read_bytes(path: Path) -> bytes:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise FootslipError(f"the file is larger than the limit of {MAX_BYTES // 10**9} GB")
    with path.open("rb") as stream:
        data = stream.read(size)
    if not data:
        raise FootslipError("the file is empty")
    if data.startswith(b"version https://git-lfs"):
        raise FootslipError("this is a Git LFS pointer; fetch the file with git lfs pull")
    return data


def digest_of(*parts: object) -> str:
    """Of bytes, and of the text of anything else, such as a file's digest and a clip's number."""
    whole = hashlib.sha256()
    for part in parts:
        whole.update(part if isinstance(part, bytes) else f"{part}\n".encode())
    return whole.hexdigest()
