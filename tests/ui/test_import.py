import bpy
import numpy as np
import pytest

from footslip_addon.formats.arrays.joint_tables import SMPL_22
from footslip_addon.formats.save import save_clips
from footslip_addon.motion.clip import Pose
from footslip_addon.scene import compat
from footslip_addon.ui import import_operator

from ..formats.arrays import smpl_files
from ..support import reference
from ..support.blender import heads
from ..support.samples import beside, walk

ops = bpy.ops.footslip
SPEEDS = {"Walk slow": 0.6, "Walk fast": 1.5, "Stroll": 0.9}


@pytest.fixture
def clips(tmp_path):
    clips = {name: walk(speed=speed, seconds=1, fps=30).clip for name, speed in SPEEDS.items()}
    save_clips(clips, tmp_path / "hero.glb")
    return clips


def assert_plays(obj, clip):
    points, names = heads(obj, range(1, len(clip) + 1))
    expected = Pose(clip).positions(map(clip.skeleton.names.index, names))
    np.testing.assert_allclose(points, expected, atol=1e-4)


def test_a_file_of_clips_is_one_armature_with_an_action_for_each(scene, clips, tmp_path):
    ops.import_bvh(filepath=str(tmp_path / "hero.glb"))
    (obj,) = scene.objects
    assert (obj.name, obj.animation_data.action.name) == ("hero", "Walk slow")
    assert {a.name: a.use_fake_user for a in bpy.data.actions} == dict.fromkeys(SPEEDS, True)
    for name, clip in clips.items():
        compat.assign_action(obj, bpy.data.actions[name])
        assert_plays(obj, clip)
    ops.export_bvh(filepath=str(tmp_path / "out.bvh"))
    written = reference.z_up(reference.read(tmp_path / "out.bvh").heads, "Y") / 100
    np.testing.assert_allclose(written, Pose(clips["Stroll"]).positions(), atol=1e-4)


def test_clips_can_be_chosen_and_are_limited(scene, clips, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(import_operator, "MOST_CLIPS", 1)
    ops.import_bvh(filepath=str(tmp_path / "hero.glb"), clip="*fast; stroll")
    assert [action.name for action in bpy.data.actions] == ["Walk fast"]
    assert "only the first 1 of 2 clips" in capfd.readouterr().out


def test_clips_of_different_bodies_get_an_armature_each(scene, tmp_path):
    ops.import_bvh(filepath=str(path := beside("formats/mdm_results.npy")))
    motions = np.load(path, allow_pickle=True).item()["motion"]
    assert len(scene.objects) == len(bpy.data.actions) == len(motions)
    assert_smpl_joints(reference.z_up(motions[-1, :, :, 19], "Y"))


def assert_smpl_joints(wanted):
    """On frame 20. SMPL lists its joints level by level, and Blender its bones depth first."""
    (points,), names = heads(bpy.context.object, [20])
    np.testing.assert_allclose(points[list(map(names.index, SMPL_22))], wanted[:22], atol=1e-3)


def test_smpl_parameters_play_on_the_right_bones(scene, tmp_path):
    take = smpl_files.mean_walk()
    np.savez(tmp_path / "take.npz", **smpl_files.amass(take, 0 * smpl_files.BETAS))
    ops.import_bvh(filepath=str(tmp_path / "take.npz"), floor="0")
    assert_smpl_joints(take.joints()[19])


def test_a_files_doubt_is_shown_on_import_and_stays_with_the_armature(scene, tmp_path, capfd):
    np.savez(tmp_path / "take.npz", **smpl_files.amass(smpl_files.walk()))
    ops.import_bvh(filepath=str(tmp_path / "take.npz"))
    assert "Warning: In doubt: The body's own legs are not known" in capfd.readouterr().out
    state = bpy.context.object.footslip
    ops.analyze()
    assert "own legs are not known" in state.doubts[0].text
    ops.clean()
    assert state.outcome.startswith("In doubt: The body's own legs")


def test_an_avatar_comes_with_its_meshes():
    assert bpy.context.tool_settings  # after which Blender 4's importer uses the freed scene
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    ops.import_bvh(filepath=str(beside("characters/avatar.vrm")))
    obj = bpy.context.object
    assert any(each.find_armature() == obj for each in scene.objects if each.type == "MESH")
    assert all(name.strip() in obj.data.bones for name in obj.footslip.left_leg.split(","))


@pytest.mark.parametrize("name", ["formats/maya_ascii.fbx", "formats/kimodo_soma.npz"])
def test_what_blender_cannot_open_is_imported_as_a_drop_would(scene, name):
    path = beside(name)
    ops.import_bvh("INVOKE_DEFAULT", directory=str(path.parent), files=[{"name": path.name}])
    assert bpy.context.object.name == path.stem and len(bpy.context.object.data.bones) > 20


def test_drops_that_blender_can_open_are_left_to_it():
    taken = set(bpy.types.FOOTSLIP_FH_bvh.bl_file_extensions.split(";"))
    assert taken - {".fbx"} == {".bvh", ".npy", ".npz", ".pkl", ".vrm", ".vrma"}
    assert (".fbx" in taken) == (bpy.app.version < (5, 0))  # for ASCII, beside Blender's own
