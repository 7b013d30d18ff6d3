"""The skin that Footslip reads, posed by plain linear blending, against what Blender shows."""

import bpy
import numpy as np
import pytest
from mathutils import Euler

from footslip_addon.motion.clip import Pose
from footslip_addon.scene.rig.keyed import Rig
from footslip_addon.scene.rig.skin import skin_of

from ...support.blender import vertices

FRAME = 9


@pytest.fixture
def walker(scene):
    bpy.ops.footslip.load_sample(fps=30, seconds=1, style="stiff")
    obj = bpy.context.object
    obj.location, obj.rotation_euler, obj.scale = (1, 2, 3), (1.2, 0.3, 2), (0.01,) * 3
    scene.frame_set(FRAME)
    return obj


def boot(obj, bones=("LeftFoot", "LeftToeBase")):
    """A box at the left foot, with uneven weights that do not sum to 1."""
    bpy.ops.mesh.primitive_cube_add(size=0.1)
    mesh = bpy.context.object
    mesh.parent, mesh.location = obj, obj.data.bones["LeftFoot"].head_local
    mesh.rotation_euler, mesh.scale = (0.1, 0.2, 0.3), (1, 2, 0.5)
    for k, name in enumerate(bones):
        group = mesh.vertex_groups.new(name=name)
        for index in range(8):
            group.add([index], 0.1 + 0.1 * (index + 3 * k) % 0.7, "REPLACE")
    if bones:
        mesh.modifiers.new("Armature", "ARMATURE").object = obj
    return mesh


def posed(obj, names=("LeftFoot", "RightFoot")):
    bpy.context.view_layer.update()
    rig = Rig(obj, bpy.context.scene)
    skin = skin_of(obj, rig.skeleton, {rig.skeleton.names.index(name) for name in names})
    if skin is None:
        return None
    pose, rest = Pose(rig.sample(np.array([FRAME]))), rig.skeleton.rest_positions()
    return np.array(
        [
            sum(w * pose.point(j, point - rest[j])[0] for j, w in zip(*own, strict=True))
            for point, *own in zip(skin.points, skin.joints, skin.weights, strict=True)
        ]
    )


def assert_shown(obj, *meshes):
    shown = np.vstack([vertices(mesh, FRAME) for mesh in meshes])
    np.testing.assert_allclose(posed(obj), shown, atol=2e-6)


def test_groups_of_no_deforming_bone_carry_no_weight(walker):
    walker.data.bones["Head"].use_deform = False
    assert_shown(walker, boot(walker, ("Paint", "LeftFoot", "Head", "LeftLeg")))


def test_a_mirrored_half_goes_with_the_other_foot(walker):
    mesh = boot(walker)
    for name in ("RightFoot", "RightToeBase"):
        mesh.vertex_groups.new(name=name)
    mesh.modifiers.new("Mirror", "MIRROR").mirror_object = walker
    mesh.modifiers.new("Smooth", "SUBSURF")
    mesh.modifiers.move(0, 2)
    assert_shown(walker, mesh)
    assert len(posed(walker, ["RightFoot"])) == 26


@pytest.mark.parametrize("relative", [False, True])
def test_meshes_that_hang_from_a_bone(walker, relative):
    walker.data.bones["LeftFoot"].use_relative_parent = relative
    shoe, spur = boot(walker, ()), boot(walker, ())
    shoe.parent_type, shoe.parent_bone, spur.parent = "BONE", "LeftFoot", shoe
    shoe.matrix_parent_inverse = Euler((1, 0, 2)).to_matrix().to_4x4()
    assert_shown(walker, shoe, spur)
    assert posed(walker, ["RightFoot"]) is None


def test_a_shape_key_counts_unless_it_is_animated(walker):
    mesh = boot(walker)
    _, heels, flex = (mesh.shape_key_add(name=name) for name in ("Basis", "Heels", "Flex"))
    heels.data[0].co.z, flex.data[1].co.z, heels.value, flex.value = -0.3, 0.4, 0.7, 0
    shown = vertices(mesh, FRAME)
    flex.value = 1
    flex.keyframe_insert("value")
    counts = [len(blocks) for blocks in (bpy.data.meshes, bpy.data.objects, bpy.data.shape_keys)]
    np.testing.assert_allclose(posed(walker), shown, atol=2e-6)
    assert [len(bpy.data.meshes), len(bpy.data.objects), len(bpy.data.shape_keys)] == counts
    assert not bpy.data.node_groups
    assert not flex.mute


def test_helpers_are_left_out_but_a_hidden_body_is_not(walker):
    body, cage, hidden, widget = (boot(walker) for _ in range(4))
    cage.hide_render, walker.pose.bones["Head"].custom_shape = True, widget
    hidden.hide_set(True)
    bpy.context.view_layer.objects.active = walker
    bpy.ops.footslip.add_mannequin()
    assert_shown(walker, body)
    bpy.data.objects.remove(hidden)
    body.hide_set(True)
    assert_shown(walker, body)


def test_of_a_dense_mesh_only_the_vertices_of_the_chosen_bones_are_taken(walker):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=316, y_subdivisions=316)
    mesh = bpy.context.object
    mesh.modifiers.new("Armature", "ARMATURE").object = walker
    for name, count in (("Hips", 100_000), ("Spine", 100_000), ("LeftFoot", 4_000)):
        mesh.vertex_groups.new(name=name).add(range(count), 0.5, "REPLACE")
    skeleton = Rig(walker, bpy.context.scene).skeleton
    assert len(skin_of(walker, skeleton, {skeleton.names.index("LeftFoot")}).points) == 4_000
