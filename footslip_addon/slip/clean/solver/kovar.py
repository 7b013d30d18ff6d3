"""Steps 3 to 5 of Kovar, Schreiner and Gleicher's method, and Pražák's lengthening."""

import numpy as np

from ....motion import rotations as rot
from ....motion import signals, two_bone
from ....motion.clip import Clip, Pose
from ....motion.rotations import Array
from ....motion.transforms import move_joint
from ...contacts.foot import leftward
from ...contacts.gait import Gait
from ...contacts.legs import Leg, hips_joint
from ..foot_goals import FootGoal

REACH = np.cos(two_bone.DAMPED_FLEXION / 2)  # of a straight leg: where the knee is still free
FULL_REACH = (1 + REACH) / 2  # the most, short of snapping straight


def kovar(gait: Gait, goals: list[FootGoal], hips: Array, smoothing: float, stretch: bool) -> Clip:
    """`hips` is their first shift, (frames, 3) in metres. `smoothing` is in seconds."""
    out, ankles = gait.clip.copy(), np.stack([goal.ankle for goal in goals], axis=1)
    shift = hips + signals.blur(into_reach(gait, ankles, hips, REACH) - hips, smoothing * out.fps)
    if not stretch:
        shift = into_reach(gait, ankles, shift, FULL_REACH)
    move_joint(out, gait.pose, hips_joint(out, gait.legs), shift)
    pose = Pose(out.copy())
    for leg, goal in zip(gait.legs, goals, strict=True):
        axis = two_bone.hinge(pose, leg.chain, leftward(pose, gait.legs))
        distance = rot.norm(goal.ankle - pose.position(leg.hip))
        bend = two_bone.knee_turn(pose, leg.chain, axis, distance, damp=stretch)
        two_bone.place(out, pose, leg.chain, bend, goal.ankle, goal.turn, stretch)
    return out


def lengthen(gait: Gait, goals: list[FootGoal]) -> Clip:
    out = gait.clip.copy()
    for leg, goal in zip(gait.legs, goals, strict=True):
        two_bone.place(out, gait.pose, leg.chain, rot.IDENTITY, goal.ankle, goal.turn, True)
    return out


def into_reach(gait: Gait, ankles: Array, shift: Array, share: float) -> Array:
    """The root shift nearest `shift` with the (frames, legs, 3) in reach."""
    spheres = [
        (ankle - gait.pose.position(leg.hip), radius(gait.pose, leg, share))
        for leg, ankle in zip(gait.legs, ankles.swapaxes(0, 1), strict=True)
    ]
    return within_spheres(spheres, shift)


def radius(pose: Pose, limb: Leg, share: float) -> Array:
    """(frames,): this share of the straight limb, or as far as it reaches already."""
    upper, lower = two_bone.bones(pose, limb.chain)
    return np.maximum(share * (rot.norm(upper) + rot.norm(lower)), rot.norm(upper + lower))


def within_spheres(spheres: list[tuple[Array, Array]], shift: Array) -> Array:
    """The nearest to (frames, 3) `shift` that is in each centre and radius, by Dykstra's method."""
    pushes = [np.zeros(shift.shape)] * len(spheres)
    for _ in range(12):
        for index, (centre, reach) in enumerate(spheres):
            free = shift - pushes[index]
            beyond = np.maximum(rot.norm(centre - free) - reach, 0)
            pushes[index] = rot.unit(centre - free) * beyond[:, None]
            shift = free + pushes[index]
    return shift
