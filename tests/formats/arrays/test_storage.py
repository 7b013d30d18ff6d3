"""Containers of arrays, against numpy's and Python's own readers and writers."""

import io
import os
import pickle
import struct
import tracemalloc
import zipfile
import zlib
from collections import OrderedDict, defaultdict
from contextlib import suppress

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.arrays.storage import load_arrays, save_arrays

GRID = np.arange(24.0).reshape(2, 3, 4)
VALUE = {
    "arrays": [GRID, GRID.T, GRID.transpose(1, 0, 2), GRID.astype(">f2"), GRID > 3, GRID[:0]],
    "text": (np.array("female"), np.array([b"a", b"\xff"]), "é", b"\xff\0", b"", bytearray(b"a")),
    "scalars": [np.float32(1.5), np.int64(-3), np.bool_(True), np.str_("a"), np.str_("")],
    "objects": np.array([[{"a": 1}, None], ["b", 2.5]], object).T,
    "plain": [{1}, frozenset({(1, 2)}), 2**70, 1j, OrderedDict(a=1), defaultdict(list, a=[1])],
}
# {"gender": "male", "trans": numpy.array([1.0, -2.5], "f4")}, as Python 2 writes it.
PYTHON_2 = (
    b"(dp0\nS'gender'\np1\nS'male'\np2\nsS'trans'\np3\ncnumpy.core.multiarray\n_reconstruct\np4\n"
    b"(cnumpy\nndarray\np5\n(I0\ntp6\nS'b'\np7\ntp8\nRp9\n(I1\n(L2L\ntp10\ncnumpy\ndtype\np11\n"
    b"(S'f4'\np12\nI0\nI1\ntp13\nRp14\n(I3\nS'<'\np15\nNNNI-1\nI-1\nI0\ntp16\nbI00\n"
    b"S'\\x00\\x00\\x80?\\x00\\x00 \\xc0'\np17\ntp18\nbs.",
    b"\x80\x02}(U\x06genderU\x04maleU\x05transcnumpy.core.multiarray\n_reconstruct\ncnumpy\n"
    b"ndarray\nK\x00\x85U\x01b\x87R(K\x01K\x02\x85cnumpy\ndtype\nU\x02f4K\x00K\x01\x87R(K\x03"
    b"U\x01<NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89U\x08\x00\x00\x80?\x00\x00 \xc0tbu.",
)


class Call:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def loaded(tmp_path, data, name="a.pkl"):
    (tmp_path / name).write_bytes(data)
    return load_arrays(tmp_path / name)


def written(save, *values, **named):
    stream = io.BytesIO()
    save(stream, *values, **named)
    return stream.getvalue()


def npy(header, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


def header(descr, shape):
    return f"{{'descr': {descr!r}, 'fortran_order': False, 'shape': {shape}}}"


def zipped(name, data):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return stream.getvalue()


def array_with(*state):
    return pickle.dumps(Call(*GRID.__reduce__()[:2], (1, *state)))


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_is_read_and_written_as_pickle_does(tmp_path, protocol):
    data = pickle.dumps(VALUE, protocol)
    stored = loaded(tmp_path, data)
    assert repr(stored.value) == repr(VALUE)
    save_arrays(stored.value, tmp_path / "b.pkl", stored)
    again = (tmp_path / "b.pkl").read_bytes()
    assert repr(pickle.loads(again)) == repr(pickle.loads(pickle.dumps(VALUE, 3)))
    assert b"numpy.core.multiarray" in again and b"_core" not in again


@pytest.mark.parametrize("package", [b"numpy.core", b"numpy._core"])
@pytest.mark.parametrize("data", PYTHON_2)
def test_python_2_and_both_numpys(tmp_path, data, package):
    value = loaded(tmp_path, data.replace(b"numpy.core", package)).value
    assert value["gender"] == "male" and value["trans"].tolist() == [1.0, -2.5]


@pytest.mark.parametrize("value", [GRID.T, VALUE, VALUE["objects"]])
def test_npy_comes_back(tmp_path, value):
    stored = loaded(tmp_path, written(np.save, value), "a.npy")
    assert type(stored.value) is type(value)
    save_arrays(stored.value, tmp_path / "b.npy", stored)
    assert len({repr(np.load(tmp_path / f"{n}.npy", allow_pickle=True)) for n in "ab"}) == 1


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_comes_back(tmp_path, save):
    records = np.zeros(2, [("a", "f4"), ("b", "U3")])
    data = written(save, z=GRID.T, gender=b"male", meta={"a": GRID}, none=GRID[:0], r=records)
    stored = loaded(tmp_path, data, "a.npz")
    save_arrays(stored.value, tmp_path / "b.npz", stored)
    with (
        np.load(tmp_path / "a.npz", allow_pickle=True) as old,
        np.load(tmp_path / "b.npz", allow_pickle=True) as new,
    ):
        assert repr(dict(old)) == repr(dict(new)) == repr(stored.value)
        assert new.zip.infolist()[0].compress_type == old.zip.infolist()[0].compress_type


def test_a_pickle_named_npy_stays_a_pickle(tmp_path):
    stored = loaded(tmp_path, pickle.dumps([1]), "a.npy")
    save_arrays(stored.value, tmp_path / "b.npy", stored)
    assert pickle.loads((tmp_path / "b.npy").read_bytes()) == [1]


@pytest.mark.parametrize("name", ["a.pkl", "a.npy", "a.npz"])
def test_code_is_refused_by_name_and_not_run(tmp_path, name):
    value = {"poses": Call(os.mkdir, (str(tmp_path / "made"),))}
    data = {"a.pkl": pickle.dumps(value), "a.npy": written(np.save, value)}
    with pytest.raises(FootslipError, match=r"holds \w+\.mkdir"):
        loaded(tmp_path, data.get(name) or written(np.savez, **value), name)
    load_arrays(tmp_path / name, stand_ins=True)
    assert not (tmp_path / "made").exists()


REFUSED = {
    r"torch._utils._rebuild_tensor_v2.*\.numpy\(\)": b"ctorch._utils\n_rebuild_tensor_v2\n.",
    "torch.save": zipped("archive/data.pkl", b"N."),
    "NumpyArrayWrapper.*joblib.load": b"cjoblib.numpy_pickle\nNumpyArrayWrapper\n\xff",
    "compressed.*joblib.load": zlib.compress(b"N."),
    "chumpy.ch.Ch.*body-model": b"cchumpy.ch\nCh\n)\x81.",
    "numpy.load": b"cnumpy\nload\n.",
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\n",
    "empty": b"",
}
OBJECTS, LIAR = np.dtype(object), Call(np.dtype, ("O8",), (3, "|", None, None, None, -1, -1, 0))
ABUSES = {
    "pointers in a buffer": pickle.dumps(Call(np.ndarray, ((1,), OBJECTS, b"A" * 8))),
    "pointers in a state": array_with((1,), LIAR, False, b"A" * 8),
    "too few objects": array_with((10**9,), OBJECTS, False, [1]),
    "too few bytes": array_with((10**6, 10**6), GRID.dtype, False, b""),
    "long and empty": array_with((10**12, 0), GRID.dtype, False, b""),
    "huge bytes": pickle.dumps(Call(bytes, (10**10,))),
    "huge length": b"\x80\x05\x96" + struct.pack("<Q", 2**40) + b".",
    "a list in itself": b"]2a.",
    "a deep key": b"})" + b"\x85" * 20_000 + b"Ns.",
    "a doubling key": b"}" + b"X\0\0\1\0" + b"a" * 2**16 + b"2\x86" * 40 + b"Ns.",
    "one hash": b"(" + b"".join(b"L%d\nN" % (k * (2**61 - 1)) for k in range(999)) + b"d.",
    "huge header": npy(header("<f8", (10**6, 10**6))),
    "negative header": npy(header("<f8", (-1,)), bytes(8)),
    "items of no size": npy(header("<U0", (10**15,))),
    "not text": npy(header("<U1", ()), b"\xff" * 4),
    "deep header": npy("-" * 9000 + "1"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_other_files_are_refused_with_a_remedy(tmp_path, cause):
    with pytest.raises(FootslipError, match=cause):
        loaded(tmp_path, REFUSED[cause])


@pytest.mark.parametrize("name", [*ABUSES, "zip"])
def test_a_small_file_takes_little_memory(tmp_path, name):
    data = ABUSES.get(name) or zipped("a.npy", npy(header("|u1", (9 * 10**7,)), bytes(9 * 10**7)))
    tracemalloc.start()
    try:
        with pytest.raises(FootslipError):
            loaded(tmp_path, data)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_a_huge_memo_number_costs_nothing(tmp_path):
    assert loaded(tmp_path, b"\x80\x02]r\xff\xff\xff\x7f.").value == []


SOUND = {
    "text": lambda: pickle.dumps(VALUE, 0),
    "binary": lambda: pickle.dumps(VALUE, 5),
    "npy": lambda: written(np.save, GRID),
    "npz": lambda: written(np.savez_compressed, a=GRID, b={"c": GRID}),
}


@pytest.mark.parametrize("kind", SOUND)
def test_damage_gives_a_message(tmp_path, kind):
    data, rng = SOUND[kind](), np.random.default_rng(0)
    for _ in range(100):
        with pytest.raises(FootslipError):
            loaded(tmp_path, data[: rng.integers(len(data))])
        flipped = np.frombuffer(data, np.uint8).copy()
        flipped[rng.integers(len(data), size=2)] = rng.integers(256, size=2)
        with suppress(FootslipError):
            loaded(tmp_path, flipped.tobytes())
