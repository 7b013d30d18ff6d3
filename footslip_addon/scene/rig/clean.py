"""Clean an armature, on the ground that the scene gives it."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Context, Object

from ...errors import FootslipError
from ...notes import STRETCH_NEEDS, Note, with_notes
from ...slip.clean.carry import Carry, find_carry
from ...slip.clean.hands.cleanup import clean_body
from ...slip.clean.result import CleanResult
from ...slip.clean.settings import CleanInputs, CleanSettings
from ...slip.clean.terrain import Surface
from ...slip.contacts.foot import BALL
from ...slip.contacts.gait import Gait
from ...slip.measure.doubts import Doubt, after_doubts, find_doubts
from ...slip.measure.ground_speed import has_ground_speed
from ...slip.measure.steps import LEAST_SLIP, mean_slip, measure_steps
from .. import compat
from .floor import floor_height, seeming_floor, sole_thickness
from .ground_mesh import usable_surface
from .keyed import Rig, WriteResult
from .keying.correction import Keying
from .keying.layer import has_local_fixes
from .platform import PlatformRig

BARELY_BETTER = 0.9  # of the slip before
SAME_SLIP = 0.05  # mm, which the message would not show
NEAR_FLOOR = 0.2  # leg lengths


@dataclass(frozen=True, eq=False)
class RigCleanResult:
    cleanup: CleanResult  # measured on what the rig now plays
    written: WriteResult | None  # None if the cleanup was skipped
    notes: tuple[Note, ...]  # the cleanup's and the rig's

    @property
    def needs_attention(self) -> bool:
        return bool(self.cleanup.doubts) or any(n.code == "plays_worse" for n in self.notes)

    def summary(self) -> str:
        if not self.written:
            return after_doubts(self.cleanup.doubts, " ".join(map(str, self.notes)))
        name = self.written.action_copy.after.name
        return with_notes(f"{name}: {self.cleanup.summary()}.", self.notes)


def clean_rig(
    rig: Rig, gait: Gait, settings: CleanSettings, inputs: CleanInputs, as_layer: bool = False
) -> RigCleanResult:
    """Play a cleaned copy of the rig's action, on the rig's own floor.

    After an error, or if the copy slips more than the action did, the rig is as it was.
    """
    rig.check_interpolated()
    notes = []
    if not rig.can_stretch(gait.legs):
        if settings.method == "lengthen":
            raise FootslipError(f"lengthen needs {STRETCH_NEEDS}; choose another method")
        if settings.max_stretch:
            notes.append(Note("no_stretch"))
        settings = replace(settings, stretch=False, max_stretch=0.0)
    inputs = replace(inputs, floor=floor_height(rig, gait))
    if settings.ground == "flat" and not inputs.surface:
        inputs = replace(inputs, surface=_level_floor(rig, gait, inputs.floor))
    if (
        settings.ground == "auto"
        and (seeming := seeming_floor(rig, gait, inputs.floor)) is not None
    ):
        settings, inputs = replace(settings, ground="uneven"), replace(inputs, floor=seeming)
    result, carry = _cleaned(rig, gait, settings, inputs)
    if result.skipped:
        return RigCleanResult(result, None, result.notes)

    layer: Keying = "same layer" if has_local_fixes(compat.action_of(rig.object)) else "layer"
    written = rig.write(gait, result.clip, "clean", carry, layer if as_layer else "sparse")
    if written.clip is not result.clip:
        result = result.measured_on(gait.redetected(written.clip))
    before, after = result.with_hands_mm
    if settings.method == "root" and has_ground_speed(gait):  # the travel is what must play
        before = mean_slip(measure_steps(gait), gait.clip.fps, result.ignored)
    if written.notes and after > BARELY_BETTER * before:
        written.action_copy.roll_back()
        raise FootslipError(
            f"the rig defeats the fix, which only took the slip from {before:.1f} mm "
            f"to {after:.1f} mm, so nothing was changed. {written.notes[0]}"
        )
    # These ask for a change whatever it does to the slip.
    asked = inputs.surface or settings.ground == "flat" or settings.in_place
    if after > max(before, LEAST_SLIP) + SAME_SLIP and not asked:
        written.action_copy.roll_back()
        why = (Note("plays_worse", before_mm=before, after_mm=after),)
        kept = replace(result.measured_on(gait), notes=why, skipped=True)
        return RigCleanResult(kept, None, why)
    notes += [*result.notes, *result.lost_steps, *written.notes, *written.remarks]
    if rig.timing.ends_repeat:
        notes.append(Note("repeat_ends", first=rig.frames[0], last=rig.frames[-1]))
    return RigCleanResult(result, written, tuple(notes))


def _cleaned(
    rig: Rig, gait: Gait, settings: CleanSettings, inputs: CleanInputs
) -> tuple[CleanResult, Carry]:
    """A body that its platform leaves behind is first taken along, if all of it may change."""
    whole = inputs.strengths(gait, settings).all() and not settings.in_place
    if whole and isinstance(rig, PlatformRig) and (boarding := rig.boarding(gait)):
        aboard, along = boarding
        result = clean_body(aboard, settings, inputs)
        carry = find_carry(aboard, result).after(along)
        steps = measure_steps(aboard.with_clip(gait.clip))
        result = replace(
            result,
            before_mm=mean_slip(steps, gait.clip.fps, result.ignored),
            notes=(Note("taken_along"), *result.notes[result.skipped :]),
            skipped=False,
        )
    else:
        result = clean_body(gait, settings, inputs)
        carry = find_carry(gait, result)
    known = [*result.known_doubts, *_platform_doubts(rig, result.gait)]
    return replace(result, known_doubts=known), carry


def _platform_doubts(rig: Rig, gait: Gait) -> list[Doubt]:
    return rig.doubts(gait) if isinstance(rig, PlatformRig) else []


def rig_doubts(rig: Rig, gait: Gait, ground: Object | None, context: Context) -> list[Doubt]:
    """About the rig's measured slip, on a `ground` mesh if that is usable, or on its own floor."""
    surface = usable_surface(ground, context, rig, gait)
    seeming = seeming_floor(rig, gait, floor := floor_height(rig, gait))
    doubts = find_doubts(gait, rig.frames_of(gait), floor if seeming is None else seeming, surface)
    return _platform_doubts(rig, gait) + doubts


def _level_floor(rig: Rig, gait: Gait, floor: float) -> Surface | None:
    """The armature's floor, for a character whose soles are known and are near it."""
    sole, balls = sole_thickness(rig, gait), np.quantile(gait.points[:, :, BALL, 2], 0.1)
    if sole is None or abs(balls - sole - floor) > NEAR_FLOOR * gait.leg_length:
        return None
    return Surface(lambda points: np.full(len(points), floor), sole)
