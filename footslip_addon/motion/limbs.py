"""Find a pair of limbs from a skeleton's shape, helped by its names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from . import rotations as rot
from .clip import Skeleton
from .rotations import Array

_SPAN = 3  # a bone may be split over this many joints, by twist and roll helpers
_THIGH = re.compile(r"thigh|femur|up(per)? ?leg|leg ?up")
_HELPER = re.compile(r"twist|roll|\bik\b|\bpole|target|\bnub\b|\bend\b|\bmch\b|dummy")


@dataclass(frozen=True)
class Vocabulary:
    """Patterns for the `words` of a limb's joints, and of joints that cannot belong to it."""

    upper: str
    middle: str
    end: str
    never: str


LEG = Vocabulary(
    upper=r"thigh|femur|up(per)? ?leg|leg ?up|hip\b(?! joint)",
    middle=r"knee|shin|calf|tibia|lo(w|wer)? ?leg|leg ?low|(?<!up )(?<!upper )(?<!up)leg\b(?! up)",
    end=r"ankle|foot\b",
    never=r"(?<![a-z]{3})arm\b|forearm|upperarm|elbow|wrist|hand\b|shoulder|shldr|clav|collar"
    r"|spine|neck|head|tail|finger|thumb|wing\b",
)
ARM = Vocabulary(
    upper=r"up(per)? ?arm|humerus|shldr|(?<!fore )(?<!fore)(?<!low )(?<!lo )(?<!lower )arm\b",
    middle=r"elbow|fore ?arm|lo(w|wer)? ?arm|radius",
    end=r"wrist|hand\b",
    never=r"spine|neck|head|tail|finger|thumb|index|middle|ring\b|pinky|leg\b|thigh|knee",
)
ANY_LEG = Vocabulary(
    upper=f"{LEG.upper}|{ARM.upper}",
    middle=f"{LEG.middle}|{ARM.middle}",
    end=f"{LEG.end}|{ARM.end}",
    never=r"spine|neck|head|tail|finger|thumb|wing\b",
)


@dataclass(frozen=True)
class Limb:
    upper: int
    middle: int
    end: int
    length: float
    score: float


@dataclass(frozen=True)
class ThreeBoneLeg:
    """The leg of a bird, or of a beast that stands on its toes."""

    hip: int
    knee: int
    hock: int
    foot: int
    length: float


def words(name: str) -> str:
    """'mixamorig:LeftUpLeg' -> 'left up leg'"""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name.rpartition(":")[2])
    return " ".join(re.findall(r"[a-z]+", spaced.lower()))


@lru_cache(maxsize=4096)
def side_of(name: str) -> str | None:
    text = words(name)
    for side in ("left", "right"):
        if re.search(rf"\b{side}|\b{side[0]}(\b|femur|tibia|foot|thigh|shin|hip|knee|ankle)", text):
            return side
    return None


def find_pair(
    skeleton: Skeleton,
    positions: Array,
    vocabulary: Vocabulary,
    avoid: frozenset[int] = frozenset(),
) -> tuple[Limb, Limb] | None:
    """The likeliest two limbs of like length on separate branches, from (poses, joints, 3)."""
    limbs = sorted(_candidates(skeleton, positions, vocabulary, avoid), key=lambda x: -x.score)
    best, best_score = None, 0.0
    likely = limbs[:60]
    for index, a in enumerate(likely):
        for b in likely[index + 1 :]:
            mismatch = abs(np.log(a.length / b.length))
            # Hips and shoulders are set apart. Bones that meet in the middle are collars.
            apart = rot.norm(positions[0, a.upper] - positions[0, b.upper]) > 0.1 * a.length
            level = len(skeleton.lineage(a.upper)) == len(skeleton.lineage(b.upper))
            sides = {side_of(skeleton.names[limb.upper]) for limb in (a, b)}
            faults = ((0.6, not apart), (0.4, not level), (0.5, sides in ({"left"}, {"right"})))
            score = a.score + b.score - 2 * mismatch - sum(cost for cost, holds in faults if holds)
            if score > best_score and mismatch < 0.25:
                if skeleton.fork(a.upper, b.upper) in (-1, a.upper, b.upper):
                    continue
                best, best_score = (a, b), score
    return best


def _candidates(
    skeleton: Skeleton, positions: Array, vocabulary: Vocabulary, avoid: frozenset[int]
) -> Iterator[Limb]:
    """Long, balanced pairs of straight bones score best, and fitting names add to that."""
    names = [words(name) for name in skeleton.names]
    barred = [j in avoid or bool(re.search(vocabulary.never, n)) for j, n in enumerate(names)]

    def fit(joint: int, pattern: str) -> float:
        if _HELPER.search(names[joint]):
            return -0.3
        return 0.4 if re.search(pattern, names[joint]) else 0.0

    def distance(a: int, b: int) -> float:
        return float(rot.norm(positions[:, a] - positions[:, b]).mean())

    links = [distance(j, p) if p >= 0 else 0.0 for j, p in enumerate(skeleton.parents)]
    bones: list[list[tuple[int, float, float]]] = []  # per joint: top, length, crookedness
    for joint in range(len(skeleton)):
        line = skeleton.lineage(joint)[: _SPAN + 1]
        spans = [(k, distance(joint, line[k])) for k in range(1, len(line))]
        bones.append(
            [
                (line[k], length, sum(links[j] for j in line[:k]) / length - 1 + 0.002 * k)
                for k, length in spans
                if length > 0 and not barred[line[k]] and skeleton.parents[line[k]] >= 0
            ]
        )
    found = [
        (upper, middle, end, top + bottom, abs(np.log(top / bottom)), bend + other_bend)
        for end in range(len(skeleton))
        if not barred[end]
        for middle, bottom, bend in bones[end]
        for upper, top, other_bend in bones[middle]
        if 0.5 < top / bottom < 2
    ]
    longest = max((length for _, _, _, length, _, _ in found), default=1.0)
    for upper, middle, end, length, imbalance, crookedness in found:
        named = fit(upper, vocabulary.upper) + fit(middle, vocabulary.middle)
        named += fit(end, vocabulary.end) + 0.5 * fit(end, r"ankle|wrist")
        shape = length / longest - 0.5 * imbalance - 4 * crookedness
        yield Limb(upper, middle, end, length, shape + named)


def three_bone_legs(
    skeleton: Skeleton, positions: Array, vocabulary: Vocabulary
) -> list[ThreeBoneLeg]:
    """Every chain that could be one, longest first, from (poses, joints, 3).

    Its lowest bone is longer than a foot, and carries on away from the hip where a foot lies flat.
    """
    names = [words(name) for name in skeleton.names]
    usable = [
        parent >= 0 and not re.search(vocabulary.never, name) and not _HELPER.search(name)
        for parent, name in zip(skeleton.parents, names, strict=True)
    ]
    bones = [
        [(top, length) for top, length in _straight_bones(skeleton, positions, j) if usable[top]]
        for j in range(len(skeleton))
    ]
    found = []
    for foot in np.flatnonzero(usable).tolist():
        for hock, lowest in bones[foot]:
            for knee, second in bones[hock]:
                for hip, first in bones[knee]:
                    length = first + second + lowest
                    # A bone above a thigh is part of the pelvis.
                    pelvic = _THIGH.search(names[knee]) and not _THIGH.search(names[hip])
                    if min(first, second, lowest) > 0.15 * length and not pelvic:
                        found.append(ThreeBoneLeg(hip, knee, hock, foot, length))
    rest = skeleton.rest_positions()
    standing = [leg for leg in found if _stands_on_its_end(positions, rest, leg)]
    return sorted(standing, key=lambda leg: (-round(np.log(leg.length), 4), leg.foot, -leg.hip))


def _straight_bones(skeleton: Skeleton, positions: Array, end: int) -> Iterator[tuple[int, float]]:
    """The top and length of each bone that ends on this joint. It may pass through others."""
    line, path = skeleton.lineage(end)[: _SPAN + 1], 0.0
    for below, top in pairwise(line):
        path += float(rot.norm(positions[:, top] - positions[:, below]).mean())
        length = float(rot.norm(positions[:, top] - positions[:, end]).mean())
        if path < 1.002 * length:
            yield top, length


def _stands_on_its_end(positions: Array, rest: Array, leg: ThreeBoneLeg) -> bool:
    joints = [leg.hip, leg.knee, leg.hock, leg.foot]
    bones, resting = np.diff(positions[:, joints], axis=1), np.diff(rest[joints], axis=0)
    ways, down = rot.unit(bones), rot.unit(bones.sum(axis=1))
    # A joint that never bends only splits a bone.
    bends = rot.dot(ways[:, :-1], ways[:, 1:]).min(axis=0) < np.cos(np.radians(8))
    steep = np.median(rot.dot(ways[:, 2], down)) > 0.6
    drop = np.median(rot.dot(bones[:, 2], down)) / leg.length
    if drop < 0.28:
        # A large foot, in a clip of sitting, points away from the hip too, but not at rest.
        drop = min(drop, abs(resting[2] @ rot.unit(resting.sum(axis=0))) / leg.length)
    # A tall boot is as steep, but was modelled under a straight leg, pointing well forwards.
    knee, ankle = np.arccos(rot.dot(rot.unit(resting[:-1]), rot.unit(resting[1:])).clip(-1, 1))
    boot = knee < np.radians(20) and np.radians(30) < ankle < np.radians(100)
    return bool(bends.all() and steep and drop > 0.17 and not boot)
