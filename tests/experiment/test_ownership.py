"""A folder with results, through each command that writes to one."""

import shutil
from pathlib import Path

import pytest

from footslip_addon.cli.main import main
from footslip_addon.experiment.ownership import is_same_title
from footslip_addon.experiment.sets import open_set
from footslip_addon.study.plan.plan import make_plan, versions_with
from footslip_addon.study.run.batch import Batch
from footslip_addon.study.run.folder import SetFolder
from footslip_addon.study.spec.reader import read_study

from ..released.readings import blender_version_only, digests
from ..support.experiments import api_of, take_part
from ..support.studies import written

STUDY = """title = "Gliding treshold"
[render]
size = "32x24"
seconds = 0.5
[experiment]
repeats = 1
[factors]
inject.front = [0, 40, 80]
"""
OTHER = STUDY.replace("Gliding treshold", "Sideways").replace("front", "side")
DOORS = ["render {} -o set", "render {} -o set --force", "render {} -o set --dry-run"]
DOORS += ["submit {} -o set --print --force", "simulate {} -o set"]


def pretend_rendered(name="study.toml"):
    """Puts a file where each clip that is lacking would be, and writes the manifest."""
    plan = make_plan(read_study(Path(name)), versions_with("4.3.2"))
    folder = SetFolder(Path("set"))
    folder.claim(plan.study.path, plan.versions, force=False)
    for key in (key for key in plan.clips if not folder.record(key)):
        Path("video").write_text(key)
        folder.receive(
            key, Path("video"), {"device": "CPU", "notes": [], "slip_per_step_mm": {"mean": 0}}, 0
        )
    Batch(plan, folder).finish()


@pytest.fixture
def footslip(tmp_path, monkeypatch, capsys):
    """Runs `footslip study` beside a set of STUDY in which one person has taken part."""
    monkeypatch.chdir(tmp_path)
    written(tmp_path, STUDY)
    pretend_rendered()
    take_part(Path("set"), "ann")
    with blender_version_only("4.3.2"):
        yield lambda line: (main(["study", *line.split()]), capsys.readouterr().err)


def contents():
    return digests(Path("set"), "*.*", "*/*")


@pytest.mark.parametrize("place", ["beside", "over", "instead"])
def test_another_study_is_refused_at_every_door(footslip, tmp_path, place):
    name, before = "study.toml" if place == "over" else "other.toml", contents()
    written(tmp_path, OTHER, name)
    if place == "instead":
        Path("study.toml").unlink()
    served = ["serve set", "export set --format jatos", "simulate set"] if place == "over" else []
    for line in DOORS + served:
        status, said = footslip(line.format(name))
        assert status == 2 and "results of “Gliding treshold”" in said, line
    assert contents() == before
    assert open_set(Path("set")).manifest["title"] == "Gliding treshold"
    assert footslip("export set")[0] == 0


def test_a_second_starter_file_is_another_study_though_it_has_the_same_title(footslip, tmp_path):
    written(tmp_path, STUDY.replace("repeats = 1", "task = 'choice'"), "second.toml")
    assert "edit " in footslip("render second.toml -o set")[1]
    shutil.copy("study.toml", "second.toml")
    assert footslip("render second.toml -o set")[0] == 0


def test_a_folder_without_real_results_may_be_reused(footslip, tmp_path):
    shutil.rmtree("set/results")
    api_of(Path("set"))  # served, and nobody came
    written(tmp_path, OTHER, "other.toml")
    assert footslip("render other.toml -o set --dry-run")[0] == 0


@pytest.mark.parametrize("name", ["study.toml", "moved/renamed.toml"])
@pytest.mark.parametrize("title", ["Gliding threshold", "How far may a foot slide?"])
def test_an_edit_is_the_same_study(footslip, tmp_path, name, title):
    Path("study.toml").unlink()
    Path("moved").mkdir()
    written(tmp_path, STUDY.replace("Gliding treshold", title).replace("40,", "40, 60,"), name)
    assert footslip(f"submit {name} -o set --print")[0] == 0
    pretend_rendered(name)
    assert len(open_set(Path("set")).protocol()["clips"]) == 4 and not Path("set/unused").exists()


def test_seen_clips_are_replaced_only_by_force(footslip, tmp_path):
    api_of(Path("set")).respond("begin", {"participant": "bo", "consent": True})
    before, clips = contents(), set(digests(Path("set"), "clips/*").values())
    written(tmp_path, STUDY.replace("32x24", "48x36"))
    for line in ("render study.toml -o set", "submit set --print"):
        status, said = footslip(line)
        assert status == 2 and "replace 3 clips that participants have seen" in said
    assert footslip("render study.toml -o set --dry-run --force")[0] == 0
    assert contents() == before
    assert footslip("submit set --print --force")[0] == 0
    assert footslip("render study.toml -o set --dry-run")[0] == 0  # as a task would, unforced
    pretend_rendered()
    assert set(digests(Path("set"), "unused/*").values()) == clips
    assert all(SetFolder(Path("set")).find(dict(clip)) for clip in api_of(Path("set")).clips())


def test_a_seen_clip_is_not_rendered_over_when_its_record_is_lost(footslip):
    clip = next(Path("set/clips").iterdir())
    Path(f"set/records/{clip.stem}.json").unlink()
    assert "replace 1 clip that" in footslip("render study.toml -o set")[1]
    assert footslip("submit set --print --force")[0] == 0
    assert [each.read_text() for each in Path("set/unused").iterdir()] == [clip.stem]
    assert footslip("render study.toml -o set --dry-run")[0] == 0


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Gliding thershold", "gliding threshold.", True),
        ("滑りの閾値の実験", "滑りの閾値の実検", True),
        ("Experiment 1", "Experiment 2", False),
        ("Gliding, part A", "Gliding, part B", False),
        ("Experiment II", "Experiment III", False),
        ("Gliding threshold", "Turning threshold", False),
        ("Run", "Rug", False),
    ],
)
def test_what_counts_as_a_typo(one, other, same):
    assert is_same_title(one, other) == same
