import numpy as np
import pytest

from footslip_addon.feet.cleanup import CleanSettings, clean
from footslip_addon.feet.inject import InjectSettings, inject
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose

from ..support import reference
from ..support.samples import REAL_FILES, gait_of, opened, real, walk
from ..support.scoring import CMU_WALKS, Scored

WAYS = [CleanSettings(), CleanSettings(method="lengthen"), CleanSettings(stretch=False)]


@pytest.mark.parametrize("speed", [0.85, 1.15])
@pytest.mark.parametrize("name", CMU_WALKS)
def test_real_walks_are_cleaned_against_independent_labels(name, speed, tmp_path):
    capture, given, out = opened(real(name)), tmp_path / "given.bvh", tmp_path / "out.bvh"
    labels = Scored(real(name), capture.first_frame)
    capture.save(inject(capture.gait, InjectSettings(speed=speed)).clip, given)
    slipped = opened(given)
    for settings in WAYS:
        notes = slipped.save(clean(slipped.gait, settings).clip, out)
        score = labels.score(given, out)
        assert score["slip before"] > 15
        assert score["slip left"] <= 2
        assert score["feet moved"] < 50
        assert score["sunk"] < 2
        added = reference.read(out).channels != reference.read(given).channels
        assert added == bool(notes) == settings.stretch
        if settings.method == "lengthen":
            assert (score["hips moved"], score["knee snap"]) == pytest.approx((0, 1), abs=1e-3)
        else:
            assert score["stretch"] < 2.7 if settings.stretch else score["stretch"] < 1e-3


@pytest.mark.parametrize("name", REAL_FILES)
def test_no_real_file_is_wrecked(name):
    gait = opened(real(name)).gait
    result = clean(gait, CleanSettings())
    moved = rot.norm(Pose(result.clip).positions() - gait.pose.positions())
    assert moved.mean() < 0.03
    assert moved.max() < 0.3
    assert result.after_mm <= result.before_mm + 0.01


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_slip_is_removed_without_a_pop(seed):
    rng = np.random.default_rng(seed)
    true = walk(speed=rng.uniform(0.7, 1.7), fps=int(rng.choice([30, 60, 120])))
    amounts = InjectSettings(
        rng.uniform(0.8, 1.2), side=rng.uniform(-40, 40), turn=rng.uniform(-5, 5)
    )
    slipped = gait_of(inject(true, amounts).clip)
    cleaned = true.following(clean(slipped, WAYS[seed % 3]).clip).points
    ball_rests = rot.norm(np.diff(true.points[:, :, 1], axis=0)) < 1e-9
    moves = rot.norm(np.diff(cleaned[:, :, 1], axis=0))
    assert moves[ball_rests].sum() / len(true.stances) < 0.003
    assert rot.norm(np.diff(cleaned - slipped.points, axis=0)).max() * true.clip.fps < 1.5
    assert cleaned[..., 2].min() > -0.003


def test_a_clean_walk_is_left_alone():
    assert clean(walk(), CleanSettings()).clip is walk().clip


def test_knees_keep_bending_forwards_from_dead_straight():
    clip = walk().clip[np.zeros(120, int)]
    clip.rotations[:] = rot.IDENTITY
    clip.translations[:, 0] = clip.skeleton.offsets[0] - np.linspace(0, 0.04, 120)[:, None] * (
        0,
        0.1,
        1,
    )
    gait = gait_of(clip)
    cleaned = Pose(clean(gait, CleanSettings(stretch=False)).clip)
    for leg in gait.legs:
        assert np.ptp(cleaned.position(leg.ankle), axis=0).max() < 1e-4
        assert cleaned.position(leg.knee)[-1, 1] < -0.05


def test_a_walk_on_the_spot_is_not_pinned_into_a_shuffle():
    spot = gait_of(inject(walk(), InjectSettings(speed=0)).clip)
    result = clean(spot, CleanSettings())
    np.testing.assert_array_equal(result.clip.rotations, spot.clip.rotations)
    assert "on the spot" in result.notes[0]


def test_slides_too_large_to_fix_are_left_and_reported():
    result = clean(gait_of(inject(walk(), InjectSettings(speed=2)).clip), CleanSettings())
    assert "alone" in result.notes[0]
    assert result.after_mm > 400
