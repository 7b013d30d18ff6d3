"""Fit the turns of legs, feet and toes to feet of another size, and to the source's contacts."""

from itertools import pairwise

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.rotations import Array
from ...slip.clean.grounding import MOST_TOE_BEND, toe_droop
from ...slip.contacts.foot import BALL
from ...slip.contacts.gait import Gait
from ...slip.contacts.support import Posture
from .character import Character
from .joint_turns import Source, Turns, trunk_base
from .posing import FORWARD, LEFT

# Lengths are in leg lengths, and times in seconds.
USUAL_FOOT, USUAL_BALL = 0.38, 0.2  # the longest sole, and ankle to ball, that roll as a capture's
NEAR_GROUND = (0.3, 0.7)  # of the ankle, between which a long foot takes up the source's whole tilt
STEEP = np.radians([75, 130])
LIES_FLAT = np.radians([3, 14])  # a planted foot that pitches by less is flat, and by more is not
ON_ITS_EDGE = np.radians([15, 45])  # the same, for its roll
PIVOT = np.radians([18, 30])  # a planted foot that turns by less is held, and by more is let turn
PIVOT_SPEED = np.radians([15, 45])  # the same, for each second of a pivot
SETTLING, RELEASE = 0.06, 0.12
TOE_BENDS = np.radians([-15, 50])
WIDER = 1.5  # times the source's hips, from which a pelvis is steadied
PELVIS_JITTER, SWAY_TIME, MOST_SWAY = 0.025, 0.35, np.radians(20)
MOST_SPREAD = np.radians(5)  # of each leg


def adapt_feet(turns: Turns, source: Source, gait: Gait, grounds: Array, target: Character) -> None:
    """Change `turns`. `gait` is the source's, and `grounds` the (frames, feet) heights under it."""
    fps, down = gait.clip.fps, gait.contacts.down
    upright = signals.blur((gait.contacts.postures == Posture.UPRIGHT) * 1.0, 0.2 * fps)
    for k, (leg, own) in enumerate(zip(gait.legs, target.gait.legs, strict=True)):
        theirs, ours = source.character.soles[k], target.soles[k]
        shorter = _share(theirs.length / leg.length, ours.length / own.length, USUAL_FOOT)
        lower = _share(theirs.reach / leg.length, ours.reach / own.length, USUAL_BALL)
        height = (gait.pose.position(leg.ankle)[:, 2] - grounds[:, k]) / leg.length
        tilt = rot.to_rotvec(rot.arc(rot.UP, rot.rotate(turns[own.ankle], rot.UP)))
        rolling = upright * _falling(height, NEAR_GROUND) * _falling(rot.norm(tilt), STEEP)
        level = rot.multiply(rot.from_rotvec(-tilt), turns[own.ankle])
        pitch, roll = _flattened(rot.unrotate(level, tilt), down[:, k], fps)
        on_ball = (pitch > 0) * _held(down[:, k, BALL], RELEASE * fps)  # the toes are bent away
        pitch *= 1 - rolling * (1 - shorter**2 - on_ball * (lower - shorter**2))
        roll *= 1 - rolling * (1 - shorter)
        level = rot.multiply(
            rot.about_axis(rot.UP, _against_twisting(level, down[:, k], fps)), level
        )
        foot = rot.multiply(level, rot.from_rotvec(pitch[:, None] * LEFT + roll[:, None] * FORWARD))
        turns[own.ankle] = foot
        if own.ball is not None:
            bend = _source_toe_bend(source, leg.ankle, leg.ball) * shorter
            flat = toe_droop(rot.rotate(foot, FORWARD), rot.rotate(foot, rot.UP), MOST_TOE_BEND)
            bend += _held(down[:, k].any(axis=1), RELEASE * fps) * (flat - bend)
            turns[own.ball] = rot.multiply(foot, rot.about_axis(-LEFT, bend))


def _share(theirs: float, ours: float, least: float) -> float:
    """Of the source's tilt, that lifts a longer foot's ankle by as much."""
    return min(max(theirs, least) / max(ours, 1e-9), 1.0)


def _flattened(tilt: Array, down: Array, fps: float) -> tuple[Array, Array]:
    """The pitch and roll of (frames, 3) rotation vectors in a level foot's axes, without wobble.

    A planted ball lies flat from side to side, and only the heel may rise from it.
    """
    pitch, roll = tilt @ LEFT, tilt @ FORWARD  # a positive pitch raises the heel
    planted, on_ball = (_held(m, SETTLING * fps) for m in (down.any(axis=1), down[:, BALL]))
    roll = roll * (1 - planted * _falling(np.abs(roll), ON_ITS_EDGE))
    pitch = pitch * (1 - on_ball * _falling(np.abs(pitch), LIES_FLAT))
    pitch *= 1 - on_ball * (pitch < 0) * _falling(-pitch, ON_ITS_EDGE)
    return pitch, roll


def _against_twisting(level: Array, down: Array, fps: float) -> Array:
    """(frames,) radians that keep a planted sole from grinding, but let it pivot."""
    yaw, planted = np.unwrap(2 * np.arctan2(level[:, 3], level[:, 0])), down.any(axis=1)
    slow = _falling(np.abs(signals.trend(yaw, SETTLING * fps)[1]) * fps, PIVOT_SPEED)
    undone = np.zeros(len(yaw))
    for span in (slice(*run) for run in signals.runs(planted)):
        share = np.maximum(slow[span], _falling(np.ptp(yaw[span]), PIVOT))
        total = -np.cumsum(share * np.diff(yaw[span], prepend=yaw[span.start]))
        undone[span] = np.clip(total - signals.median(total), -PIVOT[0], PIVOT[0])
    return signals.fade_outward(undone[:, None], planted, 2 * RELEASE * fps, 0.03 * fps)[:, 0]


def _falling(value: Array, limits: tuple[float, float] | Array) -> Array:
    """From 1 to 0, between these."""
    return signals.ease_out((value - limits[0]) / (limits[1] - limits[0]))


def _held(mask: Array, fade: float) -> Array:
    """1 within the mask, and 0 from `fade` frames outside it."""
    return signals.ease_out(signals.distance_to(mask) / max(fade, 1))


def _source_toe_bend(source: Source, ankle: int, ball: int | None) -> Array:
    """(frames,) radians upwards. Captured toes are often noise, so it is smoothed and limited."""
    if ball is None:
        return np.zeros(len(source.pose.clip))
    ahead = rot.unrotate(source.turn(ankle), rot.rotate(source.turn(ball), FORWARD))
    bend = np.clip(np.arctan2(ahead[:, 2], ahead @ FORWARD), *TOE_BENDS)
    return signals.blur(bend, 0.02 * source.pose.clip.fps)


def steady_pelvis(turns: Turns, source: Source, target: Character) -> None:
    """Much wider hips sway less, and without a capture's jitter, or they would shake the knees."""
    theirs, ours = (
        rot.norm(np.subtract(*each.places[[leg.hip for leg in each.gait.legs]]))
        / each.gait.leg_length
        for each in (source.character, target)
    )
    if ours > WIDER * theirs:
        hips, width = target.humanoid.joints["hips"], PELVIS_JITTER * source.pose.clip.fps
        steady = rot.unit(signals.trend(rot.continuous(turns[hips]), width)[0])
        usual = rot.unit(signals.trend(steady, SWAY_TIME * source.pose.clip.fps)[0])
        sway = rot.to_rotvec(rot.multiply(rot.inverse(steady), usual)) * rot.UP
        up = rot.unrotate(steady, rot.UP)  # its roll is measured from level, while it is upright
        sway -= (up @ LEFT * signals.ease_out(2 - 2.5 * up[:, 2]))[:, None] * FORWARD
        sway = rot.unit(sway) * MOST_SWAY * np.tanh(rot.norm(sway) / MOST_SWAY)[:, None]
        less = rot.from_rotvec((1 - WIDER * theirs / ours) * sway)
        turns[hips] = turns[trunk_base(target)] = rot.multiply(steady, less)


def widen_stance(turns: Turns, source: Source, target: Character, scale: float) -> None:
    """Spread the legs, if the feet would pass through each other where the source's do not."""
    theirs, legs = source.character, target.gait.legs
    hips = turns[target.humanoid.joints["hips"]]
    left, right = (
        rot.rotate(hips, target.places[leg.hip])
        + sum(
            rot.rotate(turns[top], target.places[end] - target.places[top])
            for top, end in pairwise(leg.chain)
        )
        for leg in legs
    )
    own = rot.unrotate(hips, left - right)
    had = scale * rot.unrotate(
        hips, np.subtract(*(source.pose.position(x.ankle) for x in theirs.gait.legs))
    )
    sole = target.soles[0]
    passing = (had[:, 0] > 0) & (rot.norm(own[:, 1:]) < max(sole.length, sole.width))
    if not passing.any():
        return
    needed = sole.width + np.minimum(had[passing, 0] - scale * theirs.soles[0].width, 0)
    short = np.quantile(needed - own[passing, 0], 0.9) / target.gait.leg_length
    angle, axis = np.clip(short / 2, 0, MOST_SPREAD), rot.rotate(hips, FORWARD)
    for leg, sign in zip(legs, (1, -1), strict=True):
        for joint in (leg.hip, leg.knee):
            turns[joint] = rot.multiply(rot.about_axis(axis, sign * angle), turns[joint])
