"""Tracks as a table with a row for each player in each cycle, as any spreadsheet saves it."""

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
from .table_cells import Numbers, is_kick
from .tracks import Sightings, Tracks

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
NEEDED = list(COLUMNS)[:5]
SEPARATORS = ",;\t|"
TITLE_LINES = 100  # that may come before the header

_OFFICIALS = {"referee", "referees", "ref", "official", "officials"}

Lines = Iterator[tuple[int, str]]


def _plain(name: str) -> str:
    """'Player X (m)' -> 'playerx'"""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", name.casefold())


def column_names(mapping: str) -> dict[str, list[str]]:
    """The names to look for, for each column, best first."""
    names = {column: [column, *others] for column, others in COLUMNS.items()}
    meant = {_plain(name): column for column, own in names.items() for name in own}
    for pair in filter(str.strip, re.split(r"[,;]", mapping)):
        ours, _, theirs = (part.strip() for part in pair.partition("="))
        if not theirs or _plain(ours) not in meant:
            example = f"{nearest(ours, COLUMNS)}=NAME"
            raise FootslipError(f'columns cannot have "{pair.strip()}"; write it as {example}')
        names[meant[_plain(ours)]] = [theirs]
    return names


def _header(lines: Lines, mapping: str) -> tuple[str, list[str], dict[str, int], int]:
    """The separator, the header's cells, where each column is, and the header's line."""
    names, best = column_names(mapping), (-1, 0, 0, [""], [""])
    asked = [column for column, own in names.items() if own[0] != column or column in NEEDED]
    for number, line in islice(((n, text) for n, text in lines if text.strip()), TITLE_LINES):
        for separator in SEPARATORS:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
            exact, plain = [cell.casefold() for cell in cells], list(map(_plain, cells))
            places = {
                column: exact.index(name.casefold())
                if name.casefold() in exact
                else plain.index(_plain(name))
                for column, own in names.items()
                for name in own[::-1]
                if _plain(name) in plain
            }
            if not (lacking := [column for column in asked if column not in places]):
                for twice in (cells[k] for k in places.values() if exact.count(exact[k]) > 1):
                    raise FootslipError(f"two columns are named {twice}", number)
                return separator, cells, places, number
            best = max(best, (len(places), len(cells), -number, lacking, cells))
    _, width, line_before, lacking, cells = best
    if width < len(NEEDED) and set(lacking) >= set(NEEDED):
        raise FootslipError("neither a RoboCup text log nor a table in UTF-8 text")
    found = short_list([cell[:30] for cell in cells if cell], 14)
    raise FootslipError(
        f"there is no column {short_list([names[column][0] for column in lacking], 9)} among "
        f'{found}; name it with columns, as in "{lacking[0]}=NAME"',
        -line_before,
    )


def read_table(lines: Lines, settings: TrackSettings) -> Tracks:
    try:
        separator, header, places, above = _header(lines, settings.columns)
    except csv.Error as error:
        raise FootslipError("neither a RoboCup text log nor a table in UTF-8 text") from error
    numeric = ("cycle", "player_x", "player_y", "ball_x", "ball_y", "body")
    readers = {column: Numbers(header[places[column]]) for column in numeric if column in places}
    factors = {column: (column != "cycle" and each.unit) or 1 for column, each in readers.items()}
    least = max(k for column, k in places.items() if column not in ("body", "kick"))
    seen, ball = Sightings(settings), (0.0, math.nan, math.nan)
    spelling: dict[str, str] = {}
    for number, cells in _rows(lines, separator, header):
        if len(cells) <= least and cells[0].startswith("#"):
            continue
        if len(cells) <= least or any(cells[len(header) :]):
            cause = (
                f"the row has {len(cells)} cells, and the header on line {above} has {len(header)}"
            )
            raise FootslipError(cause, number)
        row = {column: cells[k] for column, k in places.items() if k < len(cells)}
        cycle, x, y, ball_x, ball_y, body = (
            readers[c].read(row[c], number) * factors[c] if c in row else math.nan for c in numeric
        )
        if math.isnan(cycle):
            raise FootslipError(f"{readers['cycle'].heading} is empty", number)
        if ball != (ball := (cycle, ball_x, ball_y)) and not math.isnan(ball_x):
            seen.add(number, cycle, None, ball_x, ball_y)
        team, player = row["team_name"], re.sub(r"^0*(\d+?)([.,]0*)?$", r"\1", row["player_num"])
        if "ball" in (team.casefold(), player.casefold()):
            seen.add(number, cycle, None, x, y)
        elif team and player and team.casefold() not in _OFFICIALS:
            kicks = "kick" in row and is_kick(row["kick"], header[places["kick"]], number)
            who = spelling.setdefault(team.casefold(), team), player.casefold()
            seen.add(number, cycle, who, x, y, body, kicks)
        elif not (team and player) and not math.isnan(x):
            raise FootslipError("the row has a position, and no team or no player", number)
    for reader in readers.values():
        reader.check()
    tick, notes = _tick(readers["cycle"], settings)
    tracks = seen.tracks(tick)
    return replace(tracks, notes=(*notes, *tracks.notes))


def _tick(clock: Numbers, settings: TrackSettings) -> tuple[float, list[str]]:
    """The seconds to one unit of the first column, and a note if that is a guess."""
    name = _plain(clock.heading)
    if clock.fraction and name in ("cycle", "frame", "tick"):
        cause = f'{clock.heading} must be a whole number, not "{clock.fraction[0]}"'
        raise FootslipError(cause, clock.fraction[1])
    if "tick" in settings.changed() or name == "cycle":
        return settings.tick, []
    if clock.unit or clock.fraction or clock.is_clock or name == "seconds":
        return clock.unit or 1.0, []
    return settings.tick, [
        f"{clock.heading} is taken to count ticks of {settings.tick:g} s; see tick."
    ]


def _rows(lines: Lines, separator: str, header: list[str]) -> Iterator[tuple[int, list[str]]]:
    """A row is one line, so that a stray quote cannot swallow the rest of the file."""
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
