"""Wording that messages share."""

import difflib
from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def short_list(items: list[str], most: int = 4) -> str:
    return ", ".join(items[:most]) + f", and {len(items) - most} more" * (len(items) > most)


def duration_text(seconds: float) -> str:
    """As in 1:05, or 2:01:05."""
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02d}:{rest:02d}"
        if minutes > 59
        else f"{minutes}:{rest:02d}"
    )


def nearest(word: str, known: Iterable[str]) -> str:
    """The most alike, however unlike that is."""
    return max(known, key=lambda each: similarity(word, each))


def similarity(word: str, other: str) -> float:
    return difflib.SequenceMatcher(None, word[:200].lower(), other.lower()).ratio()
