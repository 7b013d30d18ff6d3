"""What a clip's plants say of its floor: one level, a tilted world, or real terrain.

Heights are in metres in the world, and the constants are in leg lengths.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Pose
from ...motion.rotations import Array
from ...motion.spans import Spans
from .foot import BALL, HEEL
from .gait import Gait, Stance, kept_with_gait
from .ground import SOLES, STEEPEST, find_ground, sole_height
from .legs import pelvis
from .support import Posture

NEAR_ZERO = 0.25  # a level floor within this of zero is meant to be at zero
USUAL_SOLE = 0.006  # more than the joints alone suggest
STAIR = 0.065  # the least rise from one plant to the next that is a step up or down
LEAST_RISE = 0.08  # over a whole slope
LEAST_TILT = 0.012  # the plants' range of heights, in a tilted world
FASTEST_CREEP = 0.08  # a second; a walk that is carried up faster is meant to be on a ramp
MAIN_SHARE = 0.3  # of the plants, on a level that counts as the floor
EXACT = 0.004  # from the floor, within which a skin's own sole is on it
NEAR_FLOOR = 0.05  # a plant that is farther off is on something else
MOSTLY = 0.8  # of the plants lie near the floor in a clip that has one
GRAZE = 0.17  # seconds on the ground
KEYED_DEPTH = 0.1  # over or under zero, within which a keyed run was made for that floor
FLAT = np.cos(np.radians(20))  # a foot that is always more tilted does not stand on its sole
LEAST_LEAN = 0.07  # of the body, as a gradient; less is within the error of its centre of mass


@dataclass(frozen=True, eq=False)
class Plants:
    """The stances that carry the body, and where the sole is in each."""

    stances: list[Stance]
    spans: Spans  # of those
    soles: Array  # (frames, feet): the height of the ground under each foot, were it planted
    places: Array  # (stances, 3), on that ground
    levels: Array  # (stances,): the number of the level that each is on; a slope has one for each

    @cached_property
    def unevenness(self) -> Array:
        """(stances,): each plant's height over the best plane, with an offset for each foot."""
        feet = np.array([stance.foot for stance in self.stances], int)
        if len(feet) < 5:
            return np.zeros(len(feet))
        across = self.places[:, :2] - self.places[:, :2].mean(axis=0)
        terms = np.column_stack([across, feet[:, None] == np.unique(feet)])
        return self.places[:, 2] - terms @ np.linalg.lstsq(terms, self.places[:, 2], rcond=None)[0]

    @cached_property
    def level_heights(self) -> Array:
        """(levels,)"""
        order = np.argsort(self.levels, kind="stable")
        groups = np.split(self.places[order, 2], np.flatnonzero(np.diff(self.levels[order])) + 1)
        return np.array([signals.median(group) for group in groups if len(group)])


@dataclass(frozen=True, eq=False)
class Floor:
    height: float  # zero, unless the feet are too far from it to have been meant for it
    offset: float = 0.0  # by how much the feet hover over it, or if negative sink
    tilt: Array | None = None  # (4,): the rotation that levels a tilted world


@kept_with_gait
def find_plants(gait: Gait) -> Plants:
    upright = gait.contacts.postures == Posture.UPRIGHT
    if (soles := gait.sole_heights) is None:
        soles = (gait.points[..., 2] - _standing(gait)).min(axis=2)
    every = gait.stance_spans
    carries = 4 * every.sum(upright[every.frames]) > every.lengths
    if (flat := None if gait.sole_heights is None else flatness(gait)) is not None:
        # Animators often let a tipped boot through the floor, so only a flat one shows it.
        carries &= every.max(every.of(flat)) > FLAT
    stances, spans = list(compress(gait.stances, carries)), every[carries]
    places = gait.points[spans.starts + spans.lengths // 2, spans.columns, BALL]
    if flat is None:
        places[:, 2] = spans.median(spans.of(soles))
    else:
        rows = zip(spans.split(spans.of(soles)), spans.split(spans.of(flat)), strict=True)
        places[:, 2] = [signals.median(z[np.argsort(-up)[: 1 + len(z) // 4]]) for z, up in rows]
    return Plants(stances, spans, soles, places, _levels(gait, stances, soles, places))


def ankle_heights(gait: Gait) -> Array:
    """(frames, feet)"""
    return gait.pose.positions(leg.ankle for leg in gait.legs)[..., 2]


def flatness(gait: Gait) -> Array:
    """(frames, feet): the cosine of each foot's tilt."""
    ups = [rot.rotate(gait.pose.rotation(foot.leg.ankle), foot.up)[:, 2] for foot in gait.feet]
    return np.column_stack(ups)


def _standing(gait: Gait) -> Array:
    """(feet, heel and ball): each point's height over the sole when the foot lies flat."""
    standing = np.zeros((len(gait.feet), 2))
    for own, foot, points in zip(standing, gait.feet, gait.points.swapaxes(0, 1), strict=True):
        turns = gait.pose.rotation(foot.leg.ankle)[:: (stride := -(-len(points) // 200))]
        reach = rot.unrotate(turns, points[::stride, BALL] - points[::stride, HEEL])
        own[BALL] = signals.median(reach @ foot.up)
        own -= sole_height(own[None], gait.leg_length)
    return standing


def _levels(gait: Gait, stances: list[Stance], soles: Array, places: Array) -> Array:
    """A wandering root changes the plants' heights too, but not one foot's over the other's."""
    size, noise, fps = gait.leg_length, gait.contacts.noise.size, gait.clip.fps
    reach = max(round(0.1 * fps), 1)
    # A slope is climbed by steps, and not by a root that drifts up it.
    fastest = np.array([np.inf, np.inf, FASTEST_CREEP * size])
    slid = signals.integral(np.clip(gait.contacts.drift, -fastest, fastest) / fps)
    stepped = places - slid[[(stance.start + stance.stop) // 2 for stance in stances]]
    feet = np.array([stance.foot for stance in stances])
    for foot in set(feet.tolist()) if len(feet) > 3 else ():  # nor is one foot's own offset a slope
        stepped[feet == foot] -= stepped[feet == foot].mean(axis=0)
    gradient, rise = _plane(stepped / size, np.zeros(2))
    if rot.norm(gradient) > STEEPEST and rise > LEAST_RISE + 3 * noise:
        return np.arange(len(stances))
    levels, heights, least = (
        np.zeros(len(stances), int),
        [0.0],
        (STAIR + min(10 * noise, 0.025 + 2 * noise)) * size,
    )
    if not len(places) or np.ptp(places[:, 2]) < least:
        return levels
    for k, stance in enumerate(stances[1:], 1):
        last = max(range(max(k - len(gait.feet), 0), k), key=lambda each: stances[each].stop)
        levels[k], before = levels[last], stances[last]
        if abs(change := places[k, 2] - places[last, 2]) < least:
            continue
        end = min(before.stop, stance.start + 3 * reach)
        here = soles[stance.start : stance.stop, stance.foot][: 3 * reach]
        there = soles[before.start : end, before.foot][-3 * reach :]
        if (step := signals.median(here) - signals.median(there)) * np.sign(change) > least:
            heights.append(heights[levels[last]] + step)
            levels[k] = np.argmax(np.abs(np.array(heights) - heights[-1]) < least)
            del heights[max(levels.max() + 1, 1) :]
    return levels


def _plane(places: Array, prior: Array) -> tuple[Array, float]:
    """The gradient of a plane through (n, 3) places, and its whole rise if they do lie on it.

    In a direction that the feet did not explore, the gradient is the `prior`.
    """
    if len(places) < 2:
        return prior, 0.0
    across, heights = np.hsplit(places - places.mean(axis=0), [2])
    ridge = 0.01 * len(places) * np.eye(2)
    gradient = np.linalg.solve(across.T @ across + ridge, across.T @ heights[:, 0] + ridge @ prior)
    fitted = across @ gradient
    planar = np.std(heights[:, 0] - fitted) < 0.35 * np.std(heights)
    return gradient, float(np.ptp(fitted)) if planar else 0.0


@kept_with_gait
def find_floor(gait: Gait, zero: float = 0.0) -> Floor:
    """`zero` is the height at which the floor is meant to be."""
    plants, size = find_plants(gait), gait.leg_length
    if not plants.stances:  # feet that bear no weight show only that the floor is not above them
        low = float(np.quantile(plants.soles.min(axis=1), 0.05))
        over = gait.sole_heights is not None and ankle_heights(gait).min() > zero
        return Floor(zero if over or low > zero - NEAR_ZERO * size else low)
    heights, near = plants.places[:, 2] - zero, (NEAR_ZERO + SOLES[1]) * size
    if (tilt := _tilt(gait, plants)) is not None:
        crosses = heights.min() - near < 0 < heights.max() + near
        return Floor(zero if crosses else zero + float(heights[0]), tilt=tilt)
    offsets, counts = plants.level_heights - zero, np.bincount(plants.levels)
    lowest, soled = offsets.argmin(), gait.sole_heights is not None

    def own() -> Floor:
        return Floor(float(plants.level_heights[lowest] if soled else find_ground(gait).origin[2]))

    if _grazes(gait, offsets):
        return Floor(zero)
    if len(at_zero := offsets[(SOLES[0] < offsets / size) & (offsets / size < SOLES[1])]):
        if offsets.min() / size <= SOLES[0]:  # terrain that goes on down from zero
            return own()
        offset = float(at_zero[np.abs(at_zero).argmin()])
        return Floor(zero, offset if soled and abs(offset) > EXACT * size else 0.0)
    if counts[lowest] < MAIN_SHARE * len(heights) or abs(offsets[lowest]) > near:
        return own()
    return Floor(zero, float(offsets[lowest] - (0.0 if soled else USUAL_SOLE * size)))


def _grazes(gait: Gait, heights: Array) -> bool:
    """Whether it is a keyed run on the floor that its soles are these `heights` over.

    Its feet swing through an arc, so how deep they go shows no level of their own.
    """
    if not (gait.loop and gait.legs[0].sole and len(heights)):
        return False
    brief = max(s.stop - s.start for s in gait.stances) < GRAZE * gait.clip.fps
    return bool(brief and np.abs(heights).max() < KEYED_DEPTH * gait.leg_length)


def floor_level(gait: Gait, zero: float) -> float:
    """Where its plants put the floor. Without a skin, that is only near the true one."""
    floor, levels = find_floor(gait, zero), find_plants(gait).level_heights
    level = floor.height + floor.offset
    if gait.sole_heights is not None or not len(levels):
        return level
    nearest = float(levels[np.abs(levels - level).argmin()])
    return nearest if abs(nearest - level) < STAIR * gait.leg_length else level


def stance_heights(gait: Gait, floor: float | None, deepest: float = np.inf) -> Array:
    """(stances,): of the ground under each, which is `floor` if that is near, or its own.

    A tipped foot is on the floor if its ankle is over that, unless it sinks by more than `deepest`.
    """
    plants, size = find_plants(gait), gait.leg_length
    spans = gait.stance_spans
    own = spans.median(spans.of(plants.soles))
    numbers = {stance: k for k, stance in enumerate(gait.stances)}
    own[rows := [numbers[stance] for stance in plants.stances]] = plants.places[:, 2]
    if floor is None:
        return own
    if _grazes(gait, own - floor):
        return np.full(len(own), floor)
    near = spans.max(spans.of(ankle_heights(gait))) > floor
    near &= (floor - deepest < own) & (own < floor + NEAR_FLOOR * size)
    if plants.stances:
        level = np.abs(plants.level_heights - floor)[plants.levels] < -SOLES[0] * size
        even = np.mean(np.abs(plants.unevenness) < NEAR_FLOOR * size) >= MOSTLY
        near[rows] = level & (near[rows] | even | plants.levels.any())
    return np.where(near, floor, own)


def ground_under_feet(gait: Gait, heights: Array, floor: float) -> Array:
    """(frames, feet), from each stance's height. A swinging foot has the lower of its two."""
    grounds = np.full(gait.contacts.toes.shape, np.nan)
    for stance, height in zip(gait.stances, heights, strict=True):
        grounds[stance.start : stance.off, stance.foot] = height
    for ground in grounds.T:
        if not (known := np.flatnonzero(~np.isnan(ground))).size:
            ground[:] = heights.min(initial=floor)
            continue
        ends = np.clip(signals.neighbours(~np.isnan(ground)), known[0], known[-1]).astype(int)
        lower = ground[ends].min(axis=0)
        # Before its first stance and after its last, it may be over any ground.
        lower[: known[0]], lower[known[-1] + 1 :] = (min(lower[k], heights.min()) for k in (0, -1))
        ground[:] = lower
    return grounds


def _tilt(gait: Gait, plants: Plants) -> Array | None:
    """On a real slope the body stays over its feet. In a tilted world it leans with the ground."""
    size, noise = gait.leg_length, gait.contacts.noise.size
    if gait.loop and not gait.loop.shift[2]:  # it comes back to its own height
        return None
    if len(plants.places) < 3 or np.ptp(plants.places[:, 2]) < LEAST_TILT * size:
        return None
    lean = _lean(gait, plants)
    gradient, rise = _plane(plants.places / size, lean if rot.norm(lean) > LEAST_LEAN else 0 * lean)
    slope = float(rot.norm(gradient))
    if slope < STEEPEST + noise or rise < LEAST_TILT + 5 * noise:
        return None
    if rot.norm(lean) < LEAST_LEAN or rot.norm(lean - gradient) > 0.55 * slope:
        return None
    return rot.arc(np.append(-gradient, 1), rot.UP)


def _lean(gait: Gait, plants: Plants) -> Array:
    """(2,): the gradient of a floor at right angles to the mean line from the feet to the body."""
    skeleton, stride = gait.clip.skeleton, max(round(gait.clip.fps / 30), 1)
    first, last = plants.stances[0].start, plants.stances[-1].start
    frames = np.arange(len(gait.clip))[first : last if last > first else None : stride][:900]
    frames = frames[gait.contacts.down[frames].any(axis=(1, 2))]
    body = skeleton.descendants(pelvis(skeleton, gait.legs))
    joints = Pose(gait.clip[frames]).positions()
    ends, starts = joints[:, body], joints[:, [skeleton.parents[joint] for joint in body]]
    weights = rot.norm(ends[0] - starts[0])
    centre = ((ends + starts) / 2 * weights[:, None]).sum(axis=1) / weights.sum()
    down = gait.contacts.down[frames, ..., None]
    support = (gait.points[frames] * down).sum(axis=(1, 2)) / down.sum(axis=(1, 2))
    up = (centre - support).mean(axis=0)
    return -up[:2] / max(up[2], 1e-6)
