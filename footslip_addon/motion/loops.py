"""Recognise a clip that loops, and play it on past both ends, so that edits see no seam."""

from dataclasses import dataclass

import numpy as np

from . import rotations as rot
from . import signals
from .clip import Clip, Pose
from .rotations import Array

MARGIN = 2.5  # seconds that are played on at each end
SAME_POSE = np.radians(0.6)
SMOOTH = 0.8  # the most by which one frame's move differs from the next, as a share, without jitter
SHORTEST = 5  # frames


@dataclass(frozen=True, eq=False)
class Loop:
    frames: int
    period: int  # one less than `frames` if the last repeats the first
    margin: int
    yaw: float  # each lap is turned by this about the origin, and then shifted
    shift: Array

    @property
    def middle(self) -> slice:
        """The clip itself, within its unrolled form."""
        return slice(self.margin, self.margin + self.frames)

    @property
    def _laps(self) -> tuple[Array, Array]:
        frames = np.arange(-self.margin, self.frames + self.margin)
        laps = np.where((frames >= 0) & (frames < self.frames), 0, frames // self.period)
        return laps, frames - laps * self.period

    def repeat(self, values: Array) -> Array:
        """Unroll (frames, ...) values, or (frames − 1, ...) values of the steps between frames."""
        rows = self._laps[1][: len(values) + 2 * self.margin]
        return values[np.minimum(rows, len(values) - 1)]

    def repeat_vectors(self, vectors: Array) -> Array:
        return rot.rotate(rot.about_axis(rot.UP, self._laps[0] * self.yaw), self.repeat(vectors))

    def repeat_heights(self, heights: Array) -> Array:
        """(frames, n), which climb with each lap."""
        return self.repeat(heights) + self._laps[0][:, None] * self.shift[2]

    def unroll(self, clip: Clip) -> Clip:
        laps, rows = self._laps
        out, every = clip[rows], np.arange(laps[0], laps[-1] + 1)
        moves = rot.rotate(rot.about_axis(rot.UP, every * self.yaw), self.shift)
        starts = np.cumsum(moves, axis=0) - moves
        turn = rot.about_axis(rot.UP, laps * self.yaw)[:, None]
        shift = (starts - starts[-laps[0]])[laps - laps[0], None]
        roots = clip.skeleton.roots
        out.rotations[:, roots] = rot.multiply(turn, out.rotations[:, roots])
        out.translations[:, roots] = rot.rotate(turn, out.translations[:, roots]) + shift
        return out

    def rolled_up(self, unrolled: Clip, edited: Clip) -> Clip:
        """One lap of an edit that leaves the roots' rotations alone.

        Towards its end it takes on the change made one lap before, so it meets its own start.
        """
        own = np.arange(self.margin, self.margin + self.frames)
        left = self.margin + self.period - own
        share = signals.ease_out(left / min(self.period / 2, self.margin / 4))[:, None, None]
        out, ending = edited[own], np.flatnonzero(share[:, 0, 0])
        now, then = own[ending], own[ending] - self.period

        change = rot.between(unrolled.rotations[then], edited.rotations[then])
        goal = rot.multiply(change, unrolled.rotations[now])
        rest = rot.to_rotvec(rot.between(edited.rotations[now], goal))
        out.rotations[ending] = rot.multiply(
            rot.from_rotvec(share[ending] * rest), edited.rotations[now]
        )
        move = edited.translations[then] - unrolled.translations[then]
        roots = edited.skeleton.roots
        move[:, roots] = rot.rotate(rot.about_axis(rot.UP, self.yaw), move[:, roots])
        move -= edited.translations[now] - unrolled.translations[now]
        out.translations[ending] += share[ending] * move
        return out


def find_loop(clip: Clip, pelvis: int, slack: float = 1.0) -> Loop | None:
    """A loop ends in its first pose, or one frame short of it, wherever the body has got to.

    The two poses may differ by the movement of `slack` frames.
    """
    body = clip.skeleton.descendants(pelvis)
    if len(clip) < SHORTEST:
        return None
    seam = clip[np.arange(-3, 3)]
    pose, turns = Pose(seam), rot.continuous(seam.rotations[:, body])
    place, facing = pose.position(pelvis), rot.continuous(pose.rotation(pelvis))
    steps, bends = (rot.norm(np.diff(turns, order, axis=0)).mean(axis=1) for order in (1, 2))
    beside = np.delete(steps, 2)
    same = rot.angle_between(turns[2], turns[3]).max() < SAME_POSE
    runs_on = steps[2] < 1.4 * beside.max() and bends[1:3].max() < beside.mean()
    if same or steps[2] < beside.min() / 4 or _nearly_closed(pose, pelvis, body, slack):
        period, end, lap = len(clip) - 1, place[2], rot.between(facing[3], facing[2])
    elif runs_on:
        period, end = len(clip), 2 * place[2] - place[1]
        lap = rot.between(facing[3], 2 * facing[2] - facing[1])
    else:
        return None
    turn = rot.to_rotvec(rot.unit(lap))
    if rot.norm(turn[:2]) > np.radians(3):
        return None
    yaw = float(turn[2]) if abs(turn[2]) > np.radians(3) else 0.0
    shift = end - rot.rotate(rot.about_axis(rot.UP, yaw), place[3])
    return Loop(len(clip), period, round(MARGIN * clip.fps), yaw, shift)


def _nearly_closed(seam: Pose, pelvis: int, body: list[int], slack: float) -> bool:
    """Whether the last of three frames repeats the first of the next three, to `slack` frames.

    A seam that was matched by eye does. It goes by where the joints are, so fingers count little.
    """
    places = seam.positions()[:, body] - seam.position(pelvis)[:, None]
    moves = np.diff(rot.unrotate(seam.rotation(pelvis)[:, None], places), axis=0)
    usual, gap = rot.norm(moves[[1, 3]]).mean(), rot.norm(moves[2]).mean()
    jitter = rot.norm(moves[[0, 4]] - moves[[1, 3]]).mean()
    # A gap that lies along the motion is a cut between two frames, and no attempt at a seam.
    ahead = moves[[1, 3]].mean(axis=0)
    frames_wide = np.clip(gap / max(usual, 1e-9), 1, slack)
    late = abs((moves[2] * ahead).sum()) > frames_wide * (ahead**2).sum() / 4
    return bool(gap < slack * usual and jitter < SMOOTH * usual and not late)
