"""Add calibrated artifacts to a clip, and measure what was really added."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..errors import FootslipError
from ..motion import rotations as rot
from ..motion import signals
from ..motion.clip import Clip
from ..motion.edits import move_joint, turn_joint
from ..motion.rotations import Array
from ..options import Settings, option
from .cleanup import CleanSettings, clean
from .foot import leftward
from .gait import STEP_TIMES, WALKING, Gait
from .legs import carrier
from .measure import measure_steps, typical

POP_RECOVERY = 0.25  # seconds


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
class Injected:
    clip: Clip
    amounts: tuple[Amount, ...]
    notes: tuple[str, ...]

    def summary(self) -> str:
        return "; ".join(map(str, self.amounts)) or "Nothing added"


def inject(gait: Gait, settings: InjectSettings, stretch: bool = True) -> Injected:
    """`stretch` is whether cleaning first may stretch the legs."""
    notes: tuple[str, ...] = ()
    if settings.clean_first:
        cleaned = clean(gait, CleanSettings(stretch=stretch))
        gait, notes = gait.following(cleaned.clip), cleaned.notes
    amounts = []
    for name, (add, unit) in _ARTIFACTS.items():
        asked = getattr(settings, name)
        if asked != InjectSettings.options()[name].default:
            gait, measured = add(gait, asked)
            amounts.append(Amount(name, asked, measured, unit))
    return Injected(gait.clip, tuple(amounts), notes)


def _root_path(gait: Gait) -> Array:
    path = rot.level(gait.pose.position(carrier(gait.clip, gait.legs)))
    return path - path[0]


def _shifted(gait: Gait, shift: Array, yaw: Array | None = None) -> Gait:
    out, root = gait.clip.copy(), carrier(gait.clip, gait.legs)
    move_joint(out, gait.pose, root, shift)
    if yaw is not None:
        turn_joint(out, gait.pose, root, yaw[:, None] * rot.UP)
    return gait.following(out)


def _speed(gait: Gait, factor: float) -> tuple[Gait, float]:
    path = _root_path(gait)
    distance = rot.norm(np.diff(path, axis=0)).sum()
    if distance < 1e-6:
        raise FootslipError("the root does not travel, so a speed factor changes nothing")
    edited = _shifted(gait, (factor - 1) * path)
    return edited, float(rot.norm(np.diff(_root_path(edited), axis=0)).sum() / distance)


def _added(before: Gait, after: Gait, measure: str) -> float:
    return typical(measure_steps(after), measure) - typical(measure_steps(before), measure)


def _calibrated(gait: Gait, pattern: Array, measure: str, mm: float) -> tuple[Gait, float]:
    """Shift the root by the multiple of `pattern` that adds `mm` to the measure."""
    gain = _added(gait, _shifted(gait, 1e-3 * pattern), measure)
    if gain < 0.25:
        raise FootslipError("slip per step needs a clip that walks or runs, and this one does not")
    edited = _shifted(gait, 1e-3 * pattern * mm / gain)
    return edited, _added(gait, edited, measure)


def _step_rate(gait: Gait) -> Array:
    """Steps per frame: the cadence while the legs carry the body, and zero while it stands."""
    if not gait.stances:
        raise FootslipError("slip per step needs steps, and none were found")
    whole = [stance for stance in gait.stances if stance.whole] or gait.stances
    middles = [(stance.start + stance.stop) / 2 for stance in whole]
    order = np.argsort(middles)
    times = np.array([stance.step_time for stance in whole])[order]
    step_time = np.interp(np.arange(len(gait.clip)), np.sort(middles), times)
    moving = 1 - signals.ease_out(rot.norm(gait.contacts.gait) / (WALKING * gait.leg_length))
    return moving / step_time / gait.clip.fps


def _front(gait: Gait, mm: float) -> tuple[Gait, float]:
    pattern = signals.integral(gait.heading * _step_rate(gait)[:, None])
    return _calibrated(gait, pattern, "front_mm", mm)


def _side(gait: Gait, mm: float) -> tuple[Gait, float]:
    """A sinusoid that moves the body leftwards fastest in the middle of each left stance."""
    fps, frames = gait.clip.fps, np.arange(len(gait.clip))
    whole = [stance for stance in gait.stances if stance.whole]
    if not whole:
        raise FootslipError("side slip needs at least one whole step, and none was found")
    whole.sort(key=lambda stance: stance.start + stance.stop)
    middles = np.array([(stance.start + stance.stop - 1) / 2 for stance in whole])
    feet = np.array([stance.foot for stance in whole])
    phases = feet[0] + np.concatenate([[0], np.cumsum(np.where(np.diff(feet), 1, 2))])
    phase = np.interp(frames, middles, phases)
    phase += np.minimum(frames - middles[0], 0) / (whole[0].step_time * fps)
    phase += np.maximum(frames - middles[-1], 0) / (whole[-1].step_time * fps)
    # A figure that has stopped does not sway on.
    steps_near = np.abs(frames - middles[np.searchsorted((middles[1:] + middles[:-1]) / 2, frames)])
    awake = signals.ease_out(steps_near / (STEP_TIMES[1] * fps) - 1)
    left = rot.cross(rot.UP, gait.heading)
    left *= np.sign(rot.dot(left, leftward(gait.pose, gait.legs)).mean()) or 1
    pattern = left * (awake * np.sin(np.pi * phase) / 2)[:, None]
    return _calibrated(gait, pattern, "side_mm", mm)


def _turn(gait: Gait, degrees: float) -> tuple[Gait, float]:
    """Steer the body round a curve while the legs walk on as they did."""
    rate = _step_rate(gait)
    if rate.sum() < 0.5:
        raise FootslipError("turning slip needs a clip that walks or runs, and this one does not")
    yaw = signals.integral(rate) * np.radians(degrees)
    path = _root_path(gait)
    steered = rot.rotate(rot.about_axis(rot.UP, yaw), np.diff(path, axis=0, prepend=path[:1]))
    edited = _shifted(gait, np.cumsum(steered, axis=0) - path, yaw)
    return edited, _added(gait, edited, "turn_deg")


def _pop(gait: Gait, degrees: float) -> tuple[Gait, float]:
    """Pop a leg in the swing nearest the clip's middle, so that no slip comes with it."""
    clip = gait.clip
    if len(clip) < 2:
        raise FootslipError("a pop needs at least two frames")
    swings = [
        (abs(start + stop - len(clip)), start + (stop - start) // 3, foot)
        for foot in range(len(gait.feet))
        for start, stop in signals.runs(~gait.contacts.down[:, foot].any(axis=1))
        if stop - start >= max(POP_RECOVERY * clip.fps, 3)
    ]
    _, frame, foot = min(swings, default=(0, len(clip) // 2, 0))
    since = np.arange(len(clip)) - frame
    angle = np.radians(degrees) * signals.ease_out(since / (POP_RECOVERY * clip.fps)) * (since >= 0)
    flex = leftward(gait.pose, gait.legs) * angle[:, None]
    out, leg = clip.copy(), gait.legs[foot]
    turn_joint(out, gait.pose, leg.hip, -flex)
    turn_joint(out, gait.pose, leg.knee, flex)
    change = rot.multiply(out.rotations[:, leg.hip], rot.inverse(clip.rotations[:, leg.hip]))
    jump = np.degrees(rot.angle_between(change[:-1], change[1:]).max())
    return gait.following(out), float(np.copysign(jump, degrees))


_ARTIFACTS: dict[str, tuple[Callable[[Gait, float], tuple[Gait, float]], str]] = {
    "speed": (_speed, ""),
    "front": (_front, "mm per step"),
    "side": (_side, "mm per step"),
    "pop": (_pop, "degrees"),
    "turn": (_turn, "degrees per step"),  # last, since it changes the heading that the rest use
}
