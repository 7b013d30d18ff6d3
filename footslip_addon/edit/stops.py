"""Fit a cycle's steps to a route, so that wherever the figure stops it stands on its feet.

A *row* is a frame of the cycle, counted on from lap to lap, and distances are metres.
"""

import numpy as np

from ..motion import signals
from ..motion.rotations import Array
from ..slip.contacts.gait import Gait

STOPPED = 0.05  # of the cycle's own speed
SAME_STOP = 0.1  # strides
MOST_LENGTHENING = 0.08  # of the steps between two stops; beyond it, one more step is taken


def find_stops(gone: Array, per_row: float, period: int, ends: bool) -> Array:
    """The distances at which (frames,) `gone` comes to rest. With `ends`, its last is one too."""
    pace, least = np.abs(np.gradient(gone)), SAME_STOP * per_row * period
    rests = (slice(*run) for run in signals.runs(pace < STOPPED * per_row))
    found = [gone[rest][pace[rest].argmin()] for rest in rests if np.ptp(gone[rest]) < least]
    stops = np.sort([*found, gone[-1]] if ends else found)
    return stops[np.diff(stops, append=np.inf) > least]


def standing_rows(cycle: Gait) -> tuple[Array, bool]:
    """The best row to stop on in each step of a lap, and whether all its feet are down there."""
    assert cycle.loop
    period, heights = cycle.loop.period, cycle.points[..., 2]
    down = (cycle.contacts.down.any(axis=2) | cycle.contacts.toes)[:period].sum(axis=1)
    over = (heights - heights.min(axis=0))[:period]
    # The higher foot's lowest point counts most, and then how flat the feet lie.
    lifted = over.min(axis=2).max(axis=1) + 0.1 * over.mean(axis=(1, 2))
    rows = np.roll(np.arange(period), -int(down.argmin()))  # so that no run crosses the seam
    runs = (rows[start:stop] for start, stop in signals.runs(down[rows] == down.max()))
    return np.sort([run[lifted[run].argmin()] for run in runs]), bool(down.max() > 1)


def fit_steps(stops: Array, standing: Array, per_row: float, period: int) -> tuple[Array, Array]:
    """Distances and their rows, between which to interpolate. Distance 0 is in the first lap.

    The first stop is met by the choice of the first row, and each other by the steps' length.
    """
    rows = [0.0]
    if len(stops):
        starts = (standing - stops[0] / per_row) % period
        rows = [stops[0] / per_row + starts.min()]
    for gap in np.diff(stops) / per_row:
        laps = (rows[-1] + gap) // period + np.arange(-1, 2)
        ahead = (laps[:, None] * period + standing).ravel() - rows[-1]
        ahead = ahead[ahead * (1 + MOST_LENGTHENING) >= gap]
        rows.append(rows[-1] + ahead[np.abs(ahead - gap).argmin()])
    distances, far = stops if len(stops) else np.zeros(1), np.array([-1e7, 1e7])
    before, after = far * per_row + distances[[0, -1]]
    return np.r_[before, distances, after], np.r_[rows[0] + far[0], rows, rows[-1] + far[1]]
