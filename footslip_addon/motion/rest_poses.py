"""One motion on another rest pose, or on another skeleton with the same joints."""

from dataclasses import replace

import numpy as np

from ..errors import FootslipError
from ..words import short_list
from . import rotations as rot
from .clip import Clip, Skeleton, at_rest
from .rotations import Array

BUILD = np.radians(20)  # a short bone that lies differently by less shows a build, not a pose
LONG_BONE = 0.25  # of the longest two


def bare_name(name: str) -> str:
    return name.rpartition(":")[2].casefold()


def reordered(clip: Clip, like: Skeleton) -> Clip:
    """With its joints in the order of `like`, or a message that names those that differ."""
    own = clip.skeleton
    theirs, ours = list(like.names), list(own.names)
    if set(theirs) != set(ours):
        theirs, ours = list(map(bare_name, theirs)), list(map(bare_name, ours))
    if (theirs, like.parents) == (ours, own.parents):
        return clip
    index = {name: joint for joint, name in enumerate(ours)}
    order = [index.get(name, -1) for name in theirs]
    parents = [order[parent] if parent >= 0 else -1 for parent in like.parents]
    faults = {
        "it lacks": [name for name, j in zip(like.names, order, strict=True) if j < 0],
        "only it has": [name for j, name in enumerate(own.names) if j not in order],
        "it has another parent for": [
            own.names[j]
            for j, p in zip(order, parents, strict=True)
            if j >= 0 and own.parents[j] != p
        ],
    }
    if causes := [f"{fault} {short_list(names, 8)}" for fault, names in faults.items() if names]:
        raise FootslipError(f"the skeleton does not match the first: {'; '.join(causes)}")
    skeleton = replace(like, offsets=own.offsets[order], tips=own.tips[order])
    return Clip(skeleton, clip.rotations[:, order], clip.translations[:, order], clip.fps)


def mismatch(skeleton: Skeleton, like: Skeleton) -> str:
    """Why its clips cannot be `reordered`, or nothing if they can."""
    try:
        reordered(at_rest(skeleton, 1, 1.0), like)
    except FootslipError as error:
        return error.cause
    return ""


def _bones(skeleton: Skeleton, joint: int, other: Skeleton) -> tuple[Array, Array]:
    """In each skeleton, what shows how a joint lies. Bones of no length are seen through."""
    found, pending = [(skeleton.tips[joint], other.tips[joint])], list(skeleton.children[joint])
    for child in pending:
        found.append((skeleton.offsets[child], other.offsets[child]))
        if rot.norm(skeleton.offsets[child]) < 1e-6:
            pending += skeleton.children[child]
    # A joint that only an end follows has that alone: many files give every joint an end.
    pairs = np.array(found[1:] if pending else found)
    pairs = pairs[(rot.norm(pairs) > 1e-6).all(axis=1)]
    return pairs[:, 0], pairs[:, 1]


def turns_between(skeleton: Skeleton, other: Skeleton) -> Array:
    """(joints, 4): the world rotations that put `skeleton` in the other's rest pose.

    A bone does not show its own twist, so it takes its parent's.
    """
    ours, theirs = (rot.norm(s.offsets) * (np.array(s.parents) >= 0) for s in (skeleton, other))
    size = np.sort(ours)[-2:].sum()
    one_build = np.allclose(ours / ours.sum(), theirs / theirs.sum(), rtol=0.01, atol=1e-5)
    turns = np.tile(rot.IDENTITY, (len(skeleton) + 1, 1))
    for joint, parent in enumerate(skeleton.parents):
        own, wanted = _bones(skeleton, joint, other)
        turn = _best_turn(rot.rotate(turns[parent], own), wanted)
        limb = len(own) == 1 and rot.norm(own[0]) > LONG_BONE * size
        if not (one_build or limb or rot.angle_between(turn, rot.IDENTITY) > BUILD):
            turn = rot.IDENTITY
        turns[joint] = rot.multiply(turn, turns[parent])
    return turns[:-1]


def _best_turn(own: Array, wanted: Array) -> Array:
    if not len(own):
        return rot.IDENTITY
    own, wanted = rot.unit(own), rot.unit(wanted)
    if rot.norm(rot.cross(own, own[0])).max() < 0.1:
        return rot.arc(own[0], wanted[0])
    left, _, right = np.linalg.svd(wanted.T @ own)
    return rot.from_matrix(left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right)


def reposed(clip: Clip, turns: Array) -> Clip:
    """The same motion, on the rest pose that (joints, 4) world rotations give its skeleton."""
    own = clip.skeleton
    above = np.vstack([turns, rot.IDENTITY])[list(own.parents)]
    skeleton = replace(
        own, offsets=rot.rotate(above, own.offsets), tips=rot.rotate(turns, own.tips)
    )
    rotations = rot.multiply(above, rot.multiply(clip.rotations, rot.inverse(turns)))
    return Clip(skeleton, rotations, rot.rotate(above, clip.translations), clip.fps)


def conformed(clip: Clip, like: Skeleton, scale: float, carriers: list[int]) -> Clip:
    """A `reordered` clip on the bones of `like`. The `carriers` travel, by `scale` times as far."""
    out = reposed(clip, rot.inverse(turns_between(like, clip.skeleton)))
    places = like.offsets + scale * (out.translations - out.skeleton.offsets)
    moving = [joint for joint in carriers if joint not in like.fixed]
    places[:, moving] = scale * out.translations[:, moving]
    return Clip(like, out.rotations, places, clip.fps)


def same_rest_pose(clip: Clip, body: Skeleton, like: Skeleton) -> Clip | None:
    """The clip in the joint order of `like`, if that differs in nothing else from its `body`."""
    if len(body) != len(like):
        return None
    try:
        clip = reordered(replace(clip, skeleton=body), like)
    except FootslipError:
        return None
    bones = np.array(like.parents) >= 0
    return clip if np.allclose(clip.skeleton.offsets[bones], like.offsets[bones], 0, 2e-5) else None
