"""Put a second clip on the first's skeleton, so that an edit can combine them."""

import numpy as np

from ..errors import errors_in
from ..motion import rotations as rot
from ..motion.rest_poses import conformed, reordered
from ..slip.contacts.gait import Gait, detect_gait
from ..slip.contacts.legs import pelvis


def on_skeleton_of(first: Gait, other: Gait, names: list[str]) -> Gait:
    skeleton = first.clip.skeleton
    with errors_in(names[1]):
        clip = reordered(other.clip, skeleton)
    bones = [j for leg in first.legs for j in skeleton.chain(leg.hip, leg.ankle)[1:]]
    scale = np.divide(*(rot.norm(c.translations[0, bones]).sum() for c in (first.clip, clip)))
    clip = conformed(clip, skeleton, scale, skeleton.lineage(pelvis(skeleton, first.legs)))
    return detect_gait(clip, first.legs, other.spans)
