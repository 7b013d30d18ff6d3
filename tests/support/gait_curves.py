"""A walk's mean curves over the gait cycle, from its BVH file, by the reference reader."""

import tempfile
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from footslip_addon.formats.bvh.convert import new_bvh
from footslip_addon.formats.bvh.file import write_bvh

from . import reference
from .samples import real, sample_walk

FITTED = ["cmu/02_01", "cmu/06_01", "cmu/07_01", "cmu/35_01", "cmu_from_amc/37_01"]
HELD_OUT = ["cmu/10_04", "cmu/16_15", "cmu_from_amc/38_01", "cmu_from_amc/39_01"]
CURVES = ("knee", "ankle", "height", "sway", "rotation", "list")
LEG = 850  # mm of thigh and shin, to which every walk is scaled
CYCLE = np.arange(50) / 50
FOOT_FLAT = slice(9, 14)
UP = np.array([0, 1, 0])


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _legs(reading):
    """Hips, knees and ankles, each (left and right, frames, 3) in mm, without any T-pose."""
    names = ("lfoot", "rfoot") if "lfoot" in reading.names else ("LeftFoot", "RightFoot")
    ankles = [reading.names.index(name) for name in names]
    knees = [reading.parents[joint] for joint in ankles]
    hips = [reading.parents[joint] for joint in knees]
    legs = reading.heads[2:].swapaxes(0, 1)[[hips, knees, ankles],]
    return legs * LEG / np.linalg.norm(np.diff(legs[:, 0, 0], axis=0), axis=1).sum()


def _heel_strikes(ahead, frame_time):
    """Where the ankle is farthest ahead of the hips."""
    near = round(0.3 / frame_time)
    inner = range(3, len(ahead) - 3)
    return [k for k in inner if 100 < ahead[k] == ahead[max(k - near, 0) : k + near].max()]


def _stride(hips, knee, ankle, side, frame_time):
    """The curves of one stride, as those of a left leg."""
    middle, time = hips.mean(axis=0), np.linspace(0, 1, len(knee))
    travel = middle[-1] - middle[0]
    ahead, across = _unit(travel * (1 - UP)), _unit(hips[side] - hips[1 - side])
    off_path = middle - np.outer(time, travel)
    bend = (_unit(knee - hips[side]) * _unit(ankle - knee)).sum(axis=1)
    pelvis = {
        "height": off_path @ UP,
        "sway": off_path @ np.cross(UP, ahead) * (1 - 2 * side),
        "rotation": np.degrees(np.arcsin(across @ ahead)),
        "list": np.degrees(np.arcsin(across @ UP)),
    }
    curves = {name: each - each[:-1].mean() for name, each in pelvis.items()}
    curves |= {"knee": np.degrees(np.arccos(np.minimum(bend, 1))), "ankle": ankle @ UP}
    curves = {name: np.interp(CYCLE, time, each) for name, each in curves.items()}
    curves["ankle"] -= curves["ankle"][FOOT_FLAT].mean()
    return curves | {"speed": travel @ ahead / 1e3 / ((len(knee) - 1) * frame_time)}


def gait_curves(path):
    """For a straight walk with Y up: `speed` in m/s, and curves in mm and degrees."""
    reading = reference.read(path)
    hips, knees, ankles = _legs(reading)
    middle, strides = hips.mean(axis=0), []
    ahead = _unit((middle[-1] - middle[0]) * (1 - UP))
    for side in (0, 1):
        strikes = _heel_strikes((ankles[side] - middle) @ ahead, reading.frame_time)
        for start, stop in pairwise(strikes):
            rows = slice(start, stop + 1)
            leg = knees[side, rows], ankles[side, rows]
            strides.append(_stride(hips[:, rows], *leg, side, reading.frame_time))
    return {name: np.mean([each[name] for each in strides], axis=0) for name in strides[0]}


@cache
def captured(name):
    return gait_curves(real(f"{name}.bvh"))


@cache
def generated(speed, style):
    with tempfile.TemporaryDirectory() as folder:
        clip = sample_walk(speed=speed, style=style, seconds=3, fps=120)
        write_bvh(new_bvh(clip), path := Path(folder, "walk.bvh"))
        return gait_curves(path)


def _captures_near(speed):
    return [each for each in map(captured, FITTED + HELD_OUT) if abs(each["speed"] - speed) < 0.25]


def outside_range(speed, style):
    """The farthest that each curve of a generated walk leaves the range of the captures."""
    walk, found = generated(speed, style), {}
    for name in CURVES:
        every = np.array([each[name] for each in _captures_near(speed)])
        found[name] = np.abs(walk[name] - walk[name].clip(every.min(0), every.max(0))).max()
    return found


def held_out_errors(style):
    """The mean RMS distance from a held-out capture to a style of walk, or else to other people."""
    errors = []
    for person in map(captured, HELD_OUT):
        others = [each for each in _captures_near(person["speed"]) if each is not person]
        walks = [generated(person["speed"], style)] if style else others
        gaps = np.array([[each[name] - person[name] for name in CURVES] for each in walks])
        errors.append(np.sqrt((gaps**2).mean(axis=2)).mean(axis=0))
    return dict(zip(CURVES, np.mean(errors, axis=0), strict=True))
