"""Floor work on a ground mesh: lay the body along it, and set the hands on it."""

from dataclasses import replace

import numpy as np

from ....motion import rotations as rot
from ....motion import signals
from ....motion.clip import Clip, Pose
from ....motion.rotations import Array
from ....motion.transforms import move_joint, turn_joint
from ...contacts.arms import hands_of
from ...contacts.floor_work import TOUCHING, FloorWork, heights_under
from ...contacts.foot import BALL, HEEL, Foot
from ...contacts.gait import Gait
from ...contacts.legs import Legs, hips_joint, pelvis
from ..ik_bones import move_followers
from ..terrain import HAIR, Surface
from .hold import HandGoal, reach_with

STEEPEST_TRUNK = 0.8  # a sine; a body that is more upright does not lean with the ground
OVERHEAD = 0.3  # leg lengths from the hips up to the feet, in a cartwheel and not in a crawl
FITS = 0.01  # leg lengths
RESTING = (0.02, 0.07)  # leg lengths: the least and most height of a planted hand's lower joint
LEAST_LYING = 0.5  # seconds off the ground, in which a body still counts as lying on it
SMOOTHING, CLEARING = 0.2, 0.04  # seconds
MOST_PITCH = np.radians(35)
KNEES, ANKLES = [1, 4], [2, 5]  # among the joints of the legs' chains


def laid(gait: Gait, work: FloorWork, mesh: Surface) -> Clip | None:
    """A body that lies or crawls on level ground, tilted and lifted to do so on the mesh.

    Its path is turned with it, so that what was planted stays so. None if it need not move.
    """
    arms = tuple(hand.leg for hand in hands_of(gait)) if work.hands or work.touches else ()
    if work.on_mesh or not (arms and work.under):
        return None
    pose, fps, size, share = gait.pose, gait.clip.fps, gait.leg_length, _lying(gait, arms, work)
    if not (lying := share == 1).any():
        return None
    points = pose.positions(j for limb in (*gait.legs, *arms) for j in limb.chain)
    own, pivot = work.under(points), gait.points.mean(axis=(1, 2))  # the feet stay as it gets down
    placed, had = points, points[..., 2] - own
    low = had <= np.maximum(had.min(axis=1, keepdims=True), TOUCHING * size)
    kneeling = low[:, KNEES].any(axis=1)  # then the shins and arms give way to the ground
    low[kneeling, 2::3] = False
    weights = 1 / (1 + (had / (TOUCHING * size)) ** 4)
    weights[:, ANKLES] *= 1 - 0.99 * signals.blur(kneeling * 1.0, SMOOTHING * fps)[:, None]
    for _ in range(3):  # a path that climbs covers less ground, and so meets other slopes
        slope = _slope(placed, np.nan_to_num(heights_under(mesh, placed) - own), weights, size)
        normal = rot.unit(rot.UP - signals.blur(slope, SMOOTHING * fps) * share[:, None])
        turn = rot.arc(np.broadcast_to(rot.UP, normal.shape), normal)
        path = np.vstack([pivot[:1], rot.rotate(turn[1:], np.diff(pivot, axis=0))]).cumsum(axis=0)
        placed = path[:, None] + rot.rotate(turn[:, None], points - pivot[:, None])

    tops = heights_under(mesh, placed)
    sunk = had / normal[:, 2:] - placed[..., 2] + np.where(np.isnan(tops), own, tops)
    needed = signals.bridge(np.where(low, sunk, -np.inf).max(axis=1), lying)
    lift = signals.smoothed(needed, SMOOTHING * fps)
    lift += signals.envelope((needed - lift).clip(0), SMOOTHING / 2 * fps)
    if rot.norm(placed + lift[:, None, None] * rot.UP - points).max() < HAIR * size:
        return None
    out = gait.clip.copy()
    joint = min(hips_joint(out, gait.legs), pelvis(out.skeleton, gait.legs))
    goal = path + lift[:, None] * rot.UP + rot.rotate(turn, pose.position(joint) - pivot)
    move_joint(out, pose, joint, goal - pose.position(joint))
    turn_joint(out, Pose(out), joint, rot.to_rotvec(turn))
    share = signals.ease_out(signals.distance_to(kneeling & lying) / (SMOOTHING * fps))
    _raise_shins(out, gait, work.heights(gait.points), share, mesh)
    move_followers(out, gait)
    return out


def _raise_shins(out: Clip, gait: Gait, had: Array, share: Array, mesh: Surface) -> None:
    """Bend the knees until the feet are no nearer to the mesh than they were to their ground."""
    for k, foot in enumerate(gait.feet):
        pose = Pose(out)
        points = foot.points(pose)
        least = np.minimum(had[:, k], TOUCHING * gait.leg_length)
        sunk = np.nan_to_num(least + heights_under(mesh, points) - points[..., 2]).max(axis=1)
        shin = rot.horizontal(points[:, BALL] - pose.position(foot.leg.knee))
        angle = np.arctan2(sunk, rot.norm(shin)).clip(0, MOST_PITCH) * share
        angle = signals.envelope(angle, CLEARING * out.fps)
        turn_joint(out, pose, foot.leg.knee, angle[:, None] * rot.cross(rot.unit(shin), rot.UP))


def _slope(points: Array, heights: Array, weights: Array, size: float) -> Array:
    """(frames, 3): the gradient of the plane that fits the heights at (frames, n, 3) points."""
    shares = (weights / weights.sum(axis=1, keepdims=True))[..., None]
    across = rot.horizontal(points - (shares * points).sum(axis=1, keepdims=True))
    weighted = (shares * across).swapaxes(1, 2)
    spread = weighted @ across + 1e-4 * size**2 * np.eye(3)
    return np.linalg.solve(spread, weighted @ heights[..., None])[..., 0]


def _lying(gait: Gait, arms: Legs, work: FloorWork) -> Array:
    """(frames,) from 0 to 1: how far the body is down along the ground, on more than its feet."""
    down, fps = np.zeros(len(gait.clip), bool), gait.clip.fps
    for touch in work.touches:
        down[touch.start : touch.stop] = True
    if work.hands:
        down |= work.hands.contacts.down.any(axis=(1, 2))
    hips, shoulders = (
        gait.pose.positions(x.hip for x in pair).mean(axis=1) for pair in (gait.legs, arms)
    )
    overhead = gait.points[..., 2].min(axis=(1, 2)) > hips[:, 2] + OVERHEAD * gait.leg_length
    down &= signals.distance_to(overhead) > 2 * LEAST_LYING * fps
    down &= np.abs(rot.unit(shoulders - hips)[:, 2]) < STEEPEST_TRUNK
    down = signals.debounce(down, LEAST_LYING * fps, LEAST_LYING * fps)
    return signals.ease_out(signals.distance_to(down) / (LEAST_LYING * fps))


def feet_fit(lying: Gait, had: Array, mesh: Surface) -> bool:
    """Whether the planted feet of a body that was `laid` have the heights that they `had`."""
    off = np.abs(lying.points[..., 2] - heights_under(mesh, lying.points) - had)
    return not (off > FITS * lying.leg_length + had / 10)[lying.contacts.down].any()


def body_rise(now: Gait, goals: list[HandGoal], travel: Array, mesh: Surface) -> Array:
    """(frames, 3), for a gait that has had `travel` added and whose hands are to meet the goals.

    Planted feet stay on the mesh. Where hands alone carry the body, it rises as they do.
    """
    feet, held = now.contacts.down.any(axis=2), np.column_stack([goal.held for goal in goals])
    balls, fps = now.points[:, :, BALL], now.clip.fps
    under = heights_under(mesh, balls) - heights_under(mesh, balls - travel[:, None])
    rises = np.column_stack([np.nan_to_num(under), *(goal.shift[:, 2] for goal in goals)])
    standing = signals.distance_to(feet.any(axis=1)) < SMOOTHING / 2 * fps
    shares = np.column_stack([feet, held & ~standing[:, None]])
    means = (rises * shares).sum(axis=1) / np.maximum(shares.sum(axis=1), 1)
    rise = signals.bridge(means, shares.any(axis=1))
    free = signals.inside(~feet.any(axis=1), SMOOTHING * fps)
    return (rise + free * (signals.blur(rise, SMOOTHING / 2 * fps) - rise))[:, None] * rot.UP


def set_on(goal: HandGoal, now: Gait, hand: Foot, had: Array, mesh: Surface) -> HandGoal:
    """The goal, with each hold at the (frames, wrist and knuckles) heights that it `had`.

    A hand that sank into its own ground, or hovered just over it, is made to rest on the mesh.
    """
    size, wrist = now.leg_length, now.pose.position(hand.leg.ankle)
    reach = rot.rotate(rot.from_rotvec(goal.turn)[:, None], hand.points(now.pose) - wrist[:, None])
    points = (wrist + goal.shift)[:, None] + reach
    shift, pitch = goal.shift.copy(), np.zeros(goal.turn.shape)
    for span in (slice(*run) for run in signals.runs(goal.held)):
        wanted, usual = had[span], float(np.median(had[span].min(axis=1)))
        if usual < TOUCHING * size:
            wanted = wanted + size * np.clip(usual / size, *RESTING) - usual
        rises = wanted + heights_under(mesh, points[span]) - points[span, :, 2]
        rise = np.nan_to_num(np.median(rises, axis=0))
        palm = reach[span, BALL].mean(axis=0)
        angle = np.arctan2(rise[BALL] - rise[HEEL], rot.norm(palm)).clip(-MOST_PITCH, MOST_PITCH)
        pitch[span] = angle * rot.cross(rot.unit(palm), rot.UP)
        over = (wanted[:, HEEL] - np.median(wanted[:, HEEL])).clip(0)
        shift[span, 2] += np.fmax(rise[HEEL], rises[:, HEEL] - over)
    pitch = signals.fade_outward(pitch, goal.held, SMOOTHING * now.clip.fps, 1)
    return replace(goal, shift=shift, turn=goal.turn + pitch)


def clear_hands(out: Clip, gait: Gait, work: FloorWork, mesh: Surface) -> None:
    """Lift the swinging hands of `out`, an edit of the gait's clip, over the mesh."""
    hands, fps = work.hands, out.fps
    assert hands
    least = np.minimum(work.hand_heights, RESTING[0] * gait.leg_length)
    for k, hand in enumerate(hands.feet):
        pose = Pose(out)
        points, free = hand.points(pose), ~hands.contacts.down[:, k].any(axis=1)
        sunk = np.nan_to_num(least[:, k] + heights_under(mesh, points) - points[..., 2]).max(axis=1)
        if (sunk := sunk.clip(0) * free).max() > HAIR * gait.leg_length:
            lift = signals.envelope(sunk, CLEARING * fps) * signals.inside(free, 2 * CLEARING * fps)
            target = points[:, HEEL] + np.maximum(lift, sunk)[:, None] * rot.UP
            reach_with(out, gait, hand.leg, target)
