"""Scripted observers, whose answers are stored as real ones are."""

import random

from footslip_addon.experiment.session.session import Session
from footslip_addon.experiment.sets import open_set
from footslip_addon.experiment.store import SessionRecord, database_of, now, writing

from ..support.experiments import SMOOTH


def saying(sees):
    """Gives the counted answer where `sees(trial)`, and the right one where that is known."""

    def answer(trial):
        if trial["right"] is not None:
            return trial["right"]
        return trial["seen"] if sees(trial) else 1 - trial["seen"]

    return answer


def sharp(point):
    return saying(lambda trial: trial["level"] > point)


def logistic(point, jnd=7, seed=0):
    draws = random.Random(f"{point} {seed}")
    return saying(lambda trial: draws.random() < 1 / (1 + 3 ** ((point - trial["level"]) / jnd)))


def add_participant(
    folder, name, answer, stop=None, dropped=lambda number, trial: 0, replies=None, faults=()
):
    """Returns the trials. `dropped` gives how many of a trial's 60 frames were."""
    protocol = open_set(folder).protocol()
    with writing(database_of(folder)) as store:
        number = store.count()
        new = SessionRecord(name, store.add_protocol(protocol), 1000 + number, number, now())
        record, session = store.add_session(new), Session(protocol, new.seed, number)
        while session.trial and (done := len(session.answered)) != stop:
            trial = session.record(answer(session.trial))
            playback = SMOOTH | {"dropped_frames": dropped(done, trial)}
            store.add_trial(record, done, trial, playback, now())
        if not session.trial:
            store.finish(record, now())
        if replies:
            store.add_questionnaire(record, replies)
        for k, (place, error) in enumerate(faults):
            store.add_fault(record, str(k), place, error, now())
    return session.answered


def causes(results, what="participant"):
    return {e["participant"]: e["cause"] for e in results["exclusions"] if e["what"] == what}
