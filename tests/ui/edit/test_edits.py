import bpy
import numpy as np
import pytest
from mathutils import Quaternion

from footslip_addon.edit import result
from footslip_addon.scene import compat, keys

from ...support.blender import heads, inventory
from ...support.hand_made_rigs import tutorial_rig
from ...support.rigs import all_keys, rigify_walk, skinned

ops = bpy.ops.footslip


def sample(**options):
    ops.load_sample(style="stiff", **options)
    return bpy.context.object


def key_points(action_owner):
    return [keys.key_points(curve).tolist() for curve in compat.fcurves(action_owner)]


def last_frame(obj):
    return max(curve.range()[1] for curve in compat.fcurves(obj))


def mean_slip():
    ops.analyze()
    return np.mean([step.slip_mm for step in bpy.context.object.footslip.steps])


def add_curve(points, cyclic=False):
    curve = bpy.data.objects.new("Way", bpy.data.curves.new("Way", "CURVE"))
    spline = curve.data.splines.new("BEZIER")
    spline.bezier_points.add(len(points) - 1)
    for point, place in zip(spline.bezier_points, points, strict=True):
        point.co, point.handle_left_type, point.handle_right_type = place, "AUTO", "AUTO"
    spline.use_cyclic_u, curve.data.bevel_depth = cyclic, 0.05
    bpy.context.scene.collection.objects.link(curve)
    return curve


@pytest.mark.parametrize(
    ("name", "options", "frames"),
    [
        ("retime", {"speed": 2}, 120),
        ("retime", {"fps": 30, "start": 1}, 179),
        ("warp", {"keys": "61f=91f"}, 270),
        ("smooth", {"cutoff": 5}, 240),
        ("offset", {"keys": "121f: Hips up=-0.1"}, 240),
        ("exaggerate", {"factor": 1.5}, 240),
        ("loop", {"span": "cycle"}, 66),
        ("follow", {"path": "0,0; 3,1; 6,0", "speed": "1.5"}, 257),
    ],
)
def test_an_edit_is_a_new_action_with_planted_feet(name, options, frames, scene):
    obj = sample()
    ops.inject(speed=1.1)
    before, known = key_points(obj), inventory()
    getattr(ops, name)(**options)
    assert obj.animation_data.action.name == f"Walk slip {name}"
    assert last_frame(obj) == pytest.approx(frames, abs=1.01)
    assert mean_slip() < 2
    assert inventory()[1:] == known[1:]
    ops.compare()
    assert key_points(obj) == before
    getattr(ops, name)(clean=False, **options)
    assert mean_slip() > 20


def test_a_loop_repeats_and_travels_on_and_the_range_is_fitted_when_asked(scene):
    obj = sample()
    ops.loop(span="cycle")
    period = round(last_frame(obj)) - 1
    points = heads(obj, 10 + period * np.arange(3))[0]
    assert np.diff(points, axis=0) == pytest.approx(np.tile([0, -1.29, 0], (2, 23, 1)), abs=0.02)
    ops.fit_range()
    assert (scene.frame_start, scene.frame_end) == (1, period)


def test_a_result_past_the_limit_is_refused_and_changes_nothing(scene, monkeypatch):
    sample(seconds=1)
    before = inventory()
    monkeypatch.setattr(result, "MAX_JOINT_FRAMES", 10_000)
    with pytest.raises(RuntimeError, match="10,000 joint-frames"):
        ops.retime(speed=0.05)
    assert inventory() == before


def test_the_second_clip_is_a_selected_armature_or_an_action(scene):
    quick = sample(speed=1.7)
    quick.location, quick.rotation_euler.z = (3, 3, 0), 2
    slow = sample(speed=0.7)
    with pytest.raises(RuntimeError, match="a second clip is needed"):
        ops.join()
    quick.select_set(True)
    ops.join()
    hips = heads(slow, last_frame(slow) - np.array([60, 0]))[0][:, 0]
    assert hips[1] - hips[0] == pytest.approx([0, -1.7, 0], abs=0.12)
    ops.compare()
    objects = len(bpy.data.objects)
    ops.blend(other=quick.animation_data.action.name)
    assert np.ptp(heads(slow, [11, 131])[0][:, 0, 1]) / 2 == pytest.approx(1.1, abs=0.1)
    assert (mean_slip() < 2, len(bpy.data.objects)) == (True, objects)
    with pytest.raises(RuntimeError, match="Nobody: there is no armature or action"):
        ops.blend(other="Nobody")


def test_a_selected_armature_is_added_or_faded_in_between_scene_frames(scene):
    quick, slow = sample(speed=1.7), sample(speed=0.7)
    quick.select_set(True)
    before, names = heads(slow, np.arange(1, 200))
    ops.add(joints="left arm", keys="100f=0, 120f=1")
    moved = np.linalg.norm(heads(slow, np.arange(1, 200))[0] - before, axis=2)
    assert moved[:100].max() < 1e-4
    assert {n for n, m in zip(names, moved.max(axis=0), strict=True) if m > 0.01} <= {
        "LeftArm",
        "LeftForeArm",
        "LeftHand",
    }
    assert moved[120:, names.index("LeftHand")].max() > 0.1
    ops.compare()
    ops.blend(keys="61f=0, 121f=1")
    along = heads(slow, [1, 61, 121, 181])[0][:, 0, 1]
    assert np.abs(np.diff(along))[::2] == pytest.approx([0.7, 1.7], abs=0.1)
    assert mean_slip() < 2


def test_a_moved_and_bevelled_curve_is_followed_at_its_own_pacing(scene):
    scene.unit_settings.scale_length = 0.01
    obj, curve = sample(), add_curve([(0, 0, 0), (3, 1, 0), (6, 0, 0)])
    curve.location, curve.rotation_euler.z, curve.scale = (100, 0, 0), np.pi / 2, (100,) * 3
    for frame, time in ((1, 0), (301, 100)):
        curve.data.eval_time = time
        curve.data.keyframe_insert("eval_time", frame=frame)
    curve.select_set(True)
    curves = len(bpy.data.curves)
    ops.follow(lean=0)
    hips = heads(obj, [1, 11, 151, 301])[0][:, 0, :2]
    assert hips == pytest.approx(np.array([(100, 0), (100, 0), (0, 300), (100, 600)]), abs=9)
    assert (last_frame(obj), len(bpy.data.curves)) == (301, curves)
    assert mean_slip() < 2


def test_edited_contacts_move_with_a_warp(scene):
    obj = sample()
    ops.analyze()
    record = obj.footslip.guides.add()
    record.actions.add().action, record.edited = obj.animation_data.action, True
    row = record.contacts.add()
    row.foot, row.start, row.end = "left", 51, 87
    ops.retime(speed=0.5, clean=False)
    (step,) = obj.footslip.steps
    assert (step.start, step.end) == pytest.approx((101, 173), abs=1.01)
    ops.compare()
    assert [(c.start, c.end) for c in obj.footslip.guides[0].contacts] == [(51, 87)]


def test_a_pose_made_in_the_viewport_is_met_exactly(scene):
    obj = sample()
    obj.rotation_euler.z = 1
    scene.frame_set(100)
    for name in ("Spine", "LeftArm"):
        bone = obj.pose.bones[name]
        bone.rotation_quaternion = bone.rotation_quaternion @ Quaternion((1, 0.5, 0.2), 0.6)
    obj.pose.bones["Hips"].location.y -= 0.08
    bpy.context.view_layer.update()
    wanted = np.array([obj.matrix_world @ bone.head for bone in obj.pose.bones])
    ops.key_pose()
    ops.key_pose()
    assert scene.footslip.offset.keys.count("100f") == 3
    ops.offset(keys=scene.footslip.offset.keys)
    found, names = heads(obj, [100])
    upper = [
        k
        for k, name in enumerate(names)
        if not any(w in name for w in ("Leg", "Foot", "Toe", "Heel"))
    ]
    assert found[0, upper] == pytest.approx(wanted[upper], abs=1e-4)


def test_a_new_rest_pose_is_a_new_armature_that_moves_alike(scene):
    old = sample()
    before = key_points(old)
    ops.repose(rest="t")
    new = bpy.context.object
    assert (new != old, key_points(old)) == (True, before)
    assert heads(new, [1, 77])[0] == pytest.approx(heads(old, [1, 77])[0], abs=1e-4)
    bones = new.data.bones
    assert bones["LeftHand"].head_local.z == pytest.approx(bones["LeftArm"].head_local.z)


def test_a_retimed_control_rig_stays_one_with_its_ik_and_fk_as_they_were():
    rig, _ = rigify_walk(fk=True)
    for side in "LR":  # or the hands stay behind
        rig.pose.bones[f"upper_arm_parent.{side}"]["IK_FK"] = 1.0
    for frame, amount in ((1, 0.0), (35, 0.3), (75, 0.1)):
        rig.pose.bones["jaw_master"].rotation_quaternion.x = amount / 2
        rig.pose.bones["lid.T.L.002"].location.z = -amount / 30
        rig.pose.bones["jaw_master"].keyframe_insert("rotation_quaternion", frame=frame)
        rig.pose.bones["lid.T.L.002"].keyframe_insert("location", frame=frame)
    action, before = rig.animation_data.action, key_points(rig)
    old, names = heads(rig, [1, 6, 10])
    deforming = [k for k, name in enumerate(names) if name.startswith("DEF-")]
    ops.retime(speed=0.5, end=0.31, clean=False)
    assert (bpy.context.object, rig.animation_data.action != action) == (rig, True)
    assert np.abs(heads(rig, [1, 11, 19])[0] - old)[:, deforming].max() < 0.001
    switches = [rig.pose.bones[f"{limb}_parent.L"]["IK_FK"] for limb in ("thigh", "upper_arm")]
    assert switches == [1, 1]
    ops.compare()
    assert key_points(rig) == before
    np.testing.assert_allclose(heads(rig, [1, 6, 10])[0], old, atol=1e-5)


def test_a_pose_taken_on_controls_is_offset_on_them_and_the_others_keep_their_keys(scene):
    obj = tutorial_rig(poles=True)
    for frame in (1, 60):
        obj.pose.bones["Head"].rotation_mode = "XYZ"
        obj.pose.bones["Head"].rotation_euler.x = frame / 100
        obj.pose.bones["Head"].keyframe_insert("rotation_euler", frame=frame)
        for side in ("Left", "Right"):
            obj.pose.bones[f"{side}Hand goal"].location.y = -0.1
            obj.pose.bones[f"{side}Hand goal"].keyframe_insert("location", frame=frame)
            obj.pose.bones[f"{side}ForeArm"].rotation_quaternion.x = 0.1
    scene.frame_set(30)
    before, goal = all_keys(obj), obj.pose.bones["LeftHand goal"]
    goal.location.y = -0.2
    bpy.context.view_layer.update()
    posed = obj.pose.bones["LeftHand"].head.copy()
    ops.key_pose()
    ops.offset(keys=scene.footslip.offset.keys, clean=False)
    points, names = heads(obj, [30])
    assert points[0, names.index("LeftHand")] == pytest.approx(posed, abs=1e-3)
    changed = {
        path.split('"')[1]
        for (path, k), own in all_keys(obj).items()
        if own != before.get((path, k))
    }
    assert "LeftHand goal" in changed
    assert all(name.startswith("Left") for name in changed)


def test_another_skeleton_gives_its_motion_or_with_no_keys_its_rest_pose(scene):
    other, obj = skinned("Walk_Loop"), sample()
    before = last_frame(obj)
    ops.join(other=other.name)
    assert (last_frame(obj) > 1.2 * before, mean_slip() < 2) == (True, True)
    other.animation_data_clear()
    ops.repose(other=other.name)
    bones = bpy.context.object.data.bones
    assert bones["LeftHand"].head_local.z == pytest.approx(bones["LeftArm"].head_local.z, abs=0.02)


def test_a_game_characters_cycle_on_the_spot_follows_a_ring():
    rig = skinned("Walk_Loop")
    bpy.context.view_layer.objects.active = rig
    add_curve([(2, 0, 0), (0, 2, 0), (-2, 0, 0), (0, -2, 0)], cyclic=True)
    ops.follow(curve="Way")
    points, names = heads(rig, np.linspace(1, last_frame(rig), 9).round())
    assert bpy.context.object == rig
    assert np.linalg.norm(points[:, names.index("DEF-hips"), :2], axis=1) == pytest.approx(
        2, abs=0.2
    )
    assert mean_slip() < 2
