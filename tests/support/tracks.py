"""Tracks written as the simulator and as a spreadsheet would, and the real attack."""

from functools import cache

import numpy as np

from footslip_addon.stimuli.soccer.animation import animate_match, count_frames
from footslip_addon.stimuli.soccer.generator import generate_match
from footslip_addon.stimuli.soccer.load import load_tracks
from footslip_addon.stimuli.soccer.settings import MatchSettings

from .samples import real

HEADER = "cycle,team_name,player_num,ball_x,ball_y,player_x,player_y,body,kick"


def attack():
    return real("../tracks/mt2018-yushan2018-attack.csv")


@cache
def game():
    return generate_match(4, 3, 1)


def table_rows(tracks, cycles=40):
    return [
        [
            *(str(cycle), team, number),
            *(
                f"{v:.4f}"
                for v in (*tracks.ball[cycle] * (1, -1), *tracks.places[cycle, k] * (1, -1))
            ),
            f"{-np.degrees(tracks.facing[cycle, k]):.3f}",
            '"55.5,-12"' if tracks.kicks[cycle, k] else "",
        ]
        for cycle in range(cycles)
        for k, (team, number) in enumerate(tracks.players)
    ]


def table_text(rows, header=HEADER):
    return "\n".join([header, *map(",".join, rows)]) + "\n"


def log_text(tracks, cycles=40):
    """Version 5. The defenders are on the right, and each side has players who are not in play."""
    lines = ["ULG5", '(server_param (goal_width 14.02)(team_l_start ""))', "(playmode 0 play_on)"]
    lines += ["(team 0 Reds Yellows 0 0)", '(msg 0 1 "(change_player_type l 2 (3")']
    for cycle in range(cycles):
        x, y = tracks.ball[cycle]
        line = f"(show {cycle} ((b) {x:.4f} {-y:.4f} 0 0)"
        for k, (team, number) in enumerate(tracks.players):
            (x, y), body = tracks.places[cycle, k], -np.degrees(tracks.facing[cycle, k])
            side, state = "r" if team == "defenders" else "l", "0x9" if number == "1" else "0x1"
            line += (
                f" (({side} {number}) 3 {state}"
                f" {x:.4f} {-y:.4f} 0 -0 {body:.3f} -90{' 12.5 30' if k == 2 else ''} (v h 180)"
                f" (s 8000 1 1 130600){' (f l 2)' if k == 3 else ''}"
                f" (c {7 + tracks.kicks[:cycle, k].sum()} 0 5 0 1 9 0 0 0 0 0))"
            )
        lines.append(line + " ((l 6) 0 0 -18 -37 0 0 0 0 (v h 90) (s 8000 1 1) (c 0 0 0)))")
    return "\n".join(lines) + "\n"


def read(folder, text, name="tracks.csv", **settings):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return load_tracks(str(folder / name), MatchSettings(**settings))


def animated(tracks, fps=30, seconds=0, **options):
    settings = MatchSettings(**options)
    return animate_match(tracks, settings, fps, count_frames(tracks, settings, fps, seconds))
