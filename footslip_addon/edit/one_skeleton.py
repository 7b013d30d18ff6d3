"""Put a second clip on the first's skeleton, so that an edit can combine them."""

from dataclasses import replace

import numpy as np

from ..motion import rotations as rot
from ..motion.clip import Pose
from ..motion.rest_poses import conformed, mismatch, reordered
from ..slip.contacts.gait import Gait, detect_gait
from ..slip.contacts.legs import pelvis


def on_skeleton_of(first: Gait, other: Gait, names: list[str]) -> Gait:
    """It is retargeted unless it has the same joints. `names` are the two clips', for messages."""
    skeleton = first.clip.skeleton
    if mismatch(other.clip.skeleton, skeleton):
        from .retarget.second_clip import retargeted  # which is slow to import, and seldom needed

        return retargeted(first, other, names)
    if _is_same_character(first, other):
        return replace(other, pose=Pose(replace(other.clip, skeleton=skeleton)))
    clip = reordered(other.clip, skeleton)
    bones = [j for leg in first.legs for j in skeleton.chain(leg.hip, leg.ankle)[1:]]
    scale = np.divide(*(rot.norm(c.translations[0, bones]).sum() for c in (first.clip, clip)))
    clip = conformed(clip, skeleton, scale, skeleton.lineage(pelvis(skeleton, first.legs)))
    return detect_gait(clip, first.legs, other.spans)


def _is_same_character(first: Gait, other: Gait) -> bool:
    ours, theirs = first.clip.skeleton, other.clip.skeleton
    same_joints = (ours.names, ours.fixed) == (theirs.names, theirs.fixed)
    same_legs = [leg.joints for leg in first.legs] == [leg.joints for leg in other.legs]
    return same_joints and same_legs and np.array_equal(ours.offsets, theirs.offsets)
