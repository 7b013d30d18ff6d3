"""Feet are put on the floor, but real terrain, and feet that bear no weight, are left alone."""

import numpy as np
import pytest

from footslip_addon.slip.measure.steps import measure_steps

from ...support import faults
from ...support.samples import cleaned, gait_of
from .test_faults import bodies, codes, mended


def too_fast(clip):
    """So that there is slip to clean."""
    return faults.moved(clip, 0.08 * clip.translations[:, 0] * (1, 1, 0))


@bodies
@pytest.mark.parametrize("mm", [-180, -35, 50, 190])
def test_a_sunk_or_hovering_walk_is_put_on_the_floor(fps, heading, size, mm):
    true = faults.placed(faults.walking(fps), heading, size)
    result = mended(faults.moved(true, (0, 0, 1e-3 * mm * size)))
    assert faults.change_mm(true, result.clip) < 8 * size
    assert codes(result) == ["lowered" if mm > 0 else "raised"]
    assert result.notes[0].figures["mm"] == pytest.approx(abs(mm) * size, abs=8 * size)


@pytest.mark.parametrize("mm", [-70, 0, 110])
@pytest.mark.parametrize("motion", [faults.standing, faults.hopping])
def test_so_is_a_figure_that_stays_in_one_place(motion, mm):
    true = motion()
    assert faults.change_mm(true, mended(faults.moved(true, (0, 0, 1e-3 * mm))).clip) < 8


@pytest.mark.parametrize("mm", [-5, 12, -400, 400, 3000])
def test_the_thickness_of_a_sole_and_a_floor_far_from_zero_stay(mm):
    true = faults.moved(faults.walking(), (0, 0, 1e-3 * mm))
    assert mended(true).clip is true
    result = mended(too_fast(true))
    assert np.abs(faults.hover_mm(true, result.clip)).max() < 2
    assert faults.slips_mm(true, result.clip).max() < 2


@pytest.mark.parametrize("speed", [-0.06, -0.03, 0.04])
@pytest.mark.parametrize("motion", [faults.standing, faults.walking])
def test_a_root_that_creeps_up_or_down_is_kept_on_the_floor(motion, speed):
    true = motion()
    result = mended(faults.drifting(true, (0, 0, speed)))
    assert np.abs(faults.hover_mm(true, result.clip)).max() < 15
    assert np.ptp((result.clip.translations - true.translations)[:, 0, 2]) < 0.02


@pytest.mark.parametrize(
    ("degrees", "towards", "size"),
    [(7, 0, 1), (7, 90, 1), (-5, 0, 0.6), (14, 0, 1.25), (7, 45, 1), (-10, 135, 1)],
)
def test_a_tilted_world_is_levelled(degrees, towards, size):
    level = faults.walking()
    true = faults.placed(level, 130, size)
    result = mended(faults.placed(faults.tilted(level, degrees, towards), 130, size))
    assert np.abs(faults.hover_mm(true, result.clip)).max() < 15 * size
    assert codes(result)[0] == "levelled"
    assert result.notes[0].figures["degrees"] == pytest.approx(abs(degrees), abs=1)


TERRAIN = {
    "gentle slope": lambda: faults.on_slope(3),
    "gently downhill": lambda: faults.on_slope(-4),
    "downhill": lambda: faults.on_slope(-7),
    "kerb": lambda: faults.on_steps([0, 0, 0, 0, 0.07]),
    "uphill": lambda: faults.on_slope(10),
    "stairs": lambda: faults.on_steps([0, 0, 0.15, 0.3, 0.45, 0.6, 0.75]),
    "stairs down": lambda: faults.on_steps([0.48, 0.48, 0.36, 0.24, 0.12, 0]),
    "ledge": lambda: faults.on_steps([0, 0, 0, 0, 0.18]),
    "early ledge": lambda: faults.on_steps([0, 0, 0.14]),
    "box": lambda: faults.on_steps([0, 0, 0, 0.15, 0.15, 0]),
}


@pytest.mark.parametrize("name", TERRAIN)
def test_real_terrain_is_left_alone(name):
    true = faults.placed(TERRAIN[name](), heading=300)
    assert faults.change_mm(true, mended(true).clip) < 2


@pytest.mark.parametrize(
    ("name", "degrees"),  # a kerb is too low to be told from noise
    [(name, 0) for name in TERRAIN] + [(name, 0.8) for name in TERRAIN if name != "kerb"],
)
def test_real_terrain_keeps_its_heights_while_it_is_cleaned(name, degrees):
    true = faults.placed(TERRAIN[name](), heading=300)
    result = mended(faults.noisy(too_fast(true), degrees))
    assert np.abs(faults.hover_mm(true, result.clip)).max() < 20
    assert faults.slips_mm(true, result.clip).mean() < 5


@pytest.mark.parametrize(("metres", "degrees"), [(-0.08, 0), (0.12, 0), (0, 6)])
def test_uneven_ground_keeps_the_heights(metres, degrees):
    true = faults.tilted(faults.moved(faults.walking(), (0, 0, metres)), degrees)
    result = cleaned(gait_of(too_fast(true)), ground="uneven")
    assert np.abs(faults.hover_mm(true, result.clip)).max() < 3
    assert faults.slips_mm(true, result.clip).mean() < 2


OFF_THE_FEET = {
    "dangling": lambda fps: faults.dangling(fps),
    "dangling low": lambda fps: faults.dangling(fps, seat=0.62, swing=15, period=2),
    "dangling slowly": lambda fps: faults.dangling(fps, swing=6, period=2.6),
    "lying": lambda fps: faults.lying(fps),
    "hanging": lambda fps: faults.hanging(fps),
    "hanging almost still": lambda fps: faults.hanging(fps, swing=1.5),
}


@pytest.mark.parametrize(("fps", "heading", "size"), [(30, 40, 1.0), (20, 200, 0.6)])
@pytest.mark.parametrize("name", OFF_THE_FEET)
def test_feet_that_bear_no_weight_take_no_steps(name, fps, heading, size):
    true = faults.placed(OFF_THE_FEET[name](fps), heading, size)
    result = mended(true)
    assert faults.change_mm(true, result.clip) == 0
    assert not result.steps


@pytest.mark.parametrize("name", ["dangling", "lying", "hanging"])
def test_nor_do_they_in_a_noisy_clip(name):
    given = faults.noisy(OFF_THE_FEET[name](30), 0.7)
    result = mended(given)
    assert not result.steps
    assert np.abs(result.clip.translations - given.translations).max() < 0.005


@bodies
def test_a_walk_that_ends_on_a_seat_has_only_the_walks_steps(fps, heading, size):
    walk = faults.walking(fps, seconds=3)
    given = faults.placed(faults.then_dangling(too_fast(walk)), heading, size)
    walk, result = faults.placed(walk, heading, size), mended(given)
    assert len(result.steps) == len(measure_steps(gait_of(walk)))
    assert faults.slips_mm(walk, result.clip).mean() < 2
    seated = slice(len(walk) + fps, None)
    assert faults.change_mm(given[seated], result.clip[seated]) < 2


SLIDES = {
    "slow moonwalk": lambda: faults.moonwalking(24, speed=0.25, step=0.8),
    "moonwalk": lambda: faults.moonwalking(30, speed=0.4, step=0.6),
    "quick moonwalk": lambda: faults.moonwalking(60, speed=0.55, step=0.45),
    "skid": lambda: faults.skidding(),
    "long skid": lambda: faults.skidding(metres=3),
}


@pytest.mark.parametrize("name", SLIDES)
def test_a_slide_that_is_plainly_meant_is_left_alone(name):
    true = faults.placed(SLIDES[name](), heading=60)
    assert faults.change_mm(true, mended(true).clip) < 10
