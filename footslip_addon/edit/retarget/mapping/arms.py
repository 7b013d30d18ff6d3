"""Find the arms, among wings, capes, hair and the bones that only twist or correct."""

import math
from collections.abc import Mapping
from functools import cache
from itertools import islice

import numpy as np

from ....motion import rotations as rot
from ....motion.limbs import Chain, side_of, two_bone_chains
from ..roles import ARM, SIDES
from .figure import Figure

USUAL_ARM = 0.65  # upper arm + forearm, in leg lengths
USUAL_RATIO = 1.08  # of upper arm to forearm
LEAST_PAIR = -2.2  # the score of a pair that can still be arms
LEAST_SINGLE = 2.0  # an arm without a twin needs names
MOST_TRIED = 40
_CHAIN = ARM[1:]
# What a name adds to the score of an upper arm, a forearm and a hand. Any other takes 1 away.
_NAMED = (
    {"": 0.0, "upper_arm": 1.0, "shoulder": 0.7},
    {"": 0.0, "forearm": 1.0, "upper_arm": 0.0},
    {"": 0.0, "wrist": 1.6, "hand": 1.0, "palm": 0.3, "forearm": -0.3, "upper_arm": 0.0},
)

Scored = tuple[float, Chain]


def find_arms(figure: Figure, legs: Mapping[str, int], given: Mapping[str, int]) -> dict[str, int]:
    """Upper arms, forearms and hands by role, in keeping with the `given` joints."""
    if not any(_is_given(given, side) for side in SIDES) and (short := _handless(figure, legs)):
        return short
    scored = _candidates(figure, legs, given)
    sides = {side: _agreeing(figure, scored, given, side) for side in SIDES}
    arms = _best_pair(figure, legs, sides["left"], sides["right"]) or {
        side: arm
        for side, own in sides.items()
        for score, arm in own[:1]
        if _is_given(given, side)
        or (score > LEAST_SINGLE and side_of(figure.skeleton.names[arm.joints[0]]) == side)
    }
    return {
        f"{side}_{part}": joint
        for side, arm in arms.items()
        for part, joint in zip(_CHAIN, arm.joints, strict=True)
    }


def find_shoulder(figure: Figure, chest: int, upper_arm: int, taken: set[int]) -> int | None:
    """The bone that carries an arm, between it and the joints that are `taken`."""
    line = figure.skeleton.lineage(upper_arm)[1:]
    above = taken.union(figure.skeleton.lineage(chest))
    own = line[: next((k for k, joint in enumerate(line) if joint in above), 0)]
    bones = [joint for joint in own if figure.distance(joint, upper_arm) > 0.03]

    def merit(joint: int) -> tuple[bool, ...]:
        label = figure.labels[joint]
        return not label.helper, label.part == "clavicle", label.part == "shoulder"

    return max(bones, key=merit, default=None)


def loose_hands(figure: Figure, hips: int, legs: set[int]) -> dict[int, int]:
    """Each hand that hangs from a root, as in an exported IK rig, with the forearm it ends."""
    skeleton, labels = figure.skeleton, figure.labels
    stem = set(skeleton.lineage(hips))
    inside = {hips, *skeleton.descendants(hips)}
    loose = [
        joint
        for joint in range(len(skeleton))
        if joint not in inside and 0 < len(set(skeleton.lineage(joint)) - stem) <= 3
    ]
    found = []
    for forearm in range(len(skeleton)) if loose else ():
        if forearm in legs or not _is_bare(figure, forearm):
            continue
        for hand in loose:
            named = labels[forearm].part == "forearm" and labels[hand].part in ("hand", "wrist")
            if (miss := _miss(figure, forearm, hand, named)) is not None:
                found.append((not named, -len(figure.descendants(hand)), miss, hand, forearm))
    forearms: dict[int, int] = {}
    for *_, hand, forearm in sorted(found):
        lines = skeleton.lineage(hand) + skeleton.lineage(forearm) + skeleton.descendants(forearm)
        if not {*forearms, *forearms.values()}.intersection(lines):
            forearms[hand] = forearm
    return forearms if len(forearms) == 2 else {}


def _is_bare(figure: Figure, joint: int) -> bool:
    """Whether it could be a forearm from which no hand hangs."""
    label, line = figure.labels[joint], figure.skeleton.lineage(joint)
    if len(line) < 4 or label.helper or label.marker:
        return False
    if label.part == "forearm" != figure.labels[line[1]].part:
        return all(figure.labels[j].part == "forearm" for j in figure.descendants(joint))
    return not label.part and not figure.children(joint)


def _miss(figure: Figure, forearm: int, hand: int, named: bool) -> float | None:
    """How far the hand is from where the arm would end if it were straight. None if too far."""
    line = figure.skeleton.lineage(forearm)
    if hand in line or (figure.labels[hand].part and not named):
        return None
    split = named and figure.labels[line[1]].part == figure.labels[line[2]].part == "upper_arm"
    upper = line[2 if split else 1]
    top, bottom = figure.distance(upper, forearm), figure.distance(forearm, hand)
    if top < 0.12 or not 0.6 * top < bottom < (2.0 if named else 1.4) * top:
        return None
    bones = np.diff(figure.rest[[upper, forearm, hand]], axis=0)
    straightness = float(rot.dot(*rot.unit(bones)))
    lengths = rot.norm(figure.positions[:, hand] - figure.positions[:, forearm])
    rigid = np.median(np.abs(lengths - np.median(lengths))) < 0.08 * lengths.mean()
    return 1 - straightness if rigid and straightness > (0.0 if named else 0.7) else None


def _candidates(figure: Figure, legs: Mapping[str, int], given: Mapping[str, int]) -> list[Scored]:
    """Every chain that could be an arm, the likeliest first."""
    skeleton, labels = figure.skeleton, figure.labels
    mapped = {labels[joint].part for role, joint in given.items() if role.endswith(_CHAIN)}
    barred = [label.part in {"clutter", "face"} - mapped for label in labels]
    for thigh in (legs[f"{side}_thigh"] for side in SIDES):
        for joint in skeleton.lineage(thigh) + skeleton.descendants(thigh):
            barred[joint] = True
    for role, joint in given.items():
        barred[joint] = not role.endswith(_CHAIN)
    chains = two_bone_chains(skeleton, figure.positions, barred, span=4, ratio=3.0)

    @cache
    def named(joint: int, place: int) -> float:
        label, parent = labels[joint], labels[skeleton.parents[joint]]
        score = _NAMED[place].get(label.part, -1.0)
        if label.helper:
            return min(score, 0.0) - 0.4
        second_half = score > 0 and parent.part == label.part and not parent.helper
        return score + 0.1 * label.deforms - 0.5 * (second_half and label.part != "shoulder")

    @cache
    def beyond(end: int) -> tuple[float, int]:
        """How far its descendants reach, and how many chains spread from it like fingers."""
        reach = max((figure.distance(end, j) for j in figure.descendants(end)), default=0.0)
        starts = [j for j in figure.children(end) if figure.children(j)]
        return reach, sum(figure.distance(end, j) < 0.25 for j in starts)

    scored = []
    for chain in chains:
        length, end = chain.length / figure.leg, chain.joints[2]
        if length < 0.2:
            continue
        reach, fingers = beyond(end)
        imbalance = abs(math.log(chain.top / chain.bottom / USUAL_RATIO))
        score = sum(named(joint, place) for place, joint in enumerate(chain.joints))
        score += 0.5 * (fingers > 1) - 0.7 * abs(math.log(length / USUAL_ARM))
        score -= max(imbalance - 0.1, 0) + min(5 * chain.crookedness, 2.0)
        score -= 0.06 * chain.skipped + 0.25 * chain.forks
        if fingers < 3:  # a hand may hold something long
            score -= min(1.5 * max(reach * figure.leg / chain.bottom - 1.0, 0), 0.8)
        scored.append((score, chain))
    return sorted(scored, key=lambda each: -each[0])


def _handless(figure: Figure, legs: Mapping[str, int]) -> dict[str, int]:
    """Two arms whose names show that they end in their forearms."""
    skeleton, labels, found = figure.skeleton, figure.labels, dict[str, int]()
    if any(label.part in ("hand", "wrist") for label in labels):
        return {}
    for joint, parent in enumerate(skeleton.parents):
        named = (labels[parent].part, labels[joint].part) == ("upper_arm", "forearm")
        if named and not figure.children(joint) and (side := side_of(skeleton.names[joint])):
            found |= {f"{side}_upper_arm": parent, f"{side}_forearm": joint}
    as_named = side_of(skeleton.names[legs["left_thigh"]]) != "right"
    return found if len(found) == 4 and as_named else {}


def _is_given(given: Mapping[str, int], side: str) -> bool:
    return any(f"{side}_{part}" in given for part in _CHAIN)


def _agreeing(
    figure: Figure, scored: list[Scored], given: Mapping[str, int], side: str
) -> list[Scored]:
    """The likeliest for one side. If a map speaks of that arm, the first is beyond doubt."""
    own = list(islice((x for x in scored if _agrees(figure, x[1], given, side)), MOST_TRIED))
    sure = max(LEAST_SINGLE - own[0][0], 0) if own and _is_given(given, side) else 0
    return [(score + sure, arm) for score, arm in own]


def _agrees(figure: Figure, arm: Chain, given: Mapping[str, int], side: str) -> bool:
    upper, _, end = arm.joints
    for role, joint in given.items():
        own, _, part = role.partition("_")
        if own == side and part in _CHAIN:
            fits = arm.joints[_CHAIN.index(part)] == joint
        elif own == side and part == "shoulder":
            fits = figure.hangs_from(upper, joint)
        elif own == side and part[-1].isdigit():
            fits = figure.hangs_from(joint, end)
        else:
            fits = joint not in arm.joints
        if not fits:
            return False
    return True


def _best_pair(
    figure: Figure, legs: Mapping[str, int], lefts: list[Scored], rights: list[Scored]
) -> dict[str, Chain]:
    best, best_score = {}, LEAST_PAIR
    for left_score, left in lefts:
        for right_score, right in rights:
            mismatch = abs(math.log(left.length / right.length))
            if left_score + right_score <= best_score:
                break
            if mismatch < 0.25:
                score = left_score + right_score - 2 * mismatch - _faults(figure, legs, left, right)
                if score > best_score:
                    best, best_score = {"left": left, "right": right}, score
    return best


def _faults(figure: Figure, legs: Mapping[str, int], left: Chain, right: Chain) -> float:
    """By how much two chains lie unlike a left and a right arm on this body."""
    skeleton, points = figure.skeleton, figure.positions
    a, b, thighs = left.joints[0], right.joints[0], (legs["left_thigh"], legs["right_thigh"])
    if (fork := skeleton.fork(a, b)) in (-1, a, b):
        return math.inf
    hips, middle = figure.between(*thighs), figure.between(a, b)
    across = rot.unit(points[:, a] - points[:, b])
    sides = [side_of(skeleton.names[joint]) for joint in (a, b, *thighs)]
    if set(sides[:2]) == set(sides[2:]) == set(SIDES):
        crossed = sides[0] != sides[2]
    else:
        crossed = rot.dot(across, points[:, thighs[0]] - points[:, thighs[1]]).sum() < 0
    length = (left.length + right.length) / 2 / figure.leg
    # Arms begin well apart and high on the trunk, with a collarbone at most between them and it.
    width = figure.distance(a, b) / length
    elbows = figure.distance(left.joints[1], right.joints[1]) / length
    rise = float(rot.norm(middle - hips).mean()) / figure.leg
    hanging = (
        rot.dot(middle - hips, figure.between(legs["left_foot"], legs["right_foot"]) - hips).sum()
        > 0
    )
    collars = sum(
        not figure.coincide(joint, skeleton.parents[joint])
        for top in (a, b)
        for joint in skeleton.chain(fork, top)[1:-1]
    )
    uneven = abs(figure.distance(fork, a) - figure.distance(fork, b))
    # Wings and capes begin behind it.
    forward = rot.unit(rot.cross(across, points[:, fork] - hips))
    behind = abs(float(rot.dot(middle - points[:, fork], forward).mean())) / figure.leg
    return (
        1.5 * crossed
        + min(5 * max(0.45 - width, 0), 1.6)
        + min(2 * max(0.7 - elbows, 0), 1.0)
        + 4.0 * (rise < 0.2)
        + 3.0 * (hanging and fork in skeleton.lineage(thighs[0]))
        + 1.0 * (collars > 0 and figure.distance(a, skeleton.parents[a]) > left.top / figure.leg)
        + 0.3 * max(collars - 2, 0)
        + min(8 * uneven, 1.0)
        + 0.3 * (len(skeleton.lineage(a)) != len(skeleton.lineage(b)))
        + min(10 * max(behind - 0.06, 0), 1.2)
    )
