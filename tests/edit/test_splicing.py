from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.edit.footfalls import footfalls
from footslip_addon.errors import FootslipError
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Skeleton, at_rest
from footslip_addon.motion.transforms import transform_clip

from ..support.edits import S_CURVE, capture, edited, scored_edit, slip_mm
from ..support.samples import cleaned, gait_of, walk

WALK, RUN = "cmu/02_01.bvh", "cmu/02_03.bvh"


def speed(gait, rows=slice(None)):
    path = rot.horizontal(gait.pose.position(0))[rows]
    return rot.norm(path[-1] - path[0]) / (len(path) - 1) * gait.clip.fps


@pytest.mark.parametrize(
    ("name", "files", "options"),
    [
        ("join", ["cmu/02_01.bvh", RUN], {}),
        ("join", ["cmu_from_amc/38_01.bvh", "cmu_from_amc/16_41.bvh"], {}),
        ("blend", ["cmu/07_01.bvh", "cmu/35_01.bvh"], {}),
        ("blend", ["cmu/16_15.bvh", "cmu_from_amc/39_01.bvh"], {}),
        ("blend", ["cmu/16_15.bvh", RUN], {"keys": "2=0, 3=1"}),
        ("blend", ["cmu/02_04.bvh", "cmu/35_01.bvh"], {"keys": "3=0, 3.8=1"}),
        ("blend", ["cmu/35_01.bvh", "accad/Male1_B3_Walk.bvh"], {}),
        ("loop", ["cmu/07_01.bvh"], {"laps": 3}),
        ("loop", [RUN], {"laps": 3}),
        ("follow", ["cmu/35_01.bvh"], {"path": S_CURVE}),
        ("follow", [RUN], {"path": S_CURVE}),
        ("follow", ["cmu_daz/09_01.bvh"], {"path": S_CURVE}),
    ],
)
def test_real_captures_end_planted_and_without_a_jerk(name, files, options):
    scores = scored_edit(name, *files, **options)
    assert max(scores["slip"], scores["labelled slip"]) <= 2
    assert max(scores["seam"], scores["seam over 50 ms"]) <= 1.5
    assert scored_edit(name, *files, clean=False, **options)["slip"] > 5


def test_a_join_keeps_both_clips_and_goes_on_the_way_that_the_first_went():
    first, second = walk(speed=0.8), walk(speed=1.6, fps=30)
    elsewhere = gait_of(
        transform_clip(second.clip, rot.about_axis(rot.UP, 2.0), np.array([5, 9, 0]))
    )
    result = edited("join", first, elsewhere, first, clean=False)
    assert result.clip.rotations[:120] == pytest.approx(first.clip.rotations[:120], abs=1e-3)
    seams = (60 * np.array(result.seams)).astype(int)
    assert speed(result.gait, slice(seams[0] + 30, seams[1] - 30)) == pytest.approx(1.6, abs=0.05)
    assert speed(result.gait, slice(-90, None)) == pytest.approx(0.8, abs=0.05)
    assert np.abs(result.gait.pose.position(0)[:, 0]).max() < 0.25
    assert len(result.clip) > 0.7 * 3 * 240
    assert np.abs(np.diff([foot for _, foot in footfalls(result.gait)])).min() == 1


@pytest.mark.parametrize("weight", [0, 0.5, 1])
def test_a_blend_lies_between_its_clips_in_speed_and_cadence(weight):
    slow, quick = walk(speed=0.7), walk(speed=1.7)
    turned = gait_of(
        transform_clip(quick.clip[25:], rot.about_axis(rot.UP, 3.0), np.array([2, 0, 0]))
    )
    result = edited("blend", slow, turned, weight=weight)

    def step(gait):
        return np.median(np.diff([time for time, _ in footfalls(gait)]))

    time = (1 - weight) * step(slow) + weight * step(quick)
    length = (1 - weight) * step(slow) * 0.7 + weight * step(quick) * 1.7
    assert (step(result.gait), speed(result.gait)) == pytest.approx((time, length / time), rel=0.05)
    assert np.ptp(result.gait.pose.position(0)[:, 0]) < 0.15
    assert slip_mm(result) < 2


@pytest.mark.parametrize("backwards", [False, True])
def test_a_changing_weight_goes_from_one_clip_to_the_other_and_back(backwards):
    slow, quick = walk(speed=0.7, seconds=8), walk(speed=1.7, seconds=3.5)
    clips, (out, back) = ((quick, slow), (0, 1)) if backwards else ((slow, quick), (1, 0))
    result = edited("blend", *clips, keys=f"3={back}, 3.5={out}, 4.5={out}, 300f={back}")
    speeds = [speed(result.gait, slice(a, b)) for a, b in ((0, 181), (210, 271), (300, None))]
    assert speeds == pytest.approx([0.7, 1.7, 0.7], abs=0.06)
    moved = result.gait.pose.positions()[:150] - slow.pose.positions()[:150]
    assert np.abs(moved - moved[0, 0]).max() < 0.05
    assert np.abs(np.diff([foot for _, foot in footfalls(result.gait)])).min() == 1
    assert (result.notes, slip_mm(result) < 2) == ((), True)


def test_a_standing_figure_steps_off_and_a_key_that_is_too_late_is_named():
    standing, walking = capture("cmu/143_35.bvh").gait.within(slice(400)), capture(WALK).gait
    result = edited("blend", standing, walking, keys="1=0, 2=1")
    assert result.clip.times[-1] == pytest.approx(1 + walking.clip.times[-1], abs=0.02)
    assert slip_mm(result) < 2
    late = edited("blend", walking, walking, keys="2=0, 9=1", clean=False)
    assert "before the weight's key at 9.00 s" in str(late.notes[-1])


def test_two_cycles_on_the_spot_blend_into_one():
    loops = (edited("loop", walk(speed=v), span="cycle").gait for v in (0.8, 1.6))
    cycles = [cleaned(gait, method="root", in_place=True).gait for gait in loops]
    keyed = edited("blend", *cycles, keys="1=0, 3=1").gait
    assert keyed.on_the_spot
    assert keyed.clip.times[-1] == pytest.approx(3 + cycles[1].clip.times[-1], abs=0.02)
    result = edited("blend", *cycles).gait
    assert (result.on_the_spot, bool(result.loop)) == (True, True)
    assert 0.9 < result.clip.times[-1] < 1.4


@pytest.mark.parametrize("span", ["longest", "cycle", "whole"])
def test_a_loop_ends_in_its_first_pose_and_heading(span):
    source = capture("cmu/16_15.bvh").gait
    result = edited("loop", source, span=span, laps=2)
    clip, half = result.clip, len(result.clip) // 2
    assert rot.angle_between(clip.rotations[:half], clip.rotations[half:-1]).max() < 1e-3
    assert rot.angle_between(clip.rotations[0], clip.rotations[-1]).max() < 1e-3
    assert np.ptp(clip.translations[::half, 0, 2]) < 1e-4
    assert half == pytest.approx({"longest": 420, "cycle": 140, "whole": 470}[span], abs=12)


def test_a_walk_keeps_to_its_curve_at_the_speeds_asked_for():
    angles = np.linspace(0, 2 * np.pi, 13)
    ring = "; ".join(f"{2 * np.cos(a):.4f} {2 * np.sin(a):.4f}" for a in angles)
    result = edited("follow", walk(), path=ring, speed="0=0.6, 2=0.6, 4=1.8, 5=1.8, 6=0, 7=0, 8=1")
    hips = result.gait.pose.position(0)
    assert rot.norm(rot.horizontal(hips)) == pytest.approx(2, abs=0.2)
    gone = 2 * np.unwrap(np.arctan2(hips[:, 1], hips[:, 0]))
    assert np.diff(gone[[0, 120, 240, 300, 360, 420]]) == pytest.approx(
        [1.2, 2.4, 1.8, 0.9, 0], abs=0.05
    )
    assert gone[-1] == pytest.approx(4 * np.pi, abs=0.05)
    assert np.ptp(result.clip.rotations[365:415], axis=0).max() < 0.01
    left = result.gait.pose.position(result.gait.legs[0].hip) - hips
    assert rot.dot(rot.unit(rot.horizontal(left)), -rot.unit(rot.horizontal(hips))).min() > 0.97
    # The phase goes by distance, so the steps are evenly spaced however slow they are.
    strikes = np.flatnonzero(np.diff(result.down[:, 0].astype(int)) > 0)
    assert np.ptp(np.diff(gone[strikes])) < 0.06
    for foot, leg in enumerate(result.gait.legs):
        flat = result.gait.contacts.down[:, foot].all(axis=1) & result.down[:, foot]
        twist = rot.spin(result.gait.pose.rotation(leg.ankle))[flat[1:] & flat[:-1], 2]
        assert abs(np.degrees(twist.sum())) / len(strikes) < 1


def test_a_closed_curve_loops_a_slope_is_climbed_and_a_runner_leans():
    assert edited("follow", walk(), path="0,0; 3,0; 3,3; 0,3; 0,0").gait.loop
    hill = edited("follow", walk(), path="0,0,0; 6,0,0.9")
    balls = hill.gait.points[:, :, 1][hill.gait.contacts.down.all(axis=2)]
    assert balls[:, 2] - 0.15 * balls[:, 0] == pytest.approx(0.02, abs=0.012)
    assert slip_mm(hill) < 2
    run = capture(RUN).gait
    leaning, upright = (
        edited("follow", run, path="3,0; 0,3; -3,0; 0,-3; 3,0", lean=v).gait for v in (1, 0)
    )
    head = run.clip.skeleton.names.index("Head")
    radii = [
        rot.norm(rot.horizontal(each.pose.position(head))).mean() for each in (upright, leaning)
    ]
    assert 0.2 < radii[0] - radii[1] < 0.5


def test_a_cycle_on_the_spot_can_follow_and_a_standing_figure_cannot():
    loop = edited("loop", walk(), span="cycle").gait
    result = edited("follow", cleaned(loop, method="root", in_place=True).gait, path="0,0; 6,0")
    assert (speed(result.gait), slip_mm(result) < 2) == (pytest.approx(1.2, abs=0.05), True)
    with pytest.raises(FootslipError, match="no walk or run"):
        edited("follow", capture("lafan_like/idle.bvh").gait, path=S_CURVE)


@pytest.mark.parametrize("rest", ["t", "a", "down"])
@pytest.mark.parametrize("name", ["cmu/02_01.bvh", "cmu_daz/09_01.bvh", "smpl/SMPL.bvh"])
def test_a_new_rest_pose_is_what_it_says_and_leaves_the_motion(name, rest):
    source = capture(name).gait
    result = edited("repose", source, rest=rest, clean=False).gait
    assert np.abs(result.pose.positions() - source.pose.positions()).max() < 1e-9
    skeleton = result.clip.skeleton
    names = [name.rpartition("0511_")[2] for name in skeleton.names]
    at = dict(zip(names, skeleton.rest_positions(), strict=True))
    elbow, wrist = next(
        (at[a], at[b])
        for a, b in (("LeftForeArm", "LeftHand"), ("lForeArm", "lHand"), ("L_Elbow", "L_Wrist"))
        if a in at
    )
    hip, _, ankle = skeleton.rest_positions()[list(source.legs[0].chain)]
    droop = np.degrees(np.arcsin(np.clip(rot.unit(wrist - elbow) @ rot.unit(ankle - hip), -1, 1)))
    assert droop == pytest.approx({"t": 0, "a": 45, "down": 90}[rest], abs=0.01)


def test_clips_with_different_rest_poses_combine_as_if_they_had_one():
    first, second = (capture(name).gait for name in ("cmu/02_01.bvh", RUN))
    lowered = edited("repose", second, rest="down", clean=False).gait
    assert rot.angle_between(lowered.clip.rotations, second.clip.rotations).max() > 1.5
    plain, mixed = (edited("join", first, each, clean=False).gait for each in (second, lowered))
    assert np.abs(plain.pose.positions() - mixed.pose.positions()).max() < 0.002
    back = edited("repose", lowered, first, clean=False).clip
    assert back.skeleton.offsets == pytest.approx(first.clip.skeleton.offsets, abs=1e-4)


def test_skeletons_that_can_be_neither_matched_nor_retargeted_are_told_joint_by_joint():
    dog = capture("quadruped/dog_quad_walkrun_007.bvh").gait
    names = tuple(name.replace("b_Spine1", "Back") for name in dog.clip.skeleton.names)
    odd = dog.with_clip(replace(dog.clip, skeleton=replace(dog.clip.skeleton, names=names)))
    cause = "^b: .*it lacks b_Spine1; only it has Back.*Nor can the first be .*not a biped"
    with pytest.raises(FootslipError, match=cause):
        edited("join", dog, odd)


def test_letter_case_and_prefixes_do_not_matter():
    clip = walk().clip
    prefixed = replace(clip.skeleton, names=tuple(f"rig:{n.upper()}" for n in clip.skeleton.names))
    assert (
        edited("blend", walk(), gait_of(replace(clip, skeleton=prefixed))).clip.skeleton
        is clip.skeleton
    )


@pytest.mark.parametrize(
    ("name", "span"),
    [
        ("cmu_daz/10_03.bvh", "longest"),
        ("parser_tests/threejs_pirouette.bvh", "cycle"),
        ("cmu_from_amc/14_22.bvh", "cycle"),
    ],
)
def test_a_loop_is_closed_even_on_one_foot(name, span):
    clip = edited("loop", capture(name).gait, span=span).clip
    assert rot.angle_between(clip.rotations[0, 1:], clip.rotations[-1, 1:]).max() < 2e-3


def test_a_short_turning_run_loops_on_a_whole_stride():
    result = edited("loop", capture("cmu_from_amc/16_41.bvh").gait, span="cycle", laps=3)
    assert [foot for _, foot in footfalls(result.gait)][:4] in ([0, 1, 0, 1], [1, 0, 1, 0])


def test_no_joint_flips_where_two_clips_are_half_a_turn_apart():
    clip, arm = walk().clip.copy(), walk().clip.skeleton.names.index("LeftArm")
    clip.rotations[:, arm] = rot.about_axis(np.eye(3)[0], np.linspace(2.4, 3.9, len(clip)))
    found = edited("blend", walk(), gait_of(clip), clean=False).clip
    assert rot.norm(rot.spin(found.rotations[:, arm])).max() < 0.05


def test_a_short_clip_joined_to_itself_gets_longer():
    run = capture(RUN).gait
    assert len(edited("join", run, run).clip) > 1.4 * len(run.clip)


def test_a_root_that_stands_still_does_so_on_every_lap():
    own = walk().clip
    bones = own.skeleton
    skeleton = Skeleton(
        ("Root", *bones.names),
        (-1, *(parent + 1 for parent in bones.parents)),
        *(np.pad(each, ((1, 0), (0, 0))) for each in (bones.offsets, bones.tips)),
    )
    clip = at_rest(skeleton, len(own), own.fps)
    clip.rotations[:, 1:], clip.translations[:, 1:] = own.rotations, own.translations
    found = edited("loop", gait_of(clip), laps=3).clip
    assert not found.translations[:, 0].any()
    assert rot.norm(np.diff(found.translations[:, 1], axis=0)).max() < 0.03


def test_a_path_that_doubles_back_is_a_quick_turn_and_not_a_flip():
    result = edited("follow", walk(), path="0,0; 3,0; 0,0")
    assert rot.norm(rot.spin(result.clip.rotations[:, 0])).max() < 0.2
    assert "tight" in str(result.notes[0])
