"""Damaged files, files past the limits, and buffers that may not be read."""

import contextlib
import json
import os
import random

import numpy as np
import pytest

from footslip_addon.errors import FootslipError

from ...support.fuzz.mutations import damaged_bytes, damaged_json
from .files import PNG, awkward, opened, retimed, walker, write


def read_and_write(path):
    """Any exception but a FootslipError fails the test."""
    with contextlib.suppress(FootslipError):
        file = opened(path)
        write(file, {0: retimed(file.read(0).clip, 3, 24.0)}, path.with_name("out.glb"))


@pytest.mark.parametrize("suffix", [".glb", ".gltf"])
def test_a_file_that_is_cut_off_is_refused(suffix, tmp_path):
    data = (path := walker()[0].save(tmp_path / f"a{suffix}")).read_bytes()
    for length in [*range(1, 24), *np.random.default_rng(0).integers(24, len(data), 20)]:
        path.write_bytes(data[:length])
        with pytest.raises(FootslipError, match="cut off"):
            opened(path)


def test_damaged_bytes_give_a_result_or_one_message(tmp_path):
    data, chance = awkward(0).save(path := tmp_path / "a.glb").read_bytes(), random.Random(0)
    for _ in range(60):
        path.write_bytes(damaged_bytes(data, chance))
        read_and_write(path)


def test_damaged_json_gives_a_result_or_one_message(tmp_path):
    built, chance = walker(4)[0], random.Random(0)
    built.add("images", bufferView=built.view(PNG), mimeType="image/png")
    built.add("images", uri="a.png")
    tree = json.loads(built.save(path := tmp_path / "a.gltf").read_text())
    for _ in range(150):
        path.write_bytes(damaged_json(tree, chance))
        read_and_write(path)


def test_integers_may_have_a_decimal_point(tmp_path):
    true = opened(path := walker()[0].save(tmp_path / "a.gltf")).read(0).clip
    path.write_text(json.dumps(json.loads(path.read_text(), parse_int=float)))
    assert (opened(path).read(0).clip.rotations == true.rotations).all()


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_vertices_that_are_not_finite_are_left_out(value, tmp_path):
    built = walker()[0]
    attributes = built.json["meshes"][0]["primitives"][0]["attributes"]
    attributes["POSITION"] = built.accessor([[1, 0, 0], [0, value, 0], [0, 0, 1]])
    assert opened(built.save(tmp_path / "a.glb")).skin({0}).points.shape == (2, 3)


def spoilt(built, kind):
    tree, (sampler, *_) = built.json, built.json["animations"][0]["samplers"]
    if kind == "loop":
        tree["nodes"][2]["children"] = [0]
    elif kind == "count":
        tree["accessors"][sampler["input"]] = {"componentType": 5126, "count": 10**8}
    elif kind == "long":
        sampler["input"] = built.accessor(np.arange(12) * 1e4)
    elif kind == "order":
        sampler["input"] = built.accessor(-np.arange(12))
    elif kind == "nan":
        sampler["output"] = built.accessor(np.full((12, 4), np.nan))
    elif kind == "zeros":
        del tree["accessors"][sampler["input"]]["bufferView"]
    elif kind == "old":
        tree["asset"]["version"] = "1.0"
    else:
        tree["buffers"] = [{"byteLength": 10**6}]
        view = tree["bufferViews"][tree["accessors"][sampler["output"]]["bufferView"]]
        view |= {"buffer": 1, "extensions": {"EXT_meshopt_compression": dict(view)}}
    return built


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("loop", "its own ancestor"),
        ("count", "past the limit"),
        ("long", "times are in seconds"),
        ("order", "not in order"),
        ("zeros", "the same time"),
        ("nan", "not numbers"),
        ("old", "only glTF 2"),
        ("meshopt", "compressed with meshopt; .* unpack it"),
    ],
)
def test_a_refusal_names_its_cause(kind, message, tmp_path):
    with pytest.raises(FootslipError, match=message):
        opened(spoilt(walker()[0], kind).save(tmp_path / "a.glb")).read(0)


@pytest.mark.parametrize(
    ("uri", "message"),
    [
        ("../a.bin", "outside"),
        ("%2E%2E%2Fa.bin", "outside"),
        ("..\\a.bin", "outside"),
        ("link.bin", "outside"),
        ("{folder}/in/a.bin", "outside"),
        ("file://{folder}/in/a.bin", "outside"),
        ("C:/a.bin", "outside"),
        ("notes.txt", "not a .bin"),
        ("renamed.bin", "not a .bin"),
        ("pipe.bin", "missing or is not a file"),
        ("gone.bin", "missing"),
        ("short.bin", "cut off"),
    ],
)
def test_a_buffer_is_only_a_bin_file_in_the_folder(uri, message, tmp_path):
    path = walker()[0].save(tmp_path / "in/a.gltf", "a.bin")
    data, tree = path.with_suffix(".bin").read_bytes(), json.loads(path.read_text())
    for name, content in {"a.bin": data, "in/notes.txt": data, "in/short.bin": data[:99]}.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "in/link.bin").symlink_to(tmp_path / "a.bin")
    (tmp_path / "in/renamed.bin").symlink_to(tmp_path / "in/notes.txt")
    os.mkfifo(tmp_path / "in/pipe.bin")
    tree["buffers"][0]["uri"] = uri.format(folder=tmp_path)
    path.write_text(json.dumps(tree))
    with pytest.raises(FootslipError, match=message):
        opened(path)
