"""What each plant stands on: the clip's floor, a level of its own, or a surface that is given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.rotations import Array
from ..contacts.floor import (
    MOSTLY,
    NEAR_FLOOR,
    find_floor,
    find_plants,
    ground_under_feet,
    stance_heights,
)
from ..contacts.foot import BALL, HEEL
from ..contacts.gait import Gait
from ..contacts.ground import SOLE, Ground, find_ground
from ..contacts.soles import DANGLING
from .grounding import is_off_the_ground, sinks
from .uneven.footholds import resting
from .uneven.swings import sole_depth
from .uneven.tracks import Track, find_tracks

HAIR = 0.001  # leg lengths
LEEWAY = 0.015  # leg lengths; a plant nearer the floor than this is moved only part of the way
# Leg lengths by which each may miss a surface that it stands on: a sole, a guessed one, and a ball.
ON_SURFACE, GUESSED_SOLE, NEAR_SURFACE = 0.008, 0.03, 0.2
TIPTOE = 0.35  # the sine of a foot's pitch


@dataclass(frozen=True, eq=False)
class Surface:
    # From (points, 3), the heights of the ground at them. NaN where there is none.
    heights: Callable[[Array], Array]
    sole: float | None = None  # a standing ball's height over the ground, where the rig shows it


@dataclass(frozen=True, eq=False)
class Terrain:
    gait: Gait  # with the contacts that it has on this ground
    ground: Ground
    surface: Surface | None
    # (stances,): for those on the floor, their point's usual height over it, and else NaN.
    floors: Array | None = None
    # (frames, feet): the ground that each skin's own sole is set on. None without soles.
    grounds: Array | None = None
    tracks: tuple[Track, ...] = ()  # one for each foot, if the surface is not level

    @property
    def followed(self) -> bool:
        """Whether swinging feet and hips rise and fall with the plants."""
        return self.surface is not None

    def rises(self, chosen: Array, points: Array, down: Array) -> Array:
        """How far each of the `chosen` stances must go up, given the rows of their spans."""
        spans = self.gait.stance_spans[chosen]
        point, spots = resting(spans, points, down)
        if self.surface and len(spots):
            heights = self.surface.heights(spots) + self.standing[spans.columns, point]
            return np.nan_to_num(heights - spots[:, 2])
        if self.floors is None:
            return np.zeros(len(spans))
        off = _over(self.ground, spots) - self.floors[chosen]
        off *= 1 - signals.ease_out(np.abs(off) / (LEEWAY * self.gait.leg_length))
        room = spans.min(np.where(down, points[..., 2], np.inf)) - self._lowest
        return np.nan_to_num(-np.minimum(off, room[np.arange(len(spans)), point].clip(0)))

    def under(self, foot: int, before: Array, points: Array, down: Array) -> Array:
        """(frames, heel and ball): the least heights for a foot whose plants have been placed."""
        if self.surface:
            heights = self.surface.heights(points.reshape(-1, 3)).reshape(-1, 2)
            return np.nan_to_num(heights + self.standing[foot], nan=-np.inf)
        # Each point stays above its last and next plant, or above its own path where that is lower.
        least = before[..., 2].copy("F")
        for point in (HEEL, BALL):
            if down[:, point].any():
                plants = signals.bridge(points[:, point, 2], down[:, point])
                least[:, point] = np.minimum(least[:, point], plants)
        return least

    @cached_property
    def _lowest(self) -> Array:
        return self.gait.points[..., 2].min(axis=(0, 1))

    @cached_property
    def standing(self) -> Array:
        """(feet, heel and ball): their heights over the ground when the foot lies flat."""
        standing = self.ground.standing
        if soled := [(f.leg.sole, f) for f in self.gait.feet if f.leg.sole]:
            return np.array([[0.0, sole.height_of(foot.ball)] for sole, foot in soled])
        if not self.surface or self.surface.sole is None:
            return standing
        return standing - standing[:, [BALL]] + self.surface.sole


def find_terrain(
    gait: Gait,
    kind: str,
    surface: Surface | None = None,
    floor: float = 0,
    all_on_floor: bool = False,
) -> Terrain:
    """`kind` is `CleanSettings.ground`, and the rest are as in `CleanInputs`."""
    ground = find_ground(gait)
    if surface and gait.stances and not is_level(gait, surface):
        return _uneven(Terrain(gait, ground, surface), surface)
    if gait.sole_heights is not None and not surface and kind != "flat":
        return Terrain(gait, ground, None, None, sole_grounds(gait, kind, floor, all_on_floor))
    if kind == "flat" and not surface:
        surface = Surface(lambda points: np.full(len(points), ground.origin[2]))
    if not surface and ground.normal[2] < 1 and find_plants(gait).levels.any():
        kind = "uneven"  # the tilt is that of a plane through two levels, as at a kerb
    spans, size = gait.stance_spans, gait.leg_length
    points = spans.of(gait.points)
    point, spots = resting(spans, points, spans.of(gait.contacts.down))
    heel, ball = points[spans.argmin(points[:, HEEL, 2])].swapaxes(0, 1)
    # A foot on its toes is no guide to how high a ball should be.
    counted = heel[:, 2] - ball[:, 2] <= TIPTOE * rot.norm(heel - ball)
    heights, floors = _over(ground, spots), np.full(len(spans), np.nan)
    near = counted & (np.abs(heights - ground.standing[spans.columns, point]) < NEAR_FLOOR * size)
    if kind != "uneven" and near.sum() >= MOSTLY * counted.sum():
        kinds = 2 * spans.columns + point
        for alike in (near & (kinds == each) for each in set(kinds[near].tolist())):
            floors[alike] = signals.median(heights[alike])
    grounds = None
    soled = len(spots) and gait.sole_heights is not None
    if surface and soled and np.isfinite(tops := surface.heights(spots)).all():
        grounds = ground_under_feet(gait, tops, tops.min())
    return Terrain(gait, ground, surface, floors, grounds)


def is_level(gait: Gait, surface: Surface) -> bool:
    heights = surface.heights(gait.points.reshape(-1, 3))
    return bool(np.ptp(heights) < HAIR * gait.leg_length)


def stands_on(gait: Gait, surface: Surface) -> bool:
    """Whether the clip climbs it already: every plant is on it, and no foot goes through it."""
    if not gait.stances or is_level(gait, surface):
        return False
    size, deepest = gait.leg_length, ON_SURFACE if gait.legs[0].sole else GUESSED_SOLE
    middles = np.array([gait.points[(s.start + s.stop) // 2, s.foot, BALL] for s in gait.stances])
    if not (np.abs(middles[:, 2] - surface.heights(middles)) < NEAR_SURFACE * size).all():
        return False
    tracks = find_terrain(gait, "auto", surface).tracks
    depths = [sole_depth(x, gait.pose, leg) for x, leg in zip(tracks, gait.legs, strict=True)]
    hovering = max(-depths[s.foot][s.start : s.stop].max() for s in gait.stances)
    return bool(hovering < ON_SURFACE * size and np.max(depths) < deepest * size)


def _uneven(terrain: Terrain, surface: Surface) -> Terrain:
    guessed = surface.sole is None
    gait, tracks = find_tracks(terrain.gait, surface.heights, terrain.standing, guessed)
    grounds = np.column_stack([track.ground for track in tracks])
    return replace(
        terrain, gait=gait, grounds=grounds if gait.legs[0].sole else None, tracks=tracks
    )


def sole_grounds(
    gait: Gait, kind: str, zero: float, all_on_floor: bool = False, deepest: float = DANGLING
) -> Array:
    """(frames, feet), for a gait with soles. A floor that hovers or sinks far is left there.

    A tipped foot that is still, more than `deepest` leg lengths through the floor, only hangs.
    """
    if all_on_floor:
        return np.full(gait.contacts.toes.shape, zero)
    floor = find_floor(gait, zero)
    level = floor.height + floor.offset * (abs(floor.offset) > SOLE * gait.leg_length)
    snaps = kind == "auto" and floor.tilt is None
    heights = stance_heights(gait, level if snaps else None, deepest * gait.leg_length)
    return ground_under_feet(gait, heights, level)


def soles_need_mending(gait: Gait, kind: str, floor: float) -> bool:
    return gait.sole_heights is not None and is_off_the_ground(
        gait, sole_grounds(gait, kind, floor)
    )


def is_grounded(gait: Gait, kind: str, floor: float) -> bool:
    """Whether no planted foot sinks, hovers or bobs by more than a hair."""
    if gait.sole_heights is not None:
        grounds = sole_grounds(gait, kind, floor)
        return not is_off_the_ground(gait, grounds) and not sinks(gait, grounds).any()
    spans, hair = gait.stance_spans, HAIR * gait.leg_length
    points, down = spans.of(gait.points), spans.of(gait.contacts.down)
    if (np.abs(find_terrain(gait, kind).rises(np.arange(len(spans)), points, down)) > hair).any():
        return False
    for heights, own in zip(*map(spans.split, (points[:, BALL, 2], down[:, BALL])), strict=True):
        if own.any() and np.ptp(np.quantile(heights[own], [0.25, 0.75])) > hair:
            return False
    return True


def _over(ground: Ground, spots: Array) -> Array:
    return (spots - ground.origin) @ ground.normal
