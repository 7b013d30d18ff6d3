"""Load tracks from a RoboCup log or a table, or generate them."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO

from ...errors import FootslipError, errors_in
from .animation import Match, animate_match, count_frames
from .generator import generate_match
from .log_reader import read_log
from .settings import GENERATED, MatchSettings
from .table_reader import read_table
from .tracks import Tracks

MAX_TEXT = 500_000_000  # characters, once unpacked
MAX_LINES = 10_000_000
MAX_LINE_LENGTH = 1_000_000
TOO_LARGE = f"larger than the limit of {MAX_TEXT // 10**6} MB or {MAX_LINES:,} lines"


def load_match(name: str, settings: MatchSettings, fps: float, seconds: float) -> Match:
    """Load tracks and animate them for `seconds`, or with 0 to their end."""
    tracks = load_tracks(name, settings)
    return animate_match(tracks, settings, fps, count_frames(tracks, settings, fps, seconds))


def load_tracks(name: str, settings: MatchSettings) -> Tracks:
    if name == GENERATED:
        return generate_match(*settings.skills(), settings.seed)
    with errors_in(name), Path(name).open("rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_TEXT:
            raise FootslipError(TOO_LARGE)
        data = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        stream = io.TextIOWrapper(data, "utf-8-sig", "backslashreplace")
        lines = _numbered_lines(stream)
        first = next((each for each in lines if each[1].strip()), None)
        if not first:
            raise FootslipError("the file is empty")
        if re.match(r"ULG[\x00-\x03]", first[1]):
            raise FootslipError("this is a binary log; convert it to text with rcgconvert")
        if "\0" in first[1]:
            raise FootslipError("this is not UTF-8 text; from a spreadsheet, save it as CSV")
        if re.match(r'\s*\[?\s*(\{\s*"|\[\s*$|JSON)', first[1]):
            raise FootslipError("this is JSON, and only text logs and tables can be read")
        is_log = re.match(r"\s*(ULG\d|\()", first[1], re.IGNORECASE) and "," not in first[1][:99]
        return (read_log if is_log else read_table)(chain([first], lines), settings)


def _numbered_lines(stream: IO[str]) -> Iterator[tuple[int, str]]:
    number = size = 0
    try:
        while line := stream.readline(MAX_LINE_LENGTH):
            number, size = number + 1, size + len(line)
            if len(line) == MAX_LINE_LENGTH:
                raise FootslipError(f"the line has over {MAX_LINE_LENGTH:,} characters", number)
            if size > MAX_TEXT or number > MAX_LINES:
                raise FootslipError(TOO_LARGE)
            yield number, line
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise FootslipError(f"the gzip data is damaged: {error}", number + 1) from error
