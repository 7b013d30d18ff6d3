"""Measure a cycle on the spot against the ground that moves under it, as a game would play it."""

from dataclasses import dataclass

import numpy as np

from ...motion import signals
from ...motion.rotations import Array
from ..clean.root import root_motion
from ..contacts.gait import Gait, kept_with_gait
from .steps import Step, mean_slip, measure_steps

NEARLY_STILL = 0.012  # leg lengths of slip


@dataclass(frozen=True, eq=False)
class Measured:
    gait: Gait  # with the `travel` added, so that its ground is still
    steps: list[Step]
    travel: Array  # (frames, 3) metres; zero unless it is on the spot

    @property
    def ground_speed(self) -> float | None:
        """In metres a second."""
        return root_motion.speed_of(self.travel, self.gait) if self.travel.any() else None

    @property
    def slip_mm(self) -> float:
        """The mean, without any part that still walks on the spot."""
        return mean_slip(self.steps, self.gait.clip.fps, self.gait.treading)


def has_ground_speed(gait: Gait) -> bool:
    """A capture whose root has no translation at all has lost it, and its slip is real."""
    return gait.on_the_spot and (bool(gait.loop) or not gait.pinned)


def ground_speed(gait: Gait) -> float | None:
    """The metres a second at which a cycle on the spot is meant to travel, or None."""
    return on_moving_ground(gait).ground_speed if has_ground_speed(gait) else None


def measure(gait: Gait) -> Measured:
    """Its steps as a user is shown them: against its own ground speed, if it has one."""
    if has_ground_speed(gait):
        return on_moving_ground(gait)
    return Measured(gait, measure_steps(gait), np.zeros((len(gait.clip), 3)))


@kept_with_gait
def on_moving_ground(gait: Gait) -> Measured:
    """With the steady travel that its planted feet show."""
    whole = np.ones(gait.contacts.toes.shape)
    rough = root_motion.steady(root_motion.from_feet(gait, whole, skimming=False), gait)
    found = with_ground(gait, rough)
    # The stances show more exactly once the feet are nearly still, and so does the speed.
    # But a slide that swings to and fro is measured more on one side, and says nothing of it.
    better = with_ground(gait, best_travel(found, gait))
    limit = max(found.slip_mm / 2, min(found.slip_mm, 1e3 * NEARLY_STILL * gait.leg_length))
    return better if better.slip_mm < limit else found


def with_ground(gait: Gait, travel: Array) -> Measured:
    """Played with this (frames, 3) travel."""
    # A steady travel lacks the surge of each step, which would pass for noise.
    moving = gait.redetected(root_motion.with_travel(gait, travel), gait.contacts.noise)
    return Measured(moving, measure_steps(moving), travel)


def best_travel(found: Measured, gait: Gait) -> Array:
    """Its travel, less the steady slide that its steps share. `gait` is it on the spot."""
    moves, feet = np.zeros((len(found.travel) - 1, 3)), np.zeros(len(found.travel) - 1)
    for step in found.steps:
        start, stop = step.stance.start, step.stance.stop
        moves[start : stop - 1] += np.diff(step.slide[: stop - start], axis=0)
        feet[start : stop - 1] += 1
    means = moves / np.maximum(feet, 1)[:, None]
    bridged = np.column_stack([signals.bridge(axis, feet > 0) for axis in means.T])
    return root_motion.steady(found.travel - np.pad(bridged, ((1, 0), (0, 0))).cumsum(axis=0), gait)
