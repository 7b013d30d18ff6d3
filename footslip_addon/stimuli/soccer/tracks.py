"""Where the players and the ball are on the pitch at each snapshot, from any file's rows."""

import hashlib
import math
import re
from array import array
from dataclasses import dataclass

import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from ...words import counted, short_list
from .settings import TrackSettings

MAX_GAP = 2.0  # seconds; a longer one is not bridged
MAX_PLAYERS = 200
MAX_POSITIONS = 10_000_000  # snapshots × players
HALF_PITCH = np.array([52.5, 34.0])  # metres along X and Y
RUN_OFF = 8.0  # metres beyond the lines, within which nearly all positions must lie
FARTHEST = 150.0  # metres from the centre spot
SPREAD_OUT = 6  # players, who are never all in one quarter of the pitch for long

Player = tuple[str, str]  # team and number. `Tracks.digest` hashes these, so keep them plain


@dataclass(frozen=True, eq=False)
class Tracks:
    """In metres from the centre spot, with Y up the page. NaN is what the file does not say."""

    cycles: Array  # (snapshots,), as the file numbers them
    times: Array  # (snapshots,), in seconds from the first
    players: list[Player]
    places: Array  # (snapshots, players, 2)
    facing: Array  # (snapshots, players), in radians anticlockwise from X
    ball: Array  # (snapshots, 2)
    kicks: Array | None  # (snapshots, players), true where the ball is about to leave the foot
    notes: tuple[str, ...] = ()
    goal: int = 0  # if it is known, the sign of X at the goal that the first player defends

    def digest(self) -> str:
        parts = (self.times, self.places, self.facing, self.ball, self.kicks)
        values = (np.nan_to_num(np.asarray(p, "<f8"), nan=1e9).round(6) + 0.0 for p in parts)
        players = repr(self.players).encode()
        return hashlib.sha256(players + b"".join(map(bytes, values))).hexdigest()


class TrackBuilder:
    """Collects a file's rows, in any order. They are in the simulator's axes: Y down the page."""

    def __init__(self, settings: TrackSettings) -> None:
        self._settings = settings
        self._players: dict[Player, int] = {}
        self._rows = array("d")  # cycle, who, x, y, body, kick, line. The ball is -1

    def add(self, line: int, cycle: float, who: Player | None, *values: float) -> None:
        """Add x and y for the ball, whose `who` is None. A player adds its angle and its kick."""
        number = -1 if who is None else self._players.setdefault(who, len(self._players))
        if number >= MAX_PLAYERS:
            raise FootslipError(f"there are over {MAX_PLAYERS} players; check columns", line)
        self._rows.extend((cycle, number, *(*values, math.nan, 0)[:4], line))

    def build(self, tick: float) -> Tracks:
        """Build the tracks. `tick` is the seconds from one cycle to the next."""
        rows = np.frombuffer(self._rows).reshape(-1, 7)
        players = sorted(self._players, key=lambda who: (who[0], len(who[1]), who[1]))
        cycles, at = np.unique(rows[:, 0], return_inverse=True)
        seen = ~np.isnan(rows[:, 2:4]).any(axis=1)
        _check_rows(list(self._players), cycles, rows[seen])
        rank = np.append(np.argsort([self._players[who] for who in players]), len(players))
        who, shape = rank[rows[:, 1].astype(int)], (len(cycles), len(players) + 1)
        places, notes = _to_metres(rows[:, 2:4], rows[:, 6], len(players), self._settings)

        # While play is stopped the simulator repeats a cycle. The first of those follows on from
        # what came before, except that before kick-off only the last leads to anything.
        order = np.append(np.flatnonzero(seen & (at == 0))[::-1], np.flatnonzero(seen & (at > 0)))
        used = order[np.unique((at * shape[1] + who)[order], return_index=True)[1]]
        table = np.full((*shape, 3), np.nan)
        table[at[used], who[used]] = np.column_stack([places, -np.radians(rows[:, 4])])[used]
        unused = seen & (table[at, who, :2] != places).any(axis=1)
        notes += _repeat_notes(rows[unused & (rows[:, 1] >= 0)], len(cycles))
        kicks, marked = np.zeros(shape, bool), (rows[:, 5] > 0) & ~unused
        kicks[at[marked], who[marked]] = True
        if kicks.sum() > 2 * len(cycles):
            raise FootslipError("several players kick in every cycle; is kick a running count?")

        times, gaps = _times(cycles, tick)
        people, ball, kicked = table[:, :-1], table[:, -1, :2], kicks[:, :-1]
        found = people[..., :2], people[..., 2], ball, kicked if kicked.any() else None
        return Tracks(cycles, times, players, *found, (*notes, *gaps))


def _times(cycles: Array, tick: float) -> tuple[Array, list[str]]:
    steps = np.diff(cycles) * tick
    if (usual := np.median(steps)) > MAX_GAP:
        raise FootslipError(f"the snapshots are {usual:g} s apart, which is too far; set tick")
    long = steps > MAX_GAP
    after = short_list([f"{cycle:.14g}" for cycle in cycles[:-1][long]])
    notes = [f"Gaps of over {MAX_GAP:g} s are cut out, after {after}."] if after else []
    return np.append(0, np.where(long, usual, steps).cumsum()).round(9), notes


def _repeat_notes(unused: Array, cycles: int) -> list[str]:
    """A note on the rows that give a player a second position in one cycle, or else an error."""
    count = len(np.unique(unused[:, 0]))
    if count > max(cycles / 5, 10):
        cause = (
            f"this player is in two places at once, as some are in {count} cycles. "
            "Two players may share a number, or the clock may start again, as at half time"
        )
        raise FootslipError(cause, int(unused[-1, 6]))
    note = f"Only one position of each player is used in {counted(count, 'repeated cycle')}."
    return [note] if count else []


def _check_rows(players: list[Player], cycles: Array, rows: Array) -> None:
    """Refuse what cannot be a match. `players` are in the order that the rows number them."""
    people = rows[rows[:, 1] >= 0]
    teams, of_player = np.unique([team for team, _ in players], return_inverse=True)
    sizes = np.bincount(of_row := of_player[people[:, 1].astype(int)], minlength=len(teams))
    if np.count_nonzero(sizes) > 2:
        odd = of_row == np.where(sizes, sizes, np.inf).argmin()
        cause = f"there are {len(teams)} teams, and not two: {short_list(teams.tolist())}"
        raise FootslipError(cause, int(people[odd, 6][0]))
    if not len(people):
        raise FootslipError("there are no players' positions")
    if len(people) == len(rows):
        raise FootslipError("there are no positions of the ball")
    if len(cycles) < 2:
        raise FootslipError("there is only one snapshot")
    if len(cycles) * len(players) > MAX_POSITIONS:
        raise FootslipError(f"there are over {MAX_POSITIONS:,} snapshots × players")


def _to_metres(
    given: Array, lines: Array, players: int, settings: TrackSettings
) -> tuple[Array, list[str]]:
    """Convert a file's (rows, 2) positions to metres from the centre spot, Y up, with notes."""
    places, notes = given * settings.scale, []
    if settings.pitch.strip():
        corners = _corners(settings.pitch)
        places = (2 * (given - corners[0]) / (corners[1] - corners[0]) - 1) * HALF_PITCH
    for row in np.flatnonzero((np.abs(places) > FARTHEST).any(axis=1)):
        cause = "({:g}, {:g}) is far off the pitch; if it is not in metres, set scale or pitch"
        raise FootslipError(cause.format(*given[row]), int(lines[row]))
    low, high = np.nanquantile(places, [0.005, 0.995], axis=0)
    if settings.pitch.strip():
        return places * [1, -1], []
    is_spread = players >= SPREAD_OUT or (high > HALF_PITCH + RUN_OFF).any()
    if is_spread and (low > -3).all() and high.max() > 1.2:
        places, low, high = (each - HALF_PITCH for each in (places, low, high))
        notes.append("Positions are read from a corner of a 105 × 68 m pitch; if wrong, set pitch.")
    reach = np.abs([low, high]).max(axis=0)
    if (reach > HALF_PITCH + RUN_OFF).any() or (reach.max() < 1.2 and players > 1):
        (x0, y0), (x1, y1) = np.nanquantile(given, [0, 1], axis=0).round(1)
        raise FootslipError(
            f"x from {x0:g} to {x1:g} and y from {y0:g} to {y1:g} is no pitch in metres; "
            'give its corners, as in pitch "0,0; 100,100"'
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
