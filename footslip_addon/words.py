"""Wording that messages share."""

import difflib
import itertools
from collections.abc import Iterable
from urllib.parse import quote


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def short_list(items: list[str], most: int = 4) -> str:
    shown = ", ".join(items[:most])
    return f"{shown}, and {len(items) - most} more" if len(items) > most else shown


def duration_text(seconds: float) -> str:
    """As in 1:05, or 2:01:05."""
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02d}:{rest:02d}" if hours else f"{minutes}:{rest:02d}"


def readable(name: str) -> str:
    """A name whose bytes are not UTF-8 is percent-encoded, so that any file can hold it."""
    try:
        name.encode()
    except UnicodeEncodeError:
        return quote(name, " :", errors="surrogateescape")
    return name


def unused_name(name: str, taken: set[str]) -> str:
    numbered = (f"{name}_{number}" for number in itertools.count(2))
    return next(each for each in numbered if each not in taken) if name in taken else name


def nearest(word: str, known: Iterable[str]) -> str:
    """The most alike, however unlike that is."""
    return max(known, key=lambda each: similarity(word, each))


def similarity(word: str, other: str) -> float:
    return difflib.SequenceMatcher(None, word[:200].lower(), other.lower()).ratio()
