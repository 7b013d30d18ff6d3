"""How far two bakes of one garment differ, in shape and in motion. Needs no Blender.

Which way a fold falls is chance, and two all but equal fabrics can lie 30 mm apart, vertex for
vertex. So three lengths are averaged over the clip, in bands from the pins to the hem:

narrowing  how much nearer any two vertices of the band are than they were at rest
folding    the same for vertices a hand's breadth apart, as if the whole garment shrank so
flutter    how far a vertex moves in a tenth of a second, apart from the body's own motion
"""

import numpy as np

from ...motion import rotations as rot
from ...motion.rotations import Array

BANDS = 4
SPAN = 0.06  # of the garment's diagonal: 8 cm on the short skirt
MOMENT = 0.1  # seconds
MOST_SAMPLES = 1500  # vertices
PARTNERS = 4  # of each kind, for each vertex


class Drape:
    def __init__(self, rest: Array, pinned: Array, pins: Array, fps: float) -> None:
        """`pinned` is how the garment would move if all of it were pinned."""
        free, held = np.flatnonzero(pins < 1), rest[pins >= pins.max() / 2]
        chosen = free[:: -(-len(free) // MOST_SAMPLES)]
        reach = np.array([rot.norm(held - point).min() for point in rest[chosen]])
        self._bands = np.array_split(chosen[np.argsort(reach)], min(BANDS, len(chosen)))
        self._rest, self._pinned = rest, pinned
        self._lag = min(max(round(MOMENT * fps), 1), len(pinned) - 1)

        span = SPAN * rot.norm(np.ptp(rest, axis=0))
        chance = np.random.RandomState(0)  # whose numbers numpy promises to keep

        def near(vertex: int) -> Array:
            return np.argsort(np.abs(rot.norm(rest - rest[vertex]) - span))[: 3 * PARTNERS : 3]

        self._near = [np.array([near(vertex) for vertex in band]) for band in self._bands]
        self._far = [chance.choice(band, (len(band), PARTNERS)) for band in self._bands]

    def profile(self, bake: Array) -> Array:
        """(bands, the three lengths), in millimetres."""

        def shortening(band: Array, partners: Array) -> float:
            rest = rot.norm(self._rest[band, None] - self._rest[partners]).mean()
            now = [rot.norm(bake[:, band] - bake[:, each]).mean() for each in partners.T]
            return float(rest - np.mean(now))

        lengths = []
        for band, near, far in zip(self._bands, self._near, self._far, strict=True):
            astray = bake[:, band] - self._pinned[:, band]
            flutter = rot.norm(astray[self._lag :] - astray[: -self._lag]).mean()
            lengths.append((shortening(band, far), shortening(band, near) / SPAN, flutter))
        return 1e3 * np.array(lengths)


def distance(a: Array, b: Array) -> Array:
    """Between profiles, in millimetres: the root mean square over the bands."""
    return np.sqrt(rot.dot(a - b, a - b).mean(axis=-1))


def is_stiffer(a: Array, b: Array) -> Array:
    """Whether the first is both less narrowed and less folded."""
    return ((a - b).mean(axis=-2)[..., :2] < 0).all(axis=-1)
