"""Space a sweep's levels evenly, by measuring how far their bakes differ in shape and motion.

Which way a fold falls is chance, and two almost equal fabrics can lie 30 mm apart, vertex for
vertex. So three lengths are averaged over the clip, in bands from the pins to the hem:

narrowing  how much nearer any two vertices of the band are than they were at rest
folding    the same for vertices a hand's breadth apart, as if the whole garment shrank so
flutter    how far a vertex moves in a tenth of a second, apart from the body's own motion
"""

from collections.abc import Callable

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.rotations import Array

BANDS = 4
NEAR_SPAN = 0.06  # of the garment's diagonal, between near vertices: 8 cm on the short skirt
FLUTTER_LAG = 0.1  # seconds over which flutter is measured
MAX_SAMPLES = 1500  # vertices
PARTNERS = 4  # near ones, and as many far ones, that each vertex is compared with
GRID = 512  # stiffnesses from limp to rigid
TOLERANCES = (0.15, 0.15, 0.22, 0.25, 0.29, 0.29)  # the unevenness that each round accepts

# Bakes these stiffnesses in this round, and returns their profiles, or None where a bake failed.
Probe = Callable[[list[float], int], list[Array | None]]


class DrapeMeter:
    def __init__(self, rest: Array, pinned: Array, pins: Array, fps: float) -> None:
        """In metres: `rest` is (vertices, 3), and `pinned` (frames, vertices, 3) is how the garment
        would move if all of it were pinned. `pins` is (vertices,), from 0 to 1.
        """
        free, anchors = np.flatnonzero(pins < 1), rest[pins >= pins.max() / 2]
        chosen = free[:: -(-len(free) // MAX_SAMPLES)]
        from_pins = np.array([rot.norm(anchors - point).min() for point in rest[chosen]])
        self._bands = np.array_split(chosen[np.argsort(from_pins)], min(BANDS, len(chosen)))
        self._rest, self._pinned = rest, pinned
        self._lag = min(max(round(FLUTTER_LAG * fps), 1), len(pinned) - 1)

        span = NEAR_SPAN * rot.norm(np.ptp(rest, axis=0))
        rng = np.random.RandomState(0)  # numpy promises that its numbers never change

        def near(vertex: int) -> Array:
            return np.argsort(np.abs(rot.norm(rest - rest[vertex]) - span))[: 3 * PARTNERS : 3]

        self._near = [np.array([near(vertex) for vertex in band]) for band in self._bands]
        self._far = [rng.choice(band, (len(band), PARTNERS)) for band in self._bands]

    def profile(self, bake: Array) -> Array:
        """(bands, 3): narrowing, folding and flutter in mm, of a (frames, vertices, 3) bake."""

        def shortening(band: Array, partners: Array) -> float:
            rest = rot.norm(self._rest[band, None] - self._rest[partners]).mean()
            now = [rot.norm(bake[:, band] - bake[:, each]).mean() for each in partners.T]
            return float(rest - np.mean(now))

        lengths = []
        for band, near, far in zip(self._bands, self._near, self._far, strict=True):
            relative = bake[:, band] - self._pinned[:, band]
            flutter = rot.norm(relative[self._lag :] - relative[: -self._lag]).mean()
            lengths.append((shortening(band, far), shortening(band, near) / NEAR_SPAN, flutter))
        return 1e3 * np.array(lengths)


def drape_distance(a: Array, b: Array) -> Array:
    """Millimetres between (..., bands, 3) profiles: the root mean square over the bands."""
    return np.sqrt(rot.dot(a - b, a - b).mean(axis=-1))


def is_stiffer(a: Array, b: Array) -> Array:
    """Whether profile `a` is both less narrowed and less folded than profile `b`."""
    return ((a - b).mean(axis=-2)[..., :2] < 0).all(axis=-1)


def unevenness(steps: Array) -> float:
    """How far the worst of the (steps,) is from their mean, as a share of the mean."""
    return float(np.abs(steps / steps.mean() - 1).max()) if steps.any() else 0.0


def respace(count: int, probe: Probe) -> list[float]:
    """Choose `count` stiffnesses from 0 to 1, or the nearest that bake, whose drapes step evenly.

    Drape is a noisy function of stiffness. So every bake is kept, the most even chain through them
    all is chosen, and the next round tries where that chain's levels ought to be.
    """
    tried: dict[int, Array | None] = {}
    chain: list[int] = []
    wanted = np.linspace(0, GRID, count).round().astype(int).tolist()
    for number, tolerance in enumerate(TOLERANCES, 1):
        tried.update(zip(wanted, probe([k / GRID for k in wanted], number), strict=True))
        baked = {k: profile for k, profile in sorted(tried.items()) if profile is not None}
        if len(baked) < 2:
            break
        if len(baked) < count:
            goals = np.linspace(min(baked), max(baked), count)[1:-1]
            wanted = _untried(goals, tried, baked)
            continue
        chain, steps, rising = _best_chain(baked, count)
        if count == 2 or (rising and unevenness(steps) <= tolerance):
            break
        along = np.append(0, np.cumsum(steps + 1e-9))
        even = np.linspace(0, along[-1], count)
        misses = np.abs(even - along)[1:-1]
        moved = (misses >= min(0.1 * steps.mean(), misses.max())) | (not rising) | (number > 2)
        wanted = _untried(np.interp(even, along, chain)[1:-1][moved], tried, baked)
    if not chain:
        raise FootslipError(f"only {len(baked)} of {len(tried)} fabrics could be simulated")
    return [k / GRID for k in chain]


def _untried(goals: Array, tried: dict[int, Array | None], baked: dict[int, Array]) -> list[int]:
    free = sorted(set(range(min(baked), max(baked))) - set(tried))
    return [free.pop(int(np.abs(free - goal).argmin())) for goal in goals[: len(free)]]


def _best_chain(baked: dict[int, Array], count: int) -> tuple[list[int], Array, bool]:
    """The most even chain from first to last, its steps in mm, and whether each looks stiffer."""
    profiles = np.array(list(baked.values()))
    apart = drape_distance(profiles[:, None], profiles)
    falling = ~is_stiffer(profiles, profiles[:, None])
    backward = np.where(np.tri(len(baked), dtype=bool), np.inf, 0)
    found = []
    for step in (apart[0, -1] + 1e-9) / (count - 1) * np.geomspace(0.9, 3, 60):
        # A high power makes the worst step count most.
        costs = np.minimum(np.abs(apart / step - 1), 3) ** 6 + 1e3 * falling + backward
        totals, sources = np.where(np.arange(len(baked)), np.inf, 0), list[Array]()
        for _ in range(count - 1):
            through = totals[:, None] + costs
            totals, sources = through.min(axis=0), [through.argmin(axis=0), *sources]
        chain = [len(baked) - 1]
        for source in sources:
            chain.insert(0, int(source[chain[0]]))
        pairs = chain[:-1], chain[1:]
        found.append((int(falling[pairs].sum()), unevenness(apart[pairs]), chain))
    falls, _, chain = min(found)
    return np.array(list(baked))[chain].tolist(), apart[chain[:-1], chain[1:]], not falls
