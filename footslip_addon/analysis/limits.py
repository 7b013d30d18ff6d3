"""The method of limits: each run's estimate, and their means."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from ..files import Json
from ..motion.rotations import Array
from ..words import counted
from .fits import ABOVE, BELOW, FITTED
from .stats.comparisons import t_test
from .stats.intervals import by_student, mean_of
from .thresholds import bounds_of, verdict

NO_RUN = "no threshold: no run gave one"


@dataclass(frozen=True)
class Run:
    trials: list[Json]

    @property
    def rising(self) -> bool:
        return bool(self.trials[0]["rising"])

    @property
    def changed(self) -> bool:
        return bool(self.trials[-1]["score"] == self.rising)

    @property
    def level(self) -> float:
        """Its estimate, if the answer changed."""
        return float(self.trials[-1]["level"])


def runs_of(trials: list[Json]) -> list[Run]:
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
        beyond += [side] * (2 * sum(failures) > len(failures))
    return beyond[0] if len(beyond) == 1 else NO_RUN if beyond else FITTED


def summary(levels: Array, trials: dict[str, list[Json]]) -> Json:
    """The mean is over the valid runs, as Strawn's is, of those who have a threshold."""
    runs, bounds = [runs_of(own) for own in trials.values()], bounds_of(levels)
    people = [_own(name, own, levels) for name, own in zip(trials, runs, strict=True)]
    statuses = [each["status"] for each in people]
    status = verdict(statuses, statuses.count(FITTED))
    if status == FITTED:
        runs = [own * (each == FITTED) for own, each in zip(runs, statuses, strict=True)]
    valid = [sum(run.changed for run in own) for own in runs]
    means, rising, falling = (
        np.array([mean_level(own, way) for own in runs]) for way in (None, True, False)
    )
    found = dict.fromkeys(("threshold", "rising", "falling", "rising_less_falling"))
    if status == FITTED:
        whole = mean_of(means, bounds, np.array(valid, float))
        found = {
            "threshold": people[0]["threshold"] if len(people) == 1 else whole,
            "rising": mean_of(rising, bounds),
            "falling": mean_of(falling, bounds),
            "rising_less_falling": t_test(rising - falling),
        }
    every = [run for own in runs for run in own]
    histogram = {
        name: [sum(r.changed and (r.rising, r.level) == (way, x) for r in every) for x in levels]
        for name, way in (("rising", True), ("falling", False))
    }
    return {
        "status": status,
        **found,
        "runs": sum(valid),
        "failed_runs": len(every) - sum(valid),
        "histogram": histogram,
        "cautions": _cautions(every, statuses) if status == FITTED else [],
        "participants": people,
    }


def _own(name: str, runs: list[Run], levels: Array) -> Json:
    status, found = status_of(runs), np.array([run.level for run in runs if run.changed])
    mean = by_student(found.mean(), found, "runs", bounds_of(levels)) if status == FITTED else None
    return {
        "participant": name,
        "status": status,
        "threshold": mean and mean | {"n": 1},
        "runs": len(found),
        "estimates": [run.level if run.changed else None for run in runs],
    }


def _cautions(runs: list[Run], statuses: list[str]) -> list[str]:
    failed = [
        f"{counted(count, 'run')} that {way}"
        for rising, way in (
            (True, "rose past the top level"),
            (False, "fell past the bottom level"),
        )
        if (count := sum(run.rising == rising and not run.changed for run in runs))
    ]
    caution = f"The mean leaves out {' and '.join(failed)}, so it leans to the middle."
    return [caution] * bool(failed) + [
        f"The mean leaves out {times} of {len(statuses)} participants ({cause})."
        for cause, times in Counter(statuses).items()
        if cause != FITTED
    ]
