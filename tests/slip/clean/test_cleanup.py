from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Clip, Pose, Skeleton
from footslip_addon.slip.clean.cleanup import plant
from footslip_addon.slip.clean.settings import CleanInputs, CleanSettings
from footslip_addon.slip.clean.strength import Range, parse_ranges
from footslip_addon.slip.contacts.foot import BALL, HEEL
from footslip_addon.slip.inject import InjectSettings, inject

from ...support.samples import cleaned, gait_of, opened, real, slides_mm, slipping, walk, worst_mm

WAYS = [{}, {"max_stretch": 2.7}, {"method": "kovar"}, {"method": "lengthen"}]


@pytest.mark.parametrize("seed", range(16))
def test_any_mix_of_slip_is_removed_without_a_pop(seed):
    rng = np.random.default_rng(seed)
    true = walk(speed=rng.uniform(0.7, 1.7), fps=int(rng.choice([30, 60, 120])))
    amounts = InjectSettings(
        rng.uniform(0.8, 1.2), side=rng.uniform(-40, 40), turn=rng.uniform(-5, 5)
    )
    slipped = gait_of(inject(true, amounts).clip)
    clip = cleaned(slipped, **WAYS[seed % 4]).clip
    points = true.with_clip(clip).points
    assert worst_mm(true, clip) < 1
    assert rot.norm(np.diff(points - slipped.points, axis=0)).max() * true.clip.fps < 1.5
    assert points[..., 2].min() > -0.003


def test_a_clean_walk_is_left_alone():
    assert cleaned(walk()).clip is walk().clip


def test_balanced_keeps_the_path_the_bones_and_the_upper_body():
    gait = slipping(1.2)
    clip, legs = cleaned(gait).clip, {j for leg in gait.legs for j in (*leg.chain, leg.ball)}
    others = [joint for joint in range(len(clip.skeleton)) if joint not in legs]
    np.testing.assert_array_equal(clip.translations[:, 1:], gait.clip.translations[:, 1:])
    np.testing.assert_array_equal(clip.rotations[:, others], gait.clip.rotations[:, others])
    assert np.abs(clip.translations[:, 0] - gait.clip.translations[:, 0]).max() < 0.06


def test_the_hips_correction_is_band_limited():
    gait = slipping(1.2, fps=120, seconds=8)
    change = (cleaned(gait).clip.translations - gait.clip.translations)[:, 0]
    change = (change - change.mean(axis=0)) * np.hanning(len(change))[:, None]
    power = (np.abs(np.fft.rfft(change, axis=0)) ** 2).sum(axis=1)
    assert power[np.fft.rfftfreq(len(change), 1 / 120) > 8].sum() < 0.002 * power.sum()


@pytest.mark.parametrize("allowed", [1.0, 2.7])
def test_stretch_stays_in_its_budget_and_spares_the_hips(allowed):
    stiff, stretchy = (cleaned(slipping(1.25), max_stretch=each) for each in (0, allowed))
    assert stiff.stretch < 1e-9
    assert allowed / 3 < 100 * stretchy.stretch <= allowed
    assert stretchy.hips_mm < stiff.hips_mm


def test_a_tight_budget_for_the_hips_is_kept_by_letting_feet_slide():
    gait = slipping(1.3)
    result = cleaned(gait, max_hips=0.03)
    assert rot.norm(result.clip.translations - gait.clip.translations).max() <= 0.03 * 0.85
    assert "Released" in str(result.notes[0])
    assert 10 < result.after_mm < 0.9 * result.before_mm


@pytest.mark.parametrize("settings", [{}, {"method": "kovar", "stretch": False}])
def test_knees_bend_forwards_from_dead_straight(settings):
    clip = walk().clip[np.zeros(120, int)]
    clip.rotations[:] = rot.IDENTITY
    sinking = np.linspace(0, 0.04, 120)[:, None] * (0, 0.1, 1)
    clip.translations[:, 0] = clip.skeleton.offsets[0] - sinking
    gait = gait_of(clip)
    pose = Pose(plant(gait, CleanSettings(**settings), CleanInputs()).clip)
    for leg in gait.legs:
        hip, knee, ankle = (pose.position(joint) for joint in leg.chain)
        ahead = ((hip + ankle) / 2 - knee)[:, 1]
        assert np.ptp(ankle, axis=0).max() < 1e-3
        assert ahead.min() > -0.004
        assert ahead[-1] > (0.05 if settings else 0)


def test_the_roll_from_heel_to_toe_survives():
    gait = slipping(1.15)
    before, after = (
        rot.unit(points[:, :, HEEL] - points[:, :, BALL])[..., 2]
        for points in (gait.points, cleaned(gait).gait.points)
    )
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.98
    assert after.min() == pytest.approx(before.min(), abs=0.03)


@pytest.mark.parametrize("seconds", [0.5, 2])
@pytest.mark.parametrize("point", [HEEL, BALL])
def test_a_pivot_keeps_its_turn_and_loses_its_slide(point, seconds):
    gait, frames = walk(), round(60 * seconds)
    clip, centre = gait.clip[np.full(frames, 27)], gait.points[27, 1, point]
    turn = rot.about_axis(rot.UP, np.linspace(0, 0.9, frames))
    clip.rotations[:, 0] = rot.multiply(turn, clip.rotations[:, 0])
    clip.translations[:, 0] = centre + rot.rotate(turn, clip.translations[:, 0] - centre)
    clip.translations[:, 0, 0] += np.linspace(0, 0.02, frames)
    foot = gait.with_clip(cleaned(gait_of(clip)).clip).points[:, 1]
    toes = rot.unit(foot[:, BALL] - foot[:, HEEL])
    assert np.arccos(toes[0] @ toes[-1]) == pytest.approx(0.9, abs=0.05)
    assert np.ptp(foot[:, point], axis=0).max() < 0.004


def test_a_planted_foot_loses_its_jitter():
    true, rng = walk(fps=120), np.random.default_rng(2)
    clip = true.clip.copy()
    joints = [joint for leg in true.legs for joint in leg.chain]
    noise = rot.from_rotvec(rng.normal(0, np.radians(0.08), (len(clip), len(joints), 3)))
    clip.rotations[:, joints] = rot.multiply(noise, clip.rotations[:, joints])
    flat = (rot.norm(np.diff(true.points, axis=0)) < 1e-9).all(axis=2)
    flat = flat[:-8] & flat[8:]
    before, after = (
        rot.norm(np.diff(true.with_clip(each).points, axis=0))[4:-4][flat].mean()
        for each in (clip, cleaned(gait_of(clip)).clip)
    )
    assert after < before / 10


def test_slides_too_large_to_fix_are_released_and_reported():
    gait = slipping(1.3)
    result = cleaned(gait, max_slide=0.1)
    assert "released" in [note.code for note in result.notes]
    assert result.after_mm > 150
    assert rot.norm(Pose(result.clip).positions() - gait.pose.positions()).mean() < 0.01


def test_strength_by_foot_and_range():
    true, gait = walk(), slipping()
    whole = slides_mm(true, gait.clip)
    kept = [stance for stance in gait.stances if stance.foot == 1][2]
    ranges = f"Left=0.5; right:{kept.start + 10}-{kept.off + 10} = 0"
    numbered = CleanInputs(np.arange(len(gait.clip)) + 10)
    left, right = slides_mm(true, cleaned(gait, numbered, ranges=ranges).clip)
    assert left == pytest.approx(np.array(whole[0]) / 2, rel=0.05)
    assert sorted(right)[-1] == pytest.approx(max(whole[1]), rel=0.1)
    assert sorted(right)[-2] < 0.5


def test_ranges_as_people_type_them():
    assert parse_ranges(" left 2 : 5 – 9=.5,, 1..3=0;all=1, right 4-8=0") == [
        Range("left 2", 0.5, 5, 9),
        Range("all", 0, 1, 3),
        Range("all", 1),
        Range("right", 0, 4, 8),
    ]


@pytest.mark.parametrize(
    ("ranges", "cause"),
    [
        ("left", "not a range"),
        ("left=2", "from 0 to 1"),
        ("9-3=0", "first frame first"),
        ("paw=0", "no foot named paw; use left, right"),
        ("900-999=0", "not among 0 to"),
    ],
)
def test_bad_ranges_are_refused_with_their_cause(ranges, cause):
    with pytest.raises(FootslipError, match=cause):
        cleaned(slipping(), ranges=ranges)


def test_loose_bones_that_copy_the_ankles_go_on_copying_them():
    gait = slipping()
    old, ankle = gait.clip.skeleton, gait.legs[0].ankle
    skeleton = Skeleton(
        ("root", *old.names, "ik_foot_l"),
        (-1, *(parent + 1 for parent in old.parents), 0),
        np.pad(old.offsets, ((1, 1), (0, 0))),
        np.pad(old.tips, ((1, 1), (0, 0))),
    )
    clip = Clip(
        skeleton,
        *(
            np.pad(v, ((0, 0), (1, 1), (0, 0)))
            for v in (gait.clip.rotations, gait.clip.translations)
        ),
        gait.clip.fps,
    )
    clip.rotations[:, 0], clip.rotations[:, -1] = rot.IDENTITY, gait.pose.rotation(ankle)
    clip.translations[:, -1] = gait.pose.position(ankle)
    pose = Pose(cleaned(gait_of(clip)).clip)
    np.testing.assert_allclose(pose.position(len(old) + 1), pose.position(ankle + 1), atol=1e-9)
    assert not pose.position(0).any()


@pytest.mark.parametrize("method", ["balanced", "kovar", "lengthen", "root"])
@pytest.mark.parametrize("frames", [1, 2, 3, 6, 14])
@pytest.mark.parametrize("fps", [5, 60])
def test_the_shortest_clips_come_back_whole(method, frames, fps):
    gait = gait_of(replace(slipping().clip[:frames], fps=fps))
    for in_place in (False, True):
        clip = cleaned(gait, method=method, in_place=in_place).clip
        assert len(clip) == frames
        assert np.isfinite(Pose(clip).positions()).all()


def test_takes_joined_with_hard_cuts_are_each_cleaned():
    take = slipping().clip[:150]
    joined = gait_of(take[np.tile(np.arange(150), 3)])
    result = cleaned(joined)
    assert result.before_mm < 150
    assert not result.notes
    true = walk().with_clip(walk().clip[12:138])
    for start in (0, 150, 300):
        assert worst_mm(true, result.clip[start + 12 : start + 138]) < 1


def test_a_glitch_in_a_foots_rotation_does_not_pop_the_knee():
    gait = opened(real("cmu/10_04.bvh")).gait  # the right foot snaps by 25° at frame 79
    knees = Pose(cleaned(gait).clip).position(gait.legs[1].knee)[70:90]
    assert rot.norm(np.diff(gait.points[70:90, 1, BALL], axis=0)).max() > 0.04
    assert rot.norm(np.diff(knees, axis=0)).max() < 0.01
