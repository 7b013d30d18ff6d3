"""The features of HumanML3D and KIT-ML (Guo et al. 2022), to and from positions with Y up.

A row is half the turn to the next frame (1), the root's level step to it (2) and height (1), the
other joints' positions and 6D rotations, every joint's step, and four contacts. Positions and steps
are in the frame of the heading, which is the angle about Y that turns the body to face +Z.
"""

from dataclasses import dataclass

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.rotations import Array
from .layouts import LAYOUTS, Layout

Y, LEVEL = np.array([0.0, 1.0, 0.0]), np.array([1.0, 0.0, 1.0])
HEADING_BLUR = 20  # frames


@dataclass(frozen=True)
class Features:
    """The constants of one data set's own conversion."""

    layout: Layout
    bones: str  # the way that the bone to each joint after the root points, with no rotation
    arms: tuple[int, int]  # their first joints, whose rotations count from the heading
    across: tuple[list[int], list[int]]  # the first joints less the second lie across the body
    feet: list[int]
    still: float  # the square of the longest step that is a contact

    def joints(self, rows: Array) -> Array:
        """(..., frames, joints, 3) from (..., frames, columns), as `recover_from_ric` gives."""
        back = rot.about_axis(Y, -_headings(rows))
        steps = np.zeros((*rows.shape[:-1], 3))
        steps[..., 1:, ::2] = rows[..., :-1, 1:3]
        path = rot.rotate(back[..., :-1, :], steps).cumsum(axis=-2)
        local = rows[..., 1 : 1 + 3 * len(self.layout)].reshape(*rows.shape[:-1], -1, 3).copy()
        local[..., 0, :] = rows[..., 3:4] * Y
        return rot.rotate(back[..., :-1, None, :], local) + path[..., None, :]

    def rows(self, joints: Array, old: Array | None = None) -> Array:
        """(frames, columns) whose joints are these, moved so that the root starts over the origin.

        `old` are the rows before a change that kept the length. They give the heading, and the
        step past the last frame.
        """
        last, headings = _last_step(joints), self._facing(joints)
        if old is not None:
            before, own = self.joints(old), _headings(old)
            headings += own - self._facing(before)
            stored = old[-1, -4 - 3 * len(self.layout) : -4].reshape(-1, 3)
            if stored.any():
                last += rot.rotate(rot.about_axis(Y, -own[-2]), stored) - _last_step(before)
        headings[0] = 0
        turns, steps = (
            rot.about_axis(Y, headings),
            np.diff(joints, axis=0, append=joints[-1:] + last),
        )
        columns = (
            rot.wrap(np.diff(headings)) / 2,
            rot.rotate(turns[1:], steps[:, 0])[:, ::2],
            joints[:, 0, 1],
            rot.rotate(turns[:-1, None], joints[:, 1:] - joints[:, :1] * LEVEL),
            self._rotations(joints, turns[:-1]),
            rot.rotate(turns[:-1, None], steps),
            (steps[:, self.feet] ** 2).sum(axis=2) < self.still,
        )
        return np.hstack([each.reshape(len(joints), -1) for each in columns])

    def _facing(self, joints: Array) -> Array:
        """(frames + 1,) headings."""
        across = (joints[:, self.across[0]] - joints[:, self.across[1]]).sum(axis=1)
        forward = signals.blur(rot.cross(Y, rot.unit(across)), HEADING_BLUR)
        return np.pad(-np.arctan2(forward[:, 0], forward[:, 2]), (0, 1), "edge")

    def _rotations(self, joints: Array, heading: Array) -> Array:
        """(frames, joints − 1, 2, 3): the first two columns of each bone's own matrix."""
        parents = np.array(self.layout.parents)
        rest = [np.eye(3)["xyz".index(way[1])] * int(way[0] + "1") for way in self.bones.split()]
        bones = rot.arc(np.array(rest), (joints - joints[:, parents])[:, 1:])
        parents[list(self.arms)] = 0
        above = np.concatenate([heading[:, None], bones], axis=1)[:, parents[1:]]
        return rot.to_matrix(rot.multiply(rot.inverse(above), bones))[..., :2].swapaxes(2, 3)


def _headings(rows: Array) -> Array:
    """(..., frames + 1)"""
    return 2 * np.insert(rows[..., 0], 0, 0, axis=-1).cumsum(axis=-1)


def _last_step(joints: Array) -> Array:
    return joints[-1] - joints[-min(2, len(joints))]


FEATURES = {  # by the number of columns
    263: Features(
        LAYOUTS["humanml3d"],
        "+x -x +y -y -y +y -y -y +y +z +z +y +x -x +z -y -y -y -y -y -y",
        (13, 14),
        ([1, 17], [2, 16]),
        [7, 10, 8, 11],
        0.002,
    ),
    251: Features(
        LAYOUTS["kit"],
        "+y +y +y +y +x -y -y -x -y -y +x -y -y +z +z -x -y -y +z +z",
        (5, 8),
        ([16, 5], [11, 8]),
        [19, 20, 14, 15],
        0.05,
    ),
}
