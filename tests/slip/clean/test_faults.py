"""Each kind of fault in the root or the joints, on generated motion whose truth is known."""

import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.slip.clean.result import slip_left
from footslip_addon.slip.measure.steps import measure_steps

from ...support import faults
from ...support.samples import cleaned, gait_of, opened, real

# Frames a second, heading in degrees, and size of body.
BODIES = [(30, 40, 1.0), (20, 200, 0.6), (60, 115, 1.25)]
bodies = pytest.mark.parametrize(("fps", "heading", "size"), BODIES)


def mended(clip):
    return cleaned(gait_of(clip))


def codes(result):
    return [note.code for note in result.notes]


@bodies
@pytest.mark.parametrize("degrees", [0.6, 2.0])
def test_a_noisy_stand_is_two_still_stances(fps, heading, size, degrees):
    true = faults.placed(faults.standing(fps), heading, size)
    given = faults.noisy(true, degrees, seed=fps)
    result = mended(given)
    assert faults.slips_mm(true, result.clip).max() < 5 * size
    assert len(result.given.stances) == len(result.gait.stances) == 2
    assert faults.knee_snap(result.clip) <= faults.knee_snap(given)


@bodies
@pytest.mark.parametrize("degrees", [0.3])
def test_slight_noise_does_not_make_the_knees_snap(fps, heading, size, degrees):
    true = faults.placed(faults.standing(fps), heading, size)
    given = faults.noisy(true, degrees, seed=fps)
    result = mended(given)
    assert faults.knee_snap(result.clip) <= faults.knee_snap(given)
    assert faults.slips_mm(true, result.clip).max() < 5 * size


@bodies
@pytest.mark.parametrize("mm", [3, 15])
def test_a_jittering_root_is_steadied(fps, heading, size, mm):
    true = faults.placed(faults.standing(fps), heading, size)
    result = mended(faults.jittering(true, 1e-3 * mm * size, seed=fps))
    assert faults.slips_mm(true, result.clip).max() < 5 * size
    assert faults.knee_snap(result.clip) < 20


@bodies
@pytest.mark.parametrize("speed", [0.015, 0.1])
def test_a_drifting_stand_stays_over_its_feet(fps, heading, size, speed):
    true = faults.placed(faults.standing(fps), heading, size)
    result = mended(faults.drifting(true, speed * size * np.array([0.8, 0.6, 0])))
    assert faults.slips_mm(true, result.clip).max() < 5 * size
    error = result.clip.translations[:, 0] - true.translations[:, 0]
    assert np.ptp(error, axis=0).max() < 0.02 * size


@bodies
@pytest.mark.parametrize("mm", [30, 90])
def test_a_wandering_root_is_put_back_over_the_feet(fps, heading, size, mm):
    true = faults.placed(faults.walking(fps), heading, size)
    given = faults.wandering(true, 1e-3 * mm * size, seed=fps)
    result = mended(given)
    assert faults.slips_mm(true, result.clip).mean() < 5 * size
    assert np.abs(faults.hover_mm(true, result.clip)).mean() < 8 * size
    assert faults.knee_snap(result.clip) < 1.25 * faults.knee_snap(given)


@bodies
@pytest.mark.parametrize("degrees", [0.5])
def test_a_noisy_walk_keeps_its_steps_and_is_planted(fps, heading, size, degrees):
    true = faults.placed(faults.walking(fps), heading, size)
    result = mended(faults.noisy(faults.wandering(true, 0.04 * size, fps), degrees, fps))
    assert faults.slips_mm(true, result.clip).mean() < 5 * size
    assert abs(len(result.gait.stances) - len(gait_of(true).stances)) <= 1
    assert faults.knee_snap(result.clip) < 1.25 * faults.knee_snap(true)


@pytest.mark.parametrize(("fps", "height"), [(30, 0.12), (60, 0.15)])
def test_pinned_hips_fly_between_hops(fps, height):
    true = faults.placed(faults.hopping(fps, height), heading=70)
    true = true[: round(2.8 * fps)]  # four whole hops
    result = mended(faults.pinned(true))
    got, right = (clip.translations[:, 0, 2] for clip in (result.clip, true))
    assert np.ptp(got - right) < 0.03
    assert np.abs(faults.hover_mm(true, result.clip)).max() < 15
    aloft = right > right.max() - 0.6 * height
    falls = np.diff(got, 2)[aloft[1:-1]] * fps**2
    assert np.median(falls) == pytest.approx(-9.81, rel=0.2)


@bodies
def test_pinned_hips_travel_with_a_walk(fps, heading, size):
    true = faults.placed(faults.walking(fps), heading, size)
    result = mended(faults.pinned(true))
    got, right = (clip.translations[:, 0] for clip in (result.clip, true))
    assert rot.norm(got[-1] - got[0] - right[-1] + right[0]) < 0.03 * rot.norm(right[-1] - right[0])
    assert np.abs(got - right)[:, 2].max() < 0.015 * size
    assert faults.slips_mm(true, result.clip).max() < 5 * size


@pytest.mark.parametrize(
    ("fps", "start", "stop", "joint", "degrees"),
    [
        (30, 50, 51, "Hips", 180),
        (30, 71, 76, "Hips", 180),
        (20, 30, 32, "Hips", 90),
        (60, 100, 108, "LeftUpLeg", 120),
        (30, 40, 42, "RightFoot", 180),
        (30, 1, 3, "Hips", 180),
    ],
)
def test_a_flip_is_mended_and_named(fps, start, stop, joint, degrees):
    true = faults.placed(faults.walking(fps), heading=25)
    result = mended(faults.flipped(true, start, stop, joint, degrees))
    assert faults.change_mm(true, result.clip) < 25
    assert result.notes[0].code == "glitches_mended"
    assert result.notes[0].figures["spans"] == [(start, stop - 1)]
    assert not result.doubts


DAMAGED = {
    "noisy stand": lambda: faults.noisy(faults.standing(), 1.5),
    "jittering stand": lambda: faults.jittering(faults.standing(), 0.012),
    "drifting stand": lambda: faults.drifting(faults.standing(), (0.07, 0, 0.01)),
    "noisy walk": lambda: faults.noisy(faults.walking(), 1.0),
    "noisy wandering walk": lambda: faults.noisy(faults.wandering(faults.walking(), 0.06), 2.0),
    "wandering walk": lambda: faults.wandering(faults.walking(), 0.06, seed=1),
    "noisy hop": lambda: faults.noisy(faults.hopping(), 1.0),
    "pinned hop": lambda: faults.pinned(faults.hopping()),
    "noisy pinned walk": lambda: faults.noisy(faults.pinned(faults.walking()), 1.0),
    "flipped walk": lambda: faults.flipped(faults.walking(), 60, 63),
    "sunk noisy walk": lambda: faults.noisy(faults.moved(faults.walking(), (0, 0, -0.1)), 0.7),
    "tilted noisy walk": lambda: faults.noisy(faults.tilted(faults.walking(), 6), 0.7),
}


@pytest.fixture(scope="module", params=DAMAGED)
def damaged(request):
    given = DAMAGED[request.param]()
    return given, mended(given)


def test_a_second_pass_changes_nothing(damaged):
    given, result = damaged
    assert faults.change_mm(given, result.clip) > 10
    assert faults.change_mm(result.clip, mended(result.clip).clip) <= 2


def test_the_upper_body_keeps_its_rotations(damaged):
    given, result = damaged
    old, new = (clip.rotations[:, faults.UPPER_BODY] for clip in (given, result.clip))
    assert rot.angle_between(old, new).max() < 1e-9


def test_released_steps_count_in_the_figure_for_after():
    true = faults.walking()
    given = faults.moved(true, 0.25 * true.translations[:, 0] * (0, 1, 0))
    result = cleaned(gait_of(given), max_slide=0.05)
    assert result.after_mm > 0.5 * faults.slips_mm(true, result.clip).mean() > 20


def test_a_stance_that_is_lost_counts_in_the_figure_for_after():
    before = gait_of(faults.walking())
    after = gait_of(faults.drifting(before.clip, (0.2, 0, 0)))
    nothing = np.zeros(len(before.clip), bool)
    found = slip_left(before, after, measure_steps(after), nothing)
    assert slip_left(before, after, [], nothing) == pytest.approx(found, rel=0.2)
    assert found > 80


@pytest.mark.parametrize(("degrees", "seed"), [(4, 0), (3, 1)])
def test_a_very_noisy_walk_is_planted_or_in_doubt(degrees, seed):
    result = mended(faults.noisy(true := faults.walking(), degrees, seed))
    assert result.doubts or faults.slips_mm(true, result.clip).mean() < 5


@pytest.mark.parametrize("strength", [0.3, 0.5])
def test_a_partial_strength_is_shared_by_the_root_and_the_legs(strength):
    true = faults.standing()
    given = faults.drifting(true, np.array([0.06, 0, 0]))
    left = faults.slips_mm(true, cleaned(gait_of(given), strength=strength).clip)
    assert left == pytest.approx((1 - strength) * faults.slips_mm(true, given), rel=0.1)


def test_frames_of_no_strength_keep_their_noise_and_glitches():
    given = faults.flipped(faults.noisy(faults.walking(), 1), 20, 22)
    result = cleaned(gait_of(given), ranges="0-70=0")
    turned = rot.angle_between(given.rotations, result.clip.rotations).max(axis=1)
    assert turned[:45].max() < 1e-3 < 0.01 < turned[80:].min()


def test_a_third_of_a_second_of_noise_is_in_doubt():
    assert mended(faults.noisy(faults.standing(), 2)[:10]).doubts


def test_a_keyed_whip_of_the_leg_is_not_a_glitch():
    roll = opened(real("skinned/AnimationLibrary_Godot_Standard.gltf"), clip="Roll_RM").gait
    assert not roll.glitches.any()
