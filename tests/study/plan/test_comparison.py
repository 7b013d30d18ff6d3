"""Planning a comparison: one body and one framing, with each motion's own length and slip."""

import json
import pickle

import numpy as np
import pytest

from footslip_addon.cli.main import main
from footslip_addon.errors import FootslipError
from footslip_addon.stimuli.character.body import anatomy_of, surface_of
from footslip_addon.study.plan import captures
from footslip_addon.study.plan.comparison import notes_on_lengths
from footslip_addon.study.plan.motions import MotionCache
from footslip_addon.study.plan.same_body import on_standard_body
from footslip_addon.study.spec.design import Cell

from ...support.methods import joints_of_a_walk, method_folders
from ...support.samples import beside, opened
from ...support.studies import planned

STUDY = 'camera = "side"\nrender.fps = 10\ncompare.methods = ["real", "ours"]\n'


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    method_folders(folder := tmp_path_factory.mktemp("compare"))
    for method, speed in (("real", 0.4), ("ours", 0.5)):
        np.savez(folder / method / "amble.npz", **joints_of_a_walk(speed=speed), text="Ambles")
    return planned(folder, STUDY)


def test_a_prompt_has_one_framing_and_each_clip_its_own_length(plan):
    specs = {(e.cell.factors["prompt"], e.cell.factors["method"]): e.spec for e in plan.entries}
    assert [specs["walk", method].frames for method in ("real", "ours")] == [20, 15]
    assert specs["walk", "real"].layout == specs["walk", "ours"].layout
    assert specs["amble", "real"].layout == specs["amble", "ours"].layout
    assert specs["amble", "real"].layout.distance < specs["walk", "real"].layout.distance
    assert [e.facts["prompt_text"] for e in plan.entries] == ["Ambles"] * 2 + ["Walks on"] * 2
    assert plan.notes == []


@pytest.mark.parametrize(
    ("lengths", "told"),
    [
        ({"a": [4, 6, 9], "b": [4.2, 6.2, 9.2], "c": [6, 9, 13.5]}, ["c are longer"]),
        ({"a": [4, 6, 9], "b": [5, 7, 10]}, ["a are shorter"]),
        ({"a": [4, 6, 9], "b": [6, 4, 12], "c": [5, 8, 6]}, []),
    ],
)
def test_a_method_that_its_length_tells_gets_a_note(lengths, told):
    clips = [(Cell({"method": m}, {}), seconds) for m, own in lengths.items() for seconds in own]
    assert [" ".join(note.split()[2:5]) for note in notes_on_lengths(clips)] == told


def test_the_metrics_are_those_of_inspect(plan, capsys):
    entry = plan.entries[-1]
    assert main(["inspect", entry.cell.values["motion.file"], "--summary", "--json"]) == 0
    row = json.loads(capsys.readouterr().out)
    means = {key: each["mean"] for key, each in row.items() if isinstance(each, dict)}
    assert means["slip_mm"] > 50
    assert entry.facts["metrics"] == pytest.approx(means, abs=0.006)


def test_skeletons_of_different_builds_give_one_mannequin(plan):
    def surface(entry):
        spec = entry.spec.shot.characters[0]
        excerpt = MotionCache().place(spec, entry.spec.times[-1]).excerpt
        rest = excerpt.gait.clip.skeleton.rest_positions()
        return np.vstack([rest, *surface_of(anatomy_of(*excerpt.body).parts, "boxes")[0]])

    real, ours = plan.entries[-2:]
    legs = [opened(plan.study.path.parent / n).gait for n in ("real/walk.bvh", "ours/WALK.npz")]
    assert legs[1].leg_length > 1.1 * legs[0].leg_length
    assert np.array_equal(surface(real), surface(ours))


@pytest.mark.parametrize("name", ["mdm_results.npy", "kimodo_soma.npz"])
def test_the_feet_of_a_generator_slide_and_hover_as_they_did(name):
    capture = opened(beside(f"formats/{name}"))
    theirs, ours = capture.gait, on_standard_body(capture).gait
    errors = (ours.points - theirs.points * ours.leg_length / theirs.leg_length)[:, :, 1]
    errors = errors[theirs.contacts.down[:, :, 1]]
    millimetres = 1e3 * np.quantile(np.abs(errors - np.median(errors, axis=0)), 0.9, axis=0)
    assert (millimetres < (1, 1, 5)).all()


def test_every_missing_and_unreadable_file_is_named_in_one_message(tmp_path):
    method_folders(tmp_path)
    walk = (tmp_path / "real/walk.bvh").read_text()
    for name, text in {"real/lone.bvh": walk, "ours/walk.bvh": walk}.items():
        (tmp_path / name).write_text(text)
    for name in ("real/cut.bvh", "ours/cut.npy"):
        (tmp_path / name).write_text(walk[:300])
    with pytest.raises(FootslipError) as caught:
        planned(tmp_path, STUDY)
    head, twice, lacking, *unreadable = str(caught.value).splitlines()
    assert "4 faults" in head and "ours has walk twice" in twice and "ours lacks lone" in lacking
    assert "real/cut.bvh" in unreadable[0] and "ours/cut.npy" in unreadable[1]


def test_the_same_file_twice_and_a_raised_floor_get_notes(tmp_path):
    joints = joints_of_a_walk()["joints"] + (0, 0, 0.2)
    np.savez(tmp_path / "walk.npz", **joints_of_a_walk() | {"joints": joints}, text="Walks")
    text = 'compare.methods = [{ folder = ".", name = "a" }, { folder = ".", name = "b" }]'
    first, _, twins = planned(tmp_path, text).notes
    assert first.startswith("Clips of a do not stand at zero")
    assert twins == "a and b have the same clip for walk."


def test_prompts_share_an_open_file_and_may_be_planned_in_other_processes(tmp_path, monkeypatch):
    walk = joints_of_a_walk()
    for method, size in (("real", 1.0), ("ours", 1.1)):
        (tmp_path / method).mkdir()
        batch = {"joints": size * np.stack([walk["joints"], walk["joints"] + [1, 0, 0]])}
        np.savez(tmp_path / method / "batch.npz", **walk | batch)
    opened_files, sound = [], captures.open_captures
    monkeypatch.setattr(captures, "open_captures", lambda *a: opened_files.append(a) or sound(*a))
    alone = planned(tmp_path, STUDY + "retime.speed = 1.2")
    assert (len(alone.clips), len(opened_files)) == (4, 2)

    def elsewhere(work, pieces):
        own = pickle.loads(pickle.dumps(work))
        return [pickle.loads(pickle.dumps(own(piece))) for piece in pieces]

    monkeypatch.setattr("footslip_addon.study.plan.plan.parallel_map", elsewhere)
    shared = planned(tmp_path, STUDY + "retime.speed = 1.2")
    assert [e.spec.key(alone.versions) for e in shared.entries] == [e.key for e in alone.entries]
