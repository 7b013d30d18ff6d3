"""Other walkers, in lanes beside the path. Those in one lane keep one pace, so none collide."""

import random
from dataclasses import replace

from ...motion.generate.walk import WalkSettings
from ...stimuli.settings import CharacterSettings
from ..spec.settings import MotionSection, PlaceSection
from ..spec.shots import CharacterShot, CharacterSpec, shot_of

LANES = 4
LANE_WIDTH, SPACING = 0.8, 1.7  # metres
SPEEDS = (0.8, 1.5)  # metres a second


def distractors(shot: CharacterShot, clearance: float) -> list[CharacterSpec]:
    """The first lane is `clearance` from the middle of the stage. A larger count only adds some."""
    settings, walkers = shot.distractors, []
    look = CharacterSettings(shot.characters[0].character.character, colour=settings.colour)
    plain = replace(shot_of({}).characters[0], character=look)
    for number in range(settings.count):
        slot, lane = divmod(number, LANES)
        # Only `random()` is promised to give the same numbers in every Python.
        shared = random.Random(f"{shot.seed} lane {lane}").random
        own = random.Random(f"{shot.seed} walker {number}").random
        speed = SPEEDS[0] + shared() * (SPEEDS[1] - SPEEDS[0])
        along = (slot + 1) // 2 * (-1) ** slot + (0.618 * lane + 0.3 * shared() + 0.1) % 1 - 0.5
        rank, side = divmod(lane, 2) if settings.lanes == "both" else (lane, 0)
        place = PlaceSection(
            ahead=SPACING * (along + 0.25 * (own() - 0.5)),
            left=min(clearance + LANE_WIDTH * rank, 50) * (-1) ** side,
            heading=180.0 * ((lane + shot.seed + 1) % 2),
        )
        walk, motion = WalkSettings(speed=speed), MotionSection(start=1.3 * own())
        walkers.append(replace(plain, motion=motion, walk=walk, place=place))
    return walkers
