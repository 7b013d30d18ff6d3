"""Binary FBX. Each record begins with the offset of its end, and a null record ends each list."""

import struct
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...motion.rotations import Array
from .records import Document, Edits, Record, check_tree, check_version, damaged

MAGIC = b"Kaydara FBX Binary  \0\x1a\0"
HEADER_SIZE = len(MAGIC) + 4
WIDE_VERSION = 7500  # from which offsets take 64 bits
MOST_VALUES = 1_000  # in a record that is decoded
FOOTER_ID_SIZE, FOOTER_END_SIZE = 16, 140  # before and after the footer's padding
SCALARS = {
    ord(code): struct.Struct(f"<{form}") for code, form in zip("BCZYILFD", "BBbhiqfd", strict=True)
}
ARRAYS = {b"i": "<i4", b"l": "<i8", b"f": "<f4", b"d": "<f8"}
ARRAY_HEADER = struct.Struct("<cIII")  # type, items, whether it is compressed, bytes
LENGTH = struct.Struct("<I")
_HEAD, _WIDE_HEAD = struct.Struct("<IIIB"), struct.Struct("<QQQB")  # of a record


class BinaryRecord(Record):
    __slots__ = ("closed", "count", "stored")

    def __init__(self, name: str, count: int, stored: bytes) -> None:
        self.name, self.count, self.stored = name, count, stored
        self.children, self.closed = (), False  # closed, if it ends with a null record

    def stored_size(self) -> int:
        return len(self.stored)

    def values(self) -> Sequence[Any]:
        stored, at, values = self.stored, 0, []
        try:
            for _ in range(min(self.count, MOST_VALUES)):
                if scalar := SCALARS.get(stored[at]):
                    values.append(scalar.unpack_from(stored, at + 1)[0])
                    at += 1 + scalar.size
                elif stored[at] in b"SR":
                    start, at = at + 5, at + 5 + LENGTH.unpack_from(stored, at + 1)[0]
                    values.append(stored[start:at].decode(errors="replace"))
                else:
                    break
        except (IndexError, struct.error):
            at = -1
        if at != len(stored):
            raise damaged(f"the values of a {self.name!r:.40} record cannot be read")
        return values

    def array(self, most: int) -> Array:
        try:
            code, count, compressed, _ = ARRAY_HEADER.unpack_from(self.stored)
            kind, data = np.dtype(ARRAYS[code]), self.stored[ARRAY_HEADER.size :]
            sound = count <= most
            if sound and compressed and count:
                inflater = zlib.decompressobj()
                data = inflater.decompress(data, count * kind.itemsize + 1)
                sound = inflater.eof
        except (KeyError, struct.error, zlib.error):
            sound = False
        if not sound or (count and len(data) != count * kind.itemsize):
            raise damaged(f"a {self.name} array cannot be read")
        return np.frombuffer(data, kind, count)


class BinaryDocument(Document):
    def __init__(self, data: bytes) -> None:
        if len(data) < HEADER_SIZE or not data.startswith(MAGIC):
            raise damaged("its header is not whole")
        self.version = LENGTH.unpack_from(data, len(MAGIC))[0]
        check_version(self.version)
        self._records, self._names = 0, dict[bytes, str]()
        self.root = root = BinaryRecord("", 0, b"")
        self._end = self._read_children(root, data, HEADER_SIZE, len(data), 0)
        self._footer = data[self._end :]
        if not root.closed:
            raise damaged("it ends before its last record")

    @property
    def _head(self) -> struct.Struct:
        return _WIDE_HEAD if self.version >= WIDE_VERSION else _HEAD

    def _read_children(
        self, parent: BinaryRecord, data: bytes, at: int, stop: int, depth: int
    ) -> int:
        """Returns the offset at which they end."""
        unpack, head_size, names = self._head.unpack_from, self._head.size, self._names
        children: list[Record] = []
        while at + head_size <= stop:
            end, count, size, letters = unpack(data, at)
            at += head_size
            if not (end or count or size or letters):
                parent.closed = True
                break
            start = at + letters
            if not start + size <= end <= stop:
                raise damaged(f"the record at byte {at - head_size:,} does not fit")
            spelled = data[at:start]
            name = names.get(spelled) or names.setdefault(spelled, spelled.decode("latin-1"))
            children.append(child := BinaryRecord(name, count, data[start : start + size]))
            self._records += 1
            check_tree(self._records, depth)
            at = start + size
            if at < end and self._read_children(child, data, at, end, depth + 1) != end:
                raise damaged(f"the record that ends at byte {end:,} has stray bytes")
            at = end
        parent.children = children
        return at

    def encode(self, edits: Edits) -> bytearray:
        out = bytearray(MAGIC + LENGTH.pack(self.version))
        self._write_children(self.root, edits, out)
        footer = self._footer
        padding = len(footer) - FOOTER_ID_SIZE - FOOTER_END_SIZE
        if (shift := (len(out) - self._end) % 16) and padding >= 0:
            # Four zeros, and from 1 to 16 more, keep the footer's end aligned as it was.
            zeros = bytes((padding - shift - 5) % 16 + 5)
            footer = footer[:FOOTER_ID_SIZE] + zeros + footer[-FOOTER_END_SIZE:]
        out += footer
        return out

    def _write_children(self, parent: Record, edits: Edits, out: bytearray) -> None:
        blank = bytes(self._head.size)
        for old in (*parent.children, *edits.added.get(parent, ())):
            if (record := edits.replaced.get(old, old)) is None:
                continue
            if isinstance(record, BinaryRecord):
                count, stored, closed = record.count, record.stored, record.closed
            else:
                count, closed = len(record.values()), False
                stored = b"".join(map(_encoded, record.values()))
            start, name = len(out), record.name.encode("latin-1")
            out += blank + name + stored
            if closed or record.children or record in edits.added:
                self._write_children(record, edits, out)
            self._head.pack_into(out, start, len(out), count, len(stored), len(name))
        if not isinstance(parent, BinaryRecord) or parent.closed or not parent.children:
            out += blank


def _encoded(value: Any) -> bytes:
    if isinstance(value, np.ndarray):
        code = next(code for code, kind in ARRAYS.items() if value.dtype == kind)
        compressed = value.nbytes > 128
        data = zlib.compress(value.tobytes(), 1) if compressed else value.tobytes()
        return ARRAY_HEADER.pack(code, len(value), compressed, len(data)) + data
    if isinstance(value, bytes):
        return b"R" + LENGTH.pack(len(value)) + value
    if isinstance(value, str):
        return b"S" + LENGTH.pack(len(value.encode())) + value.encode()
    code = b"I" if isinstance(value, np.int32) else b"L" if isinstance(value, int) else b"D"
    return code + SCALARS[code[0]].pack(value)
