"""Find a table's header, and what each of its columns holds."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from ....errors import FootslipError
from ....words import nearest, short_list
from .cells import Lines, split_line

# Each column, and the other names that it is known by.
COLUMNS = {
    "cycle": ("frame", "tick", "frame_id", "frame_idx", "frame_number"),
    "team_name": ("team", "side", "team_id"),
    "player_num": ("player", "unum", "number", "player_id", "id"),
    "player_x": ("x",),
    "player_y": ("y",),
    "time": ("timestamp", "t", "seconds", "time_s", "time_ms", "timestamp_ms", "datetime"),
    "period": ("period_id", "half"),
    "ball_x": ("b_x",),
    "ball_y": ("b_y",),
    "body": ("player_body", "body_angle"),
    "kick": (),
}
REQUIRED = list(COLUMNS)[:5]  # with a row for each player. `time` may stand in for `cycle`
HOME = "home"  # in the option `columns`, the players of one team
SPARE_ID = "spare_id"  # a second column that tells players apart
SEPARATORS = ",;\t|"
TITLE_LINES = 100  # that may come before the header
MAX_COLUMNS = 5000
OTHER_FORMATS = "kloppy converts other providers' tracking data to a table"

_NOT_TRACKS = f"neither a RoboCup text log nor a table in UTF-8 text; {OTHER_FORMATS}"
_OWN_COLUMN = re.compile(r"(.+?)(?:[\W_]|(?<=\d))(x|y|body|kick|kick[ _]count)")


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    written: list[str]  # its cells
    headings: list[str]  # the same, but that Metrica's pairs of columns are named
    indices: dict[str, int]  # by the names in COLUMNS
    # With a row for each frame, each player's columns by what they hold, as in {"l1": {"x": 4}}.
    players: dict[str, dict[str, int]]
    named: dict[str, str]  # what the option `columns` says

    @property
    def is_metrica(self) -> bool:
        return self.headings != self.written


def normalised(name: str) -> str:
    """'Player X (m)' -> 'playerx'"""
    return re.sub(r"[\W_]", "", _without_unit(name))


def is_known_as(heading: str, column: str) -> bool:
    return normalised(heading) in map(normalised, (column, *COLUMNS[column]))


def find_header(lines: Lines, mapping: str) -> Header:
    named = _parse_mapping(mapping)
    best, above = (-1, 0, 0, [""], [""]), list[str]()
    for number, line in islice(((n, text) for n, text in lines if text.strip()), TITLE_LINES):
        for separator in SEPARATORS:
            written = _cells(line, separator)
            headings = _name_pairs(written, (_cells(each, separator) for each in above))
            indices = _find_columns(headings, named)
            is_long = set(indices) >= set(REQUIRED[1:])
            players = {} if is_long else _find_players(headings, indices)
            asked = [*(REQUIRED[:1] if players else REQUIRED), *(c for c in named if c != HOME)]
            found = {*indices, *(["cycle"] if "time" in indices and "cycle" not in named else [])}
            if not (missing := [column for column in dict.fromkeys(asked) if column not in found]):
                header = Header(number, separator, written, headings, indices, players, named)
                _check_repeats(header)
                return header
            best = max(best, (len(indices) + len(players), len(written), -number, missing, written))
        above = [line, *above[:3]]
    _, width, line_before, missing, cells = best
    if width < len(REQUIRED) and set(missing) >= set(REQUIRED):
        raise FootslipError(_NOT_TRACKS)
    raise FootslipError(
        f"there is no column {short_list([named.get(c, c) for c in missing], 9)} among "
        f"{short_list([cell[:30] for cell in cells if cell], 14)}; "
        f'name it with columns, as in "{missing[0]}=NAME"'
        + ("" if best[0] else f". Or {OTHER_FORMATS}"),
        -line_before,
    )


def _cells(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip()[:200] for cell in split_line(line, separator)[:MAX_COLUMNS]]
    except csv.Error as error:
        raise FootslipError(_NOT_TRACKS) from error


def _without_unit(name: str) -> str:
    return re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", name.casefold()).strip()


def _parse_mapping(mapping: str) -> dict[str, str]:
    """The table's own name for each column that the option `columns` gives."""
    named = {}
    for pair in filter(str.strip, re.split(r"[,;]", mapping)):
        ours, _, theirs = (part.strip() for part in pair.partition("="))
        meant = [c for c in COLUMNS if is_known_as(ours, c)] or [HOME] * (ours.casefold() == HOME)
        if not (theirs and meant):
            example = f"{nearest(ours, [*COLUMNS, HOME])}=NAME"
            raise FootslipError(f'columns cannot have "{pair.strip()}"; write it as {example}')
        named[meant[0]] = theirs
    return named


def _find_columns(headings: list[str], named: dict[str, str]) -> dict[str, int]:
    exact, plain = [cell.casefold() for cell in headings], list(map(normalised, headings))
    indices = {}
    for column, others in COLUMNS.items():
        found = [
            exact.index(name.casefold()) if name.casefold() in exact else plain.index(known)
            for name in ([named[column]] if column in named else [column, *others])
            if (known := normalised(name)) in plain
        ]
        if found:
            indices[column] = found[0]
        if column == "player_num" and found[1:]:
            indices[SPARE_ID] = found[1]
    taken = {indices[column] for column in named if column in indices}
    return {column: k for column, k in indices.items() if column in named or k not in taken}


def _name_pairs(cells: list[str], above: Iterable[list[str]]) -> list[str]:
    """Metrica heads two columns with one name, as in "Player7,,", under their team's name."""
    headings, after, teams = [*cells, ""], [*cells[1:], ""], dict[int, str]()
    for row in above:
        teams = {k: cell for k, cell in enumerate(row) if re.search(r"[^\W\d]", cell)} | teams
    for k, cell in enumerate(cells):
        pair = re.fullmatch(r"(?i)player\s*(\w+)|ball", cell)
        if pair and re.fullmatch(r"|Unnamed: \d+", after[k]):
            who = f"{teams.get(k, 'player')}:{pair[1]}" if pair[1] else "ball"
            headings[k : k + 2] = f"{who}_x", f"{who}_y"
    is_metrica = "ball_y" in headings and "ball_y" not in cells
    return headings[: len(cells) + bool(headings[-1])] if is_metrica else cells


def _find_players(headings: list[str], indices: dict[str, int]) -> dict[str, dict[str, int]]:
    """Each player's columns, in a table with a row for each frame. Otherwise, none."""
    found: dict[str, dict[str, int]] = {}
    for k, heading in enumerate(headings):
        if k not in indices.values() and (own := _OWN_COLUMN.fullmatch(_without_unit(heading))):
            found.setdefault(own[1], {}).setdefault(own[2].replace(" ", "_"), k)
    placed = {name: own for name, own in found.items() if {"x", "y"} <= own.keys()}
    owners = {*placed, "ball", "b"}
    players = {  # l1_arm_point is part of l1
        name: own
        for name, own in placed.items()
        if not any(name[: gap.start()] in owners for gap in re.finditer(r"[\W_]", name))
    }
    is_long = {"team_name", "player_num"} <= indices.keys() or "player_x" in indices
    return {} if is_long or not any(re.search(r"\d|home|away", n) for n in players) else players


def _check_repeats(header: Header) -> None:
    exact = [cell.casefold() for cell in header.headings]
    used = [k for own in (header.indices, *header.players.values()) for k in own.values()]
    for k in (k for k in used if k != header.indices.get(SPARE_ID) and exact.count(exact[k]) > 1):
        raise FootslipError(f"two columns are named {header.headings[k]}", header.line)
