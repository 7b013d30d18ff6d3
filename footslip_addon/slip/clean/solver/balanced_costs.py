"""What each correction of the balanced method costs, and how it helps a leg reach its goal."""

from dataclasses import dataclass, fields

import numpy as np

from ....motion import layout, signals, two_bone
from ....motion import rotations as rot
from ....motion.rotations import Array
from ...contacts.foot import BALL, HEEL, leftward
from ...contacts.gait import Gait
from ..foot_goals import FootGoal
from ..grounding import normal_of

# Changes that cost the same, in leg lengths and radians. The curves are in these units.
HIPS = np.array([0.008, 0.008, 0.01])
KNEE = 0.08
HEEL_LIFT = 0.1
SWING = 0.016
STRETCH = 0.02

# Budgets.
MOST_BEND = np.radians(45)
MOST_STRAIGHTENING = 0.7  # of the knee's own flexion, so that it never locks
MOST_HEEL_LIFT = np.radians(25)
MOST_SWING = 0.1

BRISK = 60.0  # a knee's peak acceleration in an ordinary walk, in radians a second squared
STRAIGHT = np.radians(12)


@dataclass(frozen=True, eq=False)
class LegState:
    """(frames, legs, ...) in leg lengths."""

    to_ankle: Array  # from the hip to the ankle's goal
    tucked: Array  # the unit vector back along that
    # The arm from the ball to the ankle: its part across the `pitch`, and that turned a quarter.
    arm: Array
    arm_turned: Array
    pitch: Array  # the axis about which the heel lifts
    hinge: Array  # the axis about which the knee bends
    flexion: Array
    fixed: Array  # the leg's span is the root of `fixed` + `hinged` × cos(flexion)
    hinged: Array
    least_slope: Array  # the sine of half the bend that a straight knee is likely to need
    may_bend: Array  # from 0 to 1
    may_lift: Array
    heel_room: Array  # radians
    may_swing: Array
    swing_room: Array

    def at(self, frames: Array) -> "LegState":
        return LegState(*(layout.take(getattr(self, field.name), frames) for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Reach:
    """The legs under given curves."""

    gap: Array  # how much farther the ankle is than the leg spans
    effects: list[Array]  # of hips, knee, heel, swing and stretch on the gap
    way: Array  # from hip to ankle
    bend: Array
    lift: Array
    moved: Array  # the ankle, by all but the plant's place
    stretch: Array


def leg_state_of(gait: Gait, goals: list[FootGoal], hips: Array) -> LegState:
    """`hips` is their first shift, (frames, 3) in metres."""
    moves = [
        goal.ankle - hips - gait.pose.position(x.ankle)
        for x, goal in zip(gait.legs, goals, strict=True)
    ]
    # Only the knees can make up for feet that go up or down by different amounts.
    uneven = np.ptp([move[:, 2] for move in moves], axis=0) / gait.leg_length
    uneven = signals.envelope(uneven, 0.2 * gait.clip.fps)
    each = [_limb(gait, foot, goal, hips, uneven) for foot, goal in enumerate(goals)]
    return LegState(*(layout.stack(getattr(x, f.name) for x in each) for f in fields(LegState)))


def _limb(gait: Gait, foot: int, goal: FootGoal, hips: Array, uneven: Array) -> LegState:
    leg, fps, size = gait.legs[foot], gait.clip.fps, gait.leg_length
    axis = two_bone.hinge(gait.pose, leg.chain, leftward(gait.pose, gait.legs))
    thigh, shin = (bone / size for bone in two_bone.bones(gait.pose, leg.chain))
    flat_thigh, flat_shin = rot.across(thigh, axis), rot.across(shin, axis)
    along = rot.dot(flat_thigh, flat_shin)
    flexion = np.arctan2(rot.dot(rot.cross(flat_thigh, flat_shin), axis), along)
    fixed = rot.dot(thigh + shin, thigh + shin) - 2 * along
    hinged = 2 * rot.norm(flat_thigh) * rot.norm(flat_shin)

    hip, ball = gait.pose.position(leg.hip) + hips, goal.points[:, BALL]
    shape = gait.feet[foot]
    pitch = rot.rotate(goal.turn, rot.cross(shape.up, shape.forward))
    # A heel lifts once the body has passed over the foot, and never while it is the support.
    passed = rot.dot(hip - ball, rot.unit(rot.cross(pitch, rot.UP))) / size
    supports = np.append(gait.contacts.on_heel[:, foot], False)
    near = signals.ease_out(signals.distance_to(goal.held) / (0.2 * fps))
    may_lift = signals.ease_out(1 - (passed + 0.05) / 0.2) * signals.inside(~supports, 0.1 * fps)
    room = np.clip(goal.points[..., 2] - goal.ground, 0, size) / size
    raised = np.maximum(rot.dot(goal.points[:, HEEL] - ball, normal_of(goal.slope)), 0) / size
    # A leg that stays straight is a pose, and the least shortening would throw its knee forward.
    straight = signals.ease_out(signals.rough_blur(np.abs(flexion), 0.3 * fps) / STRAIGHT)
    straight *= signals.ease_out(uneven / 0.008)
    to_ankle, arm = np.subtract(goal.ankle, hip) / size, (goal.ankle - ball) / size
    return LegState(
        to_ankle=to_ankle,
        tucked=-rot.unit(to_ankle),
        arm=rot.across(arm, pitch),
        arm_turned=rot.cross(pitch, arm),
        pitch=pitch,
        hinge=axis,
        flexion=flexion,
        fixed=fixed,
        hinged=hinged,
        least_slope=np.maximum(np.sqrt(2 * uneven), 0.05),
        may_bend=(1 - 0.8 * straight) * _liveliness(flexion, fps),
        may_lift=may_lift * near,
        heel_room=2 * raised + 0.004,
        may_swing=signals.inside(~goal.held, 0.12 * fps),
        swing_room=room.min(axis=1) / 2 + 1e-4,
    )


def _liveliness(flexion: Array, fps: float) -> Array:
    """From 0 to 1. A correction that is lost in a brisk walk would be a jerk in a slow one."""
    speed = signals.slope(flexion, 0.02 * fps) * fps
    acceleration = np.abs(signals.slope(speed, 0.02 * fps)) * fps
    peak = -signals.running_min(-acceleration, round(fps))
    return np.clip(signals.rough_blur(peak, 0.3 * fps) / BRISK, 0.5, 1)


def _within(value: Array, least: Array | float, most: Array | float) -> tuple[Array, Array]:
    """`value` eased to between −`least` and `most`, and the slope of that."""
    bound = np.maximum(np.where(value < 0, least, most), 1e-9)
    share = np.tanh(value / bound)
    return bound * share, 1 - share**2


def reach_under(legs: LegState, curves: list[Array], placed: Array, most_stretch: float) -> Reach:
    """The legs after the five `curves`, with each footprint moved by (frames, legs, 3)."""
    hips, knee, heel, swing, stretch = curves
    straightening = MOST_STRAIGHTENING * np.maximum(legs.flexion, 0.01)
    bend, bending = _within(KNEE * legs.may_bend * knee, straightening, MOST_BEND)
    lift, lifting = _within(HEEL_LIFT * legs.may_lift * heel, legs.heel_room, MOST_HEEL_LIFT)
    tuck, tucking = _within(SWING * legs.may_swing * swing, legs.swing_room, MOST_SWING)
    longer = lengthening = np.zeros_like(stretch)
    if most_stretch:
        longer, lengthening = _within(STRETCH * stretch, most_stretch, most_stretch)

    cos, sin = np.cos(lift), np.sin(lift)
    moved = (cos - 1)[..., None] * legs.arm + sin[..., None] * legs.arm_turned
    moved += tuck[..., None] * legs.tucked
    to_ankle = legs.to_ankle + moved + placed - (HIPS * hips)[:, None]
    way, flexion = rot.unit(to_ankle), legs.flexion + bend
    span = np.sqrt(np.maximum(legs.fixed + legs.hinged * np.cos(flexion), 1e-6))
    # A straight knee has no first-order effect, and a locked one must not bend farther back.
    shortening = legs.hinged * np.maximum(np.sin(flexion), legs.least_slope) / (2 * span)
    rising = cos * rot.dot(way, legs.arm_turned) - sin * rot.dot(way, legs.arm)
    effects = [
        -HIPS * way,
        KNEE * legs.may_bend * bending * shortening,
        HEEL_LIFT * legs.may_lift * lifting * rising,
        SWING * legs.may_swing * tucking * rot.dot(way, legs.tucked),
        -STRETCH * lengthening * span,
    ]
    gap = rot.norm(to_ankle) - span * (1 + longer)
    return Reach(gap, effects, way, bend, lift, moved, 1 + longer)
