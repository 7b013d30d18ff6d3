"""Stand a foot's own sole on its ground: flat under the toes, and never through it.

Heights are (frames,) metres in the world. On a `slope`, which is (frames, 4) rotations from the
level, they are along its normal.
"""

from dataclasses import dataclass

import numpy as np

from ...motion import rotations as rot
from ...motion import signals, two_bone
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ..contacts.floor import ankle_heights
from ..contacts.foot import foot_turns, leftward
from ..contacts.gait import Gait
from ..contacts.legs import Leg, Legs
from ..contacts.sole_shape import Sole, Turns
from .ik_bones import move_followers

# Lengths are in leg lengths, and times in seconds.
LEEWAY = 0.0015  # over or under the ground, that is traded for a smoother path
SUNK, HOVERING = 0.005, 0.015  # from which a sole needs mending
CLEARANCE = 0.02  # of a swinging foot that is lifted out of the ground
DESCENT = 0.1  # an ankle this far under the ground has left it, as over a ledge
SMOOTHING, CLEARING, FADE = 0.025, 0.03, 0.2
MOST_TOE_BEND, MOST_PRESS = np.radians(65), np.radians(5)
TRIED_BENDS = 4


@dataclass(frozen=True, eq=False)
class Grounding:
    rise: Array  # of the whole foot
    toe_bend: Array  # radians upwards
    lowest: Array  # the sole's height after both


def normal_of(slope: Array | None) -> Array:
    return rot.UP if slope is None else rot.rotate(slope, rot.UP)


def on_slope(ankle: Array, turns: Turns, slope: Array | None) -> tuple[Array, Turns]:
    """The height of the (frames, 3) ankle, and the turns as they would be on the level."""
    if slope is None:
        return ankle[:, 2], turns
    shin, foot, toes = (rot.multiply(rot.inverse(slope), turn) for turn in turns)
    return rot.dot(ankle, normal_of(slope)), (shin, foot, toes)


def _heights(pose: Pose, leg: Leg, slope: Array | None) -> tuple[Array, Array]:
    """Of the ankle, and of the sole's lowest point."""
    assert leg.sole
    ankle, turns = on_slope(pose.position(leg.ankle), foot_turns(pose, leg), slope)
    return ankle, ankle + leg.sole.lowest(turns).min(axis=1)


def grounding(
    leg: Leg,
    ankle: Array,
    turns: Turns,
    ground: Array,
    planted: Array,
    strength: Array,
    fps: float,
    slope: Array | None,
) -> Grounding:
    """What sets the sole on the ground on the `planted` frames, and keeps it clear elsewhere."""
    ankle, turns = on_slope(ankle, turns, slope)
    leeway, strength = LEEWAY * leg.length, strength * _over_the_ground(leg, ankle, ground)
    bend, lowest = _with_toes_bent(leg, ankle, turns, ground, strength, fps)
    exact = ground - lowest
    sums = signals.blur(np.column_stack([exact * planted, planted]), SMOOTHING * fps)
    smooth = np.clip(sums[:, 0] / np.maximum(sums[:, 1], 1e-9), exact - leeway, exact + leeway)
    rise = signals.fade_outward(smooth[:, None], planted, FADE * fps, 0.5 * SMOOTHING * fps)[:, 0]
    rise += _clearing(exact - leeway - rise, planted, fps, CLEARANCE * leg.length)
    return Grounding(strength * rise, bend, lowest + strength * rise)


def _with_toes_bent(
    leg: Leg, ankle: Array, turns: Turns, ground: Array, strength: Array, fps: float
) -> tuple[Array, Array]:
    """The bend that takes them out of the ground, and the sole's height with it."""
    assert leg.sole
    bend: Array = np.zeros(len(ankle))
    if leg.ball is not None:
        bend = strength * _toe_bend(leg.sole, turns, ground - ankle, LEEWAY * leg.length, fps)
    return bend, ankle + leg.sole.lowest(bent(leg.sole, turns, bend)).min(axis=1)


def _clearing(depth: Array, planted: Array, fps: float, clearance: float = 0.0) -> Array:
    """A lift of at least `depth`. In a swing it is smooth, and up to `clearance` more."""
    if depth.max() <= 0:
        return np.zeros(len(depth))
    sunk, free = depth.clip(0), signals.inside(~planted, 3 * CLEARING * fps)
    sunk += np.minimum(sunk, clearance) * free
    return np.maximum(sunk, signals.envelope(sunk, CLEARING * fps) * free)


def _over_the_ground(leg: Leg, ankle: Array, ground: Array) -> Array:
    """From 1 to 0, as the ankle goes down past it."""
    return signals.ease_out((ground - ankle) / (DESCENT * leg.length))


def bent(sole: Sole, turns: Turns, bend: Array) -> Turns:
    return *turns[:2], rot.multiply(turns[2], rot.about_axis(sole.right, bend))


def _toe_bend(sole: Sole, turns: Turns, ground: Array, leeway: float, fps: float) -> Array:
    """The least that lifts the toes out of the ground, or lays them flat. `ground` is relative."""
    foot, toes = sole.lowest(turns).T
    wanted = np.minimum(foot, ground)
    if not (rows := np.flatnonzero(toes < wanted - leeway)).size:
        return np.zeros(len(foot))
    ahead, up = (rot.rotate(turns[2], way) for way in (sole.forward, sole.up))
    own = rot.unrotate(turns[1], ahead)
    most = toe_droop(ahead, up, MOST_TOE_BEND - np.arctan2(own @ sole.up, own @ sole.forward))
    few = turns[0][rows], turns[1][rows], turns[2][rows]
    bend, last = np.zeros(len(foot)), toes[rows]
    for step in range(1, TRIED_BENDS + 1):
        heights = sole.lowest(bent(sole, few, most[rows] * step / TRIED_BENDS))[:, 1]
        share = (wanted[rows] - last) / np.maximum(heights - last, 1e-9)
        bend[rows] += np.clip(share, 0, 1) * most[rows] / TRIED_BENDS
        last = np.maximum(heights, last)
    return signals.blur(
        np.minimum(signals.envelope(bend, SMOOTHING * fps), most), SMOOTHING / 2 * fps
    )


def toe_droop(ahead: Array, up: Array, most: Array | float) -> Array:
    """The bend that lays toes with these (frames, 3) axes flat, unless they lie on their backs."""
    droop = np.arctan2(-ahead[:, 2], up[:, 2])
    return np.minimum(droop, most).clip(0) * signals.ease_out((droop - 1.3) / 0.6)


def bend_toes(out: Clip, leg: Leg, bend: Array) -> None:
    if leg.sole and leg.ball is not None and bend.any():
        turn = rot.about_axis(leg.sole.right, bend)
        out.rotations[:, leg.ball] = rot.multiply(out.rotations[:, leg.ball], turn)


def press_toes(out: Clip, leg: Leg, most: Array, planted: Array, slope: Array | None) -> None:
    """Bend the toes down where a planted sole is higher than this, as after its heel was moved."""
    assert leg.sole
    hover = (_heights(Pose(out), leg, slope)[1] - most - LEEWAY * leg.length).clip(0) * planted
    if hover.any():
        angle = hover / max(rot.norm(leg.sole.tip - leg.sole.ball), 1e-9)
        bend_toes(out, leg, -signals.blur(np.minimum(angle, MOST_PRESS), SMOOTHING / 2 * out.fps))


def keep_sole_over(
    out: Clip, legs: Legs, leg: Leg, least: Array, planted: Array, slope: Array | None = None
) -> None:
    """Raise the foot wherever its sole is more than a hair lower than this."""
    pose = Pose(out)
    ankle, lowest = _heights(pose, leg, slope)
    depth = (least - lowest - 2 * LEEWAY * leg.length) * _over_the_ground(leg, ankle, least)
    if (rise := _clearing(depth, planted, out.fps)).any():
        ankle = pose.position(leg.ankle) + rise[:, None] * normal_of(slope)
        two_bone.reach(out, leg.chain, ankle, leftward(pose, legs))


def lifted_clear(gait: Gait, grounds: Array, strength: Array) -> Clip:
    """With the toes bent and the knees flexed, wherever a sole is under its ground.

    `grounds` and `strength` are (frames, feet). No foot moves sideways.
    """
    if loop := gait.loop:
        whole = gait.unrolled()
        edited = lifted_clear(whole, loop.repeat_heights(grounds), loop.repeat(strength))
        return loop.rolled_up(whole.clip, edited)
    out, ankles = gait.clip.copy(), ankle_heights(gait)
    for k, leg in enumerate(gait.legs):
        turns, ground = foot_turns(gait.pose, leg), grounds[:, k]
        share = strength[:, k] * _over_the_ground(leg, ankles[:, k], ground)
        bend, lowest = _with_toes_bent(leg, ankles[:, k], turns, ground, share, out.fps)
        bend_toes(out, leg, bend)
        least = lowest + strength[:, k] * (ground - lowest)
        keep_sole_over(out, gait.legs, leg, least, gait.contacts.down[:, k].any(axis=1))
    move_followers(out, gait)
    return out


def sinks(gait: Gait, grounds: Array) -> Array:
    """(frames, feet): where a sole goes through its ground."""
    assert gait.sole_heights is not None
    return (gait.sole_heights < grounds - SUNK * gait.leg_length) & (ankle_heights(gait) > grounds)


def is_off_the_ground(gait: Gait, grounds: Array) -> bool:
    """Whether a planted sole goes through the (frames, feet) `grounds`, or never comes down."""
    assert gait.sole_heights is not None
    over = (gait.sole_heights - grounds) / gait.leg_length
    lowest = (over[s.start : s.stop, s.foot].min() for s in gait.stances)
    return any(not -SUNK < each < HOVERING for each in lowest)
