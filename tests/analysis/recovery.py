"""How well the analysis finds the thresholds that simulated observers were given."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from footslip_addon.analysis.settings import Simulation
from footslip_addon.analysis.simulate.observers import Observer, Population
from footslip_addon.analysis.stats.intervals import row_means
from footslip_addon.analysis.thresholds.curves import POORLY_FITTED
from footslip_addon.analysis.thresholds.study_fits import StudyFits
from footslip_addon.study.spec.experiment import settings_in
from footslip_addon.study.spec.reader import read_study

from ..support.experiments import preset, protocol_of

KEYS = ("threshold", "jnd")
EVERY_BLOCK = ("blocks_each = 2", "blocks_each = 0")


@dataclass(frozen=True)
class Recovery:
    """Each array has a row for each condition, and the PSE and the JND as its columns."""

    truths: np.ndarray
    bias: np.ndarray  # of a study's means, in JNDs
    covered: np.ndarray  # the share of the means' intervals that hold the truth
    own_covered: np.ndarray  # the same of participants' own
    found: np.ndarray  # the share of participants who get a threshold, in one column
    poorly_fitted: float  # the share of conditions that get that caution, all wrongly


def holds(found, truth):
    return bool(found) and found.low is not None and found.low <= truth <= found.high


def _holds(found, key, truth):
    """Where nothing is found, that counts as a miss."""
    below = getattr(found, "jnd_below", None) if key == "jnd" else None
    return truth <= below if below else holds(getattr(found, key, None), truth)


def _setup(folder, text):
    return protocol_of(folder, text), settings_in(read_study(folder / "study.toml").tables)[1]


def _studies(population, analysis, studies):
    """Each study's observers by name, and its summary of each condition."""
    size = population.settings.participants
    for study in range(studies):
        guessers = population.guessers_among(size)
        observers = {
            str(k): Observer(population, k, k % size in guessers)
            for k in range(study * size, (study + 1) * size)
        }
        tests = {
            n: [t for t in o.run_session() if t["kind"] == "test"] for n, o in observers.items()
        }
        fits = StudyFits(population.protocol, analysis, tests)
        yield observers, [fits.summary(index) for index in fits.counts]


def recover(folder, text, studies, lapse=None, **observers):
    """Observers lapse as the study's analysis assumes, unless `lapse` is given."""
    protocol, analysis = _setup(folder, text)
    actual = analysis if lapse is None else replace(analysis, lapse=lapse)
    population = Population(protocol, actual, Simulation(**observers))
    truths = np.array([(truth.value, truth.jnd) for truth in population.truths])
    means = np.full((studies, *truths.shape), np.nan)
    own, whole, counted = np.zeros((3, *truths.shape))
    poor = 0
    for study, (people, summaries) in enumerate(_studies(population, analysis, studies)):
        poor += sum(POORLY_FITTED in each.cautions for each in summaries)
        for (k, found), (column, key) in product(enumerate(summaries), enumerate(KEYS)):
            if mean := getattr(found, key, None):
                means[study, k, column] = mean.value
            whole[k, column] += _holds(found, key, truths[k, column]) / studies
            for each in (each for each in found.participants if each.threshold):
                who = people[each.participant]
                own[k, column] += _holds(each, key, (who.values, who.jnds)[column][k])
                counted[k, column] += 1
    return Recovery(
        truths,
        (row_means(means.reshape(studies, -1).T).reshape(-1, 2) - truths) / truths[:, 1:],
        whole,
        own / counted,
        counted[:, 0] / (studies * population.settings.participants),
        poor / (studies * len(truths)),
    )


def guessed(folder, text, studies, participants):
    """The share of studies of guessers alone in which anyone gets a threshold."""
    protocol, analysis = _setup(folder, text)
    settings = Simulation(participants=participants, guessers=participants)
    found = _studies(Population(protocol, analysis, settings), analysis, studies)
    return np.mean([any(p.threshold for s in each for p in s.participants) for _, each in found])


def prazak(folder, studies, **observers):
    return recover(folder, preset("prazak-thresholds", EVERY_BLOCK), studies, **observers)
