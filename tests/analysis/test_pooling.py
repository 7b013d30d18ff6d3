"""What is pooled and what is not: corrected answers, titles, display sizes and motion files."""

import json
import sqlite3
from contextlib import closing

import pytest

from footslip_addon.analysis.methods import presentation
from footslip_addon.analysis.settings import Selection
from footslip_addon.analysis.sources import open_sample
from footslip_addon.errors import FootslipError
from footslip_addon.experiment.store import database_of

from ..support.experiments import protocol_of, take_part, unrendered_set
from ..support.studies import written
from .observers import add_participant, causes, sharp

STUDY = """title = "Gliding treshold"
inject.front = [0, 10, 20, 30, 40, 60]
[experiment]
catch = 4
"""
NATURAL = STUDY + 'question = "Did the walk look natural?"\n'


def honest(trial):
    """Answers No, the second answer, to a walk that slides by over 25 mm."""
    return int(trial["level"] > 25)


def sample_of(folder):
    return open_sample(folder, Selection())


def left_out(sample):
    return {each.participant: each.cause for each in sample.exclusions}


def on_screen(sample):
    return " ".join(presentation.display(sample))


def display(folder, name, width, first=0):
    """Has the participant's clips be so wide, from the trial `first` on."""
    with closing(sqlite3.connect(database_of(folder))) as database, database:
        database.execute(
            "UPDATE trials SET playback = json_set(playback, '$.clip_width', ?) WHERE number >= ? "
            "AND session = (SELECT id FROM sessions WHERE participant = ?)",
            (width, first, name),
        )


def test_a_corrected_seen_rescores_and_pools(tmp_path, analyzed):
    folder = unrendered_set(tmp_path, NATURAL + 'seen = "Yes"')
    add_participant(folder, "before", honest)
    with pytest.raises(FootslipError, match=r"0 of 4 catch.*correct experiment\.seen"):
        sample_of(folder)
    written(tmp_path, NATURAL + 'seen = "No"')
    assert sample_of(folder).rescored == ["before"]
    add_participant(folder, "after", honest)
    stored = database_of(folder).read_bytes()
    results = analyzed()
    assert [p["bracket"] for p in results["thresholds"][0]["participants"]] == [[20, 30]] * 2
    assert [p["catches_right"] for p in results["participants"]] == [4, 4]
    assert "1 participant are rescored. Their feedback" in results["page"]
    assert database_of(folder).read_bytes() == stored
    written(tmp_path, STUDY + 'seen = "Yes"')  # of another question, so the correction stands
    assert list((sample := sample_of(folder)).trials) == ["before", "after"]
    assert "does not apply" in sample.notes[-1]


def test_results_without_seen_open_and_ask_for_it(tmp_path):
    folder = unrendered_set(tmp_path, STUDY + 'question = "Any slip?"\nseen = "Yes"')
    add_participant(folder, "ann", sharp(25))
    written(tmp_path, STUDY + 'question = "Any slip?"')
    assert "“Yes” is counted as seeing the artifact. Confirm" in sample_of(folder).notes[-1]


@pytest.mark.parametrize("procedure", ["staircase", "limits"])
def test_levels_that_the_wrong_answer_chose_give_no_threshold(tmp_path, procedure):
    text = f'{NATURAL}procedure = "{procedure}"\n'
    folder = unrendered_set(tmp_path, text + 'seen = "Yes"')
    tests = [t for t in add_participant(folder, "before", honest) if t["kind"] == "test"]
    assert procedure == "limits" or {trial["level"] for trial in tests} == {0, 60}
    written(tmp_path, text + 'seen = "No"')
    with pytest.raises(FootslipError, match="cannot be rescored"):
        sample_of(folder)
    add_participant(folder, "after", honest)
    sample = sample_of(folder)
    assert list(sample.trials) == ["after"] and "seen was wrong" in left_out(sample)["before"]


def test_answers_keep_their_title(tmp_path):
    folder = unrendered_set(tmp_path, STUDY)
    add_participant(folder, "ann", sharp(25))
    written(tmp_path, STUDY.replace("treshold", "threshold"))
    assert sample_of(folder).title == "Gliding threshold"
    written(tmp_path, STUDY.replace("Gliding treshold", "Experts"))
    add_participant(folder, "bo", sharp(25))
    assert (sample := sample_of(folder)).title == "Gliding treshold"
    assert "later titled “Experts”" in sample.notes[-1]
    written(tmp_path, 'title = "Cloth"\ncloth.level = [1, 2]\n[analysis]\npaper = "On cloth"')
    assert ((sample := sample_of(folder)).title, sample.analysis.paper) == ("Gliding treshold", "")
    assert "now holds another study" in sample.notes[0]


def test_very_different_sizes_are_not_pooled(tmp_path):
    folder = unrendered_set(tmp_path, STUDY)
    for name, width in {"phone": 108, "desk": 480, "tiny": 110, "tablet": 320}.items():
        add_participant(folder, name, sharp(25))
        display(folder, name, width)
    sample = sample_of(folder)
    assert list(sample.trials) == ["desk", "tablet"]  # two against two, so the larger
    assert left_out(sample)["phone"] == (
        "saw the clips 108 px wide, where the trials that count had 320 to 480 px"
    )
    assert "320 to 480 CSS pixels wide (median 400)" in on_screen(sample)
    written(tmp_path, STUDY + "[analysis]\nsize_ratio = 5")
    assert len(sample_of(folder).trials) == 4


def test_calibrated_displays_are_pooled_by_degrees(tmp_path):
    plain = STUDY.replace("catch = 4", 'repeats = 1\nlanguage = "ja"\n')
    take_part(folder := unrendered_set(tmp_path, plain), "before")
    written(tmp_path, plain + "calibrate = true\nfullscreen = true")
    # Their clips are 120, 60 and 120 mm wide, so the second sees what the first does.
    for name, (width, density, distance) in {
        "desk": (480, 4, 600),
        "laptop": (300, 5, 300),
        "far": (480, 4, 1200),
    }.items():
        seen = {"clip_width": width, "pixels_per_mm": density, "distance_mm": distance}
        take_part(folder, name, playback=seen)
    assert list((sample := sample_of(folder)).trials) == ["desk", "laptop"]
    assert left_out(sample)["far"] == (
        "saw the clips 5.72 degrees wide, where the trials that count had 11.4 degrees"
    )
    assert "calibrate was different" in left_out(sample)["before"]
    for words in ("full screen.", "30 to 60 cm", "11.4 degrees of visual angle"):
        assert words in on_screen(sample)
    assert "Japanese" in (said := next(presentation.language(sample))) and "model-transl" in said
    with pytest.raises(ValueError, match="not been calibrated"):
        take_part(folder, "unmeasured", playback={"distance_mm": None})


@pytest.mark.parametrize("procedure", ["constant", "limits"])
def test_a_window_that_shrinks_costs_only_those_trials(tmp_path, procedure):
    folder = unrendered_set(tmp_path, f'{STUDY}procedure = "{procedure}"')
    trials = add_participant(folder, "ann", sharp(25))
    last = max(k for k, trial in enumerate(trials) if trial["kind"] == "test")
    display(folder, "ann", 200, first=last)
    (lost,) = (sample := sample_of(folder)).exclusions
    run = [k + 1 for k, trial in enumerate(trials) if trial["track"] == 7]
    assert lost.trials == (run or [last + 1]) and "200 px" in lost.cause
    assert "every clip analysed was 480 CSS pixels wide" in on_screen(sample)


def test_sizes_that_the_study_varies_are_kept(tmp_path):
    folder = unrendered_set(tmp_path, 'render.size = ["120x90", "480x360"]\n' + STUDY)
    manifest = json.loads((folder / "manifest.json").read_text())
    for clip in manifest["clips"]:
        clip["width"] = int(clip["factors"]["render.size"][:3])
    (folder / "manifest.json").write_text(json.dumps(manifest))
    add_participant(folder, "ann", sharp(25))
    with closing(sqlite3.connect(database_of(folder))) as database, database:
        small = (
            "json_set(playback, '$.clip_width', 120) WHERE json_extract(trial, '$.condition') = 0"
        )
        assert database.execute(f"UPDATE trials SET playback = {small}").rowcount
    assert "120 to 480 CSS pixels wide (median 300)" in on_screen(sample := sample_of(folder))
    assert not sample.exclusions


@pytest.fixture
def folders(tmp_path):
    for name in ("ours/a", "ours/b", "theirs/a", "theirs/b"):
        (file := tmp_path / f"{name}.bvh").parent.mkdir(exist_ok=True)
        file.touch()
    return 'motion.file = ["ours/*", "theirs/*"]\n'


def by_file(protocol, points):
    """An observer with a threshold for each motion file."""

    def answer(trial):
        return sharp(points[protocol["clips"][trial["target"]]["factors"]["motion.file"]])(trial)

    return answer


def test_folders_are_conditions_and_each_file_has_its_figures(tmp_path, folders, analyzed):
    folder = unrendered_set(tmp_path, folders + STUDY)
    points = {"ours/a.bvh": 5, "ours/b.bvh": 15, "theirs/a.bvh": 35, "theirs/b.bvh": 50}
    add_participant(folder, "ann", by_file(protocol_of(tmp_path, folders + STUDY), points))
    results = analyzed()
    found = {e["factors"]["motion.folder"]: e["threshold"]["value"] for e in results["thresholds"]}
    assert found == pytest.approx({"ours": 10, "theirs": 42}, abs=4)
    own = {each["motion"]: each["threshold"] for each in results["motions"]}
    assert own == pytest.approx(points, abs=3) and not causes(results)
    assert "pool motion files, 4 in all: ours/a.bvh" in results["err"]
    assert "theirs/b.bvh" in results["page"].partition('id="motions"')[2]


def test_folders_that_are_pooled_on_purpose_are_still_shown_apart(tmp_path, folders, analyzed):
    text = f'{folders}[experiment]\ntask = "rating"\npool = ["motion.file"]'
    folder, clips = unrendered_set(tmp_path, text), protocol_of(tmp_path, text)["clips"]
    assert len(clips) == 4
    add_participant(folder, "ann", lambda t: {"ratings": [7 - 2 * t["target"]], "higher": None})
    results = analyzed()
    means = {each["motion"]: each["mean"]["value"] for each in results["motions"]}
    assert [*means.items()][:3] == [("ours/", 6), ("theirs/", 2), ("ours/a.bvh", 7)]
    assert "also pool the folders ours/, theirs/" in results["err"]


def test_a_sorted_clip_counts_for_its_own_file(tmp_path, folders, analyzed):
    text = 'motion.file = "ours/*"\ninject.front = [0, 20, 40]\n[experiment]\ntask = "sorting"'
    trials = add_participant(unrendered_set(tmp_path, text), "ann", lambda _: [0, 1, 2])
    total = sum(each["mean"]["value"] * each["trials"] for each in analyzed()["motions"])
    assert total == pytest.approx(sum(t["score"] for t in trials if t["kind"] == "test"))


def test_folders_that_are_the_levels_or_the_references_stay_together(tmp_path, folders):
    levels = "".join(
        f'[[factors.noise]]\nname = {k}\nmotion.file = "{name}/*"\n'
        for k, name in enumerate(("ours", "theirs"))
    )
    assert [len(c["levels"]) for c in protocol_of(tmp_path, levels)["conditions"]] == [2]
    choice = '[experiment]\ntask = "choice"\nreferences.motion.file = ["ours/a.bvh", "ours/b.bvh"]'
    (condition,) = protocol_of(tmp_path, folders + choice)["conditions"]
    assert [item["clip"] for item in condition["levels"][0]["items"]] == [2, 3]
