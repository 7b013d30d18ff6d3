from functools import cache

import numpy as np
import pytest

from footslip_addon.edit.retarget.character import character_of
from footslip_addon.edit.retarget.retarget import RetargetSettings, retarget
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Clip, Pose, Skeleton, at_rest
from footslip_addon.motion.generate.hop import HopSettings, generate_hop
from footslip_addon.motion.rest_poses import reposed
from footslip_addon.motion.transforms import move_joint
from footslip_addon.slip.clean.root import root_motion
from footslip_addon.slip.contacts.foot import BALL

from ...support.boots import booted, without
from ...support.edits import capture, edited, spoiled
from ...support.samples import gait_of, slides_mm, walk

STOCKY = {"thigh": 0.6, "shin": 0.45, "hips": 1.2}
BONES = [("UpLeg", "Leg"), ("Leg", "Foot"), ("Arm", "ForeArm"), ("ForeArm", "Hand")]


def onto(gait, target, modelled=True, **options):
    target = target.gait() if hasattr(target, "skin") else target
    characters = character_of(gait), character_of(target, modelled=modelled)
    return retarget(*characters, RetargetSettings(**options))


@cache
def stocky_walk():
    return onto(walk(), booted(**STOCKY)).clip


def place(clip, name):
    return Pose(clip).position(clip.skeleton.names.index(name))


def degrees_off(source, clip):
    """(bones,): the mean angle between the limbs."""
    ways = [
        [
            rot.unit(place(c, side + end) - place(c, side + top))
            for side in ("Left", "Right")
            for top, end in BONES
        ]
        for c in (source, clip)
    ]
    return np.degrees(np.arccos(np.clip(rot.dot(*np.array(ways)), -1, 1))).mean(axis=1)


def with_joint(clip, name, parent, offset, above=None):
    """With one more joint, which hangs from `parent`, and from which `above` then hangs."""
    own = clip.skeleton
    at = own.names.index(parent) + 1 if parent else 0
    parents = [p + (p >= at) for p in own.parents]
    offsets, places = own.offsets.copy(), clip.translations.copy()
    if above:
        parents[child := own.names.index(above)] = at
        offsets[child] -= offset
        places[:, child] -= offset
    skeleton = Skeleton(
        (*own.names[:at], name, *own.names[at:]),
        (*parents[:at], at - 1, *parents[at:]),
        np.insert(offsets, at, offset, axis=0),
        np.insert(own.tips, at, 0, axis=0),
    )
    rotations = np.insert(clip.rotations, at, rot.IDENTITY, axis=1)
    return Clip(skeleton, rotations, np.insert(places, at, offset, axis=1), clip.fps)


@pytest.mark.parametrize("seed", range(5))
def test_any_build_walks_planted_on_its_own_soles(seed):
    random, source = np.random.default_rng(seed), walk()
    thigh, shin, hips = random.uniform([0.5, 0.5, 0.6], [1.4, 1.4, 1.6])
    figure = booted(thigh, shin, hips, *random.uniform([0.03, 0.2], [0.12, 0.3]), toes=seed > 0)
    result = onto(source, figure)
    lowest, vertices = figure.lowest(result.clip), figure.vertices(result.clip)
    assert lowest.min() > -0.004 and lowest[source.contacts.down.any(axis=2)].max() < 0.004
    flat = source.contacts.down.all(axis=2)
    moves = rot.norm(np.diff(vertices, axis=0)).max(axis=2)[flat[1:] & flat[:-1]]
    assert np.median(moves) < 0.0002
    assert degrees_off(source.clip, result.clip).max() < 8
    travel = [np.ptp(place(clip, "Hips")[:, 1]) for clip in (result.clip, source.clip)]
    assert travel[0] / travel[1] == pytest.approx((0.43 * thigh + 0.42 * shin) / 0.85, rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_the_rest_pose_of_the_source_does_not_matter(seed):
    """With every joint turned at random, no rest pose is left to go by."""
    clip = walk().clip
    turns = rot.unit(np.random.default_rng(seed).normal(size=(len(clip.skeleton), 4)))
    result = onto(gait_of(reposed(clip, turns)), booted(**STOCKY)).clip
    assert rot.norm(Pose(result).positions() - Pose(stocky_walk()).positions()).max() < 0.03


@pytest.mark.parametrize("degrees", [45, 90])
def test_the_arms_and_heading_that_a_target_rests_with_do_not_matter(degrees):
    skeleton = booted(**STOCKY).skeleton
    turns = np.tile(rot.IDENTITY, (len(skeleton), 1))
    for side, sign in (("Left", -1), ("Right", 1)):
        arm = skeleton.names.index(f"{side}Arm")
        turns[[arm, *skeleton.descendants(arm)]] = rot.from_rotvec(
            np.radians([0, sign * degrees, 0])
        )
    turns = rot.multiply(rot.about_axis(rot.UP, np.radians(2 * degrees)), turns)
    rests = [
        at_rest(s, 1, 30) for s in (skeleton, reposed(at_rest(skeleton, 1, 30), turns).skeleton)
    ]
    plain, other = (Pose(onto(walk(), gait_of(rest)).clip) for rest in rests)
    assert rot.norm(plain.positions() - other.positions()).max() < 1e-4
    hand = skeleton.names.index("LeftHand")
    palms = plain.rotation(hand), rot.multiply(other.rotation(hand), turns[hand])
    assert rot.angle_between(*palms).max() < 1e-3


def test_onto_its_own_skeleton_without_cleaning_nothing_changes():
    clip = spoiled(walk().clip, 1)
    result = onto(gait_of(clip), gait_of(clip[:40]), modelled=False, clean=False)
    assert rot.norm(Pose(result.clip).positions() - Pose(clip).positions()).max() < 1e-6


def test_a_map_counts_on_the_same_skeleton_too():
    source = character_of(walk(), {"left_upper_arm": "", "left_forearm": "", "left_hand": ""})
    clip = retarget(source, character_of(walk()), RetargetSettings(clean=False)).clip
    swings = [
        np.ptp((place(clip, f"{s}Hand") - place(clip, f"{s}Arm"))[:, 1]) for s in ("Left", "Right")
    ]
    assert swings[0] < swings[1] / 3


def test_a_noisy_source_is_cleaned_first():
    noisy = spoiled(walk().clip, 1, degrees=1.0, mm=5.0)
    result = onto(gait_of(noisy), booted())
    assert "source_cleaned" in [note.code for note in result.notes]
    assert np.mean(slides_mm(walk(), result.clip)) < 0.1 * np.mean(slides_mm(walk(), noisy))


def test_a_hop_keeps_its_flight():
    source, figure = gait_of(generate_hop(HopSettings())), booted(**STOCKY)
    clip, scale = onto(source, figure).clip, (0.43 * 0.6 + 0.42 * 0.45) / 0.85
    theirs, ours = source.points[..., 2].min(axis=(1, 2)), figure.lowest(clip).min(axis=1)
    assert (ours[theirs > 0.05] > 0.003).all() and (theirs > 0.05).any()
    assert ours.max() == pytest.approx(scale * theirs.max(), rel=0.35)


@pytest.mark.parametrize("in_place", [False, True])
def test_a_loop_stays_one_and_a_cycle_stays_on_the_spot(in_place):
    source, figure = edited("loop", walk()).gait, booted(**STOCKY)
    if in_place:
        source = gait_of(root_motion.with_travel(source, -root_motion.own_travel(source)))
    clip = onto(source, figure).clip
    after = figure.gait(clip)
    assert after.loop and after.loop.period == source.loop.period
    assert after.on_the_spot == in_place
    assert (rot.norm(after.loop.shift) < 0.001) == in_place
    assert figure.lowest(clip).min() > -0.004


def test_stairs_are_climbed_at_the_target_s_scale():
    source, figure = capture("cmu_from_amc/14_22.bvh").gait, booted(thigh=0.5, shin=0.5, toe=0.2)
    lowest = figure.lowest(onto(source, figure).clip)
    flat = source.contacts.down.all(axis=2)
    theirs = source.points[..., BALL, 2][flat] * 0.425 / source.leg_length
    assert np.ptp(theirs) > 0.2
    assert np.quantile(np.abs(lowest[flat] - theirs + np.quantile(theirs, 0.1)), 0.9) < 0.015


def test_narrow_hips_and_wide_boots_do_not_pass_through_each_other():
    figure = booted(hips=0.6, width=0.14)
    xs = figure.vertices(onto(walk(), figure).clip)[..., 0]
    assert np.median(xs[:, 0].min(axis=1) - xs[:, 1].max(axis=1)) > -0.01


def test_the_twist_of_a_hand_is_spread_over_the_forearm_s_twist_bone():
    clip = walk().clip.copy()
    clip.rotations[:, clip.skeleton.names.index("LeftHand")] = rot.about_axis(rot.UP, 1.2)
    rest = at_rest(booted(**STOCKY).skeleton, 1, 30)
    rest = with_joint(rest, "LeftForeArmTwist", "LeftForeArm", np.array([0, 0, -0.125]))
    result = onto(gait_of(clip), gait_of(rest)).clip
    hand, twist = (result.skeleton.names.index(f"Left{name}") for name in ("Hand", "ForeArmTwist"))
    assert np.allclose(rot.to_rotvec(result.rotations[:, hand]), [0, 0, 1.2], atol=0.03)
    assert np.allclose(rot.to_rotvec(result.rotations[:, twist]), [0, 0, 0.6], atol=0.03)


def test_a_longer_spine_bends_as_far_and_evenly():
    clip = walk().clip.copy()
    bend = rot.about_axis(np.array([1.0, 0, 0]), 0.4)
    for name in ("Spine", "Chest"):
        clip.rotations[:, clip.skeleton.names.index(name)] = bend
    rest = at_rest(booted(**STOCKY).skeleton, 1, 30)
    rest = with_joint(rest, "Spine1", "Spine", np.array([0, 0, 0.085]), above="Chest")
    result = onto(gait_of(clip), gait_of(rest)).clip
    spine = [result.skeleton.names.index(name) for name in ("Spine", "Spine1", "Chest")]
    angles = rot.to_rotvec(result.rotations[0, spine])[:, 0]
    assert angles.sum() == pytest.approx(0.8, abs=0.01) and angles.min() > 0.15


def test_root_motion_stays_on_a_root_bone():
    source = with_joint(walk().clip, "Root", None, np.zeros(3), above="Hips")
    path = np.outer(source.times, [0, -1.2, 0])
    for joint, sign in ((0, 1), (1, -1)):
        move_joint(source, Pose(source), joint, sign * path)
    rest = with_joint(at_rest(booted(0.5, 0.5).skeleton, 1, 30), "Root", None, np.zeros(3), "Hips")
    assert np.allclose(
        place(onto(gait_of(source), gait_of(rest)).clip, "Root"), path / 2, atol=1e-6
    )
    assert not place(onto(walk(), gait_of(rest)).clip, "Root").any()


def test_arms_that_the_source_lacks_hang_down():
    result = onto(gait_of(without(walk().clip, "Shoulder|Arm|Hand")), booted()).clip
    assert rot.unit(place(result, "LeftHand") - place(result, "LeftArm"))[:, 2].max() < -0.9


def test_arms_without_hands_are_driven():
    source = walk().clip
    result = onto(walk(), gait_of(without(at_rest(booted(**STOCKY).skeleton, 1, 30), "Hand"))).clip
    ways = [rot.unit(place(c, "LeftForeArm") - place(c, "LeftArm")) for c in (source, result)]
    assert np.allclose(*ways, atol=1e-6)
