"""Skeletons, frame rates and accessors."""

import numpy as np
import pytest

from footslip_addon.formats.load import open_captures
from footslip_addon.formats.motion_file import NoMotionError
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.motion.clip import Pose

from ...support.samples import beside
from .files import NAMES, Builder, opened, turns, walker

SLIDE = [[0, 0, 0], [0, 0, 1]]


def positions(path, index=0):
    return Pose(opened(path).read(index).clip).positions()


def sliding(*clips):
    """The hips move along Z at 1 m/s, with keys on each clip's times."""
    built = Builder()
    hips = built.body()["Hips"]
    for times in clips:
        built.clip()
        built.channel(hips, "translation", times, np.outer(times, [0, 0, 1]))
    return built


@pytest.mark.parametrize("fps", [10, 12, 15, 20, 24, 25, 30, 60, 90, 100, 120, 30 / 1.001, 240])
@pytest.mark.parametrize("start", [0, 1 / 24, 100])
def test_keys_on_every_frame_give_their_rate(fps, start, tmp_path):
    times = start + np.arange(200) / fps
    clip = opened(sliding(times).save(tmp_path / "a.glb")).read(0).clip
    assert (clip.fps, len(clip)) == (fps, 200)
    np.testing.assert_allclose(clip.translations[:, 0, 2], times, atol=1e-5)


@pytest.mark.parametrize(
    ("times", "fps", "frames"),
    [
        (np.round(np.arange(40) / 30, 3), 30, 40),  # in milliseconds
        (np.round(np.arange(400) * 1.001 / 30, 3), 30 / 1.001, 400),
        (np.arange(100) / 37.5, 37.5, 100),
        (np.append(np.arange(20) / 30, 0.65), 30, 21),  # the last key is between frames
        (np.append(np.arange(20) / 20, 0.97), 20, 21),
        (np.array([0, 1, 2, 5, 11, 12, 20, 37]) / 60, 60, 38),  # thinned
        (np.array([0, 2, 4, 8, 10, 14]) / 30, 30, 15),
        (np.array([0, 7, 13, 24]) / 24, 24, 25),
        (np.array([0, 0.5, 1, 1.5, 2]), 30, 61),
        (np.array([0, 0.3137, 0.777, 1.41]), 30, 44),
        (np.array([0, 1.0]), 30, 31),
        (np.array([2.0]), 30, 1),
    ],
)
def test_other_keys_get_a_rate_that_keeps_both_ends(times, fps, frames, tmp_path):
    clip = opened(sliding(times).save(tmp_path / "a.glb")).read(0).clip
    assert (clip.fps, len(clip)) == (pytest.approx(fps), frames)
    np.testing.assert_allclose(clip.translations[[0, -1], 0, 2], times[[0, -1]], atol=1e-5)
    np.testing.assert_allclose(clip.translations[:-1, 0, 2], clip.times[:-1], atol=1e-3)


def test_a_sparse_clip_takes_the_rate_of_the_file_and_a_setting_overrides_both(tmp_path):
    path = sliding([0, 1.0], np.arange(25) / 24).save(tmp_path / "a.glb")
    assert [opened(path).read(index).clip.fps for index in (0, 1)] == [24, 24]
    raw = opened(path, source_fps=60).read(1)
    np.testing.assert_allclose(raw.clip.translations[:, 0, 2], np.arange(61) / 60, atol=1e-6)
    assert raw.digest != opened(path).read(1).digest


@pytest.mark.parametrize(
    ("form", "tolerance"),
    [
        ({"form": "strided"}, 0),
        ({"form": "sparse"}, 0),
        ({"form": "normalized", "code": "i2"}, 1e-4),
        ({"form": "normalized", "code": "i1"}, 2e-2),
    ],
)
def test_every_form_of_accessor_gives_the_same_motion(form, tolerance, tmp_path):
    found = []
    for own in ({}, form):
        built, values = Builder(), turns(np.random.default_rng(0), 9)
        built.clip()
        built.channel(built.body()["Hips"], "rotation", np.arange(9) / 30, values, **own)
        found.append(positions(built.save(tmp_path / "a.glb")))
    np.testing.assert_allclose(*found, atol=tolerance)


def test_a_pointer_to_a_node_is_a_channel_and_any_other_is_not(tmp_path):
    built, nodes = walker()
    wanted = positions(built.save(tmp_path / "a.glb"))
    built.channel(nodes["Hips"], "scale", [0, 9], [0.5, 1])
    for channel in built.json["animations"][0]["channels"]:
        pointer = "/nodes/{node}/{path}".format(**channel["target"])
        pointer = "/materials/0/alphaCutoff" if "scale" in pointer else pointer
        extension = {"KHR_animation_pointer": {"pointer": pointer}}
        channel["target"] = {"path": "pointer", "extensions": extension}
    np.testing.assert_array_equal(positions(built.save(tmp_path / "b.gltf")), wanted)


def test_the_skeleton_has_end_nodes_and_no_props(tmp_path):
    built, nodes = walker()
    built.node("HeadTop", nodes["Spine"], translation=[0, 0.2, 0])
    sword = built.node("Sword", built.node("Slot", nodes["Spine"]), mesh=built.mesh())
    built.channel(sword, "translation", [0, 5], SLIDE)
    built.channel(0, "translation", [0, 0.1], [[0, 0, 1]] * 2)  # keyed, but still
    built.add("skins", joints=[nodes["Spine"], nodes["LeftLeg"]])
    file = opened(built.save(tmp_path / "a.glb"))
    assert sorted(file.skeleton.names) == sorted([*NAMES, "HeadTop"])
    assert (file.modelled, file.notes, len(file.read(0).clip)) == (True, (), 12)


@pytest.mark.parametrize(
    ("name", "moves", "scenery", "root"),
    [
        ("Armature", True, False, "Armature"),
        ("Root", False, False, "Root"),
        ("Root", False, True, "Hips"),
    ],
)
def test_an_ancestor_is_a_joint_if_it_moves_or_is_the_root(name, moves, scenery, root, tmp_path):
    built, _ = walker(clips=("Walk", "Run"))
    built.json["nodes"][0]["name"] = name
    if moves:
        built.channel(0, "translation", [0, 0.1], SLIDE)
    if scenery:
        built.node("Ground", 0, mesh=built.mesh())
    skeleton = opened(built.save(tmp_path / "a.glb")).skeleton
    assert (skeleton.names[0], len(skeleton)) == (root, len(NAMES) + (root != "Hips"))


def test_moving_nodes_are_a_skeleton_without_a_skin(tmp_path):
    built = Builder()
    nodes = built.body(built.node("Armature"), skin=False)
    built.clip()
    built.swing({name: node for name, node in nodes.items() if "Toe" not in name}, [0, 1])
    built.channel(built.node("Ball", mesh=built.mesh()), "translation", [0, 1], SLIDE)
    file = opened(built.save(tmp_path / "a.glb"))
    assert (list(file.skeleton.names), file.modelled) == (NAMES, False)


def test_a_prop_has_no_motion_even_if_it_moves(tmp_path):
    built = Builder()
    door = built.node("Door", built.node("House", mesh=built.mesh()), mesh=0)
    built.clip()
    built.channel(door, "translation", [0, 1], SLIDE)
    with pytest.raises(NoMotionError, match="no skeleton"):
        opened(built.save(tmp_path / "a.glb"))


def test_one_of_several_characters_is_used_and_its_legs_choose_another(tmp_path):
    built = Builder()
    scene = built.node("root")
    still, walking = built.body(scene), built.body(scene)
    for name, nodes in (("Walk", walking), ("Walk", walking), (None, still)):
        built.clip(name)
        built.swing(nodes, [0, 1])
    file = opened(path := built.save(tmp_path / "a.glb"))
    assert list(file.clip_names) == ["Walk", "Walk.001", ""]
    assert list(file.skeleton.names) == [f"{name}.001" for name in NAMES]
    assert "from Hips.001 is used. For the one from Hips," in str(*file.notes)
    assert [[d.code for d in file.read(k).doubts] for k in (0, 2)] == [[], ["other_character"]]
    other = opened(path, left_leg="LeftUpLeg, LeftLeg, LeftFoot")
    assert (list(other.skeleton.names), other.read(2).doubts) == (NAMES, ())


@pytest.mark.parametrize("version", [0, 1])
def test_a_vrm_humanoid_names_the_legs(version, tmp_path):
    built, nodes = walker()
    parts = {"UpperLeg": "UpLeg", "LowerLeg": "Leg", "Foot": "Foot", "Toes": "Toe"}
    bones = {"hips": nodes["Hips"]}  # with its sides changed over, which only the map can tell
    for side, other in (("left", "Right"), ("right", "Left")):
        bones |= {side + bone: nodes[other + name] for bone, name in parts.items()}
    listed = [{"bone": bone, "node": node} for bone, node in (bones | {"jaw": -1}).items()]
    humanoid = {"humanBones": {b: {"node": n} for b, n in bones.items()} if version else listed}
    built.json["extensions"] = {"VRMC_vrm" if version else "VRM": {"humanoid": humanoid}}
    capture = open_captures(built.save(tmp_path / "a.vrm"), ImportSettings()).single()
    assert len(capture.file.humanoid) == len(bones)
    assert capture.file.humanoid["left_shin"] == "RightLeg"
    left = capture.legs[0].listed(capture.clip.skeleton)
    assert left == "RightUpLeg, RightLeg, RightFoot, RightToe"


@pytest.mark.parametrize(
    ("name", "joints", "clips", "fps", "foot"),
    [
        ("knight.glb", 41, 76, 30, "foot.l"),
        ("floor_work.glb", 66, 37, 24, "foot_l"),
        ("man.glb", 66, 1, 30, "foot_l"),
        ("cesium_man.gltf", 19, 1, 24, "Node_9"),
        ("avatar.vrm", 58, 1, 30, "Left ankle"),
    ],
)
def test_real_characters_open(name, joints, clips, fps, foot):
    captures = open_captures(beside(f"characters/{name}"), ImportSettings())
    capture = captures.capture(0)
    skeleton, space = capture.clip.skeleton, capture.space
    assert (len(skeleton), len(captures.names), capture.clip.fps) == (joints, clips, fps)
    assert (skeleton.names[capture.legs[0].ankle], space.up, space.metres_per_unit) == (
        foot,
        "Y",
        1,
    )
