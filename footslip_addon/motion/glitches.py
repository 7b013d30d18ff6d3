"""Find the few frames on which a joint jumps away and comes back, and fill frames that are bad."""

import numpy as np

from . import rotations as rot
from . import signals
from .clip import Clip
from .resampling import hermite
from .rotations import Array

LONGEST = 0.25  # seconds
LEAST_TURN, LEAST_MOVE = 0.3, 0.07  # radians and leg lengths, in one frame
SUDDEN = 3.0  # times the steps just outside the glitch


def find_glitches(clip: Clip, joints: list[int], leg_length: float) -> Array:
    """(frames, joints of the clip), true where one of `joints` has a glitch."""
    bad, longest = np.zeros(clip.rotations.shape[:2], bool), max(round(LONGEST * clip.fps), 1)
    for joint in joints:
        # Between two quaternions of one sign, the distance is about half the angle.
        turns = rot.continuous(clip.rotations[:, joint]) * 2 / LEAST_TURN
        places = clip.translations[:, joint] / (LEAST_MOVE * leg_length)
        bad[:, joint] = _excursions(turns, longest, either_sign=True) | _excursions(places, longest)
    return bad


def _excursions(values: Array, longest: int, either_sign: bool = False) -> Array:
    """(frames,), of (frames, n) values in units of the least jump."""
    steps, bad = np.pad(rot.norm(np.diff(values, axis=0)), 1), np.zeros(len(values), bool)
    jumps = np.flatnonzero(steps > 1)  # each is onto the frame of that number
    for k, start in enumerate(jumps):
        for stop in jumps[k + 1 : k + 1 + longest]:
            usual, jump = max(steps[start - 1], steps[stop + 1]), min(steps[start], steps[stop])
            ends = values[stop] - values[start - 1], values[stop] + values[start - 1]
            gap = min(map(rot.norm, ends if either_sign else ends[:1]))
            back = gap < jump / 2 + (stop - start) * usual
            # A quick move out and back takes several frames each way, and a glitch takes one.
            inside = max(steps[start + 1], steps[stop - 1]) if stop - start > 2 else 0.0
            sudden = jump > max(SUDDEN * usual, 2 * inside)
            if stop - start <= longest and sudden and back and not bad[start - 1]:
                bad[start:stop] = True
                break
    return bad


def filled(clip: Clip, bad: Array) -> Clip:
    """With its (frames, joints) `bad` poses drawn from the good ones beside them.

    A gap at an end holds the nearest good pose, and a joint that has none is left at rest.
    """
    out = clip.copy()
    for joint in np.flatnonzero(bad.any(axis=0)):
        gaps, turns, places = bad[:, joint], out.rotations[:, joint], out.translations[:, joint]
        if gaps.all():
            turns[:], places[:] = rot.IDENTITY, clip.skeleton.offsets[joint]
            continue
        turns[gaps] = rot.unit(_across(rot.continuous(turns[~gaps]), gaps))
        places[gaps] = _across(places[~gaps], gaps)
    return out


def _across(good: Array, gaps: Array) -> Array:
    """The values in (frames,) `gaps`, on cubics through the (other frames, n) `good` values."""
    known, wanted = np.flatnonzero(~gaps), np.flatnonzero(gaps)
    if len(known) < 2:
        return good[np.zeros(len(wanted), int)]
    slopes = np.diff(good, axis=0) / np.diff(known)[:, None]
    before = np.clip(np.searchsorted(known, wanted) - 1, 0, len(known) - 2)
    width = known[before + 1] - known[before]
    # A speed is carried only a few frames into a gap, or noise would swing a long one wide.
    reach = np.minimum(width, 6)[:, None]
    leans = (
        reach * signals.at_rows(slopes, np.clip(before + way, 0, len(slopes) - 1))
        for way in (-1, 1)
    )
    share = np.clip((wanted - known[before]) / width, 0, 1)
    return hermite((good[before], good[before + 1]), (next(leans), next(leans)), share)
