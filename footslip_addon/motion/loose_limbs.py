"""Limbs that do not hang from the trunk, as in a Rigify rig that has lost its constraints."""

import re
from dataclasses import replace

import numpy as np

from . import rotations as rot
from .clip import Skeleton
from .limbs import ARM, side_of, words
from .rotations import Array

NEAR = 0.6  # of a trunk's height, within which a stray bone belongs to the body
_TRUNK = re.compile(r"hips?\b|pelvis|spine|chest|torso|neck|(?<!fore)head")
_THIGH = re.compile(r"thigh|up(per)? ?leg")
_SHOULDER = re.compile(r"shoulder|clav|collar")
_CONTROL = re.compile(r"\b([if]k|mch|org|vis|ctrl|control|pole|target|tweak|parent)\b")


def loose_limbs(skeleton: Skeleton) -> dict[int, int]:
    """New parents, by joint, that make one body of it. Empty for a skeleton that is one."""
    parents = _through_twins(skeleton)
    for joint, parent in _onto_the_trunk(skeleton, parents).items():
        parents[joint] = parent
    return {j: parent for j, parent in enumerate(parents) if parent != skeleton.parents[j]}


def _through_twins(skeleton: Skeleton) -> list[int]:
    """Rigify hangs DEF- bones from ORG- bones, and only constraints tie each to its twin."""
    names, parents = [name.rpartition(":")[2] for name in skeleton.names], list(skeleton.parents)
    deforming = {name[4:]: j for j, name in enumerate(names) if name[:4] in ("DEF-", "DEF_")}
    twins = {
        joint: deforming[name[4:]]
        for joint, name in enumerate(names)
        if name[:4] in ("DEF-", "DEF_", "ORG-", "ORG_") and name[4:] in deforming
    }
    if len(twins) == len(deforming):
        return parents

    def hang(joint: int, parent: int) -> bool:
        above = parent
        while above not in (-1, joint):
            above = parents[above]
        if above != joint:
            parents[joint] = parent
        return above != joint

    for joint in deforming.values():
        any(hang(joint, twins[j]) for j in skeleton.lineage(joint) if j in twins)
    for joint, twin in twins.items():
        hang(joint, twin)
    return parents


def _onto_the_trunk(skeleton: Skeleton, parents: list[int]) -> dict[int, int]:
    """Thighs, arms and all else that lies beside the spine under its root, and not under it."""
    names, sides = list(map(words, skeleton.names)), list(map(side_of, skeleton.names))
    own = [j for j, name in enumerate(names) if not _CONTROL.search(name)]
    trunk = [j for j in own if not sides[j] and _TRUNK.search(names[j])]
    tree, rest = replace(skeleton, parents=tuple(parents)), skeleton.rest_positions()
    spine = max(([k for k in tree.lineage(j) if k in trunk] for j in trunk), key=len, default=[])
    if len(spine) < 2:
        return {}
    spine.reverse()
    height, root = rot.norm(rest[spine[-1]] - rest[spine[0]]), parents[spine[0]]
    beside = [j for j in own if parents[j] == root and j != spine[0]]
    thighs = [j for j in beside if sides[j] and _THIGH.search(names[j])]
    shoulders = {sides[j]: j for j in beside if sides[j] and _SHOULDER.search(names[j])}
    arms = [j for j in beside if sides[j] and re.search(ARM.upper, names[j])]
    if len(thighs) < 2 and len(arms) < 2:
        return {}
    seat = rest[thighs or spine[:1]].mean(axis=0)
    reach = max(NEAR * height, 2 * rot.norm(rest[spine[0]] - seat))
    if root >= 0 and rot.norm(rest[root] - seat) < reach:
        return {}  # that joint is the hips, under another name
    bones = {j: _nearest_bone(rest[spine], rest[j]) for j in beside}
    # A shoulder begins near the neck, but below it.
    chest = min((bones[j][0] for j in shoulders.values() or arms), default=len(spine))
    found = {
        joint: spine[bone if bone <= chest else -1]  # what lies above the chest is the face
        for joint, (bone, distance) in bones.items()
        if distance < NEAR * height
    }
    found |= dict.fromkeys(thighs, spine[0])
    return found | {j: shoulders.get(sides[j], spine[chest]) for j in arms}


def _nearest_bone(line: Array, point: Array) -> tuple[int, float]:
    """Its number and distance, among the bones between (joints, 3) in a row."""
    bones, reach = np.diff(line, axis=0), point - line[:-1]
    along = (rot.dot(reach, bones) / np.maximum(rot.dot(bones, bones), 1e-24)).clip(0, 1)
    distances = rot.norm(reach - along[:, None] * bones)
    return int(distances.argmin()), float(distances.min())
