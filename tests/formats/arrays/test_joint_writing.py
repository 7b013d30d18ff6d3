"""What comes back when an array of joint positions is changed."""

from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.arrays.layouts import LAYOUTS
from footslip_addon.motion.resampling import resampled
from tests.support import reference
from tests.support.samples import beside, opened

from . import joint_files as files
from .joint_files import captured, mdm, rewritten, slip_mm
from .smpl_files import Y_TO_Z, saved

PARENTS = list(LAYOUTS["soma30"].parents)


def halved(capture):
    return resampled(capture.clip, np.arange(0, len(capture.clip) - 1, 1.5), capture.clip.fps / 1.5)


@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_a_cleaned_array_has_its_own_axes_units_and_type(tmp_path, dtype):
    given = (captured(speed=1.15) @ Y_TO_Z.T * 1000 + [0, 0, 400]).astype(dtype)
    new, (wanted,), notes = rewritten(path := saved(tmp_path / "a.npy", given))
    assert (new.dtype, notes) == (given.dtype, {})
    np.testing.assert_allclose(new, wanted, atol=0.51 if dtype == "i2" else 0.005)
    assert np.abs(new[..., 2] - given[..., 2]).mean() < 20
    assert slip_mm(opened(tmp_path / "out.npy")) < 2 < 40 < slip_mm(opened(path))


def test_a_second_cleanup_changes_nothing(tmp_path):
    once = rewritten(saved(tmp_path / "a.npy", mdm()[:80]))[0]
    np.testing.assert_array_equal(rewritten(saved(tmp_path / "b.npy", once))[0], once)


def test_mdms_padding_texts_and_other_clips_are_kept(tmp_path):
    given = files.results(mdm()[:30], mdm()[:50], mdm()[:40]) | {"hint": []}
    new, (wanted,), notes = rewritten(saved(tmp_path / "results.npy", given), clip="1")
    assert np.abs(wanted - mdm()[:50]).max() > 0.01
    given["motion"][1, ..., :50] = new["motion"][1, ..., :50]
    np.testing.assert_allclose(new["motion"][1, ..., :50], wanted.transpose(1, 2, 0), atol=5e-6)
    np.testing.assert_equal((new, list(new), notes), (given, list(given), {}))


def test_mdms_lengths_follow_an_edit_and_a_choice_of_clips(tmp_path):
    given = files.results(mdm()[:30], mdm()[:150], mdm()[:40])
    path = saved(tmp_path / "results.npy", given | {"hint": np.ones((3, 196, 22, 3))})
    twice = lambda capture: capture.clip[np.arange(2 * len(capture.clip)) // 2]  # noqa: E731
    new, _, notes = rewritten(path, twice, clip="1")
    assert (new["motion"].shape, list(new["lengths"])) == ((3, 22, 3, 300), [30, 300, 40])
    assert notes == {"keys_dropped": {"keys": ["hint"]}}
    np.testing.assert_array_equal(new["motion"][2, ..., :196], given["motion"][2])
    new, *_ = rewritten(path, lambda capture: capture.clip, only=True, clip="2")
    kept = {key: given[key][2:] for key in ("motion", "text", "lengths")} | {"num_samples": 1}
    np.testing.assert_equal(new, given | kept | {"hint": np.ones((1, 196, 22, 3))})


def test_clips_that_one_array_cannot_hold_are_refused(tmp_path):
    path = saved(tmp_path / "a.npy", np.stack([mdm()[:30], mdm()[30:60]]))
    with pytest.raises(FootslipError, match="must keep one length"):
        rewritten(path, lambda capture: capture.clip[:20], clip="0")
    with pytest.raises(FootslipError, match="must keep one rate"):
        rewritten(path, lambda capture: replace(capture.clip, fps=40), clip="0")
    assert not (tmp_path / "out.npy").exists()


def test_a_plain_array_gains_a_name_and_a_new_rate_in_an_npz(tmp_path):
    new, (wanted,), _ = rewritten(saved(tmp_path / "a.npy", mdm()[:40]), halved, suffix=".npz")
    np.testing.assert_allclose(new["joints"], wanted, atol=1e-6)
    assert opened(tmp_path / "out.npz").clip.fps == pytest.approx(20 / 1.5)


def _derived(value):
    joints, turns = value["posed_joints"], value["global_rot_mats"]
    local = turns[:, PARENTS].swapaxes(2, 3) @ turns
    local[:, 0] = turns[:, 0]
    across = joints[:, 26] - joints[:, 22]
    heading = np.arctan2(across[:, 2], -across[:, 0])
    return {
        "local_rot_mats": local,
        "root_positions": joints[:, 0],
        "global_root_heading": np.column_stack([np.cos(heading), np.sin(heading)]),
    }


def _offsets(value):
    joints, turns = value["posed_joints"], value["global_rot_mats"]
    return np.einsum("fjxy,fjx->fjy", turns[:, PARENTS], joints - joints[:, PARENTS])[:, 1:]


@pytest.mark.parametrize("change", [files.cleaned, halved])
def test_kimodos_members_stay_in_step(tmp_path, change):
    given = files.loaded(beside("formats/kimodo_soma.npz"))
    given |= _derived(given) | {"smooth_root_pos": given["posed_joints"][:, 0], "seed": np.array(4)}
    new, (wanted,), notes = rewritten(saved(tmp_path / "a.npz", given), change)
    np.testing.assert_allclose(new["posed_joints"], wanted, atol=5e-6)
    assert np.abs(_offsets(new) - _offsets(given)[0]).max() < 2e-5
    for key, values in _derived(new).items():
        np.testing.assert_allclose(new[key], values, atol=2e-5)
    assert np.abs(new["smooth_root_pos"] - wanted[:, 0]).max() < 0.15
    assert all(new[key].dtype == given[key].dtype for key in given) and new["seed"] == 4
    rows = (np.arange(len(wanted)) * (1.5 if change is halved else 1)).astype(int)
    assert (new["foot_contacts"] == given["foot_contacts"][rows]).mean() > 0.93
    assert list(notes) == (["rate_added"] if change is halved else [])


def test_kimodos_file_is_kept_exactly_by_no_change(tmp_path):
    given = files.loaded(beside("formats/kimodo_soma.npz"))
    given |= _derived(given)
    new = rewritten(saved(tmp_path / "a.npz", given), lambda capture: capture.clip)[0]
    np.testing.assert_equal(new, given)


@pytest.mark.parametrize("noise, channels", [(0.0, 69), (0.02, 132)])
def test_a_bvh_keeps_the_joints_and_has_constant_bones_if_it_can(tmp_path, noise, channels):
    given = mdm() + np.random.default_rng(0).normal(0, noise, mdm().shape)
    capture = opened(saved(tmp_path / "a.npy", given), floor="0")
    capture.save(capture.clip, tmp_path / "a.bvh")
    bvh = reference.read(tmp_path / "a.bvh")
    found = np.stack([bvh.at(name) for name in LAYOUTS["humanml3d"].names], axis=1) / 100
    errors = np.linalg.norm(found - given, axis=2)
    assert errors.mean() < 0.005 and errors[:, 10:12].max() < 1e-4
    assert bvh.rows.shape[1] == channels
    assert slip_mm(opened(tmp_path / "a.bvh")) == pytest.approx(slip_mm(capture), abs=1)
