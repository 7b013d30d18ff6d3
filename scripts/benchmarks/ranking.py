"""How often a comparison's intervals cover, and how often equal methods are told apart."""

import sys

from common import table

from footslip_addon.analysis.simulate.preferences import Preferences
from tests.analysis.ranking.studies import Design, coverage, told_apart

STUDIES, LEAD = 1000, 0.65
# The deviations of observers' tastes and of clips' merits. The first are `study simulate`'s.
SPREADS = {
    "Both differ": (0.2, 0.4),
    "Participants differ": (0.5, 0.1),
    "Prompts differ": (0.1, 0.8),
}
DESIGNS = {
    "12 × 10": Design(12, 10),
    "4 × 10": Design(4, 10),
    "12 × 4": Design(12, 4),
    "4 × 4": Design(4, 4),
    "30 × 3, 2 methods": Design(30, 3, methods=2),
    "30 × 50, 5 methods, 40 trials each": Design(30, 50, methods=5, trials=40),
    "12 × 10, with ties and 3 guessers": Design(12, 10, guessers=3),
}


def cell(design: Design, spreads: tuple[float, float]) -> str:
    unequal, equal = (
        Preferences(design.methods, lead, *spreads, ties=bool(design.guessers))
        for lead in (LEAD, 0.5)
    )
    shares = *coverage(design, unequal, STUDIES), told_apart(design, equal, STUDIES)
    return "{:.1f}, {:.1f}; {:.1f}".format(*(100 * each for each in shares))


def main() -> None:
    rows = []
    for name, design in DESIGNS.items():
        rows.append([name, *(cell(design, spreads) for spreads in SPREADS.values())])
        print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    print(table("Ranking", ["Participants × prompts", *SPREADS], rows))


main()
