"""Against the published formulas written as plain loops, and against clips with known answers."""

import math
from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.slip.measure import skating
from footslip_addon.slip.measure.skating import measure_skating, skating_ratio, weighted_skate

from ...support import reference
from ...support.samples import gait_of, opened, real, walk


def plain_ratio(feet):
    pairs, skated = len(feet) - 1, set()
    for foot in range(len(feet[0])):
        speeds = [20 * math.dist(feet[t][foot][:2], feet[t + 1][foot][:2]) for t in range(pairs)]
        for t in range(pairs):
            mean = sum(speeds[u] for u in range(t - 2, t + 3) if 0 <= u < pairs) / 5
            low = feet[t][foot][2] < 0.05 and feet[t + 1][foot][2] < 0.05
            if low and speeds[t] > 0.5 and mean > 0.5:
                skated.add(t)
    return len(skated) / pairs


def plain_weighted(feet):
    slides = []
    for t in range(len(feet) - 1):
        for a, b in zip(feet[t], feet[t + 1], strict=True):
            height = max(a[2], b[2], 0)
            slides.append(math.dist(a[:2], b[:2]) * (2 - 2 ** (height / 0.03)) * (height < 0.03))
    return sum(slides) / len(slides)


def plain_penetration_and_float(joints):
    under = over = 0
    for frame in joints:
        lowest = min(1000 * z for _, _, z in frame)
        if lowest < -5:
            under += -5 - lowest
        elif lowest > 5:
            over += lowest - 5
    return under / len(joints), over / len(joints)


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


@pytest.mark.parametrize(("frames", "feet"), [(4, 2), (300, 2), (300, 4)])
def test_the_formulas_match_plain_loops_on_random_feet(frames, feet):
    random = np.random.default_rng(3)
    balls = np.cumsum(random.normal(0, 0.03 if frames < 5 else 0.02, (frames, feet, 3)), axis=0)
    balls[..., 2] = random.uniform(-0.02, 0.06, (frames, feet))
    assert 0 < plain_ratio(balls) < 1
    assert skating_ratio(balls) == pytest.approx(plain_ratio(balls))
    assert weighted_skate(balls) == pytest.approx(plain_weighted(balls))


def test_one_fast_frame_is_not_skating():
    balls = np.zeros((21, 2, 3))
    balls[10:, 0, 0] = 0.12
    assert skating_ratio(balls) == 0
    balls[10:, 0, 0] = 0.13
    assert skating_ratio(balls) == 1 / 20


@pytest.mark.parametrize(
    ("name", "fps"),
    [("generated/momask_len80.bvh", 20), ("parser_tests/bvhpython_freebvh.bvh", 30)],
)
def test_a_given_floor_gives_the_published_figures_of_a_real_file(name, fps):
    capture = opened(real(name), floor="0", source_fps=fps, first_frame=0)
    joints = reference.read(real(name)).heads[..., [0, 2, 1]] * capture.space.metres_per_unit
    balls = joints[:, [leg.ball for leg in capture.gait.legs]]
    found = measure_skating(capture.gait, floor_given=True)
    if fps == 20:
        assert found.ratio == pytest.approx(plain_ratio(balls)) != 0
        assert measure_skating(opened(real(name)).gait).ratio == found.ratio
    else:
        assert found.weighted_cm == pytest.approx(100 * plain_weighted(balls), rel=1e-4) != 0
    expected = plain_penetration_and_float(joints)
    assert (found.penetration_mm, found.float_mm) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("fps", [12, 20, 25, 120])
@pytest.mark.parametrize(("speed", "ratio"), [(0.45, 0), (0.9, 1)])
def test_a_figure_dragged_along_the_floor_skates_alike_at_any_rate(fps, speed, ratio):
    clip = standing(fps)
    found = measure_skating(moved(clip, clip.times[:, None] * [speed, 0, 0]))
    assert found.ratio == ratio
    assert found.weighted_cm == pytest.approx(100 * speed / 30)
    assert (found.penetration_mm, found.float_mm) == (0, 0)


def test_a_rig_whose_balls_are_planted_high_still_skates():
    clip = standing()
    gait = moved(clip, clip.times[:, None] * [0.9, 0, 0] + [0, 0, 0.035])
    found, raw = measure_skating(gait), measure_skating(gait, floor_given=True)
    assert (found.ratio, found.weighted_cm) == pytest.approx((1, 3))
    assert (raw.ratio, raw.weighted_cm) == (0, 0)


def test_a_slide_counts_for_less_as_it_rises():
    balls = np.array([[[0, 0, 0.015]], [[0.03, 0.04, 0.015]]])
    assert weighted_skate(balls) == pytest.approx(0.05 * (2 - math.sqrt(2)))
    assert weighted_skate(balls + np.array([0, 0, 0.02])) == 0


@pytest.mark.parametrize(
    ("lift", "penetration", "floating"), [(0.105, 0, 2.5), (-0.045, 1, 0), (0.004, 0, 0)]
)
def test_a_brief_lift_or_dip_is_averaged_over_all_frames(lift, penetration, floating, monkeypatch):
    monkeypatch.setattr(skating, "BATCH", 50)
    clip = standing()
    lifts = np.zeros((240, 3))
    lifts[100:106, 2] = lift
    found = measure_skating(moved(clip, lifts))
    assert (found.penetration_mm, found.float_mm) == pytest.approx(
        (penetration, floating), abs=0.01
    )


def test_a_steady_hover_shows_only_against_a_given_floor():
    gait = moved(standing(), np.array([0, 0, 0.03]))
    assert measure_skating(gait).float_mm == 0
    assert measure_skating(gait, floor_given=True).float_mm == pytest.approx(25, abs=0.01)


def test_a_hand_through_the_floor_is_penetration():
    clip = standing()
    hand = clip.skeleton.names.index("LeftHand")
    height = gait_of(clip).pose.position(hand)[0, 2]
    clip.translations[:, hand, 2] -= height + 0.055
    assert measure_skating(gait_of(clip)).penetration_mm == pytest.approx(50, abs=1)


def test_a_floor_that_tilts_through_zero_by_a_degree_is_not_float_or_penetration():
    clip = walk(seconds=6).clip.copy()
    tilt = rot.from_rotvec(np.radians([1.0, 0, 0]))
    clip.translations[:, 0, 1] -= clip.translations[:, 0, 1].mean()
    clip.translations[:, 0] = rot.rotate(tilt, clip.translations[:, 0])
    clip.rotations[:, 0] = rot.multiply(tilt, clip.rotations[:, 0])
    found, raw = (measure_skating(gait_of(clip), given) for given in (False, True))
    assert found.penetration_mm + found.float_mm < 0.5 < 15 < raw.penetration_mm + raw.float_mm


def test_a_clip_shorter_than_a_published_frame_does_not_skate():
    clip = replace(walk().clip[:2], fps=120)
    found = measure_skating(gait_of(clip))
    assert (found.ratio, found.weighted_cm) == (0, 0)
