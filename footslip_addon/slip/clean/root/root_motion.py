"""Root motion: solved from the feet, or taken out to leave a cycle on the spot.

Travel is (frames, 3) metres in the world, from where the first frame is.
"""

from dataclasses import replace

import numpy as np

from ....motion import layout, signals
from ....motion import rotations as rot
from ....motion.clip import Clip
from ....motion.rotations import Array
from ....motion.transforms import move_joint
from ...contacts.foot import BALL, HEEL
from ...contacts.gait import Gait
from ...contacts.legs import hips_joint, pelvis, travel_joint
from ..foot_goals import support
from ..ik_bones import move_followers

HEEL_WEIGHT = 0.02  # against a ball's: where a heel is, is mostly a guess
KEEPING_UP = 0.45  # of the ground's speed, by which a foot that bears weight may differ from it
JITTER = 0.006  # seconds
SKIMMING = 0.005  # leg lengths
SWAY = 1.0  # seconds over which a steady travel's velocity changes evenly
SAME_PHASE = 0.2  # leg lengths
STRAIGHT = 0.05  # leg lengths; a path that keeps this near one velocity is given just that


def with_travel(gait: Gait, travel: Array) -> Clip:
    out = replace(gait.clip, translations=gait.clip.translations.copy())
    move_joint(out, gait.pose, travel_joint(out, gait.legs), travel)
    return out


def carried(gait: Gait, travel: Array) -> Gait:
    """With this travel added, and the same stances."""
    speed = np.gradient(travel, axis=0) * gait.clip.fps
    drift = gait.contacts.drift + (rot.horizontal(speed) if gait.pinned else speed)
    moved = gait.with_clip(with_travel(gait, travel))
    return replace(moved, contacts=replace(gait.contacts, drift=drift))


def speed_of(travel: Array, gait: Gait) -> float:
    """In metres a second."""
    distance = rot.norm(np.diff(steady(travel, gait), axis=0)).sum()
    return float(distance / max(len(travel) - 1, 1) * gait.clip.fps)


def from_feet(gait: Gait, strength: Array, skimming: bool = True) -> Array:
    """What to add to the travel, so that the planted feet and any `skimming` ones stand still."""
    if loop := gait.loop:
        added = from_feet(gait.unrolled(), loop.repeat(strength), skimming)[loop.middle]
        return added - added[0]
    fps, moves = gait.clip.fps, rot.horizontal(np.diff(gait.points, axis=0))
    total, (weights, sure) = np.zeros_like(moves[:, 0, 0]), np.zeros((2, len(moves)))
    down = _bearing(gait) if skimming else gait.contacts.down
    for foot in range(len(gait.feet)):
        shares = support(gait, foot, down[:, foot])
        sure = np.maximum(sure, shares.sum(axis=1))
        for point, weight in ((HEEL, HEEL_WEIGHT), (BALL, 1.0)):
            weight *= shares[:, point] ** 2
            total += (weight * strength[1:, foot])[:, None] * moves[:, foot, point]
            weights += weight
    slide = total / np.maximum(weights, 1e-12)[:, None]
    # Through flight, the correction runs on from one stance's pace to the next one's.
    sums = signals.blur(layout.side_by_side(slide * sure[:, None], sure), 0.05 * fps)
    paces = sums[:, :3] / np.maximum(sums[:, 3:], 1e-12)
    coasting = layout.stack(signals.bridge(pace, sure > 0.5) for pace in paces.T)
    slide = coasting + sure[:, None] * (slide - coasting)
    return layout.running_sum(-signals.blur(slide, JITTER * fps))


def _bearing(gait: Gait) -> Array:
    """The contacts, and where there are none, any point that skims the floor at near their pace.

    Keyed cycles often land faster than they stand, yet something must be carrying the body.
    """
    down, fps, size = gait.contacts.down, gait.clip.fps, gait.leg_length
    heights, velocity = gait.points[..., 2], signals.slope(gait.points, JITTER * fps) * fps
    low = heights - signals.running_min(heights, round(0.6 * fps)) < SKIMMING * size
    astray = rot.norm(velocity - gait.contacts.drift[:, None, None])
    keeping_up = astray < KEEPING_UP * rot.norm(gait.contacts.body_velocity)[:, None, None]
    return down | (low & keeping_up & ~down.any(axis=(1, 2), keepdims=True))


def steady(travel: Array, gait: Gait) -> Array:
    """`travel` without the sway of single steps. A loop's is at one speed.

    Taking it out of whole strides opens no seam, and a travel that is steady stays as it is.
    """
    moves = np.diff(travel, axis=0)
    if not len(moves):
        return np.zeros(travel.shape)
    if loop := gait.loop:
        turns = rot.about_axis(rot.UP, np.arange(len(moves)) * loop.yaw / loop.period)
        ahead = rot.unrotate(turns, moves)
        lap = ahead if loop.period < len(travel) else np.vstack([ahead, ahead[-1]])
        moves = rot.rotate(turns, lap.mean(axis=0))
    else:
        mean = moves.mean(axis=0)
        changes = signals.fit_polyline(moves - mean, SWAY * gait.clip.fps)
        if rot.norm(changes.cumsum(axis=0)).max() > STRAIGHT * gait.leg_length:
            moves = mean + changes
        elif ends_alike(gait):
            moves[:] = mean
        else:  # its ends have different sway, which is no part of the travel
            moves[:] = np.polyfit(np.arange(len(travel)), travel, 1)[0]
    return np.vstack([np.zeros(3), moves.cumsum(axis=0)])


def ends_alike(gait: Gait) -> bool:
    """Whether the feet end about where they began, under the hips."""
    feet = gait.points[[0, -1]] - gait.pose.position(gait.legs[0].hip)[[0, -1], None, None]
    return bool(rot.norm(feet[1] - feet[0]).max() < SAME_PHASE * gait.leg_length)


def with_steady_root(gait: Gait, travel: Array) -> tuple[Gait, Array]:
    """The same motion with the sway of a root bone's `travel` in the hips, and the steady rest.

    Taking out all of the root's travel then leaves feet that match one ground speed.
    """
    sway, out = travel - steady(travel, gait), gait.clip.copy()
    root, hips = travel_joint(out, gait.legs), hips_joint(out, gait.legs)
    if root == hips or rot.norm(sway).max() < 1e-6:
        return gait, travel
    move_joint(out, gait.pose, root, -sway)
    move_joint(out, gait.pose, hips, sway)
    move_followers(out, gait)
    return gait.with_clip(out), travel - sway


def own_travel(gait: Gait) -> Array:
    """All the travel of a root bone under the hips, or else the hips' steady path."""
    clip, legs = gait.clip, gait.legs
    if (root := travel_joint(clip, legs)) != hips_joint(clip, legs):
        path = rot.horizontal(gait.pose.position(root))
        return path - path[0]
    return steady(rot.horizontal(gait.pose.position(pelvis(clip.skeleton, legs))), gait)
