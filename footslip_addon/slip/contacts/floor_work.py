"""What is on the ground beside the feet: hands that bear weight, knees and elbows.

The hands are a `Gait` of their own on the same pose, so all that measures a foot measures a hand,
and all that counts the steps of a gait goes on counting feet.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Pose
from ...motion.rotations import Array
from . import stances
from .arms import hands_of
from .detect import JITTER, LEVEL, LOW, NOISY_SPEED, Contacts
from .floor import NEAR_ZERO, find_plants
from .foot import BALL, HEEL, Foot, sole_points
from .gait import WALKING, Gait, kept_with_gait
from .ground import SOLE
from .support import Posture, named_wrists

# Times are in seconds, heights in leg lengths, and speeds in leg lengths a second.
RATE = 12  # poses a second, in the first look at a clip
TOUCHING = 0.11  # over the ground, of a wrist or knuckles, a knee or an elbow
USUAL = 0.05  # of those, when they rest on it
UPSIDE_DOWN = 0.3  # the same for a hand under the whole body; captures often bend the arm too much
PROPPED = 0.08  # the least height of a shoulder over a wrist that bears weight
STILL = 0.6  # sideways. Hands are captured and keyed less carefully than feet
SKIDDING = 2.0  # the same, for a hand that alone can be carrying the body
TOO_FAST = 0.3  # the share of the hips' speed that a wrong root may add to a planted hand
SHORTEST_LEAN = 0.3  # while the feet could carry the body alone; a shorter touch picks something up
SHORTEST_KNEEL = 0.15
PEELED = 0.03  # a wrist that rises this far over planted knuckles has left the ground
LEAST_SLIDE = 0.15
# A hand rests on something if it keeps within this for this long, while its shoulder does not.
REST, REST_TIME, SWAY = 0.012, 0.6, 4.0
OUT_OF_REACH = 1.25  # arm lengths; a hand so far off is an IK target that was left behind


class GroundMesh(Protocol):
    @property
    def heights(self) -> Callable[[Array], Array]:
        """From (points, 3), the heights of the ground at them. NaN where there is none."""


@dataclass(frozen=True)
class Touch:
    """A knee or an elbow on the ground."""

    name: str
    chain: tuple[int, int, int]  # of which it is the middle
    start: int
    stop: int  # exclusive
    lowest: float  # metres over the ground

    def path(self, pose: Pose) -> Array:
        """(frames, 3)"""
        return pose.position(self.chain[1])[self.start : self.stop]

    def slip(self, pose: Pose) -> float:
        """The farthest that it gets from where it landed, in metres."""
        path = rot.horizontal(self.path(pose))
        return float(rot.norm(path - path[0]).max())


@dataclass(frozen=True, eq=False)
class FloorWork:
    hands: Gait | None = None  # None unless one of them has a stance
    touches: list[Touch] = field(default_factory=list)
    sliding: Array | None = None  # (frames,): a hand travels on the ground, outside any stance
    # Of the ground that the clip was made on: its heights under (frames, ..., 3) points.
    under: Callable[[Array], Array] | None = None
    on_mesh: bool = False  # that ground is the mesh, and not the level of the feet

    def heights(self, points: Array) -> Array:
        """Of (frames, ..., 3) points, over that ground."""
        assert self.under
        return points[..., 2] - self.under(points)

    @cached_property
    def hand_heights(self) -> Array:
        """(frames, hands, wrist and knuckles)"""
        assert self.hands
        return self.heights(self.hands.points)


@kept_with_gait
def find_floor_work(gait: Gait, floor: float = 0.0, mesh: GroundMesh | None = None) -> FloorWork:
    """`floor` is the height of the ground, for a clip in which no planted foot shows it.

    A clip that is given a `mesh` may be on it already, or may still be on level ground.
    """
    if len(gait.legs) > 2 or len(gait.clip) <= 2:
        return FloorWork()
    found = [_find(gait, floor, mesh)] if mesh and _is_borne_by(gait, mesh) else []
    found.append(_find(gait, floor, None))
    return max(found, key=lambda work: _fit(work, gait)) if mesh else found[0]


def _fit(work: FloorWork, gait: Gait) -> float:
    """The frames on which each part is down, less for those that hover or sink."""
    if not work.under:
        return 0.0
    heights = (
        [work.hand_heights.min(axis=2)[work.hands.contacts.down.any(axis=2)]] if work.hands else []
    )
    for touch in work.touches:
        path = gait.pose.position(touch.chain[1])
        heights.append(work.heights(path)[touch.start : touch.stop])
    return sum(float((1 / (1 + (x / (USUAL * gait.leg_length) - 1) ** 2)).sum()) for x in heights)


def heights_under(mesh: GroundMesh, points: Array) -> Array:
    """For (..., 3) points. NaN where there is no mesh."""
    return mesh.heights(points.reshape(-1, 3)).reshape(points.shape[:-1])


def _is_borne_by(gait: Gait, mesh: GroundMesh) -> bool:
    """A level walk that goes through a ramp has its knees at that height, but is not kneeling."""
    joints = [joint for leg in gait.legs for joint in (leg.knee, leg.joints[-1])]
    points = gait.pose.positions(joints)[:: _stride(gait)]
    return not (points[..., 2] < heights_under(mesh, points) - TOUCHING * gait.leg_length).any()


def _find(gait: Gait, floor: float, mesh: GroundMesh | None) -> FloorWork:
    if not (gait.hand_spans or _comes_low(gait, mesh)):
        return FloorWork()
    hands, size, level = hands_of(gait), gait.leg_length, _ground(gait, floor)

    def under(points: Array) -> Array:
        own = level.reshape(-1, *[1] * (points.ndim - 2)) + np.zeros(points.shape[:-1])
        return np.where(np.isnan(top := heights_under(mesh, points)), own, top) if mesh else own

    work = FloorWork(None, _touches(gait, hands, under), None, under, bool(mesh))
    if not hands:
        return work
    whole, own, points = gait, slice(0, len(gait.clip)), sole_points(gait.pose, hands)
    ground = under(_arm_points(gait, hands)).reshape(len(points), -1)
    if loop := gait.loop:
        whole, own, ground = gait.unrolled(), loop.middle, loop.repeat_heights(ground)
    contacts, grounded = _contacts(whole, hands, ground.reshape(-1, 2, 4), bool(mesh))
    contacts = contacts.within(own)
    if gait.hand_spans is not None:
        wanted = np.zeros(contacts.toes.shape, bool)
        for hand, start, stop in gait.hand_spans:
            wanted[max(start, 0) : max(stop, 0), hand] = True
        added = ~contacts.down.any(axis=2, keepdims=True)
        contacts = contacts.with_down((contacts.down | added) & wanted[..., None])
        contacts = replace(contacts, toes=np.zeros(wanted.shape, bool))
    if not contacts.down.any():
        return work
    sliding = np.zeros(len(points), bool)
    for k, loose in enumerate((grounded[own] & ~contacts.down.any(axis=2)).T):
        for start, stop in signals.runs(signals.debounce(loose, 0, SHORTEST_KNEEL * gait.clip.fps)):
            moved = rot.norm(np.ptp(points[start:stop, k, HEEL], axis=0))
            sliding[start:stop] |= moved > LEAST_SLIDE * size
    return replace(work, hands=Gait(gait.pose, hands, points, contacts, loop), sliding=sliding)


def _stride(gait: Gait) -> int:
    return max(round(gait.clip.fps / RATE), 1)


def _first_look(gait: Gait) -> Array:
    """(poses, n, 3) leg lengths: the wrists, by name if possible, which spares finding the arms."""
    joints = named_wrists(gait.clip.skeleton)
    if len(joints) < 2:
        joints = [hand.leg.ankle for hand in hands_of(gait)]
    pose = Pose(gait.clip[:: _stride(gait)])
    return pose.positions(joints) / gait.leg_length if joints else np.zeros((len(pose.clip), 0, 3))


def _comes_low(gait: Gait, mesh: GroundMesh | None) -> bool:
    """Whether a knee or a wrist ever gets near the ground. Most clips are spared the rest."""
    stride, size = _stride(gait), gait.leg_length
    knees = gait.pose.positions(leg.knee for leg in gait.legs)[::stride]
    points = np.concatenate([knees, size * _first_look(gait)], axis=1)
    soles = gait.points[::stride, ..., 2].min(axis=(1, 2))[:, None]
    heights = (points[..., 2] - (heights_under(mesh, points) if mesh else soles)) / size
    return bool((heights[:, :2] < 1.5 * TOUCHING).any() or (heights[:, 2:] < UPSIDE_DOWN).any())


def _ground(gait: Gait, floor: float) -> Array:
    """(frames,): its height. Between plants on two levels it is the lower."""
    soles, down = find_plants(gait).soles, gait.contacts.down.any(axis=2)
    if not (known := down.any(axis=1)).any():
        return np.full(len(down), floor)
    if gait.sole_heights is None and not find_plants(gait).stances:
        soles = gait.points[..., 2].min(axis=2) - SOLE * gait.leg_length  # no foot ever lies flat
    rows = np.flatnonzero(known)
    ends = np.clip(signals.neighbours(known), rows[0], rows[-1]).astype(int)
    ground = np.where(down, soles, np.inf).min(axis=1)[ends].min(axis=0)
    off = (ground - floor) / gait.leg_length
    if not find_plants(gait).stances and (off.min() > NEAR_ZERO or np.abs(off).max() < USUAL):
        return np.full(len(down), floor)  # feet that are only held still, or lie on their toes
    return ground


def _is_on(heights: Array, reach: Array | float = TOUCHING) -> Array:
    """Of heights over the ground. What is far under it swims, or has another floor."""
    return (heights < reach) & (heights > -TOUCHING)


def _touches(gait: Gait, hands: tuple[Foot, ...], under: Callable[[Array], Array]) -> list[Touch]:
    fps, found = gait.clip.fps, []
    parts = [(x, "knee") for x in gait.legs] + [(hand.leg, "elbow") for hand in hands]
    for limb, part in parts:
        path = gait.pose.position(limb.knee)
        heights = path[:, 2] - under(path)
        low = _is_on(heights / gait.leg_length)
        low = signals.debounce(low, stances.SHORTEST_GAP * fps, SHORTEST_KNEEL * fps)
        for start, stop in signals.runs(low):
            lowest = float(heights[start:stop].min())
            found.append(Touch(f"{limb.side} {part}", limb.chain, start, stop, lowest))
    return sorted(found, key=lambda touch: touch.start)


def _arm_points(gait: Gait, hands: tuple[Foot, ...]) -> Array:
    """(frames, sides, 4, 3): the wrist, the knuckles, the shoulder and the hip."""
    tops = [gait.pose.positions(x.leg.hip for x in pair) for pair in (hands, gait.feet)]
    return np.concatenate([sole_points(gait.pose, hands), np.stack(tops, axis=2)], axis=2)


def _contacts(
    gait: Gait, hands: tuple[Foot, ...], ground: Array, sloped: bool
) -> tuple[Contacts, Array]:
    """The hands' contacts, and the (frames, hands) on which they are on the ground at any speed.

    `ground` is its height under the `_arm_points`. Unless it is `sloped`, a change in that height
    is only a change of the feet that show it.
    """
    fps, size, feet = gait.clip.fps, gait.leg_length, gait.contacts
    points, ground = _arm_points(gait, hands) / size, ground / size
    if sloped:
        points, ground = points - ground[..., None] * rot.UP, 0 * ground
    smooth, slope = signals.trend(points[:, :, :2], 2 * JITTER * fps)
    shoulders, hips = points[:, :, 2, 2], points[:, :, 3].mean(axis=1)
    footless = ~feet.down.any(axis=(1, 2))
    inverted = (hips[:, 2] > shoulders.mean(axis=1) + PROPPED)[:, None]
    carrying = inverted & (signals.distance_to(footless) < 0.15 * fps)[:, None]

    heights = smooth[..., 2].min(axis=2) - ground[..., HEEL]
    near = _is_on(heights, np.where(carrying, UPSIDE_DOWN, TOUCHING))
    near &= shoulders - smooth[..., HEEL, 2] > PROPPED
    lift = np.full(heights.shape, np.inf)
    for k, own in enumerate(near.T):
        for start, stop in signals.runs(own):
            lift[start:stop, k] = heights[start:stop, k] - np.quantile(heights[start:stop, k], 0.25)
    velocity, noise = slope * fps, NOISY_SPEED * feet.noise.size
    rise = np.abs(velocity[..., 2]).min(axis=2) / np.hypot(LEVEL * (1.5 + carrying), noise)
    settled = np.maximum(lift / (LOW * (1 + carrying)), rise)

    travel = rot.horizontal(signals.slope(hips, 2 * JITTER * fps) * fps)
    velocity = rot.horizontal(velocity)
    drift = rot.horizontal(feet.drift) / size + _ground_velocity(gait, velocity, travel, settled)
    velocity -= drift[:, None, None]
    along = travel[:, None, None]
    excess = np.clip(rot.dot(velocity, along) / (rot.dot(along, along) + 1e-9), 0, TOO_FAST)
    speed = rot.norm(velocity - excess[..., None] * along).min(axis=2)
    sideways = speed / np.hypot(np.where(carrying, SKIDDING, STILL), noise)
    unrest = np.maximum(settled, sideways)
    still = near & (rise < 1) & (speed < np.hypot(STILL, noise))

    down, fingers = np.zeros(smooth.shape[:3], bool), np.zeros(near.shape, bool)
    spare = ~footless & (feet.postures == Posture.UPRIGHT) & ~carrying[:, 0]
    for k in range(len(hands)):
        for start, stop in _stances(unrest[:, k], still[:, k], spare, near[:, k], fps):
            wrist = smooth[start:stop, k, HEEL, 2]
            pitch = wrist - smooth[start:stop, k, BALL, 2]
            peeled = np.minimum(pitch - np.median(pitch), wrist - np.median(wrist)) > PEELED
            down[start:stop, k] = np.column_stack([~peeled, pitch > np.median(pitch) - PEELED])
            after = slice(stop, stop + round(stances.LONGEST_TOE_OFF * fps)), k
            fingers[after] = np.minimum.accumulate(near[after] & (sideways[after] < 1))
    fingers &= ~down.any(axis=2)
    body, none = signals.rough_blur(travel - drift, 0.25 * fps) * size, np.zeros(near.shape)
    found = Contacts(
        feet.noise, down, none[1:] == 0, fingers, none, drift * size, body, feet.postures
    )
    return found.with_down(down), settled < 1


def _stances(
    unrest: Array, still: Array, spare: Array, near: Array, fps: float
) -> list[tuple[int, int]]:
    """Of one hand. All are (frames,), and `spare` is where the feet could carry the body alone.

    Once a hand is known to bear weight, it counts whenever it is `still` before it leaves again.
    """
    sure = stances.without_flicker(unrest[:, None], fps)[:, 0]
    for start, stop in signals.runs(sure):
        if stop - start < min(SHORTEST_LEAN * fps, len(sure)) and spare[start:stop].all():
            sure[start:stop] = False
    for span in (slice(*run) for run in signals.runs(near)):
        sure[span] |= still[span] & sure[span].any()
    gap, least = stances.SHORTEST_GAP * fps, stances.SHORTEST_CONTACT * fps
    return signals.runs(signals.debounce(sure, gap, least))


def _ground_velocity(gait: Gait, velocity: Array, travel: Array, settled: Array) -> Array:
    """(3,): the steady pace of the ground under a crawl on the spot, if no foot shows it."""
    low = velocity[settled < 1].mean(axis=1)
    if gait.on_the_spot or len(low) < 3 or rot.norm(travel.mean(axis=0)) > WALKING / 4:
        return np.zeros(3)
    usual = signals.median(low)
    steady = np.quantile(low @ rot.unit(usual), 0.2) > max(WALKING / 2, rot.norm(usual) / 2)
    return usual * steady


def resting_hands(gait: Gait) -> Array:
    """(frames, 2): where a hand stays put while its shoulder moves, as on a table or a wall."""
    resting, stride = np.zeros((len(gait.clip), 2), bool), _stride(gait)
    half = max(round(REST_TIME / 2 * gait.clip.fps / stride), 1)

    def stays(paths: Array) -> Array:
        spread = rot.norm(signals.running_min(paths, half) + signals.running_min(-paths, half))
        return spread[half:-half] < REST

    if len(gait.clip) <= 2 * half * stride or not stays(_first_look(gait)).any():
        return resting
    pose = Pose(gait.clip[::stride])
    for own, hand in zip(resting.T, hands_of(gait), strict=False):
        wrist, shoulder = (pose.position(j) / gait.leg_length for j in hand.leg.chain[::-2])
        bones = rot.norm(np.diff(pose.positions(hand.leg.chain), axis=1))
        arm = bones.sum(axis=1).min() / gait.leg_length
        for start, stop in signals.runs(stays(wrist)):
            span = slice(start, stop + 2 * half)
            moved, swayed = (rot.norm(np.ptp(path[span], axis=0)) for path in (wrist, shoulder))
            reaches = rot.norm(wrist[span] - shoulder[span]).max() < OUT_OF_REACH * arm
            if reaches and swayed > max(SWAY * moved, 2 * REST):
                last = len(own) if span.stop >= len(wrist) else (span.stop - 1) * stride + 1
                own[start * stride : last] = True
    return resting
