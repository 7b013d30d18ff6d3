"""Generated motions whose truth is known, and the faults that real sources add to them.

Lengths are in metres, for a figure of size 1. It faces −Y until it is `placed`.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose, at_rest
from footslip_addon.motion.generate.hop import HopSettings, generate_hop
from footslip_addon.motion.generate.walk import (
    ANKLE_HEIGHT,
    BALL,
    SHIN,
    THIGH,
    X,
    Y,
    Z,
    figure_skeleton,
    solve_leg,
)

from .samples import sample_walk

SIDES = ("Left", "Right")
JOINT = figure_skeleton().names.index
BALLS = [JOINT(f"{side}ToeBase") for side in SIDES]
UPPER_BODY = list(range(JOINT("Spine"), JOINT("LeftUpLeg")))


def _pitch(degrees):
    return rot.about_axis(X, np.radians(degrees))


def _eased(share):
    share = np.clip(share, 0, 1)
    return share**2 * (3 - 2 * share)


def _wave(clip, period, phase=0.0):
    return np.sin(2 * np.pi * clip.times / period + phase)


def _blurred(values, frames):
    lags = np.arange(-round(3 * frames), round(3 * frames) + 1)
    bell = np.exp(-((lags / frames) ** 2) / 2)
    padded = np.pad(values, lags[-1], "reflect", reflect_type="odd")
    return np.convolve(padded, bell / bell.sum(), "valid")


def _figure(seconds, fps):
    return at_rest(figure_skeleton(), round(seconds * fps), fps)


def _reach(clip, side, ankle, turn=rot.IDENTITY):
    """Solve a leg in place, for the ankle's position and the foot's rotation in the world."""
    reach = ankle - Pose(clip).position(JOINT(f"{side}UpLeg"))
    assert rot.norm(reach).max() < THIGH + SHIN
    thigh, knee = solve_leg(reach)
    turns = clip.rotations
    turns[:, JOINT(f"{side}UpLeg")] = rot.multiply(rot.inverse(turns[:, 0]), thigh)
    turns[:, JOINT(f"{side}Leg")] = knee
    turns[:, JOINT(f"{side}Foot")] = rot.multiply(rot.inverse(rot.multiply(thigh, knee)), turn)


def walking(fps=30, speed=1.1, seconds=4.3):
    return sample_walk(fps=fps, speed=speed, seconds=seconds)


def hopping(fps=30, height=0.12, period=0.7):
    return generate_hop(HopSettings(fps=fps, height=height, period=period, seconds=3.3))


def standing(fps=30, seconds=4.0):
    """Swaying gently over two still feet."""
    clip = _figure(seconds, fps)
    sway = [0.02 * _wave(clip, 3.1), 0.012 * _wave(clip, 2.3, 1), 0.004 * _wave(clip, 2.7) - 0.02]
    clip.translations[:, 0] += np.column_stack(sway) - 0.03 * Y
    clip.rotations[:, JOINT("Chest")] = rot.about_axis(Z, 0.1 * _wave(clip, 2.9))
    for side, x in zip(SIDES, (0.12, -0.12), strict=True):
        _reach(clip, side, x * X + ANKLE_HEIGHT * Z)
    return clip


def _over(walk, lifts, tip=rot.IDENTITY):
    """A walk with each ankle raised by its (frames,) lift, and the body upright over them."""
    clip, pose = walk.copy(), Pose(walk)
    ankles = [
        pose.position(JOINT(f"{side}Foot")) + lift[:, None] * Z
        for side, lift in zip(SIDES, lifts, strict=True)
    ]
    rise = _blurred(np.minimum(*lifts), 0.12 * clip.fps)
    clip.translations[:, 0, 2] += rise - (rise - np.minimum(*lifts)).max() - 0.005
    for side, ankle in zip(SIDES, ankles, strict=True):
        _reach(clip, side, ankle, rot.multiply(tip, pose.rotation(JOINT(f"{side}Foot"))))
    return clip


def on_steps(heights, fps=30):
    """A slow walk whose plants, in order, are at these heights. The last is kept to the end."""
    walk = walking(fps, speed=0.7, seconds=5.0)
    ahead = -Pose(walk).positions(BALLS)[..., 1]
    plants = sorted((ahead[a, foot], foot) for foot, a, _ in rests(walk))
    lifts = []
    for foot in range(2):
        own = [
            (at, heights[min(k, len(heights) - 1)]) for k, (at, f) in enumerate(plants) if f == foot
        ]
        lift = np.full(len(walk), float(own[0][1]))
        for (start, low), (stop, high) in pairwise(own):
            share = (ahead[:, foot] - start) / (stop - start)
            lift += (high - low) * _eased((share - 0.02) / 0.9)
        lifts.append(lift)
    return _over(walk, lifts)


def on_slope(degrees, fps=30):
    walk = walking(fps, speed=0.9)
    tip, pose = _pitch(-degrees), Pose(walk)
    tilted = turned(walk, tip)
    clip = walk.copy()
    clip.translations[:, 0] = walk.translations[:, 0] * (1, np.cos(np.radians(degrees)), 1)
    clip.translations[:, 0, 2] += -walk.translations[:, 0, 1] * np.sin(np.radians(degrees))
    clip.translations[:, 0, 2] -= 0.008 * abs(degrees)
    for side in SIDES:
        foot = JOINT(f"{side}Foot")
        _reach(clip, side, Pose(tilted).position(foot), rot.multiply(tip, pose.rotation(foot)))
    return clip


def dangling(fps=30, seat=0.75, swing=25, period=1.3, seconds=4.0):
    """On a high seat, with the shins swinging."""
    clip = _figure(seconds, fps)
    clip.translations[:, 0, 2] = seat + 0.002 * _wave(clip, 3.1)
    for side, phase in zip(SIDES, (0, 2.6), strict=True):
        clip.rotations[:, JOINT(f"{side}UpLeg")] = _pitch(-88)
        clip.rotations[:, JOINT(f"{side}Leg")] = _pitch(80 + swing * _wave(clip, period, phase))
    return clip


def then_dangling(walk, **options):
    """The walk, and then a hop onto a seat that takes half a second."""
    seated = dangling(walk.fps, seconds=3.0, **options)
    seated.translations[:, 0, :2] += walk.translations[-1, 0, :2] - (0, 0.2)
    share = _eased((seated.times + 1 / walk.fps) / 0.5)[:, None]
    turns = rot.towards(walk.rotations[-1], seated.rotations, share)
    places = walk.translations[-1] + share[..., None] * (
        seated.translations - walk.translations[-1]
    )
    return replace(
        walk,
        rotations=np.concatenate([walk.rotations, turns]),
        translations=np.concatenate([walk.translations, places]),
    )


def lying(fps=30, period=2.2):
    """On its back, drawing the left heel up and down along the floor."""
    clip = _figure(4.0, fps)
    clip.rotations[:, 0] = _pitch(-90)
    clip.translations[:, 0, 2] = 0.1 + 0.001 * _wave(clip, 3.3)
    bend = 25 * (1 + _wave(clip, period))
    clip.rotations[:, JOINT("LeftUpLeg")] = _pitch(-bend)
    clip.rotations[:, JOINT("LeftLeg")] = _pitch(2 * bend)
    return clip


def hanging(fps=30, swing=8, clear=0.15):
    """By both hands from a bar, swinging, with the feet `clear` of the floor."""
    clip = _figure(4.0, fps)
    clip.rotations[:, 0] = _pitch(swing * _wave(clip, 2.3))
    for side, phase in zip(SIDES, (0, 0.8), strict=True):
        clip.rotations[:, JOINT(f"{side}Arm")] = _pitch(180)
        clip.rotations[:, JOINT(f"{side}Leg")] = _pitch(12 + 8 * _wave(clip, 2.3, phase))
    hand = Pose(clip).position(JOINT("LeftHand"))
    return moved(clip, hand[0] - hand + clear * Z)


def moonwalking(fps=30, speed=0.4, step=0.6):
    """One foot stands on its ball while the other slides back flat, and then they change."""
    clip = _figure(4.3, fps)
    clip.translations[:, 0] += speed * clip.times[:, None] * Y - 0.05 * Z
    for side, x, lag in zip(SIDES, (0.09, -0.09), (0, 1), strict=True):
        whole, part = np.divmod(clip.times / step + lag, 2)
        back = speed * step * (2 * (whole + _eased(part)) - lag - 0.5) - 0.1
        down, up, again = (_eased((part - at) / 0.3) for at in (-0.15, 0.85, 1.85))
        turn = _pitch(45 * (1 - down + up - again))
        ball = x * X + back[:, None] * Y + (ANKLE_HEIGHT + BALL[2]) * Z
        _reach(clip, side, ball - rot.rotate(turn, BALL), turn)
        clip.rotations[:, JOINT(f"{side}ToeBase")] = rot.inverse(turn)
    return clip


def skidding(fps=30, metres=1.5):
    """Standing, then gliding on both feet for a second and a half, as on ice, and standing."""
    clip = standing(fps)
    return moved(clip, -metres * _eased((clip.times - 1.2) / 1.5)[:, None] * Y)


def moved(clip, by):
    out = clip.copy()
    out.translations[:, 0] += by
    return out


def turned(clip, turn):
    """About the origin."""
    out = clip.copy()
    out.translations[:, 0] = rot.rotate(turn, clip.translations[:, 0])
    out.rotations[:, 0] = rot.multiply(turn, clip.rotations[:, 0])
    return out


def tilted(clip, degrees, towards=0.0):
    """With `towards` at 0 a walk climbs, and at 90 it leans to one side."""
    axis = rot.rotate(rot.about_axis(Z, np.radians(towards)), X)
    return turned(clip, rot.about_axis(axis, -np.radians(degrees)))


def placed(clip, heading=0.0, size=1.0):
    """Facing another way, and with another size of body."""
    own = clip.skeleton
    skeleton = replace(own, offsets=size * own.offsets, tips=size * own.tips)
    out = replace(clip, skeleton=skeleton, translations=size * clip.translations)
    return turned(out, rot.about_axis(Z, np.radians(heading)))


def noisy(clip, degrees, seed=0):
    """White noise about each axis of each joint."""
    turns = np.random.default_rng(seed).normal(0, np.radians(degrees), clip.translations.shape)
    return replace(clip, rotations=rot.multiply(clip.rotations, rot.from_rotvec(turns)))


def jittering(clip, metres, seed=0):
    return moved(clip, np.random.default_rng(seed).normal(0, metres, (len(clip), 3)))


def drifting(clip, velocity):
    return moved(clip, clip.times[:, None] * velocity)


def wandering(clip, metres, seed=0):
    """A root that strays over about a second, by this deviation, and by 0.4 of it in height."""
    rng = np.random.default_rng(seed)
    periods, phases = rng.uniform(2, 5, (3, 4)), rng.uniform(0, 2 * np.pi, (3, 4))
    waves = np.sin(2 * np.pi * clip.times[:, None, None] / periods + phases).sum(axis=2)
    return moved(clip, waves * metres / np.sqrt(2) * (1, 1, 0.4))


def pinned(clip):
    return moved(clip, clip.translations[0, 0] - clip.translations[:, 0])


def flipped(clip, start, stop, joint="Hips", degrees=180):
    out, own = clip.copy(), (slice(start, stop), JOINT(joint))
    out.rotations[own] = rot.multiply(rot.about_axis(Z, np.radians(degrees)), clip.rotations[own])
    return out


def rests(true):
    """(foot, start, stop) wherever a ball of the undamaged clip is still, less 33 ms each end."""
    still = rot.norm(np.diff(Pose(true).positions(BALLS), axis=0)) < 1e-7
    trim, found = round(0.033 * true.fps), []
    for foot in range(2):
        edges = np.flatnonzero(np.diff(still[:, foot], prepend=False, append=False))
        found += [(foot, a + trim, b + 1 - trim) for a, b in edges.reshape(-1, 2).tolist()]
    return [(foot, start, stop) for foot, start, stop in found if stop - start > 2]


def _resting_paths(true, clip):
    balls = 1e3 * Pose(clip).positions(BALLS)
    return [balls[start:stop, foot] for foot, start, stop in rests(true)]


def slips_mm(true, clip):
    return np.array([rot.norm((p - p[0])[:, :2]).max() for p in _resting_paths(true, clip)])


def hover_mm(true, clip):
    """How much higher than in `true` the ball is in each rest."""
    pairs = zip(_resting_paths(true, true), _resting_paths(true, clip), strict=True)
    return np.array([np.median((got - right)[:, 2]) for right, got in pairs])


def change_mm(a, b):
    """The farthest that any joint is from itself."""
    return 1e3 * rot.norm(Pose(a).positions() - Pose(b).positions()).max()


def knee_snap(clip):
    """The knees' peak acceleration, in radians a second squared."""
    pose, step = Pose(clip), max(round(0.05 * clip.fps), 1)
    legs = [pose.positions(JOINT(s + part) for part in ("UpLeg", "Leg", "Foot")) for s in SIDES]
    thighs, shins = np.moveaxis(rot.unit(np.diff(legs, axis=2)), 2, 0)
    knees = np.arctan2(rot.norm(rot.cross(thighs, shins)), rot.dot(thighs, shins)).T
    bends = knees[2 * step :] - 2 * knees[step:-step] + knees[: -2 * step]
    return np.abs(bends).max() * (clip.fps / step) ** 2
