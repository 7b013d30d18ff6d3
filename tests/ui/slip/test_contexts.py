"""Measured viewing contexts in a .blend."""

import gc

import bpy
import numpy as np
import pytest

import footslip_addon
from footslip_addon.slip.measure.thresholds import PUBLISHED
from footslip_addon.ui.slip import contexts, overlay, step_list

from ...support.contexts import context, threshold, write_results
from ...support.rigs import reopen, slipping_walk

ops = bpy.ops.footslip


@pytest.fixture
def walk(scene):
    """It glides by 40 mm a step."""
    obj, _ = slipping_walk(1)
    ops.inject(front=40)
    return obj


@pytest.fixture
def load(tmp_path):
    def run(title="Mine", unit="mm", **points):
        own = (context(name, gliding=threshold(p, unit=unit)) for name, p in points.items())
        file = write_results(tmp_path / "results/results.json", *own, title=title)
        ops.load_context(filepath=str(tmp_path))
        file.unlink()

    return run


def level(key=None):
    """That of all the steps, in the chosen context."""
    scene = bpy.context.scene
    if key:
        scene.footslip.viewing = key
    steps = bpy.context.object.footslip.steps
    (only,) = {step_list.visibility(step, contexts.chosen(scene)).key for step in steps}
    return only


def offered():
    return [item[0] for item in contexts.enum_items(bpy.context.scene.footslip, None)][
        len(PUBLISHED) :
    ]


def test_loaded_contexts_colour_the_steps_without_another_analysis(walk, scene, load):
    revision = walk.footslip.revision
    load(grid=100, near=60, strict=30)
    assert scene.footslip.viewing == "measured: grid"
    assert [level(key) for key in offered()] == ["unseen", "close", "noticeable"]
    own, grid = (overlay.step_shapes(walk, c) for c in (contexts.chosen(scene), PUBLISHED["grid"]))
    np.testing.assert_array_equal(own.arrays()[1], grid.arrays()[1])
    assert level("grid") == "noticeable"
    assert walk.footslip.revision == revision


def test_a_percentage_is_of_each_steps_length_on_both_sides_of_an_edit(walk, load):
    load(unit="%", strict=4, near=8, lax=14)
    assert [level(key) for key in offered()] == ["noticeable", "close", "unseen"]
    ops.compare()
    assert level("measured: strict") == "unseen"
    ops.compare()
    assert level() == "noticeable"


def test_loading_a_study_again_updates_it_and_leaves_the_others(walk, scene, load):
    load(a=100, b=100, c=100)
    load("Another", d=60)
    scene.footslip.viewing = "measured: c"
    load(b=100, c=30)
    assert offered() == ["measured: b", "measured: c", "measured: d"]
    assert (scene.footslip.viewing, level()) == ("measured: c", "noticeable")


def test_removing_one_leaves_the_choice_of_another(walk, scene, load):
    load(a=100, b=60, c=30)
    scene.footslip.viewing = "measured: b"
    ops.remove_context(name="a")
    assert (scene.footslip.viewing, level()) == ("measured: b", "close")
    ops.remove_context()
    assert (scene.footslip.viewing, offered()) == ("grid", ["measured: c"])
    with pytest.raises(RuntimeError, match='"grid" is not one of'):
        ops.remove_context()


def test_they_survive_saving_without_their_file(walk, scene, load, tmp_path):
    name = "Žal, 草 = <b> " + "long " * 90 + "\x00"
    load(**{"first": 100, name: 23.1})
    scene.footslip.viewing = key = offered()[1]
    ops.remove_context(name="first")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    reopen(tmp_path / "a.blend")
    gc.collect()
    assert bpy.context.scene.footslip.viewing == key == f"measured: {name[:-1]}\ufffd"
    assert contexts.chosen(bpy.context.scene).thresholds[0].point == 23.1
    assert level() == "noticeable"


def test_undo_and_redo_bring_back_the_values_and_the_choice(walk, load):
    bpy.ops.ed.undo_push()
    for change in (lambda: load(a=100), lambda: load(a=60), ops.remove_context):
        change()
        bpy.ops.ed.undo_push()
    for step, expected in (
        (bpy.ops.ed.undo, ("measured: a", "close")),
        (bpy.ops.ed.undo, ("measured: a", "unseen")),
        (bpy.ops.ed.undo, ("grid", "noticeable")),
        (bpy.ops.ed.redo, ("measured: a", "unseen")),
    ):
        step()
        assert (bpy.context.scene.footslip.viewing, level()) == expected


@pytest.mark.parametrize("choice", ["plain", "still-camera", "moving-camera"])
def test_a_file_from_when_the_choices_were_fixed_keeps_its_own(choice, scene, tmp_path):
    keys = ("grid", "plain", "still-camera", "moving-camera")
    fixed = type("FOOTSLIP_PG_fixed", (bpy.types.PropertyGroup,), {})
    fixed.__annotations__ = {"viewing": bpy.props.EnumProperty(items=[(k, k, "") for k in keys])}
    footslip_addon.unregister()
    try:
        bpy.utils.register_class(fixed)
        bpy.types.Scene.footslip = bpy.props.PointerProperty(type=fixed)
        scene.footslip.viewing = choice
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
        del bpy.types.Scene.footslip
        bpy.utils.unregister_class(fixed)
    finally:
        footslip_addon.register()
    reopen(tmp_path / "a.blend")
    assert bpy.context.scene.footslip.viewing == choice


@pytest.mark.parametrize("slip", [{"front": 15}, {"front": -40}, {"speed": 0.7}, {"side": 4}])
def test_the_levels_shown_are_those_that_a_step_stores(slip, scene):
    obj, _ = slipping_walk(1)
    ops.inject(**slip)
    for step in obj.footslip.steps:
        shown = [step_list.visibility(step, each).key for each in PUBLISHED.values()]
        assert shown == step.levels.split()


def test_a_refused_file_changes_nothing(walk, scene, load):
    load(a=60)
    with pytest.raises(RuntimeError, match='in "b", the point of gliding must be above 0'):
        load(a=30, b=-1)
    assert (offered(), level()) == (["measured: a"], "close")
