import re
import shutil

import numpy as np
import pytest

from footslip_addon.analysis.settings import Simulation
from footslip_addon.analysis.simulate.forecast import forecast
from footslip_addon.analysis.simulate.simulation import Simulator
from footslip_addon.analysis.sources import StudySetup
from footslip_addon.errors import FootslipError
from footslip_addon.experiment.session.session import Session
from footslip_addon.experiment.store import database_of, reading
from footslip_addon.slip.measure.user_thresholds import read_contexts
from footslip_addon.study.spec.experiment import settings_in
from footslip_addon.study.spec.reader import read_header
from footslip_addon.study.spec.writer import presets

from ...support.experiments import preset, protocol_of, unrendered_set
from ...support.studies import written
from ..methods.reading import check_prose
from ..observers import add_participant, logistic


@pytest.mark.parametrize("name", presets())
def test_every_preset_simulates_and_analyses_unrendered(tmp_path, footslip, analyzed, rough, name):
    written(tmp_path, preset(name), "set.toml")
    status, out, err = footslip("simulate set.toml --participants 8")
    assert (status, err) == (0, "") and "±" in out
    assert [file.name for file in (tmp_path / "set").rglob("*")] == ["results", "simulated.sqlite"]
    results = analyzed("--simulated")
    assert results["simulated"] and results["notes"] == [] and results["n"] >= 7
    assert "<title>Simulated: " in results["page"] and "Simulated results." in results["page"]
    assert results["methods"].startswith("Simulated observers. These results are simulated")
    check_prose(results["methods"], simulated=True)
    has_jnd = any(each.get("jnd") for each in results["thresholds"])
    assert ("Cox's method" in results["methods"]) == has_jnd
    assert results["thresholds"] or results["measures"][0]["overall"]["mean"]
    for each in results["thresholds"]:
        paper = each["published"] or {"value": 4.5}
        assert each["threshold"]["value"] == pytest.approx(paper["value"], rel=0.35)
    why_not = [each["why_not"] for each in results["anova"] if each["why_not"]]
    assert all("blocks_each" in why for why in why_not) and bool(why_not) == (
        name == "prazak-thresholds"
    )
    assert len(results["contexts"]) == {"quick": 1, "strawn": 2, "prazak-thresholds": 2}.get(
        name, 0
    )
    with reading(database_of(tmp_path / "set", True), True) as store:
        last = store.sessions()[-1]
        replayed = Session(
            store.protocol(last.edition), last.seed, last.number, store.answers(last)
        )
        assert [t["clips"] for t in replayed.answered] == [t["clips"] for t in store.trials(last)]


@pytest.mark.parametrize("task", ["yes-no", "same-different", "choice", "match", "rating"])
def test_observers_pass_catch_trials_and_follow_the_flags(
    tmp_path, footslip, analyzed, rough, task
):
    written(
        tmp_path, preset("quick", ('task = "yes-no"', f'task = "{task}"'), ("published = ", "#"))
    )
    out = footslip("simulate study.toml -o set --pse 35 --jnd 5 --spread 0 --participants 40")[1]
    results = analyzed("--simulated")
    assert results["n"] >= 38
    if task != "rating":
        assert "PSE: from --pse; JND: from --jnd" in out
        assert results["thresholds"][0]["pooled"]["threshold"]["value"] == pytest.approx(35, abs=3)


def test_the_forecast_is_what_studies_then_give(tmp_path, footslip, analyzed):
    written(tmp_path, preset("quick"), "set.toml")
    out = footslip("simulate set.toml --participants 150 --response 2")[1]
    assert "70 trials. A visit takes 5:01" in out  # of 0.5 + 1.8 + 2 s each
    (found,) = analyzed("--simulated")["thresholds"]
    reaches = [(found[key]["high"] - found[key]["low"]) / 2 for key in ("threshold", "jnd")]
    assert np.array(re.findall(r"±([\d.]+)", out), float) == pytest.approx(reaches, rel=0.2)


def test_simulated_and_real_results_never_mix(tmp_path, footslip, analyzed, rough):
    folder = unrendered_set(tmp_path, preset("quick", ("# exclude", "exclude")))
    assert footslip("simulate set")[0] == 0
    assert "add --simulated" in footslip("analyze set")[2]
    add_participant(folder, "ann", logistic(50))
    real, before = database_of(folder), analyzed()
    stored = real.read_bytes()
    assert footslip("simulate set --participants 3 --seed 2")[0] == 0
    simulated = analyzed("--simulated")
    assert (simulated["n"], simulated["notes"], before["n"]) == (3, [], 1)
    assert real.read_bytes() == stored and analyzed() == before
    with pytest.raises(FootslipError, match="simulated"):
        read_contexts(folder / "results/simulated-results.json")
    shutil.copy(database_of(folder, True), real)
    assert "these results are simulated" in footslip("analyze set")[2]


def test_a_seed_repeats_and_the_folder_can_be_moved_and_rendered(
    tmp_path, footslip, analyzed, rough
):
    written(tmp_path, preset("quick"))
    pages = []
    for line in ("study.toml -o set", "set --seed 2", "set"):
        assert footslip(f"simulate {line}")[0] == 0
        pages.append(analyzed("--simulated")["page"])
    assert pages[0] == pages[2] != pages[1]
    (tmp_path / "moved").mkdir()
    for name in ("set", "study.toml"):
        shutil.move(name, "moved")
    assert footslip("analyze moved/set --simulated")[0] == 0
    unrendered_set(tmp_path / "moved", preset("quick"))
    (tmp_path / "moved/study.toml").unlink()
    for line in ("analyze moved/set --simulated", "simulate moved/set"):
        status, _, err = footslip(line)
        assert status == 0 and "manifest's copy" in err


def test_warnings_and_refusals(tmp_path, footslip, rough):
    written(tmp_path, preset("quick"))
    status, out, err = footslip("simulate study.toml --pse 200")
    assert status == 0 and "outside its levels of 0 to 80" in err and "±" not in out
    stored = database_of(tmp_path / "study", True).read_bytes()
    written(tmp_path, preset("quick", ("repeats = 8", "repeats = 100")))
    (tmp_path / "empty").mkdir()
    for line, words in {
        "study.toml --participants 0": "from 1 to 1000",
        "study.toml --participants 1000": "at most 420 participants",
        "study.toml --pse nan": "pse must be from",
        "study.toml -o study.toml": "must be a folder",
        "empty": "knows of no study",
    }.items():
        status, _, err = footslip(f"simulate {line}")
        assert status == 2 and words in err
    assert database_of(tmp_path / "study", True).read_bytes() == stored


def test_a_forecast_has_the_stated_share_of_guessers_and_leaves_out_whom_the_analysis_does(
    tmp_path, rough
):
    """It simulates 48 observers here, and the study's guessers are its last 100."""

    def forecast_of(*edits):
        protocol = protocol_of(tmp_path, preset("quick", *edits))
        analysis = settings_in(read_header(tmp_path / "study.toml").tables)[1]
        setup = StudySetup(tmp_path, "", protocol, analysis, [])
        return "\n".join(forecast(Simulator(setup, Simulation(participants=400, guessers=100))))

    assert 300 <= int(re.search(r"about (\d+) pass the catch", forecast_of())[1]) <= 325
    uncaught = "catch = 12", "catch = 0"
    assert forecast_of(uncaught).endswith(" 25%")
    assert not forecast_of(uncaught, ("[analysis]", "[analysis]\nguessing = false")).endswith(
        " 25%"
    )
