"""Share a cleanup among the ways of reaching a planted foot, over the whole clip at once.

On every frame each leg must span the distance from its hip to its ankle. The hips, the knee, the
heel, the swinging foot, the plant's place and any stretch can each change one side of that
equation. Each is a smooth curve whose cost is its size against what usually goes unseen, and
Gauss-Newton steps find the cheapest set that meets it.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ....motion import layout, signals, two_bone
from ....motion import rotations as rot
from ....motion.clip import Clip, Pose
from ....motion.rotations import Array
from ....motion.spans import Spans
from ....motion.transforms import move_joint, turn_joint
from ...contacts.gait import Gait
from ...contacts.legs import hips_joint
from ..foot_goals import FootGoal
from . import banded_solver
from .balanced_costs import HIPS, LegState, Reach, leg_state_of, reach_under

RATE = 30  # conditions a second
ROUNDS = 5
SLACK = 0.001  # leg lengths that the smooth curves may leave to the last, frame-by-frame pass

# Seconds over which the hips, knees, heels, swinging feet and stretch may each change.
TIMES = (0.45, 0.4, 0.4, 0.3, 0.3)
PLACE, PLACE_TIME = 0.012, 0.6  # the size of a plant's move; a longer plant is harder to move
MOST_PLACE = 0.06
JOLT = 0.025  # seconds


@dataclass(frozen=True, eq=False)
class Balance:
    clip: Clip
    hips: Array  # (frames, 3): how far they moved
    miss: Array  # (frames, legs): leg lengths by which the goal is still out of reach


class _LegChange(NamedTuple):
    bend: Array  # (frames, 4), of the knee
    ankle: Array  # (frames, 3) and (frames, 4), in the world
    turn: Array
    lift: Array  # (frames,) radians, of the heel
    stretch: Array  # (frames,), as a factor


def balance(gait: Gait, goals: list[FootGoal], hips: Array, stretch: float) -> Balance:
    """`hips` is their first shift, (frames, 3) in metres. `stretch` is the largest, as a share."""
    jolts = _shared_jitter(gait, goals)
    hips, goals = hips + jolts, [_with_hip_shift(goal, jolts, gait.clip.fps) for goal in goals]
    shift, miss, changes = _changes(gait, goals, hips, stretch)

    out, hips = gait.clip.copy(), hips + shift
    move_joint(out, gait.pose, hips_joint(out, gait.legs), hips)
    pose, ahead = gait.pose, hips  # a leg that is only carried along has the same angles
    if stretch:
        for leg, change in zip(gait.legs, changes, strict=True):
            bones = out.skeleton.chain(leg.hip, leg.ankle)[1:]
            out.translations[:, bones] *= change.stretch[:, None, None]
        pose, ahead = Pose(replace(out, rotations=gait.clip.rotations)), np.zeros_like(hips)
    for foot, change in zip(gait.feet, changes, strict=True):
        leg = foot.leg
        two_bone.place(out, pose, leg.chain, change.bend, change.ankle - ahead, change.turn, False)
        if leg.ball is not None:  # the toes stay down as the heel lifts
            pitch = rot.rotate(pose.rotation(leg.ankle), rot.cross(foot.up, foot.forward))
            turn_joint(out, pose, leg.ball, -pitch * change.lift[:, None])
    return Balance(out, hips, miss)


def _changes(
    gait: Gait, goals: list[FootGoal], hips: Array, stretch: float
) -> tuple[Array, Array, list[_LegChange]]:
    """The hips' further shift, the `miss`, and what each leg is to do."""
    legs = leg_state_of(gait, goals, hips)
    curves, placed = _solve(gait, goals, legs, stretch)
    reach = _settle(legs, curves, placed, stretch)
    moved = (reach.moved + placed) * gait.leg_length
    changes = [
        _LegChange(
            rot.about_axis(legs.hinge[:, k], reach.bend[:, k]),
            goal.ankle + moved[:, k],
            rot.multiply(rot.about_axis(legs.pitch[:, k], reach.lift[:, k]), goal.turn),
            reach.lift[:, k],
            reach.stretch[:, k],
        )
        for k, goal in enumerate(goals)
    ]
    return curves[0] * HIPS * gait.leg_length, np.abs(reach.gap), changes


def _shared_jitter(gait: Gait, goals: list[FootGoal]) -> Array:
    """What takes out the jolts that hips and held feet share, which are the capture's.

    With the feet alone stilled, a few millimetres of them would jerk a straight knee.
    """
    width, pose = JOLT * gait.clip.fps, gait.pose
    moves = layout.stack(
        goal.ankle - pose.position(leg.ankle) for goal, leg in zip(goals, gait.legs, strict=True)
    )
    weights = signals.blur(layout.stack(goal.held for goal in goals) * 1.0, width)[..., None]
    feet = (weights * (moves - signals.smoothed(moves, width))).sum(1) / np.maximum(
        weights.sum(1), 1
    )
    hips = pose.positions(leg.hip for leg in gait.legs).mean(axis=1)
    own = signals.smoothed(hips, width) - hips
    own -= signals.smoothed(own, width)  # or the curve of each step would count
    feet -= signals.smoothed(feet, width)
    shared = signals.blur(own * feet, width) / (signals.blur(feet**2, width) + 1e-12)
    return feet * np.clip(shared, 0, 1)


def _with_hip_shift(goal: FootGoal, jolts: Array, fps: float) -> FootGoal:
    """A foot in the air is calmed along with the hips."""
    shift = jolts * signals.inside(~goal.held, JOLT * fps)[:, None]
    return replace(goal, ankle=goal.ankle + shift, points=goal.points + shift[:, None])


def _solve(
    gait: Gait, goals: list[FootGoal], legs: LegState, stretch: float
) -> tuple[list[Array], Array]:
    """The smooth curves on every frame, and the shifts that come of moving whole plants."""
    fps, frames, count = gait.clip.fps, len(gait.clip), len(goals)
    stride = max(round(fps / RATE), 1)
    samples = np.minimum(np.arange(0, frames + stride - 1, stride), frames - 1)
    coarse, plants = legs.at(samples), _Plants(gait, goals)
    reaches = [max(time * fps / stride, 1.0) for time in TIMES]
    loads = [
        np.zeros((len(samples), width), order="F") for width in (3, count, count, count, count)
    ]
    slack = banded_solver.CurveSet(np.full((len(samples), count), SLACK / 2, order="F"), reaches[0])
    places = np.zeros((plants.count, 3))
    for turn in range(ROUNDS):
        curves = [banded_solver.spread(*pair) for pair in zip(loads, reaches, strict=True)]
        reach = reach_under(coarse, curves, plants.shifts(places, samples), stretch)
        ways = [banded_solver.CurveSet(*pair) for pair in zip(reach.effects, reaches, strict=True)]
        spent = rot.dot(reach.effects[0], curves[0][:, None])
        spent += sum(e * curve for e, curve in zip(reach.effects[1:], curves[1:], strict=True))
        pull = banded_solver.multipliers([*ways, slack], spent - reach.gap, SLACK)
        step = 0.7 if 0 < turn < ROUNDS - 1 else 1.0
        loads = [old + step * (way.loads(pull) - old) for old, way in zip(loads, ways, strict=True)]
        if turn < ROUNDS - 3:
            give = np.add.reduce([way.compliance().T for way in ways]).T
            places = plants.moved(places, samples, rot.horizontal(reach.way), pull, give)
    curves = [
        banded_solver.spread(*pair, stride)[:frames] for pair in zip(loads, reaches, strict=True)
    ]
    return curves, plants.shifts(places, np.arange(frames))


class _Plants:
    """How far each frame of each foot follows the plant before it and the plant after it."""

    def __init__(self, gait: Gait, goals: list[FootGoal]) -> None:
        held = layout.stack(goal.held for goal in goals)
        plants, numbers = Spans.runs(held), np.zeros(held.shape, int)
        numbers[plants.index] = plants.owners + 1  # the first stands for no plant
        shifts = layout.stack(goal.ankle for goal in goals)
        shifts -= gait.pose.positions(leg.ankle for leg in gait.legs)
        slides = plants.median(plants.of(rot.norm(shifts[..., :2]))) / gait.leg_length
        # A plant that was fitted to a surface would leave it if it moved.
        fitted = layout.stack(goal.carried.any(axis=1) for goal in goals)
        slides[plants.of(fitted)[plants.firsts]] = 0
        self.count, lengths = len(plants) + 1, np.append(1, plants.lengths)
        self.spread = PLACE**2 * np.minimum(PLACE_TIME * gait.clip.fps / lengths, 1)
        self.room = np.minimum(np.append(0, slides), MOST_PLACE)
        self.index = layout.stack(layout.take(numbers[:, k], g.edges) for k, g in enumerate(goals))
        self.share = layout.stack(goal.shares for goal in goals)

    def shifts(self, places: Array, frames: Array) -> Array:
        index, share = layout.take(self.index, frames), layout.take(self.share, frames)
        return (layout.take(places, index) * share[..., None]).sum(axis=2)

    def moved(self, places: Array, frames: Array, way: Array, pull: Array, give: Array) -> Array:
        """A Newton step for each plant alone. `give` is how readily the curves would yield."""
        index, share = layout.take(self.index, frames).ravel("F"), layout.take(self.share, frames)

        def total(values: Array) -> Array:
            return np.bincount(index, values.ravel("F"), self.count)

        force = np.column_stack([total(share * (way[..., k] * pull)[..., None]) for k in range(3)])
        stiffness = total(share**2 * (rot.dot(way, way) / give)[..., None])[:, None]
        spread = self.spread[:, None]
        places = places + (spread * force - places) / (1 + spread * stiffness)
        return rot.unit(places) * np.minimum(rot.norm(places), self.room)[:, None]


def _settle(legs: LegState, curves: list[Array], placed: Array, stretch: float) -> Reach:
    """Close what is left frame by frame. That is the input's own jitter."""
    weights, leeway = (0.5, 1.0, 1.0, 1.0, 1.0), 3e-6  # two straight legs cannot always agree
    for _ in range(3):
        reach = reach_under(legs, curves, placed, stretch)
        hips, *others = reach.effects
        system = weights[0] * rot.dot(hips[:, :, None], hips[:, None])
        each = np.arange(hips.shape[1])
        system[:, each, each] += sum(effect**2 for effect in others) + leeway
        pull = banded_solver.solve_each(system, -reach.gap)
        for curve, weight, effect in zip(curves, weights, reach.effects, strict=True):
            curve += weight * banded_solver.CurveSet(effect, 0).loads(pull)
    return reach_under(legs, curves, placed, stretch)
