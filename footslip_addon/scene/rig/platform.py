"""An armature on a ground mesh that moves, read and written as someone aboard would see it."""

from copy import copy
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...motion import rotations as rot
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...slip.clean.carry import Carry
from ...slip.contacts.gait import Gait
from ...slip.contacts.legs import Legs, leg_length
from ...slip.measure.doubts import Doubt, doubt_on
from .. import keys
from ..sampling import bone_rotations, sampler
from .evaluated import EvaluatedRig
from .ground_mesh import mesh_heights
from .keyed import Rig
from .motion_sources import find_timing, is_placed_once, with_ancestors

PATH_SAMPLES = 60
FLAT = 0.005  # leg lengths
STILL = 0.005  # leg lengths a second
STILLER = 0.7  # feet that go this much slower in the world than on the platform are left behind


class PlatformRig(EvaluatedRig):
    """Its clips have the platform's motion taken out, from the first step on it to the last."""

    def __init__(self, rig: Rig, legs: Legs, ground: Object) -> None:
        names, parents = rig.skeleton.names, rig.skeleton.parents
        tree = {name: names[p] if p >= 0 else None for name, p in zip(names, parents, strict=True)}
        Rig.__init__(self, rig.object, rig.scene, tree=tree)
        self._spaces: Array | None = None
        self.timing, self.clip = rig.timing, rig.clip
        with sampler(self.scene, ground) as sampled:
            evaluated = (ground.evaluated_get(sampled.at(frame)) for frame in self.frames)
            matrices = np.array([np.array(each.matrix_world) for each in evaluated])
        self._board(ground, legs, matrices)

    def _board(self, ground: Object, legs: Legs, matrices: Array) -> None:
        size, placed = leg_length(legs), self.space @ _rigid(matrices) @ np.linalg.inv(self.space)
        world = Pose(self.clip).positions(leg.joints[-1] for leg in legs)
        seen = _applied(placed[0] @ np.linalg.inv(placed), world)
        speeds = rot.norm(np.gradient([world, seen], axis=1)) * self.fps / size
        own = _applied(placed[1:] @ np.linalg.inv(placed[:-1]), world[:-1]) - world[:-1]
        self._moves = np.append(rot.norm(own).max(axis=1) * self.fps > STILL * size, False)
        heights = mesh_heights(ground, self.space @ matrices[0], size)
        supports = np.arange(len(world)), speeds.min(axis=0).argmin(axis=1)

        def over(feet: Array) -> Array:
            return np.isfinite(heights(feet.reshape(-1, 3))).reshape(feet.shape[:2])

        self._over, self._left_behind = over(seen), False
        aboard = self._over[supports]
        first, riding = int(aboard.argmax()), aboard & self._moves
        carriers = {each for each in with_ancestors(ground) if not is_placed_once(each)}
        if riding.any() and carriers.isdisjoint(with_ancestors(self.object)):
            in_world, on_it = np.median(speeds.min(axis=2)[:, riding], axis=1)
            if in_world < STILLER * on_it:
                self._left_behind = True
                carried = over(_applied(placed[:1] @ np.linalg.inv(placed[first]), world))
                self._over[first:] = carried[first:]
                aboard = self._over[supports]
        last = max(np.flatnonzero(aboard), default=first)
        rows = np.arange(len(world)).clip(first, last)
        self._aboard = rows == np.arange(len(world))
        self._undone = placed[first] @ np.linalg.inv(placed[rows])
        self._ground, self._spaces = matrices[first], self._undone @ self.space
        self._deck, self._matrices = str(ground.name), matrices
        self.clip = _moved(self.clip, self._undone)
        self._channels.clear()  # they were read in the world's space

    def space_at(self, frame: float) -> Array:
        if self._spaces is None:
            return self.space
        row = float(np.interp(frame, self.frames, np.arange(len(self.frames))))
        before, after = self._spaces[int(row)], self._spaces[int(np.ceil(row))]
        return before + row % 1 * (after - before)

    def placement(self, ground: Object) -> Array:
        return self.space @ self._ground

    def deck_under(self, gait: Gait, row: int, foot: int | None) -> tuple[str, Array] | None:
        """The platform's name and (4, 4) place in the world, if this foot or the body is on it."""
        row -= len(gait.clip)
        aboard = self._aboard[row] if foot is None else self._over[row, foot]
        return (self._deck, self._matrices[row]) if aboard else None

    def boarding(self, gait: Gait) -> tuple[Gait, Carry] | None:
        """For a body that was animated as if the platform stood still: what takes it along."""
        if not self._left_behind:
            return None
        along = np.linalg.inv(self._undone[-len(gait.clip) :])
        carry = Carry(np.zeros(len(along), bool), bone_rotations(along), along[:, :3, 3])
        return gait.redetected(_moved(gait.clip, along)), carry

    def doubts(self, gait: Gait) -> list[Doubt]:
        """A clip has one ground at a time, so a foot on the other is measured against that."""
        astray = (self._over != self._aboard[:, None]) & self._moves[:, None]
        astray = astray[-len(gait.clip) :] & gait.contacts.down.any(axis=2)
        return doubt_on(astray.any(axis=1), self.frames_of(gait), "two_grounds")


def on_ground(rig: Rig, legs: Legs, ground: Object | None) -> Rig:
    """The same rig, unless the ground is a mesh that moves, or differs from lap to lap."""
    if not ground or ground.type != "MESH" or len(rig.frames) < 2:
        return rig
    moves = not is_placed_once(ground)
    if rig.timing.style.repeating and (moves or _laps_differ(rig, legs, ground)):
        rig = copy(rig)
        rig.timing = find_timing(rig.object, rig.scene, bool(rig.origin), laps_differ=True)
        rig.clip = rig.sample(rig.frames)
    return PlatformRig(rig, legs, ground) if moves else rig


def _laps_differ(rig: Rig, legs: Legs, ground: Object) -> bool:
    """Whether the path of a cycle that repeats through the playback range leaves one slope."""
    size, frames = leg_length(legs), np.linspace(*keys.playback_range(rig.scene), PATH_SAMPLES)
    hips = Pose(rig.sample(frames)).position(legs[0].hip)
    heights = mesh_heights(ground, rig.placement(ground), size)(hips - size * rot.UP)
    terms = np.column_stack([hips[:, :2], np.ones(len(hips))])[known := np.isfinite(heights)]
    if not known.any():
        return False
    plane = terms @ np.linalg.lstsq(terms, heights[known], rcond=None)[0]
    return bool(np.abs(heights[known] - plane).max() > FLAT * size)


def _rigid(matrices: Array) -> Array:
    """(frames, 4, 4) without their scale."""
    rigid = matrices.copy()
    rigid[:, :3, :3] = rot.to_matrix(bone_rotations(matrices))
    return rigid


def _applied(matrices: Array, points: Array) -> Array:
    """(frames, 4, 4) to (frames, points, 3)."""
    return points @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]


def _moved(clip: Clip, matrices: Array) -> Clip:
    roots, turns, places = clip.skeleton.roots, clip.rotations.copy(), clip.translations.copy()
    turns[:, roots] = rot.multiply(
        rot.continuous(bone_rotations(matrices))[:, None], turns[:, roots]
    )
    places[:, roots] = _applied(matrices, places[:, roots])
    return replace(clip, rotations=turns, translations=places)
