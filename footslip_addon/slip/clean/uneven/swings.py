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
MARGIN_TIME, LIFT_TIME = 0.1, 0.3
MOST_LIFTS = 12  # in one swing


def clear_swings(
    track: Track, ankle: Array, turns: Turns, planted: Array, fps: float
) -> tuple[Array, Array]:
    """(frames,) metres: the lift that the foot needs, and the room that it then has under it."""
    depth = _depth(track, ankle, turns, planted, signals.inside(~planted, MARGIN_TIME * fps))
    lift = _lifts(depth, planted, fps)
    return lift, np.where(planted, np.inf, lift - depth)


def keep_swings_clear(out: Clip, legs: Legs, leg: Leg, track: Track, planted: Array) -> None:
    """Raise the foot wherever it has still ended up in the ground."""
    pose = Pose(out)
    ankle = pose.position(leg.ankle)
    depth = _depth(track, ankle, foot_turns(pose, leg), planted, np.zeros(len(ankle)))
    if (lift := _lifts(depth, planted, out.fps)).any():
        two_bone.reach(out, leg.chain, ankle + lift[:, None] * rot.UP, leftward(pose, legs))


def _depth(track: Track, ankle: Array, turns: Turns, planted: Array, care: Array) -> Array:
    """(frames,) of the sole in the ground. `care`, from 0 to 1, is the share of the margins."""
    points, care = (track.sole.points(turns) + ankle[:, None])[~planted], care[~planted, None]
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
