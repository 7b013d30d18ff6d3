"""The source's motion on the target's skeleton, on its floor, with the source's contacts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose, at_rest
from ...motion.rest_poses import bare_name, same_rest_pose
from ...motion.rotations import Array
from ...motion.transforms import move_joint, transform_clip
from ...slip.clean.grounding import sinks
from ...slip.clean.ik_bones import followers_in, move_to_leaders
from ...slip.contacts.foot import fit_feet, sole_heights, sole_points
from ...slip.contacts.gait import Gait
from ...slip.contacts.legs import Legs, hips_joint, travel_joint
from ..result import check_joint_frames
from .arm_space import spread_arms
from .character import Character
from .feet import adapt_feet, steady_pelvis, widen_stance
from .joint_turns import Source, Turns, joint_turns, trunk_base
from .resting import keep_hands_out, resting_lift
from .roles import SIDES

LOADING, SMOOTHING = 0.12, 0.05  # seconds
TOUCHING = 0.01  # leg lengths


class Transfer(NamedTuple):
    gait: Gait
    is_exact: bool  # the target has the source's own skeleton


def transfer(
    source: Character, target: Character, legs: Legs | None = None, arm_space: float = np.pi
) -> Transfer:
    """Its feet are not yet planted. It has these `legs`, or else those of the target's gait.

    Its arms are spread by at most `arm_space` radians.
    """
    check_joint_frames(len(source.gait.clip), target.gait.clip)
    source = source.attached[0] if source.attached else source
    if target.attached:
        attached, change = target.attached
        joined = transfer(source, attached, legs and change.legs(legs), arm_space)
        return joined._replace(gait=change.undo(joined.gait))
    gait, scale = source.gait, target.gait.leg_length / source.gait.leg_length
    if (same := _on_the_same_skeleton(source, target)) is not None:
        clip = replace(same, skeleton=target.gait.clip.skeleton)
        clip = transform_clip(clip, rot.IDENTITY, (target.floor - source.floor) * rot.UP)
    else:
        whole, own_frames, grounds = gait, slice(None), source.grounds[1]
        if gait.loop:
            whole, own_frames = gait.unrolled(), gait.loop.middle
            grounds = gait.loop.repeat_heights(grounds)
        clip = _played(source, whole, grounds, target, arm_space)[own_frames]
    pose, own = Pose(clip), gait.contacts
    feet = fit_feet(pose, legs or target.gait.legs)
    contacts = replace(own, drift=scale * own.drift, body_velocity=scale * own.body_velocity)
    loop = gait.loop and replace(gait.loop, shift=scale * gait.loop.shift)
    return Transfer(Gait(pose, feet, sole_points(pose, feet), contacts, loop), same is not None)


def _on_the_same_skeleton(source: Character, target: Character) -> Clip | None:
    """The source's clip in the target's joint order, if nothing else differs, not even the map."""
    theirs, ours = (
        {role: bare_name(each.body.names[joint]) for role, joint in each.humanoid.joints.items()}
        for each in (source, target)
    )
    found = [each.humanoid.guessed for each in (source, target)]
    if any(theirs.get(role) != ours.get(role) for role in {*theirs, *ours}.difference(*found)):
        return None
    return same_rest_pose(source.gait.clip, source.body, target.body)


def _played(
    character: Character, gait: Gait, grounds: Array, target: Character, arm_space: float
) -> Clip:
    """`gait` is the character's, perhaps unrolled, with (frames, feet) `grounds` under its feet."""
    source, scale = Source(character, gait.pose), target.gait.leg_length / gait.leg_length
    turns = joint_turns(source, target)
    steady_pelvis(turns, source, target)
    widen_stance(turns, source, target, scale)
    spread_arms(turns, target, arm_space, gait.clip.fps)
    adapt_feet(turns, source, gait, grounds, target)

    line = target.body.lineage(trunk_base(target))
    mover, *roots = [j for j in line if j not in target.body.fixed] or line[-1:]
    turns[mover], carrier = turns[line[0]], travel_joint(gait.clip, gait.legs)
    if roots and carrier != hips_joint(gait.clip, gait.legs):  # both have a root bone
        out = _posed(target, turns, gait.clip, {roots[-1]: _yaw(gait.pose.rotation(carrier))})
        path = scale * gait.pose.position(carrier) - Pose(out).position(roots[-1])
        move_joint(out, Pose(out), roots[-1], rot.horizontal(path))
    else:
        out = _posed(target, turns, gait.clip, {})

    pose = Pose(out.copy())
    move_joint(out, pose, mover, _shift(character, gait, grounds, target, pose))
    keep_hands_out(out, character, gait, target)
    rest = Pose(at_rest(target.body, 1, out.fps))
    move_to_leaders(out, rest, followers_in(rest, target.gait.legs, mover))
    return out


def _shift(source: Character, gait: Gait, grounds: Array, target: Character, pose: Pose) -> Array:
    """(frames, 3): what takes the target's `pose` along the source's path, and onto its floor."""
    level, scale = source.grounds[0], target.gait.leg_length / gait.leg_length
    hips = gait.pose.positions(leg.hip for leg in gait.legs).mean(axis=1) - level * rot.UP
    shift = scale * hips - pose.positions(leg.hip for leg in target.gait.legs).mean(axis=1)
    soles = np.column_stack([sole_heights(pose, leg) for leg in target.soled_legs]) + shift[:, 2:]
    down = gait.contacts.down.any(axis=2)
    if gait.sole_heights is not None:  # a keyed foot may touch for longer than it is still
        touching = np.abs(gait.sole_heights - grounds) < TOUCHING * gait.leg_length
        unseen = (touching | sinks(gait, grounds)).any(axis=1) & ~down.any(axis=1)
        down[unseen, soles[unseen].argmin(axis=1)] = True
    standing = target.hip_height - scale * source.hip_height
    shift[:, 2] += _lift(scale * (grounds - level) - soles, down, standing, gait.clip.fps)
    shift[:, 2] += resting_lift(source, gait, target, pose, shift[:, 2]) + target.floor
    return shift


def _yaw(turn: Array) -> Array:
    """The part of its change since the first frame that is about the vertical."""
    return rot.unit(
        rot.between(turn[0], turn) * np.array([1.0, 0.0, 0.0, 1.0]) + 1e-9 * rot.IDENTITY
    )


def _posed(target: Character, turns: Turns, like: Clip, from_rest: Turns) -> Clip:
    """Joints above the body stay at rest, apart from those that are given a turn `from_rest`."""
    body, frames = target.body, len(like)
    out = replace(at_rest(body, frames, like.fps), skeleton=target.gait.clip.skeleton)
    poses = np.vstack([target.t_pose, rot.IDENTITY])
    out.rotations[:] = rot.multiply(rot.inverse(poses[list(body.parents)]), target.t_pose)
    carried: Turns = {}  # each joint's turn, or that of the ancestor that it follows
    world: Turns = {-1: rot.IDENTITY}  # of the joints outside the body
    for joint, parent in enumerate(body.parents):
        if joint in turns:
            carried[joint] = turns[joint]
            above = (
                rot.multiply(carried[parent], poses[parent]) if parent in carried else world[parent]
            )
            out.rotations[:, joint] = rot.multiply(
                rot.inverse(above), rot.multiply(turns[joint], poses[joint])
            )
        elif parent in carried:
            carried[joint] = carried[parent]
        else:
            world[joint] = from_rest.get(joint, world[parent])
            out.rotations[:, joint] = rot.multiply(rot.inverse(world[parent]), world[joint])
    _relax_fingers(out, target, turns)
    return replace(out, rotations=rot.continuous(out.rotations))


def _relax_fingers(out: Clip, target: Character, turns: Turns) -> None:
    """Those that the source does not move keep the curl that they were modelled with."""
    for side in SIDES:
        if target.modelled and (hand := target.humanoid.joints.get(f"{side}_hand")) is not None:
            out.rotations[:, [j for j in target.body.descendants(hand) if j not in turns]] = (
                rot.IDENTITY
            )


def _lift(gaps: Array, down: Array, standing: float, fps: float) -> Array:
    """(frames,): what to add to the hips' height, for (frames, feet) `gaps` under the soles.

    Through flight it runs on from one stance to the next, so that a jump keeps its arc.
    """
    if not down.any():
        return np.full(len(down), standing)
    loads = np.column_stack([signals.inside(own, LOADING * fps) for own in down.T])
    sums = signals.blur(
        np.column_stack([(gaps * loads).sum(axis=1), loads.sum(axis=1)]), SMOOTHING * fps
    )
    lift = signals.bridge(sums[:, 0] / np.maximum(sums[:, 1], 1e-9), down.any(axis=1))
    return signals.blur(lift, SMOOTHING / 2 * fps)
