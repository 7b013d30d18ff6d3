"""Read a table of tracks, with a row for each player in each frame, or one for each frame."""

import re
from dataclasses import replace
from itertools import dropwhile
from operator import itemgetter

import numpy as np

from ....errors import FootslipError
from ....motion.rotations import Array
from ..assemble import BALL, Positions, assemble, check_size
from ..clock import Clock, Stamps
from ..settings import TrackSettings
from ..tracks import Tracks
from .cells import Column, Kicks, Labels, Lines, Numbers, Times, split_rows
from .header import SPARE_ID, Header, is_known_as, normalised
from .teams import NOBODY, players_of_columns, players_of_rows

_KINDS: dict[str, type[Column]] = {"cycle": Times, "time": Times, "kick": Kicks}
_KINDS |= dict.fromkeys(("team_name", "player_num", SPARE_ID, "period"), Labels)
_OF_FRAME = ("cycle", "time", "period", "ball_x", "ball_y")


def read_table(header: Header, lines: Lines, length: int, settings: TrackSettings) -> Tracks:
    """`lines` are those under the header, and the file has `length` in all."""
    check_size(length - header.line if header.players else 0, len(header.players))
    positions, clock, notes = (_by_frame if header.players else _by_player)(header, lines, settings)
    tracks = assemble(positions, clock, settings)
    if _unused_clock(header, settings) == "time" and "tick" not in settings.changed():
        heading = header.headings[header.indices["time"]]
        notes.append(f'{heading} is not used; to go by it, set clock to "auto".')
    return replace(tracks, notes=(*notes, *tracks.notes))


def _by_player(
    header: Header, lines: Lines, settings: TrackSettings
) -> tuple[Positions, Clock, list[str]]:
    table = _Table(header, header.indices, settings)
    table.read(lines)
    places, ball = table.pair("player_x", "player_y"), table.pair("ball_x", "ball_y")
    has_ball = ~np.isnan(ball[:, 0])
    names = [c for name in ("team_name", "player_num", SPARE_ID) if (c := table.labels(name))]
    placed = ~np.isnan(places[:, 0])
    players, who, notes = players_of_rows(names, placed, bool(has_ball.any()), table.lines)
    clock, snapshots = table.clock((who != NOBODY) | has_ball)

    own = np.flatnonzero(who != NOBODY).astype(np.int32)
    has_ball[1:] &= (ball[1:] != ball[:-1]).any(axis=1) | (np.diff(snapshots) != 0)
    rows = np.append(own, np.flatnonzero(has_ball).astype(np.int32))
    who = np.append(who[own], np.full(len(rows) - len(own), BALL, who.dtype))
    places = places[rows]
    places[len(own) :] = ball[has_ball]
    body, kicks = (table.take(c)[rows] if c in table.columns else None for c in ("body", "kick"))
    found = Positions(players, who, snapshots[rows], table.lines[rows], places, body, kicks)
    return found, clock, notes


def _by_frame(
    header: Header, lines: Lines, settings: TrackSettings
) -> tuple[Positions, Clock, list[str]]:
    players = players_of_columns(header)
    indices = {name: k for name, k in header.indices.items() if name in _OF_FRAME}
    indices |= {f"{who} {what}": k for who in players for what, k in header.players[who].items()}
    table = _Table(header, indices, settings)
    table.read(lines)
    count = len(table.lines)
    clock, snapshots = table.clock(np.ones(count, bool))
    tracked = {who: table.pair(f"{who} x", f"{who} y") for who in players}
    present = [who for who in players if not np.isnan(tracked[who]).all()]
    places = np.stack([*map(tracked.pop, present), table.pair("ball_x", "ball_y")], axis=1)

    body, kicks = np.full(places.shape[:2], np.nan), np.zeros(places.shape[:2], bool)
    for k, who in enumerate(present):
        if "body" in header.players[who]:
            body[:, k] = table.take(f"{who} body")
        if "kick" in header.players[who]:
            kicks[:, k] = table.take(f"{who} kick")
        elif "kick_count" in header.players[who]:  # which rises once the ball has gone
            kicks[:-1, k] = np.diff(table.take(f"{who} kick_count")) > 0
    who_is = np.tile(np.array([*range(len(present)), BALL], np.int16), count)
    snapshots, numbers = (np.repeat(each, len(present) + 1) for each in (snapshots, table.lines))
    found = who_is, snapshots, numbers, places.reshape(-1, 2), body.ravel(), kicks.ravel()
    return Positions([players[who] for who in present], *found), clock, []


class _Table:
    """The columns that are needed, by name. Each can be taken once, which frees its memory."""

    def __init__(self, header: Header, indices: dict[str, int], settings: TrackSettings) -> None:
        unused = _unused_clock(header, settings)
        indices = {name: k for name, k in indices.items() if name != unused}
        self._header, self._indices = header, indices
        self._key = indices.get("cycle", indices.get("time", 0))
        self._last = max(k for name, k in indices.items() if not name.endswith(("body", "kick")))
        self.columns = {
            name: _KINDS.get(name.split()[-1], Numbers)(header.headings[k])
            for name, k in indices.items()
        }
        self.lines = np.empty(0, np.int32)

    def read(self, lines: Lines) -> None:
        numbers = [self.lines]
        lines = dropwhile(lambda line: not re.search(r"\d", line[1]), lines)  # units
        for own, rows in split_rows(lines, self._header.separator):
            if not self._are_plain(rows):
                whole = {n: self._whole_row(n, row) for n, row in zip(own, rows, strict=True)}
                own, rows = [n for n in own if whole[n]], list(filter(None, whole.values()))
            for name, column in self.columns.items() if rows else ():
                column.add(list(map(itemgetter(self._indices[name]), rows)), own)
            numbers.append(np.array(own, np.int32))
        self.lines = np.concatenate(numbers)

    def _are_plain(self, rows: list[list[str]]) -> bool:
        """Whether each is as wide as the header and has a time, and so needs no closer look."""
        fit = set(map(len, rows)) == {len(self._header.headings)}
        return fit and all(key[:1].isdigit() for key in set(map(itemgetter(self._key), rows)))

    def _whole_row(self, number: int, row: list[str]) -> list[str]:
        """As wide as the header. Nothing if it is empty, a comment, or the header again."""
        header, width, cells = self._header, len(self._header.headings), list(map(str.strip, row))
        is_short = len(cells) <= self._last
        if not any(cells) or cells == header.written or (is_short and cells[0].startswith("#")):
            return []
        if is_short or any(cells[width:]):
            header_has = f"the header on line {header.line} has {width}"
            raise FootslipError(f"the row has {len(cells)} cells, and {header_has}", number)
        return cells[:width] + [""] * (width - len(cells))

    def take(self, name: str) -> Array:
        if name not in self.columns:
            return np.full(len(self.lines), np.nan)
        return self.columns.pop(name).values()

    def pair(self, x: str, y: str) -> Array:
        return np.column_stack([self.take(x), self.take(y)])

    def labels(self, name: str) -> Labels | None:
        column = self.columns.pop(name, None)
        return column if isinstance(column, Labels) else None

    def clock(self, kept: Array) -> tuple[Clock, Array]:
        """The clock of the (rows,) that are `kept`, and every row's snapshot."""
        cycle, time = (self.columns.pop(name, None) for name in ("cycle", "time"))
        assert isinstance(cycle, Times | None)
        assert isinstance(time, Times | None)
        if cycle and _holds_times(cycle):
            cycle, time = None, cycle
        key = cycle or time
        assert key
        for row in np.flatnonzero(np.isnan(key.values())):
            raise FootslipError(f"{key.heading} is empty", int(self.lines[row]))
        frames, times = (
            Stamps(c.heading, c.values()[kept], c.unit, c.has_decimals) if c else None
            for c in (cycle, time)
        )
        periods = self.labels("period")
        clock = Clock(frames, times, _in_order(periods)[kept] if periods else None)
        snapshots = np.zeros(len(kept), np.int32)
        snapshots[kept] = clock.snapshots
        return clock, snapshots


def _unused_clock(header: Header, settings: TrackSettings) -> str | None:
    """Of `cycle` and `time`, the one that is passed over because ticks are asked for."""
    wants_ticks = settings.clock == "ticks" or "tick" in settings.changed()
    if not (wants_ticks and {"cycle", "time"} <= header.indices.keys()):
        return None
    if settings.clock == "ticks" and "cycle" not in header.named:
        heading = normalised(header.headings[header.indices["cycle"]])
        if "time" in header.named or heading not in ("cycle", "frame", "tick"):
            return "cycle"  # as the first release read it
    return "time"


def _holds_times(cycle: Times) -> bool:
    """Whether the column that is given as `cycle` does not count frames."""
    if cycle.fraction and not cycle.unit and is_known_as(cycle.heading, "cycle"):
        cause = f'{cycle.heading} must be a whole number, not "{cycle.fraction[0]}"'
        raise FootslipError(cause, cycle.fraction[1])
    return bool(cycle.unit or cycle.fraction) or is_known_as(cycle.heading, "time")


def _in_order(periods: Labels) -> Array:
    """(rows,) ranks: by number, or else as the periods come. An empty cell repeats the last."""
    labels, codes = periods.labels, periods.values()
    keys = [(len(label), label) if label.isdigit() else (0, "") for label in labels]
    ranks = np.argsort(sorted(range(len(keys)), key=keys.__getitem__)).astype(np.int16)
    filled = np.maximum.accumulate(np.where(codes > 0, np.arange(len(codes)), 0))
    return ranks[codes[filled]]
