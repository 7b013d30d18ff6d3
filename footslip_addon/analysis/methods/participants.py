"""Who took part, who was excluded, and what they said of themselves."""

import re
from collections import Counter
from collections.abc import Iterator

from ...words import counted
from ..participants import QuestionSummary, question_summaries
from ..sample import Exclusion, ExclusionKind, Sample
from ..wording import amount, listed
from .prose import observer, quoted, sentence, size_rule, span, were

_TALLIED = ("gender", "sex", "handedness")  # other typed answers are not for print


def participants(sample: Sample) -> Iterator[str]:
    """Someone who began again is counted once."""
    used = {each.name for each in sample.used_sessions().values()}
    everyone = counted(len(used), observer(sample))
    if sample.simulated:
        yield f"These results are simulated: no person took part, only {everyone}."
        yield from map(_assumption, sample.participants[0].session.details.get("assumed", []))
    else:
        yield f"The study was run in a web browser with {everyone}, who gave consent on screen."
    if again := len({each.person for each in sample.participants if each.name not in used}):
        yield f"For {again} who began again, only one session was used."
    excluded = [each for each in sample.exclusions if each.kind and each.participant in used]
    if reasons := [*_reasons(sample, excluded)]:
        start = f"Of these, {len(excluded)} {were(len(excluded))} excluded:"
        yield f"{start} {listed(reasons)}. That left {len(sample.trials)}."
    if early := sum(not each.session.finished for each in sample.included):
        yield f"The analysis includes {counted(early, observer(sample))} who stopped early."
    if not sample.simulated:
        for question in question_summaries(sample):
            yield from _replies(question, len(sample.trials), bool(excluded))


def _assumption(line: str) -> str:
    """From the line that `study simulate` stored, which may name one of its flags."""
    line = re.sub(r"from --[\w-]+", "set by the experimenter", line)
    if line.startswith("Assumed "):
        rest = line.removeprefix("Assumed ").replace(": ", " was ").replace("; ", ", and their ")
        return f"Their assumed {rest}"
    return re.sub(r"^Observers", "The simulated observers", line)


def _reasons(sample: Sample, excluded: list[Exclusion]) -> Iterator[str]:
    for kind in ExclusionKind:
        own = [each for each in excluded if each.kind is kind]
        details = []
        if kind is ExclusionKind.CATCH_TRIALS:
            details = [f"under {sample.analysis.least_catch:g}% correct"]
        elif kind is ExclusionKind.DISPLAY_SIZE:
            details = [size_rule(sample)]
        elif kind is ExclusionKind.NAMED:
            details = [why for each in own if (why := each.cause.partition(": ")[2])]
        if own:
            why = f" ({'; '.join(dict.fromkeys(details))})" if details else ""
            yield f"{len(own)} {kind.value}{why}"


def _replies(question: QuestionSummary, analysed: int, some_excluded: bool) -> Iterator[str]:
    name, asked = question.name.casefold(), f"Asked {quoted(question.text)},"
    who = f"the {question.n} who answered" if question.n < analysed else "those analysed"
    if found := question.numbers:
        unit = " years" if name == "age" else ""
        if found.sd is None:
            yield f"{asked} one participant answered {amount(found.mean)}."
            return
        if not found.sd:
            yield f"{asked} all {question.n} who answered gave {amount(found.mean)}."
            return
        ends = span([found.least, found.most])
        figures = f"{amount(found.mean)}{unit} (SD {amount(found.sd)}, range {ends})"
        if unit and not some_excluded and question.n == analysed:
            yield f"Their mean age was {figures}."
        elif unit:
            yield f"The mean age of {who} was {figures}."
        else:
            yield f"{asked} {who} gave a mean of {figures}."
        return
    typed = (question.answers or {}).values() if name in _TALLIED else ()
    counts = question.counts or Counter(str(each).strip().casefold() for each in typed)
    if given := [f"{count} answered {quoted(x)}" for x, count in counts.items() if count]:
        given += [f"{analysed - question.n} gave no answer"] if question.n < analysed else []
        yield sentence(f"{asked} {listed(given)}")
