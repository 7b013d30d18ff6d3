"""The part of any motion that repeats best, for a character that is to play it for ever."""

from dataclasses import dataclass

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...notes import Note
from .foot import leftward
from .gait import WALKING, Gait
from .legs import pelvis

PERIODS = (0.35, 4.0)  # seconds
SEARCHED = 30.0  # seconds of a motion in which a loop is looked for
POOR = 0.05  # leg lengths of seam
RATE = 60  # poses a second that are compared
MOMENTUM = 0.08  # seconds of each joint's velocity that count as much as its place
TURNING = 0.3  # leg lengths of seam that a radian of turning counts as
TWISTED = np.radians(15)  # of turning taken out, from which there is a note
LENGTH_COST = 0.04  # what a second more of loop costs, as a seam's share of the movement
STILL = 0.005  # leg lengths of movement, below which a figure only stands


@dataclass(frozen=True, eq=False)
class Cycle:
    start: float  # seconds into the clip
    period: float
    origins: Array  # (2, 3): under the body, at the start and at the end
    yaws: Array  # (2,): how far it is then turned from facing −Y
    velocity: Array  # facing −Y; zero for a figure that stays on its spot
    notes: tuple[Note, ...]

    def times(self, rate: float) -> Array:
        """Of about `rate` poses a second, and of one more, which should repeat the first."""
        return self.start + np.linspace(0, self.period, max(round(self.period * rate), 2) + 1)

    def in_place(self, points: Array) -> Array:
        """(times, points, 3) as they are on a figure that stays at the origin and faces −Y."""
        share = np.linspace(0, 1, len(points))
        origins, yaws = (signals.at_rows(ends, share) for ends in (self.origins, self.yaws))
        return (points - origins[:, None]) @ rot.to_matrix(rot.about_axis(rot.UP, yaws))


def close_loop(points: Array) -> Array:
    """Spread the gap from the last of (frames, points, 3) to the first, and drop the last."""
    share = np.linspace(0, 1, len(points))[:-1, None, None]
    return points[:-1] + share * (points[0] - points[-1])


@dataclass(frozen=True, eq=False)
class PointMotion:
    """As much of a motion as it takes to find a loop in it, with legs or without."""

    points: Array  # (frames, points, 3), of which the first is the body's middle
    left: Array  # (frames, 3)
    treading: Array  # (frames, 3): the velocity that its steps would have, if it is on the spot
    fps: float
    size: float  # a leg's length, or the like

    @property
    def times(self) -> Array:
        return np.arange(len(self.points)) / self.fps

    @property
    def ahead(self) -> Array:
        """The way that it faces at first."""
        return rot.unit(rot.cross(self.left[: round(self.fps)].mean(axis=0), rot.UP))


def points_of_gait(gait: Gait, carried: bool = True) -> PointMotion:
    """If `carried`, a walk on the spot is taken to go where its steps would take it."""
    base = pelvis(gait.clip.skeleton, gait.legs)
    points = gait.pose.positions([base, *gait.clip.skeleton.descendants(base)])
    velocity = gait.contacts.body_velocity
    treading = velocity if carried and gait.on_the_spot else np.zeros(velocity.shape)
    return PointMotion(
        points, leftward(gait.pose, gait.legs), treading, gait.clip.fps, gait.leg_length
    )


def points_of_clip(clip: Clip, left: Array) -> PointMotion:
    pose, tips = Pose(clip), clip.skeleton.tips
    ends = np.stack([pose.point(joint, tip) for joint, tip in enumerate(tips)], axis=1)
    points, still = np.concatenate([pose.positions(), ends], axis=1), np.zeros((len(clip), 3))
    size = max(float(rot.norm(np.ptp(points[0], axis=0))) / 2, 1e-3)
    return PointMotion(points, still + left, still, clip.fps, size)


def find_cycle(motion: PointMotion, rows: slice = slice(None)) -> Cycle:
    """Within `rows`, the lively stretch whose two ends are most alike."""
    stride = max(round(motion.fps / RATE), 1)
    chosen, fps = np.arange(len(motion.points))[rows][::stride], motion.fps / stride
    if len(chosen) <= max(np.ceil(PERIODS[0] * fps), 2):
        raise FootslipError(f"a loop needs more than {PERIODS[0]:g} s of motion")
    hips, left = rot.horizontal(motion.points[chosen, 0]), motion.left[chosen]
    yaws = np.unwrap(np.arctan2(left[:, 1], left[:, 0]))
    joints = motion.points[chosen] - hips[:, None]
    joints = rot.unrotate(rot.about_axis(rot.UP, yaws)[:, None], joints)
    first, count = _best(joints / motion.size, yaws, fps)

    ends, inner = [first, first + count], slice(first, first + count)
    share = np.arange(count) / count
    origins, turns = (
        v[ends] + (v[inner] - signals.at_rows(v[ends], share)).mean(axis=0) for v in (hips, yaws)
    )
    velocity = (origins[1] - origins[0]) * fps / count + motion.treading[chosen[inner]].mean(axis=0)
    velocity = rot.horizontal(rot.unrotate(rot.about_axis(rot.UP, turns.mean()), velocity))
    if rot.norm(velocity) <= WALKING * motion.size:
        velocity *= 0
    seam = float(rot.norm(joints[ends[1]] - joints[first]).mean())
    start, notes = float(motion.times[chosen[first]]), []
    if seam > POOR * motion.size:
        notes.append(Note("poor_cycle", mm=1e3 * seam))
    if (turn := abs(turns[1] - turns[0])) > TWISTED:
        notes.append(Note("turning_cycle", degrees=np.degrees(turn)))
    return Cycle(start, count / fps, origins, turns, velocity, tuple(notes))


def _best(joints: Array, yaws: Array, fps: float) -> tuple[int, int]:
    """The first row and the number of rows."""
    poses = joints.reshape(len(joints), -1) / np.sqrt(joints.shape[1])
    states = np.hstack([poses, np.gradient(poses, axis=0) * fps * MOMENTUM])
    sums, squares = (np.cumsum(v, axis=0) for v in (poses, rot.dot(poses, poses)))
    found = []
    for count in range(int(np.ceil(PERIODS[0] * fps)), min(int(PERIODS[1] * fps) + 1, len(poses))):
        mean = (sums[count:] - sums[:-count]) / count
        spread = (squares[count:] - squares[:-count]) / count - rot.dot(mean, mean)
        seams = rot.norm(states[count:] - states[:-count])
        seams += TURNING * np.abs(yaws[count:] - yaws[:-count])
        costs = (seams + STILL) / (np.sqrt(np.maximum(spread, 0)) + STILL / 2)
        costs = (costs + LENGTH_COST * count / fps).round(3)  # so that the first of equals wins
        found.append((costs.min(), int(costs.argmin()), count))
    return min(found)[1:]
