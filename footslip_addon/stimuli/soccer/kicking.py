"""A kick: the foot recoils, meets the ball by inverse kinematics, and follows through."""

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.resampling import monotone
from ...motion.rotations import Array
from .player_body import HIPS, SIDES, Posture

BALL_RADIUS = 0.11
TOUCH = 0.07  # the height at which the toes meet the ball
RECOIL, FOLLOW, FADE = 0.15, 0.12, 0.13  # seconds
FLURRY = 0.5  # seconds; kicks that come sooner are made in one movement, with one foot
MOST_TWIST, MOST_SPLAY = np.radians([100, 70])
MOST_SWERVE = np.radians(50)  # from the line to the ball towards the way that it leaves
COMFORTABLE, FARTHEST = 0.6, 1.0  # metres to the ball; between them the foot loses that freedom
LOWEST_HIPS = 0.55


def _yaw(way: Array) -> float:
    """From −Y."""
    return float(np.arctan2(way[0], -way[1]))


def _way(yaw: float) -> Array:
    return np.array([np.sin(yaw), -np.cos(yaw), 0.0])


def add_kicks(posture: Posture, frames: Array, balls: Array, ways: Array, fps: float) -> Array:
    """On these frames the ball is at `balls` and leaves along `ways`. Returns each kick's foot."""
    feet, clock = np.zeros(len(frames), int), np.arange(len(posture.height))
    for flurry in np.split(
        np.arange(len(frames)), np.flatnonzero(np.diff(frames) > FLURRY * fps) + 1
    ):
        feet[flurry] = foot = int(balls[flurry, 0].sum() <= 0)
        first, last = frames[flurry[[0, -1]]] + np.array([-RECOIL, FOLLOW]) * fps
        touches = np.array([_touch(balls[k], ways[k], foot) for k in flurry])
        recoil, through = touches[0].copy(), touches[-1].copy()
        recoil[:3] = HIPS[foot] - 0.4 * _way(recoil[3]) + 0.25 * rot.UP
        through[:3] += 0.2 * rot.unit(ways[flurry[-1]]) + 0.25 * rot.UP
        recoil[4], through[4] = 1.3, -0.1
        when, keys = np.hstack([first, frames[flurry], last]), np.vstack([recoil, touches, through])
        rows = clock[max(int(first - FADE * fps), 0) : int(last + FADE * fps) + 2]
        share = signals.ease_out(np.maximum(first - rows, rows - last) / (FADE * fps))
        wanted = np.column_stack([monotone(np.column_stack([when, k]), rows) for k in keys.T])
        posture.toes[rows, foot] += share[:, None] * (wanted[:, :5] - posture.toes[rows, foot])
        posture.bearing[rows, foot] *= share == 0
        posture.twist[rows] += share * (wanted[:, 5] - posture.twist[rows])
        posture.lean[rows] *= 1 - share
        posture.arms[rows, :, 1] += share[:, None] * np.where(SIDES[foot] == SIDES, 0.35, 0.8)
    return feet


def _touch(ball: Array, way: Array, foot: int) -> Array:
    """The toes' five values as they meet the ball, and the torso's twist."""
    twist = float(np.clip(_yaw(ball), -MOST_TWIST, MOST_TWIST)) * min(
        float(rot.norm(ball)) / COMFORTABLE, 1
    )
    line = ball - rot.rotate(rot.about_axis(rot.UP, twist), HIPS[foot])
    freedom = MOST_SWERVE * np.clip((FARTHEST - rot.norm(line)) / (FARTHEST - COMFORTABLE), 0, 1)
    yaw = _yaw(line) + np.clip(rot.wrap(np.array(_yaw(way) - _yaw(line))), -freedom, freedom)
    toe = ball - np.sqrt(BALL_RADIUS**2 - (BALL_RADIUS - TOUCH) ** 2) * _way(yaw) + TOUCH * rot.UP
    return np.hstack(
        [toe, twist + np.clip(rot.wrap(yaw - twist), -MOST_SPLAY, MOST_SPLAY), 0.2, twist]
    )


def sink(posture: Posture, frames: Array, feet: Array, fps: float) -> None:
    """Lower the hips until the bearing feet reach the ground, and the kicking ones the ball."""
    excess = posture.excess()
    drop = signals.envelope((excess * posture.bearing).max(axis=1), 0.04 * fps)
    reach = int(0.3 * fps) + 1
    for frame, foot in zip(frames, feet, strict=True):
        rows = np.arange(max(frame - reach, 0), min(frame + reach + 1, len(drop)))
        lunge = excess[frame, foot] * signals.ease_out(np.abs(rows - frame) / reach)
        drop[rows] = np.maximum(drop[rows], lunge)
    posture.height = np.maximum(posture.height - drop, LOWEST_HIPS)
