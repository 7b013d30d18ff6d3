"""Footslip's maths, and the tests' own reference reader, against other people's code."""

from itertools import permutations

import bvhio
import numpy as np
import pytest
import scipy.linalg
import scipy.ndimage
from scipy import ndimage
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.signal import butter, filtfilt
from scipy.spatial.transform import Rotation

from footslip_addon.edit.routes import spline
from footslip_addon.motion import rotations as rot
from footslip_addon.motion import signals
from footslip_addon.motion.filters import low_pass
from footslip_addon.motion.resampling import monotone

from ..support import reference
from ..support.samples import real


def matrices(q):
    return Rotation.from_quat(np.roll(q, -1, axis=-1)).as_matrix()


@pytest.mark.parametrize("axes", list(permutations(range(3))))
def test_euler_angles_match_scipy_and_come_back_even_at_gimbal_lock(axes):
    angles = np.random.default_rng(1).uniform(-7, 7, (300, 3))
    locked = angles.copy()
    locked[:, 1] = np.pi / 2 * np.sign(angles[:, 1])
    for given in (angles, locked):
        q = rot.from_euler(given, axes)
        expected = Rotation.from_euler("".join("XYZ"[axis] for axis in axes), given).as_matrix()
        np.testing.assert_allclose(matrices(q), expected, atol=1e-12)
        back = rot.from_euler(rot.to_euler(q, axes), axes)
        np.testing.assert_allclose(matrices(back), expected, atol=1e-9)
    near = rot.to_euler(rot.from_euler(angles, axes), axes, angles + 0.01)
    np.testing.assert_allclose(near, angles, atol=1e-9)


def test_quaternion_algebra_matches_scipy():
    rng = np.random.default_rng(2)
    a, b = rot.unit(rng.normal(size=(2, 200, 4)))
    v, w = rng.normal(size=(2, 200, 3))
    np.testing.assert_allclose(matrices(rot.multiply(a, b)), matrices(a) @ matrices(b), atol=1e-12)
    np.testing.assert_allclose(rot.to_matrix(a), matrices(a), atol=1e-12)
    np.testing.assert_allclose(matrices(rot.from_matrix(matrices(a))), matrices(a), atol=1e-12)
    np.testing.assert_allclose(rot.to_rotvec(a), Rotation.from_matrix(matrices(a)).as_rotvec())
    np.testing.assert_allclose(rot.rotate(rot.arc(v, w), rot.unit(v)), rot.unit(w), atol=1e-9)


@pytest.mark.parametrize("half", [0, 1, 6, 37])
def test_filters_match_scipy(half):
    values = np.random.default_rng(half).normal(size=(400, 2))
    opened = ndimage.grey_opening(values, size=(2 * half + 1, 1), mode="nearest")
    np.testing.assert_array_equal(signals.without_bumps(values, half), opened)
    blurred = ndimage.gaussian_filter1d(values, half + 1, axis=0, truncate=3)
    np.testing.assert_allclose(signals.blur(values, half + 1)[120:-120], blurred[120:-120])


@pytest.mark.parametrize("name", ["cmu/02_01.bvh", "cmu_max/131_03.bvh", "smpl/SMPL.bvh"])
def test_the_reference_reader_agrees_with_bvhio(name):
    reading, root = reference.read(real(name)), bvhio.readAsHierarchy(str(real(name)))
    for frame in (1, 100):
        root.loadPose(frame)
        theirs = [list(joint.PositionWorld) for joint, _, _ in root.layout()]
        np.testing.assert_allclose(reading.heads[frame], theirs, atol=1e-3)


@pytest.mark.parametrize(("count", "sigma"), [(40, 2), (500, 3), (500, 15), (2000, 70)])
def test_rough_blur_agrees_with_scipy_at_any_length_and_width(count, sigma):
    values = np.random.default_rng(count).normal(size=(count, 2)).cumsum(axis=0)
    sums, mass = (
        scipy.ndimage.gaussian_filter1d(v, sigma, axis=0, mode="constant", truncate=3)
        for v in (values, np.ones((count, 1)))
    )
    tolerance = 0.01 * np.ptp(values) if sigma > signals.WIDE else 1e-9
    np.testing.assert_allclose(signals.rough_blur(values, sigma), sums / mass, atol=tolerance)


def test_the_monotone_curve_is_scipys_between_its_inner_keys():
    random = np.random.default_rng(0)
    for _ in range(20):
        keys = np.column_stack([random.uniform(0.1, 2, 8).cumsum(), random.normal(size=8)])
        at = np.linspace(keys[1, 0], keys[-2, 0], 200)
        assert monotone(keys, at) == pytest.approx(PchipInterpolator(*keys.T)(at))


@pytest.mark.parametrize("closed", [False, True])
def test_a_typed_path_is_scipys_spline(closed):
    points = np.random.default_rng(1).normal(size=(6, 3))
    points = np.vstack([points, points[: int(closed)]])
    chords = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    true = CubicSpline(chords, points, bc_type="periodic" if closed else "natural")
    assert spline(points).points[16::32] == pytest.approx(true((chords[1:] + chords[:-1]) / 2))


def test_the_low_pass_is_a_butterworth_filter_run_both_ways():
    values = np.random.default_rng(2).normal(size=(3000, 3)).cumsum(axis=0)
    true = filtfilt(*butter(2, 6 / (np.sqrt(2) - 1) ** 0.25, fs=240), values, axis=0, padlen=600)
    assert low_pass(values, 240, 6) == pytest.approx(true, abs=0.03)
    wave = np.sin(2 * np.pi * 6 * np.arange(2400) / 240)[:, None]
    assert low_pass(wave, 240, 6)[600:1800] == pytest.approx(wave[600:1800] / np.sqrt(2), abs=1e-3)


@pytest.mark.parametrize("count", [2, 100, 129, 170, 1000])
@pytest.mark.parametrize("sigma", [0.5, 7, 40])
def test_a_trend_is_the_weighted_line_through_each_frame(count, sigma):
    values = np.random.default_rng(count).normal(size=count)
    height, slope = signals.trend(values, sigma)
    for frame in {0, 1, count // 5, count // 2, count - 1}:
        lags = np.arange(count) - frame
        weights = np.exp(-0.25 * (lags / sigma) ** 2) * (np.abs(lags) <= np.ceil(3 * sigma))
        line = np.polyfit(lags, values, 1, w=weights)
        assert (slope[frame], height[frame]) == pytest.approx(tuple(line), abs=1e-9)
