"""Where the players and the ball are at each snapshot, whatever file that came from."""

import hashlib
import math
from array import array
from dataclasses import dataclass

import numpy as np

from ..errors import FootslipError
from ..motion.rotations import Array
from ..words import counted, few
from .settings import TrackSettings

HALF_PITCH = np.array([52.5, 34.0])
FARTHEST = 150.0  # metres from the centre spot
LONGEST_GAP = 2.0  # seconds; a longer one is not bridged
MOST_PLAYERS = 200
MOST_PLACES = 10_000_000  # snapshots × players

Player = tuple[str, str]  # a team, and a number in it


@dataclass(frozen=True, eq=False)
class Tracks:
    """In metres from the centre spot, with Y up the page. NaN is what the file does not say."""

    cycles: Array  # (snapshots,), as the file numbers them
    times: Array  # seconds from the first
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
        return hashlib.sha256(
            repr(self.players).encode() + b"".join(map(bytes, values))
        ).hexdigest()


class Sightings:
    """Collects what a file says, in any order. It is in the simulator's axes: Y down the page."""

    def __init__(self, settings: TrackSettings) -> None:
        self._settings = settings
        self._players: dict[Player, int] = {}
        self._rows = array("d")  # cycle, who, x, y, body, kick, line. The ball is -1

    def add(self, line: int, cycle: float, who: Player | None, *values: float) -> None:
        """The values are x and y, and for a player its body's angle and whether it kicks."""
        number = -1 if who is None else self._players.setdefault(who, len(self._players))
        if number >= MOST_PLAYERS:
            raise FootslipError(f"there are over {MOST_PLAYERS} players; see columns", line)
        if len(self._rows) > 7 * MOST_PLACES:
            raise FootslipError(f"there are over {MOST_PLACES:,} positions", line)
        self._rows.extend((cycle, number, *(*values, math.nan, 0)[:4], line))

    def tracks(self, has_kicks: bool, in_seconds: bool = False) -> Tracks:
        rows = np.frombuffer(self._rows).reshape(-1, 7)
        players = sorted(self._players, key=lambda who: (who[0], len(who[1]), who[1]))
        cycles, at = np.unique(rows[:, 0], return_inverse=True)
        seen = ~np.isnan(rows[:, 2:4]).any(axis=1)
        _check(players, cycles, rows[seen])
        rank = np.append(np.argsort([self._players[who] for who in players]), len(players))
        who, shape = rank[rows[:, 1].astype(int)], (len(cycles), len(players) + 1)

        places, notes = self._on_the_pitch(rows)
        # While play is stopped the simulator repeats a cycle, and only the first follows on.
        firsts = np.flatnonzero(seen)[np.unique((at * shape[1] + who)[seen], return_index=True)[1]]
        table = np.full((*shape, 3), np.nan)
        table[at[firsts], who[firsts]] = np.column_stack([places, -np.radians(rows[:, 4])])[firsts]
        differ = seen & (table[at, who, :2] != places).any(axis=1)
        if repeats := len(np.unique(at[differ])):
            notes.append(
                f"Only the first of each is used, for {counted(repeats, 'repeated cycle')}."
            )
        kicks = np.zeros(shape, bool)
        kicks[at[rows[:, 5] > 0], who[rows[:, 5] > 0]] = True

        tick = 1.0 if in_seconds else self._settings.tick
        steps = np.diff(cycles) * tick
        if (usual := np.median(steps)) > LONGEST_GAP:
            raise FootslipError(f"the snapshots are {usual:g} s apart; see tick")
        if (long := steps > LONGEST_GAP).any():
            after = few([f"{cycle:g}" for cycle in cycles[:-1][long]])
            notes.append(f"Gaps of over {LONGEST_GAP:g} s are cut out, after {after}.")
        times = np.append(0, np.where(long, usual, steps).cumsum()).round(9)
        people, ball = table[:, :-1], table[:, -1, :2]
        kicked = kicks[:, :-1] if has_kicks else None
        return Tracks(
            cycles, times, players, people[..., :2], people[..., 2], ball, kicked, (*notes,)
        )

    def _on_the_pitch(self, rows: Array) -> tuple[Array, list[str]]:
        places, notes = rows[:, 2:4] * self._settings.scale, []
        for row in np.flatnonzero((np.abs(places) > FARTHEST).any(axis=1)):
            cause = "({:g}, {:g}) is far off the pitch; if it is not in metres, see scale"
            raise FootslipError(cause.format(*rows[row, 2:4]), int(rows[row, 6]))
        low, high = np.nanquantile(places, [0.005, 0.995], axis=0)
        if (low > -6).all() and (high > HALF_PITCH + 6).any():
            places = places - HALF_PITCH
            notes.append("Positions are taken to be from a corner of a 105 × 68 m pitch.")
        elif (low > -0.2).all() and (high < 1.2).all():
            raise FootslipError("every position is within a metre or so; they must be in metres")
        return places * [1, -1], notes


def _check(players: list[Player], cycles: Array, rows: Array) -> None:
    if len(teams := sorted({team for team, _ in players})) > 2:
        counts = np.bincount(rows[rows[:, 1] >= 0, 1].astype(int))
        line = int(rows[rows[:, 1] == np.where(counts, counts, np.inf).argmin(), 6][0])
        raise FootslipError(f"there are {len(teams)} teams, and not two: {few(teams)}", line)
    if not (rows[:, 1] >= 0).any():
        raise FootslipError("there are no players' positions")
    if not (rows[:, 1] < 0).any():
        raise FootslipError("there are no positions of the ball")
    if len(cycles) < 2:
        raise FootslipError("there is only one snapshot")
    if len(cycles) * len(players) > MOST_PLACES:
        raise FootslipError(f"there are over {MOST_PLACES:,} positions")
