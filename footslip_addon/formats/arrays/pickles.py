"""Read and write pickles of numpy's arrays and plain containers, without running their code.

numpy's own functions for unpickling trust their arguments, so arrays are rebuilt here from a
checked type, shape and size.
"""

import math
import pickle
import pickletools
import re
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from ...errors import FootslipError
from .pickle_parser import OBJECT_BYTES, Budget, Name, Record, parse_pickle

MAX_NESTING = 50
MAX_COLLISIONS = 50  # keys with one hash, beyond which a dict takes quadratic time to fill
DTYPE = re.compile(r"[biufcSUO]\d{1,9}")
FACTORIES = {f"builtins.{kind.__name__}": kind for kind in (list, dict, set, int, float)}
PLAIN = "save a copy that holds only numpy arrays, lists and dicts"
REMEDIES = {
    "torch": "turn each tensor into an array with .cpu().numpy(), and save with numpy.savez",
    "joblib": "load it with joblib.load if you trust it, and save it with pickle.dump",
    "chumpy": "if it is a body model, give it as body-model; otherwise " + PLAIN,
}


def read_pickle(data: bytes, budget: Budget, stand_ins: bool = False) -> Any:
    """With `stand_ins`, an object of another class becomes a `Record`, and is not refused."""

    def check(name: str) -> None:
        if not stand_ins and _usual(name) not in (*MAKERS, *FACTORIES, "numpy.ndarray"):
            raise _refusal(name)

    def made(item: Any, depth: int) -> Any:
        """An item that is referred to twice is made, and paid for, twice."""
        budget.spend(OBJECT_BYTES // 2 + _size(item))
        if depth > MAX_NESTING:
            raise FootslipError(f"its contents nest deeper than the limit of {MAX_NESTING}")
        if isinstance(item, list | tuple):
            return type(item)(made(each, depth + 1) for each in item)
        if not isinstance(item, Record):
            return item
        record = Record(item.name, *made((item.arguments, item.items, item.state), depth))
        if maker := MAKERS.get(_usual(item.name)):
            value = maker(record)
            if isinstance(value, np.ndarray) and not value.nbytes:
                budget.spend(claimed_bytes(value.shape, value.dtype))
            return value
        if not stand_ins:
            raise _refusal(item.name)
        return record

    return made(parse_pickle(data, budget, check), 0)


def write_pickle(value: Any, protocol: int = 3) -> bytes:
    """With numpy 1's module names, which numpy 2 also reads. The protocol is at most 3.

    Later protocols put names inside frames of a stated length, where they cannot be changed.
    """
    data, parts, start = pickle.dumps(value, protocol), [], 0
    for opcode, name, at in pickletools.genops(data):
        if opcode.name == "GLOBAL" and str(name).startswith("numpy._core.") and at:
            parts.append(data[start : at + len("cnumpy.")])
            start = at + len("cnumpy._")
    return b"".join([*parts, data[start:]])


def claimed_bytes(shape: tuple[int, ...], dtype: np.dtype[Any]) -> int:
    """An empty array counts as if it were not, since a loop over it may still be long."""
    if len(shape) > 32 or not all(type(n) is int and 0 <= n < 2**63 for n in shape):
        raise ValueError("not a shape")
    return math.prod(max(n, 1) for n in shape) * max(dtype.itemsize, 1)


def array_from(data: Any, dtype: np.dtype[Any], shape: tuple[int, ...], fortran: bool) -> Any:
    """From exactly the right number of bytes, which are never taken for pointers to objects."""
    claimed_bytes(shape, dtype)
    data = data.encode("latin-1") if isinstance(data, str) else data
    if dtype.hasobject or len(data) != math.prod(shape) * dtype.itemsize:
        raise ValueError("the wrong size")
    if dtype.kind == "U" and np.frombuffer(data, dtype.str[0] + "u4").max(initial=0) > 0x10FFFF:
        raise ValueError("not text")
    return np.ndarray(shape, dtype, bytearray(data), order="F" if fortran else "C")


def _size(item: Any) -> int:
    if isinstance(item, Record | Name):
        return len(item.name if isinstance(item, Record) else item.text)
    if isinstance(item, int):
        return item.bit_length() // 8
    return len(item) if isinstance(item, str | bytes | bytearray) else 0


def _usual(name: str) -> str:
    """The name as Python 3 and numpy 1 have it."""
    return name.replace("numpy._core.", "numpy.core.").replace("__builtin__.", "builtins.")


def _refusal(name: str) -> FootslipError:
    remedy = next((text for package, text in REMEDIES.items() if package in name), PLAIN)
    return FootslipError(
        f"it holds {ascii(name[:80])[1:-1]}, and a pickle is read only if it holds numpy arrays "
        f"and plain containers, since anything else could run code; {remedy}"
    )


def _dtype(record: Record) -> np.dtype[Any]:
    code, order = record.arguments[0], record.state[1]
    if not DTYPE.fullmatch(code):
        raise _refusal(f"a numpy array of records or dates ({code})")
    if order not in ("<", ">", "|", "="):
        raise ValueError("not a byte order")
    return np.dtype("O" if code[0] == "O" else order + code)


def _checked(dtype: Any) -> np.dtype[Any]:
    if not isinstance(dtype, np.dtype):
        raise ValueError("not a dtype")
    return dtype


def _array(record: Record) -> Any:
    if (kind := record.arguments[0].text) != "numpy.ndarray":
        raise _refusal(kind)
    shape, dtype, fortran, data = record.state[-4:]
    if not _checked(dtype).hasobject:
        return array_from(data, dtype, shape, bool(fortran))
    claimed_bytes(shape, dtype)
    return np.fromiter(data, object, len(data)).reshape(shape)


def _buffer(record: Record) -> Any:
    """Protocol 5's form. Since numpy 2.3 it may list the axes in their order in memory."""
    data, dtype, shape, order, *axes = record.arguments
    array = array_from(data, _checked(dtype), shape, order == "F")
    return array.transpose(axes[0]) if order == "K" and axes else array


def _scalar(record: Record) -> Any:
    dtype, data = record.arguments
    if not _checked(dtype).itemsize:  # numpy pads empty text
        return dtype.type()
    return array_from(data, dtype, (), False)[()]


def _keys(keys: list[Any]) -> list[Any]:
    if max(Counter(map(hash, keys)).values(), default=0) > MAX_COLLISIONS:
        raise ValueError("keys with one hash")
    return keys


def _pairs(record: Record) -> list[tuple[Any, Any]]:
    return list(zip(_keys(record.items[::2]), record.items[1::2], strict=True))


def _ordered(record: Record) -> OrderedDict[Any, Any]:
    """Python 2 gives the pairs as an argument."""
    record.items += [each for pairs in record.arguments for pair in _list(pairs) for each in pair]
    return OrderedDict(_pairs(record))


def _default(record: Record) -> defaultdict[Any, Any]:
    factory = FACTORIES[_usual(record.arguments[0].text)] if record.arguments else None
    return defaultdict(factory, _pairs(record))


def _list(items: Any) -> list[Any]:
    if not isinstance(items, list):
        raise ValueError("not a list")
    return items


def _members(record: Record) -> list[Any]:
    return _keys(_list(record.arguments[0]) if record.arguments else record.items)


def _bytes(record: Record) -> bytes:
    """Before protocol 3, bytes are stored as text in Latin-1."""
    data = record.arguments[0] if record.arguments else b""
    return data if isinstance(data, bytes) else data.encode("latin-1")


MAKERS: dict[str, Callable[[Record], Any]] = {
    "numpy.dtype": _dtype,
    "numpy.core.multiarray._reconstruct": _array,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _buffer,
    "builtins.dict": lambda record: dict(_pairs(record)),
    "builtins.set": lambda record: set(_members(record)),
    "builtins.frozenset": lambda record: frozenset(_members(record)),
    "builtins.complex": lambda record: complex(*record.arguments),
    "builtins.bytes": _bytes,
    "builtins.bytearray": lambda record: bytearray(_bytes(record)),
    "_codecs.encode": _bytes,
    "collections.OrderedDict": _ordered,
    "collections.defaultdict": _default,
}
