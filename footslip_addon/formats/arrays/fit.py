"""Find rotations, and a T-pose to rest in, for joints of which only the positions are known.

Positions are (frames, joints, 3) with Z up, in any unit. Rotations are (frames, 4) in the world.
At rest the body faces −Y.
"""

from dataclasses import replace

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Skeleton, from_world
from ...motion.limbs import side_of
from ...motion.rigid import usual_offsets
from ...motion.rotations import UP, Array
from .layouts import Chains
from .limb_twist import FORWARD, LEFT, flat_feet, frame, hinged

TIP = 0.4  # of its own bone, for a joint that ends a chain
SHORT = 0.005  # leg lengths. A shorter bone shows no direction
LOOSE = 0.02  # leg lengths that bones may stray, on average, from where rotations put them


def is_mirrored(positions: Array, legs: Chains) -> bool:
    """Whether the knees and toes show the leg that is called left to be on the body's right."""
    left, votes = rot.unit(positions[:, legs[0][0]] - positions[:, legs[1][0]]), 0.0
    for leg in legs:
        thigh, shin, *foot = rot.unit(np.diff(positions[:, leg], axis=1)).swapaxes(0, 1)
        votes += rot.dot(rot.cross(thigh + sum(foot), shin), left).sum()
    return bool(votes < 0)


def fit_clip(tree: Skeleton, positions: Array, legs: Chains, arms: Chains, fps: float) -> Clip:
    """It passes exactly through the positions. `tree` gives only names and parents."""
    way = -1 if is_mirrored(positions, legs) else 1
    turns = _Fitter(tree, positions, legs[::way], arms[::way], fps).all_turns()
    return posed_clip(tree, positions, turns, legs, fps)


def posed_clip(tree: Skeleton, positions: Array, turns: Array, legs: Chains, fps: float) -> Clip:
    """From (frames, joints, 4) world rotations. It rests on the floor, with its usual bones."""
    clip = from_world(tree, positions, turns, fps)
    offsets = usual_offsets(clip.sparse(1000).translations)
    offsets[tree.roots] = 0
    ends = np.array([not children for children in tree.children])
    tips = TIP * offsets * ends[:, None]
    for _, _, ankle, *ball in legs:
        tips[ankle], tips[ball] = 0, rot.horizontal(tips[ball])
    skeleton = replace(tree, offsets=offsets, tips=tips)
    offsets[tree.roots, 2] = -skeleton.rest_positions()[:, 2].min()
    return replace(clip, skeleton=skeleton, rotations=rot.continuous(clip.rotations))


def is_sound(clip: Clip, legs: Chains) -> bool:
    """Whether the rotations of a `posed_clip` move its bones, and leave it standing at rest."""
    skeleton, below = clip.skeleton, np.array(clip.skeleton.parents) >= 0
    rest = skeleton.rest_positions()
    leg = rest[legs[0][0]] - rest[legs[0][2]]
    loose = rot.norm(clip.sparse(200).translations - skeleton.offsets)[:, below].mean()
    return bool(leg[2] > 0.8 * rot.norm(leg) and loose < LOOSE * rot.norm(leg))


def without_gaps(tree: Skeleton, positions: Array, missing: Array) -> Array:
    """Each (frames, joints) `missing` joint goes with its parent, as on the frames beside it."""
    if not missing.any():
        return positions
    whole = np.where(missing[..., None], np.nan, positions)
    for joint, parent in enumerate(tree.parents):
        base = whole[:, parent] if parent >= 0 else 0.0
        whole[:, joint] = base + signals.interpolated(whole[:, joint] - base)
    return whole


class _Fitter:
    """Works down the tree. Limbs are hinges, and any other joint follows its children."""

    def __init__(
        self, tree: Skeleton, positions: Array, legs: Chains, arms: Chains, fps: float
    ) -> None:
        self.tree, self.positions, self.legs, self.arms, self.fps = tree, positions, legs, arms, fps
        bones = np.diff(positions[:, legs[0][:3]], axis=1)
        self.leg_length = float(np.median(rot.norm(bones).sum(axis=1)))
        self.pelvis = tree.fork(legs[0][0], legs[1][0])
        self.chest = tree.fork(arms[0][0], arms[1][0]) if arms else -1
        hips = [leg[0] for leg in legs]
        in_legs = {joint for hip in hips for joint in (hip, *tree.descendants(hip))}
        trunk = [j for j in range(len(tree)) if j not in in_legs and j != self.pelvis]
        if top := [arm[0] for arm in arms] or trunk:
            rise = positions[:, top].mean(axis=1) - positions[:, hips].mean(axis=1)
        else:
            rise = (positions[:, hips] - positions[:, [leg[2] for leg in legs]]).mean(axis=1)
        # The trunk rests as it is on the frames where it is straightest.
        self.neutral = rot.norm(rise) >= np.quantile(rot.norm(rise), 0.7)
        self.facing = {
            joint: frame(LEFT, UP, positions[:, pair[0][0]] - positions[:, pair[1][0]], rise)
            for joint, pair in ((self.chest, arms), (self.pelvis, legs))
            if pair
        }
        self.turns: dict[int, Array] = {}
        self.straight: dict[int, Array] = {}  # the way that a joint's bone points at rest

    def all_turns(self) -> Array:
        tree, turns = self.tree, self.turns
        turns[-1] = self.facing[self.pelvis]
        for arm, outward in zip(self.arms, (LEFT, -LEFT), strict=False):
            collar = [j for j in tree.lineage(arm[0])[1:] if j not in tree.lineage(self.chest)]
            self.straight |= dict.fromkeys([*collar, arm[2]], outward)
        hips, shoulders = ([limb[0] for limb in pair] for pair in (self.legs, self.arms))
        for joint in range(len(tree)):
            if joint in turns:
                continue
            if joint in hips:
                self._leg(self.legs[hips.index(joint)])
            elif joint in shoulders:
                arm = self.arms[shoulders.index(joint)]
                self._limb(arm, self.straight[arm[2]], FORWARD, self.chest)
            else:
                turns[joint] = self._following(joint, self._guess(joint))
        return np.stack([turns[joint] for joint in range(len(tree))], axis=1)

    def _limb(self, limb: tuple[int, ...], along: Array, bend: Array, body: int) -> None:
        points = self.positions[:, limb].swapaxes(0, 1)
        pair = hinged(points, self.turns[body], along, bend, self.fps)
        for top, bottom, turn in zip(limb, limb[1:3], pair, strict=False):
            self.turns |= dict.fromkeys(self.tree.chain(top, bottom)[:-1], turn)

    def _leg(self, leg: tuple[int, ...]) -> None:
        self._limb(leg, -UP, -FORWARD, self.pelvis)
        points = self.positions[:, leg[2:]].swapaxes(0, 1)
        foot, toes = flat_feet(points, self.turns[leg[1]], self.leg_length, self.fps)
        self.turns |= dict.fromkeys(self.tree.chain(leg[2], leg[-1]), foot)
        if len(leg) > 3 and not self.tree.children[leg[3]]:
            self.turns[leg[3]] = toes
        elif len(leg) > 3:
            del self.turns[leg[3]]

    def _guess(self, joint: int) -> Array:
        """Its parent's rotation, except that the spine shares out the twist of the shoulders."""
        if joint in self.facing:
            return self.facing[joint]
        parent, spine = self.turns[self.tree.parents[joint]], self.tree.lineage(self.chest)
        if joint not in spine or joint in self.tree.lineage(self.pelvis):
            return parent
        return rot.towards(parent, self.facing[self.chest], np.array(1 / (spine.index(joint) + 1)))

    def _following(self, joint: int, guess: Array) -> Array:
        """The rotation nearest to `guess` that points the joint's bones at its children."""
        children = np.array(self.tree.children[joint], int)
        bones = self.positions[:, children] - self.positions[:, [joint]]
        shown = np.median(rot.norm(bones), axis=0) > SHORT * self.leg_length
        if not shown.any() or joint in self.tree.lineage(self.pelvis)[1:]:
            return guess
        local = rot.unrotate(guess[:, None], bones[:, shown])
        rest = self._rest_bones(joint, children[shown].tolist(), local[self.neutral])
        if len(rest) == 1:
            return rot.multiply(guess, rot.arc(rest[0], local[:, 0]))
        # Kabsch's method. The small diagonal settles the twist of bones that lie in one line.
        table = local.swapaxes(1, 2) @ rest + 1e-3 * (rest**2).sum() * np.eye(3)
        u, _, vt = np.linalg.svd(table)
        u[..., 2] *= np.sign(np.linalg.det(u @ vt))[:, None]
        return rot.multiply(guess, rot.from_matrix(u @ vt))

    def _rest_bones(self, joint: int, children: list[int], local: Array) -> Array:
        """(children, 3) at rest, from the (poses, children, 3) that they have."""
        rest = local[rot.norm(local - np.median(local, axis=0)).sum(axis=1).argmin()]
        names = [self.tree.names[child] for child in children]
        if joint in self.straight:
            thumbs = np.array(["thumb" in name.lower() for name in names])
            if thumbs.any() and not thumbs.all():  # a hand rests with its thumb forward
                fingers, thumb = rest[~thumbs].mean(axis=0), rest[thumbs].mean(axis=0)
                rest = rot.unrotate(frame(self.straight[joint], FORWARD, fingers, thumb), rest)
            else:
                rest = rot.rotate(rot.arc(rest.mean(axis=0), self.straight[joint]), rest)
            for child, bone in zip(children, rest, strict=True):
                self.straight.setdefault(child, bone)
            return rest
        sides = np.array([{"left": 1, "right": -1}.get(side_of(name) or "", 0) for name in names])
        if sides.any() and not sides.sum():
            across = sides @ rest
            return rot.rotate(rot.arc(across, LEFT * np.sign(across[0])), rest)
        if len(rest) == 1 and abs(rest[0, 0]) < rot.norm(rest[0]) / 2:
            return rot.across(rest, LEFT)
        return rest
