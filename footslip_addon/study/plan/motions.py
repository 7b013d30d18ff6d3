"""A role's motion: opened, cut to the part shown, edited, and set on the stage.

On the stage the floor is level at zero, and the unedited path runs along X with its middle at
the origin. Every edit of one motion begins in the same place, facing the same way.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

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
from ...slip.contacts.detect import RAISED
from ...slip.contacts.gait import WALKING, Gait, detect_gait
from ...slip.contacts.ground import Ground, find_ground
from ...slip.contacts.legs import Legs, leg_length, pelvis
from ...slip.inject import InjectResult, inject, pop_place
from ...stimuli.cloth.garments import with_arms_clear
from ...stimuli.crowd.placement import CrowdLayout, single_figure
from ...stimuli.framing import POSES_PER_SECOND, STEADY, Subject, path_axes, subject_of
from ...stimuli.soccer.load import open_tracks
from ...stimuli.soccer.settings import MatchSettings
from ...stimuli.soccer.tracks import Tracks
from ..spec.settings import GENERATORS, NONE, MatchSection, PlaceSection
from ..spec.shots import CharacterSpec
from .load_motion import MotionSpec, edited, load_motion

CONTEXT = 3.0  # seconds on each side of what is shown, so that no edit sees a cut-off step
UNDER_WAY = 0.75  # of the top speed
LAPS = 4.0  # seconds of a generated motion in which its loop is found


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The part of a capture that is shown, in its context."""

    capture: Capture
    gait: Gait
    first_row: int  # of the file
    shown: slice  # of the gait's rows

    @cached_property
    def ground(self) -> Ground:
        return find_ground(self.gait, floor=0.0)

    def has_steps(self) -> bool:
        first, last = self.shown.start, self.shown.stop
        return any(s.step_length and s.start < last and s.stop > first for s in self.gait.stances)

    @property
    def lead(self) -> float:
        """The seconds before the first frame shown."""
        return float(self.shown.start / self.gait.clip.fps)


@dataclass(frozen=True, eq=False)
class PlacedMotion:
    take: Excerpt
    gait: Gait  # edited and on the stage, with its contacts found afresh
    notes: tuple[str, ...]
    pop: dict[str, Any] | None  # when, in which leg, and how large
    place: PlaceSection
    cycle: Cycle | None  # what it repeats, if it loops

    def looping(self, seconds: float) -> CrowdLayout:
        """Where its loop is played: along the stage, and at its place in mid-clip."""
        assert self.cycle
        x, y, _ = velocity = self.cycle.velocity
        heading = np.radians(90 + self.place.heading) - np.arctan2(x, 0.0 - y)
        travel = rot.rotate(rot.about_axis(rot.UP, heading), velocity) * seconds
        return single_figure(
            np.array([self.place.ahead, self.place.left, 0]) - travel / 2, heading, velocity
        )

    def subject(self, times: Array) -> Subject:
        floor = replace(self.take.ground, origin=np.zeros(3), normal=rot.UP)
        whole, cycle = subject_of(self.gait, floor), self.cycle
        if not cycle:
            return whole.part(self.take.lead, times)
        poses, one = (
            close_loop(cycle.in_place(whole.part(0, cycle.times(POSES_PER_SECOND)).points)),
            self.looping(times[-1]),
        )
        poses = poses[(times / cycle.period * len(poses)).astype(int) % len(poses)]
        hips = one.origin + times[:, None] * one.velocity
        points = hips[:, None] + rot.rotate(rot.about_axis(rot.UP, one.heading), poses)
        heading = np.full(len(times), np.radians(self.place.heading))
        return Subject(times, points, hips, heading, whole.size)


class MotionCache:
    """Keeps the last few that were opened, so make a new one to see a file's changes."""

    def __init__(self) -> None:
        self._open = lru_cache(maxsize=4)(load_motion)
        self._edited = lru_cache(maxsize=4)(self._edit)
        self._tracks = lru_cache(maxsize=2)(_tracks)
        self._take = lru_cache(maxsize=4)(self._cut)

    def survey(self, role: CharacterSpec, seconds: float) -> tuple[str, float]:
        """A digest of the motion, and how long it lasts. A generated one is as long as asked."""
        if role.motion.file in GENERATORS and not role.source.edits:
            return role.motion.file, seconds or role.generator.seconds
        capture = self._opened(role.source, seconds)
        last = (len(capture.clip) - capture.first_frame - 1) / capture.clip.fps
        if last <= role.motion.start:
            cause = f"start is {role.motion.start:g} s, and the motion ends at {last:.2f} s"
            raise FootslipError(cause, file=role.motion.file)
        if role.motion.loop:
            self.perform(role.unedited(), seconds)  # which fails if it has no loop
        return capture.digest, role.motion.loop * seconds or last - role.motion.start

    def read_tracks(self, settings: MatchSection) -> tuple[Tracks, str]:
        """With their digest. The settings that only change how they look share them."""
        looks = {
            name: MatchSettings.options()[name].default for name in ("detail", "start", "view")
        }
        tracks = self._tracks(replace(settings, **looks))
        return tracks, settings.file if settings.file in GENERATORS else tracks.digest()

    def perform(self, role: CharacterSpec, seconds: float) -> PlacedMotion:
        """`seconds` is the time from the first frame shown to the last."""
        if role.motion.loop:
            seconds = LAPS if role.motion.file in GENERATORS else SEARCHED
        take = self._take(role.source, seconds)
        with errors_in(role.motion.file):
            injected = inject(take.gait, role.inject, take.shown)
            gait, notes = injected.gait, _sentences(take.capture.notes + injected.notes)
            if injected.amounts and not take.has_steps():
                notes += ("The part shown has no walking steps; see motion.start.",)
            if role.clean.method != NONE:
                rows = take.first_row + np.arange(len(gait.clip))
                cleaned = clean(gait.redetected(gait.clip), role.clean, CleanInputs(rows))
                gait, notes = cleaned.gait, notes + _sentences(cleaned.notes)
        clip = _on_stage(_rejoined(gait, take), take)
        clip, held_out = with_arms_clear(clip, (take.gait, take.ground), role.cloth)
        if not role.motion.loop:
            heading = rot.about_axis(rot.UP, np.radians(role.place.heading))
            clip = transform_clip(clip, heading, np.array([role.place.ahead, role.place.left, 0]))
        gait = gait.redetected(clip)
        if not _is_level(gait, take):
            notes += ("The motion is not on level ground, so some steps are above the floor.",)
        with errors_in(role.motion.file):
            cycle = (
                find_cycle(points_of_gait(gait, role.inject.speed == 1), take.shown)
                if role.motion.loop
                else None
            )
        notes += (*held_out, *_sentences(cycle.notes if cycle else ()))
        return PlacedMotion(take, gait, notes, _pop_in(injected, take), role.place, cycle)

    def _opened(self, source: MotionSpec, seconds: float) -> Capture:
        motion, made = source.motion, source.generator
        if motion.file in GENERATORS:
            longest = made.options()["seconds"].limits[1]  # type: ignore[index]
            if motion.start + seconds > longest:
                raise FootslipError(f"a generated motion lasts at most {longest:g} s")
            needed = motion.start + seconds + CONTEXT
            if source.edits:  # which may depend on its length, so that is the one asked for
                needed = (
                    made.seconds
                    if made.changed().get("seconds") or not seconds
                    else needed * _haste(source)
                )
            made = replace(made, seconds=min(needed, longest))
        plain = MotionSpec(replace(motion, start=0.0, skip_standing=False, loop=False), made)
        return (
            self._edited(replace(plain, edits=source.edits)) if source.edits else self._open(plain)
        )

    def _edit(self, source: MotionSpec) -> Capture:
        return edited(self._open(replace(source, edits=())), source)

    def _cut(self, source: MotionSpec, seconds: float) -> Excerpt:
        capture, motion = self._opened(source, seconds), source.motion
        fps, rows = capture.clip.fps, len(capture.clip)
        start = capture.first_frame + int(motion.start * fps + 1e-6)
        length = min(int(np.ceil(seconds * fps - 1e-6)) + 1, rows - start)
        if motion.skip_standing:
            start = min(start + _under_way(capture.clip[start:], capture.legs), rows - length)
        stop = start + length
        first = max(start - round(CONTEXT * fps), capture.first_frame)
        gait = detect_gait(capture.clip[first : stop + round(CONTEXT * fps)], capture.legs)
        return Excerpt(capture, gait, first, slice(start - first, stop - first))


def _sentences(notes: tuple[Note, ...]) -> tuple[str, ...]:
    """For the manifest. That a clip had no slip to clean is no news."""
    return tuple(str(note) for note in notes if note.code != "no_slip")


def _tracks(settings: MatchSection) -> Tracks:
    return open_tracks(settings.file, settings)


def _haste(source: MotionSpec) -> float:
    return max([1.0, *(settings.speed for name, settings in source.edits if name == "retime")])


def _pop_in(injected: InjectResult, take: Excerpt) -> dict[str, Any] | None:
    for amount in (amount for amount in injected.amounts if amount.name == "pop"):
        row, foot = pop_place(injected.gait, take.shown)
        seconds = round(float(row / take.gait.clip.fps - take.lead), 4)
        return {
            "seconds": seconds,
            "leg": take.gait.legs[foot].name,
            "degrees": round(amount.measured, 2),
        }
    return None


def _is_level(gait: Gait, take: Excerpt) -> bool:
    """Whether the steps shown come down on the stage's floor."""
    heights = (gait.points[..., 2] - take.ground.standing).min(axis=-1) / gait.leg_length
    planted = gait.contacts.down.any(axis=-1)
    return not (heights[take.shown][planted[take.shown]] > RAISED).any()


def _under_way(clip: Clip, legs: Legs) -> int:
    """The first row at which the body nears its top speed, or 0 if it goes nowhere."""
    hips = rot.horizontal(Pose(clip).position(pelvis(clip.skeleton, legs)))
    speed = rot.norm(signals.trend(hips, STEADY * clip.fps)[1]) * clip.fps / leg_length(legs)
    return int(np.argmax(speed > max(UNDER_WAY * np.quantile(speed, 0.98), WALKING)))


def _rejoined(edited: Gait, take: Excerpt) -> Clip:
    """Without the travel and turning that the edit added before the first frame shown."""
    joint, row = pelvis(edited.clip.skeleton, edited.legs), take.shown.start
    own, original = (gait.pose.rotation(joint)[row] for gait in (edited, take.gait))
    turn = rot.about_axis(rot.UP, rot.to_rotvec(rot.between(own, original))[2])
    place = rot.rotate(turn, edited.pose.position(joint)[row])
    return transform_clip(
        edited.clip, turn, rot.horizontal(take.gait.pose.position(joint)[row] - place)
    )


def _on_stage(clip: Clip, take: Excerpt) -> Clip:
    gait, ground = take.gait, take.ground
    turn = rot.inverse(rot.multiply(ground.turn, rot.from_matrix(path_axes(gait, take.shown).T)))
    feet = rot.rotate(turn, gait.points[take.shown].reshape(-1, 3) - ground.origin)
    middle = rot.horizontal(feet.min(axis=0) + feet.max(axis=0)) / 2
    return transform_clip(clip, turn, -rot.rotate(turn, ground.origin) - middle)
