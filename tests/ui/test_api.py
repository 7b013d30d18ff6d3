import runpy
import sys

import bpy
import pytest

from footslip_addon import api as footslip

from ..support.samples import ROOT


@pytest.mark.skipif(not bpy.app.binary_path, reason="the bpy module has no installed extension")
def test_the_example_cleans_a_file_and_leaves_the_scene(scene, tmp_path, monkeypatch):
    out = tmp_path / "clean.glb"
    monkeypatch.setattr(
        sys, "argv", ["blender", "--", str(ROOT / "test_scenes/gliding.bvh"), str(out)]
    )
    runpy.run_path(str(ROOT / "examples/clean_in_blender.py"))
    assert footslip.inspect(footslip.load(out)).slip_mm.max < 1
    assert not bpy.data.objects and not bpy.data.actions
