"""Two-bone inverse kinematics, with Kovar's damping near full extension.

Points and axes are (frames, 3) in the world, rotations are (frames, 4), and lengths are metres.
"""

import numpy as np

from . import rotations as rot
from . import signals
from .clip import Clip, Pose
from .rotations import Array

DAMPED_FLEXION = np.radians(20)  # a knee straighter than 160° moves less than it is asked to

Chain = tuple[int, int, int]  # hip, knee, ankle


def bones(pose: Pose, chain: Chain) -> tuple[Array, Array]:
    hip, knee, ankle = (pose.position(joint) for joint in chain)
    return knee - hip, ankle - knee


def hinge(pose: Pose, chain: Chain, fallback: Array) -> Array:
    """The world axis about which the knee flexes, on each frame.

    A straight leg does not show it, so it is learnt from the bent frames, in the thigh's axes.
    `fallback` serves a leg that never bends.
    """
    thigh, shin = (rot.unit(bone) for bone in bones(pose, chain))
    turn, shown = pose.rotation(chain[0]), rot.cross(thigh, shin)
    learnt = rot.unrotate(turn, shown * rot.norm(shown)[:, None] + 1e-3 * fallback).mean(axis=0)
    usual = rot.rotate(turn, rot.unit(learnt))
    return rot.unit(shown * np.abs(rot.dot(shown, usual))[:, None] + 0.05 * usual)


def knee_turn(pose: Pose, chain: Chain, axis: Array, distance: Array, damp: bool) -> Array:
    """The turn about `axis` that takes the ankle towards `distance` from the hip."""
    thigh, shin = bones(pose, chain)
    flat_thigh, flat_shin = rot.across(thigh, axis), rot.across(shin, axis)
    flexion = np.arctan2(rot.norm(rot.cross(flat_thigh, flat_shin)), rot.dot(flat_thigh, flat_shin))
    excess = (distance**2 - rot.dot(thigh + shin, thigh + shin)) / 2
    cosine = np.cos(flexion) + excess / (rot.norm(flat_thigh) * rot.norm(flat_shin) + 1e-12)
    wanted = np.arccos(np.clip(cosine, -1, 1))
    if damp:
        return rot.about_axis(axis, _damped(wanted) - _damped(flexion))
    # A knee locked past straight stays so, until it is asked to bend in earnest.
    locked = rot.dot(rot.cross(thigh, shin), axis) < 0
    released = 1 - signals.ease_out(np.abs(wanted - flexion) / (flexion + 1e-9))
    return rot.about_axis(axis, np.where(locked, (wanted + flexion) * released, wanted - flexion))


def _damped(flexion: Array) -> Array:
    """The integral of Kovar's blend, which runs from 0 at a straight knee to 1 at the threshold."""
    s = np.minimum(flexion / DAMPED_FLEXION, 1)
    return DAMPED_FLEXION * (s**3 - s**4 / 2) + np.maximum(flexion - DAMPED_FLEXION, 0)


def place(
    out: Clip, pose: Pose, chain: Chain, bend: Array, target: Array, foot: Array, stretch: bool
) -> None:
    """Write into `out` a leg that ends on `target`, with the world rotation `foot`.

    The knee turns by `bend`, the hip aims the leg, and both bones may stretch by what is left.
    """
    hip, knee, ankle = chain
    skeleton = out.skeleton
    thigh, shin = bones(pose, chain)
    reach, wanted = thigh + rot.rotate(bend, shin), target - pose.position(hip)
    aim = rot.arc(reach, wanted)
    aimed_shin = rot.multiply(aim, bend)
    for joint, parent_turn, world in (
        (hip, rot.IDENTITY, rot.multiply(aim, pose.rotation(hip))),
        (knee, aim, rot.multiply(aimed_shin, pose.rotation(knee))),
        (ankle, aimed_shin, foot),
    ):
        parent = rot.multiply(parent_turn, pose.rotation(skeleton.parents[joint]))
        out.rotations[:, joint] = rot.multiply(rot.inverse(parent), world)
    if stretch:
        factor = rot.norm(wanted) / np.maximum(rot.norm(reach), 1e-9)
        out.translations[:, skeleton.chain(hip, ankle)[1:]] *= factor[:, None, None]


def reach(out: Clip, chain: Chain, target: Array, fallback: Array) -> None:
    """Bend and aim a limb of `out` so that it ends on `target`. Its end keeps its rotation."""
    pose = Pose(out)
    distance = rot.norm(target - pose.position(chain[0]))
    bend = knee_turn(pose, chain, hinge(pose, chain, fallback), distance, damp=False)
    place(out, pose, chain, bend, target, pose.rotation(chain[2]), stretch=False)
