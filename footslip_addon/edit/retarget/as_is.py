"""Put a motion on another character with its faults: its feet slip, float and sink as they did."""

from dataclasses import replace

import numpy as np

from ...motion import rotations as rot
from ...motion import signals, two_bone
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...motion.transforms import move_joint
from ...slip.contacts.foot import BALL, HEEL, Foot, leftward, sole_heights
from ...slip.contacts.gait import Gait
from ...slip.contacts.ground import find_ground
from ...slip.contacts.support import Posture
from .character import Character
from .joint_turns import Source, joint_turns, trunk_base
from .transfer import transfer

ROCKING = 0.04  # leg lengths between heel and ball, over which the lower one takes the lead
STRAIGHTEST = 0.9995  # of a leg's length
EASING = 0.06  # seconds over which the hips give way to a leg that cannot reach


def retarget_as_is(source: Character, target: Character) -> Gait:
    """Each sole follows the source's, scaled by the legs' lengths. Nothing is planted."""
    source = source.attached[0] if source.attached else source
    if target.attached:
        whole, change = target.attached
        return change.undo(retarget_as_is(source, whole))
    theirs, (played, is_exact) = source.gait, transfer(source, target, target.soled_legs)
    if is_exact:
        return played
    clip, scale = played.clip.copy(), target.gait.leg_length / theirs.leg_length
    # A skin's feet keep the tilt that the transfer gave them, which suits their size.
    if not (has_skin := any(leg.sole for leg in target.gait.legs)):
        turns = joint_turns(Source(source, theirs.pose), target)
        for leg in played.legs:  # the transfer has flattened the feet, and stopped their twisting
            world = rot.multiply(turns[leg.ankle], target.t_pose[leg.ankle])
            above = played.pose.rotation(clip.skeleton.parents[leg.ankle])
            clip.rotations[:, leg.ankle] = rot.multiply(rot.inverse(above), world)

    pose, standing = Pose(clip.copy()), find_ground(theirs).standing
    soles = scale * (theirs.points - (standing + source.floor)[..., None] * rot.UP)
    soles += target.floor * rot.UP
    ankles = [_ankle_over(soles[:, k], foot, pose) for k, foot in enumerate(played.feet)]
    for k, leg in enumerate(played.legs if has_skin else ()):  # a boot reaches past heel and ball
        under = pose.position(leg.ankle)[:, 2] - sole_heights(pose, leg)
        ankles[k][:, 2] = soles[:, k, :, 2].min(axis=1) + under
        ankles[k] += _widening(theirs, k, pose.position(leg.ankle) - ankles[k])
    _move_hips(clip, pose, theirs, target, np.stack(ankles, axis=1))
    for leg, ankle in zip(played.legs, ankles, strict=True):
        two_bone.reach(clip, leg.chain, ankle, leftward(pose, played.legs))
    return played.with_clip(replace(clip, rotations=rot.continuous(clip.rotations)))


def _ankle_over(goals: Array, foot: Foot, pose: Pose) -> Array:
    """(frames, 3): where the ankle is, if the sole under its heel and ball is on these goals.

    The goals are (frames, heel and ball, 3), of a foot of any length. The lower one is met.
    """
    sole, ankle, turn = foot.leg.sole, pose.position(foot.leg.ankle), pose.rotation(foot.leg.ankle)
    assert sole
    points = foot.points(pose)
    local = np.median(rot.unrotate(turn[:, None], points - ankle[:, None]), axis=0)
    shifts = goals + np.array([sole.height_of(each) for each in local])[:, None] * rot.UP - points
    forward = rot.rotate(turn, foot.forward)
    flat = rot.rotate(turn, foot.up)[:, 2]
    flat = flat >= np.quantile(flat, 0.7)
    longer = np.median(rot.dot(shifts[:, HEEL] - shifts[:, BALL], forward)[flat])
    shifts[:, HEEL] -= longer * rot.unit(rot.horizontal(forward))
    raised = (goals[:, BALL, 2] - goals[:, HEEL, 2]) / (ROCKING * foot.leg.length)
    on_ball = signals.ease_out(raised)[:, None]
    return ankle + on_ball * shifts[:, BALL] + (1 - on_ball) * shifts[:, HEEL]


def _widening(source: Gait, foot: int, gaps: Array) -> Array:
    """(frames, 3): how far the transfer sets a foot aside, so that wide feet pass each other.

    `gaps` lead from the source's path to the transfer's. It turns only while the foot is up.
    """
    left, down = rot.horizontal(leftward(source.pose, source.legs)), np.zeros(len(gaps), bool)
    for stance in (stance for stance in source.stances if stance.foot == foot):
        rows = slice(stance.start, stance.off)
        left[rows], down[rows] = left[rows].mean(axis=0), True
    if down.any():
        left = np.column_stack([signals.bridge(axis, down) for axis in left.T])
    return float(np.median(rot.dot(gaps, left))) * left


def _move_hips(out: Clip, pose: Pose, source: Gait, target: Character, ankles: Array) -> None:
    """As high over these (frames, feet, 3) ankles as the source's are, and within their reach."""
    legs, fps = target.gait.legs, out.fps
    scale = target.gait.leg_length / source.leg_length
    theirs = scale * source.pose.positions(leg.hip for leg in source.legs).mean(axis=1)
    thicker = np.median(
        ankles - scale * source.pose.positions(x.ankle for x in source.legs), (0, 1)
    )
    hips = pose.positions(leg.hip for leg in legs)
    upright = signals.blur((source.contacts.postures == Posture.UPRIGHT) * 1.0, 0.2 * fps)
    lift = upright * (theirs[:, 2] + thicker[2] - hips[..., 2].mean(axis=1))

    spans = hips + lift[:, None, None] * rot.UP - ankles
    lengths = [sum(map(rot.norm, two_bone.bones(pose, leg.chain))) for leg in legs]
    room = (STRAIGHTEST * np.column_stack(lengths)) ** 2 - rot.norm(rot.horizontal(spans)) ** 2
    steep = signals.ease_out(3 - 4 * rot.unit(spans)[..., 2])  # lowering helps only such a leg
    drop = (steep * np.maximum(spans[..., 2] - np.sqrt(np.maximum(room, 0)), 0)).max(axis=1)
    width = max(round(EASING * fps), 1)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(drop, width, "edge"), 2 * width + 1)
    drop = np.maximum(drop, signals.blur(around.max(axis=1), EASING * fps / 2))
    line = target.body.lineage(trunk_base(target))
    mover = next((joint for joint in line if joint not in target.body.fixed), line[-1])
    move_joint(out, pose, mover, (lift - drop)[:, None] * rot.UP)
