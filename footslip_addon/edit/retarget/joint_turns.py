"""How each of the target's joints turns, for the way that the source's do.

A turn is a (frames, 4) world rotation from the T-pose. A joint that has none follows its parent.
"""

import re

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Pose
from ...motion.limbs import words
from ...motion.rest_poses import bare_name
from ...motion.rotations import Array
from ...motion.two_bone import Chain
from .character import Character
from .posing import FORWARD
from .roles import FINGERS, SIDES
from .t_pose import OUTWARD, arm_bones, arm_chain, finger_chains

FOREARM_TWIST = 0.5  # its share of the hand's, where no twist bone takes that
HANGING_ARM = np.radians(75)  # below level
MOST_TWIST = np.radians(130)
ON_THE_BONE = 0.05  # of the forearm's length, within which a twist bone lies of its line

Turns = dict[int, Array]


class Source:
    """A character's motion, as turns."""

    def __init__(self, character: Character, pose: Pose) -> None:
        self.character, self.pose = character, pose

    def turn(self, joint: int) -> Array:
        return rot.between(self.character.t_pose[joint], self.pose.rotation(joint))

    def limb(self, top: int, end: int, way: Array) -> Array:
        """Aimed along the bone itself, which the joints within it or a translation may bend."""
        turn, bone = self.turn(top), self.pose.position(end) - self.pose.position(top)
        return rot.multiply(rot.arc(rot.rotate(turn, way), bone), turn)


def trunk_base(character: Character) -> int:
    """The joint that both the legs and the spine hang from."""
    joints = character.humanoid.joints
    return character.body.fork(joints["hips"], joints.get("chest", joints["hips"]))


def joint_turns(source: Source, target: Character) -> Turns:
    """Of all but the toes."""
    theirs, ours = source.character.humanoid.joints, target.humanoid.joints
    turns = _namesakes(source, target)
    for role in ("hips", "chest", "head", *(f"{side}_shoulder" for side in SIDES)):
        if role in theirs and role in ours:
            turns[ours[role]] = source.turn(theirs[role])
    turns[trunk_base(target)] = turns[ours["hips"]]
    if "chest" in theirs and "chest" in ours:
        ends = [
            (trunk_base(each), each.humanoid.joints["chest"]) for each in (source.character, target)
        ]
        turns |= _spread(source, target, *ends)
        tops = [roles.get("head", roles.get("neck")) for roles in (theirs, ours)]
        if tops[0] is not None and tops[1] is not None:
            turns[tops[1]] = source.turn(tops[0])
            turns |= _spread(source, target, (theirs["chest"], tops[0]), (ours["chest"], tops[1]))
    for side, leg, own in zip(SIDES, source.character.gait.legs, target.gait.legs, strict=True):
        turns[own.hip] = source.limb(leg.hip, leg.knee, -rot.UP)
        turns[own.knee] = source.limb(leg.knee, leg.ankle, -rot.UP)
        turns[own.ankle] = source.turn(leg.ankle)
        arms = arm_chain(source.character.humanoid, side), arm_chain(target.humanoid, side)
        if arms[0] and arms[1]:
            turns |= _arm(source, target, arms[0], arms[1], OUTWARD[side])
            turns |= _fingers(source, target, side)
        elif bones := arm_bones(target.humanoid, side):
            if moving := arm_bones(source.character.humanoid, side):
                turns[bones[0]] = source.limb(*moving, OUTWARD[side])
                turns[bones[1]] = source.turn(moving[1])
            else:
                chest = next(turns[j] for j in target.body.lineage(bones[0])[1:] if j in turns)
                lowered = rot.about_axis(rot.cross(rot.UP, OUTWARD[side]), HANGING_ARM)
                turns[bones[0]] = rot.multiply(chest, lowered)
    return turns


def _namesakes(source: Source, target: Character) -> Turns:
    """Joints that play no role, such as a jaw or a tail, where both skeletons have the same one."""
    theirs, ours = source.character.body, target.body

    def keys(names: tuple[str, ...], parents: tuple[int, ...]) -> list[tuple[str, str]]:
        return [
            (bare_name(n), bare_name(names[p]) if p >= 0 else "")
            for n, p in zip(names, parents, strict=True)
        ]

    known = {key: joint for joint, key in enumerate(keys(theirs.names, theirs.parents))}
    if len(known.keys() & (own := keys(ours.names, ours.parents))) < 0.8 * min(
        len(known), len(own)
    ):
        return {}
    taken = {j for joint in target.humanoid.joints.values() for j in ours.lineage(joint)}
    taken.update(j for leg in target.gait.legs for j in ours.descendants(leg.ankle))
    free = set(ours.descendants(trunk_base(target))) - taken
    return {joint: source.turn(known[own[joint]]) for joint in free if own[joint] in known}


def _spread(
    source: Source, target: Character, theirs: tuple[int, int], ours: tuple[int, int]
) -> Turns:
    """The joints between two others take the source's turns from as far along its own chain."""

    def middles(character: Character, ends: tuple[int, int]) -> tuple[list[int], Array]:
        if ends[0] not in character.body.lineage(ends[1]) or ends[0] == ends[1]:
            return list(ends), np.array([0.0, 1.0])
        chain = character.body.chain(*ends)
        lengths = rot.norm(np.diff(character.places[chain], axis=0)) + 1e-6
        along = (lengths.cumsum() - lengths / 2) / lengths.sum()
        return chain, np.concatenate([[0.0], along[1:], [1.0]])

    (chain, knots), (own, wanted) = middles(source.character, theirs), middles(target, ours)
    turns = [source.turn(joint) for joint in chain]
    if theirs[0] == trunk_base(source.character):
        turns[0] = source.turn(source.character.humanoid.joints["hips"])
    if len(own) == len(chain):
        return dict(zip(own[1:-1], turns[1:-1], strict=True))
    rows, shares = np.divmod(np.interp(wanted[1:-1], knots, np.arange(len(knots))), 1)
    return {
        joint: rot.towards(turns[row], turns[min(row + 1, len(turns) - 1)], np.asarray(share))
        for joint, row, share in zip(own[1:-1], rows.astype(int), shares, strict=True)
    }


def _arm(source: Source, target: Character, theirs: Chain, ours: Chain, out: Array) -> Turns:
    """The hand's twist is spread along the forearm, wherever the source has it."""
    upper, hand = source.limb(theirs[0], theirs[1], out), source.turn(theirs[2])
    bone = source.pose.position(theirs[2]) - source.pose.position(theirs[1])
    # The shortest arc would spin a folded forearm, so the elbow bends on its hinge first.
    local = rot.unrotate(upper, rot.unit(bone))
    flexion = rot.wrap(np.arctan2(local @ FORWARD, local @ out) - 1) + 1
    flexion = flexion.clip(0) * signals.ease_out(local[:, 2] ** 2)
    flexed = rot.multiply(upper, rot.about_axis(rot.cross(out, FORWARD), flexion))
    forearm = rot.multiply(rot.arc(rot.rotate(flexed, out), bone), flexed)
    wrist = rot.multiply(rot.inverse(forearm), hand)
    twist = rot.wrap(2 * np.arctan2(wrist[:, 1:] @ out, wrist[:, 0]))
    # Near half a turn either way round would do, so the forearm lets go before it could flip.
    twist *= signals.ease_out((np.abs(twist) - MOST_TWIST) / (np.pi - MOST_TWIST))
    shares = _twist_bones(target, ours[1], ours[2], out)
    shares[ours[1]] = 0.0 if shares else FOREARM_TWIST
    turns = {j: rot.multiply(forearm, rot.about_axis(out, s * twist)) for j, s in shares.items()}
    return turns | {ours[0]: upper, ours[2]: hand}


def _twist_bones(target: Character, forearm: int, hand: int, out: Array) -> dict[int, float]:
    """Each one's share of the twist, which is how far along the forearm its skin lies."""
    body, places = target.body, target.places
    length, chain = rot.norm(places[hand] - places[forearm]), body.chain(forearm, hand)
    shares = {}
    for joint in set(body.descendants(forearm)) - {hand, *body.descendants(hand)}:
        reach = (places[joint] - places[forearm]) / length
        named = re.search("twist|roll", words(body.names[joint]))
        if (named or joint in chain) and rot.norm(rot.across(reach, out)) < ON_THE_BONE:
            shares[joint] = float(np.clip(reach @ out + (0.2 if joint in chain else 0), 0, 1))
    return shares


def _fingers(source: Source, target: Character, side: str) -> Turns:
    """A finger that the source lacks curls with its neighbour. A single joint is no finger."""
    found = finger_chains(source.character.humanoid, side)
    theirs = {name: chain for name, chain in found.items() if len(chain) > 1}
    turns: Turns = {}
    for name, chain in finger_chains(target.humanoid, side).items():
        alike = [each for each in theirs if (each == "thumb") == (name == "thumb")]
        if alike:
            nearest = min(alike, key=lambda each: abs(FINGERS.index(each) - FINGERS.index(name)))
            turns |= {j: source.turn(k) for j, k in zip(chain, theirs[nearest], strict=False)}
    return turns
