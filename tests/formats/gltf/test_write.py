"""What a write keeps, and new files."""

import copy
from urllib.parse import unquote

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.gltf.file import create_file
from footslip_addon.motion.clip import Pose

from ...support import samples
from .files import PNG, Contents, edited, opened, retimed, walker, write


def assert_reads_as(path, index, clip):
    found = opened(path).read(index).clip
    assert (len(found), found.fps) == (len(clip), clip.fps)
    np.testing.assert_allclose(Pose(found).positions(), Pose(clip).positions(), atol=1e-5)


def changed_channels(before, after, clip):
    old, new = before.channels(clip), after.channels(clip)
    assert list(new)[: len(old)] == list(old)
    return {target for target in new if new[target] != old.get(target)}


@pytest.mark.parametrize("source", [".glb", ".gltf", ".vrm"])
@pytest.mark.parametrize("suffix", [".glb", ".gltf"])
def test_only_the_changed_channels_change(source, suffix, tmp_path):
    built, nodes = walker(clips=("Walk", "Run", "Jump"))
    built.json |= {"extras": {"é\ud800": [1e-7, None]}, "extensionsUsed": ["ACME_x"]}
    built.json["extensions"] = {"ACME_x": {"bufferView": built.view(b"private")}}
    built.json["animations"][1]["extras"] = {"loop": True}
    built.add("images", bufferView=built.view(PNG), mimeType="image/png")
    file, out = opened(path := built.save(tmp_path / f"a{source}")), tmp_path / f"b{suffix}"
    clips = {0: file.read(0).clip, 1: edited(file.read(1).clip)}
    assert write(file, clips, out) == ()
    before, after = Contents(path), Contents(out)
    assert after.all_but_animation() == before.all_but_animation()
    assert after.view(after.json["extensions"]["ACME_x"]["bufferView"]) == b"private"
    assert after.json["animations"] == before.json["animations"]
    wanted = {f"{nodes['Hips']} translation", f"{nodes['LeftUpLeg']} rotation"}
    found = [
        {name for name, own in after.channels(k).items() if own[2][1][1] != old[name][2][1][1]}
        for k, old in enumerate(map(before.channels, range(3)))
    ]
    assert found == [set(), wanted, set()]
    assert file.document.json == before.json
    assert_reads_as(out, 1, clips[1])


def test_samplers_and_accessors_that_are_shared_stay_for_their_other_users(tmp_path):
    built, nodes = walker()
    first = built.json["animations"][0]
    thighs = [c for c in first["channels"] if c["target"]["node"] == nodes["LeftUpLeg"]]
    first["channels"][1]["sampler"] = thighs[0]["sampler"]
    built.json["animations"].append(copy.deepcopy(first) | {"name": "Twin"})
    file, out = opened(path := built.save(tmp_path / "a.glb")), tmp_path / "b.glb"
    write(file, {0: (clip := edited(file.read(0).clip))}, out)
    before, after = Contents(path), Contents(out)
    assert [len(changed_channels(before, after, index)) for index in (0, 1)] == [2, 0]
    assert_reads_as(out, 0, clip)
    assert_reads_as(out, 1, file.read(1).clip)


@pytest.mark.parametrize("name", ["knight.glb", "fox.glb", "cesium_man.gltf"])
def test_a_real_file_keeps_all_else(name, tmp_path):
    file, out = opened(path := samples.beside(f"characters/{name}")), tmp_path / name
    write(file, {0: (clip := edited(file.read(0).clip))}, out)
    before, after = Contents(path), Contents(out)
    assert after.all_but_animation() == before.all_but_animation()
    counts = [len(changed_channels(before, after, k)) for k in range(len(file.clip_names))[:9]]
    assert (counts[0], any(counts[1:]), len(opened(out).read(0).clip)) == (2, False, len(clip))


def test_a_file_that_is_changed_again_and_again_does_not_grow(tmp_path):
    path, sizes = walker(clips=("Walk", "Run"))[0].save(tmp_path / "0.glb"), []
    for turn in range(1, 13):
        file, index = opened(path), turn % 2
        clip = retimed(edited(file.read(index).clip), (12, 40, 20)[turn % 3], 30.0)
        write(file, {index: clip}, path := tmp_path / f"{turn}.glb")
        assert_reads_as(path, index, clip)
        sizes.append(path.stat().st_size)
    assert max(sizes[6:]) <= 1.02 * max(sizes[:6])


@pytest.mark.parametrize("index", [0, 2])
def test_only_leaves_out_the_other_clips_and_their_data(index, tmp_path):
    path = walker(300, clips=("Walk", "Run", "Jump"))[0].save(tmp_path / "a.glb")
    file, out = opened(path), tmp_path / "b.glb"
    write(file, {index: (clip := edited(file.read(index).clip))}, out, only=True)
    assert [each["name"] for each in Contents(out).json["animations"]] == [file.clip_names[index]]
    assert Contents(out).all_but_animation() == Contents(path).all_but_animation()
    assert out.stat().st_size < 0.4 * path.stat().st_size
    assert_reads_as(out, 0, clip)


def test_a_new_length_stretches_the_channels_that_move_no_joint(tmp_path):
    built, _ = walker(31)
    rows = np.array([[0, 0, 0], [0, 0, 0], [0, 0, 1], [0, 0, 1], [0, 0, 1], [0, 0, 0]])
    ball = built.node("Ball", mesh=built.mesh())
    built.channel(ball, "translation", [0, 1], rows, "CUBICSPLINE")
    file, out = opened(built.save(tmp_path / "a.glb")), tmp_path / "b.glb"
    notes = write(file, {0: (clip := retimed(file.read(0).clip, 13, 24.0))}, out)
    assert [note.code for note in notes] == ["other_channels_fitted"]
    assert_reads_as(out, 0, clip)
    (_, times), (_, values) = Contents(out).channels(0)[f"{ball} translation"][2]
    assert np.frombuffer(times, "f4").tolist() == [0, 0.5]
    assert np.frombuffer(values, "f4")[2::3].tolist() == [0, 0, 2, 2, 1, 0]


def test_a_body_that_steps_from_pose_to_pose_still_does(tmp_path):
    built, _ = walker()
    for sampler in built.json["animations"][0]["samplers"]:
        sampler["interpolation"] = "STEP"
    file, out = opened(built.save(tmp_path / "a.glb")), tmp_path / "b.glb"
    write(file, {0: edited(file.read(0).clip)}, out)
    assert {own[1]["interpolation"] for own in Contents(out).channels(0).values()} == {"STEP"}


def test_a_compressed_mesh_passes_through(tmp_path):
    built, _ = walker()
    packed = built.json["bufferViews"].pop(built.view(b"packed vertices"))
    meshopt = {"EXT_meshopt_compression": packed | {"byteStride": 12, "count": 3}}
    view = built.add("bufferViews", buffer=1, byteLength=36, extensions=meshopt)
    built.json["buffers"] = [{"byteLength": 36, "extensions": {"EXT_meshopt_compression": {}}}]
    file, out = opened(built.save(tmp_path / "a.glb")), tmp_path / "b.gltf"
    write(file, {0: retimed(file.read(0).clip, 5, 30.0)}, out)
    after = Contents(out)
    assert after.json["buffers"][1:] == built.json["buffers"]
    own = after.json["bufferViews"][view]
    assert (own["buffer"], own["byteLength"]) == (1, 36)
    assert after.span(own["extensions"]["EXT_meshopt_compression"]) == b"packed vertices"


@pytest.mark.parametrize("name", ["in/b.gltf", "in/b.glb", "out/deep/a.gltf"])
def test_an_output_finds_its_images_and_copies_no_other_file(name, tmp_path):
    built, _ = walker()
    uris = ["maps/skin%201.png", "../far.png", "notes.png", "link.png", "http://localhost/a.png"]
    built.json["images"] = [{"uri": uri} for uri in uris]
    path, out = built.save(tmp_path / "in/a.gltf", "b.bin"), tmp_path / name
    (tmp_path / "in/maps").mkdir()
    (tmp_path / "in/maps/skin 1.png").write_bytes(PNG)
    (tmp_path / "far.png").write_bytes(PNG + b"private")
    (tmp_path / "in/notes.png").write_text("private")
    (tmp_path / "in/link.png").symlink_to(tmp_path / "far.png")
    files = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    file = opened(path)
    write(file, {0: (clip := edited(file.read(0).clip))}, out)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.*") if file != out} == files
    assert_reads_as(out, 0, clip)
    after = Contents(out)
    assert b"private" not in b"".join(after.buffers)
    near, *linked, remote = after.json["images"]
    if name == "in/b.gltf":
        assert after.json["images"] == built.json["images"]
    else:
        assert (after.view(near["bufferView"]), near["mimeType"]) == (PNG, "image/png")
    for image, uri in zip(linked, uris[1:], strict=False):
        assert (out.parent / unquote(image["uri"])).samefile(path.parent / uri)
    assert remote == {"uri": uris[-1]}


def test_only_an_avatar_becomes_a_vrm(tmp_path):
    avatar = opened(path := samples.beside("characters/avatar.vrm"))
    write(avatar, {0: avatar.read(0).clip}, tmp_path / "a.gltf", only=True)
    write(opened(tmp_path / "a.gltf"), {}, tmp_path / "a.vrm")
    assert Contents(tmp_path / "a.vrm").all_but_animation() == Contents(path).all_but_animation()
    with pytest.raises(FootslipError, match=r"write a \.glb"):
        write(opened(walker()[0].save(tmp_path / "b.glb")), {}, tmp_path / "b.vrm")


def test_a_new_file_reads_back_with_the_same_joints_tips_and_legs(tmp_path):
    gait = samples.walk(seconds=1)
    create_file({"Walk": gait.clip}, tmp_path / "a.glb")
    found = samples.opened(tmp_path / "a.glb", floor="0")
    old, new = gait.clip.skeleton, found.clip.skeleton
    assert (new.names, new.parents, found.clip.fps) == (old.names, old.parents, gait.clip.fps)
    assert (list(found.file.clip_names), found.file.modelled) == (["Walk"], False)
    np.testing.assert_allclose([new.offsets, new.tips], [old.offsets, old.tips], atol=1e-9)
    np.testing.assert_allclose(Pose(found.clip).positions(), gait.pose.positions(), atol=1e-5)
