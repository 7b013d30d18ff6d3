"""For export, put an armature of the bones that deform in the place of a control rig.

Exported whole, a control rig has several pairs of legs, of which only one moves the mesh. Its
stretched bones also shear their children, which neither glTF nor FBX can store.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import ArmatureEditBones, Object

from ...motion.clip import Skeleton


@contextmanager
def editing(obj: Object) -> Iterator[ArmatureEditBones]:
    bpy.context.view_layer.objects.active = obj
    obj.hide_viewport = False
    bpy.ops.object.mode_set(mode="EDIT")
    yield obj.data.edit_bones
    bpy.ops.object.mode_set(mode="OBJECT")


def replace_control_rig(rig: Object, skeleton: Skeleton) -> None:
    """`skeleton` names the bones to keep, and their parents. Bones that hold props stay too."""
    names = skeleton.names
    parents = {
        name: names[p] if p >= 0 else "" for name, p in zip(names, skeleton.parents, strict=True)
    }
    for prop in (child for child in rig.children if child.parent_type == "BONE"):
        parents.setdefault(prop.parent_bone, names[0])
    name, rig.name = rig.name, "Footslip Controls"
    obj = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    obj.matrix_world = rig.matrix_world
    bpy.context.scene.collection.objects.link(obj)
    with editing(obj) as bones:
        for old in (rig.data.bones[each] for each in parents if each in rig.data.bones):
            bone = bones.new(old.name)
            bone.tail.y, bone.use_deform = old.length, old.use_deform
            bone.matrix, bone.parent = old.matrix_local, bones.get(parents[old.name])
    for bone in obj.pose.bones:
        for kind in ("COPY_LOCATION", "COPY_ROTATION", "COPY_SCALE"):
            constraint = bone.constraints.new(kind)
            constraint.target, constraint.subtarget = rig, bone.name
        constraint.use_make_uniform = True
    _hand_over(rig, obj)


def _hand_over(rig: Object, obj: Object) -> None:
    """The rig leaves the scene. It is still evaluated, since the new bones follow it."""
    for child in rig.children:
        kind, bone, inverse = (
            child.parent_type,
            child.parent_bone,
            child.matrix_parent_inverse.copy(),
        )
        child.parent = obj
        child.parent_type, child.parent_bone, child.matrix_parent_inverse = kind, bone, inverse
    for modifier in (each for mesh in bpy.data.objects for each in mesh.modifiers):
        if modifier.type == "ARMATURE" and modifier.object == rig:
            modifier.object = obj
    for collection in rig.users_collection:
        collection.objects.unlink(rig)
