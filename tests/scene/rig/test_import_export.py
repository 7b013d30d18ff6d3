import os
import sys

import bpy
import numpy as np
import pytest

from ...support import reference
from ...support.blender import heads, inventory
from ...support.samples import REAL_FILES, foreign_bvh, opened, real, walk

ops = bpy.ops.footslip


@pytest.mark.parametrize("name", REAL_FILES)
def test_real_files_import_and_export_where_an_independent_reader_puts_them(name, scene, tmp_path):
    expected, capture = reference.read(real(name)), opened(real(name))
    space, rows = capture.space, np.unique(np.linspace(0, len(expected.rows) - 1, 12).astype(int))
    ops.import_bvh(filepath=str(real(name)))
    points, bones = heads(bpy.context.object, rows + 1)
    metres = reference.z_up(expected.heads[rows], space.up) * space.metres_per_unit
    order = [expected.names.index(bone) for bone in bones]
    assert np.linalg.norm(points - metres[:, order] + [0, 0, space.floor], axis=-1).max() < 0.5e-3
    assert scene.render.fps / scene.render.fps_base == pytest.approx(1 / expected.frame_time, 1e-3)
    assert (scene.frame_start, scene.frame_end) == (capture.first_frame + 1, len(expected.rows))

    ops.export_bvh(filepath=str(tmp_path / "out.bvh"))
    written = reference.read(tmp_path / "out.bvh")
    assert (written.names, written.channels) == (expected.names, expected.channels)
    assert written.frame_time == expected.frame_time
    error = np.linalg.norm(written.heads - expected.heads, axis=-1).max() * space.metres_per_unit
    assert error < 0.05e-3


def test_names_that_are_not_utf8_and_a_rounded_frame_time_are_exported_again(scene, tmp_path):
    source = foreign_bvh(walk(seconds=0.5).clip).replace(b"0.01666667\n", b"0.017\n")
    name = os.fsdecode(b"\x95\xe0.bvh") if sys.platform == "linux" else "a.bvh"
    (tmp_path / name).write_bytes(source)
    ops.import_bvh(filepath=str(tmp_path / name))
    assert (scene.render.fps, "%8D%B6%91%AB%96%7B" in bpy.context.object.pose.bones) == (60, True)
    ops.export_bvh(filepath=str(tmp_path / "out.bvh"))
    assert (tmp_path / "out.bvh").read_bytes().startswith(source[: source.index(b"0.017\n") + 6])


def test_blenders_own_importer_agrees(scene, walk_file):
    ops.import_bvh(filepath=str(walk_file))
    ours = bpy.context.object
    bpy.ops.import_anim.bvh(filepath=str(walk_file), global_scale=0.01)
    (mine, names), (theirs, order) = (heads(o, [1, 77, 180]) for o in (ours, bpy.context.object))
    np.testing.assert_allclose(mine, theirs[:, [order.index(name) for name in names]], atol=1e-4)


def test_other_animation_is_not_retimed(scene, walk_file, tmp_path):
    bpy.ops.object.empty_add()
    bpy.context.object.keyframe_insert("location", frame=10)
    ops.import_bvh(filepath=str(walk_file), first_frame=5)
    assert (scene.render.fps, scene.frame_start, scene.frame_end) == (24, 1, 250)
    assert (scene.use_preview_range, scene.frame_preview_start) == (True, 3)
    points, bones = heads(bpy.context.object, [1, 25])
    expected = reference.z_up(reference.read(walk_file).at("LeftFoot")[[0, 60]], "Y") / 100
    np.testing.assert_allclose(points[:, bones.index("LeftFoot")], expected, atol=1e-4)

    # Neither a key between the rows nor one that moves no bone changes the rate or the length.
    scene.frame_set(30)
    bpy.context.object.pose.bones["Hips"].keyframe_insert("location")
    bpy.context.object.keyframe_insert("hide_render", frame=500)
    ops.export_bvh(filepath=str(tmp_path / "out.bvh"))
    again, first = reference.read(tmp_path / "out.bvh"), reference.read(walk_file)
    assert again.frame_time == first.frame_time
    np.testing.assert_allclose(again.heads, first.heads, atol=0.005)


@pytest.mark.parametrize("damage", [lambda text: text[:-40], lambda text: "", str.upper])
def test_a_bad_file_leaves_the_scene_as_it_was(damage, scene, walk_file):
    walk_file.write_text(damage(walk_file.read_text()).replace("UPLEG", "TAIL"))
    before = inventory()
    with pytest.raises(RuntimeError, match=r"walk\.bvh.*(cut off|empty|no legs)"):
        ops.import_bvh(filepath=str(walk_file))
    assert inventory() == before


def test_several_dropped_files_are_imported_though_one_is_bad(scene, walk_file):
    walk_file.with_name("bad.bvh").touch()
    walk_file.with_name("b.BVH").write_text(walk_file.read_text())
    files = [{"name": name} for name in ("walk.bvh", "bad.bvh", "b.BVH")]
    ops.import_bvh("INVOKE_DEFAULT", directory=str(walk_file.parent), files=files)
    assert sorted(obj.name for obj in scene.objects) == ["b", "walk"]
    assert bpy.types.FOOTSLIP_FH_bvh.bl_import_operator == "footslip.import_bvh"


def test_long_and_repeated_names_go_back_out_as_they_came(scene, walk_file, tmp_path):
    walk_file.write_text(walk_file.read_text().replace("JOINT ", "JOINT " + 'ö"' * 60 + ":"))
    ops.import_bvh(filepath=str(walk_file))
    ops.clean(stretch=False)
    ops.export_bvh(filepath=str(tmp_path / "out.bvh"))
    assert reference.read(tmp_path / "out.bvh").names == reference.read(walk_file).names


def test_an_armature_from_elsewhere_is_exported_as_it_stands(scene, walk_file, tmp_path):
    bpy.ops.import_anim.bvh(filepath=str(walk_file), global_scale=0.01, update_scene_fps=True)
    bpy.context.object.rotation_euler.z = 1
    ops.export_bvh(filepath=str(tmp_path / "out.bvh"))
    (points, bones), written = heads(bpy.context.object, [90]), reference.read(tmp_path / "out.bvh")
    exported = reference.z_up(written.heads[89], "Y")[[written.names.index(b) for b in bones]]
    np.testing.assert_allclose(exported / 100, points[0], atol=1e-4)
