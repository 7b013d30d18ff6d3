"""Make tracks of the positions that any file lists, and refuse what cannot be a match."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from ...words import counted, short_list
from .clock import Clock
from .coordinates import to_metres
from .settings import TrackSettings
from .tracks import Player, Tracks

MAX_PLAYERS = 200
MAX_POSITIONS = 10_000_000  # snapshots × players
BALL = -1  # in place of a player's index


@dataclass(frozen=True, eq=False)
class Positions:
    """What a file says, in its own order and units, with Y down the page. Each is (positions,)."""

    players: list[Player]
    who: Array  # an index of `players`, or BALL
    snapshots: Array
    lines: Array
    places: Array  # (positions, 2), with NaN where there is none
    body: Array | None = None  # in degrees clockwise from X
    kicks: Array | None = None


def check_size(snapshots: int, players: int) -> None:
    if players > MAX_PLAYERS:
        raise FootslipError(f"there are over {MAX_PLAYERS} players; check columns")
    if snapshots * players > MAX_POSITIONS:
        cause = f"there are over {MAX_POSITIONS:,} snapshots × players; give one half at a time"
        raise FootslipError(cause)


def assemble(given: Positions, clock: Clock, settings: TrackSettings) -> Tracks:
    count, at = len(given.players), given.snapshots
    seen = ~np.isnan(given.places).any(axis=1)
    check_size(len(clock.cycles), count)
    _check_teams(given, seen)
    places, notes = to_metres(given.places, given.lines, count, settings)
    order = _in_order(given.players)
    who = np.append(np.argsort(order), count).astype(np.int16)[given.who]

    # While play is stopped the simulator repeats a cycle. The first of those follows on from
    # what came before, except that before kick-off only the last leads to anything.
    used = np.full((len(clock.cycles), count + 1), -1, np.int32)
    for rows in (np.flatnonzero(seen & (at > 0))[::-1], np.flatnonzero(seen & (at == 0))):
        used[at[rows], who[rows]] = rows  # of repeated indices, the last is kept
    table = places[used]
    table[used < 0] = np.nan
    unused = seen & (used[at, who] != np.arange(len(at), dtype=np.int32))
    unused[unused] = (table[at[unused], who[unused]] != places[unused]).any(axis=1)
    notes += _repeat_notes(given, unused & (given.who != BALL), len(used))

    facing = np.full(used.shape, np.nan) if given.body is None else -np.radians(given.body)[used]
    facing[used < 0] = np.nan
    kicks = np.zeros(used.shape, bool)
    if given.kicks is not None:
        marked = given.kicks & ~unused & (given.who != BALL)
        kicks[at[marked], who[marked]] = True
    if kicks.sum() > 2 * len(used):
        raise FootslipError("several players kick in every cycle; is kick a running count?")

    times, timing = clock.seconds(table[:, :-1], settings)
    found = table[:, :-1], facing[:, :-1], table[:, -1], kicks[:, :-1] if kicks.any() else None
    players = [given.players[k] for k in order]
    return Tracks(clock.cycles, times, players, *found, (*notes, *timing))


def join_teams(own: Tracks, other: Tracks) -> Tracks:
    """One match from two files, each with one team and the ball."""
    if not np.array_equal(own.cycles, other.cycles):
        raise FootslipError("the two teams' files have different frames; cut both alike")
    if (np.abs(own.ball - other.ball) > 1).any():
        raise FootslipError("the two teams' files disagree on the ball, so are not of one match")
    players = own.players + other.players
    if len({team for team, _ in players}) != 2 or set(own.players) & set(other.players):
        raise FootslipError("the two teams' files must hold one team each, under different names")
    check_size(len(own.cycles), len(players))
    order = _in_order(players)
    return replace(
        own,
        players=[players[k] for k in order],
        places=np.hstack([own.places, other.places])[:, order],
        facing=np.hstack([own.facing, other.facing])[:, order],
        ball=np.where(np.isnan(own.ball), other.ball, own.ball),
        kicks=None,
    )


def _in_order(players: list[Player]) -> list[int]:
    keys = [(team, len(number), number) for team, number in players]
    return sorted(range(len(keys)), key=keys.__getitem__)


def _repeat_notes(given: Positions, unused: Array, snapshots: int) -> list[str]:
    """A note on the rows that give a player a second position in one cycle, or else an error."""
    count = len(np.unique(given.snapshots[unused]))
    if count > max(snapshots / 5, 10) or count > max(snapshots / 2, 1):
        cause = (
            f"this player is in two places at once, as some are in {count} cycles. Two players "
            "may share a number, or the times may be rounded. If the clock starts again, as at "
            'half time, name the column that says so, as in columns "period=NAME"'
        )
        raise FootslipError(cause, int(given.lines[unused][-1]))
    note = f"Only one position of each player is used in {counted(count, 'repeated cycle')}."
    return [note] if count else []


def _check_teams(given: Positions, seen: Array) -> None:
    people = seen & (given.who != BALL)
    if not people.any():
        raise FootslipError("there are no players' positions")
    teams, of_player = np.unique([team for team, _ in given.players], return_inverse=True)
    sizes = np.bincount(of_player, np.bincount(given.who[people], minlength=len(of_player)))
    if np.count_nonzero(sizes) > 2:
        odd = people & (of_player[given.who] == np.where(sizes, sizes, np.inf).argmin())
        cause = f"there are {len(teams)} teams, and not two: {short_list(teams.tolist())}"
        raise FootslipError(cause, int(given.lines[odd][0]))
    if (people == seen).all():
        raise FootslipError("there are no positions of the ball")
