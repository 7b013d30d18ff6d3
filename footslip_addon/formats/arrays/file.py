"""The entry to .npy, .npz and .pkl files."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...errors import FootslipError
from ...motion.clip import Clip, Pose
from ...notes import Note, define_notes
from ..motion_file import MotionFile
from ..settings import ImportSettings
from ..space import Space
from .joints import JointsMotion
from .smpl.file import SmplMotion
from .smpl.parameters import holds_smpl
from .storage import NPY, load_arrays, save_arrays

NEW_SPACE = Space("Y", 1.0)  # of a new file

define_notes(
    {
        "bare_array": (
            "An .npy file holds only the positions. Read it with source-fps as {fps:g}, and "
            "skeleton as the source if it asks for one, or write .npz, which keeps both."
        )
    }
)


def open_file(path: Path, settings: ImportSettings) -> MotionFile:
    stored = load_arrays(path)
    if holds_smpl(stored.value):
        return SmplMotion(stored, path, settings)
    return JointsMotion(stored, path, settings)


def create_file(clips: Mapping[str, Clip], path: Path) -> tuple[Note, ...]:
    """Of (frames, joints, 3) positions. Several clips get an axis in front, and padding."""
    first, lengths = next(iter(clips.values())), [len(clip) for clip in clips.values()]
    if any(clip.fps != first.fps for clip in clips.values()):
        raise FootslipError("an array has one frame rate, and the clips differ; choose with clip")
    joints = np.zeros((len(clips), max(lengths), len(first.skeleton), 3), np.float32)
    for row, clip in zip(joints, clips.values(), strict=True):
        row[: len(clip)] = NEW_SPACE.to_file(Pose(clip).positions())
    value = {
        "joints": joints if len(clips) > 1 else joints[0],
        "joint_names": np.array(first.skeleton.names),
        "parents": np.array(first.skeleton.parents),
        "fps": np.array(first.fps),
        "up": np.array(NEW_SPACE.up),
        "metres_per_unit": np.array(NEW_SPACE.metres_per_unit),
    }
    if path.suffix.lower() == NPY:
        save_arrays(value["joints"], path)
        return (Note("bare_array", fps=first.fps),)
    if len(clips) > 1:
        value |= {"lengths": np.array(lengths), "clip_names": np.array(list(clips))}
    save_arrays(value, path)
    return ()
