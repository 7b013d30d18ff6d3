"""A character's motion: cut to the part shown, given its slip, and placed.

On the stage the floor is level at zero, and the baseline path (with no slip injected or cleaned)
runs along X with its middle at the origin. Every level of slip begins in the same pose.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...edit.prefilter import filtered_for
from ...errors import FootslipError, errors_in
from ...formats.capture import Capture
from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...motion.transforms import transform_clip
from ...notes import Note
from ...slip.clean.cleanup import clean
from ...slip.clean.settings import CleanInputs
from ...slip.contacts.cycles import SEARCHED, Cycle, close_loop, find_cycle, points_of_gait
from ...slip.contacts.gait import WALKING, Gait, detect_gait
from ...slip.contacts.ground import Ground, find_ground
from ...slip.contacts.legs import Legs, leg_length, pelvis
from ...slip.contacts.stances import RAISED
from ...slip.inject import (
    ARTIFACTS,
    Amount,
    InjectResult,
    InjectSettings,
    add_artifact,
    inject,
    pop_place,
)
from ...slip.measure.steps import measure_steps
from ...stimuli.character.body import BodySource
from ...stimuli.character.own_character import OwnCharacter
from ...stimuli.cloth.garments import with_arms_clear
from ...stimuli.crowd.placement import CrowdLayout, single_figure
from ...stimuli.framing import POSES_PER_SECOND, SMOOTHING, Subject, path_axes, subject_of
from ...stimuli.soccer.load import load_tracks
from ...stimuli.soccer.tracks import Tracks
from ..spec.settings import (
    GENERATORS,
    NONE,
    MatchSection,
    PlaceSection,
)
from ..spec.shots import CharacterSpec, MotionSpec
from .captures import CONTEXT, REPEATED, CaptureCache
from .named_files import NamedFiles
from .same_body import is_standard, standard_body

UNDER_WAY = 0.75  # of the top speed
GENERATED_SEARCH = 4.0  # seconds of a generated motion in which its loop is looked for


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The part of a capture that is shown, with up to `CONTEXT` seconds on each side."""

    capture: Capture
    gait: Gait
    first_row: int  # of the file
    shown: slice  # of the gait's rows
    character: OwnCharacter | None = None  # that it was retargeted onto

    @cached_property
    def ground(self) -> Ground:
        return find_ground(self.gait, floor=0.0)

    @property
    def body(self) -> BodySource:
        """What a mannequin is fitted to."""
        return standard_body() if is_standard(self.capture) else (self.gait, self.ground)

    def has_steps(self) -> bool:
        first, last = self.shown.start, self.shown.stop
        return any(s.step_length and s.start < last and s.stop > first for s in self.gait.stances)

    @property
    def lead(self) -> float:
        """The seconds before the first frame shown."""
        return float(self.shown.start / self.gait.clip.fps)


@dataclass(frozen=True, eq=False)
class PlacedMotion:
    """A motion as the clip shows it, on the stage."""

    excerpt: Excerpt
    gait: Gait  # with its slip injected or cleaned, and its contacts found afresh
    notes: tuple[str, ...]
    pop: dict[str, Any] | None  # when, in which leg, and how large
    place: PlaceSection
    cycle: Cycle | None  # what it repeats, if it loops

    def loop_layout(self, seconds: float) -> CrowdLayout:
        """Where its loop is played: along the stage, and at its place in mid-clip."""
        assert self.cycle
        x, y, _ = velocity = self.cycle.velocity
        heading = np.radians(90 + self.place.heading) - np.arctan2(x, 0.0 - y)
        travel = rot.rotate(rot.about_axis(rot.UP, heading), velocity) * seconds
        middle = np.array([self.place.ahead, self.place.left, 0])
        return single_figure(middle - travel / 2, heading, velocity)

    def subject(self, times: Array) -> Subject:
        """What the camera must show at `times`: (frames,) seconds from the clip's start."""
        floor = replace(self.excerpt.ground, origin=np.zeros(3), normal=rot.UP)
        own, cycle = self.excerpt.character, self.cycle
        whole = subject_of(own.outlined(self.gait) if own else self.gait, floor)
        if not cycle:
            return whole.resampled(self.excerpt.lead, times)
        poses = close_loop(cycle.in_place(whole.resampled(0, cycle.times(POSES_PER_SECOND)).points))
        figure = self.loop_layout(times[-1])
        poses = poses[(times / cycle.period * len(poses)).astype(int) % len(poses)]
        hips = figure.origin + times[:, None] * figure.velocity
        points = hips[:, None] + rot.rotate(rot.about_axis(rot.UP, figure.heading), poses)
        heading = np.full(len(times), np.radians(self.place.heading))
        return Subject(times, points, hips, heading, whole.size)


class MotionCache:
    """Keeps the last few motions that were loaded, so make a new one to see a file's changes."""

    def __init__(self, motions: int = 4) -> None:
        self.files, keep = NamedFiles(), lru_cache(maxsize=motions)
        self.captures, self._excerpt = CaptureCache(motions), keep(self._cut)
        self._cleaned = keep(lambda excerpt: inject(excerpt.gait, InjectSettings(clean_first=True)))
        self._character = cache(lambda file: OwnCharacter(Path(file)))
        self._tracks = lru_cache(maxsize=2)(lambda match: load_tracks(match.file, match))
        # Levels that differ only in a later artifact share the earlier ones, and their measures.
        self.steps_of = lru_cache(maxsize=8)(measure_steps)
        self._added = lru_cache(maxsize=len(ARTIFACTS))(self._add)

    def digest_and_length(self, spec: CharacterSpec, seconds: float) -> tuple[str, float]:
        """A digest of the motion and any character's file, and how long the motion lasts."""
        digest, lasts = self._digest_and_length(spec, seconds)
        if not spec.character.file:
            return digest, lasts
        own = self._character(spec.character.file)
        self.inject(spec.baseline(), min(lasts, seconds or lasts))  # which fails if it cannot fit
        return own.digest_with(digest), lasts

    def _digest_and_length(self, spec: CharacterSpec, seconds: float) -> tuple[str, float]:
        """A generated motion is as long as asked."""
        if spec.motion.file in GENERATORS and not spec.edits:
            return spec.motion.file, seconds or spec.source.generator.seconds
        capture = self.captures.repeated(spec.source, seconds)
        last = (len(capture.clip) - capture.first_frame - 1) / capture.clip.fps
        if last <= spec.motion.start:
            cause = f"start is {spec.motion.start:g} s, and the motion ends at {last:.2f} s"
            raise FootslipError(cause, file=spec.motion.file)
        if spec.motion.loop:
            self.place(spec.baseline(), seconds)  # which fails if it has no loop
        if capture is not self.captures.once(spec.source, seconds):
            return capture.digest, seconds or REPEATED
        repeats = spec.motion.loop and seconds
        return capture.digest, seconds if repeats else last - spec.motion.start

    def read_tracks(self, settings: MatchSection) -> tuple[Tracks, str]:
        """A match's tracks and their digest, shared by settings that only change their look."""
        looks = {name: settings.options()[name].default for name in ("detail", "start", "view")}
        tracks = self._tracks(replace(settings, **looks))
        return tracks, settings.file if settings.file in GENERATORS else tracks.digest()

    def inject(self, spec: CharacterSpec, seconds: float) -> tuple[Excerpt, InjectResult]:
        """The part shown, and that with its slip. The levels of one motion share `clean_first`."""
        if spec.motion.loop:
            seconds = GENERATED_SEARCH if spec.motion.file in GENERATORS else SEARCHED
        excerpt = self._excerpt(spec.source, seconds)
        with errors_in(spec.motion.file):
            bare = InjectResult(excerpt.gait, (), ())
            result = self._cleaned(excerpt) if spec.inject.clean_first else bare
            for name, asked in spec.inject.artifacts().items():
                gait, amount = self._added(excerpt, result.gait, name, asked)
                result = replace(result, gait=gait, amounts=(*result.amounts, amount))
        return excerpt, result

    def _add(self, excerpt: Excerpt, gait: Gait, name: str, asked: float) -> tuple[Gait, Amount]:
        return add_artifact(gait, name, asked, excerpt.shown, self.steps_of)

    def place(self, spec: CharacterSpec, seconds: float) -> PlacedMotion:
        """Inject, clean and place a motion, for `seconds` from its first frame to its last."""
        excerpt, injected = self.inject(spec, seconds)
        with errors_in(spec.motion.file):
            gait, notes = injected.gait, _sentences(excerpt.capture.notes + injected.notes)
            if injected.amounts and not excerpt.has_steps():
                notes += ("The part shown has no walking steps; see motion.start.",)
            if spec.clean.method != NONE:
                rows = excerpt.first_row + np.arange(len(gait.clip))
                cleaned = clean(gait.redetected(gait.clip), spec.clean, CleanInputs(rows))
                gait, notes = cleaned.gait, notes + _sentences(cleaned.notes)
        clip = _on_stage(_aligned_at_start(gait, excerpt), excerpt)
        clip, arm_notes = with_arms_clear(clip, (excerpt.gait, excerpt.ground), spec.cloth)
        if not spec.motion.loop:
            heading = rot.about_axis(rot.UP, np.radians(spec.place.heading))
            clip = transform_clip(clip, heading, np.array([spec.place.ahead, spec.place.left, 0]))
        gait = gait.redetected(clip)
        if not _is_level(gait, excerpt):
            notes += ("The motion is not on level ground, so some steps are above the floor.",)
        cycle = None
        if spec.motion.loop:
            with errors_in(spec.motion.file):
                cycle = find_cycle(points_of_gait(gait, spec.inject.speed == 1), excerpt.shown)
        notes += (*arm_notes, *_sentences(cycle.notes if cycle else ()))
        return PlacedMotion(excerpt, gait, notes, _pop_in(injected, excerpt), spec.place, cycle)

    def _cut(self, source: MotionSpec, seconds: float) -> Excerpt:
        capture, motion = self.captures.repeated(source, seconds), source.motion
        fps, rows = capture.clip.fps, len(capture.clip)
        start = capture.first_frame + int(motion.start * fps + 1e-6)
        length = min(int(np.ceil(seconds * fps - 1e-6)) + 1, rows - start)
        if motion.skip_standing:
            standing = _first_moving_row(capture.clip[start:], capture.legs)
            start = min(start + standing, rows - length)
        stop = start + length
        first = max(start - round(CONTEXT * fps), capture.first_frame)
        kept, own = slice(first, stop + round(CONTEXT * fps)), None
        cut = first - capture.first_frame
        spans, hands = (
            given and [(limb, on - cut, off - cut) for limb, on, off in given]
            for given in (capture.spans, capture.hand_spans)
        )
        if source.character:
            own, capture = self._character(source.character), replace(capture, spans=spans)
            capture, kept = own.perform(replace(capture, hand_spans=hands), kept), slice(None)
        gait = detect_gait(capture.clip[kept], capture.legs, spans).with_hand_spans(hands)
        if motion.prefilter and (calm := filtered_for(gait, motion.prefilter)) is not gait.clip:
            gait = gait.redetected(calm)
        return Excerpt(capture, gait, first, slice(start - first, stop - first), own)


def _sentences(notes: tuple[Note, ...]) -> tuple[str, ...]:
    """The notes as text for the manifest, except the one that there was no slip to clean."""
    return tuple(str(note) for note in notes if note.code != "no_slip")


def _pop_in(injected: InjectResult, excerpt: Excerpt) -> dict[str, Any] | None:
    for amount in (amount for amount in injected.amounts if amount.name == "pop"):
        row, foot = pop_place(injected.gait, excerpt.shown)
        seconds = round(float(row / excerpt.gait.clip.fps - excerpt.lead), 4)
        leg, degrees = excerpt.gait.legs[foot].name, round(amount.measured, 2)
        return {"seconds": seconds, "leg": leg, "degrees": degrees}
    return None


def _is_level(gait: Gait, excerpt: Excerpt) -> bool:
    """Whether the steps shown come down on the stage's floor."""
    heights = (gait.points[..., 2] - excerpt.ground.standing).min(axis=-1) / gait.leg_length
    planted = gait.contacts.down.any(axis=-1)
    return not (heights[excerpt.shown][planted[excerpt.shown]] > RAISED).any()


def _first_moving_row(clip: Clip, legs: Legs) -> int:
    """The first row at which the body nears its top speed, or 0 if it goes nowhere."""
    hips = rot.horizontal(Pose(clip).position(pelvis(clip.skeleton, legs)))
    speed = rot.norm(signals.trend(hips, SMOOTHING * clip.fps)[1]) * clip.fps / leg_length(legs)
    return int(np.argmax(speed > max(UNDER_WAY * np.quantile(speed, 0.98), WALKING)))


def _aligned_at_start(slipping: Gait, excerpt: Excerpt) -> Clip:
    """Remove the travel and turning that the slip added before the first frame shown."""
    joint, row = pelvis(slipping.clip.skeleton, slipping.legs), excerpt.shown.start
    own, original = (gait.pose.rotation(joint)[row] for gait in (slipping, excerpt.gait))
    turn = rot.about_axis(rot.UP, rot.to_rotvec(rot.between(own, original))[2])
    place = rot.rotate(turn, slipping.pose.position(joint)[row])
    shift = rot.horizontal(excerpt.gait.pose.position(joint)[row] - place)
    return transform_clip(slipping.clip, turn, shift)


def _on_stage(clip: Clip, excerpt: Excerpt) -> Clip:
    gait, ground = excerpt.gait, excerpt.ground
    turn = rot.inverse(rot.multiply(ground.turn, rot.from_matrix(path_axes(gait, excerpt.shown).T)))
    feet = rot.rotate(turn, gait.points[excerpt.shown].reshape(-1, 3) - ground.origin)
    middle = rot.horizontal(feet.min(axis=0) + feet.max(axis=0)) / 2
    return transform_clip(clip, turn, -rot.rotate(turn, ground.origin) - middle)
