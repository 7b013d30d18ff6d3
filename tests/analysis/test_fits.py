import warnings

import numpy as np
import psignifit
import pytest
import statsmodels.api as sm
from scipy import optimize, special, stats

from footslip_addon.analysis.report.plots import curve_through
from footslip_addon.analysis.settings import Simulation
from footslip_addon.analysis.simulate.observers import Observer, Population
from footslip_addon.analysis.stats.intervals import mean_of
from footslip_addon.analysis.stats.psychometric import Curve
from footslip_addon.analysis.thresholds import fits
from footslip_addon.analysis.thresholds.counts import Counts, count_answers
from footslip_addon.analysis.thresholds.curves import CurveFits
from footslip_addon.study.spec.experiment import Analysis

from ..support.experiments import preset, protocol_of, unrendered_set
from .observers import add_participant, logistic
from .recovery import prazak

QUICK = np.array([0, 10, 20, 30, 40, 60, 80.0])
RULES = {"task": "yes-no", "paired": False, "procedure": "constant"}


def summary(*rows, **settings):
    """Of participants who saw each of the quick preset's levels eight times."""
    seen = np.array(rows, float)
    counts = Counts([*map(str, range(len(rows)))], QUICK, np.full(seen.shape, 8.0), seen)
    return CurveFits(RULES, Analysis(**settings), counts).summary()


def by_psignifit(levels, shown, seen, kind, guess, lapse):
    """Its width is from 5% to 95%. Its usual prior on that falls off past the levels' span."""
    fixed = {"lambda": lapse / 2, "eta": 0.0} | ({} if guess else {"gamma": lapse / 2})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = psignifit.psignifit(
            np.column_stack([levels, seen, shown])[np.array(shown) > 0],
            sigmoid={"logistic": "logistic", "normal": "norm"}[kind],
            experiment_type="2AFC" if guess else "yes/no",
            fixed_parameters=fixed,
            stimulus_range=(levels[0], levels[-1]),
            priors={"width": np.ones_like},
            verbose=False,
        ).parameter_estimate_MAP
    inverse = special.logit if kind == "logistic" else special.ndtri
    return found["threshold"], found["width"] * inverse(0.75) / (2 * inverse(0.95))


@pytest.mark.parametrize("kind", ["logistic", "normal"])
@pytest.mark.parametrize(("guess", "lapse"), [(0, 0), (0, 0.04), (0.5, 0), (0.5, 0.04)])
def test_fits_agree_with_psignifit(kind, guess, lapse):
    curve, shown = Curve(kind, guess, lapse), np.full((3, 7), 60.0)
    seen = np.random.default_rng(1).binomial(60, curve.probability((QUICK - 32) / 8), (3, 7))
    for fit, n, k in zip(fits.fit_rows(curve, QUICK, shown, seen), shown, seen, strict=True):
        theirs = by_psignifit(QUICK, n, k, kind, guess, lapse)
        assert (fit.pse, fit.jnd) == pytest.approx(theirs, rel=0.02)


def test_a_staircases_reported_fit_is_psignifits_at_the_levels_shown(tmp_path, analyzed):
    edits = ('"constant"', '"staircase"'), ("[analysis]", "[analysis]\nfalse_alarms = false")
    folder = unrendered_set(tmp_path, preset("quick", *edits))
    sessions = [add_participant(folder, name, logistic(35, 10, name)) for name in "abc"]
    for trials, own in zip(sessions, analyzed()["thresholds"][0]["participants"], strict=True):
        tests = [trial for trial in trials if trial["kind"] == "test"]
        assert any(trial["wanted"] != trial["level"] for trial in tests)
        scores = [[trial["score"] for trial in tests if trial["level"] == x] for x in QUICK]
        theirs = by_psignifit(QUICK, [*map(len, scores)], [*map(sum, scores)], "logistic", 0, 0.02)
        assert (own["threshold"]["value"], own["jnd"]["value"]) == pytest.approx(theirs, rel=0.02)


def test_without_lapses_a_fit_is_a_logistic_regression_and_the_penalty_is_firths():
    seen, design = np.array([0, 2, 3, 7, 6, 8, 8.0]), sm.add_constant(QUICK)
    (fit,) = fits.fit_rows(Curve(), QUICK, np.full((1, 7), 8.0), seen[None])
    a, b = sm.GLM(np.c_[seen, 8 - seen], design, sm.families.Binomial()).fit().params
    assert (fit.pse, fit.jnd) == pytest.approx((-a / b, np.log(3) / b), rel=1e-4)

    def cost(line):
        p = special.expit(design @ line)
        information = design.T * (8 * p * (1 - p)) @ design
        return -stats.binom.logpmf(seen, 8, p).sum() - np.linalg.slogdet(information)[1] / 2

    a, b = optimize.minimize(cost, [a, b], method="Nelder-Mead", tol=1e-8).x
    assert fit.penalised == pytest.approx((-a / b, np.log(3) / b), rel=1e-3)


@pytest.mark.parametrize(
    ("seen", "status"),
    [
        ([0, 0, 0, 0, 0, 0, 0], fits.ABOVE),
        ([1, 0, 0, 0, 0, 0, 0], fits.ABOVE),
        ([0, 0, 0, 0, 0, 1, 3], fits.ABOVE),
        ([0, 0, 0, 0, 0, 0, 3], fits.ABOVE),
        ([8, 8, 8, 8, 8, 8, 8], fits.BELOW),
        ([5, 7, 7, 8, 8, 8, 8], fits.BELOW),
        ([4, 3, 5, 4, 4, 3, 5], fits.FLAT),
        ([8, 8, 6, 3, 1, 0, 0], fits.FALLING),
    ],
)
def test_a_failed_fit_is_not_a_number(seen, status):
    found = summary(seen)
    for part in (found, found.pooled, *found.participants):
        assert (part.status, part.threshold, part.jnd) == (status, None, None)


@pytest.mark.parametrize("lapse", [0, 0.02])
def test_a_sharp_observer_has_a_bracketed_pse_and_only_a_bound_on_the_jnd(lapse):
    found = summary([0, 0, 0, 8, 8, 8, 8], lapse=lapse)
    threshold = found.threshold
    assert (threshold.low, threshold.high) == (20, 30)
    assert threshold.value == pytest.approx(25, abs=0.1)
    rightly = 1 / (1 + 3 ** (-np.abs(QUICK - 25) / found.jnd_below))
    assert found.jnd is None and np.prod(rightly**8) == pytest.approx(0.05, abs=0.015)
    several = summary([0, 0, 0, 8, 8, 8, 8], [0, 0, 8, 8, 8, 8, 8], [0, 1, 4, 7, 8, 8, 8])
    assert several.threshold.value == pytest.approx(20, abs=0.5) and several.jnd is None


def test_a_sharp_fit_is_drawn_near_the_level_that_was_sometimes_seen():
    shares = np.array([0, 0, 0.25, 1, 1, 1, 1])
    (own,) = summary(8 * shares).participants
    assert own.status == fits.SHARP
    assert curve_through(Curve(lapse=0.02), own, QUICK) == pytest.approx(shares, abs=0.12)


def test_by_default_one_lapse_at_the_top_does_not_wreck_the_fit():
    steady, lapsed = [0, 1, 4, 7, 8, 8, 8], [0, 1, 4, 7, 8, 8, 7]

    def growth(**settings):
        before, after = (summary(seen, **settings).jnd.value for seen in (steady, lapsed))
        return after / before

    assert growth() < 1.05 and growth(lapse=0) > 1.8


def test_someone_beyond_the_levels_is_told_of_and_counts_in_the_median():
    rows = [0, 3, 6, 7, 8, 8, 8], [0, 1, 4, 7, 8, 8, 8], [0, 0, 1, 3, 6, 8, 8], [0] * 7
    found = summary(*rows)
    points = [own.threshold.value for own in found.participants[:3]]
    assert found.threshold.value == pytest.approx(np.mean(points))
    assert found.median == pytest.approx((points[1] + points[2]) / 2)
    assert "1 of 4 participants" in found.cautions[0] and "too low" in found.cautions[0]
    assert summary(*rows[2:]).status == fits.ABOVE


def test_the_level_that_is_accepted_is_on_the_normal_curve():
    found = summary([0, 1, 2, 4, 6, 8, 8], curve="normal", accept=80)
    deviation = found.jnd.value / stats.norm.ppf(0.75)
    unseen = stats.norm.sf(found.accept.value, found.threshold.value, deviation)
    assert unseen == pytest.approx(0.8)
    assert summary([2, 3, 4, 5, 6, 8, 8], accept=95).accept is None


@pytest.mark.parametrize("people", [2, 3, 4, 8, 12])
def test_intervals_of_a_mean_cover_it_with_few_participants(people):
    samples = np.random.default_rng(0).lognormal(-0.045, 0.3, (600, people))
    assert 0.92 < np.mean([m.low < 1 < m.high for m in map(mean_of, samples)]) < 0.98


def test_halving_staircases_do_not_shrink_the_mean_jnd(tmp_path):
    edit = (
        'pool = "direction"',
        'pool = "direction"\nblocks = "model"\norder = "fixed"\nblocks_each = 1',
    )
    protocol, analysis = protocol_of(tmp_path, preset("mcdonnell-views", edit)), Analysis("normal")
    population = Population(protocol, analysis, Simulation(pse=20, jnd=8, seed=2))
    tests = {
        k: [t for t in Observer(population, k).run_session() if t["kind"] == "test"]
        for k in range(600)
    }
    found = CurveFits(protocol["rules"], analysis, count_answers(protocol["conditions"][0], tests))
    assert np.nanmean([fit.jnd for fit in found.fits]) < 0.85 * 8
    assert np.nanmean(found.jnds) == pytest.approx(8, rel=0.07)


def test_prazaks_observers_are_recovered(tmp_path):
    """12 studies are too few for each condition's coverage, which `bench thresholds` gives."""
    found = prazak(tmp_path, 12, spread=0)
    assert found.truths[4].tolist() == [84, 27] and len(found.truths) == 8
    assert np.abs(found.bias).max() < 0.15 and found.found.min() > 0.97
    assert np.abs(found.bias.mean(0)).max() < 0.05
    assert found.own_covered.min() > 0.88 and 0.9 < found.own_covered.mean() < 0.99
    assert found.covered.mean() > 0.9 and found.poorly_fitted < 0.05
