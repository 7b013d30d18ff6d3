"""Arms as two more legs: the shoulder for a hip, the wrist for a heel, the knuckles for a ball."""

import re
from weakref import WeakKeyDictionary

import numpy as np

from ...motion import limbs
from ...motion import rotations as rot
from ...motion.clip import Pose, Skeleton
from ...motion.rotations import Array
from .foot import Foot
from .gait import Gait
from .legs import Leg, Legs, find_arms

HANDS = ("left hand", "right hand")
# In leg lengths.
SHORTEST_TRUNK = 0.2  # limbs that begin nearer the hips are a skirt's or a tail's
PALM = (0.04, 0.11)  # from the wrist to the knuckles: the least, and the usual

_known: WeakKeyDictionary[Skeleton, dict[Legs, tuple[Foot, ...]]] = WeakKeyDictionary()


def hands_of(gait: Gait) -> tuple[Foot, ...]:
    """The left and the right. None for a body with no arms, or one whose arms are legs already."""
    known = _known.setdefault(gait.clip.skeleton, {})
    if gait.legs not in known:
        known[gait.legs] = _find(gait) if len(gait.legs) == 2 else ()
    return known[gait.legs]


def _find(gait: Gait) -> tuple[Foot, ...]:
    pose, skeleton = Pose(gait.clip.sparse(12)), gait.clip.skeleton
    places = pose.positions()
    pair = find_arms(skeleton, places, gait.legs)
    if not pair or any(re.search(limbs.WORN, limbs.words(skeleton.names[x.end])) for x in pair):
        return ()
    hips, shoulders = places[:, [x.hip for x in gait.legs]], places[:, [x.upper for x in pair]]
    if rot.norm((shoulders - hips).mean(axis=1)).max() < SHORTEST_TRUNK * gait.leg_length:
        return ()
    across = rot.dot(shoulders[:, 0] - shoulders[:, 1], hips[:, 0] - hips[:, 1]).sum()
    first = limbs.side_of(skeleton.names[pair[0].end]) or ("left" if across > 0 else "right")
    arms = (
        Leg(name, name.split()[0], x.upper, x.middle, x.end, None, x.end, x.length)
        for name, x in zip(HANDS, pair if first == "left" else pair[::-1], strict=True)
    )
    return tuple(hand_of(pose, arm, gait.leg_length) for arm in arms)


def hand_of(pose: Pose, arm: Leg, size: float) -> Foot:
    """`size` is a leg's length."""

    def local(joint: int) -> Array:
        reach = pose.position(joint) - pose.position(arm.ankle)
        return rot.unrotate(pose.rotation(arm.ankle), reach).mean(axis=0)

    skeleton, knuckles = pose.clip.skeleton, []
    pending = list(skeleton.children[arm.ankle])
    for joint in pending:
        if not re.search("thumb", limbs.words(skeleton.names[joint])):
            if rot.norm(reach := local(joint)) < PALM[0] * size:
                pending += skeleton.children[joint]
            elif rot.norm(reach) < 3 * PALM[1] * size:  # or it is something that the hand holds
                knuckles.append(reach)
    way = np.mean(knuckles, axis=0) if knuckles else skeleton.tips[arm.ankle]
    forward = rot.unit(way if rot.norm(way) > 1e-3 * size else -local(arm.knee))
    ball = way if knuckles else PALM[1] * size * forward
    return Foot(arm, rot.unit(rot.across(rot.UP, forward)), forward, np.zeros(3), ball)
