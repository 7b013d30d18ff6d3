"""The meshes that an armature moves, as they are when it is at rest."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack

import bpy
import numpy as np
from bpy.types import ID, Collection, Mesh, NodeTree, Object, Scene
from mathutils import Matrix

from ...motion.clip import Skeleton
from ...motion.rotations import Array
from ...motion.skin import Skin
from ...slip.contacts.legs import Legs
from ...slip.contacts.soles import foot_joints, with_soles
from .. import compat, managed_objects
from ..sampling import local_vertices, sampler
from .keyed import Rig

COARSE = 10_000  # faces; subdividing a finer mesh is slow, and hardly moves its surface

_SHAPING = {"MIRROR", "SOLIDIFY", "MASK", "ARRAY", "BEVEL", "SUBSURF"}  # the same in any pose
_TOTAL = "footslip_weight"

Influence = tuple[int, float]  # a joint and its weight
Part = tuple[Array, list[list[Influence]]]  # (vertices, 3) in the armature's space, and each one's


def soled_legs(rig: Rig, legs: Legs, original: Object | None = None) -> Legs:
    """With the soles that the rig's meshes show, or those of the `original` that it copies."""
    joints = foot_joints(rig.skeleton, legs)
    skin = skin_of(original or rig.object, rig.skeleton, joints, rig.matrix)
    return with_soles(legs, rig.skeleton, skin)


def skin_of(
    obj: Object, skeleton: Skeleton, joints: set[int], matrix: Array | None = None
) -> Skin | None:
    """The vertices that any of `joints` moves, or None if there are none.

    `matrix`, (4, 4), maps the armature's space to the skeleton's: by default, the world in metres.
    Meshes that do not render are left out. So are hidden ones, unless there are no others.
    """
    scenes = obj.users_scene or [bpy.context.scene]  # a scratch copy is in none
    scene = bpy.context.scene if bpy.context.scene in scenes else scenes[0]
    if matrix is None:
        matrix = np.array(Matrix.Scale(scene.unit_settings.scale_length, 4) @ obj.matrix_world)
    owners, meshes = joints_of_bones(obj, skeleton.names), _meshes(obj, scene)
    layer = bpy.context.view_layer if scene == bpy.context.scene else scene.view_layers[0]
    shown = [mesh for mesh in meshes if mesh.visible_get(view_layer=layer)]
    for chosen in (shown, [mesh for mesh in meshes if mesh not in shown]):
        parts = [_part(mesh, obj, scene, owners, joints) for mesh in chosen]
        if rows := [row for _, own in parts for row in own]:
            points = np.vstack([points for points, _ in parts])
            return Skin(points @ matrix[:3, :3].T + matrix[:3, 3], *padded(rows))
    return None


def joints_of_bones(obj: Object, names: Sequence[str]) -> dict[str, int]:
    """By bone: its own joint, or else that of its nearest ancestor that has one."""
    own, found = {name: joint for joint, name in enumerate(names)}, {}
    for bone in obj.data.bones:
        line = [bone] if bone.name in own else bone.parent_recursive
        if above := next((each for each in line if each.name in own), None):
            found[bone.name] = own[above.name]
    return found


def _meshes(obj: Object, scene: Scene) -> list[Object]:
    """Those of the user's that the armature moves. A mannequin is only fitted to the bones."""
    widgets = {bone.custom_shape for bone in obj.pose.bones}
    return [
        mesh
        for mesh in dict.fromkeys(_rendered(scene.collection))
        if mesh.type == "MESH" and (is_deformed(mesh, obj) or carrying_bone(mesh, obj))
        if mesh not in widgets and managed_objects.KIND not in mesh
    ]


def _rendered(collection: Collection) -> Iterator[Object]:
    if not collection.hide_render:
        yield from (obj for obj in collection.objects if not obj.hide_render)
        for child in collection.children:
            yield from _rendered(child)


def is_deformed(mesh: Object, obj: Object) -> bool:
    bindings = (m for m in mesh.modifiers if m.type == "ARMATURE" and m.object == obj)
    by_parent = mesh.parent == obj and mesh.parent_type == "ARMATURE"
    return by_parent or any(m.use_vertex_groups and m.show_render for m in bindings)


def carrying_bone(child: Object, obj: Object) -> str:
    """The armature's bone that the object hangs from, perhaps through others, or ""."""
    while child.parent and child.parent != obj:
        child = child.parent
    on_bone = child.parent and child.parent_type == "BONE" and child.parent_bone in obj.data.bones
    return str(child.parent_bone) if on_bone else ""


def _rest_matrix(child: Object, obj: Object) -> Matrix:
    """Where an object is in the armature's space, with the bones at rest."""
    if not carrying_bone(child, obj):
        return obj.matrix_world.inverted_safe() @ child.matrix_world
    if child.parent != obj:
        parent = child.parent
        return _rest_matrix(parent, obj) @ parent.matrix_world.inverted_safe() @ child.matrix_world
    bone = obj.data.bones[child.parent_bone]
    tail = bone.matrix_local @ Matrix.Translation((0, bone.length, 0))
    above = Matrix() if bone.use_relative_parent else tail
    return above @ child.matrix_parent_inverse @ child.matrix_basis


def _part(
    mesh: Object, obj: Object, scene: Scene, owners: dict[str, int], joints: set[int]
) -> Part:
    rigid, groups = None, {}
    if is_deformed(mesh, obj):
        bound = (g for g in mesh.vertex_groups if g.name in owners)
        groups = {g.index: owners[g.name] for g in bound if obj.data.bones[g.name].use_deform}
    else:
        rigid = owners.get(carrying_bone(mesh, obj))
    wanted = [mesh.vertex_groups[index].name for index, j in groups.items() if j in joints]
    if not wanted and rigid not in joints:
        return np.empty((0, 3)), []

    with ExitStack() as cleanup:
        copy = _unposed_copy(mesh, cleanup)
        copy.modifiers.new("Total", "NODES").node_group = _temporary(_summing(wanted), cleanup)
        sampled = cleanup.enter_context(sampler(scene, copy))
        data = copy.evaluated_get(sampled.at(scene.frame_current_final)).data
        points, vertices = local_vertices(data), data.vertices
        if rigid is not None:
            rows = [[(rigid, 1.0)]] * len(points)
        else:
            points = points[moved := _weighted(data)]
            rows = [
                [(groups[g.group], g.weight) for g in vertices[k].groups if g.group in groups]
                for k in moved.tolist()
            ]
    matrix = np.array(_rest_matrix(mesh, obj))
    return points @ matrix[:3, :3].T + matrix[:3, 3], rows


def _temporary(block: ID, cleanup: ExitStack) -> ID:
    kinds = {Object: bpy.data.objects, Mesh: bpy.data.meshes}
    cleanup.callback(kinds.get(type(block), bpy.data.node_groups).remove, block)
    return block


def _unposed_copy(mesh: Object, cleanup: ExitStack) -> Object:
    """With only the modifiers that model it, and with its animated and driven shape keys at 0."""
    data = mesh.data
    if data.shape_keys and (animation := data.shape_keys.animation_data):
        players = [animation, *(strip for track in animation.nla_tracks for strip in track.strips)]
        curves = [*animation.drivers, *(c for each in players for c in compat.played_by(each))]
        paths, data = {curve.data_path for curve in curves}, _temporary(data.copy(), cleanup)
        data.shape_keys.animation_data_clear()
        for key in data.shape_keys.key_blocks:
            key.mute |= key.path_from_id("value") in paths
    copy = _temporary(bpy.data.objects.new("Footslip Skin", data), cleanup)
    copy.matrix_world = mesh.matrix_world  # a mirror may be about another object
    for old in (m for m in mesh.modifiers if m.type in _SHAPING and m.show_viewport):
        if old.type == "SUBSURF" and len(data.polygons) > COARSE:
            continue
        new = copy.modifiers.new(old.name, old.type)
        for name in (each.identifier for each in old.bl_rna.properties if not each.is_readonly):
            if getattr(new, name) != getattr(old, name):
                setattr(new, name, getattr(old, name))
        if old.type == "SUBSURF":
            new.levels = min(old.levels, 1)
    return copy


def _summing(groups: Iterable[str]) -> NodeTree:
    """Geometry nodes that store each vertex's total weight in these groups.

    Python reads weights one by one, which is too slow for every vertex of a character.
    """
    tree = bpy.data.node_groups.new("Footslip Weights", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    new, link = tree.nodes.new, tree.links.new
    store = new("GeometryNodeStoreNamedAttribute")
    store.inputs["Name"].default_value, total = _TOTAL, store.inputs["Value"]
    for name in groups:
        group, add = new("GeometryNodeInputNamedAttribute"), new("ShaderNodeMath")
        group.inputs["Name"].default_value, add.inputs[1].default_value = name, 0
        link(group.outputs["Attribute"], add.inputs[0])
        link(add.outputs[0], total)
        total = add.inputs[1]
    link(new("NodeGroupInput").outputs[0], store.inputs["Geometry"])
    link(store.outputs["Geometry"], new("NodeGroupOutput").inputs[0])
    return tree


def _weighted(data: Mesh) -> Array:
    """The indices of the vertices for which `_summing` found any weight."""
    totals = np.zeros(len(data.vertices), np.float32)
    if _TOTAL in data.attributes:
        data.attributes[_TOTAL].data.foreach_get("value", totals)
    return np.flatnonzero(totals > 0)


def padded(rows: list[list[Influence]]) -> tuple[Array, Array]:
    """Joints and weights as (vertices, influences). Blender too scales weights to a sum of 1."""
    counts = np.array([len(row) for row in rows])
    table = np.zeros((len(rows), counts.max(), 2))
    table[np.arange(counts.max()) < counts[:, None]] = [each for row in rows for each in row]
    return table[..., 0].astype(int), table[..., 1] / table[..., 1].sum(axis=1, keepdims=True)
