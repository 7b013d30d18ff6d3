import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.generate.hop import HopSettings, generate_hop
from footslip_addon.motion.transforms import transform_clip
from footslip_addon.slip.contacts import cycles
from footslip_addon.slip.contacts.cycles import close_loop, points_of_gait
from footslip_addon.slip.contacts.gait import detect_gait
from footslip_addon.slip.contacts.legs import LegSettings, find_legs

from ...support.samples import opened, real, sample_walk


def find_cycle(gait, *rows):
    return cycles.find_cycle(points_of_gait(gait), *rows)


def gait_of(clip):
    return detect_gait(clip, find_legs(clip, LegSettings()))


@pytest.mark.parametrize("seed", range(4))
def test_a_walks_loop_is_one_stride_in_place_wherever_it_was_going(seed):
    rng = np.random.default_rng(seed)
    speed, turn = rng.uniform(0.6, 1.8), rot.about_axis(rot.UP, rng.uniform(-3, 3))
    gait = gait_of(
        transform_clip(sample_walk(speed=speed), turn, rot.horizontal(rng.normal(size=3)))
    )
    cycle = find_cycle(gait)
    assert cycle.period * speed == pytest.approx(1.34 * (speed / 1.3) ** 0.45, abs=0.02)
    assert cycle.velocity == pytest.approx([0, -speed, 0], abs=0.01)
    loop = close_loop(
        cycle.in_place(gait.pose.positions()[np.round(60 * cycle.times(60)).astype(int)])
    )
    steps = rot.norm(loop - np.roll(loop, 1, axis=0)).max(axis=1)
    assert steps[0] <= 1.1 * steps[1:].max()
    assert loop[:, 0, :2].mean(axis=0) == pytest.approx(0, abs=0.005)
    assert not cycle.notes


def test_a_hop_stays_on_its_spot_and_standing_about_is_passed_over():
    cycle = find_cycle(gait_of(generate_hop(HopSettings(period=0.7))))
    assert (cycle.period, cycle.velocity.any()) == (pytest.approx(0.7), False)
    gait = opened(real("cmu/49_03.bvh")).gait
    cycle = find_cycle(gait)
    assert np.ptp(gait.pose.position(0)[np.round(120 * cycle.times(30)).astype(int), 2]) > 0.2


def test_a_walk_on_the_spot_goes_as_fast_as_its_steps():
    walk = sample_walk(speed=1.4)
    walk.translations[:, 0, 1] += 1.4 * walk.times
    assert find_cycle(gait_of(walk)).velocity == pytest.approx([0, -1.4, 0], abs=0.05)


def test_what_does_not_loop_is_said_to():
    walk = gait_of(sample_walk())
    assert "does not repeat" in str(find_cycle(walk, slice(36)).notes[0])
    with pytest.raises(FootslipError, match="a loop needs more"):
        find_cycle(walk, slice(15))
