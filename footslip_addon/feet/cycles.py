"""The part of any motion that repeats best, for a character that is to play it for ever."""

from dataclasses import dataclass

import numpy as np

from ..errors import FootslipError
from ..motion import rotations as rot
from ..motion import signals
from ..motion.rotations import Array
from .foot import leftward
from .gait import WALKING, Gait
from .legs import pelvis

PERIODS = (0.35, 4.0)  # seconds
SEARCHED = 30.0  # seconds of a motion in which a loop is looked for
POOR = 0.05  # leg lengths of seam
RATE = 60  # poses a second that are compared
MOMENTUM = 0.08  # seconds of each joint's velocity that count as much as its place
BREVITY = 0.04  # what a second more of loop costs, as a seam's share of the movement
STILL = 0.005  # leg lengths of movement, below which a figure only stands


@dataclass(frozen=True, eq=False)
class Cycle:
    start: float  # seconds into the clip
    period: float
    origins: Array  # (2, 3): under the body, at the start and at the end
    yaws: Array  # (2,): how far it is then turned from facing −Y
    velocity: Array  # facing −Y; zero for a figure that stays on its spot
    seam: float  # metres by which the joints miss their first pose, on average

    def remarks(self, leg: float) -> list[str]:
        text = f"The motion does not repeat: its best loop is bent by {1e3 * self.seam:.0f} mm."
        return [text] * (self.seam > POOR * leg)

    def times(self, rate: float) -> Array:
        """Of about `rate` poses a second, and of one more, which should repeat the first."""
        return self.start + np.linspace(0, self.period, max(round(self.period * rate), 2) + 1)

    def in_place(self, points: Array) -> Array:
        """Points at `times`, as they are on a figure that stays at the origin and faces −Y."""
        share = np.linspace(0, 1, len(points))
        origins, yaws = (signals.at_rows(ends, share) for ends in (self.origins, self.yaws))
        return (points - origins[:, None]) @ rot.to_matrix(rot.about_axis(rot.UP, yaws))


def closed(points: Array) -> Array:
    """Spread the gap between the last pose and the first over the loop, and drop the last."""
    share = np.linspace(0, 1, len(points))[:-1, None, None]
    return points[:-1] + share * (points[0] - points[-1])


def find_cycle(gait: Gait, rows: slice = slice(None)) -> Cycle:
    """Within `rows`, the lively stretch whose two ends are most alike."""
    clip, stride = gait.clip, max(round(gait.clip.fps / RATE), 1)
    chosen, fps = np.arange(len(clip))[rows][::stride], clip.fps / stride
    if len(chosen) <= max(np.ceil(PERIODS[0] * fps), 2):
        raise FootslipError(f"a loop needs more than {PERIODS[0]:g} s of motion")
    base = pelvis(clip.skeleton, gait.legs)
    hips = rot.level(gait.pose.position(base)[chosen])
    left = leftward(gait.pose, gait.legs)[chosen]
    yaws = np.unwrap(np.arctan2(left[:, 1], left[:, 0]))
    joints = gait.pose.positions([base, *clip.skeleton.descendants(base)])[chosen] - hips[:, None]
    joints = rot.unrotate(rot.about_axis(rot.UP, yaws)[:, None], joints)
    first, count = _best(joints / gait.leg_length, fps)

    ends, inner = [first, first + count], slice(first, first + count)
    share = np.arange(count) / count
    origins, turns = (
        v[ends] + (v[inner] - signals.at_rows(v[ends], share)).mean(axis=0) for v in (hips, yaws)
    )
    velocity = rot.unrotate(rot.about_axis(rot.UP, turns.mean()), origins[1] - origins[0])
    velocity *= fps / count
    velocity *= rot.norm(velocity) > WALKING * gait.leg_length
    seam = float(rot.norm(joints[ends[1]] - joints[first]).mean())
    start = float(clip.times[chosen[first]])
    return Cycle(start, count / fps, origins, turns, velocity, seam)


def _best(joints: Array, fps: float) -> tuple[int, int]:
    """The first row and the number of rows."""
    poses = joints.reshape(len(joints), -1) / np.sqrt(joints.shape[1])
    states = np.hstack([poses, np.gradient(poses, axis=0) * fps * MOMENTUM])
    sums, squares = (np.cumsum(v, axis=0) for v in (poses, rot.dot(poses, poses)))
    found = []
    for count in range(int(np.ceil(PERIODS[0] * fps)), min(int(PERIODS[1] * fps) + 1, len(poses))):
        mean = (sums[count:] - sums[:-count]) / count
        spread = (squares[count:] - squares[:-count]) / count - rot.dot(mean, mean)
        seams = rot.norm(states[count:] - states[:-count])
        costs = (seams + STILL) / (np.sqrt(np.maximum(spread, 0)) + STILL / 2)
        costs = (costs + BREVITY * count / fps).round(3)  # so that the first of equals wins
        found.append((costs.min(), int(costs.argmin()), count))
    return min(found)[1:]
