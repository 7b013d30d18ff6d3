"""Motion with few keys, and the stances that it was made with. No detector is asked."""

import numpy as np

from footslip_addon.motion import rotations as rot
from footslip_addon.motion import two_bone
from footslip_addon.motion.clip import Pose, at_rest
from footslip_addon.motion.generate.walk import figure_skeleton

from .samples import walk


def curve(keys, values, count, linear=False):
    """(count, ...): through the keys in straight lines, or with Blender's Auto Clamped handles."""
    frames = np.arange(count)
    k = np.clip(np.searchsorted(keys, frames, "right") - 1, 0, len(keys) - 2)
    shape = (-1, *[1] * (values.ndim - 1))
    gaps = np.diff(keys).reshape(shape)
    t, chords = (frames - keys[k]).reshape(shape) / gaps[k], np.diff(values, axis=0) / gaps
    line = values[k] + t * gaps[k] * chords[k]
    if linear:
        return line
    before, after, slopes = chords[:-1], chords[1:], np.zeros(values.shape)
    limit = 3 * np.minimum(np.abs(before), np.abs(after)) * (before * after > 0)
    slopes[1:-1] = np.clip((before + after) / 2, -limit, limit)
    bend = (1 - t) * (slopes[k] - chords[k]) - t * (slopes[k + 1] - chords[k])
    return line + gaps[k] * t * (1 - t) * bend


def decimated(clip, every, linear=False, speed=1.0):
    """With FK keys on every so many frames, and its root at this share of its speed."""
    out = clip[: (len(clip) - 1) // every * every + 1].copy()
    keys = np.arange(0, len(out), every)
    turns = curve(keys, rot.continuous(out.rotations)[keys], len(out), linear)
    out.rotations[:] = turns / np.linalg.norm(turns, axis=-1, keepdims=True)
    out.translations[:] = curve(keys, out.translations[keys], len(out), linear)
    out.translations[:, 0, :2] *= speed
    return out


def ik_cycle(fps=24, stance=0.6, lap=1.0, pace=0.9, speed=1.0, dip=0.0, linear=False, laps=4):
    """Feet keyed under a steady root at contact, passing and lift-off; and their stances.

    `stance` is a share of the `lap`, which is in seconds. `speed` is the root's share of `pace`.
    `dip` is the metres by which a foot sinks in the middle of its stance, or if negative hovers.
    """
    period, down = round(lap * fps), round(stance * lap * fps)
    clip, runs = at_rest(figure_skeleton(), laps * period + 1, fps), []
    clip.translations[:, 0] += np.outer(clip.times, [0, -pace * speed, 0]) - 0.1 * rot.UP
    half = pace * down / fps / 2
    for foot, leg in enumerate(walk().legs):
        starts = np.arange(-1, laps + 2) * period + foot * (period // 2) - 3
        keys = np.add.outer(starts, [0, down / 2, down, (down + period) / 2]).ravel()
        back, up = np.tile([[-half, 0, half, 0], [0, -dip, 0, 0.12]], len(starts))
        ankle = Pose(clip).position(leg.hip)
        ends = np.tile([True, False], len(keys) // 2)  # it eases from one end to the other
        ankle[:, 1] += curve(keys[ends], back[ends], len(clip), linear)
        ankle[:, 2] = 0.08 + curve(keys, up, len(clip), linear)
        two_bone.reach(clip, leg.chain, ankle, np.array([1.0, 0, 0]))
        runs += [(foot, s, s + down + 1) for s in starts if 0 < s < len(clip) - down - 1]
    return clip, runs
