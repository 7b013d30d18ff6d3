"""Give a skeleton another reference pose, and leave its motion as it looks."""

from dataclasses import replace

import numpy as np

from ..errors import FootslipError, errors_in
from ..motion import rotations as rot
from ..motion.clip import Pose
from ..motion.limbs import Limb
from ..motion.rest_poses import reordered, reposed, turns_between
from ..motion.rotations import Array
from ..slip.contacts.gait import Gait
from ..slip.contacts.legs import find_arms
from .result import EditInput, EditResult, plant_feet, with_contacts
from .retarget.standing_pose import standing_pose, stands, with_played_offsets
from .settings import ReposeSettings

DROOP = {"t": 0.0, "a": 45.0, "down": 90.0}  # degrees below level


def repose(inputs: EditInput, settings: ReposeSettings) -> EditResult:
    gait, clip, skeleton = inputs.gait, inputs.gait.clip, inputs.gait.clip.skeleton
    if len(inputs.gaits) > 1:
        with errors_in(inputs.names[1]):
            turns = turns_between(skeleton, reordered(inputs.gaits[1].clip[:1], skeleton).skeleton)
    else:
        arms = find_arms(skeleton, Pose(clip.sparse(60)).positions(), gait.legs)
        if not arms:
            raise FootslipError("no arms were found, so give a second clip for its rest pose")
        droop = np.radians(DROOP[settings.rest])
        if stands(gait, arms):
            turns = _reference(gait, arms, droop)
        else:
            clip, turns = with_played_offsets(gait), standing_pose(gait, arms, droop)
    bare = replace(gait, feet=tuple(replace(f, leg=replace(f.leg, sole=None)) for f in gait.feet))
    result = plant_feet(with_contacts(reposed(clip, turns), bare), settings, inputs.frames)
    return replace(result, same_timing=True, turns=turns)


def _reference(gait: Gait, arms: tuple[Limb, Limb], droop: float) -> Array:
    """The world rotations that take the rest pose to straight legs, and arms at this angle."""
    skeleton, legs = gait.clip.skeleton, gait.legs
    rest = skeleton.rest_positions()
    left = _axis(rest[legs[0].hip] - rest[legs[1].hip])
    shoulders = rest[[arm.upper for arm in arms]].mean(axis=0)
    up = _axis(rot.across(shoulders - rest[[leg.hip for leg in legs[:2]]].mean(axis=0), left))
    aims: dict[int, tuple[int, Array]] = {}
    for leg in legs[:2]:
        aims |= {leg.hip: (leg.knee, -up), leg.knee: (leg.ankle, -up)}
    for arm in arms:
        outward = left * np.sign((rest[arm.upper] - shoulders) @ left)
        way = np.cos(droop) * outward - np.sin(droop) * up
        aims |= {arm.upper: (arm.middle, way), arm.middle: (arm.end, way)}
    turns = np.tile(rot.IDENTITY, (len(skeleton) + 1, 1))
    for joint, parent in enumerate(skeleton.parents):
        turns[joint] = turns[parent]
        if joint in aims:
            bone = rot.rotate(turns[parent], rest[aims[joint][0]] - rest[joint])
            turns[joint] = rot.multiply(rot.arc(bone, aims[joint][1]), turns[parent])
    return turns[:-1]


def _axis(way: Array) -> Array:
    """The axis that it nearly lies along, or else its own direction."""
    way = rot.unit(way)
    return way.round() if np.abs(way).max() > np.cos(np.radians(20)) else way
