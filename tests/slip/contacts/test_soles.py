from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import at_rest
from footslip_addon.motion.skin import Skin

from ...support.boots import booted


@pytest.mark.parametrize("toes", [True, False])
def test_heel_ball_and_tip_are_where_the_boot_has_them(toes):
    sole = booted(heel=0.09, toe=0.26, width=0.12, toes=toes).gait().legs[0].sole
    ball = -0.135 if toes else -0.26  # a stiff boot rolls over its front edge
    expected = [(0, 0.09, -0.08), (0, ball, -0.08), (0, -0.26, -0.08)]
    assert np.allclose([sole.heel, sole.ball, sole.tip], expected, atol=1e-6)
    assert sole.width == pytest.approx(0.12)


def test_a_foot_that_is_modelled_pointing_down_still_shows_its_sole():
    figure, turn = booted(toes=False), rot.about_axis(np.array([1.0, 0, 0]), np.radians(40))
    ankles = figure.skeleton.rest_positions()[figure.skin.joints[:, 0]]
    points = ankles + rot.rotate(turn, figure.skin.points - ankles)
    sole = replace(figure, skin=replace(figure.skin, points=points)).gait().legs[0].sole
    assert sole.up @ rot.rotate(turn, rot.UP) > np.cos(np.radians(1.5))


@pytest.mark.parametrize("seed", range(4))
def test_the_few_vertices_that_are_kept_reach_as_low_as_all(seed):
    random, figure = np.random.default_rng(seed), booted()
    rows = np.repeat(np.arange(len(figure.skin.points)), 20)
    skin = figure.skin
    bumps = random.normal(0, 0.008, (len(rows), 3))
    figure = replace(
        figure, skin=Skin(skin.points[rows] + bumps, skin.joints[rows], skin.weights[rows])
    )
    clip, legs = at_rest(figure.skeleton, 50, 30), figure.gait().legs
    for leg in legs:
        clip.rotations[:, leg.ankle] = rot.from_rotvec(random.normal(0, 0.5, (50, 3)))
        clip.rotations[:, leg.ball] = rot.about_axis(leg.sole.right, random.uniform(-0.3, 1, 50))
    found = figure.gait().with_clip(clip).sole_heights
    assert len(legs[0].sole.parts) < 0.25 * len(rows) / 2
    assert np.abs(found - figure.lowest(clip)).max() < 0.004
    assert np.abs(found - figure.lowest(clip)).mean() < 0.0003


def test_a_skin_without_both_feet_gives_no_soles():
    figure = booted()
    left = slice(len(figure.skin.points) // 2)
    skin = Skin(*(each[left] for each in vars(figure.skin).values()))
    assert [leg.sole for leg in replace(figure, skin=skin).gait().legs] == [None, None]
