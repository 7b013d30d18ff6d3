"""What a change to a few frames does to the curves."""

import numpy as np
import pytest

from footslip_addon.scene import compat
from footslip_addon.ui.base import read_armature

from ...support.blender import heads
from ...support.hand_keyed import described_keys, key_count, plain_poses
from ...support.rigs import FRAMES, slipping_walk

CHANGED = range(28, 45)


def curve_values(obj, frames):
    return {
        (curve.data_path, curve.array_index): np.array([curve.evaluate(f) for f in frames])
        for curve in compat.fcurves(obj)
    }


def swung(obj, scene, keying="sparse", bump=None):
    """Swing the left leg forwards and lower the hips, on the changed frames or by `bump`."""
    rig, gait = read_armature(obj, scene)
    if bump is None:
        bump = np.sin(np.pi * np.clip((rig.frames - CHANGED[0] + 1) / (len(CHANGED) + 1), 0, 1))
    clip, bump = gait.clip.copy(), np.round(bump, 12) ** 2
    clip.translations[:, 0, 2] -= 0.03 * bump
    turn = clip.rotations[:, gait.legs[0].hip]
    turn[:, 1] += 0.05 * bump
    turn /= np.linalg.norm(turn, axis=1, keepdims=True)
    return rig.write(gait, clip, "test", keying=keying)


def assert_plays_as_dense_keys_do(obj, scene, frames=FRAMES, bump=None):
    written = swung(obj, scene, "dense", bump)
    dense = heads(obj, frames)[0]
    written.action_copy.roll_back()
    assert np.abs(heads(obj, frames)[0] - dense).max() > 0.02
    swung(obj, scene, bump=bump)
    np.testing.assert_allclose(heads(obj, frames)[0], dense, atol=0.012)


def draw_handles(obj):
    """Handles of every type, some dragged by hand, among straight and eased segments."""
    for curve in compat.fcurves(obj):
        for k, key in enumerate(curve.keyframe_points):
            kind = ("FREE", "AUTO", "ALIGNED", "VECTOR", "AUTO_CLAMPED")[k % 5]
            key.handle_left_type = key.handle_right_type = kind
            key.interpolation = {2: "SINE", 11: "LINEAR"}.get(k, "BEZIER")
            key.type = "BREAKDOWN" if k % 2 else "KEYFRAME"
            if kind == "FREE":
                key.handle_right.x += 1
        curve.update()


@pytest.mark.parametrize(
    ("mode", "drawn"), [("QUATERNION", False), ("ZXY", True), ("AXIS_ANGLE", False)]
)
def test_frames_that_did_not_change_keep_their_values(scene, mode, drawn):
    obj, _ = plain_poses(mode=mode)
    if drawn:
        draw_handles(obj)
    outside = [f for f in np.arange(-5, 80, 0.5) if not CHANGED[0] - 1 < f < CHANGED[-1] + 1]
    values, keys, count = curve_values(obj, outside), described_keys(obj), key_count(obj)
    assert_plays_as_dense_keys_do(obj, scene)
    for name, own in curve_values(obj, outside).items():
        np.testing.assert_allclose(own, values[name], atol=5e-6)
    assert count < key_count(obj) < count + 40
    for name, own in described_keys(obj).items():
        assert all(CHANGED[0] - 1 <= frame <= CHANGED[-1] + 1 for frame in own.keys() - keys[name])
        assert all(own[frame][::3] == key[::3] for frame, key in keys[name].items())
        assert own == keys[name] or "Hips" in name[0] or "LeftUpLeg" in name[0]


def test_a_capture_stays_dense_and_keeps_the_other_frames_bit_for_bit(scene):
    obj, _ = slipping_walk()
    for curve in (c for c in compat.fcurves(obj) if c.data_path.endswith("quaternion")):
        for key in curve.keyframe_points:
            key.co.y *= -1.5  # the same rotations
    outside = [frame for frame in FRAMES if frame not in CHANGED]
    values, count = curve_values(obj, outside), key_count(obj)
    assert_plays_as_dense_keys_do(obj, scene)
    assert key_count(obj) == count
    assert all((own == values[name]).all() for name, own in curve_values(obj, outside).items())


@pytest.mark.parametrize("late", [0, 10])
def test_a_cycle_keeps_its_keys_and_goes_on_repeating(scene, late):
    obj, _ = plain_poses()
    for curve in compat.fcurves(obj):
        points = curve.keyframe_points
        if "location" not in curve.data_path:
            points[-1].co_ui.y = points[0].co.y
        for key in reversed(points) if late and "LeftUpLeg" in curve.data_path else ():
            key.co_ui.x += late
        repeat = curve.modifiers.new("CYCLES")
        repeat.mode_before = repeat.mode_after = "REPEAT_OFFSET"
        curve.update()
    count, bump = key_count(obj), np.cos(np.linspace(0, 2 * np.pi, 75)) / 4 + 0.75
    assert_plays_as_dense_keys_do(obj, scene, range(741, 815, 2), bump)
    assert key_count(obj) < count + 40


def test_a_curve_with_noise_is_baked_and_the_others_are_not(scene):
    obj, _ = plain_poses()
    noisy = compat.fcurves(obj).find('pose.bones["Hips"].location', index=1)
    noisy.modifiers.new("NOISE").strength = 0.02
    assert_plays_as_dense_keys_do(obj, scene)
    counts = {name: len(own) for name, own in described_keys(obj).items()}
    assert counts.pop(('pose.bones["Hips"].location', 1)) == len(FRAMES)
    assert max(counts.values()) < 30
