import numpy as np
import pytest

from footslip_addon.errors import FootslipError

from ..support import reference
from ..support.samples import cleaned, opened, real, walk_text


@pytest.fixture
def source(tmp_path):
    """Three seconds of the generated walk, at 60 fps and in centimetres."""
    (tmp_path / "walk.bvh").write_text(walk_text())
    return tmp_path / "walk.bvh"


def with_gap(source, folder, joints, frames, kind=""):
    """A copy that lacks these joints' channels, or only those whose names end in `kind`."""
    reading = reference.read(source)
    owners = zip(reading.names, reading.channels, strict=True)
    lost = [(not joints or j in joints) and c.endswith(kind) for j, own in owners for c in own]
    rows = reading.rows.copy()
    rows[frames, np.flatnonzero(lost)[:, None]] = np.nan
    header = source.read_text().split("Frame Time:")[0]
    with (folder / "gap.bvh").open("w") as out:
        out.write(f"{header}Frame Time: {reading.frame_time}\n")
        np.savetxt(out, rows, fmt="%.6f")
    return folder / "gap.bvh"


def saved_again(path, **settings):
    capture = opened(path, **settings)
    capture.save(capture.gait.clip, path.with_name("out.bvh"))
    return capture, reference.read(path.with_name("out.bvh"))


@pytest.mark.parametrize(
    ("joints", "kind", "count", "centimetres"),
    [
        (["LeftLeg"], "", 5, 1),
        (["Hips"], "position", 30, 3),
        (["Hips"], "Yposition", 10, 0.5),
        (["Spine", "RightArm"], "Xrotation", 20, 3),
        ([], "", 6, 2),
    ],
)
def test_a_short_gap_is_filled_and_named(source, tmp_path, joints, kind, count, centimetres):
    path = with_gap(source, tmp_path, joints, np.arange(70, 70 + count), kind)
    (capture, out), true = saved_again(path), reference.read(source)
    assert np.linalg.norm(out.heads - true.heads, axis=2).max() < centimetres
    outside = np.r_[:70, 70 + count : len(true.rows)]
    np.testing.assert_array_equal(out.rows[outside], true.rows[outside])
    assert out.channels == true.channels
    (note,) = capture.notes
    assert note.figures == {"joints": joints or true.names, "spans": [(70, 69 + count)]}
    assert f"frames 70 to {69 + count}" in str(note)


def test_a_missing_position_leaves_the_rotation(source, tmp_path):
    _, out = saved_again(with_gap(source, tmp_path, ["Hips"], np.arange(50, 75), "Xposition"))
    np.testing.assert_array_equal(out.rows[:, 1:], reference.read(source).rows[:, 1:])


@pytest.mark.parametrize("frames", [[0], range(12), range(175, 180)])
def test_empty_rows_at_an_end_hold_the_nearest_pose(source, tmp_path, frames):
    capture, out = saved_again(with_gap(source, tmp_path, [], list(frames)))
    nearest = reference.read(source).heads[len(frames) if frames[0] == 0 else frames[0] - 1]
    assert np.abs(out.heads[list(frames)] - nearest).max() < 1e-3
    assert (capture.first_frame, capture.space) == (0, opened(source).space)


@pytest.mark.parametrize("frames", [range(1, 20), range(2, 20)])
def test_a_rest_pose_does_not_leak_into_a_gap_beside_it(tmp_path, frames):
    source = real("cmu/02_01.bvh")
    capture, out = saved_again(with_gap(source, tmp_path, [], list(frames)))
    true = reference.read(source)
    assert capture.first_frame == 1
    assert np.abs(out.heads[0] - true.heads[0]).max() < 1e-3
    assert np.abs(out.heads - true.heads).max() * capture.space.metres_per_unit < 0.5


@pytest.mark.parametrize("joint", ["Head", "LeftHand", "RightToeBase"])
def test_a_small_branch_may_lack_any_number_of_frames(source, tmp_path, joint):
    capture, out = saved_again(with_gap(source, tmp_path, [joint], np.arange(20, 160)))
    assert np.isfinite(out.rows).all()
    assert [note.code for note in capture.notes] == ["gaps_filled"]
    capture, out = saved_again(with_gap(source, tmp_path, [joint], np.arange(180)))
    first = 3 + 3 * out.names.index(joint)
    assert not out.rows[:, first : first + 3].any()
    assert f"{joint} at rest" in str(*capture.notes)


@pytest.mark.parametrize("joint", ["Hips", "Chest", "LeftForeArm", "RightLeg", "LeftFoot"])
def test_a_long_gap_elsewhere_is_refused(source, tmp_path, joint):
    with pytest.raises(FootslipError, match=f"gap.bvh.* {joint} on frames 40 to 79"):
        opened(with_gap(source, tmp_path, [joint], np.arange(40, 80)))


def test_a_long_wait_for_the_tracker_can_be_skipped(source, tmp_path):
    path = with_gap(source, tmp_path, [], np.arange(50))
    with pytest.raises(FootslipError, match="first-frame as 50"):
        opened(path)
    assert np.isfinite(saved_again(path, first_frame=50)[1].rows).all()
    with pytest.raises(FootslipError, match=r"frames 0 to 179.*nothing to fill it from"):
        opened(with_gap(source, tmp_path, [], np.arange(180)))


def test_a_cleaned_file_has_no_gaps(source, tmp_path):
    capture = opened(with_gap(source, tmp_path, ["Head", "LeftFoot"], np.arange(90, 96)))
    capture.save(cleaned(capture.gait).clip, tmp_path / "out.bvh")
    assert np.isfinite(reference.read(tmp_path / "out.bvh").rows).all()
