"""Answers that a release stored are exported, added to, resumed and analysed as they were."""

import hashlib
import json

import pytest

from . import readings
from .participants import Participant, fetch, has_player, post, serving
from .readings import RELEASES, read_json
from .recorded import assert_kept, inspections, recorded, unpinned

ANALYSES = [(each, name) for each in RELEASES for name in recorded(each, "analyses")]
AS_RELEASED = "false_alarms = false\nguessing = false"
FITTED = 0.01  # how far a fitted number may move, as on another processor or with another scipy

needs_player = pytest.mark.skipif(not has_player(), reason="scripts/test bundles it")


@pytest.fixture
def folder(release):
    return release / "sets/gliding"


def test_results_export_the_same_tables(release, folder):
    assert_kept(recorded(release, "exported"), readings.exported(folder))
    assert_kept(recorded(release, "simulated"), readings.exported(folder, "--simulated"))


def test_jatos_lines_are_imported_once(release, folder):
    assert_kept(recorded(release, "imported"), readings.imported(release))
    tables = readings.exported(folder)
    readings.run("study", "import", folder, release / "jatos.txt")
    assert readings.exported(folder) == tables


@needs_player
def test_unfinished_participants_go_on_with_the_trials_that_they_would_have_had(release, folder):
    with serving(folder) as address:
        for name, then in recorded(release, "resumed").items():
            assert post(address, "look", participant=name) == {"state": "begun"}
            person = Participant(address, name)
            assert_kept({name: then["welcome"]}, {name: person.welcome})
            for step in then["steps"]:
                if "answer" in step:
                    person.answer(step["answer"])
                assert_kept({name: step}, {name: readings.brief(step | {"view": person.view})})


@needs_player
def test_the_clips_of_every_edition_are_served(folder):
    files = [*folder.glob("clips/*"), *folder.glob("unused/*")]
    with serving(folder) as address:
        for file in files:
            served = hashlib.sha256(fetch(address, f"clips/{file.name}")).hexdigest()
            assert served == read_json(folder / f"records/{file.stem}.json")["sha256"]


@needs_player
def test_a_newcomer_joins_the_latest_edition(folder):
    with serving(folder) as address:
        Participant(address, "newcomer", consent=True)
    *_, latest, newcomer = readings.participants(folder)
    assert (newcomer["participant"], newcomer["edition"]) == ("newcomer", latest["edition"])


@pytest.mark.parametrize(
    ("release", "name"),
    ANALYSES,
    indirect=["release"],
    ids=[f"{release.name}/{name}" for release, name in ANALYSES],
)
def test_the_analysis_is_the_same_after_the_upgrade_step(release, folder, name):
    study = folder.with_suffix(".toml")
    study.write_text(study.read_text().replace("[analysis]", f"[analysis]\n{AS_RELEASED}"))
    then = recorded(release, "analyses")[name]
    for each in then["results"]["thresholds"]:
        if each.get("jnd"):  # the interval of a mean JND now allows for skew
            each["jnd"] = unpinned(each["jnd"], ("low", "high"))
    assert_kept(then["results"], readings.analyzed(folder, *then["options"]), FITTED)


def test_the_tables_beside_the_results_stand_in_for_a_lost_study_file(release, folder):
    """Only `results/tables.json` says that the pilot is excluded."""
    folder.with_suffix(".toml").unlink()
    assert "pilot" not in json.dumps(read_json(folder / "manifest.json"))
    then, now = recorded(release, "analyses")["latest"]["results"], readings.analyzed(folder)
    assert [p["tests"] for p in now["participants"]] == [p["tests"] for p in then["participants"]]
    causes = {each["participant"]: each["cause"] for each in now["exclusions"]}
    assert "analysis.exclude" in causes["pilot"]


def test_released_thresholds_load_as_viewing_contexts(release, folder):
    now = readings.inspected(release, "--context", folder / "results/results.json")
    assert_kept(inspections(release, "inspect-measured"), now, tolerance=0.011)
