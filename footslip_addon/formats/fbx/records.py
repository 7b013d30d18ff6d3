"""The tree of named records that binary and ASCII files both hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...errors import FootslipError
from ...motion.rotations import Array

MAX_RECORDS = 5_000_000
MAX_NESTING = 32
VERSIONS = range(7000, 8000)
CLASS_MARK = "\0\1"  # between an object's name and its class, in a binary file


def damaged(what: str) -> FootslipError:
    return FootslipError(f"the FBX file is damaged or cut off: {what}; export or copy it again")


def check_version(version: int) -> None:
    if version not in VERSIONS:
        raise FootslipError(
            f"this is FBX {version / 1000:.1f}, and only FBX 7 is read; export it as FBX 2011 or "
            "later, or convert it with Autodesk's FBX Converter"
        )


def check_tree(records: int, depth: int) -> None:
    if depth > MAX_NESTING:
        raise damaged(f"its records are nested over {MAX_NESTING} deep")
    if records > MAX_RECORDS:
        raise FootslipError(
            f"the file is past the limit of {MAX_RECORDS:,} records; export fewer takes at a time"
        )


class Record:
    """A name, values and child records. One from a file decodes its values when they are needed."""

    __slots__ = ("children", "name")
    name: str
    children: Sequence["Record"]

    def values(self) -> Sequence[Any]:
        """Its numbers and strings."""
        raise NotImplementedError

    def array(self, most: int) -> Array:
        """Its one array, which is damaged if it has more than `most` items."""
        raise NotImplementedError

    def stored_size(self) -> int:
        """The bytes that its values take in the file."""
        raise NotImplementedError

    def all(self, name: str) -> list["Record"]:
        return [child for child in self.children if child.name == name]

    def find(self, *names: str) -> "Record | None":
        """The first child with the first name, its first with the second, and so on."""
        for child in self.children:
            if child.name == names[0]:
                return child.find(*names[1:]) if names[1:] else child
        return None

    def need(self, name: str) -> "Record":
        if not (child := self.find(name)):
            raise damaged(f"there is no {name} record where one belongs")
        return child

    def typed(self, *kinds: type) -> Sequence[Any]:
        """Its values, which must begin with ones of these types."""
        values = self.values()
        if len(values) < len(kinds) or not all(map(isinstance, values, kinds)):
            raise damaged(f"a {self.name!r:.40} record has values of the wrong kind")
        return values

    def value_of(self, *names: str) -> Any:
        """The first value of the record that `find` gives, if there is one."""
        return record.typed(object)[0] if (record := self.find(*names)) else None


class NewRecord(Record):
    """In a binary file an `int` takes 64 bits, and an `np.int32` takes 32."""

    __slots__ = ("_values",)

    def __init__(self, name: str, *values: Any, children: Iterable[Record] = ()) -> None:
        self.name, self._values, self.children = name, values, list(children)

    def values(self) -> Sequence[Any]:
        return self._values


@dataclass
class Edits:
    """Changes to a tree, kept apart so that an opened file can be written more than once."""

    replaced: dict[Record, NewRecord | None] = field(default_factory=dict)  # None removes it
    added: dict[Record, list[NewRecord]] = field(default_factory=dict)  # as its last children

    def add(self, parent: Record, child: NewRecord) -> None:
        self.added.setdefault(parent, []).append(child)

    def put(self, parent: Record, child: NewRecord) -> None:
        """In place of the parent's child of that name, if it has one."""
        if old := parent.find(child.name):
            self.replaced[old] = child
        else:
            self.add(parent, child)


class Document:
    """A whole file."""

    version: int
    root: Record

    def encode(self, edits: Edits) -> bytes | bytearray:
        """The file with these edits. All else keeps its bytes, but for offsets and padding."""
        raise NotImplementedError
