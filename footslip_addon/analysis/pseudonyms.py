"""Participants under other names, without the text that they typed."""

from dataclasses import replace

from ..experiment.schema import Protocol
from ..experiment.store import SessionRecord, normalized_id
from ..files import Json
from ..study.spec.experiment import Analysis, Levels

IDENTIFYING = 1000  # a typed number this large may be a postcode, a year of birth or an ID


class Pseudonyms:
    """They are numbered in the order of arrival."""

    def __init__(self, sessions: list[SessionRecord]) -> None:
        digits = max(len(str(len(sessions))), 2)
        ids = enumerate((normalized_id(each.participant) for each in sessions), 1)
        self._by_id = {own: f"anon-{number:0{digits}d}" for number, own in ids}
        self._identifying = {
            name
            for each in sessions
            for name, reply in (each.questionnaire or {}).items()
            if isinstance(reply, int | float) and abs(reply) >= IDENTIFYING
        }

    def _is_public(self, question: Json) -> bool:
        """Small numbers are, since a report gives only their mean and range."""
        is_small = question["number"] and question["name"] not in self._identifying
        return bool(question["choices"] or is_small)

    def protocol(self, protocol: Protocol) -> Protocol:
        """Without the questions whose answers are left out, which would seem unanswered."""
        questions = [*filter(self._is_public, protocol["rules"]["questions"])]
        return protocol | {"rules": protocol["rules"] | {"questions": questions}}

    def session(self, session: SessionRecord, protocol: Protocol) -> SessionRecord:
        details = dict(session.details)
        if "first_visit" in details:
            details["first_visit"] = self._by_id[normalized_id(details["first_visit"])]
        kept = {each["name"] for each in filter(self._is_public, protocol["rules"]["questions"])}
        replies = {k: v for k, v in (session.questionnaire or {}).items() if k in kept}
        name = self._by_id[normalized_id(session.participant)]
        return replace(session, participant=name, details=details, questionnaire=replies)

    def excluded(self, analysis: Analysis) -> Levels:
        """Without the reasons, which may say who someone is."""
        ids = (normalized_id(name) for name, _ in analysis.exclude)
        return tuple((self._by_id[each], ()) for each in ids if each in self._by_id)
