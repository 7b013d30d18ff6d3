"""Find which joint plays each part of a biped, from shape and names together."""

from collections.abc import Mapping
from types import MappingProxyType

from ...errors import FootslipError
from ...motion import limbs
from ...motion import rotations as rot
from ...motion.clip import Clip, Pose
from ...slip.contacts.legs import Legs, LegSettings, find_arms, pelvis
from .roles import LEG, SIDES, Humanoid


def leg_settings(names: Mapping[str, str]) -> LegSettings:
    """The legs that a map names whole. Others are left to be detected."""
    legs = [[names.get(f"{side}_{part}", "") for part in LEG] for side in SIDES]
    return LegSettings(*(",".join(filter(None, leg)) if all(leg[:3]) else "" for leg in legs))


def find_humanoid(
    clip: Clip, legs: Legs, names: Mapping[str, str] = MappingProxyType({})
) -> Humanoid:
    """`names` gives joint names by role, and wins over what is found. An empty name means none."""
    if len(legs) > 2:
        raise FootslipError(f"this is not a biped: it has {len(legs)} legs and no arms")
    skeleton, positions = clip.skeleton, Pose(clip.sparse(8)).positions()
    joints = {"hips": pelvis(skeleton, legs)}
    for side, leg in zip(SIDES, legs, strict=True):
        joints.update({f"{side}_{part}": j for part, j in zip(LEG, leg.joints, strict=False)})
    if arms := find_arms(skeleton, positions, legs):
        across = positions[:, legs[0].hip] - positions[:, legs[1].hip]
        if rot.dot(positions[:, arms[0].upper] - positions[:, arms[1].upper], across).sum() < 0:
            arms = arms[::-1]
        joints["chest"] = chest = skeleton.fork(arms[0].upper, arms[1].upper)
        for side, arm in zip(SIDES, arms, strict=True):
            if skeleton.parents[arm.upper] != chest:
                joints[f"{side}_shoulder"] = skeleton.chain(chest, arm.upper)[1]
            joints[f"{side}_upper_arm"], joints[f"{side}_forearm"] = arm.upper, arm.middle
            joints[f"{side}_hand"] = arm.end
        for role in ("neck", "head"):
            below = [
                j for j in skeleton.descendants(chest) if role in limbs.words(skeleton.names[j])
            ]
            if below:
                joints[role] = below[0]
    joints.update({role: skeleton.names.index(name) for role, name in names.items() if name})
    return Humanoid({role: j for role, j in joints.items() if names.get(role) != ""})
