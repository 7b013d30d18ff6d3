"""A clip together with its feet and their stances: what measuring and editing start from."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose
from ...motion.glitches import find_glitches, worth_filling
from ...motion.loops import Loop, find_loop
from ...motion.rotations import Array
from ...motion.spans import Spans
from .detect import Contacts, Span, detect_contacts
from .foot import Foot, fit_feet, leftward, sole_heights, sole_points
from .legs import Legs, leg_length, pelvis
from .noise import Noise, measure_noise
from .support import Posture, find_postures, in_flight, is_pinned, missing_height

STEP_TIMES = (0.1, 1.5)  # seconds between strikes; less is one landing, and more is a pause
USUAL_STEP_TIME = 0.55
SHORTEST_STEP = 0.14  # leg lengths; a figure whose steps are shorter is standing
UNSUPPORTED = 0.35  # of the frames
AT_REST = 0.1  # leg lengths a second; a foot this slow was not missed for its speed
LENIENT = Noise(size=0.01)
WALKING = 0.25  # leg lengths a second, from which the legs count as carrying the body


@dataclass(frozen=True)
class Stance:
    foot: int
    start: int
    stop: int  # exclusive, like `off`: the heel and ball have both lifted
    off: int  # the toes have lifted too
    step_time: float  # seconds from one foot's strike to the next, around here
    step_length: float  # metres that the legs carry the body in that time; 0 if it stands
    whole: bool  # false if the clip begins or ends during it


@dataclass(frozen=True, eq=False)
class Gait:
    pose: Pose
    feet: tuple[Foot, ...]
    points: Array  # (frames, feet, heel and ball, 3)
    contacts: Contacts
    loop: Loop | None
    spans: list[Span] | None = None  # the stances, where the user has set them
    hand_spans: list[Span] | None = None  # the same, for the left and right hands
    findings: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def clip(self) -> Clip:
        return self.pose.clip

    @property
    def legs(self) -> Legs:
        return tuple(foot.leg for foot in self.feet)

    @cached_property
    def leg_length(self) -> float:
        return leg_length(self.legs)

    @cached_property
    def sole_heights(self) -> Array | None:
        """(frames, feet): of the lowest point of each, if the legs have soles."""
        if not self.legs[0].sole:
            return None
        return np.column_stack([sole_heights(self.pose, leg) for leg in self.legs])

    def with_clip(self, edited: Clip) -> "Gait":
        """An edit of this clip, with the contacts found before the edit."""
        return self.with_pose(Pose(edited))

    def with_pose(self, pose: Pose) -> "Gait":
        """The same, for an edit whose joints are already worked out."""
        return replace(self, pose=pose, points=sole_points(pose, self.feet), loop=None)

    def redetected(self, edited: Clip, noise: Noise | None = None) -> "Gait":
        """An edit of this clip, with its contacts found afresh unless the user has set them."""
        return detect_gait(edited, self.legs, self.spans, noise).with_hand_spans(self.hand_spans)

    def with_hand_spans(self, spans: list[Span] | None) -> "Gait":
        return self if spans is None else replace(self, hand_spans=spans)

    def within(self, frames: slice) -> "Gait":
        """These frames, with the contacts that were found in the whole clip."""
        pose, contacts = Pose(self.clip[frames]), self.contacts.within(frames)
        return Gait(pose, self.feet, self.points[frames], contacts, None)

    def unrolled(self) -> "Gait":
        """A loop, played on past both of its ends."""
        loop, own = self.loop, self.contacts
        assert loop
        by_foot = map(loop.repeat, (own.down, own.on_heel, own.toes, own.overhang))
        vectors = map(loop.repeat_vectors, (own.drift, own.body_velocity))
        contacts = Contacts(own.noise, *[*by_foot, *vectors, loop.repeat(own.postures)])
        return replace(
            self.with_clip(loop.unroll(self.clip)), contacts=contacts, spans=None, hand_spans=None
        )

    @cached_property
    def stances(self) -> list[Stance]:
        """In order of their start."""
        down, frames = self.stance_spans, len(self.points)
        feet = down.columns
        starts, times = np.where(down.starts, down.starts, np.nan), np.zeros(len(down))
        for pair in set((feet // 2).tolist()):
            times[feet // 2 == pair] = _step_times(starts[feet // 2 == pair] / self.clip.fps)
        lengths = down.mean(rot.norm(self.contacts.body_velocity)[down.frames]) * times
        lengths[lengths <= SHORTEST_STEP * self.leg_length] = 0
        toes, on_toes = Spans.runs(self.contacts.toes), np.zeros((frames + 1, len(self.feet)), int)
        on_toes[toes.starts, toes.columns] = toes.lengths
        offs = down.stops + on_toes[down.stops, feet]
        whole = (down.starts > 0) & (down.stops < frames)
        fields = feet, down.starts, down.stops, offs, times, lengths, whole
        return list(map(Stance, *(each.tolist() for each in fields)))

    @cached_property
    def stance_spans(self) -> Spans:
        """The frames and feet of the `stances`, for work on all of them at once."""
        runs = Spans.runs(self.contacts.down.any(axis=2))
        return runs[np.lexsort((runs.columns, runs.stops, runs.starts))]

    @cached_property
    def heading(self) -> Array:
        """(frames, 3): the way that the legs carry the body, or at rest the way that it faces."""
        facing = signals.rough_blur(
            rot.cross(leftward(self.pose, self.legs), rot.UP), 0.25 * self.clip.fps
        )
        travel = self.contacts.body_velocity / self.leg_length
        moving = 1 - signals.ease_out(rot.norm(travel) / WALKING / 2)[:, None]
        heading = rot.unit(moving * rot.unit(travel) + (1 - moving) * rot.unit(facing))
        return np.where(rot.norm(heading)[:, None] > 0.5, heading, np.array([0.0, -1.0, 0.0]))

    @cached_property
    def leg_joints(self) -> list[int]:
        """Every joint from the root to each ball."""
        lineage = self.clip.skeleton.lineage
        return sorted({joint for leg in self.legs for joint in lineage(leg.joints[-1])})

    @cached_property
    def glitches(self) -> Array:
        """(frames, joints): where one of the `leg_joints` jumps away and comes back."""
        toes = {leg.ball for leg in self.legs}  # which move no contact
        joints = [] if self.loop else sorted(set(self.leg_joints) - toes)  # a loop's are meant
        found = find_glitches(self.clip, joints, self.leg_length)
        if self.contacts.noise.matters:  # it was not keyed, and its noise hides what filling gains
            return found
        return worth_filling(self.clip, found, [leg.joints[-1] for leg in self.legs])

    @cached_property
    def pinned(self) -> bool:
        """Whether the root has no translation at all."""
        root = self.pose.position(pelvis(self.clip.skeleton, self.legs))
        return is_pinned(root / self.leg_length)

    @cached_property
    def on_the_spot(self) -> bool:
        """Whether the legs walk while the body goes nowhere, as in a game's cycle."""
        parts = (
            self.contacts.body_velocity,
            self.contacts.body_velocity + rot.horizontal(self.contacts.drift),
        )
        # Averaged over a second or so, sway cancels while a path that turns back does not.
        strides, travel = (rot.norm(signals.rough_blur(v, self.clip.fps)).mean() for v in parts)
        if strides < WALKING * self.leg_length or travel > 0.2 * strides:
            return False
        if self._walking(0.6, 1e3, 0.8).any():
            return False
        slides = self.stance_spans.sum(self.contacts.drift[self.stance_spans.frames])
        return bool(
            rot.norm(slides).max(initial=0) / self.clip.fps > SHORTEST_STEP * self.leg_length
        )

    @cached_property
    def treading(self) -> Array:
        """(frames,): where it walks on the spot, since a clip may do that only in part."""
        return self._walking(0, 0.3, 0.4)

    def _walking(self, least: float, most: float, seconds: float) -> Array:
        """Where the legs walk for this long, and the body goes between these shares of that."""
        strides, fps = rot.norm(self.contacts.body_velocity), self.clip.fps
        pace = rot.norm(
            self.contacts.body_velocity
            + signals.rough_blur(rot.horizontal(self.contacts.drift), 0.03 * fps)
        )
        within = (least * strides <= pace) & (pace < most * strides)
        return signals.debounce(
            within & (strides > WALKING * self.leg_length), 0.2 * fps, seconds * fps
        )


Options = ParamSpec("Options")
Finding = TypeVar("Finding")


def kept_with_gait(
    find: Callable[Concatenate[Gait, Options], Finding],
) -> Callable[Concatenate[Gait, Options], Finding]:
    """As a `cached_property`, for what a later module finds in a gait. Options must be hashable."""

    @wraps(find)
    def kept(gait: Gait, /, *args: Options.args, **named: Options.kwargs) -> Finding:
        key = find.__name__, args, *named.items()
        if key not in gait.findings:
            gait.findings[key] = find(gait, *args, **named)
        found: Finding = gait.findings[key]
        return found

    return kept


def _step_times(starts: Array) -> Array:
    """The seconds that a step takes around each strike of a pair of feet. NaN is no strike."""
    gaps = np.diff(starts, prepend=np.nan, append=np.nan)
    steps = gaps[gaps > STEP_TIMES[0]]
    # Slow motion is told from pauses by its being slow throughout.
    slow = len(steps) > 2 and signals.quantile(steps, 0.75) < 1.5 * signals.quantile(steps, 0.25)
    longest = max(STEP_TIMES[1], 1.5 * signals.median(steps) if slow else 0)
    valid = (gaps > STEP_TIMES[0]) & (gaps < longest)
    gaps = np.where(valid, gaps, signals.median(gaps[valid]) if valid.any() else USUAL_STEP_TIME)
    return (gaps[1:] + gaps[:-1]) / 2


def detect_gait(
    clip: Clip, legs: Legs, spans: list[Span] | None = None, noise: Noise | None = None
) -> Gait:
    """`spans` and `noise` take the place of the stances and the noise that would be found."""
    gait = _read(clip, legs, spans, noise, find_loop(clip, pelvis(clip.skeleton, legs)))
    if gait.loop and is_held_pose(gait):
        return _read(clip, legs, spans, noise, None)
    return gait


def is_held_pose(gait: Gait) -> bool:
    """Whether its loop is only a pose that drifts: a foot never lifts, and yet it travels."""
    loop, rooted = gait.loop, gait.contacts.down.any(axis=2).all(axis=0).any()
    return bool(loop and rooted and (loop.yaw or rot.norm(loop.shift) > 0.002 * gait.leg_length))


def _read(
    clip: Clip, legs: Legs, spans: list[Span] | None, noise: Noise | None, loop: Loop | None
) -> Gait:
    pose = Pose(loop.unroll(clip) if loop else clip)
    feet = fit_feet(pose, legs)
    points = sole_points(pose, feet)
    hips = pose.positions(leg.hip for leg in legs).mean(axis=1)
    # A loop was keyed or cleaned up to be one, so its quirks are meant.
    contacts = _contacts(pose, legs, points, hips, Noise() if loop else noise)
    if loop:
        pose, points, contacts = Pose(clip), points[loop.middle], contacts.within(loop.middle)
    if spans is not None:
        contacts = contacts.set_to(spans, points, clip.fps)
    return Gait(pose, feet, points, contacts, loop, spans)


def _contacts(pose: Pose, legs: Legs, points: Array, hips: Array, noise: Noise | None) -> Contacts:
    size, fps = leg_length(legs), pose.clip.fps
    postures = find_postures(pose.clip, points / size, hips / size, size)
    upright = postures == Posture.UPRIGHT
    if upright.any() and is_pinned(pose.position(pelvis(pose.clip.skeleton, legs)) / size):
        lift = size * missing_height(points / size, fps, size)[:, None] * rot.UP
        points, hips = points + lift[:, None, None], hips + lift
    noise = noise or measure_noise(points / size, upright, fps)
    contacts = detect_contacts(points, hips, fps, size, postures, noise)
    if noise.matters or len(hips) < fps:
        return contacts
    # Something must carry the body. If too often nothing does, the limits were too strict.
    footless = contacts.sliding | ~contacts.down.any(axis=(1, 2))
    footless &= upright & ~contacts.toes.any(axis=1)
    if footless.mean() < UNSUPPORTED:
        return contacts
    restless = rot.norm(np.gradient(points, axis=0)).min(axis=(1, 2)) * fps > AT_REST * size
    if (footless & restless & ~in_flight(hips / size, fps, size)).mean() > UNSUPPORTED:
        return replace(detect_contacts(points, hips, fps, size, postures, LENIENT), noise=noise)
    return contacts
