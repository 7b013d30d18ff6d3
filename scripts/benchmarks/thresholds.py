"""Bias and coverage of thresholds, for simulated observers with published ones."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import table

from tests.analysis.recovery import prazak, recover
from tests.support.experiments import preset

STUDIES = 400
CASES = {
    "prazak": ("Pražák's eight conditions", lambda folder: prazak(folder, STUDIES)),
    "alike": (
        "The same, with observers who are all alike and never lapse",
        lambda folder: prazak(folder, STUDIES, spread=0, lapse=0),
    ),
    "quick": ("quick", lambda folder: recover(folder, preset("quick"), STUDIES)),
    "views": (
        "mcdonnell-views",
        lambda folder: recover(folder, preset("mcdonnell-views"), STUDIES // 4),
    ),
}


def main() -> None:
    for case in sys.argv[1:] or CASES:
        title, run = CASES[case]
        with tempfile.TemporaryDirectory() as folder:
            found = run(Path(folder))
        header = ["Condition", "PSE ± JND", "Bias", *(f"Covered, N = {n}" for n in found.covered)]
        rows = [
            [
                name,
                "{:g} ± {:g}".format(*found.truths[k]),
                "{:+.3f}, {:+.3f}".format(*found.bias[k]),
            ]
            + ["{:.1f}, {:.1f}".format(*np.multiply(100, x[k])) for x in found.covered.values()]
            for k, name in enumerate(found.names)
        ]
        print(table(title, header, rows), flush=True)


main()
