"""Give a clip bones of constant length, for files and players that only rotate joints."""

from dataclasses import replace

import numpy as np

from . import limbs, two_bone
from . import rotations as rot
from .clip import Clip, Pose, Skeleton, from_world
from .rotations import Array

ROUNDS = 40
STIFFNESS = 4.0  # of a bone, against a joint's pull of 1 towards its own place
PINNED = 1e4  # the pull of the balls of the feet
STILL = 1e-5  # of the longest bone: a translation that varies by less is constant
CHUNK = 20_000  # joint-frames that are solved together


def rigid(clip: Clip) -> Clip:
    """With constant translations below the pelvis, and joints as near as they can be to before.

    The balls of the feet stay exactly where they were. Any units and axes will do.
    """
    skeleton, poses = clip.skeleton, Pose(clip.sparse(60)).positions()
    legs = limbs.find_pair(skeleton, poses, limbs.LEG) or ()
    tops = [skeleton.fork(legs[0].upper, legs[1].upper)] if legs else skeleton.roots
    bones = sorted(joint for top in tops for joint in skeleton.descendants(top))
    if not bones:
        return clip
    own, offsets = clip.translations[:, bones], skeleton.offsets.copy()
    offsets[bones] = usual_offsets(own)
    least = STILL * rot.norm(offsets[bones]).max()
    if np.abs(offsets - skeleton.offsets).max() > least:
        skeleton = replace(skeleton, offsets=offsets)
    out = replace(clip.copy(), skeleton=skeleton)
    if np.abs(own - offsets[bones]).max() > least:
        balls = [_ball(skeleton, leg) for leg in legs]
        fit, step = _Fit(skeleton, bones, balls), max(CHUNK // len(skeleton), 1)
        for start in range(0, len(clip), step):
            part = fit.nearest(clip[start : start + step])
            out.rotations[start : start + step] = part.rotations
            out.translations[start : start + step] = part.translations
        out.translations[:, bones] = skeleton.offsets[bones]
        before, after = Pose(clip), Pose(out.copy())
        for leg, ball in zip(legs, balls, strict=True):
            _move_foot(out, after, leg, before.position(ball) - after.position(ball))
    out.translations[:, bones] = skeleton.offsets[bones]
    return out


def usual_offsets(translations: Array) -> Array:
    """(..., 3): the median direction and length of (frames, ..., 3)."""
    lengths = np.median(rot.norm(translations), axis=0)
    return rot.unit(np.median(translations, axis=0)) * lengths[..., None]


def _ball(skeleton: Skeleton, leg: limbs.Limb) -> int:
    """The farthest of the ankle's children, or the ankle if it has none."""
    children = skeleton.children[leg.end]
    return max(children, key=lambda joint: rot.norm(skeleton.offsets[joint]), default=leg.end)


def _move_foot(out: Clip, pose: Pose, leg: limbs.Limb, shift: Array) -> None:
    chain = (leg.upper, leg.middle, leg.end)
    target, hip = pose.position(leg.end) + shift, pose.position(leg.upper)
    axis = rot.unit(rot.cross(*two_bone.bones(pose, chain)))
    bend = two_bone.knee_turn(pose, chain, axis, rot.norm(target - hip), damp=False)
    two_bone.place(out, pose, chain, bend, target, pose.rotation(leg.end), stretch=False)


class _Fit:
    """Least squares on the joints' places, with each joint's bones held rigid, by ADMM."""

    def __init__(self, skeleton: Skeleton, bones: list[int], pinned: list[int]) -> None:
        self.skeleton, self.bones = skeleton, bones
        self.parents = [skeleton.parents[joint] for joint in bones]
        self.offsets, each = skeleton.offsets[bones], np.eye(len(skeleton))
        self.to_parents, self.differences = each[self.parents].T, each[bones] - each[self.parents]
        self.pulls = np.ones(len(skeleton))
        self.pulls[pinned] = PINNED
        system = np.diag(self.pulls) + STIFFNESS * self.differences.T @ self.differences
        self.solver = np.linalg.inv(system)
        squares = rot.dot(self.offsets, self.offsets)
        self.sizes = self.to_parents @ squares + 1e-12 * squares.max()
        # How hard each joint is to turn. It is damped, since one bone says nothing of twist.
        spread = np.einsum("jb,bx,by->jxy", self.to_parents, self.offsets, self.offsets)
        self.mobility = np.linalg.inv(1.02 * self.sizes[:, None, None] * np.eye(3) - spread)

    def nearest(self, clip: Clip) -> Clip:
        pose = Pose(clip)
        wanted = pose.positions()
        turns = np.stack([pose.rotation(joint) for joint in range(len(self.skeleton))], axis=1)
        pulled = self.solver @ (self.pulls[:, None] * wanted)
        from_bones = STIFFNESS * self.solver @ self.differences.T
        places, debt = wanted, np.zeros((len(clip), len(self.bones), 3))
        for _ in range(ROUNDS):
            aims = self.differences @ places + debt
            turns = self._turned(turns, aims)
            bones = rot.rotate(turns[:, self.parents], self.offsets)
            debt = aims - bones
            places = pulled + from_bones @ (bones - debt)
        return from_world(self.skeleton, places, rot.unit(turns), clip.fps)

    def _turned(self, turns: Array, aims: Array) -> Array:
        """One Newton step of (frames, joints, 4) world rotations, towards the bones' `aims`."""
        local = rot.unrotate(turns[:, self.parents], aims)
        torque = self.to_parents @ rot.cross(self.offsets, local)
        longer = (rot.norm(local) * rot.norm(self.offsets)) @ self.to_parents.T / self.sizes
        step = (torque.swapaxes(0, 1) @ self.mobility).swapaxes(0, 1)
        return rot.multiply(turns, rot.from_rotvec(step / np.maximum(longer, 1)[..., None]))
