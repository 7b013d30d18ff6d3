"""`inspect --context`."""

import json

import pytest

from ..support.contexts import context, threshold, write_results
from .inspect_report.test_page import read, text

ODD = '</option><script>alert("x")</script>, plain'
INSPECT = "inspect slip.bvh --context a.json --context set"


@pytest.fixture(autouse=True)
def studies(footslip, tmp_path):
    footslip("inject walk.bvh -o slip.bvh --front 40")
    write_results(tmp_path / "a.json", context("grid", gliding=threshold(60, 20, curve="logistic")))
    write_results(tmp_path / "set/results/results.json", context(ODD, gliding=threshold(2, 1, "%")))


def test_the_json_gains_the_measured_contexts_and_is_otherwise_the_same(footslip):
    plain, both = (json.loads(footslip(f"{c} --json")[1]) for c in ("inspect slip.bvh", INSPECT))
    keys = ["measured: grid", f"measured: {ODD}"]
    told = both.pop("measured_contexts")
    assert list(told) == keys
    assert told[keys[0]] == context("grid", gliding=threshold(60, 20, curve="logistic"))
    assert [both["noticeable_steps"].pop(key) for key in keys] == [0, len(both["steps"])]
    lax, strict = [[step["visibility"].pop(key) for key in keys] for step in both["steps"]][2]
    assert (lax["threshold_mm"], lax["noticeable"]) == (60, False)
    assert lax["probability"] == pytest.approx(0.25, abs=0.01)
    assert strict["threshold_mm"] == pytest.approx(0.02 * 650, abs=0.1)
    assert (strict["noticeable"], strict["probability"]) == (True, None)
    assert both == plain


def test_the_text_lists_them_apart_and_by_number(footslip):
    status, out, err = footslip(INSPECT)
    theirs, yours = out.split("Steps past each threshold of your own:\n")
    assert (status, err) == (0, "")
    assert theirs.count("gliding      grid, measured-2\n") == 6
    assert [line.strip() for line in yours.strip().splitlines()] == [
        'measured-1      0 of 6  "grid", from Mine: yes or no, 12 participants',
        "gliding 60 ± 20 mm",
        f'measured-2      6 of 6  "{ODD}", from Mine: yes or no, 12 participants',
        "gliding 2 ± 1% of the speed",
    ]
    assert "your own" not in footslip("inspect slip.bvh")[1]


def test_the_page_offers_them_and_their_names_stay_text(footslip):
    footslip(f"{INSPECT} --report a.html")
    root = read()
    options = [text(option) for option in root.find(".//*[@id='context']")]
    assert options[0] == "grid"
    assert options[4:] == ["measured: grid", f"measured: {ODD}"]
    assert len(root.findall(".//script")) == 1
    assert text(root.find(".//*[@id='studies']")[4]).endswith("Thresholds: gliding 60 ± 20 mm.")
    legend = [item.get("data-level") for item in root.find(".//*[@id='legend']")]
    ranks = root.find(".//*[@data-step='3']").get("data-ranks")
    assert [legend[int(rank)] for rank in ranks[4:]] == ["close", "noticeable"]
    assert root.find(".//*[@data-counts]").get("data-counts") == "6 0 0 0 0 6"


def test_bad_results_stop_the_command_before_any_output(footslip, tmp_path):
    write_results(tmp_path / "a.json", context("A", gliding=threshold(5)), simulated=True)
    cause = "footslip: a.json: these results are simulated, so they are no measure of people\n"
    assert footslip(f"{INSPECT} --report a.html") == (2, "", cause)
    assert not (tmp_path / "a.html").exists()
