"""What the player asks of a server: to look a participant up, begin, and store answers.

Every request is one transaction, and none is answered with anything that a participant said.
"""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...files import Json
from ..protocol import edition_of, for_player
from ..schema import Protocol, Stimulus
from ..session.session import Session
from ..store import SessionRecord, Store, now, writing
from .validation import (
    checked_details,
    checked_id,
    checked_playback,
    checked_questionnaire,
    checked_text,
)

MOST_SESSIONS = 20_000
MOST_FAULTS = 1000  # kept for one participant


class StaleTokenError(Exception):
    """The session has been resumed in another tab, or is not of this study."""


def store_answer(
    store: Store, record: SessionRecord, session: Session, given: Json, time: str
) -> None:
    """Stores the `answer` and the `playback` in `given`, for the session's next trial."""
    assert session.trial
    number, playback = len(session.answered), checked_playback(given.get("playback"), session.trial)
    store.add_trial(record, number, session.record(given.get("answer")), playback, time)
    if not session.trial:
        store.finish(record, time)


class StudyApi:
    """A request that makes no sense raises ValueError, with a cause fit for the participant."""

    def __init__(self, database: Path, protocol: Protocol, announce: Callable[[str], None]) -> None:
        self._database, self._announce = database, announce
        self._edition = edition_of(protocol)
        self._protocols = {self._edition: protocol}
        with writing(database) as store:
            for record in store.sessions():
                self._protocol(store, record)
        self.requests: dict[str, Callable[[Store, Json], Json]] = {
            "look": self._look,
            "begin": self._begin,
            "answer": self._answer,
            "fault": self._fault,
            "questionnaire": self._questionnaire,
        }

    def clips(self) -> list[Stimulus]:
        """The clips of every edition, since someone who began before an edit keeps the old ones."""
        return [clip for protocol in self._protocols.values() for clip in protocol["clips"]]

    def respond(self, name: str, request: Json) -> Json:
        with writing(self._database) as store:
            return self.requests[name](store, request)

    def _look(self, store: Store, request: Json) -> Json:
        record = store.session_of(checked_id(request.get("participant")))
        if not record:
            study = for_player(self._protocols[self._edition])
            return {"state": "new", "consent": study["consent"], "study": study}
        asks = self._protocol(store, record)["rules"]["questions"]
        done = record.finished and (record.questionnaire is not None or not asks)
        return {"state": "done" if done else "begun"}

    def _begin(self, store: Store, request: Json) -> Json:
        """A new token shuts out any other tab, so that two people cannot share a session."""
        participant = checked_id(request.get("participant"))
        record = store.session_of(participant)
        if request.get("consent") is True:
            if record and store.answers(record):
                raise ValueError("Someone else has just taken this ID.")
            record = record or self._add_session(store, participant, request)
        if not record:
            raise ValueError("This ID has not taken part in this study.")
        store.set_token(record, token := secrets.token_urlsafe(24))
        session = self._resumed(store, record)
        return {
            "token": token,
            "session": record.started,
            "study": for_player(self._protocol(store, record)),
            "files": session.files(),
            "asked": record.questionnaire is not None,
            "view": session.view(),
        }

    def _add_session(self, store: Store, participant: str, request: Json) -> SessionRecord:
        if (number := store.count()) >= MOST_SESSIONS:
            raise ValueError("This study is full.")
        details = checked_details(request.get("details"))
        store.add_protocol(self._protocols[self._edition])  # a pilot's file may have been deleted
        self._announce(f"{participant} began.")
        seed = secrets.randbits(48)
        return store.add_session(
            SessionRecord(participant, self._edition, seed, number, now(), details)
        )

    def _answer(self, store: Store, request: Json) -> Json:
        """An answer to a trial that has one already is a repeated send, and changes nothing."""
        record = self._record_for(store, request)
        session, number = self._resumed(store, record), _trial_number(request)
        if number > len(session.answered):
            raise ValueError("This trial has not been shown.")
        if session.trial and number == len(session.answered):
            store_answer(store, record, session, request, now())
            if not session.trial:
                self._announce(f"{record.participant} answered the last of {number + 1} trials.")
        return {"view": session.view()}

    def _fault(self, store: Store, request: Json) -> Json:
        record, error = self._record_for(store, request), checked_text(request.get("error"), 300)
        if len(store.faults(record)) < MOST_FAULTS:
            name = checked_text(request.get("name"), 64)
            store.add_fault(record, name, _trial_number(request), error, now())
            self._announce(f"{record.participant} must see a trial again: {error}")
        return {}

    def _questionnaire(self, store: Store, request: Json) -> Json:
        record = self._record_for(store, request)
        if not record.finished:
            raise ValueError("The trials are not finished.")
        questions = self._protocol(store, record)["rules"]["questions"]
        store.add_questionnaire(record, checked_questionnaire(request.get("answers"), questions))
        return {}

    @staticmethod
    def _record_for(store: Store, request: Json) -> SessionRecord:
        if record := store.session_with_token(checked_text(request.get("token"), 64)):
            return record
        raise StaleTokenError

    def _protocol(self, store: Store, record: SessionRecord) -> Protocol:
        if record.edition not in self._protocols:
            self._protocols[record.edition] = store.protocol(record.edition)
        return self._protocols[record.edition]

    def _resumed(self, store: Store, record: SessionRecord) -> Session:
        protocol = self._protocol(store, record)
        return Session(protocol, record.seed, record.number, store.answers(record))


def _trial_number(request: Json) -> int:
    number: Any = request.get("number")
    if type(number) is not int or not 0 <= number < 2**31:
        raise ValueError("The trial's number is missing.")
    return number
