"""The skin of a character, and takes that are added to it."""

from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.fbx import skin
from footslip_addon.formats.motion_file import Change, NewClip
from footslip_addon.formats.space import Space
from footslip_addon.motion.clip import Pose, at_rest

from ...support.fbx import Builder, parse, record
from ...support.fbx_characters import mixamo, motionbuilder, unreal
from ...support.samples import opened
from .rigs import R, S, T, random_chain, read, stick


def add(file, clips, path):
    file.write([Change(0, clip, Space(), new=NewClip(name)) for name, clip in clips.items()], path)
    return read(path)


@pytest.mark.parametrize(
    ("build", "text"),
    [(mixamo, False), (unreal, True), (motionbuilder, False), (lambda: random_chain(1)[0], True)],
)
def test_added_takes_read_back_and_the_old_ones_stay(build, text, tmp_path):
    file = read(build().save(tmp_path / "a.fbx", text))
    own = file.read(0).clip
    clips = {"Back": replace(own[:-7:-1], fps=50.0), "Rest": at_rest(own.skeleton, 3, 30)}
    new = add(file, clips, tmp_path / "b.fbx")
    assert new.clip_names == [*file.clip_names, *clips]
    assert np.array_equal(new.read(0).clip.rotations, own.rotations)
    for index, clip in enumerate(clips.values(), len(file.clip_names)):
        back = new.read(index).clip
        assert back.fps == clip.fps
        assert np.abs(Pose(back).positions() - Pose(clip).positions()).max() < 1e-3


def test_all_records_are_kept_and_a_file_in_which_nothing_moved_opens_with_the_new_take(tmp_path):
    for moves in (False, True):
        builder, top, _, layer = stick()
        builder.animate(layer, top, S, [0, 1], np.array([[1, 1, 1], [1, 1, 1.0 + moves]]))
        file = read(path := builder.save(tmp_path / "a.fbx"))
        add(file, {"Walk": at_rest(file.skeleton, 3, 25)}, out := tmp_path / "b.fbx")
        old, new = (parse(each.read_bytes()) for each in (path, out))
        for part in ("Objects", "Connections"):
            assert new[part][: len(old[part])] == old[part]
        assert new["Definitions"][0][1] == [len(new["Objects"])]
        assert [values[0] for _, values, _ in new["Takes"]] == [
            ("Walk", "one")[moves],
            "one",
            "Walk",
        ]
        assert (new["GlobalSettings"] == old["GlobalSettings"]) == moves
        added = [
            values[3]
            for _, values, _ in new["Connections"][len(old["Connections"]) :]
            if values[3:]
        ]
        assert [name for name in added if "Lcl" in name] == [T, R, S, T, R]


def test_a_file_without_takes_gets_a_rate_at_which_each_new_one_reads_back(tmp_path):
    file, rates = read(stick()[0].save(tmp_path / "a.fbx")), [120, 20, 30]
    clip = at_rest(file.skeleton, 9, 30)
    clip.translations[:, 0, 0] = np.arange(9)
    new = add(file, {str(fps): replace(clip, fps=fps) for fps in rates}, tmp_path / "b.fbx")
    assert [new.read(k).clip.fps for k in range(3)] == rates


def mesh(builder, points, parent=0, properties=None):
    geometry = builder.add("Geometry", "", "Mesh", record("Vertices", np.ravel(points) * 1.0))
    builder.link(geometry, builder.model("Mesh", parent, properties, "Mesh"))
    return geometry


def leg(rows=(0, 1)):
    """Bound hanging down, at twice its own size, and left with its foot turned out."""
    builder = Builder()
    shin = builder.model("shin", 0, {T: (0, 10, 0), S: (2, 2, 2), "InheritType": 1})
    foot = builder.model("foot", shin, {T: (0, -4, 0), R: (0, 90, 0), "InheritType": 1})
    geometry = mesh(
        builder, [[0, -1, 3], [0, 4, 0], [0, 8, 0]], 0, {"GeometricTranslation": (0, 1, 0)}
    )
    deformer = builder.link(builder.add("Deformer", "", "Skin"), geometry)
    for bone, height, own, weights in ((shin, 10, (1, 2), (1.5, 1)), (foot, 2, rows, (1, 0.5))):
        bound = np.diag([2.0, 2, 2, 1])
        bound[1, 3] = height
        parts = {"Indexes": np.array(own, "<i4"), "Weights": np.array(weights, float)}
        parts |= {"Transform": np.linalg.inv(bound).T.ravel(), "TransformLink": bound.T.ravel()}
        cluster = builder.add("Deformer", "", "Cluster", *map(record, parts, parts.values()))
        builder.link(bone, builder.link(cluster, deformer))
    heel = builder.model("heel", foot, {T: (0, 0, -1), "InheritType": 1}, "Null")
    mesh(builder, [[1, 0, 0]], heel, {"GeometricRotation": (0, 0, -90), "InheritType": 1})
    mesh(builder, [[5, 5, 5]], foot, {"Visibility": 0.0})
    mesh(builder, [[6, 6, 6]])
    return builder


@pytest.mark.parametrize("text", [False, True])
def test_the_skin_is_at_rest_with_the_meshes_that_hang_from_a_bone(text, tmp_path):
    found = read(leg().save(tmp_path / "a.fbx", text)).skin({1})
    assert found.points == pytest.approx(np.array([[0, 0, 3], [0, 5, 0], [0, 0, -2]]))
    assert (found.weights * (found.joints == 1)).sum(axis=1) == pytest.approx([1, 0.25, 1])
    assert found.weights.sum(axis=1) == pytest.approx(1)


def test_motion_is_read_without_a_mesh_that_cannot_be(tmp_path, monkeypatch):
    monkeypatch.setattr(skin, "MAX_NUMBERS", 20)
    capture = opened(mixamo().save(tmp_path / "a.fbx"))
    assert [note.code for note in capture.notes] == ["skin_unread"] and capture.gait.stances


def test_a_skin_that_is_absent_damaged_or_too_large(tmp_path, monkeypatch):
    path = tmp_path / "a.fbx"
    assert read(stick()[0].save(path)).skin({0, 1}) is None
    assert len(read(leg(rows=(0, 99)).save(path)).skin({1}).points) == 2
    with pytest.raises(FootslipError, match="one weight for each"):
        read(leg(rows=(0,)).save(path)).skin({1})
    monkeypatch.setattr(skin, "MAX_NUMBERS", 20)
    with pytest.raises(FootslipError):
        read(leg().save(path)).skin({1})
