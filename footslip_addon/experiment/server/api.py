"""What the player asks of a server: to look a participant up, begin, and hand in answers.

Every request is one transaction, and none is answered with anything that a participant said.
"""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...files import Json
from ..protocol import edition_of, for_player
from ..session.session import Session
from ..store import SessionRecord, Store, now, writing
from .validation import checked_playback, checked_questionnaire, participant_id, plain_details, text

MOST_SESSIONS = 20_000
MOST_FAULTS = 1000  # kept for one participant


class ElsewhereError(Exception):
    """The session has been resumed in another tab, or is not of this study."""


def keep_answer(
    store: Store, session: SessionRecord, sitting: Session, given: Json, time: str
) -> None:
    """`given` has the `answer` to the sitting's next trial, and its `playback`."""
    assert sitting.trial
    number, playback = len(sitting.answered), checked_playback(given.get("playback"), sitting.trial)
    store.add_trial(session, number, sitting.take(given.get("answer")), playback, time)
    if not sitting.trial:
        store.finish(session, time)


class StudyApi:
    """A request that makes no sense raises ValueError, with a cause fit for the participant."""

    def __init__(self, database: Path, protocol: Json, announce: Callable[[str], None]) -> None:
        self._database, self._announce = database, announce
        self._edition = edition_of(protocol)
        self._protocols = {self._edition: protocol}
        with writing(database) as store:
            for session in store.sessions():
                self._protocol(store, session)
        self.requests: dict[str, Callable[[Store, Json], Json]] = {
            "look": self._look,
            "begin": self._begin,
            "answer": self._answer,
            "fault": self._fault,
            "questionnaire": self._questionnaire,
        }

    def clips(self) -> list[Json]:
        """Someone who began before an edit goes on with the clips of that time."""
        return [clip for protocol in self._protocols.values() for clip in protocol["clips"]]

    def respond(self, name: str, request: Json) -> Json:
        with writing(self._database) as store:
            return self.requests[name](store, request)

    def _look(self, store: Store, request: Json) -> Json:
        session = store.named(participant_id(request.get("participant")))
        if not session:
            return {"state": "new", "consent": self._protocols[self._edition]["rules"]["consent"]}
        return {"state": "done" if self._is_done(store, session) else "begun"}

    def _begin(self, store: Store, request: Json) -> Json:
        """A new token shuts out any other tab, so that two people cannot share a session."""
        participant = participant_id(request.get("participant"))
        session = store.named(participant)
        if request.get("consent") is True:
            if session and store.answers(session):
                raise ValueError("Someone else has just taken this ID.")
            session = session or self._admit(store, participant, request)
        if not session:
            raise ValueError("This ID has not taken part in this study.")
        store.hand_over(session, token := secrets.token_urlsafe(24))
        sitting = self._sitting(store, session)
        return {
            "token": token,
            "session": session.started,
            "study": for_player(self._protocol(store, session)),
            "files": sitting.files(),
            "asked": session.questionnaire is not None,
            "view": sitting.view(),
        }

    def _admit(self, store: Store, participant: str, request: Json) -> SessionRecord:
        if (number := store.count()) >= MOST_SESSIONS:
            raise ValueError("This study is full.")
        details = plain_details(request.get("details"))
        store.add_protocol(self._protocols[self._edition])  # a pilot's file may have been deleted
        self._announce(f"{participant} began.")
        seed = secrets.randbits(48)
        return store.add_session(
            SessionRecord(participant, self._edition, seed, number, now(), details)
        )

    def _answer(self, store: Store, request: Json) -> Json:
        """An answer to a trial that has one already is a repeated send, and changes nothing."""
        session = self._holder(store, request)
        sitting, number = self._sitting(store, session), _trial_number(request)
        if number > len(sitting.answered):
            raise ValueError("This trial has not been shown.")
        if sitting.trial and number == len(sitting.answered):
            keep_answer(store, session, sitting, request, now())
            if not sitting.trial:
                self._announce(f"{session.participant} answered the last of {number + 1} trials.")
        return {"view": sitting.view()}

    def _fault(self, store: Store, request: Json) -> Json:
        session, error = self._holder(store, request), text(request.get("error"), 300)
        if len(store.faults(session)) < MOST_FAULTS:
            name = text(request.get("name"), 64)
            store.add_fault(session, name, _trial_number(request), error, now())
            self._announce(f"{session.participant} must see a trial again: {error}")
        return {}

    def _questionnaire(self, store: Store, request: Json) -> Json:
        session = self._holder(store, request)
        if not session.finished:
            raise ValueError("The trials are not finished.")
        questions = self._protocol(store, session)["rules"]["questions"]
        store.add_questionnaire(session, checked_questionnaire(request.get("answers"), questions))
        return {}

    @staticmethod
    def _holder(store: Store, request: Json) -> SessionRecord:
        if session := store.holding(text(request.get("token"), 64)):
            return session
        raise ElsewhereError

    def _protocol(self, store: Store, session: SessionRecord) -> Json:
        if session.edition not in self._protocols:
            self._protocols[session.edition] = store.protocol(session.edition) or {}
        return self._protocols[session.edition]

    def _sitting(self, store: Store, session: SessionRecord) -> Session:
        protocol = self._protocol(store, session)
        return Session(protocol, session.seed, session.number, store.answers(session))

    def _is_done(self, store: Store, session: SessionRecord) -> bool:
        asks = self._protocol(store, session)["rules"]["questions"]
        return bool(session.finished) and (session.questionnaire is not None or not asks)


def _trial_number(request: Json) -> int:
    number: Any = request.get("number")
    if type(number) is not int or not 0 <= number < 2**31:
        raise ValueError("The trial's number is missing.")
    return number
