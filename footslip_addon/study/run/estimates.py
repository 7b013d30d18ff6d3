"""Rough time and disk use, from a model that the clips already in a folder correct."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ...jobs.find_blender import cores
from ...stimuli.cloth.fabric import NO_GARMENT
from ...stimuli.framing import is_still
from ..plan.cloth_keys import ClothKey
from ..plan.plan import ClipSpec

# Core-seconds for a frame, and more for each million samples, without a GPU. scripts/bench has
# the machine.
_COSTS = {"cycles": (0.06, 0.5), "eevee": (0.7, 1.8), "workbench": (0.06, 0.27)}
_BUILD = 0.4  # core-seconds for each character
_MATCH = 0.02  # core-seconds more for each frame of a match
_STILL_SHARE = 0.3  # of its time that Cycles needs where the background stays
_CROWD = {"cycles": 2.0, "eevee": 1.0, "workbench": 1.0}  # times the sampling of one character
_DOUBLING = {"cycles": 5000, "eevee": 100, "workbench": 50}  # the figures that double that
_CLOTH, _SWEEP, _TEXELS = 4.0, 24, 5e-6  # core-seconds for a second; bakes; core-seconds for one
_BYTES = {True: 0.008, False: 0.035}  # for a pixel, with a still camera and with a moving one


def seconds(order: ClipSpec) -> float:
    shot, render = order.shot, order.shot.render
    (width, height), (fixed, sampled) = render.pixels(), _COSTS[render.engine]
    sampling = sampled * width * height * render.sample_count() / 1e6
    if not shot.roles:
        return order.frames * (_MATCH + fixed + sampling) / cores()
    if shot.crowd.count:
        sampling *= _CROWD[render.engine] * (1 + shot.crowd.count / _DOUBLING[render.engine])
    elif render.engine == "cycles" and is_still(shot.camera) and not shot.distractors.count:
        sampling *= _STILL_SHARE * len(shot.roles)
    building = _BUILD * (len(shot.roles) + shot.distractors.count)
    return (building + order.frames * (fixed + sampling)) / cores()


def baking(orders: Iterable[ClipSpec]) -> float:
    """Core-seconds for the cloth and impostors that these share, if none is there yet."""
    costs: dict[object, float] = {}
    for order in orders:
        lasts = (order.frames - 1) / order.shot.render.fps
        for role, digest, yardstick in zip(
            order.shot.roles, order.digests, order.yardsticks, strict=False
        ):
            if not role.is_baked:
                continue
            own, crowd = ClothKey.of(role, lasts, digest), order.shot.crowd
            costs[own, role.cloth] = _CLOTH * (2 + own.seconds) * (role.cloth.garment != NO_GARMENT)
            if yardstick:
                costs[yardstick, role.cloth.levels] = _SWEEP * _CLOTH * (2 + yardstick.seconds)
            if role.impostor.shown or (crowd.count and crowd.system == "high-impostor"):
                atlas = replace(role.impostor, update=0.0)
                pictures = (atlas.views or 30) * (atlas.frames or 25)
                costs[own, role.cloth, atlas] = _TEXELS * pictures * atlas.texels**2
    return sum(costs.values())


def size(order: ClipSpec) -> float:
    width, height = order.shot.render.pixels()
    return _BYTES[is_still(order.shot.camera)] * width * height * order.frames


class Estimates:
    def __init__(self, done: list[tuple[ClipSpec, dict[str, Any]]]) -> None:
        """From the clips that are done, with their records."""
        self.measured = bool(done)
        self._pace = self._bulk = 1.0
        if done:
            self._pace = sum(r["seconds"] for _, r in done) / sum(seconds(o) for o, _ in done)
            self._bulk = sum(r["bytes"] for _, r in done) / sum(size(o) for o, _ in done)

    def of(self, order: ClipSpec) -> tuple[float, float]:
        """Seconds and bytes."""
        return self._pace * seconds(order), self._bulk * size(order)


class Countdown:
    """The time left in a run. Its pace counts from the first frame, once shaders are compiled."""

    def __init__(self, orders: list[ClipSpec]) -> None:
        self._frames, self._work = sum(o.frames for o in orders), sum(map(seconds, orders))
        self._frames_done, self._work_done = 0, 0.0
        self._first: tuple[float, float] | None = None
        self._last: tuple[int, float | None] = (0, None)

    def finish(self, order: ClipSpec) -> None:
        self._frames_done += order.frames
        self._work_done += seconds(order)

    def read(self, busy: list[tuple[ClipSpec, int]]) -> tuple[int, int, float | None]:
        """The frames done, their total, and the seconds left."""
        frames = self._frames_done + sum(done for _, done in busy)
        if frames != self._last[0]:
            work = self._work_done + sum(seconds(o) * done / o.frames for o, done in busy)
            now = time.monotonic()
            then, earlier = self._first = self._first or (now, work)
            known = now - then > 3 and work > earlier
            self._last = (
                frames,
                (self._work - work) * (now - then) / (work - earlier) if known else None,
            )
        return frames, self._frames, self._last[1]
