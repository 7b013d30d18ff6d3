"""Running, from thirty poses of two steps, whose phase goes by the distance covered.

A foot is placed on the player's own path, so many metres ahead of it or behind. While it bears,
it falls behind by just what the player advances, so it stands still at any speed and in any turn.
"""

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.rotations import Array
from .player_body import HEIGHT, SIDES, TOE, Posture

POSES, BEARING = 30, 10  # from a foot's landing to its next, and to its lift-off
LANDS, LEAVES = 0.8, -1.2  # how far it is then ahead of the hips, in spans
LONGEST_SPAN, SPAN_SHARE = 0.42, 0.3  # metres, and of the stride
TURNING = 0.25  # metres that a radian of turning counts as, so that it steps round on the spot
STOPPING = 1.5  # metres by which the stride may change in one metre
TRACK = 0.075  # of each foot from the path
FULL_SPEED = 5.0  # m/s, from which the poses are played at their full size


def _cycle() -> Array:
    """(poses and the first again, 5): a foot's spans ahead, lift and pitch; its arm; the hips."""
    pose = np.arange(POSES + 1.0)
    stance, s = np.minimum(pose / BEARING, 1), np.maximum(pose - BEARING, 0) / (POSES - BEARING)
    ahead = LANDS + (LEAVES - LANDS) * (stance - 1 + signals.ease_out(s))
    ahead -= 4.2 * s * (1 - s) * (1 - 2 * s)
    lift = 2.1 * s * (1 - s) ** 2 + 0.35 * s**2 * (1 - s)
    pitch = (0.9 * stance**2.5 + 5 * s * (1 - s)) * signals.ease_out(s / 0.9)
    turn = 2 * np.pi * pose / POSES
    return np.column_stack([ahead, lift, pitch, np.cos(turn + 0.55), -np.cos(2 * turn - 1.8)])


CYCLE = _cycle()


def stride(speed: Array) -> Array:
    """Metres in two steps. People go faster mostly by longer ones."""
    return 0.6 + 0.75 * speed**0.85


def running(places: Array, yaws: Array, fps: float) -> Posture:
    """Along a path with no jumps. `yaws` turn the figure from facing −Y."""
    steps = rot.norm(np.diff(places, axis=0)) + TURNING * np.abs(np.diff(yaws)) + 1e-9
    gone, posture = np.append(0, steps.cumsum()), Posture.standing(len(places))
    speed = np.gradient(gone) * fps
    # The steps shorten before a stop, or it would end in a sprinter's split.
    strides, slope = stride(signals.blur(speed, 0.15 * fps)), STOPPING * gone
    strides = np.minimum.accumulate(strides - slope) + slope
    strides = np.minimum.accumulate((strides + slope)[::-1])[::-1] - slope
    phase = np.append(0, (2 * steps / (strides[1:] + strides[:-1])).cumsum())
    vigour = np.minimum(signals.blur(speed, 0.06 * fps) / FULL_SPEED, 1) ** 0.7

    track = np.column_stack([places[:, :2], yaws])
    for foot, side in enumerate(SIDES):
        laps = np.arange(-2, np.ceil(phase[-1]) + 3) + foot / 2
        beyond = np.minimum(laps, 0) * strides[0] + np.maximum(laps - phase[-1], 0) * strides[-1]
        plants = np.interp(laps, phase, gone) + beyond
        gaps = np.diff(plants, prepend=-np.inf, append=np.inf)
        spans = np.minimum(SPAN_SHARE * np.minimum(gaps[1:], gaps[:-1]), LONGEST_SPAN)
        events = (plants[:, None] - spans[:, None] * [LANDS, LEAVES]).ravel()
        poses = (POSES * np.arange(len(laps))[:, None] + [0, BEARING]).ravel()
        index = np.interp(gone, events, poses) % POSES
        ahead, lift, pitch, _, _ = signals.at_rows(CYCLE, index).T
        x, y, yaw = _along(track, gone, gone + ahead * np.interp(gone, events, spans.repeat(2))).T
        beside = rot.rotate(rot.about_axis(rot.UP, yaw), np.array([side * TRACK, 0.7 * TOE[1], 0]))
        toe = np.column_stack([x, y, lift * vigour]) + beside - places
        toe = rot.unrotate(rot.about_axis(rot.UP, yaws), toe)
        posture.toes[:, foot] = np.column_stack([toe, yaw - yaws, pitch * vigour])
        posture.bearing[:, foot] = index <= BEARING

        # The arms and hips keep even time, whatever share of it the feet bear for.
        even = (phase - foot / 2 + LANDS / (LANDS - LEAVES) * BEARING / POSES) % 1 * POSES
        swing, bob = signals.at_rows(CYCLE[:, 3:], even).T
        posture.arms[:, foot, 0] = (0.85 * swing + 0.1) * vigour
        posture.arms[:, foot, 2] += (1.3 - 0.3 * swing) * vigour
    posture.height = HEIGHT - 0.005 + (0.03 * bob - 0.04) * vigour
    posture.lean = 0.2 * vigour**2
    return posture


def _along(track: Array, gone: Array, distances: Array) -> Array:
    """The track at these distances. Past its ends it goes straight on."""
    within = np.clip(distances, 0, gone[-1])
    found = signals.at_knots(track, gone, within)
    ways = (track[[1, -1]] - track[[0, -2]]) / (gone[[1, -1]] - gone[[0, -2]])[:, None] * [1, 1, 0]
    return found + (distances - within)[:, None] * ways[(distances > 0).astype(int)]
