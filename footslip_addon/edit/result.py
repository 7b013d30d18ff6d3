"""What every edit is given, and the cleanup that every edit ends with."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import FootslipError
from ..formats.motion_file import MAX_JOINT_FRAMES
from ..motion import rotations as rot
from ..motion.clip import Clip
from ..motion.loops import find_loop
from ..motion.resampling import strides_of
from ..motion.rest_poses import reposed
from ..motion.rotations import Array
from ..notes import Note
from ..slip.clean.cleanup import plant
from ..slip.clean.hold import with_retry
from ..slip.clean.result import CleanResult
from ..slip.clean.settings import CleanInputs, CleanSettings
from ..slip.contacts.detect import Contacts
from ..slip.contacts.foot import leftward
from ..slip.contacts.gait import Gait, is_held_pose
from ..slip.contacts.legs import pelvis
from ..slip.measure.doubts import Doubt, after_doubts
from ..slip.measure.ground_speed import Measured, measure
from ..words import counted
from .jerks import without_jerks
from .notation import Moment
from .routes import Route
from .settings import EditSettings

PLANTED = 2.0  # mm of mean slip
MOST_FRAMES = 500_000  # in a result that is longer than its source


@dataclass(frozen=True, eq=False)
class EditInput:
    gaits: list[Gait]
    names: list[str]  # for messages
    frames: Array  # the number by which the user knows each row of the first
    route: Route | None = None  # in place of a typed path
    prefilter: bool = True  # only the studies that were rendered without it turn it off

    @property
    def gait(self) -> Gait:
        return self.gaits[0]

    def strides(self, rows: Array) -> Array | float:
        """What a clip is filtered for, before it is sampled at these fractional rows."""
        return strides_of(rows) if self.prefilter else 1.0

    def time_of(self, key: Moment) -> float:
        """In seconds, of a moment that must lie within the first clip."""
        fps, last = self.gait.clip.fps, (len(self.gait.clip) - 1) / self.gait.clip.fps
        if not -0.5 < (time := key.seconds(self.frames, fps)) * fps < last * fps + 0.5:
            span = f"0 to {last:.2f} s, {self.frames[0]:g}f to {self.frames[-1]:g}f"
            raise FootslipError(f"the key at {key} is outside the motion: {span}")
        return min(max(time, 0.0), last)


@dataclass(frozen=True, eq=False)
class EditResult:
    gait: Gait  # with its contacts found afresh
    down: Array  # (frames, feet): the source's contacts, where the edit took them
    slip: Note
    notes: tuple[Note, ...]
    choice: Note | None = None  # what the edit chose
    seams: tuple[float, ...] = ()  # seconds
    same_timing: bool = False  # each frame is where the source's was
    turns: Array | None = None  # (joints, 4), that took the skeleton to a new rest pose
    doubts: tuple[Doubt, ...] = ()  # about the slip

    @property
    def clip(self) -> Clip:
        return self.gait.clip

    def after_rest(self, rest: Clip) -> Clip:
        """The result, behind the rows of rest pose that its source opened with.

        Rows that lead into the old first frame are left out if that is gone, and a loop has none.
        """
        if self.turns is not None:
            rest = reposed(rest, self.turns)
        if not self.same_timing:
            rest = rest[: 0 if self.gait.loop else 1]
        if not len(rest):
            return self.clip
        return replace(
            self.clip,
            rotations=np.concatenate([rest.rotations, self.clip.rotations]),
            translations=np.concatenate([rest.translations, self.clip.translations]),
        )

    def summary(self) -> str:
        length = f"{counted(len(self.clip), 'frame')} at {self.clip.fps:.5g} fps"
        parts = (str(part) for part in (length, self.choice, self.slip) if part)
        return after_doubts(list(self.doubts), "; ".join(parts))


def check_length(frames: float, source: Clip, given: int = 0) -> None:
    """Of a result on the source's skeleton. It may be as long as that, or the frames `given`."""
    if frames > max(MOST_FRAMES, len(source), given):
        raise FootslipError(f"the result would have over {MOST_FRAMES:,} frames")
    check_joint_frames(frames, source)


def check_joint_frames(frames: float, like: Clip) -> None:
    """Refuse a result that no file could hold, before any memory is taken for it."""
    if frames * (joints := len(like.skeleton)) > MAX_JOINT_FRAMES:
        raise FootslipError(
            f"the result would have {frames:,.0f} frames of {joints:,} joints, which is past the "
            f"limit of {MAX_JOINT_FRAMES:,} joint-frames"
        )


def with_contacts(clip: Clip, source: Gait, rows: Array | None = None) -> Gait:
    """A new clip, with the contacts that the source has at these (frames,) fractional rows."""
    at = np.arange(len(clip)) if rows is None else rows.round().astype(int)
    own, at, gait = source.contacts, np.clip(at, 0, len(source.clip) - 1), source.with_clip(clip)
    # The step between two frames is the heel's if the source's is, there.
    on_heel = np.pad(own.on_heel, ((0, 1), (0, 0)))[np.minimum(at[1:], at[:-1])]
    velocities = np.stack([own.drift[at], own.body_velocity[at]])
    if rows is not None and len(rows) > 1:  # they keep to the new pace, and turn with the body
        old, new = (leftward(each.pose, source.legs) for each in (source, gait))
        yaws = np.arctan2(new[:, 1], new[:, 0]) - np.arctan2(old[at, 1], old[at, 0])
        pace = np.gradient(rows)[:, None] * clip.fps / source.clip.fps
        velocities = pace * rot.rotate(rot.about_axis(rot.UP, yaws), velocities)
    by_foot = own.down[at], on_heel, own.toes[at], own.overhang[at]
    contacts = Contacts(own.noise, *[*by_foot, *velocities, own.postures[at]]).with_down(by_foot[0])
    loop = find_loop(clip, pelvis(clip.skeleton, source.legs))
    gait = Gait(gait.pose, gait.feet, gait.points, contacts, loop)
    return replace(gait, loop=None) if is_held_pose(gait) else gait


def plant_feet(gait: Gait, settings: EditSettings, frames: Array | None = None) -> EditResult:
    """A walk on the spot stays there, and is cleaned as it would travel. A loop stays one."""
    if not settings.clean:
        return without_cleanup(gait, "slip_not_cleaned")
    inputs = CleanInputs(frames)
    first = plant(gait, CleanSettings(in_place=gait.on_the_spot), inputs)

    def retry() -> CleanResult | None:
        """The edit may have made contacts of its own, which show once the feet are still."""
        if first.notes:
            return None
        again = plant(_looping_like(first.gait, gait), CleanSettings(), inputs)
        return None if again.notes else replace(again, before_mm=first.before_mm)

    result = with_retry(first, retry)
    if (calmed := without_jerks(gait, result.clip)) is not result.clip:
        calm = result.measured_on(replace(result.gait.with_clip(calmed), loop=result.gait.loop))
        result = calm if calm.after_mm <= max(result.after_mm, PLANTED) else result
    return planted_edit(result, gait)


def planted_edit(result: CleanResult, gait: Gait) -> EditResult:
    """From the cleanup of an edit's `gait`."""
    notes = [note for note in result.notes if note.code not in ("no_slip", "try_root_method")]
    if result.skipped and notes and notes[0].code != "ground_speed":
        notes = [Note("cleanup_skipped", reason=notes[0].code)]
    if result.after_mm > PLANTED and all(note.code == "ground_speed" for note in notes):
        notes.append(Note("slip_left"))
    notes += result.lost_steps
    slip = Note("slip_cleaned", before_mm=result.before_mm, after_mm=result.after_mm)
    doubts = tuple(doubt for doubt in result.doubts if doubt.hides_slip)
    return replace(_edited(result.gait, gait, slip, tuple(notes)), doubts=doubts)


def without_cleanup(gait: Gait, code: str = "slip") -> EditResult:
    measured = measure(found := gait.redetected(gait.clip))
    slip = Note(code, mm=measured.slip_mm)
    return _edited(found, gait, slip, speed_notes(measured))


def speed_notes(measured: Measured) -> tuple[Note, ...]:
    speed = measured.ground_speed
    return () if speed is None else (Note("ground_speed", speed=speed),)


def _looping_like(found: Gait, given: Gait) -> Gait:
    """The detector takes a loop on one foot for a held pose."""
    lap = found.loop or (
        given.loop and find_loop(found.clip, pelvis(found.clip.skeleton, found.legs))
    )
    return replace(found, loop=lap)


def _edited(found: Gait, given: Gait, slip: Note, notes: tuple[Note, ...]) -> EditResult:
    down = given.contacts.down.any(axis=2) | given.contacts.toes
    slip = slip if found.stances else Note("slip_unknown")
    return EditResult(_looping_like(found, given), down, slip, notes)
