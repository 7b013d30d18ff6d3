"""Game rigs have loose bones that copy the feet and hands, for the engine's IK."""

import re

from ...motion import rotations as rot
from ...motion.clip import Clip, Pose
from ...motion.limbs import ARM, words
from ...motion.transforms import move_joint, turn_joint
from ..contacts.gait import Gait
from ..contacts.legs import Legs, hips_joint, leg_length


def move_followers(out: Clip, gait: Gait) -> None:
    """Keep them on their joints in `out`, an edit of the gait's clip."""
    move_to_leaders(out, gait.pose, followers(gait))


def move_to_leaders(out: Clip, before: Pose, pairs: list[tuple[int, int]]) -> None:
    """Each follower turns as its leader has since `before`, which may be a single frame."""
    for joint, leader in pairs:
        pose = Pose(out)
        change = rot.between(before.rotation(leader), pose.rotation(leader))
        goal = rot.multiply(change, before.rotation(joint))
        move_joint(out, pose, joint, pose.position(leader) - pose.position(joint))
        turn_joint(out, pose, joint, rot.to_rotvec(rot.between(pose.rotation(joint), goal)))


def followers(gait: Gait) -> list[tuple[int, int]]:
    return followers_in(Pose(gait.clip.sparse(20)), gait.legs, hips_joint(gait.clip, gait.legs))


def followers_in(few: Pose, legs: Legs, hips: int) -> list[tuple[int, int]]:
    """Each joint outside the body that always lies on an ankle or a wrist, with that one."""
    skeleton = few.clip.skeleton
    body = skeleton.descendants(hips)
    taken = {*body, *skeleton.lineage(hips), *skeleton.fixed}
    loose = [joint for joint in range(len(skeleton)) if joint not in taken]
    if not loose:
        return []
    hands = [joint for joint in body if re.search(ARM.end, words(skeleton.names[joint]))]
    ends = [leg.ankle for leg in legs] + hands
    within = few.positions(ends)
    gaps = {j: rot.norm(within - few.position(j)[:, None]).max(axis=0) for j in loose}
    near = 0.002 * leg_length(legs)
    return [(joint, ends[int(gap.argmin())]) for joint, gap in gaps.items() if gap.min() < near]
