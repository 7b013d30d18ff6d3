"""Score a character's skin against the motion that it was given, without Footslip's detector.

Both are scaled to thigh + shin = 0.85 m. Contacts are labelled on the source alone.
"""

import io
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import numpy as np

from footslip_addon.cli.main import main

from .bipeds import (
    ANKLE,
    BALL,
    ELBOW,
    HIP,
    KNEE,
    SHOULDER,
    WRIST,
    Figure,
    GltfCharacter,
    leg_length,
    points_in,
)
from .scoring import length

LEG = 0.85  # metres
TOUCHING = 0.005  # metres
BONES = {
    "thigh": (HIP, KNEE),
    "shin": (KNEE, ANKLE),
    "upper arm": (SHOULDER, ELBOW),
    "forearm": (ELBOW, WRIST),
}


def footslip(*arguments):
    """Run the command, which must succeed."""
    with redirect_stdout(io.StringIO()) as said, redirect_stderr(said):
        code = main([str(argument) for argument in arguments])
    assert not code, said.getvalue()


def retarget(source, character, out, *options):
    clip = ("--clip", source.clip) if source.clip else ()
    footslip("retarget", source.path, *clip, "--to", character, "-o", out, "--force", *options)


def retargeted(source, target, out, *options):
    """What the glTF file that the command writes plays. The new clip is its last."""
    retarget(source, target.path, out, *options)
    return GltfCharacter(target, out).playing(-1)


def moved_on_own_skeleton_mm(source, folder):
    """The farthest that any joint is from where it was, with no cleanup."""
    out = folder / ("own.bvh" if source.path.suffix == ".bvh" else "own.glb")
    retarget(source, source.path, out, "--no-clean")
    before, after = points_in(source)[0], points_in(source, out, -1)[0]
    joints = np.moveaxis([[before[name] for name in side] for side in source.joints], 2, 0)
    frames = len(joints) - source.skip
    farthest = max(length(after[n][-frames:] - before[n][-frames:]).max() for n in before)
    return float(1e3 * farthest * LEG / leg_length(joints))


def _runs(mask):
    edges = np.flatnonzero(np.diff(np.r_[0, mask.astype(int), 0]))
    return zip(edges[::2], edges[1::2], strict=True)


def contacts(motion):
    """(side, start, stop) of each run in which a ball is surely down: low, and nearly still."""
    joints, fps = motion.joints * LEG / leg_length(motion.joints), motion.fps
    half, trim = max(round(0.025 * fps), 1), max(round(0.033 * fps), 1)
    still = max(0.15, 0.1 * fps * np.median(length(np.diff(joints[:, 0, HIP], axis=0))))
    found = []
    for side, ball in enumerate(joints[:, :, BALL].swapaxes(0, 1)):
        speed = length(ball[2 * half :] - ball[: -2 * half]) * fps / (2 * half)
        low = ball[:, 2] < np.percentile(ball[:, 2], 10) + 0.04
        runs = _runs(low & (np.pad(speed, half, mode="edge") < still))
        found += [(side, a + trim, b - trim) for a, b in runs if b - a - 2 * trim >= 0.04 * fps]
    return found


@dataclass(frozen=True)
class Samples:
    """The values of one measure, each with its side and its frame in the motion."""

    values: np.ndarray
    sides: np.ndarray
    frames: np.ndarray

    @classmethod
    def of(cls, rows):
        values, sides, frames = np.reshape(rows, (-1, 3)).T
        return cls(values, sides.astype(int), frames.astype(int))

    @classmethod
    def by_frame(cls, values):
        frames, sides = np.indices(values.shape)
        return cls(values.ravel(), sides.ravel(), frames.ravel())

    @property
    def mean(self):
        return float(self.values.mean())

    @property
    def worst(self):
        return float(self.values.max())


def _farthest(strays, side, start):
    return 1e3 * strays.max(), side, start + strays.argmax()


def skin_strays(foot):
    """How far the patch that touches has slid by each frame, and how far its worst vertex has.

    A vertex touches if it is within 5 mm of the floor, or of the lowest vertex of a foot that
    hovers. The patch moves by the mean move of the vertices that touch in two frames running, so
    it may roll, and turn about its middle. A vertex strays from where it began to touch.
    """
    heights = foot[..., 2]
    touches = heights < np.maximum(heights.min(axis=1, keepdims=True), 0) + TOUCHING
    patch, vertex, since = np.zeros((len(foot), 2)), np.zeros(len(foot)), 0
    for frame in range(1, len(foot)):
        stays, step = touches[frame - 1] & touches[frame], (foot[frame] - foot[frame - 1])[:, :2]
        patch[frame] = patch[frame - 1] + step[stays if stays.any() else touches[frame]].mean(
            axis=0
        )
        since = (since + step) * stays[:, None]
        vertex[frame] = length(since).max()
    return length(patch), vertex


def _bones(joints, ends):
    along = joints[:, :, ends[1]] - joints[:, :, ends[0]]
    return along / length(along)[..., None]


def _angle(a, b):
    return np.arctan2(length(np.cross(a, b)), (a * b).sum(axis=-1))


def knee_accelerations(joints, fps):
    """(frames, sides), over steps of 50 ms."""
    knees = _angle(_bones(joints, BONES["thigh"]), _bones(joints, BONES["shin"]))
    step = max(round(0.05 * fps), 1)
    second = knees[2 * step :] - 2 * knees[step:-step] + knees[: -2 * step]
    return np.pad(np.abs(second), ((step, step), (0, 0)))


def depths_mm(figure, scale):
    """(frames, sides): how far each foot's lowest vertex is under the floor. Above is negative."""
    return -1e3 * scale * np.stack([foot[..., 2].min(axis=1) for foot in figure.feet], axis=1)


def score(motion, character, figure):
    """Lengths are in millimetres and angles in degrees. Slip has a value for each contact."""
    figure, scale = figure.last(len(motion.joints)), LEG / leg_length(character.rest.joints)
    depths = depths_mm(figure, scale)
    rows = {name: [] for name in ("ball slip", "skin slip", "vertex slip", "above")}
    for side, start, stop in contacts(motion):
        ball = scale * figure.joints[start:stop, side, BALL, :2]
        patch, vertex = skin_strays(scale * figure.feet[side][start:stop])
        rows["ball slip"].append(_farthest(length(ball - ball[0]), side, start))
        rows["skin slip"].append(_farthest(patch, side, start))
        rows["vertex slip"].append(_farthest(vertex, side, start))
        rows["above"] += [(max(-depths[f, side], 0), side, f) for f in range(start, stop)]
    scores = {name: Samples.of(own) for name, own in rows.items()}
    scores["under"] = Samples.by_frame(np.maximum(depths, 0))
    for name, ends in BONES.items():
        apart = _angle(_bones(figure.joints, ends), _bones(motion.joints, ends))
        scores[name] = Samples.by_frame(np.degrees(apart))
    given, made = (knee_accelerations(each.joints, motion.fps) for each in (motion, figure))
    return scores | {"knee snap": Samples.by_frame(made / given.max())}


def _swing(a, b):
    """(frames, 3, 3): the shortest turns from the unit vectors a to b."""
    skew = np.cross(np.eye(3), np.cross(a, b)[:, None])
    return np.eye(3) + skew + skew @ skew / (1 + (a * b).sum(axis=-1))[:, None, None]


def _turned(turns, vectors):
    return (turns @ vectors[..., None])[..., 0]


def _unit(vectors):
    return vectors / length(vectors)[..., None]


def _trunk(joints):
    """(frames, 3, 3): the axes to the left, the back and the top."""
    left = _unit(joints[:, 0, HIP] - joints[:, 1, HIP])
    back = _unit(np.cross((joints[:, :, SHOULDER] - joints[:, :, HIP]).mean(axis=1), left))
    return np.stack([left, back, np.cross(left, back)], axis=-1)


def copied(motion, character):
    """Plain copying of rotations, at its best: as if the rest poses had been matched by hand.

    Each limb's bone points as the source's does. Feet and toes turn as the source's turn from
    standing flat. The hips follow the source's, scaled by the length of the legs.
    """
    given, rest = motion.joints, character.rest.joints[0]
    hips = given[:, :, HIP].mean(axis=1) - (0, 0, np.percentile(given[:, :, ANKLE, 2], 10))
    hips = hips * leg_length(rest[None]) / leg_length(given) + (0, 0, rest[:, ANKLE, 2].mean())
    trunk = _trunk(given) @ _trunk(rest[None])[0].T
    joints = hips[:, None, None] + _turned(trunk[:, None, None], rest - rest[:, HIP].mean(axis=0))
    feet = []
    for side, (own, placed) in enumerate(zip(rest, joints.swapaxes(0, 1), strict=True)):
        turns, standing = {}, np.zeros(len(given), bool)
        for foot, start, stop in contacts(motion):
            standing[start:stop] |= foot == side
        for top, end in BONES.values():
            above, bone = (
                turns.get(top - 1, trunk) if top != SHOULDER else trunk,
                own[end] - own[top],
            )
            aim = _bones(given, (top, end))[:, side]
            turns[top] = _swing(_turned(above, _unit(bone)), aim) @ above
            placed[:, end] = placed[:, top] + _turned(turns[top], bone)
        ahead = _unit((own[BALL] - own[ANKLE]) * (1, 1, 0))
        aim = _bones(given, (ANKLE, BALL))[:, side]
        turns[ANKLE] = turns[BALL] = _from_flat(turns[KNEE], ahead, aim, standing, 90)
        placed[:, BALL] = placed[:, ANKLE] + _turned(turns[ANKLE], own[BALL] - own[ANKLE])
        if motion.toe_tips is not None:
            aim = _unit(motion.toe_tips[:, side] - given[:, side, BALL])
            turns[BALL] = _from_flat(turns[ANKLE], ahead, aim, standing, 50)
        points, weights = character.rest.feet[side][0], character.weights[side]
        moved = [
            placed[:, None, part] + (points - own[part]) @ turns[part].swapaxes(1, 2)
            for part in (KNEE, ANKLE, BALL)
        ]
        feet.append(np.einsum("vk,kfvi->fvi", weights, moved))
    return Figure(joints, feet)


def _from_flat(above, ahead, aim, standing, percentile):
    """Turns that point a bone along `aim`. It is flat at this percentile of its standing slopes."""
    sine = np.percentile(aim[standing, 2], percentile) if standing.any() else np.median(aim[:, 2])
    flat = ahead * np.sqrt(1 - sine**2) + (0, 0, sine)
    return _swing(_turned(above, flat), aim) @ above
