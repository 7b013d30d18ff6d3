"""Where each camera rig stands and looks, so that the whole character stays in the picture."""

from dataclasses import dataclass

import numpy as np

from ..feet.gait import Gait
from ..feet.ground import Ground
from ..feet.legs import pelvis
from ..motion import rotations as rot
from ..motion import signals
from ..motion.clip import Pose
from ..motion.rotations import Array
from .settings import CameraSettings

FIELD_OF_VIEW = np.radians(35)  # vertical; Strawn's, and ours for every rig
STRAWN_DISTANCE = 4.25
STRAWN_SPEED = 2.1
ORBIT_SPEED = np.radians(30)
DOLLY_RANGE = 2.0  # the far end, in distances of the near end
STEADY = 0.4  # seconds of smoothing on what a moving camera aims at
MARGIN = 0.25  # leg lengths around each joint, for flesh and air
POSES_PER_SECOND = 30

# Degrees round from straight ahead of the character towards its right, and degrees above.
_VIEWS = {
    "side": (90, 10),
    "front": (0, 12),
    "three-quarter": (45, 15),
    "strawn-still": (90, 10),
    "strawn-tracking": (90, 10),
    "follow": (70, 14),
    "orbit": (90, 14),
    "dolly": (70, 14),
}
_STILL = ("side", "front", "three-quarter", "strawn-still")


@dataclass(frozen=True, eq=False)
class CameraPath:
    rows: Array  # of the clip; just one for a still camera
    positions: Array
    rotations: Array


def path_axes(gait: Gait) -> Array:
    """Rows for ahead, left and up, over the clip as a whole."""
    ahead = gait.heading.mean(axis=0)
    ahead = rot.unit(ahead if rot.norm(ahead) > 0.3 else gait.heading[0])
    return np.array([ahead, rot.cross(rot.UP, ahead), rot.UP])


def solve_camera(gait: Gait, ground: Ground, settings: CameraSettings, aspect: float) -> CameraPath:
    """`aspect` is the picture's width over its height."""
    kind, clip = settings.camera, gait.clip
    stride = max(int(clip.fps / POSES_PER_SECOND), 1)
    rows = np.unique(np.append(np.arange(0, len(clip), stride), len(clip) - 1))
    times = clip.times[rows]
    points = rot.unrotate(ground.turn, _outline(gait, rows) - ground.origin)
    bounds = np.array([points.min(axis=(0, 1)), points.max(axis=(0, 1))])
    azimuth, elevation = np.radians(_VIEWS[kind])
    ahead = path_axes(gait)[0]
    yaw = np.full(len(rows), np.arctan2(ahead[1], ahead[0]))

    if kind in _STILL:
        level = _view(yaw[:1] - azimuth, 0.0)
        seen = rot.unrotate(level, points.reshape(-1, 3))
        aims = rot.rotate(level, (seen.min(axis=0) + seen.max(axis=0)) / 2)
    else:
        hips = gait.pose.position(pelvis(clip.skeleton, gait.legs))
        hips = signals.trend(rot.unrotate(ground.turn, hips - ground.origin), STEADY * clip.fps)[0]
        aims = rot.level(hips[rows]) + bounds[:, 2].mean() * rot.UP
    if kind in ("follow", "dolly"):
        turning = np.unwrap(np.arctan2(gait.heading[:, 1], gait.heading[:, 0]))
        yaw = signals.blur(turning, 3 * STEADY * clip.fps)[rows]
    elif kind == "orbit":
        yaw += ORBIT_SPEED * times

    turns = _view(yaw - azimuth, elevation)
    distance = _distance(points - aims[:, None], turns, MARGIN * gait.leg_length, aspect)
    if kind.startswith("strawn"):
        distance = max(distance, STRAWN_DISTANCE / np.cos(elevation))
    factor = np.ones(len(rows))
    if kind == "dolly":
        ends = (DOLLY_RANGE, 1.0) if settings.dolly == "in" else (1.0, DOLLY_RANGE)
        factor = np.interp(times, times[[0, -1]], ends)
    positions = aims + rot.rotate(turns, rot.UP) * (distance * factor)[:, None]
    if kind == "strawn-tracking":
        # It passes the character in the middle of the clip, on a straight line.
        middle = len(rows) // 2
        positions = positions[middle] + ahead * STRAWN_SPEED * (times - times[middle])[:, None]
        x, y, z = (positions - aims).T
        turns = _view(np.arctan2(y, x), np.arctan2(z, np.hypot(x, y)))

    keep = slice(1 if kind in _STILL else None)
    positions = ground.origin + rot.rotate(ground.turn, positions[keep])
    return CameraPath(rows[keep], positions, rot.multiply(ground.turn, turns[keep]))


def _outline(gait: Gait, rows: Array) -> Array:
    """(rows, points, 3): the joints and ends of the body, without a root left behind."""
    skeleton, pose = gait.clip.skeleton, Pose(gait.clip[rows])
    base = pelvis(skeleton, gait.legs)
    above = set(skeleton.lineage(base))
    joints = [j for j in range(len(skeleton)) if j not in above]
    ends = [pose.point(j, skeleton.tips[j]) for j in joints if skeleton.tips[j].any()]
    return np.concatenate(
        [pose.positions([base, *joints]), *(end[:, None] for end in ends)], axis=1
    )


def _view(bearing: Array, elevation: Array | float) -> Array:
    """The rotation of a camera that looks back from this direction."""
    angles = np.stack(np.broadcast_arrays(bearing + np.pi / 2, np.pi / 2 - elevation), axis=-1)
    return rot.from_euler(angles, (2, 0))


def _distance(points: Array, turns: Array, margin: float, aspect: float) -> float:
    """How far back from its aim the camera must be for every point to show."""
    seen = rot.unrotate(turns[:, None], points)
    slopes = np.tan(FIELD_OF_VIEW / 2) * np.array([aspect, 1.0])
    return float((((np.abs(seen[..., :2]) + margin) / slopes).max(axis=-1) + seen[..., 2]).max())
