"""How much halving staircases shrink a JND, found by running them on an observer who is known.

They end on steps far finer than a JND, which makes a fit steeper than a penalty can offset.
"""

import numpy as np

from ..experiment.session.procedures import Staircase
from ..files import Json
from ..motion.rotations import Array
from .fits import REPLICATES, fit_rows
from .stats.psychometric import Curve


def shrinkage(
    curve: Curve, rules: Json, levels: Array, step: float, pse: float, jnd: float
) -> float:
    """The mean penalised JND over the true one."""
    chances, random = curve.chance((levels - pse) / jnd), np.random.default_rng(0)
    shown, seen = np.zeros((2, REPLICATES, len(levels)))
    rest = step, rules["down_ratio"], rules["halvings"], rules["reversals"]
    for row in range(REPLICATES):
        for rising in (True, False):
            track = Staircase(levels.tolist(), rising, *rest)
            while track.progress() < 1:
                answer = bool(random.random() < chances[track.place])
                shown[row, track.place] += 1
                seen[row, track.place] += answer
                track.take(answer)
    found = [fit.penalised[1] for fit in fit_rows(curve, levels, shown, seen) if fit.found]
    return float(np.mean(found)) / jnd if found else 1.0
