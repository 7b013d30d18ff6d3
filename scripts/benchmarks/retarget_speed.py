"""The Retarget button against baking Copy Rotation constraints, on the same rigs in one Blender."""

import sys
import time
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).parent))
from common import DATA, table

RUNS = 3
PAIRS = {"pelvis": "Hips", "spine_01": "LowerBack", "spine_02": "Spine", "spine_03": "Spine1"}
PAIRS |= {"neck_01": "Neck", "head": "Head"}
for own, other in zip(
    ("thigh", "calf", "foot", "ball", "clavicle", "upperarm", "lowerarm", "hand"),
    ("UpLeg", "Leg", "Foot", "ToeBase", "Shoulder", "Arm", "ForeArm", "Hand"),
    strict=True,
):
    PAIRS |= {f"{own}_l": f"Left{other}", f"{own}_r": f"Right{other}"}


def save_scene(path: Path, meshes: bool) -> None:
    """A CMU walk of 317 frames, and an active character of 66 bones."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.footslip.import_bvh(filepath=str(DATA / "cmu/07_01.bvh"))
    bpy.context.object.name = "Source"
    _ = bpy.context.tool_settings  # see compat.settle_context
    bpy.ops.import_scene.gltf(filepath=str(DATA / "../characters/man.glb"))
    if not meshes:
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    (target,) = (o for o in bpy.data.objects if o.type == "ARMATURE" and o.name != "Source")
    bpy.context.view_layer.objects.active = target
    bpy.ops.wm.save_as_mainfile(filepath=str(path))


def bake() -> None:
    bones, source = bpy.context.object.pose.bones, bpy.data.objects["Source"]
    by_name = {bone.name.lower(): bone for bone in bones}
    for name, theirs in PAIRS.items():
        for kind in ("COPY_ROTATION", "COPY_LOCATION")[: 1 + (name == "pelvis")]:
            constraint = by_name[name].constraints.new(kind)
            constraint.target, constraint.subtarget = source, theirs
    bpy.ops.nla.bake(
        frame_start=1,
        frame_end=bpy.context.scene.frame_end,
        only_selected=False,
        visual_keying=True,
        clear_constraints=True,
        bake_types={"POSE"},
    )


WAYS = {
    "Bake": bake,
    "Retarget": lambda: bpy.ops.footslip.retarget(source="Source"),
    "Retarget without cleanup": lambda: bpy.ops.footslip.retarget(source="Source", clean=False),
}

folder, rows = Path(sys.argv[-1]), []
for meshes in (True, False):
    save_scene(path := folder / "scene.blend", meshes)
    times: dict[str, list[float]] = {name: [] for name in WAYS}
    for name, way in [*WAYS.items()] * RUNS:
        bpy.ops.wm.open_mainfile(filepath=str(path))
        start = time.process_time()
        way()
        times[name].append(time.process_time() - start)
    best = {name: min(each) for name, each in times.items()}
    rig = "With its mesh" if meshes else "Bones only"
    rows += [(rig, name, each, best["Bake"] / each) for name, each in best.items()]
frames, bones = bpy.context.scene.frame_end, len(bpy.context.object.pose.bones)
title = f"Retargeting {frames} frames onto {bones} bones in Blender {bpy.app.version_string}"
text = table(title, ["Character", "Way", "CPU seconds", "Times as fast"], rows)
(folder / "tables.md").write_text(text, encoding="utf-8")
