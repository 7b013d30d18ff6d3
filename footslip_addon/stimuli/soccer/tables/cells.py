"""Read a table's cells into columns of numbers, times, labels or kicks, many rows at a time."""

import csv
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import islice

import numpy as np

from ....errors import FootslipError
from ....motion.rotations import Array

BATCH = 500  # rows. More would keep the garbage collector busy
EMPTY = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "-", "--"}

_NO = {"false", "no", "n", "f", "falsch", "nein", "faux", "non", "falso", "onwaar", "nee"}
_YES = {"true", "yes", "y", "t", "wahr", "ja", "vrai", "oui", "vero", "verdadero", "waar"}
_KICK_MARKS = _YES | {"x", "kick"}
_SECONDS = {"s": 1, "sec": 1, "ms": 0.001, "min": 60, "days": 86400}
_UNITS = {"cm": 0.01, "mm": 0.001, "rad": 180 / math.pi}  # in metres or degrees
_GROUPED = re.compile(r"-?[1-9]\d{0,2}[,.]\d{3}")
_STAMP = re.compile(
    r"(?:(?:(?P<days>-?\d{1,5})\sdays?|(?P<date>\w{1,9}[-/. ]\w{1,9},?[-/. ]\d{1,4})),?[\sT]\+?)?"
    r"(?:(?P<hours>\d{1,3}):)?(?P<minutes>\d{1,3}):(?P<seconds>\d\d(?:[.,]\d+)?)"
    r"\s?(?P<half>[AP]M)?\s?(?:Z|UTC|(?P<zone>[-+]\d\d):?(?P<zone_minutes>\d\d)?)?",
    re.IGNORECASE,
)

Lines = Iterator[tuple[int, str]]  # numbered


class Column:
    """Keeps each cell as a number of the type `kind`. `parse` sees each text once."""

    kind: type = float

    def __init__(self, heading: str) -> None:
        self.heading = heading
        self._batches: list[Array] = [np.empty(0, self.kind)]
        self._parsed: Callable[[str], float] = lru_cache(2**18)(lambda t: self.parse(t.strip()))

    def parse(self, text: str) -> float:
        raise NotImplementedError

    def add(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        self._batches.append(self._convert(cells, lines))

    def values(self) -> Array:
        self._batches = [np.concatenate(self._batches)]
        return self._batches[0]

    def _convert(self, cells: Sequence[str], lines: Sequence[int]) -> Array:
        values: list[float] = []
        try:
            values.extend(map(self._parsed, cells))
        except FootslipError as error:
            error.line = lines[len(values)]
            raise
        return np.array(values, self.kind)

    def _refuse(self, text: str, wanted: str) -> FootslipError:
        return FootslipError(f'{self.heading} must be {wanted}, not "{text[:40]}"')


class Labels(Column):
    """Each cell is an index of `labels`. Those after the first `MOST` all get the last index."""

    kind = np.int16
    MOST = 1000

    def __init__(self, heading: str) -> None:
        super().__init__(heading)
        self.labels, self._indices = [""], {"": 0}  # each as it is first spelled

    def parse(self, text: str) -> float:
        label = "" if text.casefold() in EMPTY else plain_label(text)
        if label.casefold() not in self._indices and len(self.labels) < self.MOST:
            self._indices[label.casefold()] = len(self.labels)
            self.labels.append(label)
        return self._indices.get(label.casefold(), self.MOST - 1)


class Kicks(Column):
    kind = bool

    def parse(self, text: str) -> float:
        word = text.casefold()
        if word in EMPTY or word in _NO or word in _KICK_MARKS:
            return word in _KICK_MARKS
        if not (re.fullmatch(r"[-+−\d.,;e\s()]+", word) and word.rstrip(") \t")[-1:].isdigit()):
            raise self._refuse(text, "a number, yes, no or empty")
        return bool(re.search("[1-9]", word))


class Numbers(Column):
    """In any locale, and in metres or degrees if the heading has a unit."""

    LARGEST = 1e15

    def __init__(self, heading: str) -> None:
        super().__init__(heading)
        self.fraction: tuple[str, int] | None = None  # the first cell that has one, and its line
        self.has_decimals = False  # even 1.0
        self._plain_hundreds = self._sure_of_decimals = False

    def parse(self, text: str) -> float:
        if text.casefold() in EMPTY:
            return math.nan
        try:
            value = float(_with_points(text))
        except ValueError:
            return self._parse_other(text)
        if abs(value) >= self.LARGEST:
            raise self._refuse(text, "a number")
        return value

    def values(self) -> Array:
        """Refuses a cell like 1,020 among 980 and 990, whose comma may or may not be decimal."""
        if self.fraction and self._plain_hundreds and not self._sure_of_decimals:
            cause = f'{self.heading} has "{self.fraction[0]}"; save it without thousands separators'
            raise FootslipError(cause, self.fraction[1])
        return super().values()

    def _parse_other(self, text: str) -> float:
        raise self._refuse(text, "a number")

    def _convert(self, cells: Sequence[str], lines: Sequence[int]) -> Array:
        text = _with_points("\n".join(cells))
        self.has_decimals |= "." in text
        try:
            values = np.array([float(cell or "nan") for cell in text.split("\n")], float)
        except ValueError:
            values = np.array([np.inf])
        if (np.abs(values) >= self.LARGEST).any():
            values = super()._convert(cells, lines)
        if not self._sure_of_decimals:
            self._look_for_grouping(values, cells, lines)
        return values * _UNITS.get(_unit_in(self.heading), 1)

    def _look_for_grouping(self, values: Array, cells: Sequence[str], lines: Sequence[int]) -> None:
        fractions = np.flatnonzero(values % 1 > 0)
        if len(fractions) and not self.fraction:
            self.fraction = cells[fractions[0]].strip(), lines[fractions[0]]
        self._sure_of_decimals |= any(not _GROUPED.fullmatch(cells[k].strip()) for k in fractions)
        hundreds = (cells[k].strip(" -") for k in np.flatnonzero(np.abs(values) >= 100))
        self._plain_hundreds = self._plain_hundreds or any(map(str.isdigit, hundreds))


class Times(Numbers):
    """Numbers, or else stamps such as 45:07.2, 0 days 00:45:07.2 or 2019-09-22T16:45:07.2Z."""

    LARGEST = 1e19  # nanoseconds since 1970

    def __init__(self, heading: str) -> None:
        super().__init__(heading)
        self.unit: float | None = _SECONDS.get(_unit_in(heading))  # in seconds, if the file says
        self._days: dict[str, int] = {}

    def _parse_other(self, text: str) -> float:
        if not (stamp := _STAMP.fullmatch(text)):
            raise self._refuse(text, "a number or a time")
        if stamp["date"] and not stamp["hours"]:  # as a spreadsheet shows it
            raise self._refuse(text, "a time with its seconds")
        self.unit, self._sure_of_decimals = 1.0, True
        part = stamp.groupdict("0")
        hours, minutes = int(part["hours"]), int(part["minutes"])
        if stamp["half"]:
            hours = hours % 12 + (12 if stamp["half"].upper() == "PM" else 0)
        hours += 24 * (self._day(stamp["date"]) if stamp["date"] else int(part["days"]))
        minutes -= 60 * int(part["zone"]) + int(part["zone"][0] + part["zone_minutes"])
        return 3600 * hours + 60 * minutes + float(_with_points(part["seconds"]))

    def _day(self, text: str) -> int:
        """Days since the first date. 01/02 may be either month, so those count as they come."""
        if text not in self._days:
            try:
                self._days[text] = date.fromisoformat(text).toordinal()
            except ValueError:
                self._days[text] = max(self._days.values(), default=0) + 1
        return self._days[text] - next(iter(self._days.values()))


def plain_label(text: str) -> str:
    """'07' and '7.0' -> '7'"""
    number = re.fullmatch(r"(\d+)(?:[.,]0*)?", text)
    return number[1].lstrip("0") or "0" if number else text


def _with_points(text: str) -> str:
    return text.replace(",", ".").replace("−", "-")


def _unit_in(heading: str) -> str:
    unit = re.search(r"[(\[]\s*(\w+)\s*[)\]]|[_ ](s|sec|ms)$", heading.casefold())
    return unit[1] or unit[2] if unit else ""


def split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def split_rows(lines: Lines, separator: str) -> Iterator[tuple[Sequence[int], list[list[str]]]]:
    """Batches of line numbers and of their rows."""
    for first in lines:
        batch = [first, *islice(lines, min(BATCH, 2**20 // len(first[1])))]
        numbers, texts = zip(*batch, strict=True)
        text = unicodedata.normalize("NFC", "".join(texts).replace("\0", ""))
        plain = text.split("\n")[: len(batch)]
        try:
            rows = list(csv.reader(plain, delimiter=separator, skipinitialspace=True))
        except csv.Error:
            rows = []
        if len(rows) != len(batch):  # a row is one line, so a stray quote cannot swallow others
            rows = [_row(line, separator, n) for n, line in zip(numbers, plain, strict=True)]
        yield numbers, rows


def _row(line: str, separator: str, number: int) -> list[str]:
    try:
        return split_line(line, separator)
    except csv.Error as error:
        raise FootslipError(f"the row cannot be read: {error}", number) from error
