"""Take the keys of a face, hair or a tail along when an edit changes the timing.

Such controls do more than a clip can show, so they are copied and not solved for: each new frame
gets their values from the moment at which the bones that they move looked most as they should.
"""

import numpy as np

from ....motion import rotations as rot
from ....motion.clip import BATCH, Clip
from ....motion.rotations import Array
from ... import compat
from ..channels import BONE_CHANNEL, bone_name, read_keyed
from ..controls import influencing_bones
from ..keyed import Rig
from .body import Body


def retimed_details(rig: Rig, body: Body, clip: Clip) -> dict[str, Array]:
    """By path, (frames, components) values for `clip`, an edit of the rig's own."""
    obj, names = rig.object, rig.skeleton.names

    def movers(joints: list[int]) -> set[str]:
        return {bone.name for bone in influencing_bones(obj, [names[joint] for joint in joints])}

    bones = movers(list(range(len(names)))) - movers(list(body.main))
    varying = {curve.data_path for curve in compat.fcurves(obj) if len(curve.keyframe_points) > 1}
    paths = [
        path for path in sorted(varying) if BONE_CHANNEL.match(path) and bone_name(path) in bones
    ]
    moved = {bone_name(path) for path in paths}
    joints = [j for j in range(len(names)) if moved and j not in body.main and moved & movers([j])]
    if not joints:
        return {}
    old, new = (_features(each, joints, body.size) for each in (rig.clip, clip))
    frames = np.interp(_nearest_rows(old, new), np.arange(len(old)), rig.frames)
    return {
        path: read_keyed(obj.pose.bones[bone_name(path)], path.rpartition(".")[2], frames)
        for path in paths
    }


def _features(clip: Clip, joints: list[int], size: float) -> Array:
    """(frames, features). A turn counts as the move that it makes a tenth of a leg away."""
    parts = rot.to_rotvec(clip.rotations[:, joints]) * size / 10, clip.translations[:, joints]
    return np.concatenate(parts, axis=2).reshape(len(clip), -1)


def _nearest_rows(old: Array, new: Array) -> Array:
    """For each row of `new`, the nearest place on the path through `old`'s, as a fractional row."""
    steps = np.diff(old, axis=0, append=old[-1:])
    lengths, found = np.maximum(rot.dot(steps, steps), 1e-18), []
    for rows in np.array_split(new, 1 + len(new) * len(old) // (100 * BATCH)):
        along = rows @ steps.T - rot.dot(old, steps)
        shares = np.clip(along / lengths, 0, 1)
        gaps = rot.dot(old, old) - 2 * rows @ old.T + shares * (shares * lengths - 2 * along)
        best = gaps.argmin(axis=1)
        found.append(best + shares[np.arange(len(rows)), best])
    return np.concatenate(found)
