"""Lift a swinging foot over whatever lies between its footholds."""

import numpy as np

from ....motion import rotations as rot
from ....motion import signals, two_bone
from ....motion.clip import Clip, Pose
from ....motion.rotations import Array
from ...contacts.foot import foot_turns, leftward
from ...contacts.legs import Leg, Legs
from ...contacts.sole_shape import Turns
from .tracks import Track

# Lengths are in leg lengths, and times in seconds.
MARGIN = 0.04  # around the foot, since the leg's solver may yet move it
CLEARANCE = 0.02  # over an edge
LEEWAY = 0.002
MARGIN_TIME, LIFT_TIME = 0.2, 0.3
HURRIED = (0.1, 0.1)  # a lift of this much, this near a plant, is eased by drawing the foot back
WITHDRAWALS, WITHDRAWAL_TIME = (0.06, 0.12, 0.2), 0.13
MOST_LIFTS = 12  # in one swing


def clear_swings(
    track: Track, ankle: Array, turns: Turns, planted: Array, fps: float
) -> tuple[Array, Array]:
    """Metres: the (frames, 3) move that the foot needs, and the room that it then has under it."""
    care = signals.inside(~planted, MARGIN_TIME * fps)

    def tried(back: Array, skipped: Array) -> tuple[Array, Array]:
        depth = _depth(track, ankle + back, turns, skipped, care)
        lift = _lifts(depth, planted, fps)
        return back + lift[:, None] * rot.UP, np.where(planted, np.inf, lift - depth)

    move, room = tried(np.zeros(ankle.shape), planted)
    away = _from_risers(ankle, move[:, 2] / track.size, planted, fps)
    swings = [slice(a, b) for a, b in signals.runs(~planted) if away[a:b].any()]
    skipped = np.ones(len(ankle), bool)
    for swing in swings:
        skipped[swing] = False
    for size in WITHDRAWALS if swings else ():
        other, other_room = tried(size * track.size * away, skipped)
        jolts = [rot.norm(_acceleration(ankle + each, fps)) for each in (other, move)]
        for swing in swings:
            if jolts[0][swing].max() < jolts[1][swing].max():
                move[swing], room[swing] = other[swing], other_room[swing]
    return move, room


def _from_risers(ankle: Array, lift: Array, planted: Array, fps: float) -> Array:
    """(frames, 3), up to 1 long: out from a riser that leaves a foot no time to rise or drop."""
    away, near = np.zeros(ankle.shape), max(round(HURRIED[1] * fps), 1)
    for start, stop in signals.runs(~planted):
        way = rot.unit(rot.horizontal(ankle[stop - 1] - ankle[start]))
        peak = min(WITHDRAWAL_TIME * fps, (stop - start) / 3)
        since = np.arange(1, stop - start + 1)
        bump = signals.ease_out(np.maximum(1 - since / peak, (since / peak - 1) / 2))[:, None]
        if start and lift[start:stop][:near].max() > HURRIED[0]:
            away[start:stop] -= bump * way
        if stop < len(lift) and lift[start:stop][-near:].max() > HURRIED[0]:
            away[start:stop] += bump[::-1] * way
    return away


def _acceleration(path: Array, fps: float) -> Array:
    return signals.slope(signals.trend(path, 0.02 * fps)[1], 0.02 * fps)


def keep_swings_clear(out: Clip, legs: Legs, leg: Leg, track: Track, planted: Array) -> None:
    """Raise the foot wherever it has still ended up in the ground."""
    pose = Pose(out)
    ankle = pose.position(leg.ankle)
    depth = _depth(track, ankle, foot_turns(pose, leg), planted)
    if (lift := _lifts(depth, planted, out.fps)).any():
        two_bone.reach(out, leg.chain, ankle + lift[:, None] * rot.UP, leftward(pose, legs))


def sole_depth(track: Track, pose: Pose, leg: Leg) -> Array:
    """(frames,) metres by which the sole is in the ground, or is over it if negative."""
    none = np.zeros(len(pose.clip), bool)
    return (
        _depth(track, pose.position(leg.ankle), foot_turns(pose, leg), none) + LEEWAY * track.size
    )


def _depth(
    track: Track, ankle: Array, turns: Turns, planted: Array, care: Array | None = None
) -> Array:
    """(frames,) of the sole in the ground. `care`, from 0 to 1, is the share of the margins.

    With no margins, every corner of the sole is tried.
    """
    points = (track.sole.points(turns, corners=care is None) + ankle[:, None])[~planted]
    care = np.zeros((len(points), 1)) if care is None else care[~planted, None]
    outward = rot.unit(rot.horizontal(points - points.mean(axis=1, keepdims=True)))
    normal = rot.rotate(track.slope[~planted], rot.UP)[:, None]
    outward[..., 2] = -rot.dot(outward, normal) / normal[..., 2]
    points = points + (MARGIN * track.size * care)[..., None] * outward
    heights = track.heights(points.reshape(-1, 3)).reshape(points.shape[:2])
    sunk = np.nan_to_num(heights - points[..., 2], nan=-track.size)
    depth = np.zeros(len(ankle))
    depth[~planted] = sunk.max(axis=1) - LEEWAY * track.size
    depth[~planted] += depth[~planted].clip(0, CLEARANCE * track.size) * care[:, 0]
    return depth


def _lifts(depth: Array, planted: Array, fps: float) -> Array:
    """A sum of smooth arcs that covers `depth`, and is zero on the `planted` frames."""
    lift, width = np.zeros(len(depth)), LIFT_TIME * fps
    for start, stop in signals.runs(~planted):
        frames, own = np.arange(start, stop), lift[start:stop]
        for _ in range(MOST_LIFTS * int(np.ceil((stop - start) / fps))):
            lack = depth[start:stop] - own
            if lack.max() < 1e-4:
                break
            peak = frames[lack.argmax()]
            rise = min(width, peak - start + 1) if start else width
            fall = min(width, stop - peak) if stop < len(depth) else width
            away = np.maximum((peak - frames) / rise, (frames - peak) / fall)
            own += lack.max() * signals.ease_out(away)
    return lift
