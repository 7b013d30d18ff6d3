import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from footslip_addon.analysis.stats.anova import anova
from footslip_addon.analysis.stats.mixed import Observations, fit_mixed

from .crossed import answers, fixed_data, observed, trials

LME4 = json.loads((Path(__file__).parent / "lme4/figures.json").read_text())


@pytest.mark.parametrize("family", ["logistic", "linear"])
def test_it_agrees_with_lme4(family):
    columns, *responses = fixed_data()
    assert [each.sum() for each in responses] == LME4["sums"]
    logistic, wanted = family == "logistic", LME4[family]
    fit = fit_mixed(observed(columns, responses[not logistic], logistic, graded=logistic))
    assert fit.status == "converged"
    assert [each.estimate for each in fit.effects] == pytest.approx(wanted["estimates"], rel=0.005)
    # glmer's errors also allow for the uncertainty of the variances.
    errors = pytest.approx(wanted["errors"], rel=0.025 if logistic else 0.001)
    assert [each.error for each in fit.effects] == errors
    effect = fit.effects[1]  # of 7 motions
    assert pytest.approx((effect.estimate / effect.error) ** 2 * (6 / 7) ** logistic) == effect.F
    deviations = {":".join([each.group, *each.factors]): each.deviation for each in fit.random}
    assert deviations == pytest.approx(wanted["deviations"], rel=0.01)


def test_with_one_motion_and_no_gaps_it_is_the_anova():
    rng, shape = np.random.default_rng(5), (12, 3, 6)
    who, level, _ = np.indices(shape).reshape(3, -1)
    values = rng.normal(size=shape) + rng.normal(0, [0.3, 0.3, 5], shape[:2])[..., None]
    values += rng.normal(0, 3, (12, 1, 1))
    factors = {"group": who % 2, "c": level}
    fit = fit_mixed(Observations(values.ravel(), False, {"participant": who}, factors))
    wanted = {e.factors: e for e in anova(values.mean(2), ["c"], {"group": np.arange(12) % 2})}
    assert len(fit.effects[1:]) == len(wanted) == 3 and wanted["c",].epsilon < 0.8
    for effect in fit.effects[1:]:
        own = wanted[effect.factors]
        assert effect.df == own.df
        figures = pytest.approx([own.F, own.p_corrected], rel=0.005)
        assert [effect.F, effect.p] == figures


@pytest.mark.parametrize("slopes", [(1.5, 0), (0, 1.5)])
def test_equal_conditions_are_seldom_called_different(slopes):
    """A model with only random intercepts calls about half of these different."""
    p_values = []
    for seed in range(30):
        columns, odds, _, noise = trials(seed, 8, 6, slopes=slopes)
        p_values.append(fit_mixed(observed(columns, odds + noise, False)).effects[1].p)
    assert sum(p < 0.05 for p in p_values) <= 4 and min(p_values) < 0.2


def test_singular_and_unconverged_fits_are_named():
    columns, odds, uniform, _ = trials(1, 6, 3, repeats=4)
    alike = np.tile(answers(odds, uniform)[:24], 6)  # everyone gives the first one's answers
    fit = fit_mixed(observed(columns, alike, True))
    assert fit.status == "singular"
    assert [each.deviation for each in fit.random if each.group == "participant"] == [0, 0]
    separated = replace(
        observed(columns, alike, True, graded=True), response=1.0 * (columns[3] > 1)
    )
    fit = fit_mixed(separated)
    assert (fit.status, fit.effects) == ("not converged", [])
