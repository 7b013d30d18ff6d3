"""Which joints are the legs: found from shape and names, or named by the user."""

import re
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import combinations, pairwise

import numpy as np

from ...errors import FootslipError
from ...motion import limbs, signals
from ...motion import rotations as rot
from ...motion.clip import Clip, Pose, Skeleton
from ...motion.joint_names import joint_named
from ...motion.rotations import Array
from ...options import Settings, option
from .sole_shape import Sole

MOST_LEGS = 32

_HELP = "Joint names as hip,knee,ankle or hip,knee,ankle,ball. Leave empty to detect them"


@dataclass(frozen=True)
class LegSettings(Settings):
    left_leg: str = option("", "Left Leg", _HELP)
    right_leg: str = option("", "Right Leg", _HELP)
    more_legs: str = option(
        "",
        "More Legs",
        "Other legs in the same form, separated by semicolons, or none. Leave empty to detect them",
    )


@dataclass(frozen=True)
class Leg:
    name: str  # "left" and "right", then "left 2" and so on
    side: str
    hip: int
    knee: int
    ankle: int
    ball: int | None  # None where the foot has no toe joint
    heel: int | None  # None unless the skeleton has a joint for it, which may be the ankle
    length: float  # thigh + shin
    sole: Sole | None = field(default=None, compare=False)  # where a skin shows it

    @property
    def chain(self) -> tuple[int, int, int]:
        return self.hip, self.knee, self.ankle

    @property
    def joints(self) -> list[int]:
        """The chain, and the ball if there is one."""
        return [joint for joint in (*self.chain, self.ball) if joint is not None]

    def listed(self, skeleton: Skeleton) -> str:
        return ", ".join(dict.fromkeys(filter(None, self.joint_names(skeleton).values())))

    def joint_names(self, skeleton: Skeleton) -> dict[str, str | None]:
        joints = {role: getattr(self, role) for role in ("hip", "knee", "ankle", "ball", "heel")}
        return {role: None if j is None else skeleton.names[j] for role, j in joints.items()}


Legs = tuple[Leg, ...]


def leg_length(legs: Legs) -> float:
    return float(sum(leg.length for leg in legs) / len(legs))


def pelvis(skeleton: Skeleton, legs: Legs) -> int:
    return reduce(skeleton.fork, (leg.hip for leg in legs))


def moving_root(clip: Clip, legs: Legs) -> int:
    """The joint that carries the body's travel: the root, unless that is left standing."""
    line = clip.skeleton.lineage(pelvis(clip.skeleton, legs))[::-1]
    if len(line) == 1:
        return line[0]
    return line[int(rot.norm(np.ptp(clip.translations[:, line], axis=0)).round(6).argmax())]


def hips_joint(clip: Clip, legs: Legs) -> int:
    """The joint that shifts the body over its feet. A root bone under it is left to the travel."""
    skeleton, most = clip.skeleton, moving_root(clip, legs)
    for joint in skeleton.lineage(pelvis(skeleton, legs)):
        whole_body = len(skeleton.descendants(joint)) > 0.6 * len(skeleton.descendants(most))
        moves = np.ptp(clip.translations[:, joint], axis=0).max() > 1e-3 * leg_length(legs)
        if whole_body and moves:
            return joint
    return most


def travel_joint(clip: Clip, legs: Legs) -> int:
    """The carrier, or in a clip that goes nowhere the highest joint that could take it there."""
    skeleton, most = clip.skeleton, moving_root(clip, legs)
    if np.ptp(clip.translations[:, most], axis=0).max() > 0.4 * leg_length(legs):
        return most
    return next((j for j in skeleton.lineage(most)[::-1] if j not in skeleton.fixed), most)


def find_arms(
    skeleton: Skeleton, positions: Array, legs: Legs
) -> tuple[limbs.Limb, limbs.Limb] | None:
    """The likeliest pair of limbs beside the legs, from (poses, joints, 3)."""
    taken = {j for leg in legs for j in skeleton.lineage(leg.hip) + skeleton.descendants(leg.hip)}
    return limbs.find_pair(skeleton, positions, limbs.ARM, frozenset(taken))


def find_legs(clip: Clip, settings: LegSettings) -> Legs:
    """The left leg, the right, and any others. Neither units nor the up axis matter."""
    skeleton, pose = clip.skeleton, Pose(clip.sparse(60))
    positions = pose.positions()
    named = [_named(skeleton, text) for text in (settings.left_leg, settings.right_leg)]
    found = [] if all(named) else _detected(skeleton, positions)
    if any(named) and found and (found[0][2] in named[1] or found[1][2] in named[0]):
        found.reverse()
    left, right = (
        leg_of(side, named[index] or found[index], pose)
        for index, side in enumerate(("left", "right"))
    )
    legs = [left, right]
    if not (more := settings.more_legs.strip()):
        chains = _more_legs(skeleton, positions, left, right)
    else:
        texts = [] if more.lower() == "none" else more.split(";")
        chains = [_named(skeleton, text) for text in texts if text.strip()]
    if len(chains) > MOST_LEGS - 2:
        raise FootslipError(f"at most {MOST_LEGS} legs can be mapped")
    hips = positions[:, [left.hip, right.hip]]
    for joints in chains:
        across = rot.dot(positions[:, joints[0]] - hips.mean(axis=1), hips[:, 0] - hips[:, 1])
        side = limbs.side_of(skeleton.names[joints[0]]) or ("left" if across.sum() > 0 else "right")
        name = f"{side} {1 + sum(leg.side == side for leg in legs)}"
        legs.append(replace(leg_of(side, joints, pose), name=name))
    for a, b in combinations(legs, 2):
        if skeleton.fork(a.hip, b.hip) in (-1, a.hip, b.hip):
            raise FootslipError("the legs must be separate branches of one skeleton")
    return tuple(legs)


def _more_legs(skeleton: Skeleton, positions: Array, left: Leg, right: Leg) -> list[list[int]]:
    """Further pairs of limbs that mostly hang from the hips' height to the feet's."""
    hips, ankles = (positions[:, [left.chain[k], right.chain[k]]].mean(axis=1) for k in (0, 2))
    up, chains = rot.unit(hips - ankles), []
    if np.median(rot.norm(hips - ankles)) < 0.65 * left.length:
        return []  # sitting or crouching, with hands that may be anywhere

    def height(joint: int, over: Array) -> float:
        return float(np.median(rot.dot(positions[:, joint] - over, up))) / left.length

    tops, own = [left.hip, right.hip], skeleton.descendants(skeleton.lineage(left.hip)[-1])
    while len(tops) < MOST_LEGS:
        taken = {j for top in tops for j in skeleton.lineage(top) + skeleton.descendants(top)}
        avoid = frozenset(range(len(skeleton))).difference(own).union(taken)
        found = limbs.find_pair(skeleton, positions, limbs.ANY_LEG, avoid) or ()
        pair = [_down_to_the_foot(skeleton, positions, limb) for limb in found]
        bearing = [
            abs(height(limb.end, ankles)) < 0.35
            and height(limb.upper, hips) < 0.35
            and height(limb.upper, positions[:, limb.end]) > 0.5 * limb.length / left.length
            for limb in pair
        ]
        if not bearing or not all(bearing):
            break
        a, b = ([limb.upper, limb.middle, limb.end] for limb in pair)
        across = positions[:, left.hip] - positions[:, right.hip]
        leftmost = rot.dot(positions[:, a[0]] - positions[:, b[0]], across).sum() > 0
        chains += [a, b] if leftmost else [b, a]
        tops += [a[0], b[0]]
    return chains


def _named(skeleton: Skeleton, text: str) -> list[int]:
    names = filter(None, (part.strip() for part in re.split(r"[,;]", text)))
    joints = [joint_named(skeleton, name) for name in names]
    descending = all(a in skeleton.lineage(b)[1:] for a, b in pairwise(joints))
    if len(joints) not in (0, 3, 4) or not descending:
        raise FootslipError(
            f"{text!r} is not a leg: name hip, knee, ankle and perhaps ball, each below the last"
        )
    return joints


def _detected(skeleton: Skeleton, positions: Array) -> list[list[int]]:
    carry = partial(_carries_the_body, skeleton, positions)
    pair = limbs.find_pair(skeleton, positions, limbs.LEG, fits=carry)
    if longer := _three_bone_pair(skeleton, positions, pair):
        a, b = ([limb.upper, limb.middle, limb.end] for limb in _as_two_bones(positions, longer))
        return [a, b] if _is_left(skeleton, positions, a, b, longer) else [b, a]
    if not pair:
        raise FootslipError(
            "no legs found: the skeleton needs two chains of hip, knee and ankle; "
            "if it has them, name them with left-leg and right-leg"
        )
    a, b = ([limb.upper, limb.middle, limb.end] for limb in pair)
    return [a, b] if _is_left(skeleton, positions, a, b) else [b, a]


def _three_bone_pair(
    skeleton: Skeleton, positions: Array, pair: tuple[limbs.Limb, limbs.Limb] | None
) -> tuple[limbs.ThreeBoneLeg, ...]:
    """The legs of which this pair is only a part, or with no pair any that carry the body."""
    likely = limbs.three_bone_legs(skeleton, positions, limbs.LEG)
    if pair:
        likely = [leg for leg in likely if any(_holds(skeleton, leg, limb) for limb in pair)]
    for a, b in combinations(likely[:60], 2):
        if abs(np.log(a.length / b.length)) > 0.25:
            continue
        if skeleton.fork(a.hip, b.hip) in (-1, a.hip, b.hip):
            continue
        # The bones of a pelvis spread from the middle, and thighs hang side by side.
        hips = np.median(rot.norm(positions[:, a.hip] - positions[:, b.hip]))
        knees = np.median(rot.norm(positions[:, a.knee] - positions[:, b.knee]))
        thigh = np.median(rot.norm(positions[:, a.knee] - positions[:, a.hip]))
        if hips < 0.04 * a.length or knees - hips > 1.2 * thigh:
            continue
        if pair and {(x.upper, x.end) for x in pair} == {(x.hip, x.foot) for x in (a, b)}:
            return ()
        if pair or _carries_the_body(skeleton, positions, _as_two_bones(positions, (a, b))):
            return a, b
    return ()


def _holds(skeleton: Skeleton, leg: limbs.ThreeBoneLeg, limb: limbs.Limb) -> bool:
    """Whether the limb is a shorter part of the leg, which may run on into its toes."""
    in_line = skeleton.fork(limb.end, leg.foot) in (limb.end, leg.foot)
    return in_line and leg.hip in skeleton.lineage(limb.upper) and limb.length < leg.length


def _down_to_the_foot(skeleton: Skeleton, positions: Array, limb: limbs.Limb) -> limbs.Limb:
    """The limb, with any third long bone below it."""
    longer = limbs.three_bone_legs(skeleton, positions, limbs.ANY_LEG, limb)
    return _as_two_bones(positions, (longer[0],))[0] if longer else limb


def _as_two_bones(positions: Array, legs: tuple[limbs.ThreeBoneLeg, ...]) -> tuple[limbs.Limb, ...]:
    """Bent at the knees or at the hocks: whichever leaves more to straighten when it is needed."""

    def bent_at(leg: limbs.ThreeBoneLeg, middle: int) -> limbs.Limb:
        hip, joint, foot = (positions[:, j] for j in (leg.hip, middle, leg.foot))
        length = rot.norm(joint - hip) + rot.norm(foot - joint)
        spare = np.quantile(length - rot.norm(foot - hip), 0.1)
        return limbs.Limb(leg.hip, middle, leg.foot, float(np.median(length)), float(spare))

    knees = tuple(bent_at(leg, leg.knee) for leg in legs)
    hocks = tuple(bent_at(leg, leg.hock) for leg in legs)
    return max(knees, hocks, key=lambda choice: sum(limb.score for limb in choice))


def _carries_the_body(skeleton: Skeleton, positions: Array, pair: tuple[limbs.Limb, ...]) -> bool:
    """Unless their names vouch for them, legs hang next to the root, or below a trunk with arms."""
    text = " ".join(limbs.words(skeleton.names[j]) for x in pair for j in (x.middle, x.end))
    if re.search(f"{limbs.LEG.middle}|{limbs.LEG.end}", text):
        return True
    length = pair[0].length
    hips = positions[:, [limb.upper for limb in pair]].mean(axis=1)
    above = skeleton.lineage(skeleton.fork(pair[0].upper, pair[1].upper))
    trunk = [j for j in above if skeleton.parents[j] >= 0 and skeleton.parents[j] != above[-1]]
    spine = sum(float(rot.norm(skeleton.offsets[j])) for j in trunk)
    gap = float(np.median(rot.norm(positions[:, above[0]] - hips)))
    return gap < length / 2 and (spine < length / 4 or limbs.bears_arms(skeleton, positions, pair))


def _is_left(
    skeleton: Skeleton,
    positions: Array,
    a: list[int],
    b: list[int],
    three_bones: tuple[limbs.ThreeBoneLeg, ...] = (),
) -> bool:
    for joint in a:
        if side := limbs.side_of(skeleton.names[joint]):
            return side == "left"
    # Knees bend and toes point forwards, and left is up × forward.
    votes, hocks = 0.0, {leg.hip: (leg.knee, leg.hock) for leg in three_bones}
    for hip, knee, ankle in (a, b):
        up = rot.unit(positions[:, hip] - positions[:, ankle])
        ahead = [knee, *skeleton.descendants(ankle)]
        forward = (positions[:, ahead] - positions[:, [ankle]]).sum(axis=1)
        if hip in hocks:  # a hock bends backwards
            forward = positions[:, hocks[hip][0]] - positions[:, hocks[hip][1]]
        votes += rot.dot(rot.cross(up, forward), positions[:, a[0]] - positions[:, b[0]]).sum()
    return votes >= 0


def leg_of(side: str, joints: list[int], pose: Pose) -> Leg:
    """From its hip, knee, ankle and perhaps ball."""

    def distance(a: int, b: int) -> float:
        return float(signals.median(rot.norm(pose.position(a) - pose.position(b))))

    skeleton, (hip, knee, ankle) = pose.clip.skeleton, joints[:3]
    length = distance(hip, knee) + distance(knee, ankle)
    if min(distance(hip, knee), distance(knee, ankle)) == 0:
        raise FootslipError(f"the {side} leg has a thigh or shin of no length")
    bones = sum(distance(*bone) for bone in pairwise(skeleton.chain(hip, ankle)))
    has_hock = bones > 1.002 * length
    nearest = 0.015 if has_hock else 0.03  # a leg of three bones is long for its toes
    foot = {
        joint: limbs.words(skeleton.names[joint])
        for joint in skeleton.descendants(ankle)
        if nearest * length < distance(ankle, joint) < 0.6 * length
    }
    heel = next((joint for joint, name in foot.items() if "heel" in name), None)
    firsts = [j for j in foot if "heel" not in foot[j] and skeleton.parents[j] not in foot]
    # Of two in one place, the one that carries the toes.
    firsts.sort(key=lambda joint: -len(skeleton.descendants(joint)))
    ball = max(firsts, key=lambda joint: round(distance(ankle, joint) / length, 3), default=None)
    if ball is not None and not re.search("toe|ball", foot[ball]):
        below = [j for j in skeleton.descendants(ball) if re.search("toe|ball", foot.get(j, ""))]
        ball = next((j for j in below if not re.search(r"end|nub|tip", foot[j])), ball)
    leg = Leg(side, side, hip, knee, ankle, joints[3] if len(joints) == 4 else ball, heel, length)
    if has_hock and heel is None and _ends_on_the_ground(pose, leg):
        return replace(leg, heel=ankle)
    return leg


def _ends_on_the_ground(pose: Pose, leg: Leg) -> bool:
    """Whether its toes lie level with its ankle, which leaves no room for a heel below that."""
    ankle, tip = pose.position(leg.ankle), pose.clip.skeleton.tips[leg.ankle]
    toes = (pose.point(leg.ankle, tip) if leg.ball is None else pose.position(leg.ball)) - ankle
    drop = np.median(rot.dot(toes, rot.unit(ankle - pose.position(leg.hip))))
    return bool(drop < 0.03 * leg.length and np.median(rot.norm(toes)) > 0.04 * leg.length)
