"""How a file's coordinates relate to Footslip's: metres, with Z up and the floor at zero."""

from dataclasses import dataclass, replace

import numpy as np

from ..motion import rotations as rot
from ..motion.clip import Clip, Skeleton
from ..motion.rotations import Array

# The turn, as a rotation vector in right angles, that takes each up axis to Z.
UP_AXES = {
    "Y": (1, 0, 0),
    "Z": (0, 0, 0),
    "X": (0, -1, 0),
    "-Y": (-1, 0, 0),
    "-Z": (2, 0, 0),
    "-X": (0, 1, 0),
}


@dataclass(frozen=True)
class Space:
    up: str = "Z"
    metres_per_unit: float = 1.0
    floor: float = 0.0  # metres along the file's up axis

    @property
    def turn(self) -> Array:
        return rot.from_rotvec(np.array(UP_AXES[self.up]) * np.pi / 2)

    def to_world(self, vectors: Array) -> Array:
        """(..., 3) in the file's units and axes, to metres with Z up. The floor is not applied."""
        return vectors @ (rot.to_matrix(self.turn).round().T * self.metres_per_unit)

    def to_file(self, vectors: Array) -> Array:
        return vectors @ (rot.to_matrix(self.turn).round() / self.metres_per_unit)

    def skeleton_to_world(self, raw: Skeleton) -> Skeleton:
        return replace(raw, offsets=self.to_world(raw.offsets), tips=self.to_world(raw.tips))

    def clip_to_world(self, raw: Clip) -> Clip:
        rotations = rot.rebase(raw.rotations.reshape(-1, 4), self.turn).reshape(raw.rotations.shape)
        places = self.to_world(raw.translations.reshape(-1, 3)).reshape(raw.translations.shape)
        places[:, raw.skeleton.roots, 2] -= self.floor
        return Clip(self.skeleton_to_world(raw.skeleton), rotations, places, raw.fps)

    def clip_to_file(self, clip: Clip) -> Clip:
        own, places = clip.skeleton, clip.translations.copy()
        places[:, own.roots, 2] += self.floor
        skeleton = replace(own, offsets=self.to_file(own.offsets), tips=self.to_file(own.tips))
        rotations = rot.rebase(clip.rotations, rot.inverse(self.turn))
        return Clip(skeleton, rotations, self.to_file(places), clip.fps)
