"""What the player asks of a server: to look a participant up, begin, and store answers.

Every request is one transaction, and none is answered with anything that a participant said.
"""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...errors import FootslipError, errors_in
from ...files import Json
from ..protocol import edition_of, for_player
from ..schema import Protocol, Rules, Stimulus
from ..session.session import Session
from ..store import SessionRecord, Store, now, writing
from ..viewing import checked_viewing
from . import access
from .validation import (
    checked_details,
    checked_id,
    checked_playback,
    checked_questionnaire,
    checked_text,
)

MOST_SESSIONS = 20_000
MOST_FAULTS = 1000  # kept for one participant
MOST_IN_MEMORY = 200  # sessions; any other is replayed from its stored answers


class RefusedError(Exception):
    """A sound request that is turned down. Its argument names a sentence in study/language/."""


def store_answer(
    store: Store, record: SessionRecord, rules: Rules, session: Session, given: Json, time: str
) -> None:
    """Stores the `answer` and the `playback` in `given`, for the session's next trial."""
    assert session.trial
    number, playback = len(session.answered), checked_playback(given.get("playback"), session.trial)
    playback |= checked_viewing(given["playback"], rules)
    store.add_trial(record, number, session.record(given.get("answer")), playback, time)
    if not session.trial:
        store.finish(record, time)


class StudyApi:
    """A request that makes no sense raises ValueError, and one that is turned down RefusedError.

    If it is `guarded`, an ID is not enough to resume a session: see `access`.
    """

    def __init__(
        self,
        database: Path,
        protocol: Protocol,
        announce: Callable[[str], None],
        guarded: bool = False,
    ) -> None:
        self._database, self._announce, self._guarded = database, announce, guarded
        self._edition = edition_of(protocol)
        self._protocols = {self._edition: protocol}
        # By token, the longest unused first. It is used only in a transaction, so by one thread.
        self._sessions: dict[str, Session] = {}
        with writing(database) as store:
            for record in store.sessions():
                self._protocol(store, record)
        try:
            with writing(database) as store:
                store.check_writable()
        except FootslipError as error:
            cause = f"answers cannot be written here ({error.cause})"
            advice = "make the folder and the file writable, or serve a copy of the set"
            raise FootslipError(f"{cause}; {advice}", file=str(database)) from error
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

    def calibrates(self) -> bool:
        """Whether any edition does."""
        return any(protocol["rules"].get("calibrate") for protocol in self._protocols.values())

    def respond(self, name: str, request: Json) -> Json:
        with errors_in(self._database):
            if not self._database.exists():
                # Only a newcomer starts a new file, so that the old one can be put back till then.
                if name == "look":
                    checked_id(request.get("participant"))
                    return self._newcomer()
                if name != "begin" or request.get("consent") is not True:
                    raise self._gone()
                if not (folder := self._database.parents[1]).is_dir():
                    raise FootslipError("the set's folder is gone", file=str(folder))
        with writing(self._database) as store:
            return self.requests[name](store, request)

    def _newcomer(self) -> Json:
        study = for_player(self._protocols[self._edition])
        return {"state": "new", "consent": study["consent"], "study": study}

    def _gone(self) -> RefusedError:
        self._announce(
            f"A participant's session is no longer in {self._database}. "
            "If the results were moved, put them back, and the participant can go on."
        )
        return RefusedError("resultsGone")

    def _look(self, store: Store, request: Json) -> Json:
        record = store.session_of(checked_id(request.get("participant")))
        if not record:
            return self._newcomer()
        asks = self._protocol(store, record)["rules"]["questions"]
        if record.finished and (record.questionnaire is not None or not asks):
            return {"state": "done"}
        if self._may_resume(store, record, request):
            return {"state": "begun"}
        if not store.token(record):  # it was imported
            store.set_token(record, access.new_token(None))
        self._announce(
            f"Someone wants to go on as {record.participant} in another browser. "
            f"If that is right, give them the code {access.resume_code(store.token(record))}."
        )
        return {"state": "locked"}

    def _may_resume(self, store: Store, record: SessionRecord, request: Json) -> bool:
        if not self._guarded:
            return True
        token, key, code = store.token(record), request.get("key"), request.get("code")
        return bool(token) and (access.is_holder(key, token) or access.is_resume_code(code, token))

    def _begin(self, store: Store, request: Json) -> Json:
        """A new token shuts out any other tab, so that two people cannot share a session."""
        participant = checked_id(request.get("participant"))
        record = store.session_of(participant)
        if request.get("consent") is True:
            if record and (
                store.answer_count(record) or not self._may_resume(store, record, request)
            ):
                raise RefusedError("idTaken")
            record = record or self._add_session(store, participant, request)
        elif not record:
            raise RefusedError("idUnknown")
        elif not self._may_resume(store, record, request):
            raise RefusedError("wrongCode")
        self._sessions.pop(store.token(record), None)
        store.set_token(record, token := access.new_token(request.get("key")))
        session = self._resumed(store, record, token)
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
            raise RefusedError("studyFull")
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
        session, number = self._resumed(store, record, store.token(record)), _trial_number(request)
        if number > len(session.answered):
            raise ValueError("This trial has not been shown.")
        if session.trial and number == len(session.answered):
            rules = self._protocol(store, record)["rules"]
            store_answer(store, record, rules, session, request, now())
            if not session.trial:
                del self._sessions[store.token(record)]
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

    def _record_for(self, store: Store, request: Json) -> SessionRecord:
        if record := store.session_with_token(checked_text(request.get("token"), 64)):
            return record
        if "session" in request:  # as `begin` gave it
            record = store.session_of(checked_id(request.get("participant")))
            if not record or record.started != request["session"]:
                raise self._gone()
        raise RefusedError("otherWindow")

    def _protocol(self, store: Store, record: SessionRecord) -> Protocol:
        if record.edition not in self._protocols:
            self._protocols[record.edition] = store.protocol(record.edition)
        return self._protocols[record.edition]

    def _resumed(self, store: Store, record: SessionRecord, token: str) -> Session:
        """The session as the disk has it. After a failed write, the one in memory is ahead."""
        session = self._sessions.pop(token, None)
        if not session or len(session.answered) != store.answer_count(record):
            protocol = self._protocol(store, record)
            session = Session(protocol, record.seed, record.number, store.answers(record))
        self._sessions[token] = session
        if len(self._sessions) > MOST_IN_MEMORY:
            del self._sessions[next(iter(self._sessions))]
        return session


def _trial_number(request: Json) -> int:
    number: Any = request.get("number")
    if type(number) is not int or not 0 <= number < 2**31:
        raise ValueError("The trial's number is missing.")
    return number
