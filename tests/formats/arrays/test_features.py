import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.motion.resampling import resampled
from tests.support.samples import opened

from . import joint_files as files
from .joint_files import HUMANML3D, KIT, captured, features, mdm, positions, recover_from_ric
from .smpl_files import saved

KINDS = {
    "a generated run in circles": lambda: (mdm()[:120], HUMANML3D, 1.0),
    "a captured walk": lambda: (captured(speed=1.15), HUMANML3D, 1.0),
    "KIT": lambda: (files.as_kit(captured(speed=1.15)), KIT, 1000.0),
}


def assert_consistent(rows, joints, kind, size):
    """They give the joints, from over the origin, and are what the data set would make of them."""
    found, start = recover_from_ric(rows), joints[0, 0] * (1, 0, 1)
    np.testing.assert_allclose(found, joints - start, atol=2e-5 * size)
    angles = 2 * np.append(0, rows[:-1, 0].astype(float)).cumsum()
    wanted = features(found, kind, angles)
    np.testing.assert_allclose(rows[:-1], wanted, atol=1e-4 * size**0.5)
    assert np.abs(rows[-1, 1:3] - rows[-2, 1:3]).max() < 0.05 * size


@pytest.mark.parametrize("name", KINDS)
def test_features_give_the_data_sets_joints_and_come_back_consistent(tmp_path, name):
    joints, kind, size = KINDS[name]()
    before = opened(path := saved(tmp_path / "a.npy", rows := features(joints, kind)))
    np.testing.assert_allclose(positions(before), recover_from_ric(rows), atol=1e-9 * size)
    assert before.clip.fps == (12.5 if kind is KIT else 20)
    new, (wanted,), _ = files.rewritten(path)
    assert (new.shape, new.dtype) == (rows.shape, rows.dtype)
    assert_consistent(new, wanted, kind, size)
    assert np.abs(new[:, 0] - rows[:, 0]).max() < 0.01
    assert files.slip_mm(opened(tmp_path / "out.npy")) < 2 < 20 < files.slip_mm(before)


def test_features_take_a_new_length_and_rate(tmp_path):
    path = saved(tmp_path / "a.npy", features(captured()))
    faster = lambda capture: resampled(capture.clip, np.arange(10, 40, 0.5), 40)  # noqa: E731
    new, (wanted,), notes = files.rewritten(path, faster)
    assert_consistent(new, wanted, HUMANML3D, 1.0)
    assert notes == {"rate_not_stored": {"fps": 40}}


def test_mdms_own_shape_with_padding_is_kept_exactly(tmp_path):
    rows = np.pad(features(mdm()[:41]), ((0, 20), (0, 0)))
    batch = np.stack([rows, rows, rows]).swapaxes(1, 2)[:, :, None]
    new, clips, _ = files.rewritten(saved(tmp_path / "a.npy", batch), lambda each: each.clip)
    assert [len(clip) for clip in clips] == [40, 40, 40]
    np.testing.assert_array_equal(new, batch)


def test_a_missing_row_does_not_spoil_those_after_it(tmp_path):
    rows = features(captured())
    rows[20] = np.nan
    capture = opened(path := saved(tmp_path / "a.npy", rows))
    assert [note.code for note in capture.notes] == ["gaps_filled"]
    np.testing.assert_allclose(positions(capture)[21:], captured()[21:-1], atol=0.02)
    assert np.isfinite(files.rewritten(path)[0]).all()


@pytest.mark.parametrize("name", ["07_01", "02_04"])
def test_normalised_features_are_refused_with_the_remedy(tmp_path, name):
    rows = features(captured(name))
    everything = np.vstack([rows, features(mdm())])
    normalised = (rows - everything.mean(axis=0)) / everything.std(axis=0)
    with pytest.raises(FootslipError, match=r"normalised; multiply .* Std\.npy"):
        opened(saved(tmp_path / "a.npy", normalised))
