import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.slip.clean.settings import CleanInputs
from footslip_addon.slip.clean.terrain import Surface
from footslip_addon.slip.contacts.foot import BALL, HEEL

from ...support.samples import cleaned, gait_of, opened, real, slipping, walk, worst_mm


def planted_heights(true, clip, under=lambda points: 0):
    """Of heels and balls while they rest in `true`, over their heights there."""
    points = true.with_clip(clip).points
    rests = rot.norm(np.gradient(true.points, axis=0)) < 1e-9
    rests = rests & np.roll(rests, 3, axis=0) & np.roll(rests, -3, axis=0)
    return (points[..., 2] - under(points) - true.points[..., 2])[rests]


def bobbing(amount):
    clip = walk(seconds=6).clip.copy()
    clip.translations[:, 0, 2] += amount * np.sin(2.3 * clip.times)
    return clip


def test_feet_that_sink_and_hover_are_set_on_the_floor():
    true, clip = walk(seconds=6), bobbing(0.02)
    assert np.ptp(planted_heights(true, clip)) > 0.035
    assert np.ptp(planted_heights(true, cleaned(gait_of(clip)).clip)) < 0.008
    assert np.ptp(planted_heights(true, cleaned(gait_of(clip), ground="uneven").clip)) > 0.025


def test_a_creep_is_taken_out_unless_the_ground_is_said_to_be_uneven():
    true, clip = walk(), walk().clip.copy()
    clip.translations[:, 0, 2] -= 0.02 * clip.translations[:, 0, 1]
    assert np.ptp(planted_heights(true, cleaned(gait_of(clip), ground="uneven").clip)) > 0.06
    for ground in ("auto", "flat"):
        assert np.ptp(planted_heights(true, cleaned(gait_of(clip), ground=ground).clip)) < 0.002


def test_each_stair_keeps_its_height():
    gait = opened(real("cmu_from_amc/14_22.bvh")).gait
    after = cleaned(gait).gait.points
    for stance in gait.stances:
        ball = (slice(stance.start, stance.stop), stance.foot, BALL, 2)
        assert np.median(after[ball]) == pytest.approx(np.median(gait.points[ball]), abs=0.012)


def hills(points):
    return 0.3 + 0.12 * np.sin(1.2 * points[..., 1]) + 0.1 * points[..., 0]


def test_a_given_surface_lifts_and_tilts_the_feet_and_the_hips_follow():
    true = walk()
    result = cleaned(slipping(1.1), CleanInputs(surface=Surface(hills)))
    assert not result.notes
    assert worst_mm(true, result.clip) < 1
    assert np.abs(planted_heights(true, result.clip, hills)).max() < 0.006
    points = result.gait.points
    assert (points[..., 2] - hills(points))[..., HEEL].min() > -0.006
    hips = result.gait.pose.position(0)
    assert np.abs(hips[:, 2] - hills(hips) - true.pose.position(0)[:, 2]).max() < 0.08


def test_a_plant_with_no_surface_under_it_keeps_its_height():
    ending = Surface(lambda points: np.where(points[:, 1] > -2, 0.05, np.nan))
    heights = planted_heights(walk(), cleaned(walk(), CleanInputs(surface=ending)).clip)
    assert (heights.min(), heights.max()) == pytest.approx((0, 0.05), abs=0.002)
