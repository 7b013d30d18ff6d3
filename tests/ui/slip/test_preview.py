"""The Inject panel's preview on a control rig, which is not read again for each slider move."""

import bpy
import numpy as np
import pytest

from footslip_addon.scene import compat
from footslip_addon.ui.slip import preview

from ...support.blender import heads
from ...support.rigs import FRAMES, rigify_walk, slipping_walk

ops = bpy.ops.footslip
SOME = FRAMES[3::10]


@pytest.fixture
def evaluations():
    """Grows by one whenever Blender evaluates a frame."""
    frames = []

    @bpy.app.handlers.persistent
    def count(scene, _):
        frames.append(scene.frame_current)

    bpy.app.handlers.frame_change_post.append(count)
    yield frames
    bpy.app.handlers.frame_change_post.remove(count)


def test_on_rigify_it_evaluates_no_frame_once_read_ahead_and_shows_what_inject_gives(evaluations):
    rig, _ = rigify_walk(False)
    sliders, action = bpy.context.scene.footslip.inject, compat.action_of(rig)
    evaluations.clear()
    preview.read_ahead()
    assert len(FRAMES) < len(evaluations) < len(FRAMES) + 30  # trying every control takes 85 more
    assert compat.action_of(rig) == action
    evaluations.clear()
    sliders.speed, sliders.pop, sliders.side, sliders.speed, sliders.turn = 1.1, 15, 30, 1, 5
    assert not evaluations
    shown, names = heads(rig, SOME)
    ops.inject(side=30, turn=5, pop=15)
    deforming = [k for k, name in enumerate(names) if name.startswith("DEF-")]
    np.testing.assert_allclose(shown[:, deforming], heads(rig, SOME)[0][:, deforming], atol=2e-3)


@pytest.mark.parametrize("change", ["keys", "object", "constraint"])
def test_it_follows_a_change_to_the_rig(scene, change):
    obj, _ = slipping_walk()
    limit = obj.pose.bones["LeftLeg"].constraints.new("LIMIT_ROTATION")
    limit.owner_space = "LOCAL"
    curves = [curve for curve in compat.fcurves(obj) if curve.data_path.endswith("location")]
    sliders = scene.footslip.inject
    sliders.speed = 0.5
    if change == "keys":
        for key in (key for curve in curves for key in curve.keyframe_points):
            key.co.y *= 0.98
    elif change == "object":
        obj.rotation_euler.z, obj.scale = 1, (2, 2, 2)
    else:
        limit.use_limit_x, limit.min_x, limit.max_x = True, -0.3, 0.3
    sliders.speed = 0.6
    shown, steps = heads(obj, SOME)[0], [step.slip_mm for step in obj.footslip.steps]
    ops.inject(speed=0.6)
    np.testing.assert_allclose(shown, heads(obj, SOME)[0], atol=1e-4)
    np.testing.assert_allclose(steps, [step.slip_mm for step in obj.footslip.steps], atol=0.1)
