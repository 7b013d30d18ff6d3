"""Find a pair of limbs from a skeleton's shape, helped by its names."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from . import rotations as rot
from .clip import Skeleton
from .rotations import Array

_SPAN = 3  # a bone may be split over this many joints, by twist and roll helpers
_THIGH = re.compile(r"thigh|femur|up(per)? ?leg|leg ?up")
WORN = r"hair|\bcape|cloak|cloth|skirt|\bcoat|\bdress|\brobe\b|sleeve|scarf|ribbon"
_HELPER = re.compile(rf"twist|roll|\bik\b|\bpole|target|\bnub\b|\bend\b|\bmch\b|dummy|{WORN}")
# The standard bones of MikuMikuDance. A word comes before any that is a part of it.
_JAPANESE = {
    "左": "left", "右": "right", "下半身": "hips", "上半身": "spine", "手首": "wrist",
    "足首": "ankle", "首": "neck", "頭": "head", "肩": "clavicle", "捩": "twist",
    "腕": "upper arm", "ひじ": "elbow", "肘": "elbow", "つま先": "toe", "足先": "toe",
    "ひざ": "knee", "膝": "knee", "足": "thigh", "親指": "thumb", "人差指": "index",
    "人指": "index", "中指": "middle", "薬指": "ring", "小指": "little", "先": "end",
    "髪": "hair", "スカート": "skirt", "袖": "sleeve", "ダミー": "dummy",
}  # fmt: skip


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
    never=rf"spine|neck|head|tail|finger|thumb|wing\b|{WORN}",
)


@dataclass(frozen=True)
class Limb:
    upper: int
    middle: int
    end: int
    length: float
    score: float


class Chain(NamedTuple):
    """Two bones in a row. Each may pass through other joints."""

    joints: tuple[int, int, int]
    top: float  # the length of the first
    bottom: float
    crookedness: float  # by how much the way through those joints is longer, as a share
    skipped: int  # how many they are
    forks: int  # how many of them have other children too

    @property
    def length(self) -> float:
        return self.top + self.bottom


@dataclass(frozen=True)
class ThreeBoneLeg:
    """The leg of a bird, or of a beast that stands on its toes."""

    hip: int
    knee: int
    hock: int
    foot: int
    length: float


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """'mixamorig:LeftUpLeg' -> 'left up leg'"""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name)
        name = re.sub("|".join(_JAPANESE), lambda word: f" {_JAPANESE[word[0]]} ", name)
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
    fits: Callable[[tuple[Limb, Limb]], bool] = lambda pair: True,
) -> tuple[Limb, Limb] | None:
    """The likeliest two limbs of like length on separate branches, from (poses, joints, 3)."""
    limbs = sorted(_candidates(skeleton, positions, vocabulary, avoid), key=lambda x: -x.score)
    best, best_score = None, 0.0
    likely = limbs[:60]
    for index, a in enumerate(likely):
        for b in likely[index + 1 :]:
            if a.score + b.score <= best_score:
                break
            mismatch = abs(np.log(a.length / b.length))
            # Hips and shoulders are set apart. Bones that meet in the middle are collars.
            tops = positions[0, [a.upper, b.upper]]
            way = rot.unit(positions[0, [a.end, b.end]] - tops).mean(axis=0)
            apart = rot.norm(rot.across(tops[0] - tops[1], way)) > 0.1 * a.length
            level = len(skeleton.lineage(a.upper)) == len(skeleton.lineage(b.upper))
            sides = {side_of(skeleton.names[limb.upper]) for limb in (a, b)}
            faults = ((0.6, not apart), (0.4, not level), (0.5, sides in ({"left"}, {"right"})))
            score = a.score + b.score - 2 * mismatch - sum(cost for cost, holds in faults if holds)
            if score > best_score and mismatch < 0.25:
                if (fork := skeleton.fork(a.upper, b.upper)) in (-1, a.upper, b.upper):
                    continue
                reaches = rot.norm(positions[0, [a.upper, b.upper]] - positions[0, fork])
                fewer, more = sorted(len(skeleton.descendants(limb.upper)) for limb in (a, b))
                score -= 0.5 * (np.ptp(reaches) > 0.1 * a.length) + 0.5 * (more > 2 * fewer)
                if score > best_score and fits((a, b)):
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

    found = two_bone_chains(skeleton, positions, barred)
    longest = max((chain.length for chain in found), default=1.0)
    poses = np.concatenate([positions, skeleton.rest_positions()[None]])
    tops, ends = ([chain.joints[k] for chain in found] for k in (0, 2))
    reaches = rot.norm(poses[:, tops] - poses[:, ends]).max(axis=0).tolist()
    links = rot.norm(positions[0] - positions[0, skeleton.parents]).tolist()
    for chain, reach in zip(found, reaches, strict=True):
        upper, middle, end = chain.joints
        named = fit(upper, vocabulary.upper) + fit(middle, vocabulary.middle)
        named += fit(end, vocabulary.end) + 0.5 * fit(end, r"ankle|wrist")
        named += 0.1 * names[upper].startswith("def ")  # of Rigify's copies, the one with skin
        imbalance = abs(math.log(chain.top / chain.bottom))
        crookedness = chain.crookedness + 0.002 * (chain.skipped + 2)
        shape = chain.length / longest - 0.5 * imbalance - 4 * crookedness - 0.2 * chain.forks
        shape -= 2 * max(0.7 - reach / chain.length, 0)  # a limb opens, unlike a foot's controls
        # A bone as long, just above it, is more likely to be the first.
        follows = len(skeleton.children[skeleton.parents[upper]]) == 1
        shape -= 0.2 * (follows and links[upper] > 1.2 * chain.top)
        yield Limb(upper, middle, end, chain.length, shape + named)


def two_bone_chains(
    skeleton: Skeleton,
    positions: Array,
    barred: Sequence[bool],
    span: int = _SPAN,
    ratio: float = 2.0,
) -> list[Chain]:
    """Every two bones in a row, neither `ratio` times the other, from (poses, joints, 3)."""
    bones = _bones(skeleton, positions, barred, span)
    return [
        Chain((upper, middle, end), top, bottom, bend + other_bend, skipped + more, passed + others)
        for end in range(len(skeleton))
        if not barred[end]
        for middle, bottom, bend, skipped, passed in bones[end]
        for upper, top, other_bend, more, others in bones[middle]
        if 1 / ratio < top / bottom < ratio
    ]


def _bones(
    skeleton: Skeleton, positions: Array, barred: Sequence[bool], span: int
) -> list[list[tuple[int, float, float, int, int]]]:
    """For each joint, the bones that end on it: top, length, and the rest as in a `Chain`."""
    parents = np.array([*skeleton.parents, -1])
    links = np.append(rot.norm(positions - positions[:, parents[:-1]]).mean(axis=0), 0.0)
    hubs = np.array([*(len(children) > 1 for children in skeleton.children), False])
    tops, paths, forks = (
        np.arange(len(skeleton)),
        np.zeros(len(skeleton)),
        np.zeros_like(parents[1:]),
    )
    bones: list[list[tuple[int, float, float, int, int]]] = [[] for _ in skeleton.names]
    for skipped in range(span):
        paths, tops = paths + links[tops], parents[tops]
        lengths = rot.norm(positions - positions[:, tops]).mean(axis=0)
        for joint in np.flatnonzero((lengths > 0) & (parents[tops] >= 0)).tolist():
            if not barred[top := int(tops[joint])]:
                length, bend = float(lengths[joint]), float(paths[joint] / lengths[joint]) - 1
                bones[joint].append((top, length, bend, skipped, int(forks[joint])))
        forks += hubs[tops]
    return bones


def bears_arms(skeleton: Skeleton, positions: Array, pair: Sequence[Limb]) -> bool:
    """Whether a trunk with two long branches begins at this pair, and none hangs from above it."""
    a, b = pair
    points, fork = positions[0] / a.length, skeleton.fork(a.upper, b.upper)
    ways, stem = points - points[fork], skeleton.lineage(fork)
    far, links = rot.norm(ways), rot.norm(points - points[list(skeleton.parents)])
    own = {
        j for limb in pair for j in skeleton.lineage(limb.upper) + skeleton.descendants(limb.upper)
    }
    reach = np.zeros(len(skeleton))  # along the longest chain from each joint's parent
    for joint in reversed([j for j in skeleton.descendants(stem[-1]) if j not in own]):
        reach[joint] = links[joint] + reach[skeleton.children[joint]].max(initial=0)
    hubs = {j for j, below in enumerate(skeleton.children) if (reach[below] > 0.45).sum() > 1}
    base = [joint for joint in stem if far[joint] < 0.25][-1]
    trunk = {base, *skeleton.descendants(base)}
    # A chest lies in the middle, and not where the limbs point.
    across = rot.unit(points[a.upper] - points[b.upper])
    down = rot.unit(points[a.end] + points[b.end] - points[a.upper] - points[b.upper])
    placed = (far > 0.1) & (np.abs(ways @ across) < 0.5 * far) & (ways @ down < 0.3 * far)
    return hubs <= trunk and any(placed[joint] for joint in hubs)


def three_bone_legs(
    skeleton: Skeleton, positions: Array, vocabulary: Vocabulary, upper: Limb | None = None
) -> list[ThreeBoneLeg]:
    """Every chain that could be one, longest first, from (poses, joints, 3).

    Its lowest bone is longer than a foot, and carries on away from the hip where a foot lies flat.
    Its first two bones are the `upper` limb, if that is given.
    """
    names = [words(name) for name in skeleton.names]
    usable = [
        parent >= 0 and not re.search(vocabulary.never, name) and not _HELPER.search(name)
        for parent, name in zip(skeleton.parents, names, strict=True)
    ]
    bones = [
        [(top, length) for top, length, crookedness, *_ in own if crookedness < 0.002]
        for own in _bones(skeleton, positions, [not each for each in usable], _SPAN)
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
    found = [x for x in found if not upper or (x.hip, x.hock) == (upper.upper, upper.end)]
    rest = skeleton.rest_positions()
    standing = [leg for leg in found if _stands_on_its_end(positions, rest, leg)]
    return sorted(standing, key=lambda leg: (-round(np.log(leg.length), 4), leg.foot, -leg.hip))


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
