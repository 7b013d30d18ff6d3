"""Make a clip end in its first pose, at its first speed, and facing its first way.

Positions are (frames, ..., 3) in metres, and rotations are (frames, ..., 4).
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..errors import FootslipError
from ..motion import rotations as rot
from ..motion import signals
from ..motion.clip import Clip, Pose
from ..motion.loops import find_loop
from ..motion.rotations import Array
from ..notes import Note
from ..slip.contacts.cycles import PERIODS, SEARCHED, TURNING, TWISTED, find_cycle, points_of_gait
from ..slip.contacts.foot import sole_points
from ..slip.contacts.gait import Gait
from ..slip.contacts.legs import pelvis
from . import pose_distance
from .footfalls import strides
from .result import EditInput, EditResult, plant_feet, with_contacts
from .retime_warp import repeated
from .root_path import GROUNDING_TIME, RootPath, levelled, root_path_of, travel_joint_of
from .settings import LoopSettings

TURNING_LOOP = np.radians(45)  # a loop that turns by more goes on turning, unless it is one cycle
LEAST_KEPT = 0.4  # of the clip, in its longest loop
NEARLY = 0.93
SLOW_STRIDE_COST = 0.3  # leg lengths of seam that a stride at no speed counts as
CLIMB = 0.1  # leg lengths; a loop whose feet end this much higher goes on climbing
UNLIKE = 0.25  # leg lengths, from which the seam gets a note

POSE_FADE, SPEED_FADE = 1.5, 0.35  # seconds each side of the seam, at most
SPEED_SHOWN, CORNER = 0.07, 0.05  # seconds over which a speed and a change of it are measured
MOST_DETOUR = 0.04  # radians or metres
MOST_COMPARED = 1_000  # frames of a long clip that a seam is compared with
SHARP = (1.05, 1.35)  # times a joint's sharpest change elsewhere, over which a seam is smoothed


def loop(inputs: EditInput, settings: LoopSettings) -> EditResult:
    gait, fps = levelled(inputs.gait), inputs.gait.clip.fps
    if gait.clip.times[-1] <= PERIODS[0] or len(gait.clip) < 5:
        raise FootslipError(f"a loop needs more than {PERIODS[0]:g} s of motion")
    span = settings.span
    if gait.loop and (span != "cycle" or gait.clip.times[-1] < PERIODS[1]):
        gait, span = repeated(gait, 1), "whole"
    path, notes = root_path_of(gait), []
    first, last = _span(gait, path, span, settings.search)
    ends = pose_distance.states(gait, path, np.array([first, last]))
    if rot.norm(ends[1] - ends[0]) > UNLIKE and not _ends_meet(gait.clip[first : last + 1]):
        notes.append(Note("unlike_loop"))
    turn = abs(path.yaws[last] - path.yaws[first])
    straight = turn < TURNING_LOOP or settings.span == "cycle"
    if turn > TWISTED:
        code = "loop_straightened" if straight else "loop_turns"
        notes.append(Note(code, degrees=np.degrees(turn)))
    result = plant_feet(close_range(gait, first, last, straight), settings)
    if settings.laps > 1:
        down = result.down[np.arange(settings.laps * (last - first) + 1) % (last - first)]
        result = replace(result, gait=repeated(result.gait, settings.laps), down=down)
    seams = tuple(np.arange(settings.laps) * (last - first) / fps)
    choice = Note("looped", seconds=(last - first) / fps, start=first / fps)
    return replace(result, choice=choice, seams=seams, notes=(*notes, *result.notes))


def _span(gait: Gait, path: RootPath, span: str, search: float) -> tuple[int, int]:
    """The first row, and the one that is to repeat it."""
    fps, lasts = gait.clip.fps, gait.clip.times[-1]
    if span == "whole":
        return 0, len(gait.clip) - 1
    found = np.array(strides(gait)).reshape(-1, 2)
    if span == "cycle" and len(found):
        return _best_stride(gait, path, found[found[:, 0] <= found[0, 0] + SEARCHED * fps])
    if span == "cycle":
        cycle = find_cycle(points_of_gait(gait), slice(round(SEARCHED * fps)))
        return round(cycle.start * fps), round((cycle.start + cycle.period) * fps)
    # A short walk's ends may be most alike half a stride apart, but only a whole one loops.
    stride = NEARLY * np.diff(found).min() / fps if len(found) else 0.0
    shortest = max(LEAST_KEPT * lasts, PERIODS[0], stride)
    starts = pose_distance.candidate_frames(gait, 0, min(search, lasts - shortest))
    ends = pose_distance.candidate_frames(gait, max(lasts - search, shortest), lasts)
    lengths = (ends - starts[:, None]) / fps
    (costs,) = _seam_costs(gait, path, [(starts, ends)])
    costs += np.where(lengths < shortest, 1e3, 0) - pose_distance.SECOND_WORTH * lengths
    i, j = np.unravel_index(costs.argmin(), costs.shape)
    return int(starts[i]), int(ends[j])


def _seam_costs(gait: Gait, path: RootPath, seams: list[tuple[Array, Array]]) -> Iterator[Array]:
    """For each pair of rows to start and end on, (starts, ends) leg lengths."""
    rows = np.unique(np.concatenate([each for seam in seams for each in seam]))
    states = pose_distance.states(gait, path, rows)
    for starts, ends in seams:
        turns = np.minimum(np.abs(path.yaws[ends] - path.yaws[starts, None]), TURNING_LOOP)
        a, b = (states[np.searchsorted(rows, each)] for each in (starts, ends))
        yield pose_distance.between(a, b) + TURNING * turns


def _best_stride(gait: Gait, path: RootPath, found: Array) -> tuple[int, int]:
    """From any phase, about as long as one that was found there, and at the walk's full pace."""
    fps, best = gait.clip.fps, (np.inf, 0, 0)
    paces = rot.norm(signals.rough_blur(gait.contacts.body_velocity, 0.25 * fps))[
        found.sum(axis=1) // 2
    ]
    seams = []
    for first, last in found / fps:
        reach = (last - first) / 2
        starts = pose_distance.candidate_frames(gait, first - reach, first + reach)
        seams.append((starts, pose_distance.candidate_frames(gait, last - reach, last + reach)))
    each = seams, _seam_costs(gait, path, seams), np.diff(found), paces / paces.max()
    for (starts, ends), costs, length, pace in zip(*each, strict=True):
        shares = (ends - starts[:, None]) / length
        costs += SLOW_STRIDE_COST * max(NEARLY - pace, 0)
        costs[(shares < NEARLY) | (shares > 1 / NEARLY)] += 1e3
        i, j = np.unravel_index(costs.argmin(), costs.shape)
        best = min(best, (costs[i, j], int(starts[i]), int(ends[j])))
    return best[1:]


def _ends_meet(clip: Clip) -> bool:
    """Whether its ends are under a frame apart. Any change of speed between them is then meant."""
    rows = np.arange(0, len(clip) - 1, -(-len(clip) // MOST_COMPARED))
    steps = rot.angle_between(clip.rotations[rows, 1:], clip.rotations[rows + 1, 1:]).mean()
    return bool(rot.angle_between(clip.rotations[0, 1:], clip.rotations[-1, 1:]).mean() < steps)


def close_range(gait: Gait, first: int, last: int, straight: bool = True) -> Gait:
    """These rows, bent so that the last repeats the first. Only smooth offsets are added."""
    rows, base = np.arange(first, last + 1), travel_joint_of(gait)
    clip, path = gait.clip[rows], root_path_of(gait).at(rows)
    place, turn = path.to_local(Pose(clip), base)
    floors = signals.running_min(gait.points[..., 2].min(axis=(1, 2)), round(0.4 * clip.fps))
    if abs(floors[last] - floors[first]) > CLIMB * gait.leg_length:
        climb = np.linspace(0, place[-1, 2] - place[0, 2], len(rows))[:, None] * rot.UP
        path, place = replace(path, places=path.places + climb), place - climb
    moves = path.moves
    moves += np.diff(speed_offset(moves, clip.fps), axis=0)
    if straight:
        moves[:, 3] -= moves[:, 3].mean()
    if straight and gait.contacts.down[rows].any(axis=2).all(axis=0).any():
        # A foot that never lifts goes nowhere, so neither can the body.
        drift = np.diff(path.with_moves(moves).places, axis=0).mean(axis=0)
        moves[:, :3] -= rot.unrotate(path.with_moves(moves).turns[:-1], drift)
    fps, found = clip.fps, not _ends_meet(clip)
    turns = close_rotations(clip.rotations, fps, found)
    turns = without_corner(turns, fps) if found else turns
    clip = replace(
        clip, rotations=turns, translations=close_positions(clip.translations, fps, found)
    )
    place, turn, laid = (
        close_positions(place, fps, found),
        close_rotations(turn, fps, found),
        path.with_moves(moves),
    )
    # Bent legs may no longer reach the ground, or may reach through it, so the body makes that up.
    lowest = sole_points(Pose(laid.to_world(clip, base, place, turn)), gait.feet)[..., 2].min(
        axis=(1, 2)
    )
    sunk = close_positions(
        (gait.points[rows, ..., 2].min(axis=(1, 2)) - lowest)[:, None], fps, False
    )
    sunk = signals.blur(np.tile(sunk[:-1], (3, 1)), GROUNDING_TIME * fps)[last - first :][
        : len(rows)
    ]
    clip = laid.to_world(clip, base, place + sunk * rot.UP, turn)
    lap = find_loop(clip, pelvis(clip.skeleton, gait.legs))
    return replace(with_contacts(clip, gait, rows), loop=lap)


def _pose_offset(gap: Array, count: int, fps: float) -> Array:
    """Half of the `gap` from the last frame to the first is closed at each end."""
    fade = signals.ease_out(np.arange(count) / max(min(POSE_FADE * fps, count - 1), 1))
    return np.multiply.outer((fade[::-1] - fade) / 2, gap)


def speed_offset(steps: Array, fps: float) -> Array:
    """The offset that closes the gap in speed of (frames − 1, ...) steps. It is 0 at both ends."""
    few = min(max(round(SPEED_SHOWN * fps), 2), len(steps))
    apart = np.vstack([steps[:1] * 0, steps[:few] - steps[::-1][:few]]).cumsum(axis=0)
    # The slope of a parabola, since one step is mostly noise, and less what noise could explain.
    powers = np.vander(np.arange(few + 1.0), 3)
    fit = np.linalg.pinv(powers)
    scatter = np.tensordot(np.eye(few + 1) - powers @ fit, apart, 1)
    doubt = 4 * (scatter**2).sum(axis=0) / max(few - 2, 1) * (fit[1] @ fit[1])
    gap = np.tensordot(fit[1], apart, 1)
    gap *= np.maximum(1 - doubt / (gap**2 + 1e-30), 0)
    # A large gap is closed sooner, or it would carry the joint far from its pose.
    width = np.clip(
        13.5 * MOST_DETOUR / (rot.norm(gap) + 1e-12), max(2 * CORNER * fps, 2), SPEED_FADE * fps
    )
    frames = np.arange(len(steps) + 1).reshape(-1, *[1] * np.ndim(width))
    bump = frames * np.maximum(1 - frames / np.minimum(width, len(steps)), 0) ** 2
    return -(bump + bump[::-1])[..., None] / 2 * gap


def close_positions(places: Array, fps: float, in_speed: bool = True) -> Array:
    places = places + _pose_offset(places[0] - places[-1], len(places), fps)
    return places + speed_offset(np.diff(places, axis=0), fps) if in_speed else places


def close_rotations(turns: Array, fps: float, in_speed: bool = True) -> Array:
    rows, out = _ends(len(turns), round(POSE_FADE * fps) + 4), turns.copy()  # no others change
    gap = rot.to_rotvec(rot.between(turns[-1], turns[0]))
    own = rot.multiply(rot.from_rotvec(_pose_offset(gap, len(rows), fps)), turns[rows])
    if in_speed:
        own = rot.multiply(rot.from_rotvec(speed_offset(rot.spin(own), fps)), own)
    out[rows] = own
    return out


def _ends(frames: int, reach: int) -> Array:
    """The rows that are within reach of either end."""
    rows = np.arange(frames)
    return rows[np.minimum(rows, rows[::-1]) < reach]


def without_corner(turns: Array, fps: float) -> Array:
    """Smooth the seam of a closed loop, where jitter that was cut and rejoined left a corner."""
    lag, period = max(round(CORNER * fps), 1), len(turns) - 1
    if period <= 8 * lag:
        return turns

    def sharpest(own: Array) -> Array:
        spins = rot.to_rotvec(rot.between(own[:-lag], own[lag:]))
        return rot.norm(spins[lag:] - spins[:-lag]).max(axis=0)

    rows, out = np.arange(-4 * lag, 4 * lag + 1), turns.copy()
    seam = rot.continuous(turns[rows % period])
    parts = [turns] if period < MOST_COMPARED else [turns[:MOST_COMPARED], turns[-MOST_COMPARED:]]
    usual = np.max([sharpest(part) for part in parts], axis=0)
    excess = sharpest(seam[2 * lag : -2 * lag]) / (usual + 1e-9)
    needed = 1 - signals.ease_out((excess - SHARP[0]) / (SHARP[1] - SHARP[0]))
    smooth = rot.unit(signals.trend(seam, 0.6 * lag)[0])
    share = signals.ease_out((np.abs(rows) - lag) / (3 * lag))[:, None] * needed
    out[rows % period] = rot.towards(seam, smooth, share)
    out[-1] = out[0]
    return out
