"""Take a character's meshes out of its file, with their materials and nothing that can run.

They are saved as they are at rest, in the space of the skeleton that Footslip read from the file.
Each vertex group is named by a joint's number, so any armature of that skeleton can move them.
"""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ...errors import FootslipError
from ...files import Json
from ...formats.blend.exchange import MESHES, SKIN, store_skin
from ...formats.motion_file import digest_of
from ...motion import rotations as rot
from ...motion.rotations import Array
from ...motion.skin import Skin, joined_skins
from ...notes import Note
from ...slip.contacts.legs import LegSettings
from .. import compat
from ..character.sample_meshes import as_rendered, copy_mesh, rendered_objects
from ..rig.skin import Influence, carrying_bone, is_deformed, joints_of_bones, padded
from ..sampling import bone_matrices, local_vertices, sampler
from .blend_io import failing_as
from .convert import pack_textures
from .open_blend import OpenBlend

FEWEST_BONES = 6  # of two legs
MISFIT = 0.01  # of the skeleton's size, by which most bones may miss their joints
FITTED = 0.8  # the share of the bones that count; one that moves no mesh may rest anywhere
NAME_BYTES = 63  # to which Blender cuts a bone's name


def extract_character(
    source: Path, folder: Path, output: Path, joints: list[Json]
) -> tuple[str, list[Note]]:
    """Write `MESHES` and their `SKIN` in `output`. Each joint has a name and a place in metres.

    Textures are looked for in `folder`. Returns a digest of the other files that were used.
    """
    names = [each["name"].encode()[:NAME_BYTES].decode(errors="ignore") for each in joints]
    armature = _open_armature(source, set(names))
    scene = (*armature.users_scene, bpy.context.scene)[0]
    if not (objects := sorted(rendered_objects(armature, scene), key=lambda obj: obj.name)):
        raise FootslipError("its skeleton moves no mesh that renders, so there is nothing to show")
    for obj in objects:
        as_rendered(obj)
    owners, meshes, skins = joints_of_bones(armature, names), list[Mesh](), []
    with sampler(scene, armature, *objects) as poses:
        fits = {}
        for position in ("POSE", "REST"):  # an importer may take either for the file's rest pose
            armature.data.pose_position = position
            evaluated = armature.evaluated_get(poses.at(scene.frame_current))
            fits[position] = _fit(evaluated, names, np.array([each["place"] for each in joints]))
        armature.data.pose_position = min(("REST", "POSE"), key=lambda k: round(fits[k][1], 4))
        matrix, misfit = fits[armature.data.pose_position]
        if misfit > MISFIT:
            raise FootslipError(
                "Blender finds another rest pose in it than its skeleton has; "
                "export it in the pose that its skin was bound in"
            )
        graph = poses.at(scene.frame_current)
        for obj in (obj.evaluated_get(graph) for obj in objects):
            if len((mesh := copy_mesh(obj, graph)).polygons):
                mesh.transform(matrix @ obj.matrix_world)
                mesh.name = f"{len(meshes):04d} {obj.name}"
                meshes.append(mesh)
                skins.append(_influences(obj.original, mesh, armature, owners))
    if not (skin := joined_skins([_bind(*each) for each in zip(meshes, skins, strict=True)])):
        raise FootslipError("its meshes have no faces")
    digest, notes = _self_contained(meshes, folder)
    store_skin(skin, output / SKIN)
    compat.write_library(output / MESHES, set(meshes))
    return digest, notes


def _open_armature(source: Path, names: set[str]) -> Object:
    if source.suffix.lower() == ".blend":
        return OpenBlend(str(source), LegSettings()).object
    bpy.ops.wm.read_homefile(use_empty=True)
    compat.settle_context()
    with failing_as("Blender cannot import it: {}"):
        if source.suffix.lower() == ".fbx":
            bpy.ops.import_scene.fbx(filepath=str(source), use_anim=False)
        else:
            bpy.ops.import_scene.gltf(filepath=str(source), disable_bone_shape=True)
    shared = {o: len(names.intersection(o.pose.bones.keys())) for o in bpy.data.objects if o.pose}
    if max(shared.values(), default=0) < FEWEST_BONES:
        raise FootslipError("it has no skinned mesh, so there is nothing to show")
    return max(shared, key=shared.__getitem__)


def _fit(evaluated: Object, names: list[str], places: Array) -> tuple[Matrix, float]:
    """The turn, scale and shift that take the bones to their joints, and the share they miss by."""
    rows = np.array([evaluated.pose.bones.find(name) for name in names])
    heads, places = bone_matrices(evaluated)[rows[rows >= 0], :3, 3], places[rows >= 0]
    matrix, kept = np.eye(4), np.ones(len(heads), bool)
    for _ in range(3):
        own, goals = (each[kept] - each[kept].mean(axis=0) for each in (heads, places))
        left, _, right = np.linalg.svd(goals.T @ own)
        turn = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
        matrix[:3, :3] = turn * np.linalg.norm(goals) / max(np.linalg.norm(own), 1e-12)
        matrix[:3, 3] = (places - heads @ matrix[:3, :3].T)[kept].mean(axis=0)
        misses = rot.norm(heads @ matrix[:3, :3].T + matrix[:3, 3] - places)
        kept = misses <= np.quantile(misses, FITTED)
    return Matrix(matrix.tolist()), float(misses[kept].max() / np.ptp(places, axis=0).max())


def _influences(
    obj: Object, mesh: Mesh, armature: Object, owners: dict[str, int]
) -> list[list[Influence]]:
    """For each vertex. One with no weights goes with the bone that carries it, or the root."""
    bones = armature.data.bones
    groups = {
        group.index: owners[group.name]
        for group in (obj.vertex_groups if is_deformed(obj, armature) else ())
        if group.name in owners and bones[group.name].use_deform
    }
    held_by = (getattr(each, "subtarget", "") for each in obj.constraints)
    carriers = (owners[name] for name in (carrying_bone(obj, armature), *held_by) if name in owners)
    rigid, rows = [(next(carriers, min(owners.values())), 1.0)], []
    for vertex in mesh.vertices:
        weights: dict[int, float] = {}
        for each in (each for each in vertex.groups if each.group in groups and each.weight > 0):
            weights[groups[each.group]] = weights.get(groups[each.group], 0.0) + each.weight
        rows.append(list(weights.items()) or rigid)
    return rows


def _bind(mesh: Mesh, rows: list[list[Influence]]) -> Skin:
    """Replace the mesh's vertex groups."""
    groups = bpy.data.objects.new("Footslip Groups", mesh).vertex_groups
    groups.clear()
    joints = sorted({joint for row in rows for joint, _ in row})
    by_joint = {joint: groups.new(name=str(joint)) for joint in joints}
    for vertex, row in enumerate(rows):
        for joint, weight in row:
            by_joint[joint].add([vertex], weight, "REPLACE")
    return Skin(local_vertices(mesh), *padded(rows))


def _self_contained(meshes: list[Mesh], folder: Path) -> tuple[str, list[Note]]:
    """Leave only the meshes and what they are shaded with, with no link, driver or script."""
    data = bpy.data
    libraries = (Path(bpy.path.abspath(each.filepath)) for each in data.libraries)
    used = [digest_of(path.read_bytes()) for path in libraries if path.is_file()]
    data.batch_remove([*data.objects, *data.texts, *data.worlds, *data.actions])
    for block in data.user_map():
        block.use_fake_user = block in meshes
    data.orphans_purge(do_recursive=True)
    for blocks in (data.materials, data.node_groups, data.images):
        for block in [block for block in blocks if block.library]:
            block.make_local()
    notes = pack_textures(folder)
    for image in (image for image in data.images if image.source == "TILED"):
        with failing_as("its tiled textures cannot be read: {}"):
            image.pack()
    trees = [*data.node_groups, *(m.node_tree for m in data.materials if compat.has_nodes(m))]
    for owner in (*meshes, *data.materials, *trees):
        owner.animation_data_clear()
    for tree in trees:  # a texture that is missing would be drawn in magenta
        for node in [node for node in tree.nodes if getattr(node, "image", None)]:
            if node.image.source == "FILE" and not node.image.packed_file:
                tree.nodes.remove(node)
    used += [digest_of(f.packed_file.data) for image in data.images for f in image.packed_files]
    return digest_of(*sorted(used)), notes
