"""A sweep's bakes, judged without the measures that made and checked them."""

import json

import numpy as np
from scipy.spatial import ConvexHull

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose
from footslip_addon.slip.contacts.ground import find_ground
from footslip_addon.stimuli.character.body import SHAPES, anatomy_of
from footslip_addon.stimuli.cloth.fabric import SweepSettings
from footslip_addon.stimuli.cloth.garments import with_arms_clear

from .samples import opened


def sweep_in(folder):
    """What sweep.json says, and each level's vertices."""
    sweep = json.loads((folder / "sweep.json").read_text())
    files = (folder / "footslip-bakes" / level["bake"] for level in sweep["levels"])
    return sweep, [np.load(file)["points"] for file in files]


def shadow(bake):
    """The square metres that it covers from above, on average, as a drapemeter would see it."""
    return np.mean([ConvexHull(points[:, :2]).volume for points in bake])


def most_inside(bake, file, seconds):
    """The worst frame's share of vertices over 5 mm inside the body, by its parts' equations."""
    gait = opened(file).gait
    fitted = gait, find_ground(gait, floor=0.0)
    clip = with_arms_clear(gait.clip, fitted, SweepSettings())[0]
    rows = np.linspace(0, seconds * clip.fps, len(bake))
    pose, inside = Pose(clip), np.zeros(bake.shape[:2], bool)
    for part in anatomy_of(*fitted).parts:
        turn, place = rot.continuous(pose.rotation(part.joint)), pose.point(part.joint, part.centre)
        turn, place = (
            np.column_stack([np.interp(rows, np.arange(len(v)), c) for c in v.T])
            for v in (turn, place)
        )
        shrunk = part.spans * (1 - 0.005 / rot.norm(part.spans))[:, None]
        own = rot.unrotate(rot.unit(turn)[:, None], bake - place[:, None]) @ np.linalg.inv(shrunk)
        inside |= np.linalg.norm(own, ord=SHAPES["subdivided"][1], axis=-1) < 1
    return inside.mean(axis=1).max()
