import bpy

from footslip_addon.scene import compat

from ..support.blender import planted_slide
from ..support.samples import ROOT

ops = bpy.ops.footslip
BALL_DOWN = range(38, 46)


async def test_analyze_clean_and_undo(window):
    ops.import_bvh(filepath=str(ROOT / "test_scenes/gliding.bvh"))
    await window.start()
    await window.press("footslip.analyze")
    assert len(bpy.context.object.footslip.steps) == 5
    await window.press("footslip.clean")
    assert compat.action_of(bpy.context.object).name == "gliding clean"
    assert planted_slide(bpy.context.object, BALL_DOWN) < 1
    await window.undo()
    assert [action.name for action in bpy.data.actions] == ["gliding"]
    assert planted_slide(bpy.context.object, BALL_DOWN) > 20
