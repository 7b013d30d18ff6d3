"""Make the hips and limbs follow feet and hands that were moved within a region."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...motion.transforms import move_joint, turn_joint
from ...notes import Note
from ..clean.hands.hold import reach_with
from ..clean.hands.knees import harmed_touches, swivel_harmed
from ..clean.ik_bones import move_followers
from ..clean.solver.kovar import FULL_REACH, REACH, radius, within_spheres
from ..contacts.arms import hands_of
from ..contacts.floor_work import resting_hands
from ..contacts.legs import Leg, hips_joint
from .region import Region

HIPS_FADE = 0.25  # seconds, at the region's ends
HIPS_SMOOTHING = 0.08  # seconds
LETTING_GO = 0.25  # seconds in which a hand that has lifted takes to going with the body
MOST_HIPS = 0.4  # leg lengths
OUT_OF_REACH = 0.003  # leg lengths
KNEE_SHARE = 0.7  # of a foot's turn about the leg, by which the knee turns with it


@dataclass(frozen=True, eq=False)
class FeetChange:
    """On the frames of a region's `whole`. All but `hips` are (frames, limbs, 3)."""

    moves: Array  # of the ankles, in metres
    turns: Array  # of the feet, as rotation vectors in the world
    bends: Array  # of the toes, as rotation vectors in their parents' axes
    hips: Array  # (frames, 3): their shift, before the legs' reach is seen to


@dataclass(frozen=True, eq=False)
class _End:
    """A foot or a hand."""

    limb: Leg
    goal: Array  # (frames, 3)
    share: Array  # (frames,): 1 where it keeps to that, and 0 where the hips take it along


def follow(region: Region, change: FeetChange) -> Clip:
    """The gait's clip with this change. Frames outside the region are the same, bit for bit."""
    gait, pose, ends = region.whole, region.whole.pose, _ends(region, change)
    body = replace(gait, feet=region.gait.feet)  # only its pose and legs are read
    out, hips = gait.clip.copy(), _hips_shift(region, ends, change.hips)
    move_joint(out, pose, hips_joint(out, body.legs), hips)
    for leg, turn in zip(gait.legs, change.turns.swapaxes(0, 1), strict=True):
        along = rot.unit(pose.position(leg.hip) - pose.position(leg.ankle))
        turn_joint(out, pose, leg.hip, along * KNEE_SHARE * rot.dot(turn, along)[:, None])
    for end in ends:
        reach_with(out, body, end.limb, end.goal + (1 - end.share[:, None]) * hips)
    for k, leg in enumerate(gait.legs):
        now = Pose(out)
        foot = rot.multiply(rot.from_rotvec(change.turns[:, k]), pose.rotation(leg.ankle))
        turn_joint(out, now, leg.ankle, rot.to_rotvec(rot.between(now.rotation(leg.ankle), foot)))
        if leg.ball is not None:
            bend = rot.from_rotvec(change.bends[:, k])
            out.rotations[:, leg.ball] = rot.multiply(bend, out.rotations[:, leg.ball])
    move_followers(out, body)

    now, size = Pose(out), body.leg_length
    strained = rot.norm(hips) > MOST_HIPS * size
    for end in ends:
        miss = rot.norm(now.position(end.limb.ankle) - end.goal)
        strained |= (end.share == 1) & (miss > OUT_OF_REACH * size)
    if strained[region.middle].any():
        limbs = "legs" if len(ends) == len(body.legs) else "arms and legs"
        raise FootslipError(f"the {limbs} cannot reach that far, so nothing was changed")
    result, frames = region.gait.clip.copy(), region.frames
    given, still = region.measured.gait, 0 * region.measured.travel
    own = swivel_harmed(out[region.middle], given, region.work.touches, still, None, frames)
    own = region.travelling(own, -1)
    result.rotations[frames] = own.rotations[frames]
    result.translations[frames] = own.translations[frames]
    return result


def harm_notes(region: Region, clip: Clip, frames: Array) -> list[Note]:
    """On any knee or elbow that this edit of the gait's clip sinks or drags."""
    gait, touches = region.measured.gait, region.work.touches
    harmed = harmed_touches(
        region.travelling(clip), gait, touches, 0 * region.measured.travel, None
    )
    where = [(touch.name, frames[touch.start]) for touch in harmed]
    return [Note("touch_harmed", touches=where)] if where else []


def _ends(region: Region, change: FeetChange) -> list[_End]:
    """The feet, which hands that carry the body take along, and any planted or resting hands."""
    gait, pose, feet = region.whole, region.whole.pose, len(region.gait.legs)
    goals = pose.positions(leg.ankle for leg in gait.legs) + change.moves
    down = gait.contacts.down.any(axis=2) | gait.contacts.toes
    on_hands = down[:, feet:].any(axis=1) & ~down[:, :feet].any(axis=1)
    standing = _share(~(on_hands & ~_kneeling(region)), gait.clip.fps)
    ends = [_End(leg, goals[:, k], standing) for k, leg in enumerate(gait.legs[:feet])]
    staying = region.unrolled(resting_hands(region.gait))
    if region.work.hands:
        staying = staying | down[:, feet:]
    for k, hand in enumerate(hands_of(region.gait) if staying.any() else ()):
        share = _share(staying[:, k], gait.clip.fps)
        if region.work.hands:
            ends.append(_End(hand.leg, goals[:, feet + k], share))
        elif share.any():
            ends.append(_End(hand.leg, pose.position(hand.leg.ankle), share))
    return ends


def _share(staying: Array, fps: float) -> Array:
    return signals.ease_out(signals.distance_to(staying) / (LETTING_GO * fps))


def _kneeling(region: Region) -> Array:
    """(frames of `whole`,): where a knee or an elbow is on the ground."""
    kneeling = np.zeros(len(region.gait.clip), bool)
    for touch in region.work.touches:
        kneeling[touch.start : touch.stop] = True
    return region.unrolled(kneeling)


def _hips_shift(region: Region, ends: list[_End], wanted: Array) -> Array:
    """Near `wanted`, smooth, zero at the region's ends, and with every end in reach.

    While a knee or an elbow is on the ground, they move only as far as they must.
    """
    pose, fps = region.whole.pose, region.whole.clip.fps

    def into_reach(shift: Array, share: float) -> Array:
        spheres: list[tuple[Array, Array]] = [
            (
                end.goal - pose.position(end.limb.hip),
                np.where(end.share == 1, radius(pose, end.limb, share), np.inf),
            )
            for end in ends
        ]
        return within_spheres(spheres, shift)

    inside = signals.inside(region.free.any(axis=1), HIPS_FADE * fps)[:, None]
    shift = wanted * inside * signals.inside(~_kneeling(region), HIPS_FADE * fps)[:, None]
    for _ in range(3):  # each round leaves less to the last, which is not smooth
        shift = (
            shift + signals.blur(into_reach(shift, REACH) - shift, HIPS_SMOOTHING * fps) * inside
        )
    return into_reach(shift, FULL_REACH)
