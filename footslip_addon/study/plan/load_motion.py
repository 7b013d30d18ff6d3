"""A role's motion as it is before any slip is injected: read or generated, and then edited."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...edit.catalogue import EDITS
from ...edit.result import EditInput
from ...errors import FootslipError, errors_in
from ...formats.bvh.convert import new_bvh
from ...formats.capture import Capture, ImportSettings, interpret, load_capture
from ...motion.generate.hop import HopSettings, generate_hop
from ...motion.generate.walk import WalkSettings, generate_walk
from ..spec.settings import GENERATORS, HOP, MotionSection

Generator = WalkSettings | HopSettings


@dataclass(frozen=True)
class MotionSpec:
    motion: MotionSection
    generator: Generator
    edits: tuple[tuple[str, Any], ...] = ()  # names in `EDITS`, with their settings


@dataclass(frozen=True, eq=False)
class Opened:
    capture: Capture
    digest: str  # of what its files mean, so that their line ends and spacing do not count


def open_source(source: MotionSpec) -> Opened:
    if (file := source.motion.file) in GENERATORS:
        made = source.generator
        clip = generate_hop(made) if isinstance(made, HopSettings) else generate_walk(made)
        return Opened(interpret(new_bvh(clip), ImportSettings(up="Y", first_frame=0)), file)
    capture = load_capture(Path(file), source.motion)
    header = repr((capture.file.joints, capture.file.frame_time)).encode()
    values = np.asarray(capture.file.values, "<f8").tobytes()
    return Opened(capture, hashlib.sha256(header + values).hexdigest())


def edited(opened: Opened, source: MotionSpec) -> Opened:
    """Frames are numbered as the file's rows are, until an edit changes their timing."""
    capture, digests = opened.capture, [opened.digest]
    gait, notes = capture.gait, capture.notes
    frames = np.arange(capture.first_frame, len(capture.clip))
    for name, settings in source.edits:
        gaits, names = [gait], [source.motion.file]
        if file := getattr(settings, "file", ""):
            made = HopSettings() if file == HOP else WalkSettings()
            other = open_source(MotionSpec(MotionSection(file=file), made))
            gaits, names = [gait, other.capture.gait], [*names, file]
            digests, notes = [*digests, other.digest], notes + other.capture.notes
        try:
            with errors_in(source.motion.file):
                result = EDITS[name].run(EditInput(gaits, names, frames), settings)
        except FootslipError as error:
            raise FootslipError(f"in [{name}], {error.cause}", file=error.file) from error
        gait = result.gait
        notes += tuple(note.replace(file, Path(file).name) for note in result.notes)
        frames = frames if result.in_time else np.arange(len(gait.clip))
    file = capture.form_for(gait.clip)
    capture = replace(capture, file=file, clip=gait.clip, first_frame=0, notes=notes)
    return Opened(capture, "+".join(digests))
