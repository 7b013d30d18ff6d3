"""How alike two moments of motion are, wherever they happen and whichever way they face."""

import numpy as np

from ..motion import rotations as rot
from ..motion import signals
from ..motion.clip import Pose
from ..motion.rotations import Array
from ..slip.contacts.gait import Gait
from ..slip.contacts.legs import pelvis
from .root_path import RootPath

RATE = 60  # poses a second that are compared
MOMENTUM = 0.08  # seconds of each joint's velocity that count as much as its place
FEET = 0.5  # of the weight; the rest is shared by all the joints
CONTACT = 0.08  # leg lengths that a foot on the ground is from the same foot off it
SECOND_WORTH = 0.03  # leg lengths of pose distance that a second more of motion is worth


def candidate_frames(gait: Gait, first: float, last: float) -> Array:
    """(n,) frames from one time in seconds to the other, and at least one."""
    fps, end = gait.clip.fps, len(gait.clip) - 1
    start = int(np.clip(np.ceil(first * fps), 0, end))
    return np.arange(start, np.clip(int(last * fps), start, end) + 1, max(round(fps / RATE), 1))


def states(gait: Gait, path: RootPath, rows: Array) -> Array:
    """(rows, n): the pose, velocity and contacts on each, weighted so that they can be compared."""
    clip, reach = gait.clip, max(round(gait.clip.fps / 40), 1)
    ankles = [joint for leg in gait.legs for joint in leg.joints[1:]]
    body = clip.skeleton.descendants(pelvis(clip.skeleton, gait.legs))
    counts = [len(ankles), len(body)]
    weights = np.sqrt(np.repeat(np.array([FEET, 1 - FEET]) / counts, counts))[:, None]
    around = np.clip(rows + np.array([[0], [-reach], [reach]]), 0, len(clip) - 1)
    frames, own = np.unique(around, return_inverse=True)
    places = np.ascontiguousarray(Pose(clip[frames]).positions()[:, ankles + body])
    axes = rot.to_matrix(rot.about_axis(rot.UP, path.yaws[rows]))
    now, before, after = (places[own.reshape(around.shape)] - path.places[rows, None]) @ axes
    now[..., 2] -= signals.running_min(gait.points[..., 2].min((1, 2)), round(clip.fps))[rows, None]
    velocity = (after - before) * (clip.fps / np.maximum(around[2] - around[1], 1))[:, None, None]
    poses = np.hstack([now * weights, MOMENTUM * velocity * weights]) / gait.leg_length
    return np.hstack([poses.reshape(len(rows), -1), CONTACT * gait.contacts.down[rows].any(axis=2)])


def between(a: Array, b: Array) -> Array:
    """(n, m) leg lengths, from each of n `states` to each of m others."""
    return np.sqrt(np.maximum(rot.dot(a, a)[:, None] + rot.dot(b, b) - 2 * a @ b.T, 0))
