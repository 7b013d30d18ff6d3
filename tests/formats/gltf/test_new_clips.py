"""Clips that are added to a character, and the rest pose that they are made for."""

import numpy as np
import pytest

from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose, at_rest

from .files import BODY, Builder, Contents, add, edited, opened, walker

Z_UP = [-(0.5**0.5), 0, 0, 0.5**0.5]


def test_all_else_is_kept_and_no_channel_of_another_clip_lingers(tmp_path):
    built, nodes = walker(clips=("Walk", "Run"))
    built.channel(nodes["Spine"], "scale", [0, 1], [[1, 1, 1], [2, 2, 2]])
    built.channel(0, "rotation", [0], [[0, 1, 0, 0]])
    file, out = opened(path := built.save(tmp_path / "a.glb")), tmp_path / "b.glb"
    clip = edited(at_rest(file.skeleton, 7, 24))
    add(file, {"Wave": clip}, out)
    old, new = Contents(path), Contents(out)
    assert new.all_but_animation() == old.all_but_animation()
    assert [new.channels(k) for k in (0, 1)] == [old.channels(k) for k in (0, 1)]
    joints = {f"{node} {path}" for node in nodes.values() for path in ("translation", "rotation")}
    assert new.channels(2).keys() == joints | old.channels(1).keys()
    assert new.channels(2)[f"{nodes['Spine']} rotation"][2][0][0]["count"] == 2
    again = opened(out)
    assert (again.clip_names, again.read(2).clip.fps) == (["Walk", "Run", "Wave"], 24)
    assert np.abs(Pose(again.read(2).clip).positions() - Pose(clip).positions()).max() < 1e-6
    add(file, {"Wave": clip}, out, only=True)
    assert opened(out).clip_names == ["Wave"]


def posed(z_up, mesh_size=1.0):
    """Bound standing, with its nodes in mid-stride. Returns it, and the heads as it was bound."""
    built, heads = Builder(), {None: np.zeros(3)}
    nodes = built.body(built.node("Armature", **({"rotation": Z_UP} if z_up else {})))
    to_mesh = rot.to_matrix(rot.about_axis(np.eye(3)[0], np.pi / 2 * z_up))
    inverses = np.tile(np.diag([mesh_size] * 3 + [1.0]), (len(BODY), 1, 1))
    for inverse, (name, parent, offset) in zip(inverses, BODY, strict=True):
        heads[name] = heads[parent] + offset
        inverse[:3, 3] = -to_mesh @ heads[name]
        built.json["nodes"][nodes[name]]["translation"] = (to_mesh @ offset).tolist()
    columns = inverses.swapaxes(1, 2).reshape(-1, 16)
    built.json["skins"][0]["inverseBindMatrices"] = built.accessor(columns)
    built.json["nodes"][nodes["LeftUpLeg"]]["rotation"] = [0.28, 0, 0, 0.96]
    built.json["nodes"][nodes["Hips"]]["translation"][0] += 3
    built.clip("Stride")
    built.channel(nodes["Spine"], "rotation", [0, 1], [[0, 0, 0, 1], [0, 1, 0, 0]])
    return built, np.array(list(heads.values())[1:])


@pytest.mark.parametrize("z_up", [False, True])
def test_the_rest_pose_is_the_bind_pose_and_unkeyed_nodes_keep_their_own(z_up, tmp_path):
    built, heads = posed(z_up)
    file = opened(built.save(tmp_path / "a.glb"))
    assert file.skeleton.rest_positions() == pytest.approx(heads, abs=1e-6)
    corners = [[1, 0, 0], [0, 0, -1], [0, 1, 0]] if z_up else np.eye(3)
    assert file.skin({0}).points == pytest.approx(np.array(corners), abs=1e-6)
    played = Pose(file.read(0).clip).positions()[0] - (3, 0, 0)
    assert played[6:] == pytest.approx(heads[6:], abs=1e-6)
    assert np.linalg.norm(played[4] - heads[4]) > 0.4
    add(file, {"Rest": at_rest(file.skeleton, 2, 30)}, out := tmp_path / "b.glb")
    assert Pose(opened(out).read(1).clip).positions()[1] == pytest.approx(heads, abs=1e-6)


def test_a_bind_pose_in_the_axes_of_a_quantised_mesh_is_not_used(tmp_path):
    file = opened(posed(False, mesh_size=0.8)[0].save(tmp_path / "a.glb"))
    assert file.skeleton.rest_positions()[0] == pytest.approx((3, 0.95, 0))
