"""Scale, shift, trim, resample and warp. The contacts go with the frames."""

from dataclasses import replace

import numpy as np

from ..errors import FootslipError
from ..motion.clip import sample_times
from ..motion.resampling import monotone, resampled
from ..motion.rotations import Array
from ..notes import Note
from ..slip.contacts.gait import Gait
from . import notation
from .footfalls import footfalls, mapped, pace, paired
from .result import EditInput, EditResult, check_length, plant_feet, with_contacts
from .root_path import base_of, placed
from .settings import RetimeSettings, WarpSettings


def played_at(gait: Gait, rows: Array, fps: float) -> Gait:
    return with_contacts(resampled(gait.clip, rows, fps), gait, rows)


def repeated(gait: Gait, laps: int) -> Gait:
    """A loop, played that many times and ending in its first pose."""
    assert gait.loop
    period, half = gait.loop.period, (laps + 1) // 2
    check_length(laps * period, gait.clip)
    whole = replace(gait, loop=replace(gait.loop, margin=2 * half * period)).unrolled()
    rows = 2 * half * period + np.arange(laps * period + 1)
    # A root that stands still goes on doing so, and the joint that travels goes round the laps.
    base, lap = base_of(gait), gait.clip[np.arange(len(rows)) % period]
    clip = placed(lap, base, whole.pose.position(base)[rows], whole.pose.rotation(base)[rows])
    still = (
        np.ptp(gait.clip.translations[:, gait.clip.skeleton.lineage(base)[-1]], axis=0).max() < 1e-9
    )
    return with_contacts(clip if still else whole.clip[rows], whole, rows)


def retime(sources: EditInput, settings: RetimeSettings) -> EditResult:
    gait, fps = sources.gait, settings.fps or sources.gait.clip.fps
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
        return plant_feet(played_at(repeated(gait, 2), shares * loop.period, fps), settings)
    if settings.shift < 0 and lasts + settings.shift <= 0:
        raise FootslipError(f"shift is {settings.shift:g} s, which leaves none of {lasts:.2f} s")
    check_length((lasts + settings.shift) * fps, gait.clip)
    times = np.maximum(sample_times(lasts + settings.shift, fps) - settings.shift, 0)
    return plant_feet(
        played_at(gait, (settings.start + times * settings.speed) * own, fps), settings
    )


def warp(sources: EditInput, settings: WarpSettings) -> EditResult:
    gait, fps = sources.gait, sources.gait.clip.fps
    ways = (
        bool(notation.time_pairs(settings.keys))
        + bool(settings.step_time)
        + (len(sources.gaits) > 1)
    )
    if ways != 1:
        raise FootslipError("give one of keys, step-time, or a second clip to keep in step with")
    if notation.time_pairs(settings.keys):
        pairs, choice = _through_keys(sources, settings.keys), None
        check_length(pairs[-1, 0] * fps, gait.clip)
        if gait.loop:  # which must keep its last frame
            pairs[-1, 0] = np.ceil(pairs[-1, 0] * fps - 1e-6) / fps
        times = monotone(pairs, sample_times(pairs[-1, 0], fps))
    else:
        pairs = _in_step(sources, settings.step_time)
        rate, choice = pace(pairs), Note("aligned", footfalls=len(pairs))
        lasts = pairs[-1, 0] + (gait.clip.times[-1] - pairs[-1, 1]) / rate
        check_length(lasts * fps, gait.clip)
        times = mapped(pairs, sample_times(lasts, fps), rate)
    return replace(plant_feet(played_at(gait, times * fps, fps), settings), choice=choice)


def _through_keys(sources: EditInput, text: str) -> Array:
    """(keys, new time and old). The start stays, and what follows the last key keeps its length."""
    clip = sources.gait.clip
    pairs = sorted(
        (sources.time_of(old), new.seconds(sources.frames, clip.fps), f"{old} = {new}")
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


def _in_step(sources: EditInput, step_time: float) -> Array:
    """(footfalls, new time and old)"""
    ours = footfalls(sources.gait)
    if step_time:
        old = np.array([time for time, _ in ours])
        pairs = np.column_stack([step_time * np.arange(len(old)), old])
        pairs[:, 0] += old[:1].sum() / pace(pairs)
    else:
        theirs = footfalls(sources.gaits[1])
        # Steps are dropped from the start, until there is enough before the first to fill the time.
        tries = (paired(theirs, ours[k:]) for k in range(len(ours)))
        fits = (p for p in tries if len(p) and p[0, 1] >= p[0, 0] * pace(p) - 1e-9)
        pairs = next(fits, np.empty((0, 2)))
    if len(pairs) < 2:
        raise FootslipError("fewer than two footfalls were found to align")
    return pairs
