"""Plant the feet and hands within a region. The root's path and the floor are left as they are."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...notes import Note, define_notes
from ..clean.cleanup import hold_only
from ..clean.hands.cleanup import hold_hands_only
from ..clean.settings import CleanInputs, CleanSettings
from ..clean.strength import ALL_FEET, Range
from ..contacts.gait import Stance
from ..measure.steps import LEAST_SLIP, measure_steps
from .follow import FeetChange, follow, harm_notes
from .region import Region

SHORTEST_FADE = 0.1  # seconds in which a correction may come or go at the region's ends

define_notes(
    {
        "no_step_here": "No step lies on these frames, so nothing was changed.",
        "no_slip_here": "There is no slip to remove here, so nothing was changed.",
        "no_gain_here": "The slip here could not be lessened, so nothing was changed.",
        "cut_steps": "A step goes on outside the range, and keeps its slip there.",
        "spanning_steps": "A foot or hand that is down through the whole range cannot be held "
        "without a jump at one end; widen the range.",
    }
)


@dataclass(frozen=True, eq=False)
class RegionCleanup:
    region: Region
    clip: Clip | None  # None if the first note says why nothing is to change
    notes: tuple[Note, ...]

    def slip_of(self, clip: Clip) -> float:
        """Mean millimetres in the region's stances, against the ground of a cycle on the spot."""
        region, free = self.region, self.region.free[self.region.middle]
        steps = measure_steps(region.limbs.with_clip(region.travelling(clip)))
        own = [s for s in steps if free[s.stance.start : s.stance.stop, s.stance.foot].mean() > 0.2]
        return float(np.mean([step.slip_mm for step in own] or [0.0]))


def clean_region(region: Region, settings: CleanSettings, inputs: CleanInputs) -> RegionCleanup:
    """`inputs` gives the frames' numbers, and any ranges with a strength of their own."""
    gait, frames = region.gait, inputs.numbered(region.gait)
    settings = replace(settings, method="balanced", ground="uneven", in_place=False, max_stretch=0)
    parts = [part for stance in region.stances for part in _parts(region, stance)]
    spanning = [s for s in parts if min(_anchoring(region, s)) > 0.5]
    stances = [s for s in parts if s not in spanning]
    held = np.zeros(region.free.shape, bool)
    for stance in stances:
        held[stance.start : stance.off, stance.foot] = True
    spared = [
        Range(leg.name, 0, frames[start], frames[stop - 1])
        for leg, own in zip(region.limbs.legs, held[region.middle].T, strict=True)
        for start, stop in signals.runs(~own)
    ]
    ranges = [Range(ALL_FEET, settings.strength), *inputs.ranges, *spared]
    inputs = replace(inputs, ranges=ranges, surface=None)
    cleanup = hold_only(region.measured.gait, settings, inputs)
    cleaned, notes = cleanup.clip, [note for note in cleanup.notes if note.code == "released"]
    if hands := region.work.hands:
        cleaned, of_hands = hold_hands_only(cleanup, hands, settings)
        notes += of_hands
    if any(region.free[s.start : s.off, s.foot].sum() > region.frames.sum() / 2 for s in spanning):
        notes.append(Note("spanning_steps"))
    elif not all(region.free[s.start : s.stop, s.foot].all() for s in region.stances):
        notes.append(Note("cut_steps"))
    result = RegionCleanup(region, None, tuple(notes))
    if not region.stances:
        reason = "no_step_here"
    elif (before := result.slip_of(gait.clip)) < LEAST_SLIP:
        reason = "no_slip_here"
    else:
        clip = follow(region, _confined(region, stances, cleaned))
        if result.slip_of(clip) < before - LEAST_SLIP / 10:
            return replace(result, clip=clip, notes=(*notes, *harm_notes(region, clip, frames)))
        reason = "no_gain_here"
    return replace(result, notes=(Note(reason), *(n for n in notes if n.code != "cut_steps")))


def _parts(region: Region, stance: Stance) -> list[Stance]:
    """A step over a loop's seam can leave the region and come back. Each visit is held apart."""
    fixed = signals.runs(~region.free[stance.start : stance.off, stance.foot])
    inner = [(a + b) // 2 for a, b in fixed if a > 0 and b < stance.off - stance.start]
    cuts = [stance.start, *(stance.start + cut for cut in inner), stance.off]
    return [replace(stance, start=a, stop=min(b, stance.stop), off=b) for a, b in pairwise(cuts)]


def _anchoring(region: Region, stance: Stance) -> Array:
    """For each end of a stance, from 0 to 1: how little room a correction has to fade there."""
    room = signals.distance_to(~region.free[:, stance.foot])[[stance.start, stance.off - 1]]
    return signals.ease_out(room / (SHORTEST_FADE * region.whole.clip.fps) - 1)


def _confined(region: Region, stances: list[Stance], cleaned: Clip) -> FeetChange:
    """What the cleanup did to these stances, made to end where the region does.

    A stance at the region's edge is planted where the foot is at that edge.
    """
    gait, loop, fps = region.whole, region.measured.gait.loop, cleaned.fps
    old, new = gait.pose, Pose(loop.unroll(cleaned) if loop else cleaned)
    moves, turns, bends = np.zeros((3, *region.free.shape, 3))
    for k, leg in enumerate(gait.legs):
        free, move = region.free[:, k], new.position(leg.ankle) - old.position(leg.ankle)
        held, anchors = np.zeros(len(free), bool), np.zeros(move.shape)
        for stance in (s for s in stances if s.foot == k):
            rows, shares = np.arange(stance.start, stance.off), _anchoring(region, stance)
            held[rows] = True
            anchors[rows] = shares @ move[rows[free[rows]][[0, -1]]] / max(shares.sum(), 1)
        anchors = np.column_stack([signals.bridge(column, held) for column in anchors.T])
        core = held & (signals.distance_to(~free) >= SHORTEST_FADE * fps)
        share = signals.bridge(core * 1.0, core | ~free)[:, None]
        moves[:, k] = (move - anchors) * share
        turns[:, k] = share * _turn(old.rotation(leg.ankle), new.rotation(leg.ankle))
        if leg.ball is not None:
            bends[:, k] = share * _turn(*(each.clip.rotations[:, leg.ball] for each in (old, new)))
    hip = gait.legs[0].hip
    return FeetChange(moves, turns, bends, new.position(hip) - old.position(hip))


def _turn(start: Array, end: Array) -> Array:
    return rot.to_rotvec(rot.between(start, end))
