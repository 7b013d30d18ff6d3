"""Numbers and names as the report and the commands write them."""

import math

from ..words import counted
from .stats.comparisons import TTest
from .stats.intervals import Estimate

FEW = 12  # conditions that are listed one by one, before means by factor take their place
NOTHING = "–"
MINUS = "\N{MINUS SIGN}"


def amount(value: float | None, digits: int = 3) -> str:
    """A number to so many significant digits, or whole if it has more."""
    if value is None:
        return NOTHING
    text = fixed(value, decimals := _decimals(value, digits))
    return text.rstrip("0").rstrip(".") if decimals else text


def _decimals(value: float, digits: int) -> int:
    return min(max(digits - 1 - math.floor(math.log10(abs(value) or 1)), 0), 6)


def fixed(value: float | None, decimals: int = 2) -> str:
    if value is None:
        return NOTHING
    return f"{value:z.{decimals}f}" if abs(value) < 1e15 else f"{value:.3g}"


def with_unit(text: str, unit: str) -> str:
    return text + {"": "", "%": "%", "deg": "°"}.get(unit, f" {unit}")


def estimate_parts(found: Estimate) -> tuple[str, str]:
    """An estimate and its interval, with the same decimals."""
    reach = max(abs(end or 0) for end in (found.low, found.high))
    decimals = min(_decimals(found.value, 3), 2 if reach >= 0.1 else 6)
    low, high = (fixed(end, decimals) for end in (found.low, found.high))
    return fixed(found.value, decimals), "" if found.low is None else f"{low} to {high}"


def estimate_text(found: Estimate | None, unit: str = "") -> str:
    if not found:
        return NOTHING
    value, interval = estimate_parts(found)
    return with_unit(value, unit) + (f" ({interval})" if interval else "")


def p_text(p: float | None) -> str:
    return NOTHING if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def t_text(test: TTest | None) -> str:
    if not test:
        return NOTHING
    p = "< 0.001" if test.p < 0.001 else f"= {p_text(test.p)}"
    return f"t({amount(test.df)}) = {test.t:z.2f}, p {p}"


def participant_count(count: int, simulated: bool) -> str:
    return counted(count, "simulated participant" if simulated else "participant")


def listed(items: list[str], joint: str = "and") -> str:
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)


def aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
