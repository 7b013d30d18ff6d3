"""A file's objects, their properties and connections, and its units of length and time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ...motion.clip import FPS_LIMITS
from .records import CLASS_MARK, Document, Record, damaged

OLD_TICKS, NEW_TICKS = 46_186_158_000, 141_120_000  # a second
NTSC = 1000 / 1001
CUSTOM_MODE = 14
# By TimeMode. The default mode and that of milliseconds state no rate.
RATES = {1: 120.0, 2: 100.0, 3: 60.0, 4: 50.0, 5: 48.0, 6: 30.0, 7: 30.0, 9: 30 * NTSC}
RATES |= {8: 30 * NTSC, 10: 25.0, 11: 24.0, 13: 24 * NTSC, 15: 96.0, 16: 72.0}
RATES |= {17: 60 * NTSC, 18: 120 * NTSC}
LARGEST = 2.0**62  # of any number, so that it can be a time


class Properties:
    """A record's Properties70, over those of its template."""

    def __init__(self, owner: Record | None, template: "Properties | None" = None) -> None:
        table = owner.find("Properties70") if owner else None
        self.records = {each.typed(str)[0]: each for each in (table.children if table else ())}
        self._template = template

    def numbers(self, name: str, default: Sequence[float]) -> Sequence[float]:
        if name not in self.records:
            return self._template.numbers(name, default) if self._template else default
        values = self.records[name].values()[4 : 4 + len(default)]
        if sum(not isinstance(v, str) and abs(v) < LARGEST for v in values) < len(default):
            raise damaged(f"a value of {name} is not a number, or is absurdly large")
        return values

    def number(self, name: str, default: float = 0) -> float:
        return self.numbers(name, (default,))[0]


class Link(NamedTuple):
    """A connection of a child to its parent, or to the parent's named property."""

    child: "Object"
    parent: "Object"
    property: str
    record: Record


@dataclass(eq=False)
class Object:
    record: Record
    id: int
    name: str
    subtype: str
    template: Properties | None
    up: list[Link] = field(default_factory=list)
    down: list[Link] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return self.record.name

    @cached_property
    def properties(self) -> Properties:
        return Properties(self.record, self.template)

    def children(self, kind: str) -> list["Object"]:
        return [link.child for link in self.down if link.child.kind == kind]

    def parents(self, kind: str) -> list["Object"]:
        return [link.parent for link in self.up if link.parent.kind == kind]


class Scene:
    def __init__(self, document: Document) -> None:
        self.root = root = document.root
        self.settings = Properties(root.find("GlobalSettings"))
        definitions = root.find("Definitions")
        self.definitions: dict[str, Record] = {
            each.typed(str)[0]: each
            for each in (definitions.all("ObjectType") if definitions else ())
        }
        templates = {
            kind: Properties(each.find("PropertyTemplate"))
            for kind, each in self.definitions.items()
        }
        self.objects: dict[int, Object] = {}
        for record in root.need("Objects").children:
            if (values := record.values()) and isinstance(values[0], int):
                name, subtype, *_ = *map(str, values[1:]), "", ""
                template = templates.get(record.name)
                self.objects[values[0]] = Object(record, values[0], _name(name), subtype, template)
        for record in root.need("Connections").children:
            if (values := record.typed(str, int))[0] in ("OO", "OP") and len(values) > 2:
                child, parent = self.objects.get(values[1]), self.objects.get(values[2])
                if child and parent:
                    link = Link(child, parent, str(values[3]) if values[3:] else "", record)
                    child.up.append(link)
                    parent.down.append(link)

    def all(self, kind: str) -> list[Object]:
        return [each for each in self.objects.values() if each.kind == kind]

    @cached_property
    def ticks(self) -> int:
        """The units of time in a second. From FBX 2020, a file may choose the newer unit."""
        version: Any = self.root.value_of("FBXHeaderExtension", "FBXHeaderVersion")
        unit = self.root.value_of("FBXHeaderExtension", "OtherFlags", "TCDefinition")
        new = isinstance(version, int) and version >= 1004 and unit not in (None, 127)
        return NEW_TICKS if new else OLD_TICKS

    @cached_property
    def fps(self) -> float | None:
        mode = int(self.settings.number("TimeMode"))
        rate = self.settings.number("CustomFrameRate") if mode == CUSTOM_MODE else RATES.get(mode)
        return float(rate) if rate and FPS_LIMITS[0] <= rate <= FPS_LIMITS[1] else None

    @property
    def up(self) -> str:
        sign = "-" if self.settings.number("UpAxisSign", 1) < 0 else ""
        return sign + "XYZ"[int(self.settings.number("UpAxis", 1)) % 3]

    @property
    def metres_per_unit(self) -> float | None:
        centimetres = self.settings.number("UnitScaleFactor", 1)
        return centimetres / 100 if 1e-6 < centimetres < 1e6 else None


def _name(text: str) -> str:
    """Without its class, which follows it in a binary file and comes first in an ASCII one."""
    return text.partition(CLASS_MARK)[0] if CLASS_MARK in text else text.split("::", 1)[-1]
