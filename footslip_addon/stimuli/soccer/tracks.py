"""Where the players and the ball are at each snapshot, whatever file that came from."""

import hashlib
import math
from array import array
from dataclasses import dataclass

import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from ...words import counted, short_list
from .pitch_coordinates import on_the_pitch
from .settings import TrackSettings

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
        self._rows.extend((cycle, number, *(*values, math.nan, 0)[:4], line))

    def tracks(self, tick: float) -> Tracks:
        """`tick` is the seconds to a cycle."""
        rows = np.frombuffer(self._rows).reshape(-1, 7)
        players = sorted(self._players, key=lambda who: (who[0], len(who[1]), who[1]))
        cycles, at = np.unique(rows[:, 0], return_inverse=True)
        seen = ~np.isnan(rows[:, 2:4]).any(axis=1)
        _check(list(self._players), cycles, rows[seen])
        rank = np.append(np.argsort([self._players[who] for who in players]), len(players))
        who, shape = rank[rows[:, 1].astype(int)], (len(cycles), len(players) + 1)
        places, notes = on_the_pitch(rows[:, 2:4], rows[:, 6], len(players), self._settings)

        # While play is stopped the simulator repeats a cycle. The first of those follows on from
        # what came before, except that before kick-off only the last leads to anything.
        order = np.concatenate(
            [np.flatnonzero(seen & (at == 0))[::-1], np.flatnonzero(seen & (at > 0))]
        )
        used = order[np.unique((at * shape[1] + who)[order], return_index=True)[1]]
        table = np.full((*shape, 3), np.nan)
        table[at[used], who[used]] = np.column_stack([places, -np.radians(rows[:, 4])])[used]
        unused = seen & (table[at, who, :2] != places).any(axis=1)
        notes += _repeats(rows[unused & (rows[:, 1] >= 0)], len(cycles))
        kicks, marked = np.zeros(shape, bool), (rows[:, 5] > 0) & ~unused
        kicks[at[marked], who[marked]] = True
        if kicks.sum() > 2 * len(cycles):
            raise FootslipError(
                "several players kick in every cycle; a kick must not be a running count"
            )

        times, gaps = _times(cycles, tick)
        people, ball, kicked = table[:, :-1], table[:, -1, :2], kicks[:, :-1]
        found = people[..., :2], people[..., 2], ball, kicked if kicked.any() else None
        return Tracks(cycles, times, players, *found, (*notes, *gaps))


def _times(cycles: Array, tick: float) -> tuple[Array, list[str]]:
    steps = np.diff(cycles) * tick
    if (usual := np.median(steps)) > LONGEST_GAP:
        raise FootslipError(f"the snapshots are {usual:g} s apart; see tick")
    long = steps > LONGEST_GAP
    after = short_list([f"{cycle:.14g}" for cycle in cycles[:-1][long]])
    notes = [f"Gaps of over {LONGEST_GAP:g} s are cut out, after {after}."] * bool(after)
    return np.append(0, np.where(long, usual, steps).cumsum()).round(9), notes


def _repeats(unused: Array, cycles: int) -> list[str]:
    """Of the rows that put a player somewhere else in a cycle that has it already."""
    count = len(np.unique(unused[:, 0]))
    if count > max(cycles / 5, 10):
        cause = (
            f"this player is in two places at once, as some are in {count} cycles. "
            "Two players may share a number, or the clock may start again, as at half time"
        )
        raise FootslipError(cause, int(unused[-1, 6]))
    return [f"One position of each is used, in {counted(count, 'repeated cycle')}."] * bool(count)


def _check(players: list[Player], cycles: Array, rows: Array) -> None:
    """`players` are in the order of their numbers in the rows."""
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
    if len(cycles) * len(players) > MOST_PLACES:
        raise FootslipError(f"there are over {MOST_PLACES:,} snapshots × players")
