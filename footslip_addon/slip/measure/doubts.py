"""Where the measured slip may not tell the truth, and why."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.rotations import Array
from ...notes import Note
from ..contacts.floor import Plants, find_floor, find_plants
from ..contacts.floor_work import find_floor_work
from ..contacts.gait import Gait
from ..contacts.support import GRAVITY, LONGEST_FLIGHT, Posture
from .ground_speed import has_ground_speed, on_moving_ground

if TYPE_CHECKING:  # measuring need not import the cleanup
    from ..clean.terrain import Surface

IN_DOUBT = "In doubt:"

# Lengths are in leg lengths, and times in seconds.
UNSUPPORTED = 0.35  # with no foot down, from which the body must be falling freely
ON_THE_FLOOR = 0.006  # over the plants on either side
# The time and length of a slide, and of a drag. A captured swing skims the floor for less.
LEAST_SLIDES = ((0.3, 0.15), (0.12, 0.45))
HUMAN_LEG = 0.85  # metres; a smaller character is often keyed with a person's timing
THROWN = 0.15  # a foot, in one frame
HEAVY_NOISE = 0.012
UNDER = 0.04  # the ground
HIGHEST_STEP = 0.75  # that a ground mesh may add, up or down


@dataclass(frozen=True)
class Doubt:
    note: Note
    spans: list[tuple[int, int]]  # first and last frames, as the user counts them

    def __str__(self) -> str:
        return str(self.note)

    @property
    def hides_slip(self) -> bool:
        """A body under its ground, or up a wall, is wrong, but its slip is still measured."""
        return self.note.code not in ("under_ground", "step_too_high")

    def as_json(self) -> dict[str, Any]:
        return {"code": self.note.code, "frames": list(map(list, self.spans)), "text": str(self)}


def after_doubts(doubts: list[Doubt], figures: str) -> str:
    """A message that cannot be read as a success before its doubts are."""
    if not doubts:
        return figures
    return " ".join([IN_DOUBT, *map(str, doubts), figures[:1].upper() + figures[1:]])


def find_doubts(
    gait: Gait,
    frames: Array,
    floor: float = 0.0,
    surface: "Surface | None" = None,
    noise: float = 0,
) -> list[Doubt]:
    """`frames` is the user's number for each frame, and `floor` where that is meant to be.

    `noise` is any that the gait had before it was steadied, in leg lengths.
    """
    plants, size = find_plants(gait), gait.leg_length
    depth, noise = _depth(gait, plants, floor, surface), max(noise, gait.contacts.noise.size)
    noisy = np.full(len(frames), noise > HEAVY_NOISE)
    moving = on_moving_ground(gait).gait if has_ground_speed(gait) else gait
    work, none = find_floor_work(moving, floor, surface), np.zeros(len(frames), bool)
    on_hands = work.hands.contacts.down.any(axis=(1, 2)) if work.hands else none
    return [
        *doubt_on(_unsupported(moving, on_hands), frames, "no_foot_down"),
        *doubt_on(_sliding(moving, find_plants(moving)), frames, "slides_between_contacts"),
        *doubt_on(none if work.sliding is None else work.sliding, frames, "hand_slides"),
        *doubt_on(noisy, frames, "heavy_noise", mm=1e3 * noise * size),
        *doubt_on(_thrown(gait), frames, "glitch"),
        *doubt_on(depth > UNDER * size, frames, "under_ground", mm=1e3 * depth.max()),
    ]


def too_high(given: Gait, placed: Gait, frames: Array) -> list[Doubt]:
    """Where setting a gait on a mesh has added a rise or a drop that no leg takes in one step."""
    lifts = (placed.points - given.points)[..., 2].mean(axis=2)
    where, most = np.zeros(len(frames), bool), 0.0
    for pair in range(0, len(given.legs), 2):
        for last, step in pairwise(s for s in given.stances if s.foot in (pair, pair + 1)):
            old, new = (np.median(lifts[s.start : s.stop, s.foot]) for s in (last, step))
            if abs(new - old) > HIGHEST_STEP * given.leg_length:
                where[last.start : step.stop], most = True, max(most, float(abs(new - old)))
    return doubt_on(where, frames, "step_too_high", mm=1e3 * most)


def doubt_on(where: Array, frames: Array, code: str, **figures: float) -> list[Doubt]:
    """One doubt, or none if the (frames,) mask is empty."""
    spans = [(round(frames[start]), round(frames[stop - 1])) for start, stop in signals.runs(where)]
    return [Doubt(Note(code, spans=spans, **figures), spans)] if spans else []


def _thrown(gait: Gait) -> Array:
    """(frames,): the glitches that move a foot far."""
    glitched = gait.glitches.any(axis=1)
    for start, stop in signals.runs(glitched):
        jump = rot.norm(gait.points[start] - gait.points[start - 1]).max()
        glitched[start:stop] = jump > THROWN * gait.leg_length
    return glitched


def _unsupported(gait: Gait, on_hands: Array) -> Array:
    """(frames,): an upright body with no foot or hand down, which is not in flight either."""
    fps, contacts = gait.clip.fps, gait.contacts
    footless = (contacts.postures == Posture.UPRIGHT) & ~contacts.down.any(axis=(1, 2)) & ~on_hands
    height = gait.pose.positions(leg.hip for leg in gait.legs)[..., 2].mean(axis=1)
    for start, stop in signals.runs(footless):
        if (seconds := (stop - start) / fps) < UNSUPPORTED or stop - start < 3:
            footless[start:stop] = False
        elif seconds < 1.5 * LONGEST_FLIGHT:
            curve = np.polyfit(np.arange(stop - start) / fps, height[start:stop], 2)[0]
            gravity = GRAVITY * min(gait.leg_length / HUMAN_LEG, 1)
            footless[start:stop] = not gait.pinned and 2 * curve > -0.35 * gravity
    return footless


def _sliding(gait: Gait, plants: Plants) -> Array:
    """(frames,): a foot that travels along the floor and is not counted as a contact."""
    fps, size, sliding = gait.clip.fps, gait.leg_length, np.zeros(len(gait.clip), bool)
    down = gait.contacts.down.any(axis=2) | gait.contacts.toes
    for foot in range(len(gait.legs)):
        own = [k for k, stance in enumerate(plants.stances) if stance.foot == foot]
        if not own:
            continue
        middles = [(plants.stances[k].start + plants.stances[k].stop) / 2 for k in own]
        level = np.interp(np.arange(len(sliding)), middles, plants.places[own, 2])
        over = (plants.soles[:, foot] - level) / size
        low = (over < ON_THE_FLOOR) & (over > -UNDER)
        low &= ~down[:, foot] & (gait.contacts.postures == Posture.UPRIGHT)
        for seconds, length in LEAST_SLIDES:
            for start, stop in signals.runs(signals.debounce(low, 0, seconds * fps)):
                path = gait.points[start:stop, foot].mean(axis=1)
                sliding[start:stop] |= rot.norm(np.ptp(path, axis=0)) > length * size
    return sliding


def _depth(gait: Gait, plants: Plants, floor: float, surface: "Surface | None") -> Array:
    """(frames,) metres by which the lowest planted sole is under the ground."""
    depth = np.zeros(len(gait.clip))
    if not (stances := gait.stances if surface else plants.stances):
        return depth
    if surface:
        middles = np.array([gait.points[(s.start + s.stop) // 2, s.foot] for s in stances])
        over = middles[..., 2] - surface.heights(middles.reshape(-1, 3)).reshape(-1, 2)
        depths = np.nan_to_num(-over).max(axis=1)
    else:
        depths = np.full(len(stances), -find_floor(gait, floor).offset)
    for stance, under in zip(stances, depths, strict=True):
        depth[stance.start : stance.stop] = np.maximum(depth[stance.start : stance.stop], under)
    return depth
