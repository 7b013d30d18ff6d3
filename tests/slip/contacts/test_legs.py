import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.save import save_clips
from footslip_addon.motion import rotations as rot
from footslip_addon.motion import signals
from footslip_addon.motion.clip import Clip, Pose, Skeleton, from_world
from footslip_addon.slip.contacts.ground import find_ground
from footslip_addon.slip.contacts.legs import LegSettings, find_legs
from footslip_addon.stimuli.character.body import anatomy_of

from ...support import reference
from ...support.samples import REAL_FILES, catalogue, cleaned, gait_of, opened, real, slipping, walk

PARTS = ("UpLeg", "Leg", "Foot", "ToeBase")


def renamed(clip, names):
    return replace(clip, skeleton=replace(clip.skeleton, names=tuple(names)))


def found(clip, **settings):
    legs = find_legs(clip, LegSettings(**settings))
    return [(leg.hip, leg.knee, leg.ankle, leg.ball) for leg in legs]


def without(clip, doomed):
    old = clip.skeleton
    kept = [j for j in range(len(old)) if not any(doomed in old.names[k] for k in old.lineage(j))]
    parents = tuple(kept.index(old.parents[j]) if j else -1 for j in kept)
    skeleton = Skeleton(
        tuple(old.names[j] for j in kept), parents, old.offsets[kept], old.tips[kept]
    )
    return Clip(skeleton, clip.rotations[:, kept], clip.translations[:, kept], clip.fps)


@pytest.mark.parametrize(
    "style",
    [
        ("thigh_{s}", "calf_{s}", "foot_{s}", "ball_{s}"),
        ("DEF-thigh.{S}", "DEF-shin.{S}", "DEF-foot.{S}", "DEF-toe.{S}"),
        ("Bip01 {S} Thigh", "Bip01 {S} Calf", "Bip01 {S} Foot", "Bip01 {S} Toe0"),
        ("{S}_Hip", "{S}_Knee", "{S}_Ankle", "{S}_Foot"),
        ("{s}femur", "{s}tibia", "{s}foot", "{s}toes"),
        ("股", "膝", "足首", "つま先"),
    ],
)
def test_naming_styles(style):
    clip = walk().clip
    new = {
        side + part: name.format(s=side[0].lower(), S=side[0])
        for side in ("Left", "Right")
        for part, name in zip(PARTS, style, strict=True)
    }
    expected = [tuple(clip.skeleton.names.index(s + p) for p in PARTS) for s in ("Left", "Right")]
    assert found(renamed(clip, [new.get(name, name) for name in clip.skeleton.names])) == expected


@pytest.mark.parametrize("name", REAL_FILES)
def test_a_human_skeleton_needs_no_names(name):
    if "dog" in catalogue(name)["unit"]:
        pytest.skip("by shape alone, a dog's tail is as good a limb as its legs")
    clip = opened(real(name)).clip
    assert found(renamed(clip, ["joint"] * len(clip.skeleton))) == found(clip)


def test_twist_joints_in_the_chain_are_passed_over():
    clip = walk().clip
    old, knee = clip.skeleton, clip.skeleton.names.index("LeftLeg")
    half = old.offsets[knee] / 2
    parents = [parent + (parent >= knee) for parent in old.parents]
    offsets = np.insert(old.offsets, knee, half, axis=0)
    offsets[knee + 1] = half
    skeleton = Skeleton(
        (*old.names[:knee], "LeftUpLegRoll", *old.names[knee:]),
        (*parents[: knee + 1], knee, *parents[knee + 1 :]),
        offsets,
        np.insert(old.tips, knee, 0, axis=0),
    )
    translations = np.tile(offsets, (len(clip), 1, 1))
    twisted = Clip(skeleton, np.insert(clip.rotations, knee, rot.IDENTITY, 1), translations, 60)
    assert [skeleton.names[j] for j in found(twisted)[0]] == [f"Left{part}" for part in PARTS]


@pytest.mark.parametrize("named", [True, False])
def test_arms_are_not_taken_for_missing_legs(named):
    torso = without(walk().clip, "UpLeg")
    with pytest.raises(FootslipError, match="no legs found"):
        found(torso if named else renamed(torso, ["joint"] * len(torso.skeleton)))


def test_overrides():
    clip = walk().clip
    left, right = found(clip)
    assert found(clip, left_leg="rightupleg, RightLeg; RightFoot") == [right, left]
    with pytest.raises(FootslipError, match="nearest is LeftFoot"):
        found(clip, left_leg="LeftUpLeg,LeftLeg,LeftFot")
    with pytest.raises(FootslipError, match="each below the last"):
        found(clip, left_leg="LeftFoot,LeftLeg,LeftUpLeg")


@pytest.mark.parametrize("name", ["cmu/02_01.bvh", "cmu_daz/09_01.bvh", "smpl/SMPL.bvh"])
def test_a_mannequin_needs_no_names_to_find_the_arms(name):
    clip = opened(real(name)).gait.clip
    gait = gait_of(renamed(clip, ["joint"] * len(clip.skeleton)))
    names, parts = clip.skeleton.names, anatomy_of(gait, find_ground(gait)).parts
    assert sum(bool(re.search("ForeArm|Elbow", names[p.end or 0])) for p in parts) == 2
    assert not any(re.search("Collar|tShoulder", names[part.joint]) for part in parts)


def six_legged(clip):
    """The walk's legs three times over, each pair half a metre behind the last."""
    old = clip.skeleton
    legs = [j for j in range(len(old)) if any("UpLeg" in old.names[k] for k in old.lineage(j))]
    rows = [*range(len(old)), *legs, *legs]
    names, parents, translations = list(old.names), list(old.parents), clip.translations[:, rows]
    for copy in (1, 2):
        new = {joint: len(names) + index for index, joint in enumerate(legs)}
        names += [f"{old.names[joint]}{copy}" for joint in legs]
        parents += [new.get(old.parents[joint], old.parents[joint]) for joint in legs]
        translations[:, [new[j] for j in legs if old.parents[j] not in new], 1] += 0.5 * copy
    skeleton = Skeleton(tuple(names), tuple(parents), translations[0], old.tips[rows])
    return Clip(skeleton, clip.rotations[:, rows], translations, clip.fps)


def test_six_legs_are_found_or_named_and_all_cleaned():
    clip = six_legged(slipping(1.1).clip)
    gait = gait_of(clip)
    assert sorted(leg.side for leg in gait.legs) == ["left"] * 3 + ["right"] * 3
    result = cleaned(gait)
    assert result.after_mm < 1 < 50 < result.before_mm
    assert {stance.foot for stance in result.gait.stances} == set(range(6))

    first = {"left_leg": "LeftUpLeg,LeftLeg,LeftFoot", "right_leg": "RightUpLeg,RightLeg,RightFoot"}
    assert len(found(clip, **first, more_legs="None")) == 2
    legs = find_legs(clip, LegSettings(**first, more_legs="rightupleg2,RightLeg2,RightFoot2;"))
    assert [leg.name for leg in legs] == ["left", "right", "right 2"]
    with pytest.raises(FootslipError, match="separate branches"):
        found(clip, **first, more_legs=first["left_leg"])


BUILDS = {
    "long first": (0.6, 0.28, 0.28),
    "long second": (0.24, 0.62, 0.3),
    "long third": (0.27, 0.36, 0.56),
    "even": (0.4, 0.4, 0.38),
    "werewolf": (0.46, 0.44, 0.27),
}
LEG_NAMES = {
    "telling": ("Thigh", "Calf", "HorseLink", "Foot"),
    "human": ("UpLeg", "Leg", "Foot", "Toe"),
    "none": ("A", "B", "C", "D"),
}


def three_boned(clip, bones, names=LEG_NAMES["telling"], foot="flat"):
    """The walk on legs of three bones, which end on its ankles or else on the balls of its feet."""
    old, pose, (first, second, third) = clip.skeleton, Pose(clip), bones
    body = range(old.names.index("LeftUpLeg"))
    lift = (0.2 if foot == "flat" else 0.12) * rot.UP
    joints = [
        (old.names[j], old.parents[j], pose.position(j) + lift, pose.rotation(j), old.tips[j])
        for j in body
    ]
    for side in ("Left", "Right"):
        top, ankle, ball = (old.names.index(side + part) for part in ("UpLeg", "Foot", "ToeBase"))
        last = ankle if foot == "flat" else ball
        hip, end = pose.position(top) + lift, pose.position(last)
        hock = end + third * rot.rotate(rot.from_rotvec(np.r_[-0.4, 0, 0]), rot.unit(hip - end))
        span = rot.norm(hock - hip)
        lead = np.arccos(np.minimum((first**2 + span**2 - second**2) / (2 * first * span), 1))
        thigh = rot.rotate(rot.about_axis(np.eye(3)[0], -lead), rot.unit(hock - hip))
        places = [hip, hip + first * thigh, hock, end]
        turns = [rot.arc(-rot.UP, b - a) for a, b in pairwise(places)]
        turns.append(turns[-1] if foot == "none" else pose.rotation(last))
        for k, name in enumerate(names):
            tip = old.tips[last] * (k == 3 and foot == "toes")
            joints.append((side + name, len(joints) - 1 if k else 0, places[k], turns[k], tip))
        if foot == "flat":
            toe = (pose.position(ball), pose.rotation(ball), old.tips[ball])
            joints.append((side + "Claw", len(joints) - 1, *toe))
    labels, parents, places, turns, tips = zip(*joints, strict=True)
    skeleton = Skeleton(labels, parents, np.zeros((len(labels), 3)), np.array(tips))
    new = from_world(skeleton, np.stack(places, axis=1), np.stack(turns, axis=1), clip.fps)
    offsets = np.median(new.translations, axis=0)
    new.translations[:, 1:] = offsets[1:]
    return replace(new, skeleton=replace(skeleton, offsets=offsets))


@pytest.mark.parametrize("foot", ["flat", "toes", "none"])
@pytest.mark.parametrize("names", LEG_NAMES)
@pytest.mark.parametrize("build", BUILDS)
def test_a_leg_of_three_bones_ends_on_its_foot(build, names, foot):
    clip = three_boned(walk().clip, BUILDS[build], LEG_NAMES[names], foot)
    index, (hip, *_, end) = clip.skeleton.names.index, LEG_NAMES[names]
    expected = [(index(side + hip), index(side + end)) for side in ("Left", "Right")]
    if names == "none":
        clip = renamed(clip, ["joint"] * len(clip.skeleton))
    assert [(leg[0], leg[2]) for leg in found(clip)] == expected


@pytest.mark.parametrize("foot", ["flat", "toes", "none"])
@pytest.mark.parametrize("build", BUILDS)
def test_a_leg_of_three_bones_is_planted_on_the_floor(build, foot, tmp_path):
    true = three_boned(walk().clip, BUILDS[build], foot=foot)
    given = true.copy()
    given.translations[:, 0, 1] *= 1.06
    save_clips({"clip": true}, tmp_path / "true.bvh")
    save_clips({"clip": given}, tmp_path / "given.bvh")
    capture = opened(tmp_path / "given.bvh", units="cm")
    assert capture.space.floor == 0
    capture.save(cleaned(capture.gait).clip, tmp_path / "out.bvh")
    before, after = (reference.read(tmp_path / f"{name}.bvh") for name in ("true", "out"))
    for side in ("Left", "Right"):
        sole = side + ("Claw" if foot == "flat" else "Foot")
        rests = np.linalg.norm(np.diff(before.at(sole), axis=0), axis=1) < 1e-3
        for start, stop in signals.runs(rests):
            path = after.at(sole)[start + 2 : stop - 1]
            assert len(path) < 2 or np.ptp(path, axis=0).max() < 0.5  # centimetres
        assert np.abs(after.at(sole) - before.at(sole))[1:][rests, 1].max() < 1.5
        # The knee and the hock stay bent their own ways, by about as much.
        bends = []
        for reading in (before, after):
            bones = np.diff([reading.at(side + name) for name in LEG_NAMES["telling"]], axis=0)
            bends.append(np.diff(np.arctan2(bones[..., 2], -bones[..., 1]), axis=0))
        assert np.degrees(np.abs(bends[1] - bends[0])).max() < 20


@pytest.mark.parametrize("seated", [False, True])
def test_a_large_flat_foot_is_not_a_third_bone(seated):
    clip, names = walk().clip.copy(), walk().clip.skeleton.names
    clip.translations[:, [j for j, name in enumerate(names) if "Toe" in name], 1] *= 2.2
    clip = replace(clip, skeleton=replace(clip.skeleton, offsets=clip.translations[0]))
    if seated:
        for side in ("Left", "Right"):
            for part, angle in (("UpLeg", -1.5), ("Leg", 1.5), ("Foot", 0.0)):
                clip.rotations[:, names.index(side + part)] = rot.about_axis(np.eye(3)[0], angle)
    assert found(clip) == found(walk().clip)


def test_the_dog_keeps_its_legs():
    capture = opened(real("quadruped/dog_quad_walkrun_007.bvh"))
    assert [leg.listed(capture.clip.skeleton) for leg in capture.legs[::2]] == [
        "b_LeftLegUpper, b_LeftLeg, b_LeftAnkle, b_LeftToe",
        "b_LeftArm, b_LeftForeArm, b_LeftHand, b__LeftFinger",
    ]
