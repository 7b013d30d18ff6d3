"""The skeletons of SMPL, SMPL-H and SMPL-X, and the published figures of their mean bodies.

Offsets are in metres, in the models' own axes: X to the body's left, Y up and Z forward. The
pelvis's offset is its rest position, to which a file's translation is added.
"""

from collections.abc import Sequence

import numpy as np

from ....motion.clip import Skeleton
from ....motion.rotations import Array
from .. import joint_tables as tables

SMPL, SMPL_H, SMPL_X = "SMPL", "SMPL-H", "SMPL-X"
TREES = {SMPL: tables.SMPL_24, SMPL_H: tables.SMPL_H, SMPL_X: tables.SMPL_X}
KINDS = {len(tree): kind for kind, tree in TREES.items()}  # by their number of joints
BODY = tuple(tables.SMPL_22)  # the joints that all three have

Offsets = dict[str, Array]

# In tenths of a millimetre. SMPL-H has SMPL's body. SMPL-X has no joints named hand.
_COLUMNS = ((SMPL, "neutral"), (SMPL, "male"), (SMPL, "female"), (SMPL_X, "neutral"))
_BODIES = """
pelvis           -18 -2233   282    -22 -2408   286     -9 -2114   278     31 -3514   120
left_hip         695  -914   -68    586  -823  -177    714  -896   -80    582  -928  -260
right_hip       -677  -905   -43   -603  -905  -135   -690  -890   -48   -633 -1039  -213
spine1           -25  1090  -267     44  1244  -384    -25  1033  -222    -28  1099  -276
left_knee        343 -3752   -45    435 -3865    80    307 -3642   -67    547 -3788   -94
right_knee      -383 -3826   -89   -433 -3837   -48   -362 -3707   -92   -442 -3624  -168
spine2            55  1352    11     45  1380   268     36  1277   -17     94  1319   -59
left_ankle      -136 -3980  -437   -148 -4269  -374   -116 -3833  -435   -435 -4031  -319
right_ankle      158 -3984  -423    191 -4200  -346    140 -3836  -419    154 -4107  -202
spine3            15   529   254    -23   560    29     20   491   279   -113   522   284
left_foot        264  -558  1193    411  -603  1220    233  -546  1144    473  -580  1182
right_foot      -254  -481  1233   -348  -621  1303   -220  -464  1179   -388  -583  1190
neck             -28  2139  -429   -134  2116  -335    -20  2082  -498   -122  1652  -316
left_collar      788  1217  -341    717  1140  -189    753  1178  -369    464   849   -72
right_collar    -818  1188  -386   -830  1125  -237   -770  1156  -418   -477   843  -134
head              52   650   513    101   889   504     35   623   502    248  1605   207
left_shoulder    910   305   -89   1229   452  -190    853   317   -73   1192   577  -155
right_shoulder  -960   326   -91  -1132   469   -85   -892   328   -98  -1026   535  -127
left_elbow      2596  -128  -275   2553  -156  -229   2512  -120  -275   2541  -721  -425
right_elbow    -2537  -133  -214  -2601  -144  -313  -2460  -132  -202  -2711  -365  -265
left_wrist      2492    90   -12   2657   127   -74   2380    90     0   2520   232   -25
right_wrist    -2553    78   -56  -2691    68   -60  -2452    86   -35  -2493   -45  -153
left_hand        840   -82  -149    867  -106  -156    797   -97  -132    840   -82  -149
right_hand      -846   -61  -103   -888   -87  -101   -804   -72  -104   -846   -61  -103
"""
# The three joints of each finger of neutral SMPL-H's left hand, which stand for every body's.
_FINGERS = """
index           1025   -90   215    318    29    33    224   -17     6
middle          1098   -61   -13    305    12   -41    235   -15   -35
pinky            846  -138  -406    158    -4  -108    159   -13  -101
ring             978   -88  -243    278    16   -44    227   -14   -65
thumb            419  -199   265    177    18   242    212   -36   149
"""
# Roughly, since nothing is measured on them.
_FACE = {
    "jaw": (0.0, -0.005, 0.0),
    "left_eye_smplhf": (0.032, 0.04, 0.065),
    "right_eye_smplhf": (-0.032, 0.04, 0.065),
}
_TIPS = {"head": (0.0, 0.17, 0.0), "left_foot": (0.0, 0.0, 0.06), "right_foot": (0.0, 0.0, 0.06)}
_TIP_SHARE = 0.7  # of its own bone, for any other last joint
_SOLE = 0.02  # under the ball of the foot


def mean_body(kind: str, gender: str) -> tuple[Offsets, bool]:
    """Offsets for the joints of every kind, and whether they are this body's or only like them."""
    family = SMPL_X if kind == SMPL_X else SMPL
    known = (family, gender) in _COLUMNS
    column = _COLUMNS.index((family, gender if known else "neutral"))
    offsets = {name: np.array(offset) for name, offset in _FACE.items()}
    offsets |= {name: row[column] for name, row in _rows(_BODIES).items()}
    for finger, row in _rows(_FINGERS).items():
        for number, offset in enumerate(row, 1):
            offsets[f"left_{finger}{number}"] = offset
            offsets[f"right_{finger}{number}"] = offset * (-1, 1, 1)
    return offsets, known


def offsets_between(kind: str, joints: Array) -> Offsets:
    """From the (joints, 3) rest positions of all of a model's joints."""
    places = dict(zip(TREES[kind], joints, strict=True))
    return {name: places[name] - places.get(parent, 0) for name, parent in TREES[kind].items()}


def standing_skeleton(kind: str, names: Sequence[str], offsets: Offsets) -> Skeleton:
    """Of these joints, standing on Y = 0. Only the pelvis can be translated."""
    parents = tuple(names.index(TREES[kind][name]) if TREES[kind][name] else -1 for name in names)
    bones = np.array([offsets[name] for name in names])
    tips = np.array([_TIPS.get(name, _TIP_SHARE * offsets[name]) for name in names])
    tips[[parent for parent in parents[1:] if names[parent] != "head"]] = bones[0] = 0
    skeleton = Skeleton(tuple(names), parents, bones, tips, frozenset(range(1, len(names))))
    bones[0, 1] = _SOLE - skeleton.rest_positions()[:, 1].min()
    return skeleton


def _rows(table: str) -> dict[str, Array]:
    rows = (line.split() for line in table.strip().splitlines())
    return {name: np.array(figures, float).reshape(-1, 3) / 1e4 for name, *figures in rows}
