import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose
from footslip_addon.motion.loops import find_loop

from ....support.samples import cleaned, gait_of, opened, real, slides_mm, slipping, walk, worst_mm
from ....support.scoring import CMU_WALKS, RUNS


def one_cycle(clip, closed):
    """The generated walk at 1.3 m/s repeats every 1.34 m, which is 67 frames at 65 fps."""
    return clip[10 : 77 + closed]


@pytest.mark.parametrize("speed", [0, 0.5, 1.7])
def test_root_finds_the_true_travel_and_changes_nothing_else(speed):
    true, gait = walk(), slipping(speed)
    clip = cleaned(gait, method="root").clip
    np.testing.assert_array_equal(clip.rotations, gait.clip.rotations)
    np.testing.assert_allclose(clip.translations, true.clip.translations, atol=0.005)
    assert worst_mm(true, clip) < 1


@pytest.mark.parametrize("name", CMU_WALKS + RUNS)
def test_a_real_path_is_recovered_from_the_spot(name):
    gait = opened(real(name)).gait
    clip = gait.clip.copy()
    clip.translations[:, 0, :2] = clip.translations[0, 0, :2]
    path, true = cleaned(gait_of(clip), method="root").clip.translations, gait.clip.translations
    distance = rot.norm(np.diff(true[:, 0], axis=0)).sum()
    assert rot.norm(path[-1, 0] - true[-1, 0]) < (0.15 if name in RUNS else 0.1) * distance


def test_a_walk_on_the_spot_stays_there_and_is_cleaned_against_its_ground_speed():
    true, clip = walk(), slipping(0).clip.copy()
    clip.translations[:, 0, 1] += 0.02 * np.sin(7 * clip.times)
    result = cleaned(gait_of(clip))
    assert "on the spot" in str(result.notes[-1])
    assert np.ptp(result.clip.translations[:, 0, 1]) < 0.08
    for each, least, most in ((clip, 15, 100), (result.clip, 0, 5)):
        played = each.copy()
        played.translations[:, 0, 1] -= result.notes[-1].figures["speed"] * clip.times
        assert least <= np.median(np.hstack(slides_mm(true, played))) < most


def test_a_walk_that_stops_travelling_is_held_only_while_it_travels():
    clip = walk(seconds=8, speed=0.6).clip.copy()
    clip.translations[240:, 0, 1] = clip.translations[240, 0, 1]
    result = cleaned(gait_of(clip))
    assert "on the spot on frames 24" in str(result.notes[-1])
    assert rot.norm(Pose(result.clip).positions() - Pose(clip).positions())[340:].max() < 0.01


def test_in_place_takes_out_the_travel_and_keeps_the_sway():
    result = cleaned(walk(), method="root", in_place=True)
    hips, true = result.clip.translations[:, 0], walk().clip.translations[:, 0]
    assert np.ptp(hips[:, 1]) < 0.05
    assert np.ptp(hips[:, 0]) == pytest.approx(np.ptp(true[:, 0]), rel=0.3)
    assert result.gait.on_the_spot
    assert "1.2 m/s" in str(result.notes[0])


@pytest.mark.parametrize("closed", [False, True])
def test_loops_are_told_from_clips_that_just_end(closed):
    clip = walk(speed=1.3, fps=65).clip
    loop = find_loop(one_cycle(clip, closed), 0)
    assert loop.period == 67
    np.testing.assert_allclose(loop.shift, (0, -1.34, 0), atol=0.002)
    assert not any(find_loop(clip[10:end], 0) for end in (40, 60, 74, 82))


def test_a_loop_that_turns_is_played_on_round_its_circle():
    clip = walk(speed=1.3, fps=65).clip.copy()
    turn = rot.about_axis(rot.UP, 0.5 * clip.times)
    clip.rotations[:, 0] = rot.multiply(turn, clip.rotations[:, 0])
    moves = np.diff(clip.translations[:, 0], axis=0, prepend=0)
    clip.translations[:, 0] = np.cumsum(rot.rotate(turn, moves), axis=0)
    loop = find_loop(lap := one_cycle(clip, True), 0)
    played = Pose(loop.unroll(lap)).positions()[loop.margin - 10 :]
    np.testing.assert_allclose(played[:200], Pose(clip).positions()[:200], atol=1e-6)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(("method", "speed"), [("balanced", 1.2), ("kovar", 0.8), ("root", 0)])
def test_a_cleaned_loop_has_no_seam(method, speed, closed):
    true = walk(speed=1.3, fps=65)
    lap = one_cycle(slipping(speed, fps=65, speed=1.3).clip, closed)
    lap = cleaned(gait_of(lap), method=method).clip
    stride = (0, -1.34 * (speed or 1), 0)
    twice = lap[np.arange(134) % 67]
    twice.translations[67:, 0] += stride
    assert worst_mm(true.with_clip(true.clip[10:144]), twice) < 3
    kinks = rot.norm(np.diff(Pose(twice).positions(), 2, axis=0)).max(axis=1)
    assert kinks[64:68].max() <= np.delete(kinks, range(64, 68)).max()
    if closed:
        np.testing.assert_allclose(lap.rotations[0], lap.rotations[-1], atol=1e-6)


@pytest.mark.parametrize("less", [{"strength": 0.5}, {"ranges": "left=0"}])
def test_a_cycles_ground_speed_does_not_depend_on_the_strength(less):
    spot = slipping(0)
    result = cleaned(spot, in_place=True, **less)
    assert "1.2 m/s" in str(result.notes[0])
    assert rot.norm(result.gait.points - spot.points).max() < 0.03
