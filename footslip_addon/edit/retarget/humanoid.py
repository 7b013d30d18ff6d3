"""Find which joint plays each part of a biped, from shape and names together."""

import re
from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType

from ...errors import FootslipError
from ...motion import limbs
from ...motion.clip import Clip
from ...motion.loose_limbs import loose_limbs
from ...slip.contacts.legs import Legs, LegSettings, leg_length
from .bone_map import role_named
from .mapping.arms import find_arms, find_shoulder, loose_hands
from .mapping.biped import check_biped, leg_copies
from .mapping.checks import check_legs, checked, given_joints
from .mapping.figure import Figure, figure_of
from .mapping.fingers import find_fingers, finger_named
from .mapping.trunk import find_hips, find_trunk
from .roles import LEG, ROLES, SIDES, Humanoid

# The names that confirm a role.
_LEG_WORDS = {
    "thigh": rf"{limbs.LEG.upper}|leg\b",
    "shin": limbs.LEG.middle,
    "foot": limbs.LEG.end,
    "toes": "toe|ball|foot",
}
_PARTS = {
    "chest": ("spine",),
    "shoulder": ("shoulder", "clavicle"),
    "upper_arm": ("upper_arm", "shoulder"),
    "hand": ("hand", "wrist"),
}


def leg_settings(names: Mapping[str, str]) -> LegSettings:
    """The legs that a map names whole, where they can be listed. Others are left to be detected."""
    check_legs(names)
    legs = [[names.get(f"{side}_{part}", "") for part in LEG] for side in SIDES]
    listed = [all(leg[:3]) and not re.search("[,;]", "".join(leg)) for leg in legs]
    texts = [",".join(filter(None, leg)) for leg in legs]
    return LegSettings(*(text if whole else "" for text, whole in zip(texts, listed, strict=True)))


def find_humanoid(
    clip: Clip, legs: Legs, names: Mapping[str, str] = MappingProxyType({})
) -> Humanoid:
    """`names` gives joint names by role, and wins over what is found. An empty name means none."""
    names = {role if role in ROLES else role_named(role): name for role, name in names.items()}
    check_legs(names)
    given, loose = given_joints(clip.skeleton, names), loose_limbs(clip.skeleton)
    figure = figure_of(clip, leg_length(legs[:2])).with_parents(loose)
    joints = _leg_joints(figure, legs, given) | given
    if figure.skeleton.fork(joints["left_thigh"], joints["right_thigh"]) < 0:
        raise FootslipError("in the bone map, the two thighs must hang from one skeleton")
    joints.setdefault("hips", find_hips(figure, joints))
    copies = leg_copies(figure, joints, legs)
    figure = figure.with_parents(copies)
    hands = _loose_hands(figure, joints, given)
    figure = replace(figure.with_parents(hands), toe_ends=_has_toe_ends(figure, joints))

    joints = find_arms(figure, joints, given) | joints
    check_biped(figure, joints, tuple(leg for leg in legs if leg.hip not in copies), given)
    joints = find_trunk(figure, joints) | joints
    for side in SIDES:
        joints = _shoulder_and_fingers(figure, joints, side, names) | joints
    present = {role: joints[role] for role in ROLES if role in joints and names.get(role) != ""}
    joints = checked(figure, present, given)
    guessed = {role for role in joints.keys() - given if not _is_named(figure, joints, role)}
    return Humanoid(joints, frozenset(guessed), loose | copies | hands)


def _leg_joints(figure: Figure, legs: Legs, given: Mapping[str, int]) -> dict[str, int]:
    """Of the legs that were detected, those that a map speaks of, or else the first two."""

    def claims(side: str, top: int) -> bool:
        own = {top, *figure.skeleton.descendants(top)}
        return any(given.get(f"{side}_{part}") in own for part in LEG)

    chosen = {side: next((x for x in legs if claims(side, x.hip)), None) for side in SIDES}
    spare = [leg for leg in legs[:2] if leg not in chosen.values()]
    left, right = chosen["left"] or spare[0], chosen["right"] or spare[-1]
    return {
        f"{side}_{part}": joint
        for side, leg in zip(SIDES, (left, right), strict=True)
        for part, joint in zip(LEG, leg.joints, strict=False)
    }


def _loose_hands(
    figure: Figure, joints: Mapping[str, int], given: Mapping[str, int]
) -> dict[int, int]:
    """Those that are found, and those that a map gives outside of the body."""
    skeleton, hips = figure.skeleton, joints["hips"]
    legs = {j for side in SIDES for j in skeleton.descendants(joints[f"{side}_thigh"])}
    hands = loose_hands(figure, hips, legs)
    for side in SIDES:
        hand, forearm = given.get(f"{side}_hand"), given.get(f"{side}_forearm")
        if hand is not None and forearm is not None:
            fork = skeleton.fork(hand, forearm)
            if fork == -1 or (fork not in (hand, forearm) and figure.hangs_from(hips, fork)):
                hands[hand] = forearm
    return hands


def _has_toe_ends(figure: Figure, joints: Mapping[str, int]) -> bool:
    toes = [joints.get(f"{side}_toes") for side in SIDES]
    return all(ball is not None and len(figure.skeleton.descendants(ball)) == 1 for ball in toes)


def _shoulder_and_fingers(
    figure: Figure, joints: Mapping[str, int], side: str, names: Mapping[str, str]
) -> dict[str, int]:
    found = {}
    if (upper_arm := joints.get(f"{side}_upper_arm")) is not None:
        chest, taken = joints.get("chest", joints["hips"]), set(joints.values())
        if (shoulder := find_shoulder(figure, chest, upper_arm, taken)) is not None:
            found["shoulder"] = shoulder
    if (hand := joints.get(f"{side}_hand")) is not None and names.get(f"{side}_hand") != "":
        found |= find_fingers(figure, hand, joints.get(f"{side}_forearm", hand))
    return {f"{side}_{part}": joint for part, joint in found.items()}


def _is_named(figure: Figure, joints: Mapping[str, int], role: str) -> bool:
    """Whether the joint's own name confirms its role."""
    side, _, part = role.partition("_") if role.startswith(SIDES) else ("", "", role)
    label = figure.labels[joints[role]]
    if part in _LEG_WORDS:
        return bool(re.search(_LEG_WORDS[part], label.text))
    if part[-1].isdigit():
        finger = part[:-2]
        chain = [joints[own] for k in (1, 2, 3) if (own := f"{side}_{finger}_{k}") in joints]
        return finger_named(figure, chain) == finger
    return label.part in _PARTS.get(part, (part,)) and not label.marker
