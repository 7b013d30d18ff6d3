import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.resampling import resampled
from footslip_addon.slip.contacts.foot import BALL
from footslip_addon.slip.contacts.gait import detect_gait
from footslip_addon.slip.contacts.stances import overhangs
from footslip_addon.slip.inject import InjectSettings, inject

from ...support.samples import beside, gait_of, opened, real, walk
from ...support.scoring import CMU_WALKS, LOCOMOTION, Scored, plate_errors


@pytest.mark.parametrize("name", LOCOMOTION)
def test_contacts_survive_every_root_speed(name):
    capture = opened(real(name))
    labels, counts = Scored(real(name), capture.first_frame), set()
    for speed in (0, 0.4, 0.8, 1, 1.2, 1.6, 2):
        gait = gait_of(inject(capture.gait, InjectSettings(speed=speed)).clip)
        assert np.mean(labels.found(gait.contacts.down.any(axis=2)) or 1) >= 0.95
        assert not labels.invented(gait.stances)
        counts.add(len(gait.stances))
    assert max(counts) - min(counts) <= (name not in CMU_WALKS)  # a sliver at either end


@pytest.mark.parametrize("fps", [20, 30, 60, 240])
@pytest.mark.parametrize("speed", [0, 1, 1.6])
def test_contacts_match_the_generated_truth_at_any_rate(fps, speed):
    true = walk(fps=fps)
    planted = rot.norm(np.gradient(true.points, axis=0)) < 1e-9
    gait = gait_of(inject(true, InjectSettings(speed=speed)).clip)
    assert gait.contacts.down.any(axis=2)[planted.any(axis=2)].mean() > 0.97
    assert gait.contacts.down.any(axis=2).mean() < 0.68
    assert gait.on_the_spot == (speed == 0)


def test_stances_lie_on_the_force_plates():
    errors = plate_errors(real(""), lambda path: opened(path).gait.stances)
    strike, lift_off = np.abs(errors).mean(axis=0)
    assert len(errors) > 10
    assert max(strike, lift_off) < 0.025


def test_nothing_is_planted_in_flight_or_while_held_up():
    gait = opened(real("cmu/49_03.bvh")).gait
    airborne = gait.points[..., 2].min(axis=2) > 0.12
    assert airborne.mean() > 0.3
    assert not gait.contacts.down[airborne].any()


def test_each_stair_is_ground():
    gait = opened(real("cmu_from_amc/14_22.bvh")).gait
    heights = gait.points[:, :, BALL, 2][gait.contacts.down[:, :, BALL]]
    assert np.histogram(heights, [0, 0.15, 0.35, 0.55, 0.8])[0].min() > 100


def test_contacts_that_the_user_sets_replace_those_found():
    gait = walk()
    found = [(s.foot, s.start, s.off) for s in gait.stances]
    same = detect_gait(gait.clip, gait.legs, found)
    np.testing.assert_array_equal(same.contacts.down, gait.contacts.down)
    (foot, start, off), (other, later, end) = found[2:4]
    spans = [(foot, start + 5, off + 6), (other, later - 4, end - 20)]
    assert [
        (s.foot, s.start, s.off) for s in detect_gait(gait.clip, gait.legs, spans).stances
    ] == spans


def test_a_last_step_upwards_is_found_though_the_clip_ends_on_it():
    gait = opened(real("cmu_from_amc/14_22.bvh")).gait
    upper = next(s for s in gait.stances if gait.points[s.start, s.foot, BALL, 2] > 0.2)
    cut = gait.redetected(gait.clip[: upper.start + 55])
    assert cut.contacts.down[-30:, upper.foot].any(axis=1).all()


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("knight", "Running_A"),
        ("knight", "Running_Strafe_Left"),
        ("knight", "Running_Strafe_Right"),
        ("floor_work", "Run Anime"),
    ],
)
def test_a_keyed_run_has_one_stance_for_each_foot_however_it_is_sampled(file, name):
    own = opened(beside(f"characters/{file}.glb"), clip=name).gait
    loop, laps = own.loop, own.loop.unroll(own.clip)
    for fps, phase in ((20, 0), (24, 0.33), (30, 0), (30, 0.33), (30, 0.66), (60, 0), (120, 0)):
        count = round(loop.period / own.clip.fps * fps)
        rows = loop.margin + (np.arange(count + 1) + phase) * loop.period / count
        gait = detect_gait(resampled(laps, rows, fps), own.legs)
        down, heights = gait.contacts.down.any(axis=2)[:-1], gait.points[:-1, ..., 2].min(axis=2)
        assert (down & ~np.roll(down, 1, axis=0)).sum(axis=0).tolist() == [1, 1]
        assert heights[down].mean() - heights.min() < 0.15 * gait.leg_length
        assert gait.on_the_spot
        # Cleaning needs a point that stays down from one frame to the next.
        held = gait.contacts.down[1:] & gait.contacts.down[:-1]
        assert held.any(axis=(0, 2)).all()


def test_a_runners_trailing_toe_is_not_another_stance():
    feet = [stance.foot for stance in opened(real("cmu_daz/09_01.bvh")).gait.stances]
    assert len(feet) > 2 and np.diff(feet).all()


def test_a_foot_that_lingers_at_the_limits_lands_at_one_time_on_either_side_of_them():
    landings = []
    for lingering in (0.99, 1.01):
        unrest = np.array([4] * 20 + [lingering] * 3 + [0.3] * 30)[:, None]
        first = (unrest < 1).argmax()
        landings.append(first - overhangs(unrest < 1, unrest, 120)[first, 0])
    assert 20 < landings[0] < 23
    assert landings[0] == pytest.approx(landings[1], abs=0.4)
