"""A generated hop on the left foot, on the spot. The ball lands in one place and does not slip."""

from dataclasses import dataclass

import numpy as np

from ...options import Settings, option
from .. import rotations as rot
from .. import signals
from ..clip import Clip, Pose, at_rest, sample_times
from ..rotations import Array
from .walk import ANKLE_HEIGHT, BALL, HIP, SHIN, THIGH, X, Y, Z, figure_skeleton, solve_leg

GRAVITY = 9.81
POINTED, SUNK = np.radians((34, 5))  # the foot's pitch as it lands, and at the lowest point
SPOT = np.array([0.035, -0.07, ANKLE_HEIGHT + BALL[2]])  # of the ball: under the body's weight


@dataclass(frozen=True)
class HopSettings(Settings):
    height: float = option(
        0.1, "Height", "How far the body rises in the air", limits=(0.01, 0.15), unit="m"
    )
    period: float = option(0.6, "Period", "From one hop to the next", limits=(0.45, 0.8), unit="s")
    seconds: float = option(3.0, "Length", "Length of the motion", limits=(0.1, 3600), unit="s")
    fps: int = option(60, "Frame Rate", "Frames per second", limits=(10, 480), unit="fps")


def _rise(times: Array, settings: HopSettings) -> tuple[Array, Array]:
    """The pelvis's height over where it lands, and how far it has sunk, from 0 to 1.

    It falls freely in the air, and on the ground it is a mass on a spring. Time begins at the
    lowest point.
    """
    speed = np.sqrt(2 * GRAVITY * settings.height)
    stance = settings.period - 2 * speed / GRAVITY
    since = (times + stance / 2) % settings.period
    sunk, aloft = np.sin(np.pi * np.minimum(since / stance, 1)), np.maximum(since - stance, 0)
    return speed * (aloft - sunk * stance / np.pi) - GRAVITY * aloft**2 / 2, sunk


def generate_hop(settings: HopSettings) -> Clip:
    skeleton, times = (
        figure_skeleton(),
        sample_times(settings.seconds, settings.fps, settings.seconds),
    )
    clip, joint = at_rest(skeleton, len(times), settings.fps), skeleton.names.index
    (rise, sunk), angle = _rise(times, settings), 2 * np.pi * times / settings.period
    low, late = np.cos(angle), np.cos(angle - 0.7)

    def pose(name: str, *degrees: Array | float) -> None:
        angles = np.stack(np.broadcast_arrays(*degrees), axis=-1)
        clip.rotations[:, joint(name)] = rot.from_euler(np.radians(angles), (0, 1, 2))

    # It leans over the standing leg, and folds a little at each landing.
    pose("Hips", 5 + 3 * low, 2, 4 * np.sin(angle))
    pose("Spine", 1 + 2 * late, 2, -3 * np.sin(angle))
    pose("Head", -4 - 3 * late, -3, 0)
    for name, side in (("Left", 1), ("Right", -1)):
        pose(f"{name}Arm", -8 + 9 * late, -side * (38 - 7 * late), 0)
        pose(f"{name}ForeArm", -58 + 10 * late, 0, 0)
    pose("RightUpLeg", -14 - 4 * low, 1, 0)
    pose("RightLeg", 88 - 7 * late, 0, 0)
    pose("RightFoot", 25, 0, 0)

    height = signals.ease_out(1 - np.maximum(rise, 0) / settings.height)
    pitch = POINTED + (SUNK - POINTED) * sunk
    foot = rot.about_axis(X, pitch)
    ball = SPOT + (np.maximum(rise, 0) * (1 + 0.1 * height))[:, None] * Z
    ankle = ball - rot.rotate(foot, BALL)
    landing = SPOT - rot.rotate(rot.about_axis(X, POINTED), BALL)
    tallest = landing[2] + (THIGH + SHIN) * np.cos(np.radians(22) / 2) - HIP[2]
    clip.translations[:, 0] = (tallest + rise)[:, None] * Z + (0.02 * low)[:, None] * Y

    thigh, knee = solve_leg(ankle - Pose(clip).position(joint("LeftUpLeg")))
    clip.rotations[:, joint("LeftUpLeg")] = rot.multiply(rot.inverse(clip.rotations[:, 0]), thigh)
    clip.rotations[:, joint("LeftLeg")] = knee
    clip.rotations[:, joint("LeftFoot")] = rot.multiply(
        rot.inverse(rot.multiply(thigh, knee)), foot
    )
    clip.rotations[:, joint("LeftToeBase")] = rot.about_axis(X, -pitch * (1 - 0.7 * height))
    return clip
