"""The joints of well-known arrays: each joint's parent by name, in the array's order."""

from itertools import pairwise

Tree = dict[str, str]  # the root's parent is empty

SIDES = ("left", "right")


def _chain(text: str) -> Tree:
    """Each joint is the child of the one before it. The first is already in the tree."""
    return {child: parent for parent, child in pairwise(text.split())}


def _sides(*texts: str, sides: tuple[str, str] = SIDES) -> Tree:
    """All the chains for one side and then for the other, with the side's name for each @."""
    chains = [_chain(text.replace("@", side)) for side in sides for text in texts]
    return {child: parent for chain in chains for child, parent in chain.items()}


def _ordered(tree: Tree, order: str) -> Tree:
    """A name with an @ stands for the left joint and then the right."""
    names = [name.replace("@", side) for name in order.split() for side in SIDES]
    return {name: tree[name] for name in names}


# SMPL and its kin, as the smplx package orders them.
_SMPL = (
    {"pelvis": ""}
    | _sides("pelvis @_hip @_knee @_ankle @_foot")
    | _chain("pelvis spine1 spine2 spine3 neck head")
    | _sides("spine3 @_collar @_shoulder @_elbow @_wrist @_hand")
)
SMPL_DEPTH_FIRST = _SMPL
SMPL_22 = _ordered(
    _SMPL,
    "pelvis @_hip spine1 @_knee spine2 @_ankle spine3 @_foot neck @_collar head @_shoulder "
    "@_elbow @_wrist",
)
SMPL_24 = SMPL_22 | _sides("@_wrist @_hand")
_FINGERS = _sides(
    *(f"@_wrist @_{f}1 @_{f}2 @_{f}3" for f in ("index", "middle", "pinky", "ring", "thumb"))
)
SMPL_H = SMPL_22 | _FINGERS
SMPL_X = SMPL_22 | dict.fromkeys(("jaw", "left_eye_smplhf", "right_eye_smplhf"), "head") | _FINGERS


def _landmarks(last: str) -> Tree:
    """The 21 vertices that the models add to their joints. A fingertip hangs from `last`."""
    fingers = ("thumb", "index", "middle", "ring", "pinky")
    return (
        dict.fromkeys(("nose", "right_eye", "left_eye", "right_ear", "left_ear"), "head")
        | _sides("@_foot @_big_toe", "@_foot @_small_toe", "@_ankle @_heel")
        | _sides(*(f"@_{last.format(finger)} @_{finger}" for finger in fingers))
    )


SMPL_45 = SMPL_24 | _landmarks("hand")
SMPL_H_73 = SMPL_H | _landmarks("{}3")
SMPL_X_127 = SMPL_X | _landmarks("{}3") | {f"face{k}": "head" for k in range(51)}
SMPL_X_144 = SMPL_X_127 | {f"contour{k}": "head" for k in range(17)}

# The Master Motor Map's root, BP, BT, BLN, BUN, LS, LE, LW, RS ... LH, LK, LA, LMrot, LF, RH ...
KIT = (
    {"pelvis": ""}
    | _chain("pelvis spine chest neck head")
    | _sides("neck @_shoulder @_elbow @_wrist")
    | _sides("pelvis @_hip @_knee @_ankle @_ball @_toe_end")
)

HUMAN36M = (
    {"pelvis": ""}
    | _sides("pelvis @_hip @_knee @_ankle", sides=("right", "left"))
    | _chain("pelvis spine thorax neck head")
    | _sides("thorax @_shoulder @_elbow @_wrist")
)

_CAPITAL = ("Left", "Right")
LAFAN1 = (
    {"Hips": ""}
    | _sides("Hips @UpLeg @Leg @Foot @Toe", sides=_CAPITAL)
    | _chain("Hips Spine Spine1 Spine2 Neck Head")
    | _sides("Spine2 @Shoulder @Arm @ForeArm @Hand", sides=_CAPITAL)
)

KINECT = (
    {"SpineBase": "", "SpineMid": "SpineBase"}
    | _chain("SpineShoulder Neck Head")
    | _sides("SpineShoulder Shoulder@ Elbow@ Wrist@ Hand@", sides=_CAPITAL)
    | _sides("SpineBase Hip@ Knee@ Ankle@ Foot@", sides=_CAPITAL)
    | _chain("SpineMid SpineShoulder")
    | _sides("Hand@ HandTip@", "Wrist@ Thumb@", sides=_CAPITAL)
)


def _soma(head_end: str, hands: list[str], toe_end: str) -> Tree:
    return (
        {"Hips": ""}
        | _chain(f"Hips Spine1 Spine2 Chest Neck1 Neck2 Head {head_end}")
        | dict.fromkeys(("Jaw", "LeftEye", "RightEye"), "Head")
        | _sides("Chest @Shoulder @Arm @ForeArm @Hand", *hands, sides=_CAPITAL)
        | _sides(f"Hips @Leg @Shin @Foot @ToeBase {toe_end}", sides=_CAPITAL)
    )


SOMA_30 = _soma("", ["@Hand @HandThumbEnd", "@Hand @HandMiddleEnd"], "")
SOMA_77 = _soma(
    "HeadEnd",
    [
        " ".join(["@Hand", *(f"@Hand{finger}{part}" for part in (*parts, "End"))])
        for finger, parts in (
            {"Thumb": "123"} | dict.fromkeys(("Index", "Middle", "Ring", "Pinky"), "1234")
        ).items()
    ],
    "@ToeEnd",
)

G1 = (
    {"pelvis_skel": ""}
    | _sides(
        "pelvis_skel @_hip_pitch_skel @_hip_roll_skel @_hip_yaw_skel @_knee_skel "
        "@_ankle_pitch_skel @_ankle_roll_skel @_toe_base"
    )
    | _chain("pelvis_skel waist_yaw_skel waist_roll_skel waist_pitch_skel")
    | _sides(
        "waist_pitch_skel @_shoulder_pitch_skel @_shoulder_roll_skel @_shoulder_yaw_skel "
        "@_elbow_skel @_wrist_roll_skel @_wrist_pitch_skel @_wrist_yaw_skel @_hand_roll_skel"
    )
)
