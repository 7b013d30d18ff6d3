"""Trials whose clips were displayed too much smaller or larger than the rest to be pooled.

Slip on the screen scales with the clip. Sizes within 1.5 times of each other are at most 22% from
their middle, which is under the third of a threshold that Pražák et al.'s JNDs come to.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..experiment.schema import Protocol, Trial
from .thresholds.counts import TrialsByName
from .wording import amount

_DEGREES = "clip_degrees"


@dataclass(frozen=True)
class OddSize:
    """Some of a participant's trials, and the widths of those that they differ from."""

    trials: list[Trial]
    usual: list[float]

    def __str__(self) -> str:
        own = _range([width_of(trial) for trial in self.trials])
        unit = "degrees" if _DEGREES in self.trials[0]["playback"] else "px"
        return f"{own} {unit} wide, where the trials that count had {_range(self.usual)} {unit}"


def width_of(trial: Trial) -> float:
    """In degrees if the display was calibrated, and 0 for a simulated trial.

    Otherwise it is in CSS pixels, which browsers keep near one visual angle.
    """
    return trial["playback"].get(_DEGREES, trial["playback"]["clip_width"])


def odd_sizes(protocol: Protocol, tests: TrialsByName, ratio: float) -> dict[str, OddSize]:
    """By participant. Only trials of one layout are compared, since a study may vary the size."""
    layouts: dict[tuple[int, ...], list[tuple[str, Trial]]] = defaultdict(list)
    for name, trials in tests.items():
        for trial in filter(width_of, trials):
            shown = trial["clips"] + trial["references"]
            layouts[*(protocol["clips"][clip]["width"] for clip in shown),].append((name, trial))
    found: dict[str, OddSize] = defaultdict(lambda: OddSize([], []))
    for members in layouts.values():
        least, most = _usual_widths(members, ratio)
        for name, trial in members:
            if not least <= width_of(trial) <= most:
                found[name].trials.append(trial)
                found[name].usual.extend((least, most))
    return dict(found)


def _usual_widths(members: list[tuple[str, Trial]], ratio: float) -> tuple[float, float]:
    """The range within `ratio` that most participants saw, and the largest of several such."""
    _, people, counts = np.unique([name for name, _ in members], False, True, True)
    widths, places = np.unique([width_of(trial) for _, trial in members], return_inverse=True)
    below = np.concatenate([[0], np.bincount(places, 1 / counts[people]).cumsum()])
    starts = np.searchsorted(widths * ratio, widths - 1e-6)
    held = (below[1:] - below[starts]).round(6)
    top = np.flatnonzero(held == held.max())[-1]
    return float(widths[starts[top]]), float(widths[top])


def _range(widths: list[float]) -> str:
    return " to ".join(dict.fromkeys(amount(end(widths)) for end in (min, max)))
