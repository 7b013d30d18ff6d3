"""What the animator sees and sets: steps, contacts, strengths, the ground and the shot."""

from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from footslip_addon.slip.measure.thresholds import PUBLISHED
from footslip_addon.ui.slip import overlay, panels, timeline

from ...support.blender import heads
from ...support.rigs import FRAMES, all_keys, reopen, slipping_walk, worst_slide

ops = bpy.ops.footslip
RIGHT = ["RightToeBase"]


def spans(obj, foot):
    return [(step.start, step.end) for step in obj.footslip.steps if step.foot == foot]


def test_edited_contacts_are_saved_obeyed_and_can_be_reset(scene, tmp_path):
    obj, (left, right) = slipping_walk()
    keys, found = all_keys(obj), spans(obj, "right")
    ops.remove_contact(foot="Right", frame=found[0][0] + 3)
    ops.set_contact(foot="right", start=found[1][0], end=55, replace=True, frame=found[1][0])
    assert all_keys(obj) == keys
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    obj = reopen(tmp_path / "a.blend")
    ops.analyze()
    assert spans(obj, "right") == [(found[1][0], 55)]

    ops.clean()
    assert spans(obj, "right") == [(found[1][0], 55)]
    assert worst_slide(obj, [right[:1]], RIGHT) > 50
    assert worst_slide(obj, [left, [slice(right[1].start, 54)]]) < 1
    ops.compare()
    ops.reset_contacts()
    assert spans(obj, "right") == found


def test_contacts_are_shared_by_before_and_after_but_not_by_other_actions(scene):
    obj, _ = slipping_walk()
    found = len(spans(obj, "left"))
    ops.remove_contact(foot="left", frame=35)
    ops.compare()
    assert len(spans(obj, "left")) == found - 1
    obj.animation_data.action = obj.animation_data.action.copy()
    ops.analyze()
    assert len(spans(obj, "left")) == found


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ops.remove_contact(foot="left", frame=21), "not down on frame 21"),
        (lambda: ops.set_contact(foot="paw", start=1, end=5), "no foot named paw"),
        (lambda: ops.set_contact(start=200, end=210), "within 1 to 75"),
        (lambda: ops.clean(ground_mesh="Lawn"), "no object named Lawn"),
        (lambda: ops.clean(ground_mesh="Walk"), "not a mesh"),
    ],
)
def test_mistakes_are_named(call, cause, scene):
    slipping_walk()
    with pytest.raises(RuntimeError, match=cause):
        call()


def test_a_marked_slide_survives_and_a_foots_strength_scales(scene):
    obj, (left, right) = slipping_walk()
    before = [
        worst_slide(obj, [runs], [name]) for runs, name in ((left, "LeftToeBase"), (right, *RIGHT))
    ]
    start, end = spans(obj, "right")[0]
    ops.add_range(foot="right", start=start, end=end)
    obj.footslip.feet["left"].strength = 0.75
    ops.clean()
    assert worst_slide(obj, [left], ["LeftToeBase"]) == pytest.approx(before[0] / 4, rel=0.05)
    assert worst_slide(obj, [right[:1]], RIGHT) == pytest.approx(before[1], rel=0.1)
    assert worst_slide(obj, [right[1:]], RIGHT) < 1


def test_before_and_after_swap_their_step_lists_even_after_saving(scene, tmp_path):
    slipping_walk()
    ops.clean()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    obj, seen = reopen(tmp_path / "a.blend"), []
    for _ in range(3):
        ops.compare()
        worst = max(step.slip_mm for step in obj.footslip.steps)
        seen.append((obj.animation_data.action.name, bool(worst > 50), obj.footslip.analyzed))
    slipping, clean = (
        ("Walk slip", True, "Walk slip"),
        ("Walk slip clean", False, "Walk slip clean"),
    )
    assert seen == [slipping, clean, slipping]


def test_a_named_mesh_is_the_ground(scene):
    obj, labels = slipping_walk()
    flat, names = heads(obj, FRAMES)
    bpy.ops.mesh.primitive_plane_add(size=20, location=(0, 0, 0.1), rotation=(-0.12, 0, 0))
    bpy.context.view_layer.objects.active = obj
    ops.clean(ground_mesh="Plane")
    assert worst_slide(obj, labels) < 1
    points = heads(obj, FRAMES)[0]
    for name, runs in zip(("LeftToeBase", "RightToeBase"), labels, strict=True):
        for run in runs:
            _, y, z = points[run, names.index(name)].T
            sole = flat[run, names.index(name), 2]
            np.testing.assert_allclose(z - (0.1 - np.tan(0.12) * y), sole, atol=0.003)


def test_the_list_is_worst_first():
    steps = [SimpleNamespace(slip_mm=mm) for mm in (3, 9, 1, 5)]
    assert panels.worst_first(steps) == [2, 0, 3, 1]


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
def test_slip_in_pixels_and_visual_angle_and_steps_out_of_frame(kind, scene):
    obj, _ = slipping_walk()
    bpy.ops.object.camera_add(location=(2.5, -1.2, 0.5), rotation=(1.4, 0, np.pi / 2))
    scene.camera = camera = bpy.context.object
    camera.data.type, camera.data.ortho_scale, camera.data.lens = kind, 1.5, 60
    scene.render.resolution_percentage, scene.footslip.screen_angle = 50, 40
    bpy.context.view_layer.objects.active = obj
    ops.analyze()
    assert {step.in_frame for step in obj.footslip.steps} == {True, False}
    for step in obj.footslip.steps:
        ball = Vector(step.footprint[3:])
        ends = [
            world_to_camera_view(scene, camera, p) for p in (ball, ball + Vector(step.trail[-3:]))
        ]
        if all(0 < end.x < 1 for end in ends):
            pixels = np.hypot(*(np.subtract(*ends)[:2] * (960, 540)))
            assert step.pixels == pytest.approx(pixels, rel=0.01)
            assert step.visual_angle == pytest.approx(40 * pixels / 960, rel=0.06)
            assert panels.shows_in_shot(step, PUBLISHED["grid"])
        elif not any(0 < end.x < 1 for end in ends):
            assert not (step.in_frame or panels.shows_in_shot(step, PUBLISHED["grid"]))


def test_footprints_lie_where_the_feet_land_in_the_world(scene):
    obj, labels = slipping_walk(1)
    obj.location, obj.scale, scene.unit_settings.scale_length = (50, 20, 0), (-100, 100, 100), 0.01
    ops.analyze()
    points, names = heads(obj, FRAMES)
    lefts = [step for step in obj.footslip.steps if step.foot == "left"]
    for step, run in zip(lefts, labels[0], strict=True):
        ball = points[run.start, names.index("LeftToeBase")]
        np.testing.assert_allclose(step.footprint[3:5], ball[:2], atol=0.2)
    corners, colours = overlay.step_shapes(obj, PUBLISHED["grid"]).arrays()
    assert len(corners) == len(colours) > 0
    assert np.abs(corners[:, 2]).max() < 2


@pytest.mark.parametrize(
    ("pressed", "released", "span"),
    [
        (10, 7, (7, 20)),
        (20.4, 26, (10, 26)),
        (15, 18, (13, 23)),
        (30, 25, (25, 30)),
        (10, 40, (19, 20)),
    ],
)
def test_what_a_drag_in_the_timeline_does(pressed, released, span):
    drag = timeline.start_drag([SimpleNamespace(foot="left", start=10, end=20)], "left", pressed, 1)
    drag.pointer = released
    assert drag.span() == span
