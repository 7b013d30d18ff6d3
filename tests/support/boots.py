"""The generated figure with other proportions and box-shaped boots, skinned without the product."""

import re
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Clip, Pose, Skeleton, at_rest
from footslip_addon.motion.generate.walk import figure_skeleton
from footslip_addon.motion.skin import Skin
from footslip_addon.slip.contacts.gait import detect_gait
from footslip_addon.slip.contacts.legs import LegSettings, find_legs
from footslip_addon.slip.contacts.soles import with_soles


@dataclass(frozen=True)
class Booted:
    skeleton: Skeleton
    skin: Skin

    def gait(self, clip=None):
        clip = at_rest(self.skeleton, 1, 30) if clip is None else clip
        legs = with_soles(find_legs(clip, LegSettings()), self.skeleton, self.skin)
        return detect_gait(clip, legs)

    def vertices(self, clip):
        """(frames, left and right, vertices, 3)"""
        pose, rest, skin = Pose(clip), self.skeleton.rest_positions(), self.skin
        placed = np.zeros((len(clip), *skin.points.shape))
        for joint in np.unique(skin.joints):
            weights = (skin.weights * (skin.joints == joint)).sum(axis=1)
            moved = (skin.points - rest[joint]) @ rot.to_matrix(pose.rotation(joint)).swapaxes(1, 2)
            placed += weights[:, None] * (moved + pose.position(joint)[:, None])
        return placed.reshape(len(clip), 2, -1, 3)

    def lowest(self, clip):
        """(frames, left and right)"""
        return self.vertices(clip)[..., 2].min(axis=2)


def without(clip, pattern):
    """Less the joints whose names match, which must end their chains."""
    own = clip.skeleton
    kept = [j for j, name in enumerate(own.names) if not re.search(pattern, name)]
    parents = tuple(kept.index(own.parents[j]) if j else -1 for j in kept)
    skeleton = Skeleton(
        tuple(own.names[j] for j in kept), parents, own.offsets[kept], own.tips[kept]
    )
    return Clip(skeleton, clip.rotations[:, kept], clip.translations[:, kept], clip.fps)


def booted(thigh=1.0, shin=1.0, hips=1.0, heel=0.09, toe=0.26, width=0.12, toes=True):
    """The first three are factors. The others are metres, with heel and toe from the ankle."""
    own = figure_skeleton()
    offsets, number = own.offsets.copy(), own.names.index
    for side in ("Left", "Right"):
        offsets[number(f"{side}UpLeg"), 0] *= hips
        offsets[number(f"{side}Leg")] *= thigh
        offsets[number(f"{side}Foot")] *= shin
    ankle = number("LeftFoot")
    offsets[0, 2] += (own.rest_positions() - replace(own, offsets=offsets).rest_positions())[
        ankle, 2
    ]
    skeleton = replace(own, offsets=offsets)
    if not toes:
        skeleton = without(at_rest(skeleton, 1, 30), "Toe").skeleton
    points, joints, weights = [], [], []
    for side in ("Left", "Right"):
        ankle = skeleton.names.index(f"{side}Foot")
        x0, y0, _ = skeleton.rest_positions()[ankle]
        for x, y, z in product((-width / 2, width / 2), np.linspace(heel, -toe, 15), (0, 0.06)):
            share = np.clip((-y - 0.115) / 0.04, 0, 1) * toes
            points.append((x0 + x, y0 + y, z))
            joints.append((ankle, ankle + toes))
            weights.append((1 - share, share))
    return Booted(skeleton, Skin(*map(np.array, (points, joints, weights))))
