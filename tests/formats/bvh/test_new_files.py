from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.formats.bvh.convert import blank_bvh, new_bvh, to_bvh
from footslip_addon.formats.bvh.file import POSITIONS, write_bvh
from footslip_addon.formats.bvh.prepare import plain_names
from footslip_addon.formats.bvh.reader import read_bvh
from footslip_addon.formats.save import save_changes, save_clips
from footslip_addon.formats.space import Space
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose
from footslip_addon.motion.rest_poses import reposed

from ...support import reference
from ...support.bvh_cases import NAMES, WRITTEN, awkward_clip, written_cases
from ...support.samples import opened, text_of, walk


def metres(path, names):
    found = reference.read(path)
    return reference.z_up(np.stack([found.at(name) for name in names], axis=1), "Y") / 100


def assert_unambiguous(path):
    found = reference.read(path)
    assert (found.parents.count(-1), len(set(found.names))) == (1, len(found.names))
    for offset, channels in zip(found.offsets, found.channels, strict=True):
        assert not (offset.any() and set(channels) & set(POSITIONS))


def test_names_become_distinct_words():
    assert tuple(plain_names(NAMES)) == WRITTEN


@pytest.mark.parametrize("seed", range(12))
def test_any_skeleton_gives_a_sound_file(seed, tmp_path):
    clip, path = awkward_clip(seed), tmp_path / "a.bvh"
    save_clips({"": clip}, path)
    assert_unambiguous(path)
    expected = Pose(clip).positions()
    np.testing.assert_allclose(metres(path, WRITTEN[2:]), expected[:, 2:], atol=1e-6)
    assert len(read_bvh(path).joints) == len(NAMES) + 1  # with the one root


def test_stretched_legs_keep_their_joints_and_get_their_rest_pose_back(tmp_path):
    clip, names = written_cases(tmp_path)[path := tmp_path / "kovar.bvh"]
    assert tuple(reference.read(path).names) == names
    assert_unambiguous(path)
    capture = opened(path)
    assert (capture.clip.skeleton.names, capture.clip.skeleton.parents) == (
        names,
        clip.skeleton.parents,
    )
    np.testing.assert_allclose(capture.clip.skeleton.offsets, clip.skeleton.offsets, atol=1e-3)
    np.testing.assert_allclose(Pose(capture.clip).positions(), Pose(clip).positions(), atol=1e-5)
    assert capture.save(capture.gait.clip, tmp_path / "again.bvh") == ()
    assert (tmp_path / "again.bvh").read_text() == path.read_text()


def with_positions_everywhere(clip, offset_of):
    joints = [
        replace(joint, offset=offset_of(joint), channels=POSITIONS + joint.channels[-3:])
        for joint in new_bvh(clip).joints
    ]
    return to_bvh(clip, blank_bvh(joints, clip.fps), Space("Y", 0.01))


def test_a_joint_with_an_offset_and_position_channels_keeps_its_form(tmp_path):
    file = with_positions_everywhere(walk(seconds=1).clip, lambda joint: joint.offset)
    write_bvh(file, path := tmp_path / "a.bvh")
    capture = opened(path)
    longer = replace(capture.clip, translations=1.1 * capture.clip.translations)
    assert capture.save(longer, tmp_path / "b.bvh") == ()
    assert read_bvh(tmp_path / "b.bvh").joints == file.joints


def test_a_new_rest_pose_does_not_put_an_offset_beside_position_channels(tmp_path):
    clip, path = walk(seconds=1).clip, tmp_path / "a.bvh"
    path.write_text(text_of(with_positions_everywhere(clip, lambda _: (0.0, 0.0, 0.0))))
    capture = opened(path)
    turns = np.tile(rot.about_axis(rot.UP, 0.3), (len(clip.skeleton), 1))
    save_changes(capture.file, [capture.changed_to(reposed(clip, turns))], path)
    assert_unambiguous(path)
    np.testing.assert_allclose(metres(path, clip.skeleton.names), Pose(clip).positions(), atol=1e-5)


def test_bones_that_keep_one_place_need_no_channels(tmp_path):
    clip = walk(seconds=1).clip.copy()
    clip.translations[:, 1:] += np.random.default_rng(0).normal(0, 5e-6, (len(clip), 22, 3))
    clip.translations[:, 3, 2] += 0.05
    path = tmp_path / "a.bvh"
    assert save_clips({"": clip}, path) == ()
    assert list(map(len, reference.read(path).channels)) == [6] + [3] * 22
    np.testing.assert_allclose(metres(path, clip.skeleton.names), Pose(clip).positions(), atol=1e-4)
