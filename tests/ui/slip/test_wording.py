"""What the Clean panel says, and in which units."""

import bpy
import pytest

from footslip_addon.ui.slip.clean_panels import result_text
from footslip_addon.ui.units import in_scene_units

from ...support.samples import ROOT

ops = bpy.ops.footslip
MESSAGE = "Take 2 moved: slip 254.0 mm, at 1.22 m/s for 5 ms"


def set_units(scene, system, unit, scale=1.0):
    settings = scene.unit_settings
    settings.system, settings.scale_length = system, scale
    if unit:
        settings.length_unit = unit


@pytest.fixture
def state(scene):
    ops.import_bvh(filepath=str(ROOT / "test_scenes/gliding.bvh"))
    return bpy.context.object.footslip


@pytest.mark.parametrize(
    ("units", "slip", "speed"),
    [
        (("METRIC", "METERS"), "254.0 mm", "1.22 m/s"),
        (("METRIC", "CENTIMETERS", 0.01), "25.40 cm", "122 cm/s"),
        (("IMPERIAL", "FEET"), "10.00 in", "4.00 ft/s"),
        (("IMPERIAL", "INCHES"), "10.00 in", "48 in/s"),
        (("NONE", None), "0.2540 units", "1.22 units/s"),
    ],
)
def test_lengths_are_shown_in_the_scenes_units(scene, units, slip, speed):
    set_units(scene, *units)
    assert in_scene_units(scene, MESSAGE) == f"Take 2 moved: slip {slip}, at {speed} for 5 ms"


def test_the_status_bar_is_converted_and_what_scripts_read_is_not(scene, state, capfd):
    set_units(scene, "METRIC", "CENTIMETERS")
    ops.clean()
    assert "slip 8.34 cm before" in capfd.readouterr().out
    assert "slip 83.4 mm before" in state.outcome


def test_limits_are_set_as_lengths_and_stored_in_leg_lengths(scene, state):
    ops.analyze()
    bones = bpy.context.object.data.bones
    leg = bones["LeftUpLeg"].length + bones["LeftLeg"].length
    assert scene.footslip.max_slide_length == pytest.approx(0.6 * leg, rel=0.01)
    scene.footslip.max_hips_length = 0.05
    assert scene.footslip.clean.max_hips == pytest.approx(0.05 / leg, rel=0.01)
    redo = bpy.context.window_manager.operator_properties_last("footslip.clean")
    redo.max_slide, redo.max_hips_length = 0.3, 0.05
    assert (redo.max_slide_length, redo.max_hips) == pytest.approx((0.3 * leg, 0.05 / leg), 0.01)


def test_the_result_is_that_of_the_action_that_plays(state):
    obj = bpy.context.object
    ops.clean()
    assert result_text(obj).startswith("gliding clean: slip 83.4 mm before")
    ops.compare()
    assert result_text(obj).startswith("5 steps slip 83.4 mm on average, and 106.8 mm at worst")
    ops.compare()
    assert "before" in result_text(obj)
    ops.inject(front=30)
    ops.clean()
    ops.retime(speed=1.2)
    assert "before" not in result_text(obj)


def test_doubts_are_left_out_of_the_result_but_doubtful_actions_are_named(state):
    ops.analyze()
    state.doubts.add().text = "A foot slides."
    state.outcome = "Walk clean: In doubt: A foot slides. Slip 3 mm."
    assert result_text(bpy.context.object) == "Walk clean: Slip 3 mm."
    state.outcome = "Cleaned 2 of 2 actions. In doubt: Walk."
    assert result_text(bpy.context.object) == state.outcome
