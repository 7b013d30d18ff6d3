"""One clip's published measures, and variants of four that do not depend on the rig or floor."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...motion import rotations as rot
from ...motion.clip import Pose, Skeleton
from ...motion.rotations import Array
from ..contacts.floor import find_floor
from ..contacts.foot import BALL
from ..contacts.gait import Gait
from ..contacts.ground import find_ground
from ..contacts.legs import pelvis
from . import published
from .published import FLOAT, MEASURES, PENETRATION, RATIO, WEIGHTED, Bodies, Measure

HIGHEST_BALL = 0.035  # metres; one planted higher would seldom be in contact, so it is lowered
BATCH = 4096  # frames of the whole skeleton that are posed at once
# The first release gave these two shorter keys, and 0 for a clip that is too short.
RELEASED_KEYS = {RATIO: "ratio", WEIGHTED: "weighted_cm"}

Figures = dict[Measure, float]


@dataclass(frozen=True, eq=False)
class Skating:
    published: Figures  # with the joints' own heights, over the file's zero or a given floor
    floor: float  # the height of the floor that was found, in metres over that
    _gait: Gait
    _others: Array  # (frames, joints, 3), of the body outside its feet

    @cached_property
    def on_soles(self) -> Figures:
        """With each sole's height over the floor that was found."""
        return _on_soles(self._gait, self._others)

    def lines(self) -> list[str]:
        def listed(figures: Figures) -> str:
            return ", ".join(f"{m.name} {m.text(x)} {m.unit}".strip() for m, x in figures.items())

        lines = [f"as published: {listed(self.published)}"]
        if self.floor:
            lines.append(
                f"Those take the floor to be at zero, and it is at {self.floor:.3g} m; see --floor."
            )
        return [*lines, f"on the soles: {listed(self.on_soles)}"]

    def as_json(self) -> dict[str, Any]:
        return {
            "skating": _as_json(self.published) | {"heights": "joints"},
            "sole_skating": _as_json(self.on_soles) | {"heights": "soles"},
        }


def _as_json(figures: Figures) -> dict[str, Any]:
    entries: dict[str, float | None] = {}
    for measure, value in figures.items():
        if measure in RELEASED_KEYS:
            entries[RELEASED_KEYS[measure]] = measure.as_json(value) or 0.0
        else:
            entries[measure.key] = measure.as_json(value)
    return entries


def measure_skating(gait: Gait, floor: float = 0.0) -> Skating:
    """`floor` is the metres by which the clip was lowered, to put the floor found at zero."""
    skeleton, root = gait.clip.skeleton, pelvis(gait.clip.skeleton, gait.legs)
    ankles = [leg.ankle for leg in gait.legs]
    others, feet = body_joints(skeleton, root, ankles)
    batches = (gait.clip[start : start + BATCH] for start in range(0, len(gait.clip), BATCH))
    joints = np.concatenate([Pose(batch).positions([*others, *feet]) for batch in batches])
    parts = joints, gait.pose.position(root), gait.pose.positions(ankles), gait.points[:, :, BALL]
    body, hips, at_ankles, toes = (_one_clip(points + floor * rot.UP) for points in parts)
    bodies = Bodies(body, hips, at_ankles, toes, gait.clip.fps)
    figures = {measure: compute(bodies).item() for measure, compute in MEASURES.items()}
    return Skating(figures, floor, gait, joints[:, : len(others)])


def body_joints(skeleton: Skeleton, root: int, ankles: list[int]) -> tuple[list[int], list[int]]:
    """The pelvis and what descends from it outside the feet, and then the feet."""
    feet = {joint for ankle in ankles for joint in (ankle, *skeleton.descendants(ankle))}
    return sorted({root, *skeleton.descendants(root)} - feet), sorted(feet)


def _on_soles(gait: Gait, others: Array) -> Figures:
    """Each heel and ball is measured from its planted height.

    That is anywhere up to 7 cm, depending on the rig. The ratio is the exception: its limit allows
    for the joint's height, and would take in the whole of a swing without it.
    """
    ground, balls, fps = find_ground(gait), gait.points[:, :, BALL], gait.clip.fps
    heights = (gait.points - ground.origin) @ ground.normal - ground.standing
    origin, normal = ground.origin, ground.normal
    if (floor := find_floor(gait)).offset or floor.tilt is not None:
        origin, normal = floor.height * rot.UP, rot.UP  # the one onto which a cleanup moves them
    over = (gait.points - origin) @ normal - ground.standing
    lowest = np.minimum(over.min(axis=(1, 2)), ((others - origin) @ normal).min(axis=1))[:, None]
    soles = np.dstack([balls[..., :2], heights[:, :, BALL]])
    excess = np.maximum(ground.standing[:, BALL] - HIGHEST_BALL, 0)
    lowered = balls - (ground.origin[2] + excess)[:, None] * rot.UP
    return {
        RATIO: published.skating_ratio(_one_clip(lowered), fps).item(),
        WEIGHTED: published.weighted_skate_cm(_one_clip(soles), fps).item(),
        PENETRATION: published.past_tolerance_mm(-lowest).item(),
        FLOAT: published.past_tolerance_mm(lowest).item(),
    }


def _one_clip(points: Array) -> Array:
    """(frames, ..., 3) as (frames, 3, ..., 1), which is how `Bodies` holds them."""
    return np.moveaxis(points, -1, 1)[..., None]
