"""From a file's own coordinates to the pitch's."""

import re

import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from .settings import TrackSettings

HALF_PITCH = np.array([52.5, 34.0])
RUN_OFF = 8.0  # metres beyond the lines, within which nearly all positions must lie
FARTHEST = 150.0  # metres from the centre spot
SPREAD_OUT = 6  # players, who are never all in one quarter of the pitch for long


def on_the_pitch(
    given: Array, lines: Array, players: int, settings: TrackSettings
) -> tuple[Array, list[str]]:
    """The (rows, 2) places from the centre spot with Y up the page, and notes."""
    places = given * settings.scale
    notes: list[str] = []
    if settings.pitch.strip():
        corners = _corners(settings.pitch)
        places = (2 * (given - corners[0]) / (corners[1] - corners[0]) - 1) * HALF_PITCH
    for row in np.flatnonzero((np.abs(places) > FARTHEST).any(axis=1)):
        cause = "({:g}, {:g}) is far off the pitch; if it is not in metres, see scale or pitch"
        raise FootslipError(cause.format(*given[row]), int(lines[row]))
    low, high = np.nanquantile(places, [0.005, 0.995], axis=0)
    if settings.pitch.strip():
        return places * [1, -1], notes
    if (
        (low > -3).all()
        and (players >= SPREAD_OUT or (high > HALF_PITCH + RUN_OFF).any())
        and high.max() > 1.2
    ):
        places, low, high = (each - HALF_PITCH for each in (places, low, high))
        notes.append("Positions are taken to be from a corner of a 105 × 68 m pitch; see pitch.")
    reach = np.abs([low, high]).max(axis=0)
    if (reach > HALF_PITCH + RUN_OFF).any() or (reach.max() < 1.2 and players > 1):
        spans = "x from {:g} to {:g} and y from {:g} to {:g}".format(
            *np.nanquantile(given, [0, 1], axis=0).T.ravel().round(1)
        )
        raise FootslipError(
            f'{spans} is no pitch in metres; give its corners, as in pitch "0,0; 100,100"'
        )
    return places * [1, -1], notes


def _corners(text: str) -> Array:
    try:
        corners = np.reshape([float(word) for word in re.split(r"[\s,;]+", text.strip())], (2, 2))
        if np.isfinite(corners).all() and np.abs(corners[1] - corners[0]).min() > 1e-6:
            return corners
    except ValueError:
        pass
    raise FootslipError(f'pitch must be two opposite corners, as in "0,0; 100,100", not "{text}"')
