"""Keep a body that lies, crawls or stands on its hands on its floor, and out of it."""

from dataclasses import replace

import numpy as np

from ...motion import rotations as rot
from ...motion import signals, two_bone
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...motion.transforms import turn_joint
from ...slip.clean.hands.hold import hold_hands, planted_goal
from ...slip.clean.settings import CleanSettings
from ...slip.contacts.arms import hand_of
from ...slip.contacts.floor_work import find_floor_work
from ...slip.contacts.foot import HEEL
from ...slip.contacts.gait import Gait
from ...slip.contacts.legs import Leg
from ...slip.contacts.support import Posture
from .character import Character
from .roles import SIDES
from .t_pose import arm_chain

LIMB_PARTS = ("upper_arm", "hand", "shin", "foot")
RESTED_ON = ("hips", "chest", "head", *(f"{side}_{part}" for side in SIDES for part in LIMB_PARTS))
# In leg lengths.
RESTING = 0.25  # a joint that is lower may be carrying the body
THICKNESS = 0.04  # of the flesh under such a joint
USUAL_HAND = 0.2
HIGHEST_WRIST = 0.08  # of a planted hand; in a capture it may hover
KNEELING_HIPS = 0.03
SMOOTHING, FADE = 0.05, 0.3  # seconds


def resting_lift(
    source: Character, gait: Gait, target: Character, pose: Pose, raised: Array
) -> Array:
    """(frames,): how far to lift the target while something else than its feet carries it.

    `gait` is the source's. `pose` is the target's, which is to be `raised` over a floor at zero.
    """
    footless = ~gait.contacts.down.any(axis=(1, 2)) | (gait.contacts.postures == Posture.OFF_FEET)
    roles = [r for r in RESTED_ON if r in source.humanoid.joints and r in target.humanoid.joints]
    theirs = gait.pose.positions(source.humanoid.joints[r] for r in roles)[..., 2]
    theirs = (theirs - source.grounds[0]) / gait.leg_length
    ours = pose.positions(target.humanoid.joints[r] for r in roles)[..., 2].min(axis=1) + raised
    above_the_knees = [not role.endswith(("shin", "foot")) for role in roles]
    resting = np.abs(theirs[:, above_the_knees].min(axis=1)) < RESTING
    lowest, size = theirs.min(axis=1), target.gait.leg_length
    sunk = (lowest > -RESTING) & (ours < 0)
    if not (known := footless & (resting | sunk)).any():
        return np.zeros(len(raised))
    gap = resting * np.maximum(lowest, THICKNESS) * size - ours
    fps = gait.clip.fps
    lift = signals.fade_outward(gap[:, None], known, FADE * fps, 1)[:, 0]
    return signals.blur(lift, SMOOTHING * fps) * signals.inside(footless, FADE / 2 * fps)


def keep_hands_out(out: Clip, source: Character, gait: Gait, target: Character) -> None:
    """Bend elbows and wrists where a hand would go through a floor that the source's is over."""
    size, width = target.gait.leg_length, SMOOTHING * out.fps
    least = target.floor + THICKNESS * size
    for side in SIDES:
        theirs, arm = arm_chain(source.humanoid, side), arm_chain(target.humanoid, side)
        pose = Pose(out)
        if (
            not (theirs and arm)
            or pose.position(arm[2])[:, 2].min() > least + 2 * USUAL_HAND * size
        ):
            continue
        own = (gait.pose.position(theirs[2])[:, 2] - source.grounds[0]) / gait.leg_length
        over = signals.ease_out(-own / RESTING)
        wrist = pose.position(arm[2])
        if (depth := (least - wrist[:, 2]).clip(0) * over).any():
            wrist = wrist + signals.envelope(depth, width)[:, None] * rot.UP
            two_bone.reach(out, arm, wrist, rot.unit(rot.cross(*two_bone.bones(pose, arm))))
            pose = Pose(out)
        hand = rot.rotate(pose.rotation(arm[2]), _hand_reach(target, arm))
        length = rot.norm(hand)
        room = np.arcsin(np.clip((wrist[:, 2] - least) / length, 0, 1))
        sunk = (np.arcsin(np.clip(-hand[:, 2] / length, -1, 1)) - room).clip(0) * over
        # Fingers that point straight down do not say which way to go, so they go the back's way.
        back = rot.rotate(rot.between(target.t_pose[arm[2]], pose.rotation(arm[2])), rot.UP)
        axis = rot.unit(rot.cross(hand, rot.UP + 0.5 * back))
        turn_joint(out, pose, arm[2], axis * signals.envelope(sunk, width)[:, None])


def plant_hands(gait: Gait, source: Character, target: Character, settings: CleanSettings) -> Clip:
    """The target's `gait`, with its hands held on the ground wherever the source's are."""
    work, size = find_floor_work(source.gait, source.floor), target.gait.leg_length
    if not (theirs := work.hands):
        return gait.clip
    if work.touches:  # hips that went far to meet a short arm would take the knees under the floor
        settings = replace(settings, max_hips=KNEELING_HIPS)
    goals, on_the_spot = [], theirs.on_the_spot or source.gait.on_the_spot
    for k, own in enumerate(theirs.legs):
        if not (chain := arm_chain(target.humanoid, own.side)):
            continue
        length = float(rot.norm(np.diff(target.places[list(chain)], axis=0)).sum())
        arm = Leg(own.name, own.side, *chain, None, chain[2], length)
        height = (theirs.points[:, k, HEEL, 2] - source.grounds[0]) / source.gait.leg_length
        for stance in (each for each in theirs.stances if each.foot == k):
            span = slice(stance.start, stance.stop)
            height[span] -= max(signals.median(height[span]) - HIGHEST_WRIST, 0)
        lift = target.floor + size * height.clip(THICKNESS) - gait.pose.position(arm.ankle)[:, 2]
        hand, down = hand_of(gait.pose, arm, size), theirs.contacts.down[:, k]
        goal = planted_goal(gait, hand, down, np.ones(len(lift)), lift)
        # On the spot the ground moves, so only the height is set.
        goals.append(replace(goal, shift=goal.shift * rot.UP) if on_the_spot else goal)
    out = hold_hands(gait, goals, settings)[0]
    keep_hands_out(out, source, source.gait, target)
    return out


def _hand_reach(target: Character, arm: two_bone.Chain) -> Array:
    """(3,) from the wrist to the fingertips, in the wrist's axes."""
    places = target.places
    length = rot.norm(places[target.body.descendants(arm[2])] - places[arm[2]]).max(initial=0)
    way = rot.unrotate(target.t_pose[arm[2]], rot.unit(places[arm[2]] - places[arm[1]]))
    return way * max(length, USUAL_HAND * target.gait.leg_length)
