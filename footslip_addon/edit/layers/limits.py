"""Keep a change within what a body can do. Each limit is neared smoothly, so that nothing snaps."""

import numpy as np

from ...motion import filters, two_bone
from ...motion import rotations as rot
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...motion.spikes import FEWEST_FRAMES
from ...motion.transforms import turn_joint
from ...slip.contacts.foot import leftward
from ...slip.contacts.gait import Gait, kept_with_gait
from ...slip.contacts.legs import find_arms
from ..move_foot import eased_up_to

STRAIGHTEST, MOST_BENT = np.radians([3, 150])  # or wherever beyond these the source has it
QUICKEST = 8.0  # hertz; what is quicker in a capture is mostly noise


def low_passed(values: Array, fps: float, cutoff: float) -> Array:
    if len(values) < FEWEST_FRAMES:
        return values
    return filters.low_pass(values, fps, cutoff)


def shortened(vectors: Array, most: Array | float) -> Array:
    return rot.unit(vectors) * eased_up_to(rot.norm(vectors), most)[..., None]


def limit_hinges(out: Clip, source: Gait) -> None:
    """Keep the knees and elbows of `out`, an edit of the source, from bending back or too far."""
    arms = find_arms(out.skeleton, Pose(source.clip.sparse(60)).positions(), source.legs) or ()
    for chain in [leg.chain for leg in source.legs] + [(a.upper, a.middle, a.end) for a in arms]:
        limit_hinge(out, source, chain, source.pose)


def limit_hinge(out: Clip, source: Gait, chain: two_bone.Chain, sound: Pose) -> None:
    """Ease one joint's departure from a `sound` pose. The source shows the way that it bends."""
    axis = _hinge_axis(source, chain)
    pose, own = Pose(out), _flexion(sound, chain, axis)
    change = _flexion(pose, chain, axis) - own
    change = np.unwrap(change) if np.ptp(change) > np.pi else change
    change -= 2 * np.pi * np.round(np.median(change) / (2 * np.pi))
    room = np.maximum(np.where(change > 0, MOST_BENT - own, own - STRAIGHTEST), 0)
    excess = change - np.sign(change) * eased_up_to(np.abs(change), room)
    if excess.any():
        turn_joint(
            out, pose, chain[1], rot.rotate(pose.rotation(chain[0]), -excess[:, None] * axis)
        )


@kept_with_gait
def _hinge_axis(source: Gait, chain: two_bone.Chain) -> Array:
    """In the upper bone's own axes."""
    axes = two_bone.hinge(source.pose, chain, leftward(source.pose, source.legs))
    return rot.unit(rot.unrotate(source.pose.rotation(chain[0]), axes).mean(axis=0))


def _flexion(pose: Pose, chain: two_bone.Chain, axis: Array) -> Array:
    """(frames,) radians about an axis of the upper bone. Under zero is past straight."""
    axes = rot.rotate(pose.rotation(chain[0]), axis)
    upper, lower = (rot.across(bone, axes) for bone in two_bone.bones(pose, chain))
    angle = np.arctan2(rot.dot(rot.cross(upper, lower), axes), rot.dot(upper, lower))
    return rot.wrap(angle - np.pi / 2) + np.pi / 2
