"""The precision and power of a paired comparison, from many studies with other prompts.

Prompts are a sample as participants are, so more participants help only up to a point.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ...words import counted
from ..ranking.order import linked_votes, order_of
from ..ranking.votes import Votes, clip_numbers, method_names
from ..sample import fails_catches
from ..stats.comparisons import SIGNIFICANT
from ..wording import NOTHING, aligned, amount
from .preferences import Preferences
from .sample_size import WANTED, participants_needed
from .simulation import Simulator

SIZES = (2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 50, 60, 80, 100, 140, 200)
STUDIES, TRIALS = (60, 300), 1_000_000  # the fewest and most studies, and the trials to aim for


@dataclass(frozen=True)
class Outlook:
    """Of the first method against another."""

    half_width: float  # the median, of the interval of their strengths' gap
    power: float


def ranking_lines(simulator: Simulator, preferences: Preferences) -> list[str]:
    people, protocol = simulator.settings.participants, simulator.setup.protocol
    found, first = outlook(simulator, preferences, people), method_names(protocol)[0]
    prompts = counted(int(clip_numbers(protocol)[1].max()) + 1, "prompt")
    points = 100 * special.expit(found.half_width) - 50
    widths = [f"±{amount(found.half_width, 2)}", f"±{points:.0f} percentage points"]
    lines = aligned(
        [
            [f"With {prompts}", "Difference in strength", "Share of wins, near 50%"],
            ["two methods", *(widths if np.isfinite(found.half_width) else [NOTHING] * 2)],
        ]
    )
    if not simulator.settings.difference:
        return lines
    enough = participants_needed(SIZES, lambda n: outlook(simulator, preferences, n).power)
    needed = (
        f"{WANTED:.0%} needs about {enough} participants."
        if enough
        else f"{WANTED:.0%} needs more prompts: with {prompts}, "
        f"even {SIZES[-1]} participants give less."
    )
    holm = ", with Holm's correction" if preferences.methods > 2 else ""
    return [
        *lines,
        f"Power to tell {first} from another method, at p < {SIGNIFICANT}{holm}:",
        f"  about {min(found.power, 0.99):.0%} with {counted(people, 'participant')}. {needed}",
    ]


def outlook(simulator: Simulator, preferences: Preferences, people: int) -> Outlook:
    """Of a study with so many people. Some of its guessers fail the catch trials."""
    settings, count = simulator.settings, preferences.methods
    planned, rng = _planned_votes(simulator, people), np.random.default_rng(settings.seed)
    guessing = np.array(simulator.population.guessers_among(people), int)
    studies = int(np.clip(TRIALS // (len(planned.score) + 25 * count**2), *STUDIES))
    catches = sum(trial["kind"] == "catch" for trial in simulator.trials_of(0))
    widths, shown = np.full(studies, np.inf), np.zeros(studies)
    for study in range(studies):
        right = rng.binomial(catches, 1 / (2 + preferences.ties), len(guessing))
        failed = guessing[[fails_catches(n, catches, simulator.setup.analysis) for n in right]]
        votes = preferences.repeated(rng, planned, guessing)
        joined, votes = linked_votes(votes.where(~np.isin(votes.participant, failed)), count)
        if len(joined) < count:
            continue
        order = order_of(votes, count)
        own = order.gaps.part((order.pairs == 0).any(1)).half_widths
        widths[study] = np.nan_to_num(own, nan=np.inf).mean()
        shown[study] = (order.beats if preferences.lead > 0.5 else order.beats.T)[0, 1:].mean()
    return Outlook(float(np.median(widths)), float(shown.mean()))


def _planned_votes(simulator: Simulator, people: int) -> Votes:
    """The trials that so many participants are given, with no answers yet."""
    protocol = simulator.setup.protocol
    visits, (methods, prompts) = (
        np.array(protocol["conditions"][0]["visits"]),
        clip_numbers(protocol),
    )
    clips = visits[np.arange(people) % len(visits)].reshape(-1, 2)
    participants = np.repeat(np.arange(people), visits.shape[1])
    return Votes(methods[clips], np.zeros(len(clips)), participants, prompts[clips[:, 0]])
