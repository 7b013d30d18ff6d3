"""Control rigs of other makes than Rigify, built on the sample's figure, with no animation."""

from itertools import pairwise, product

import bpy
from mathutils import Vector

LIMBS = [
    ([side + name for name in names], Vector((0, forward, 0)))
    for side, (names, forward) in product(
        ("Left", "Right"), ((("UpLeg", "Leg", "Foot"), -1), (("Arm", "ForeArm", "Hand"), 1))
    )
]


def _figure():
    """In Edit Mode, under a root."""
    bpy.ops.footslip.load_sample(fps=30, seconds=1, style="stiff")
    obj = bpy.context.object
    obj.animation_data_clear()
    for bone in obj.pose.bones:
        bone.matrix_basis.identity()
    bpy.ops.object.mode_set(mode="EDIT")
    bones = obj.data.edit_bones
    bones["Hips"].parent = _control(bones, "Ground", Vector())
    return obj, bones


def _control(bones, name, place, parent=None):
    """At a point, or on top of another bone."""
    bone = bones.new(name)
    if isinstance(place, Vector):
        bone.head, bone.tail = place, place + Vector((0, 0.1, 0))
    else:
        bone.head, bone.tail, bone.roll = place.head, place.tail, place.roll
    bone.parent, bone.use_deform = parent and bones[parent], False
    return bone


def _constrain(obj, name, kind, target, **settings):
    constraint = obj.pose.bones[name].constraints.new(kind)
    constraint.target, constraint.subtarget = obj, target
    for key, value in settings.items():
        setattr(constraint, key, value)
    return constraint


def _ik(obj, upper, middle, goal, pole):
    """With the pole angle that leaves the limb as it is at rest."""
    ik = _constrain(obj, middle, "IK", goal, chain_count=2)
    if pole:
        ik.pole_target, ik.pole_subtarget = obj, pole

        def turn(angle):
            ik.pole_angle = angle
            bpy.context.view_layer.update()
            bone = obj.pose.bones[upper]
            return 1 - bone.x_axis.dot(bone.bone.matrix_local.col[0].xyz)

        turn(min((k * 1.570796 for k in (-1, 0, 1, 2)), key=turn))


def tutorial_rig(poles):
    """IK on the deforming bones, which are in line. With `poles`, the goals also turn the ends."""
    obj, bones = _figure()
    for (_, middle, end), forward in LIMBS:
        _control(bones, f"{end} goal", bones[end], "Ground")
        if poles:
            _control(bones, f"{middle} pole", bones[middle].head + 0.5 * forward, "Ground")
    bpy.ops.object.mode_set(mode="OBJECT")
    for (upper, middle, end), _ in LIMBS:
        _ik(obj, upper, middle, f"{end} goal", poles and f"{middle} pole")
        if poles:
            _constrain(obj, end, "COPY_ROTATION", f"{end} goal")
    return obj


def layered_rig():
    """As Auto-Rig Pro's: FK and IK chains with a switch, Child Of, Euler angles, and deforming
    bones that are not each other's children. The legs start in FK and the arms in IK."""
    obj, bones = _figure()
    bones["Hips"].parent = _control(bones, "c body", bones["Hips"].head, "Ground")
    for chain, forward in LIMBS:
        top = bones[chain[0]].parent.name
        for name, below in pairwise(chain):
            bones[name].use_connect = bones[below].use_connect = False
        bones[chain[1]].head += 0.01 * forward
        for name, below in pairwise(chain):
            bones[name].tail = bones[below].head
        for prefix in ("c fk", "ik"):
            for name, above in zip(chain, (top, *(f"{prefix} {n}" for n in chain)), strict=False):
                _control(bones, f"{prefix} {name}", bones[name], above).use_connect = above != top
        _control(bones, f"c goal {chain[2]}", bones[chain[2]].head)
        bones[f"ik {chain[2]}"].use_connect = False
        bones[f"ik {chain[2]}"].parent = bones[f"c goal {chain[2]}"]
        _control(bones, f"c pole {chain[1]}", bones[chain[1]].head + 0.5 * forward, "Ground")
        for name in chain:
            bones[name].parent = bones[top]
    bpy.ops.object.mode_set(mode="OBJECT")
    shape = bpy.data.objects.new("Shape", None)
    for bone in obj.pose.bones:
        bone.rotation_mode, bone.bone.hide = "XYZ", bone.name.startswith("ik ")
        bone.custom_shape = shape if bone.name.startswith(("c ", "Ground")) else None
    for (upper, middle, end), forward in LIMBS:
        goal = obj.pose.bones[f"c goal {end}"]
        goal["ik"] = 0.0 if forward.y < 0 else 10.0
        goal.id_properties_ui("ik").update(min=0.0, max=10.0)
        _constrain(obj, goal.name, "CHILD_OF", "Ground")
        _ik(obj, f"ik {upper}", f"ik {middle}", f"ik {end}", f"c pole {middle}")
        for name in (upper, middle, end):
            _constrain(obj, name, "COPY_TRANSFORMS", f"c fk {name}")
            driver = _constrain(obj, name, "COPY_TRANSFORMS", f"ik {name}").driver_add("influence")
            variable, driver.driver.expression = driver.driver.variables.new(), "var / 10"
            variable.targets[0].id = obj
            variable.targets[0].data_path = f'{goal.path_from_id()}["ik"]'
    bpy.context.view_layer.update()
    return obj
