"""Rough time, disk and memory use, from a model that the clips already in a folder correct."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ...jobs.machine import cores
from ...stimuli.cloth.fabric import NO_GARMENT
from ...stimuli.framing import is_still
from ..plan.plan import ClipSpec
from ..spec.shots import CharacterShot, CrowdShot, MatchShot, VideoShot, detail_system

# Core-seconds for a frame, and more for each million samples, without a GPU. scripts/bench has
# the machine.
_COSTS = {"cycles": (0.06, 0.5), "eevee": (0.7, 1.8), "workbench": (0.06, 0.27)}
_BUILD = 0.4  # core-seconds for each character
_MATCH = 0.02  # core-seconds more for each frame of a match
_VIDEO = 0.1  # core-seconds for each million pixels of a video that exists
_STILL_SHARE = 0.3  # of its time that Cycles needs where the background stays
_QUICK_SHARE = 0.55  # and where it takes one sample
_CROWD = {"cycles": 2.0, "eevee": 1.0, "workbench": 1.0}  # times the sampling of one character
_DOUBLING = {"cycles": 5000, "eevee": 100, "workbench": 50}  # the figures that double that
_CLOTH, _SWEEP, _TEXELS = 4.0, 24, 5e-6  # core-seconds for a second; bakes; core-seconds for one
_STILL_BYTES, _MOVING_BYTES = 0.008, 0.035  # for a pixel, by what the camera does
# Megabytes. A worker's peak is about half of this, or two thirds with Eevee.
_WORKER = {"cycles": 800, "workbench": 800, "eevee": 2400}
_MEGAPIXEL, _CHARACTER, _BAKES, _CROWD_MEMBER = 300, 20, 1000, 0.02


def seconds(spec: ClipSpec) -> float:
    """The time to render a clip on all of this machine's cores, once its bakes are made."""
    render = spec.shot.render
    (width, height), (fixed, sampled) = render.pixels(), _COSTS[render.engine]
    sampling = sampled * width * height * render.sample_count() / 1e6
    match shot := spec.shot:
        case CharacterShot():
            building = _BUILD * (len(shot.characters) + shot.distractors.count)
            if render.engine == "cycles" and is_still(shot.camera) and not shot.distractors.count:
                sampling *= _STILL_SHARE * len(shot.characters)
            elif render.engine == "cycles" and render.quick and not shot.distractors.count:
                sampling *= _QUICK_SHARE
        case CrowdShot():
            building = _BUILD
            sampling *= _CROWD[render.engine] * (1 + shot.crowd.count / _DOUBLING[render.engine])
        case MatchShot():
            building, fixed = 0.0, fixed + _MATCH
        case VideoShot():
            building, sampling = 0.0, _VIDEO * width * height / 1e6
    return (building + spec.frames * (fixed + sampling)) / cores()


def baking(specs: Iterable[ClipSpec]) -> float:
    """Core-seconds for the cloth and impostors that these clips share, if none is there yet."""
    costs: dict[object, float] = {}
    for spec in specs:
        for each, key, reference in spec.cloth_keys():
            if each.cloth.garment != NO_GARMENT:
                costs[key, each.cloth] = _CLOTH * (2 + key.seconds)
            if reference:
                costs[reference, each.cloth.levels] = _SWEEP * _CLOTH * (2 + reference.seconds)
            if detail_system(spec.shot, each) == "high-impostor":
                atlas = replace(each.impostor, update=0.0)
                pictures = (atlas.views or 30) * (atlas.frames or 25)
                costs[key, each.cloth, atlas] = _TEXELS * pictures * atlas.texels**2
    return sum(costs.values())


def size(spec: ClipSpec) -> float:
    """The bytes of a clip's video."""
    shot, (width, height) = spec.shot, spec.shot.render.pixels()
    still = isinstance(shot, CharacterShot | CrowdShot) and is_still(shot.camera)
    return (_STILL_BYTES if still else _MOVING_BYTES) * width * height * spec.frames


def megabytes(spec: ClipSpec) -> float:
    """The memory to ask for, for a worker that renders a clip."""
    shot, (width, height) = spec.shot, spec.shot.render.pixels()
    total = _WORKER[shot.render.engine] + _MEGAPIXEL * width * height / 1e6
    if isinstance(shot, CharacterShot):
        total += _CHARACTER * (len(shot.characters) + shot.distractors.count)
        total += _BAKES if any(each.is_baked for each in shot.characters) else 0
    elif isinstance(shot, CrowdShot):
        total += _CHARACTER + _BAKES + _CROWD_MEMBER * shot.crowd.count
    return total


class Estimates:
    def __init__(self, done: list[tuple[ClipSpec, dict[str, Any]]]) -> None:
        """From the clips that are done, with their records."""
        self.measured = bool(done)
        self._time_ratio = self._size_ratio = 1.0
        if done:
            self._time_ratio = sum(r["seconds"] for _, r in done) / sum(seconds(s) for s, _ in done)
            self._size_ratio = sum(r["bytes"] for _, r in done) / sum(size(s) for s, _ in done)

    def of(self, spec: ClipSpec) -> tuple[float, float]:
        """Seconds and bytes."""
        return self._time_ratio * seconds(spec), self._size_ratio * size(spec)


class Countdown:
    """The time left in a run. Its pace counts from the first frame, once shaders are compiled."""

    def __init__(self, specs: list[ClipSpec]) -> None:
        self._frames, self._work = sum(s.frames for s in specs), sum(map(seconds, specs))
        self._frames_done, self._work_done = 0, 0.0
        self._first: tuple[float, float] | None = None
        self._last: tuple[int, float | None] = (0, None)

    def finish(self, spec: ClipSpec) -> None:
        self._frames_done += spec.frames
        self._work_done += seconds(spec)

    def read(self, busy: list[tuple[ClipSpec, int]]) -> tuple[int, int, float | None]:
        """The frames done, their total, and the seconds left."""
        frames = self._frames_done + sum(done for _, done in busy)
        if frames != self._last[0]:
            work = self._work_done + sum(seconds(s) * done / s.frames for s, done in busy)
            now = time.monotonic()
            then, earlier = self._first = self._first or (now, work)
            known = now - then > 3 and work > earlier
            left = (self._work - work) * (now - then) / (work - earlier) if known else None
            self._last = frames, left
        return frames, self._frames, self._last[1]
