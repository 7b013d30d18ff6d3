"""The script in 0.1.0's manual, less its renders, bakes and studies, which have their own tests."""

import shutil

import bpy

from ..support.blender import planted_slide

SCRIPT = """
import bpy

footslip = bpy.ops.footslip
footslip.import_bvh(filepath="walk.bvh", units="cm")
footslip.analyze()
print([(step.slip_mm, step.pixels) for step in bpy.context.object.footslip.steps])
footslip.load_context(filepath="clips")
bpy.context.scene.footslip.viewing = "plain"
footslip.inject(front=21, clean_first=True)
footslip.set_contact(foot="left", start=28, end=50)
footslip.add_range(foot="right", start=50, end=70, strength=0)
footslip.clean(method="balanced")
footslip.compare()
footslip.compare()
footslip.export_bvh(filepath="clean.bvh")
footslip.add_mannequin(character="ellipsoids")
footslip.add_stage(stage="checker")
footslip.add_camera(camera="strawn-still")
footslip.save_study(filepath="mine.toml")
footslip.smooth(strength=2)
footslip.join(other="walk", overlap=0.8)
"""


def test_the_released_script_runs(release, scene, tmp_path, monkeypatch):
    shutil.copy(release / "motions/gliding.bvh", tmp_path / "walk.bvh")
    shutil.copytree(release / "sets/gliding", tmp_path / "clips")
    monkeypatch.chdir(tmp_path)
    exec(SCRIPT, {})
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.footslip.import_bvh(filepath="clean.bvh")
    assert planted_slide(bpy.context.object, range(38, 46)) < 1
    assert planted_slide(bpy.context.object, range(56, 64), "RightToeBase") > 5
