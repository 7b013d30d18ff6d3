"""Knees and elbows on the ground are not held, but a cleanup must not sink or drag them."""

import numpy as np

from ....motion import rotations as rot
from ....motion import signals
from ....motion.clip import Clip, Pose
from ....motion.rotations import Array
from ....motion.transforms import turn_joint
from ...contacts.floor_work import Touch

SWIVELS = np.radians(np.linspace(-20, 20, 161))
SWIVEL_COST = 0.005  # metres of sinking or slip that a radian is worth
DRAGGED = 1.1  # times its slip; one that slides far lands in another place once the hand is held
FADE = 0.2  # seconds


def harm(touch: Touch, before: Pose, after: Pose, carry: Array) -> float:
    """Metres by which it sinks or slips more. `carry`, (frames, 3), moved the whole body."""
    sunk = _lowest(touch, before, carry) - touch.path(after)[:, 2]
    return max(float(sunk.max()), touch.slip(after) - DRAGGED * touch.slip(before))


def _lowest(touch: Touch, before: Pose, carry: Array) -> Array:
    """(frames,): the height that it came down to."""
    return touch.path(before)[:, 2].min() + carry[touch.start : touch.stop, 2]


def swivel_back(out: Clip, touch: Touch, before: Pose, carry: Array) -> None:
    """Turn the limb about the line between its ends, by the least that undoes the `harm`."""
    pose, span = Pose(out), slice(touch.start, touch.stop)
    top, middle, end = (pose.position(joint) for joint in touch.chain)
    axis = rot.unit(end - top)
    turns = rot.from_rotvec(axis[span, None] * SWIVELS[:, None])
    places = top[span, None] + rot.rotate(turns, (middle - top)[span, None])
    least = _lowest(touch, before, carry)[:, None]
    costs = (least - places[..., 2]).clip(0) + SWIVEL_COST * np.abs(SWIVELS)
    landed = places[0, costs[0].argmin()]
    costs += (rot.norm(rot.horizontal(places - landed)) - DRAGGED * touch.slip(before)).clip(0)
    angle, known = np.zeros((len(out), 1)), np.zeros(len(out), bool)
    angle[span, 0], known[span] = SWIVELS[costs.argmin(axis=1)], True
    angle[span] = signals.blur(angle[span], 0.015 * out.fps)
    turn = axis * signals.fade_outward(angle, known, FADE * out.fps, 1)
    turn_joint(out, pose, touch.chain[0], turn)
    turn_joint(out, Pose(out), touch.chain[2], -turn)
