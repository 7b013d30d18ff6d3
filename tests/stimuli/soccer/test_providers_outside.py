"""Tables as Metrica, kloppy, rcg2csv and Last Row write them."""

import gzip
import re

import numpy as np
import pandas as pd
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.stimuli.soccer.load import load_tracks
from footslip_addon.stimuli.soccer.settings import MatchSettings

from ...support import tracks as made
from ...support.samples import beside
from ...support.tracks import animated, game, read

ATTACKERS_FIRST = [*range(5, 10), *range(5)]


def assert_is_the_game(tracks):
    assert [team for team, _ in tracks.players] == ["away"] * 5 + ["home"] * 5
    assert tracks.times == pytest.approx(np.arange(40) / 25)
    assert tracks.places == pytest.approx(game().places[:40, ATTACKERS_FIRST], abs=1e-6)
    assert tracks.ball == pytest.approx(game().ball[:40], abs=1e-6)


def test_either_of_metricas_files_brings_the_other(tmp_path):
    home, away = (
        made.metrica_text(game(), *s) for s in [("defenders", "Home"), ("attackers", "Away")]
    )
    alone = read(tmp_path, home, "Homer_Home_Team.csv")
    assert (len(alone.players), "put the other's file beside it" in alone.notes[0]) == (5, True)
    away = away.replace("Period", "First half\nPeriod")
    tracks = read(tmp_path, away.replace("Ball,\n", "Ball\n"), "Homer_Away_Team.csv")
    assert_is_the_game(tracks)
    assert read(tmp_path, home, "Homer_Home_Team.csv").digest() == tracks.digest()
    for text, cause in [
        (away[: away.index("1,31,")], "Away_Team.csv: .* different frames"),
        (home, "one team each"),
        (re.sub(r"[\d.]+\n(?=1)", "0.01\n", away), "on the ball"),
    ]:
        with pytest.raises(FootslipError, match=cause):
            read(tmp_path, text, "Homer_Away_Team.csv")


def test_kloppys_table_plays_both_halves(tmp_path):
    assert_is_the_game(read(tmp_path, made.kloppy_text(game())))


@pytest.mark.parametrize("form", ["{}", "P{}", "DFL-OBJ-{}", "{}-ab-{}c"])
def test_ids_that_show_no_team_need_a_list(form, tmp_path):
    ids = [form.format(3570 + k, k) for k in range(10)]
    text = made.kloppy_text(game(), ids)
    with pytest.raises(FootslipError, match=f'(?i)which team .* "home={ids[0]} '):
        read(tmp_path, text)
    assert_is_the_game(read(tmp_path, text, columns=f"home={' '.join(ids[:5])}"))
    with pytest.raises(FootslipError, match="puts 7 in home, and the players are"):
        read(tmp_path, text, columns="home=7")


def test_rcg2csvs_table_gives_what_its_log_does(tmp_path):
    tracks = read(tmp_path, made.rcg2csv_text(game()))
    assert (tracks.digest(), tracks.notes) == (read(tmp_path, made.log_text(game())).digest(), ())
    assert tracks.kicks.any()


@pytest.mark.parametrize("ball", [["", "0"], ["", ""], ["NaN", "1"], ["-1", "99"]])
def test_a_ball_needs_no_team(ball, tmp_path):
    rows = made.table_rows(game())
    own = [[r[0], *r[1:3], *r[5:7]] for r in rows] + [[r[0], *ball, *r[3:5]] for r in rows[::10]]
    tracks = read(tmp_path, made.table_text(own, "cycle,team,player,x,y"))
    assert (len(tracks.players), len(tracks.notes)) == (10, ball[0] == "-1")
    assert tracks.ball == pytest.approx(game().ball[:40], abs=1e-4)


def test_a_player_whose_team_is_missing_once_is_not_the_ball(tmp_path):
    rows = [[r[0], *r[1:3], *r[5:7]] for r in made.table_rows(game())]
    rows[50][1] = ""
    with pytest.raises(FootslipError, match=r"line 52: .*no team"):
        read(tmp_path, made.table_text(rows, "cycle,team,player,x,y"))


def test_a_table_past_the_limits_is_refused_before_its_rows_are_read(tmp_path):
    header = "frame,ball_x,ball_y" + "".join(f",home_{k}_x,home_{k}_y" for k in range(200))
    with pytest.raises(FootslipError, match="over 10,000,000 snapshots × players"):
        read(tmp_path, header + "\n1,damaged" * 60_000)
    with pytest.raises(FootslipError, match="larger than the limit"):
        read(tmp_path, gzip.compress(b"not a header" + b"\n" * 10_000_001, 1))


def test_metricas_own_files_are_read_as_pandas_reads_them():
    tracks = load_tracks(str(beside("tracks/metrica_home.csv")), MatchSettings())
    assert tracks.times == pytest.approx(np.arange(6) * 0.04)
    for side in ("home", "away"):
        table = pd.read_csv(beside(f"tracks/metrica_{side}.csv"), skiprows=2)
        for column in range(3, 33, 2):
            who = side, table.columns[column].removeprefix("Player")
            own = tracks.ball if who[1] == "Ball" else tracks.places[:, tracks.players.index(who)]
            true = (table.to_numpy()[:, column : column + 2] - 0.5) * (105, -68)
            assert own == pytest.approx(true, nan_ok=True)
    assert not any("noise" in note for note in animated(tracks).notes)


def test_last_rows_goal_ends_in_the_goal():
    file = beside("tracks/lastrow_liv_che.csv")
    tracks, table = load_tracks(str(file), MatchSettings(tick=0.05)), pd.read_csv(file)
    sizes = table.groupby("team").player.nunique().to_dict()
    assert [team for team, _ in tracks.players] == [t for t, n in sizes.items() for _ in range(n)]
    assert tracks.times[-1] == pytest.approx(table.frame.max() / 20)
    assert abs(tracks.ball[-1]) == pytest.approx([52.5, 0], abs=3.66)
