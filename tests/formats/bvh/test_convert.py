from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.formats.bvh.convert import blank_bvh, to_bvh, to_motion
from footslip_addon.formats.bvh.file import POSITIONS, ROTATIONS, BvhFile, BvhJoint, write_bvh
from footslip_addon.formats.space import UP_AXES, Space
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose

from ...support import reference
from ...support.samples import REAL_FILES, opened, real


@pytest.mark.parametrize("name", REAL_FILES)
def test_real_files_read_and_write_back(name, tmp_path):
    capture, expected = opened(real(name)), reference.read(real(name))
    space = capture.space
    metres = reference.z_up(expected.heads, space.up) * space.metres_per_unit - [0, 0, space.floor]
    np.testing.assert_allclose(Pose(capture.clip).positions(), metres, atol=1e-9)

    assert capture.save(capture.gait.clip, tmp_path / "same.bvh") == ()
    file = capture.file.like
    blank = replace(blank_bvh(file.joints, 1), frame_time=file.frame_time)
    write_bvh(to_bvh(capture.clip, blank, space), tmp_path / "afresh.bvh")
    for written in map(reference.read, tmp_path.iterdir()):
        assert np.abs(written.heads - expected.heads).max() * space.metres_per_unit < 0.02e-3
        assert (written.names, written.channels) == (expected.names, expected.channels)
        assert written.frame_time == expected.frame_time
        np.testing.assert_array_equal(written.offsets, expected.offsets)


def random_file(rng):
    joints, nest = [], [-1]
    for index in range(8):
        del nest[rng.integers(min(2, len(nest)), len(nest) + 1) :]
        channels = rng.permutation(POSITIONS + ROTATIONS)[: rng.integers(0 if index else 1, 7)]
        offset = tuple(rng.normal(size=3).round(4))
        joints.append(BvhJoint(f"j{index}", nest[-1], offset, tuple(map(str, channels))))
        nest.append(index)
    width = sum(len(joint.channels) for joint in joints)
    return BvhFile(joints, 0.04, rng.uniform(-200, 200, (5, width)).round(4))


@pytest.mark.parametrize("seed", range(18))
def test_any_edit_survives_any_channel_layout(seed, tmp_path):
    rng, path = np.random.default_rng(seed), tmp_path / "a.bvh"
    file, space = random_file(rng), Space(list(UP_AXES)[seed % 6], 0.01, 0.3)
    edited = space.clip_to_world(to_motion(file).clip)
    edited.rotations[:, rng.integers(8)] = rot.unit(rng.normal(size=(5, 4)))
    edited.translations[:, rng.integers(8)] += 0.1
    written = to_bvh(edited, file, space)
    write_bvh(written, path)
    named = np.stack([reference.read(path).at(joint.name) for joint in file.joints], axis=1)
    heads = space.to_world(named) - [0, 0, 0.3]
    np.testing.assert_allclose(heads, Pose(edited).positions(), atol=1e-6)
    assert bool(written.notes) == (written.joints != file.joints)


@pytest.mark.parametrize("up", UP_AXES)
def test_each_up_axis_becomes_z_without_mirroring(up):
    axis = np.eye(3)["XYZ".index(up[-1])] * (-1 if "-" in up else 1)
    assert list(Space(up).to_world(axis)) == [0, 0, 1]
    assert np.linalg.det(Space(up).to_world(np.eye(3))) == pytest.approx(1)
