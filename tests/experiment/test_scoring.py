"""`seen`: when it is needed, and what correcting it does to the export."""

import csv

import pytest

from footslip_addon.cli.main import main
from footslip_addon.errors import FootslipError
from footslip_addon.experiment.csv_export import write_tables
from footslip_addon.experiment.session.session import Session
from footslip_addon.experiment.store import database_of

from ..support.experiments import api_of, protocol_of, stored, take_part, unrendered_set
from ..support.studies import TINY, written

LEVELS = "inject.front = [0, 20, 40]\n[experiment]\n"
NATURAL = "question = 'Did the walk look natural?'\n"


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        (NATURAL, 'write seen = "Yes" or "No"'),
        (f"{NATURAL}task = 'choice'", 'write seen = "reference" or "clip"'),
    ],
)
def test_a_custom_question_needs_seen(tmp_path, typed, advice):
    with pytest.raises(FootslipError, match=advice):
        protocol_of(tmp_path, LEVELS + typed)


@pytest.mark.parametrize(
    ("typed", "seen"),
    [
        ("question = 'did the feet slide'", 0),
        ("question = 'Did the feet slide?'\ntask = 'choice'", 1),
        ("question = 'Were they alike?'\nanswers = ['Same', 'Different']", 1),
        ("question = 'Were they alike?'\ntask = 'same-different'", 1),
        (f"{NATURAL}task = 'rating'", None),
    ],
)
def test_a_question_that_cannot_turn_the_answers_round_does_not(tmp_path, typed, seen):
    assert protocol_of(tmp_path, LEVELS + typed)["rules"]["seen"] == seen


def test_it_is_asked_for_before_anything_is_rendered(tmp_path, capsys):
    study = written(tmp_path, f"{TINY}[experiment]\n{NATURAL}")
    for command in (["render"], ["submit", "--print"], ["simulate"]):
        assert main(["study", *command, str(study), "-o", str(tmp_path / "set")]) == 2
        assert 'seen = "Yes" or "No"' in capsys.readouterr().err
    assert not (tmp_path / "set").exists()


def test_results_from_before_it_was_needed_go_on(tmp_path):
    folder = unrendered_set(tmp_path, f"{LEVELS}{NATURAL}seen = 'Yes'")  # stored as without it
    begun = api_of(folder).respond("begin", {"participant": "ann", "consent": True})
    written(tmp_path, LEVELS + NATURAL)
    assert api_of(folder).respond("begin", {"participant": "ann"})["view"] == begun["view"]
    written(tmp_path, f"{LEVELS}question = 'Was it odd?'")
    with pytest.raises(FootslipError, match="seen must name"):
        api_of(folder)


@pytest.mark.parametrize(
    ("typed", "wrong", "right"),
    [
        ("", "Yes", "No"),
        ("task = 'choice'", "clip", "reference"),
        ("task = 'same-different'\nanswers = ['Yes', 'No']", "Yes", "No"),
        ("task = 'match'", "Reference 1", "Reference 2"),
        ("[clean]\nmethod = 'kovar'\n[inject]\nside = 9", "Yes", "No"),  # catch trials are told
    ],
)
def test_the_export_is_what_the_right_seen_would_have_given(tmp_path, typed, wrong, right):
    text = f"[factors]\n{LEVELS}{NATURAL}catch = 4\nseen = '{{}}'\n{typed}"
    folder = unrendered_set(tmp_path, text.format(wrong))
    take_part(folder, "ann")
    session, _, trials = stored(folder)["ann"]
    database = database_of(folder).read_bytes()
    protocol = protocol_of(tmp_path, text.format(right))  # which also corrects the study file
    wanted = Session(protocol, session.seed, 0, [trial["answer"] for trial in trials]).answered

    write_tables(database_of(folder), False, tmp_path / "trials.csv")

    rows = list(csv.DictReader((tmp_path / "trials.csv").read_text("utf-8-sig").splitlines()))
    assert [int(row["score"]) for row in rows] == [t["score"] for t in wanted]
    assert [int(row["score"]) for row in rows] == [1 - t["score"] for t in trials]
    correct = ["" if t["right"] is None else str(t["answer"] == t["right"]) for t in wanted]
    assert [row["correct"].title() for row in rows] == correct
    assert {row["rescored"].title() for row in rows} == {"True"}
    assert database_of(folder).read_bytes() == database
