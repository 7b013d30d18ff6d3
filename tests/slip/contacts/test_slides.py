"""Sparse keys: the whole of each stance is held, or the result is in doubt."""

import numpy as np
import pytest

from footslip_addon.motion import two_bone
from footslip_addon.motion.clip import Pose

from ...support import faults
from ...support.samples import beside, cleaned, gait_of, opened, walk
from ...support.sparse_keys import curve, decimated, ik_cycle


def worst_mm(clip, stances):
    balls = 1e3 * Pose(clip).positions(faults.BALLS)[..., :2]
    return max(np.linalg.norm(balls[a:b, f] - balls[a, f], axis=1).max() for f, a, b in stances)


def fk_walk(fps, pace, every, linear, speed):
    """And the stances that it had before it lost its keys."""
    true = faults.walking(fps, speed=pace, seconds=3.3)
    clip = decimated(true, every, linear, speed)
    return clip, [(f, a, b) for f, a, b in faults.rests(true) if a > 2 and b < len(clip) - 2]


@pytest.mark.parametrize(
    "keys",
    [
        (30, 1.1, 3, False, 1.15),
        (30, 1.1, 4, False, 0.8),
        (30, 1.1, 5, False, 1),
        (24, 1.6, 3, True, 0.8),
    ],
)
def test_a_decimated_fk_walk_is_held_through_the_stances_that_it_had(keys):
    clip, stances = fk_walk(*keys)
    assert worst_mm(clip, stances) > 25
    assert worst_mm(cleaned(gait_of(clip)).clip, stances) < 2


@pytest.mark.parametrize("keys", [(30, 1.1, 6, True, 1), (24, 1.6, 6, True, 1)])
def test_a_foot_that_is_left_to_drag_along_the_floor_is_a_doubt(keys):
    clip, stances = fk_walk(*keys)
    result = cleaned(gait_of(clip))
    assert worst_mm(result.clip, stances) > 50
    assert "slides_between_contacts" in [doubt.note.code for doubt in result.doubts]


@pytest.mark.parametrize(
    "keys",
    [
        {"fps": 60},
        {"fps": 30, "speed": 1.25, "dip": -0.008},
        {"speed": 0.75, "dip": 0.005},
        {"stance": 0.35, "lap": 0.7, "pace": 2.5},
        {"stance": 0.35, "lap": 0.7, "pace": 2.5, "fps": 30, "speed": 1.2, "dip": 0.005},
    ],
)
def test_an_eased_ik_foot_is_held_between_its_contact_keys_and_no_longer(keys):
    clip, stances = ik_cycle(**keys, laps=2)
    gait, inner = gait_of(clip), [(foot, a + 1, b - 1) for foot, a, b in stances]
    down, spare = gait.contacts.down.any(axis=2), round(0.05 * clip.fps)
    for foot, start, stop in stances:
        assert down[start + 1 : stop - 1, foot].all()
        assert not down[start - 1 - spare, foot]
    assert worst_mm(clip, inner) > 25
    result = cleaned(gait)
    assert worst_mm(result.clip, inner) < 2
    assert not result.doubts


@pytest.mark.parametrize("lifts", [True, False])
def test_a_standing_foot_that_slides_off_is_in_its_stance_unless_it_shuffles_to_another(lifts):
    clip, leg = faults.standing(), walk().legs[0]
    keys, ankle = np.array([0, 40, 46, 52, 70, 76, 119]), Pose(clip).position(leg.ankle)
    ankle[:, 1] -= curve(keys, np.array([0, 0, 0.12, 0.12, 0.12, 0.12, 0.12]), len(clip))
    ankle[:, 2] += curve(keys, np.array([0, 0, 0, 0.15, 0.15, 0, 0]) * lifts, len(clip))
    two_bone.reach(clip, leg.chain, ankle, np.array([1.0, 0, 0]))
    assert gait_of(clip).contacts.down[40:46, 0].any(axis=1).all() == lifts


@pytest.mark.parametrize(("file", "name"), [("cesium_man.gltf", ""), ("knight.glb", "Running_B")])
def test_a_slow_landing_and_a_small_runners_flight_raise_no_doubt(file, name):
    assert not cleaned(opened(beside(f"characters/{file}"), clip=name).gait).doubts
