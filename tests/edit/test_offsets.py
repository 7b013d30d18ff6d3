import numpy as np
import pytest

from footslip_addon.edit.offset import displacement
from footslip_addon.motion import rotations as rot

from ..support.edits import capture, edited, energy_above, slip_mm
from ..support.samples import walk

CROUCH = "1: Hips up=-0.12; 2.5: Head yaw=40; 2.5: LeftArm pitch=-60"


def test_a_map_meets_its_keys_and_has_nothing_above_its_cutoff():
    random = np.random.default_rng(0)
    for _ in range(30):
        frames, cutoff = random.integers(300, 900), random.uniform(0.01, 0.05)
        rows = np.sort(random.choice(np.arange(0, frames, 50), 4, replace=False))
        keys = random.normal(size=(4, 3))
        found = displacement(rows, keys, frames, cutoff)
        assert found[rows] == pytest.approx(keys, abs=1e-9)
        assert energy_above(np.vstack([found, found[::-1]]), cutoff) < 1e-9


@pytest.mark.parametrize("clean", [False, True])
def test_on_a_capture_the_keys_are_met_and_the_change_is_band_limited(clean):
    source = capture("cmu/16_15.bvh").gait
    result, names = (
        edited("offset", source, keys=CROUCH, cutoff=1.5, clean=clean),
        source.clip.skeleton.names,
    )
    head, arm = names.index("Head"), names.index("LeftArm")
    moves = result.gait.pose.position(0) - source.pose.position(0)
    assert moves[[120, 300]] == pytest.approx(np.array([[0, 0, -0.12], [0, 0, 0]]), abs=1e-9)
    turns = rot.to_rotvec(rot.between(source.pose.rotation(head), result.gait.pose.rotation(head)))
    assert np.degrees(turns[[120, 300]]) == pytest.approx(
        np.array([[0, 0, 0], [0, 0, 40]]), abs=1e-6
    )
    local = rot.to_rotvec(rot.between(source.clip.rotations, result.clip.rotations))
    assert np.degrees(rot.norm(local[300, arm])) == pytest.approx(60)
    assert all(
        energy_above(each, 1.5 / 120) < 0.01 for each in (moves, local[:, head], local[:, arm])
    )
    sunk = source.points[..., 2].min() - result.gait.points[..., 2].min()
    assert (sunk < 0.005 and slip_mm(result) < 2) if clean else sunk > 0.08
    assert result.notes == ()


def test_steps_go_along_with_the_hips_and_a_standing_foot_stays():
    aside = edited("offset", walk(), keys="2: Hips left=0.4", cutoff=0.6)
    assert np.abs(aside.gait.points - walk().points)[110:130, ..., 0].min() > 0.2
    assert slip_mm(aside) < 2
    idle = capture("lafan_like/idle.bvh").gait
    root = idle.clip.skeleton.names[0]
    swayed = edited("offset", idle, keys=f"1: {root} left=0.06 up=-0.08").gait
    assert rot.norm(swayed.points - idle.points).max() < 0.02


def test_a_leg_that_is_keyed_off_the_ground_leaves_it():
    idle = capture("lafan_like/idle.bvh").gait
    hip, knee = (idle.clip.skeleton.names[joint] for joint in idle.legs[0].chain[:2])
    result = edited("offset", idle, keys=f"2: {hip} pitch=-70; 2: {knee} pitch=80")
    assert (result.gait.points - idle.points)[round(2 * idle.clip.fps), 0, :, 2].min() > 0.15
    assert result.notes == ()


def test_a_key_that_would_pull_the_feet_up_is_missed_with_a_note():
    result = edited("offset", walk(), keys="2: Hips up=0.05")
    assert "missed for Hips at 120f" in str(result.notes[-1])
    assert slip_mm(result) < 2


def test_a_runner_who_ducks_keeps_its_feet_above_the_floor_and_its_loop_closed():
    cycle = edited("loop", capture("cmu/02_03.bvh").gait, span="cycle").gait
    result = edited("offset", cycle, keys="0.1: Hips up=-0.15", cutoff=3).gait
    assert result.points[..., 2].min() > cycle.points[..., 2].min() - 0.005
    assert rot.angle_between(result.clip.rotations[0], result.clip.rotations[-1]).max() < 2e-3


def test_a_key_past_half_a_turn_goes_the_way_that_it_was_typed():
    head = walk().clip.skeleton.names.index("Head")
    clip = edited("offset", walk(), keys="1: Head yaw=170; 1.7: Head yaw=190", clean=False).clip
    assert rot.angle_between(clip.rotations, walk().clip.rotations)[60:102, head].min() > 2.3
