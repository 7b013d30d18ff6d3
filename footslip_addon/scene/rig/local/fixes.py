"""Key a local change on an armature, and check what it then plays."""

from dataclasses import dataclass, replace

import numpy as np

from ....errors import FootslipError
from ....formats.nodes import SAME_TURN
from ....motion import rotations as rot
from ....motion import signals
from ....motion.clip import Clip, Pose
from ....motion.rotations import Array
from ....notes import Note, define_notes, with_notes
from ....slip.clean.carry import Carry
from ....slip.clean.settings import CleanInputs, CleanSettings
from ....slip.contacts.arms import HANDS, hands_of
from ....slip.contacts.gait import Gait
from ....slip.local.clean_region import clean_region
from ....slip.local.follow import harm_notes
from ....slip.local.move_step import move_step
from ....slip.local.region import Region, around_step, find_limbs, within_frames
from ... import compat
from ..actions.layers import is_layer
from ..keyed import Rig, WriteResult

DEFEATED = 0.5  # of a foot's move, by which the rig may miss its goal

define_notes(
    {
        "region_cleaned": "slip {before:.1f} mm before, {after:.1f} mm after",
        "step_moved": "moved the step by {mm:.0f} mm",
        "step_turned": "turned the step by {degrees:.0f}°",
        "step_placed": "moved the step by {mm:.0f} mm and turned it by {degrees:.0f}°",
        "every_lap": "The curves repeat, so every lap has this change.",
    }
)


@dataclass(frozen=True, eq=False)
class LocalFix:
    written: WriteResult | None  # None if nothing was changed
    frames: Array  # the scene frames on which anything may have changed
    notes: tuple[Note, ...]  # the first says what was done, or why nothing was

    def summary(self) -> str:
        if not self.written:
            return " ".join(map(str, self.notes))
        name, (first, last) = self.written.action_copy.after.name, self.frames[[0, -1]]
        done = f"{name}: {self.notes[0]}, within frames {first:.0f} to {last:.0f}."
        return with_notes(done, self.notes[1:])


def step_at(rig: Rig, gait: Gait, inputs: CleanInputs, foot: str, frame: float) -> Region:
    """Around the step of a foot or a hand."""
    frames, limbs = rig.frames_of(gait), find_limbs(gait, inputs).limbs
    for stance in (each for each in limbs.stances if limbs.legs[each.foot].name == foot):
        if frames[stance.start] - 0.6 < frame < frames[stance.off - 1] + 0.6:
            return around_step(gait, stance, inputs)
    part = foot if foot in HANDS else f"{foot} foot"
    raise FootslipError(f"the {part} is not down on frame {frame}; press Analyze to list its steps")


def frame_range(rig: Rig, gait: Gait, inputs: CleanInputs, start: float, end: float) -> Region:
    """The range's own ends keep their poses, so that no curve changes beyond them."""
    frames = rig.frames_of(gait)
    if end <= start:
        raise FootslipError("the range must end after it starts")
    if end <= frames[0] or start >= frames[-1]:
        span = f"{frames[0]:.0f} to {frames[-1]:.0f}"
        if rig.timing.style.repeating:
            span += "; set the range within those, and every lap will follow"
        raise FootslipError(f"frames {start} to {end} are outside the keys, which span {span}")
    before, after = np.append(frames[0], frames[:-1]), np.append(frames[1:], frames[-1])
    return within_frames(gait, (before > start - 1e-3) & (after < end + 1e-3), inputs)


def clean_locally(
    rig: Rig, region: Region, settings: CleanSettings, inputs: CleanInputs
) -> LocalFix:
    rig.check_interpolated()
    result, frames = clean_region(region, settings, inputs), rig.frames_of(region.gait)
    if result.clip is None:
        return LocalFix(None, frames[:0], result.notes)
    written = _write(rig, region.gait, result.clip)
    before, after = result.slip_of(region.gait.clip), result.slip_of(written.clip)
    if after >= before:
        written.action_copy.roll_back()
        return LocalFix(None, frames[:0], (Note("no_gain_here"), *written.notes))
    done = Note("region_cleaned", before=before, after=after)
    return LocalFix(written, _bounds(rig, region), (done, *result.notes, *_notes(rig, written)))


def move_rig_step(rig: Rig, region: Region, offset: Array, angle: float) -> LocalFix:
    """`offset` is in the world's axes and units. `angle` is in radians about the world's Z."""
    rig.check_interpolated()
    gait, frames = region.gait, rig.frames_of(region.gait)
    stance = next(s for s in region.limbs.stances if region.free[region.middle][s.start, s.foot])
    space = rig.space_at(frames[stance.start])[:3, :3]
    offset, turn = space @ offset, angle * float(np.sign(np.linalg.det(space)))
    clip = move_step(region, offset, turn)
    written, joints = _write(rig, gait, clip), region.limbs.legs[stance.foot].joints[2:]
    old, wanted, played = (Pose(each).positions(joints) for each in (gait.clip, clip, written.clip))
    if written.notes and rot.norm(played - wanted).max() > DEFEATED * rot.norm(old - wanted).max():
        written.action_copy.roll_back()
        raise FootslipError(f"nothing was changed. {written.notes[0]}")
    code = "step_moved" if not angle else "step_placed" if offset.any() else "step_turned"
    done = Note(code, mm=1e3 * float(rot.norm(offset)), degrees=np.degrees(angle))
    notes = done, *harm_notes(region, clip, frames), *_notes(rig, written)
    return LocalFix(written, _bounds(rig, region), notes)


def _bounds(rig: Rig, region: Region) -> Array:
    """With the unchanged frame on each side, since the curves change right up to those."""
    return rig.frames_of(region.gait)[signals.distance_to(region.frames) <= 1]


def _write(rig: Rig, gait: Gait, clip: Clip) -> WriteResult:
    old, new = gait.clip.rotations, clip.rotations
    arms = [hand.leg for hand in hands_of(gait)]
    bent = (
        x for x in arms if rot.angle_between(old[:, x.chain], new[:, x.chain]).max() > SAME_TURN
    )
    carry = replace(Carry.still(len(clip)), arms=tuple(bent))
    layered = is_layer(compat.action_of(rig.object))
    return rig.write(gait, clip, "clean", carry, "same layer" if layered else "sparse")


def _notes(rig: Rig, written: WriteResult) -> list[Note]:
    notes = [*written.notes, *written.remarks]
    if rig.timing.style.repeating:
        notes.append(Note("every_lap"))
    if rig.timing.ends_repeat:
        notes.append(Note("repeat_ends", first=rig.frames[0], last=rig.frames[-1]))
    return notes
