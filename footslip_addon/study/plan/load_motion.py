"""A role's motion as it is before any slip is injected: read or generated, and then edited."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...edit.catalogue import EDITS
from ...edit.result import EditInput
from ...errors import FootslipError, errors_in
from ...formats.capture import Capture
from ...formats.load import generated_capture, load_capture
from ...motion.generate.hop import HopSettings, generate_hop
from ...motion.generate.walk import WalkSettings, generate_walk
from ...notes import Note
from ..spec.settings import GENERATORS, HOP, MotionSection

Generator = WalkSettings | HopSettings


@dataclass(frozen=True)
class MotionSpec:
    motion: MotionSection
    generator: Generator
    edits: tuple[tuple[str, Any], ...] = ()  # names in `EDITS`, with their settings


def load_motion(spec: MotionSpec) -> Capture:
    if (file := spec.motion.file) not in GENERATORS:
        return load_capture(Path(file), spec.motion)
    made = spec.generator
    clip = generate_hop(made) if isinstance(made, HopSettings) else generate_walk(made)
    return generated_capture(clip, file)


def edited(capture: Capture, spec: MotionSpec) -> Capture:
    """Frames are numbered as the file's are, until an edit changes their timing."""
    gait, frames = capture.gait, capture.frame_numbers
    digest, notes = capture.digest, capture.notes
    for name, settings in spec.edits:
        gaits, names = [gait], [spec.motion.file]
        if file := getattr(settings, "file", ""):
            made = HopSettings() if file == HOP else WalkSettings()
            other = load_motion(MotionSpec(MotionSection(file=file), made))
            gaits, names = [gait, other.gait], [*names, file]
            digest, notes = f"{digest}+{other.digest}", notes + other.notes
        try:
            with errors_in(spec.motion.file):
                result = EDITS[name].run(EditInput(gaits, names, frames), settings)
        except FootslipError as error:
            raise FootslipError(f"in [{name}], {error.cause}", file=error.file) from error
        gait, notes = result.gait, notes + tuple(map(_without_folder, result.notes))
        frames = frames if result.same_timing else np.arange(len(gait.clip))
    return replace(capture, clip=gait.clip, digest=digest, first_frame=0, notes=notes)


def _without_folder(note: Note) -> Note:
    """Notes go in the manifest, which gets published."""
    if "clip" not in note.figures:
        return note
    return Note(note.code, **note.figures | {"clip": Path(note.figures["clip"]).name})
