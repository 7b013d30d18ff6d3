"""Checked bakes of a model's garment: one fabric, or a sweep of them."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import bpy
import numpy as np

from ...errors import FootslipError
from ...jobs.bake_cache import BakeCache, digest
from ...motion import signals
from ...motion.rotations import Array
from ...stimuli.cloth.drape import Drape, distance, is_stiffer
from ...stimuli.cloth.fabric import ClothSettings, Fabric, SweepSettings, fabric_at
from ...stimuli.cloth.respacing import respace, unevenness
from ..character.vertex_animation import AnimatedMesh, SampledCharacter
from .checks import BakeChecker
from .inside_test import InsideTest
from .solver import GAP, SolverInput, simulate, solver_input

FINENESS = (1, 2, 4)  # times the solver's steps, at each attempt
EVEN = 0.3  # of the mean step


@dataclass(frozen=True, eq=False)
class Bake:
    name: str
    fabric: Fabric
    fault: str  # empty if it may be shown
    profile: Array
    fineness: int
    most_sunk: float  # the share of the vertices deep in the body, on the worst frame


@dataclass(frozen=True, eq=False)
class Sweep:
    levels: list[Bake]
    respaced: bool
    notes: list[str]

    @property
    def distances(self) -> Array:
        """Of each level from the one before, in millimetres. The first is 0."""
        profiles = np.array([self.levels[0].profile, *(level.profile for level in self.levels)])
        return distance(profiles[:-1], profiles[1:])

    def summary(self) -> str:
        ends = dict.fromkeys(f"{step:.0f}" for step in np.sort(self.distances[1:])[[0, -1]])
        return (
            f"{len(self.levels)} levels, {' to '.join(ends)} mm apart. "
            "That is a geometric measure, for a sorting study to confirm."
        )


class ClothBaker:
    def __init__(self, model: SampledCharacter, detail: str, bakes: BakeCache) -> None:
        self._model, self._detail, self._bakes = model, detail, bakes
        self._garment = model.garments[detail]

    @cached_property
    def _course(self) -> SolverInput:
        return solver_input(self._model, self._garment)

    @cached_property
    def _drape(self) -> Drape:
        piece = self._garment.piece
        return Drape(piece.rest, piece.points, self._garment.pins, self._model.fps)

    def bake(self, fabrics: list[Fabric], phase: str = "Baking cloth") -> list[Bake]:
        version = bpy.app.version
        names = [f"cloth-{digest(self._model.key, self._detail, str(f), version)}" for f in fabrics]
        makers = {name: partial(self._make, f) for name, f in zip(names, fabrics, strict=True)}
        self._bakes.ensure(makers, phase, len(self._course.goals))
        return [
            Bake(name, fabric, *self._bakes.read(name, "fault", "profile", "fineness", "most_sunk"))
            for name, fabric in zip(names, fabrics, strict=True)
        ]

    def piece(self, bake: Bake) -> AnimatedMesh:
        _insist_on(bake)
        return replace(self._garment.piece, points=self._bakes.read(bake.name, "points")[0])

    def sweep(self, settings: SweepSettings) -> Sweep:
        def fabrics(stiffnesses: list[float]) -> list[Fabric]:
            return [replace(fabric_at(each), **settings.held()) for each in stiffnesses]

        failed: list[Bake] = []

        def probe(stiffnesses: list[float], number: int) -> list[Array | None]:
            bakes = self.bake(fabrics(stiffnesses), f"Baking cloth, round {number}")
            failed.extend(bake for bake in bakes if bake.fault)
            return [None if bake.fault else bake.profile for bake in bakes]

        if given := settings.fabrics():
            return Sweep([_insist_on(bake) for bake in self.bake(given)], False, [])
        try:
            chosen = respace(settings.levels, probe)
        except FootslipError as error:
            if error.file or not failed:
                raise
            raise FootslipError(f"{error.cause}: {_complaint(failed[0])}") from error
        sweep = Sweep(self.bake(fabrics(chosen)), True, [])
        for bake in (bake for bake in failed if bake.fabric in fabrics([0, 1])):
            sweep.notes.append(f"The sweep stops short of one end, where {_complaint(bake)}.")
        profiles = np.array([level.profile for level in sweep.levels])
        if (miss := unevenness(sweep.distances[1:])) > EVEN:
            sweep.notes.append(f"One step is {miss:.0%} off the mean; try fewer levels.")
        if not is_stiffer(profiles[1:], profiles[:-1]).all():
            cause = "too many levels, or too coarse a mesh"
            sweep.notes.append(f"A level hangs no more stiffly than the one before: {cause}.")
        return sweep

    def _make(self, fabric: Fabric, step: Callable[[], None]) -> dict[str, Any]:
        course = self._course
        for fineness in FINENESS:
            inspector, frames, fault = BakeChecker(course), list[Array](), None
            with closing(simulate(course, fabric, fineness)) as simulation:
                for frame, points in enumerate(simulation):
                    step()
                    frames.append(_joined(points, frames, course) if self._model.cycle else points)
                    if fault := inspector.fault(frame, frames[-1]):
                        break
            facts = {"fineness": fineness, "most_sunk": inspector.most_sunk}
            if not fault:
                shown = (frames - course.travel[:, None].astype(np.float32))[course.lead :]
                return facts | {"fault": "", "points": shown, "profile": self._drape.profile(shown)}
        when = (frame - course.lead) / course.fps
        moment = f"after {when:.2f} s" if when > 0 else "as it was put on"
        return facts | {"fault": f"{fault} {moment}", "profile": np.zeros(0)}


def _joined(points: Array, before: list[Array], course: SolverInput) -> Array:
    """The second half of a loop's lap fades into the lap before, which led up to its start."""
    frame, lap = len(before), len(course.goals) - course.lead
    share = signals.ease_out(np.array((len(course.goals) - frame) / (lap / 2)))
    if not share:
        return points
    earlier = before[frame - lap] + course.travel[frame] - course.travel[frame - lap]
    between = (points + share * (earlier - points)).astype(np.float32)
    # Between two places on a knee lies the knee.
    body = InsideTest(course.body[frame], course.triangles.tolist())
    return np.where(course.pins[:, None] < 1, body.cleared(between, 2 * GAP, 8 * GAP), between)


def _complaint(bake: Bake) -> str:
    return f"the cloth with {bake.fabric} {bake.fault}, even with steps {bake.fineness} times finer"


def _insist_on(bake: Bake) -> Bake:
    if bake.fault:
        raise FootslipError(_complaint(bake))
    return bake


def fabric_for(
    settings: ClothSettings, model: Callable[[], SampledCharacter], bakes: BakeCache
) -> tuple[Fabric, list[str]]:
    """A level between the ends is that of a sweep on this model at high detail, with its notes."""
    if not settings.needs_scale():
        return settings.fabric([]), []
    sweep = ClothBaker(model(), "high", bakes).sweep(SweepSettings(levels=settings.levels))
    return settings.fabric([level.fabric for level in sweep.levels]), sweep.notes


def baked_garment(
    model: SampledCharacter, detail: str, fabric: Fabric, bakes: BakeCache
) -> tuple[AnimatedMesh, str]:
    """The baked garment, and the bake's name."""
    tailor = ClothBaker(model, detail, bakes)
    bake = tailor.bake([fabric], f"Baking cloth at {detail} detail")[0]
    return tailor.piece(bake), bake.name
