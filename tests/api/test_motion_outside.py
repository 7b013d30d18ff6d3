import json
import pickle

import numpy as np
import pytest

from footslip_addon import api as footslip
from footslip_addon.cli.main import main
from footslip_addon.formats.save import save_clips

from ..support import fbx_characters, reference
from ..support.samples import ROOT, slipping

GLIDING = ROOT / "test_scenes/gliding.bvh"
# From Y up to each axis, with no mirroring.
TURNS = {
    "Y": np.eye(3),
    "Z": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "X": np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]),
    "-Y": np.diag([1, -1, -1]),
}


@pytest.fixture(scope="module")
def gliding():
    return reference.read(GLIDING)


def test_a_file_gives_its_own_joints_and_the_commands_figures(gliding, capsys):
    motion = footslip.load(str(GLIDING))
    assert (motion.joint_names, motion.up, motion.metres_per_unit) == (gliding.names, "Y", 0.01)
    np.testing.assert_allclose(motion.joints(), gliding.heads, atol=1e-6)
    report = footslip.inspect(motion)
    main(["inspect", str(GLIDING), "--json"])
    assert json.loads(json.dumps(report.as_json())) == json.loads(capsys.readouterr().out)
    assert report.slip_mm.mean == report.as_json()["slip_mm"]["mean"] > 50
    assert (report.steps[1].direction, report.doubts) == ("gliding", [])


@pytest.mark.parametrize(("up", "unit"), [("Y", 1), ("Z", 0.01), ("X", 0.001), ("-Y", 1)])
def test_an_array_comes_back_in_its_own_order_axes_and_units(gliding, up, unit):
    order = np.random.default_rng(0).permutation(len(gliding.names))
    parents = [list(order).index(p) if p >= 0 else -1 for p in np.take(gliding.parents, order)]
    array = gliding.heads[:, order] @ TURNS[up] * 0.01 / unit
    given = array.copy()
    motion = footslip.from_joints(array, fps=1 / gliding.frame_time, parents=parents)
    assert (motion.up, motion.metres_per_unit) == (up, unit)
    np.testing.assert_allclose(motion.joints() * unit, given * unit, atol=1e-6)
    expected = footslip.inspect(footslip.load(GLIDING)).slip_mm.mean
    assert footslip.inspect(motion).slip_mm.mean == pytest.approx(expected, rel=0.1)

    result = footslip.clean(motion)
    assert result.changed and result.after_mm < 1
    np.testing.assert_array_equal(array, given)
    np.testing.assert_allclose(motion.joints() * unit, given * unit, atol=1e-6)
    toe = list(order).index(gliding.names.index("LeftToeBase"))
    for joints, still in ((given, False), (result.motion.joints(), True)):
        path = joints[:, toe] @ TURNS[up].T * unit
        low = path[1:, 1] < path[:, 1].min() + 0.002
        assert (np.median(np.linalg.norm(np.diff(path, axis=0), axis=1)[low]) < 2e-4) == still


@pytest.mark.parametrize(
    ("change", "keywords", "cause"),
    [
        (lambda a: a[..., :2], {}, "3"),
        (lambda a: a[0], {}, "frames"),
        (lambda a: np.stack([a, a]), {}, "clips"),
        (lambda a: a * np.nan, {}, "NaN"),
        (lambda a: a, {"up": "Z"}, "check up"),
        (lambda a: a, {"units": "m"}, "check units"),
        (lambda a: a, {"fps": 0}, "fps"),
        (lambda a: a, {"fps": "fast"}, "fps"),
        (lambda a: a, {"parents": [-1, 0]}, "23 joints"),
        (lambda a: a, {"unit": "cm"}, "the nearest is units"),
        (lambda a: "walk.bvh", {}, "numbers"),
    ],
)
def test_a_doubtful_array_is_refused_with_its_cause(gliding, change, keywords, cause):
    with pytest.raises(footslip.FootslipError, match=cause):
        keywords = {"fps": 60, "parents": gliding.parents} | keywords
        footslip.from_joints(change(gliding.heads), **keywords)


def test_options_are_checked():
    motion = footslip.load(GLIDING, units="CM", up="y")
    assert footslip.clean(motion, method="Lengthen").stretch > 0.01
    assert not footslip.clean(motion, strength=0).changed
    for keywords in ({"method": "best"}, {"strength": 2}, {"strength": "1"}, {"strenght": 1}):
        with pytest.raises(footslip.FootslipError, match=r"method|strength"):
            footslip.clean(motion, **keywords)
    with pytest.raises(footslip.FootslipError, match="from load or from_joints"):
        footslip.inspect(motion.joints())


def test_a_number_may_be_as_an_npz_file_gives_it(gliding):
    assert footslip.from_joints(gliding.heads, np.array(30), parents=gliding.parents).fps == 30


@pytest.mark.parametrize("name", ["a.fbx", "a.glb"])
def test_a_result_can_pass_between_processes(tmp_path, name):
    fbx_characters.unreal().save(tmp_path / "a.fbx")
    save_clips({"walk": fbx_characters.source()}, tmp_path / "a.glb")
    result = pickle.loads(pickle.dumps(footslip.clean(footslip.load(tmp_path / name))))
    result.motion.save(out := tmp_path / "out" / name)
    assert footslip.inspect(footslip.load(out)).slip_mm.max < 1


def test_saving_replaces_nothing_unasked(walk_file, tmp_path):
    motion, text = footslip.load(walk_file), walk_file.read_text()
    (other := tmp_path / "other.bvh").write_text("mine")
    for path, force in ((other, False), (walk_file, True)):
        with pytest.raises(footslip.FootslipError, match="input" if force else "force=True"):
            motion.save(path, force=force)
    assert (other.read_text(), walk_file.read_text()) == ("mine", text)
    motion.save(other, force=True)
    assert other.read_text() == text


def test_the_clips_of_a_file(tmp_path):
    clips = {name: slipping(1.2, seconds=seconds).clip for name, seconds in (("a", 2), ("b", 3))}
    save_clips(clips, path := tmp_path / "two.glb")
    with pytest.raises(footslip.FootslipError, match="a, b"):
        footslip.load(path)
    assert [footslip.load(path, clip).name for clip in ("b", 0)] == ["b", "a"]
    first, second = footslip.load_all(path)
    footslip.clean(second).motion.save(tmp_path / "out.glb")
    kept, cleaned = footslip.load_all(tmp_path / "out.glb")
    np.testing.assert_array_equal(kept.joints(), first.joints())
    assert footslip.inspect(cleaned).slip_mm.max < 1
    for motions in ([], [first, first], [first, kept]):
        with pytest.raises(footslip.FootslipError):
            footslip.save_all(motions, tmp_path / "bad.glb")
