"""Bias and coverage of thresholds for simulated observers, and how often guessers get one."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import table

from tests.analysis.recovery import EVERY_BLOCK, guessed, recover
from tests.support.experiments import preset

# The presets that have thresholds, each with its edits and how many studies are simulated.
PRESETS = {
    "quick": ((), 240),
    "strawn": ((), 120),
    "prazak-thresholds": ((EVERY_BLOCK,), 30),
    "mcdonnell-views": ((), 40),
    "mcdonnell-stiffness": ((), 80),
}
FALSE_ALARMS = (0, 15, 30)  # percent
GUESSED_STUDIES = 200


def pair(values: np.ndarray, form: str) -> str:
    return ", ".join(format(value, form) for value in values if not np.isnan(value))


def recovery_rows(folder: Path, name: str) -> list[list[str]]:
    edits, studies = PRESETS[name]
    cases = [(f"{rate}%", {"false_alarms": rate}) for rate in FALSE_ALARMS]
    if name == "mcdonnell-stiffness":  # a match has no false alarms
        cases = cases[:1]
    if name == "quick":
        cases.append(("0%, with 4 observers", {"participants": 4}))
    rows = []
    for label, observers in cases:
        found = recover(folder, preset(name, *edits), studies, **observers)
        known = ~np.isnan(found.bias[0])  # runs of limits give no JND
        shares = (100 * each.mean(0)[known] for each in (found.covered, found.own_covered))
        figures = pair(found.bias.mean(0), "+.2f"), *(pair(each, ".0f") for each in shares)
        rest = (f"{100 * share:.0f}" for share in (found.found.mean(), found.poorly_fitted))
        rows.append([f"`{name}`", label, *figures, *rest])
        print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    return rows


def guessing_row(folder: Path, name: str) -> list[str]:
    shares = (guessed(folder, preset(name), GUESSED_STUDIES, size) for size in (1, 12))
    return [f"`{name}`", *(f"{100 * share:.1f}" for share in shares)]


def main() -> None:
    names = sys.argv[1:] or PRESETS
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row for name in names for row in recovery_rows(Path(scratch), name)]
        header = ["Preset", "False alarms", "Bias", "Means covered", "Own covered", "Found"]
        header.append("Poor fit")
        print(table("Recovery", header, rows), flush=True)
        rows = [guessing_row(Path(scratch), name) for name in names]
        print(table("Guessers", ["Preset", "1 guesser", "12 guessers"], rows))


main()
