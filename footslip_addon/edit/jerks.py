"""Filter a cleanup's change where it would be the sharpest thing that a joint does."""

import numpy as np

from ..motion import layout, signals
from ..motion import rotations as rot
from ..motion.clip import Clip
from ..motion.rotations import Array
from ..slip.contacts.gait import Gait

SHARPEST = (1.2, 1.45)  # times the joint's own peak acceleration, over which the filter comes in
WIDTH = 0.008  # seconds
LEAST = 50.0  # radians a second squared


def without_jerks(given: Gait, cleaned: Clip) -> Clip:
    """The same object if it has none.

    Holding a foot through a glitch in the pelvis moves the glitch to the knee or the ankle. A foot
    that gives by a millimetre or two, for a frame, shows less.
    """
    if len(cleaned) < 5 or WIDTH * cleaned.fps < 0.45:
        return cleaned
    rows, own = np.arange(len(cleaned)), slice(None)
    if given.loop:
        rows, own = given.loop.repeat(rows), given.loop.middle
    joints = [joint for leg in given.legs for joint in leg.joints]
    before, after = (
        layout.take(clip.rotations.take(joints, axis=1), rows) for clip in (given.clip, cleaned)
    )
    peaks = np.maximum(_accelerations(before).max(axis=0), LEAST / cleaned.fps**2)
    excess = (_accelerations(after) / peaks - SHARPEST[0]) / (SHARPEST[1] - SHARPEST[0])
    if excess.max() <= 0:
        return cleaned
    width = WIDTH * cleaned.fps
    near = signals.distance_to(excess.max(axis=1) > 0) <= 3 * signals.reach_of(width)
    before, excess = before[near], excess[near]  # no other frames change
    change = rot.to_rotvec(rot.between(before, after[near]))
    share = signals.envelope(1 - signals.ease_out(excess), width)[..., None]
    change += share * (signals.blur(change, width) - change)
    after[near] = rot.multiply(rot.from_rotvec(change), before)
    out = cleaned.copy()
    out.rotations[:, joints] = after[own]
    return out


def _accelerations(turns: Array) -> Array:
    return np.pad(rot.norm(np.diff(rot.spin(turns), axis=0)), ((1, 1), (0, 0)))
