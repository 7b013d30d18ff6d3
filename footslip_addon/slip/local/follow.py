"""Make the hips and legs follow feet that were moved within a region."""

from dataclasses import dataclass

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion import signals, two_bone
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...motion.transforms import move_joint, turn_joint
from ..clean.hands.hold import keep_hands
from ..clean.ik_bones import move_followers
from ..clean.kovar import REACH, into_reach
from ..contacts.foot import leftward
from ..contacts.legs import hips_joint
from .region import Region

HIPS_FADE = 0.25  # seconds, at the region's ends
HIPS_SMOOTHING = 0.08  # seconds
MOST_HIPS = 0.4  # leg lengths
OUT_OF_REACH = 0.003  # leg lengths
KNEE_SHARE = 0.7  # of a foot's turn about the leg, by which the knee turns with it


@dataclass(frozen=True, eq=False)
class FeetChange:
    """On the frames of a region's `whole`. All but `hips` are (frames, feet, 3)."""

    moves: Array  # of the ankles, in metres
    turns: Array  # of the feet, as rotation vectors in the world
    bends: Array  # of the toes, as rotation vectors in their parents' axes
    hips: Array  # (frames, 3): their shift, before the legs' reach is seen to


def follow(region: Region, change: FeetChange) -> Clip:
    """The gait's clip with this change. Frames outside the region are the same, bit for bit."""
    gait, pose = region.whole, region.whole.pose
    ankles = pose.positions(leg.ankle for leg in gait.legs) + change.moves
    out, hips = gait.clip.copy(), _hips_shift(region, ankles, change.hips)
    move_joint(out, pose, hips_joint(out, gait.legs), hips)
    for k, leg in enumerate(gait.legs):
        along = rot.unit(pose.position(leg.hip) - pose.position(leg.ankle))
        twist = KNEE_SHARE * rot.dot(change.turns[:, k], along)
        turn_joint(out, pose, leg.hip, along * twist[:, None])
        two_bone.reach(out, leg.chain, ankles[:, k], leftward(pose, gait.legs))
        now = Pose(out)
        foot = rot.multiply(rot.from_rotvec(change.turns[:, k]), pose.rotation(leg.ankle))
        turn_joint(out, now, leg.ankle, rot.to_rotvec(rot.between(now.rotation(leg.ankle), foot)))
        if leg.ball is not None:
            bend = rot.from_rotvec(change.bends[:, k])
            out.rotations[:, leg.ball] = rot.multiply(bend, out.rotations[:, leg.ball])
    keep_hands(out, gait)
    move_followers(out, gait)

    miss = rot.norm(Pose(out).positions(leg.ankle for leg in gait.legs) - ankles).max(axis=1)
    strained = (miss > OUT_OF_REACH * gait.leg_length) | (
        rot.norm(hips) > MOST_HIPS * gait.leg_length
    )
    if strained[region.middle].any():
        raise FootslipError("the legs cannot reach that far, so nothing was changed")
    result, frames = region.gait.clip.copy(), region.frames
    own = region.travelling(out[region.middle], -1)
    result.rotations[frames] = own.rotations[frames]
    result.translations[frames] = own.translations[frames]
    return result


def _hips_shift(region: Region, ankles: Array, wanted: Array) -> Array:
    """Near `wanted`, smooth, zero at the region's ends, and with every ankle in reach."""
    gait, fps = region.whole, region.whole.clip.fps
    inside = signals.inside(region.free.any(axis=1), HIPS_FADE * fps)[:, None]
    shift = wanted * inside
    for _ in range(3):  # each round leaves less to the last, which is not smooth
        needed = into_reach(gait, ankles, shift, REACH) - shift
        shift = shift + signals.blur(needed, HIPS_SMOOTHING * fps) * inside
    return into_reach(gait, ankles, shift, (1 + REACH) / 2)
