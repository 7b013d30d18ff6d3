"""A standing figure for a skeleton whose rest pose is none, learnt from how it moves."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...motion import rotations as rot
from ...motion.clip import Clip, Pose
from ...motion.limbs import Limb
from ...motion.rotations import Array
from ...slip.contacts.gait import Gait
from ...slip.contacts.legs import pelvis
from .posing import FORWARD, LEFT, Posing, swing

NEAR = np.cos(np.radians(50))  # a bone further than this from its usual way is built so
TALLEST = 0.3  # the share of the poses, the most stretched out, that show how the figure stands

Arms = tuple[Limb, Limb]


@dataclass(frozen=True, eq=False)
class _Aim:
    """How to turn a joint. Each vector is (3,) in the world."""

    bone: Array  # as it lies in the usual pose
    way: Array  # the unit vector along which it must lie
    twist: tuple[Array, Array] | None = None  # a second such pair, met by turning about `way`
    only_if_near: bool = False


def stands(gait: Gait, arms: Arms) -> bool:
    """Whether the rest pose has its legs down, its trunk up, and its hips and shoulders apart."""
    legs, rest = gait.legs[:2], gait.clip.skeleton.rest_positions()[None]
    played = Pose(gait.clip.sparse(60)).positions()
    hips, shoulders = [leg.hip for leg in legs], [arm.upper for arm in arms]

    def width(points: Array, pair: list[int]) -> float:
        return float(np.median(rot.norm(points[:, pair[0]] - points[:, pair[1]])))

    def rise(points: Array, lower: list[int], upper: list[int]) -> float:
        way = rot.unit(points[:, upper].mean(axis=1) - points[:, lower].mean(axis=1))
        return float(np.median(way[:, 2]))

    level = rot.horizontal(rest)
    apart = all(width(level, pair) >= 0.5 * width(played, pair) for pair in (hips, shoulders))
    legs_down = all(rise(rest, [leg.ankle], [leg.hip]) > NEAR for leg in legs)
    # A beast may carry its trunk level.
    trunk_up = rise(rest, hips, shoulders) > min(NEAR, max(rise(played, hips, shoulders), 0) - 0.2)
    return apart and legs_down and trunk_up


def with_played_offsets(gait: Gait) -> Clip:
    """Its clip, with the offsets that the body has in the motion, where translations set them."""
    clip, skeleton = gait.clip, gait.clip.skeleton
    offsets, body = skeleton.offsets.copy(), skeleton.descendants(pelvis(skeleton, gait.legs))
    offsets[body] = np.median(clip.sparse(200).translations[:, body], axis=0)
    return replace(clip, skeleton=replace(skeleton, offsets=offsets))


def standing_pose(gait: Gait, arms: Arms, droop: float) -> Array:
    """(joints, 4) world rotations that stand it upright, facing −Y, with arms `droop` below level.

    Each joint starts from its usual rotation, which keeps the build of the hips, collars and hands.
    """
    usual = _usual_pose(gait, arms)
    skeleton, pose = usual.skeleton, Pose(usual)
    base = skeleton.fork(pelvis(skeleton, gait.legs), arms[0].upper)
    places = pose.positions()[0]
    if (places[arms[0].upper] - places[arms[1].upper]) @ _across_hips(gait, places) < 0:
        arms = arms[1], arms[0]
    aims = (
        _leg_aims(gait, pose) | _arm_aims(pose, arms, droop) | _trunk_aims(gait, pose, arms, base)
    )
    usual_turns = np.vstack([pose.rotation(joint) for joint in range(len(skeleton))])
    posing, line = Posing(skeleton, usual_turns), skeleton.lineage(base)
    for below, joint in reversed(list(pairwise(line))):  # root bones, which lie under the body
        offset = skeleton.offsets[below]
        posing.turn_to(joint, swing(offset, rot.UP) if offset.any() else rot.IDENTITY)
    for joint in sorted(aims.keys() - set(line[1:])):
        aim, so_far = aims[joint], rot.between(usual_turns[joint], posing.turns[joint])
        bone = rot.rotate(so_far, aim.bone)
        if not aim.only_if_near or rot.unit(bone) @ aim.way >= NEAR:
            side = aim.twist and (rot.rotate(so_far, aim.twist[0]), aim.twist[1])
            posing.point(joint, bone, aim.way, side)
    return posing.turns


def _usual_pose(gait: Gait, arms: Arms) -> Clip:
    """One frame, with the mean rotations of the poses in which the body is most stretched out."""
    poses = with_played_offsets(gait).sparse(300)
    shoulders = Pose(poses).positions(arm.upper for arm in arms).mean(axis=1)
    heights = rot.norm(
        Pose(poses).positions(leg.ankle for leg in gait.legs[:2]) - shoulders[:, None]
    )
    tall = heights.sum(axis=1) >= np.quantile(heights.sum(axis=1), 1 - TALLEST)
    mean = rot.nearest(rot.to_matrix(poses.rotations[tall]).mean(axis=0))
    return Clip(poses.skeleton, mean[None], poses.skeleton.offsets[None], poses.fps)


def _across_hips(gait: Gait, places: Array) -> Array:
    return places[gait.legs[0].hip] - places[gait.legs[1].hip]


def _bone(pose: Pose, top: int, end: int) -> Array:
    return pose.position(end)[0] - pose.position(top)[0]


def _reach(pose: Pose, joint: int) -> Array:
    """(3,) from a joint to the furthest end of its branch."""
    skeleton = pose.clip.skeleton
    branch = [joint, *skeleton.descendants(joint)]
    ends = np.array([pose.point(j, skeleton.tips[j])[0] for j in branch]) - pose.position(joint)
    return ends[rot.norm(ends).argmax()]


def _leg_aims(gait: Gait, pose: Pose) -> dict[int, _Aim]:
    aims = {}
    for foot in gait.feet[:2]:
        leg, turn = foot.leg, pose.rotation(foot.leg.ankle)[0]
        aims[leg.hip] = _Aim(_bone(pose, leg.hip, leg.knee), -rot.UP)
        aims[leg.knee] = _Aim(_bone(pose, leg.knee, leg.ankle), -rot.UP)
        up, forward = rot.rotate(turn, foot.up), rot.rotate(turn, foot.forward)
        aims[leg.ankle] = _Aim(up, rot.UP, (forward, FORWARD))
        if leg.ball is not None:
            aims[leg.ball] = _Aim(_reach(pose, leg.ball), FORWARD, only_if_near=True)
    return aims


def _arm_aims(pose: Pose, arms: Arms, droop: float) -> dict[int, _Aim]:
    """Of the left arm and the right."""
    aims = {}
    for arm, outward in zip(arms, (LEFT, -LEFT), strict=True):
        way = np.cos(droop) * outward - np.sin(droop) * rot.UP
        upper, lower = _bone(pose, arm.upper, arm.middle), _bone(pose, arm.middle, arm.end)
        bent = rot.unit(upper) @ rot.unit(lower) < np.cos(np.radians(15))
        aims[arm.upper] = _Aim(upper, way, (lower, FORWARD) if bent else None)
        aims[arm.middle] = _Aim(lower, way)
        aims[arm.end] = _Aim(_reach(pose, arm.end), way)
    return aims


def _trunk_aims(gait: Gait, pose: Pose, arms: Arms, base: int) -> dict[int, _Aim]:
    """Level hips and shoulders, and a straight spine and neck."""
    skeleton, places = pose.clip.skeleton, pose.positions()[0]
    chest = skeleton.fork(arms[0].upper, arms[1].upper)
    shoulders, hips = places[[arm.upper for arm in arms]], places[[x.hip for x in gait.legs[:2]]]
    trunk = shoulders.mean(axis=0) - hips.mean(axis=0)
    aims = {
        joint: _Aim(_bone(pose, joint, above), rot.UP)
        for joint, above in pairwise(skeleton.chain(base, chest))
    }
    rise = shoulders.mean(axis=0) - places[chest]
    taken = {j for arm in arms for j in skeleton.lineage(arm.upper)}
    taken |= {j for leg in gait.legs for j in skeleton.lineage(leg.hip)}
    necks = [joint for joint in skeleton.children[chest] if joint not in taken]
    if necks:
        neck = max(necks, key=lambda j: (_bone(pose, chest, j) + _reach(pose, j)) @ trunk)
        aims |= _neck_aims(pose, neck)
        rise = _bone(pose, chest, neck)
    if rot.unit(rise) @ rot.unit(trunk) < NEAR or rot.norm(rise) < 0.1 * rot.norm(trunk):
        rise = trunk
    aims[chest] = _Aim(shoulders[0] - shoulders[1], LEFT, (rise, rot.UP))
    for joint in (base, pelvis(skeleton, gait.legs)):
        aims[joint] = _Aim(_across_hips(gait, places), LEFT, (trunk, rot.UP))
    return aims


def _neck_aims(pose: Pose, joint: int) -> dict[int, _Aim]:
    """From this joint up to the head, which is where the chain forks or ends."""
    children, aims = pose.clip.skeleton.children, {}
    while len(children[joint]) == 1:
        aims[joint] = _Aim(_bone(pose, joint, children[joint][0]), rot.UP, only_if_near=True)
        joint = children[joint][0]
    if not children[joint]:
        aims[joint] = _Aim(_reach(pose, joint), rot.UP, only_if_near=True)
    return aims
