"""A study's whole motions: read or generated, edited, and repeated."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...edit.catalogue import EDITS
from ...edit.result import EditInput
from ...edit.retime_warp import repeated
from ...errors import FootslipError, errors_in
from ...formats.capture import Capture
from ...formats.load import generated_capture, open_captures
from ...formats.motion_file import digest_of, read_bytes
from ...formats.settings import ImportSettings
from ...motion import rotations as rot
from ...motion.generate.hop import HopSettings, generate_hop
from ...motion.generate.walk import WalkSettings, generate_walk
from ...motion.loops import find_loop
from ...notes import Note
from ...slip.contacts.detect import Span
from ...slip.contacts.gait import Gait
from ...slip.contacts.legs import pelvis
from ...slip.inject import (
    is_single_loop,
)
from ...slip.measure import ground_speed
from ..spec.settings import (
    BODY_OPTIONS,
    GENERATORS,
    HOP,
    MotionSection,
    is_path,
)
from ..spec.shots import Edits, MotionSpec
from .given_contacts import with_contacts
from .same_body import on_standard_body

CONTEXT = 3.0  # seconds on each side of what is shown, so that no step there is cut off
REPEATED = 4.0  # seconds for which a single cycle plays, unless the study says


class CaptureCache:
    """Keeps the last `count` of each step's results."""

    def __init__(self, count: int) -> None:
        keep = lru_cache(maxsize=count)
        self._opened, self._read = keep(open_captures), keep(self._read_clip)
        self._loaded, self._edited = keep(self._load), keep(self._edit)
        self._repeated = keep(_repeated)

    def read(self, motion: MotionSection) -> Capture:
        """The clip as its file has it, on the floor that its feet show."""
        return self._read(Path(motion.file), ImportSettings.from_attributes(motion))

    def _read_clip(self, path: Path, settings: ImportSettings) -> Capture:
        """The clips of one file share the opening of that."""
        opened = self._opened(path, replace(settings, clip=""))
        return opened.single(own_floor=True, clip=settings.clip)

    def repeated(self, source: MotionSpec, seconds: float) -> Capture:
        """As `once`, but a single cycle plays on for `seconds`, if the study asks for that."""
        capture = self.once(source, seconds)
        if not source.motion.repeat:
            return capture
        with errors_in(source.motion.file):
            return self._repeated(capture, source.motion.start + (seconds or REPEATED) + CONTEXT)

    def once(self, source: MotionSpec, seconds: float) -> Capture:
        """With its edits. A generated motion lasts long enough to show `seconds` of it."""
        motion, generator = source.motion, source.generator
        if motion.file in GENERATORS:
            longest = generator.options()["seconds"].limits[1]  # type: ignore[index]
            if motion.start + seconds > longest:
                raise FootslipError(f"a generated motion lasts at most {longest:g} s")
            needed = motion.start + seconds + CONTEXT
            if source.edits and (generator.changed().get("seconds") or not seconds):
                needed = generator.seconds  # as given, since an edit may depend on the length
            elif retime := dict(source.edits).get("retime"):
                needed *= max(1.0, retime.speed)
            generator = replace(generator, seconds=min(needed, longest))
        whole = replace(motion, start=0.0, skip_standing=False, loop=False)
        plain = MotionSpec(whole, generator, walk_style=source.walk_style)
        return self._edited(plain, source.edits) if source.edits else self._loaded(plain)

    def _edit(self, source: MotionSpec, edits: Edits) -> Capture:
        """Frames are numbered as the file's are, until an edit changes their timing."""
        capture = self._loaded(source)
        gait, frames = capture.gait, capture.frame_numbers
        digest, notes, hands = capture.digest, capture.notes, capture.hand_spans
        for name, settings in edits:
            gaits, names = [gait], [source.motion.file]
            if file := getattr(settings, "file", ""):
                generator = HopSettings() if file == HOP else WalkSettings(style=source.walk_style)
                body = {name: getattr(source.motion, name) for name in BODY_OPTIONS}
                other = self._load(
                    MotionSpec(MotionSection(file=file, clip=settings.clip, **body), generator)
                )
                gaits, names = [gait, other.gait], [*names, file]
                digest, notes = f"{digest}+{other.digest}", notes + other.notes
            given = EditInput(gaits, names, frames, prefilter=bool(source.motion.prefilter))
            try:
                with errors_in(source.motion.file):
                    result = EDITS[name].run(given, settings)
            except FootslipError as error:
                raise FootslipError(f"in [{name}], {error.cause}", file=error.file) from error
            gait, notes = result.gait, notes + tuple(map(_without_folder, result.notes))
            if not result.same_timing:
                frames, hands = np.arange(len(gait.clip)), None
        edited = replace(capture, clip=gait.clip, digest=digest, first_frame=0, notes=notes)
        return replace(edited, spans=_spans_after(capture, gait), hand_spans=hands)

    def _load(self, source: MotionSpec) -> Capture:
        motion, generator = source.motion, source.generator
        if motion.file not in GENERATORS:
            return _as_stimulus(self.read(motion), motion)
        if isinstance(generator, HopSettings):
            return generated_capture(generate_hop(generator), motion.file)
        return generated_capture(generate_walk(generator), motion.file)


def _as_stimulus(capture: Capture, motion: MotionSection) -> Capture:
    """Its doubts lead its notes. Its digest covers a body model already, and gains any skeleton."""
    doubts = capture.doubts
    if motion.contacts:
        with errors_in(motion.file):
            capture = with_contacts(capture, motion.contacts)
    if motion.same_body:
        capture = on_standard_body(capture)
    if is_path("motion.skeleton", motion.skeleton):
        with errors_in(motion.skeleton):
            digest = digest_of(capture.digest, read_bytes(Path(motion.skeleton)))
        capture = replace(capture, digest=digest)
    return replace(capture, notes=tuple(map(_without_folder, doubts + capture.notes)))


def _repeated(capture: Capture, seconds: float) -> Capture:
    """A single cycle, played on for at least this long. Any other capture is returned itself."""
    rest, clip = capture.clip[: capture.first_frame], capture.clip[capture.first_frame :]
    # Finding the contacts of a whole long capture would cost more than all else in a plan.
    if not (find_loop(clip, pelvis(clip.skeleton, capture.legs)) and is_single_loop(capture.gait)):
        return capture
    found = ground_speed.measure(capture.gait)
    if not (loop := found.gait.loop):
        return capture
    notes = capture.notes
    if found.ground_speed:  # and so it climbs nowhere, however its seam is out
        loop = replace(loop, shift=rot.horizontal(loop.shift))
        notes += (Note("given_travel", speed=found.ground_speed),)
    laps = repeated(replace(found.gait, loop=loop), int(seconds * clip.fps / loop.period) + 1)
    whole = capture.clip[np.append(np.arange(len(rest)), np.zeros(len(laps.clip), int))]
    spans = _spans_after(capture, laps)
    clip = whole.ending_with(laps.clip)
    return replace(capture, clip=clip, notes=notes, spans=spans, hand_spans=None)


def _spans_after(capture: Capture, edited: Gait) -> list[Span] | None:
    """If the user set the capture's contacts, the stances that an edit has made of them."""
    return None if capture.spans is None else [(s.foot, s.start, s.off) for s in edited.stances]


def _without_folder(note: Note) -> Note:
    """Notes go in the manifest, which gets published, so they name no folder."""
    paths = {k: v for k, v in note.figures.items() if k == "clip" or isinstance(v, Path)}
    return Note(note.code, **note.figures | {key: Path(path).name for key, path in paths.items()})
