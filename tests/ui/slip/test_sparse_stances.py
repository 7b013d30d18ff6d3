"""Clean finds the whole of a hand-keyed stance by itself."""

import bpy

from ...support.hand_keyed import TOES, plain_poses, rigify_poses
from ...support.rigs import worst_slide


def test_a_decimated_fk_walk(scene):
    obj, labels = plain_poses()
    bpy.ops.footslip.clean()
    assert worst_slide(obj, labels) < 2


def test_an_eased_rigify_walk_under_a_moving_root():
    rig, frames, labels = rigify_poses(laps=2, root_speed=1)
    assert worst_slide(rig, labels, TOES, frames) > 30
    bpy.ops.footslip.clean()
    assert worst_slide(rig, labels, TOES, frames) < 2
