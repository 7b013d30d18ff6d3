"""From snapshots to frames: across gaps and restarts, with a heading for every player."""

from dataclasses import dataclass

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.resampling import cubic
from ...motion.rotations import Array
from .tracks import LONGEST_GAP, Tracks

PLAYER_JUMP, BALL_JUMP = (14.0, 1.5), (45.0, 4.0)  # faster and farther than this, it was put there
LEAST_JITTER = 0.007  # metres
NEAR_BALL = 1.3  # metres
PULLS = (0.7, 4.0)  # m/s of running that weigh as much as looking at the ball, and as kicking it


@dataclass(frozen=True, eq=False)
class Path:
    steady: Array  # (frames, 3) on the ground, without the jumps
    jumps: Array  # (frames, 3): the sum of those so far
    shown: Array  # (frames,)

    @property
    def places(self) -> Array:
        return self.steady + self.jumps


def jitter_of(places: Array) -> float:
    """The tracker's noise in (snapshots, ..., 2) places, in metres, or 0 if there is none.

    It is judged by the calmest moments, since real dashes are rough too.
    """
    rough = np.abs(np.diff(places, 4, axis=0))
    rough = rough[~np.isnan(rough)]
    noise = np.quantile(rough, 0.1) / 0.1257 / np.sqrt(70) if len(rough) > 30 else 0.0
    return float(noise * (noise > LEAST_JITTER))


def path_of(clock: Array, places: Array, times: Array, is_ball: bool, jitter: float = 0.0) -> Path:
    """Through the (snapshots, 2) places. A player's curves, and the ball's turns sharply."""
    known = ~np.isnan(places[:, 0])
    at, seen = clock[known], np.pad(places[known], ((0, 0), (0, 1)))
    moves, steps = np.diff(seen, axis=0), np.diff(at)
    speed, distance = BALL_JUMP if is_ball else PLAYER_JUMP
    cut = rot.norm(moves) > np.maximum(speed * steps, distance)
    cut |= steps > LONGEST_GAP
    jumps = np.vstack([np.zeros(3), moves * cut[:, None]]).cumsum(axis=0)
    if is_ball:
        steady = signals.at_knots(seen - jumps, at, times)
    else:
        tick = max(float(np.median(np.diff(clock))), 0.01)
        first, last = np.floor(times[0] / tick) - 2, np.ceil(times[-1] / tick) + 2
        even = signals.at_knots(seen - jumps, at, np.arange(first, last + 1) * tick)
        if jitter:
            even = signals.trend(even, min(0.1 + 4 * jitter, 0.4) / tick)[0]
        steady = cubic(even, times / tick - first)
    passed = np.searchsorted(at, times + 1e-6)
    gaps = np.diff(at, prepend=clock[0], append=clock[-1])
    there = np.abs(at[np.maximum(passed - 1, 0)] - times) < 1e-6
    return Path(steady, jumps[np.maximum(passed - 1, 0)], (gaps[passed] <= LONGEST_GAP) | there)


def headings(
    given: Array, clock: Array, times: Array, path: Path, ball: Array, kicks: Array
) -> Array:
    """Where the file has none: the way it runs, or at the ball if it is slow or about to kick."""
    fps = 1 / (times[1] - times[0])
    if (known := ~np.isnan(given)).any():
        filed = np.interp(times, clock[known], np.unwrap(given[known]))
        trusted = signals.distance_to(np.interp(times, clock, known) > 0.5) < 0.5 * fps
        if trusted.all():
            return signals.blur(filed, 0.06 * fps)
    kicking = signals.ease_out(
        signals.distance_to(np.isin(np.arange(len(times)), kicks)) / (0.5 * fps)
    )
    pull = PULLS[0] + (PULLS[1] - PULLS[0]) * kicking
    way = signals.trend(path.steady, 0.12 * fps)[1] * fps
    way = signals.blur(way + pull[:, None] * rot.unit(ball - path.places), 0.1 * fps)
    guessed = np.arctan2(way[:, 1], way[:, 0])
    return signals.blur(
        np.unwrap(np.where(trusted, filed, guessed) if known.any() else guessed), 0.08 * fps
    )


def kicks_of(tracks: Tracks) -> Array:
    """Where the file has none: the ball changes its velocity beside a player."""
    if tracks.kicks is not None:
        return tracks.kicks
    clock = tracks.times
    ball = path_of(clock, tracks.ball, clock, is_ball=True)
    before, after = (path_of(clock, tracks.ball, clock + t, True).steady for t in (-0.1, 0.1))
    now = ball.steady
    change = rot.norm(after - 2 * now + before) * 10
    hard = (
        (change > 0.8 + 100 * jitter_of(tracks.ball) + rot.norm(now - before))
        & (clock >= 0.1)
        & (clock <= clock[-1] - 0.1)
    )
    reach = int(0.09 / np.median(np.diff(clock)))  # snapshots that see one kick
    hard &= change >= -signals.running_min(-change, reach)
    apart = np.full(tracks.places.shape[:2], np.inf)
    for k in np.flatnonzero(~np.isnan(tracks.places[..., 0]).all(axis=0)) if hard.any() else ():
        player = path_of(clock, tracks.places[:, k], clock[hard], is_ball=True)
        apart[hard, k] = np.where(player.shown, rot.norm(player.places - ball.places[hard]), np.inf)
    return (apart < NEAR_BALL) & (apart == apart.min(axis=1, keepdims=True)) & ball.shown[:, None]
