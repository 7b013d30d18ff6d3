"""Generated clips in which the hands bear weight or rest, and independent labels for them."""

from dataclasses import replace
from functools import cache

import numpy as np

from footslip_addon.motion import rotations as rot
from footslip_addon.motion import signals, two_bone
from footslip_addon.motion.clip import Pose, at_rest
from footslip_addon.motion.generate.walk import WalkSettings, generate_walk

FPS, SPEED = 30, 0.3
X = np.array([1.0, 0.0, 0.0])


def _still(frames):
    clip = at_rest(generate_walk(WalkSettings(seconds=0.2)).skeleton, frames, FPS)
    return clip, clip.skeleton.names.index


def _arm(at, side):
    return tuple(at(side + part) for part in ("Arm", "ForeArm", "Hand"))


@cache
def crawl(frames=76):
    """On the hands, with the knees dragged. A cycle takes a second, so 31 frames are a loop."""
    clip, at = _still(frames)
    clip.translations[:, 0] = np.outer(clip.times, (0, -SPEED, 0)) + 0.49 * rot.UP
    clip.rotations[:, 0] = rot.about_axis(X, np.pi / 2)
    for side, phase in (("Left", 0.25), ("Right", 0.75)):
        for part, angle in (("UpLeg", -90), ("Leg", 90), ("Foot", 60), ("Hand", -180)):
            clip.rotations[:, at(side + part)] = rot.about_axis(X, np.radians(angle))
        cycles, share = np.divmod(clip.times + phase, 1)
        swing = np.clip((share - 0.65) / 0.35, 0, 1)
        wrist = Pose(clip).position(at(side + "Arm"))[0] * (1, 1, 0) + np.zeros((frames, 3))
        wrist[:, 1] -= SPEED * (cycles + 1 - signals.ease_out(swing) - phase + 0.33)
        wrist[:, 2] = 0.04 + 0.12 * np.sin(np.pi * swing)
        two_bone.reach(clip, _arm(at, side), wrist, -X)
    return clip


def push_ups(frames=45):
    """On the toes and the hands, none of which moves."""
    clip, at = _still(frames)
    turn = rot.about_axis(X, np.radians(79 + 3 * np.sin(4 * clip.times)))
    clip.rotations[:, 0] = turn
    for side in ("Left", "Right"):
        clip.rotations[:, at(side + "Foot")] = rot.between(turn, rot.about_axis(X, np.radians(60)))
        clip.rotations[:, at(side + "Hand")] = rot.about_axis(X, np.radians(-169))
    clip.translations[:, 0] += 0.02 * rot.UP - Pose(clip).position(at("LeftToeBase")) * (0, 1, 1)
    for side in ("Left", "Right"):
        wrist = Pose(clip).position(at(side + "Arm"))[0] * (1.3, 1, 0) + 0.04 * rot.UP
        two_bone.reach(clip, _arm(at, side), np.tile(wrist, (frames, 1)), -X)
    return clip


def leaning(rail=(0.35, -0.25, 1.15)):
    """The left hand rests on a rail, and the feet slide as the hips sway."""
    clip, at = _still(60)
    clip.translations[:, 0] = np.outer(np.sin(clip.times * 3), (0.08, 0, 0)) + 0.99 * rot.UP
    two_bone.reach(clip, _arm(at, "Left"), np.tile(rail, (60, 1)), -X)
    return clip


def faster(clip, factor, joint=0):
    """With this joint's travel scaled. Its parents must not turn."""
    pose, moves = Pose(clip), clip.translations.copy()
    path = pose.position(joint) * (1, 1, 0)
    above = pose.rotation(clip.skeleton.parents[joint])
    moves[:, joint] += rot.unrotate(above, (factor - 1) * (path - path[0]))
    return replace(clip, translations=moves)


def wrists(clip, names=("LeftHand", "RightHand")):
    return Pose(clip).positions(map(clip.skeleton.names.index, names))


def labels(paths, fps, height=0.05, speed=1e-6, seconds=0.08):
    """(hand, frames) of each run in which one of the (frames, hands, 3) is low and nearly still."""
    pace = np.linalg.norm(np.gradient(paths, axis=0), axis=2) * fps
    down = (pace < speed) & (paths[..., 2] < height)
    runs = [(k, slice(*run)) for k, own in enumerate(down.T) for run in signals.runs(own)]
    return [(k, span) for k, span in runs if span.stop - span.start >= seconds * fps]


def worst_mm(paths, runs):
    moves = [paths[span, k, :2] - paths[span.start, k, :2] for k, span in runs]
    return 1e3 * max(np.linalg.norm(each, axis=1).max() for each in moves)
