"""Find the fingers of a hand, and tell them apart."""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ....motion import rotations as rot
from ..roles import FINGERS
from .figure import Figure

KNUCKLE = 0.53  # of the second joint's distance from the wrist; a nearer first is a metacarpal
LONGEST_HAND = 0.4  # leg lengths, or else a forearm's; what reaches farther is held in it
_FINGER_PARTS = (*FINGERS, "finger", "palm", "hand", "wrist", "")
_NUMBERED = re.compile(r"Finger([0-4])$")  # as in 3ds Max, where 0 is the thumb

Chain = list[int]


def find_fingers(figure: Figure, hand: int, forearm: int) -> dict[str, int]:
    """Joints by phalanx, as in index_1."""
    chains = list(_chains(figure, hand))
    named: dict[str, Chain] = {}
    for chain in sorted(chains, key=lambda c: (not figure.labels[c[-1]].deforms, -len(c))):
        if finger := finger_named(figure, chain):
            named.setdefault(finger, chain)
    others = [chain for chain in chains if not finger_named(figure, chain)]
    generic = [c for c in others if any(figure.labels[joint].part == "finger" for joint in c)]
    reach = max(LONGEST_HAND, figure.distance(forearm, hand))
    others = [chain for chain in others if figure.distance(hand, chain[-1]) < reach]
    others = generic if named or generic else _nameless(figure, others)
    fingers = named | _by_shape(figure, hand, others, named)
    return {
        f"{finger}_{k}": joint
        for finger, chain in fingers.items()
        for k, joint in enumerate(_phalanges(figure, hand, chain, finger == "thumb")[:3], 1)
    }


def finger_named(figure: Figure, chain: Chain) -> str:
    """The finger that the names in a chain speak of, if any."""
    for joint in reversed(chain):
        if figure.labels[joint].part in FINGERS:
            return figure.labels[joint].part
    name = figure.skeleton.names[chain[0]]
    number = _NUMBERED.search(name) if re.search("bip", name, re.IGNORECASE) else None
    return FINGERS[int(number[1])] if number else ""


def _chains(figure: Figure, hand: int) -> Iterator[Chain]:
    """Each run of joints that leads to one finger's tip, and to no other's."""
    labels = figure.labels

    def branches(joint: int) -> list[int]:
        own = [j for j in figure.children(joint) if labels[j].part in _FINGER_PARTS]
        return [j for j in own if not labels[j].marker and (not labels[j].helper or branches(j))]

    pending = [[joint] for joint in branches(hand)]
    while pending:
        chain = pending.pop()
        below = branches(chain[-1])
        # A lone joint beside a longer run corrects the skin, unless it is named as another finger.
        runs = [j for j in below if branches(j) or labels[j].part != labels[chain[-1]].part]
        if not runs and len(below) > 1:
            runs = [max(below, key=lambda j: figure.distance(chain[0], j))]
        if len(below := runs or below) == 1:
            pending.append(chain + below)
        elif below:
            pending += [[joint] for joint in below]
        elif own := [joint for joint in chain if not labels[joint].helper]:
            yield own


def _nameless(figure: Figure, chains: list[Chain]) -> list[Chain]:
    """Those that are like fingers. Lone joints hold props or correct the wrist."""
    if figure.toe_ends:
        whole = 3 if max(map(len, chains), default=0) > 3 else 0  # which has no room for an end
        chains = [chain if len(chain) == whole else chain[:-1] for chain in chains if chain[1:]]
    longest = max(map(len, chains), default=0)
    if sum(len(chain) > 1 for chain in chains) > 1:
        chains = [chain for chain in chains if len(chain) > 1]
    chains = sorted(chains, key=len, reverse=True)[: len(FINGERS)]
    return chains if longest > 1 and len(chains) > 1 else []


def _phalanges(figure: Figure, hand: int, chain: Chain, thumb: bool) -> Chain:
    """The chain without the bones of the palm. The first bone of a thumb is one of its three."""
    labels = figure.labels
    while len(chain) > 1:
        first, second = (figure.distance(hand, joint) for joint in chain[:2])
        label = labels[chain[0]]
        if thumb:
            palm = labels[chain[1]].part == "thumb" != label.part or len(chain) > 4
        else:
            palm = label.part in ("palm", "hand", "wrist") or len(chain) > 4
            palm |= bool(re.search(r"carpal|\bmeta\b|\bin hand", label.text))
            palm |= first < (KNUCKLE if len(chain) > 3 else 0.25) * second
        if not palm:
            break
        chain = chain[1:]
    return chain


def _by_shape(
    figure: Figure, hand: int, chains: list[Chain], named: dict[str, Chain]
) -> dict[str, Chain]:
    """The thumb begins nearest the wrist and points its own way. The others follow in a row."""
    free = [finger for finger in FINGERS[1:] if finger not in named]
    if not chains:
        return {}
    points = figure.rest - figure.rest[hand]
    thumb, found = named.get("thumb"), {}

    def knuckle(chain: Chain) -> int:
        return _phalanges(figure, hand, chain, thumb=False)[0]

    if thumb is None and len(chains) + len(named) > 1:
        every = [*chains, *named.values()]
        reach = rot.norm(points[[chain[0] if len(chain) < 4 else chain[1] for chain in every]])
        tips = points[[chain[-1] for chain in every]]
        ways = rot.unit(tips)
        apart = 1 - rot.dot(ways, rot.unit(ways.sum(axis=0) - ways))
        shorter = (
            2 - reach / max(reach.max(), 1e-9) - rot.norm(tips) / max(rot.norm(tips).max(), 1e-9)
        )
        thumb = found["thumb"] = chains[int((2 * apart + shorter)[: len(chains)].argmax())]
        chains = [chain for chain in chains if chain is not thumb]
    if thumb is not None and len(chains) > 1:
        knuckles = points[[knuckle(chain) for chain in chains]]
        a, b = max(combinations(knuckles, 2), key=lambda ends: rot.norm(ends[0] - ends[1]))
        length = rot.unit(knuckles.mean(axis=0))
        side = rot.across(b - a, length)
        row = knuckles @ side * -np.sign(points[thumb].mean(axis=0) @ side)
        chains = [chains[k] for k in np.argsort(row)]
    return found | dict(zip(free, chains, strict=False))
