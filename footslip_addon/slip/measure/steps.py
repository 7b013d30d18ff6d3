"""How far, and which way, each planted foot slides."""

from dataclasses import dataclass

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.rotations import Array
from ..contacts.foot import BALL, HEEL, leftward
from ..contacts.gait import USUAL_STEP_TIME, Gait, Stance

JITTER = 0.03  # seconds; faster wobbles than this are marker noise
EDGE = 0.033  # seconds in which a foot is still arriving or leaving; more in a slow walk
ROLL_RADIUS = 0.08  # leg lengths from the heel or ball to the farthest point that it may roll over
SLIVER = 0.15  # seconds
LEAST_SLIP = 0.5  # mm per step; less has no direction


@dataclass(frozen=True, eq=False)
class Step:
    stance: Stance
    slip_mm: float  # the farthest that the supporting point gets from where it landed
    slip_per_step_mm: float  # slip speed × step time
    front_mm: float  # per step, along the heading; negative is moonwalking
    side_mm: float  # per step, away from the body; negative is inwards
    turn_deg: float  # per step, to the left
    footprint: Array  # (heel and ball, 3), the flat foot, put back to where it landed
    slide: Array  # (frames, 3): how far the supporting point is from where it landed

    @property
    def direction(self) -> str:
        if self.slip_per_step_mm < LEAST_SLIP:
            return "none"
        if abs(self.front_mm) >= abs(self.side_mm):
            return "gliding" if self.front_mm > 0 else "moonwalking"
        return "outwards" if self.side_mm > 0 else "inwards"


def measure_steps(gait: Gait) -> list[Step]:
    fps = gait.clip.fps
    # Smoothed first, or each change of support would add a raw sample's noise to all that follows.
    moves = rot.horizontal(np.diff(signals.trend(gait.points, JITTER / 3 * fps)[0], axis=0))
    supports = np.where(gait.contacts.on_heel[..., None], moves[:, :, HEEL], moves[:, :, BALL])
    ahead = gait.heading
    outward = rot.cross(rot.UP, ahead)
    # Walking backwards puts the left foot to the right of the heading.
    outward *= np.where(rot.dot(outward, leftward(gait.pose, gait.legs)) < 0, -1, 1)[:, None]
    spins = np.stack([rot.spin(gait.pose.rotation(leg.ankle)) for leg in gait.legs], axis=1)
    toes = rot.unit(rot.horizontal(gait.points[:-1, :, BALL] - gait.points[:-1, :, HEEL]))
    sole = ROLL_RADIUS * gait.leg_length * rot.UP
    rolls = toes * rot.dot(rot.cross(spins, sole), toes)[..., None]

    steps = []
    for stance in gait.stances:
        span, foot = slice(stance.start, stance.stop - 1), stance.foot
        move = _without_roll(supports[span, foot], rolls[span, foot], fps)
        move = _without_edges(move, stance, fps)
        rates = np.zeros((stance.off - stance.start, 5))
        own = rates[1 : len(move) + 1]
        own[:, :2], own[:, 4] = move[:, :2], spins[span, foot, 2]
        own[:, 2] = rot.dot(move, ahead[span])
        own[:, 3] = rot.dot(move, outward[span]) * (1 if gait.legs[foot].side == "left" else -1)
        if len(own):  # the toes go on at the stance's usual pace
            rates[len(own) + 1 :] = signals.median(own)
        points = gait.points[stance.start : stance.stop, foot]
        steps.append(_step(stance, rates.cumsum(axis=0), points, fps))
    return steps


def _without_roll(move: Array, roll: Array, fps: float) -> Array:
    """Take out the travel of a joint that rolls over the sole below it, like a wheel's hub.

    `roll` is the most that rolling could explain. Only what exceeds the steady slide of the
    calmer frames is put down to it, so a real slide still counts while the foot rolls.
    """
    if not len(move):
        return move
    smooth, roll = signals.blur(move, JITTER / 2 * fps), signals.blur(roll, JITTER / 2 * fps)
    size = rot.norm(roll)
    steady = smooth[size <= signals.median(size)].mean(axis=0)
    way = rot.unit(roll)
    return move - way * np.minimum(np.maximum(rot.dot(smooth - steady, way), 0), size)[:, None]


def _without_edges(move: Array, stance: Stance, fps: float) -> Array:
    """The last of a landing and the first of a lift-off take the pace of the frames within."""
    walking = 1 < len(move) / fps / stance.step_time < 1.6
    slowness = min(max(stance.step_time / USUAL_STEP_TIME, 1), 2) if walking else 1
    edge = min(round(EDGE * slowness**2 * fps), len(move) // 4)
    if edge:
        path = signals.trend(move[edge - 1 : -edge].cumsum(axis=0), JITTER * fps)[0]
        return (path[1:] - path[:-1]).take(np.arange(-edge, len(move) - edge), axis=0, mode="clip")
    return move


def _step(stance: Stance, path: Array, points: Array, fps: float) -> Step:
    """`path` has x, y, front, side and yaw on each frame, summed from the landing."""
    path = signals.trend(path, JITTER * fps)[0]
    slide = rot.horizontal(path[:, :3] - path[0, :3])
    flattest = int(points[..., 2].sum(axis=1).argmin())
    # Speed is taken over the middle step of the stance, while this foot is the main support.
    path = path[: len(points)]
    frames, step_frames = len(path) - 1, stance.step_time * fps
    trim = min(max((frames - step_frames) / 2, 0), 0.25 * step_frames)
    at = trim + np.arange(len(path)) * (frames - 2 * trim) / max(frames, 1)
    middle = signals.at_rows(path, at)
    middle = (middle - middle[0]) * step_frames / max(frames - 2 * trim, 1)
    front, side, yaw = middle[-1, 2:]
    per_step = rot.norm(middle[:, :2]).max()
    mm = 1e3 * np.array([rot.norm(slide).max(), per_step, front, side])
    slip, per_step, front, side = mm.tolist()
    landed = points[flattest] - slide[flattest]
    return Step(stance, slip, per_step, front, side, np.degrees(yaw), landed, slide)


def reportable(steps: list[Step], fps: float) -> list[Step]:
    """Without slivers at the clip's ends, which are all landing or lift-off and show no speed."""
    return [s for s in steps if s.stance.whole or s.stance.stop - s.stance.start > SLIVER * fps]


def whole_if_any(steps: list[Step]) -> list[Step]:
    """A stance that the clip cuts may be too short to show a speed, so prefer the others."""
    return [step for step in steps if step.stance.whole] or steps


def mean_slip(steps: list[Step], fps: float, ignored: Array) -> float:
    """In millimetres, over the reportable steps that touch none of the (frames,) `ignored`."""
    counted = (
        s for s in reportable(steps, fps) if not ignored[s.stance.start : s.stance.off].any()
    )
    return float(np.mean([step.slip_mm for step in counted] or [0.0]))
