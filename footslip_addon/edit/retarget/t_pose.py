"""Put any biped in one T-pose, so that a rotation from it means the same on every skeleton.

It stands on flat feet and faces −Y. Its limbs and fingers are straight, its palms face down, and
its knees and elbows bend about the same axes.
"""

from itertools import pairwise

import numpy as np

from ...motion import rotations as rot
from ...motion import two_bone
from ...motion.clip import Clip, Pose, Skeleton
from ...motion.limbs import Limb
from ...motion.rotations import Array
from ...slip.contacts.gait import Gait
from .posing import FORWARD, LEFT, Posing, alignment, twist
from .roles import FINGERS, SIDES, Humanoid
from .standing_pose import Arms, standing_pose, stands

OUTWARD = {"left": LEFT, "right": -LEFT}
BENT = np.sin(np.radians(12))  # a limb that bends less does not show its hinge
HANGING = np.cos(np.radians(40))
MOST_MODELLED_TWIST = np.radians(50)


def t_pose(
    gait: Gait, body: Skeleton, humanoid: Humanoid, modelled: bool, opening: Clip | None = None
) -> Array:
    """(joints, 4) world rotations from the rest pose. `body` has the offsets that it plays with.

    A `modelled` rest pose is trusted for what limbs' directions do not show. Otherwise the motion
    is, and the T-pose that many captures have as their `opening` frame.
    """
    joints, arms, few = humanoid.joints, both_arms(humanoid), Pose(gait.clip.sparse(120))
    chest, head = joints.get("chest"), joints.get("head")
    neck = []
    if chest is not None and head is not None and chest in body.lineage(head):
        neck = body.chain(chest, head)[1:]
    if arms and not stands(gait, arms):
        posing, modelled = Posing(body, standing_pose(gait, arms, 0.0)), False
        for joint in neck:
            _as_usual(posing, few, joint, body.parents[joint])
    else:
        posing = Posing(body, _upright(gait, body))
        if opening and not modelled and _is_t_pose(opening, arms):
            for joint in neck:
                _as_usual(posing, Pose(opening), joint, body.parents[joint])
    for side, foot in zip(SIDES, gait.feet, strict=True):
        leg, out = foot.leg, OUTWARD[side]
        _straighten(posing, leg.chain, -rot.UP)
        if not modelled:
            _align_hinge(posing, leg.chain, _learnt_hinge(few, leg.chain), -rot.UP, LEFT)
        flat = alignment(foot.up, foot.forward, rot.UP, FORWARD)
        posing.turns[[leg.ankle, *body.descendants(leg.ankle)]] = flat
        if leg.ball is not None and not modelled:
            _as_usual(posing, few, leg.ball, leg.ankle)
        if arm := arm_chain(humanoid, side):
            if (collar := joints.get(f"{side}_shoulder")) is not None and not modelled:
                _relax_collar(posing, few, collar, arm)
            hinge = _modelled_hinge(body, arm) if modelled else _learnt_hinge(few, arm)
            _straighten(posing, arm, out)
            most = MOST_MODELLED_TWIST if modelled else np.pi
            _align_hinge(posing, arm, hinge, out, rot.cross(out, FORWARD), most)
            _open_hand(posing, joints[f"{side}_hand"], finger_chains(humanoid, side), out)
        elif bones := arm_bones(humanoid, side):  # with no hand, only a tip shows the forearm
            posing.aim(*bones, out)
            posing.point(bones[1], rot.rotate(posing.turns[bones[1]], body.tips[bones[1]]), out)
    return posing.turns


def _as_usual(
    posing: Posing,
    pose: Pose,
    joint: int,
    parent: int,
    frames: Array | slice = slice(None),
    spared: int | None = None,
) -> None:
    """Give a joint the rotation on its parent that it usually has on these frames."""
    local = rot.multiply(rot.inverse(pose.rotation(parent)), pose.rotation(joint))[frames]
    usual = rot.multiply(posing.turns[parent], rot.unit(np.median(rot.continuous(local), axis=0)))
    posing.turn_to(joint, usual, spared)


def _relax_collar(posing: Posing, pose: Pose, collar: int, arm: two_bone.Chain) -> None:
    """As it is with the arm hanging. Many rest poses shrug, and characters are modelled relaxed."""
    chest = posing.skeleton.parents[collar]
    down = rot.rotate(rot.between(posing.turns[chest], pose.rotation(chest)), -rot.UP)
    if (hanging := rot.dot(rot.unit(two_bone.bones(pose, arm)[0]), down) > HANGING).any():
        _as_usual(posing, pose, collar, chest, hanging, arm[0])


def _is_t_pose(frame: Clip, arms: Arms | None) -> bool:
    if not arms:
        return False
    left, right = (Pose(frame).positions([arm.end, arm.upper])[0] for arm in arms)
    return bool(rot.unit(left[0] - left[1]) @ rot.unit(right[0] - right[1]) < -0.9)


def arm_bones(humanoid: Humanoid, side: str) -> tuple[int, int] | None:
    upper, forearm = (humanoid.joints.get(f"{side}_{part}") for part in ("upper_arm", "forearm"))
    return None if upper is None or forearm is None else (upper, forearm)


def arm_chain(humanoid: Humanoid, side: str) -> two_bone.Chain | None:
    bones, hand = arm_bones(humanoid, side), humanoid.joints.get(f"{side}_hand")
    return None if bones is None or hand is None else (*bones, hand)


def finger_chains(humanoid: Humanoid, side: str) -> dict[str, list[int]]:
    """The joints of each finger that it has, from the knuckle on."""
    found = {
        finger: [j for k in (1, 2, 3) if (j := humanoid.joints.get(f"{side}_{finger}_{k}"))]
        for finger in FINGERS
    }
    return {finger: chain for finger, chain in found.items() if chain}


def both_arms(humanoid: Humanoid) -> Arms | None:
    left, right = (arm_chain(humanoid, side) for side in SIDES)
    return (Limb(*left, 0.0, 0.0), Limb(*right, 0.0, 0.0)) if left and right else None


def _upright(gait: Gait, body: Skeleton) -> Array:
    rest, (left, right) = body.rest_positions(), gait.legs
    legs = rot.unit(sum((rest[leg.hip] - rest[leg.ankle] for leg in gait.legs), np.zeros(3)))
    return alignment(
        rot.UP if legs[2] > 0.7 else legs, rest[left.hip] - rest[right.hip], rot.UP, LEFT
    )


def _straighten(posing: Posing, chain: two_bone.Chain, way: Array) -> None:
    for top, end in pairwise(chain):
        posing.aim(top, end, way)


def _learnt_hinge(pose: Pose, chain: two_bone.Chain) -> Array:
    """(3,) in the upper bone's rest axes. Its length is the sine of how far the limb bends."""
    shown = rot.cross(*map(rot.unit, two_bone.bones(pose, chain)))
    sizes = rot.norm(shown)
    mean = (rot.unrotate(pose.rotation(chain[0]), shown) * sizes[:, None]).sum(axis=0)
    return mean / max(sizes.sum(), 1e-9)


def _modelled_hinge(body: Skeleton, chain: two_bone.Chain) -> Array:
    return rot.cross(*rot.unit(np.diff(body.rest_positions()[list(chain)], axis=0)))


def _align_hinge(
    posing: Posing, chain: two_bone.Chain, hinge: Array, way: Array, to: Array, most: float = np.pi
) -> None:
    """Twist a straight limb, but not its hand or foot."""
    if rot.norm(hinge) > BENT:
        posing.turn(
            chain[0], twist(rot.rotate(posing.turns[chain[0]], hinge), to, way, most), chain[2]
        )


def _open_hand(posing: Posing, hand: int, fingers: dict[str, list[int]], out: Array) -> None:
    """One with no fingers to show how it lies stays on its forearm as it is at rest."""
    knuckles = [posing.bone(hand, chain[0]) for name, chain in fingers.items() if name != "thumb"]
    if len(knuckles) > 1 and rot.norm(across := knuckles[0] - knuckles[-1]) > 1e-4:
        posing.point(hand, np.mean(knuckles, axis=0), out, (across, FORWARD))
    for name, chain in fingers.items():
        way = rot.unit(out + FORWARD - 0.5 * rot.UP) if name == "thumb" else out
        for top, end in pairwise([*chain, *posing.skeleton.children[chain[-1]][:1]]):
            posing.aim(top, end, way)
