"""Knees and elbows on the ground are not held, but a cleanup must not sink or drag them."""

import numpy as np

from ....motion import rotations as rot
from ....motion import signals
from ....motion.clip import Clip, Pose
from ....motion.rotations import Array
from ....motion.transforms import turn_joint
from ...contacts.floor_work import GroundMesh, Touch, heights_under
from ...contacts.gait import Gait

SINKING, DRAGGING = 0.006, 0.002  # leg lengths by which a knee or an elbow may do so more
SWIVELS = np.radians(np.linspace(-30, 30, 241))
KNEE_SHARE = 2 / 3  # of those, since a hip turns less freely than a shoulder
SWIVEL_COST = 0.005  # metres of sinking or slip that a radian is worth
FADE, SMOOTHING = 0.2, 0.015  # seconds


def harmed_touches(
    clip: Clip,
    given: Gait,
    touches: list[Touch],
    carry: Array,
    mesh: GroundMesh | None,
    strict: bool = False,
) -> list[Touch]:
    """Those that sink or slip more in an edit. `carry`, (frames, 3), moved the whole body."""
    before, after = given.pose, Pose(clip)
    limits = np.add((SINKING, DRAGGING), 3 * given.contacts.noise.size) * given.leg_length

    def harm(touch: Touch) -> Array:
        sunk = _sunk(touch, touch.path(after)[:, None], before, carry, mesh)
        return np.array([sunk.max(), touch.slip(after) - touch.slip(before)])

    return [touch for touch in touches if (harm(touch) > limits / (2 if strict else 1)).any()]


def swivel_harmed(
    clip: Clip,
    given: Gait,
    touches: list[Touch],
    carry: Array,
    mesh: GroundMesh | None,
    frames: Array | None = None,
) -> Clip:
    """With less harm done to them, within any (frames,). The same clip if there is next to none."""
    if not (worse := harmed_touches(clip, given, touches, carry, mesh, strict=True)):
        return clip
    out, free = clip.copy(), np.ones(len(clip), bool) if frames is None else frames.copy()
    free[[0, -1]] &= not given.loop  # its seam stays closed
    for touch in worse:
        axis, angle = _swivel(Pose(out), touch, given.pose, carry, mesh)
        turn = axis * angle * signals.inside(free, FADE / 2 * clip.fps)[:, None]
        turn_joint(out, Pose(out), touch.chain[0], turn)
        turn_joint(out, Pose(out), touch.chain[2], -turn)
    return out


def _sunk(
    touch: Touch, places: Array, before: Pose, carry: Array, mesh: GroundMesh | None
) -> Array:
    """How far (frames, n, 3) places are under the height that it came down to."""
    if mesh:
        return np.nan_to_num(touch.lowest + heights_under(mesh, places) - places[..., 2])
    return touch.path(before)[:, 2].min() + carry[touch.start : touch.stop, 2:] - places[..., 2]


def _swivel(
    pose: Pose, touch: Touch, before: Pose, carry: Array, mesh: GroundMesh | None
) -> tuple[Array, Array]:
    """The line between the limb's ends, and the least (frames, 1) turn that undoes the harm."""
    span, fps = slice(touch.start, touch.stop), pose.clip.fps
    top, middle, end = (pose.position(joint) for joint in touch.chain)
    axis = rot.unit(end - top)
    swivels = SWIVELS * (KNEE_SHARE if touch.name.endswith("knee") else 1)
    turns = rot.from_rotvec(axis[span, None] * swivels[:, None])
    places = top[span, None] + rot.rotate(turns, (middle - top)[span, None])
    costs = _sunk(touch, places, before, carry, mesh).clip(0) + SWIVEL_COST * np.abs(swivels)
    slip = touch.slip(before)

    def landing_with(k: int) -> Array:
        own = costs + (rot.norm(rot.horizontal(places - places[0, k])) - slip).clip(0)
        own[0, np.arange(len(swivels)) != k] = np.inf
        return own

    tries = map(landing_with, [costs[0].argmin(), *range(0, len(swivels), 4)])
    costs = min(tries, key=lambda own: own[0].min() + own.min(axis=1).max())
    angle, known = np.zeros((len(axis), 1)), np.zeros(len(axis), bool)
    angle[span, 0], known[span] = swivels[costs.argmin(axis=1)], True
    angle[span] = signals.blur(angle[span], SMOOTHING * fps)
    return axis, signals.fade_outward(angle, known, FADE * fps, 1)
