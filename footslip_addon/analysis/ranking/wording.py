"""What the report, the printed summary and the methods draft all say of a ranking."""

from collections.abc import Callable

from ..wording import listed
from .comparison import Comparison

MOST_NAMED = 6  # pairs that cannot be told apart; any more are only counted


def verdict(found: Comparison, name: Callable[[str], str] = str) -> str:
    """Claims an order only where a test shows one. `name` writes a method's."""
    winners = [each for each in found.ranking if each.better_than]
    if not winners:
        return "No two methods could be told apart."
    leads = "; ".join(
        f"{name(each.method)} was preferred to {listed([*map(name, each.better_than)])}"
        for each in winners
    )
    level = [pair.methods for pair in found.pairs if not pair.told_apart]
    if len(level) > MOST_NAMED:
        return f"{leads}. The other {len(level)} pairs could not be told apart."
    rest = ", nor ".join(f"{name(first)} from {name(second)}" for first, second in level)
    return f"{leads}. The answers did not distinguish {rest}." if level else f"{leads}."
