"""Participants under other names, without the text that they typed."""

from dataclasses import replace

from ..experiment.schema import Protocol
from ..experiment.store import SessionRecord, normalized_id
from ..study.spec.experiment import Analysis, Levels


class Pseudonyms:
    """They are numbered in the order of arrival."""

    def __init__(self, sessions: list[SessionRecord]) -> None:
        digits = max(len(str(len(sessions))), 2)
        self.names = [f"anon-{number + 1:0{digits}d}" for number in range(len(sessions))]
        ids = (normalized_id(each.participant) for each in sessions)
        self._by_id = dict(zip(ids, self.names, strict=True))

    def session(self, session: SessionRecord, protocol: Protocol) -> SessionRecord:
        """Numbers are kept, since a report gives only their mean and range."""
        details, asked = dict(session.details), protocol["rules"]["questions"]
        if "first_visit" in details:
            details["first_visit"] = self._by_id[normalized_id(details["first_visit"])]
        kept = {each["name"] for each in asked if each["choices"] or each["number"]}
        replies = {k: v for k, v in (session.questionnaire or {}).items() if k in kept}
        name = self._by_id[normalized_id(session.participant)]
        return replace(session, participant=name, details=details, questionnaire=replies)

    def excluded(self, analysis: Analysis) -> Levels:
        """Without the reasons, which may say who someone is."""
        ids = (normalized_id(name) for name, _ in analysis.exclude)
        return tuple((self._by_id[each], ()) for each in ids if each in self._by_id)
