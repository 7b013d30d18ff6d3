"""A level walk on stairs and ramps, judged by boots that are skinned without the product."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from footslip_addon.motion.clip import Clip, Pose
from footslip_addon.motion.skin import Skin
from footslip_addon.slip.clean.settings import CleanInputs
from footslip_addon.slip.clean.terrain import Surface
from footslip_addon.slip.contacts.foot import BALL
from footslip_addon.slip.measure.steps import measure_steps

from ...support.bipeds import SOURCES, TARGETS
from ...support.boots import booted
from ...support.crawls import faster
from ...support.retargeting import knee_accelerations, retarget, skin_strays
from ...support.samples import beside, cleaned, gait_of, opened, real, walk
from ...support.skinning import Gltf

FPS = 30
SHOES, LONG_BOOTS = {"heel": 0.05, "toe": 0.21}, {"heel": 0.1, "toe": 0.34, "width": 0.2}


def stairs(rise, degrees=0, count=99, start=1):
    ahead = np.array([np.sin(np.radians(degrees)), -np.cos(np.radians(degrees)), 0])
    return lambda points: rise * np.ceil((points @ ahead - start) / 0.3).clip(0, count)


def ramp(degrees):
    return lambda points: np.tan(np.radians(degrees)) * (-points[..., 1] - 0.5).clip(0)


@cache
def level(soft_heels=False, **boots):
    """The figure and its planted walk. Soft heels are weighted partly to the shins."""
    figure = booted(**boots)
    if soft_heels:
        skin = figure.skin
        share = 0.5 * (skin.points[:, 1] > figure.skeleton.rest_positions()[skin.joints[:, 0], 1])
        joints = np.column_stack([skin.joints, skin.joints[:, 0] - 1])
        weights = np.column_stack([skin.weights * (1 - share[:, None]), share])
        figure = replace(figure, skin=Skin(skin.points, joints, weights))
    own = walk(speed=1.4, fps=FPS, seconds=3.8).clip  # which is no loop
    clip = Clip(figure.skeleton, own.rotations, own.translations, FPS)
    return figure, cleaned(figure.gait(clip)).gait


def on(heights, **boots):
    """The level gait, the result, and the (frames, feet, vertices, 3) boots over their ground."""
    figure, gait = level(**boots)
    result = cleaned(gait, CleanInputs(surface=Surface(heights)))
    assert {note.code for note in result.notes} <= {"steps_moved"}
    skin = figure.vertices(result.clip)
    skin[..., 2] -= heights(skin)
    assert skin[..., 2].min() > -0.005
    return gait, result, skin


def slide_mm(gait, skin):
    stances = (skin[s.start + 1 : s.stop - 1, s.foot] for s in gait.stances if s.whole)
    return 1e3 * max(skin_strays(each)[0].max() for each in stances)


def snap(gait, clip):
    """The knees' peak acceleration, as a share of the level walk's."""
    poses = (Pose(clip), gait.pose)
    legs = (np.stack([pose.positions(leg.chain) for leg in gait.legs], axis=1) for pose in poses)
    return np.divide(*(knee_accelerations(each, FPS).max() for each in legs))


def heel_over_ball(gait, result):
    """Metres, as each step lands."""
    skin = level(**SHOES)[0].vertices(result.clip)
    soles = np.array([skin[s.start, s.foot, :, 2] for s in gait.stances if s.start])
    return soles[:, 0] - soles[:, 16]  # the back corner, and one under the ball


def test_steps_down_land_on_the_ball_until_the_stairs_end():
    gait, result, skin = on(stairs(-0.17, count=3), **SHOES)
    heels = heel_over_ball(gait, result)
    assert heels[:3].min() > 0.02
    assert heels[3:].max() < -0.02
    assert slide_mm(gait, skin) < 5


def test_steps_up_land_flat_and_the_landing_is_walked_as_level_ground():
    gait, result, skin = on(stairs(0.17, count=4), **SHOES)
    heels = heel_over_ball(gait, result)
    assert np.abs(heels[:2]).max() < 0.015
    assert heels[3:].max() < -0.02
    hips = result.gait.pose.position(0) - gait.pose.position(0)
    assert hips[-5:, 2] == pytest.approx(0.68, abs=0.015)
    assert slide_mm(gait, skin) < 5


@pytest.mark.parametrize(("degrees", "most"), [(15, 0.055), (-15, 0.065), (25, 0.08)])
def test_the_hips_bob_little_on_a_ramp(degrees, most):
    _, result, _ = on(ramp(degrees), **SHOES)
    hips = result.gait.pose.position(0)[50:105]
    assert np.ptp(hips[:, 2] - ramp(degrees)(hips)) < most


def test_heels_that_follow_the_shins_do_not_drag_downhill():
    gait, _, skin = on(ramp(-25), soft_heels=True, **SHOES)
    assert slide_mm(gait, skin) < 5


def test_boots_longer_than_the_treads_stay_out_of_stairs_crossed_at_an_angle():
    gait, _, skin = on(stairs(0.17, 35), **LONG_BOOTS)
    assert slide_mm(gait, skin) < 5


def along(gait, heights):
    """That ground, turned and moved to lie ahead of this gait."""
    start, ahead = gait.points[0].mean(axis=(0, 1)), gait.heading.mean(axis=0)
    return lambda points: heights(((points - start) @ ahead)[..., None] * (0, -1, 0))


def test_short_legs_in_long_boots_climb_without_a_snap(tmp_path):
    retarget(SOURCES["accad-walk"], TARGETS["knight"].path, path := tmp_path / "knight.glb")
    gait = opened(path, clip=Gltf(path).clips[-1]).gait
    result = cleaned(gait, CleanInputs(surface=Surface(along(gait, stairs(0.17)))))
    assert snap(gait, result.clip) < 1.9  # each knee bends twice as far as it did


def test_a_run_down_stairs_has_a_tread_under_each_ball():
    gait = opened(real("cmu/02_03.bvh")).gait
    heights = along(gait, stairs(-0.17))
    balls = cleaned(gait, CleanInputs(surface=Surface(heights))).gait.points[:, :, BALL]
    for stance in gait.stances:
        ball = balls[(stance.start + stance.stop) // 2, stance.foot]
        assert ball[2] - heights(ball + 0.01 * gait.heading[stance.start]) < 0.07


@pytest.mark.parametrize("degrees", [25, -25])
def test_feet_with_no_skin_lie_on_a_ramp_however_often_they_are_cleaned(degrees):
    gait, heights = walk(fps=FPS, seconds=3.7), ramp(degrees)
    inputs = CleanInputs(surface=Surface(heights))
    once = cleaned(gait, inputs).gait
    for result in (once, cleaned(once, inputs).gait):
        points = gait.with_clip(result.clip).points
        over = (points[..., 2] - heights(points) - gait.points[..., 2])[40:]
        assert np.abs(over[gait.contacts.down[40:].all(axis=2)]).max() < 0.02


def test_a_later_pass_does_not_loosen_plants_on_a_ramp():
    gait = gait_of(replace(opened(real("cmu/07_01.bvh")).clip[1:], fps=24))  # in slow motion
    clip = cleaned(gait, CleanInputs(surface=Surface(along(gait, ramp(-25))))).clip
    assert max(step.slip_mm for step in measure_steps(gait.with_clip(clip))) < 3


@pytest.mark.parametrize("heights", [ramp(-15), stairs(0.17)])
def test_a_walk_that_stands_on_its_ground_is_left_and_one_just_off_it_is_not(heights):
    once = on(heights, **SHOES)[1].gait
    assert cleaned(once, CleanInputs(surface=Surface(heights))).clip is once.clip
    assert not cleaned(once, CleanInputs(surface=Surface(lambda p: heights(p) + 0.012))).skipped


def test_a_capture_with_no_skin_is_left_by_a_second_cleanup_on_a_ramp():
    gait = gait_of(replace(faster(opened(real("cmu/35_01.bvh")).gait.clip[::5], 1.1), fps=24))
    inputs = CleanInputs(surface=Surface(along(gait, ramp(15))))
    once = cleaned(gait, inputs).gait
    assert cleaned(once, inputs).clip is once.clip


@pytest.mark.parametrize(("rise", "doubted"), [(1.2, True), (-1.2, True), (0.4, False)])
def test_a_step_that_no_leg_can_take_is_doubted(rise, doubted):
    inputs = CleanInputs(surface=Surface(stairs(rise, count=1)))
    result = cleaned(walk(fps=FPS, seconds=2.3), inputs)
    assert ("rises or drops 12" in result.summary()) == doubted
    assert doubted or not result.doubts


@cache
def fox():
    return cleaned(opened(beside("characters/fox.glb"), clip="Walk").gait, method="root").gait


@pytest.mark.parametrize("heights", [ramp(15), ramp(-15), stairs(-0.17, start=0.5)])
def test_a_quadruped_is_planted_on_ramps_and_stairs(heights):
    heights = along(fox(), heights)
    result = cleaned(fox(), CleanInputs(surface=Surface(heights)))
    balls = result.gait.points[:, :, BALL]
    assert result.after_mm < 3 and (balls[..., 2] - heights(balls)).min() > -0.005
