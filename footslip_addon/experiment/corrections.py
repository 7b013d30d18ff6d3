"""Stored results as they read once `experiment.seen` has been corrected. Nothing is written."""

from ..study.spec.experiment import Experiment
from .protocol import asks_the_same, seen_in
from .schema import Protocol, Trial
from .scoring import SeenError, rescored, seen_word, with_seen, wording_of
from .store import SessionRecord


class Corrections:
    """The last word on a question counts: the study file's, or else the latest participant's.

    `editions` are the protocols by name, corrected, and `changed` the names of those that were.
    """

    def __init__(
        self, stored: dict[str, Protocol], sessions: list[SessionRecord], study: Experiment | None
    ) -> None:
        asked = [stored[each.edition]["rules"] for each in sessions]
        last = {wording_of(rules): seen_word(rules) for rules in asked if rules["seen"] is not None}
        self.editions = dict(stored)
        self._doubts: dict[str, str] = {}
        for name, protocol in stored.items():
            if word := last.get(wording_of(protocol["rules"])):
                named = study and self._named(name, protocol, study, word)
                self.editions[name] = with_seen(protocol, named or word)
        self.changed = {name for name in stored if self.editions[name] is not stored[name]}

    def _named(self, name: str, protocol: Protocol, study: Experiment, word: str) -> str:
        """The answer that the study file counts for an edition's question, if it says."""
        rules = protocol["rules"]
        counted = f"To “{rules['question']}”, “{word}” is counted as seeing the artifact"
        if not asks_the_same(study, rules):
            others = {answer.casefold() for answer in rules["answers"]} - {word.casefold()}
            if study.seen.casefold() in others:
                self._doubts[name] = (
                    f"{counted}. The study now asks something else, so its experiment.seen does "
                    "not apply. To correct these answers, put that question back."
                )
            return ""
        try:
            return seen_word(rules | {"seen": seen_in(study, rules["answers"])})
        except SeenError:
            if study.seen:
                raise
        self._doubts[name] = f"{counted}. Confirm or correct that with experiment.seen."
        return ""

    def trials(self, session: SessionRecord, stored: list[Trial]) -> list[Trial]:
        if session.edition not in self.changed:
            return stored
        return [rescored(trial, self.editions[session.edition]["rules"]) for trial in stored]

    def doubts(self, edition: str) -> list[str]:
        """Notes on a counted answer that the study file does not vouch for."""
        return [self._doubts[edition]] if edition in self._doubts else []
