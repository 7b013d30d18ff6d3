"""Whether the legs can be carrying the body, and where a body with no root motion must be.

Points are in leg lengths with Z up, and speeds in leg lengths a second.
"""

import re
from enum import IntEnum

import numpy as np

from ...motion import layout, limbs, signals
from ...motion import rotations as rot
from ...motion.clip import Clip, Pose, Skeleton
from ...motion.rotations import Array

GRAVITY = 9.81  # m/s²
BESIDE = 0.33  # hips this far to the side of the feet, and low, rest on something else
SEAT_HEIGHT, LYING_HEIGHT = 0.78, 0.28  # of the hips over the lowest foot
GRIP_HEIGHT = 0.55  # of the hands over the hips
HAND_RATE = 10  # poses a second
TAKE_OFF = 0.9  # legs that straighten and fold this fast leave and meet the ground
LONGEST_FLIGHT = 1.0  # seconds

_WRIST = re.compile(r"(wrist|hand)( [lr])?$")


class Posture(IntEnum):
    UPRIGHT = 0  # standing, walking or in flight
    SEATED = 1  # or kneeling: a foot may rest on the floor, but does not carry the body
    OFF_FEET = 2  # lying, or hanging by the hands


def find_postures(clip: Clip, points: Array, hips: Array, leg_length: float) -> Array:
    """(frames,), from (frames, feet, heel and ball, 3) points and (frames, 3) hips."""
    postures = np.zeros(len(hips), np.int8)
    if points.shape[1] > 2:
        return postures
    over = layout.side_by_side(
        (hips - points.mean(axis=(1, 2)))[:, :2], hips[:, 2] - points[..., 2].min(axis=(1, 2))
    )
    over = signals.rough_blur(over, 0.2 * clip.fps)
    resting = (rot.norm(over[:, :2]) > BESIDE) & (over[:, 2] < SEAT_HEIGHT)
    resting = signals.debounce(resting, 0.7 * clip.fps, min(0.5 * clip.fps, len(hips)))
    postures[resting] = np.where(over[resting, 2] < LYING_HEIGHT, Posture.OFF_FEET, Posture.SEATED)
    postures[_hanging(clip, points, hips, leg_length)] = Posture.OFF_FEET
    return postures


def named_wrists(skeleton: Skeleton) -> list[int]:
    names = map(limbs.words, skeleton.names)
    return [joint for joint, name in enumerate(names) if _WRIST.search(name)]


def _hanging(clip: Clip, points: Array, hips: Array, leg_length: float) -> Array:
    """(frames,): where a raised hand is much stiller than either foot."""
    hands = named_wrists(clip.skeleton)
    stride = max(round(clip.fps / HAND_RATE), 1)
    if not hands or len(clip) <= 2 * stride or is_pinned(hips):
        return np.zeros(len(clip), bool)
    grips, fps = Pose(clip[::stride]).positions(hands) / leg_length, clip.fps / stride
    reach = grips - hips[::stride, None]  # a body hangs under its hands, and pushes from behind
    raised = reach[..., 2] > np.maximum(GRIP_HEIGHT, rot.norm(reach[..., :2]))
    if not raised.any():
        return np.zeros(len(clip), bool)
    hand, foot = (
        signals.blur(rot.norm(signals.slope(each, 0.15 * fps)) * fps, 0.3 * fps)
        for each in (grips, points[::stride].reshape(len(grips), -1, 3))
    )
    held = (raised & (hand < np.minimum(0.3 * foot.min(axis=1, keepdims=True) - 0.005, 0.1))).any(
        axis=1
    )
    return signals.debounce(held, fps, 0.8 * fps).repeat(stride)[: len(clip)]


def is_pinned(root: Array) -> bool:
    """Whether a (frames, 3) root never moves, as in the output of many pose estimators."""
    return bool(np.ptp(root, axis=0).max() < 1e-4)


def missing_height(points: Array, fps: float, leg_length: float) -> Array:
    """(frames,): how far to raise a pinned body so that its lowest foot stays on one level.

    Between a push that straightens the legs and a landing that folds them, it flies.
    """
    height = signals.smoothed(-points[..., 2].min(axis=(1, 2)), 0.02 * fps)
    speed, fall = signals.slope(height, 0.025 * fps) * fps, GRAVITY / leg_length / fps**2
    landed, standing = 0, np.ones(len(height), bool)
    for start, stop in signals.runs(speed > TAKE_OFF):
        off = start + int(speed[start:stop].argmax())
        due = 2 * speed[off] / fps / fall  # the frames after which gravity brings it back
        window = np.arange(stop, min(off + round(min(2 * due, LONGEST_FLIGHT * fps)), len(speed)))
        window = window[window > off + due / 2]
        if off < landed:
            continue
        if len(window) and speed[window].min() < -TAKE_OFF / 2:
            landed = int(window[speed[window].argmin()])
            since = np.arange(landed - off + 1)
            arc = np.linspace(height[off], height[landed], len(since))
            arc += fall / 2 * since * since[::-1]
        elif off + 2 * due >= len(speed):  # the clip ends in the air
            landed, since = len(speed) - 1, np.arange(len(speed) - off)
            arc = height[off] + fall / 2 * since * (due - since)
        else:
            continue
        height[off : landed + 1] = np.maximum(height[off : landed + 1], arc)
        standing[off + 1 : landed] = False
    return height - np.quantile(height[standing], 0.75)


def in_flight(hips: Array, fps: float, leg_length: float) -> Array:
    """(frames,): where the hips fall too freely for a leg to be holding them up."""
    speed = signals.slope(hips[:, 2], 0.03 * fps) * fps
    falling = signals.slope(speed, 0.03 * fps) * fps * leg_length < -0.45 * GRAVITY
    return signals.distance_to(falling) <= 0.04 * fps
