"""The RoboCup simulator's text logs, versions 4 to 6: one S-expression a line."""

import math
import re
from array import array
from collections.abc import Iterable

import numpy as np

from ...errors import FootslipError
from .assemble import BALL, Positions, assemble
from .clock import Clock, Stamps
from .settings import TrackSettings
from .tracks import Player, Tracks

_SHOW = re.compile(
    r"\(show\s+(\d{1,9})(?:\s+\d+)?(?:\s*\((?:pm|tm)[^()]*\))*\s*\(\s*\(b\)([^()]*)\)", re.I
)
_PLAYER = re.compile(
    r"\s*\(\s*\(([lr])\s+(1[01]|[1-9])\)\s*-?\d+\s+(?:0x)?([0-9a-f]+)\s([^()]*)((?:\([^()]*\)\s*)*)\)",
    re.I,
)
_KICKS = re.compile(r"\(c\s+(\d{1,9})", re.I)
# Any line but a snapshot.
_OTHER = re.compile(r"|ULG\d|#.*|\((?:[a-z_]+\b(?!.*\(\(b\)).*\))", re.I)
_KICKING = 0x2  # in a player's state, which is 0 while it is not in the game


def read_log(lines: Iterable[tuple[int, str]], settings: TrackSettings) -> Tracks:
    rows, names = array("d"), {"l": "left", "r": "right"}  # line, cycle, who, x, y, body, kick
    counts: dict[Player, int] = {}
    players: dict[Player, int] = {}
    previous, started = math.nan, False
    for number, line in lines:
        if not (line := line.strip()).lower().startswith("(show"):
            if not _OTHER.fullmatch(line):
                raise FootslipError("the line is damaged: it is not a whole expression", number)
            continue
        if not (head := _SHOW.match(line)):
            raise FootslipError("this show line does not begin with a cycle and the ball", number)
        cycle, end = float(head[1]), head.end()
        if cycle < previous:
            raise FootslipError(f"cycle {cycle:.0f} comes after cycle {previous:.0f}", number)
        ball = _numbers(head[2], (4,), "the ball", number)[:2]
        rows.extend((number, cycle, BALL, *ball, math.nan, 0))
        while player := _PLAYER.match(line, end):
            end, who = player.end(), (names[player[1].lower()], str(int(player[2])))
            values = _numbers(player[4], (6, 8), f"{who[0]} player {who[1]}", number)
            state, counter = int(player[3], 16), _KICKS.search(player[5])
            # A kick shows one cycle late, once the ball has gone.
            kicked = int(counter[1]) > counts.get(who, math.inf) if counter else state & _KICKING
            counts[who] = int(counter[1]) if counter else 0
            if state:
                index = players.setdefault(who, len(players))
                rows.extend((number, cycle, index, values[0], values[1], values[4], 0))
            if state and kicked and started:
                rows.extend((number, previous, index, math.nan, math.nan, math.nan, 1))
        if (rest := line[end:].strip()) != ")":
            cause = f'cannot be read from "{rest[:30]}"' if rest else "is cut short"
            raise FootslipError(f"this show line {cause}", number)
        previous, started = cycle, True
    if not started:
        raise FootslipError("the log has no show lines")
    table = np.frombuffer(rows).reshape(-1, 7)
    clock = Clock(Stamps("cycle", table[:, 1]))
    found = table[:, 0], table[:, 3:5], table[:, 5], table[:, 6] > 0
    positions = Positions(list(players), table[:, 2].astype(int), clock.snapshots, *found)
    return assemble(positions, clock, settings)


def _numbers(text: str, counts: tuple[int, ...], whose: str, line: int) -> list[float]:
    try:
        values = list(map(float, text.split()))
    except ValueError:
        values = []
    if len(values) not in counts or not all(abs(value) < 1e15 for value in values):
        cause = f'{whose} needs {counts[0]} numbers, and has "{text.strip()[:60]}"'
        raise FootslipError(cause, line)
    return values
