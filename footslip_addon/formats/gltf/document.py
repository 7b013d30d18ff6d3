"""A glTF file's JSON and buffers, and the two containers that hold them."""

import base64
import json
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...errors import FootslipError
from ...files import Json, atomic
from ..motion_file import MAX_BYTES, digest_of, read_bytes
from .uris import read_buffer

MAX_JSON_VALUES = 10_000_000  # a character with 1,000 clips has about 3 million
_MAGIC, _JSON, _BINARY = b"glTF", b"JSON", b"BIN\0"
_HEADER, _CHUNK = struct.Struct("<4sII"), struct.Struct("<I4s")


def damaged(cause: str) -> FootslipError:
    return FootslipError(f"the file is damaged: {cause}; export or download it again")


@contextmanager
def malformed_json() -> Iterator[None]:
    """Report a property that is missing or of the wrong type, wherever it is first used."""
    try:
        yield
    except KeyError as error:
        raise damaged(f"its JSON lacks or misuses {error!s:.60}") from error
    except (TypeError, ValueError, AttributeError, IndexError, OverflowError) as error:
        raise damaged("a property in its JSON has a value that glTF does not allow") from error


def item(owner: Json, kind: str, index: Any) -> Json:
    """One of the `kind` that `owner` lists, such as its accessors."""
    if type(index) is not int or not 0 <= index < len(items := owner.get(kind, ())):
        raise damaged(f"it refers to number {index!s:.20} of its {kind}, and there is none")
    found: Json = items[index]
    return found


@dataclass(frozen=True, eq=False)
class Document:
    """Its JSON is never changed in place."""

    path: Path
    json: Json
    digest: str = ""  # of the file itself, without the files that it names
    binary: memoryview | None = None  # a GLB's own buffer
    other_chunks: bytes = b""  # of a GLB, with their headers

    def __getstate__(self) -> dict[str, object]:
        """A memoryview cannot be pickled. Its bytes serve in its place."""
        state = {name: value for name, value in vars(self).items() if name != "buffers"}
        return state | {"binary": None if self.binary is None else bytes(self.binary)}

    @cached_property
    def buffers(self) -> list[memoryview | None]:
        """None for one with no data, which stands for what compressed data unpacks to."""
        found, left = list[memoryview | None](), MAX_BYTES
        for index, buffer in enumerate(self.json.get("buffers", ())):
            size, data = buffer["byteLength"], None if index else self.binary
            if "uri" in buffer:
                if not 0 <= size <= left:
                    raise FootslipError(f"its buffers are over the limit of {MAX_BYTES / 1e9:g} GB")
                data, left = memoryview(read_buffer(buffer["uri"], self.path, size)), left - size
            if data is not None and len(data) < size:
                raise damaged(f"buffer {index} is cut off at {len(data):,} of {size:,} bytes")
            found.append(data)
        return found

    def stored(self, span: Json) -> memoryview | None:
        """The bytes of a buffer view, or of anything else that names a part of a buffer."""
        item(self.json, "buffers", span["buffer"])
        if (data := self.buffers[span["buffer"]]) is None:
            return None
        start, length = span.get("byteOffset", 0), span["byteLength"]
        if not 0 <= start <= start + length <= len(data):
            raise damaged("a buffer view lies outside its buffer")
        return data[start : start + length]


def read_document(path: Path) -> Document:
    """Of either container, whatever the suffix."""
    data = read_bytes(path)
    text, binary, others = _chunks(data) if data.startswith(_MAGIC) else (data, None, b"")
    if text.count(b",") > MAX_JSON_VALUES:
        raise FootslipError(f"its JSON has more values than the limit of {MAX_JSON_VALUES:,}")
    try:
        plain = text.rstrip(b"\0 ").decode("utf-8-sig", errors="replace")
        tree = json.loads(plain, parse_float=_whole_if_so if _has_decimal_integers(plain) else None)
    except (ValueError, RecursionError) as error:
        raise FootslipError("this is not a glTF file, or it is damaged or cut off") from error
    if not isinstance(tree, dict) or not isinstance(tree.get("asset"), dict):
        raise FootslipError("this is not a glTF file: it has no asset property")
    _check_version(tree["asset"].get("version", "1.0"))
    return Document(path, tree, digest_of(data), binary, others)


def _has_decimal_integers(text: str) -> bool:
    """glTF lets a writer give every number a decimal point, even an index."""
    first = re.search(r'"componentType"\s*:\s*\d+(.)', text)
    return first is not None and first[1] == "."


def _whole_if_so(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() and abs(number) < 2**53 else number


def _check_version(version: object) -> None:
    if str(version).partition(".")[0] != "2":
        raise FootslipError(f"only glTF 2 is read, and this is {version!s:.20}; export it again")


def _chunks(data: bytes) -> tuple[bytes, memoryview | None, bytes]:
    """A GLB's JSON, its buffer, and any chunks after those."""
    if len(data) < _HEADER.size + _CHUNK.size:
        raise damaged("it is cut off in its header")
    _, version, length = _HEADER.unpack_from(data)
    _check_version(version)
    if length > len(data):
        raise damaged(f"it is cut off at {len(data):,} of {length:,} bytes")
    start, found = _HEADER.size, {}
    for wanted in (_JSON, _BINARY):
        if start + _CHUNK.size <= length and data[start + 4 : start + 8] == wanted:
            end = start + _CHUNK.size + _CHUNK.unpack_from(data, start)[0]
            if end > len(data):
                raise damaged("a chunk runs past the end of the file")
            found[wanted], start = memoryview(data)[start + _CHUNK.size : end], end
    return bytes(found.get(_JSON, b"")), found.get(_BINARY), data[start:length]


def write_document(tree: Json, binary: bytes, path: Path, other_chunks: bytes = b"") -> None:
    """As one file, in the container that the suffix names. `binary` is the first buffer."""
    if path.suffix.lower() == ".gltf":
        if binary:
            uri = "data:application/octet-stream;base64," + base64.b64encode(binary).decode()
            tree = tree | {"buffers": [tree["buffers"][0] | {"uri": uri}, *tree["buffers"][1:]]}
        parts = [_text(tree), b"\n"]
    else:
        parts = _chunk(_JSON, _text(tree), b" ")
        parts += [*(_chunk(_BINARY, binary, b"\0") if binary else ()), other_chunks]
        parts.insert(0, _HEADER.pack(_MAGIC, 2, _HEADER.size + sum(map(len, parts))))
    with atomic(path) as draft, draft.open("wb") as stream:
        stream.writelines(parts)


def _text(tree: Json) -> bytes:
    text = json.dumps(tree, ensure_ascii=False, separators=(",", ":"), check_circular=False)
    return text.encode(errors="backslashreplace")  # which is JSON's escape for a lone surrogate


def _chunk(kind: bytes, data: bytes, filler: bytes) -> list[bytes]:
    padding = filler * (-len(data) % 4)
    return [_CHUNK.pack(len(data) + len(padding), kind), data, padding]
