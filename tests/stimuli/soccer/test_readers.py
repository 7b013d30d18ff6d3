import gzip
import re

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.stimuli.soccer.load import load_tracks
from footslip_addon.stimuli.soccer.settings import MatchSettings

from ...support.tracks import HEADER, attack, game, log_text, read, table_rows, table_text

ATTACKERS_FIRST = [*range(5, 10), *range(5)]


def clean():
    return table_text(table_rows(game()))


def semicolons(text):
    return re.sub(r',(?=[^"]*("[^"]*"[^"]*)*$)', ";", text, flags=re.M).replace(".", ",")


def by_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


@pytest.mark.parametrize("name", ["a.csv", "a.rcg", "a.rcg.gz", "A.CSV.GZ"])
def test_a_log_and_a_table_give_what_was_written(name, tmp_path):
    text, true = (log_text(game()) if "rcg" in name else clean()).encode(), game()
    tracks = read(tmp_path, gzip.compress(text) if "gz" in name.lower() else text, name)
    assert tracks.times == pytest.approx(np.arange(40) / 10)
    assert tracks.places == pytest.approx(true.places[:40, ATTACKERS_FIRST], abs=1e-4)
    assert tracks.facing == pytest.approx(true.facing[:40, ATTACKERS_FIRST], abs=1e-4)
    assert tracks.ball == pytest.approx(true.ball[:40], abs=1e-4)
    assert tracks.kicks[:39].tolist() == true.kicks[:39, ATTACKERS_FIRST].tolist()
    assert tracks.kicks.any()
    assert tracks.notes == ()


def test_the_real_attack_is_read_as_its_notes_describe():
    tracks = load_tracks(str(attack()), MatchSettings())
    assert (tracks.places.shape, tracks.cycles[0], tracks.cycles[-1]) == ((200, 22, 2), 256, 455)
    assert tracks.players[9:12] == [("MT2018", "10"), ("MT2018", "11"), ("YuShan2018", "1")]
    assert tracks.places[0, 0].tolist() == [-24.9572, 2.6233]
    assert np.isnan(tracks.facing).all()
    assert tracks.kicks.sum() == attack().read_text().count('"') / 2


SAVED = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "decimal commas": lambda text: "sep=;\n" + by_line(semicolons)(text),
    "tabs": by_line(lambda line: line.replace(",", "\t", 8)),
    "title": lambda text: "Attack 3, second half,,,\n,,,,\n\n" + text + ",,,,,,,,\n\n",
    "spare columns": by_line(lambda line: f",{line},,"),
    "no last cell": by_line(lambda line: line.rstrip(",")),
    "headings": lambda text: text.replace(
        HEADER, "Cycle,Team,Player,Ball X,Ball Y,X (m),Y (m),Body,KICK"
    ),
    "spaces": by_line(lambda line: line.replace(",", ", ", 8)),
    "floats": lambda text: re.sub(r"^(\d+),(\w+),(\d+)", r"\1.0,\2,\3.0", text, flags=re.M),
    "booleans": lambda text: text.replace('"55.5,-12"', "TRUE").replace(",\n", ",FALSE\n"),
    "sorted": lambda text: "\n".join(
        [HEADER, *sorted(text.splitlines()[1:], key=lambda r: r[-12:])]
    ),
    "units row": lambda text: text.replace("\n", "\n,,,m,m,m,m,deg,\n", 1),
    "padded with NUL": lambda text: text.replace("defenders", "defenders\0", 1),
    "pasted twice": lambda text: text + text,
}


@pytest.mark.parametrize("way", SAVED)
def test_a_spreadsheets_table_gives_the_same_tracks(way, tmp_path):
    assert SAVED[way](clean()) != clean()
    tracks = read(tmp_path, SAVED[way](clean()))
    assert (tracks.digest(), tracks.notes) == (read(tmp_path, clean()).digest(), ())


def test_other_columns_units_and_origins_can_be_named(tmp_path):
    true, rows = read(tmp_path, clean()), table_rows(game())
    moved = [
        [
            f"{int(r[0]) * 5}",
            r[1],
            r[2],
            *(f"{100 * (float(v) + o):.2f}" for v, o in zip(r[5:7], (52.5, 34), strict=True)),
        ]
        for r in rows + [[r[0], "Ball", "", "", "", r[3], r[4]] for r in rows[::10]]
    ]
    text = table_text(moved, "Sample,Club,Shirt,East,South")
    with pytest.raises(FootslipError, match=r"line 1: there is no column cycle, .* among Sample"):
        read(tmp_path, text)
    names = "cycle=sample, team=Club; player_num=Shirt, x=East, player_y=South"
    with pytest.raises(FootslipError, match=r"line 2: .* far off the pitch.*scale"):
        read(tmp_path, text, columns=names)
    tracks = read(tmp_path, text, columns=names, scale=0.01, tick=0.02)
    assert tracks.times == pytest.approx(true.times)
    assert tracks.places == pytest.approx(true.places, abs=1e-4)
    assert tracks.ball == pytest.approx(true.ball, abs=1e-4)
    assert (tracks.kicks, "from a corner" in tracks.notes[0]) == (None, True)
    with pytest.raises(FootslipError, match="write it as player_x=NAME"):
        read(tmp_path, text, columns="playr_x=East")


def test_repeated_cycles_keep_their_first_and_long_gaps_are_cut_out(tmp_path):
    rows = table_rows(game(), 80)
    again = [[*row[:5], "1", "1", *row[7:]] for row in rows[100:110]]
    tracks = read(
        tmp_path, table_text(rows[:110] + again + rows[110:200] + rows[250:300] + rows[700:])
    )
    assert tracks.places[10] == pytest.approx(game().places[10, ATTACKERS_FIRST], abs=1e-4)
    assert np.diff(tracks.times)[[19, 24]] == pytest.approx([0.6, 0.1])
    assert "1 repeated cycle" in tracks.notes[0]
    assert "cut out, after 29" in tracks.notes[1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda row: [*row[:5], "12.x", *row[6:]], 'player_x must be a number, not "12.x"'),
        (lambda row: [*row[:5], "inf", *row[6:]], "player_x must be a number"),
        (lambda row: row[:6], "the row has 6 cells"),
        (lambda row: [*row, "3", "4"], "the row has 11 cells"),
        (lambda row: ["", *row[1:]], "cycle is empty"),
        (lambda row: ["5.5", *row[1:]], "cycle must be a whole number"),
        (lambda row: [*row[:8], "maybe"], "kick must be a number, yes, no or empty"),
        (lambda row: [row[0], "", *row[2:]], "no team or no player"),
        (lambda row: [row[0], "defendors", *row[2:]], "there are 3 teams"),
        (lambda row: [row[0], '"defenders', *row[2:]], "the row has 2 cells"),
        (lambda row: [*row[:5], "12345", *row[6:]], "far off the pitch"),
    ],
)
def test_a_damaged_row_is_named(change, cause, tmp_path):
    rows = table_rows(game())
    rows[50] = change(rows[50])
    with pytest.raises(FootslipError, match=f"tracks.csv, line 52: .*{cause}"):
        read(tmp_path, table_text(rows))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda line: line[:-1], "cut short"),
        (lambda line: line[:300], "cannot be read from"),
        (lambda line: line[200:], "damaged"),
        (lambda line: line.replace(" 0 -0 ", " 0 x ", 1), "right player 1 needs 6 numbers"),
        (lambda line: line.replace(" 0 0)", " nan 0)", 1), "the ball needs 4 numbers"),
        (lambda line: line.replace("((b)", "(", 1), "does not begin with a cycle and the ball"),
        (lambda line: line.replace("show", "shw"), "damaged"),
        (lambda line: line.replace("show 6", "show 2"), "cycle 2 comes after cycle 5"),
        (lambda line: line.replace("(l 2) 3", "(l 22) 3"), "cannot be read from"),
        (lambda line: line.replace(" 0 -0 ", " 0 0 0 ", 1), "needs 6 numbers"),
        (lambda line: '(msg 1 1 "x")' + line, "damaged"),
    ],
)
def test_a_damaged_log_line_is_named(change, cause, tmp_path):
    lines = log_text(game()).splitlines()
    lines[11] = change(lines[11])
    with pytest.raises(FootslipError, match=f"a.rcg, line 12: .*{cause}"):
        read(tmp_path, "\n".join(lines), "a.rcg")


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (b"", "a.csv", "empty"),
        (HEADER.encode(), "a.csv", "no players"),
        (HEADER.encode("utf-16"), "a.csv", "UTF-8"),
        (b"ULG\x03\x00\x01", "a.rcg", "binary log; .* rcgverconv"),
        (b'[\n{"version": 1}', "a.rcg", "JSON; .* rcgverconv .* kloppy"),
        (b"<?xml version='1.0'?>", "a.xml", "XML; kloppy"),
        (b"100:1,1,1,-50,3,0.1;:0,0,0,H,Alive;:", "a.dat", "no column .* kloppy"),
        (b"ULG5\n(playmode 0 play_on)\n", "a.rcg", "no show lines"),
        (gzip.compress(b"x" * 2_000_000), "a.csv.gz", "line 1: the line has over"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_tracks_is_refused(data, name, cause, tmp_path):
    with pytest.raises(FootslipError, match=cause):
        read(tmp_path, data, name)


def test_a_download_that_broke_off_is_named(tmp_path):
    with pytest.raises(FootslipError, match="the gzip data is damaged"):
        read(tmp_path, gzip.compress(log_text(game()).encode())[:-900], "a.rcg.gz")


def rewritten(change):
    return [[*row[:3], *change(*map(float, row[3:7])), *row[7:]] for row in table_rows(game())]


@pytest.mark.parametrize("whole", [1, 100, 120])
def test_shares_of_the_pitch_are_read_and_other_units_need_its_corners(whole, tmp_path):
    def shares(*xy):
        return (f"{whole * (0.5 + v / s):.8f}" for v, s in zip(xy, (105, 68) * 2, strict=True))

    wide = [["0", "defenders", "6", "0", "0", "0", "30", "", ""]] * 9  # someone by the far line
    true = read(tmp_path, table_text(table_rows(game()) + wide))
    text = table_text(rewritten(shares) + [[*r[:3], *shares(0, 0, 0, 30), *r[7:]] for r in wide])
    if whole == 120:
        with pytest.raises(FootslipError, match="is no pitch in metres; give its corners"):
            read(tmp_path, text)
    tracks = read(tmp_path, text, pitch="0,0; 120,120" if whole == 120 else "")
    assert tracks.places == pytest.approx(true.places, abs=1e-4, nan_ok=True)
    assert [f"from 0 to {whole} across" in note for note in tracks.notes] == [True] * (whole < 120)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (
            lambda: rewritten(lambda *xy: (f'"{round(100 * v):,}"' for v in xy)),
            "thousands separators",
        ),
        (lambda: [[str(int(r[0]) % 20), *r[1:]] for r in table_rows(game())], "as at half time"),
        (lambda: [[*row[:8], "3"] for row in table_rows(game())], "running count"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(rows, cause, tmp_path):
    with pytest.raises(FootslipError, match=cause):
        read(tmp_path, table_text(rows()))


def test_referees_and_comments_are_passed_over_and_odd_labels_kept_apart(tmp_path):
    text = clean().replace(",1,", ",Möller,").replace(",2,", ",Müller,")
    tracks = read(tmp_path, f"{text}# the end\n3,Referee,1,,,5,5,,\n".encode("cp1252"))
    assert (len(tracks.players), tracks.notes) == (10, ())
