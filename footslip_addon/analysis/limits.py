"""The method of limits: each run's estimate, and their means."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from ..experiment.schema import Trial
from ..motion.rotations import Array
from ..words import counted
from .curves import bounds_of, condition_status
from .fits import ABOVE, BELOW, FITTED
from .stats.comparisons import TTest, t_test
from .stats.intervals import Estimate, mean_of, t_estimate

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
        tracks[trial["condition"], trial["track"]].append(trial)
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


def summarize_runs(levels: Array, trials: dict[str, list[Trial]]) -> LimitsSummary:
    """The mean is over the valid runs, as Strawn's is, of those who have a threshold."""
    runs, bounds = [runs_of(own) for own in trials.values()], bounds_of(levels)
    people = [_participant(name, own, levels) for name, own in zip(trials, runs, strict=True)]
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
        whole = mean_of(means, bounds, np.array(valid, float))
        found.threshold = people[0].threshold if len(people) == 1 else whole
        found.rising, found.falling = mean_of(rising, bounds), mean_of(falling, bounds)
        found.rising_less_falling = t_test(rising - falling)
    return found


def _participant(name: str, runs: list[Run], levels: Array) -> ParticipantRuns:
    status, found = status_of(runs), np.array([run.level for run in runs if run.changed])
    mean = None
    if status == FITTED:
        mean = replace(t_estimate(found.mean(), found, "runs", bounds_of(levels)), n=1)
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
