"""Lists, ranges and statistics as a paper's sentences have them."""

from collections.abc import Iterable

from ...study.spec.settings import Value
from ..sample import Sample
from ..stats.comparisons import TTest
from ..stats.intervals import Estimate
from ..terms import Terms
from ..wording import MINUS, amount, estimate_parts, listed, p_text, with_unit

MOST_LISTED = 12
D_PRIME = "d\N{PRIME}"
_QUOTED_STOPS = tuple(
    f"{stop}”" for stop in "?.!\N{FULLWIDTH QUESTION MARK}\N{IDEOGRAPHIC FULL STOP}"
)


def observer(sample: Sample) -> str:
    """The noun for one who gave answers."""
    return "simulated observer" if sample.simulated else "participant"


def share_name(sample: Sample) -> str:
    """Of the answers that count, in a task where one is picked."""
    rules = sample.rules
    if rules["sides"]:
        return f"percentage of picks of the {'second' if rules['seen'] else 'first'} version"
    if rules["task"] == "choice":
        return f"percentage of picks of the {'test clip' if rules['seen'] else 'reference'}"
    return f"percentage of {quoted(rules['answers'][rules['seen'] or 0])} answers"


def size_rule(sample: Sample) -> str:
    return f"sizes were pooled only within a factor of {sample.analysis.size_ratio:g}"


def sentence(words: str) -> str:
    """With a capital and a full stop, unless a quotation brings its own."""
    stop = "" if words.endswith(_QUOTED_STOPS) else "."
    return words[0].upper() + words[1:] + stop


def quoted(words: object) -> str:
    return f"“{' '.join(str(words).split())}”"


def were(count: int) -> str:
    return "was" if count == 1 else "were"


def either(items: Iterable[str]) -> str:
    return listed(list(dict.fromkeys(items)), "or")


def span(values: Iterable[float], digits: int = 4) -> str:
    ends = sorted(values)
    return " to ".join(dict.fromkeys(amount(each, digits) for each in (ends[0], ends[-1])))


def spanned(counts: Iterable[int], noun: str) -> str:
    """As in 1 trial, or 48 to 56 trials."""
    words = span(counts)
    return f"{words} {noun}{'' if words == '1' else 's'}"


def level_list(terms: Terms, name: str, levels: Iterable[Value], joint: str = "and") -> str:
    """Each level once. Many are given by their range, or by their number."""
    found = list(dict.fromkeys(levels))
    numbers = sorted(each for each in found if not isinstance(each, str))
    found = [*numbers] if len(numbers) == len(found) else found
    if len(found) <= MOST_LISTED:
        return listed(terms.levels(name, found), joint)
    if len(numbers) < len(found):
        return f"{len(found)} levels, such as {listed(terms.levels(name, found[:3]))}"
    return f"{len(found)} levels from {' to '.join(terms.levels(name, [found[0], found[-1]]))}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p_text(p)}"


def with_interval(found: Estimate, unit: str = "", *more: str) -> str:
    """As in 21.0 mm (95% CI 19.2 to 22.8, n = 12)."""
    value, interval = (each.replace("-", MINUS) for each in estimate_parts(found))
    details = ", ".join([f"95% CI {interval}" if interval else "no interval", *more])
    return f"{with_unit(value, unit)} ({details})"


def t_result(test: TTest, signed: bool = True) -> str:
    """Its p is Holm's, if it is one of several."""
    p = p_value(test.p if test.p_holm is None else test.p_holm)
    t, d = (test.t, test.d) if signed else (abs(test.t), abs(test.d))
    return f"t({amount(test.df)}) = {t:z.2f}, {p}, d = {d:z.2f}".replace("-", MINUS)
