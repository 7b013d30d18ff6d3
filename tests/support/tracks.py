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


def frame_rows(tracks, cycles=40):
    """Each cycle's (players + 1, 2) positions as shares of the pitch, with the ball last."""
    places = np.concatenate([tracks.places, tracks.ball[:, None]], axis=1)[:cycles]
    return [[f"{v:.9f}" for v in row.ravel()] for row in 0.5 + places / (105, -68)]


def metrica_text(tracks, team, name, cycles=40):
    """One team at 25 Hz, and a substitute who never comes on."""
    own = [k for k, who in enumerate(tracks.players) if who[0] == team]
    numbers = [*(tracks.players[k][1] for k in own), "12"]
    lines = [",,," + f"{name},," * len(numbers) + ",", ",,," + ",,".join(numbers) + ",,,"]
    lines += ["Period,Frame,Time [s]," + "".join(f"Player{n},," for n in numbers) + "Ball,"]
    for frame, row in enumerate(frame_rows(tracks, cycles), 1):
        cells = [cell for k in own for cell in row[2 * k : 2 * k + 2]]
        lines.append(",".join([f"1,{frame},{frame / 25}", *cells, "NaN,NaN", *row[-2:]]))
    return "\n".join(lines) + "\n"


def kloppy_text(tracks, names=None, cycles=40):
    """As `to_df().to_csv()` writes it, at 25 Hz. The second half begins with the 21st frame."""
    sides = {"attackers": "away", "defenders": "home"}
    names = names or [f"{sides[team]}_{number}" for team, number in tracks.players]
    lines = [",period_id,timestamp,frame_id,ball_state,ball_owning_team_id,ball_x,ball_y,ball_z"]
    lines[0] += ",ball_speed" + "".join(f",{name}_{part}" for name in names for part in "xyds")
    for k, row in enumerate(frame_rows(tracks, cycles)):
        stamp = f"0 days 00:00:{k % 20 / 25:09.6f}".removesuffix(".000000")
        players = "".join(f",{x},{y},," for x, y in zip(row[:-2:2], row[1::2], strict=False))
        lines.append(f"{k},{1 + k // 20},{stamp},{k + 1},alive,,{row[-2]},{row[-1]},,{players}")
    return "\n".join(lines) + "\n"


def rcg2csv_text(tracks, cycles=40):
    """The match of `log_text`, with the kick counts and the arms that some versions write."""
    parts = "t", "x", "y", "vx", "vy", "body", "neck", "arm_point_x", "arm_point_y", "kick_count"
    names = [f"{'r' if team == 'defenders' else 'l'}{n}" for team, n in tracks.players] + ["l6"]
    lines = ["#, cycle, stopped, playmode, l_name, l_score, r_name, r_score, b_x, b_y, b_vx, b_vy"]
    lines[0] += "".join(f", {name}_{part}" for name in names for part in parts)
    for cycle in range(cycles):
        x, y = tracks.ball[cycle]
        line = f"{cycle + 1},{cycle},0,play_on,Reds,0,Yellows,0,{x:.4f},{-y:.4f},0,0"
        for k, (x, y) in enumerate(tracks.places[cycle]):
            body, kicks = -np.degrees(tracks.facing[cycle, k]), tracks.kicks[:cycle, k].sum()
            line += f",3,{x:.4f},{-y:.4f},0,0,{body:.3f},-90,1,2,{7 + kicks}"
        lines.append(line + "," * len(parts))
    return "\n".join(lines) + "\n"
