"""ASCII FBX. It is written by splicing new records into the text, so comments and layout stay."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...errors import FootslipError
from ...motion.rotations import Array
from .records import CLASS_MARK, Document, Edits, Record, check_tree, check_version, damaged

BLANK = rb"(?:\s+|;[^\r\n]*)*+"
# A closing brace, the end, or a name with its values and any opening brace. The values run on to
# the next line after a comma, and within an array's own braces.
TOKEN = re.compile(
    BLANK + rb"(?:(?P<close>\})|(?P<end>\0*\Z)|(?P<name>[^\s:{}\"]+):"
    rb'(?P<values>(?:"[^"]*"|,\s*|\*\d+\s*\{[^}]*\}|[^"{}\r\n;,*]+)*+)(?P<open>\{)?)'
)
VALUE = re.compile(r'"([^"]*)"|([-+]?\d{1,20})(?![^\s,])|([^\s,]+)')
ARRAY = re.compile(rb"\s*\*(\d{1,12})\s*\{\s*(?:a:)?([^}]*)\}\s*")
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
BITS_VERSION = 7200  # from which the numbers of a key's tangents are written as their bits
TANGENTS = "KeyAttrDataFloat"


class TextRecord(Record):
    __slots__ = ("closed", "document", "end", "start", "stored")

    def __init__(self, document: "TextDocument", name: str, stored: bytes, span: range) -> None:
        self.document, self.name, self.stored, self.children = document, name, stored, []
        self.start, self.end, self.closed = span.start, span.stop, False  # closed by a brace

    def stored_size(self) -> int:
        return len(self.stored)

    def values(self) -> Sequence[Any]:
        return [
            int(whole) if whole else _number(other) if other else text.replace("&quot;", '"')
            for text, whole, other in VALUE.findall(self.stored.decode(errors="replace"))
        ]

    def array(self, most: int) -> Array:
        if (match := ARRAY.fullmatch(self.stored)) and int(match[1]) <= most:
            items = match[2].replace(b",", b" ").split()
            bits = self.name == TANGENTS and self.document.version >= BITS_VERSION
            try:
                values = np.array(list(map(float, items)))
            except ValueError:
                raise damaged(f"a {self.name} array holds something other than numbers") from None
            if bits and b"." not in match[2] and (np.abs(values) < 2**32).all():
                values = values.astype(np.int64).astype(np.uint32).view(np.float32)
            if len(values) == int(match[1]):
                return values
        raise damaged(f"a {self.name} array cannot be read")


class TextDocument(Document):
    def __init__(self, data: bytes) -> None:
        if b"FBXHeaderExtension:" not in data[:65_536]:
            raise FootslipError("this is not an FBX file: it has no FBX header")
        check_tree(data.count(b": ") - data.count(b"\ta: "), 0)  # far quicker than parsing
        self._data, self._newline = data, "\r\n" if b"\r\n" in data[:4096] else "\n"
        self.root = root = TextRecord(self, "", b"", range(len(data)))
        line, records = [(root, list[Record]())], 0
        at = len(BYTE_ORDER_MARK) if data.startswith(BYTE_ORDER_MARK) else 0
        while (token := TOKEN.match(data, at)) and token["end"] is None:
            if token["name"]:
                span = range(token.start("name"), token.end())
                record = TextRecord(self, token["name"].decode("latin-1"), token["values"], span)
                line[-1][1].append(record)
                if token["open"]:
                    line.append((record, []))
                if record.name == "FBXVersion":
                    check_version(record.typed(int)[0])
                check_tree(records := records + 1, len(line))
            elif len(line) > 1:
                record, record.children = line.pop()
                record.end, record.closed = token.end(), True
            else:
                break
            at = token.end()
        if not token or token["end"] is None or len(line) > 1:
            number = data.count(b"\n", 0, at) + 1
            raise damaged(f"it cannot be read past line {number:,}")
        root.children = line[0][1]
        self.version = root.need("FBXHeaderExtension").need("FBXVersion").typed(int)[0]

    def encode(self, edits: Edits) -> bytes:
        parts, at = [], 0
        for start, end, text in self._splices(self.root, edits, ""):
            parts += [self._data[at:start], text.replace("\n", self._newline).encode()]
            at = end
        return b"".join([*parts, self._data[at:]])

    def _splices(self, parent: Record, edits: Edits, indent: str) -> Iterator[tuple[int, int, str]]:
        """In order, the spans of the text that are to be replaced, and by what."""
        for record in parent.children:
            assert isinstance(record, TextRecord)
            if record in edits.replaced:
                new = edits.replaced[record]
                yield record.start, record.end, self._text(new, indent) if new else ""
                continue
            if record.children:
                yield from self._splices(record, edits, indent + "\t")
            if added := edits.added.get(record):
                text = "".join(f"\t{self._text(new, indent + chr(9))}\n{indent}" for new in added)
                at = record.end - record.closed
                yield at, at, text if record.closed else f" {{\n{indent}{text}}}"

    def _text(self, record: Record, indent: str) -> str:
        values, inner = record.values(), indent + "\t"
        if values and isinstance(array := values[0], np.ndarray):
            if record.name == TANGENTS and self.version >= BITS_VERSION:
                array = array.view(np.int32)
            items = [f"{v:.9g}" if isinstance(v, float) else str(v) for v in array.tolist()]
            rows = ",\n".join(",".join(items[k : k + 100]) for k in range(0, len(items), 100))
            return f"{record.name}: *{len(items)} {{\n{inner}a: {rows}\n{indent}}}"
        head = f"{record.name}: {', '.join(map(_spelled, values))}"
        body = "".join(f"{inner}{self._text(child, inner)}\n" for child in record.children)
        return f"{head} {{\n{body}{indent}}}" if body else head


def _number(word: str) -> float | str:
    try:
        return float(word)
    except ValueError:
        return word


def _spelled(value: Any) -> str:
    if not isinstance(value, str):
        return str(value)
    return '"{}"'.format("::".join(reversed(value.split(CLASS_MARK))).replace('"', "&quot;"))
