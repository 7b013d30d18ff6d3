"""The method of limits: each run's estimate, and their means."""

from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass, replace

import numpy as np

from ...experiment.schema import Trial
from ...motion.rotations import Array
from ...words import counted
from ..stats.comparisons import TTest, t_test
from ..stats.intervals import Bounds, Estimate, mean_of, row_means, t_estimate, widened
from ..stats.psychometric import Curve
from .bias import OBSERVERS, means_for
from .counts import Design
from .curves import CurveFits, bounds_of, condition_status
from .fits import ABOVE, BELOW, FITTED, GUESSING
from .guessing import guessed_by

NO_RUN = "no threshold: no run gave one"


@dataclass(frozen=True)
class Run:
    trials: list[Trial]

    @property
    def rising(self) -> bool:
        return bool(self.trials[0]["rising"])

    @property
    def changed(self) -> bool:
        """Whether it ended with a change of answer. One that ran out of levels has failed."""
        return bool(self.trials[-1]["score"] == self.rising)

    @property
    def level(self) -> float:
        """Its estimate, if the answer changed."""
        return float(self.trials[-1]["level"])


@dataclass(frozen=True)
class ParticipantRuns:
    participant: str
    status: str
    threshold: Estimate | None
    runs: int  # that gave an estimate
    estimates: list[float | None]  # None for a run that failed


@dataclass(kw_only=True)
class LimitsSummary:
    """A condition's means over runs, which it has only if its status is `FITTED`."""

    status: str
    threshold: Estimate | None = None
    false_alarm_shift: float = 0.0  # was added to each mean of runs to give its threshold
    rising: Estimate | None = None
    falling: Estimate | None = None
    rising_less_falling: TTest | None = None
    runs: int
    failed_runs: int
    histogram: dict[str, list[int]]  # how many rising runs, and falling, ended at each level
    cautions: list[str]
    participants: list[ParticipantRuns]


def runs_of(trials: list[Trial]) -> list[Run]:
    tracks = defaultdict(list)
    for trial in trials:
        tracks[trial.get("condition"), trial["track"]].append(trial)
    return [Run(each) for each in tracks.values()]


def mean_level(runs: list[Run], rising: bool | None = None) -> float:
    found = [run.level for run in runs if run.changed and rising in (None, run.rising)]
    return float(np.mean(found)) if found else np.nan


def status_of(runs: list[Run]) -> str:
    """Someone who never sees anything fails the rising runs, and ends falling ones at once."""
    beyond = []
    for rising, side in ((True, ABOVE), (False, BELOW)):
        failures = [not run.changed for run in runs if run.rising == rising]
        if 2 * sum(failures) > len(failures):
            beyond.append(side)
    return beyond[0] if len(beyond) == 1 else NO_RUN if beyond else FITTED


def _mean_run(design: Design, curve: Curve, probabilities: Array) -> Array:
    sessions = design.trials(probabilities, OBSERVERS)
    counts = design.tally(sessions)
    guessed = guessed_by(design, counts)
    runs = (
        runs_of(own)
        for name, own in zip(counts.names, sessions, strict=True)
        if name not in guessed
    )
    ends = [run.level for own in runs if status_of(own) == FITTED for run in own if run.changed]
    return np.array([np.mean(ends) if ends else np.nan, np.nan])


def false_alarm_shifts(design: Design, curve: Curve, fitted: CurveFits, rates: Array) -> Array:
    """How far each rate of false alarms lowers a mean of runs, since they end rising runs early."""
    usual = row_means(np.array([fitted.pses, fitted.jnds]))
    if np.isnan(usual).any():
        return np.zeros(len(rates))
    curves = [replace(curve, guess=rate) for rate in (0, *rates)]
    means = np.array(
        [means_for(_mean_run, design, each, usual / fitted.span)[0] for each in curves]
    )
    return np.nan_to_num(means[0] - means[1:]) * fitted.span


def summarize_runs(
    levels: Array, trials: dict[str, list[Trial]], unproven: Container[str], shifts: Array
) -> LimitsSummary:
    """The mean is over the valid runs, as Strawn's is, of those who have a threshold.

    `shifts` allow for false alarms, at their rate and at each end of its interval.
    """
    runs, bounds = [runs_of(own) for own in trials.values()], bounds_of(levels)
    named = zip(trials, runs, strict=True)
    people = [_participant(name, own, name in unproven, bounds, shifts) for name, own in named]
    statuses = [each.status for each in people]
    status = condition_status(statuses, statuses.count(FITTED))
    if status == FITTED:
        runs = [own if each == FITTED else [] for own, each in zip(runs, statuses, strict=True)]
    valid = [sum(run.changed for run in own) for own in runs]
    every = [run for own in runs for run in own]
    ends = Counter((run.rising, run.level) for run in every if run.changed)
    ways = {"rising": True, "falling": False}
    found = LimitsSummary(
        status=status,
        runs=sum(valid),
        failed_runs=len(every) - sum(valid),
        histogram={name: [ends[way, level] for level in levels] for name, way in ways.items()},
        cautions=_cautions(every, statuses) if status == FITTED else [],
        participants=people,
    )
    if status == FITTED:
        means, rising, falling = (
            np.array([mean_level(own, way) for own in runs]) for way in (None, True, False)
        )
        whole = mean_of(means + shifts[0], bounds, np.array(valid, float))
        whole, found.false_alarm_shift = _allowing(whole, shifts, bounds), shifts[0]
        if shifts[0]:
            found.cautions.append(
                "False alarms end rising runs early, "
                f"so {shifts[0]:.2g} is added to the mean of runs."
            )
        found.threshold = people[0].threshold if len(people) == 1 else whole
        found.rising, found.falling = mean_of(rising, bounds), mean_of(falling, bounds)
        found.rising_less_falling = t_test(rising - falling)
    return found


def _allowing(mean: Estimate | None, shifts: Array, bounds: Bounds) -> Estimate | None:
    """For the false alarms' interval, and for observers unlike the one who gave the shift."""
    unlike = shifts[0] * np.array([-0.5, 0.5])
    return widened(widened(mean, shifts - shifts[0], bounds), unlike, bounds)


def _participant(
    name: str, runs: list[Run], unproven: bool, bounds: Bounds, shifts: Array
) -> ParticipantRuns:
    status, mean = status_of(runs), None
    found = np.array([run.level for run in runs if run.changed]) + shifts[0]
    if unproven and status in (FITTED, NO_RUN):
        status = GUESSING
    if status == FITTED:
        mean = replace(t_estimate(found.mean(), found, "runs", bounds), n=1)
        mean = _allowing(mean, shifts, bounds)
    estimates = [run.level if run.changed else None for run in runs]
    return ParticipantRuns(name, status, mean, len(found), estimates)


def _cautions(runs: list[Run], statuses: list[str]) -> list[str]:
    ways = {True: "rose past the top level", False: "fell past the bottom level"}
    failures = Counter(run.rising for run in runs if not run.changed)
    failed = [f"{counted(failures[k], 'run')} that {way}" for k, way in ways.items() if failures[k]]
    caution = f"The mean leaves out {' and '.join(failed)}, so it leans to the middle."
    return ([caution] if failed else []) + [
        f"The mean leaves out {times} of {len(statuses)} participants ({cause})."
        for cause, times in Counter(statuses).items()
        if cause != FITTED
    ]
