"""Which axis is up, from positions alone. An array has no rest pose that could say."""

import numpy as np

from ...motion import rotations as rot
from ...motion.rotations import Array
from ...notes import Note
from ..space import UP_AXES, Space
from .layouts import Layout

ON_THE_FLOOR = (-0.07, 0.16)  # leg lengths, of the lowest joint
CLEAR_LEAD = 0.25


def find_up(
    poses: Array, layout: Layout, usual: str | None, certainty: float
) -> tuple[str, tuple[Note, ...]]:
    """Of (poses, joints, 3) in any unit, with any doubt about it.

    Hips above ankles count for up to 1, as do a floor at zero and the `certainty` of the source's
    `usual` axis. A lowest joint that keeps changing its height counts against an axis.
    """
    hips, leg = [each[0] for each in layout.leg_joints], np.median(layout.leg_lengths(poses))
    standing = rot.unit(poses[:, hips] - poses[:, layout.ankles]).mean(axis=(0, 1))

    def evidence(name: str) -> float:
        axis = Space(name).to_file(rot.UP)
        lowest = (poses @ axis).min(axis=1) / leg
        grounded = np.mean((ON_THE_FLOOR[0] < lowest) & (lowest < ON_THE_FLOOR[1]))
        unsteady = min(np.abs(lowest - lowest.mean()).mean(), 0.3)
        prior = (0.3 + 0.8 * grounded) * (name in ("Y", "Z")) + certainty * (name == usual)
        return float(standing @ axis + prior - unsteady)

    scores = {name: evidence(name) for name in UP_AXES}
    best, second = sorted(scores, key=lambda name: -scores[name])[:2]
    close = scores[best] - scores[second] < CLEAR_LEAD
    return best, (Note("up_doubtful", up=best, other=second),) if close else ()
