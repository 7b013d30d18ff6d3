"""Find stiffnesses whose bakes lie at even distances. Needs no Blender.

A bake's drape is a noisy function of its stiffness. So every bake is kept, the most even chain
through them all is chosen, and the next round tries where that chain's levels ought to be.
"""

from collections.abc import Callable

import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from .drape import distance, is_stiffer

GRID = 512  # stiffnesses from limp to rigid
ENOUGH = (0.15, 0.15, 0.22, 0.25, 0.29, 0.29)  # the unevenness that ends each round

Probe = Callable[[list[float], int], list[Array | None]]  # profiles in a round; None if one failed


def unevenness(steps: Array) -> float:
    """How far the worst step is from their mean, as a share of it."""
    return float(np.abs(steps / steps.mean() - 1).max()) if steps.any() else 0.0


def respace(count: int, probe: Probe) -> list[float]:
    """Stiffnesses from 0 to 1, or from the nearest to those that could be baked."""
    tried: dict[int, Array | None] = {}
    chain: list[int] = []
    wanted = np.linspace(0, GRID, count).round().astype(int).tolist()
    for number, enough in enumerate(ENOUGH, 1):
        tried.update(zip(wanted, probe([k / GRID for k in wanted], number), strict=True))
        good = {k: profile for k, profile in sorted(tried.items()) if profile is not None}
        if len(good) < 2:
            break
        if len(good) < count:
            goals = np.linspace(min(good), max(good), count)[1:-1]
            wanted = _untried(goals, tried, good)
            continue
        chain, steps, rising = _best_chain(good, count)
        if count == 2 or (rising and unevenness(steps) <= enough):
            break
        along = np.append(0, np.cumsum(steps + 1e-9))
        even = np.linspace(0, along[-1], count)
        misses = np.abs(even - along)[1:-1]
        moved = (misses >= min(0.1 * steps.mean(), misses.max())) | (not rising) | (number > 2)
        wanted = _untried(np.interp(even, along, chain)[1:-1][moved], tried, good)
    if not chain:
        raise FootslipError(f"only {len(good)} of {len(tried)} fabrics could be simulated")
    return [k / GRID for k in chain]


def _untried(goals: Array, tried: dict[int, Array | None], good: dict[int, Array]) -> list[int]:
    free = sorted(set(range(min(good), max(good))) - set(tried))
    return [free.pop(int(np.abs(free - goal).argmin())) for goal in goals[: len(free)]]


def _best_chain(good: dict[int, Array], count: int) -> tuple[list[int], Array, bool]:
    """From the first to the last, with its steps, and whether each is stiffer to look at."""
    profiles = np.array(list(good.values()))
    apart = distance(profiles[:, None], profiles)
    falling = ~is_stiffer(profiles, profiles[:, None])
    backward = np.where(np.tri(len(good), dtype=bool), np.inf, 0)
    found = []
    for step in (apart[0, -1] + 1e-9) / (count - 1) * np.geomspace(0.9, 3, 60):
        # A high power makes the worst step count most.
        costs = np.minimum(np.abs(apart / step - 1), 3) ** 6 + 1e3 * falling + backward
        totals, sources = np.where(np.arange(len(good)), np.inf, 0), list[Array]()
        for _ in range(count - 1):
            through = totals[:, None] + costs
            totals, sources = through.min(axis=0), [through.argmin(axis=0), *sources]
        chain = [len(good) - 1]
        for source in sources:
            chain.insert(0, int(source[chain[0]]))
        pairs = chain[:-1], chain[1:]
        found.append((int(falling[pairs].sum()), unevenness(apart[pairs]), chain))
    falls, _, chain = min(found)
    return np.array(list(good))[chain].tolist(), apart[chain[:-1], chain[1:]], not falls
