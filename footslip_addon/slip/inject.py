"""Add calibrated artifacts to a clip, and measure what was really added."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import FootslipError
from ..motion import rotations as rot
from ..motion import signals
from ..motion.clip import Clip
from ..motion.rotations import Array
from ..motion.transforms import move_joint, turn_joint
from ..notes import Note
from ..options import Settings, option
from .clean.cleanup import clean
from .clean.settings import CleanSettings
from .contacts.foot import leftward
from .contacts.gait import Gait, Stance
from .contacts.legs import moving_root
from .measure import ground_speed
from .measure.steps import Step, measure_steps, whole_if_any

STANDING = 0.7  # seconds on both feet, from which a figure has stopped
WALKING_STANCE = 1.22  # steps
POP_RECOVERY = 0.25  # seconds
ONE_CYCLE = 2.2  # seconds; a longer loop has whole steps of its own to calibrate on
ARTIFACTS = ("speed", "front", "side", "pop", "turn")  # a turn changes the heading, so it is last
NO_STEPS = "slip per step needs whole steps of a walk or run, and none were found"

Measure = Callable[[Gait], list[Step]]  # `measure_steps`, or a cache of it


@dataclass(frozen=True)
class InjectSettings(Settings):
    speed: float = option(
        1.0,
        "Speed",
        "Factor on the root's travel. 0 walks on the spot, under 1 moonwalks, over 1 glides",
        limits=(0, 2),
    )
    front: float = option(
        0.0,
        "Front",
        "Slip per step along the heading. Positive glides and negative moonwalks",
        limits=(-1000, 1000),
        slider=(-200, 200),
        unit="mm",
    )
    side: float = option(
        0.0,
        "Side",
        "Slip per step across the heading. Positive is outwards and negative inwards",
        limits=(-300, 300),
        slider=(-60, 60),
        unit="mm",
    )
    turn: float = option(
        0.0,
        "Turn",
        "How far the body and its planted foot swivel in each step. Positive turns left",
        limits=(-90, 90),
        slider=(-30, 30),
        unit="deg",
    )
    pop: float = option(
        0.0,
        "Pop",
        "A one-frame jump of the swinging leg's hip and knee, which then eases back",
        limits=(-90, 90),
        slider=(-30, 30),
        unit="deg",
    )
    clean_first: bool = option(
        False, "Clean First", "Remove the clip's own slip, so that only the added slip is there"
    )

    def artifacts(self) -> dict[str, float]:
        """The amounts that are asked for, in the order in which they are added."""
        changed = self.changed()
        return {name: changed[name] for name in ARTIFACTS if name in changed}


@dataclass(frozen=True)
class Amount:
    name: str
    asked: float
    measured: float
    unit: str

    def __str__(self) -> str:
        digits = 1 if self.unit else 3
        measured = f"{self.measured:.{digits}f} {self.unit}".strip()
        return f"{self.name}: asked {self.asked:.5g}, measured {measured}"


@dataclass(frozen=True)
class InjectResult:
    gait: Gait  # with the contacts from before the injection
    amounts: tuple[Amount, ...]
    notes: tuple[Note, ...]

    @property
    def clip(self) -> Clip:
        return self.gait.clip

    def summary(self) -> str:
        return "; ".join(map(str, self.amounts)) or "Nothing added"


def inject(gait: Gait, settings: InjectSettings, shown: slice | None = None) -> InjectResult:
    """If only some frames will be `shown`, a pop goes among them, and no loop need be kept."""
    notes: tuple[Note, ...] = ()
    if settings.clean_first:
        cleaned = clean(gait, CleanSettings())
        gait, notes = cleaned.gait, cleaned.notes
    if shown is None and is_single_loop(gait):
        result = _into_loop(gait, settings)
    else:
        result = _into_clip(gait, settings, shown)
    return replace(result, notes=notes + result.notes)


def is_single_loop(gait: Gait) -> bool:
    """Whether it is a cycle as games have them: on the spot, or of a stride or so."""
    return bool(gait.loop) and (gait.on_the_spot or gait.clip.times[-1] < ONE_CYCLE)


def _into_loop(gait: Gait, settings: InjectSettings) -> InjectResult:
    """Calibrated over several laps, against the ground that a cycle on the spot is made for."""
    found, in_root = ground_speed.measure(gait), replace(settings, pop=0.0, clean_first=False)
    if not (in_root.changed() and (loop := found.gait.loop)):
        return _into_clip(gait, settings)
    laps = _into_clip(before := found.gait.unrolled(), in_root)
    root, lap = moving_root(before.clip, before.legs), loop.middle
    turns = rot.between(*(each.pose.rotation(root)[lap] for each in (before, laps.gait)))
    yaw = np.unwrap(rot.to_rotvec(turns)[:, 2])
    old, new = (path[lap] - path[lap.start] for path in map(_root_path, (before, laps.gait)))
    shift = rot.rotate(rot.about_axis(rot.UP, -yaw[0]), new) - old
    # Sideways slip is the only one that is not an error in the travel.
    travels = bool(in_root.changed().keys() - {"side"})
    edited = _shifted(found.gait if travels else gait, shift, yaw - yaw[0])
    popped = _into_clip(edited, InjectSettings(pop=settings.pop))
    speed = found.ground_speed if travels else None
    notes = (Note("given_travel", speed=speed),) if speed else ()
    return InjectResult(popped.gait, laps.amounts + popped.amounts, notes)


def _into_clip(gait: Gait, settings: InjectSettings, shown: slice | None = None) -> InjectResult:
    amounts = []
    for name, asked in settings.artifacts().items():
        gait, amount = add_artifact(gait, name, asked, shown or slice(0, len(gait.clip)))
        amounts.append(amount)
    return InjectResult(gait, tuple(amounts), ())


def add_artifact(
    gait: Gait, name: str, asked: float, shown: slice, measure: Measure = measure_steps
) -> tuple[Gait, Amount]:
    """One of `ARTIFACTS`, to a clip that is no loop."""
    artifacts: dict[str, tuple[Callable[[Gait, float], tuple[Gait, float]], str]] = {
        "speed": (_speed, ""),
        "front": (partial(_front, measure=measure), "mm per step"),
        "side": (partial(_side, measure=measure), "mm per step"),
        "pop": (partial(_pop, shown=shown), "degrees"),
        "turn": (partial(_turn, measure=measure), "degrees per step"),
    }
    add, unit = artifacts[name]
    gait, measured = add(gait, asked)
    return gait, Amount(name, asked, measured, unit)


def _root_path(gait: Gait) -> Array:
    path = rot.horizontal(gait.pose.position(moving_root(gait.clip, gait.legs)))
    return path - path[0]


def _shifted(gait: Gait, shift: Array, yaw: Array | None = None) -> Gait:
    out, root = gait.clip.copy(), moving_root(gait.clip, gait.legs)
    move_joint(out, gait.pose, root, shift)
    if yaw is not None:
        turn_joint(out, gait.pose, root, yaw[:, None] * rot.UP)
    return gait.with_clip(out)


def _speed(gait: Gait, factor: float) -> tuple[Gait, float]:
    path = _root_path(gait)
    distance = rot.norm(np.diff(path, axis=0)).sum()
    if distance < 1e-6 or gait.on_the_spot:
        raise FootslipError("the root does not travel, so a speed factor changes nothing")
    edited = _shifted(gait, (factor - 1) * path)
    return edited, float(rot.norm(np.diff(_root_path(edited), axis=0)).sum() / distance)


def walking_steps(steps: list[Step], fps: float) -> list[Step]:
    """Without long stands."""
    return [s for s in steps if s.stance.stop - s.stance.start < 4 * fps * s.stance.step_time]


def _calibrated(
    gait: Gait, add: Callable[[float], Gait], figure: str, asked: float, measure: Measure
) -> tuple[Gait, float]:
    """Try `add` once, and scale its amount so that the figure's mean grows by what was asked."""

    def per_step(own: Gait) -> Array:
        """For the steps of a walk, without cut stances if there are others."""
        steps = walking_steps(measure(own), own.clip.fps)
        return np.array([getattr(step, figure) for step in whole_if_any(steps)] or [0.0])

    before, sign = per_step(gait), float(np.sign(asked))
    gains = (per_step(add(sign)) - before) * sign
    if gains.mean() < 0.25:
        raise FootslipError(NO_STEPS)
    if np.mean(np.abs(gains / gains.mean() - 1) < 0.5) < 0.75:
        raise FootslipError("the steps are too irregular to be given one amount of slip each")
    edited = add(asked / gains.mean())
    return edited, float((per_step(edited) - before).mean())


def _middle(stance: Stance, fps: float) -> float:
    """The middle frame. In a walk the toes bear weight after the ball lifts, so allow for that."""
    frames, step = stance.stop - 1 - stance.start, stance.step_time * fps
    return (
        stance.start + (max(frames, WALKING_STANCE * step) if frames > 0.85 * step else frames) / 2
    )


def _by_middle(stances: list[Stance], fps: float) -> tuple[list[Stance], Array]:
    """The stances in order of their middle frames, and those frames."""
    ordered = sorted(stances, key=lambda stance: _middle(stance, fps))
    return ordered, np.array([_middle(stance, fps) for stance in ordered])


def _step_rate(gait: Gait) -> Array:
    """Steps per frame: the cadence while the figure steps, and zero while it stands."""
    if not any(stance.step_length for stance in gait.stances):
        raise FootslipError(NO_STEPS)
    whole = [stance for stance in gait.stances if stance.whole] or gait.stances
    whole, middles = _by_middle(whole, gait.clip.fps)
    step_time = np.interp(np.arange(len(gait.clip)), middles, [s.step_time for s in whole])
    standing = signals.debounce(
        gait.contacts.down.any(axis=2).all(axis=1), 0, STANDING * gait.clip.fps
    )
    moving = signals.blur(1.0 - standing, STANDING / 6 * gait.clip.fps)
    return moving / step_time / gait.clip.fps


def _front(gait: Gait, mm: float, measure: Measure) -> tuple[Gait, float]:
    pattern = signals.integral(gait.heading * _step_rate(gait)[:, None])
    return _calibrated(
        gait, lambda size: _shifted(gait, 1e-3 * size * pattern), "front_mm", mm, measure
    )


def _side(gait: Gait, mm: float, measure: Measure) -> tuple[Gait, float]:
    """A sinusoid that moves the body leftwards fastest in the middle of each left stance."""
    fps, frames = gait.clip.fps, np.arange(len(gait.clip))
    whole = [stance for stance in gait.stances if stance.whole and stance.foot < 2]
    if not any(stance.step_length for stance in whole):
        raise FootslipError(NO_STEPS)
    whole, middles = _by_middle(whole, fps)
    feet = np.array([stance.foot for stance in whole])
    phases = feet[0] + np.concatenate([[0], np.cumsum(np.where(np.diff(feet), 1, 2))])
    phase = np.interp(frames, middles, phases)
    phase += np.minimum(frames - middles[0], 0) / (whole[0].step_time * fps)
    phase += np.maximum(frames - middles[-1], 0) / (whole[-1].step_time * fps)
    # A figure that has stopped does not sway on.
    steps_near = np.abs(frames - middles[np.searchsorted((middles[1:] + middles[:-1]) / 2, frames)])
    awake = signals.ease_out(steps_near / (2 * max(s.step_time for s in whole) * fps) - 1)
    left = rot.cross(rot.UP, gait.heading)
    left *= np.sign(rot.dot(left, leftward(gait.pose, gait.legs)).mean()) or 1
    pattern = left * (awake * np.sin(np.pi * phase) / 2)[:, None]
    return _calibrated(
        gait, lambda size: _shifted(gait, 1e-3 * size * pattern), "side_mm", mm, measure
    )


def _turn(gait: Gait, degrees: float, measure: Measure) -> tuple[Gait, float]:
    """Steer the body round a curve while the legs walk on as they did."""
    steps, path = signals.integral(_step_rate(gait)), _root_path(gait)
    moves = np.diff(path, axis=0, prepend=path[:1])

    def steered(size: float) -> Gait:
        yaw = steps * np.radians(size)
        curve = np.cumsum(rot.rotate(rot.about_axis(rot.UP, yaw), moves), axis=0)
        return _shifted(gait, curve - path, yaw)

    return _calibrated(gait, steered, "turn_deg", degrees, measure)


def pop_place(gait: Gait, shown: slice) -> tuple[int, int]:
    """A frame and a foot in the swing nearest the middle, so that no slip comes with the pop."""
    ends = shown.start + shown.stop
    swings = [
        (abs(start + stop - ends), frame, foot)
        for foot in range(len(gait.feet))
        for start, stop in signals.runs(~gait.contacts.down[:, foot].any(axis=1))
        if stop - start >= max(POP_RECOVERY * gait.clip.fps, 3)
        and shown.start < (frame := start + (stop - start) // 3) < shown.stop
    ]
    return min(swings, default=(0, ends // 2, 0))[1:]


def _pop(gait: Gait, degrees: float, shown: slice) -> tuple[Gait, float]:
    clip = gait.clip
    if len(clip) < 2:
        raise FootslipError("a pop needs at least two frames")
    frame, foot = pop_place(gait, shown)
    since = np.arange(len(clip)) - frame
    angle = np.radians(degrees) * signals.ease_out(since / (POP_RECOVERY * clip.fps)) * (since >= 0)
    flex = leftward(gait.pose, gait.legs) * angle[:, None]
    out, leg = clip.copy(), gait.legs[foot]
    turn_joint(out, gait.pose, leg.hip, -flex)
    turn_joint(out, gait.pose, leg.knee, flex)
    change = rot.between(clip.rotations[:, leg.hip], out.rotations[:, leg.hip])
    jump = np.degrees(rot.angle_between(change[:-1], change[1:]).max())
    return gait.with_clip(out), float(np.copysign(jump, degrees))
