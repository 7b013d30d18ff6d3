from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import AnovaRM, anova_lm

from footslip_addon.analysis.effects import anova_of
from footslip_addon.analysis.measures import Measure
from footslip_addon.analysis.stats.anova import anova
from footslip_addon.analysis.stats.comparisons import newman_keuls
from footslip_addon.study.spec.experiment import Anova

RULES = {"between": [], "blocks_each": 0}
DRAWS = np.random.RandomState(3)
# Eleven participants at four levels, with unequal variances.
TABLE = DRAWS.normal(size=(11, 4)) * [1, 2, 3, 0.5] + DRAWS.normal(size=(11, 1)) + [0, 1, 2, 1]
TABLE = TABLE.round(1)


def measure(values, **levels):
    cells = [dict(zip(levels, each, strict=True)) for each in product(*levels.values())]
    names = [f"p{k}" for k in range(len(values))]
    return Measure("Score", "", [""], names, cells, np.reshape(values, (len(values), -1)))


def noise(*shape):
    return np.random.default_rng(len(shape)).normal(size=shape)


def test_three_factors_agree_with_statsmodels():
    table = noise(7, 2, 3, 4) + np.arange(3)[:, None] / 2
    rows = pd.DataFrame([(*at, table[at]) for at in np.ndindex(table.shape)], columns=[*"sabcy"])
    theirs = AnovaRM(rows, "y", "s", within=[*"abc"]).fit().anova_table
    found = anova_of(measure(table, a="xy", b="xyz", c="wxyz"), None, RULES).effects
    assert len(found) == len(theirs) == 7
    for each in found:
        assert [each.F, *each.df, each.p] == pytest.approx(list(theirs.loc[":".join(each.factors)]))


def test_sphericity_agrees_with_pingouin():
    """The figures are pingouin 0.7.0's, from rm_anova and mixed_anova."""
    (found,) = anova(TABLE, ["a"], {})
    ours = [getattr(found, key) for key in ("F", "epsilon", "p_corrected", "generalized_eta2")]
    assert ours == pytest.approx([6.660187, 0.530431, 0.011177, 0.266978], abs=1e-6)
    mauchly = {"W": 0.227793, "chi2": 12.902958, "df": 5, "p": 0.025188}
    assert vars(found.mauchly) == pytest.approx(mauchly, abs=5e-5)
    mixed = anova(TABLE[:8], ["a"], {"g": np.repeat([0, 1], 4)})
    assert [each.F for each in mixed] == pytest.approx([0.22533, 10.848814, 10.469977], abs=1e-5)
    assert [each.df for each in mixed] == [(1, 6), (3, 18), (3, 18)]
    ours = [getattr(mixed[2], key) for key in ("epsilon", "p_corrected", "partial_eta2")]
    assert ours == pytest.approx([0.781959, 0.001177, 0.635701], abs=1e-6)


def test_oeskers_f_has_his_p():
    """Eight observers at four levels, with an effect scaled to his F."""
    table, effect = noise(8, 4), np.array([1, 0, 0, -1])
    table -= table.mean(0)
    error = ((table - table.mean(1, keepdims=True)) ** 2).sum() / 21
    (found,) = anova(table + effect * np.sqrt(3.28 * error * 3 / 16), ["detail"], {})
    assert (found.df, found.F, round(found.p, 3)) == ((3, 21), pytest.approx(3.28), 0.041)
    assert found.p_corrected > found.p


def test_unequal_groups_agree_with_a_linear_model():
    groups = {"g": np.arange(17) % 3, "h": np.arange(17) % 2}
    rows = pd.DataFrame(groups | {"y": noise(17) + groups["g"]})
    theirs = anova_lm(smf.ols("y ~ C(g, Sum) * C(h, Sum)", rows).fit(), typ=3)
    found = anova(rows["y"].to_numpy(), [], groups)
    assert [each.F for each in found] == pytest.approx(list(theirs["F"][1:4]))


def test_a_factor_between_participants_is_tested_between_them():
    values = np.full((11, 3, 4), np.nan)
    values[np.arange(11), np.arange(11) % 3] = TABLE
    found = anova_of(measure(values, g="xyz", a="abcd"), None, RULES | {"between": ["g"]})
    means = [TABLE[k::3].mean(1) for k in range(3)]
    assert pytest.approx(stats.f_oneway(*means)[0]) == found.effects[0].F
    assert [each.df for each in found.effects] == [(2, 8), (3, 24), (6, 24)]
    pairs = [pair for pair in found.pairs if pair.factor == "g"]
    welch = stats.ttest_ind(means[0], means[1], equal_var=False)
    assert [getattr(pairs[0].t_test, key) for key in ("t", "p", "df")] == pytest.approx(
        [*welch, welch.df]
    )
    widest = next(pair for pair in pairs if pair.newman_keuls.span == 3)
    a, b = ("xyz".index(level) for level in widest.levels)
    assert widest.newman_keuls.p == pytest.approx(stats.tukey_hsd(*means).pvalue[a, b])


def test_newman_keuls_meets_the_tables_and_stops_inside_a_range_that_is_not_significant():
    """With 20 degrees of freedom, q's 5% points are 2.950 and 3.578 for two and three means."""
    found = newman_keuls(np.array([3.578, 0, 2.95]), np.ones(3), 1, 20)
    assert [found[pair].p for pair in ((0, 1), (1, 2))] == pytest.approx([0.05] * 2, abs=2e-4)
    found = newman_keuls(np.array([0, 3.2, 3.3]), np.ones(3), 1, 20)
    assert found[0, 1].p == found[0, 2].p > 0.05


def test_pairs_use_the_effects_own_error_term():
    table = noise(9, 3, 2) + np.array([0, 1, 3])[:, None]
    found = anova_of(measure(table, a="xyz", b="xy"), None, RULES)
    means = table.mean(2)
    residuals = means - means.mean(0) - means.mean(1, keepdims=True) + means.mean()
    error = np.sqrt((residuals**2).sum() / 16 / 9)
    for pair, (a, b) in zip(found.pairs, combinations(range(3), 2), strict=False):
        assert pair.t_test.p == pytest.approx(stats.ttest_rel(means[:, a], means[:, b])[1])
        assert pair.newman_keuls.q == pytest.approx(abs(np.mean(means[:, a] - means[:, b])) / error)
    assert found.pairs[3].t_test.t ** 2 == pytest.approx(found.effects[1].F)


def test_factors_are_chosen_and_the_rest_are_averaged_or_left_out():
    table = noise(5, 2, 2, 2, 4)
    scores = measure(table, a="xy", b="xy", c="xy", d="wxyz")
    for cell in scores.cells:
        cell |= {"part": "same", "view": cell["d"] < "y"}
    found = anova_of(scores, None, RULES)
    assert (found.factors, found.averaged) == (["a", "b", "c"], ["d"])
    (effect,) = anova_of(scores, Anova(("a",), (("d", ("w",)),)), RULES).effects
    assert effect.p == pytest.approx(stats.ttest_rel(*table[..., 0].mean((2, 3)).T)[1])
    assert anova_of(measure(noise(5, 1), a="x"), None, RULES) is None


def test_someone_who_lacks_a_cell_is_named_even_if_it_is_averaged_over():
    table = noise(5, 2, 3)
    table[1, 0, 2] = np.nan
    found = anova_of(measure(table, a="xy", b="xyz"), Anova(("a",)), RULES)
    assert (found.left_out, found.effects[0].df) == (["p1"], (1, 3))


@pytest.mark.parametrize(
    ("values", "wanted", "why"),
    [
        (noise(1, 2), None, "only one participant"),
        (np.tile([0.1, 0.7], (4, 1)), None, "no error term"),
        (np.zeros((4, 2)), None, "no error term"),
        (np.where(np.eye(2).repeat(2, 0), noise(4, 2), np.nan), None, "every cell"),
        (noise(4, 2), Anova(("q",)), "not a factor here"),
    ],
)
def test_an_anova_that_cannot_be_run_says_why(values, wanted, why):
    found = anova_of(measure(values, a="xy"), wanted, RULES)
    assert why in found.why_not and found.effects == []
