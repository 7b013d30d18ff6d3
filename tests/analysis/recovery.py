"""How well the analysis finds the thresholds that simulated observers were given."""

from dataclasses import dataclass, replace

import numpy as np

from footslip_addon.analysis.curves import POSITIVE, CurveFits, count_answers
from footslip_addon.analysis.factors import labels
from footslip_addon.analysis.sample import by_condition
from footslip_addon.analysis.settings import Simulation
from footslip_addon.analysis.simulate.observers import Observer, Population
from footslip_addon.analysis.stats.intervals import mean_of
from footslip_addon.study.spec.experiment import settings_in
from footslip_addon.study.spec.reader import read_study

from ..support.experiments import preset, protocol_of

PEOPLE = 12  # in each study
SMALLER = (4, 6)  # the studies' participants are also divided into groups of these sizes
KEYS = ("threshold", "jnd")
EVERY_BLOCK = ("blocks_each = 2", "blocks_each = 0")


@dataclass(frozen=True)
class Recovery:
    """Each array has a row for each condition, and the PSE and the JND as its columns."""

    names: list
    truths: np.ndarray
    bias: np.ndarray  # of a study's means, in JNDs
    covered: dict  # the share of intervals that hold the truth, by the number of participants


def holds(found, truth):
    return bool(found) and found.low is not None and found.low <= truth <= found.high


def _own_holds(own, key, truth):
    """Someone for whom nothing is found counts as a miss."""
    below = own.jnd_below if key == "jnd" else None
    return truth <= below if below else holds(getattr(own, key), truth)


def recover(folder, text, studies, spread=0.2, lapse=None):
    """Observers lapse as the study's analysis assumes, unless `lapse` is given."""
    protocol = protocol_of(folder, text)
    analysis = settings_in(read_study(folder / "study.toml").tables)[1]
    actual = analysis if lapse is None else replace(analysis, lapse=lapse)
    population = Population(protocol, actual, Simulation(spread=spread))
    truths = np.array([(truth.value, truth.jnd) for truth in population.truths])
    means = np.full((studies, *truths.shape), np.nan)
    hits = {size: np.zeros(truths.shape) for size in (1, *SMALLER, PEOPLE)}
    for study in range(studies):
        observers = [Observer(population, study * PEOPLE + k) for k in range(PEOPLE)]
        tests = {o.number: [t for t in o.run_session() if t["kind"] == "test"] for o in observers}
        for k, trials in enumerate(by_condition(protocol, tests)):
            found = CurveFits(
                protocol["rules"], analysis, count_answers(protocol["conditions"][k], trials)
            )
            summary = found.summary()
            for column, (key, values) in enumerate(
                zip(KEYS, (found.pses, found.jnds), strict=True)
            ):
                truth, own = truths[k, column], [(o.values, o.jnds)[column][k] for o in observers]
                mean = getattr(summary, key)
                means[study, k, column] = mean.value if mean else np.nan
                people = zip(summary.participants, own, strict=True)
                hits[1][k, column] += sum(_own_holds(each, key, true) for each, true in people)
                hits[PEOPLE][k, column] += holds(mean, truth)
                for size in SMALLER:
                    groups = values.reshape(-1, size)
                    hits[size][k, column] += sum(holds(mean_of(g, POSITIVE), truth) for g in groups)
    return Recovery(
        labels([condition["factors"] for condition in protocol["conditions"]]),
        truths,
        (np.nanmean(means, 0) - truths) / truths[:, 1:],
        {size: found * size / (studies * PEOPLE) for size, found in hits.items()},
    )


def prazak(folder, studies, **observers):
    return recover(folder, preset("prazak-thresholds", EVERY_BLOCK), studies, **observers)
