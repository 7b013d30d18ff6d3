"""Real captures with the damage of cameras, generators and suits, against the undamaged ones."""

import numpy as np
import pytest

from ...support.damage import HALVES
from ...support.samples import repaired

# Slip in mm, and the percentage of stances under 5 mm.
TARGETS = {"one camera": (5, 90), "generator": (1, 97), "suit": (1, 97)}


@pytest.mark.parametrize("kind", TARGETS)
def test_one_cleanup_meets_its_targets(kind):
    scores = [score for name in HALVES["tuned"] if (score := repaired(name, kind))]
    mean = {figure: np.mean([score[figure] for score in scores]) for figure in scores[0]}
    assert mean["slip before"] > 15
    assert mean["slip"] <= TARGETS[kind][0]
    assert mean["held"] >= TARGETS[kind][1]
    assert mean["level"] <= 8
    assert mean["shake"] <= 1.3
    assert mean["snap"] <= 1.25
    assert not mean["understated"]
    assert max(score["second pass"] for score in scores) <= 2
    if kind == "one camera":
        assert mean["shake"] >= 0.7
        assert mean["pose"] <= mean["pose before"]


def test_a_glitch_in_heavy_noise_is_not_left_for_a_second_cleanup():
    assert repaired("cmu/35_01.bvh", "one camera", 1, 60)["second pass"] <= 2
