"""Reading SMPL parameters, against the model's published definition."""

import pickle
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.arrays.smpl.parameters import holds_smpl
from footslip_addon.formats.motion_file import NoMotionError
from tests.support.samples import opened

from . import smpl_files as smpl
from .smpl_files import BETAS, Y_TO_Z, amass, joints_of, mean_walk, saved, stageii, take, walk

# The left leg of the male mean body, as EDGE's vis.py lists it, and of neutral SMPL-X.
MALE_PELVIS = (-0.00217368, -0.24078918, 0.02858379)
MALE_LEG = [
    (0.05858135, -0.08228004, -0.01766408),
    (0.04345142, -0.38646945, 0.008037),
    (-0.01479032, -0.42687458, -0.037428),
    (0.04105436, -0.06028581, 0.12204243),
]
X_PELVIS, X_BALL = (0.003123, -0.351407, 0.012037), (0.119812, -1.283981, 0.062980)
LEFT_LEG = [0, 1, 4, 7, 10]


def assert_body(capture, expected, joints=range(22), metres=1e-6):
    joints = list(joints)
    assert np.abs(joints_of(capture)[:, joints] - expected[:, joints]).max() < metres
    assert not capture.doubts


def test_amass_on_the_mean_body(tmp_path):
    capture = opened(saved(tmp_path / "a.npz", amass(mean_walk(), 0 * BETAS)))
    assert_body(capture, mean_walk().joints())
    assert (capture.clip.fps, capture.space.up, capture.first_frame) == (60, "Z", 0)
    assert len(capture.clip.skeleton) == 52 and not capture.notes
    head, foot = capture.clip.skeleton.rest_positions()[capture.file.joint_order][[15, 10], 2]
    assert 0 < foot < 0.03 and 1.4 < head < 1.6


@pytest.mark.parametrize("layout, count", [(amass, 52), (stageii, 55)])
def test_the_users_model_gives_every_joint(tmp_path, layout, count):
    own = walk(0.9)
    model = saved(tmp_path / "model.npz", smpl.model(own.rest(count)))
    capture = opened(saved(tmp_path / "a.npz", layout(own)), body_model=str(model))
    assert_body(capture, smpl.posed(own.rest(count), own.columns(count), own.trans), range(count))


def test_the_mean_body_of_smpl_x(tmp_path):
    still = replace(walk(), poses=0 * walk().poses, trans=0 * walk().trans)
    capture = opened(saved(tmp_path / "a.npz", stageii(still, 0 * BETAS)), up="Y")
    assert np.abs(joints_of(capture)[0, [0, 10]] - [X_PELVIS, X_BALL]).max() < 2e-4
    assert not capture.doubts


def test_aist_is_the_male_body_with_scaled_translation(tmp_path):
    offsets = take().offsets.copy()
    offsets[LEFT_LEG] = [MALE_PELVIS, *MALE_LEG]
    own = replace(take(), offsets=offsets, trans=take().trans + np.array([0, 0.8, 0]))
    value = {
        "smpl_poses": own.poses.reshape(-1, 72).astype("f4"),
        "smpl_scaling": np.array([93.5], "f4"),
        "smpl_trans": (93.5 * own.trans).astype("f4"),
        "smpl_loss": 1.7,
    }
    capture = opened(saved(tmp_path / "a.pkl", value))
    assert_body(capture, own.joints(), LEFT_LEG, 2e-4)
    assert (capture.clip.fps, capture.space.up) == (60, "Y")


def test_edge_is_on_the_body_of_its_own_joints(tmp_path):
    value = smpl.edge(walk(0.9))
    capture = opened(saved(tmp_path / "a.pkl", value))
    assert_body(capture, value["full_pose"], range(24), 1e-5)
    assert (capture.clip.fps, capture.space.up, capture.notes) == (30, "Z", ())


FORMS = {
    "flat": lambda poses: poses.reshape(len(poses), -1),
    "rows": lambda poses: poses,
    "matrices": smpl.rodrigues,
    "lists": lambda poses: poses.tolist(),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("split", [False, True])
def test_other_dicts(tmp_path, form, split):
    own, shaped = take().on(smpl.mean_offsets()), FORMS[form]
    parts = {"global_orient": shaped(own.poses[:, :1]), "body_pose": shaped(own.poses[:, 1:])}
    value = (parts if split else {"poses": shaped(own.poses)}) | {"transl": own.trans}
    capture = opened(saved(tmp_path / "a.npy", value))
    assert_body(capture, own.joints(), range(24))
    assert {note.code for note in capture.notes} == {"rate_assumed", "body_assumed"}


@pytest.mark.parametrize("floor", [0, -1.1])
@pytest.mark.parametrize(
    "up, turn", [("Y", np.eye(3)), ("Z", Y_TO_Z), ("-Y", np.diag([1.0, -1, -1]))]
)
def test_the_up_axis_of_files_that_imitate_amass(tmp_path, up, turn, floor):
    own = replace(take(), trans=take().trans + np.array([0, floor, 0])).turned(turn)
    value = {"poses": own.columns(52), "trans": own.trans, "mocap_framerate": 60}
    assert opened(saved(tmp_path / "a.npz", value)).space.up == up


def test_amass_lying_down_is_z_up(tmp_path):
    lying = replace(take(), poses=0.1 * take().poses, trans=0 * take().trans + [0, 0.3, 0.1])
    assert opened(saved(tmp_path / "a.npz", amass(lying))).space.up == "Z"


@pytest.mark.parametrize("gender", ["female", b"female", "b'female'", ["Female"]])
def test_gender_in_any_form(tmp_path, gender):
    capture = opened(saved(tmp_path / "a.npz", amass(walk(), 0 * BETAS, gender=gender)))
    assert np.allclose(joints_of(capture)[0, 0] - walk().trans[0], (-0.0009, -0.2114, 0.0278))


@pytest.mark.parametrize(
    "make",
    [
        amass,
        lambda own: stageii(own, 0 * BETAS) | {"gender": "male"},
        lambda own: stageii(own, 0 * BETAS) | {"v_template": np.zeros((110, 3))},
        lambda own: {"poses": own.columns(22), "trans": own.trans},
    ],
)
def test_an_unknown_body_is_in_doubt(tmp_path, make):
    (doubt,) = opened(saved(tmp_path / "a.npz", make(walk()))).file_doubts()
    assert doubt.note.code == "body_unknown" and "body-model" in str(doubt) and doubt.hides_slip


def official(model):
    """A pickle of a model whose arrays are chumpy's, and whose regressor is scipy's."""
    columns, rows = np.nonzero(model["J_regressor"].T)
    sparse = {
        "_shape": model["J_regressor"].shape,
        "data": model["J_regressor"][rows, columns],
        "indices": rows,
        "indptr": np.searchsorted(columns, np.arange(len(model["v_template"]) + 1)),
    }
    parts = {"J_regressor": sparse, "shapedirs": {"x": model["shapedirs"], "_dirty_vars": set()}}
    classes = {"J_regressor": b"scipy.sparse.csc\ncsc_matrix", "shapedirs": b"chumpy.ch\nCh"}
    data = pickle.dumps(model | dict.fromkeys(parts), 2)[:-1]
    for key, state in parts.items():
        data += b"S'%s'\nc%s\n)\x81%sbs" % (
            key.encode(),
            classes[key],
            pickle.dumps(state, 2)[2:-1],
        )
    return data + b"."


@pytest.fixture
def models(tmp_path):
    """A folder as the downloads unpack, in which each body has another size."""
    files = {
        "smplh/male/model.npz": (52, 1.1),
        "smplh/female/model.npz": (52, 0.9),
        "smplx/SMPLX_FEMALE.npz": (55, 1.0),
        "dmpls/female/model.npz": (24, 1.0),
        "smpl/models/basicModel_f_lbs_10_207_0_v1.0.0.pkl": (24, 1.1),
    }
    for name, (count, size) in files.items():
        (path := tmp_path / "models" / name).parent.mkdir(parents=True, exist_ok=True)
        used = {24: 10, 52: 16, 55: 400}[count]
        model = smpl.model(walk(size).rest(count), BETAS[:used], used)
        path.write_bytes(official(model)) if count == 24 else saved(path, model)
    return SimpleNamespace(folder=tmp_path / "models", motion=tmp_path / "a.npz")


@pytest.mark.parametrize(
    "count, gender, size",
    [(52, "male", 1.1), (52, "female", 0.9), (55, "female", 1.0), (24, "female", 1.1)],
)
def test_a_folder_of_models(models, count, gender, size):
    own, betas = walk(size), BETAS[: 10 if count == 24 else 16]
    path = saved(models.motion, amass(own, betas, gender=gender, poses=own.columns(count)))
    assert_body(opened(path, body_model=str(models.folder)), own.joints())


def test_a_model_with_too_few_betas_is_in_doubt(models):
    path = saved(models.motion, amass(walk(), gender="female"))
    capture = opened(path, body_model=str(next(models.folder.rglob("*.pkl"))))
    assert [doubt.code for doubt in capture.doubts] == ["betas_unused"]


@pytest.mark.parametrize(
    "gender, name, cause",
    [
        ("neutral", "", "no neutral model of SMPL-H"),
        ("male", "smplh/female/model.npz", "for the male model"),
        ("female", "smplx/SMPLX_FEMALE.npz", "is a model of SMPL-X"),
        ("male", "../a.npz", "not a body model"),
        ("male", "absent", "there is no"),
    ],
)
def test_the_wrong_model_is_refused(models, gender, name, cause):
    with pytest.raises(FootslipError, match=cause):
        path = saved(models.motion, amass(walk(), gender=gender))
        opened(path, body_model=str(models.folder / name))


def test_a_shape_or_a_model_is_not_motion(tmp_path):
    for value in ({"gender": "male", "betas": BETAS}, smpl.model(walk().rest())):
        with pytest.raises(NoMotionError):
            opened(saved(tmp_path / "shape.npz", value))


def test_joint_positions_are_not_parameters():
    joints = np.zeros((5, 22, 3))
    assert not any(map(holds_smpl, [joints, {"poses": joints}, {"joints": joints, "betas": BETAS}]))


def test_the_mesh_beside_mdms_results_is_passed_over(tmp_path):
    value = {"thetas": np.ones((24, 6, 40)), "root_translation": np.ones((3, 40)), "length": 40}
    with pytest.raises(NoMotionError, match=r"results\.npy"):
        opened(saved(tmp_path / "sample00_rep00_smpl_params.npy", value))


@pytest.mark.parametrize(
    "key, change, cause",
    [
        ("poses", lambda poses: poses[1:], "same frames"),
        ("poses", lambda poses: poses[:, :144], "22, 24, 52 or 55"),
        ("poses", np.degrees, "radians"),
        ("poses", lambda poses: poses * np.nan, "no frame has finite"),
        ("poses", lambda poses: poses.astype(str), "numbers"),
        ("trans", lambda trans: 100 * trans, "not in metres"),
        ("trans", lambda trans: trans[:0], r"must be \(frames, 3\)"),
        ("trans", lambda trans: 1e30 * trans, "limit"),
        ("mocap_framerate", lambda fps: 1e3 * fps, "source-fps"),
        ("gender", lambda _: "robot", "male, female or neutral"),
    ],
)
def test_bad_parameters_are_refused(tmp_path, key, change, cause):
    value = amass(walk())
    with pytest.raises(FootslipError, match=cause):
        opened(saved(tmp_path / "a.npz", value | {key: change(value[key])}))
