import struct
import tracemalloc
import zlib
from contextlib import suppress

import numpy as np
import pytest

from footslip_addon.errors import FootslipError

from ...support.fbx import record, to_binary
from .rigs import T, positions, random_chain, read, stick, write


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.fbx"


def small(path, text):
    builder, top, stack, layer = stick()
    builder.node(layer, top, T, {"X": builder.curve(np.arange(11) / 10, np.arange(11), 0x108)})
    builder.node(builder.layer(stack), top, T, {"Y": builder.curve([0, 1], [0, 1], 0x408)})
    builder.skin({top: np.eye(4)})
    return builder.save(path, text).read_bytes()


@pytest.mark.parametrize("text", [False, True])
def test_cut_off_files_are_refused(text, path):
    data = small(path, text)
    for size in np.random.default_rng(0).integers(0, data.index(b"Takes") - 4, 80):
        path.write_bytes(data[:size])
        with pytest.raises(FootslipError, match=r"cut off|not an FBX file|empty|only FBX 7"):
            read(path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", [False, True])
def test_changed_bytes_give_a_message_or_a_file(text, path):
    data, random = np.frombuffer(small(path, text), np.uint8), np.random.default_rng(1)
    for _ in range(150):
        flipped = data.copy()
        flipped[random.integers(len(data), size=2)] = random.integers(127 if text else 256, size=2)
        path.write_bytes(flipped.tobytes())
        with suppress(FootslipError):
            file = read(path)
            write(file, {0: file.read(0).clip[:9]}, path.with_stem("b"))


@pytest.mark.parametrize("text", [False, True])
def test_old_versions_are_refused_with_a_remedy(text, path):
    builder = stick(version=6100)[0]
    with pytest.raises(FootslipError, match=r"FBX 6\.1.*export it as FBX 2011"):
        read(builder.save(path, text))


@pytest.mark.parametrize("claimed", [2, 4_000_000, 2**32 - 1])
def test_arrays_are_not_inflated_past_their_due(claimed, path):
    builder, top, _, layer = stick()
    builder.node(layer, top, T, {"X": builder.curve([0, 1], [0, 1])})
    packed = zlib.compress(bytes(32_000_000), 1)
    times = next(r for r in builder.objects if r[0] == "AnimationCurve")[2][2]
    times[1][0] = b"l" + struct.pack("<III", claimed, 1, len(packed)) + packed
    builder.save(path)
    tracemalloc.start()
    try:
        with pytest.raises(FootslipError, match="KeyTime array"):
            read(path)
        # Reading reserves address space for the largest file, but touches none of it.
        assert tracemalloc.get_traced_memory()[0] < 5_000_000
    finally:
        tracemalloc.stop()


def test_meshes_are_not_decoded(path):
    builder, true = random_chain(0)
    builder.add(
        "Geometry", "", "Mesh", record("Vertices", b"d" + struct.pack("<III", 9, 1, 1) + b"?")
    )
    assert positions(builder.save(path)) == pytest.approx(true, abs=1e-4)


def test_a_git_lfs_pointer_is_named(path):
    path.write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(FootslipError, match="git lfs pull"):
        read(path)


def test_limits(path):
    builder, top, _, layer = stick(1e7)
    builder.node(layer, top, T, {"X": builder.curve([0, 1e7], [0, 1])})
    with pytest.raises(FootslipError, match="2 keys lasts 10,000,000 s"):
        positions(builder.save(path))
    path.write_bytes(b"FBXHeaderExtension: 1\n" + b"C: 1\n" * 5_000_000)
    with pytest.raises(FootslipError, match="5,000,000 records"):
        read(path)
    nested = []
    for _ in range(40):
        nested = [record("a", children=nested)]
    path.write_bytes(to_binary(nested, 7400))
    with pytest.raises(FootslipError, match="nested"):
        read(path)
