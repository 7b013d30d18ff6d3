"""What is known of the participants besides their answers to test trials."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from statistics import mean, median, stdev

from ..experiment.store import SessionRecord
from ..words import short_list
from .sample import Sample, catches_right
from .serialize import INLINE, OPTIONAL
from .stats.intervals import Estimate

QUICKEST_MS = 150  # less than a simple reaction to a light takes
HASTY = 0.2  # of a participant's answers


@dataclass(frozen=True)
class ParticipantSummary:
    participant: str
    counted: bool
    edition: str
    tests: int
    minutes: float | None
    catches: int
    catches_right: int
    median_response_ms: float | None
    quick_answers: int  # to tests, given before anyone could react
    chance_p: float | None  # how often a guesser's answers rise as much with the level
    false_alarms: Estimate | None  # percent


@dataclass(frozen=True)
class PlaybackFailure:
    """One participant's showings that failed with one error. Their trials were shown again."""

    participant: str
    error: str
    showings: int
    trials: list[int]  # numbered from 1


@dataclass(frozen=True)
class NumberSummary:
    mean: float
    least: float
    most: float
    sd: float | None


@dataclass
class QuestionSummary:
    """It has at most one of the last three, as its answers are picked, typed or numbers."""

    name: str
    text: str
    n: int
    counts: dict[str, int] | None = field(default=None, metadata=OPTIONAL)  # by choice
    answers: dict[str, str] | None = field(default=None, metadata=OPTIONAL)  # by participant
    numbers: NumberSummary | None = field(default=None, metadata=INLINE)


def participant_summaries(sample: Sample) -> list[ParticipantSummary]:
    """One for everyone who began."""
    rows = []
    for each in sample.participants:
        right, catches = catches_right(each, sample.analysis)
        times = [t["playback"]["response_ms"] for t in each.trials if t["kind"] == "test"]
        usual, minutes = median(times) if times else None, minutes_of(each.session)
        who = each.name, each.name in sample.trials, each.session.edition
        quick = sum(time < QUICKEST_MS for time in times)
        judged = (
            sample.fits.chance.participants.get(each.name),
            sample.fits.false_alarms.percent(each.name),
        )
        rows.append(
            ParticipantSummary(*who, len(times), minutes, catches, right, usual, quick, *judged)
        )
    return rows


def haste_notes(people: list[ParticipantSummary]) -> list[str]:
    """They are still counted, since an answer can be decided while the clip plays."""
    hasty = [p.participant for p in people if p.counted and p.quick_answers > HASTY * p.tests]
    if not hasty:
        return []
    return [
        f"Over {HASTY:.0%} of the answers of {short_list(hasty, 8)} came within {QUICKEST_MS} ms "
        "of the question, too quickly to be reactions to it. --exclude leaves a participant out."
    ]


def minutes_of(session: SessionRecord) -> float | None:
    if not session.finished:
        return None
    try:
        start, end = map(datetime.fromisoformat, (session.started, session.finished))
        return (end - start).total_seconds() / 60
    except (ValueError, TypeError):  # times that were read back from another server
        return None


def playback_failures(sample: Sample) -> list[PlaybackFailure]:
    return [
        PlaybackFailure(p.name, error, count, sorted({n + 1 for n, e in p.faults if e == error}))
        for p in sample.participants
        for error, count in Counter(error for _, error in p.faults).items()
    ]


def question_summaries(sample: Sample) -> list[QuestionSummary]:
    """Each has the answers of those who are counted, and were asked that same question."""
    summaries = []
    for question in sample.rules["questions"]:
        given = {
            each.name: answer
            for each in sample.included
            if question in sample.editions[each.session.edition]["rules"]["questions"]
            and (answer := (each.session.questionnaire or {}).get(question["name"]))
            not in (None, "")
        }
        answers = list(given.values())
        summary = QuestionSummary(question["name"], question["text"], len(answers))
        if question["choices"]:
            summary.counts = {choice: answers.count(choice) for choice in question["choices"]}
        elif not question["number"]:
            summary.answers = given
        elif answers:
            sd = stdev(answers) if len(answers) > 1 else None
            summary.numbers = NumberSummary(mean(answers), min(answers), max(answers), sd)
        summaries.append(summary)
    return summaries
