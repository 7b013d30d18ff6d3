"""Read a table of tracks, with a row for each player in each cycle, as any spreadsheet saves it."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from ...errors import FootslipError
from ...words import nearest, short_list
from .settings import TrackSettings
from .tracks import TrackBuilder, Tracks

# Each column, and the other names that it is known by.
COLUMNS = {
    "cycle": ("frame", "tick", "time", "timestamp", "t", "seconds"),
    "team_name": ("team", "side"),
    "player_num": ("player", "unum", "number", "player_id", "id"),
    "player_x": ("x",),
    "player_y": ("y",),
    "ball_x": (),
    "ball_y": (),
    "body": ("player_body", "body_angle"),
    "kick": (),
}
REQUIRED = list(COLUMNS)[:5]
SEPARATORS = ",;\t|"
TITLE_LINES = 100  # that may come before the header

_NOT_TRACKS = "neither a RoboCup text log nor a table in UTF-8 text"
_OFFICIALS = {"referee", "referees", "ref", "official", "officials"}
_EMPTY = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "--"}
_NO = {"false", "no", "n", "f", "falsch", "nein", "faux", "non", "falso", "onwaar", "nee"}
_YES = {"true", "yes", "y", "t", "wahr", "ja", "vrai", "oui", "vero", "verdadero", "waar"}
_KICK_MARKS = _YES | {"x", "kick"}
_UNITS = {"s": 1, "sec": 1, "ms": 0.001, "min": 60, "cm": 0.01, "mm": 0.001, "rad": 180 / math.pi}
_GROUPED = re.compile(r"-?[1-9]\d{0,2}[,.]\d{3}")
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):(\d\d(?:[.,]\d+)?)")

Lines = Iterator[tuple[int, str]]


def _normalised(name: str) -> str:
    """'Player X (m)' -> 'playerx'"""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", name.casefold())


def _column_names(mapping: str) -> dict[str, list[str]]:
    """The names to look for, for each column, best first."""
    names = {column: [column, *others] for column, others in COLUMNS.items()}
    meant = {_normalised(name): column for column, own in names.items() for name in own}
    for pair in filter(str.strip, re.split(r"[,;]", mapping)):
        ours, _, theirs = (part.strip() for part in pair.partition("="))
        if not theirs or _normalised(ours) not in meant:
            example = f"{nearest(ours, COLUMNS)}=NAME"
            raise FootslipError(f'columns cannot have "{pair.strip()}"; write it as {example}')
        names[meant[_normalised(ours)]] = [theirs]
    return names


def _header(lines: Lines, mapping: str) -> tuple[str, list[str], dict[str, int], int]:
    """Find the header. Returns the separator, its cells, each column's index, and its line."""
    names, best = _column_names(mapping), (-1, 0, 0, [""], [""])
    asked = [column for column, own in names.items() if own[0] != column or column in REQUIRED]
    for number, line in islice(((n, text) for n, text in lines if text.strip()), TITLE_LINES):
        for separator in SEPARATORS:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
            exact, plain = [cell.casefold() for cell in cells], list(map(_normalised, cells))
            indices = {
                column: exact.index(name.casefold())
                if name.casefold() in exact
                else plain.index(_normalised(name))
                for column, own in names.items()
                for name in own[::-1]
                if _normalised(name) in plain
            }
            if not (missing := [column for column in asked if column not in indices]):
                for twice in (cells[k] for k in indices.values() if exact.count(exact[k]) > 1):
                    raise FootslipError(f"two columns are named {twice}", number)
                return separator, cells, indices, number
            best = max(best, (len(indices), len(cells), -number, missing, cells))
    _, width, line_before, missing, cells = best
    if width < len(REQUIRED) and set(missing) >= set(REQUIRED):
        raise FootslipError(_NOT_TRACKS)
    found = short_list([cell[:30] for cell in cells if cell], 14)
    raise FootslipError(
        f"there is no column {short_list([names[column][0] for column in missing], 9)} among "
        f'{found}; name it with columns, as in "{missing[0]}=NAME"',
        -line_before,
    )


def read_table(lines: Lines, settings: TrackSettings) -> Tracks:
    try:
        separator, header, indices, header_line = _header(lines, settings.columns)
    except csv.Error as error:
        raise FootslipError(_NOT_TRACKS) from error
    numeric = ("cycle", "player_x", "player_y", "ball_x", "ball_y", "body")
    readers = {c: _NumberColumn(header[indices[c]]) for c in numeric if c in indices}
    factors = {column: (column != "cycle" and each.unit) or 1 for column, each in readers.items()}
    last = max(k for column, k in indices.items() if column not in ("body", "kick"))
    builder, ball = TrackBuilder(settings), (0.0, math.nan, math.nan)
    spelling: dict[str, str] = {}
    for number, cells in _rows(lines, separator, header):
        if len(cells) <= last and cells[0].startswith("#"):
            continue
        if len(cells) <= last or any(cells[len(header) :]):
            header_has = f"the header on line {header_line} has {len(header)}"
            raise FootslipError(f"the row has {len(cells)} cells, and {header_has}", number)
        row = {column: cells[k] for column, k in indices.items() if k < len(cells)}
        cycle, x, y, ball_x, ball_y, body = (
            readers[c].read(row[c], number) * factors[c] if c in row else math.nan for c in numeric
        )
        if math.isnan(cycle):
            raise FootslipError(f"{readers['cycle'].heading} is empty", number)
        if ball != (ball := (cycle, ball_x, ball_y)) and not math.isnan(ball_x):
            builder.add(number, cycle, None, ball_x, ball_y)
        team, player = row["team_name"], re.sub(r"^0*(\d+?)([.,]0*)?$", r"\1", row["player_num"])
        if "ball" in (team.casefold(), player.casefold()):
            builder.add(number, cycle, None, x, y)
        elif team and player and team.casefold() not in _OFFICIALS:
            kicks = "kick" in row and _is_kick(row["kick"], header[indices["kick"]], number)
            who = spelling.setdefault(team.casefold(), team), player.casefold()
            builder.add(number, cycle, who, x, y, body, kicks)
        elif not (team and player) and not math.isnan(x):
            raise FootslipError("the row has a position, and no team or no player", number)
    for reader in readers.values():
        reader.check()
    tick, notes = _tick(readers["cycle"], settings)
    tracks = builder.build(tick)
    return replace(tracks, notes=(*notes, *tracks.notes))


def _tick(clock: "_NumberColumn", settings: TrackSettings) -> tuple[float, list[str]]:
    """The seconds in one unit of the cycle column, and a note if that is a guess."""
    name = _normalised(clock.heading)
    if clock.fraction and name in ("cycle", "frame", "tick"):
        cause = f'{clock.heading} must be a whole number, not "{clock.fraction[0]}"'
        raise FootslipError(cause, clock.fraction[1])
    if "tick" in settings.changed() or name == "cycle":
        return settings.tick, []
    if clock.unit or clock.fraction or clock.is_clock or name == "seconds":
        return clock.unit or 1.0, []
    note = f"{clock.heading} is taken to count ticks of {settings.tick:g} s; if not, set tick."
    return settings.tick, [note]


def _rows(lines: Lines, separator: str, header: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and cells. A row is one line, so a stray quote cannot swallow the file."""
    first = True
    for number, line in lines:
        if first and not re.search(r"\d", line):  # units, under the header
            continue
        first, text = False, unicodedata.normalize("NFC", line.replace("\0", ""))
        try:
            row = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
        except csv.Error as error:
            raise FootslipError(f"the row cannot be read: {error}", number) from error
        cells = [cell.strip() for cell in row]
        if any(cells) and cells != header:
            yield number, cells


def _is_kick(text: str, heading: str, line: int) -> bool:
    word = text.casefold()
    if word in _EMPTY or word in _NO or word in _KICK_MARKS:
        return word in _KICK_MARKS
    if not re.fullmatch(r"[-+−\d.,;e\s()]*\d[)\s]*", word):
        cause = f'{heading} must be a number, yes, no or empty, not "{text[:40]}"'
        raise FootslipError(cause, line)
    return bool(re.search("[1-9]", word))


class _NumberColumn:
    """Reads one column's numbers in any locale, and keeps track of how they are written."""

    def __init__(self, heading: str) -> None:
        self.heading = heading
        bracketed = re.search(r"[(\[]\s*(\w+)\s*[)\]]", heading.casefold())
        self.unit = _UNITS.get(bracketed[1]) if bracketed else None  # in seconds, metres or degrees
        self.fraction: tuple[str, int] | None = None  # the first cell that has one, and its line
        self.is_clock = self._plain_hundreds = self._decimals = False

    def read(self, text: str, line: int) -> float:
        try:
            value = float(text.replace(",", ".").replace("−", "-"))
        except ValueError:
            value = math.inf
        if not abs(value) < 1e15:
            if text.casefold() in _EMPTY:
                return math.nan
            if not (clock := _CLOCK.fullmatch(text)):
                raise FootslipError(f'{self.heading} must be a number, not "{text[:40]}"', line)
            self.is_clock = self._decimals = True
            hours, minutes, seconds = clock.groups("0")
            return 3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", "."))
        if value % 1 and not self._decimals:
            self.fraction = self.fraction or (text, line)
            self._decimals = not _GROUPED.fullmatch(text)
        self._plain_hundreds |= abs(value) >= 100 and not value % 1 and text.lstrip("-").isdigit()
        return value

    def check(self) -> None:
        """Refuse a cell like 1,020 among 980 and 990, whose comma may or may not be decimal."""
        if self.fraction and self._plain_hundreds and not self._decimals:
            cause = f'{self.heading} has "{self.fraction[0]}"; save it without thousands separators'
            raise FootslipError(cause, self.fraction[1])
