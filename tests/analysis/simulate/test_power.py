import re

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower, TTestPower

from footslip_addon.analysis.measures import AnswerMeasures
from footslip_addon.analysis.settings import Simulation
from footslip_addon.analysis.simulate import power
from footslip_addon.analysis.simulate.simulation import Simulator
from footslip_addon.analysis.sources import open_setup

from ...support.studies import written

STAGES = 'stage = ["grid", "plain"]'


def study(folder, experiment, factors=STAGES):
    text = f"version = 2\n[experiment]\ncatch = 0\npractice = 0\n{experiment}\n[factors]\n{factors}"
    return written(folder, text)


def figures(out):
    found = re.search(r"(\d+)% with \d+ participants. 80% needs about (\d+)", out)
    return int(found[1]) / 100, int(found[2])


@pytest.mark.parametrize("between", [False, True])
def test_shares_agree_with_the_closed_form(tmp_path, footslip, monkeypatch, between):
    """Observers who are all alike give binomial shares, whose deviations are known."""
    monkeypatch.setattr(power, "TRIALS", 20_000)
    study(tmp_path, "repeats = 10\n" + 'between = "stage"' * between)
    out = footslip("simulate study.toml --share 40 --difference 15 --spread 0 --participants 16")[1]
    assert "15 percentage points from floor “grid” to “plain”" in out
    assert ("Welch's" in out) == between
    size = 0.15 / np.sqrt((0.4 * 0.6 + 0.55 * 0.45) / 10 / (1 + between))
    test, groups = (TTestIndPower(), 2) if between else (TTestPower(), 1)
    found, needed = figures(out)
    assert found == pytest.approx(test.power(size, 16 / groups, 0.05), abs=0.05)
    assert needed == pytest.approx(groups * test.solve_power(size, alpha=0.05, power=0.8), rel=0.12)


def test_ratings_agree_with_whole_studies(tmp_path, monkeypatch):
    monkeypatch.setattr(power, "TRIALS", 0)
    monkeypatch.setattr(power, "OBSERVERS", (1200, 1200))
    setup = open_setup(study(tmp_path, 'task = "rating"\nrepeats = 3'), None)
    simulator = Simulator(setup, Simulation(difference=-0.7))
    stated = power.power_of(simulator, simulator.population.difference)
    others = Simulator(setup, Simulation(difference=-0.7, seed=2))
    tests = {str(k): others.trials_of(k) for k in range(2000)}
    studies = AnswerMeasures(setup.protocol, tests).measures()[0].values.reshape(200, 10, 2)
    found = stats.ttest_rel(studies[..., 1], studies[..., 0], axis=1)
    assert np.diff(studies).mean() == pytest.approx(-0.7, abs=0.06)
    assert 0.3 < stated.at(10) < 0.7
    assert stated.at(10) == pytest.approx(np.mean(found.pvalue < 0.05), abs=0.08)


def test_thresholds_have_the_difference_and_the_report_s_test(
    tmp_path, footslip, analyzed, rough, monkeypatch
):
    monkeypatch.setattr(power, "TRIALS", 0)
    study(tmp_path, "repeats = 6", f"{STAGES}\ninject.front = [0, 15, 30, 45, 60]")
    line = "simulate study.toml -o set --pse 25 --jnd 5 --difference 5 --participants 24"
    found, needed = figures(footslip(line)[1])
    (pair,) = analyzed("--simulated")["anova"][0]["pairs"]
    assert pair["t_test"]["difference"] == pytest.approx(-5, abs=3)
    size = 5 / (pair["t_test"]["difference"] / pair["t_test"]["d"])
    assert found == pytest.approx(TTestPower().power(size, 24, 0.05), abs=0.15) and 10 < needed < 30


def test_refusals(tmp_path, footslip):
    for experiment, factors, flags, words in (
        ("", "inject.front = [0, 20, 40]", "--difference 5", "has only one"),
        ("", STAGES, "--difference 60", "only between 0 and 100"),
        ("", STAGES, "--difference 5 --factor stag", "the nearest is stage"),
        ("", STAGES, "--factor stage", "needs a difference"),
        ('task = "sorting"', "inject.front = [0, 20, 40]", "--difference 1", "not sorting"),
    ):
        study(tmp_path, experiment, factors)
        status, _, err = footslip(f"simulate study.toml {flags}")
        assert status == 2 and words in err
    assert not list(tmp_path.rglob("*.sqlite"))
