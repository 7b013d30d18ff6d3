"""The report's sections on who took part, and on what was left out."""

from ...markup import Content, tag
from ...study.spec.experiment import Analysis
from ...words import counted
from ..participants import QUICKEST_MS, QuestionSummary
from ..results import Results
from ..wording import NOTHING, amount, p_text
from .html import collapsible, cut_note, estimate_cell, remark, table

MOST_ROWS = 200
_UNTESTED = (
    " Nobody was tested for guessing, so someone who answered at random is counted unless they "
    "failed catch trials."
)


def _ranges(numbers: list[int]) -> str:
    """As in 1–3, 7."""
    known = set(numbers)
    starts, ends = ([n for n in numbers if n + step not in known] for step in (-1, 1))
    return ", ".join(str(a) if a == b else f"{a}–{b}" for a, b in zip(starts, ends, strict=True))


def exclusions(results: Results, analysis: Analysis) -> Content:
    """Lists them all, however many there are, since each must be accounted for."""
    partial = [each for each in results.exclusions if each.what != "participant"]
    people = [
        {"Participant": e.participant, "Cause": e.cause} for e in results.exclusions if e.kind
    ]
    parts = [
        {"Participant": e.participant, "Cause": e.cause, "Trials": _ranges(e.trials)}
        for e in partial
    ]
    failures = [
        {"Participant": each.participant, "Error": each.error}
        | {"Showings": str(each.showings), "Trials": _ranges(each.trials)}
        for each in results.failed_showings
    ]
    trials = counted(sum(len(each.trials) for each in partial), "trial")
    showings = counted(sum(each.showings for each in results.failed_showings), "showing")
    failed = f"{showings} failed to play, and counted for nothing"

    def listing(title: str, rows: list[dict[str, str]], if_none: str) -> Content:
        content = table(rows, words=("Cause", "Error", "Trials"))
        return collapsible(title, content, shown=len(rows) <= 20) if rows else tag("p", if_none)

    return (
        table(people, words=("Cause",)) if people else tag("p", "No participant was left out."),
        listing(f"{trials} left out", parts, "No trial was left out."),
        listing(failed, failures, "No showing failed to play."),
        remark(
            "Practice and catch trials are never analysed. A participant needs "
            f"{analysis.least_catch:g}% of any catch trials right, and a trial may drop "
            f"{analysis.most_dropped:g}% of its frames. The largest display of a clip may be "
            f"{analysis.size_ratio:g} times the smallest.",
            "" if any(each.chance_p is not None for each in results.participants) else _UNTESTED,
        ),
    )


def participants(results: Results) -> Content:
    people = results.participants
    edited = len({each.edition for each in people}) > 1
    rows = [
        {
            "Participant": p.participant,
            "Counted": "yes" if p.counted else "no",
            "Tests": str(p.tests),
            "Catch trials right": f"{p.catches_right} of {p.catches}" if p.catches else NOTHING,
            "Against guessing, p": "" if p.chance_p is None else p_text(p.chance_p),
            "False alarms": estimate_cell(p.false_alarms, "%") if p.false_alarms else "",
            "Median response (ms)": amount(p.median_response_ms),
            f"Under {QUICKEST_MS} ms": str(p.quick_answers or ""),
            "Minutes": amount(p.minutes, 2),
            "Edition": p.edition if edited else "",
        }
        for p in people[:MOST_ROWS]
    ]
    everyone = table(rows), cut_note(MOST_ROWS, len(people), "participants")
    asked = [each for each in results.questionnaire if each.n or not results.simulated]
    answers = [{"Question": q.text, "Answered": str(q.n), "Answers": _answers(q)} for q in asked]
    return table(answers, ("Answers",)), collapsible(f"Everyone who began: {len(people)}", everyone)


def _answers(question: QuestionSummary) -> Content:
    if not question.n:
        return NOTHING
    if question.counts:
        return "; ".join(f"{choice}: {count}" for choice, count in question.counts.items())
    if found := question.numbers:
        spread = "" if found.sd is None else f", SD {amount(found.sd)}"
        span = f"from {amount(found.least)} to {amount(found.most)}"
        return f"Mean {amount(found.mean)}{spread}, {span}"
    given = list((question.answers or {}).items())
    items = (
        tag("li", tag("span", name, class_="quiet"), " ", " ".join(str(text).split()))
        for name, text in given[:MOST_ROWS]
    )
    more = cut_note(MOST_ROWS, len(given), "answers")
    return collapsible(counted(len(given), "typed answer"), tag("ul", items), more)
