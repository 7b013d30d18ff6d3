"""Between glTF, FBX and .blend. What the background Blender wrote is read without Blender."""

import base64

import bpy
import numpy as np
import pytest

from footslip_addon.formats.load import open_captures
from footslip_addon.formats.save import save_changes, save_clips
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.motion.clip import Pose

from ...support import fbx_characters
from ...support.fbx import record
from ...support.rigs import FRAMES, rigify_walk
from ...support.samples import walk
from .test_blend import codes, gap_mm, saved

CUBIC = 0x108


def clips_of(path):
    captures = open_captures(path, ImportSettings(floor="0", first_frame=0))
    return {name: captures.capture(k).clip for k, name in enumerate(captures.file.clip_names)}


def convert(source, out, **more):
    return save_changes(open_captures(source, ImportSettings()).file, [], out, **more)


def assert_same(source, out, rest=True):
    olds, news = clips_of(source), clips_of(out)
    assert news.keys() == olds.keys()
    for name, old in olds.items():
        new, own = news[name], old.skeleton
        order = list(map(new.skeleton.names.index, own.names))
        assert (len(new), new.fps, len(new.skeleton)) == (len(old), old.fps, len(own))
        assert [new.skeleton.parents[k] for k in order] == [[*order, -1][p] for p in own.parents]
        np.testing.assert_allclose(Pose(new).positions(order), Pose(old).positions(), atol=2e-4)
        if rest:
            at_rest = new.skeleton.rest_positions()[order]
            np.testing.assert_allclose(at_rest, own.rest_positions(), atol=2e-4)


def test_bones_rest_pose_and_takes_survive_every_format(tmp_path):
    speeds = {"Walk": 1.4, "A stroll, with a name that is long | and has a bar": 0.7}
    clips = {name: walk(speed=s, seconds=s, fps=25).clip for name, s in speeds.items()}
    save_clips(clips, first := tmp_path / "a.glb")
    source = first
    for name in ("b.fbx", "c.blend", "d.fbx", "e.gltf", "f.blend", "g.glb"):
        assert convert(source, tmp_path / name) == ()
        assert_same(first, source := tmp_path / name)


def test_an_unreal_root_keeps_its_motion_and_its_place_at_rest(tmp_path):
    source = fbx_characters.unreal().save(tmp_path / "a.FBX")
    convert(source, tmp_path / "b.glb")
    assert_same(source, tmp_path / "b.glb")
    convert(source, tmp_path / "b.blend")
    assert_same(source, tmp_path / "b.blend", rest=False)  # an object has no rest pose


@pytest.mark.parametrize("text", [False, True])
def test_cubic_keys_layers_and_a_takes_span_are_played_as_the_fbx_means_them(tmp_path, text):
    builder, random = fbx_characters.mixamo(), np.random.default_rng(5)
    (hips,) = [v[0] for _, v, _ in builder.objects if v[1] == "mixamorig7:Hips\0\1Model"]
    stack, base = builder.take("Sparse", 0.5, 1.5)
    for layer in (base, builder.layer(stack)):
        for channel in ("Lcl Translation", "Lcl Rotation"):
            values = random.uniform(0, 60, (4, 3))
            builder.animate(layer, hips, channel, np.array([0, 0.7, 1.2, 2]), values, CUBIC)
    source = builder.save(tmp_path / "a.fbx", text)
    assert convert(source, tmp_path / "b.glb") == ()
    assert_same(source, tmp_path / "b.glb")


def test_an_ascii_files_mesh_and_textures_are_carried(scene, tmp_path):
    bpy.data.images.new("Skin", 2, 3).save(filepath=str(png := tmp_path / "beside.png"))
    builder = fbx_characters.mixamo()
    (body,) = [v[0] for _, v, _ in builder.objects if v[1] == "Body\0\1Model"]
    material = builder.link(builder.add("Material", "Skin", ""), body)
    for name, use in (
        ("beside", "DiffuseColor"),
        ("inside", "NormalMap"),
        ("lost", "ShininessExponent"),
    ):
        file = record("RelativeFilename", f"{name}.png")
        texture = builder.link(builder.add("Texture", name, "", file), material, use)
        if name == "inside":
            content = record("Content", base64.b64encode(png.read_bytes()).decode())
            builder.link(builder.add("Video", name, "Clip", file, content), texture)
    (note,) = convert(builder.save(tmp_path / "a.fbx", text=True), out := tmp_path / "to/b.blend")
    assert note.figures == {"names": ["lost.png"]}
    bpy.ops.wm.open_mainfile(filepath=str(out))
    assert [image.size[:] for image in bpy.data.images if image.packed_file] == [(2, 3)] * 2
    assert len(bpy.data.objects["Body"].data.polygons) == 1
    assert bpy.data.objects["Body"].find_armature()


def corners_of(mesh):
    """The least and the greatest, as Blender deforms it."""
    mesh = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = [mesh.matrix_world @ each.co for each in mesh.data.vertices]
    return np.min(points, axis=0), np.max(points, axis=0)


@pytest.mark.parametrize("kind", ["glb", "fbx"])
@pytest.mark.slow
def test_a_rigify_rig_becomes_its_deforming_bones_and_that_is_said_first(scene, tmp_path, kind):
    obj, _ = rigify_walk(fk=False)
    bpy.ops.mesh.primitive_cube_add(size=0.1, location=(0.1, 0, 0))
    shoe = bpy.context.object
    shoe.vertex_groups.new(name="DEF-toe.L").add(range(8), 1, "REPLACE")
    shoe.parent = shoe.modifiers.new("Skin", "ARMATURE").object = obj
    bpy.context.scene.frame_set(41)
    corners = corners_of(shoe)
    out, told = tmp_path / f"b.{kind}", []
    notes = convert(saved(tmp_path / "a.blend"), out, warn=lambda n: told.append((n, out.exists())))
    assert told == [(notes, False)]
    assert codes(notes) == ["not_carried"] and "baked into keys" in str(notes[0])
    (clip,) = clips_of(out).values()
    assert gap_mm(clip[::10], obj, FRAMES[::10]) < 1
    assert {name[:4] for name in clip.skeleton.names} == {"root", "DEF-"}
    convert(out, tmp_path / "c.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "c.blend"))
    bpy.context.scene.frame_set(40)
    np.testing.assert_allclose(corners_of(bpy.data.objects["Cube"]), corners, atol=1e-3)
