"""What a table's cells mean: numbers in any locale, times, kicks, and the units in its header."""

import math
import re

from ...errors import FootslipError

_NOTHING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "--"}
_NO = {"false", "no", "n", "f", "falsch", "nein", "faux", "non", "falso", "onwaar", "nee"}
_YES = {
    "true",
    "yes",
    "y",
    "t",
    "x",
    "kick",
    "wahr",
    "ja",
    "vrai",
    "oui",
    "vero",
    "verdadero",
    "waar",
}
_UNITS = {"s": 1, "sec": 1, "ms": 0.001, "min": 60, "cm": 0.01, "mm": 0.001, "rad": 180 / math.pi}
_GROUPED = re.compile(r"-?[1-9]\d{0,2}[,.]\d{3}")
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):(\d\d(?:[.,]\d+)?)")


def unit_of(heading: str) -> float | None:
    """In seconds, metres or degrees, if the heading has one in brackets."""
    found = re.search(r"[(\[]\s*(\w+)\s*[)\]]", heading.casefold())
    return _UNITS.get(found[1]) if found else None


def is_kick(text: str, heading: str, line: int) -> bool:
    word = text.casefold()
    if word in _NOTHING or word in _NO or word in _YES:
        return word in _YES
    if not re.fullmatch(r"[-+−\d.,;e\s()]*\d[)\s]*", word):
        raise FootslipError(
            f'{heading} must be a number, yes, no or empty, not "{text[:40]}"', line
        )
    return bool(re.search("[1-9]", word))


class Numbers:
    """Reads one column, and keeps what shows how it is written."""

    def __init__(self, heading: str) -> None:
        self.heading, self.unit = heading, unit_of(heading)
        self.fraction: tuple[str, int] | None = None  # the first, with its line
        self.is_clock = self._plain_hundreds = self._decimals = False

    def read(self, text: str, line: int) -> float:
        try:
            value = float(text.replace(",", ".").replace("−", "-"))
        except ValueError:
            value = math.inf
        if not abs(value) < 1e15:
            if text.casefold() in _NOTHING:
                return math.nan
            if not (clock := _CLOCK.fullmatch(text)):
                raise FootslipError(f'{self.heading} must be a number, not "{text[:40]}"', line)
            self.is_clock = self._decimals = True
            return (
                3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
            )
        if value % 1 and not self._decimals:
            self.fraction, self._decimals = (
                self.fraction or (text, line),
                not _GROUPED.fullmatch(text),
            )
        self._plain_hundreds |= abs(value) >= 100 and not value % 1 and text.lstrip("-").isdigit()
        return value

    def check(self) -> None:
        """1,020 among 980 and 990 is a thousand and twenty, but it may as well not be."""
        if self.fraction and self._plain_hundreds and not self._decimals:
            cause = f'{self.heading} has "{self.fraction[0]}"; save it without thousands separators'
            raise FootslipError(cause, self.fraction[1])
