"""The skeleton inside a control rig: the bones that deform, as one tree."""

import numpy as np
from bpy.types import Bone, Object
from mathutils import Vector

from .keyed import Tree, depth_first

LIMB_BONE = 0.055  # of the skeleton's size, at the least


def deform_tree(obj: Object) -> Tree:
    """Each deforming bone's parent. One that lies exactly on a deforming bone stands for that.

    A limb whose bones are held together only by constraints is joined up where they meet.
    """

    def place(*points: Vector) -> tuple[float, ...]:
        return tuple(round(value, 4) for point in points for value in point)

    pending = [bone for bone in obj.data.bones if bone.use_deform]
    twins = {place(bone.head_local, bone.tail_local): bone for bone in pending}
    size = np.ptp([bone.head_local for bone in pending] or [(0, 0, 0)], axis=0).max()
    ending = {place(bone.tail_local): bone for bone in pending if bone.length > LIMB_BONE * size}
    parents: Tree = {}
    for bone in pending:
        line = [
            each if each.use_deform else twins.get(place(each.head_local, each.tail_local))
            for each in bone.parent_recursive
        ]
        before = ending.get(place(bone.head_local))
        if before and before not in line and _is_joined_by_constraints(obj, before, bone):
            line.insert(0, before)
        above = (b for b in line if b and b != bone and not _is_under(parents, b.name, bone.name))
        parent = next(above, bone.parent) if bone.use_deform else bone.parent
        parents[bone.name] = parent and parent.name
        if parent and parent not in pending:
            pending.append(parent)
    return depth_first(obj, _in_one_piece(obj, parents))


def _in_one_piece(obj: Object, parents: Tree) -> Tree:
    """A part that only constraints tie to the body, such as a tail, joins its nearest bone."""
    bones = obj.data.bones
    roots = [name for name, parent in parents.items() if not parent]
    parts = {root: [name for name in parents if _is_under(parents, name, root)] for root in roots}
    body = max(parts.values(), key=len, default=[])
    trunk = [bones[name] for name in body if bones[name].use_deform]
    for root, part in parts.items():
        if part is body or not trunk or not obj.pose.bones[root].constraints:
            continue
        own = [bones[name] for name in part if bones[name].use_deform]
        ends = [end for bone in own for end in (bone.head_local, bone.tail_local)]
        nearest = min(trunk, key=lambda bone: min((bone.head_local - end).length for end in ends))
        kept = {bone.name for bone in own}
        parents = {
            name: parent if name not in kept or parent in kept else nearest.name
            for name, parent in parents.items()
            if name in kept or name not in part
        }
    return parents


def _is_joined_by_constraints(obj: Object, upper: Bone, lower: Bone) -> bool:
    """Of two bones that meet. A spine is no limb, and does not hang from the tail that it meets."""
    is_midline = abs(lower.head_local.x) < 0.01 * upper.length
    is_free = not obj.pose.bones[lower.name].constraints
    return not (is_midline or is_free or lower in upper.parent_recursive)


def _is_under(parents: Tree, name: str | None, top: str) -> bool:
    while name and name != top:
        name = parents.get(name)
    return name == top
