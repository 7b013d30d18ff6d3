"""Put a leg's foot somewhere else, and leave the hips where they are.

`ankle` is (frames, 3) metres in the world, and `turn` is the foot's (frames, 4) world rotation.
"""

import numpy as np

from ..motion import rotations as rot
from ..motion import two_bone
from ..motion.clip import Clip, Pose
from ..motion.rotations import Array
from ..motion.transforms import turn_joint
from ..slip.contacts.foot import leftward
from ..slip.contacts.legs import Leg, Legs

KNEE_SHARE = 0.7  # of a foot's new heading that the whole leg takes


def aim_leg(out: Clip, leg: Leg, ankle: Array, turn: Array) -> None:
    """Point the leg at `ankle` without bending it, and give the foot this world rotation."""
    pose = Pose(out)
    axis = rot.unit(pose.position(leg.hip) - pose.position(leg.ankle))
    twist = rot.to_rotvec(rot.between(pose.rotation(leg.ankle), turn))[:, 2:]
    turn_joint(out, pose, leg.hip, KNEE_SHARE * twist * axis)
    two_bone.place(out, Pose(out), leg.chain, rot.IDENTITY, ankle, turn, stretch=False)


def eased_up_to(values: Array, most: Array | float, exact: float = 0.5) -> Array:
    """The same up to the `exact` share of `most`, and then nearing `most` ever more slowly."""
    start, room = exact * most, (1 - exact) * most + 1e-9
    return np.where(values > start, start + room * np.tanh((values - start) / room), values)


def reach_leg(
    out: Clip, legs: Legs, leg: Leg, ankle: Array, turn: Array, exact: float = 0.0
) -> Array:
    """The knee bends too. Returns how far the ankle falls short on each frame."""
    pose = Pose(out)
    own, wanted = (rot.norm(p - pose.position(leg.hip)) for p in (pose.position(leg.ankle), ankle))
    # It nears the straightest that it ever is more and more slowly, or it would snap.
    eased = own + eased_up_to(wanted - own, own.max() - own, exact)
    axis = two_bone.hinge(pose, leg.chain, leftward(pose, legs))
    bend = two_bone.knee_turn(pose, leg.chain, axis, eased, damp=False)
    two_bone.place(out, pose, leg.chain, bend, ankle, turn, stretch=False)
    return rot.norm(Pose(out).position(leg.ankle) - ankle)
