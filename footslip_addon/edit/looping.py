"""Make a clip end in its first pose, at its first speed, and facing its first way."""

from dataclasses import replace

import numpy as np

from ..errors import FootslipError
from ..feet.cycles import PERIODS, SEARCHED, TURNING, TWISTED, find_cycle, sketch_of
from ..feet.gait import Gait, read_gait
from ..feet.legs import pelvis
from ..motion import rotations as rot
from ..motion import signals
from ..motion.clip import Pose
from ..motion.loops import find_loop
from ..motion.rotations import Array
from . import likeness
from .courses import Course, base_of, course_of, levelled
from .results import Edited, Sources, planted, with_contacts
from .settings import LoopSettings
from .timing import repeated

POSE_FADE, SPEED_FADE = 1.5, 0.35  # seconds each side of the seam, at most
SPEED_SHOWN = 0.07  # seconds
ROUNDABOUT = np.radians(45)  # a loop that turns by more goes on turning, unless it is one cycle
LEAST_KEPT = 0.4  # of the clip, in its longest loop
CLIMB = 0.1  # leg lengths; a loop whose feet end this much higher goes on climbing
UNLIKE = 0.25  # leg lengths, from which the seam gets a note


def loop(sources: Sources, settings: LoopSettings) -> Edited:
    gait, fps = levelled(sources.gait), sources.gait.clip.fps
    if gait.clip.times[-1] <= PERIODS[0] or len(gait.clip) < 5:
        raise FootslipError(f"a loop needs more than {PERIODS[0]:g} s of motion")
    span = settings.span
    if gait.loop and (span != "cycle" or gait.clip.times[-1] < PERIODS[1]):
        gait, span = repeated(gait, 1), "whole"
    course, notes = course_of(gait), []
    first, last = _span(gait, course, span, settings.search)
    ends = [(gait, course, np.array([row])) for row in (first, last)]
    if likeness.unlikeness(*ends).item() > UNLIKE:
        notes.append("The ends of the loop are far from alike, so it is much changed near them.")
    turn = abs(course.yaws[last] - course.yaws[first])
    straight = turn < ROUNDABOUT or settings.span == "cycle"
    if turn > TWISTED:
        outcome = "is straightened" if straight else "so does each lap; see span"
        notes.append(f"The part that loops turns by {np.degrees(turn):.0f}°, and {outcome}.")
    result = planted(closed(gait, first, last, straight), settings)
    if settings.laps > 1:
        down = result.down[np.arange(settings.laps * (last - first) + 1) % (last - first)]
        result = replace(result, gait=repeated(looping(result.gait), settings.laps), down=down)
    seams = tuple(np.arange(settings.laps) * (last - first) / fps)
    told = f"a loop of {(last - first) / fps:.2f} s, from {first / fps:.2f} s"
    return replace(result, told=told, seams=seams, notes=(*notes, *result.notes))


def looping(gait: Gait) -> Gait:
    """A `closed` clip, with its `Loop` even if it only stands."""
    found = gait.loop or find_loop(gait.clip, pelvis(gait.clip.skeleton, gait.legs))
    if not found:
        raise FootslipError("the clip could not be made to loop")
    return replace(gait, loop=found)


def _span(gait: Gait, course: Course, span: str, search: float) -> tuple[int, int]:
    """The first row, and the one that is to repeat it."""
    fps, lasts = gait.clip.fps, gait.clip.times[-1]
    if span == "whole":
        return 0, len(gait.clip) - 1
    if span == "cycle":
        cycle = find_cycle(sketch_of(gait), slice(round(SEARCHED * fps)))
        return round(cycle.start * fps), round((cycle.start + cycle.period) * fps)
    shortest = max(LEAST_KEPT * lasts, PERIODS[0])
    starts = likeness.candidates(gait, 0, min(search, lasts - shortest))
    ends = likeness.candidates(gait, max(lasts - search, shortest), lasts)
    lengths = (ends - starts[:, None]) / fps
    costs = likeness.unlikeness((gait, course, starts), (gait, course, ends))
    costs += TURNING * np.abs(course.yaws[ends] - course.yaws[starts, None])
    costs += np.where(lengths < shortest, 1e3, 0) - likeness.WASTE * lengths
    i, j = np.unravel_index(costs.argmin(), costs.shape)
    return int(starts[i]), int(ends[j])


def closed(gait: Gait, first: int, last: int, straight: bool = True) -> Gait:
    """These rows, bent so that the last repeats the first. Only smooth offsets are added."""
    rows, base = np.arange(first, last + 1), base_of(gait)
    clip, course = gait.clip[rows], course_of(gait).at(rows)
    place, turn = course.seen_from(Pose(clip), base)
    floors = signals.running_min(gait.points[..., 2].min(axis=(1, 2)), round(0.4 * clip.fps))
    if abs(floors[last] - floors[first]) > CLIMB * gait.leg_length:
        climb = np.linspace(0, place[-1, 2] - place[0, 2], len(rows))[:, None] * rot.UP
        course, place = replace(course, places=course.places + climb), place - climb
    moves = course.moves
    moves += np.diff(_speed_offset(moves, clip.fps), axis=0)
    moves[:, 3] -= moves[:, 3].mean() * straight
    clip = replace(
        clip,
        rotations=_closed_turns(clip.rotations, clip.fps),
        translations=_closed_places(clip.translations, clip.fps),
    )
    local = _closed_places(place, clip.fps), _closed_turns(turn, clip.fps)
    clip = course.going(moves).carrying(clip, base, *local)
    return with_contacts(clip, gait, rows) if gait.spans else read_gait(clip, gait.legs)


def _pose_offset(gap: Array, count: int, fps: float) -> Array:
    """Half of the `gap` from the last frame to the first is closed at each end."""
    fade = signals.ease_out(np.arange(count) / max(min(POSE_FADE * fps, count - 1), 1))
    return np.multiply.outer((fade[::-1] - fade) / 2, gap)


def _speed_offset(steps: Array, fps: float) -> Array:
    """The same for the gap in speed that these steps show. It is zero at both ends."""
    few = min(max(round(SPEED_SHOWN * fps), 2), len(steps))
    apart = np.vstack([steps[:1] * 0, steps[:few] - steps[::-1][:few]]).cumsum(axis=0)
    # The slope of a parabola, since one step is mostly noise, and less what noise could explain.
    powers = np.vander(np.arange(few + 1.0), 3)
    fit = np.linalg.pinv(powers)
    scatter = np.tensordot(np.eye(few + 1) - powers @ fit, apart, 1)
    doubt = 4 * (scatter**2).sum(axis=0) / max(few - 2, 1) * (fit[1] @ fit[1])
    gap = np.tensordot(fit[1], apart, 1)
    gap *= np.maximum(1 - doubt / (gap**2 + 1e-30), 0)
    frames = np.arange(len(steps) + 1)
    bump = frames * np.maximum(1 - frames / min(SPEED_FADE * fps, len(steps)), 0) ** 2
    return np.multiply.outer(-(bump + bump[::-1]) / 2, gap)


def _closed_places(places: Array, fps: float) -> Array:
    places = places + _pose_offset(places[0] - places[-1], len(places), fps)
    return places + _speed_offset(np.diff(places, axis=0), fps)


def _closed_turns(turns: Array, fps: float) -> Array:
    gap = rot.to_rotvec(rot.between(turns[-1], turns[0]))
    turns = rot.multiply(rot.from_rotvec(_pose_offset(gap, len(turns), fps)), turns)
    return rot.multiply(rot.from_rotvec(_speed_offset(rot.spin(turns), fps)), turns)
