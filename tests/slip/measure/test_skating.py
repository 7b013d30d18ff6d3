"""Against the published formulas written as plain loops, and against clips with known answers."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from footslip_addon.formats.inspection import inspect_capture
from footslip_addon.formats.load import load_capture
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.motion import rotations as rot
from footslip_addon.slip.measure import skating
from footslip_addon.slip.measure.published import MEASURES, Bodies, skating_ratio, weighted_skate_cm
from footslip_addon.slip.measure.skating import measure_skating

from ...support import published as plain
from ...support import reference
from ...support.samples import gait_of, opened, real, walk


def figures(found):
    return {measure.key: value for measure, value in found.items()}


def on_soles(gait):
    return SimpleNamespace(**figures(measure_skating(gait).on_soles))


def as_published(gait):
    return SimpleNamespace(**figures(measure_skating(gait).published))


def one_clip(points):
    """(frames, joints, 3) with Y up, as the measures take it."""
    return points[..., [0, 2, 1]].transpose(0, 2, 1)[..., None]


def measured(joints, fps):
    """Of (frames, joints, 3) with Y up: the pelvis, two ankles, two toes, and any others."""
    points = one_clip(joints)
    bodies = Bodies(points, points[:, :, 0], points[:, :, 1:3], points[:, :, 3:5], fps)
    return {measure.key: compute(bodies).item() for measure, compute in MEASURES.items()}


def standing(fps=60, seconds=4):
    """The generated walk's figure, held in its rest pose with both feet flat on the floor."""
    clip = walk(fps=fps, seconds=seconds).clip.copy()
    clip.rotations[:] = rot.IDENTITY
    clip.translations[:] = clip.skeleton.offsets
    clip.translations[:, 0, 2] -= gait_of(clip).points[..., 2].min()
    return clip


def moved(clip, shift):
    clip = clip.copy()
    clip.translations[:, 0] += shift
    return gait_of(clip)


@pytest.mark.parametrize("fps", [12.5, 20, 30, 50, 120])
def test_the_formulas_match_plain_loops_on_random_joints(fps):
    random = np.random.default_rng(3)
    joints = np.cumsum(random.normal(0, 0.1 / fps**0.5, (300, 7, 3)), axis=0)
    joints[..., 1] = random.uniform(-0.015, 0.07, (300, 7))
    expected = plain.measures(joints, fps, (1, 2), (3, 4))
    assert min(expected.values()) > 0
    found = measured(joints, fps)
    assert {key: found[key] for key in expected} == pytest.approx(expected)


def test_the_ratio_and_weighted_skate_take_four_feet():
    toes = np.random.default_rng(3).uniform(0, [0.04, 0.1, 0.04], (200, 4, 3))
    assert skating_ratio(one_clip(toes), 20).item() == pytest.approx(plain.skating_ratio(toes))
    found = weighted_skate_cm(one_clip(toes), 30).item()
    assert found == pytest.approx(plain.weighted_skate_cm(toes))


@pytest.mark.parametrize("fps", [20, 25, 29.97, 50, 100, 120.00004])
def test_pfc_and_jitter_of_a_smooth_motion_hardly_depend_on_its_rate(fps):
    def waves(rate):
        phases = np.random.default_rng(1).uniform(0, 6, (5, 3))
        return 0.2 * np.sin(7 * np.arange(int(8 * rate))[:, None, None] / rate + phases)

    found, expected = measured(waves(fps), fps), plain.measures(waves(30), 30, (1, 2), (3, 4))
    assert found["jitter"] == pytest.approx(expected["jitter"], rel=0.02)
    assert found["pfc"] == pytest.approx(expected["pfc"], rel=0.15)


def test_a_body_at_rest_in_the_air_scores_zero_but_for_its_float():
    found = measured(np.full((9, 5, 3), 0.105), 30)
    assert found == pytest.approx(dict.fromkeys(found, 0) | {"float_mm": 100})


def test_one_fast_frame_is_not_skating():
    toes = np.zeros((21, 2, 3))
    toes[10:, 0, 0] = 0.12
    assert skating_ratio(one_clip(toes), 20) == 0
    toes[10:, 0, 0] = 0.13
    assert skating_ratio(one_clip(toes), 20) == 1 / 20


@pytest.mark.parametrize(
    ("name", "fps"),
    [("generated/momask_len80.bvh", 20), ("parser_tests/bvhpython_freebvh.bvh", 30)],
)
def test_a_real_file_gets_the_published_figures_by_default(name, fps):
    settings = ImportSettings(source_fps=fps, first_frame=0)
    capture = load_capture(real(name), settings)
    joints = reference.read(real(name)).heads * capture.space.metres_per_unit
    feet = ([getattr(leg, role) for leg in capture.legs] for role in ("ankle", "ball"))
    expected = plain.measures(joints, fps, *feet)
    found = figures(inspect_capture(capture, settings).skating.published)
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-3, abs=1e-4)


def test_the_weighted_skate_ranks_the_momask_files_as_published():
    gaits = [opened(real(f"generated/momask_len80{end}.bvh")).gait for end in ("", "_ik")]
    assert [round(as_published(gait).weighted_skate_cm, 3) for gait in gaits] == [0.015, 0.065]
    assert [round(on_soles(gait).weighted_skate_cm, 3) for gait in gaits] == [0.209, 0.136]


@pytest.mark.parametrize("fps", [12, 20, 25, 120])
@pytest.mark.parametrize(("speed", "ratio"), [(0.45, 0), (0.9, 1)])
def test_a_figure_dragged_along_the_floor_skates_alike_at_any_rate(fps, speed, ratio):
    clip = standing(fps)
    found = on_soles(moved(clip, clip.times[:, None] * [speed, 0, 0]))
    assert found.skating_ratio == ratio
    assert found.weighted_skate_cm == pytest.approx(100 * speed / 30)
    assert (found.penetration_mm, found.float_mm) == (0, 0)


def test_a_rig_whose_balls_are_planted_high_still_skates():
    clip = standing()
    gait = moved(clip, clip.times[:, None] * [0.9, 0, 0] + [0, 0, 0.035])
    found, raw = on_soles(gait), as_published(gait)
    assert (found.skating_ratio, found.weighted_skate_cm) == pytest.approx((1, 3))
    assert (raw.skating_ratio, raw.weighted_skate_cm) == (0, 0)


def test_a_slide_counts_for_less_as_it_rises():
    toes = np.array([[[0, 0.015, 0]], [[0.03, 0.015, 0.04]]])
    assert weighted_skate_cm(one_clip(toes), 30).item() == pytest.approx(5 * (2 - math.sqrt(2)))
    assert weighted_skate_cm(one_clip(toes + 0.02), 30) == 0


@pytest.mark.parametrize(
    ("lift", "penetration", "floating"), [(0.105, 0, 2.5), (-0.045, 1, 0), (0.004, 0, 0)]
)
def test_a_brief_lift_or_dip_is_averaged_over_all_frames(lift, penetration, floating, monkeypatch):
    monkeypatch.setattr(skating, "BATCH", 50)
    clip = standing()
    lifts = np.zeros((240, 3))
    lifts[100:106, 2] = lift
    found = on_soles(moved(clip, lifts))
    assert (found.penetration_mm, found.float_mm) == pytest.approx(
        (penetration, floating), abs=0.01
    )


def test_a_steady_hover_shows_only_in_the_published_float():
    gait = moved(standing(), np.array([0, 0, 0.03]))
    assert on_soles(gait).float_mm == 0
    assert as_published(gait).float_mm == pytest.approx(25, abs=0.01)


def test_a_hand_through_the_floor_is_penetration():
    clip = standing()
    hand = clip.skeleton.names.index("LeftHand")
    height = gait_of(clip).pose.position(hand)[0, 2]
    clip.translations[:, hand, 2] -= height + 0.055
    assert on_soles(gait_of(clip)).penetration_mm == pytest.approx(50, abs=1)


def test_a_floor_that_tilts_through_zero_by_a_degree_is_not_float_or_penetration():
    clip = walk(seconds=6).clip.copy()
    tilt = rot.from_rotvec(np.radians([1.0, 0, 0]))
    clip.translations[:, 0, 1] -= clip.translations[:, 0, 1].mean()
    clip.translations[:, 0] = rot.rotate(tilt, clip.translations[:, 0])
    clip.rotations[:, 0] = rot.multiply(tilt, clip.rotations[:, 0])
    found, raw = on_soles(gait_of(clip)), as_published(gait_of(clip))
    assert found.penetration_mm + found.float_mm < 0.5 < 15 < raw.penetration_mm + raw.float_mm


def test_a_clip_shorter_than_a_published_frame_has_no_figure_but_the_released_zeros():
    found = measure_skating(gait_of(replace(walk().clip[:2], fps=120))).as_json()["skating"]
    missing = {key for key, value in found.items() if value is None}
    assert missing == {"closd_skate_mm", "pfc", "jitter"}
    assert found["ratio"] == found["weighted_cm"] == 0
