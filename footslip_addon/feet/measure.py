"""How far, and which way, each planted foot slides."""

from dataclasses import dataclass

import numpy as np

from ..motion import rotations as rot
from ..motion import signals
from ..motion.rotations import Array
from .foot import BALL, HEEL, leftward
from .gait import Gait, Stance

JITTER = 0.03  # seconds; faster wobbles than this are marker noise
SOLE = 0.08  # leg lengths from the heel or ball to the farthest point that it may roll over
LEAST_SLIP = 0.5  # mm per step; less has no direction


@dataclass(frozen=True)
class Step:
    stance: Stance
    slip_mm: float  # the farthest that the supporting point gets from where it landed
    slip_per_step_mm: float  # slip speed × step time
    front_mm: float  # per step, along the heading; negative is moonwalking
    side_mm: float  # per step, away from the body; negative is inwards
    turn_deg: float  # per step, to the left

    @property
    def direction(self) -> str:
        if self.slip_per_step_mm < LEAST_SLIP:
            return "none"
        if abs(self.front_mm) >= abs(self.side_mm):
            return "gliding" if self.front_mm > 0 else "moonwalking"
        return "outwards" if self.side_mm > 0 else "inwards"


def measure_steps(gait: Gait) -> list[Step]:
    fps = gait.clip.fps
    moves = rot.level(np.diff(gait.points, axis=0))
    supports = np.where(_on_heel(gait, moves)[..., None], moves[:, :, HEEL], moves[:, :, BALL])
    ahead = gait.heading
    outward = rot.cross(rot.UP, ahead)
    # Walking backwards puts the left foot to the right of the heading.
    outward *= np.where(rot.dot(outward, leftward(gait.pose, gait.legs)) < 0, -1, 1)[:, None]
    spins = [_spin(gait.pose.rotation(leg.ankle)) for leg in gait.legs]
    sole = SOLE * gait.leg_length * rot.UP

    steps = []
    for stance in gait.stances:
        span = slice(stance.start, stance.stop - 1)
        spin = spins[stance.foot][span]
        move = _without_roll(supports[span, stance.foot], rot.cross(spin, sole), fps)
        side = 1 if gait.legs[stance.foot].side == "left" else -1
        parts = (rot.dot(move, ahead[span]), side * rot.dot(move, outward[span]))
        rates = np.column_stack([move[:, :2], *parts, spin[:, 2]])
        steps.append(_step(stance, np.vstack([np.zeros(5), np.cumsum(rates, axis=0)]), fps))
    return steps


def _on_heel(gait: Gait, moves: Array) -> Array:
    """Between each two frames, whether the heel and not the ball is the supporting point."""
    down = gait.contacts.down
    held = down[1:] & down[:-1]
    fps = gait.clip.fps
    if not len(moves):
        return held[..., HEEL]
    speed = rot.norm(signals.blur(moves, JITTER * fps) - gait.contacts.drift[1:, None, None] / fps)
    pivoting = speed[..., BALL] > 2 * speed[..., HEEL] + 0.03 * gait.leg_length / fps
    return np.where(held[..., BALL], held[..., HEEL] & pivoting, held[..., HEEL])


def _spin(turn: Array) -> Array:
    return rot.to_rotvec(rot.multiply(turn[1:], rot.inverse(turn[:-1])))


def _without_roll(move: Array, roll: Array, fps: float) -> Array:
    """Take out the travel of a joint that rolls over the sole below it, like a wheel's hub.

    `roll` is the most that rolling could explain. Only what exceeds the steady slide of the
    calmer frames is put down to it, so a real slide still counts while the foot rolls.
    """
    if not len(move):
        return move
    smooth, roll = signals.blur(move, JITTER / 2 * fps), signals.blur(roll, JITTER / 2 * fps)
    size = rot.norm(roll)
    steady = smooth[size <= np.median(size)].mean(axis=0)
    way = rot.unit(roll)
    return move - way * np.clip(rot.dot(smooth - steady, way), 0, size)[:, None]


def _step(stance: Stance, path: Array, fps: float) -> Step:
    """`path` has x, y, front, side and yaw on each frame, summed from the landing."""
    path = signals.trend(path, JITTER * fps)[0]
    slip = rot.norm(path[:, :2] - path[0, :2]).max()
    # Speed is taken over the middle step of the stance, while this foot is the main support.
    frames, step_frames = len(path) - 1, stance.step_time * fps
    trim = np.clip((frames - step_frames) / 2, 0, 0.25 * step_frames)
    at = np.linspace(trim, frames - trim, len(path))
    middle = np.column_stack([np.interp(at, np.arange(len(path)), column) for column in path.T])
    # A sliver of a stance at either end of the clip is too little to scale up to a step.
    least = 1 if stance.whole else step_frames / 2
    middle = (middle - middle[0]) * step_frames / max(frames - 2 * trim, least)
    front, side, yaw = middle[-1, 2:]
    per_step = rot.norm(middle[:, :2]).max()
    return Step(stance, 1e3 * slip, 1e3 * per_step, 1e3 * front, 1e3 * side, np.degrees(yaw))


def typical(steps: list[Step], measure: str) -> float:
    """The mean over whole stances, or over the cut ones if there are no others."""
    chosen = [step for step in steps if step.stance.whole] or steps
    return float(np.mean([getattr(step, measure) for step in chosen])) if chosen else 0.0
