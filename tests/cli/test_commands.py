import json
import sys

import pytest

from footslip_addon.cli.main import main
from footslip_addon.jobs import find_blender

from ..support import reference


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, walk_file):
    monkeypatch.chdir(tmp_path)

    def run(line):
        return main(line.split()), *capsys.readouterr()

    return run


def test_inject_inspect_and_clean(run):
    assert "asked 40, measured 40.0" in run("inject walk.bvh -o slip.bvh --front 40")[1]
    assert "Added position channels" in run("clean slip.bvh -o clean.bvh --method Kovar")[1]
    status, out, err = run("inspect --json walk.bvh slip.bvh clean.bvh")
    walk, slip, clean = map(json.loads, out.splitlines())
    assert (status, err) == (0, "")
    assert (walk["file"], walk["frames"], walk["first_frame"]) == ("walk.bvh", 180, 0)
    assert (walk["fps"], walk["up"], walk["metres_per_unit"]) == (60, "Y", 0.01)
    assert walk["legs"]["right"]["ball"] == "RightToeBase"
    step = slip["steps"][2]
    assert (step["foot"], step["direction"]) == ("left", "gliding")
    assert step["slip_per_step_mm"] == pytest.approx(40, abs=1)
    assert (step["visibility"]["grid"]["noticeable"], slip["steps"][-1]["end"]) == (True, 179)
    assert clean["slip_mm"]["max"] < 1 < 40 < slip["slip_mm"]["max"]


def test_the_text_report_gives_directions_and_thresholds(run):
    run("inject walk.bvh -o slip.bvh --side -20")
    out = run("inspect slip.bvh")[1]
    assert all(text in out for text in ("inwards      grid, plain", "14 ± 5 mm", "17.1%"))


def test_exit_statuses(run):
    run("inject walk.bvh -o slip.bvh --speed 1.1")
    assert run("inspect walk.bvh --fail-above 5")[0] == 0
    assert run("inspect walk.bvh slip.bvh --fail-above 5")[0] == 1
    assert run("inspect missing.bvh slip.bvh --fail-above 5")[0] == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("inject walk.bvh -o a.bvh", "is required"),
        ("inject walk.bvh -o a.bvh --speed 1.1 --side 3", "not allowed"),
        ("inject walk.bvh -o a.bvh --speed 2.5", "from 0 to 2"),
        ("inject walk.bvh -o a.bvh --front nan", "front must be"),
        ("clean walk.bvh -o walk.bvh --force", "never overwritten"),
        ("clean walk.bvh -o . --force", "never overwritten"),
        ("clean walk.bvh b/walk.bvh -o out", "overwrite each other"),
        ("clean walk.bvh b.bvh -o out.bvh", "need a folder"),
        ("clean walk.bvh -o walk.bvh/a.bvh", "walk.bvh/a.bvh"),
        ("clean walk.bvh -o a.bvh --method lengthen --no-stretch", "stretching"),
        ("render walk.bvh -o a.mp4 --size 0x4", "size must be"),
        ("render walk.bvh -o a.mp4 --size 101x100", "even"),
        ("render walk.bvh -o a.avi", "must be an .mp4"),
        ("render missing.bvh -o a.mp4", "missing.bvh"),
    ],
)
def test_mistakes_get_a_message_and_change_nothing(line, cause, run, tmp_path, walk_file):
    before = walk_file.read_bytes()
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert cause in err
    assert list(tmp_path.iterdir()) == [walk_file]
    assert walk_file.read_bytes() == before


def test_an_existing_output_needs_force_and_outlives_bad_input(run, tmp_path, walk_file):
    out = tmp_path / "out.bvh"
    out.write_text("precious")
    (tmp_path / "cut.bvh").write_text(walk_file.read_text()[:-50])
    assert "--force" in run("clean walk.bvh -o out.bvh")[2]
    last = walk_file.read_text().count("\n")
    assert f"cut.bvh, line {last}: the row is cut off" in run("clean cut.bvh -o out.bvh --force")[2]
    assert out.read_text() == "precious"
    assert run("clean walk.bvh -o out.bvh --force")[0] == 0
    assert len(reference.read(out).rows) == 180


def test_one_bad_file_does_not_stop_the_rest(run, tmp_path):
    (tmp_path / "empty.bvh").touch()
    status, _, err = run("clean empty.bvh walk.bvh -o cleaned")
    assert (status, err.splitlines()[0]) == (2, "footslip: empty.bvh: the file is empty")
    assert [file.name for file in (tmp_path / "cleaned").iterdir()] == ["walk.bvh"]


def test_a_program_that_is_not_blender_is_named(run, monkeypatch, tmp_path, walk_file):
    monkeypatch.setenv("FOOTSLIP_BLENDER", sys.executable)
    assert find_blender.version_of(sys.executable) is None
    status, _, err = run("render walk.bvh -o a.mp4")
    assert status == 2
    assert "not Blender 4.2 or later" in err
    assert list(tmp_path.iterdir()) == [walk_file]


def test_a_walk_goes_on_the_spot_and_back_and_keeps_a_marked_slide(run):
    def inspected(name):
        return json.loads(run(f"inspect --json {name}")[1])

    assert "1.2 m/s" in run("clean walk.bvh -o spot.bvh --method root --in-place")[2]
    assert inspected("spot.bvh")["on_the_spot"]
    assert run("clean spot.bvh -o back.bvh --method root")[0] == 0
    assert inspected("back.bvh")["slip_mm"]["max"] < 1
    run("inject walk.bvh -o slip.bvh --speed 1.1")
    assert "channels" not in run("clean slip.bvh -o part.bvh --ranges right=0")[1]
    assert all(
        (s["slip_mm"] > 20) == (s["foot"] == "right") for s in inspected("part.bvh")["steps"]
    )


def test_study_new_writes_a_preset_and_never_over_a_file(footslip):
    assert footslip("study new Strawn -o s.toml")[:2] == (0, "s.toml: 22 clips\n")
    assert footslip("study new quick -o s.toml")[0] == 2
    assert footslip("study new quick -o s.toml --force")[:2] == (0, "s.toml: 7 clips\n")
