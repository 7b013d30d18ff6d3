"""Work out a file's units and origin, and convert its positions to metres from the centre spot."""

import re

import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from .settings import TrackSettings
from .tracks import HALF_PITCH

RUN_OFF = 8.0  # metres beyond the lines, within which nearly all positions must lie
FARTHEST = 150.0  # metres from the centre spot
SPREAD_OUT = 6  # players, who are never all in one quarter of the pitch for long
SHARE_OFF = 0.07  # of the pitch, by which positions from 0 to 1 or to 100 may pass the lines
_PERCENT = '"0,0; 100,100"'


def to_metres(
    given: Array, lines: Array, players: int, settings: TrackSettings
) -> tuple[Array, list[str]]:
    """Convert (positions, 2) with Y down the page to metres from the centre, Y up, with notes."""
    span = np.array([np.nanquantile(axis, [0.005, 0.995]) for axis in given.T]).T
    corners, notes = _corners(settings.pitch) if settings.pitch.strip() else None, []
    if corners is None and settings.scale == 1 and (whole := _whole_pitch(span, players)):
        corners = np.array([[0, 0], [whole, whole]])
        reading = f"from 0 to {whole} across a 105 × 68 m pitch, with Y down the page"
        notes.append(f"Positions are read as {reading}; if wrong, set pitch.")
    if corners is None:
        places = given * settings.scale
    else:
        places = (2 * (given - corners[0]) / (corners[1] - corners[0]) - 1) * HALF_PITCH
    for row in np.flatnonzero(((places > FARTHEST) | (places < -FARTHEST)).any(axis=1)):
        cause = "({:g}, {:g}) is far off the pitch; if it is not in metres, set scale or pitch"
        raise FootslipError(cause.format(*given[row]), int(lines[row]))
    if corners is None:
        span *= settings.scale
        if _is_from_corner(span, players):
            doubt = f"from 0 to 100, set pitch to {_PERCENT}"
            doubt = f"they run {doubt}" if settings.scale == 1 else "wrong, set pitch"
            notes.append(f"Positions are read as metres from a corner of the pitch; if {doubt}.")
            places -= HALF_PITCH
            span -= HALF_PITCH
        _check_reach(np.abs(span).max(axis=0), given, players)
    places[:, 1] *= -1
    return places, notes


def _whole_pitch(span: Array, players: int) -> int:
    """1 or 100 if the (2, 2) lowest and highest positions are shares of the pitch, or else 0."""
    low, high = span
    if players > 1 and low.min() > -SHARE_OFF and high.max() < 1 + SHARE_OFF:
        return 1
    is_too_wide = high[1] > 2 * HALF_PITCH[1] + RUN_OFF  # for metres from a corner
    fits = low.min() > -100 * SHARE_OFF and high.max() < 100 * (1 + SHARE_OFF)
    return 100 if is_too_wide and fits else 0


def _is_from_corner(span: Array, players: int) -> bool:
    low, high = span
    is_spread = players >= SPREAD_OUT or (high > HALF_PITCH + RUN_OFF).any()
    return bool(is_spread and (low > -3).all() and high.max() > 1.2)


def _check_reach(reach: Array, given: Array, players: int) -> None:
    if (reach > HALF_PITCH + RUN_OFF).any() or (reach.max() < 1.2 and players > 1):
        (x0, y0), (x1, y1) = np.nanquantile(given, [0, 1], axis=0).round(1)
        raise FootslipError(
            f"x from {x0:g} to {x1:g} and y from {y0:g} to {y1:g} is no pitch in metres; "
            'give its corners, as in pitch "0,0; 120,80"'
        )


def _corners(text: str) -> Array:
    try:
        corners = np.reshape([float(word) for word in re.split(r"[\s,;]+", text.strip())], (2, 2))
        if (np.abs(corners) < 1e15).all() and np.abs(corners[1] - corners[0]).min() > 1e-6:
            return corners
    except ValueError:
        pass
    raise FootslipError(f'pitch must be two opposite corners, as in {_PERCENT}, not "{text}"')
