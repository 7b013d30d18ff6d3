"""Cleaned FBX files, as Blender's own importer plays them."""

import bpy
import numpy as np
import pytest

from footslip_addon.formats.load import open_captures
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.motion.clip import Pose

from ...support.blender import heads
from ...support.fbx_characters import clean_file, mixamo, unreal
from ...support.samples import beside

BUILT = {"mixamo": mixamo, "unreal": unreal}


def imported(path):
    """The rig, and the names of everything in the file."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    [rig] = [obj for obj in bpy.data.objects if obj.type == "ARMATURE"]
    bones = [
        (b.name, b.parent and b.parent.name, np.array(b.matrix_local).tolist())
        for b in rig.data.bones
    ]
    return rig, (bones, bpy.data.objects.keys(), bpy.data.actions.keys())


def assert_plays(rig, capture, clip):
    """The joints that Blender shows are the clip's, within 0.1 mm."""
    played, names = heads(rig, range(0, len(clip), 3))
    scale = capture.space.metres_per_unit / capture.file.metres_per_unit
    joints = [clip.skeleton.names.index(name) for name in names]
    true = Pose(clip[::3]).positions(joints) + np.array([0, 0, capture.space.floor])
    assert np.abs(played * scale - true).max() < 1e-4


@pytest.mark.parametrize("name", [*BUILT, "cmu_07_01", "pab_walk"])
def test_blender_plays_what_was_measured(name, tmp_path):
    path, out = tmp_path / "a.fbx", tmp_path / "b.fbx"
    path = BUILT[name]().save(path) if name in BUILT else beside(f"formats/{name}.fbx")
    [(capture, result)] = clean_file(path, out)
    assert result.after_mm < result.before_mm / 2
    rig, before = imported(path)
    assert_plays(rig, capture, capture.clip)
    rig, after = imported(out)
    assert_plays(rig, capture, capture.clip.ending_with(result.gait.clip))
    assert after == before


def test_blenders_own_export_is_read(scene, tmp_path):
    """It has a null above the bones, leaf bones and a bind pose."""
    rig, _ = imported(mixamo().save(tmp_path / "a.fbx"))
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "b.fbx"), bake_anim_simplify_factor=0)
    capture = open_captures(tmp_path / "b.fbx", ImportSettings()).capture(0)
    assert capture.clip.skeleton.names[0] == "mixamorig7:Hips"
    assert_plays(rig, capture, capture.clip)
