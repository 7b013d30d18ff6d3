"""End a layered edit: put each foot back where the source has it, whenever it is on the ground."""

from dataclasses import replace

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...motion.transforms import move_joint
from ...notes import Note
from ...slip.clean.ik_bones import move_followers
from ...slip.contacts.foot import sole_points
from ...slip.contacts.gait import Gait
from ...slip.contacts.legs import Leg, pelvis
from ..move_foot import eased_up_to, reach_leg
from ..result import EditResult, plant_feet, with_contacts
from ..settings import EditSettings
from .body_parts import top_joint
from .limits import limit_hinge, limit_hinges

HANDOVER, CARRY = 0.5, 0.1  # seconds in which a lifted foot takes on the change, and its speed
SKIMMING = 0.005  # leg lengths over its stance, up to which a foot has not lifted
CLEARANCE = 0.5  # of the source's, that a lifted foot keeps over the ground
CLEARING = 0.04  # seconds over which it is raised for that
REACH = 0.6  # of the way to the source's straightest leg, beyond which the hips sink
FOLDED = 0.3  # leg lengths over an ankle, below which they do not
SINKING = 0.15  # seconds over which they do
SUNK = 0.03  # leg lengths under the floor, from which a joint gets a note


def finished(
    source: Gait, changed: Clip, settings: EditSettings, frames: Array, loops: bool
) -> EditResult:
    """`changed` has the source's frames. If the change `loops`, a loop stays one."""
    limit_hinges(changed, source)
    if loops:
        _close(changed, source)
    moved = np.abs(sole_points(Pose(changed), source.feet) - source.points).max() > 1e-6
    if settings.clean and moved:
        if source.loop and (loops or with_contacts(changed, source).loop):
            whole = _in_footprints(source.unrolled(), source.loop.unroll(changed))
            changed = whole[source.loop.middle].copy()
            _close(changed, source)
        else:
            changed = _in_footprints(source, changed)
    move_followers(changed, source)
    result = plant_feet(with_contacts(changed, source), settings, frames)
    return replace(result, same_timing=True, notes=_sunk(source, result.gait) + result.notes)


def _close(out: Clip, source: Gait) -> None:
    """End each changed joint of a loop as it starts. The source's ends may be slightly apart."""
    if (loop := source.loop) and loop.period < loop.frames:
        changed = np.abs(out.rotations - source.clip.rotations).max(axis=(0, 2)) > 1e-9
        if loop.yaw:
            changed[out.skeleton.lineage(pelvis(out.skeleton, source.legs))] = False
        out.rotations[-1, changed] = out.rotations[0, changed]


def _sunk(source: Gait, result: Gait) -> tuple[Note, ...]:
    """Only the feet are kept on the ground, so name any other joint that is taken under it."""
    body = source.clip.skeleton.descendants(top_joint(source))
    floor, after = source.points[..., 2].min(), result.pose.positions(body)[..., 2]
    if floor - after.min() < SUNK * source.leg_length:
        return ()
    depths = np.minimum(source.pose.positions(body)[..., 2], floor) - after
    if depths.max() < SUNK * source.leg_length:
        return ()
    row, k = np.unravel_index(depths.argmax(), depths.shape)
    name, seconds = source.clip.skeleton.names[body[k]], source.clip.times[row]
    return (Note("joint_under_floor", joint=name, mm=1e3 * depths.max(), seconds=seconds),)


def _in_footprints(source: Gait, changed: Clip) -> Clip:
    down = _on_the_ground(source)
    out = _within_reach(source, changed, down)
    for leg, planted in zip(source.legs, down.T, strict=True):
        _hold(out, source, leg, planted)
    for foot, planted in enumerate(down.T):
        _clear_ground(out, source, foot, planted)
    return out


def _on_the_ground(source: Gait) -> Array:
    """(frames, feet): each stance, and the frames beside it on which the foot slides or skims."""
    down, heights = source.contacts.down.any(axis=2), source.points[..., 2].min(axis=2)
    for stance in source.stances:
        own, start, stop = heights[:, stance.foot], stance.start, stance.stop
        most = signals.median(own[start:stop]) + SKIMMING * source.leg_length
        while start > 0 and own[start - 1] < most:
            start -= 1
        while stop < len(own) and own[stop] < most:
            stop += 1
        down[start:stop, stance.foot] = True
    return down | source.contacts.toes


def _within_reach(source: Gait, changed: Clip, down: Array) -> Clip:
    """With the hips lowered, wherever a planted foot would otherwise need a straight knee."""
    out, pose = changed.copy(), Pose(changed)
    lower, room = np.zeros(len(out)), np.full(len(out), np.inf)
    for leg, planted in zip(source.legs, down.T, strict=True):
        ankle = source.pose.position(leg.ankle)
        own = rot.norm(ankle - source.pose.position(leg.hip))
        reach, span = own + REACH * (own.max() - own), pose.position(leg.hip) - ankle
        aside = rot.norm(rot.horizontal(span)) ** 2
        upright = np.sqrt(np.maximum(reach**2 - aside, (reach / 2) ** 2))
        excess = np.minimum(span[:, 2] - upright, 2 * (rot.norm(span) - reach))
        lower = np.maximum(lower, planted * excess)
        room = np.minimum(room, np.maximum(span[:, 2] - FOLDED * source.leg_length, 0))
    # It is spread over time, but not into a deep crouch nearby.
    sunk = np.maximum(eased_up_to(signals.envelope(lower, SINKING * out.fps), room), lower)
    move_joint(out, pose, top_joint(source), -sunk[:, None] * rot.UP)
    return out


def _hold(out: Clip, source: Gait, leg: Leg, planted: Array) -> None:
    """Put the foot where the source's is while it is planted, and let go of it gradually.

    What fades is the turn of each joint. Fading the foot's own shift would make it stamp.
    """
    joints, held = [*out.skeleton.chain(leg.hip, leg.ankle)], out.copy()
    joints += out.skeleton.descendants(leg.ankle)
    # From the source's knee, so that it can straighten as far as that does and no farther.
    held.rotations[:, joints[1:]] = source.clip.rotations[:, joints[1:]]
    goal = source.pose.position(leg.ankle), source.pose.rotation(leg.ankle)
    reach_leg(held, source.legs, leg, *goal, exact=REACH)
    own = out.rotations[:, joints]
    turns = rot.to_rotvec(rot.between(own, held.rotations[:, joints])).reshape(len(out), -1)
    turns = signals.fade_outward(turns, planted, HANDOVER * out.fps, CARRY * out.fps)
    out.rotations[:, joints] = rot.multiply(rot.from_rotvec(turns.reshape(len(out), -1, 3)), own)
    limit_hinge(out, source, leg.chain, Pose(held))


def _clear_ground(out: Clip, source: Gait, foot: int, planted: Array) -> None:
    """Raise a lifted foot that would scrape the ground."""
    leg, pose = source.legs[foot], Pose(out)
    own = source.points[:, foot, :, 2].min(axis=1)
    ground = signals.bridge(own, planted) if planted.any() else source.points[..., 2].min()
    least = np.minimum(own, ground + CLEARANCE * (own - ground))
    heights = sole_points(pose, source.feet)[:, foot, :, 2].min(axis=1)
    short = np.maximum(least - heights, 0) * ~planted
    if not short.any():
        return
    lift = signals.envelope(short, CLEARING * out.fps)
    lift = np.maximum(lift * signals.inside(~planted, 3 * CLEARING * out.fps), short)
    ankle = pose.position(leg.ankle) + lift[:, None] * rot.UP
    reach_leg(out, source.legs, leg, ankle, pose.rotation(leg.ankle))
