"""The Footslip tab, used with the mouse."""

import bpy
import numpy as np

from footslip_addon.ui.slip import timeline

from ..support.blender import heads, planted_slide
from ..support.samples import ROOT

ops = bpy.ops.footslip
BALL_DOWN = range(38, 46)  # the left foot's, in gliding.bvh
OPEN_TIMELINE = 200  # pixels


def load(name):
    ops.import_bvh(filepath=str(ROOT / f"test_scenes/{name}.bvh"))
    return bpy.context.object.name  # an undo frees the object


def playing():
    return bpy.context.object.animation_data.action.name


def slide():
    return planted_slide(bpy.context.object, BALL_DOWN)


def headers(controls):
    return [name.split('"')[1] for name in controls if name.startswith("tests.header")]


async def test_analyze_clean_compare_and_undo_with_buttons_that_stay_put(window):
    load("gliding")
    await window.start()
    first = await window.controls()
    await window.press("footslip.analyze")
    assert len(bpy.context.object.footslip.steps) == 5
    await window.press("footslip.clean")
    assert playing() == "gliding clean" and slide() < 1

    last = await window.controls()
    # A button's name ends with its arguments, some of which follow the last cleanup.
    was, now = (
        {(name.partition("(")[0] if "clean(" in name else name, y) for name, (_, y) in each.items()}
        for each in (first, last)
    )
    assert was <= now
    assert {"motion", "clean", "slip", "retarget", "edit"} <= set(headers(last))
    assert "inject" not in headers(last)
    assert last['tests.header(panel="slip")'][1] > OPEN_TIMELINE  # the result is above that

    await window.click(last["footslip.compare()"])
    assert playing() == "gliding" and slide() > 20
    await window.undo()
    assert playing() == "gliding clean"
    await window.undo()
    assert [action.name for action in bpy.data.actions] == ["gliding"]


async def test_clean_this_step_and_clean_range_leave_the_rest(window):
    load("gliding")
    ops.analyze()
    bpy.context.object.footslip.active_step = 1  # the right foot's, from frame 10
    scene = bpy.context.scene
    scene.use_preview_range, scene.frame_preview_start, scene.frame_preview_end = True, 20, 58
    await window.start()
    controls = await window.controls()
    await window.click(controls["footslip.clean_step()"])
    assert planted_slide(bpy.context.object, range(20, 28), "RightToeBase") < 1 and slide() > 20
    await window.click(controls["footslip.clean_range()"])
    assert slide() < 1


async def test_the_fix_as_a_layer_has_a_slider(window):
    load("gliding")
    await window.start()
    await window.press("clean_as_layer")
    await window.press("footslip.clean")
    assert slide() < 1
    await window.type_into("action_influence", "0")
    assert slide() > 20


async def test_a_cycle_on_the_spot_is_offered_root_motion(window):
    async def offers():
        return [at for name, at in (await window.controls()).items() if "method='root'" in name]

    load("on-the-spot")
    ops.analyze()
    await window.start()
    await window.click(*await offers())
    hips = heads(bpy.context.object, [1, 31])[0][:, 0]
    assert 0.8 < np.linalg.norm(hips[1] - hips[0]) < 1.1
    assert not await offers()


async def test_every_panel_draws_with_and_without_an_armature(window):
    await window.start()
    await window.draw_every_panel()
    load("gliding")
    ops.add_camera()
    ops.clean()
    await window.draw_every_panel()
    await window.open_tab("Footslip Study")
    assert headers(await window.controls())[0] == "inject"


async def test_retarget_and_its_redo_panel(window):
    source = load("gliding")
    ops.load_sample(style="stiff")
    target = bpy.context.object
    target.animation_data_clear()
    await window.start()
    for name in ("clean", "retarget"):
        await window.toggle_panel(name)
    await window.press("footslip.retarget")
    assert playing().startswith(f"{source} on") and slide() < 2

    await window.open_redo_panel()
    panel = window.region("HUD")
    await window.click((panel.x + panel.width // 2, panel.y + 41))  # Plant Feet, over Arm Space
    assert slide() > 20
    assert len([action for action in bpy.data.actions if " on " in action.name]) == 1
    await window.undo()
    assert not bpy.context.object.animation_data


async def test_a_contact_is_dragged_in_the_timeline(window):
    load("gliding")
    ops.analyze()
    bpy.context.scene.footslip.edit_contacts = True
    await window.start()

    def starts():
        return [step.start for step in bpy.context.object.footslip.steps if step.foot == "left"]

    assert starts()[1] == 28
    lane = window.region(area="DOPESHEET_EDITOR").height - 28
    await window.drag(window.in_timeline(28, lane), window.in_timeline(34, lane))
    assert starts()[1] == 34
    await window.undo()
    assert starts()[1] == 28


async def test_the_lowest_lane_is_clear_of_the_timelines_scroll_bar(window):
    load("gliding")
    ops.analyze()
    await window.start()
    area, region = window.area("DOPESHEET_EDITOR"), window.region(area="DOPESHEET_EDITOR")
    with bpy.context.temp_override(area=area, region=region):
        bottom, top = timeline._lanes(bpy.context.object)["right"]
    assert bottom >= (11 if bpy.app.version < (5, 0) else 6) and top - bottom >= 5
