"""Tracks as a table with a row for each player in each cycle, as any spreadsheet saves it."""

import csv
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from ..errors import FootslipError
from ..words import few, nearest
from .settings import TrackSettings
from .tracks import Sightings, Tracks

# Each column, and the other names that it is known by.
COLUMNS = {
    "cycle": ("frame", "tick", "time", "t", "seconds"),
    "team_name": ("team", "side"),
    "player_num": ("player", "unum", "number", "player_id", "id"),
    "player_x": ("x",),
    "player_y": ("y",),
    "ball_x": (),
    "ball_y": (),
    "body": ("player_body", "body_angle"),
    "kick": ("kicks",),
}
NEEDED = list(COLUMNS)[:5]
SEPARATORS = ",;\t|"
TITLE_LINES = 100  # that may come before the header

_NOTHING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_NO_KICK = re.compile(r"false|falsch|faux|falso|no|n|f|[0.,;\s]*")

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
    found = few([cell[:30] for cell in cells if cell], 14)
    raise FootslipError(
        f"there is no column {few([names[column][0] for column in lacking], 9)} among "
        f'{found}; name it with columns, as in "{lacking[0]}=NAME"',
        -line_before,
    )


def read_table(lines: Lines, settings: TrackSettings) -> Tracks:
    try:
        separator, header, places, above = _header(lines, settings.columns)
    except csv.Error as error:
        raise FootslipError("neither a RoboCup text log nor a table in UTF-8 text") from error
    seen, clock = Sightings(settings), header[places["cycle"]]
    least, fractions = max(k for c, k in places.items() if c not in ("body", "kick")), False
    spelling: dict[str, str] = {}
    for number, cells in _rows(lines, separator, header):
        if len(cells) <= least or any(cells[len(header) :]):
            cause = (
                f"the row has {len(cells)} cells, and the header on line {above} has {len(header)}"
            )
            raise FootslipError(cause, number)
        row = {column: cells[k] for column, k in places.items() if k < len(cells)}
        cycle, x, y, ball_x, ball_y, body = (
            _number(row.get(column, ""), header[places.get(column, 0)], number)
            for column in ("cycle", "player_x", "player_y", "ball_x", "ball_y", "body")
        )
        if math.isnan(cycle) or (cycle % 1 and _plain(clock) == "cycle"):
            raise FootslipError(f'{clock} must be a whole number, not "{row["cycle"]}"', number)
        fractions |= bool(cycle % 1)
        team, player = row["team_name"], re.sub(r"^0*(\d+?)([.,]0*)?$", r"\1", row["player_num"])
        seen.add(number, cycle, None, ball_x, ball_y)
        if "ball" in (team.casefold(), player.casefold()):
            seen.add(number, cycle, None, x, y)
        elif team and player:
            kick = row.get("kick", "").casefold()
            kicks = kick not in _NOTHING and not _NO_KICK.fullmatch(kick)
            who = spelling.setdefault(team.casefold(), team), player.casefold()
            seen.add(number, cycle, who, x, y, body, kicks)
        elif not math.isnan(x):
            raise FootslipError("the row has a position, and no team or no player", number)
    tracks = seen.tracks("kick" in places, fractions)
    if fractions or _plain(clock) == "cycle" or settings.tick != TrackSettings().tick:
        return tracks
    note = f"{clock} is taken to count ticks of {settings.tick:g} s; see tick."
    return replace(tracks, notes=(note, *tracks.notes))


def _rows(lines: Lines, separator: str, header: list[str]) -> Iterator[tuple[int, list[str]]]:
    """A row is one line, so that a stray quote cannot swallow the rest of the file."""
    for number, line in lines:
        try:
            row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        except csv.Error as error:
            raise FootslipError(f"the row cannot be read: {error}", number) from error
        cells = [cell.strip() for cell in row]
        if any(cells) and cells != header and not cells[0].startswith("#"):
            yield number, cells


def _number(text: str, column: str, line: int) -> float:
    if text.casefold() in _NOTHING:
        return math.nan
    try:
        if abs(value := float(text.replace(",", ".").replace("−", "-"))) < 1e15:
            return value
    except ValueError:
        pass
    raise FootslipError(f'{column} must be a number, not "{text[:40]}"', line)
