"""Take the hips and knees along with feet that a surface has moved far."""

from dataclasses import replace

import numpy as np

from ....motion import rotations as rot
from ....motion import signals, two_bone
from ....motion.clip import Clip, Pose
from ....motion.rotations import Array
from ....motion.transforms import move_joint, turn_joint
from ...contacts.foot import BALL, Foot, foot_turns, leftward
from ...contacts.gait import WALKING, Gait
from ...contacts.legs import hips_joint
from ..foot_goals import FootGoal
from ..grounding import LEEWAY, normal_of, on_slope

HIPS_TIME, KNEE_TIME, HEEL_TIME = 0.12, 0.02, 0.06  # seconds over which each is smoothed
PASSING = (-0.2, 0.0)  # leg lengths by which the hip is ahead of the ball
MOST_DORSIFLEXION = np.radians([55, 30])  # at each of those: a heel that has just landed stays down
HEEL_SHARE = 0.7  # of any more; the rest goes as the higher ankle straightens the knee
HEEL_CLEARANCE = 0.02  # leg lengths
CLIMB = 0.15  # leg lengths between the grounds of the feet
LEFT_OVER = 0.04  # leg lengths of reach that are left to the solver, which can lift a heel
COMFORTABLE = 0.97  # of its length; a leg is not asked to span more, unless it did so already
MOST_LEAN, LEAN_SLOPE = 0.1, 0.2  # leg lengths, and the slope that brings most of that
FREE_DIP, MOST_CROUCH = 0.025, 0.1  # leg lengths
LONGEST_STEP = 0.8  # seconds; between slower steps the body rises again


def following_hips(gait: Gait, goals: list[FootGoal]) -> Array:
    """(frames, 3): they go with the mean of the feet, but no higher than each leg allows."""
    width = HIPS_TIME * gait.clip.fps
    hips = signals.smoothed(np.mean([goal.carried for goal in goals], axis=0), 2 * width)
    upright = len(gait.legs) == 2  # a long body would only lose reach by leaning or crouching
    if upright:
        hips += _towards_the_lower_foot(gait, hips)
    top = hips[:, 2].copy()
    for leg, goal, span in zip(gait.legs, goals, _spans(gait, goals), strict=True):
        hip = gait.pose.position(leg.hip)
        apart = rot.norm(rot.horizontal(goal.ankle - hip - hips))
        height = np.sqrt(np.maximum(span**2 - apart**2, (0.4 * span) ** 2))
        top = np.minimum(top, goal.ankle[:, 2] + height - hip[:, 2])
    crouched = hips[:, 2] - (_crouch(gait, hips[:, 2] - top) if upright else 0)
    top = np.minimum(top + LEFT_OVER * gait.leg_length, crouched)
    hips[:, 2] = signals.smoothed(top, width)
    for _ in range(4):
        hips[:, 2] -= 1.3 * signals.blur((hips[:, 2] - top).clip(0), width)
    return hips


def _towards_the_lower_foot(gait: Gait, carried: Array) -> Array:
    """(frames, 3). The hips stay back going up, and lead going down, so that they need dip less."""
    fps, size = gait.clip.fps, gait.leg_length
    velocity = signals.slope(carried, 2 * HIPS_TIME * fps) * fps
    velocity += rot.horizontal(signals.blur(gait.contacts.body_velocity, 2 * HIPS_TIME * fps))
    squared = rot.dot(velocity, velocity)[:, None] + (WALKING * size) ** 2
    uphill = velocity[:, [2]] * rot.horizontal(velocity) / squared
    return -MOST_LEAN * size * rot.unit(uphill) * np.tanh(rot.norm(uphill) / LEAN_SLOPE)[:, None]


def _crouch(gait: Gait, dips: Array) -> Array:
    """(frames,) metres. Hips that must dip in every step stay low in between, on a bent knee."""
    step = min(float(np.median([s.step_time for s in gait.stances])), LONGEST_STEP) * gait.clip.fps
    half = round(0.6 * step)
    closed = signals.running_min(-signals.running_min(-dips, half), half)
    return (closed - FREE_DIP * gait.leg_length).clip(0, MOST_CROUCH * gait.leg_length)


def _spans(gait: Gait, goals: list[FootGoal]) -> list[Array]:
    """(frames,) for each leg: the most metres from hip to ankle. In a climb no knee locks."""
    uneven = np.ptp([goal.carried[:, 2] for goal in goals], axis=0) / (CLIMB * gait.leg_length)
    climbing = signals.envelope(uneven.clip(0, 1), 0.2 * gait.clip.fps)
    spans = []
    for leg in gait.legs:
        own = rot.norm(gait.pose.position(leg.ankle) - gait.pose.position(leg.hip))
        beyond = (own - COMFORTABLE * leg.length).clip(0)
        spans.append(COMFORTABLE * leg.length + beyond * (1 - 0.7 * climbing))
    return spans


def posed(gait: Gait, goals: list[FootGoal], hips: Array) -> tuple[Gait, list[FootGoal]]:
    """Nearly at the goals, whose heels are lifted wherever an ankle would bend too far."""
    flat, lifted, turns = Pose(_aimed(gait, goals, hips)), [], []
    for k, (foot, goal) in enumerate(zip(gait.feet, goals, strict=True)):
        ball, pitch = goal.points[:, BALL], rot.rotate(goal.turn, rot.cross(foot.up, foot.forward))
        passed = rot.dot(flat.position(foot.leg.hip) - ball, rot.unit(rot.cross(pitch, rot.UP)))
        most = np.interp(passed / gait.leg_length, PASSING, MOST_DORSIFLEXION)
        usual = np.maximum(_dorsiflexion(gait.pose, foot), most)
        angle = HEEL_SHARE * (_dorsiflexion(flat, foot) - usual).clip(0)
        angle = np.maximum(angle, _heel_clearing(flat, gait, foot, goal))
        on_heel, width = np.append(gait.contacts.on_heel[:, k], False), HEEL_TIME * gait.clip.fps
        angle = signals.blur(angle, width) * signals.inside(~on_heel, 3 * width)
        turn = rot.about_axis(pitch, angle)
        ankle = ball + rot.rotate(turn, goal.ankle - ball)
        points = ball[:, None] + rot.rotate(turn[:, None], goal.points - ball[:, None])
        lifted.append(replace(goal, ankle=ankle, turn=rot.multiply(turn, goal.turn), points=points))
        turns.append(turn)
    out = _aimed(gait, lifted, hips)
    for leg, turn in zip(gait.legs, turns, strict=True):
        if leg.ball is not None:  # the toes stay down
            turn_joint(out, Pose(out), leg.ball, -rot.to_rotvec(turn))
    return gait.with_clip(out), lifted


def _heel_clearing(posed: Pose, gait: Gait, foot: Foot, goal: FootGoal) -> Array:
    """(frames,) radians of heel lift, where skin that follows the shin would drag on the ground."""
    leg = foot.leg
    if not (leg.sole and goal.sole and goal.slope is not None):
        return np.zeros(len(goal.held))
    _, turns = on_slope(goal.ankle, foot_turns(posed, leg), goal.slope)
    ankle = rot.dot(goal.ankle, normal_of(goal.slope))
    sunk = goal.sole.lowest - ankle - leg.sole.lowest(turns)[:, 0]
    sunk = (sunk - LEEWAY * leg.length).clip(0)
    sunk += np.minimum(4 * sunk, HEEL_CLEARANCE * leg.length)
    angle = sunk / max(leg.sole.reach, 0.1 * leg.length)
    return signals.envelope(angle * goal.held, HEEL_TIME * gait.clip.fps)


def _dorsiflexion(pose: Pose, foot: Foot) -> Array:
    """(frames,) radians by which the shin leans over the toes."""
    leg = foot.leg
    shin = pose.position(leg.knee) - pose.position(leg.ankle)
    shin = rot.unrotate(pose.rotation(leg.ankle), shin)
    return np.arctan2(shin @ foot.forward, shin @ foot.up)


def _aimed(gait: Gait, goals: list[FootGoal], hips: Array) -> Clip:
    """The legs aimed at their goals, with knees that bend smoothly and so only nearly enough."""
    out = gait.clip.copy()
    move_joint(out, gait.pose, hips_joint(out, gait.legs), hips)
    pose = Pose(out.copy())
    for leg, goal, most in zip(gait.legs, goals, _spans(gait, goals), strict=True):
        axis = two_bone.hinge(pose, leg.chain, leftward(pose, gait.legs))
        distance = np.minimum(rot.norm(goal.ankle - pose.position(leg.hip)), most)
        turn = two_bone.knee_turn(pose, leg.chain, axis, distance, damp=False)
        bend = signals.smoothed(rot.dot(rot.to_rotvec(turn), axis), KNEE_TIME * out.fps)
        two_bone.place(
            out, pose, leg.chain, rot.about_axis(axis, bend), goal.ankle, goal.turn, stretch=False
        )
    return out
