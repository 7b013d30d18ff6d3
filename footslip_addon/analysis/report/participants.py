"""The report's sections on who took part, and on what was left out."""

from ...files import Json
from ...markup import Content, tag
from ...words import counted
from ..wording import NOTHING, amount
from .html import first, folded, quiet, table

MOST_ROWS = 200


def _ranges(numbers: list[int]) -> str:
    known = set(numbers)
    starts, ends = ([n for n in numbers if n + step not in known] for step in (-1, 1))
    return ", ".join(str(a) if a == b else f"{a}–{b}" for a, b in zip(starts, ends, strict=True))


def exclusions(results: Json) -> Content:
    """However many there are, since each must be accounted for."""
    whole = [each for each in results["exclusions"] if each["what"] == "participant"]
    partly = [each for each in results["exclusions"] if each["what"] != "participant"]
    parts = [[e["participant"], e["cause"], _ranges(e["trials"])] for e in partly]
    faults = [
        [each["participant"], each["error"], str(each["showings"]), _ranges(each["trials"])]
        for each in results["failed_showings"]
    ]
    trials = counted(sum(len(each["trials"]) for each in partly), "trial")
    showings = counted(sum(each["showings"] for each in results["failed_showings"]), "showing")
    settings = results["settings"]
    rules = (
        "Practice and catch trials are never analysed. A participant needs "
        f"{settings['least_catch']:g}% of any catch trials right, and a trial may drop "
        f"{settings['most_dropped']:g}% of its frames."
    )
    return (
        tag("p", "No participant was left out.") if not whole else "",
        table(["Participant", "Cause"], ([e["participant"], e["cause"]] for e in whole), (0, 1)),
        folded(
            f"{trials} left out",
            table(["Participant", "Cause", "Trials"], parts, (0, 1, 2)),
            shown=len(parts) <= 20,
        )
        if parts
        else tag("p", "No trial was left out."),
        folded(
            f"{showings} failed to play, and counted for nothing",
            table(["Participant", "Error", "Showings", "Trials"], faults, (0, 1, 3)),
            shown=len(faults) <= 20,
        )
        if faults
        else tag("p", "No showing failed to play."),
        quiet(rules),
    )


def participants(results: Json) -> Content:
    people = results["participants"]
    edited = len({each["edition"] for each in people}) > 1
    rows = [
        [
            each["participant"],
            "yes" if each["counted"] else "no",
            str(each["tests"]),
            f"{each['catches_right']} of {each['catches']}" if each["catches"] else NOTHING,
            amount(each["median_response_ms"]),
            amount(each["minutes"], 2),
            each["edition"] * edited,
        ]
        for each in people[:MOST_ROWS]
    ]
    header = [
        "Participant",
        "Counted",
        "Tests",
        "Catch trials right",
        "Median response (ms)",
        "Minutes",
        "Edition",
    ]
    everyone = table(header, rows), first(MOST_ROWS, len(people), "participants")
    asked = [each for each in results["questionnaire"] if each["n"] or not results["simulated"]]
    answers = ([each["text"], str(each["n"]), _answers(each)] for each in asked)
    return (
        table(["Question", "Answered", "Answers"], answers, (0, 2)),
        folded(f"Everyone who began: {len(people)}", everyone),
    )


def _answers(question: Json) -> Content:
    if not question["n"]:
        return NOTHING
    if "counts" in question:
        return "; ".join(f"{choice}: {count}" for choice, count in question["counts"].items())
    if "mean" in question:
        spread = f", SD {amount(question['sd'])}" * (question["sd"] is not None)
        span = f"from {amount(question['least'])} to {amount(question['most'])}"
        return f"Mean {amount(question['mean'])}{spread}, {span}"
    given = list(question["answers"].items())
    items = (
        tag("li", tag("span", name, class_="quiet"), " ", " ".join(str(text).split()))
        for name, text in given[:MOST_ROWS]
    )
    more = first(MOST_ROWS, len(given), "answers")
    return folded(counted(len(given), "typed answer"), tag("ul", items), more)
