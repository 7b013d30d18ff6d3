"""Writing SMPL parameters. The result is read by numpy and posed by the published definition."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from footslip_addon import api as footslip
from footslip_addon.errors import FootslipError
from footslip_addon.formats.cleaning import clean_capture
from footslip_addon.formats.load import open_captures
from footslip_addon.formats.save import save_changes
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.slip.clean.settings import CleanSettings
from tests.support import reference
from tests.support.samples import opened

from . import smpl_files as smpl
from .smpl_files import BETAS, amass, joints_of, mean_walk, saved, slip_mm, stageii, walk


def loaded(path):
    if path.suffix == ".pkl":
        return pickle.loads(path.read_bytes())
    with np.load(path, allow_pickle=True) as members:
        return dict(members)


def rewritten(path, edit, **settings):
    """The file's contents before and after, and the codes of the notes."""
    capture, out = opened(path, **settings), path.with_stem("out")
    notes = save_changes(capture.file, [capture.changed_to(edit(capture))], out)
    return loaded(path), loaded(out), {note.code: note.figures for note in notes}


def cleaned(capture, **settings):
    return capture.clip.ending_with(clean_capture(capture, CleanSettings(**settings)).clip)


def changed_keys(old, new):
    assert [(k, np.asarray(v).dtype) for k, v in old.items()] == [
        (k, np.asarray(v).dtype) for k, v in new.items()
    ]
    return {key for key in old if not np.array_equal(old[key], new[key])}


@pytest.mark.parametrize("layout, suffix", [(amass, "npz"), (stageii, "npz"), (smpl.edge, "pkl")])
def test_no_change_changes_nothing(tmp_path, layout, suffix):
    old, new, notes = rewritten(saved(tmp_path / f"a.{suffix}", layout(walk())), lambda c: c.clip)
    assert not changed_keys(old, new) and not notes


def test_a_cleanup_plants_the_models_feet_and_keeps_the_rest(tmp_path):
    own = walk(0.9)
    model = saved(tmp_path / "model.npz", smpl.model(own.rest(55)))
    path = saved(tmp_path / "a.npz", stageii(own.drifting()))
    old, new, _ = rewritten(path, cleaned, body_model=str(model))
    assert slip_mm(own.joints(), own.drifting().joints()) > 40
    assert slip_mm(own.joints(), smpl.posed(own.rest(55), new["poses"], new["trans"])) < 1
    assert changed_keys(old, new) <= {"trans", "poses", "root_orient", "pose_body"}
    assert np.array_equal(new["poses"][:, 36:], old["poses"][:, 36:])
    assert np.array_equal(new["poses"][:, :66], np.hstack([new["root_orient"], new["pose_body"]]))


@pytest.mark.parametrize("drift", [0, 0.04])
@pytest.mark.parametrize("size", [0.9, 1.1])
@pytest.mark.parametrize("name", ["02_01", "16_15"])
def test_a_cleanup_without_the_model_helps_the_real_body(tmp_path, name, size, drift):
    own = walk(size, name)
    given, true = own.drifting(drift), own.joints()
    _, new, notes = rewritten(saved(tmp_path / "a.npz", amass(given)), cleaned)
    joints = smpl.posed(own.rest(52), new["poses"], new["trans"])
    assert slip_mm(true, joints) < min(slip_mm(true, given.joints()), 20)
    assert abs(np.median(joints[:, 0, 2] - true[:, 0, 2])) < 0.015
    assert notes == {"keys_not_updated": {"keys": ["marker_data"]}}
    assert footslip.inspect(footslip.load(tmp_path / "out.npz")).slip_mm.mean < 1.5


def test_a_treadmill_does_not_shorten_the_legs(tmp_path):
    own = replace(walk(), trans=walk().trans * [0, 0, 1])
    length = opened(saved(tmp_path / "a.npz", amass(own))).legs[0].length
    assert length == pytest.approx(np.linalg.norm(own.offsets[[4, 7]], axis=1).sum(), rel=0.03)


@pytest.mark.parametrize("edit", [cleaned, lambda capture: capture.clip[9:50]])
def test_edges_joints_follow_its_poses(tmp_path, edit):
    own = walk(0.9)
    old, new, _ = rewritten(saved(tmp_path / "a.pkl", smpl.edge(own.drifting())), edit)
    assert changed_keys(old, new) == set(old)
    expected = smpl.posed(own.rest() - own.rest()[0], new["smpl_poses"], new["smpl_trans"])
    assert np.abs(new["full_pose"] - expected).max() < 2e-5


def test_a_new_length_and_rate(tmp_path):
    value = stageii(walk()) | {"dmpls": walk().trans, "markers": walk().joints()}
    path = saved(tmp_path / "a.npz", value)
    old, new, notes = rewritten(path, lambda capture: replace(capture.clip[10:70:2], fps=30.0))
    for key in ("poses", "trans", "root_orient", "pose_hand", "pose_eye"):
        assert np.allclose(new[key], old[key][10:70:2])
    assert (new["mocap_frame_rate"], new["mocap_time_length"]) == (30, 1)
    assert new["dmpls"].shape == (30, 3) and np.array_equal(new["betas"], BETAS)
    assert notes == {"keys_averaged": {"keys": ["dmpls"]}, "keys_dropped": {"keys": ["markers"]}}


def test_aist_keeps_its_scale_and_gains_a_rate(tmp_path):
    own = smpl.take()
    value = {"smpl_poses": own.poses, "smpl_scaling": [90.0], "smpl_trans": 90 * own.trans}
    path = saved(tmp_path / "a.pkl", value)
    old, new, notes = rewritten(path, lambda capture: replace(capture.clip[::3], fps=20.0))
    assert np.allclose(new["smpl_trans"], old["smpl_trans"][::3]) and "rate_added" in notes
    assert opened(tmp_path / "out.pkl").clip.fps == 20


def test_matrices_and_angles_past_half_a_turn_keep_their_form(tmp_path):
    own = mean_walk().drifting()
    long_way = own.poses * (1 - 2 * np.pi / np.linalg.norm(own.poses, axis=2).clip(0.01)[..., None])
    results = []
    for poses in (smpl.rodrigues(long_way), long_way):
        path = saved(tmp_path / "a.npz", {"poses": poses, "trans": own.trans, "fps": 60})
        results.append(rewritten(path, cleaned)[1]["poses"])
    assert np.allclose(results[0], smpl.rodrigues(results[1]), atol=1e-5)
    assert np.median(np.abs(results[1] - long_way)[:, 1]) < 0.5


def test_gaps_are_written_filled(tmp_path):
    value = amass(walk())
    value["poses"][30:32] = np.nan
    new = rewritten(saved(tmp_path / "a.npz", value), lambda capture: capture.clip)[1]
    assert np.abs(new["poses"] - walk().columns(52)).max() < 0.2


def test_stretching_is_refused(tmp_path):
    path = saved(tmp_path / "a.npz", amass(mean_walk().drifting(), 0 * BETAS))
    with pytest.raises(FootslipError, match="cannot store"):
        rewritten(path, lambda capture: cleaned(capture, method="lengthen"))
    assert not (tmp_path / "out.npz").exists()


@pytest.mark.parametrize("only", [False, True])
def test_one_of_several_people(tmp_path, only):
    people = [mean_walk(), mean_walk().drifting()]
    value = {key: np.stack([getattr(each, key) for each in people]) for key in ("poses", "trans")}
    path = saved(tmp_path / "a.pkl", value | {"names": ["a", "b"], "fps": 60})
    capture = open_captures(path, ImportSettings(clip="1")).single()
    save_changes(capture.file, [capture.changed_to(cleaned(capture))], tmp_path / "b.pkl", only)
    new = loaded(tmp_path / "b.pkl")
    assert new["names"] == ["a", "b"][only:] and len(new["poses"]) == 2 - only
    assert np.array_equal(new["trans"][:-1], value["trans"][only:-1])
    assert np.abs(new["trans"][-1] - value["trans"][1]).max() > 0.01


def test_bvh_has_the_same_joints(tmp_path):
    capture = opened(saved(tmp_path / "a.npz", amass(mean_walk(), 0 * BETAS)), floor="0")
    capture.save(capture.clip, tmp_path / "a.bvh")
    bvh = reference.read(tmp_path / "a.bvh")
    heads = np.stack([bvh.at(name) for name in capture.clip.skeleton.names], axis=1)
    heads = heads[:, capture.file.joint_order]
    assert np.abs(reference.z_up(heads, "Y") / 100 - joints_of(capture)).max() < 1e-4
