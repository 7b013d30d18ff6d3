"""Land as people do: on the ball going down stairs, and flatter than a level walk going up."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ....motion import rotations as rot
from ....motion import signals
from ....motion.rotations import Array
from ...contacts.foot import BALL, HEEL
from ...contacts.gait import Gait
from .footholds import LEDGE, SPACING, Foothold, Heights

# Lengths are in leg lengths, and times in seconds.
POINTED = np.radians(18)  # a foot's pitch as it lands on a lower tread
HIGHEST_HEEL = 0.07  # which a long foot reaches with less
FULL_DROP = 0.15
UPHILL, MOST_PITCH = (0.05, 0.3), np.radians([35, 8])  # a step's rise, and how far its toes lift
LOWERING, SMOOTHING, APPROACH = 0.16, 0.025, 0.5


@dataclass(frozen=True, eq=False)
class Landings:
    """The changes to one foot."""

    turn: Array  # (frames, 4), in the world
    move: Array  # (frames, 3) metres, of the ankle
    on_ball: Array  # (frames,), where the ball now bears the foot until the heel is down


def find_landings(gait: Gait, foot: int, every: list[Foothold], heights: Heights) -> Landings:
    """`every` has the footholds of all the feet, in order. Paws and hooves land as they did."""
    shape, size, fps = gait.feet[foot], gait.leg_length, gait.clip.fps
    turn, frames = gait.pose.rotation(shape.leg.ankle), np.arange(len(gait.clip))
    right = rot.unit(rot.horizontal(rot.rotate(turn, rot.cross(shape.forward, shape.up))))
    pitch = np.arctan2(*(rot.rotate(turn, way)[:, 2] for way in (shape.forward, shape.up)))
    yaw = np.unwrap(np.arctan2(right[:, 1], right[:, 0]))
    pointed = min(POINTED, HIGHEST_HEEL * size / (rot.norm(shape.ball - shape.heel) + 1e-9))

    pitching, turning = np.zeros((2, len(frames)))
    on_ball, left = np.zeros(len(frames), bool), -np.inf
    for last, each in pairwise([every[0], *every] if len(gait.legs) == 2 else []):
        if (stance := each.stance).foot != foot:
            continue
        start, stop, rise = stance.start, stance.stop, (each.move[2] - last.move[2]) / size
        swing, left = min(start - left, APPROACH * fps), stop
        risers = min(_risers(last, each, heights, size), rise, key=abs)
        if not start or (abs(risers) < LEDGE and rise < UPHILL[0]):
            continue
        lowering = min(LOWERING * fps, 0.4 * (stop - start))
        flat = start + max(int(lowering), int(gait.contacts.down[start:stop, foot, BALL].argmax()))
        near = frames[max(start - int(swing), 0) : stop]
        share = signals.ease_out(
            np.maximum(3 * (start - near) / swing - 1.5, (near - flat) / lowering)
        )
        if abs(risers) < LEDGE:
            most = np.interp(rise, UPHILL, MOST_PITCH)
        else:
            raised = signals.ease_out(((near - start) / lowering + 0.2) / 1.2)
            most = -pointed * np.clip(-risers / FULL_DROP, 0, 1) * raised
            # It cannot turn on its heel any more, so it arrives already turned.
            turning[near] += share * (yaw[np.maximum(near, flat)] - yaw[near])
            on_ball[start : flat + 1] = True
        excess = signals.smoothed(np.minimum(pitch[near], most), SMOOTHING * fps) - pitch[near]
        pitching[near] += share * excess

    # The foot is laid flat about its heel, and then its heel is raised about its ball.
    heel, ball = gait.points[:, foot, HEEL], gait.points[:, foot, BALL]
    ankle, turned = gait.pose.position(shape.leg.ankle), rot.about_axis(rot.UP, turning)
    flattening = (pitch + pitching).clip(0) - pitch.clip(0)
    first, whole = (rot.multiply(turned, rot.about_axis(right, a)) for a in (flattening, pitching))
    moved = heel + rot.rotate(first, ball - heel) + rot.rotate(whole, ankle - ball)
    return Landings(whole, moved - ankle, on_ball)


def _risers(last: Foothold, foothold: Foothold, heights: Heights, size: float) -> float:
    """How far the ground between them climbs by edges, and not by a slope."""
    samples = 2 + int(rot.norm(rot.horizontal(foothold.ball - last.ball)) / (SPACING * size))
    jumps = np.diff(heights(np.linspace(last.ball, foothold.ball, samples))) / size
    return float(jumps[np.abs(jumps) > LEDGE].sum())
