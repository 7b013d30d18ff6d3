"""What real sources do to a clean capture, and how far a cleanup gets back to it.

The damage is done to the numbers in a BVH file, and scored on what the reference reader reads, so
none of it passes through Footslip. Lengths are for thigh + shin = 0.85 m. The files are Y up.
"""

import zlib

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from . import reference
from .scoring import LOCOMOTION, OTHER_MOTION, SIDES, Scored, length

# Every capture on a level floor. The constants were tuned on the first half only.
_LEVEL = ("dance", "standing", "hops", "jump", "kick", "start, hop and stop")
_CAPTURES = LOCOMOTION + [OTHER_MOTION[kind] for kind in _LEVEL]
HALVES = {"tuned": _CAPTURES[::2], "held out": _CAPTURES[1::2]}
LEG_JOINTS = [side + part for side in SIDES for part in ("UpLeg", "Leg", "Foot", "ToeBase")]


def _bell(sigma):
    lags = np.arange(-np.ceil(3.5 * sigma), np.ceil(3.5 * sigma) + 1)
    return np.exp(-((lags / sigma) ** 2) / 2)


def _filtered(padded, weights):
    return sliding_window_view(padded, len(weights), axis=0) @ weights


class Source:
    """A capture at about `fps`, without its rest pose. Each kind of damage gives new rows."""

    def __init__(self, path, first_frame, fps, folder):
        read = reference.read(path)
        step = max(round(1 / fps / read.frame_time), 1)
        self._header, self._seed = path.read_text().split("MOTION")[0], path.name.encode()
        self.rows, self.fps = read.rows[first_frame::step], 1 / (step * read.frame_time)
        self.truth = Scored(self.save(self.rows, folder / "truth.bvh"), 0)
        columns = [(joint, name) for joint, names in enumerate(read.channels) for name in names]
        self._angles = [k for k, (_, name) in enumerate(columns) if name.endswith("rotation")]
        places = [
            [columns.index((joint, f"{axis}position")) for axis in "XZY"]
            for joint, names in enumerate(read.channels)
            if "Xposition" in names
        ]
        self._root = max(places, key=lambda own: self.rows[:, own].std(axis=0).sum())

    def save(self, rows, path):
        with path.open("w") as file:
            file.write(
                f"{self._header}MOTION\nFrames: {len(rows)}\nFrame Time: {1 / self.fps:.8f}\n"
            )
            np.savetxt(file, rows, fmt="%.6f")
        return path

    def damaged(self, kind, size=1.0, seed=0):
        self._rng = np.random.default_rng([zlib.crc32(self._seed), seed])
        rows = self.rows.copy()
        rows[:, self._angles] = np.unwrap(rows[:, self._angles], period=360, axis=0)
        rows, degrees, metres = KINDS[kind](self, rows, size)
        rows[:, self._angles] += size * degrees
        rows[:, self._root] += size * metres / self.truth.scale
        return rows

    def _noise(self, columns, seconds=0.0):
        """Of deviation 1. It is white, or else changes over about these seconds."""
        bell = _bell(seconds * self.fps) if seconds else np.ones(1)
        white = self._rng.standard_normal((len(self.rows) + len(bell) - 1, columns))
        return _filtered(white, bell / np.linalg.norm(bell))

    def _blurred(self, rows, seconds):
        bell = _bell(seconds * self.fps)
        padded = np.pad(rows, [(len(bell) // 2,) * 2, (0, 0)], "reflect", reflect_type="odd")
        return _filtered(padded, bell / bell.sum())

    def one_camera(self, rows, _):
        """Shaking joints, and a root that wanders over the ground and in height."""
        count = len(self._angles)
        degrees = 1.2 * self._noise(count, 0.08) + 0.5 * self._noise(count)
        return rows, degrees, self._noise(3, 0.5) * (0.06, 0.06, 0.025) + 0.004 * self._noise(3)

    def filtered_camera(self, rows, _):
        """The same after an estimator's own filter, which leaves slow errors and no jitter."""
        degrees = 1.2 * self._noise(len(self._angles), 0.12)
        return self._blurred(rows, 0.03), degrees, self._noise(3, 0.5) * (0.06, 0.06, 0.025)

    def generator(self, rows, size):
        """Too smooth, with a root whose speed and height do not fit the legs."""
        rows = self._blurred(rows, 0.05 * size)
        moves = np.diff(rows[:, self._root[:2]], axis=0, prepend=rows[:1, self._root[:2]])
        astray = np.cumsum(0.2 * self._noise(1, 0.6) * moves * self.truth.scale, axis=0)
        return rows, 0.0, np.hstack([astray, 0.02 + 0.015 * self._noise(1, 0.5)])

    def suit(self, rows, _):
        """Each sensor a little askew, and a root that creeps sideways and upwards."""
        way, times = self._rng.uniform(0, 2 * np.pi), np.arange(len(rows))[:, None] / self.fps
        creep = times * (0.05 * np.cos(way), 0.05 * np.sin(way), 0.01)
        return rows, 1.5 * self._rng.standard_normal(len(self._angles)), creep


KINDS = {
    "one camera": Source.one_camera,
    "filtered camera": Source.filtered_camera,
    "generator": Source.generator,
    "suit": Source.suit,
}


def against_truth(truth, path):
    """A file's figures, over the stances that were labelled on the undamaged `Scored` capture."""
    joints, step = truth.read(path), max(round(0.05 * truth.fps), 1)
    slips = np.array(truth.slips_mm(joints))
    heights = np.array([np.median(joints[s + "ToeBase"][a:b, 2]) for s, a, b in truth.runs])

    def legs(each):
        return np.stack([each[name] for name in LEG_JOINTS], axis=1)

    def shake(each):
        return length(np.diff(legs(each), 2, axis=0)).mean() * truth.fps**2

    def snap(each):
        return truth.snap(each) * (truth.fps / step) ** 2

    got, right = (legs(each) - each["Hips"][:, None] for each in (joints, truth.joints))
    return {
        "slip": slips.mean(),
        "held": 100 * np.mean(slips <= 5),
        "level": 1e3 * np.abs(heights - np.median(heights)).mean(),
        "shake": shake(joints) / max(shake(truth.joints), 2),  # m/s²
        "snap": snap(joints) / max(snap(truth.joints), 50),  # rad/s²
        "pose": 1e3 * length(got - right).mean(),
    }
