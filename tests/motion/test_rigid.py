from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose
from footslip_addon.motion.rigid import rigid

from ..support.samples import walk


@pytest.mark.parametrize("seed, unit", [(0, 1.0), (1, 100.0)])
def test_bones_become_constant_and_the_balls_stay(seed, unit):
    gait = walk(seconds=1, fps=30)
    own, places = gait.clip.skeleton, gait.clip.translations * unit
    noise = np.random.default_rng(seed).normal(0, 0.004 * unit, places.shape)
    skeleton = replace(own, offsets=own.offsets * unit)
    clip = replace(gait.clip, skeleton=skeleton, translations=places + noise)
    out, before = rigid(clip), Pose(clip).positions()
    assert (out.translations[:, 1:] == out.skeleton.offsets[1:]).all()
    moves = rot.norm(Pose(out).positions() - before) / unit
    dropped = replace(clip, translations=np.hstack([clip.translations[:, :1], places[:, 1:]]))
    assert moves.mean() < rot.norm(Pose(dropped).positions() - before).mean() / unit / 2.5
    assert moves[:, [leg.joints[3] for leg in gait.legs]].max() < 5e-4


def test_a_rigid_clip_is_left_as_it_is():
    clip = walk(seconds=1, fps=30).clip
    out = rigid(clip)
    np.testing.assert_array_equal(out.rotations, clip.rotations)
    np.testing.assert_allclose(out.translations, clip.translations, atol=1e-12)
