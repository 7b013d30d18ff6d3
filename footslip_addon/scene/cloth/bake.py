"""Bake a character's garment, in one fabric or a sweep of them. Bakes are checked and cached."""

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
from ...stimuli.cloth.fabric import ClothSettings, Fabric, SweepSettings, fabric_at
from ...stimuli.cloth.spacing import DrapeMeter, drape_distance, is_stiffer, respace, unevenness
from ..character.vertex_animation import AnimatedMesh, SampledCharacter
from .solver import GAP, BakeChecker, InsideTest, SolverInput, simulate, solver_input

FINENESS = (1, 2, 4)  # times the solver's steps, at each attempt
MAX_UNEVENNESS = 0.3  # a step that is off the mean by a greater share of it gets a note


@dataclass(frozen=True, eq=False)
class Bake:
    name: str
    fabric: Fabric
    fault: str  # what went wrong; empty if it may be shown
    profile: Array  # (bands, 3), from `DrapeMeter.profile`
    fineness: int  # which of `FINENESS` was needed
    most_sunk: float  # the share of the vertices deep in the body, on the worst frame


@dataclass(frozen=True, eq=False)
class Sweep:
    levels: list[Bake]
    respaced: bool
    notes: list[str]

    @property
    def distances(self) -> Array:
        """(levels,): each level's distance from the one before, in mm. The first is 0."""
        profiles = np.array([self.levels[0].profile, *(level.profile for level in self.levels)])
        return drape_distance(profiles[:-1], profiles[1:])

    def summary(self) -> str:
        ends = dict.fromkeys(f"{step:.0f}" for step in np.sort(self.distances[1:])[[0, -1]])
        return (
            f"{len(self.levels)} levels, {' to '.join(ends)} mm apart. "
            "That is a geometric measure, for a sorting study to confirm."
        )


class ClothBaker:
    def __init__(self, character: SampledCharacter, detail: str, bakes: BakeCache) -> None:
        self._character, self._detail, self._bakes = character, detail, bakes
        self._garment = character.garments[detail]

    @cached_property
    def _inputs(self) -> SolverInput:
        return solver_input(self._character, self._garment)

    @cached_property
    def _drape(self) -> DrapeMeter:
        pinned = self._garment.pinned
        return DrapeMeter(pinned.rest, pinned.points, self._garment.pins, self._character.fps)

    def bake(self, fabrics: list[Fabric], phase: str = "Baking cloth") -> list[Bake]:
        key, version = self._character.key, bpy.app.version
        names = [f"cloth-{digest(key, self._detail, str(f), version)}" for f in fabrics]
        makers = {name: partial(self._simulate, f) for name, f in zip(names, fabrics, strict=True)}
        self._bakes.ensure(makers, phase, len(self._inputs.goals))
        return [
            Bake(name, fabric, *self._bakes.read(name, "fault", "profile", "fineness", "most_sunk"))
            for name, fabric in zip(names, fabrics, strict=True)
        ]

    def load_garment(self, bake: Bake) -> AnimatedMesh:
        _raise_on_fault(bake)
        return replace(self._garment.pinned, points=self._bakes.read(bake.name, "points")[0])

    def sweep(self, settings: SweepSettings) -> Sweep:
        def fabrics(stiffnesses: list[float]) -> list[Fabric]:
            return [replace(fabric_at(each), **settings.fixed_values()) for each in stiffnesses]

        failed: list[Bake] = []

        def probe(stiffnesses: list[float], number: int) -> list[Array | None]:
            bakes = self.bake(fabrics(stiffnesses), f"Baking cloth, round {number}")
            failed.extend(bake for bake in bakes if bake.fault)
            return [None if bake.fault else bake.profile for bake in bakes]

        if given := settings.fabrics():
            return Sweep([_raise_on_fault(bake) for bake in self.bake(given)], False, [])
        try:
            chosen = respace(settings.levels, probe)
        except FootslipError as error:
            if error.file or not failed:
                raise
            raise FootslipError(f"{error.cause}: {_describe_fault(failed[0])}") from error
        sweep = Sweep(self.bake(fabrics(chosen)), True, [])
        for bake in (bake for bake in failed if bake.fabric in fabrics([0, 1])):
            sweep.notes.append(f"The sweep stops short of one end, where {_describe_fault(bake)}.")
        profiles = np.array([level.profile for level in sweep.levels])
        if (miss := unevenness(sweep.distances[1:])) > MAX_UNEVENNESS:
            sweep.notes.append(f"One step is {miss:.0%} off the mean; try fewer levels.")
        if not is_stiffer(profiles[1:], profiles[:-1]).all():
            cause = "too many levels, or too coarse a mesh"
            sweep.notes.append(f"A level hangs no more stiffly than the one before: {cause}.")
        return sweep

    def _simulate(self, fabric: Fabric, step: Callable[[], None]) -> dict[str, Any]:
        inputs, is_loop = self._inputs, bool(self._character.cycle)
        for fineness in FINENESS:
            checker, frames, fault = BakeChecker(inputs), list[Array](), None
            with closing(simulate(inputs, fabric, fineness)) as simulation:
                for frame, points in enumerate(simulation):
                    step()
                    frames.append(_blend_seam(points, frames, inputs) if is_loop else points)
                    if fault := checker.fault(frame, frames[-1]):
                        break
            facts = {"fineness": fineness, "most_sunk": checker.most_sunk}
            if not fault:
                shown = (frames - inputs.travel[:, None].astype(np.float32))[inputs.lead :]
                return facts | {"fault": "", "points": shown, "profile": self._drape.profile(shown)}
        when = (frame - inputs.lead) / inputs.fps
        moment = f"after {when:.2f} s" if when > 0 else "as it was put on"
        return facts | {"fault": f"{fault} {moment}", "profile": np.zeros(0)}


def _blend_seam(points: Array, before: list[Array], inputs: SolverInput) -> Array:
    """Fade the second half of a loop into the cycle before it, which led up to its start."""
    frame, period = len(before), len(inputs.goals) - inputs.lead
    share = signals.ease_out(np.array((len(inputs.goals) - frame) / (period / 2)))
    if not share:
        return points
    earlier = before[frame - period] + inputs.travel[frame] - inputs.travel[frame - period]
    between = (points + share * (earlier - points)).astype(np.float32)
    # The blend of two positions on the body's surface may lie inside it.
    body = InsideTest(inputs.body[frame], inputs.triangles.tolist())
    return np.where(inputs.pins[:, None] < 1, body.pushed_out(between, 2 * GAP, 8 * GAP), between)


def _describe_fault(bake: Bake) -> str:
    return f"the cloth with {bake.fabric} {bake.fault}, even with steps {bake.fineness} times finer"


def _raise_on_fault(bake: Bake) -> Bake:
    if bake.fault:
        raise FootslipError(_describe_fault(bake))
    return bake


def choose_fabric(
    settings: ClothSettings, character: Callable[[], SampledCharacter], bakes: BakeCache
) -> tuple[Fabric, list[str]]:
    """The settings' fabric, with notes. A level between the ends needs a sweep at high detail."""
    if not settings.needs_sweep():
        return settings.fabric([]), []
    sweep = ClothBaker(character(), "high", bakes).sweep(SweepSettings(levels=settings.levels))
    return settings.fabric([level.fabric for level in sweep.levels]), sweep.notes


def bake_garment(
    character: SampledCharacter, detail: str, fabric: Fabric, bakes: BakeCache
) -> tuple[AnimatedMesh, str]:
    """Bake the garment in one fabric, and return it with the bake's name."""
    baker = ClothBaker(character, detail, bakes)
    bake = baker.bake([fabric], f"Baking cloth at {detail} detail")[0]
    return baker.load_garment(bake), bake.name
