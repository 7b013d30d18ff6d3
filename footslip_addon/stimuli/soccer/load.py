"""Load tracks from a RoboCup log or a table, or generate them."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO

from ...errors import FootslipError, errors_in
from .animation import Match, animate_match, count_frames
from .assemble import join_teams
from .generator import generate_match
from .log_reader import read_log
from .settings import GENERATED, MatchSettings
from .tables.cells import Lines
from .tables.header import OTHER_FORMATS, find_header
from .tables.reader import read_table
from .tracks import Tracks

MAX_TEXT = 500_000_000  # bytes, once unpacked
MAX_LINES = 10_000_000
MAX_LINE_LENGTH = 1_000_000
TOO_LARGE = f"larger than the limit of {MAX_TEXT // 10**6} MB or {MAX_LINES:,} lines"

_CONVERT_LOG = "rcgverconv -v 5 -o NEW.rcg OLD.rcg"
_REFUSED = {  # by how the first line begins
    r"ULG[\x00-\x03]": f"this is a binary log; convert it to text with {_CONVERT_LOG}",
    r"PK\x03\x04": "this is a workbook or a zip file; save it as CSV, or unpack it",
    r".*\x00": "this is not UTF-8 text; from a spreadsheet, save it as CSV",
    r'\s*+\[?\s*+(\{\s*+("|$)|\[\s*+$|JSON)': (
        f"this is JSON; convert a RoboCup log with {_CONVERT_LOG}, and {OTHER_FORMATS}"
    ),
    r"\s*+<": f"this is XML; {OTHER_FORMATS}",
}
_SIDES = {"home": "away", "Home": "Away", "HOME": "AWAY"}
_SIDES |= {away: home for home, away in _SIDES.items()}


def load_match(name: str, settings: MatchSettings, fps: float, seconds: float) -> Match:
    """Load tracks and animate them for `seconds`, or with 0 to their end."""
    tracks = load_tracks(name, settings)
    return animate_match(tracks, settings, fps, count_frames(tracks, settings, fps, seconds))


def load_tracks(name: str, settings: MatchSettings) -> Tracks:
    if name == GENERATED:
        return generate_match(*settings.skills(), settings.seed)
    tracks, is_one_team = _read(name, settings)
    if not is_one_team:
        return tracks
    with errors_in(name):
        if other := _other_team(Path(name)):
            tracks = join_teams(tracks, _read(str(other), settings)[0])
            note = f"The other team is read from {other.name}."
        else:
            note = (
                "This file has one team. To show both, put the other's file beside it, under "
                "names that differ only in Home and Away."
            )
    return replace(tracks, notes=(note, *tracks.notes))


def _read(name: str, settings: MatchSettings) -> tuple[Tracks, bool]:
    """A file's tracks, and whether it is one of a pair, with a team in each."""
    with errors_in(name), _open(Path(name)) as (lines, length):
        first = next((each for each in lines if each[1].strip()), None)
        if not first:
            raise FootslipError("the file is empty")
        for cause in (cause for sign, cause in _REFUSED.items() if re.match(sign, first[1])):
            raise FootslipError(cause)
        lines = chain([first], lines)
        if re.match(r"\s*(ULG\d|\()", first[1], re.IGNORECASE) and "," not in first[1][:99]:
            return read_log(lines, settings), False
        header = find_header(lines, settings.columns)
        tracks = read_table(header, lines, length, settings)
        return tracks, bool(header.players) and len({team for team, _ in tracks.players}) == 1


def _other_team(path: Path) -> Path | None:
    """The file beside it whose name has Away for Home, or Home for Away."""
    names = (
        path.name[: side.start()] + _SIDES[side[0]] + path.name[side.end() :]
        for side in re.finditer("|".join(_SIDES), path.name)
    )
    return next(filter(Path.is_file, map(path.with_name, names)), None)


@contextmanager
def _open(path: Path) -> Iterator[tuple[Lines, int]]:
    """A file's lines, and their number. It is measured first, to refuse a huge one quickly."""
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_TEXT:
            raise FootslipError(TOO_LARGE)
        data = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        size = length = 0
        try:
            while block := data.read(2**16):
                size, length = (
                    size + len(block),
                    length + (block.count(b"\n") or block.count(b"\r")),
                )
                if size > MAX_TEXT or length > MAX_LINES:
                    raise FootslipError(TOO_LARGE)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise FootslipError(f"the gzip data is damaged: {error}") from error
        data.seek(0)
        with io.TextIOWrapper(data, "utf-8-sig", "backslashreplace") as stream:
            yield _numbered_lines(stream), length


def _numbered_lines(stream: IO[str]) -> Lines:
    number = 0
    while line := stream.readline(MAX_LINE_LENGTH):
        number += 1
        if len(line) == MAX_LINE_LENGTH:
            raise FootslipError(f"the line has over {MAX_LINE_LENGTH:,} characters", number)
        yield number, line
