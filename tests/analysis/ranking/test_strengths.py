"""The statistics, on plain arrays."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats
from statsmodels.stats.multitest import multipletests

from footslip_addon.analysis.ranking.bradley_terry import fit_strengths
from footslip_addon.analysis.ranking.order import linked_votes, mean_score, order_of
from footslip_addon.analysis.ranking.votes import Votes
from footslip_addon.analysis.simulate.preferences import Preferences

from .studies import Design, coverage, told_apart

WINS = np.array([[0, 31, 40, 9], [17, 0, 22, 0], [3, 25, 0, 14], [1, 0, 6, 0]], float)
CHOIX = [1.2066549, 0.0864965, -0.2304163, -1.0627351]  # choix 0.4.1, ilsr_pairwise_dense(WINS)


def answered(design, lead=0.65, ties=True, spreads=(0.3, 0.5)):
    rng = np.random.default_rng(3)
    preferences = Preferences(design.methods, lead, *spreads, ties)
    return preferences.repeated(rng, design.votes(rng), np.arange(0))


def regression(votes, count, **how):
    """Bradley-Terry as a logistic regression, against the last method."""
    sides = np.eye(count)[votes.methods]
    model = sm.GLM(votes.score, (sides[:, 0] - sides[:, 1])[:, :-1], sm.families.Binomial())
    return model.fit(**how)


def test_strengths_are_choixs():
    assert fit_strengths(WINS).strengths == pytest.approx(CHOIX, rel=1e-5)


def test_with_ties_and_many_clusters_it_is_statsmodels_two_way_regression():
    votes = answered(Design(150, 120, methods=4, trials=90))
    clusters = {"groups": np.column_stack([votes.participant, votes.prompt])}
    theirs, ours = regression(votes, 4, cov_type="cluster", cov_kwds=clusters), order_of(votes, 4)
    assert 0.1 < np.mean(votes.score == 0.5) < 0.2
    assert ours.strengths.values[:3] - ours.strengths.values[3] == pytest.approx(theirs.params)
    last = (ours.pairs == 3).any(1)
    errors = theirs.bse[ours.pairs[last].min(1)]
    assert ours.gaps.half_widths[last] == pytest.approx(1.97 * errors, rel=0.02)
    assert (errors > 1.5 * regression(votes, 4).bse).all()
    assert ours.p_holm == pytest.approx(multipletests(ours.gaps.p_values, method="holm")[1])


@pytest.mark.parametrize("rates", [[0.45, 0.6, 0.57], [0.7, 0.45, 0.55, 0.6, 0.4, 0.52]])
def test_where_only_prompts_differ_it_is_students_test_over_prompts(rates):
    scores = np.concatenate([np.arange(4000) < 4000 * rate for rate in rates]).astype(float)
    prompts = np.repeat(np.arange(len(rates)), 4000)
    votes = Votes(np.tile([0, 1], (len(scores), 1)), scores, 0 * prompts, prompts)
    (found, p), theirs = mean_score(votes, scores), stats.ttest_1samp(rates, 0.5)
    assert (found.value, found.basis) == (pytest.approx(100 * np.mean(rates)), "prompts")
    assert p == pytest.approx(theirs.pvalue, rel=0.02)
    width = np.ptp(theirs.confidence_interval()) / (np.mean(rates) * (1 - np.mean(rates)))
    assert np.ptp(special.logit([found.low / 100, found.high / 100])) == pytest.approx(width, 0.02)


def test_a_method_that_always_wins_and_one_that_always_loses():
    votes = answered(Design(12, 10, methods=4), lead=0.5, spreads=(0, 0))
    rank = np.array([0, 1, 1, 2])[votes.methods]
    scores = np.where(rank[:, 0] == rank[:, 1], votes.score, rank[:, 0] < rank[:, 1])
    order = order_of(replace(votes, score=scores), 4)
    assert order.padded and np.isfinite(order.strengths.half_widths).all()
    assert order.beats.sum(1).tolist() == [3, 1, 1, 0]


def test_a_few_wins_in_a_row_or_only_ties_show_nothing():
    votes = Design(2, 2, methods=2).votes(np.random.default_rng(0))
    for scores in (1.0 * (votes.methods[:, 0] == 0), np.full(4, 0.5)):
        order = order_of(replace(votes, score=scores), 2)
        assert not order.beats.any() and order.gaps.half_widths[0] > 0.5


def test_a_method_of_one_prompt_has_no_test_and_methods_that_never_met_are_apart():
    votes = answered(Design(8, 6, methods=5))
    lone, far = (votes.methods == 2).any(1), votes.methods >= 3
    votes = votes.where((~lone | (votes.prompt == 0)) & (far[:, 0] == far[:, 1]))
    joined, own = linked_votes(votes, 5)
    order = order_of(own, 3)
    assert joined.tolist() == [0, 1, 2]
    assert (np.isnan(order.p_holm) == (order.pairs == 2).any(1)).all()


@pytest.mark.parametrize(
    ("design", "spreads"),
    [(Design(12, 10), (0.2, 0.4)), (Design(20, 4), (0.1, 0.8)), (Design(4, 20), (0.5, 0.1))],
)
def test_intervals_cover_and_equal_methods_are_seldom_told_apart(design, spreads):
    covered = coverage(design, Preferences(3, 0.65, *spreads, ties=True), 150)
    assert ((covered > 0.9) & (covered < 0.99)).all()
    wrong = told_apart(design, Preferences(3, 0.5, *spreads, ties=True), 150)
    assert wrong <= stats.binom.ppf(0.95, 150, 0.05) / 150  # scripts/bench has more studies
