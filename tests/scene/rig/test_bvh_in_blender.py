import bpy
import numpy as np

from ...support import reference
from ...support.blender import heads
from ...support.bvh_cases import assert_plays, written_cases


def test_blenders_importer_plays_what_was_written(scene, tmp_path):
    for path, (clip, names) in written_cases(tmp_path).items():
        bpy.ops.import_anim.bvh(filepath=str(path), global_scale=0.01)
        obj = bpy.context.object
        played, bones = heads(obj, range(1, len(clip) + 1))
        rest = np.array([obj.matrix_world @ obj.data.bones[name].head_local for name in bones])
        assert_plays(clip, names, bones, rest, played)
        bpy.data.objects.remove(obj)


def test_a_split_joint_is_one_bone_and_goes_back_out_as_two(scene, tmp_path):
    path, out = tmp_path / "kovar.bvh", tmp_path / "out.bvh"
    names = written_cases(tmp_path)[path][1]
    bpy.ops.footslip.import_bvh(filepath=str(path))
    assert tuple(bpy.context.object.pose.bones.keys()) == names
    bpy.ops.footslip.export_bvh(filepath=str(out))
    assert out.read_text().split("MOTION")[0] == path.read_text().split("MOTION")[0]
    np.testing.assert_allclose(reference.read(out).heads, reference.read(path).heads, atol=2e-3)
