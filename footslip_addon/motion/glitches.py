"""Find the few frames on which a joint jumps away and comes back, and fill frames that are bad."""

import numpy as np

from . import layout, signals
from . import rotations as rot
from .clip import Clip, Pose
from .resampling import hermite
from .rotations import Array

LONGEST = 0.25  # seconds
LEAST_TURN, LEAST_MOVE = 0.3, 0.07  # radians and leg lengths, in one frame
SUDDEN = 3.0  # times the steps just outside the glitch
ROUGHER = 1.1  # times the peak acceleration
SPEED_WINDOW = 0.025  # seconds beside a gap, over which the speed at its edge is measured
SPEED_CARRIED = 0.4  # seconds; any further, and noise would swing a long gap wide


def find_glitches(clip: Clip, joints: list[int], leg_length: float) -> Array:
    """(frames, joints of the clip), true where one of `joints` has a glitch."""
    bad, longest = np.zeros(clip.rotations.shape[:2], bool), max(round(LONGEST * clip.fps), 1)
    for joint in joints:
        # Between two quaternions of one sign, the distance is about half the angle.
        turns = rot.continuous(layout.packed(clip.rotations[:, joint])) * (2 / LEAST_TURN)
        places = layout.packed(clip.translations[:, joint]) / (LEAST_MOVE * leg_length)
        bad[:, joint] = _excursions(turns, longest, either_sign=True) | _excursions(places, longest)
    return bad


def worth_filling(clip: Clip, bad: Array, ends: list[int]) -> Array:
    """`bad`, without the runs of frames whose filling would jerk the joints at the `ends` more.

    A hip that snaps in a quick move, with a knee that makes up for it, was keyed so.
    """
    if not bad.any():
        return bad
    paths = (Pose(each).positions(ends) for each in (clip, filled(clip, bad)))
    before, after = (rot.norm(np.diff(path, 2, axis=0)).max(axis=1) for path in paths)
    kept = bad.copy()
    for start, stop in signals.runs(bad.any(axis=1)):
        around = slice(max(start - 2, 0), stop)
        if after[around].max(initial=0) > ROUGHER * before[around].max(initial=0):
            kept[start:stop] = False
    return kept


def _excursions(values: Array, longest: int, either_sign: bool = False) -> Array:
    """(frames,), of (frames, n) values in units of the least jump."""
    steps, bad = np.zeros(len(values) + 1), np.zeros(len(values), bool)
    steps[1:-1] = rot.norm(values[1:] - values[:-1])
    jumps = np.flatnonzero(steps > 1)  # each is onto the frame of that number
    for k, start in enumerate(jumps):
        for stop in jumps[k + 1 : k + 1 + longest]:
            usual, jump = max(steps[start - 1], steps[stop + 1]), min(steps[start], steps[stop])
            # A quick move out and back takes several frames each way, and a glitch takes one.
            inside = max(steps[start + 1], steps[stop - 1]) if stop - start > 2 else 0.0
            sudden = jump > max(SUDDEN * usual, 2 * inside)
            if stop - start > longest or not sudden or bad[start - 1]:
                continue
            ends = values[stop] - values[start - 1], values[stop] + values[start - 1]
            gap = min(map(rot.norm, ends if either_sign else ends[:1]))
            if gap < jump / 2 + (stop - start) * usual:
                bad[start:stop] = True
                break
    return bad


def filled(clip: Clip, bad: Array, bad_places: Array | None = None) -> Clip:
    """With its (frames, joints) `bad` poses drawn from the good ones beside them.

    Given (frames, joints, 3) `bad_places`, those translations are filled, and `bad` is of rotations
    alone. A gap at an end holds the nearest good value, and what has none is left at rest.
    """
    out = clip.copy()
    if bad_places is None:
        bad_places = np.broadcast_to(bad[..., None], clip.translations.shape)
    for joint in np.flatnonzero(bad.any(axis=0)):
        gaps, turns = bad[:, joint], out.rotations[:, joint]
        if gaps.all():
            turns[:] = rot.IDENTITY
        else:
            turns[gaps] = rot.unit(_across(rot.continuous(turns[~gaps]), gaps, clip.fps))
    for joint, axis in np.argwhere(bad_places.any(axis=0)):
        gaps, places = bad_places[:, joint, axis], out.translations[:, joint, axis : axis + 1]
        if gaps.all():
            places[:] = clip.skeleton.offsets[joint, axis]
        else:
            places[gaps] = _across(places[~gaps], gaps, clip.fps)
    return out


def _across(good: Array, gaps: Array, fps: float) -> Array:
    """The values in (frames,) `gaps`, on cubics through the (other frames, n) `good` values."""
    known, wanted = np.flatnonzero(~gaps), np.flatnonzero(gaps)
    if len(known) < 2:
        return good[np.zeros(len(wanted), int)]
    before = np.clip(np.searchsorted(known, wanted) - 1, 0, len(known) - 2)
    after, window = before + 1, max(round(SPEED_WINDOW * fps), 1)
    width, rise = (known[after] - known[before])[:, None], good[after] - good[before]
    carried = np.minimum(SPEED_CARRIED * fps / width, 1)

    def slope(edge: Array, way: int) -> Array:
        """Per whole gap. With nothing beyond the edge, it is that of the straight line."""
        beyond = np.clip(edge + way * window, 0, len(known) - 1)
        frames = (known[beyond] - known[edge])[:, None]
        own = (good[beyond] - good[edge]) / np.where(frames, frames, 1) * width
        return rise + np.where(frames, carried * (own - rise), 0)

    share = np.clip((wanted - known[before]) / width[:, 0], 0, 1)
    return hermite((good[before], good[after]), (slope(before, -1), slope(after, 1)), share)
