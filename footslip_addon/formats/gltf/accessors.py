"""The numbers that an accessor stands for."""

import numpy as np

from ...errors import FootslipError
from ...files import Json
from ...motion.rotations import Array
from ..motion_file import MAX_JOINT_FRAMES
from .document import Document, damaged, item

FLOAT = 5126
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_CODES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", FLOAT: "<f4"}
_TYPES = {number: np.dtype(code) for number, code in _CODES.items()}


def read_accessor(document: Document, index: int) -> Array:
    """(count, width) in single precision. It may be a view of the buffer, and may hold NaN."""
    accessor = item(document.json, "accessors", index)
    count, width = accessor["count"], WIDTHS[accessor["type"]]
    kind = _TYPES[accessor["componentType"]]
    if not 0 < count * width <= 4 * MAX_JOINT_FRAMES:
        raise damaged(f"accessor {index} claims to have {count:,} elements")
    if "bufferView" in accessor:
        values = _elements(document, accessor, kind, count, width)
    else:
        values = np.zeros((count, width), kind)
    if sparse := accessor.get("sparse"):
        listed, values = sparse["indices"], values.copy()
        rows = _elements(document, listed, _TYPES[listed["componentType"]], sparse["count"], 1)
        values[rows[:, 0]] = _elements(document, sparse["values"], kind, len(rows), width)
    if kind.kind == "f":
        return values
    if accessor.get("normalized"):
        return np.maximum(values / np.float32(np.iinfo(kind).max), np.float32(-1))
    return values.astype(np.float32)


def _elements(document: Document, owner: Json, kind: np.dtype, count: int, width: int) -> Array:
    view = item(document.json, "bufferViews", owner["bufferView"])
    if (data := document.stored(view)) is None:
        if any("meshopt" in name for name in view.get("extensions", ())):
            raise FootslipError(
                "its animation is compressed with meshopt; use the file from before it was "
                "compressed, or unpack it with: npx @gltf-transform/cli copy IN.glb OUT.glb"
            )
        raise damaged("its animation lies in a buffer that has no data")
    start, size = owner.get("byteOffset", 0), kind.itemsize * width
    stride = view.get("byteStride") or size
    if start < 0 or stride < size or start + (count - 1) * stride + size > len(data):
        raise damaged("an accessor lies outside its buffer view")
    return np.ndarray((count, width), kind, data, start, (stride, kind.itemsize))
