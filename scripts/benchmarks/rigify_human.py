"""In Blender: make a Rigify human with a simple skin, or read back what such a file plays.

    -- make FILE.blend OUT.npz BONES    the rig at rest
    -- play FILE.blend OUT.npz BONES    on each key of the file's only action

BONES is JSON: for each side, the bones from thigh to toes, and then any others.
"""

import json
import sys

import addon_utils
import bpy
import numpy as np
from mathutils import Vector

LIMBS = ("thigh", "shin", "upper_arm", "forearm", "hand", "shoulder", "spine", "f_", "thumb")
# A shoe's sections from the heel on: the share of its length, half width, top, and sole's height.
SHOE = [(0, 0.02, 0.07, 0.008), (0.07, 0.03, 0.09, 0), (0.3, 0.035, 0.1, 0), (0.6, 0.045, 0.055, 0)]
SHOE += [(0.72, 0.048, 0.04, 0), (0.84, 0.045, 0.035, 0), (1, 0.025, 0.025, 0.004)]


def tube(name: str, rig: bpy.types.Object, rings: list, weights: list[dict]) -> None:
    """A mesh through rings of four corners. Each ring has its weights by bone."""
    last = 4 * len(rings) - 4
    faces = [
        (k + a, k + (a + 1) % 4, k + 4 + (a + 1) % 4, k + 4 + a)
        for k in range(0, last, 4)
        for a in range(4)
    ]
    faces += [(3, 2, 1, 0), tuple(range(last, last + 4))]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([corner for ring in rings for corner in ring], [], faces)
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(obj)
    for k, shares in enumerate(weights):
        for bone, share in shares.items():
            group = obj.vertex_groups.get(bone) or obj.vertex_groups.new(name=bone)
            group.add(range(4 * k, 4 * k + 4), share, "REPLACE")
    obj.parent, obj.modifiers.new("Armature", "ARMATURE").object = rig, rig


def make(sides: list[list[str]]) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    bpy.ops.object.mode_set(mode="OBJECT")
    rig = bpy.data.objects["rig"]
    for bone in rig.data.bones:
        if bone.name.startswith(tuple(f"DEF-{part}" for part in LIMBS)):
            half = 0.07 if "spine" in bone.name else min(bone.length / 4, 0.04)
            corners = ((-half, -half), (-half, half), (half, half), (half, -half))
            rings = [
                [bone.matrix_local @ Vector((x, y, 0.7 * z)) for x, z in corners]
                for y in (0, bone.length)
            ]
            tube(bone.name, rig, rings, [{bone.name: 1}] * 2)
    for side, (_, _, foot, toes, *_) in enumerate(sides):
        ankle, ball = rig.data.bones[foot].head_local, rig.data.bones[toes].head_local
        heel, tip = ankle.y + 0.06, rig.data.bones[toes].tail_local.y - 0.01
        rings, weights = [], []
        for share, half, top, sole in SHOE:
            y, bends = (
                heel + share * (tip - heel),
                ((-half, sole), (half, sole), (half, top), (-half, top)),
            )
            rings.append([(ankle.x + x, y, z) for x, z in bends])
            bend = float(np.clip(0.5 + (ball.y - y) / 0.05, 0, 1))
            weights.append({foot: 1 - bend, toes: bend})
        tube(f"Shoe {side}", rig, rings, weights)


def key_frames(rig: bpy.types.Object) -> list[float]:
    """Give the rig the file's only action. Returns the frames of its densest curve."""
    (action,) = bpy.data.actions
    rig.animation_data.action = action
    if getattr(action, "slots", None):
        rig.animation_data.action_slot = action.slots[0]
        curves = action.layers[0].strips[0].channelbags[0].fcurves
    else:
        curves = action.fcurves
    return [key.co.x for key in max((curve.keyframe_points for curve in curves), key=len)]


def evaluated(sides: list[list[str]], frames: list[float]) -> dict[str, list]:
    rig, shoes = bpy.data.objects["rig"], [bpy.data.objects[f"Shoe {k}"] for k in (0, 1)]
    for obj in bpy.context.scene.objects:
        obj.hide_viewport = obj not in (rig, *shoes)
    joints, feet = [], []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
        joints.append([[rig.matrix_world @ rig.pose.bones[b].head for b in own] for own in sides])
        posed = (shoe.evaluated_get(bpy.context.evaluated_depsgraph_get()) for shoe in shoes)
        feet.append([[each.matrix_world @ v.co for v in each.data.vertices] for each in posed])
    weights = [[(0, *(g.weight for g in v.groups)) for v in shoe.data.vertices] for shoe in shoes]
    return {"joints": joints, "feet": np.swapaxes(feet, 0, 1), "weights": weights}


job, path, out, bones = sys.argv[-4:]
if job == "make":
    make(json.loads(bones))
    bpy.ops.wm.save_as_mainfile(filepath=path)
else:
    bpy.ops.wm.open_mainfile(filepath=path)
frames = [1] if job == "make" else key_frames(bpy.data.objects["rig"])
np.savez(out, **evaluated(json.loads(bones), frames))
