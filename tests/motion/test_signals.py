import numpy as np

from footslip_addon.motion import signals


def test_trend_keeps_a_straight_line_to_its_ends():
    line = np.arange(30.0)[:, None] * [2, -1] + 5
    height, slope = signals.trend(line, 4)
    np.testing.assert_allclose(height, line, atol=1e-9)
    np.testing.assert_allclose(slope, np.tile([2, -1], (30, 1)))


def test_fades_have_no_jump_or_corner_and_die_away():
    frames = np.arange(300)
    known = (frames < 50) | ((frames > 200) & (frames < 230)) | (frames > 250)
    values = np.sin(frames / 30)[:, None]
    faded = signals.fade_outward(values, known, 40, 15)
    np.testing.assert_array_equal(faded[known], values[known])
    assert not faded[90:160].any()
    assert np.abs(np.diff(faded, 2, axis=0)).max() < 0.015
