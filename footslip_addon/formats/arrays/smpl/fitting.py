"""What SMPL parameters leave unsaid, found from the motion: the body's legs."""

from dataclasses import replace

import numpy as np

from ....motion import rotations as rot
from ....motion import signals
from ....motion.clip import Clip, Pose, Skeleton
from ....motion.rotations import Array
from ....slip.contacts.floor import find_floor
from ....slip.contacts.foot import BALL
from ....slip.contacts.gait import Gait, detect_gait
from ....slip.contacts.legs import find_legs
from ..layouts import LAYOUTS

LAYOUT = LAYOUTS["smpl"]
MOST_POSES = 200
RIGID = 0.002  # metres that a bone between a file's own joints may vary
FIT_RATE = 30  # poses a second
# Standard deviations in metres: of a planted ball's place, of its height if the floor is at zero,
# and of a bone's offset.
PLANTED, FLOOR, BONE = 0.005, 0.015, 0.005
STILLEST = 0.0002  # that PLANTED falls to, as the plants prove stiller
SIZE = 0.06  # the standard deviation of a body's size, as a share
BALL_HEIGHT = 0.02  # metres over the floor
# Errors in metres from which a plant, and the floor, count for less.
SLIDING, OFF_FLOOR = 0.012, 0.06


def clip_of(skeleton: Skeleton, rotations: Array, pelvis: Array, fps: float) -> Clip:
    """From (frames, joints, 4) rotations and the (frames, 3) path of the pelvis."""
    translations = np.tile(skeleton.offsets, (len(pelvis), 1, 1))
    translations[:, 0] = pelvis
    return Clip(skeleton, rotations, translations, fps)


def whole_frames(clip: Clip) -> Array:
    """The numbers of the frames that have no NaN."""
    return np.flatnonzero(np.isfinite(clip.rotations.sum((1, 2)) + clip.translations[:, 0].sum(1)))


def offsets_from_joints(clip: Clip, joints: Array) -> Array | None:
    """The (joints, 3) offsets with which the clip passes through (frames, joints, 3), if any do.

    The first is from the clip's root to the pelvis.
    """
    frames = np.intersect1d(whole_frames(clip), np.flatnonzero(np.isfinite(joints.sum((1, 2)))))
    if not len(frames):
        return None
    frames = frames[:: -(-len(frames) // MOST_POSES)]
    pose, joints, parents = Pose(clip[frames]), joints[frames], clip.skeleton.parents
    bones = np.empty_like(joints)
    bones[:, 0] = joints[:, 0] - pose.position(0)
    for joint, parent in list(enumerate(parents))[1 : joints.shape[1]]:
        bones[:, joint] = rot.unrotate(pose.rotation(parent), joints[:, joint] - joints[:, parent])
    offsets = bones.mean(axis=0)
    # A still pose fits any joints, so they must also be like the body's.
    like = (rot.norm(offsets - clip.skeleton.offsets[: len(offsets)])[1:] < 0.15).all()
    return offsets if like and (rot.norm(bones - offsets) < RIGID).all() else None


def carried(points: Array, old: Clip, new: Clip) -> Array:
    """Where (frames, points, 3) of the `old` motion are in the `new`.

    Each goes with the joint that it moves least against.
    """
    frames = whole_frames(old)
    frames = frames[:: -(-len(frames) // MOST_POSES)]
    few, pose = Pose(old[frames]), Pose(new)
    best, places = np.full(points.shape[1], np.inf), np.full((len(new), *points.shape[1:]), np.nan)
    for joint in range(len(old.skeleton)):
        reach = points[frames] - few.position(joint)[:, None]
        local = rot.unrotate(few.rotation(joint)[:, None], reach)
        usual = np.nan_to_num(local).sum(axis=0) / np.isfinite(local).sum(axis=0).clip(1)
        cost = rot.norm(np.nan_to_num(local - usual)).mean(axis=0) + 0.01 * rot.norm(usual)
        better, best = cost < best, np.minimum(cost, best)
        turned = rot.rotate(pose.rotation(joint)[:, None], usual[better])
        places[:, better] = pose.position(joint)[:, None] + turned
    return places


def estimate_legs(clip: Clip, most: float) -> tuple[Array, float]:
    """The (joints, 3) offsets with which the feet slip least, and how far that body then hovers.

    The clip is in metres with Z up, and X is to the left at rest. The legs' length changes by at
    most the share `most`. A cleanup on other legs than the body's would shorten or lengthen every
    step and raise or lower the hips, and so add slip to a sound capture.
    """
    stride = max(int(clip.fps / FIT_RATE), 1)
    clip = replace(clip[whole_frames(clip)[::stride]], fps=clip.fps / stride)
    gait = detect_gait(clip, find_legs(clip.sparse(2), LAYOUT.legs))
    basis = _basis(gait)
    change = np.tensordot(_least_slip(gait, basis), basis, 1)
    bones = [joint for leg in gait.legs for joint in (leg.knee, leg.ankle)]
    old = clip.skeleton.offsets
    grown = abs(rot.norm((old + change)[bones]).sum() / rot.norm(old[bones]).sum() - 1)
    change *= most / max(grown, most)
    skeleton = replace(clip.skeleton, offsets=old + change)
    fitted = clip_of(skeleton, clip.rotations, clip.translations[:, 0], clip.fps)
    floor = find_floor(detect_gait(fitted, find_legs(fitted.sparse(2), LAYOUT.legs)))
    return skeleton.offsets, floor.offset


def _basis(gait: Gait) -> Array:
    """(ways, joints, 3): how bodies differ, by one standard deviation. Both legs change alike."""
    offsets, (left, right) = gait.clip.skeleton.offsets, (leg.joints for leg in gait.legs[:2])
    basis = np.zeros((1 + 3 * len(left), *offsets.shape))
    basis[0, 1:] = SIZE * offsets[1:]
    for way, (bone, axis) in enumerate(np.ndindex(len(left), 3), 1):
        basis[way, left[bone], axis] = BONE
        basis[way, right[bone], axis] = BONE if axis else -BONE
    return basis


def _least_slip(gait: Gait, basis: Array) -> Array:
    """(ways,): a robust fit that keeps the planted balls still, and on zero if they are near it.

    Their places are linear in the offsets. Without the floor, drift would pass for other legs.
    Plants that are exact, as after a cleanup, give back the legs that they were made with.
    """
    pose, parents, plants, middles = gait.pose, gait.clip.skeleton.parents, [], []
    for foot, leg in enumerate(gait.legs):
        moves = sum(
            rot.rotate(pose.rotation(parents[joint])[:, None], basis[:, joint])
            for joint in leg.joints
        )
        rows = np.concatenate([moves, pose.position(leg.joints[-1])[:, None]], axis=1)
        for start, stop in signals.runs(gait.contacts.down[:, foot, BALL] & ~gait.treading):
            about = rows[start:stop] - rows[start:stop].mean(axis=0)
            middles.append(np.median(rows[start:stop, :, 2], axis=0))
            plants.append(np.einsum("fik,fjk->ij", about, about) / (stop - start))
    fit = np.zeros(len(basis))
    if not plants or gait.on_the_spot:
        return fit
    products = np.array(plants)
    level = sorted(middles, key=lambda row: row[-1])[len(middles) // 4]  # a low plant
    level[-1] -= BALL_HEIGHT
    for _ in range(16):
        ends = np.append(fit, 1)
        errors = products @ ends @ ends
        variance = np.clip(3 * np.median(errors), STILLEST**2, PLANTED**2)
        normal = np.tensordot(1 / (1 + errors / SLIDING**2) ** 2, products, 1) / variance
        normal += np.outer(level, level) / FLOOR**2 / (1 + (level @ ends / OFF_FLOOR) ** 2) ** 2
        fit = np.linalg.solve(normal[:-1, :-1] + np.eye(len(fit)), -normal[:-1, -1])
    return fit
