"""Hold the feet still by changing the legs, and let go of those that cannot be held."""

from dataclasses import replace

import numpy as np

from ....motion import rotations as rot
from ....motion import signals
from ....motion.clip import Clip, Pose
from ....motion.rotations import Array
from ....motion.transforms import turn_joint
from ...contacts.foot import BALL
from ...contacts.gait import Gait, Stance
from ...contacts.ground import SOLE
from ...contacts.legs import Leg
from ..foot_goals import FootGoal, foot_goal
from ..grounding import bend_toes, keep_sole_over, press_toes
from ..ik_bones import move_followers
from ..settings import CleanInputs, CleanSettings
from ..terrain import Terrain, find_terrain
from ..uneven.body import following_hips, posed
from ..uneven.swings import keep_swings_clear
from .balanced import Balance, balance
from .kovar import kovar, lengthen

EASINGS = (0.65, 0.5, 0.0)  # on the strength of a stance that is still over budget, in turn
OUT_OF_REACH = 0.005  # leg lengths


def plant(
    gait: Gait, strength: Array, inputs: CleanInputs, settings: CleanSettings
) -> tuple[Clip, Array]:
    """The edited clip, and the (frames, feet) strengths that could be afforded."""
    terrain = find_terrain(gait, settings.ground, inputs.surface, inputs.floor, inputs.all_on_floor)
    gait, strength = terrain.gait, strength.copy()
    goals, hips = _goals(gait, strength, terrain, settings)
    if settings.method == "lengthen":
        out = lengthen(gait, goals)
    elif settings.method == "kovar":
        out = kovar(gait, goals, hips, settings.root_smoothing, settings.stretch)
    else:
        solved = _balanced(gait, goals, hips, terrain, settings)
        for easing in EASINGS:
            shifted = rot.norm(solved.hips - hips) > settings.max_hips * gait.leg_length
            over = shifted[:, None] | (solved.miss > OUT_OF_REACH)
            if not (strained := _held_stances_near(gait, over, goals)):
                break
            for stance in strained:
                strength[stance.start : stance.stop, stance.foot] *= easing
            del solved, goals  # a long clip has no room for two of each
            goals, hips = _goals(gait, strength, terrain, settings)
            solved = _balanced(gait, goals, hips, terrain, settings)
        out = solved.clip
    for k, (leg, goal) in enumerate(zip(gait.legs, goals, strict=True)):
        if goal.sole and terrain.grounds is not None:
            bend_toes(out, leg, goal.sole.toe_bend)
            press_toes(out, leg, goal.sole.lowest, goal.held, goal.slope)
            least = np.minimum(goal.sole.lowest, terrain.grounds[:, k])
            keep_sole_over(out, gait.legs, leg, least, goal.held, goal.slope)
        else:
            _raise_toes(out, gait.pose, leg, goal)
        if terrain.tracks:
            keep_swings_clear(out, gait.legs, leg, terrain.tracks[k], goal.held)
    move_followers(out, gait)
    return out, strength


def _goals(
    gait: Gait, strength: Array, terrain: Terrain, settings: CleanSettings
) -> tuple[list[FootGoal], Array]:
    """Where the feet should be, and how far the ground under them takes the hips."""
    goals = [foot_goal(gait, k, own, terrain, settings.fade) for k, own in enumerate(strength.T)]
    if terrain.tracks:
        return goals, following_hips(gait, goals)
    lifted = np.min([goal.carried[:, 2] for goal in goals], axis=0)
    return goals, rot.upward(signals.blur(lifted, 0.1 * gait.clip.fps))


def _balanced(
    gait: Gait, goals: list[FootGoal], hips: Array, terrain: Terrain, settings: CleanSettings
) -> Balance:
    """Its budgets are for what should go unseen, so a climb is posed first, and is outside them."""
    if not terrain.tracks:
        return balance(gait, goals, hips, settings.max_stretch / 100)
    solved = balance(*posed(gait, goals, hips), np.zeros_like(hips), settings.max_stretch / 100)
    return replace(solved, hips=solved.hips + hips)


def _held_stances_near(gait: Gait, frames: Array, goals: list[FootGoal]) -> list[Stance]:
    """The held stances that lie on or next to any of these (frames, feet)."""
    near = round(0.05 * gait.clip.fps)
    return [
        s
        for s in gait.stances
        if goals[s.foot].held[s.start]
        and frames[max(s.start - near, 0) : s.stop + near, s.foot].any()
    ]


def _raise_toes(out: Clip, before: Pose, leg: Leg, goal: FootGoal) -> None:
    """Bend the toes up where the correction would push them into the ground."""
    if leg.ball is None:
        return
    ends = out.skeleton.children[leg.ball]
    tip = out.skeleton.offsets[ends[0]] if ends else out.skeleton.tips[leg.ball]
    if not (length := float(rot.norm(tip))):
        return
    pose = Pose(out)
    toe, had = rot.rotate(pose.rotation(leg.ball), tip), rot.rotate(before.rotation(leg.ball), tip)
    room = np.maximum(pose.position(leg.ball)[:, 2] - goal.ground[:, BALL], 0)
    sunk = np.maximum(np.minimum(had[:, 2], -SOLE * leg.length) - room - toe[:, 2], 0)
    if not sunk.any():
        return
    # The exact angle has no bound as toes near the vertical, so this is the one for level toes.
    angle = signals.blur(np.minimum(sunk / length, 0.5), 0.02 * out.fps)
    turn_joint(out, pose, leg.ball, rot.unit(rot.cross(toe, rot.UP)) * angle[:, None])
