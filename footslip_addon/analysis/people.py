"""What is known of the participants besides their answers to tests."""

import statistics
from collections import Counter
from datetime import datetime

from ..files import Json
from .sample import Sample, Visit, catches_right


def attendance(sample: Sample) -> list[Json]:
    """Of everyone who began."""
    rows = []
    for visit in sample.visits:
        right, catches = catches_right(visit, sample.analysis)
        times = [t["playback"]["response_ms"] for t in visit.trials if t["kind"] == "test"]
        rows.append(
            {"participant": visit.name, "counted": visit.name in sample.tests}
            | {"edition": visit.session.edition, "tests": len(times), "minutes": _minutes(visit)}
            | {"catches": catches, "catches_right": right}
            | {"median_response_ms": statistics.median(times) if times else None}
        )
    return rows


def _minutes(visit: Visit) -> float | None:
    if not visit.session.finished:
        return None
    try:
        start, end = map(datetime.fromisoformat, (visit.session.started, visit.session.finished))
        return (end - start).total_seconds() / 60
    except (ValueError, TypeError):  # times that were read back from another server
        return None


def failed_showings(sample: Sample) -> list[Json]:
    """These had no answer, and their trials were shown again."""
    return [
        {"participant": visit.name, "error": error, "showings": count}
        | {"trials": sorted({number + 1 for number, own in visit.faults if own == error})}
        for visit in sample.visits
        for error, count in Counter(error for _, error in visit.faults).items()
    ]


def questionnaire(sample: Sample) -> list[Json]:
    """Of those who are counted, and were asked the same question."""
    summaries = []
    for question in sample.rules["questions"]:
        given = {
            visit.name: answer
            for visit in sample.counted
            if question in sample.editions[visit.session.edition]["rules"]["questions"]
            and (answer := (visit.session.questionnaire or {}).get(question["name"]))
            not in (None, "")
        }
        summary = {"name": question["name"], "text": question["text"], "n": len(given)}
        answers = list(given.values())
        if question["choices"]:
            summary["counts"] = {choice: answers.count(choice) for choice in question["choices"]}
        elif not question["number"]:
            summary["answers"] = given
        elif answers:
            numbers = {
                "mean": statistics.mean(answers),
                "least": min(answers),
                "most": max(answers),
            }
            summary |= numbers | {"sd": statistics.stdev(answers) if len(answers) > 1 else None}
        summaries.append(summary)
    return summaries
