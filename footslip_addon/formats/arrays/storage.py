"""Load and save the containers that arrays come in: .npy, .npz and pickles."""

import io
import struct
import tokenize
import warnings
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from ...errors import FootslipError, errors_in
from ...files import atomic
from ..motion_file import digest_of, read_bytes
from .pickle_parser import Budget
from .pickles import REMEDIES, array_from, claimed_bytes, read_pickle, write_pickle

NPY, NPZ, PICKLE = ".npy", ".npz", ".pkl"
HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}
MEMBER_BYTES = 10_000  # charged for each member of an archive, whatever its size
TORCH = f"it was written by torch.save; {REMEDIES['torch']}"
COMPRESSED = f"it is compressed, as by joblib.dump; {REMEDIES['joblib']}"
# Files that are often given these suffixes, by their first bytes.
OTHER_FILES = {
    b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19": TORCH,
    **dict.fromkeys((b"x", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b'\x04"M\x18', b"ZF"), COMPRESSED),
}
# What Python's parsers of zip files, literals and pickles, and the checks here, raise on damage.
DAMAGE = (
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, EOFError, SyntaxError),
    *(RuntimeError, struct.error, tokenize.TokenError, zipfile.BadZipFile, zlib.error),
)


@dataclass(frozen=True, eq=False)
class Stored:
    value: Any  # an array, a dict or a list. The members of an .npz are as numpy.load gives them
    digest: str
    suffix: str = ""  # of the file's name
    container: str = ""  # NPY, NPZ or PICKLE, by its contents
    compressed: bool = False
    protocol: int = 3  # for writing it as a pickle


def load_arrays(path: Path, stand_ins: bool = False) -> Stored:
    """With `stand_ins`, pickled objects of other classes come as inert `Record`s."""
    with errors_in(path), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # numpy's, about headers from Python 2
        data = read_bytes(path)
        for start, cause in OTHER_FILES.items():
            if data.startswith(start):
                raise FootslipError(cause)
        try:
            return _stored(data, path.suffix.lower(), stand_ins)
        except DAMAGE as error:
            raise FootslipError(
                "the file is damaged or cut off, or was not written by numpy or pickle"
            ) from error


def save_arrays(value: Any, path: Path, like: Stored | None = None) -> None:
    """In the container of `like` if the suffix is the same, or else in the suffix's own."""
    suffix = path.suffix.lower()
    if like is None or like.suffix != suffix:
        like = Stored(None, "", suffix, suffix)
    with atomic(path) as draft:
        if like.container == NPZ:
            _write_npz(value, draft, like.compressed)
        elif like.container == NPY:
            draft.write_bytes(_npy_bytes(value if isinstance(value, np.ndarray) else _boxed(value)))
        else:
            draft.write_bytes(write_pickle(value, like.protocol))


def unboxed(value: Any) -> Any:
    """What numpy wrapped in an array of no dimensions in order to pickle it, or else the value."""
    wrapped = isinstance(value, np.ndarray) and value.dtype.hasobject and not value.ndim
    return value.item() if wrapped else value


def _boxed(value: Any) -> Any:
    return np.fromiter([value], object, 1).reshape(())


def _as_array(value: Any) -> Any:
    try:
        return np.asarray(value)
    except ValueError:  # a list whose items differ in shape
        return np.fromiter(value, object)


def _stored(data: bytes, suffix: str, stand_ins: bool) -> Stored:
    budget, digest = Budget(len(data)), digest_of(data)
    if data.startswith(npy.MAGIC_PREFIX):
        return Stored(unboxed(_read_npy(data, budget, stand_ins)), digest, suffix, NPY)
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            compressed = any(member.compress_type for member in archive.infolist())
            return Stored(_read_npz(archive, budget, stand_ins), digest, suffix, NPZ, compressed)
    protocol = 3 if data[:1] == b"\x80" and data[1] > 2 else 2  # Python 2 reads no later one
    return Stored(read_pickle(data, budget, stand_ins), digest, suffix, PICKLE, protocol=protocol)


def _read_npy(data: bytes, budget: Budget, stand_ins: bool) -> Any:
    stream = io.BytesIO(data)
    try:
        shape, fortran, dtype = HEADER_READERS[npy.read_magic(stream)](stream)
    except MemoryError as error:  # Python's parser, on a header that nests deeply
        raise ValueError("not a header") from error
    start = stream.tell()
    if dtype.hasobject:
        return read_pickle(data[start:], budget, stand_ins)
    size = claimed_bytes(shape, dtype) if all(shape) and dtype.itemsize else 0
    array = array_from(memoryview(data)[start : start + size], dtype, shape, fortran)
    budget.spend(claimed_bytes(shape, dtype) - size)
    return array


def _read_npz(archive: zipfile.ZipFile, budget: Budget, stand_ins: bool) -> dict[str, Any]:
    members, values = archive.infolist(), {}
    if any(member.filename.endswith("/data.pkl") for member in members):
        raise FootslipError(TORCH)
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise ValueError("a compression that numpy does not use, and whose output has no bound")
    budget.spend(sum(m.file_size + m.compress_size // 2 + MEMBER_BYTES for m in members))
    for member in members:
        with archive.open(member) as stream:
            data = stream.read(member.file_size + 1)
        if member.filename.endswith(NPY):
            values[member.filename.removesuffix(NPY)] = _read_npy(data, budget, stand_ins)
        else:
            values[member.filename] = data
    return values


def _write_npz(members: Any, path: Path, compressed: bool) -> None:
    if not isinstance(members, dict):
        raise FootslipError("an .npz file holds named arrays; use .npy or .pkl")
    with zipfile.ZipFile(path, "w") as archive:
        for name, value in members.items():
            if not isinstance(value, bytes):  # which numpy.load gives for a member of another kind
                name, value = f"{name}{NPY}", _npy_bytes(_as_array(value))
            kind = zipfile.ZIP_DEFLATED if compressed else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), value, kind)


def _npy_bytes(array: Any) -> bytes:
    stream = io.BytesIO()
    if array.dtype.hasobject:
        npy.write_array_header_1_0(stream, npy.header_data_from_array_1_0(array))
        stream.write(write_pickle(array))
    else:
        np.save(stream, array)
    return stream.getvalue()
