"""A clip's slip with the thresholds applied: what `inspect` prints and the panel lists."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...words import counted
from ..contacts.gait import Gait
from .ground_speed import Measured, measure
from .steps import Step, reportable, whole_if_any
from .thresholds import PUBLISHED, Verdict, ViewingContext, Visibility, visibility_of

ROOTLESS = "The root never moves, so the feet slide by a whole step."


@dataclass(frozen=True)
class JudgedStep:
    step: Step
    foot: str
    verdicts: dict[str, Verdict | None]  # by the key of each context

    @property
    def label(self) -> str:
        return self.foot if self.step.stance.whole else f"{self.foot} (cut)"

    @property
    def noticeable_on(self) -> list[str]:
        return [name for name, verdict in self.verdicts.items() if verdict and verdict.noticeable]

    def level(self, context: str) -> Visibility:
        return visibility_of(
            self.verdicts[context], self.step.direction, self.step.slip_per_step_mm
        )


@dataclass(frozen=True)
class Report:
    steps: list[JudgedStep]
    on_the_spot: bool
    contexts: dict[str, ViewingContext]  # by key, the published ones first
    measured: Measured  # the footprints are on its ground

    @property
    def ground_speed(self) -> float | None:
        """The metres a second against which a cycle on the spot is measured."""
        return self.measured.ground_speed

    @property
    def remarks(self) -> list[str]:
        return [ROOTLESS] if self.on_the_spot and self.ground_speed is None else []

    def spread(self, name: str) -> dict[str, float]:
        steps = [judged.step for judged in self.steps]
        if name == "slip_per_step_mm":
            steps = whole_if_any(steps)
        values = [getattr(step, name) for step in steps] or [0.0]
        return {"mean": round(float(np.mean(values)), 2), "max": round(float(max(values)), 2)}

    def noticeable(self, context: str) -> int:
        return sum(context in judged.noticeable_on for judged in self.steps)

    def summary(self) -> str:
        if not self.steps:
            return "No steps found"
        slip, per_step = self.spread("slip_mm"), self.spread("slip_per_step_mm")
        figures = (
            f"{counted(len(self.steps), 'step')}, slip {slip['mean']:.1f} mm "
            f"(worst {slip['max']:.1f} mm), {per_step['mean']:.1f} mm per step"
        )
        if (speed := self.ground_speed) is None:
            return figures
        return f"{figures}, against a ground speed of {speed:.3g} m/s"

    def as_json(self, first_frame: int) -> dict[str, Any]:
        return {
            "steps": [_step_json(judged, first_frame) for judged in self.steps],
            "slip_mm": self.spread("slip_mm"),
            "slip_per_step_mm": self.spread("slip_per_step_mm"),
            "noticeable_steps": {key: self.noticeable(key) for key in self.contexts},
            "on_the_spot": self.on_the_spot,
            "ground_speed": self.ground_speed and round(self.ground_speed, 4),
        }


def analyze(gait: Gait, measured: Iterable[ViewingContext] = ()) -> Report:
    contexts = PUBLISHED | {context.key: context for context in measured}
    found, judged = measure(gait), []
    for step in reportable(found.steps, gait.clip.fps):
        stance = step.stance
        slip = step.direction, step.slip_per_step_mm, 1e3 * stance.step_length
        verdicts = {key: context.judge(*slip) for key, context in contexts.items()}
        judged.append(JudgedStep(step, gait.legs[stance.foot].name, verdicts))
    return Report(judged, gait.on_the_spot, contexts, found)


def _step_json(judged: JudgedStep, first_frame: int) -> dict[str, Any]:
    step = judged.step
    measures = ("slip_mm", "slip_per_step_mm", "front_mm", "side_mm", "turn_deg")
    return {
        "foot": judged.foot,
        "start": first_frame + step.stance.start,
        "end": first_frame + step.stance.off - 1,
        **{name: round(float(getattr(step, name)), 2) + 0.0 for name in measures},
        "direction": step.direction,
        "whole": step.stance.whole,
        "step_time": round(step.stance.step_time, 4),
        "visibility": {
            context: {
                "threshold_mm": round(float(verdict.threshold_mm), 1),
                "noticeable": bool(verdict.noticeable),
                "probability": verdict.probability and round(float(verdict.probability), 3),
            }
            for context, verdict in judged.verdicts.items()
            if verdict
        },
    }
