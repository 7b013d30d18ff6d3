"""A level walk on ramps, stairs and a moving deck, as Blender itself then plays it."""

import tempfile
from functools import cache
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Vector

from footslip_addon.scene import compat
from footslip_addon.ui.slip import step_list

from ...support import grounds
from ...support.rigs import FRAMES, reopen, resting_runs, skinned, slipping_walk
from ...support.samples import beside, real

ops = bpy.ops.footslip
BALLS = ("LeftToeBase", "RightToeBase")
LEGS = [[f"{bone}_{side}" for bone in ("thigh", "calf", "foot", "ball")] for side in "lr"]

_folder = tempfile.TemporaryDirectory()


@cache
def man_walking():
    """A file, frames at 30 a second, and the heads of the bones on them."""
    compat.settle_context()
    bpy.ops.import_scene.gltf(filepath=str(beside("characters/man.glb")))
    man = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    ops.import_bvh(filepath=str(real("cmu/07_01.bvh")))
    source, bpy.context.view_layer.objects.active = bpy.context.object, man
    ops.retarget(source=source.name)
    bpy.data.objects.remove(source)
    bpy.ops.wm.save_as_mainfile(filepath=str(path := Path(_folder.name, "man.blend")))
    render = bpy.context.scene.render
    frames = np.arange(*man.animation_data.action.frame_range, render.fps / render.fps_base / 30)
    return path, frames, grounds.played(man, frames)[0]


@pytest.mark.parametrize(
    ("shape", "way"),
    [(grounds.stairs, 1), (grounds.stairs, -1), (grounds.ramp, 25), (grounds.ramp, -25)],
)
def test_a_skinned_walk_takes_stairs_and_ramps(shape, way, scene):
    path, frames, level = man_walking()
    man = reopen(path)
    legs = [[man.pose.bones.find(name) for name in leg] for leg in LEGS]
    ahead = (level[-1] - level[0])[legs[0][0]] * (1, 1, 0)
    ahead /= np.linalg.norm(ahead)
    profile = shape(level[0, legs[0][0]] @ ahead + 0.8, way)
    man.footslip.ground_mesh = grounds.mesh_of(profile, ahead)
    ops.clean()
    assert not any(word in man.footslip.outcome.lower() for word in ("released", "doubt"))
    assert max(step.slip_mm for step in man.footslip.steps) < 2

    heads, skin = grounds.played(man, frames)
    over = grounds.heights_over(skin, profile, ahead).min(axis=1)
    assert -0.005 < over.min() < over.max() < 0.02  # a walk always has a foot down
    assert np.sign(way) * (heads[-1] - level[-1])[legs[0][0], 2] > 0.6
    for *leg, ball in legs:
        runs = resting_runs(level[:, ball], still=1e-3)
        assert len(runs) >= 2
        assert max(grounds.strays_mm(heads[:, ball], runs)) < 3
        before, after = (grounds.knee_snap(*h[:, leg].swapaxes(0, 1), 30) for h in (level, heads))
        assert after < 1.2 * before


def test_every_lap_of_a_repeating_cycle_is_fitted_to_stairs(scene):
    rig, ahead, profile = skinned("Walk_Loop"), np.array([0.0, -1, 0]), grounds.stairs(1.5, 1)
    ops.clean(method="root")
    for curve in compat.fcurves(rig):
        curve.modifiers.new("CYCLES").mode_after = "REPEAT_OFFSET"
    bpy.context.scene.frame_end = 96
    rig.footslip.ground_mesh = grounds.mesh_of(profile, ahead)
    ops.clean()
    skin = grounds.played(rig, range(60, 96, 2))[1]
    assert skin[-1, :, 2].min() > 0.6
    assert grounds.heights_over(skin, profile, ahead).min() > -0.01


@pytest.mark.parametrize("faces", [1, -1])
def test_the_ceiling_of_a_stairwell_is_not_its_floor(faces, scene):
    obj, _ = slipping_walk()
    ahead, profile = np.array([0.0, -1, 0]), grounds.stairs(1.0, 1)
    room = profile + [(along, height + 2.4) for along, height in profile[::-1]]
    obj.footslip.ground_mesh = grounds.mesh_of(room[::faces], ahead)
    ops.clean()
    balls = grounds.played(obj, FRAMES[::6])[0][:, [obj.pose.bones.find(ball) for ball in BALLS]]
    assert balls[-1, :, 2].min() > 0.6
    assert np.median(grounds.heights_over(balls, profile, ahead).min(axis=1)) < 0.05


def slide_on(deck, obj, labels):
    heads = grounds.played(obj, FRAMES, deck)[0]
    paths = (heads[:, obj.pose.bones.find(ball)] for ball in BALLS)
    return max(max(grounds.strays_mm(*pair)) for pair in zip(paths, labels, strict=True))


@pytest.mark.parametrize("parented", [True, False])
def test_plants_belong_to_a_deck_that_moves_and_turns(parented, scene):
    obj, labels = slipping_walk()
    obj.footslip.ground_mesh = deck = grounds.moving_deck(FRAMES)
    obj.parent = deck if parented else None
    before = slide_on(deck, obj, labels)
    ops.analyze()
    assert before < max(step.slip_mm for step in obj.footslip.steps) < 1.8 * before
    ops.clean()
    assert slide_on(deck, obj, labels) < 1
    assert ("along with the ground mesh" in obj.footslip.outcome) != parented
    ops.analyze()
    assert max(step.slip_mm for step in obj.footslip.steps) < 1
    assert not obj.footslip.doubts


def test_a_deck_that_is_named_to_clean_is_kept_and_carries_the_footprints(scene):
    obj, _ = slipping_walk()
    obj.parent = deck = grounds.moving_deck(FRAMES)
    ops.clean(ground_mesh=deck.name)
    ops.analyze()
    assert max(step.slip_mm for step in obj.footslip.steps) < 1
    step = obj.footslip.steps[1]
    ball = obj.pose.bones.find(BALLS[step.foot == "right"])
    on_deck = grounds.played(obj, [(step.start + step.end) // 2], deck)[0][0, ball]
    for frame in FRAMES[0], FRAMES[-1]:
        scene.frame_set(int(frame))
        now = deck.matrix_world @ Vector(on_deck)
        np.testing.assert_allclose(step_list.where_now(obj, step)[0][1, :2], now[:2], atol=0.005)
    deck.users_collection[0].objects.unlink(deck)  # as Delete does
    ops.analyze()
    assert not obj.footslip.ground_mesh


def test_a_step_between_the_quay_and_a_moving_deck_is_in_doubt(scene):
    obj, _ = slipping_walk(1)
    obj.footslip.ground_mesh = deck = grounds.moving_deck(FRAMES, 0.3, degrees=0)
    for vertex in deck.data.vertices:
        vertex.co.y = min(vertex.co.y, -1.5)
    ops.analyze()
    assert "two_grounds" in [doubt.code for doubt in obj.footslip.doubts]
    assert obj.footslip.steps[0].slip_mm < 1  # on the quay
    assert [step_list.rides(obj, obj.footslip.steps[k]) for k in (0, -1)] == [False, True]
