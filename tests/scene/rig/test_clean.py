"""Cleaning an armature without the operator, as a command would."""

import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.scene.rig.clean import clean_rig
from footslip_addon.scene.rig.evaluated import open_rig
from footslip_addon.slip.clean.settings import CleanInputs, CleanSettings
from footslip_addon.slip.contacts.legs import LegSettings

from ...support.blender import heads, inventory
from ...support.rigs import FRAMES, all_keys, held_for, slipping_walk, stuck, worst_slide


def cleaned(obj, scene, **options):
    rig, legs = open_rig(obj, scene, LegSettings())
    return clean_rig(rig, rig.gait(legs), CleanSettings(**options), CleanInputs())


def codes(result):
    return [note.code for note in result.notes]


def test_the_cleanup_plays_in_a_copy_of_the_action(scene):
    obj, labels = slipping_walk()
    original = obj.animation_data.action
    result = cleaned(obj, scene)
    copy = result.written.action_copy
    assert (copy.before, copy.after) == (original, obj.animation_data.action)
    assert worst_slide(obj, labels) < 0.5
    assert result.cleanup.after_mm < 0.5 < 50 < result.cleanup.before_mm
    assert codes(result) == []


def test_a_rig_that_needs_nothing_gets_no_new_action(scene):
    obj, _ = slipping_walk(1)
    before = inventory()
    result = cleaned(obj, scene)
    assert (result.written, codes(result), inventory()) == (None, ["no_slip"], before)


def test_a_rig_that_cannot_stretch_is_cleaned_without_and_refuses_lengthen(scene):
    obj, labels = slipping_walk()
    obj.pose.bones["Head"].constraints.new("LIMIT_ROTATION")
    with pytest.raises(FootslipError, match="lengthen needs"):
        cleaned(obj, scene, method="lengthen")
    result = cleaned(obj, scene, max_stretch=2.0)
    assert codes(result) == ["no_stretch"]
    assert result.cleanup.stretch < 1e-4
    assert worst_slide(obj, labels) < 0.5


def test_blocked_keys_are_refused(scene):
    obj, _ = slipping_walk()
    held_for(obj, 4)
    with pytest.raises(FootslipError, match="held poses"):
        cleaned(obj, scene)


def test_the_slip_that_is_left_is_what_the_rig_really_plays(scene):
    obj, _ = slipping_walk()
    stuck(obj, "LeftFoot")
    result = cleaned(obj, scene)
    (note,) = result.notes
    assert (note.code, note.figures["foot"]) == ("foot_off_goal", "left")
    cause = note.figures["cause"]
    assert (cause.code, cause.figures["bone"]) == ("limit_constraint", "LeftFoot")
    assert 20 < result.cleanup.after_mm < result.cleanup.before_mm


def test_a_fix_that_the_rig_defeats_leaves_no_trace(scene):
    obj, _ = slipping_walk()
    stuck(obj, "LeftFoot", "RightFoot")

    def snapshot():
        action = obj.animation_data.action
        return (
            inventory(),
            action,
            action.use_fake_user,
            all_keys(obj),
            heads(obj, FRAMES)[0].tolist(),
        )

    before = snapshot()
    with pytest.raises(FootslipError, match="defeats the fix"):
        cleaned(obj, scene)
    assert snapshot() == before
