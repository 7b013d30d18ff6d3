"""A whole new clip on a plain armature."""

import bpy
import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose, at_rest
from footslip_addon.scene.rig.evaluated import open_rig
from footslip_addon.scene.rig.play import play_clip
from footslip_addon.slip.contacts.legs import LegSettings

from ...support.blender import heads, inventory
from ...support.rigs import all_keys, slipping_walk

FRAMES = np.arange(11.0, 17.0)


def random_clip(rig, seed):
    random, clip = np.random.default_rng(seed), at_rest(rig.skeleton, len(FRAMES), 30)
    clip.rotations[:, :-1] = rot.from_rotvec(random.normal(0, 0.6, clip.translations[:, :-1].shape))
    clip.translations[:, 0] += random.normal(0, 1, (len(FRAMES), 3))
    return clip


def worst_gap(rig, clip):
    points, names = heads(rig.object, FRAMES)
    played = points[:, [names.index(name) for name in rig.skeleton.names]]
    return np.abs(played - Pose(clip).positions()).max()


@pytest.mark.parametrize("animation", ["none", "action", "strip", "moving object"])
def test_any_plain_armature_plays_the_clip_and_can_go_back(scene, animation):
    obj, _ = slipping_walk(1)
    if animation == "none":
        obj.animation_data_clear()
    for bone, mode in zip(obj.pose.bones, ("ZXY", "AXIS_ANGLE", "QUATERNION", "XYZ"), strict=False):
        bone.rotation_mode = mode
    obj.location, obj.rotation_euler, obj.scale = (1, 2, 0), (0, 0, 1), (1.5, 1.5, 1.5)
    obj.pose.bones["Spine"].scale = (1.2, 1.2, 1.2)
    if animation in ("strip", "moving object"):
        for frame in (1, 30):
            obj.location.x = frame / 10
            obj.keyframe_insert("location", frame=frame)
    if animation == "strip":
        obj.animation_data.nla_tracks.new().strips.new("Walk", 1, obj.animation_data.action)
        obj.animation_data.action = None
    before, keys = heads(obj, FRAMES)[0], all_keys(obj)
    rig, legs = open_rig(obj, scene, LegSettings(), rest=True)
    assert len(rig.gait(legs).clip) > 0
    clip = random_clip(rig, 0)
    written = play_clip(rig, legs, None, clip, FRAMES, "Dance")
    assert obj.animation_data.action.name == "Dance"
    assert worst_gap(rig, clip) < 1e-4
    counts = {len(own) for (path, _), own in all_keys(obj).items() if rig.bones[-1].name in path}
    assert counts == {1}
    written.action_copy.roll_back()
    assert all_keys(obj) == keys
    np.testing.assert_allclose(heads(obj, FRAMES)[0], before, atol=1e-6)


def test_an_error_leaves_nothing_behind(scene):
    obj, _ = slipping_walk(1)
    rig, legs = open_rig(obj, scene, LegSettings())
    before, action = inventory(), obj.animation_data.action
    with pytest.raises(ValueError, match="broadcast"):
        play_clip(rig, legs, None, random_clip(rig, 1), FRAMES[:-1], "Dance")
    assert (inventory(), obj.animation_data.action) == (before, action)
    assert "Dance" not in bpy.data.actions
