"""Give a skeleton another reference pose, and leave its motion as it looks."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..errors import FootslipError, errors_in
from ..motion import rotations as rot
from ..motion.clip import Clip, Pose, Skeleton
from ..motion.rest_poses import reordered, reposed, turns_between
from ..motion.rotations import Array
from ..slip.contacts.foot import fit_feet
from ..slip.contacts.gait import Gait
from ..slip.contacts.legs import Legs, find_arms
from .result import EditInput, EditResult, plant_feet, with_contacts
from .retarget.character import Character
from .retarget.posing import Posing, alignment
from .retarget.second_clip import as_bipeds
from .retarget.standing_pose import Arms, standing_pose, stands, with_played_offsets
from .retarget.t_pose import both_arms
from .settings import ReposeSettings

DROOP = {"t": 0.0, "a": 45.0, "down": 90.0}  # degrees below level

Aims = dict[int, tuple[int, Array]]  # for a joint: the end of its bone, and the way to point that


def repose(inputs: EditInput, settings: ReposeSettings) -> EditResult:
    gait = inputs.gait
    if len(inputs.gaits) == 1:
        clip, turns = _named_pose(gait, np.radians(DROOP[settings.rest]))
    elif bipeds := as_bipeds(gait, inputs.gaits[1], inputs.names):
        with errors_in(inputs.names[1]):
            clip, turns = _limbs_like(*bipeds)
    else:
        clip, other = gait.clip, reordered(inputs.gaits[1].clip[:1], gait.clip.skeleton)
        turns = turns_between(clip.skeleton, other.skeleton)
    clip, bare = reposed(clip, turns), tuple(replace(leg, sole=None) for leg in gait.legs)
    refitted = replace(gait, feet=fit_feet(Pose(clip), bare))
    result = plant_feet(with_contacts(clip, refitted), settings, inputs.frames)
    return replace(result, same_timing=True, turns=turns)


def _named_pose(gait: Gait, droop: float) -> tuple[Clip, Array]:
    """The clip, and the world rotations that give it straight legs, and arms at this angle."""
    skeleton, legs = gait.clip.skeleton, gait.legs
    if not (arms := find_arms(skeleton, Pose(gait.clip.sparse(60)).positions(), legs)):
        raise FootslipError("no arms were found, so give a second clip for its rest pose")
    if not stands(gait, arms):
        return with_played_offsets(gait), standing_pose(gait, arms, droop)
    rest = skeleton.rest_positions()
    left, up = _body_axes(rest, legs, arms)
    aims: Aims = {}
    for leg in legs[:2]:
        aims |= {leg.hip: (leg.knee, -up), leg.knee: (leg.ankle, -up)}
    shoulders = rest[[arm.upper for arm in arms]].mean(axis=0)
    for arm in arms:
        outward = left * np.sign((rest[arm.upper] - shoulders) @ left)
        way = np.cos(droop) * outward - np.sin(droop) * up
        aims |= {arm.upper: (arm.middle, way), arm.middle: (arm.end, way)}
    return gait.clip, _aimed(skeleton, aims)


def _limbs_like(character: Character, model: Character) -> tuple[Clip, Array]:
    """The clip, and the world rotations that point its limbs as those of another skeleton rest."""
    gait, other = character.gait, model.gait
    arms, their_arms = both_arms(character.humanoid), both_arms(model.humanoid)
    if their_arms and not stands(other, their_arms):
        raise FootslipError("its rest pose is not a standing figure")
    clip, standing = gait.clip, np.tile(rot.IDENTITY, (len(gait.clip.skeleton), 1))
    if arms and not stands(gait, arms):
        clip, standing = with_played_offsets(gait), standing_pose(gait, arms, 0.0)
    skeleton, theirs = reposed(clip[:1], standing).skeleton, other.clip.skeleton.rest_positions()
    turn = alignment(
        *_body_axes(theirs, other.legs, their_arms),
        *_body_axes(skeleton.rest_positions(), gait.legs, arms),
    )
    limbs = [(own.chain, leg.chain) for own, leg in zip(gait.legs, other.legs, strict=False)]
    for pair in zip(arms or (), their_arms or (), strict=False):
        own, like = ((arm.upper, arm.middle, arm.end) for arm in pair)
        limbs.append((own, like))
    aims = {
        top: (end, rot.rotate(turn, rot.unit(bone)))
        for own, like in limbs
        for (top, end), bone in zip(pairwise(own), np.diff(theirs[list(like)], axis=0), strict=True)
    }
    return clip, rot.multiply(_aimed(skeleton, aims), standing)


def _body_axes(rest: Array, legs: Legs, arms: Arms | None) -> tuple[Array, Array]:
    """Left and up, for joints at these (joints, 3) places."""
    left = _axis(rest[legs[0].hip] - rest[legs[1].hip])
    hips, ankles = ([leg.chain[k] for leg in legs[:2]] for k in (0, 2))
    upper, lower = ([arm.upper for arm in arms], hips) if arms else (hips, ankles)
    return left, _axis(rot.across(rest[upper].mean(axis=0) - rest[lower].mean(axis=0), left))


def _axis(way: Array) -> Array:
    """The axis that it nearly lies along, or else its own direction."""
    way = rot.unit(way)
    return way.round() if np.abs(way).max() > np.cos(np.radians(20)) else way


def _aimed(skeleton: Skeleton, aims: Aims) -> Array:
    """(joints, 4) world rotations from the rest pose. Each turns as little as it can."""
    posing = Posing(skeleton)
    for joint in sorted(aims):
        posing.aim(joint, *aims[joint])
    return posing.turns
