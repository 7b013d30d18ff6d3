"""Let a loop climb: take it onto ground that is higher or lower with each lap."""

from dataclasses import replace

import numpy as np

from ...motion import rotations as rot
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...motion.transforms import move_joint
from ..contacts.gait import Gait
from ..contacts.legs import hips_joint
from .ik_bones import move_followers
from .terrain import Surface

# In leg lengths: how much a foot's change may differ from the lap before, planted and in the air.
SAME_PLANT, SAME_SWING = 0.006, 0.05
LEVEL = 0.002  # leg lengths in a lap
AROUND_SEAM = 0.6  # seconds


def continued(surface: Surface, gait: Gait) -> Surface:
    """Where it ends before a loop's first step or after its last, it goes on as in the lap."""
    loop = gait.loop
    assert loop
    stride, ends = rot.horizontal(loop.shift), gait.points[[0, -1]].reshape(2, -1, 3)
    climb = np.median(surface.heights(ends[0] + stride) - surface.heights(ends[0]))
    if loop.yaw or rot.norm(stride) < LEVEL * gait.leg_length or np.isnan(climb):
        return surface
    per_lap = stride / (stride @ stride)
    first, last = (gait.points @ per_lap).min(), (gait.points @ per_lap).max()

    def heights(points: Array) -> Array:
        found, at = surface.heights(points).copy(), points @ per_lap
        laps = np.ceil((at - last).clip(0)) - np.ceil((first - at).clip(0))
        if (beyond := np.isnan(found) & (laps != 0)).any():
            back = laps[beyond, None] * (stride + climb * rot.UP)
            found[beyond] = surface.heights(points[beyond] - back) + back[:, 2]
        return found

    return replace(surface, heights=heights)


def rolled_up(gait: Gait, whole: Gait, edited: Clip) -> Clip | None:
    """One lap of an edit of `whole`, the unrolled gait, that ends where its ground takes it.

    None if the ground differs at the two ends of the lap, so that no pose can suit both.
    """
    loop = gait.loop
    assert loop
    changes, reach = whole.with_clip(edited).points - whole.points, AROUND_SEAM * edited.fps
    then = loop.margin + np.arange(-round(min(reach, loop.period / 2)), 1)
    turn = rot.about_axis(rot.UP, loop.yaw)
    gains = changes[then + loop.period] - rot.rotate(turn, changes[then])
    down = whole.contacts.down[then]
    gain = np.median(gains[down] if down.any() else gains.reshape(-1, 3), axis=0)
    gain = gain[2] * rot.UP if loop.yaw else gain
    limits = np.where(down, SAME_PLANT, SAME_SWING) * gait.leg_length
    if (rot.norm(gains - gain) > limits).any():
        return None
    if rot.norm(gain) < LEVEL * gait.leg_length:
        return loop.rolled_up(whole.clip, edited)
    path = (np.arange(len(edited)) - loop.margin)[:, None] / loop.period * gain
    lap = loop.rolled_up(whole.clip, shifted(whole, edited, -path))
    return shifted(gait, lap, path[loop.middle])


def shifted(gait: Gait, edited: Clip, path: Array) -> Clip:
    """An edit of the gait's clip, with its hips moved along a (frames, 3) path."""
    out = edited.copy()
    move_joint(out, Pose(edited), hips_joint(gait.clip, gait.legs), path)
    move_followers(out, gait)
    return out
