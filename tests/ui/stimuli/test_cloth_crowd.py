import json
import subprocess

import bpy
import numpy as np
import pytest

from footslip_addon.jobs.find_blender import module_command
from footslip_addon.scene.shading import Nodes, new_material

from ...support.blender import inventory, mannequin_mask, pixels, vertices
from ...support.rigs import skinned
from ...support.studies import written

ops = bpy.ops.footslip
RED, GREEN = (1, 0, 0, 1), (0, 1, 0, 1)
ENDS = {"detail": "low", "levels": 2}
TINY = {"views": 4, "frames": 2, "texels": 32}


def named(start):
    return [obj for obj in bpy.context.scene.objects if obj.name.startswith(start)]


def own_character(scene):
    """A mannequin made the user's, in a skirt that is split in two as an exporter would."""
    ops.load_hop(seconds=0.8)
    armature = bpy.context.object
    ops.add_mannequin()
    del armature.children[0]["footslip_role"]
    bpy.ops.mesh.primitive_cone_add(
        vertices=24,
        radius1=0.3,
        radius2=0.19,
        depth=0.3,
        end_fill_type="NOTHING",
        location=(0, 0, 0.88),
    )
    skirt = bpy.context.object
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.subdivide(number_cuts=4)
    bpy.ops.mesh.edge_split()
    bpy.ops.object.mode_set(mode="OBJECT")
    skirt.vertex_groups.new(name="Hips").add(range(len(skirt.data.vertices)), 1, "REPLACE")
    top = [vertex.index for vertex in skirt.data.vertices if vertex.co.z > 0.149]
    skirt.vertex_groups.new(name="Band").add(top, 1, "REPLACE")
    skirt.modifiers.new("Armature", "ARMATURE").object = armature
    skirt.modifiers.new("Cloth", "CLOTH")
    skirt.modifiers.new("Thickness", "SOLIDIFY")
    bpy.context.view_layer.objects.active = armature
    return armature, skirt


def test_a_sweep_is_a_labelled_row_that_keeps_time_with_the_armature(scene):
    scene.unit_settings.scale_length = 0.01
    ops.load_hop(seconds=0.5)
    ops.add_mannequin(character="boxes")
    scene.frame_start, original = 11, bpy.context.object.children[0]
    before = inventory()
    ops.add_cloth_sweep(**ENDS)
    assert set(before[0]) < set(inventory()[0])
    assert before[1:] == inventory()[1:]
    assert (len(bpy.data.scenes), len(bpy.data.libraries)) == (1, 0)
    assert [obj.data.body for obj in named("Label")] == ["1\nbending 0.1", "2\nbending 600"]
    assert "geometric measure" in scene.footslip.cloth_note
    graph = bpy.context.evaluated_depsgraph_get()
    assert named("Label")[0].evaluated_get(graph).location.z > 1.8
    for frame in (30, 11, 20):
        feet = vertices(original, frame)[:64]
        for number, body in enumerate(named("Body"), 1):
            apart = vertices(body, frame)[:64] - feet
            assert np.ptp(apart, axis=0).max() < 1
            assert apart[0] / number == pytest.approx([120, 0, 0], abs=30)
    limp, rigid = (np.ptp(vertices(named(f"Cloth {k}")[0], 20)[:, 0]) for k in (1, 2))
    assert 1.2 * limp < rigid < 100


@pytest.mark.slow
def test_a_users_own_garment_is_swept_and_left_as_it_was(scene):
    armature, skirt = own_character(scene)
    with pytest.raises(RuntimeError, match="choose its own garment"):
        ops.add_cloth_sweep()
    armature.footslip.garment = skirt
    with pytest.raises(RuntimeError, match="needs a pin group"):
        ops.add_cloth_sweep()
    armature.footslip.pin_group = "Hips"
    with pytest.raises(RuntimeError, match="all of Cone is pinned"):
        ops.add_cloth_sweep(**ENDS)
    armature.footslip.pin_group, scene.frame_end = "Band", 12
    ops.add_cloth_sweep(levels=2)
    assert [modifier.type for modifier in skirt.modifiers] == ["ARMATURE", "CLOTH", "SOLIDIFY"]
    limp, rigid = (vertices(named(f"Cloth {k}")[0], 1) for k in (1, 2))
    assert len(limp) == 120 * 6
    assert named("Body")[0].active_material == armature.children[0].active_material
    assert 1.1 * limp[:, 0].std() < rigid[:, 0].std()


@pytest.mark.slow
def test_an_impostor_wears_the_users_texture_and_works_without_the_extension(scene, tmp_path):
    armature, skirt = own_character(scene)
    bpy.data.objects.remove(skirt)
    image, material = bpy.data.images.new("Green", 2, 2), bpy.data.materials.new("Own")
    image.generated_color = (0, 0.8, 0, 1)
    if not material.node_tree:
        material.use_nodes = True
    texture = material.node_tree.nodes.new("ShaderNodeTexImage")
    texture.image, surface = image, material.node_tree.nodes["Principled BSDF"]
    material.node_tree.links.new(texture.outputs["Color"], surface.inputs["Base Color"])
    armature.children[0].data.materials[0] = material
    ops.add_impostor(**TINY)
    assert "texture memory" in scene.footslip.impostor_note
    bpy.data.objects.remove(armature.children[0])

    (impostor,) = named("Footslip Impostor")
    bpy.ops.object.light_add(type="SUN", rotation=(1.2, 0, 1.57))
    bpy.context.object.data.energy = 3
    bpy.ops.object.camera_add(location=(4, 0, 1), rotation=(1.57, 0, 1.57))
    scene.camera, impostor.location = bpy.context.object, (0, 0, 0)
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 4, False
    scene.render.resolution_x, scene.render.resolution_y = 48, 64
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    blender = [module_command("")[0], "-b", "--factory-startup", "-Y", tmp_path / "saved.blend"]
    subprocess.run([*blender, "-o", tmp_path / "#", "-f", "1,20"], check=True, capture_output=True)
    greens = [(p := pixels(tmp_path / f"{k}.png"))[..., 1] - p[..., 0] > 0.15 for k in (1, 20)]
    assert 0.03 < greens[0].mean() < 0.2
    assert np.nonzero(greens[1])[0].max() > np.nonzero(greens[0])[0].max() + 2


def test_any_material_keeps_its_colour_and_nothing_needs_legs(scene, tmp_path):
    """A one-bone rig bobs a row of cubes, each coloured in its own way."""
    bpy.ops.object.armature_add()
    armature = bpy.context.object
    for frame, height in ((1, 0), (7, 0.1), (13, 0)):
        armature.pose.bones[0].location.y = height
        armature.pose.bones[0].keyframe_insert("location", frame=frame)

    def cube(place, surface):
        bpy.ops.mesh.primitive_cube_add(size=0.4, location=(place - 2, 0, 0))
        obj, (material, nodes) = bpy.context.object, new_material("Own", (1, 1, 1))
        nodes.add("OutputMaterial", surface(nodes))
        obj.data.materials.append(None)
        obj.material_slots[0].link, obj.material_slots[0].material = "OBJECT", material
        obj.parent, obj.parent_type, obj.parent_bone = armature, "BONE", "Bone"
        obj.matrix_parent_inverse = (armature.pose.bones[0].matrix).inverted()
        return obj

    def grouped(nodes):
        inner = Nodes(bpy.data.node_groups.new("Group", "ShaderNodeTree"))
        inner.tree.interface.new_socket("Out", in_out="OUTPUT", socket_type="NodeSocketShader")
        inner.tree.links.new(inner.diffuse(RED), inner.tree.nodes.new("NodeGroupOutput").inputs[0])
        return nodes.out("Group", node_tree=inner.tree)

    cube(0, grouped)
    cube(1, lambda n: n.out("MixShader", 0.3, n.diffuse(GREEN), n.out("BsdfAnisotropic")))
    cube(2, lambda n: n.named("BsdfPrincipled", Alpha=0))
    cube(3, lambda n: n.out("TexChecker", None, RED, GREEN, 2))
    hidden = bpy.data.collections.new("Spare")
    scene.collection.children.link(hidden)
    spare, hidden.hide_render = cube(4, lambda n: n.diffuse(RED)), True
    spare.users_collection[0].objects.unlink(spare)
    hidden.objects.link(spare)
    bpy.context.view_layer.objects.active = armature
    ops.export_impostor(directory=str(tmp_path), views=1, frames=1, texels=24)

    told = json.loads((tmp_path / "impostor.json").read_text())
    assert told["seconds"] == pytest.approx(0.5)
    picture = pixels(tmp_path / "colour.png")[8]
    across = np.array([-2, -1, 0, 0.9, 1.1, 2]) / told["metres_per_texel"] + len(picture) / 2
    found = picture[across.astype(int)].round().tolist()
    assert [*found[:3], sorted(found[3:5]), found[5]] == [
        [1, 0, 0],
        [0, 1, 0],
        [0, 0, 0],
        [[0, 1, 0], [1, 0, 0]],
        [0, 0, 0],
    ]


def test_a_game_characters_crowd_walks_and_shares_the_files_own_data():
    rig, scene = skinned("Walk_Loop"), bpy.context.scene
    bpy.context.view_layer.objects.active = rig
    material = next(obj for obj in rig.children if obj.active_material).active_material
    texture = material.node_tree.nodes.new("ShaderNodeTexImage")
    texture.image, actions = bpy.data.images.new("Own", 2, 2), len(bpy.data.actions)
    ops.add_crowd(count=3, system="high", frames=2)
    speeds = [
        each.vector.length for each in named("Footslip Crowd")[0].data.attributes["velocity"].data
    ]
    assert 0.7 < min(speeds) <= max(speeds) < 1.3
    assert "repeat" not in scene.footslip.crowd_note
    assert [image.name for image in bpy.data.images if "Own" in image.name] == ["Own"]
    assert (len(bpy.data.actions), len(bpy.data.armatures)) == (actions + 1, 1)


@pytest.mark.slow
def test_a_crowd_gets_a_scene_of_its_own_which_renders(scene, tmp_path):
    ops.load_sample(seconds=1.5)
    scene.footslip.render.size, scene.footslip.render.seconds = "96x72", 0.2
    ops.add_crowd(count=40, garment="none", **TINY)
    shown = bpy.context.scene
    assert (shown.name, len(scene.objects)) == ("Footslip Crowd", 1)
    assert (shown.frame_end, shown.footslip.render.size) == (6, "96x72")
    graph = bpy.context.evaluated_depsgraph_get()
    assert len(named("Footslip Crowd")[0].evaluated_get(graph).data.polygons) > 35
    shown.render.resolution_x, shown.render.resolution_y = 640, 480
    graph = bpy.context.evaluated_depsgraph_get()
    assert len(named("Footslip Crowd")[0].evaluated_get(graph).data.polygons) < 5
    ops.render(filepath=str(tmp_path / "a.png"), size="96x72", seconds=0.03, engine="cycles")
    assert mannequin_mask(pixels(tmp_path / "a_0001.png")).mean() > 0.02


def test_a_preview_bakes_what_it_lacks_and_leaves_nothing_behind(scene, tmp_path):
    text = (
        "motion = 'hop'\nimpostor = { shown = [true, false], views = 4, frames = 2, texels = 32 }"
    )
    ops.open_study(filepath=str(written(tmp_path, text)))
    for cell, quads in ((0, 1), (1, 0), (0, 1)):
        ops.preview_cell(cell=cell)
        (figure,) = named("Footslip Impostor") + named("Footslip Crowd")
        graph = bpy.context.evaluated_depsgraph_get()
        assert len(figure.evaluated_get(graph).data.polygons) == quads
    assert len(list((tmp_path / "study/bakes").iterdir())) == 1
    ops.close_preview()
    kinds = ("objects", "meshes", "materials", "node_groups", "collections", "actions", "images")
    assert [block.name for kind in kinds for block in getattr(bpy.data, kind)] == []
