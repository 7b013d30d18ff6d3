"""Put a motion on another character, with its feet planted on that character's own soles."""

from dataclasses import dataclass, replace

import numpy as np

from ...notes import Note
from ...options import option
from ...slip.clean import repair
from ...slip.clean.cleanup import clean, plant_once
from ...slip.clean.result import CleanResult
from ...slip.clean.root.in_place import on_still_ground
from ...slip.clean.settings import CleanInputs, CleanSettings
from ...slip.contacts.floor import find_floor
from ...slip.contacts.gait import Gait
from ...slip.measure.ground_speed import has_ground_speed
from ...slip.measure.steps import mean_slip, measure_steps
from ..result import EditResult, plant_feet, planted_edit
from ..settings import EditSettings
from .character import Character
from .resting import plant_hands
from .transfer import transfer

# In leg lengths. Feet of another size slide further than a capture's, and none of that is meant.
MOST_SLIDE, MOST_HIPS = 10.0, 0.3
MOST_SLIP = 0.04  # leg lengths in a step; a source that slips more has a wrong root


@dataclass(frozen=True, kw_only=True)
class RetargetSettings(EditSettings):
    arm_space: float = option(
        7.5,
        "Arm Space",
        "How far the arms may swing out from the source's, to clear a stout character's body",
        limits=(0, 90),
        unit="deg",
    )


def retarget(source: Character, target: Character, settings: RetargetSettings) -> EditResult:
    """The result has the source's frames, and the heading that the source has in the world."""
    source = source.attached[0] if source.attached else source
    if target.attached:
        whole, change = target.attached
        joined = retarget(source, whole, settings)
        return replace(joined, gait=change.undo(joined.gait))
    source, notes = _cleaned_if_dirty(source) if settings.clean else (source, ())
    legs = target.soled_legs if settings.clean else None
    gait = transfer(source, target, legs, np.radians(settings.arm_space)).gait
    if not settings.clean:
        return replace(plant_feet(gait, settings), same_timing=True)
    if source.gait.on_the_spot:  # its ground speed is then put in, and the contacts found again
        gait = replace(gait, spans=[(s.foot, s.start, s.off) for s in source.gait.stances])
    planting = CleanSettings(in_place=gait.on_the_spot, max_slide=MOST_SLIDE, max_hips=MOST_HIPS)
    level, grounds = source.grounds
    inputs = CleanInputs(floor=target.floor, all_on_floor=bool((grounds == level).all()))
    best = on_still_ground(_planted, gait, planting, inputs, may_retry=True)
    footed = replace(gait.with_clip(best.clip), loop=gait.loop)
    if (clip := plant_hands(footed, source, target, planting)) is not best.clip:
        said = (*best.notes[best.skipped :], Note("hands_planted"))
        best = replace(best, notes=said, skipped=False).measured_on(best.gait.redetected(clip))
    edited = planted_edit(best, gait)
    return replace(edited, notes=notes + edited.notes, same_timing=True)


def _planted(gait: Gait, settings: CleanSettings, inputs: CleanInputs) -> CleanResult:
    """With its soles out of the floor, and without the contacts that it was given."""
    result = plant_once(gait, settings, inputs)
    planted = replace(gait.with_clip(result.clip), loop=gait.loop)
    strength = np.ones(gait.contacts.toes.shape)
    cleared, _ = repair.soles_cleared(planted, settings, inputs, strength)
    found = replace(result.gait.with_clip(cleared.clip), loop=result.gait.loop, spans=None)
    return replace(result, gait=found)


def _cleaned_if_dirty(source: Character) -> tuple[Character, tuple[Note, ...]]:
    gait = source.gait
    if not _is_dirty(source):
        return source, ()
    stays = has_ground_speed(gait)
    result = clean(gait, CleanSettings(in_place=stays), CleanInputs(floor=source.floor))
    if result.skipped:
        return source, ()
    return replace(source, gait=result.gait), (Note("source_cleaned"),)


def _is_dirty(source: Character) -> bool:
    """Whether it has more wrong with it than planting the target's feet would mend."""
    gait = source.gait
    if gait.contacts.noise.matters or gait.glitches.any():
        return True
    if gait.loop or not gait.stances:  # it was keyed, or cleaned up, to be as it is
        return False
    if gait.pinned or find_floor(gait, source.floor).tilt is not None:
        return True
    if gait.on_the_spot:
        return False
    slip = mean_slip(measure_steps(gait), gait.clip.fps, gait.treading)
    return slip > 1e3 * MOST_SLIP * gait.leg_length
