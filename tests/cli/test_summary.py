import csv
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from footslip_addon.cli import console
from footslip_addon.cli.summary import student_95

from ..support.published import smpl_walks
from ..support.samples import walk_text
from .inspect_report.test_page import numbers, read, rows


def lines(out):
    return [json.loads(line) for line in out.splitlines()]


def copied(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy("walk.bvh", name)


@pytest.fixture
def methods(footslip):
    for mm in (20, 35, 60):
        footslip(f"inject walk.bvh -o ours/{mm}.bvh --front {mm}")
    copied("real/a.bvh")


@pytest.mark.parametrize("degrees", [1, 2, 3, 9, 30, 4000, 100_000])
def test_the_quantile_is_students(degrees):
    assert student_95(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=1e-3)


def test_a_row_has_the_mean_and_interval_of_its_clips_in_every_form(footslip, methods):
    clips = lines(footslip("inspect ours --json")[1])
    status, out, _ = footslip("inspect real ours --summary --json --table a.csv --report a.html")
    real, ours = lines(out)
    assert (status, real["folder"], ours["folder"], ours["clips"]) == (0, "real", "ours", 3)
    assert (real["slip_mm"]["clips"], real["slip_mm"]["low"]) == (1, None)
    with Path("a.csv").open(encoding="utf-8-sig") as stream:
        record = list(csv.DictReader(stream))[1]
    for key, values in {
        "slip_mm": [clip["slip_mm"]["mean"] for clip in clips],
        "weighted_skate_cm": [clip["skating"]["weighted_cm"] for clip in clips],
        "pfc": [clip["skating"]["pfc"] for clip in clips],
    }.items():
        expected = [np.mean(values), *stats.t.interval(0.95, 2, np.mean(values), stats.sem(values))]
        found = [ours[key][part] for part in ("mean", "low", "high")]
        assert found == pytest.approx(expected, rel=1e-3, abs=3e-4)
        assert [float(record[key + end]) for end in ("", "_low", "_high")] == found
    mean, low, high = (ours["slip_mm"][part] for part in ("mean", "low", "high"))
    cell, page = f"{mean:.1f} ± {high - mean:.1f}", read()
    assert rows(page, "Summary")[1]["Slip mm"] == cell
    dot, line = page.find(".//*[@id='plots']/figure").findall(".//*[@class='track']")[1]
    assert numbers(dot.get("style")) == pytest.approx([100 * mean / high], abs=0.01)
    assert numbers(line.get("style")) == pytest.approx([100 * max(low, 0) / high, 0], abs=0.01)
    text = footslip("inspect real ours --summary --table a.tex")[1]
    assert cell in text.splitlines()[2]
    assert rf"${mean:.1f}^{{\pm {high - mean:.1f}}}$" in Path("a.tex").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("named", "expected"),
    [
        ("all", {"all/a": 2, "all/b": 1, "all": 1}),
        ("all/b all/a", {"all/b": 1, "all/a": 2}),
        ("all all/b", {"all": 3, "all/b": 1}),
        ("all/a/1.bvh all/b/1.bvh walk.bvh", {"all/a": 1, "all/b": 1, ".": 1}),
    ],
)
def test_which_clips_share_a_row(named, expected, footslip):
    copied("all/a/1.bvh", "all/a/deep/2.bvh", "all/b/1.bvh", "all/loose.bvh")
    found = lines(footslip(f"inspect {named} --summary --json")[1])
    assert [(row["folder"], row["clips"]) for row in found] == list(expected.items())


def test_clips_that_failed_or_have_no_steps_are_counted_and_are_not_zero_slip(footslip):
    footslip("inject walk.bvh -o a/slip.bvh --front 40")
    Path("a/cut.bvh").write_text(walk_text()[:-50])
    head, motion = walk_text().split("MOTION")
    Path("a/pose.bvh").write_text("\n".join([f"{head}MOTION\nFrames: 1", *motion.split("\n")[2:4]]))
    Path("empty").mkdir()
    slip = lines(footslip("inspect a/slip.bvh --json")[1])[0]["slip_mm"]["mean"]
    status, out, _ = footslip("inspect a empty --summary --json --report a.html --table a.tex")
    a, empty = lines(out)
    assert (status, a["clips"], a["failed"], a["no_steps"]) == (2, 2, 1, 1)
    assert (a["slip_mm"]["mean"], a["slip_mm"]["clips"], a["jitter"]["clips"]) == (slip, 1, 1)
    assert (empty["clips"], empty["failed"], empty["pfc"]["mean"]) == (0, 1, None)
    text = footslip("inspect a empty --summary")[1]
    for shown in (text, *(Path(f"a.{end}").read_text("utf-8") for end in ("html", "tex"))):
        assert all(note in shown for note in a["notes"])
    assert len(a["notes"]) == 3
    assert "{empty} & 0 & 0 & 1 & - &" in Path("a.tex").read_text("utf-8")


def test_the_published_floor_is_the_files_zero_and_a_floor_elsewhere_is_said(footslip):
    head, motion = walk_text().split("Frame Time")
    time, *frames = (row.split() for row in motion.splitlines())
    raised = [" ".join([x, str(float(y) + 100), *rest]) for x, y, *rest in frames]
    Path("high.bvh").write_text("\n".join([f"{head}Frame Time{' '.join(time)}", *raised, ""]))
    [row] = lines(footslip("inspect high.bvh --summary --json")[1])
    assert row["float_mm"]["mean"] == pytest.approx(995, abs=3)
    assert "--floor" in row["notes"][0]
    assert "--floor" in footslip("inspect high.bvh")[1]
    [row] = lines(footslip("inspect high.bvh --summary --json --floor 1")[1])
    assert (row["float_mm"]["mean"], row["notes"]) == (pytest.approx(0, abs=1), [])


def test_beside_a_summary_the_page_draws_only_the_worst_clips(footslip, methods, monkeypatch):
    monkeypatch.setattr("footslip_addon.cli.inspect_report.page.WORST_SHOWN", 2)
    assert "4 files measured" in footslip("inspect ours real --summary --report a.html")[1]
    assert [Path(row["File"]).stem for row in rows(read(), "Files")] == ["60", "35"]
    assert [row["Clips"] for row in rows(read(), "Summary")] == ["3", "1"]
    footslip("inspect ours real --report a.html --force")
    assert len(rows(read(), "Files")) == 4


def test_a_long_summary_shows_progress_and_gives_a_repeated_note_once(footslip, monkeypatch):
    monkeypatch.setattr(console, "LOG_INTERVAL", -1)
    Path("a").mkdir()
    for name in "xyz":
        np.save(f"a/{name}.npy", smpl_walks(1, 20)[0][:, [*range(22), 20, 21]])
    _, out, err = footslip("inspect a --summary")
    [note] = lines(footslip("inspect a/x.npy --json")[1])[0]["notes"]
    assert f"3 of 3 clips with a note like that on {Path('a/x.npy')}: {note}" in out
    assert [line.split(",")[0] for line in err.splitlines()] == ["File 1 of 3", "File 2 of 3"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_folder_names_stay_text(footslip):
    names = ["=1+1", "[a]_b&c%d#$", "\\input{x}~^<b>--|\"`'", "é\n\\x\udcff"]
    copied(*(f"{name}/a.bvh" for name in names))
    footslip("inspect --table a.csv --report a.html", *names)
    shown = [*names[:3], "é\\n\\x\\udcff"]
    with Path("a.csv").open(encoding="utf-8-sig") as stream:
        assert [row["folder"] for row in csv.DictReader(stream)] == ["'=1+1", *shown[1:]]
    assert [row["Folder"] for row in rows(read(), "Summary")] == shown
    footslip("inspect --table a.tex", *names)
    latex = Path("a.tex").read_text(encoding="utf-8")
    assert r"{[a]\_b\&c\%d\#\$} & 1 &" in latex
    assert r"{\textbackslash{}input\{x\}\textasciitilde{}" in latex


@pytest.mark.parametrize(("name", "cause"), [("old.csv", "--force"), ("walk.bvh", ".csv or .tex")])
def test_the_table_is_checked_before_the_work(name, cause, footslip):
    Path("old.csv").write_text("precious")
    status, out, err = footslip(f"inspect walk.bvh --table {name}")
    assert (status, out, cause in err, Path("old.csv").read_text()) == (2, "", True, "precious")
