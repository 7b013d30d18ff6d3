"""Folders of motion, as the methods of a comparison."""

from functools import cache

import numpy as np

from footslip_addon.formats.bvh.convert import new_bvh
from footslip_addon.formats.bvh.file import write_bvh
from footslip_addon.motion.clip import Pose
from footslip_addon.motion.generate.walk import WalkSettings, generate_walk


@cache
def joints_of_a_walk(speed=1.2, size=1.0, travel=1.0):
    """The members of an .npz. The body is `size` times as large, and its root may go too far."""
    clip = generate_walk(WalkSettings(speed=speed, seconds=1.5, fps=30))
    clip.translations[:, 0, :2] *= travel
    return {
        "joints": size * Pose(clip).positions(),
        "joint_names": np.array(clip.skeleton.names),
        "parents": np.array(clip.skeleton.parents),
        "fps": 30.0,
        "up": "Z",
        "metres_per_unit": 1.0,
    }


def method_folders(home):
    """One prompt: a sound walk as BVH, and a shorter one as an array, of a giant who glides."""
    for name in ("real", "ours"):
        (home / name).mkdir()
    write_bvh(new_bvh(generate_walk(WalkSettings(seconds=2, fps=30))), home / "real/walk.bvh")
    (home / "real/walk.txt").write_text("Walks on\n")
    np.savez(home / "ours/WALK.npz", **joints_of_a_walk(size=1.2, travel=1.2))
