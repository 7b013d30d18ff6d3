"""A game character's cycles, which are keyed on the spot."""

import bpy
import numpy as np
import pytest

from footslip_addon.scene import compat
from footslip_addon.ui import edit_operators
from footslip_addon.ui.base import read_rig

from ...support.blender import heads
from ...support.rigs import all_keys, skinned, worst_slide

ops = bpy.ops.footslip
TOES = ("DEF-toe.L", "DEF-toe.R")
LAP = 32  # frames of Walk_Loop


def flat_runs(rig, frames):
    """Where each ball is on the floor and goes back at a steady pace, before any travel."""
    points, names = heads(rig, frames)
    labels = []
    for toe in TOES:
        ball = points[:, names.index(toe)]
        pace = np.diff(ball[:, 1])
        down = (ball[1:, 2] < ball[:, 2].min() + 0.005) & (pace > 0.85 * np.quantile(pace, 0.8))
        edges = np.flatnonzero(np.diff(down, prepend=False, append=False)).reshape(-1, 2)
        labels.append([slice(start + 1, stop) for start, stop in edges if stop - start > 4])
    assert all(labels)
    return labels


def repeat(rig):
    for curve in compat.fcurves(rig):
        curve.modifiers.new("CYCLES")
    rig.animation_data.action.update_tag()


def push(rig, last, speed, slope=0):
    for frame in (0, last):
        rig.location = np.array([0, -1, slope]) * speed * frame / 24
        rig.keyframe_insert("location", frame=frame)
    for curve in (c for c in compat.fcurves(rig) if c.data_path == "location"):
        curve.keyframe_points[0].interpolation = "LINEAR"


def test_a_cycle_gets_seamless_root_motion_and_gives_it_back():
    rig, frames = skinned("Walk_Loop"), range(LAP + 1)
    labels, keys, (before, names) = flat_runs(rig, frames), all_keys(rig), heads(rig, frames)
    ops.clean(method="root")
    after = heads(rig, frames)[0]
    travel = after[:, [names.index("root")]]
    assert worst_slide(rig, labels, TOES, frames) < 0.5
    assert 1.3 < -travel[-1, 0, 1] < 1.7
    np.testing.assert_allclose(after - travel, before, atol=1e-5)
    assert {path for path, k in keys if keys[path, k] != all_keys(rig)[path, k]} <= {
        'pose.bones["root"].location'
    }
    paces = np.diff(travel[:, 0, 1])
    # It neither jumps at the seam nor stalls with the toe that this walk drags.
    assert np.abs(paces - np.roll(paces, 1)).max() < 0.3 * np.abs(paces.mean())
    ops.clean(method="root", in_place=True)
    np.testing.assert_allclose(heads(rig, frames)[0], before, atol=1e-5)


def test_a_repeating_cycle_walks_on_after_its_first_lap():
    rig, frames = skinned("Walk_Loop"), range(3 * LAP)
    repeat(rig)
    labels = flat_runs(rig, frames)
    ops.clean(method="root")
    assert [len(runs) for runs in labels] == [3, 3]
    assert worst_slide(rig, labels, TOES, frames) < 0.5


@pytest.mark.parametrize("in_place", [False, True])
def test_a_cycle_stays_on_the_spot_with_one_ground_speed_and_no_seam(in_place):
    rig, frames = skinned("Walk_Loop"), range(LAP + 1)
    labels = flat_runs(rig, frames)
    ops.clean(in_place=in_place)
    points, names = heads(rig, frames)
    runs = (points[run, names.index(toe), 1] for toe, own in zip(TOES, labels) for run in own)  # noqa: B905
    paces = np.concatenate([np.diff(run) for run in runs]) * bpy.context.scene.render.fps
    assert np.ptp(paces) < 0.005
    assert f"{paces.mean():.3g} m/s" in rig.footslip.outcome
    np.testing.assert_allclose(points[0], points[-1], atol=5e-4)
    assert np.abs(points[:, names.index("root")]).max() < 1e-5


@pytest.mark.parametrize("speed", [0.85, 1.35])
@pytest.mark.parametrize(("looping", "last"), [("once", LAP), ("modifier", 110), ("strip", 96)])
def test_a_cycle_pushed_along_at_the_wrong_speed(looping, last, speed):
    rig, frames = skinned("Walk_Loop"), range(last + 1)
    animation = rig.animation_data
    if looping == "modifier":
        repeat(rig)
    elif looping == "strip":
        animation.nla_tracks.new().strips.new("Walk", 0, animation.action).repeat = 3
        animation.action = None
    labels = flat_runs(rig, frames)
    push(rig, last, speed)
    action, keys, (before, names) = animation.action, all_keys(rig), heads(rig, frames)
    assert worst_slide(rig, labels, TOES, frames) > 70

    ops.clean()
    assert worst_slide(rig, labels, TOES, frames) < 1
    moved = np.linalg.norm(heads(rig, frames)[0] - before, axis=2)
    assert moved[:, names.index("DEF-hips")].mean() < 0.025
    assert moved[:, names.index("root")].max() < 1e-5
    if looping == "once":
        ends = heads(rig, [0, LAP])[0]
        np.testing.assert_allclose(*(ends - ends[:, :1]), atol=5e-4)
    ops.compare()
    assert (animation.action, all_keys(rig)) == (action, keys)


@pytest.mark.parametrize(("clip", "speeds"), [("Jog_Fwd_Loop", (5, 7)), ("Sprint_Loop", (8, 10))])
def test_runs_with_two_frames_on_the_ground_get_root_motion(clip, speeds):
    rig = skinned(clip)
    last = int(rig.animation_data.action.frame_range[1])
    ops.clean(method="root")
    points, names = heads(rig, [last])
    assert speeds[0] < -points[0, names.index("root"), 1] * 24 / last < speeds[1]


def test_root_motion_from_curves_that_repeat_out_of_step():
    rig, frames = skinned("Walk_Loop"), range(3 * LAP)
    repeat(rig)
    for curve in (curve for curve in compat.fcurves(rig) if '.R"' in curve.data_path):
        for key in curve.keyframe_points:
            key.co_ui.x -= LAP
        curve.update()
    labels = flat_runs(rig, frames)
    ops.clean(method="root")
    points, names = heads(rig, frames)
    assert (np.diff(points[:, names.index("root"), 1]) < 0).all()
    assert worst_slide(rig, labels, TOES, frames) < 0.5


def test_a_push_that_ends_leaves_the_walk_on_the_spot_alone_and_does_not_repeat():
    rig = skinned("Walk_Loop")
    repeat(rig)
    bpy.data.batch_remove(rig.children)  # whose soles would be lifted out of the floor
    labels, late = flat_runs(rig, range(60)), range(130, 160)
    push(rig, 64, 1.35)
    before = heads(rig, late)[0]
    ops.clean()
    assert worst_slide(rig, labels, TOES, range(60)) < 1
    assert "on the spot on frames 6" in rig.footslip.outcome
    np.testing.assert_allclose(heads(rig, late)[0], before, atol=1e-3)


@pytest.mark.parametrize("slope", [0.25, -0.2])
def test_a_level_walk_pushed_along_a_ramp_is_planted_on_it(slope):
    rig, frames = skinned("Walk_Loop"), range(3 * LAP)
    repeat(rig)
    labels, bpy.context.scene.frame_end = flat_runs(rig, frames), 3 * LAP
    push(rig, 3 * LAP, 1.3, slope)
    bpy.ops.mesh.primitive_plane_add(size=20, rotation=(-np.arctan(slope), 0, 0))
    bpy.context.view_layer.objects.active = rig
    ops.clean(ground_mesh="Plane")
    assert worst_slide(rig, labels, TOES, frames) < 1
    points, names = heads(rig, frames)
    balls = np.vstack([points[run, names.index(TOES[0])] for run in labels[0]])
    np.testing.assert_allclose(balls[:, 2] + slope * balls[:, 1], 0.015, atol=0.003)


def test_treading_water_is_left_alone():
    rig, actions = skinned("Swim_Idle_Loop"), len(bpy.data.actions)
    ops.clean()
    assert len(bpy.data.actions) == actions
    assert "Left as it was" in rig.footslip.outcome


def test_a_loop_with_root_motion_climbs_a_ramp_to_its_last_frame():
    rig, frames, slope = skinned("Walk_Loop"), range(4 * LAP + 1), np.tan(np.radians(15))
    ops.clean(method="root")
    ops.loop(span="whole", laps=4)
    level, names = heads(rig, frames)
    bpy.ops.mesh.primitive_plane_add(size=20, rotation=(-np.arctan(slope), 0, 0))
    bpy.context.view_layer.objects.active = rig
    ops.clean(ground_mesh="Plane")
    points = heads(rig, frames)[0]
    over = points[..., 2] + slope * points[..., 1]
    hips, toes = names.index("DEF-hips"), [names.index(toe) for toe in TOES]
    assert np.abs(over[:, hips] - level[:, hips, 2]).max() < 0.12
    assert over[:, toes].min() > 0.005
    np.testing.assert_allclose(over[0, [hips, *toes]], over[-1, [hips, *toes]], atol=0.003)
    assert not rig.footslip.doubts


def test_analyze_lists_a_cycle_on_the_spot_as_clean_left_it():
    rig = skinned("Walk_Loop")
    ops.clean()
    speed = rig.footslip.outcome.partition("ground speed of ")[2].split()[0]
    ops.analyze()
    state, (points, names) = rig.footslip, heads(rig, range(LAP + 1))
    assert max(step.slip_mm for step in state.steps) < 1
    assert f"{state.ground_speed:.3g}" == speed
    for step in state.steps:  # each footprint is under the foot as it lands
        ball = points[step.start, names.index(TOES[step.foot == "right"])]
        assert np.linalg.norm(np.reshape(step.footprint, (2, 3))[1, :2] - ball[:2]) < 0.05
    ops.clean(method="root")
    assert state.ground_speed == 0


def test_a_second_clip_that_is_an_action_has_the_characters_soles():
    rig = skinned("Walk_Loop")
    second = edit_operators._second_gait(bpy.context, rig, rig.animation_data.action.name, False)
    np.testing.assert_allclose(
        second.sole_heights, read_rig(bpy.context)[1].sole_heights, atol=1e-6
    )
