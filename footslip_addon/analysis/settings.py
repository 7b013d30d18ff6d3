"""What the commands choose, beside the study file's `[analysis]`. Needs no extra."""

from dataclasses import dataclass

from ..errors import OptionError
from ..options import Settings, option


@dataclass(frozen=True)
class Selection:
    """Whose answers are analysed."""

    simulated: bool = False
    exclude: tuple[str, ...] = ()
    unfinished: bool = False
    edition: str = ""
    anonymous: bool = False  # they go by pseudonyms


@dataclass(frozen=True)
class Simulation(Settings):
    participants: int = option(12, "Participants", "How many are simulated", limits=(1, 1000))
    seed: int = option(1, "Seed", "Another gives other observers", limits=(0, 2**32))
    pse: float = option(
        0.0, "PSE", "Their mean threshold, instead of the published one", limits=(0, 1e6)
    )
    jnd: float = option(0.0, "JND", "Their mean JND, instead of the published one", limits=(0, 1e6))
    share: float = option(
        0.0, "Share", "Percent of counted answers, where there are no levels", limits=(0, 99)
    )
    difference: float = option(
        0.0, "Difference", "Between two conditions, to give the power for", limits=(-1e6, 1e6)
    )
    factor: str = option("", "Factor", "Whose first two levels have that difference")
    spread: float = option(
        0.2, "Spread", "How much they differ, as a deviation over the mean", limits=(0, 1)
    )
    guessers: int = option(0, "Guessers", "How many of them answer at random", limits=(0, 1000))
    false_alarms: float = option(
        0.0, "False Alarms", "Percent of unseen artifacts that they report", limits=(0, 60)
    )
    response: float = option(
        1.0, "Response", "Seconds to give one answer, or to place one clip", limits=(0, 600)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.factor and not self.difference:
            raise OptionError("factor", "needs a difference")
        if self.guessers > self.participants:
            raise OptionError("guessers", "must be at most as many as the participants")
