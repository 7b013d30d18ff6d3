"""Remove slip: decide what to hold, run a method, and measure what is left."""

from dataclasses import dataclass, replace

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...notes import Note
from ..contacts.gait import Gait
from ..contacts.legs import Leg
from ..measure.steps import LEAST_SLIP, Step, mean_slip, measure_steps, reportable
from . import root_motion
from .hold import Attempt, hold_feet
from .settings import NOTICEABLE_STRETCH, CleanInputs, CleanSettings
from .strength import parse_ranges, strengths
from .terrain import is_grounded


@dataclass(frozen=True, eq=False)
class CleanResult:
    gait: Gait  # with its contacts found afresh, so that the cleanup does not mark its own work
    before_mm: float  # mean slip
    after_mm: float  # for a result in place, with its travel put back
    hips_mm: float  # how far they moved on average, apart from any change of travel
    stretch: float  # the largest change in a leg's length, as a fraction
    travel: Array  # (frames, 3): the part of the change that carries the whole body
    removed: Array  # (frames, 3): the travel that a result in place is meant to be played with
    ignored: Array  # the frames that the figures leave out, since they walk on the spot
    notes: tuple[Note, ...]
    skipped: bool = False  # the clip is as it was, and the one note says why

    @property
    def clip(self) -> Clip:
        return self.gait.clip

    def measured_on(self, gait: Gait) -> "CleanResult":
        """This result as it really came out, with the contacts of `gait`."""
        moving = gait
        if self.removed.any():
            moving = gait.redetected(root_motion.with_travel(gait, self.removed))
        after_mm = mean_slip(measure_steps(moving), gait.clip.fps, self.ignored)
        return replace(self, gait=gait, after_mm=after_mm)

    def summary(self) -> str:
        parts = [f"slip {self.before_mm:.1f} mm before, {self.after_mm:.1f} mm after"]
        if self.hips_mm >= 0.05:
            parts.append(f"hips moved {self.hips_mm:.1f} mm")
        if self.stretch >= 5e-4:
            parts.append(f"legs stretched by up to {self.stretch:.1%}")
        return "; ".join(parts)


def clean(gait: Gait, settings: CleanSettings, inputs: CleanInputs | None = None) -> CleanResult:
    """A clip that needs nothing comes back as the same object."""
    inputs, none = inputs or CleanInputs(), np.zeros((len(gait.clip), 3))
    ranges = [*inputs.ranges, *parse_ranges(settings.ranges)]
    strength = strengths(ranges, settings.strength, gait.legs, inputs.numbered(gait))
    steps, fps, root = measure_steps(gait), gait.clip.fps, settings.method == "root"
    ignored = np.zeros(len(none), bool) if root or gait.on_the_spot else gait.treading
    before_mm = mean_slip(steps, fps, ignored)
    same = CleanResult(gait, before_mm, before_mm, 0.0, 0.0, none, none, ignored, ())
    if reason := _nothing_to_do(gait, steps, strength, inputs, settings):
        return replace(same, notes=(Note(reason),), skipped=True)

    added, moving, original = none, gait, steps
    if gait.on_the_spot or (root and not settings.in_place):
        # The ground speed of a cycle that stays on the spot is a fact, whatever the strength.
        added = _from_feet(gait, np.ones(strength.shape) if settings.in_place else strength)
        added = root_motion.steady(added, gait) if settings.in_place else added
        moving = gait.redetected(root_motion.with_travel(gait, added))
        steps = measure_steps(moving)
    held = Attempt(moving, steps, mean_slip(steps, fps, ignored), ())
    if not root:
        held = hold_feet(moving, steps, strength, inputs, settings)
    after, notes = held.gait, held.notes
    worse = (
        held.after_mm > before_mm + LEAST_SLIP
        and _median_slip(held.steps) > _median_slip(original) / 2
    )
    if worse and not _asks_more(inputs, settings):
        return replace(same, notes=(Note("no_improvement"),), skipped=True)

    shift = np.subtract(*(each.pose.position(gait.legs[0].hip) for each in (after, moving)))
    stretch = max(_stretch(gait.pose, after.pose, leg) for leg in gait.legs)
    if 100 * stretch > NOTICEABLE_STRETCH + 0.01:
        notes += (Note("visible_stretch", percent=NOTICEABLE_STRETCH),)
    removed = none
    if settings.in_place:
        removed = added if gait.on_the_spot else root_motion.own_travel(gait)
        after = gait.redetected(root_motion.with_travel(after, -removed))
        notes += (Note("ground_speed", speed=_speed(removed, gait)),)
    elif gait.on_the_spot:
        notes += (Note("travels", speed=_speed(added, gait)),)
    carried = added - removed
    if inputs.surface:  # so that on a control rig the hands climb with the rest
        carried = carried + signals.trend(shift, 0.15 * fps)[0] * rot.UP
    hips_mm = 1e3 * float(rot.norm(shift).mean())
    return CleanResult(
        after, before_mm, held.after_mm, hips_mm, stretch, carried, removed, ignored, notes
    )


def _median_slip(steps: list[Step]) -> float:
    return float(np.median([step.slip_mm for step in steps] or [0.0]))


def _asks_more(inputs: CleanInputs, settings: CleanSettings) -> bool:
    """Whether the clip is to change even if its slip does not."""
    regrounding = settings.method != "root" and (inputs.surface or settings.ground == "flat")
    return bool(regrounding or settings.in_place)


def _nothing_to_do(
    gait: Gait, steps: list[Step], strength: Array, inputs: CleanInputs, settings: CleanSettings
) -> str | None:
    """The code of a note that says why, or None if there is work."""
    listed, root = reportable(steps, gait.clip.fps), settings.method == "root"
    if settings.in_place and not (root and gait.on_the_spot):
        return None
    if settings.in_place:
        return "in_place_already"
    treading = [gait.treading[step.stance.start : step.stance.off].any() for step in listed]
    if (gait.on_the_spot or (listed and all(treading))) and not root:
        return "walks_in_place"
    if not listed:
        return "no_steps"
    if not strength.any():
        return "no_strength"
    if all(step.slip_mm < LEAST_SLIP for step in listed) and not _asks_more(inputs, settings):
        return "no_slip" if root or is_grounded(gait, settings.ground) else None
    return None


def _from_feet(gait: Gait, strength: Array) -> Array:
    if not gait.loop:
        return root_motion.from_feet(gait, strength)
    added = root_motion.from_feet(gait.unrolled(), gait.loop.repeat(strength))[gait.loop.middle]
    return added - added[0]


def _speed(path: Array, gait: Gait) -> float:
    """Of a (frames, 3) path, in metres a second."""
    pace = rot.norm(np.diff(root_motion.steady(path, gait), axis=0)).sum() / max(len(path) - 1, 1)
    return float(pace * gait.clip.fps)


def _stretch(before: Pose, after: Pose, leg: Leg) -> float:
    old, new = (rot.norm(p.position(leg.knee) - p.position(leg.hip)) for p in (before, after))
    return float(np.abs(new / np.maximum(old, 1e-9) - 1).max())
