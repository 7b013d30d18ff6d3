"""Which axis is up, from positions alone. An array has no rest pose that could say."""

import numpy as np

from ...motion import rotations as rot
from ...motion.rotations import Array
from ...notes import Note
from ..space import UP_AXES, Space
from .layouts import Layout

ON_THE_FLOOR = (-0.07, 0.16)  # leg lengths, of the lowest joint
SUNK, LOWEST_ROOT = -0.5, 0.03  # leg lengths. A root at zero is the origin, and not on the floor
CLEAR_LEAD = 0.25


def find_up(
    poses: Array, layout: Layout, usual: str | None, certainty: float
) -> tuple[str, tuple[Note, ...]]:
    """Of (poses, joints, 3) in any unit, with any doubt about it.

    The `certainty` of the source's `usual` axis is added to the evidence for that one.
    """
    evidence = zip(UP_AXES, up_evidence(poses, layout), strict=True)
    scores = {name: float(each) + certainty * (name == usual) for name, each in evidence}
    best, second = sorted(scores, key=lambda name: -scores[name])[:2]
    close = scores[best] - scores[second] < CLEAR_LEAD
    return best, (Note("up_doubtful", up=best, other=second),) if close else ()


def up_evidence(poses: Array, layout: Layout, floor: float = 0.0) -> Array:
    """(..., axes): for each of `UP_AXES`, from (..., poses, joints, 3). `floor` is in their unit.

    Hips above ankles count for up to 1, as does a lowest joint on the floor. One that is far
    below it, or keeps changing its height, counts against an axis.
    """
    hips = [each[0] for each in layout.leg_joints]
    leg = np.median(layout.leg_lengths(poses), axis=-1, keepdims=True)
    standing = rot.unit(poses[..., hips, :] - poses[..., layout.ankles, :]).mean(axis=(-3, -2))

    def evidence(name: str) -> Array:
        axis = Space(name).to_file(rot.UP)
        heights = poses @ axis - floor
        lowest, raised = heights.min(axis=-1) / leg, heights[..., layout.root] > LOWEST_ROOT * leg
        grounded = (ON_THE_FLOOR[0] < lowest) & (lowest < ON_THE_FLOOR[1]) & raised
        unsteady = np.abs(lowest - lowest.mean(axis=-1, keepdims=True)).mean(axis=-1)
        prior = (0.3 + 0.8 * grounded.mean(axis=-1)) * (name in ("Y", "Z"))
        against = np.minimum(unsteady, 0.3) + 0.35 * np.mean(lowest < SUNK, axis=-1)
        return standing @ axis + prior - against

    return np.stack([evidence(name) for name in UP_AXES], axis=-1)
