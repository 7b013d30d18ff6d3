"""The motions and characters on which retargeting is scored, read without Footslip.

Their joints are listed here by name. Arrays are indexed by side, left first, and have Z up.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from . import reference
from .samples import beside
from .scoring import length
from .skinning import Gltf

PARTS = HIP, KNEE, ANKLE, BALL, SHOULDER, ELBOW, WRIST = range(7)


def _sides(names, sides=("Left", "Right")):
    return [[name.replace("@", side) for name in names.split(", ")] for side in sides]


_CMU = _sides("@UpLeg, @Leg, @Foot, @ToeBase, @Arm, @ForeArm, @Hand")
_MIXAMO = [[f"mixamorig:{name}" for name in side] for side in _CMU]
_MOMASK = _sides("@UpLeg, @Leg, @Foot, @Toe, @Arm, @ForeArm, @Hand")
_DAZ = _sides("@Thigh, @Shin, @Foot, @Foot end, @Shldr, @ForeArm, @Hand", "lr")
_MAX = _sides("@Hip, @Knee, @Ankle, @Toe, @Shoulder, @Elbow, @Wrist")
_UNREAL = _sides("thigh_@, calf_@, foot_@, ball_@, upperarm_@, lowerarm_@, hand_@", "lr")
_KNIGHT = _sides("upperleg.@, lowerleg.@, foot.@, toes.@, upperarm.@, lowerarm.@, wrist.@", "lr")
_VRM = _sides("@ leg, @ knee, @ ankle, @ toe, @ arm, @ elbow, @ wrist")
_CESIUM = [
    [f"Node_{k}" for k in side] for side in ((7, 8, 9, 10, 16, 17, 18), (3, 4, 5, 6, 13, 14, 15))
]
_SMPL = [[1, 4, 7, 10, 16, 18, 20], [2, 5, 8, 11, 17, 19, 21]]
_SOMA = [[22, 23, 24, 25, 11, 12, 13], [26, 27, 28, 29, 17, 18, 19]]
RIGIFY = _sides(
    "DEF-thigh.@, DEF-shin.@, DEF-foot.@, DEF-toe.@, DEF-upper_arm.@, DEF-forearm.@, DEF-hand.@",
    "LR",
)


@dataclass(frozen=True)
class Listed:
    file: str  # from the folder that holds the captures' folder
    joints: list  # by side and part
    skip: int = 0  # frames of rest pose, and of the blend out of it
    clip: str = ""
    fps: float = 0  # of an array

    @property
    def path(self):
        return beside(self.file)


SOURCES = {
    "cmu-walk": Listed("mocap/cmu/07_01.bvh", _CMU, skip=1),
    "cmu-turn": Listed("mocap/cmu_from_amc/16_17.bvh", _CMU, skip=1),
    "accad-walk": Listed("mocap/accad/Male1_B3_Walk.bvh", _CMU),
    "mixamo-walk": Listed("mocap/parser_tests/bvhpython_freebvh.bvh", _MIXAMO),
    "cmu-run": Listed("mocap/cmu/02_03.bvh", _CMU, skip=1),
    "cmu-run-turn": Listed("mocap/cmu_from_amc/16_41.bvh", _CMU, skip=1),
    "cmu-jump": Listed("mocap/cmu/02_04.bvh", _CMU, skip=1),
    "max-hop": Listed("mocap/cmu_max/131_03.bvh", _MAX, skip=1),
    "cmu-dance": Listed("mocap/cmu/143_35.bvh", _CMU, skip=1),
    "daz-pirouette": Listed("mocap/parser_tests/threejs_pirouette.bvh", _DAZ, skip=10),
    "unreal-dance": Listed("characters/floor_work.glb", _UNREAL, clip="Dance Charleston"),
    "momask-generated": Listed("mocap/generated/momask_len80.bvh", _MOMASK),
    "kimodo-array": Listed("formats/kimodo_soma.npz", _SOMA, fps=30),
    "mdm-array": Listed("formats/mdm_results.npy", _SMPL, fps=20),
}
TARGETS = {
    "man": Listed("characters/man.glb", _UNREAL),
    "floor_work": Listed("characters/floor_work.glb", _UNREAL),
    "knight": Listed("characters/knight.glb", _KNIGHT),
    "cesium_man": Listed("characters/cesium_man.gltf", _CESIUM),
    "avatar": Listed("characters/avatar.vrm", _VRM),
    "quaternius": Listed("mocap/skinned/AnimationLibrary_Godot_Standard.gltf", RIGIFY),
}


def leg_length(joints):
    """Thigh + shin, of (frames, sides, parts, 3)."""
    return np.median(length(np.diff(joints[:, :, HIP : ANKLE + 1], axis=2)).sum(axis=2))


@dataclass(frozen=True)
class Motion:
    joints: np.ndarray  # (frames, sides, parts, 3)
    fps: float
    toe_tips: np.ndarray | None  # (frames, sides, 3), where the file has them


def points_in(listed, path=None, clip=None):
    """Every joint's path by its name or number, and the frame rate. `path` is a file like it.

    "NAME end" is where that joint's bone ends.
    """
    path = path or listed.path
    if path.suffix == ".bvh":
        read = reference.read(path)
        points = {name: read.at(name) for name in read.names}
        points |= {f"{name} end": end for name, end in read.ends.items()}
        return {name: reference.z_up(p, "Y") for name, p in points.items()}, 1 / read.frame_time
    if path.suffix in (".npy", ".npz"):
        held = np.load(path, allow_pickle=True)
        mdm = path.suffix == ".npy"
        joints = held.item()["motion"][0].transpose(2, 0, 1) if mdm else held["posed_joints"]
        return dict(enumerate(reference.z_up(joints.astype(float), "Y").swapaxes(0, 1))), listed.fps
    file = Gltf(path)
    clip = file.clips.index(listed.clip) if clip is None else clip
    times = file.times(clip)
    places = file.matrices(clip, times)[..., :3, 3].swapaxes(0, 1)
    points = dict(zip(file.names, places, strict=True))
    points |= {f"{file.names[above]} end": places[node] for node, above in file.parents.items()}
    return points, 1 / np.diff(times).mean()


def motion_of(listed):
    points, fps = points_in(listed)
    joints = np.moveaxis([[points[name] for name in side] for side in listed.joints], 2, 0)
    ends = [points.get(f"{side[BALL]} end") for side in listed.joints]
    bends = ends[0] is not None and length(ends[0] - joints[:, 0, BALL]).min() > 0
    return Motion(joints[listed.skip :], fps, np.stack(ends, 1)[listed.skip :] if bends else None)


@dataclass(frozen=True)
class Figure:
    """A character in motion, over a floor at zero."""

    joints: np.ndarray  # (frames, sides, parts, 3)
    feet: list  # of (frames, vertices, 3): the skin of each foot

    def last(self, frames):
        assert len(self.joints) >= frames, f"{len(self.joints)} frames, of {frames}"
        return Figure(self.joints[-frames:], [foot[-frames:] for foot in self.feet])


@dataclass(frozen=True)
class Character:
    rest: Figure  # of one frame
    weights: list  # of (vertices, 3): how much of each foot's skin its shin, foot and toes move


class GltfCharacter:
    """A foot's skin is all that it mostly moves, and all of the leg that is under the ankle."""

    def __init__(self, listed, path=None):
        self.file = file = Gltf(path or listed.path)
        self._nodes = np.array([[file.names.index(n) for n in side] for side in listed.joints])
        self._vertices, weights, rest = [], [], file.matrices()
        for nodes in self._nodes:
            leg, foot, toes = (file.weights(file.below(nodes[k])) for k in (HIP, ANKLE, BALL))
            low = file.skin(rest)[0, :, 2] < rest[0, nodes[ANKLE], 2, 3]
            self._vertices.append(own := np.flatnonzero((foot >= 0.5) | (low & (leg >= 0.5))))
            weights.append(np.stack([1 - foot, foot - toes, toes], axis=1)[own])
        self.character = Character(self._figure(rest), weights)

    def playing(self, clip):
        """On the keys of the clip with this number."""
        return self._figure(self.file.matrices(clip, self.file.times(clip)))

    def _figure(self, matrices):
        feet = [self.file.skin(matrices, own) for own in self._vertices]
        return Figure(matrices[:, self._nodes][..., :3, 3], feet)


@cache
def source(name):
    return motion_of(SOURCES[name])


@cache
def target(name):
    return GltfCharacter(TARGETS[name]).character
