"""Clean leaves an animator's action as editable as it found it."""

import bpy
import numpy as np
import pytest

from footslip_addon.scene import compat

from ...support.blender import heads, inventory
from ...support.hand_keyed import TOES, described_keys, key_count, plain_poses, rigify_poses
from ...support.rigs import FRAMES, all_keys, copying, slipping_walk, stuck, worst_slide
from ...support.samples import real

ops = bpy.ops.footslip
SOME = FRAMES[::6]


def assert_keys_are_kept(before, after):
    for name, keys in before.items():
        assert keys.items() <= after[name].items()


def test_a_hand_keyed_rigify_walk_is_planted_with_its_own_keys_and_few_more():
    rig, frames, labels = rigify_poses()
    keys, torso = described_keys(rig), {k: v for k, v in all_keys(rig).items() if "torso" in k[0]}
    assert key_count(rig) == 132
    ops.clean()
    assert worst_slide(rig, labels, TOES, frames) < 2
    assert key_count(rig) <= 2 * 132
    assert_keys_are_kept(keys, described_keys(rig))
    assert torso.items() <= all_keys(rig).items()


@pytest.mark.slow
def test_a_footprint_is_moved_inside_a_playing_layer_with_few_keys():
    rig, frames, labels = rigify_poses()
    keys = described_keys(rig)
    ops.clean(as_layer=True)
    (before, names), count, step = heads(rig, frames), key_count(rig), rig.footslip.steps[2]
    row, toe = step.start + 5 - frames[0], names.index(TOES[step.foot == "right"])
    ops.move_step(foot=step.foot, frame=step.start + 3, offset=(0.04, 0, 0))
    moved = heads(rig, frames)[0] - before
    assert moved[row, toe] == pytest.approx((0.04, 0, 0), abs=0.002)
    assert np.abs(moved[[0, -1]]).max() < 1e-4
    assert worst_slide(rig, labels, TOES, frames) < 2
    assert rig.animation_data.action_blend_type == "ADD" and key_count(rig) < count + 100
    ops.compare()
    assert described_keys(rig) == keys


def with_contacts(obj, labels):
    record = obj.footslip.guides.add()
    record.actions.add().action, record.edited = obj.animation_data.action, True
    for foot, runs in zip(("left", "right"), labels, strict=True):
        for run in runs:
            contact = record.contacts.add()
            contact.foot, contact.start, contact.end = foot, run.start + 1, run.stop


def test_a_hand_keyed_fk_walk_is_planted_with_its_own_keys_and_few_more(scene):
    obj, labels = plain_poses()
    with_contacts(obj, labels)
    keys, count = described_keys(obj), key_count(obj)
    assert worst_slide(obj, labels) > 50
    ops.clean()
    assert worst_slide(obj, labels) < 2
    assert key_count(obj) < 1.5 * count
    assert_keys_are_kept(keys, described_keys(obj))


@pytest.mark.parametrize("source", ["poses", "capture", "strip"])
def test_a_layer_holds_the_fix_and_its_influence_blends_it(scene, source):
    obj, labels = plain_poses() if source == "poses" else slipping_walk()
    animation, original = obj.animation_data, obj.animation_data.action
    if source == "poses":
        for curve in [c for c in compat.fcurves(obj) if "ToeBase" in c.data_path]:
            compat.fcurves(obj).remove(curve)
        obj.pose.bones["LeftToeBase"].rotation_quaternion = (0.995, 0.1, 0, 0)
        with_contacts(obj, labels)
    keys, before = all_keys(obj), heads(obj, SOME)[0]
    toe = obj.pose.bones["LeftToeBase"].tail.copy()
    if source == "strip":
        animation.nla_tracks.new().strips.new("Walk", 1, original)
        animation.action = None
    ops.clean(as_layer=True)
    assert worst_slide(obj, labels) < 2
    assert (animation.action_blend_type, animation.nla_tracks[0].strips[0].action) == (
        "ADD",
        original,
    )
    assert source != "poses" or key_count(obj) < 500
    turns = [path for path, _ in all_keys(obj) if path.endswith("quaternion")]
    assert len(turns) == 4 * len(set(turns))  # or the NLA adds the default W of 1
    layer, after = animation.action, heads(obj, SOME)[0]
    for influence in (0.5, 0):
        animation.action_influence = influence
        blend = before + influence * (after - before)
        np.testing.assert_allclose(heads(obj, SOME)[0], blend, atol=0.02 * influence + 1e-5)
    assert (obj.pose.bones["LeftToeBase"].tail - toe).length < 1e-5
    for expected in (before, after):
        ops.compare()
        np.testing.assert_allclose(heads(obj, SOME)[0], expected, atol=1e-5)
    if source != "strip":
        animation.action = original  # picked by hand
        np.testing.assert_allclose(heads(obj, SOME)[0], before, atol=1e-5)
        assert all_keys(obj) == keys
        animation.action = layer
        np.testing.assert_allclose(heads(obj, SOME)[0], after, atol=1e-5)


def test_a_second_layer_replaces_the_first_and_clean_all_does_not_double_it(scene):
    obj, labels = slipping_walk()
    ops.clean(as_layer=True)
    once = inventory(), len(obj.animation_data.nla_tracks)
    for step in (ops.compare, lambda: setattr(obj.animation_data, "action_influence", 0.5)):
        step()
        ops.clean(as_layer=True)
        assert (inventory(), len(obj.animation_data.nla_tracks)) == once
        assert worst_slide(obj, labels) < 1
    with pytest.raises(RuntimeError, match="no object named"):
        ops.clean(as_layer=True, ground_mesh="Nothing")
    assert worst_slide(obj, labels) < 1
    assert not ops.clean_all.poll()
    ops.compare()
    ops.clean_all()
    assert worst_slide(obj, labels) < 1


@pytest.mark.parametrize("why", ["defeats the fix", "follow other objects"])
def test_a_layer_that_cannot_work_leaves_nothing_behind(scene, why):
    obj, _ = slipping_walk()
    if why == "defeats the fix":
        stuck(obj, "LeftFoot", "RightFoot")
    else:
        copying(obj, *obj.pose.bones.keys())
    animation = obj.animation_data
    before = inventory(), animation.action, "REPLACE", 0
    with pytest.raises(RuntimeError, match=why):
        ops.clean(as_layer=True)
    tracks = len(animation.nla_tracks)
    assert (inventory(), animation.action, animation.action_blend_type, tracks) == before


@pytest.mark.parametrize("showing", ["after", "before"])
def test_both_actions_follow_a_renamed_bone(scene, showing):
    obj, _ = slipping_walk()
    poses = {"before": heads(obj, SOME)[0]}
    ops.clean()
    poses["after"] = heads(obj, SOME)[0]
    if showing == "before":
        ops.compare()
    obj.data.bones["LeftUpLeg"].name = 'Thigh "L"'
    ops.compare()
    np.testing.assert_allclose(heads(obj, SOME)[0], poses[min({*poses} - {showing})], atol=1e-6)


def test_a_rename_spares_an_action_that_another_armature_plays(scene):
    obj, _ = slipping_walk()
    twin = copying(obj)
    twin.data, keys = obj.data.copy(), all_keys(twin)
    ops.clean()
    obj.data.bones["LeftUpLeg"].name = "Thigh"
    bpy.context.view_layer.update()
    assert all_keys(twin) == keys


def test_the_thigh_is_keyed_and_not_the_bone_above_it(scene):
    ops.import_bvh(filepath=str(real("cmu_from_amc/16_41.bvh")))
    obj = bpy.context.object
    for frame in (1, 100):
        obj.keyframe_insert("location", frame=frame)
        obj.location.x += 0.001
    keys = all_keys(obj)
    ops.clean()
    changed = {
        path.split('"')[1] for (path, k), own in all_keys(obj).items() if own != keys[path, k]
    }
    assert {"LeftUpLeg", "RightUpLeg"} <= changed
    assert not {"LHipJoint", "RHipJoint"} & changed
