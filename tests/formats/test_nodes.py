"""Trees of nodes, against plain 4×4 matrices."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.motion_file import Change
from footslip_addon.formats.nodes import NodeFile, NodeTree, Transforms
from footslip_addon.formats.space import Space
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose

COUNT, FRAMES = 12, 5


class Random(NodeFile):
    """A shuffled tree, with turned axes, uneven scales and mirrors. Its root is not a joint."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        number = rng.permutation(COUNT)
        parents = np.full(COUNT, -1)
        parents[number[1:]] = [number[rng.integers(min(k - 1, 1), k)] for k in range(1, COUNT)]
        tree = NodeTree(list(map(str, range(COUNT))), parents.tolist(), number[1:].tolist())
        shape = (FRAMES + 1, COUNT)
        scales = rng.uniform(0.5, 2, (*shape, 3)) * rng.choice([1, 1, 1, -1], (COUNT, 3))
        parts = rng.normal(size=(*shape, 3)), rot.unit(rng.normal(size=(*shape, 4))), scales
        self.digest, self.local = "", Transforms(*(part[1:] for part in parts))
        self.set_up(tree, Transforms(*(part[:1] for part in parts)), ["a"])

    def sample(self, index):
        return self.local, 30.0

    def write_tracks(self, tracks, path, only):
        return tracks

    def written(self, clip):
        return self.write([Change(0, clip, Space())], Path())[0]

    def positions(self, local):
        world = {-1: np.eye(4)}
        for node, parent in enumerate(self.tree.parents):
            own = np.tile(np.eye(4), (len(local), 1, 1))
            own[:, :3, :3] = rot.to_matrix(local.rotations[:, node]) * local.scales[:, node, None]
            own[:, :3, 3] = local.translations[:, node]
            world[node] = world[parent] @ own
        return np.stack([world[node][:, :3, 3] for node in self.tree.joints], axis=1)


@pytest.mark.parametrize("seed", range(8))
def test_a_clip_has_the_nodes_positions_and_an_edit_of_it_comes_back_as_nodes(seed):
    file = Random(seed)
    clip = file.read(0).clip
    np.testing.assert_allclose(Pose(clip).positions(), file.positions(file.local), atol=1e-9)
    same = file.written(clip)
    assert not (same.moved.any() or same.turned.any() or same.retimed)

    edited = clip.copy()
    edited.rotations[:, 2] = rot.multiply(rot.about_axis(rot.UP, 0.7), clip.rotations[:, 2])
    edited.translations[:, 0] += 1
    tracks = file.written(edited)
    np.testing.assert_allclose(
        file.positions(tracks.transforms), Pose(edited).positions(), atol=1e-5
    )
    assert np.flatnonzero(tracks.turned).tolist() == [file.tree.joints[2]]

    shorter = file.written(replace(edited[:3], fps=24.0))
    assert shorter.retimed
    wanted = Pose(edited[:3]).positions()
    np.testing.assert_allclose(file.positions(shorter.transforms), wanted, atol=1e-5)


@pytest.mark.parametrize("parents", [[1, 2, 0], list(range(-1, 300))])
def test_a_tree_that_loops_or_is_absurdly_deep_is_refused(parents):
    with pytest.raises(FootslipError, match="nested over 200 deep"):
        NodeTree([""] * len(parents), parents, range(len(parents)))
