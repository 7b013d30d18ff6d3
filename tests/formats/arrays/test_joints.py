"""Reading arrays of joint positions."""

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.arrays.layouts import LAYOUTS
from footslip_addon.formats.load import open_captures
from footslip_addon.formats.motion_file import NoMotionError
from footslip_addon.formats.save import save_clips
from footslip_addon.formats.settings import UNITS, ImportSettings
from footslip_addon.formats.space import Space
from footslip_addon.motion.clip import Pose
from tests.support import reference
from tests.support.samples import beside, opened, real, slipping, walk

from . import joint_files as files
from .joint_files import captured, mdm, positions, slip_mm
from .smpl_files import rodrigues, saved


def read_all(path, **settings):
    captures = open_captures(path, ImportSettings(**settings))
    return [captures.capture(index) for index in captures.chosen]


def test_the_generators_own_files_open_with_no_options():
    for name, key, fps in (
        ("mdm_results.npy", "motion", 20),
        ("kimodo_soma.npz", "posed_joints", 30),
    ):
        capture = opened(path := beside(f"formats/{name}"))
        given = mdm() if key == "motion" else files.loaded(path)[key]
        assert (capture.clip.fps, capture.space, capture.notes) == (fps, Space("Y", 1.0), ())
        np.testing.assert_allclose(positions(capture), given, atol=1e-9)


@pytest.mark.parametrize("key, fps", [("posed_joints", 30), ("joints", 20)])
def test_kimodos_smplx_skeleton_has_kimodos_rate(tmp_path, key, fps):
    assert opened(saved(tmp_path / "a.npz", {key: mdm()[:20]})).clip.fps == fps


@pytest.mark.parametrize(
    "up, unit", [("Z", "m"), ("Y", "cm"), ("Z", "mm"), ("-Y", "m"), ("X", "in")]
)
def test_axes_and_units_do_not_change_the_slip(tmp_path, up, unit):
    plain, space = opened(saved(tmp_path / "a.npy", mdm()[:80])), Space(up, UNITS[unit])
    other = opened(saved(tmp_path / "b.npy", space.to_file(Space("Y").to_world(mdm()[:80]))))
    assert (other.space, other.notes) == (space, ())
    assert slip_mm(other) == pytest.approx(slip_mm(plain), abs=0.02)
    assert slip_mm(plain) > 20


@pytest.mark.parametrize("up", ["Y", "Z"])
@pytest.mark.parametrize("yaw", [0, 90, 180])
def test_a_body_that_lies_down_keeps_its_up_axis(tmp_path, up, yaw):
    body = captured() - captured()[:, :1]
    lying = body @ (rodrigues(np.radians(yaw) * files.Y) @ rodrigues(-np.pi / 2 * files.X)).T
    lying[..., 1] -= lying[..., 1].min(axis=1, keepdims=True) - 0.03
    array = Space(up).to_file(Space("Y").to_world(lying))
    capture = opened(saved(tmp_path / "a.npy", array))
    assert capture.space.up == up or "up_doubtful" in [note.code for note in capture.notes]
    assert capture.space.up == "Y" or up == "Z"  # HumanML3D's own is never in doubt


SHAPES = {
    "clips, frames, joints, 3": lambda a: a,
    "clips, joints, 3, frames": lambda a: a.transpose(0, 2, 3, 1),
    "clips, 3, frames, joints": lambda a: a.transpose(0, 3, 1, 2),
    "frames, people, joints, 3": lambda a: a.swapaxes(0, 1),
    "clips, frames, joints * 3": lambda a: a.reshape(*a.shape[:2], -1),
    "1, clips, frames, joints, 3": lambda a: a[None],
    "joints, 3, frames": lambda a: a[0].transpose(1, 2, 0),
    "frames, joints * 3": lambda a: a[0].reshape(-1, 66),
    "big-endian and by columns": lambda a: np.asfortranarray(a[0].astype(">f8")),
    "half precision": lambda a: a[0].astype("f2"),
}


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("frames", [22, 24, 31])
def test_any_order_of_axes_is_read_and_written_back(tmp_path, name, frames):
    clips = np.stack([mdm()[start : start + frames] for start in (0, 40, 80)])
    given = SHAPES[name](clips)
    captures = read_all(path := saved(tmp_path / "a.npy", given))
    assert len(captures) == given.size // clips[0].size
    for capture, clip in zip(captures, clips, strict=False):
        np.testing.assert_allclose(positions(capture), clip, atol=2e-3)
    if frames == 31:
        new = files.rewritten(path, lambda capture: capture.clip[:-4])[0]
        np.testing.assert_allclose(new, wanted := SHAPES[name](clips[:, :-4]), atol=1e-6)
        assert (new.shape, new.dtype) == (wanted.shape, given.dtype)


@pytest.mark.parametrize(
    "wrap, names",
    [
        (lambda a, b: [a, b], ["", ""]),
        (lambda a, b: {"joints": [a, b], "text": ["one", "two\n"]}, ["one", "two"]),
        (lambda a, b: {"walk": a, "run": b, "labels": np.arange(9)}, ["walk", "run"]),
        (lambda a, b: {"x": {"joints": a.tolist()}, "y": {"joints": list(b)}}, ["x", "y"]),
        (lambda a, b: np.stack([np.pad(a, ((0, 5), (0, 0), (0, 0))), b]), ["", ""]),
    ],
)
def test_clips_of_different_lengths(tmp_path, wrap, names):
    clips = mdm()[:20], mdm()[50:75]
    path = saved(tmp_path / "a.pkl", wrap(*clips))
    assert list(open_captures(path, ImportSettings()).file.clip_names) == names
    new, *_ = files.rewritten(path, lambda capture: capture.clip[:-2])
    assert type(new) is type(wrap(*clips))
    for capture, clip in zip(read_all(tmp_path / "out.pkl"), clips, strict=True):
        np.testing.assert_allclose(positions(capture), clip[:-2], atol=1e-6)


def test_mdms_clips_end_at_their_lengths_and_have_their_texts(tmp_path):
    path = saved(tmp_path / "results.npy", files.results(mdm()[:30], mdm()[:50], mdm()[:40]))
    assert [(each.name, len(each.clip)) for each in read_all(path)] == [
        ("a person walks (0)", 30),
        ("a person walks (1)", 50),
        ("someone runs", 40),
    ]
    assert len(opened(path, clip="*runs").clip) == 40


def body_for(layout, joints):
    """Any layout's joints. Those that are not of a limb hang just below the joint above them."""
    known = {layout.root: joints[:, 0]}
    limbs = ((1, 4, 7, 10), (2, 5, 8, 11), (16, 18, 20), (17, 19, 21))
    for own, source in zip(layout.leg_joints + layout.arm_joints, limbs, strict=True):
        known |= {a: joints[:, b] for a, b in zip(own, source, strict=False)}
    for arm in layout.arm_joints:
        joint = layout.parents[arm[0]]
        while joint not in known:
            known[joint], joint = joints[:, 9], layout.parents[joint]
    for joint in layout.order:
        known.setdefault(joint, known.get(layout.parents[joint], 0) + np.array([0, 0.004, 0]))
    return np.stack([known[joint] for joint in range(len(layout))], axis=1)


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_is_told_from_the_others(tmp_path, name):
    array = body_for(layout := LAYOUTS[name], captured(speed=1.2))
    capture = opened(saved(tmp_path / "a.npy", array), source_fps=20)
    assert capture.file.layout.name == name
    assert capture.clip.skeleton.names[capture.legs[0].ankle] == layout.names[layout.ankles[0]]
    np.testing.assert_allclose(positions(capture), array, atol=1e-6)
    assert 40 < slip_mm(capture) < 250


def test_any_joints_are_read_with_a_skeleton(tmp_path):
    bvh = real("accad/Male1_B3_Walk.bvh")
    path, own = saved(tmp_path / "a.npy", reference.read(bvh).heads), opened(bvh)
    with pytest.raises(FootslipError, match="give skeleton"):
        opened(path)
    capture = opened(path, skeleton=str(bvh), source_fps=own.clip.fps)
    assert slip_mm(capture) == pytest.approx(slip_mm(own), abs=1.5)
    assert [note.code for note in opened(path, skeleton=str(bvh)).notes] == ["rate_assumed"]


@pytest.mark.parametrize("suffix", [".npz", ".pkl"])
def test_a_new_file_reads_back_with_no_options(tmp_path, suffix):
    clips = {"slow": walk(seconds=1, fps=24).clip, "fast": slipping(seconds=2, fps=24).clip}
    assert save_clips(clips, tmp_path / f"a{suffix}") == ()
    for capture, (name, clip) in zip(read_all(tmp_path / f"a{suffix}"), clips.items(), strict=True):
        assert (capture.name, capture.clip.fps, capture.notes) == (name, 24, ())
        assert capture.clip.skeleton.names == clip.skeleton.names
        np.testing.assert_allclose(
            Pose(capture.clip).positions(), Pose(clip).positions(), atol=1e-6
        )


def test_a_new_npy_is_a_plain_array(tmp_path):
    (note,) = save_clips({"": (clip := walk(seconds=1, fps=24).clip)}, tmp_path / "a.npy")
    assert "source-fps as 24" in str(note)
    found = reference.z_up(np.load(tmp_path / "a.npy"), "Y")
    np.testing.assert_allclose(found, Pose(clip).positions(), atol=1e-6)


def test_gaps_are_filled_and_no_known_joint_moves(tmp_path):
    array = captured().copy()
    array[10:13, 4], array[30], array[:, 15] = np.nan, 0, np.nan
    capture = opened(path := saved(tmp_path / "a.npy", array))
    assert {note.code for note in capture.notes} == {"gaps_filled", "left_at_rest"}
    errors = np.delete(np.linalg.norm(positions(capture) - captured(), axis=2), 15, axis=1)
    assert errors.max() < 0.06
    errors[10:13, 4] = errors[30] = 0
    assert errors.max() < 1e-6
    new = files.rewritten(path)[0]
    assert np.array_equal(np.isnan(new).any(axis=(0, 2)), np.arange(22) == 15)
    array[20:40, 7] = np.inf
    with pytest.raises(FootslipError, match="missing for left_ankle on frames 20 to 39"):
        opened(saved(path, array))


@pytest.mark.parametrize(
    "value",
    [
        np.ones(263),  # Mean.npy and Std.npy
        np.ones((22, 3)),
        np.arange(200).reshape(50, 4),
        np.ones((40, 512), "f4"),
        np.ones((32, 22, 3), "u1"),
        np.array(["walk", "run"]),
        np.float64(3),
        {"labels": [1, 2, 3], "joints": ["hip", "knee"], "more": {"deeper": [[], [[1], 2]]}},
    ],
)
def test_other_arrays_hold_no_motion(tmp_path, value):
    with pytest.raises(NoMotionError):
        opened(saved(tmp_path / "a.npy", value))


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda a: a[:, ::-1], "not positions in the order of"),
        (lambda a: np.random.default_rng(0).normal(size=a.shape), "not positions in the order of"),
        (lambda a: a[:, :19], "no known layout has 19 joints; give skeleton"),
        (lambda a: np.ones((10, 5000, 3), "f2"), "the limit is 2,000"),
        (lambda a: a[:0], "no frames"),
        (lambda a: a * np.nan, "no pose"),
        (lambda a: a * 1e20, "past the limit"),
        (lambda a: {"joints": a, "lengths": [-3]}, "lengths must be"),
        (lambda a: {"joints": a, "lengths": [0]}, "no pose"),
        (lambda a: {"joints": a, "fps": 1e5}, "not a frame rate"),
        (lambda a: {"joints": a, "parents": np.arange(22)[::-1]}, "circle"),
        (lambda a: {"joints": [a, a[:, 1:]]}, "differ in shape"),
    ],
)
def test_bad_arrays_are_refused_with_their_cause(tmp_path, damage, cause):
    with pytest.raises(FootslipError, match=cause) as caught:
        opened(saved(tmp_path / "a.npy", damage(mdm()[:40])))
    assert not isinstance(caught.value, NoMotionError)


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_very_short_clips_are_read_and_written(tmp_path, frames):
    for array in (mdm()[:frames], files.features(mdm()[: frames + 1])):
        np.testing.assert_array_equal(files.rewritten(saved(tmp_path / "a.npy", array))[0], array)
