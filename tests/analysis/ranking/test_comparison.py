"""A comparison through the commands, from stored answers to the report."""

import json
import re
import zlib

import pytest

from footslip_addon.analysis.simulate import ranking_forecast
from footslip_addon.experiment.sets import open_set

from ...support import experiments
from ...support.comparisons import comparison_set
from ..methods.reading import check_prose
from ..observers import add_participant, causes
from ..report.test_report import HOSTILE, Page

SLIP = {"real": 2.0, "ours": 20.0, "theirs": 20.0}


def with_metrics(clip):
    method, prompt = clip["factors"]["method"], int(clip["factors"]["prompt"][1:])
    jitter = None if prompt == 0 else 10 - SLIP[method] / 10
    metrics = {"slip_mm": SLIP[method] + prompt, "jitter": jitter, "float_mm": 0.0, "pfc": None}
    return {"metrics": metrics}


def take_part(folder, count, answer, first=0, **how):
    """`answer(left, right, coin)` gets the two methods, and a number that is as good as random."""
    clips = open_set(folder).protocol()["clips"]

    def own(trial):
        methods = (clips[k]["factors"]["method"] for k in trial["clips"])
        coin = zlib.crc32(f"{name} {trial['clips']}".encode()) // 7
        return trial["right"] if trial["told"] else answer(*methods, coin)

    for name in (f"p{k}" for k in range(first, first + count)):
        add_participant(folder, name, own, **how)


def real_mostly(left, right, coin):
    if "real" not in (left, right):
        return coin % 3
    return int((left == "real") == (coin % 10 == 0))


def test_the_ranking_claims_only_what_the_tests_show(tmp_path, analyzed):
    folder = comparison_set(tmp_path, ["ours", "theirs", "real"], 10, edit=with_metrics, tie=True)
    take_part(folder, 8, real_mostly)
    found = analyzed()
    (best, *rest), pairs = found["ranking"], found["comparison"]["pairs"]
    assert (best["method"], best["ranks"], best["ties"]) == ("real", [1, 1], 0)
    assert sorted(best["better_than"]) == ["ours", "theirs"]
    assert best["wins"] + best["losses"] == 160 and 130 < best["wins"] < 155
    assert best["strength"]["basis"] == "participants and prompts"
    assert [(each["ranks"], each["better_than"]) for each in rest] == [([2, 3], [])] * 2
    assert [pair["told_apart"] for pair in pairs] == [True, True, False]
    assert pairs[2]["ties"] == found["comparison"]["ties"] > 10
    assert best["metrics"]["slip_mm"]["value"] == 6.5 and best["metrics"]["jitter"]["n"] == 9

    slip, jitter, level = found["comparison"]["predictors"]
    assert [each["metric"] for each in (slip, jitter, level)] == ["slip_mm", "jitter", "float_mm"]
    assert slip["agreement"]["value"] == pytest.approx(100 * (best["wins"] + 40) / 240)
    assert (slip["equal"], jitter["trials"], level["agreement"]) == (80, 216, None)
    assert jitter["agreement"]["high"] < 50 < slip["agreement"]["low"]

    for text in (found["out"], found["page"], found["methods"]):
        assert re.search("real”? was preferred to.*did not distinguish", text)
    assert "corrected p < 0.001) for “real” against" in found["methods"]
    check_prose(found["methods"], simulated=False)


def test_names_stay_text_and_a_pilot_of_two_trials_has_a_report(tmp_path, analyzed):
    folder = comparison_set(tmp_path, [HOSTILE, "Method", "c", "d", "e"], 1, practice=0, catch=0)
    take_part(folder, 1, lambda *_: 0, stop=2)
    found = analyzed("--unfinished")
    assert [bool(each["strength"]) for each in found["ranking"]] == [True] * 2 + [False] * 3
    assert "No two methods could be told apart" in found["out"]
    assert "No answers link" in found["err"] and "one participant and one prompt" in found["err"]
    assert "img" not in Page(found["page"]).tags and 'id="metrics"' not in found["page"]


def test_a_pilot_is_told_what_it_lacks(tmp_path, analyzed):
    def jitter(clip):
        return {"metrics": {"jitter": 1.0 if clip["factors"]["method"] == "method0" else None}}

    folder = comparison_set(tmp_path, 4, 30, edit=jitter, trials=2, catch=2)
    take_part(folder, 2, lambda left, right, coin: coin % 2)
    found = analyzed()
    assert {pair["p"] for pair in found["comparison"]["pairs"]} == {None}
    assert "has no interval and no test" in found["err"]
    assert "The answers were to 4 prompts." in found["methods"]
    assert "2 catch trials that said which answer to give" in found["methods"]
    assert "guess" not in found["methods"] and "Nobody was tested for guessing" in found["page"]
    assert "never known for both clips" in found["page"]


def test_rated_methods_are_conditions_and_their_prompts_a_sample(tmp_path, analyzed):
    folder = comparison_set(tmp_path, 2, 4, edit=lambda _: {"settings": {"video.file": "a.mp4"}})
    text = "[compare]\nmethods = ['a', 'b']\n[experiment]\ntask = 'rating'\nrepeats = 1"
    (tmp_path / "study.toml").write_text(f"title = 'Comparison'\n{text}")
    for name in "abcd":
        experiments.take_part(folder, name)
    found = analyzed()
    cells = [each["factors"] for each in found["measures"][0]["cells"]]
    assert cells == [{"method": "method0"}, {"method": "method1"}]
    assert found["mixed_model"]["groups"] == {"participant": 4, "prompt": 4}
    assert "existing videos" in found["methods"] and "mannequin" not in found["methods"]
    check_prose(found["methods"], simulated=False)


def test_answers_from_before_an_edit_are_pooled_unless_a_text_changed(tmp_path, analyzed):
    folder = comparison_set(tmp_path, [*SLIP], 3, tie=True)
    manifest = json.loads((file := folder / "manifest.json").read_text())
    take_part(folder, 1, real_mostly)
    for clip in manifest["clips"]:
        clip["prompt_text"] += " Slowly."
    file.write_text(json.dumps(manifest))
    take_part(folder, 1, real_mostly, first=1)
    manifest["experiment"]["trials"] = 6
    file.write_text(json.dumps(manifest))
    take_part(folder, 1, real_mostly, first=2)
    found = analyzed()
    assert [*causes(found)] == ["p0"] and found["comparison"]["trials"] == 9 + 6


def test_simulated_observers_have_the_stated_lead(tmp_path, footslip, analyzed, rough, monkeypatch):
    monkeypatch.setattr(ranking_forecast, "STUDIES", (20, 20))
    comparison_set(tmp_path, ["first", "b", "c"], 60, tie=True, trials=60, catch=12)
    status, out, err = footslip("simulate set --difference 20 --participants 24 --guessers 4")
    assert status == 0, err
    assert re.search(r"about 9\d% with 24 participants. 80% needs about (6|8|10) ", out), out
    found = analyzed("--simulated")
    assert set(causes(found)) == {f"sim-{k}" for k in range(21, 25)}
    best, pair = found["ranking"][0], found["comparison"]["pairs"][0]
    assert (best["method"], best["ranks"]) == ("first", [1, 1])
    assert pair["preferred"]["low"] < 70 < pair["preferred"]["high"]
    expected = float(re.search(r"±([\d.]+)", out)[1])
    assert pair["difference"]["high"] - pair["difference"]["value"] == pytest.approx(expected, 0.3)
    check_prose(found["methods"], simulated=True)


def test_few_prompts_limit_the_power(tmp_path, footslip, rough, monkeypatch):
    monkeypatch.setattr(ranking_forecast, "STUDIES", (10, 10))
    comparison_set(tmp_path, 2, 4)
    assert "80% needs more prompts" in footslip("simulate set --difference -10")[1]
    assert "must be under 50" in footslip("simulate set --difference 50")[2]
    assert "not for a comparison" in footslip("simulate set --pse 3")[2]
