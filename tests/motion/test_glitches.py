import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose
from footslip_addon.motion.generate.hop import HopSettings, generate_hop
from footslip_addon.motion.glitches import filled, find_glitches

from ..support.samples import opened, real, walk

CAPTURES = [
    "cmu/02_01.bvh",
    "cmu/02_03.bvh",
    "cmu/02_04.bvh",
    "cmu/49_03.bvh",
    "cmu_daz/10_03.bvh",
    "accad/Male1_B3_Walk.bvh",
    "parser_tests/threejs_pirouette.bvh",
]


def found(clip):
    return find_glitches(clip, list(range(len(clip.skeleton))), 0.85)


@pytest.mark.parametrize("fps", [20, 30, 120])
def test_generated_motion_has_none(fps):
    assert not found(walk(fps=fps, speed=2).clip).any()
    assert not found(generate_hop(HopSettings(fps=fps, height=0.15))).any()


@pytest.mark.parametrize("name", CAPTURES)
def test_the_legs_of_a_real_capture_have_none(name):
    gait = opened(real(name)).gait
    joints = {j for leg in gait.legs for j in gait.clip.skeleton.lineage(leg.ankle)}
    assert not find_glitches(gait.clip, sorted(joints), gait.leg_length).any()


@pytest.mark.parametrize("fps", [30, 60, 120])
@pytest.mark.parametrize("kind", ["flip", "turn", "spike"])
def test_seeded_glitches_are_found_exactly_and_mended(kind, fps):
    true, random = walk(fps=fps).clip, np.random.default_rng(fps)
    joints = [true.skeleton.names.index(name) for name in ("Hips", "LeftUpLeg", "RightFoot")]
    for _ in range(10):
        clip, seeded = true.copy(), np.zeros(true.rotations.shape[:2], bool)
        start, way = random.integers(5, len(clip) - 20), rot.unit(random.normal(size=3))
        at = slice(start, start + random.integers(1, fps // 10 + 1)), random.choice(joints)
        seeded[at] = True
        if kind == "spike":
            clip.translations[at] += way * random.uniform(0.25, 1)
        else:
            turn = rot.about_axis(way, np.pi if kind == "flip" else random.uniform(0.9, 2))
            clip.rotations[at] = rot.multiply(turn, clip.rotations[at])
        np.testing.assert_array_equal(found(clip), seeded)
        mended = Pose(filled(clip, seeded)).positions()
        assert rot.norm(mended - Pose(true).positions()).max() < 0.04


@pytest.mark.parametrize("fps", [20, 240])
def test_steady_travel_keeps_its_speed_across_a_gap(fps):
    clip = walk(fps=fps).clip.copy()
    clip.translations[:, 0] = clip.times[:, None] * [1, -3, 0]
    bad = np.zeros(clip.rotations.shape[:2], bool)
    bad[1 : fps // 2, 0] = bad[fps : 2 * fps, 0] = True
    np.testing.assert_allclose(filled(clip, bad).translations, clip.translations, atol=1e-9)
