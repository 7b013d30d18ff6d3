"""A soccer player's body: fifteen boxes on fifteen joints, posed from its toes. It faces −Y."""

from dataclasses import dataclass

import numpy as np

from ...motion import rotations as rot
from ...motion.clip import Clip, Skeleton, at_rest
from ...motion.generate.walk import ANKLE_HEIGHT, SHIN, THIGH, X, Y, Z, solve_leg
from ...motion.rotations import Array

HEIGHT = THIGH + SHIN + ANKLE_HEIGHT  # of the hips
REACH = 0.997 * (THIGH + SHIN)
TOE = np.array([0.0, -0.19, -ANKLE_HEIGHT])  # the sole's front edge, from the ankle
SIDES = np.array([1.0, -1.0])  # of X: left, right
HIPS = 0.1 * SIDES[:, None] * X


def _joints() -> list[tuple[str, str, Array, Array, tuple[float, float, float]]]:
    """Each joint's name, parent and offset, and the middle and size of its box, in metres."""
    joints = [
        ("Torso", "", HEIGHT * Z, 0.26 * Z, (0.38, 0.21, 0.6)),
        ("Neck", "Torso", 0.56 * Z, 0.03 * Z, (0.1, 0.1, 0.08)),
        ("Head", "Neck", 0.07 * Z, 0.115 * Z - 0.01 * Y, (0.18, 0.21, 0.23)),
    ]
    for side, x, hip in zip(("Left", "Right"), SIDES, HIPS, strict=True):
        joints += [
            (f"{side}Arm", "Torso", 0.245 * x * X + 0.51 * Z, -0.13 * Z, (0.1, 0.11, 0.32)),
            (f"{side}ForeArm", f"{side}Arm", -0.29 * Z, -0.125 * Z, (0.08, 0.09, 0.25)),
            (f"{side}Hand", f"{side}ForeArm", -0.25 * Z, -0.07 * Z, (0.04, 0.09, 0.14)),
            (f"{side}UpLeg", "Torso", hip, -THIGH / 2 * Z, (0.16, 0.17, THIGH)),
            (f"{side}Leg", f"{side}UpLeg", -THIGH * Z, -SHIN / 2 * Z, (0.12, 0.13, SHIN)),
            (f"{side}Foot", f"{side}Leg", -SHIN * Z, -0.06 * Y - 0.04 * Z, (0.11, 0.26, 0.08)),
        ]
    return joints


_NAMES, _PARENTS, _OFFSETS, _MIDDLES, _SIZES = zip(*_joints(), strict=True)
MIDDLES, SIZES = np.array(_MIDDLES), np.array(_SIZES)
JOINT = {name: index for index, name in enumerate(_NAMES)}
FEET = JOINT["LeftFoot"], JOINT["RightFoot"]
_TIPS = 2 * MIDDLES * ~np.isin(_NAMES, _PARENTS)[:, None]  # only the last joints have tips
_TIPS[list(FEET)] = TOE
SKELETON = Skeleton(_NAMES, tuple(JOINT.get(p, -1) for p in _PARENTS), np.array(_OFFSETS), _TIPS)


@dataclass(eq=False)
class Posture:
    """A player's poses, in axes that travel and turn with it. In metres and radians."""

    toes: Array  # (frames, feet, 5): x, y, z, the foot's yaw, and its pitch with toes down
    planted: Array  # (frames, feet): how much the hips must keep that foot in reach
    height: Array  # (frames,), of the hips
    twist: Array  # (frames,): the torso's turn about Z
    lean: Array  # (frames,): the torso's pitch forwards
    arms: Array  # (frames, arms, 3): back, outwards, and the elbow's bend

    @staticmethod
    def standing(frames: int) -> "Posture":
        toes = np.tile(np.pad(HIPS + TOE * Y, ((0, 0), (0, 2))), (frames, 1, 1))
        arms, (twist, lean) = np.tile([0.0, 0.08, 0.15], (frames, 2, 1)), np.zeros((2, frames))
        return Posture(toes, np.zeros((frames, 2)), np.full(frames, HEIGHT), twist, lean, arms)

    def feet(self) -> tuple[Array, Array]:
        """(frames, feet, 3) from each hip to its ankle, and the feet's rotations."""
        turns = rot.from_euler(self.toes[..., 3:], (2, 0))
        hips = rot.rotate(rot.about_axis(Z, self.twist)[:, None], HIPS)
        ankles = self.toes[..., :3] - rot.rotate(turns, TOE)
        return ankles - hips - self.height[:, None, None] * Z, turns

    def overreach(self) -> Array:
        """(frames, feet): how far the hips would have to sink for the leg to reach."""
        reach = self.feet()[0]
        upright = np.sqrt(np.maximum(REACH**2 - rot.norm(rot.horizontal(reach)) ** 2, 0))
        return np.maximum(-reach[..., 2] - upright, 0)

    def clip(self, fps: float) -> Clip:
        clip = at_rest(SKELETON, len(self.height), fps)
        torso = rot.from_euler(np.column_stack([self.twist, self.lean]), (2, 0))
        clip.translations[:, 0, 2], clip.rotations[:, 0] = self.height, torso
        reaches, turns = self.feet()
        for k, (side, foot) in enumerate(zip(SIDES, FEET, strict=True)):
            yaw = rot.about_axis(Z, self.toes[:, k, 3])
            thigh, knee = solve_leg(rot.unrotate(yaw, reaches[:, k]))
            thigh = rot.multiply(yaw, thigh)
            back, out, elbow = self.arms[:, k].T
            ankle = rot.multiply(rot.inverse(rot.multiply(thigh, knee)), turns[:, k])
            shoulder = np.column_stack([back, -side * out])
            clip.rotations[:, foot - 5] = rot.from_euler(shoulder, (0, 1))
            clip.rotations[:, foot - 4] = rot.about_axis(X, -elbow)
            clip.rotations[:, foot - 2] = rot.multiply(rot.inverse(torso), thigh)
            clip.rotations[:, foot - 1], clip.rotations[:, foot] = knee, ankle
        return clip
