"""Play a motion at other times. Where that skips frames, it is filtered first.

A buzz that is too quick for the new frames would otherwise come out as a slow sway.
"""

import numpy as np

from ..motion import rotations as rot
from ..motion import signals
from ..motion.clip import Clip, Pose
from ..motion.resampling import cubic, resampled, sampled, skips_frames
from ..motion.rotations import Array
from ..slip.clean.ik_bones import move_followers
from ..slip.contacts.foot import BALL, HEEL
from ..slip.contacts.gait import Gait
from .move_foot import reach_leg

EXACT = 0.9  # of the way to a leg's straightest, up to which its foot is put back exactly


def played(gait: Gait, rows: Array, fps: float, strides: Array | float) -> Clip:
    """At (n,) fractional rows that are `strides` apart. A loop is filtered as it repeats."""
    if gait.loop and skips_frames(strides):
        rows = np.clip(rows, 0, len(gait.clip) - 1) + gait.loop.margin
        return resampled(gait.loop.unroll(gait.clip), rows, fps, strides)
    return resampled(gait.clip, rows, fps, strides)


def played_in_footprints(gait: Gait, rows: Array, fps: float, strides: Array | float) -> Clip:
    """The same, for when no cleanup follows. A foot that is on the ground stays where it is.

    The filter spreads a landing into the stance, so its parts are filtered again, each by itself:
    on the heel, flat, and on the ball. The rows must not fall.
    """
    out = played(gait, rows, fps, strides)
    if not skips_frames(strides) or gait.contacts.noise.matters:
        return out
    strides, nearest = np.broadcast_to(strides, rows.shape), rows.round()
    for foot, leg in enumerate(gait.legs):
        pose, turns = Pose(out), rot.continuous(gait.pose.rotation(leg.ankle))
        ankle, turn = pose.position(leg.ankle).copy(), pose.rotation(leg.ankle).copy()
        heel, ball = gait.contacts.down[:, foot].T
        for point, down in ((HEEL, heel & ~ball), (BALL, heel & ball), (BALL, ball & ~heel)):
            pivot = gait.points[:, foot, point]
            arm = rot.unrotate(turns, gait.pose.position(leg.ankle) - pivot)
            own = np.hstack([pivot, arm, turns])
            for start, stop in signals.runs(down):
                on = slice(*np.searchsorted(nearest, (start, stop)))
                found = _within(own, start, stop, rows[on], strides[on])
                turn[on] = rot.unit(found[:, 6:])
                ankle[on] = found[:, :3] + rot.rotate(turn[on], found[:, 3:6])
        reach_leg(out, gait.legs, leg, ankle, turn, EXACT)
    move_followers(out, gait)
    return out


def filtered_for(gait: Gait, fps: float) -> Clip:
    """Its own frames, ready to be shown at this rate. The same clip if that skips none."""
    clip, stride = gait.clip, gait.clip.fps / fps
    if not skips_frames(stride):
        return clip
    return played_in_footprints(gait, np.arange(len(clip)), clip.fps, stride)


def _within(values: Array, start: int, stop: int, rows: Array, strides: Array) -> Array:
    """At the rows nearest to these frames, with only what filtering those frames takes out."""
    own, at = values[start:stop], rows - start
    return cubic(values, rows) + sampled(own, at, strides) - cubic(own, at)
