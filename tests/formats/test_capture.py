from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.bvh.convert import BvhMotion, blank_bvh, new_bvh, to_bvh
from footslip_addon.formats.interpret import find_body, interpret
from footslip_addon.formats.load import Captures, generated_capture
from footslip_addon.formats.motion_file import MotionFile, RawMotion
from footslip_addon.formats.save import save_clips
from footslip_addon.formats.settings import UNITS, ImportSettings
from footslip_addon.formats.space import UP_AXES, Space
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Clip, Pose
from footslip_addon.slip.contacts.ground import find_ground

from ..support.samples import REAL_FILES, catalogue, gait_of, opened, real, walk


@pytest.mark.parametrize("name", REAL_FILES)
def test_real_files_are_worked_out_as_their_catalogue_says(name):
    capture, facts = opened(real(name)), catalogue(name)
    assert capture.space.up == facts["up"]
    unit = facts["unit"].lower().replace(";", " ").split()[0].replace("inch", "in")
    assert capture.space.metres_per_unit == UNITS[unit]
    assert capture.clip.fps == pytest.approx(float(facts["fps"]), abs=0.01)
    assert (capture.first_frame > 0) == ("rest pose" in facts["oddities"])
    assert capture.first_frame <= (8 if "Daz" in facts["dataset"] + facts["source"] else 1)
    left = capture.legs[0].joint_names(capture.clip.skeleton)
    assert [left["ankle"], left["ball"]] == [*facts["left_foot_toe"].split(", "), None][:2]
    assert -0.06 < np.quantile(capture.gait.points[..., 2], 0.05) < 0.07


def interpreted(file):
    return Captures(BvhMotion(file), ImportSettings()).single()


def saved_in(clip, space):
    joints = new_bvh(clip).joints
    offsets = space.to_file(clip.skeleton.offsets)
    joints = [
        replace(joint, offset=tuple(offset), end_sites=[])
        for joint, offset in zip(joints, offsets, strict=True)
    ]
    return to_bvh(clip, blank_bvh(joints, clip.fps), space)


@pytest.mark.parametrize("up", UP_AXES)
@pytest.mark.parametrize("unit", UNITS)
def test_any_unit_axis_and_floor_is_recovered(up, unit):
    space = Space(up, UNITS[unit], floor=-0.9)
    assert interpreted(saved_in(walk(seconds=2).clip, space)).space == space


def test_a_body_that_lies_down_throughout_keeps_its_up_axis():
    lying = walk(seconds=1).clip.copy()
    lying.rotations[:] = rot.IDENTITY
    lying.rotations[:, 0] = rot.from_rotvec(np.array([-np.pi / 2, 0, 0]))
    lying.translations[:, 0] = (0, 0, 0.1)
    assert interpreted(new_bvh(lying)).space.up == "Y"


def test_an_odd_unit_is_scaled_to_a_usual_leg_and_says_so():
    capture = interpreted(saved_in(walk().clip, Space("Y", 1e-5)))
    assert capture.gait.leg_length == pytest.approx(0.85)
    assert capture.notes[0].code == "unit_unknown"


@pytest.mark.parametrize("fps", [24, 120])
@pytest.mark.parametrize("held", [0, 1, 12])
def test_rest_pose_frames_are_counted(fps, held):
    clip = walk(fps=fps).clip.copy()
    clip.rotations[:held], clip.translations[:held] = rot.IDENTITY, clip.skeleton.offsets + 0.1
    assert interpreted(new_bvh(clip)).first_frame == held


def test_overrides_win(walk_file):
    capture = opened(walk_file, units="IN", up="Z", floor="0,5", source_fps=24, first_frame=7)
    assert capture.space == Space("Z", 0.0254, 0.5)
    assert (capture.clip.fps, capture.first_frame, len(capture.gait.clip)) == (24, 7, 173)


@pytest.mark.parametrize(
    "bad", [{"units": "furlong"}, {"units": "0"}, {"floor": "nan"}, {"first_frame": 180}]
)
def test_bad_overrides_are_refused(bad, walk_file):
    with pytest.raises(FootslipError, match=next(iter(bad)).replace("_", "-")):
        opened(walk_file, **bad)


def test_a_tilted_capture_volume_is_found():
    clip, tilt = walk(seconds=6).clip.copy(), rot.from_rotvec(np.array([0.015, 0, 0]))
    clip.rotations[:, 0] = rot.multiply(tilt, clip.rotations[:, 0])
    clip.translations[:, 0] = rot.rotate(tilt, clip.translations[:, 0])
    ground = find_ground(gait_of(clip))
    np.testing.assert_allclose(ground.normal, rot.rotate(tilt, rot.UP), atol=5e-4)
    np.testing.assert_allclose(ground.standing, [[0, 0.02]] * 2, atol=0.002)


def test_a_second_figure_and_a_doubtful_unit_are_pointed_out():
    file = saved_in(walk().clip, Space("Y", 0.85 / 38))
    twin = [replace(j, parent=j.parent + len(file.joints) * (j.parent >= 0)) for j in file.joints]
    both = replace(file, joints=file.joints + twin, values=np.tile(file.values, 2))
    roots, unit = interpreted(both).notes
    assert "several roots" in str(roots)
    assert "may be cm" in str(unit)


def test_a_clip_from_no_file_is_worked_out_as_well():
    clip, space = walk(seconds=2).clip, Space("-X", 0.001, floor=0.4)
    lifted = clip.copy()
    lifted.translations[:, 0, 2] += space.floor
    bones = replace(clip.skeleton, offsets=space.to_file(clip.skeleton.offsets))
    turned = rot.rebase(clip.rotations, rot.inverse(space.turn))
    raw = Clip(bones, turned, space.to_file(lifted.translations), clip.fps)
    file, settings = MotionFile(), ImportSettings()
    capture = interpret(RawMotion(raw, ""), file, find_body([raw], file, settings), settings)
    assert capture.space == space
    np.testing.assert_allclose(Pose(capture.clip).positions(), Pose(clip).positions(), atol=1e-9)


def test_a_generated_capture_is_the_clip_itself_and_saves_as_a_new_file(tmp_path):
    clip = walk(seconds=1).clip
    capture = generated_capture(clip, "walk")
    np.testing.assert_array_equal(capture.clip.rotations, clip.rotations)
    capture.save(capture.gait.clip, tmp_path / "capture.bvh")
    save_clips({"walk": clip}, tmp_path / "clip.bvh")
    assert (tmp_path / "capture.bvh").read_bytes() == (tmp_path / "clip.bvh").read_bytes()
