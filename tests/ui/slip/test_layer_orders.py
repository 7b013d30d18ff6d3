"""A fix layer is added only to the motion that it was made for, whatever was done since."""

import bpy
import numpy as np
import pytest

from footslip_addon.scene import compat

from ...support.blender import heads, inventory
from ...support.rigs import FRAMES, copying, slipping_walk, worst_slide

ops = bpy.ops.footslip
SOME = FRAMES[::6]


def layered(obj, **options):
    """Make a layer, and switch to Before."""
    ops.clean(as_layer=True, **options)
    layer = compat.action_of(obj)
    ops.compare()
    return layer


def pick(obj, action):
    compat.assign_action(obj, action)
    bpy.context.view_layer.update()


@pytest.mark.parametrize("source", ["action", "strip"])
def test_an_old_layer_adds_nothing_after_clean_all_and_works_after_a_restore(scene, source):
    obj, labels = slipping_walk()
    walk, slipping = compat.action_of(obj), heads(obj, SOME)[0]
    if source == "strip":
        obj.animation_data.nla_tracks.new().strips.new("Walk", 1, walk)
        pick(obj, None)
    layer = layered(obj)
    ops.clean_all()
    cleaned = compat.action_of(obj)
    pick(obj, layer)
    assert worst_slide(obj, labels) < 1
    pick(obj, cleaned)
    assert worst_slide(obj, labels) < 1
    ops.restore_originals()
    np.testing.assert_allclose(heads(obj, SOME)[0], slipping, atol=1e-5)
    pick(obj, layer)
    assert worst_slide(obj, labels) < 1


@pytest.mark.parametrize("then", ["clean", "restore_originals"])
def test_a_layer_over_a_cleaned_action_adds_nothing_to_the_next(scene, then):
    obj, _ = slipping_walk()
    ops.clean_all(strength=0.5)
    layer = layered(obj)
    layer.use_fake_user = True
    getattr(ops, then)()
    alone = heads(obj, SOME)[0]
    pick(obj, layer)
    np.testing.assert_allclose(heads(obj, SOME)[0], alone, atol=1e-5)


def test_clean_all_names_another_armature_that_it_changes_and_silences_its_layer(scene):
    obj, labels = slipping_walk()
    twin = copying(obj)
    obj.name = "Extra"
    ops.clean(as_layer=True)
    bpy.context.view_layer.objects.active = twin
    ops.clean_all()
    assert worst_slide(obj, labels) < 1
    assert "Extra" in twin.footslip.outcome


def test_a_fix_that_bakes_a_layer_says_so(scene):
    obj, _ = slipping_walk()
    ops.clean(as_layer=True, strength=0.5)
    ops.clean()
    assert "are baked" in obj.footslip.outcome


def test_an_action_plays_alone_after_its_layer_was_unlinked(scene):
    obj, _ = slipping_walk()
    walk, slipping = compat.action_of(obj), heads(obj, SOME)[0]
    ops.clean(as_layer=True)
    pick(obj, None)
    pick(obj, walk)
    np.testing.assert_allclose(heads(obj, SOME)[0], slipping, atol=1e-5)


def test_a_step_is_cleaned_inside_a_playing_layer(scene):
    obj, labels = slipping_walk()
    walk, slipping = compat.action_of(obj), heads(obj, SOME)[0]
    ops.clean(as_layer=True, strength=0.5)
    once, step = inventory(), obj.footslip.steps[2]
    foot, frame, slip = step.foot, step.start + 3, step.slip_mm
    obj.animation_data.action_influence = 0
    with pytest.raises(RuntimeError, match="Layer Influence"):
        ops.clean_step(foot=foot, frame=frame)
    obj.animation_data.action_influence = 0.8
    ops.clean_step(foot=foot, frame=frame)
    assert obj.footslip.steps[2].slip_mm < 1 < slip / 10
    assert inventory() == once and obj.animation_data.action_influence == pytest.approx(0.8)
    ops.clean(as_layer=True)
    assert inventory() == once and worst_slide(obj, labels) < 1
    ops.compare()
    assert compat.action_of(obj) == walk
    np.testing.assert_allclose(heads(obj, SOME)[0], slipping, atol=1e-5)
