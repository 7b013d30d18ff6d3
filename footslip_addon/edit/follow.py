"""Walk a cycle along a route.

The cycle is laid along the route at its own speed, and only then played at the speeds asked for.
So its phase goes by distance, and a foot that is planted at one speed is planted at any.
"""

from dataclasses import replace

import numpy as np

from ..errors import FootslipError
from ..motion import rotations as rot
from ..motion import signals
from ..motion.clip import Clip, sample_times
from ..motion.resampling import resampled
from ..motion.rotations import Array
from ..notes import Note
from ..slip.clean.ik_bones import move_followers
from ..slip.contacts.foot import BALL
from ..slip.contacts.gait import WALKING, Gait
from ..slip.contacts.ground import find_ground
from ..slip.contacts.legs import pelvis
from . import notation, routes
from .footfalls import strides
from .jerks import without_jerks
from .loop import loop
from .move_foot import aim_leg, reach_leg
from .result import EditInput, EditResult, check_length, plant_feet, with_contacts
from .retime_warp import repeated
from .root_path import (
    ASKEW,
    levelled,
    root_path_of,
    transform_joint,
    travel_joint_of,
    with_root_motion,
)
from .routes import Route
from .settings import FollowSettings, LoopSettings
from .stops import find_stops, fit_steps, standing_rows

ROUNDING, STEERING, BANKING = 0.1, 0.3, 0.5  # leg lengths over which each is smoothed
GRAVITY = 9.81
MOST_LEAN = np.radians(25)
OUTREACH = 0.4  # leg lengths from under the hips to a foot that is landing or leaving
LEVEL = np.radians(1)
EVEN = 0.02  # of a step's length
TIGHTEST = 0.6  # leg lengths of radius, below which a turn gets a note
NATURAL = (0.4, 2.0)  # of the cycle's own speed; a mean beyond these gets a note


def follow(inputs: EditInput, settings: FollowSettings) -> EditResult:
    route = inputs.route or routes.spline(notation.points(settings.path))
    route.check()
    cycle, notes = _cycle(inputs, settings)
    assert cycle.loop
    fps, period = cycle.clip.fps, cycle.loop.period
    stride = float(rot.norm(rot.horizontal(cycle.loop.shift)))
    own, stepping = stride * fps / period, strides(repeated(cycle, 3))
    if own < (1 if stepping else 3) * WALKING * cycle.leg_length:
        raise FootslipError("no walk or run was found: the part that repeats best goes nowhere")
    ahead = rot.rotate(root_path_of(cycle).turns, np.eye(3)[0]).mean(axis=0)
    if rot.dot(rot.unit(ahead), rot.unit(cycle.loop.shift)) < np.cos(ASKEW):
        notes += (Note("cycle_sideways"),)
    laps = route.length / stride
    if route.closed and laps > 2:
        laps = round(laps)  # so that a lap of the route loops too
    per_row = route.length / laps / period
    gone = _distances(route, notation.speeds(settings.speed), per_row * fps, cycle.clip)

    stops = find_stops(gone, per_row, period, ends=not route.closed)
    standing, on_both_feet = standing_rows(cycle)
    distances, their_rows = fit_steps(stops, standing, per_row, period)
    rows = period + np.interp(gone, distances, their_rows)

    straight = repeated(cycle, int(np.ceil(rows.max() / period)) + 1)
    along = np.interp(np.arange(len(straight.clip)) - period, their_rows, distances)
    order = np.argsort(gone, kind="stable")
    speeds = np.interp(along, gone[order], np.abs(np.gradient(gone))[order] * fps)
    laid, radius = _along_route(straight, period, route, along, speeds, settings)
    clip = resampled(laid, rows, fps, inputs.strides(rows))
    result = plant_feet(with_contacts(clip, straight, rows), settings)

    mean = np.abs(np.diff(gone)).mean() * fps
    if not NATURAL[0] < mean / own < NATURAL[1]:
        notes += (Note("unnatural_speed", own=own, mean=mean),)
    if radius < TIGHTEST * cycle.leg_length:
        notes += (Note("tight_turn", radius=radius),)
    if gone.max() < route.length - stride / 2:
        notes += (Note("stops_early", distance=gone.max(), length=route.length),)
    if not on_both_feet and len(find_stops(gone, per_row, period, ends=False)):
        notes += (Note("stops_on_one_foot"),)
    choice = Note("followed", distance=gone.max(), stride=per_row * period)
    seams = np.flatnonzero(np.diff(rows // period)) / fps
    distinct = {repr(note): note for note in notes + result.notes}.values()
    return replace(result, choice=choice, seams=tuple(seams), notes=tuple(distinct))


def _cycle(inputs: EditInput, settings: FollowSettings) -> tuple[Gait, tuple[Note, ...]]:
    gait = with_root_motion(inputs.gait)
    wanted = LoopSettings(span="cycle", clean=settings.clean)
    made = loop(replace(inputs, gaits=[gait]), wanted)
    return levelled(made.gait), made.notes


def _distances(route: Route, speeds: Array, own: float, source: Clip) -> Array:
    """Along the route, on each frame."""
    if route.pacing and not len(speeds):
        times, shares = route.pacing
        check_length(times[-1] * source.fps, source)
        at = sample_times(max(times[-1], 1 / source.fps), source.fps)
        return np.interp(at, times, shares) * route.length
    speeds = speeds if len(speeds) else np.array([[0, own]])
    check_length(routes.seconds_needed(speeds, route.length) * source.fps, source)
    if len(speeds) == 1:  # a whole number of frames, so that it arrives exactly
        frames = max(round(route.length / speeds[0, 1] * source.fps), 1)
        return np.linspace(0, route.length, frames + 1)
    return routes.distances_at(speeds, route.length, source.fps)


def _along_route(
    gait: Gait, period: int, route: Route, along: Array, speeds: Array, settings: FollowSettings
) -> tuple[Clip, float]:
    """A straight walk bent so that its rows are `along` the route, and its least radius."""
    rows, per_row = np.arange(len(along)), np.gradient(along)
    hips = rot.horizontal(gait.pose.position(pelvis(gait.clip.skeleton, gait.legs)))
    step = (hips[period] - hips[0]) / period
    origin = (hips - rows[:, None] * step)[:period].mean(axis=0) + find_ground(gait).origin * rot.UP
    per_leg = gait.leg_length / per_row[0]
    places = signals.trend(route.at(along), ROUNDING * per_leg)[0]
    ways = signals.trend(places, STEERING * per_leg)[1]
    # The angle is smoothed and not the way, which would flip where the path doubles back.
    x, y, _ = np.gradient(places, axis=0).T
    yaws = signals.trend(np.unwrap(np.arctan2(y, x)), STEERING * per_leg)[0]
    bends = np.gradient(yaws) / per_row
    turns = yaws - np.arctan2(step[1], step[0])

    def bent(at: Array, tilt: Array) -> tuple[Array, Array]:
        """The turn and shift that take the walk's surroundings at these rows onto the route."""
        at = np.clip(at, 0, rows[-1])
        turn = rot.multiply(rot.about_axis(rot.UP, signals.at_rows(turns, at)), tilt)
        return turn, signals.at_rows(places, at) - rot.rotate(turn, origin + at[:, None] * step)

    lean = signals.blur(np.arctan(speeds**2 * bends / GRAVITY), BANKING * per_leg) * settings.lean
    banked = rot.about_axis(-rot.unit(step), np.clip(lean, -MOST_LEAN, MOST_LEAN))
    slopes = np.arctan2(ways[:, 2], per_row)
    # On a slope the hips go lower, by as much as the downhill foot is when it is farthest off.
    sunk = signals.blur(np.abs(np.sin(slopes)), BANKING * per_leg) * OUTREACH * gait.leg_length
    turn, shift = bent(rows, banked)
    raw = transform_joint(gait.clip, travel_joint_of(gait), turn, shift - sunk[:, None] * rot.UP)
    out = raw.copy()
    for foot, leg in enumerate(gait.legs if settings.clean else ()):
        # A foot is bent as the route is where it stands, so while it stands nothing changes.
        abreast = (gait.points[:, foot, BALL] - origin) @ step / (step @ step)
        down, held = gait.contacts.down[:, foot].any(axis=1), np.zeros(len(rows))
        for start, stop in signals.runs(down):
            held[start:stop] = np.median(abreast[start:stop]) - abreast[start:stop]
        abreast += signals.fade_outward(held[:, None], down, 0.15 * out.fps, 0.03 * out.fps)[:, 0]
        pitch = rot.about_axis(rot.cross(rot.unit(step), rot.UP), np.interp(abreast, rows, slopes))
        turn, shift = bent(abreast, pitch)
        ankle = rot.rotate(turn, gait.pose.position(leg.ankle)) + shift
        turn = rot.multiply(turn, gait.pose.rotation(leg.ankle))
        aim_leg(out, leg, ankle, turn)
        # On the level and in even steps, the cleanup finds a smoother way to close the rest.
        if np.abs(slopes).max() > LEVEL or np.ptp(per_row) > EVEN * per_row[0]:
            reach_leg(out, gait.legs, leg, ankle, turn)
    out = without_jerks(gait.with_clip(raw), out)
    move_followers(out, gait)
    shown = (along >= 0) & (along <= route.length)
    return out, float(1 / max(np.abs(bends[shown]).max(), 1e-9))
