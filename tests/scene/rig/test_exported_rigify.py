"""A generated Rigify rig, exported by Blender. Without its constraints it falls into pieces."""

import bpy
import numpy as np
import pytest

from footslip_addon.edit.retarget.bone_map import BoneMap, names_of
from footslip_addon.edit.retarget.character_file import open_character
from footslip_addon.edit.retarget.retarget import RetargetSettings
from footslip_addon.formats.load import generated_capture
from footslip_addon.formats.save import save_changes
from footslip_addon.scene import compat

from ...support.blender import heads
from ...support.rigs import rigify_walk
from ...support.samples import walk

ROLES = {
    "hips": "DEF-spine",
    "chest": "DEF-spine.003",
    "neck": "DEF-spine.004",
    "head": "DEF-spine.006",
    "left_thigh": "DEF-thigh.L",
    "right_toes": "DEF-toe.R",
    "left_shoulder": "DEF-shoulder.L",
    "right_forearm": "DEF-forearm.R",
    "left_hand": "DEF-hand.L",
    "left_thumb_1": "DEF-thumb.01.L",
    "right_little_3": "DEF-f_pinky.03.R",
}
# Bones that the skin joins, and the exported hierarchy does not.
JOINED = [
    ("DEF-spine", "DEF-thigh.L"),
    ("DEF-spine.003", "DEF-shoulder.R"),
    ("DEF-shoulder.L", "DEF-upper_arm.L"),
    ("DEF-spine.006", "DEF-chin"),
    ("DEF-spine.003", "DEF-breast.L"),
]


@pytest.mark.parametrize("only_deforming", [True, False])
def test_it_is_mapped_and_walks_in_one_piece(scene, tmp_path, only_deforming):
    rig, _ = rigify_walk(fk=False)
    bpy.ops.mesh.primitive_cube_add(size=0.12, location=(0.1, -0.04, 0.06))
    shoes = bpy.context.object
    bpy.ops.mesh.primitive_cube_add(size=0.12, location=(-0.1, -0.04, 0.06))
    for shoe, side in ((shoes, "L"), (bpy.context.object, "R")):
        shoe.vertex_groups.new(name=f"DEF-foot.{side}").add(range(8), 1, "REPLACE")
        shoe.parent = shoe.modifiers.new("Skin", "ARMATURE").object = rig
    for obj in bpy.context.view_layer.objects:
        obj.select_set(rig in (obj, obj.parent))
    given, out = tmp_path / "rig.glb", tmp_path / "out.glb"
    options = {"use_selection": True, "export_animations": False}
    compat.settle_context()
    bpy.ops.export_scene.gltf(filepath=str(given), export_def_bones=only_deforming, **options)

    target = open_character(given, BoneMap())
    character = target.character
    assert ROLES.items() <= names_of(character.humanoid, character.gait.clip.skeleton).items()
    assert all(leg.sole for leg in character.gait.legs)
    source = generated_capture(walk(seconds=1, fps=24).clip, "walk")
    new = target.retarget(source, RetargetSettings(), "walk").capture
    save_changes(new.file, [new.changed_to(new.clip)], out)

    bpy.ops.wm.read_homefile(use_empty=True)
    compat.settle_context()
    bpy.ops.import_scene.gltf(filepath=str(out))
    played = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    points, names = heads(played, range(0, 24, 4))
    assert np.ptp(points[:, names.index("DEF-chin")], axis=0).max() > 0.5
    for pair in JOINED:
        a, b = (points[:, names.index(name)] for name in pair)
        rest = np.subtract(*(played.data.bones[name].head_local for name in pair))
        assert np.abs(np.linalg.norm(a - b, axis=1) - np.linalg.norm(rest)).max() < 1e-3, pair
