"""A plain armature that stands in for one whose own keys cannot hold an edit."""

from bpy.types import Context, Object
from mathutils import Matrix

from ...motion.clip import Clip
from ...motion.rotations import Array
from .. import keys, managed_objects
from .import_export import add_clip_armature
from .keyed import Rig


def add_baked_copy(
    context: Context, rig: Rig, clip: Clip, frames: Array, style: keys.Style, name: str
) -> Object:
    """New and active. If its rest pose is the rig's, it gets linked copies of the rig's meshes."""
    rig.check_even()
    double = add_clip_armature(context, clip, frames, name, style)
    context.view_layer.update()
    for mesh in rig.scene.objects[:] if clip.skeleton is rig.skeleton else ():
        bound = any(m.type == "ARMATURE" and m.object == rig.object for m in mesh.modifiers)
        carried = mesh.parent == rig.object and mesh.parent_type == "BONE"
        if mesh.type == "MESH" and (bound or (carried and mesh.parent_bone in double.pose.bones)):
            _dress(double, mesh, rig.object, carried and not bound)
    return double


def _dress(double: Object, mesh: Object, source: Object, on_bone: bool) -> None:
    copy, place, parent = mesh.copy(), mesh.matrix_world.copy(), double.matrix_world.copy()
    copy.animation_data_clear()
    copy.constraints.clear()
    if managed_objects.ROLE in copy:
        managed_objects.mark(copy, copy[managed_objects.ROLE])
    for modifier in (m for m in copy.modifiers if m.type == "ARMATURE" and m.object == source):
        modifier.object = double
    copy.parent, copy.parent_type = double, "BONE" if on_bone else "OBJECT"
    if on_bone:
        old, new = source.pose.bones[mesh.parent_bone], double.data.bones[mesh.parent_bone]
        to_rest = (
            source.matrix_world
            @ old.bone.matrix_local
            @ (source.matrix_world @ old.matrix).inverted_safe()
        )
        copy.parent_bone, place = new.name, to_rest @ place
        parent = parent @ new.matrix_local @ Matrix.Translation((0, new.length, 0))
    copy.matrix_parent_inverse, copy.matrix_basis = parent.inverted(), place
    double.users_collection[0].objects.link(copy)
