import csv

import pytest

from footslip_addon.cli.main import main

from ..support.experiments import preset, stored, take_part, unrendered_set


def exported(folder):
    assert main(["study", "export", str(folder)]) == 0
    files = (folder / "results" / f"trials{more}.csv" for more in ("", "-participants"))
    return [list(csv.DictReader(f.read_text(encoding="utf-8-sig").splitlines())) for f in files]


def test_each_trial_is_a_row_that_names_its_clips(tmp_path):
    folder = unrendered_set(tmp_path, preset("strawn"))
    take_part(folder, "=1+1", replies=[31, "@home", "No", None, "Never", "None"])
    rows, (person,) = exported(folder)
    _, protocol, trials = stored(folder)["=1+1"]
    assert len(rows) == len(trials) == int(person["trials"])
    for row, trial in zip(rows, trials, strict=True):
        assert row["answer"] == ("Same", "Different")[trial["answer"]]
        assert float(row["level"]) == pytest.approx(100 - 100 * float(row["inject.speed"]))
        assert row["sha256"].split() == [protocol["clips"][c]["sha256"] for c in trial["clips"]]
        assert (row["participant"], row["response_ms"], row["unit"]) == ("'=1+1", "700", "%")
    assert (person["question_age"], person["question_gender"]) == ("31", "'@home")


def test_a_scale_or_a_sorted_clip_is_a_row(tmp_path):
    for name, count, each in (("oesker", 2 * 58, "scale"), ("mcdonnell-sorting", 8, "level")):
        (tmp_path / name).mkdir()
        take_part(folder := unrendered_set(tmp_path / name, preset(name)), "P1")
        rows, _ = exported(folder)
        assert len({(row["trial"], row[each]) for row in rows}) == len(rows) == count
    assert [int(r["score"]) for r in rows] == [
        abs(int(r["answer"]) - int(r["cloth.level"])) for r in rows
    ]


def test_a_factor_cannot_take_a_columns_name(tmp_path):
    take_part(folder := unrendered_set(tmp_path, preset("prazak-cleanup")), "P1")
    assert {row["factor_level"] for row in exported(folder)[0]} == {"50%", "75%", "99%"}


def test_an_output_is_replaced_only_if_forced(tmp_path, capsys):
    folder = unrendered_set(tmp_path, preset("quick"))
    command = ["study", "export", str(folder), "-o", str(tmp_path / "a.csv")]
    assert main(command) == 2
    assert "nobody has taken part" in capsys.readouterr().err
    take_part(folder, "P1")
    (tmp_path / "a-participants.csv").write_text("mine")
    assert main(command) == 2
    assert not (tmp_path / "a.csv").exists()
    assert main([*command, "--force"]) == 0
    assert main([*command[:-1], str(folder / "results/results.sqlite"), "--force"]) == 2
    assert stored(folder)
