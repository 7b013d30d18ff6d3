"""`[compare]`: which files are one prompt, and where its text comes from."""

import json
import re

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.study.spec.reader import read_study

from ...support.methods import joints_of_a_walk
from ...support.samples import beside
from ...support.studies import written

BOTH = '[compare]\nmethods = ["a", "b"]\n'


def study_of(folder, files, text=BOTH):
    """Reading opens no video, and leaves a damaged motion to planning, so most files are empty."""
    for name, content in (files if isinstance(files, dict) else dict.fromkeys(files, "")).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    return read_study(written(folder, text))


def cells_of(study):
    return [(cell.factors["prompt"], cell.factors["method"]) for cell in study.cells]


def test_files_of_one_name_are_one_prompt(tmp_path):
    files = ["a/Walk.BVH", "b/wALK.npy", "a/x/caf\xe9.1.fbx", "b/x/cafe\u0301.1.glb"]
    study = study_of(tmp_path, [*files, "a/._Walk.bvh", "a/.git/run.bvh", "a/walk.mp4", "b/a.md"])
    assert cells_of(study) == [(p, m) for p in ("Walk", "x/caf\xe9.1") for m in "ab"]
    assert [cell.values["motion.file"] for cell in study.cells] == [
        str(tmp_path / name) for name in files
    ]
    assert not study.comparison.faults and study.tables["experiment"] == {"task": "paired"}


def test_a_method_may_have_a_name_a_pattern_and_its_own_options(tmp_path):
    text = """motion.source_fps = 30
    compare.methods = ["r1/out", "r2/out/*.NPY", { folder = "c", Name = "C", source-fps = 20 }]"""
    study = study_of(tmp_path, ["r1/out/w.npy", "r2/out/w.npy", "r2/out/w.bvh", "c/w.npy"], text)
    assert [(c.factors["method"], c.values["motion.source_fps"]) for c in study.cells] == [
        ("r1/out", 30),
        ("r2/out", 30),
        ("C", 20),
    ]
    assert not study.comparison.faults


def test_shared_only_leaves_out_what_a_method_lacks_and_says_so(tmp_path):
    study = study_of(tmp_path, ["a/x.mp4", "a/y.mp4", "b/x.gif"], BOTH + "shared_only = true")
    assert cells_of(study) == [("x", "a"), ("x", "b")] and not study.comparison.faults
    assert "Left out 1 prompt: b lacks y." in study.comparison.notes


TEXT = "A man walks, then sits."
PLACES = {
    "b/007_WALK.txt": f"{TEXT}\n{TEXT}\n",
    "texts/007_walk.txt": f"{TEXT}#a/DET man/NOUN#0.0#0.0\nHe strolls.#he/PRON#0.0#0.0\n",
    "prompts.csv": f'\ufeffCaption,seconds,File\n"{TEXT}",4,007_walk.npy\n',
    "a/prompts.csv": f"other,Hops\n007_walk,{TEXT}\n",
    "b/prompts.csv": f"name;prompt\n007_walk;{TEXT}\n",
    "b/../prompts.csv": f"Our prompts\r\rid;text;seconds\r007_walk;{TEXT};4\r",
    "a/../prompts.csv": f"other,Hops,,\n007_walk,{TEXT},,\n",
    "prompts.tsv": f"007_Walk\t{TEXT}\n",
    "prompts.txt": f"007_walk {TEXT}\n",
    "a/prompts.txt": f"007_walk: {TEXT}\n",
    "prompts.json": json.dumps({"007_walk": [TEXT, "He strolls."]}),
    "a/prompts.json": json.dumps([{"text": TEXT, "id": "007_walk"}]),
}


@pytest.mark.parametrize("place", PLACES)
def test_a_text_is_found_where_people_keep_it(tmp_path, place):
    files = dict.fromkeys([f"{m}/{p}.mp4" for m in "ab" for p in ("007_walk", "high_kick")], "")
    comparison = study_of(tmp_path, files | {place: PLACES[place]}).comparison
    assert comparison.texts == {"007_walk": TEXT, "high_kick": "high kick"}
    assert [note.partition(",")[0] for note in comparison.notes] == [
        "No text was found for high_kick"
    ]


def test_a_named_table_comes_first_and_a_list_without_names_is_no_table(tmp_path):
    files = dict.fromkeys(["a/run.mp4", "b/run.mp4", "a/walk.mp4", "b/walk.mp4"], "")
    files |= {"a/run.txt": "Beside", "t.csv": "run,Named", "prompts.txt": "walk in a circle"}
    study = study_of(tmp_path, files, BOTH + 'prompts = "t.csv"')
    assert study.comparison.texts == {"run": "Named", "walk": "walk"}


def test_texts_can_be_done_without(tmp_path):
    study = study_of(tmp_path, ["a/gBR_04.mp4", "b/gBR_04.mp4"], BOTH + "prompts = false")
    assert study.comparison.texts == {"gBR_04": ""} and not study.comparison.notes


def test_a_sound_is_found_beside_the_motions_or_in_the_folder_that_is_named(tmp_path):
    files = ["a/x.bvh", "a/y.bvh", "b/x.bvh", "b/y.bvh", "b/X.WAV", "b/x.mp3", "b/y.mp4", "m/y.mov"]

    def found(more):
        comparison = study_of(tmp_path, files, f"{more}\n{BOTH}prompts = false").comparison
        return [f.name for f in comparison.sound_files.values()], comparison.notes

    assert found("") == (["X.WAV"], [])
    assert "motion.start changes the motion's timing" in found("motion.start = 1")[1][0]
    assert not study_of(tmp_path, files, BOTH + "sound = false").comparison.sound_files
    named = study_of(tmp_path, files, BOTH + 'sound = "m"').comparison
    assert named.sound_files == {"y": tmp_path / "m/y.mov"}
    assert named.faults == [f"{tmp_path / 'm'} has no sound for x"]


def test_a_rate_that_is_only_assumed_gets_a_note(tmp_path):
    joints = np.load(beside("formats/mdm_results.npy"), allow_pickle=True).item()["motion"][0]
    for method, stated in {"a": {}, "b": {"fps": 30}, "c": {}}.items():
        (tmp_path / method).mkdir()
        np.savez(tmp_path / method / "w.npz", joints=joints[..., :30], text="Runs", **stated)
    text = 'compare.methods = ["a", "b", { folder = "c", source_fps = 20 }]'
    (note,) = study_of(tmp_path, [], text).comparison.notes
    assert note.startswith("Arrays of a state no frame rate, and are read at 20 fps.")


def test_the_clips_of_batches_are_matched_by_their_whole_texts(tmp_path):
    first, second = (f"a person {'very ' * 20}{verb}" for verb in ("walks", "runs"))
    for method, texts in {"a": [first, second], "b": [second, first] * 2}.items():
        (tmp_path / method).mkdir()
        motion = np.stack([joints_of_a_walk()["joints"].transpose(1, 2, 0)] * len(texts))
        batch = joints_of_a_walk() | {"motion": motion, "text": texts}
        del batch["joints"]
        np.save(tmp_path / method / f"results_{method}.npy", batch)
    np.save(tmp_path / "a/Mean.npy", np.zeros(263))
    study = study_of(tmp_path, [], BOTH + "shared_only = true")
    assert study.comparison.texts == {first: first, second: second}
    assert [cell.values["motion.clip"] for cell in study.cells] == ["1", "0", "0", "1"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[compare]", "needs its folders"),
        ('compare.methods = ["a"]', "line 2: compare.methods must list 2 to"),
        ('compare.method = ["a", "b"]', "the nearest is compare.methods"),
        ('compare.methods = ["a", "nowhere"]', "there is no .*nowhere"),
        ('compare.methods = ["a", "a/w.npy"]', "is a file"),
        ('compare.methods = ["a", "./a"]', "has a twice"),
        ('compare.methods = ["a", { folder = "b", fps = 2 }]', "the nearest is source_fps"),
        ('compare.methods = ["a", "videos"]', "only videos in videos and only motion in a"),
        ('compare.methods = ["a", "b/*.fbx"]', "no motion or video"),
        (BOTH + 'prompts = "t.csv"', "t.csv: it has no text for any prompt, such as w"),
        (BOTH + 'sound = "t.csv"', "compare.sound: .* is a file"),
        ('camera = ["side", "front"]\n' + BOTH, "only the method and the prompt, and not camera"),
        ('motion = "a/w.npy"\n' + BOTH, "motion.file cannot be set"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(FootslipError) as caught:
        study_of(tmp_path, ["a/w.npy", "b/w.npy", "videos/w.mp4", "t.csv"], text)
    assert re.search(cause, str(caught.value))


def test_a_text_keeps_its_joiners_and_loses_its_controls(tmp_path):
    walks = "\u0645\u06cc\u200c\u0631\u0648\u062f"  # in Persian
    study = study_of(tmp_path, {"a/x.mp4": "", "b/x.mp4": "", "a/x.txt": f"{walks}\x1b"})
    assert study.comparison.texts == {"x": walks}
