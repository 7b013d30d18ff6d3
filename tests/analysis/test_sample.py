"""Who is counted, through the command."""

import json
import sqlite3
from contextlib import closing

import pytest

from footslip_addon.analysis.settings import Selection
from footslip_addon.analysis.sources import open_sample

from ..support.experiments import asking, preset, unrendered_set
from .observers import add_participant, causes, logistic, saying, sharp

LEVELS = "[0, 10, 20, 30, 40, 60, 80]"
TWO_FLOORS = ('# stage = ["grid", "plain"]', 'stage = ["grid", "plain"]'), ('stage = "grid" ', "#")


def shown(results, condition=0):
    return sum(results["thresholds"][condition]["pooled"]["shown"])


def test_every_exclusion_is_listed_with_its_cause(tmp_path, analyzed):
    named = (
        '# exclude = { pilot = "a trial run" }',
        'exclude = { pilot = "a trial run", zed = "ill" }',
    )
    folder = unrendered_set(tmp_path, preset("quick", named))
    add_participant(folder, "Pilot", logistic(60))
    add_participant(folder, "Ann Lee", logistic(60))
    add_participant(folder, "early", logistic(20), stop=30)
    add_participant(folder, "always yes", lambda trial: trial["seen"])
    add_participant(folder, "slow", logistic(20), dropped=lambda *_: 13)
    jerky = add_participant(
        folder, "jerky", logistic(20), dropped=lambda _, t: 12 + (t["level"] == 30)
    )
    add_participant(
        folder, "good", logistic(20), faults=[(4, "stalled"), (4, "stalled"), (9, "no codec")]
    )
    results = analyzed("--exclude", "ANN  lee")
    assert causes(results) == {
        "Pilot": "was named in analysis.exclude: a trial run",
        "Ann Lee": "was named by --exclude",
        "early": "did not finish, and stopped after 30 trials",
        "always yes": "got 6 of 12 catch trials right, under 70%",
        "slow": "had no usable trial",
    }
    (lost,) = (each for each in results["exclusions"] if each["what"] == "trials")
    assert [jerky[number - 1]["level"] for number in lost["trials"]] == [30] * 8
    assert (results["n"], shown(results)) == (2, 2 * 56 - 8)
    assert [(e["showings"], e["trials"]) for e in results["failed_showings"]] == [
        (2, [5]),
        (1, [10]),
    ]
    for words in (*causes(results).values(), lost["cause"], "no codec", "names zed"):
        assert words in results["page"]
    assert (
        "5 were excluded: 2 by the experimenter (a trial run), 1 for not finishing, 1 for failing "
        "catch trials (under 70% correct) and 1 for having no usable trial. That left 2."
    ) in results["methods"]
    assert "names zed, who has not taken part" in results["err"]
    assert results["thresholds"][0]["threshold"]["basis"] == "t"
    assert "early" not in causes(analyzed("--unfinished"))


def test_advice_goes_by_the_kind_of_exclusion_and_not_by_its_words(tmp_path, footslip):
    named = '# exclude = { pilot = "a trial run" }', 'exclude = { pilot = "did not finish" }'
    folder = unrendered_set(tmp_path, preset("quick", named))
    add_participant(folder, "pilot", sharp(25))
    add_participant(folder, "always yes", lambda trial: trial["seen"])
    err = footslip("analyze set")[2]
    assert "analysis.least_catch sets" in err and "--unfinished" not in err


def test_mistakes_are_one_line(tmp_path, footslip):
    folder = unrendered_set(tmp_path, preset("quick"))
    assert "nobody has taken part" in footslip("analyze set")[2]
    add_participant(folder, "early", sharp(25), stop=9)
    for line, words in {
        "set": "--unfinished counts",
        "set --exclude erly": "the nearest is early",
        "set --unfinished --edition 12": "nobody saw an edition 12",
        "set --simulated": "study simulate makes some",
        "study.toml": "not a file",
        "nowhere": "No such file",
    }.items():
        status, out, err = footslip(f"analyze {line}")
        assert (status, out, err.count("\n")) == (2, "", 1) and words in err
    assert not (folder / "results/report.html").exists()


def test_new_wording_and_new_levels_do_not_split_the_data(tmp_path, analyzed):
    folder = unrendered_set(tmp_path, preset("quick", *TWO_FLOORS))
    by_floor = {0: sharp(15), 1: sharp(50)}
    add_participant(folder, "before", lambda trial: by_floor[trial["condition"]](trial))
    edits = (LEVELS, "[0, 5, 10, 20, 30, 40, 60, 80]"), ("Watch its", "Look at its")
    edits += (('stage = ["grid", "plain"]', 'stage = ["plain", "grid"]'),)
    unrendered_set(tmp_path, preset("quick", *TWO_FLOORS, *edits))
    add_participant(folder, "after", lambda trial: by_floor[1 - trial["condition"]](trial))
    results = analyzed()
    assert (results["n"], shown(results)) == (2, 56 + 64)
    found = {
        e["factors"]["stage"]: [p["bracket"] for p in e["participants"]]
        for e in results["thresholds"]
    }
    assert found == {"grid": [[10, 20]] * 2, "plain": [[40, 60]] * 2}
    assert "2 versions with the same task and matching clips were pooled" in results["methods"]


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (asking("Did it skate?"), "experiment.question was different"),
        (("distance = 4.5", "distance = 6"), "a clip that they saw has been changed"),
        ((LEVELS, "[0, 20, 40, 80]"), "a clip that they saw has been changed"),
        (("catch = 12", 'level = "none"'), "arranged into other conditions"),
    ],
)
def test_an_edition_that_differs_is_analysed_apart(tmp_path, analyzed, edit, why):
    folder = unrendered_set(tmp_path, preset("quick"))
    add_participant(folder, "before", sharp(25))
    unrendered_set(tmp_path, preset("quick", edit))
    add_participant(folder, "after", lambda trial: trial["right"] or 0)
    unrendered_set(tmp_path, preset("quick", asking("Unused?")))
    add_participant(folder, "left at once", sharp(25), stop=0)
    results = analyzed()
    assert results["n"] == 1 and why in causes(results)["before"]
    assert "1 for having seen another version of the study" in results["methods"]
    old = results["participants"][0]["edition"]
    assert f"--edition {old}" in results["err"]
    assert "before" not in causes(analyzed(f"--edition {old}"))


def test_the_methods_describe_the_clips_that_were_seen(tmp_path, analyzed):
    folder = unrendered_set(tmp_path, preset("quick"))
    add_participant(folder, "ann", logistic(25))
    methods = analyzed()["methods"]
    assert "7 video clips of 2 s at 480 × 360 pixels and 30 frames per second" in methods
    assert "Cycles in Blender 4.3.2" in methods
    edits = ("distance = 4.5", "distance = 6"), ("[analysis]", '[analysis]\ncurve = "normal"')
    unrendered_set(tmp_path, preset("quick", *edits), frames=90, size=(640, 480))
    methods = analyzed()["methods"]
    assert "2 s at 480 × 360" in methods and "Blender" not in methods
    assert "cumulative normal" in methods


def test_a_setting_that_becomes_a_factor_does_not_split_the_data(tmp_path, analyzed):
    folder = unrendered_set(tmp_path, preset("quick"))
    add_participant(folder, "before", sharp(15))
    unrendered_set(
        tmp_path, preset("quick", ('# stage = ["grid", "plain"]', 'stage = ["plain", "grid"]'))
    )
    add_participant(folder, "after", sharp(50))
    found = {
        e["factors"]["stage"]: [p["bracket"] for p in e["participants"]]
        for e in analyzed()["thresholds"]
    }
    assert found == {"grid": [[10, 20], [40, 60]], "plain": [[40, 60]]}


def test_a_choice_that_is_counted_the_wrong_way_round_is_said_to_fall(tmp_path, analyzed):
    folder = unrendered_set(tmp_path, preset("quick", ('"yes-no"', '"choice"')))
    add_participant(folder, "ann", saying(lambda trial: trial["level"] < 25 and trial["seen"]))
    assert analyzed()["thresholds"][0]["status"] == "no fit: the answers fall"


def test_a_finished_visit_counts_though_its_participant_began_another(tmp_path):
    """As on JATOS, if the first tab is finished after the second has been imported."""
    folder = unrendered_set(
        tmp_path, preset("quick", ("[analysis]", "[analysis]\nguessing = false"))
    )
    add_participant(folder, "ann", logistic(20))
    add_participant(folder, "ann (2)", logistic(20), stop=10)
    with closing(sqlite3.connect(folder / "results/results.sqlite")) as database, database:
        details = json.dumps({"first_visit": "ann"})
        database.execute("UPDATE sessions SET details = ? WHERE id = 2", (details,))
    for unfinished in (False, True):
        assert [*open_sample(folder, Selection(unfinished=unfinished)).trials] == ["ann"]
