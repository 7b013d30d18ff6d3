"""A foot's own geometry: where its heel and ball are, and which way is up when it lies flat."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...motion import layout, signals
from ...motion import rotations as rot
from ...motion.clip import Pose
from ...motion.rotations import Array
from .legs import Leg, Legs
from .sole_shape import HEEL_BEHIND, Turns

HEEL, BALL = 0, 1

HEEL_BELOW = 0.075  # the ankle, in leg lengths, where there is no skin to show it


@dataclass(frozen=True, eq=False)
class Foot:
    leg: Leg
    up: Array  # in the ankle's axes
    forward: Array  # in the ankle's axes, at right angles to `up`
    heel: Array  # in the ankle's axes; used where the leg has no heel joint
    ball: Array  # likewise

    def with_up(self, up: Array) -> "Foot":
        """This foot without a skin, if it lies flat with another `up`."""
        return _skinless(self.leg, up, self.ball, lambda: rot.cross(self.up, self.forward))

    def points(self, pose: Pose) -> Array:
        """(frames, heel and ball, 3) in the world."""
        leg = self.leg
        heel, ball = (
            pose.point(leg.ankle, local) if joint is None else pose.position(joint)
            for joint, local in ((leg.heel, self.heel), (leg.ball, self.ball))
        )
        if self.heel is self.ball and np.allclose(heel, ball, 0, 1e-9):
            heel = ball  # or rounding would decide which of the two is down
        return layout.stack((heel, ball))


def sole_points(pose: Pose, feet: tuple[Foot, ...]) -> Array:
    """(frames, feet, heel and ball, 3) in the world."""
    return layout.stack(foot.points(pose) for foot in feet)


def foot_turns(pose: Pose, leg: Leg) -> Turns:
    return pose.rotation(leg.knee), pose.rotation(leg.ankle), pose.rotation(leg.joints[-1])


def sole_heights(pose: Pose, leg: Leg) -> Array:
    """(frames,): of the lowest point of a leg's `sole`."""
    assert leg.sole
    return pose.position(leg.ankle)[:, 2] + leg.sole.lowest(foot_turns(pose, leg)).min(axis=1)


def leftward(pose: Pose, legs: Legs) -> Array:
    """(frames, 3): the unit vector from the right hip to the left."""
    return rot.unit(pose.position(legs[0].hip) - pose.position(legs[1].hip))


def fit_feet(pose: Pose, legs: Legs) -> tuple[Foot, ...]:
    left = leftward(pose, legs)
    return tuple(_fit(pose, leg, left) for leg in legs)


def _fit(pose: Pose, leg: Leg, left: Array) -> Foot:
    turn, ankle = pose.rotation(leg.ankle), pose.position(leg.ankle)

    def local(vectors: Array) -> Array:
        return signals.median(rot.unrotate(turn, vectors))

    tip = leg.sole.ball if leg.sole else pose.clip.skeleton.tips[leg.ankle]
    ball = tip if leg.ball is None else local(pose.position(leg.ball) - ankle)
    if leg.sole:
        return Foot(leg, leg.sole.up, leg.sole.forward, leg.sole.heel, ball)
    up = _flat_up(pose, leg, rot.unit(local(rot.unit(pose.position(leg.knee) - ankle))))
    return _skinless(leg, up, ball, lambda: local(left))


def _skinless(leg: Leg, up: Array, ball: Array, left: Callable[[], Array]) -> Foot:
    reach = rot.across(ball, up)
    if rot.norm(reach) < 0.05 * leg.length:
        # Nothing shows where the toes are, so the foot is one point under the ankle.
        forward = rot.unit(rot.cross(left(), up))
        return Foot(leg, up, forward, ball, ball)
    forward = rot.unit(reach)
    depth = max(HEEL_BELOW * leg.length, -float(rot.dot(ball, up)))
    heel = -HEEL_BEHIND * leg.length * forward - depth * up
    return Foot(leg, up, forward, heel, ball)


def _flat_up(pose: Pose, leg: Leg, along_shin: Array) -> Array:
    """The world's up, seen from the foot while it is lowest and turning least.

    Rest poses are no guide: many point the toes, and some lie along an axis.
    """
    clip = pose.clip
    up = rot.unrotate(pose.rotation(leg.ankle), rot.UP)
    height = pose.position(leg.ankle)[:, 2]
    raised = height - signals.without_bumps(height, round(clip.fps))
    tipping = rot.norm(signals.slope(up, 0.03 * clip.fps)) * clip.fps
    cost = raised / (0.02 * leg.length) + tipping / 0.5
    standing = rot.dot(up, along_shin) > np.cos(np.radians(45))
    if not standing.any():
        return along_shin
    flat = standing & (cost <= signals.quantile(cost[standing], 0.2))
    return rot.unit(signals.median(up[flat]))
