"""Skeletons laid out as the common families of rigs are, with the role of each bone.

The layouts are written from those families' conventions, and their roles are model-labelled.
Each line is a parent and a chain below it. `name=role` lies where that role does, `name~place`
lies there and has no role, and `a>b:0.5` is halfway between two places. A line with @ stands for
both sides, and one with # for each finger but the thumb.
"""
# ruff: noqa: E501, RUF001

from dataclasses import dataclass, field, replace

import numpy as np

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Skeleton, at_rest

FINGERS = ("index", "middle", "ring", "little")
TRUNK = ("hips", "chest", "neck", "head")
CAPITAL, LETTER, SMALL = ("Left", "Right"), ("L", "R"), ("l", "r")
PINKY = ("Index", "Middle", "Ring", "Pinky")
LOWER = tuple(map(str.lower, PINKY))

FAMILIES = {
    "mixamo": (CAPITAL, PINKY, """
        - m:Hips=hips m:Spine~hips>chest:0.3 m:Spine1~hips>chest:0.6 m:Spine2=chest m:Neck=neck
        m:Neck m:Head=head m:HeadTop_End~top
        m:Spine2 m:@Shoulder=shoulder m:@Arm=upper_arm m:@ForeArm=forearm m:@Hand=hand
        m:@Hand m:@HandThumb1=thumb_1 m:@HandThumb2=thumb_2 m:@HandThumb3=thumb_3 m:@HandThumb4~thumb_4
        m:@Hand m:@Hand#1=#_1 m:@Hand#2=#_2 m:@Hand#3=#_3 m:@Hand#4~#_4
        m:Hips m:@UpLeg=thigh m:@Leg=shin m:@Foot=foot m:@ToeBase=toes m:@Toe_End~toe_end"""),
    "unreal 4": (SMALL, LOWER, """
        - root~floor pelvis=hips spine_01~hips>chest:0.3 spine_02~hips>chest:0.6 spine_03=chest
        spine_03 neck_01=neck head=head
        spine_03 clavicle_@=shoulder upperarm_@=upper_arm lowerarm_@=forearm hand_@=hand
        upperarm_@ upperarm_twist_01_@~upper_arm>forearm:0.02
        lowerarm_@ lowerarm_twist_01_@~forearm>hand:0.52
        hand_@ thumb_01_@=thumb_1 thumb_02_@=thumb_2 thumb_03_@=thumb_3
        hand_@ #_01_@=#_1 #_02_@=#_2 #_03_@=#_3
        pelvis thigh_@=thigh calf_@=shin foot_@=foot ball_@=toes
        thigh_@ thigh_twist_01_@~thigh>shin:0.5
        calf_@ calf_twist_01_@~shin>foot:0.5
        root ik_foot_root~floor
        ik_foot_root ik_foot_@~foot
        root ik_hand_root~floor ik_hand_gun~other_hand
        ik_hand_gun ik_hand_@~hand"""),
    "unreal 5": (SMALL, LOWER, """
        - root~floor pelvis=hips spine_01~hips>chest:0.1 spine_02~hips>chest:0.3
        spine_02 spine_03~hips>chest:0.5 spine_04~hips>chest:0.7 spine_05=chest
        spine_05 neck_01=neck neck_02~neck>head:0.5 head=head
        spine_05 clavicle_@=shoulder upperarm_@=upper_arm lowerarm_@=forearm hand_@=hand
        spine_05 clavicle_pec_@~breast
        spine_05 spine_04_latissimus_@~back>upper_arm:0.4
        clavicle_@ clavicle_out_@~upper_arm>top:0.15
        clavicle_@ clavicle_scap_@~back>upper_arm:0.6
        upperarm_@ upperarm_twist_01_@~upper_arm>forearm:0.33 upperarm_twistCor_01_@~upper_arm>forearm:0.33
        upperarm_@ upperarm_twist_02_@~upper_arm>forearm:0.67 upperarm_bicep_@~forearm>breast:0.3
        upperarm_@ upperarm_correctiveRoot_@~upper_arm upperarm_fwd_@~upper_arm>breast:0.3
        upperarm_correctiveRoot_@ upperarm_out_@~upper_arm>top:0.15
        lowerarm_@ lowerarm_twist_01_@~forearm>hand:0.67
        lowerarm_@ lowerarm_twist_02_@~forearm>hand:0.33
        lowerarm_@ lowerarm_correctiveRoot_@~forearm lowerarm_in_@~forearm>breast:0.08
        hand_@ wrist_inner_@~hand>floor:0.02
        hand_@ wrist_outer_@~hand>floor:-0.02
        hand_@ weapon_@~middle_1>floor:0.02
        hand_@ thumb_01_@=thumb_1 thumb_02_@=thumb_2 thumb_03_@=thumb_3
        hand_@ #_metacarpal_@~#_0 #_01_@=#_1 #_02_@=#_2 #_03_@=#_3
        pelvis thigh_@=thigh calf_@=shin foot_@=foot ball_@=toes
        thigh_@ thigh_twist_01_@~thigh>shin:0.33 thigh_twistCor_01_@~thigh>shin:0.33
        thigh_@ thigh_twist_02_@~thigh>shin:0.67 thigh_twistCor_02_@~thigh>shin:0.67
        calf_@ calf_twist_01_@~shin>foot:0.67
        calf_@ calf_correctiveRoot_@~shin calf_knee_@~shin>ahead:0.05
        foot_@ ankle_fwd_@~foot>ahead:0.05
        foot_@ ankle_bck_@~foot>ahead:-0.04
        root ik_foot_root~floor
        ik_foot_root ik_foot_@~foot
        root ik_hand_root~floor ik_hand_gun~other_hand
        ik_hand_gun ik_hand_@~hand
        root center_of_mass~floor"""),
    "vroid": (LETTER, ("Index", "Middle", "Ring", "Little"), """
        - Root~floor J_Bip_C_Hips=hips J_Bip_C_Spine~hips>chest:0.2 J_Bip_C_Chest~hips>chest:0.6
        J_Bip_C_Chest J_Bip_C_UpperChest=chest J_Bip_C_Neck=neck J_Bip_C_Head=head
        J_Bip_C_Head J_Adj_@_FaceEye~eye
        J_Bip_C_Head J_Sec_Hair1_@~eye>top:0.7 J_Sec_Hair2_@~eye>upper_arm:0.2 J_Sec_Hair3_@~shoulder
        J_Bip_C_UpperChest J_Sec_@_Bust1~chest>breast:0.6 J_Sec_@_Bust2~breast
        J_Bip_C_UpperChest J_Bip_@_Shoulder=shoulder J_Bip_@_UpperArm=upper_arm
        J_Bip_@_UpperArm J_Bip_@_LowerArm=forearm J_Bip_@_Hand=hand
        J_Bip_@_UpperArm J_Sec_@_TopsUpperArmInside~forearm>floor:0.03
        J_Bip_@_Hand J_Bip_@_Thumb1=thumb_1 J_Bip_@_Thumb2=thumb_2 J_Bip_@_Thumb3=thumb_3
        J_Bip_@_Hand J_Bip_@_#1=#_1 J_Bip_@_#2=#_2 J_Bip_@_#3=#_3
        J_Bip_C_Hips J_Bip_@_UpperLeg=thigh J_Bip_@_LowerLeg=shin J_Bip_@_Foot=foot J_Bip_@_ToeBase=toes
        J_Bip_@_UpperLeg J_Sec_@_SkirtFront~thigh>ahead:0.1 J_Sec_@_SkirtFront_end~shin>ahead:0.15"""),
    "rigify": (LETTER, LOWER, """
        - root~floor DEF-spine=hips DEF-spine.001~hips>chest:0.35 DEF-spine.002~hips>chest:0.65
        DEF-spine.002 DEF-spine.003=chest DEF-spine.004=neck DEF-spine.005~neck>head:0.5 DEF-spine.006=head
        DEF-spine DEF-pelvis.@~hips
        DEF-spine.003 DEF-breast.@~breast
        DEF-spine.003 DEF-shoulder.@=shoulder DEF-upper_arm.@=upper_arm DEF-upper_arm.@.001~upper_arm>forearm:0.5
        DEF-upper_arm.@.001 DEF-forearm.@=forearm DEF-forearm.@.001~forearm>hand:0.5 DEF-hand.@=hand
        DEF-hand.@ DEF-palm.#.@~#_0 DEF-f_#.01.@=#_1 DEF-f_#.02.@=#_2 DEF-f_#.03.@=#_3
        DEF-palm.index.@ DEF-thumb.01.@=thumb_1 DEF-thumb.02.@=thumb_2 DEF-thumb.03.@=thumb_3
        DEF-spine DEF-thigh.@=thigh DEF-thigh.@.001~thigh>shin:0.5 DEF-shin.@=shin
        DEF-shin.@ DEF-shin.@.001~shin>foot:0.5 DEF-foot.@=foot DEF-toe.@=toes"""),
    "genesis 8": (SMALL, ("Index", "Mid", "Ring", "Pinky"), """
        - hip~hips>chest:0.05 pelvis=hips
        hip abdomenLower~hips>chest:0.1 abdomenUpper~hips>chest:0.35 chestLower~hips>chest:0.6 chestUpper=chest
        chestUpper neckLower=neck neckUpper~neck>head:0.5 head=head lowerJaw~jaw
        head @Eye~eye
        chestLower @Pectoral~breast
        chestUpper @Collar=shoulder @ShldrBend=upper_arm @ShldrTwist~upper_arm>forearm:0.45
        @ShldrTwist @ForearmBend=forearm @ForearmTwist~forearm>hand:0.45 @Hand=hand
        @Hand @Thumb1=thumb_1 @Thumb2=thumb_2 @Thumb3=thumb_3
        @Hand @Carpal#~#_0 @#1=#_1 @#2=#_2 @#3=#_3
        pelvis @ThighBend=thigh @ThighTwist~thigh>shin:0.45 @Shin=shin @Foot=foot @Toe=toes
        @Foot @Metatarsals~foot>toes:0.1
        @Toe @BigToe~toes>toe_end:0.3 @BigToe_2~toes>toe_end:0.7
        @Toe @SmallToe1~toes>toe_end:0.4"""),
    "character creator": (LETTER, ("Index", "Mid", "Ring", "Pinky"), """
        - CC_Base_BoneRoot~floor CC_Base_Hip~hips CC_Base_Pelvis=hips
        CC_Base_Hip CC_Base_Waist~hips>chest:0.3 CC_Base_Spine01~hips>chest:0.5 CC_Base_Spine02=chest
        CC_Base_Spine02 CC_Base_NeckTwist01=neck CC_Base_NeckTwist02~neck>head:0.5 CC_Base_Head=head
        CC_Base_Head CC_Base_FacialBone~head CC_Base_JawRoot~jaw
        CC_Base_FacialBone CC_Base_@_Eye~eye
        CC_Base_Spine02 CC_Base_@_RibsTwist~chest>breast:0.8 CC_Base_@_Breast~breast
        CC_Base_Spine02 CC_Base_@_Clavicle=shoulder CC_Base_@_Upperarm=upper_arm
        CC_Base_@_Upperarm CC_Base_@_Forearm=forearm CC_Base_@_Hand=hand
        CC_Base_@_Upperarm CC_Base_@_UpperarmTwist01~upper_arm CC_Base_@_UpperarmTwist02~upper_arm>forearm:0.5
        CC_Base_@_Forearm CC_Base_@_ForearmTwist01~forearm CC_Base_@_ForearmTwist02~forearm>hand:0.5
        CC_Base_@_Forearm CC_Base_@_ElbowShareBone~forearm
        CC_Base_@_Hand CC_Base_@_Thumb1=thumb_1 CC_Base_@_Thumb2=thumb_2 CC_Base_@_Thumb3=thumb_3
        CC_Base_@_Hand CC_Base_@_#1=#_1 CC_Base_@_#2=#_2 CC_Base_@_#3=#_3
        CC_Base_Pelvis CC_Base_@_Thigh=thigh CC_Base_@_Calf=shin CC_Base_@_Foot=foot
        CC_Base_@_Foot CC_Base_@_ToeBaseShareBone~toes
        CC_Base_@_Foot CC_Base_@_ToeBase=toes CC_Base_@_BigToe1~toes>toe_end:0.5
        CC_Base_@_ToeBase CC_Base_@_PinkyToe1~toes>toe_end:0.3
        CC_Base_@_Thigh CC_Base_@_ThighTwist01~thigh CC_Base_@_ThighTwist02~thigh>shin:0.5
        CC_Base_@_Calf CC_Base_@_CalfTwist01~shin CC_Base_@_CalfTwist02~shin>foot:0.5
        CC_Base_@_Calf CC_Base_@_KneeShareBone~shin"""),
    "3ds max": (LETTER, "1234", """
        - Bip001~crotch Bip001_Pelvis=hips~crotch Bip001_Spine~hips>chest:0.2 Bip001_Spine1=chest
        Bip001 Bip001_Footsteps~floor
        Bip001_Spine1 Bip001_Neck=neck Bip001_Head=head Bip001_HeadNub~top
        Bip001_Neck Bip001_@_Clavicle=shoulder Bip001_@_UpperArm=upper_arm
        Bip001_@_UpperArm Bip001_@_Forearm=forearm Bip001_@_Hand=hand
        Bip001_@_UpperArm Bip001_@_ForeTwist~forearm Bip001_@_ForeTwist1~forearm>hand:0.5
        Bip001_@_Hand Bip001_@_Finger0=thumb_1 Bip001_@_Finger01=thumb_2 Bip001_@_Finger02=thumb_3
        Bip001_@_Finger02 Bip001_@_Finger0Nub~thumb_4
        Bip001_@_Hand Bip001_@_Finger#=#_1 Bip001_@_Finger#1=#_2 Bip001_@_Finger#2=#_3 Bip001_@_Finger#Nub~#_4
        Bip001_Spine Bip001_@_Thigh=thigh Bip001_@_Calf=shin Bip001_@_Foot=foot Bip001_@_Toe0=toes
        Bip001_@_Toe0 Bip001_@_Toe0Nub~toe_end"""),
    "mmd": (("左", "右"), ("人指", "中指", "薬指", "小指"), """
        - 全ての親~floor センター~floor>hips:0.6 グルーブ~floor>hips:0.62 腰~hips 下半身=hips~hips>chest:0.2
        腰 上半身~hips>chest:0.2 上半身2=chest 首=neck 頭=head
        頭 @目~eye
        上半身2 @肩P~shoulder @肩=shoulder @肩C~upper_arm @腕=upper_arm @腕捩~upper_arm>forearm:0.6
        @腕捩 @ひじ=forearm @手捩~forearm>hand:0.6 @手首=hand @ダミー~middle_1>floor:0.02
        @腕 @腕捩1~upper_arm>forearm:0.25
        @ひじ @手捩1~forearm>hand:0.25
        @手首 @親指０=thumb_1 @親指１=thumb_2 @親指２=thumb_3
        @手首 @#１=#_1 @#２=#_2 @#３=#_3
        下半身 腰キャンセル@~thigh @足=thigh @ひざ=shin @足首=foot @つま先=toes
        全ての親 @足IK親~foot>floor:0.3 @足ＩＫ~foot @つま先ＩＫ~toes"""),
    "smpl-x": (("left", "right"), LOWER, """
        - pelvis=hips spine1~hips>chest:0.4 spine2~hips>chest:0.8 spine3=chest neck=neck head=head jaw~jaw
        head @_eye_smplhf~eye
        spine3 @_collar=shoulder @_shoulder=upper_arm @_elbow=forearm @_wrist=hand
        @_wrist @_thumb1=thumb_1 @_thumb2=thumb_2 @_thumb3=thumb_3
        @_wrist @_#1=#_1 @_#2=#_2 @_#3=#_3
        pelvis @_hip=thigh @_knee=shin @_ankle=foot @_foot=toes"""),
    "kinect": (CAPITAL, (), """
        - SpineBase=hips SpineMid~hips>neck:0.55 SpineShoulder=chest~neck>chest:0.2 Neck=neck Head=head
        SpineShoulder Shoulder@=upper_arm Elbow@=forearm Wrist@=hand Hand@~middle_1 HandTip@~middle_4
        SpineBase Hip@=thigh Knee@=shin Ankle@=foot Foot@=toes"""),
    "exported ik": (LETTER, LOWER, """
        - Root~floor Body~hips Hips=hips
        Body Abdomen~hips>chest:0.4 Torso=chest Neck=neck Head=head
        Torso Shoulder.@=shoulder UpperArm.@=upper_arm LowerArm.@=forearm
        Root Hand.@=hand Thumb1.@=thumb_1 Thumb2.@=thumb_2
        Hand.@ #1.@=#_1 #2.@=#_2
        Hips UpperLeg.@=thigh LowerLeg.@=shin Foot.@=foot
        Root PoleTarget.@~shin>ahead:0.6"""),
}  # fmt: skip

# Chains that hang from the joint with a role: where each begins, its step, and how many joints.
EXTRAS = {
    "Tail": ("hips", "hips", (0, 0.12, -0.03), (0, 0.12, -0.06), 6),
    "Cape_@": ("chest", "neck", (0.1, 0.14, -0.05), (0.02, 0.03, -0.27), 4),
    "Cloak": ("chest", "neck", (0, 0.13, -0.03), (0, 0.03, -0.25), 5),
    "Wing_@": ("chest", "chest", (0.06, 0.15, 0.08), (0.27, 0.12, 0.08), 4),
    "Hair_@": ("head", "head", (0.08, 0.06, 0.15), (0.03, 0.04, -0.16), 6),
    "Skirt_@": ("hips", "hips", (0.16, 0.05, -0.02), (0.05, 0.02, -0.19), 4),
    "Sword": ("right_hand", "other_hand", (-0.07, 0, -0.03), (0, -0.7, 0), 2),
    "Backpack": ("chest", "chest", (0, 0.2, 0.05), (0, 0, 0), 1),
}


@dataclass
class Body:
    """By name: each joint's parent, and its place in the world."""

    parents: dict = field(default_factory=dict)
    places: dict = field(default_factory=dict)
    roles: dict = field(default_factory=dict)  # names by role

    def add(self, name, parent, place):
        self.parents[name], self.places[name] = parent, np.asarray(place, float)

    def below(self, top):
        found = [top]
        for name in found:
            found += [child for child, parent in self.parents.items() if parent == name]
        return found

    def remove(self, *roles, branch=True):
        """The joints that have these roles on either side, and all below them if `branch`."""
        for role in [r for r in self.roles if r in roles or r.partition("_")[2] in roles]:
            top = self.roles[role]
            for name in self.below(top) if branch else [top]:
                above = self.parents.pop(name)
                self.parents = {k: above if p == name else p for k, p in self.parents.items()}
        self.roles = {role: name for role, name in self.roles.items() if name in self.parents}
        return self

    def with_leg_copies(self):
        """MMD skins its legs to copies, which only its own player moves."""
        for role, name in self.roles.items():
            if role.endswith(("thigh", "shin", "foot", "toes")):
                parent = self.parents[name] + "D" * (not role.endswith("thigh"))
                self.add(f"{name}D", parent, self.places[name])
        return self

    def clip(self, rng=None, nameless=False, posed=False):
        """At rest or in a few poses, and its joints' true names. `rng` shuffles the siblings."""
        order, pending = [], [name for name, parent in self.parents.items() if parent is None]
        while pending:
            order.append(name := pending.pop(rng.integers(len(pending)) if rng else 0))
            pending += [child for child, parent in self.parents.items() if parent == name]
        above = [self.parents[name] for name in order]
        offsets = [
            self.places[n] - self.places.get(p, 0) for n, p in zip(order, above, strict=True)
        ]
        skeleton = Skeleton(
            tuple(f"Bone{k}" for k in range(len(order))) if nameless else tuple(order),
            tuple(-1 if parent is None else order.index(parent) for parent in above),
            np.array(offsets),
            np.zeros((len(order), 3)),
        )
        clip = at_rest(skeleton, 4 if posed else 1, 30)
        if posed:
            turns = clip.rotations.copy()
            for role, name in self.roles.items():
                size = 0.1 if role in TRUNK or role.endswith("shoulder") else 0.3
                turns[:, order.index(name)] = rot.from_rotvec(rng.normal(0, size, (4, 3)))
            clip = replace(clip, rotations=turns)
        return clip, order


def places(rng=None):
    """Of the left side and the middle, in metres, facing −Y. `rng` varies the build and the pose."""

    def size(metres, spread=0.12):
        return metres * (rng.uniform(1 - spread, 1 + spread) if rng else 1)

    def at(x, y, z):
        return np.array([x, y, z], float)

    legs, arms, p = size(1, 0.25), size(1, 0.15), {"floor": at(0, 0, 0)}
    p["foot"] = at(size(0.1), 0.02, size(0.08))
    p["toes"] = at(p["foot"][0], size(-0.12), 0.02)
    p["toe_end"] = p["toes"] + at(0, -0.07, 0)
    p["shin"] = p["foot"] + at(0, -0.03, legs * size(0.42))
    p["thigh"] = p["shin"] + at(-0.005, 0.01, legs * size(0.43))
    p["crotch"], p["ahead"] = p["thigh"] * (0, 1, 1), p["shin"] + at(0, -1, 0)
    p["hips"] = p["crotch"] + at(0, 0, size(0.06))
    p["chest"] = p["hips"] + at(0, 0.01, size(0.32))
    p["neck"] = p["chest"] + at(0, 0.015, size(0.17))
    p["head"] = p["neck"] + at(0, -0.025, size(0.1))
    p["top"], p["jaw"] = p["head"] + at(0, -0.02, size(0.2)), p["head"] + at(0, -0.03, -0.005)
    p["eye"] = p["head"] + at(0.03, -0.08, 0.07)
    p["breast"], p["back"] = p["chest"] + at(0.09, -0.11, 0), p["chest"] + at(0, 0.1, 0)
    p["shoulder"] = p["neck"] + at(size(0.04), -0.01, -0.04)
    p["upper_arm"] = p["shoulder"] + at(size(0.14), 0.02, -0.01)
    drop = rng.choice([0, 0.75, 1.3]) if rng else 0
    out, forward = at(np.cos(drop), 0, -np.sin(drop)), at(0, -1, 0)
    p["forearm"] = p["upper_arm"] + arms * size(0.28) * out - 0.01 * forward
    p["hand"] = p["forearm"] + arms * size(0.26) * out + size(0.03, 1) * forward
    p["other_hand"] = p["hand"] * (-1, 1, 1)
    for finger, side, palm, length in zip(
        FINGERS, (0.025, 0.003, -0.017, -0.035), (0.095, 0.097, 0.09, 0.08), (1, 1.1, 1, 0.8), strict=True
    ):  # fmt: skip
        p[f"{finger}_0"] = p["hand"] + 0.03 * out + 0.6 * side * forward
        for k, reach in enumerate((0, 0.04, 0.065, 0.085), 1):
            p[f"{finger}_{k}"] = p["hand"] + (palm + length * reach) * out + side * forward
    way = rot.unit(out + size(0.7, 0.5) * forward + 0.3 * np.cross(forward, out) * -1)
    for k, reach in enumerate((0, 0.04, 0.07, 0.095), 1):
        p[f"thumb_{k}"] = p["hand"] + 0.025 * out + 0.02 * forward + reach * way
    return p


def body(family, rng=None, extras=()):
    sides, fingers, text = FAMILIES[family]
    known, made = places(rng), Body()

    def place(text, side):
        a, _, rest = text.partition(">")
        b, _, share = rest.partition(":")
        point = known[a] + float(share) * (known[b] - known[a]) if rest else known[a]
        return point * (-1, 1, 1) if side == "right" and a != "other_hand" else point

    for line in text.strip().splitlines():
        for side, label in (
            zip(("left", "right"), sides, strict=True) if "@" in line else [("", "")]
        ):
            for finger, word in zip(FINGERS, fingers, strict=True) if "#" in line else [("", "")]:
                parent, *chain = line.replace("@", label).split()
                parent = None if parent == "-" else parent.replace("#", word)
                for token in chain:
                    own, _, where = token.partition("~")
                    name, _, role = own.partition("=")
                    name, role = name.replace("#", word), role.replace("#", finger)
                    made.add(name, parent, place(where.replace("#", finger) or role, side))
                    if role:
                        made.roles[role if role in TRUNK else f"{side}_{role}"] = name
                    parent = name
    for extra in extras:
        role, origin, start, step, count = EXTRAS[extra]
        for label, sign in (("L", 1), ("R", -1)) if "@" in extra else [("", 1)]:
            parent = made.roles[role]
            for k in range(count):
                point = known[origin] + (np.array(start) + k * np.array(step)) * (sign, 1, 1)
                made.add(name := f"{extra.replace('@', label)}_{k}", parent, point)
                parent = name
    return made
