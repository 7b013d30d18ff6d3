"""What a bone map says is what the retargeter does."""

import numpy as np
import pytest

from footslip_addon.edit.retarget.character import character_of
from footslip_addon.edit.retarget.retarget import RetargetSettings, retarget
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose

from ...support.families import body
from ...support.samples import gait_of, walk


def retargeted(made, **names):
    """The generated walk on a body, and where each of its joints then goes."""
    clip, order = made.clip()
    target = character_of(gait_of(clip[[0, 0]]), names, modelled=True)
    result = retarget(character_of(walk(seconds=1.5, fps=30)), target, RetargetSettings()).clip
    assert result.skeleton.parents == clip.skeleton.parents
    return result, dict(zip(order, Pose(result).positions().swapaxes(0, 1), strict=True))


def test_hands_on_the_root_move_as_if_they_hung_from_their_forearms():
    whole = body("exported ik")
    whole.parents |= {"Hand.L": "LowerArm.L", "Hand.R": "LowerArm.R"}
    (_, loose), (_, wanted) = retargeted(body("exported ik")), retargeted(whole)
    assert np.ptp(loose["Hand.L"], axis=0).max() > 1
    for name in whole.roles.values():
        assert np.abs(loose[name] - wanted[name]).max() < 1e-6


def test_a_source_may_have_loose_hands_too():
    clip, paths = retargeted(body("exported ik"))
    own = character_of(gait_of(clip), modelled=True)
    again = retarget(own, own, RetargetSettings(clean=False)).clip
    assert np.abs(Pose(again).positions() - np.stack(list(paths.values()), axis=1)).max() < 1e-6


def test_the_copy_of_a_leg_stays_on_it():
    _, paths = retargeted(body("mmd").with_leg_copies())
    assert np.ptp(paths["左足首"] - paths["下半身"], axis=0).max() > 0.3
    for name in ("左ひざ", "右足首", "右つま先"):
        assert np.abs(paths[name] - paths[f"{name}D"]).max() < 1e-6


@pytest.mark.parametrize(
    ("names", "still", "moving"),
    [
        ({"left_toes": ""}, "lToe", "rToe"),
        ({"left_toes": "lBigToe"}, "lToe", "lBigToe"),
        ({"left_thigh": "lThighTwist"}, "lThighBend", "lThighTwist"),
        ({"left_upper_arm": "", "left_forearm": "", "left_hand": ""}, "lHand", "rForearmBend"),
    ],
)
def test_a_map_that_changes_one_bone_of_a_limb_is_followed(names, still, moving):
    clip, _ = retargeted(body("genesis 8"), **names)
    turns = [clip.rotations[:, clip.skeleton.names.index(name)] for name in (still, moving)]
    fixed, free = (rot.angle_between(turn, turn[0]).max() for turn in turns)
    assert fixed < 1e-6 < 0.01 < free
