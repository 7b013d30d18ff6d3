"""An array that is converted to BVH, as three.js plays it."""

import numpy as np

from footslip_addon.formats.arrays.layouts import LAYOUTS
from tests.support.node import run_node
from tests.support.samples import beside, opened

from ..bvh.test_threejs_outside import PLAY
from .joint_files import mdm


def test_threejs_plays_the_arrays_joints(tmp_path):
    capture = opened(beside("formats/mdm_results.npy"))
    capture.save(capture.clip, tmp_path / "a.bvh")
    (found,) = run_node(PLAY, [tmp_path / "a.bvh"])
    order = [found["names"].index(name) for name in LAYOUTS["humanml3d"].names]
    errors = np.linalg.norm(np.array(found["heads"])[:, order] / 100 - mdm(), axis=2)
    assert errors.mean() < 0.005
