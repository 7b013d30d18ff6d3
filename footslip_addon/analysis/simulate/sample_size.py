"""How many participants give the power that is usually asked for."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

WANTED = 0.8  # power


def participants_needed(sizes: Sequence[int], power_with: Callable[[int], float]) -> int | None:
    """The first of the rising `sizes` that gives it, if any does."""
    place = bisect_left(sizes, WANTED, key=power_with)
    return sizes[place] if place < len(sizes) else None
