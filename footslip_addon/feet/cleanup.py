"""Remove slip, by Kovar, Schreiner and Gleicher's method or by Pražák's lengthening."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import FootslipError
from ..motion import rotations as rot
from ..motion import signals, two_bone
from ..motion.clip import Clip, Pose
from ..motion.edits import move_joint, turn_joint
from ..motion.rotations import Array
from ..options import Settings, option
from .foot import BALL, leftward
from .gait import Gait, read_gait
from .ground import SOLE
from .legs import Leg, carrier
from .measure import LEAST_SLIP, Step, measure_steps, reportable
from .plants import FootGoal, foot_goal

REACH = np.cos(two_bone.DAMPED_FLEXION / 2)  # of a straight leg: where the knee is still free
LEFT_OVER = 1.0  # mm of mean slip, from which a second attempt is made
NOTICEABLE_STRETCH = 0.027  # Harrison et al. 2004, for viewers who expect it


@dataclass(frozen=True)
class CleanSettings(Settings):
    method: str = option(
        "kovar",
        "Method",
        "How the legs are made to reach the planted feet",
        choices={
            "kovar": "Move the hips, bend the knees, and stretch the legs by what is left",
            "lengthen": "Aim each leg at its foot and change its length, leaving hips and knees",
        },
    )
    stretch: bool = option(
        True,
        "Stretch Legs",
        "Let thigh and shin change length. Without it the knees do all the work, and may snap",
    )
    fade: float = option(
        0.3,
        "Fade",
        "Time over which a correction fades once the foot is in the air",
        limits=(0.02, 2),
        unit="s",
    )
    root_smoothing: float = option(
        0.05,
        "Root Smoothing",
        "Width of the filter on the hips' correction, in Kovar's method",
        limits=(0, 1),
        unit="s",
    )
    max_slide: float = option(
        0.6,
        "Largest Slide",
        "A stance that slides by more leg lengths than this is left alone",
        limits=(0.01, 10),
        unit="legs",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.method == "lengthen" and not self.stretch:
            raise FootslipError("lengthen works by stretching the legs; use kovar without stretch")


@dataclass(frozen=True)
class Cleaned:
    gait: Gait  # with its contacts found afresh, so that the cleanup does not mark its own work
    before_mm: float  # mean slip
    after_mm: float
    stretch: float  # the largest change in a leg's length, as a fraction
    notes: tuple[str, ...]

    @property
    def clip(self) -> Clip:
        return self.gait.clip

    def summary(self) -> str:
        return (
            f"slip {self.before_mm:.1f} mm before, {self.after_mm:.1f} mm after; "
            f"legs stretched by up to {self.stretch:.1%}"
        )


def clean(gait: Gait, settings: CleanSettings) -> Cleaned:
    steps = measure_steps(gait)
    limit = 0.0 if gait.on_the_spot else 1e3 * settings.max_slide * gait.leg_length
    listed = reportable(steps, gait.clip.fps)
    needed = any(step.slip_mm >= LEAST_SLIP for step in listed)
    after = _planted(gait, steps, limit, settings) if needed else gait
    before_mm = _mean_slip(gait, steps)
    after_mm = before_mm if after is gait else _mean_slip(after, measure_steps(after))
    if after_mm > LEFT_OVER and after is not gait:
        # With its neighbours still, a skid that looked like a lift-off can show as a contact.
        down = gait.contacts.down | after.contacts.down
        widened = replace(gait, contacts=replace(gait.contacts, down=down))
        second = _planted(widened, measure_steps(widened), limit, settings)
        if (second_mm := _mean_slip(second, measure_steps(second))) < after_mm:
            after, after_mm = second, second_mm
    stretch = max(_stretch(gait.pose, after.pose, leg) for leg in gait.legs)

    notes = []
    if gait.on_the_spot:
        notes.append("Left as it was: it walks on the spot, and planted feet would only shuffle.")
    elif not needed:
        notes.append(f"Left as it was: {'no step slips' if listed else 'no steps were found'}.")
    elif released := sum(step.slip_mm >= limit for step in listed):
        count = f"{released} of {len(listed)} steps"
        notes.append(f"Left {count} alone: they slide over {limit:.0f} mm (see max-slide).")
    if stretch > NOTICEABLE_STRETCH:
        notes.append(f"Viewers who expect it can see a stretch of over {NOTICEABLE_STRETCH:.1%}.")
    return Cleaned(after, before_mm, after_mm, stretch, tuple(notes))


def _mean_slip(gait: Gait, steps: list[Step]) -> float:
    return float(np.mean([step.slip_mm for step in reportable(steps, gait.clip.fps)] or [0.0]))


def _planted(gait: Gait, steps: list[Step], limit: float, settings: CleanSettings) -> Gait:
    """The gait with every step that slides under `limit` millimetres held still."""
    held = [step.stance for step in steps if step.slip_mm < limit]
    if not held:
        return gait
    goals = [
        foot_goal(gait, foot, [stance for stance in held if stance.foot == foot], settings.fade)
        for foot in range(len(gait.feet))
    ]
    return read_gait(_solve(gait, goals, settings), gait.legs)


def _solve(gait: Gait, goals: list[FootGoal], settings: CleanSettings) -> Clip:
    out, kovar = gait.clip.copy(), settings.method == "kovar"
    if kovar:
        shift = _into_reach(gait, goals, np.zeros((len(out), 3)), REACH)
        shift = signals.blur(shift, settings.root_smoothing * out.fps)
        if not settings.stretch:
            shift = _into_reach(gait, goals, shift, (1 + REACH) / 2)
        move_joint(out, gait.pose, carrier(out, gait.legs), shift)
    pose = Pose(out.copy())
    for leg, goal in zip(gait.legs, goals, strict=True):
        chain, bend = (leg.hip, leg.knee, leg.ankle), rot.IDENTITY
        if kovar:
            axis = two_bone.hinge(pose, chain, leftward(pose, gait.legs))
            distance = rot.norm(goal.ankle - pose.position(leg.hip))
            bend = two_bone.knee_turn(pose, chain, axis, distance, damp=settings.stretch)
        two_bone.place(out, pose, chain, bend, goal.ankle, goal.turn, settings.stretch)
        _raise_toes(out, gait.pose, leg, goal)
    return out


def _into_reach(gait: Gait, goals: list[FootGoal], shift: Array, share: float) -> Array:
    """Step 3: the root shift nearest `shift` with every ankle in reach, by Dykstra's method."""
    spheres = []
    for leg, goal in zip(gait.legs, goals, strict=True):
        thigh, shin = two_bone.bones(gait.pose, (leg.hip, leg.knee, leg.ankle))
        reach = np.maximum(share * (rot.norm(thigh) + rot.norm(shin)), rot.norm(thigh + shin))
        spheres.append((goal.ankle - gait.pose.position(leg.hip), reach))
    pushes = [np.zeros(shift.shape)] * len(spheres)
    for _ in range(12):
        for index, (centre, reach) in enumerate(spheres):
            free = shift - pushes[index]
            beyond = np.maximum(rot.norm(centre - free) - reach, 0)
            pushes[index] = rot.unit(centre - free) * beyond[:, None]
            shift = free + pushes[index]
    return shift


def _raise_toes(out: Clip, before: Pose, leg: Leg, goal: FootGoal) -> None:
    """Step 6: bend the toes up where the correction would push them into the ground."""
    if leg.ball is None:
        return
    ends = out.skeleton.children[leg.ball]
    tip = out.skeleton.offsets[ends[0]] if ends else out.skeleton.tips[leg.ball]
    if not (length := float(rot.norm(tip))):
        return
    pose = Pose(out)
    toe = rot.rotate(pose.rotation(leg.ball), tip / length)
    lowest = np.minimum(before.point(leg.ball, tip)[:, 2], goal.ground[:, BALL] - SOLE * leg.length)
    sunk = np.maximum(lowest - pose.point(leg.ball, tip)[:, 2], 0)
    # The exact angle has no bound as toes near the vertical, so this is the one for level toes.
    angle = signals.blur(np.minimum(sunk / length, 0.5), 0.02 * out.fps)
    turn_joint(out, pose, leg.ball, rot.unit(rot.cross(toe, rot.UP)) * angle[:, None])


def _stretch(before: Pose, after: Pose, leg: Leg) -> float:
    old, new = (rot.norm(p.position(leg.knee) - p.position(leg.hip)) for p in (before, after))
    return float(np.abs(new / np.maximum(old, 1e-9) - 1).max())
