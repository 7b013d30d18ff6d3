"""Whether the steps that a clip shows slip as far as its level says, and in that direction."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import FootslipError
from ...files import Json
from ...motion import rotations as rot
from ...motion.rotations import Array
from ...slip.contacts.gait import Gait, Stance
from ...slip.contacts.legs import moving_root
from ...slip.inject import InjectSettings, walking_steps
from ...slip.measure.steps import LEAST_SLIP, steps_within, whole_if_any
from ..spec.settings import GENERATED, GENERATORS
from ..spec.shots import CharacterSpec
from .motions import MotionCache

# A level is missed by more than both this share of it, and these amounts for each step.
SHARE, MILLIMETRES, DEGREES = 0.15, 1.5, 0.5

_FRONT, _SIDE, _TURN = range(3)
_HIDE_LEVELS = {"inject.clean_first", "inject.speed", "inject.turn", "clean.method"}
_ADVICE = "Show other steps with motion.start, or use another motion"


class LevelCheck:
    """Measures one motion's steps on the contacts from before the injection, which are surest."""

    def __init__(self, spec: CharacterSpec, seconds: float, motions: MotionCache) -> None:
        self._spec, self._seconds, self._motions = spec, seconds, motions
        plain = InjectSettings(clean_first=spec.inject.clean_first)
        excerpt, injected = motions.inject(replace(spec, inject=plain), seconds)
        self._gait = gait = injected.gait
        steps = walking_steps(motions.steps_of(gait), gait.clip.fps)
        shown = steps_within([s for s in steps if s.stance.step_length], excerpt.shown)
        self._stances = [step.stance for step in whole_if_any(shown)]
        self._own = self._measure(gait)
        # What measures as slip in a slow generated walk is only its gentle landings.
        self._has_none = spec.motion.file in GENERATORS and not (spec.edits or spec.character.file)
        self._name = Path(spec.motion.file).name

    def own_slip(self) -> str:
        """A clause on the slip that is there before any is added, if there is enough to matter."""
        slips = np.abs(self._own[:, :_TURN])
        if self._has_none or not self._stances or slips.mean(axis=0).max() <= MILLIMETRES:
            return ""
        when = "even after the cleanup" if self._spec.inject.clean_first else "by itself"
        return f"{self._name} slips by {rot.norm(slips).mean():.1f} mm per step {when}"

    def miss(self, adds_to_own: bool) -> str:
        """Why the clip misses its level, or "". It `adds_to_own` slip if that is meant to stay."""
        try:
            miss = next(self._misses(adds_to_own), "")
        except FootslipError:
            return ""  # the slip cannot be injected at all, which planning reports by itself
        if not miss:
            return ""
        if adds_to_own or not (own := self.own_slip()):
            return f"{self._name} misses its level: {miss}. {_ADVICE}"
        if self._spec.inject.clean_first:
            return f"{own}, so it misses its level. {_ADVICE}"
        return (
            f"{own}, so it misses its level. Write version = 2, which removes that slip first. "
            "To add to it on purpose, write inject.clean_first = false"
        )

    def _misses(self, adds_to_own: bool) -> Iterator[str]:
        asked = self._spec.inject
        if asked.pop:
            amounts = self._motions.inject(self._spec, self._seconds)[1].amounts
            pop = next(amount.measured for amount in amounts if amount.name == "pop")
            yield from _missed("the pop", np.array([pop]), asked.pop, "degrees", DEGREES)
        if not self._stances:
            if asked.speed != 1 or asked.front or asked.side or asked.turn:
                yield "the part shown has no walking steps"
            return
        if asked.turn:  # a foot's own swivel is a pivot, which no cleanup removes
            turns = (self._injected(replace(asked, pop=0.0)) - self._own)[:, _TURN]
            yield from _missed("the turn", turns, asked.turn, "degrees per step", DEGREES)
        # A turn carries each foot round the body, as it is meant to.
        found = self._injected(replace(asked, pop=0.0, turn=0.0))
        found -= self._own if adds_to_own or self._has_none else 0
        by_speed = (asked.speed - 1) * np.array([_travel(self._gait, s) for s in self._stances])
        largest = max(np.abs(by_speed).mean() + abs(asked.front), abs(asked.side))
        allowed = max(MILLIMETRES, SHARE * largest)
        front = by_speed + asked.front
        yield from _missed("the front slip", found[:, _FRONT], front, "mm per step", allowed)
        yield from _missed("the side slip", found[:, _SIDE], asked.side, "mm per step", allowed)

    def _injected(self, settings: InjectSettings) -> Array:
        spec = replace(self._spec, inject=settings)
        return self._measure(self._motions.inject(spec, self._seconds)[1].gait)

    def _measure(self, gait: Gait) -> Array:
        """(steps, 3): the front and side slip in millimetres, and the turn in degrees."""
        steps = [step for step in self._motions.steps_of(gait) if step.stance in self._stances]
        return np.reshape([(s.front_mm, s.side_mm, s.turn_deg) for s in steps], (-1, 3))


def notes_on_rendered(clips: list[Json]) -> list[str]:
    """A note if a manifest's clips, made from uncleaned motion, measure far from their levels."""
    misses = []
    for clip in clips:
        asked = clip["settings"]
        if asked.get("motion.file", GENERATED) in GENERATORS or asked.keys() & _HIDE_LEVELS:
            continue
        levels = {name: asked.get(f"inject.{name}", 0.0) for name in ("front", "side")}
        largest = max(map(abs, levels.values()))
        misses += [
            (abs(found - level), f"{name} slip of {level:g} mm per step measures {found:.1f}")
            for name, level in levels.items()
            if level and (found := clip.get(f"{name}_mm")) is not None
            if abs(found - level) > max(MILLIMETRES, SHARE * largest)
        ]
    if not misses:
        return []
    return [
        "The motion's own slip adds to the levels, so thresholds count only what was injected: "
        f"a {max(misses)[1]}. See inject.clean_first."
    ]


def _travel(gait: Gait, stance: Stance) -> float:
    """The millimetres that the root goes ahead in one step, at its pace during this stance."""
    rows = slice(stance.start, stance.stop + 1)
    path = gait.pose.position(moving_root(gait.clip, gait.legs))[rows]
    pace = rot.dot(np.diff(path, axis=0), gait.heading[rows][:-1]).sum() / max(len(path) - 1, 1)
    return float(1e3 * pace * gait.clip.fps * stance.step_time)


def _missed(
    name: str, found: Array, asked: Array | float, unit: str, allowed: float
) -> Iterator[str]:
    """Errors are taken step by step, so that those of the two feet cannot cancel."""
    level = float(np.mean(asked))
    too_far = np.abs(found - asked).mean() > max(allowed, SHARE * abs(level))
    # Beside a much larger slip along the other axis, a small one has no direction to see.
    has_direction = abs(level) >= LEAST_SLIP and allowed <= MILLIMETRES
    if too_far or (has_direction and found.mean() * level <= 0):
        span = " to ".join(dict.fromkeys(f"{each:.1f}" for each in (found.min(), found.max())))
        yield f"{name} measures {span} {unit}, and should be {level:.4g}"
