"""What the server spends on one answer, early and late in a long session."""

import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from common import table

from footslip_addon.experiment.server.api import StudyApi
from tests.support.experiments import answer_to, api_of, unrendered_set

EARLY, LATE, AROUND = 20, 2000, 15  # a figure is the median of the answers within AROUND of it
LEVELS = "inject.front = [0, 10, 20, 30]\n"
STUDIES = {
    "Constant stimuli": f"{LEVELS}[experiment]\nrepeats = 510",
    "Staircases": f"{LEVELS}inject.side = {list(range(10))}\n[experiment]\n"
    "level = 'inject.front'\nprocedure = 'staircase'\nreversals = 100",
}


def costs(api: StudyApi, participant: str) -> Iterator[float]:
    """Milliseconds of CPU for each answer in turn, with its write to the disk."""
    begun = api.respond("begin", {"participant": participant, "consent": True})
    view, draws = begun["view"], random.Random(0)
    while True:
        request, start = answer_to(view, begun["token"], draws.randrange(2)), time.process_time()
        view = api.respond("answer", request)["view"]
        yield 1000 * (time.process_time() - start)


rows = []
for name, study in STUDIES.items():
    with tempfile.TemporaryDirectory() as folder:
        api = api_of(unrendered_set(Path(folder), study))
        new, old = costs(api, "new"), costs(api, "old")
        list(islice(new, EARLY - AROUND))
        list(islice(old, LATE - AROUND))
        turns = islice(zip(new, old, strict=True), 2 * AROUND)  # so that both meet the same load
        early, late = map(statistics.median, zip(*turns, strict=True))
    rows.append((name, early, late, late / early))
print(table("Serving", ["Procedure", "20th answer, CPU ms", "2,000th", "Ratio"], rows))
