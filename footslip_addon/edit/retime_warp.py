"""Scale, shift, trim, resample and warp. The contacts go with the frames."""

from dataclasses import replace

import numpy as np

from ..errors import FootslipError
from ..motion.clip import Pose, sample_times
from ..motion.resampling import monotone
from ..motion.rotations import Array
from ..notes import Note
from ..slip.contacts.gait import Gait
from . import notation
from .footfalls import footfalls, map_times, pair_footfalls, time_ratio
from .prefilter import played, played_in_footprints
from .result import EditInput, EditResult, check_length, plant_feet, with_contacts
from .root_path import place_joint, travel_joint_of
from .settings import EditSettings, RetimeSettings, WarpSettings


def _played_at(
    gait: Gait, rows: Array, fps: float, inputs: EditInput, settings: EditSettings
) -> EditResult:
    play = played if settings.clean else played_in_footprints
    clip = play(gait, rows, fps, inputs.strides(rows))
    return plant_feet(with_contacts(clip, gait, rows), settings)


def lap_seconds(gait: Gait) -> float:
    """The time that a lap of a loop takes, or the whole of any other clip."""
    return float(gait.loop.period / gait.clip.fps if gait.loop else gait.clip.times[-1])


def repeated(gait: Gait, laps: int) -> Gait:
    """A loop, played that many times and ending in its first pose."""
    assert gait.loop
    period, half = gait.loop.period, (laps + 1) // 2
    check_length(laps * period, gait.clip)
    whole = replace(gait, loop=replace(gait.loop, margin=2 * half * period)).unrolled()
    kept = slice(2 * half * period, (2 * half + laps) * period + 1)
    base, clip, rows = travel_joint_of(gait), whole.clip[kept], np.arange(kept.start, kept.stop)
    # A root that stands still goes on doing so, and the joint that travels goes round the laps.
    if np.ptp(gait.clip.translations[:, clip.skeleton.lineage(base)[-1]], axis=0).max() < 1e-9:
        lap, pose = gait.clip[np.arange(len(clip)) % period], Pose(clip)
        clip = place_joint(lap, base, pose.position(base), pose.rotation(base))
    return with_contacts(clip, whole, rows)


def retime(inputs: EditInput, settings: RetimeSettings) -> EditResult:
    gait, fps = inputs.gait, settings.fps or inputs.gait.clip.fps
    own, last = gait.clip.fps, gait.clip.times[-1]
    if settings.start and settings.start >= last:
        raise FootslipError(f"start is {settings.start:g} s, and the motion ends at {last:.2f} s")
    lasts = (min(settings.end or last, last) - settings.start) / settings.speed
    if (loop := gait.loop) and not settings.start and not 0 < settings.end < last:
        # A whole number of frames, so that it still loops.
        period = max(round(loop.period / own / settings.speed * fps), 2)
        check_length(period, gait.clip)
        shares = np.arange(period + loop.frames - loop.period) / period
        shares += (-settings.shift * fps / period) % 1
        return _played_at(repeated(gait, 2), shares * loop.period, fps, inputs, settings)
    if settings.shift < 0 and lasts + settings.shift <= 0:
        raise FootslipError(f"shift is {settings.shift:g} s, which leaves none of {lasts:.2f} s")
    check_length((lasts + settings.shift) * fps, gait.clip)
    times = np.maximum(sample_times(lasts + settings.shift, fps) - settings.shift, 0)
    return _played_at(gait, (settings.start + times * settings.speed) * own, fps, inputs, settings)


def warp(inputs: EditInput, settings: WarpSettings) -> EditResult:
    gait, fps = inputs.gait, inputs.gait.clip.fps
    keys = notation.time_pairs(settings.keys)
    if [bool(keys), bool(settings.step_time), len(inputs.gaits) > 1].count(True) != 1:
        raise FootslipError("give one of keys, step-time, or a second clip to keep in step with")
    if keys:
        pairs, choice = _through_keys(inputs, settings.keys), None
        check_length(pairs[-1, 0] * fps, gait.clip)
        if gait.loop:  # which must keep its last frame
            pairs[-1, 0] = np.ceil(pairs[-1, 0] * fps - 1e-6) / fps
        times = monotone(pairs, sample_times(pairs[-1, 0], fps))
    else:
        pairs = _in_step(inputs, settings.step_time)
        rate, choice = time_ratio(pairs), Note("aligned", footfalls=len(pairs))
        lasts = pairs[-1, 0] + (gait.clip.times[-1] - pairs[-1, 1]) / rate
        check_length(lasts * fps, gait.clip)
        times = map_times(pairs, sample_times(lasts, fps), rate)
    return replace(_played_at(gait, times * fps, fps, inputs, settings), choice=choice)


def _through_keys(inputs: EditInput, text: str) -> Array:
    """(keys, new time and old). The start stays, and what follows the last key keeps its length."""
    clip = inputs.gait.clip
    pairs = sorted(
        (inputs.time_of(old), new.seconds(inputs.frames, clip.fps), f"{old} = {new}")
        for old, new in notation.time_pairs(text)
    )
    if abs(pairs[0][0]) + abs(pairs[0][1]) > 1e-9:
        pairs.insert(0, (0.0, 0.0, "the start"))
    keys = np.array([(new, old) for old, new, _ in pairs])
    for k in np.flatnonzero((np.diff(keys, axis=0) <= 1e-9).any(axis=1)):
        raise FootslipError(
            f"time must run forwards, and from {pairs[k][2]} to {pairs[k + 1][2]} it does not"
        )
    left = clip.times[-1] - keys[-1, 1]
    return np.vstack([keys, keys[-1] + left]) if left > 1e-9 else keys


def _in_step(inputs: EditInput, step_time: float) -> Array:
    """(footfalls, new time and old)"""
    ours = footfalls(inputs.gait)
    if step_time:
        old = np.array([time for time, _ in ours])
        pairs = np.column_stack([step_time * np.arange(len(old)), old])
        pairs[:, 0] += old[:1].sum() / time_ratio(pairs)
    else:
        theirs = footfalls(inputs.gaits[1])
        # Steps are dropped from the start, until there is enough before the first to fill the time.
        tries = (pair_footfalls(theirs, ours[k:]) for k in range(len(ours)))
        fits = (p for p in tries if len(p) and p[0, 1] >= p[0, 0] * time_ratio(p) - 1e-9)
        pairs = next(fits, np.empty((0, 2)))
    if len(pairs) < 2:
        raise FootslipError("fewer than two footfalls were found to align")
    return pairs
