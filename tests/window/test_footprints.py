import bpy
import numpy as np
from mathutils import Euler, Vector

from footslip_addon.scene import compat

from ..support.blender import heads
from ..support.rigs import slipping_walk

ops = bpy.ops.footslip


def left_foot(frame):
    """Its ankle and ball."""
    points, names = heads(bpy.context.object, [frame])
    return points[0, [names.index("LeftFoot"), names.index("LeftToeBase")]]


def heading(foot):
    return np.arctan2(*(foot[1] - foot[0])[1::-1])


async def test_click_drag_and_turn_a_footprint(window):
    state = slipping_walk()[0].footslip
    index, step = [(k, step) for k, step in enumerate(state.steps) if step.foot == "left"][1]
    start, frame = step.start, (step.start + step.end) // 2
    centre, before = Vector(np.reshape(step.footprint, (2, 3)).mean(axis=0)), left_foot(frame)
    view, radius = window.area().spaces[0].region_3d, 0.24 * state.size
    view.view_location, view.view_distance = centre, 3
    view.view_rotation = Euler((0.9, 0, 1.2)).to_quaternion()
    state.active_step = 0
    await window.start()

    await window.click(window.in_viewport(centre))
    assert state.active_step == 0 and not bpy.context.object.select_get()  # Blender's click
    bpy.context.scene.footslip.edit_footprints = True
    bpy.context.object.select_set(True)
    await window.settle()
    await window.click(window.in_viewport(centre))
    assert (state.active_step, bpy.context.scene.frame_current) == (index, start)
    assert bpy.context.object.select_get()
    await window.click(window.in_viewport(centre + Vector((0.6, 0, 0))))
    assert not bpy.context.object.select_get()

    aside = centre + Vector((0.1, 0, 0))
    await window.drag(window.in_viewport(centre), window.in_viewport(aside))
    np.testing.assert_allclose(left_foot(frame) - before, [(0.1, 0, 0)] * 2, atol=0.006)
    ring = (aside + radius * Vector((np.cos(a), np.sin(a), 0)) for a in (0, 0.5))
    await window.drag(*map(window.in_viewport, ring))
    assert abs(heading(left_foot(frame)) - heading(before) - 0.5) < 0.05
    await window.undo()
    np.testing.assert_allclose(left_foot(frame) - before, [(0.1, 0, 0)] * 2, atol=0.006)


async def test_esc_stops_clean_all_and_undo_takes_it_back(window):
    obj, _ = slipping_walk()
    for _ in range(30):
        compat.action_of(obj).copy().use_fake_user = True
    names = bpy.data.actions.keys()
    await window.start()
    ops.clean_all("INVOKE_DEFAULT", True)
    await window.until(lambda: len(bpy.data.actions) > len(names))
    await window.key("ESC", window.in_viewport((0, 0, 0)))
    assert "Stopped with" in obj.footslip.outcome
    await window.undo()
    assert bpy.data.actions.keys() == names
