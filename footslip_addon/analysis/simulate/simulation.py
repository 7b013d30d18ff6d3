"""Simulated observers' sessions, stored apart from real ones."""

from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path

from ...errors import FootslipError
from ...experiment.schema import Trial
from ...experiment.server.validation import PLAYBACK
from ...experiment.session.session import is_right
from ...experiment.store import SessionRecord, database_of, writing
from ...files import atomic
from ..sample import fails_catches
from ..settings import Simulation
from ..sources import StudySetup
from ..thresholds.counts import TrialsByName
from .observers import Observer, Population

MOST_TRIALS = 300_000  # of all the observers together
EVEN_GROUPS = 24  # observers, among whom the usual groups and orders of blocks come out even
_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)  # so that a seed gives the same results on any day


class Simulator:
    def __init__(self, setup: StudySetup, settings: Simulation) -> None:
        self.setup, self.settings = setup, settings
        self.population = Population(setup.protocol, setup.analysis, settings)
        self._sessions: dict[tuple[int, bool], list[Trial]] = {}
        self.trials_each = each = len(self.trials_of(0))
        if each * settings.participants > MOST_TRIALS:
            raise FootslipError(
                f"with about {each:,} trials each, at most {MOST_TRIALS // each:,} participants "
                "can be simulated"
            )

    def trials_of(self, number: int, guesses: bool = False) -> list[Trial]:
        """An observer's answered trials."""
        if (key := (number, guesses)) not in self._sessions:
            self._sessions[key] = Observer(self.population, number, guesses).run_session()
        return self._sessions[key]

    def sessions(self, observers: int) -> list[list[Trial]]:
        """Of so many observers, with the stated share of guessers."""
        guessers = self.population.guessers_among(observers)
        return [self.trials_of(number, number in guessers) for number in range(observers)]

    def many_sessions(self, trials: int, observers: tuple[int, int]) -> list[list[Trial]]:
        """With about so many `trials` in all, from the fewest to the most `observers`."""
        count = min(max(trials // self.trials_each, observers[0]), observers[1])
        return self.sessions(count - count % EVEN_GROUPS)

    def counted_tests(self, sessions: list[list[Trial]]) -> TrialsByName:
        """The test trials of those who pass the catch trials."""
        tests = {}
        for number, own in enumerate(sessions):
            catches = [bool(is_right(trial)) for trial in own if trial["kind"] == "catch"]
            if not fails_catches(sum(catches), len(catches), self.setup.analysis):
                tests[str(number)] = [trial for trial in own if trial["kind"] == "test"]
        return tests

    def response_seconds(self, trial: Trial) -> float:
        rules = self.setup.protocol["rules"]
        ratings = len(rules["scales"]) + bool(rules["compare"])
        answers = {"sorting": len(trial["clips"]), "rating": ratings}.get(rules["task"], 1)
        return self.settings.response * answers

    def trial_seconds(self, trial: Trial) -> float:
        """How long a trial takes. Sorted or paired clips play side by side, and others in turn."""
        clips, rules = self.setup.protocol["clips"], self.setup.protocol["rules"]
        lengths = [rules["gap"] + clips[clip]["seconds"] for clip in trial["clips"]]
        at_once = rules["task"] in ("sorting", "paired")
        return (max if at_once else sum)(lengths) + self.response_seconds(trial)

    def store(self) -> Path:
        database, count = database_of(self.setup.folder, True), self.settings.participants
        details = {"study": self.setup.study, "assumed": self.population.assumptions()}
        with atomic(database) as draft, writing(draft, simulated=True) as store:
            edition = store.add_protocol(self.setup.protocol)
            for number, trials in enumerate(self.sessions(count)):
                seed = Observer(self.population, number).seed
                name = f"sim-{number + 1:0{max(len(str(count)), 2)}d}"
                start, *times = map(_time, accumulate(map(self.trial_seconds, trials), initial=0))
                new = SessionRecord(name, edition, seed, number, start, details, times[-1])
                session = store.add_session(new)
                for k, (trial, time) in enumerate(zip(trials, times, strict=True)):
                    timed = {"response_ms": 1000 * self.response_seconds(trial)}
                    store.add_trial(session, k, trial, dict.fromkeys(PLAYBACK, 0) | timed, time)
        return database


def _time(seconds: float) -> str:
    return (_EPOCH + timedelta(seconds=seconds)).isoformat(timespec="milliseconds")
