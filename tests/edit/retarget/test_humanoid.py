import json
import struct
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from footslip_addon.edit.retarget.bone_map import names_of
from footslip_addon.edit.retarget.humanoid import find_humanoid, leg_settings
from footslip_addon.edit.retarget.roles import ROLES
from footslip_addon.errors import FootslipError
from footslip_addon.formats.load import open_captures
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose, at_rest
from footslip_addon.motion.hierarchy import reparented
from footslip_addon.slip.contacts.legs import LegSettings, find_legs

from ...support.families import EXTRAS, FAMILIES, body
from ...support.samples import beside


def humanoid_of(clip, **names):
    return find_humanoid(clip, find_legs(clip, leg_settings(names)), names)


def found(clip, true_names=None, **names):
    joints = humanoid_of(clip, **names).joints
    return {role: (true_names or clip.skeleton.names)[joint] for role, joint in joints.items()}


@cache
def poses_in(name):
    capture = open_captures(beside(name), ImportSettings(floor="0")).capture(0)
    return capture.clip[capture.first_frame :].sparse(12)


def disguised(clip, seed):
    """With no names, its siblings in another order, and its true names."""
    rng, skeleton, order = np.random.default_rng(seed), clip.skeleton, []
    pending = list(skeleton.roots)
    while pending:
        order.append(joint := pending.pop(rng.integers(len(pending))))
        pending += skeleton.children[joint]
    clip = reparented(clip, skeleton.parents, order)
    nameless = replace(clip.skeleton, names=tuple(f"Bone{k}" for k in range(len(order))))
    return replace(clip, skeleton=nameless), clip.skeleton.names


@pytest.mark.parametrize("nameless", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_of_any_build_and_pose_with_anything_on_it(family, nameless):
    for seed in range(3):
        rng = np.random.default_rng([seed, nameless, *family.encode()])
        made = body(family, rng, [extra for extra in EXTRAS if rng.random() < 0.3])
        # In a pose, the hands of an exported IK rig would be left behind.
        posed = seed % 2 and family != "exported ik"
        assert found(*made.clip(rng, nameless, posed)) == made.roles, seed


@pytest.mark.parametrize("family", FAMILIES)
def test_only_roles_that_no_name_confirms_are_guesses(family):
    made = body(family)
    unnamed = {"rigify": {"hips", "neck", "head"}, "kinect": {"hips"}}
    assert humanoid_of(made.clip()[0]).guessed == unnamed.get(family, set())
    nameless, names = made.clip(nameless=True)
    given = humanoid_of(nameless, head=f"Bone{names.index(made.roles['head'])}")
    assert given.guessed == made.roles.keys() - {"head"}


@pytest.mark.parametrize("nameless", [False, True])
@pytest.mark.parametrize("family", ["mixamo", "smpl-x"])
@pytest.mark.parametrize(
    "lacks",
    [
        ("toes",),
        ("ring_1", "little_1"),
        ("middle_1", "ring_1", "little_1"),
        ("thumb_1", "index_1", "middle_1", "ring_1", "little_1"),
        ("shoulder",),
        ("neck",),
    ],
)
def test_a_missing_part_is_left_out(lacks, family, nameless):
    made = body(family).remove(*lacks)
    if lacks == ("toes",) or not nameless or lacks != ("shoulder",):
        assert found(*made.clip(nameless=nameless)) == made.roles
    else:  # with no arms and no names, nothing says where the chest ends
        assert found(*made.clip(nameless=True)).keys() == made.roles.keys()


@pytest.mark.parametrize("nameless", [False, True])
@pytest.mark.parametrize("lacks", ["neck", "shoulder"])
def test_a_head_or_arm_may_hang_from_the_chest(lacks, nameless):
    made = body("unreal 4").remove(lacks, branch=False)
    assert found(*made.clip(nameless=nameless)) == made.roles


def test_an_arm_may_end_in_its_forearm():
    made = body("mixamo").remove("hand")
    assert found(*made.clip()) == made.roles


def test_one_arm_is_found_by_its_names_and_wings_are_no_arms():
    made = body("mixamo").remove("left_shoulder")
    assert found(*made.clip()) == made.roles
    bird = body("mixamo", extras=["Wing_@", "Cape_@"]).remove("shoulder")
    assert found(*bird.clip()) == bird.roles


def test_hands_that_hang_from_the_root_are_given_to_their_forearms():
    clip, names = body("exported ik").clip()
    loose = {names[joint]: names[parent] for joint, parent in humanoid_of(clip).loose.items()}
    assert loose == {"Hand.L": "LowerArm.L", "Hand.R": "LowerArm.R"}
    assert humanoid_of(body("unreal 5").clip()[0]).loose == {}


def test_a_vrm_is_mapped_as_its_own_map_says():
    data = beside("characters/avatar.vrm").read_bytes()
    tree = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    extension = tree["extensions"].get("VRM") or tree["extensions"]["VRMC_vrm"]
    bones = extension["humanoid"]["humanBones"]
    nodes = [each["node"] for each in (bones if isinstance(bones, list) else bones.values())]
    own = open_captures(beside("characters/avatar.vrm"), ImportSettings()).file.humanoid
    assert set(ROLES[:20]) < set(own) <= set(ROLES)
    assert {tree["nodes"][node]["name"] for node in nodes} - set(own.values()) == {"Spine"}
    clip = poses_in("characters/avatar.vrm")
    assert found(clip) == found(*disguised(clip, 0))
    assert own.items() <= found(clip).items()


# Hips, chest, neck, head, and on the left the toes, shoulder, upper arm, hand and index_1.
REAL = {
    "characters/knight.glb": "hips chest - head toes.l - upperarm.l wrist.l -",
    "characters/man.glb":
        "pelvis spine_03 neck_01 head ball_l clavicle_l upperarm_l hand_l index_01_l",
    "characters/cesium_man.gltf": "Node_2 Node_12 Node_19 Node_20 Node_10 - Node_16 Node_18 -",
    "formats/pab_walk.fbx":
        "Pelvis Spine3 Neck Head LeftFootThumb1 LeftShoulder LeftArm Lefthand LeftHandIndex1",
    "formats/mdm_results.npy":
        "pelvis spine3 neck head left_foot left_collar left_shoulder left_wrist -",
    "formats/kimodo_soma.npz": "Hips Chest Neck1 Head LeftToeBase LeftShoulder LeftArm LeftHand -",
    "mocap/cmu/02_03.bvh":
        "Hips Spine1 Neck Head LeftToeBase LeftShoulder LeftArm LeftHand LeftHandIndex1",
    "mocap/cmu_daz/09_01.bvh": "hip chest neck head - lCollar lShldr lHand lIndex1",
    "mocap/kinect/Brekel_body1.bvh":
        "Hips Spine1 Neck Head - LeftShoulder LeftArm LeftHand LeftHandIndex1",
    "mocap/lafan_like/idle.bvh":
        "RootJoint lowerback_torso - torso_head lToeJoint lTorso_Clavicle lShoulder lWrist -",
    "mocap/gt_forceplate/Gait.bvh": "Hips - - - LeftToeBase - - - -",
}  # fmt: skip


@pytest.mark.parametrize("name", REAL)
def test_a_real_skeleton_gives_one_map_at_rest_and_without_its_names(name):
    clip = poses_in(name)
    roles = found(clip)
    limbs = ("toes", "shoulder", "upper_arm", "hand", "index_1")
    shown = (*ROLES[:4], *(f"left_{part}" for part in limbs))
    bare = [roles.get(role, "-").rpartition(":")[2] for role in shown]
    assert " ".join(bare).lower() == REAL[name].lower()
    assert found(at_rest(clip.skeleton, 1, 30)) == roles
    assert found(*disguised(clip, 1)) == roles


@pytest.mark.parametrize("how", ["moving", "at rest", "nameless"])
@pytest.mark.parametrize("name", ["characters/fox.glb", "mocap/quadruped/dog_quad_walkrun_007.bvh"])
def test_a_beast_is_refused(name, how):
    clip = poses_in(name)
    clips = {"at rest": at_rest(clip.skeleton, 1, 30), "nameless": disguised(clip, 0)[0]}
    with pytest.raises(FootslipError, match="not a biped: it has 4 legs and no arms"):
        found(clips.get(how, clip))


def test_a_map_that_names_its_arms_makes_a_beast_a_biped():
    clip = poses_in("characters/fox.glb")
    roles = found(clip, left_upper_arm="b_LeftUpperArm_09", right_upper_arm="b_RightUpperArm_06")
    assert roles["left_hand"] == "b_LeftHand_011"


def test_a_centaur_is_refused_and_a_long_coat_is_not():
    made = body("mixamo", extras=["Skirt_@"])
    for side in ("L", "R"):
        made.places |= {
            f"Skirt_{side}_{k}": made.places[f"Skirt_{side}_0"] - (0, 0, 0.42 * min(k, 2))
            for k in (1, 2, 3)
        }
    clip, names = made.clip(nameless=True)
    named = [
        ",".join(f"Bone{names.index(made.roles[f'{s}_{p}'])}" for p in ("thigh", "shin", "foot"))
        for s in ("left", "right")
    ]
    legs = find_legs(clip, LegSettings(*named))
    assert len(legs) == 4
    assert names[find_humanoid(clip, legs).joints["left_hand"]] == "m:LeftHand"
    for name in [name for name in made.places if name.startswith("Skirt")]:
        made.places[name] = made.places[name] + (0, 0.8, 0)
    clip = made.clip(nameless=True)[0]
    with pytest.raises(FootslipError, match="not a biped: it has 4 legs, with those from Bone"):
        find_humanoid(clip, find_legs(clip, LegSettings(*named)))


@pytest.mark.parametrize("nameless", [False, True])
@pytest.mark.parametrize("usable_rest", [True, False])
def test_a_person_on_hands_and_feet_is_a_biped(usable_rest, nameless):
    made = body("smpl-x")
    clip, names = made.clip(nameless=nameless)
    x, y, _ = np.eye(3)
    turns = {"spine1": rot.about_axis(x, 2.6)}
    for side, sign in (("left", 1), ("right", -1)):
        turns[f"{side}_shoulder"] = rot.multiply(
            rot.about_axis(x, -2.6), rot.about_axis(y, sign * 1.5)
        )
    for name, turn in turns.items():
        clip.rotations[:, names.index(name)] = turn
    if not usable_rest:
        posed = replace(clip.skeleton, offsets=clip.translations[0])
        places = Pose(clip).positions()[0]
        offsets = places - np.vstack([places, np.zeros(3)])[list(posed.parents)]
        clip = at_rest(replace(posed, offsets=offsets), 1, 30)
    assert len(find_legs(clip, LegSettings())) == 4
    assert found(clip, names) == made.roles


def test_clips_on_the_floor_give_one_map():
    captures = open_captures(beside("characters/floor_work.glb"), ImportSettings(floor="0"))
    clips = [captures.file.read(k).clip.sparse(8) for k in range(0, len(captures.names), 2)]
    legs = find_legs(clips[0], LegSettings())[:2]
    maps = [find_humanoid(clip, legs).joints for clip in clips]
    assert len(maps[0]) == len(ROLES)
    assert all(each == maps[0] for each in maps)


def test_a_map_wins_and_the_rest_is_found_to_fit():
    made = body("unreal 5", extras=["Wing_@"])
    clip = made.clip()[0]
    wings = {"left_forearm": "Wing_L_1", "right_forearm": "Wing_R_1", "head": "neck_02"}
    roles = found(clip, **wings, left_toes="", neck="")
    assert (roles["left_upper_arm"], roles["right_hand"][:6]) == ("Wing_L_0", "Wing_R")
    assert roles["head"] == "neck_02"
    assert not roles.keys() & {"left_toes", "neck", "left_index_1", "left_shoulder"}


def test_a_map_may_change_the_sides_over():
    made = body("mixamo")
    roles = found(made.clip()[0], left_thigh="RightUpLeg")
    assert (roles["right_foot"], roles["left_hand"]) == ("m:LeftFoot", "m:RightHand")


@pytest.mark.parametrize("family", FAMILIES)
def test_a_saved_map_gives_itself_back(family):
    clip = body(family).clip()[0]
    first = humanoid_of(clip)
    again = humanoid_of(clip, **names_of(first, clip.skeleton))
    assert (again.joints, again.loose, again.guessed) == (first.joints, first.loose, set())


@pytest.mark.parametrize("style", ["mixamorig:{}", "mixamorig12:{}", "{}", "mixamorig{}", "Rig|{}"])
def test_one_map_serves_files_whose_namespaces_differ(style):
    made = body("mixamo")
    names = {role: style.format(name[2:].upper()) for role, name in made.roles.items()}
    assert found(made.clip()[0], **names) == made.roles


def test_a_name_may_hold_a_comma():
    clip, names = body("smpl-x").clip()
    odd = replace(clip, skeleton=replace(clip.skeleton, names=tuple(f"{n}, a;" for n in names)))
    roles = {role: f"{name}, a;" for role, name in body("smpl-x").roles.items()}
    assert found(odd, **roles) == roles


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"left_shin": "", "left_foot": ""}, "lacks the left leg: .* for left_shin, left_foot$"),
        ({"left_thigh": "", "right_foot": ""}, "lacks the left leg and the right leg"),
        ({"hips": ""}, "lacks the hips"),
        ({"head": "Haed"}, "for head .* no joint named Haed; the nearest is m:Head$"),
        ({"neck": "Head", "head": "Head"}, "gives Head to both neck and head"),
        ({"neck": "Head", "head": "Neck"}, r"head \(m:Neck\) must hang from neck \(m:Head\)"),
        ({"left_hand": "LeftArm", "left_upper_arm": "LeftHand"}, "left_hand .* must hang from"),
        ({"left_hand": "RightHand", "left_forearm": "LeftForeArm"}, "must hang from left_forearm"),
        ({"left_shin": "LeftFoot"}, r"left_foot \(m:LeftFoot, detected\) are one bone"),
        ({"hips": "Spine"}, r"left_thigh \(m:LeftUpLeg, detected\) must hang from hips"),
        (
            {"left_thigh": "LeftFoot", "left_shin": "LeftLeg", "left_foot": "LeftUpLeg"},
            "each below",
        ),
        ({"left_knee": "LeftLeg"}, "no role left_knee"),
    ],
)
def test_a_wrong_map_says_what_is_wrong(names, message):
    with pytest.raises(FootslipError, match=message):
        found(body("mixamo").clip()[0], **names)


def test_any_map_gives_a_sound_humanoid_or_a_message():
    rng, made = np.random.default_rng(5), body("genesis 8", extras=["Tail"])
    clip, names = made.clip()
    legs, sound = find_legs(clip, LegSettings()), 0
    for _ in range(50):
        roles = rng.choice(ROLES[:24], rng.integers(1, 4), replace=False)
        near = [made.parents[made.roles[role]] for role in roles]
        given = {
            role: rng.choice(["", rng.choice(names), own, own])
            for role, own in zip(roles, near, strict=True)
        }
        try:
            humanoid = find_humanoid(clip, legs, given)
        except FootslipError:
            continue
        sound += 1
        own = names_of(humanoid, clip.skeleton)
        assert own | given == own
        assert len(set(humanoid.joints.values())) == len(humanoid.joints)
        for side in ("left", "right"):
            for limb in ("thigh shin foot toes", "shoulder upper_arm forearm hand index_1"):
                line = [name for part in limb.split() if (name := own[f"{side}_{part}"])]
                assert all(b in made.below(a) for a, b in pairwise(line))
    assert sound > 12
