"""Add the user's own character to an armature, or sample it for a crowd or an impostor."""

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...motion.clip import Clip
from ...motion.rotations import Array
from ...motion.skin import skinned
from ...stimuli.character.own_character import OwnCharacter
from .. import managed_objects
from ..rig.keyed import Rig
from .sample_meshes import check_points
from .vertex_animation import AnimatedMesh, SampledCharacter, build_character, played_at


def add_skinned(rig: Rig, character: OwnCharacter) -> list[Object]:
    """Bind its meshes to a rig that has its skeleton."""
    objects = []
    for mesh in _append_meshes(character):
        name = f"{rig.object.name} {mesh.name.partition(' ')[2]}"
        obj = managed_objects.add_object(rig.scene, name, mesh, "mannequin")
        obj.parent = rig.object
        obj.modifiers.new("Armature", "ARMATURE").object = rig.object
        weighted = {group: rig.bones[int(group.name)].name for group in obj.vertex_groups}
        for group in weighted:  # a bone's name may be a number too
            group.name = f"Footslip {group.name}"
        for group, bone in weighted.items():
            group.name = bone
        objects.append(obj)
    return objects


def sample_skinned(character: OwnCharacter, clip: Clip, times: Array) -> SampledCharacter:
    """Its meshes at these (poses,) seconds of a clip of its skeleton."""
    check_points(len(character.skin.points), len(times))
    meshes, points = _append_meshes(character), skinned(character.skin, played_at(clip, times))
    parts = np.split(points, np.cumsum([len(mesh.vertices) for mesh in meshes])[:-1], axis=1)
    body = [AnimatedMesh(mesh, own, own[0]) for mesh, own in zip(meshes, parts, strict=True)]
    return build_character(body, {}, times, character.digest)


def _append_meshes(character: OwnCharacter) -> list[Mesh]:
    libraries = set(bpy.data.libraries)
    with bpy.data.libraries.load(str(character.meshes)) as (stored, wanted):
        wanted.meshes = sorted(stored.meshes)
    bpy.data.batch_remove(set(bpy.data.libraries) - libraries)
    for mesh in wanted.meshes:
        mesh.use_fake_user = False
    return list(wanted.meshes)
